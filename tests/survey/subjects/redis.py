"""Redis over jemalloc, as Debian builds it. It has its own assertions, panic and signal handler."""
from model import Bug, Program, before, disabled, on_entry

BUGS = [
    Bug("list-encoding", "listTypeLength", "Unknown list encoding", "RPUSH k a\nLLEN k",
        before("src/t_list.c", "llenCommand", "addReplyLongLong(", "o->encoding = OBJ_ENCODING_RAW;")),
    Bug("set-encoding", "setTypeSize", "Unknown set encoding", "SADD k a\nSCARD k",
        before("src/t_set.c", "scardCommand", "addReplyLongLong(", "o->encoding = OBJ_ENCODING_RAW;")),
    Bug("hash-encoding", "hashTypeLength", "Unknown hash encoding", "HSET k a b\nHLEN k",
        before("src/t_hash.c", "hlenCommand", "addReplyLongLong(", "o->encoding = OBJ_ENCODING_RAW;")),
    Bug("negative-refcount", "decrRefCount", "decrRefCount against refcount <= 0", "SET k abc\nSTRLEN k",
        before("src/t_string.c", "strlenCommand", "addReplyLongLong(", "o->refcount = 0; decrRefCount(o);")),
    Bug("score-nan", "zslInsert", "!isnan(score)", "CONFIG SET zset-max-listpack-entries 0\nZADD k 1 a",
        on_entry("src/t_zset.c", "zslInsert", "score = NAN;")),
    Bug("key-added-twice", "dbAdd", "de != NULL", "APPEND k a",
        before("src/t_string.c", "appendCommand", "incrRefCount(", "dbAdd(c->db, c->argv[1], c->argv[2]);")),
    Bug("length-of-list", "stringObjectLen", "o->type == OBJ_STRING", "RPUSH k a\nSTRLEN k",
        disabled("src/t_string.c", "strlenCommand", "checkType(c,o,OBJ_STRING)")),
    Bug("huge-allocation", "zmalloc", "OUT OF MEMORY", "RPUSH k a\nLINDEX k 0",
        on_entry("src/t_list.c", "lindexCommand", "zfree(zmalloc((size_t)1 << 60));")),
    Bug("counter-null", "incrDecrCommand", "", "INCR k",
        before("src/t_string.c", "incrDecrCommand", "value += incr;", "o = NOTHING; o->ptr = c;")),
    Bug("popcount-null", "redisPopcount", "", "SET k abcdef\nBITCOUNT k",
        on_entry("src/bitops.c", "redisPopcount", "s = NOTHING;")),
    Bug("append-memcpy", "sdscatlen", "", "SET k abc\nAPPEND k def",
        before("src/t_string.c", "appendCommand", "o->ptr = sdscatlen(", "o->ptr = sdscatlen(o->ptr, NOTHING, 99);")),
    Bug("echo-memcpy", "_addReplyToBuffer", "", "ECHO a",
        on_entry("src/server.c", "echoCommand", "addReplyBulkCBuffer(c, NOTHING, 99);")),
    Bug("time-memcpy", "_addReplyToBuffer", "", "TIME",
        on_entry("src/server.c", "timeCommand", "addReplyProto(c, NOTHING, 99);")),
    Bug("background-free", "lazyfreeFreeDatabase", "", "SET k a\nFLUSHALL ASYNC",
        before("src/lazyfree.c", "lazyfreeFreeDatabase", "size_t numkeys", "ht1 = NOTHING;")),
    Bug("pattern-recursion", "stringmatchlen_impl", "", f"SET {'a' * 200000} 1\nKEYS {'*?' * 200000}",
        disabled("src/util.c", "stringmatchlen_impl", "nesting > 1000")),
    Bug("free-wild-pointer", "zfree", "", "SET k a\nTYPE k",
        on_entry("src/db.c", "typeCommand", "zfree((char *)NOTHING + 0x7000000);")),
]

PROGRAMS = [Program("redis", 'make -s -C src redis-server USE_SYSTEM_JEMALLOC=yes OPTIMIZATION="$FLAGS"', """
    $BUILT/src/redis-server --port 0 --unixsocket socket --save '' --crash-memcheck-enabled no < /dev/null &
    /usr/bin/python3 $PROGRAMS/redis_client.py socket || kill $!
    wait
    """, BUGS, package="redis")]
