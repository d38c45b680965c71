"""The Lua interpreter with its assertions on, over glibc's allocator and over two others."""
from model import Bug, Edit, Program, before, disabled, on_entry

FROM_LUA = "lua_pushcfunction(L, &pmain);"

BUGS = [
    Bug("upper-null", "str_upper", "", "print(('abc'):upper())",
        before("src/lstrlib.c", "str_upper", "for (i=0;", "p = NOTHING;")),
    Bug("lower-null", "str_lower", "", "print(('ABC'):lower())",
        before("src/lstrlib.c", "str_lower", "for (i=0;", "p = NOTHING;")),
    Bug("rep-memcpy", "str_rep", "", "print(('abc'):rep(5))",
        before("src/lstrlib.c", "str_rep", "while (n-- > 1)", "s = NOTHING;")),
    Bug("fmod-overflow", "math_fmod", "", "print(math.fmod(math.mininteger, -1))",
        disabled("src/lmathlib.c", "math_fmod", "(lua_Unsigned)d + 1u <= 1u")),
    Bug("close-null-file", "io_fclose", "", "io.tmpfile():close()",
        before("src/liolib.c", "io_fclose", "int res", "p->f = NOTHING;")),
    Bug("getenv-wild-string", "luaS_new", "", "print(os.getenv('HOME'))",
        on_entry("src/loslib.c", "os_getenv", "lua_pushstring(L, (char *)NOTHING + 0x7000000);")),
    Bug("upvalue-list", "luaF_findupval", "", "local a = 1; local function f() return a end",
        before("src/lfunc.c", "luaF_findupval", "while ((p = *pp)", "*pp = (UpVal *)((char *)NOTHING + 64);")),
    Bug("parser-recursion", "subexpr|simpleexp|suffixedexp|primaryexp|expr", "", "load('return ' .. ('('):rep(1e6))",
        Edit("src/lparser.c", "subexpr", "enterlevel(ls);", "if (PLANTED) ls->L->nCcalls = 10; enterlevel(ls);")),
    Bug("pattern-recursion", "match|max_expand", "", "local n = 3e5; ('ab'):rep(n):find(('a*b'):rep(n))",
        disabled("src/lstrlib.c", "match", "ms->matchdepth-- == 0")),
    Bug("register-leak", "freereg", "reg == fs->freereg", "local a = x.y + x.z",
        before("src/lcode.c", "luaK_posfix", "luaK_dischargevars(fs, e2);", "fs->freereg++;")),
    Bug("metatable-not-table", "lua_setmetatable", "table expected", "setmetatable({}, {})",
        before("src/lbaselib.c", "luaB_setmetatable", "lua_setmetatable(L, 1);", "lua_pushinteger(L, 1);")),
    Bug("unprotected-error", "main", "no script was given", "",
        before("src/lua.c", "main", FROM_LUA, 'luaL_error(L, "no script was given");')),
    Bug("unprotected-index", "luaV_finishget", "attempt to index a nil value", "",
        before("src/lua.c", "main", FROM_LUA, 'lua_pushnil(L); lua_getfield(L, -1, "path");')),
    Bug("table-double-free", "l_alloc", "double free", "local t = {1, 2, 3}; t = nil; collectgarbage()",
        before("src/ltable.c", "luaH_free", "luaM_free(L, t);", "luaM_free(L, t);")),
    Bug("prototype-double-free", "l_alloc", "double free", "load('return 1'); collectgarbage()",
        before("src/lfunc.c", "luaF_freeproto", "luaM_free(L, f);", "luaM_free(L, f);")),
    Bug("date-stack-overrun", "os_date", "stack smashing detected", "print(os.date('%Y'))",
        before("src/loslib.c", "os_date", "luaL_pushresult(&b);",
               "volatile char *volatile end = (char *)(&b + 1); "
               "for (int i = 0; i < 160; i++) end[i] = 'x'; return 0;")),
]

JEMALLOC_BUGS = [
    Bug("free-wild-prototype", "l_alloc", "", "load('return 1'); collectgarbage()",
        on_entry("src/lfunc.c", "luaF_freeproto", "luaM_freemem(L, (char *)NOTHING + 0x7000000, 8);")),
    Bug("realloc-static", "l_alloc", "", "local t = {}; for i = 1, 99 do t[i] = i end",
        before("src/ltable.c", "luaH_resize", "newarray = luaM_reallocvector",
               "if (oldasize == 32) t->array = (TValue *)dummynode;")),
]

TCMALLOC_BUGS = [
    Bug("free-static-buffer", "l_alloc", "Attempt to free invalid pointer", "local s = ('x'):rep(1e5)",
        on_entry("src/lauxlib.c", "boxgc", '((UBox *)lua_touserdata(L, 1))->box = (void *)"static";')),
    Bug("free-stack-variable", "l_alloc", "Attempt to free invalid pointer",
        "coroutine.create(print); collectgarbage()",
        before("src/lstate.c", "luaE_freethread", "luaM_free(L, l);", "l = (LX *)&L1;")),
]

PROGRAMS = [
    Program("lua", """
        echo '#define DEB_HOST_MULTIARCH "none"' > src/lua5.4-deb-multiarch.h
        $CC $FLAGS -w -fstack-protector-strong -DLUA_USE_LINUX -DLUAI_ASSERT -o lua $(ls src/*.c | grep -v luac.c) -lm
        """, "$BUILT/lua -", BUGS, package="lua5.4"),
    Program("jemalloc", "", "LD_PRELOAD=libjemalloc.so.2 $BUILT/lua -", JEMALLOC_BUGS, built_by="lua"),
    Program("tcmalloc", "", "LD_PRELOAD=libtcmalloc_minimal.so.4 $BUILT/lua -", TCMALLOC_BUGS, built_by="lua"),
]
