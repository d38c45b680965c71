-- The collector's database at version 1; the files after this one change it. Times are Unix seconds.

CREATE TABLE groups (
    number INTEGER PRIMARY KEY,
    hash TEXT NOT NULL UNIQUE,
    signature TEXT NOT NULL, -- as JSON
    title TEXT NOT NULL,
    summary TEXT,
    program TEXT,
    keywords TEXT NOT NULL, -- what a search looks through
    count INTEGER NOT NULL DEFAULT 0,
    stored INTEGER NOT NULL DEFAULT 0,
    host_count INTEGER NOT NULL DEFAULT 0,
    version_count INTEGER NOT NULL DEFAULT 0,
    first_seen INTEGER,
    last_seen INTEGER
);
CREATE INDEX groups_by_count ON groups (count);
CREATE INDEX groups_by_last_seen ON groups (last_seen);

-- One for every id ever taken. It outlives its report, so that a late repeat is still known.
CREATE TABLE occurrences (
    number INTEGER PRIMARY KEY,
    id BLOB NOT NULL UNIQUE,
    group_number INTEGER NOT NULL,
    time INTEGER NOT NULL,
    host TEXT,
    version TEXT,
    count INTEGER NOT NULL, -- 1, and the report's repeats
    richness INTEGER NOT NULL
);

CREATE TABLE reports (
    occurrence INTEGER PRIMARY KEY,
    group_number INTEGER NOT NULL,
    received INTEGER NOT NULL,
    body BLOB NOT NULL -- the JSON as it came, in zstd
);
CREATE INDEX reports_by_group ON reports (group_number);
CREATE INDEX reports_by_age ON reports (received);

-- The rest are running sums, so that no page has to read the occurrences.

CREATE TABLE hits (
    group_number INTEGER,
    kind TEXT, -- 'host' or 'version'
    name TEXT,
    count INTEGER NOT NULL,
    PRIMARY KEY (group_number, kind, name)
) WITHOUT ROWID;

-- Every name in hits, once. A search reads hits only for a word that is found here.
CREATE TABLE names (name TEXT PRIMARY KEY) WITHOUT ROWID;

CREATE TABLE hours (
    group_number INTEGER, -- 0 for all groups together
    hour INTEGER,
    count INTEGER NOT NULL,
    PRIMARY KEY (group_number, hour)
) WITHOUT ROWID;

CREATE TABLE totals (crashes INTEGER NOT NULL, groups INTEGER NOT NULL, stored INTEGER NOT NULL);
INSERT INTO totals VALUES (0, 0, 0);

-- A row inserted here is added to the sums. Its count may be negative.
CREATE VIEW sums (group_number, time, host, version, count) AS SELECT 0, 0, '', '', 0 WHERE 0;
CREATE TRIGGER sums_add INSTEAD OF INSERT ON sums BEGIN
    UPDATE totals SET crashes = crashes + new.count;
    UPDATE groups SET count = count + new.count,
                      first_seen = min(coalesce(first_seen, new.time), new.time),
                      last_seen = max(coalesce(last_seen, new.time), new.time)
        WHERE number = new.group_number;
    INSERT INTO hours VALUES (new.group_number, new.time / 3600, new.count),
                             (0, new.time / 3600, new.count)
        ON CONFLICT (group_number, hour) DO UPDATE SET count = count + excluded.count;
    INSERT INTO hits SELECT new.group_number, 'host', new.host, new.count
        WHERE new.host IS NOT NULL
        ON CONFLICT (group_number, kind, name) DO UPDATE SET count = count + excluded.count;
    INSERT INTO hits SELECT new.group_number, 'version', new.version, new.count
        WHERE new.version IS NOT NULL
        ON CONFLICT (group_number, kind, name) DO UPDATE SET count = count + excluded.count;
END;

CREATE TRIGGER occurrence_added AFTER INSERT ON occurrences BEGIN
    INSERT INTO sums VALUES (new.group_number, new.time, new.host, new.version, new.count);
END;
CREATE TRIGGER occurrence_changed AFTER UPDATE ON occurrences BEGIN
    INSERT INTO sums VALUES (new.group_number, new.time, new.host, new.version, new.count),
                            (old.group_number, old.time, old.host, old.version, -old.count);
    DELETE FROM hits WHERE group_number = old.group_number AND count = 0
        AND kind IN ('host', 'version') AND name IN (old.host, old.version);
    DELETE FROM hours WHERE group_number = old.group_number AND hour = old.time / 3600 AND count = 0;
    DELETE FROM groups WHERE number = old.group_number AND count = 0;
END;

CREATE TRIGGER hit_added AFTER INSERT ON hits BEGIN
    INSERT INTO names VALUES (new.name) ON CONFLICT DO NOTHING;
    UPDATE groups SET host_count = host_count + (new.kind = 'host'),
                      version_count = version_count + (new.kind = 'version')
        WHERE number = new.group_number;
END;
CREATE TRIGGER hit_removed AFTER DELETE ON hits BEGIN
    UPDATE groups SET host_count = host_count - (old.kind = 'host'),
                      version_count = version_count - (old.kind = 'version')
        WHERE number = old.group_number;
END;

CREATE TRIGGER report_added AFTER INSERT ON reports BEGIN
    UPDATE groups SET stored = stored + 1 WHERE number = new.group_number;
    UPDATE totals SET stored = stored + 1;
END;
CREATE TRIGGER report_removed AFTER DELETE ON reports BEGIN
    UPDATE groups SET stored = stored - 1 WHERE number = old.group_number;
    UPDATE totals SET stored = stored - 1;
END;

CREATE TRIGGER group_added AFTER INSERT ON groups BEGIN
    UPDATE totals SET groups = groups + 1;
END;
CREATE TRIGGER group_removed AFTER DELETE ON groups BEGIN
    UPDATE totals SET groups = groups - 1;
END;
