-- For wrk: POSTs a report over and over, each time as a new crash. Its arguments are a JSON file
-- with @ID@, @HASH@ and @HOST@ in it, in that order; a seed; and how many groups and hosts there are.
local parts, seed, groups, hosts
local sent = 0

function init(arguments)
    local template = assert(io.open(arguments[1])):read("*a")
    parts = {template:match("^(.*)@ID@(.*)@HASH@(.*)@HOST@(.*)$")}
    seed, groups, hosts = tonumber(arguments[2]), tonumber(arguments[3]), tonumber(arguments[4])
    math.randomseed(seed)
    wrk.headers["Content-Type"] = "application/json"
end

function request()
    sent = sent + 1
    -- Real ids are hashes, and land all over the index.
    local id = string.format("%08x%012x%012x", math.random(0, 0x7fffffff), seed, sent)
    -- A few bugs cause most crashes: the nth group's share goes as 1/n.
    local hash = string.format("%016x", math.floor((groups + 1) ^ math.random()))
    local host = "host-" .. math.random(hosts)
    return wrk.format("POST", nil, nil,
                      table.concat({parts[1], id, parts[2], hash, parts[3], host, parts[4]}))
end
