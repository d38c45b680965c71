"""What is timed. Commands are for a shell; a word in braces is an input, made by workloads.get()."""
from dataclasses import dataclass, field, replace

from support.recorded import Recorded

GDB = "-nx -batch -ex 'set print frame-arguments none'"
EU_STACK = "eu-stack -n 0 -i -s -m"
ANALYZE = "inquest analyze --no-cache --json"


@dataclass
class Case:
    name: str
    title: str
    command: str
    words: str  # that a right answer holds
    peers: dict = field(default_factory=dict)
    floor: str = ""  # a command that only moves the bytes, or starts a process
    earlier_core: str = ""  # another crash of the same build, from which the indexes are made
    waiting_threads: int = 0  # in a live process, whose number is $PID


def stacks_by_peers(core, program, gdb="gdb"):
    return {"eu-stack": f"{EU_STACK} --core {{{core}}} -e {program}",
            "gdb": f"{gdb} {GDB} -ex 'thread apply all bt' {program} {{{core}}}"}


def one_core(name, title, core, program, words, command=ANALYZE):
    return Case(name, title, f"{command} {{{core}}}", words, stacks_by_peers(core, program))


def new_stack(name, core, earlier_core, program, words):
    return replace(one_core(name, "The same, as a new stack in a known build", core, program, words, CACHED),
                   earlier_core=earlier_core)


def threads(name, count, command=ANALYZE, title="threads"):
    return one_core(name, f"{count:,} {title}", f"threads-{count}.core", "workload", "descend_odd pthread_create.c",
                    command)


def libraries(name, count, depth):
    return one_core(name, f"{count:,} libraries, {depth:,} of them on the stack", f"libraries-{count}-{depth}.core",
                    "workload", "link.c pthread_kill.c")


def foreign(arch):
    program = Recorded(arch, "threads").program
    return Case(arch, f"A tiny {arch} core", f"{ANALYZE} --executable {program} {{{arch}.recorded}}",
                "item_price threads.c", stacks_by_peers(f"{arch}.recorded", program, "gdb-multiarch"),
                "inquest --version")


def each_core(files, at_once="$(nproc)"):
    return (f"ls {files} | xargs -P {at_once} -I@ sh -c "
            f"'t=$(mktemp); zstd -qdf @ -o $t; {EU_STACK} --core $t; rm $t'")


def archive(name, count, title="zstd cores", options="--json"):
    return Case(name, f"{count:,} {title}", f"inquest batch --no-cache {{archive-{count}}} {options}", ARCHIVE_WORDS,
                {"zstd, eu-stack": each_core(f"{{archive-{count}}}/*")})


def packed_heap(name, title, core, tool):
    return Case(name, title, f"{ANALYZE} {{{core}}}", "store_result pthread_create.c", floor=f"{tool} -qt {{{core}}}")


def live(name, count):
    return Case(name, f"`--pid`, {count:,} threads", f"{ANALYZE} --pid $PID", "descend_odd pthread_create.c",
                {"eu-stack": f"{EU_STACK} -p $PID", "gdb": f"gdb {GDB} -ex 'thread apply all bt' -p $PID"},
                waiting_threads=count)


def stored_report(name, count):
    return Case(name, f"Text from a stored report of {count:,} threads",
                f"inquest analyze --no-cache {{threads-{count}.core.json}}", "descend_odd pthread_create.c")


def slim(name, count):
    return Case(name, f"`slim`, {count:,} threads", f"inquest slim --no-cache {{threads-{count}.core}} -o -", "CORE",
                floor=f"cat {{threads-{count}.core}}")


def cursor(name, count):
    return Case(name, f"The library's cursor, {count:,} threads, no names", f"walk {{threads-{count}.core}}", "TID 0x",
                {"eu-stack": f"eu-stack -n 0 -q --core {{threads-{count}.core}} -e workload"})


def watch(name, count):
    host = f"{{host-{count}}}"
    return Case(name, f"`watch`, catching up on {count:,} crashes",
                f"rm -rf state; inquest watch --once --journal {host}/journal --core-store $PWD/{host}/coredump "
                f"--config {host}/inquest.conf --state state", "store_result",
                {"zstd, eu-stack": each_core(f"{host}/coredump/*", at_once=1)})


SMALL_WORDS = "store_result libc_start_call_main.h"
ARCHIVE_WORDS = "store_result os_abort_impl string_at pthread_kill.c"
RADOS_WORDS = "MonClient EventEpoll.cc pthread_kill.c"
PYTHON_WORDS = "encoder_listencode_obj _json.c pthread_kill.c"
DEBIAN_PYTHON = "/usr/bin/python3.11"
JVM_WORDS = "Unsafe_PutLong os_posix.cpp pthread_kill.c"
JAVA = "$(realpath $(command -v java))"
CACHED = "inquest analyze --json"
# Through a pipe, where it is a copy that the peers have to work on.
PIPED_PEER = f"cat {{heap-1024.core}} | cat >copy; {EU_STACK} --core copy -e workload; rm copy"

CORES = [
    one_core("small", "One thread", "small.core", "workload", SMALL_WORDS),
    one_core("small-cached", "The same, from the cache", "small.core", "workload", SMALL_WORDS, CACHED),
    one_core("heap", "9 threads, 1 GiB of heap", "heap-1024.core", "workload", "store_result pthread_create.c"),
    threads("threads", 1000),
    Case("overflow", "Both ends of an 8 MiB stack overflow", f"{ANALYZE} {{overflow.core}}", "main",
         {"gdb": f"gdb {GDB} -ex 'bt 32' -ex 'bt -32' workload {{overflow.core}}"}),
    one_core("python", "`python3-dbg`, 17 threads", "python.core", "$(command -v python3-dbg)",
             PYTHON_WORDS),
    Case("python-frames", "The same, with its Python frames", f"{ANALYZE} {{python.core}}", "threading.py _json.c",
         {"pystack": "pystack core --native {python.core}"}),
    one_core("debian-python", "Debian's `python3.11`, with its debug package", "debian-json.core", DEBIAN_PYTHON,
             PYTHON_WORDS),
    new_stack("debian-python-new", "debian-json.core", "debian-ctypes.core", DEBIAN_PYTHON, PYTHON_WORDS),
    one_core("node", "Node.js", "node.core", "$(command -v node)", "ArrayMap pthread_kill.c"),
    Case("node-frames", "The same, with its JavaScript frames", f"{ANALYZE} {{node.core}}",
         "runScriptInThisContext [eval]", {"llnode": "llnode -b -o 'v8 bt' -c {node.core} $(command -v node)"}),
    *(Case(f"go-{count}", f"Go, {count:,} goroutines", f"{ANALYZE} {{go-{count}.core}}", "main.waitForOrders main.go",
           {"delve": f"echo goroutines -t | dlv core --check-go-version=false --allow-non-terminal-interactive "
                     f"service {{go-{count}.core}}"}) for count in (200, 20000)),
    one_core("rust", "A Rust debug build", "rust.core", "ledger", "settle ledger.rs pthread_create.c"),
    one_core("cxx", "C++ (librados), DWARF in the libraries", "unstripped.core", "rados", RADOS_WORDS),
    one_core("cxx-packaged", "The same, from compressed debug packages", "rados.core", "rados", RADOS_WORDS),
    new_stack("cxx-new", "rados.core", "rados-early.core", "rados", RADOS_WORDS),
    one_core("jvm", "A JVM, with its debug package", "jvm.core", JAVA, JVM_WORDS),
    new_stack("jvm-new", "jvm.core", "jvm-Hoard.core", JAVA, JVM_WORDS),
    Case("java-frames", "Its Java frames, with no debug package", f"{ANALYZE} {{jvm.core}} --sysroot {{root-jvm}}",
         "Crash.nest", {"jhsdb": f"jhsdb jstack --exe {JAVA} --core {{jvm.core}}"}),
    libraries("libraries", 500, 5),
    libraries("libraries-deep", 500, 500),
    *map(foreign, ["aarch64", "s390x", "loongarch64"]),
]

INTERFACES = [
    threads("text", 1000, "inquest analyze --no-cache", "threads, as text"),
    packed_heap("zstd", "The 1 GiB heap, as zstd", "heap-1024.core.zst", "zstd"),
    packed_heap("gzip", "The same, as gzip", "heap-1024.core.gz", "gzip"),
    Case("pipe", "The same, plain, through a pipe", f"cat {{heap-1024.core}} | {ANALYZE} -",
         "store_result pthread_create.c", {"cat, eu-stack": PIPED_PEER}, "cat {heap-1024.core} | cat >/dev/null"),
    archive("batch", 200),
    archive("html", 200, "zstd cores, to HTML", "--html /dev/stdout"),
    Case("tar", "200 zstd cores in a tar file", "inquest batch --no-cache --json {archive-200.tar}", ARCHIVE_WORDS,
         {"tar, zstd, eu-stack": f"mkdir x; tar -C x -xf {{archive-200.tar}}; {each_core('x/*/*')}; rm -r x"}),
    Case("lookup", "`lookup` of a name in Node.js", "inquest lookup --no-cache {node.core} uv_run", "uv_run 0x",
         {"eu-addr2line": "eu-addr2line -a -f --core {node.core} -e $(command -v node) uv_run",
          "gdb": f"gdb {GDB} -ex 'info address uv_run' $(command -v node) {{node.core}}"}),
    Case("values", "`--values` in a Rust debug build", f"{ANALYZE} --values {{rust.core}}", "settle ledger.rs",
         {"gdb": "gdb -nx -batch -ex 'bt full' ledger {rust.core}"}),
    stored_report("stored", 1000),
    slim("slim", 1000),
    live("pid", 8),
    live("pid-threads", 1000),
    Case("run", "`run`, of a program that crashes", "inquest run --no-cache -- {workload} 2>&1", SMALL_WORDS,
         {"gdb": f"gdb {GDB} -ex 'set backtrace past-main' -ex run -ex 'thread apply all bt' {{workload}}"}),
    Case("run-quiet", "`run`, of 1,000 short processes",
         "inquest run -- sh -c 'seq 1000 | xargs -n 1 echo'", "1000", floor="seq 1000 | xargs -n 1 echo"),
    watch("watch", 100),
    cursor("cursor", 1000),
]

# These show how time grows, and are not worth the hours that the peers would take.
TENFOLD = [replace(case, peers={}) for case in [
    threads("threads-x10", 10000),
    libraries("libraries-x10", 5000, 5000),
    packed_heap("zstd-x10", "A 10 GiB heap, as zstd", "heap-10240.core.zst", "zstd"),
    archive("batch-x10", 2000),
    live("pid-x10", 10000),
    watch("watch-x10", 1000),
    threads("text-x10", 10000, "inquest analyze --no-cache", "threads, as text"),
    stored_report("stored-x10", 10000),
    slim("slim-x10", 10000),
    cursor("cursor-x10", 10000),
]]

GROUPS = {"cores": CORES, "interfaces": INTERFACES, "tenfold": TENFOLD}
