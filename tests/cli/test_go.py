"""Go's frames, goroutines and endings. TEST_GO names another `go` than the one on the PATH."""
import functools
import json
import os
import random
import resource
import shutil
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from support import live
from support.collector import eventually
from support.elf import Elf
from support.hook import START
from support.mock_server import MockServer
from support.program import BUILD, PROGRAMS, analyze, check_report, inquest, names, warning_codes

GO = os.environ.get("TEST_GO", "go")
# Some builds compile the whole runtime anew, so they are left to `make check-runtimes`.
IS_THOROUGH = "TEST_GO" in os.environ
MODULE = PROGRAMS / "go"
SOURCE = MODULE / "service/main.go"
LINES = {line.rpartition("// ")[2]: number for number, line in enumerate(SOURCE.read_text().splitlines(), 1)}
DUMPS_CORE = {"GOTRACEBACK": "crash", "GOMAXPROCS": "2"}
NIL = "panic: runtime error: invalid memory address or nil pointer dereference"
STRIPPED = "-ldflags=-s -w"


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    folder = tmp_path_factory.mktemp("go")

    @functools.cache
    def build_once(package, *flags, **settings):
        output = folder / f"{package}{len(list(folder.iterdir()))}"
        live.run(GO, "build", "-buildvcs=false", "-o", output, *flags, f"./{package}", cwd=MODULE, env=os.environ | {
            "GOCACHE": str(BUILD / "go-cache"), "GOTOOLCHAIN": "local", "GOPROXY": "off", "CC": "gcc",
            "CGO_ENABLED": str(int(package == "cgo")), **settings})
        return output
    return build_once


@pytest.fixture(scope="module")
def service(build):
    return build("service", STRIPPED)


def crash(*command, core="core"):
    return live.crash(*command, core=core, environment=DUMPS_CORE, handled=["SIGSEGV", "SIGURG", "SIGQUIT"])


@pytest.fixture(scope="module")
def core(service, tmp_path_factory):
    return crash(service, "users", core=tmp_path_factory.mktemp("go-core") / "core")


def own_frames(stack):
    return [(frame["function"], frame["line"]) for frame in stack["frames"]
            if "internal" not in frame and "function" in frame and "signal_trampoline" not in frame]


def goroutines_in(report, function):
    return [(each["state"], each["count"]) for each in report["goroutines"] if function in names(each)]


def is_being_cloned(thread):
    """Go starts threads at any moment, and glibc gives the instructions after clone's system call no unwind table."""
    return len(thread["frames"]) == 1 and "/libc.so" in thread["frames"][0].get("module", "")


def assert_whole_stacks(report):
    stacks = [thread for thread in report["threads"] if not is_being_cloned(thread)] + report["goroutines"]
    assert {stack["end"] for stack in stacks} == {"outermost"}
    assert not [frame for stack in stacks for frame in stack["frames"]
                if frame.get("not_code") or frame.get("trust") in ("scan", "frame-pointer")]


def findings(report):
    return {key: report[key] for key in ("crash", "signature", "threads", "goroutines")}


@pytest.mark.parametrize("bug, cause, message, frames", [
    ("users", "null-dereference", NIL, [("main.(*Users).Get", "users"), ("main.handle", "call users")]),
    ("orders", "null-dereference", NIL, [("main.(*Orders).Get", "orders"), ("main.handle", "call orders")]),
    ("index", "panic", "panic: runtime error: index out of range [5] with length 3",
     [("main.pick", "pick"), ("main.handle", "call pick")]),
    ("error", "panic", "panic: order 42: card declined", [("main.open", "open"), ("main.handle", "call open")]),
    ("number", "panic", "panic: main.code(-7)", [("main.handle", "number")]),
    ("struct", "panic", "panic: (main.Users)", [("main.handle", "struct")]),
    ("divide", "divide-by-zero", "panic: runtime error: integer divide by zero", [("main.handle", "divide")]),
    ("wild", "bad-address", "fatal error: fault", [("main.handle", "wild")]),
    ("unlock", "panic", "fatal error: sync: unlock of unlocked mutex", [("main.handle", "unlock")]),
])
def test_each_ending_of_a_stripped_program(service, bug, cause, message, frames):
    report = analyze(crash(service, bug))

    assert (report["crash"]["cause"], report["crash"]["message"]) == (cause, message)
    assert own_frames(report["threads"][0]) == [(function, LINES[line]) for function, line in frames]
    assert report["signature"]["frames"] == [function for function, _ in frames]
    assert goroutines_in(report, "main.waitForOrders") == [("chan receive", 200)]
    assert goroutines_in(report, "main.handle") == [("running", 1)]
    assert_whole_stacks(report)
    assert not report["warnings"]


def test_the_library_lists_goroutines_before_any_stack_is_walked(core):
    counted = int(live.run(BUILD / "tests/tools/count-goroutines", core))

    assert counted == sum(goroutine["count"] for goroutine in analyze(core)["goroutines"]) >= 200


def test_a_stack_overflow(service):
    report = analyze(crash(service, "overflow"))
    functions = names(report["threads"][0])

    assert report["signature"]["title"] == "stack-overflow in main.descend"
    assert functions[functions.index("runtime.morestack") + 1] == "main.descend" and "..." in functions
    assert goroutines_in(report, "...") == [("running", 1)]
    assert_whole_stacks(report)


def test_a_panic_that_is_raised_again_is_signed_by_its_origin(service, core):
    report = analyze(crash(service, "again"))

    assert report["crash"]["message"].startswith(NIL + " [recovered")
    assert report["signature"] == analyze(core)["signature"]


def test_a_fault_that_was_recovered_from_is_not_the_cause(service):
    report = analyze(crash(service, "recovered"))

    assert report["signature"]["title"] == "panic in main.open" and "first_fault" not in report["crash"]


def test_two_closures_of_one_function_are_two_groups(service):
    first, second = (analyze(crash(service, bug))["signature"] for bug in ("handler1", "handler2"))

    assert first["frames"] == second["frames"] and first["hash"] != second["hash"]


def test_only_what_is_constant_in_a_panic_is_signed(service):
    bugs = "nilmap", "nilchannel", "convert", "text1", "text2"
    reports = [analyze(crash(service, bug)) for bug in bugs]

    assert [report["crash"].get("detail") for report in reports] == [
        "assignment to entry in nil map", "close of nil channel", "interface conversion", None, None]
    assert len({report["signature"]["hash"] for report in reports}) == 4


def test_memory_that_the_system_refuses(service):
    assert analyze(crash(service, "huge"))["signature"]["title"] == "out-of-memory in main.handle"


def test_a_closure_among_the_callers_is_signed_without_its_number(service):
    assert analyze(crash(service, "closure"))["signature"]["frames"] == [
        "main.open", "main.handle.{closure}", "main.handle"]


def test_a_deadlock_is_signed_by_where_goroutines_wait(service):
    send, fewer, relock = (analyze(crash(service, *words)) for words in (["send"], ["send", "3"], ["relock"]))

    assert (send["crash"]["cause"], goroutines_in(send, "main.handle")) == ("deadlock", [("chan send", 1)])
    assert send["signature"]["hash"] == fewer["signature"]["hash"] != relock["signature"]["hash"]


@contextmanager
def running(*command):
    unlimited = (resource.RLIM_INFINITY, resource.RLIM_INFINITY)
    with subprocess.Popen(command, env=DUMPS_CORE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                          preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, unlimited)) as process:
        process.stdout.readline()
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture
def spinning(service):
    with running(service, "spin") as process:
        yield process


def test_a_live_process(spinning):
    report = check_report(json.loads(inquest("analyze", "--json", "--pid", spinning.pid).stdout))

    assert report["crash"]["cause"] == "none"
    assert goroutines_in(report, "main.waitForOrders") == [("chan receive", 200)]


def report_after_sigquit(process):
    if not live.kernel_writes_cores():
        pytest.skip("the kernel does not write cores here")
    process.send_signal(signal.SIGQUIT)
    process.wait()
    (written,) = Path().glob("core*")
    return analyze(written.replace("quit"))


def test_a_signal_from_outside(spinning):
    crashed = report_after_sigquit(spinning)["crash"]
    assert (crashed["cause"], crashed["first_fault"]["signal"]) == ("external-signal", "SIGQUIT")


@pytest.mark.parametrize("way", ["relock", "send"])
def test_an_idle_program_that_is_killed_is_signed_by_where_its_goroutines_wait(build, way):
    with running(build("stuck", STRIPPED), way) as process:
        tasks = Path(f"/proc/{process.pid}/task")
        eventually(lambda: all("\tS (" in (task / "status").read_text() for task in tasks.iterdir()))
        assert report_after_sigquit(process)["signature"]["title"] == f"external-signal in main.{way}"


def test_run(service):
    summary = json.loads(inquest("run", "--json", "--", service, "error", status=None,
                                 env=os.environ | DUMPS_CORE).stdout)

    assert [group["example"]["signature"]["title"] for group in summary["groups"]] == ["panic in main.open"]


def test_packed_and_slim_cores_give_the_same(core):
    live.run("zstd", "-q", "--fast=1000", core, "-o", "core.zst")
    inquest("slim", core, "-o", "slim")
    whole = findings(analyze(core))

    assert findings(analyze("core.zst")) == findings(analyze("slim")) == whole
    assert findings(analyze("-", input=core.read_bytes())) == whole


def test_sentry_gets_the_programs_goroutines(core):
    Path("report.json").write_text(json.dumps(analyze(core)))
    with MockServer() as server:
        inquest("upload", "--to", server.url.replace("//", "//0123abcd@") + "/42", "report.json")
    event = json.loads(server.requests[0].body.split(b"\n")[2])
    goroutines = [thread for thread in event["threads"]["values"] if str(thread["id"]).startswith("goroutine")]

    assert len(goroutines) == 3 and any(each["name"].startswith("200 goroutines") for each in goroutines)


def test_the_hook_keeps_the_goroutines(host, core):
    inquest("handle", os.getpid(), os.geteuid(), os.geteuid(), 6, START, 1, *host.options, input=core.read_bytes())
    (stored,) = host.stored()

    assert goroutines_in(check_report(stored), "main.waitForOrders") == [("chan receive", 200)]


def test_text_and_html(core):
    text = inquest("analyze", core, cwd=MODULE).stdout.decode()

    assert "200 goroutines, from " in text and "return *u.count" in text and "runtime.gopark" not in text
    assert "runtime.bgsweep" in inquest("analyze", "--all-frames", core).stdout.decode()
    inquest("batch", core, "--html", "page.html", status=None)
    assert "(chan receive)</h3>" in Path("page.html").read_text()


def test_a_stored_report_gains_names(build):
    shutil.copy(build("service", "-ldflags=-s -w -B 0x" + "5a" * 20), "service")
    crash(Path("service").resolve(), "users")
    Path("files").mkdir()
    Path("service").rename("files/service")
    Path("report.json").write_text(json.dumps(analyze("core")))

    assert "runtime.raise" not in names(analyze("report.json")["threads"][0])
    later, at_once = ({frame.get("function"): "internal" in frame for thread in report["threads"]
                       for frame in thread["frames"] if "function" in frame}
                      for report in [analyze(source, "--search", "files") for source in ["report.json", "core"]])
    assert later["runtime.raise"] and later == later | {name: at_once[name] for name in later.keys() & at_once.keys()}


def test_a_release_that_was_not_tested(service):
    program = bytearray(service.read_bytes())
    version = program.index(b"go1.", program.rindex(b"\xff Go buildinf:"))
    program[version:version + 6] = b"go1.99"
    Path("future").write_bytes(program)
    Path("future").chmod(0o755)
    report = analyze(crash(Path("future").resolve(), "users"))

    assert "runtime-unread" in warning_codes(report) and "goroutines" not in report
    assert not any("line" in frame for frame in report["threads"][0]["frames"])
    assert report["signature"]["only_runtime_frames"]


def test_a_core_without_the_heap_says_so(core):
    sp = int(analyze(core)["threads"][0]["registers"]["sp"], 16)
    cut = Elf(core.read_bytes())
    next(segment for segment in cut.segments if sp in segment).data = b""
    cut.write("cut")

    assert "goroutines-unread" in warning_codes(analyze("cut"))


def test_damaged_memory(core):
    inquest("slim", core, "-o", "slim")
    whole = Path("slim").read_bytes()
    for seed in range(10):
        chance, damaged = random.Random(seed), Elf(whole)
        for segment in damaged.segments:
            segment.data = data = bytearray(segment.data)
            for _ in range(len(data) >> (14 - seed)):
                data[chance.randrange(len(data))] = chance.randrange(256)
        damaged.write("damaged")
        analyze("damaged")


@pytest.mark.parametrize("flags", [[], ["-buildmode=pie", STRIPPED], ["-trimpath"]] if IS_THOROUGH else [[]], ids=str)
def test_other_builds_are_signed_alike(build, service, flags):
    report = analyze(crash(build("service", *flags), "unlock"), "--values")

    assert report["signature"] == analyze(crash(service, "unlock"))["signature"]
    assert_whole_stacks(report)


CROSSINGS = ["enter", "main.relay", "main.callBack", "enter", "main.relay", "main.callBack", "enter"]


def crossings(report):
    return [name for name in names(report["threads"][0]) if name in CROSSINGS]


@pytest.mark.parametrize("bug, title", [("fault", "null-dereference in fail"), ("assert", "assertion in fail")])
def test_c_and_go_that_call_each_other(build, bug, title):
    report = analyze(crash(build("cgo"), bug, "2"))

    assert crossings(report) == [*CROSSINGS, "main.relay"]
    assert (report["signature"]["title"], report["signature"]["frames"]) == (title, ["fail", "enter", "main.relay"])
    assert_whole_stacks(report)


def test_a_library_in_a_c_program(build):
    library = build("cgo", "-buildmode=c-shared", "-ldflags=-w")
    Path("host.c").write_text("void enter(int, int); int main(int n, char **words) { enter(*words[1], n); }")
    host = live.build("host.c", "host", library)

    report = analyze(crash(host, "fault"))
    assert crossings(report) == CROSSINGS and "main" in names(report["threads"][0])
    assert report["signature"]["title"] == "null-dereference in fail"
    report = analyze(crash(host, "go"))
    assert (report["signature"]["title"], report["crash"]["message"]) == ("null-dereference in main.callBack", NIL)


def crash_under_qemu(machine, program, bug):
    """Go reserves far more memory than it uses, so these cores are too large for live.crash_under_qemu()."""
    live.need(f"qemu-{machine}")
    subprocess.run(["sh", "-c", 'ulimit -c unlimited; echo 0 >/proc/self/coredump_filter; exec "$@"', "sh",
                    shutil.which(f"qemu-{machine}"), program, bug], env=DUMPS_CORE, capture_output=True, check=False)
    (written,) = Path().glob("qemu_*.core")
    return written.rename("core")


# Go does not run under qemu-i386, but the host can run that.
MACHINES = {"amd64": "x86_64"} if not IS_THOROUGH else {
    "arm64": "aarch64", "arm": "arm", "386": None, "loong64": "loongarch64", "ppc64le": "ppc64le", "s390x": "s390x"}


@pytest.mark.parametrize("arch", MACHINES)
def test_other_architectures(build, service, arch):
    program = build("service", STRIPPED, GOARCH=arch)

    for bug in "users", "overflow":
        core = crash_under_qemu(MACHINES[arch], program, bug) if MACHINES[arch] else crash(program, bug)
        report = analyze(core, "--executable", program)
        assert report["signature"] == analyze(crash(service, bug))["signature"]
        assert goroutines_in(report, "main.waitForOrders") == [("chan receive", 200)]
        assert_whole_stacks(report)
