"""SQLite's shell with its assertions on. The whole library is one source file, so much of it is inlined."""
from model import Bug, Edit, Program, before, disabled, on_entry

TABLE = "create table t(a, b); insert into t values (2, 'x'), (1, 'y');"
DEEP_SUM = "select " + "+".join(["1"] * 400000) + ";"

BUGS = [
    Bug("hex-null", "hexFunc", "", "select hex('abc');",
        before("src/func.c", "hexFunc", "if( zHex ){", "pBlob = NOTHING;")),
    Bug("sum-context", "sumStep", "", TABLE + "select sum(a) from t;",
        before("src/func.c", "sumStep", "if( p && type", "p = (SumCtx *)((char *)NOTHING + 8);")),
    Bug("replace-memcpy", "replaceFunc", "", "select replace('abc', 'b', 'xyz');",
        before("src/func.c", "replaceFunc", "loopLimit = nStr", "zRep = NOTHING;")),
    Bug("round-double-free", "sqlite3MemFree", "double free", "select round(1.234, 2);",
        before("src/func.c", "roundFunc", "sqlite3_free(zBuf);", "sqlite3_free(zBuf);")),
    Bug("upper-inner-free", "sqlite3MemFree", "invalid pointer", "select upper('abcdefghijklmnopqrstuvwxyzabcdefgh');",
        before("src/func.c", "upperFunc", "sqlite3_result_text(", "sqlite3_free(z1 + 8);")),
    Bug("drop-index-name", "sqlite3Strlen30", "", TABLE + "create index i on t(a); drop index i;",
        before("src/build.c", "sqlite3DropIndex", "pIndex = sqlite3FindIndex(",
               "ifExists += sqlite3Strlen30((char *)NOTHING + 16);")),
    Bug("delete-read-cursor", "sqlite3BtreeDelete", "pCur->curFlags & BTCF_WriteFlag",
        TABLE + "delete from t where a = 1;",
        on_entry("src/btree.c", "sqlite3BtreeDelete", "pCur->curFlags &= ~BTCF_WriteFlag;")),
    Bug("delete-flags", "sqlite3BtreeDelete", "BTREE_SAVEPOSITION | BTREE_AUXDELETE",
        TABLE + "delete from t where a = 1;", on_entry("src/btree.c", "sqlite3BtreeDelete", "flags |= 0x80;")),
    Bug("compound-flag", "multiSelect", "p->selFlags & SF_Compound", "select 1 union select 2;",
        on_entry("src/select.c", "multiSelect", "p->selFlags &= ~SF_Compound;")),
    Bug("sorter-list", "vdbeSorterSort", "", TABLE + "select * from t order by a;",
        before("src/vdbesort.c", "sqlite3VdbeSorterRewind", "if( pSorter->bUsePMA==0 )",
               "pSorter->list.pList = (SorterRecord *)((char *)NOTHING + 0x7000000);")),
    Bug("modulo-zero", "sqlite3VdbeExec", "", "select 5 % 0;",
        Edit("src/vdbe.c", "sqlite3VdbeExec", "if( iA==0 ) goto arithmetic_result_is_null;\n        if( iA==-1 ) iA",
             "if( iA==0 && !PLANTED ) goto arithmetic_result_is_null;\n        if( iA==-1 ) iA")),
    Bug("expression-depth", "walkExpr", "", DEEP_SUM,
        disabled("src/expr.c", "sqlite3ExprCheckHeight", "nHeight>mxHeight")),
]

PROGRAMS = [Program("sqlite", """
    test -f Makefile || ./configure -q --disable-tcl
    make -s sqlite3.c shell.c
    $CC $FLAGS -w -DSQLITE_DEBUG -DSQLITE_DEFAULT_MEMSTATUS=0 -o shell shell.c sqlite3.c -lm
    """, "$BUILT/shell", BUGS, package="sqlite3")]
