"""PostgreSQL's backend in single-user mode, with its assertions on."""
from model import Bug, Edit, Program, before, on_entry

ADT = "src/backend/utils/adt/"
HEAP = "src/backend/access/heap/heapam.c"
TABLE = "create table t(a int primary key); insert into t values (1), (2);\n"

BUGS = [
    Bug("reverse-null", "text_reverse", "", "select reverse('abc');",
        before(ADT + "varlena.c", "text_reverse", "SET_VARSIZE(", "result = NOTHING;")),
    Bug("repeat-memcpy", "repeat", "", "select repeat('abc', 3);",
        before(ADT + "oracle_compat.c", "repeat", "for (i = 0;", "sp = NOTHING;")),
    Bug("sqrt-null-argument", "pg_detoast_datum", "", "select sqrt(2.0);",
        on_entry(ADT + "numeric.c", "numeric_sqrt", "fcinfo->args[0].value = (Datum)NOTHING;")),
    Bug("exp-null-argument", "pg_detoast_datum", "", "select exp(2.0);",
        on_entry(ADT + "numeric.c", "numeric_exp", "fcinfo->args[0].value = (Datum)NOTHING;")),
    Bug("cardinality-null-argument", "DatumGetAnyArrayP", "", "select cardinality(array[1]);",
        on_entry(ADT + "arrayfuncs.c", "array_cardinality", "fcinfo->args[0].value = (Datum)NOTHING;")),
    Bug("limit-context", "recompute_limits", "", TABLE + "select * from t limit 1;",
        on_entry("src/backend/executor/nodeLimit.c", "recompute_limits", "node = NOTHING;")),
    Bug("delete-invalid-tid", "heap_delete", "ItemPointerIsValid(tid)", TABLE + "delete from t;",
        on_entry(HEAP, "heap_delete", "ItemPointerSetInvalid(tid);")),
    Bug("delete-dead-item", "heap_delete", "ItemIdIsNormal(lp)", TABLE + "delete from t;",
        before(HEAP, "heap_delete", "Assert(ItemIdIsNormal(lp));", "ItemIdSetDead(lp);")),
    Bug("list-index", "list_nth_cell", "n >= 0 && n < list->length", "select coalesce(1, 2);",
        on_entry("src/backend/parser/parse_expr.c", "transformCoalesceExpr", "c = list_nth(c->args, 7);")),
    Bug("case-list-index", "list_nth_cell", "n >= 0 && n < list->length", "select case when true then 1 end;",
        on_entry("src/backend/parser/parse_expr.c", "transformCaseExpr", "c = list_nth(c->args, -1);")),
    Bug("list-of-integers", "lappend", "IsPointerList(list)", "select greatest(1, 2);",
        on_entry("src/backend/parser/parse_expr.c", "transformMinMaxExpr", "m->args = lappend(list_make1_int(1), m);")),
    Bug("left-inner-free", "GetMemoryChunkContext", "MAXALIGN(pointer)", "select left('abc', 1);",
        on_entry(ADT + "varlena.c", "text_left", "pfree((char *)palloc(8) + 1);")),
    Bug("sequence-panic", "nextval_internal", "is out of step", "create sequence s;\nselect nextval('s');",
        on_entry("src/backend/commands/sequence.c", "nextval_internal",
                 'elog(PANIC, "sequence %u is out of step", relid);')),
    Bug("update-error-in-critical-section", "heap_update", "no room for the new version",
        TABLE + "update t set a = 3 where a = 1;",
        on_entry(HEAP, "heap_update", 'START_CRIT_SECTION(); elog(ERROR, "no room for the new version");')),
    Bug("index-panic", "_bt_doinsert", "lost its root page", TABLE,
        on_entry("src/backend/access/nbtree/nbtinsert.c", "_bt_doinsert",
                 'ereport(PANIC, errmsg("index %s lost its root page", RelationGetRelationName(rel)));')),
    Bug("expression-depth", "transformExprRecurse|transformAExprOp", "", "select " + "+".join(["1"] * 300000) + ";",
        Edit("src/backend/parser/parse_expr.c", "transformExprRecurse", "check_stack_depth();",
             "if (!PLANTED) check_stack_depth();")),
]

PROGRAMS = [Program("postgresql", """
    test -f GNUmakefile || ./configure -q --prefix=$PWD/installed --enable-cassert --without-readline --without-zlib \\
        --with-system-tzdata=/usr/share/zoneinfo CFLAGS="$FLAGS"
    for part in backend backend/snowball timezone pl/plpgsql bin/initdb; do make -s -C src/$part install; done
    rm -rf cluster && mkdir -m 777 cluster
    $PROGRAMS/unprivileged installed/bin/initdb --no-sync --no-locale --wal-segsize=1 -A reject cluster/data
    """, """
    cp -a $BUILT/cluster/data data
    $PROGRAMS/unprivileged $BUILT/installed/bin/postgres --single -F -D data -c shared_buffers=1MB postgres
    mv data/core* . ; rm -rf data
    """, BUGS, package="postgresql-15")]
