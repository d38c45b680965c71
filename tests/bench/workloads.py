"""The benchmark's inputs. Each is made in the working folder when it is first asked for, and then kept."""
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support import live
from support.hook import Host
from support.program import analyze, inquest
from support.recorded import Recorded

PROGRAMS = Path(__file__).resolve().parent / "programs"
PYTHON_SCRIPT = """
import json, os, threading, time
threading.stack_size(1 << 18)
def nest(n): return time.sleep(99) if n == 0 else list(map(nest, [n - 1]))
for i in range(16): threading.Thread(target=nest, args=(i,), daemon=True).start()
time.sleep(0.5)
json.dumps([[[object()]]], default=lambda _: os.abort())
"""
CTYPES_SCRIPT = "import ctypes; ctypes.string_at(0)"


def installed(program):
    live.need(program)
    return Path(shutil.which(program)).resolve()


def workload():
    if not Path("workload").exists():
        live.build(PROGRAMS / "workload.c", "workload", "-O2", "-g", "-pthread")
    return Path("workload").resolve()


def libraries(count, depth):
    folder = Path("links").resolve()
    folder.mkdir(exist_ok=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda i: live.build(PROGRAMS / "link.c", folder / f"link{i}.so", "-O2", "-g", "-fPIC",
                                           "-shared", f"-DNUMBER={i + 1}"),
                      [i for i in range(count) if not (folder / f"link{i}.so").exists()]))
    return [workload(), "libraries", str(count), depth, folder]


def rados(*arguments):
    return [live.build(PROGRAMS / "rados.c", "rados", "-O2", "-g", "-pthread", "-l:librados.so.2"), *arguments]


def rados_unstripped():
    """As its developers have it: with the debug information in the libraries, and not compressed."""
    folder = Path("unstripped").resolve()
    folder.mkdir(exist_ok=True)
    for library in [line.split()[2] for line in live.run("ldd", rados()[0]).splitlines()
                    if "librados" in line or "libceph" in line]:
        build_id = live.run("eu-readelf", "-n", library).split("Build ID: ")[1].split()[0]
        live.run("eu-unstrip", "-o", folder / Path(library).name, library,
                 f"/usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug")
        live.run("eu-elfcompress", "--type=none", folder / Path(library).name)
    return [installed("env"), f"LD_LIBRARY_PATH={folder}", *rados()]


def jvm(program="Crash"):
    live.run("javac", "-nowarn", "-d", ".", PROGRAMS / f"{program}.java")
    return [installed("java"), "-Xmx64m", "-XX:ErrorFile=/dev/null", "-XX:+CrashOnOutOfMemoryError", "-cp", Path.cwd(),
            program]


def go_service(goroutines):
    program = Path("service").resolve()
    live.run("go", "build", "-buildvcs=false", "-o", program, "./service", cwd=PROGRAMS.parents[1] / "cli/programs/go")
    return [installed("env"), "GOTRACEBACK=crash", "GODEBUG=asyncpreemptoff=1", program, "error", goroutines]


CRASHES = {
    "go": go_service,
    "small": lambda: [workload()],
    "threads": lambda count: [workload(), "threads", count],
    "overflow": lambda: [workload(), "overflow"],
    "heap": lambda mebibytes: [workload(), "heap", mebibytes],
    "libraries": lambda count, depth: libraries(int(count), depth),
    "python": lambda: [installed("python3-dbg"), "-c", PYTHON_SCRIPT],
    "debian": lambda which: ["/usr/bin/python3.11", "-c", {"json": PYTHON_SCRIPT, "ctypes": CTYPES_SCRIPT}[which]],
    "node": lambda: [installed("node"), "-e", "[1].map(() => process.abort())"],
    "rust": lambda: [live.build(PROGRAMS / "ledger.rs", "ledger", "-g", "-Cpanic=abort", compiler="rustc")],
    "jvm": jvm,
    "rados": rados,
    "unstripped": rados_unstripped,
}


def make_archive(folder, count):
    """Four kinds of crash in turn, each a process of its own."""
    python = installed("python3-dbg")
    folder.mkdir()
    for i in range(count):
        command = [[workload()], [workload(), "threads", str(1 + i % 7)], [python, "-S", "-c", "import os; os.abort()"],
                   [python, "-S", "-c", CTYPES_SCRIPT]][i % 4]
        live.run("zstd", "-q", "--rm", live.crash(*command, core="one.core"), "-o", folder / f"core.{i}.zst")


def make_host(folder, count):
    """A journal of so many crashes, with their cores where systemd-coredump would keep them."""
    folder.mkdir()
    host = Host(folder.resolve())
    host.configure(url="")
    for _ in range(count):
        host.crash(Path(get("small.core.zst")))
    host.log()


def make_root(folder, core):
    """A system that has the core's modules, and no debug files."""
    for module in analyze(core)["modules"]:
        if (path := Path(module.get("path", ""))).is_file():
            copy = folder / path.relative_to("/")
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, copy)


def get(name):
    """`KIND[-N...].core`, `archive-N`, `host-N`, `root-KIND` or `ARCH.recorded`.
    `.zst`, `.gz` or `.tar` may follow, or `.json` for a core's report."""
    path, unfinished = Path(name), Path("unfinished")
    if path.exists():
        return name
    kind, *arguments = path.stem.split("-")
    if kind == "host":
        make_host(path, int(arguments[0]))
        return name
    if kind == "root":
        make_root(path, get(f"{arguments[0]}.core"))
        return name
    inner = get(path.stem) if path.suffix in (".zst", ".gz", ".tar", ".json") else None
    shutil.rmtree(unfinished, ignore_errors=True)
    unfinished.mkdir()
    made = unfinished / name
    if path.suffix == ".tar":
        live.run("tar", "-cf", made, inner)
    elif path.suffix == ".json":
        inquest("analyze", "--no-cache", "--json", inner, "-o", made)
    elif inner:
        live.run("zstd", "-q", f"--format={'gzip' if path.suffix == '.gz' else 'zstd'}", inner, "-o", made)
    elif path.suffix == ".recorded":
        made.write_bytes(Recorded(kind, "threads").core_bytes())
    elif kind == "archive":
        make_archive(made, int(arguments[0]))
    else:
        live.crash(*CRASHES[kind](*arguments), core=made, handled=["SIGSEGV"] if kind == "jvm" else [],
                   seconds=900)
    made.rename(path)
    return name
