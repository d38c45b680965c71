"""Programs that need ptrace for themselves work beneath run, however busy, and their crashes still count."""
import os
import platform
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support import live
from support.collector import eventually
from support.program import BUILD
from support.running import TELLS_OF_ENDS, run_plainly, sanitized, titles, unwatched

BUSY = "for (int i = 0; i < 6000; i++) getppid();"
LEAK = "for (int i = 0; i < 9; i++) malloc(9);"
RUNTIMES = [[], ["-static-libasan"], ["-static-libasan", "-s"]]
needs_breakpoints = pytest.mark.skipif(platform.machine() != "x86_64", reason="run sets breakpoints only on x86-64")


def test_a_busy_sanitized_programs_child_is_watched():
    summary, done = run_plainly(sanitized(BUSY + "if (!fork()) abort(); wait(0)", "-include", "sys/wait.h"))
    assert (done.returncode, titles(summary)) == (3, ["abort in main"])


@pytest.mark.parametrize("options", ["", "detect_leaks=0"])
@pytest.mark.parametrize("flags", RUNTIMES)
def test_a_late_finding_fails_the_gate_and_a_plain_failure_does_not(options, flags):
    program = sanitized(BUSY + 'char *p = malloc(1); free(p); if (getenv("BUG")) *p = 1; return 1', *flags)
    for setting, status in ("BUG=1", 3), ("", 0):
        assert run_plainly("sh", "-c", f"{setting} ASAN_OPTIONS={options} {program}; true")[1].returncode == status


@pytest.mark.parametrize("flags", RUNTIMES)
@pytest.mark.parametrize("ending", [
    "__lsan_do_leak_check()", "_exit(__lsan_do_recoverable_leak_check())",
    "pthread_t t; pthread_create(&t, 0, (void *)exit, 0); pause()",
    "int s; if (!fork()) exit(0); wait(&s); _exit(WEXITSTATUS(s))",
])
def test_a_leak_check_from_anywhere(ending, flags):
    headers = [f"-include{name}" for name in ("sanitizer/lsan_interface.h", "pthread.h", "sys/wait.h")]
    _, done = run_plainly(sanitized(LEAK + ending, "-pthread", *headers, *flags))
    assert done.returncode == 1 and b"detected memory leaks" in done.stderr


@needs_breakpoints
def test_a_sanitized_programs_system_calls_do_not_stop_it():
    count = 'struct rusage use; getrusage(RUSAGE_SELF, &use); printf("%ld", use.ru_nvcsw)'
    _, done = run_plainly(sanitized(BUSY + count, "-includesys/resource.h", "-includestdio.h"))
    assert int(done.stdout) < 1000


def test_an_ignored_trap_signal_stays_ignored():
    program = sanitized(f"kill(getpid(), {signal.SIGTRAP:d})", "-includesignal.h")
    assert run_plainly("sh", "-c", f"trap '' TRAP; {program}")[1].returncode == 0


def test_a_sanitized_program_that_outlives_the_run_ends_as_it_would_alone():
    os.mkfifo("go")
    program = sanitized('open("go", O_RDONLY)', "-includefcntl.h")
    subprocess.run([BUILD / "inquest", "run", "sh", "-c", f"({program}; echo $? >status) &"], check=True)
    Path("go").write_text("")
    eventually(lambda: Path("status").exists() and Path("status").read_text())
    assert Path("status").read_text() == "0\n"


@needs_breakpoints
def test_ptrace_through_ctypes():
    _, done = run_plainly(sys.executable, "-c", "import ctypes; print(ctypes.CDLL(None).ptrace(0, 0, 0, 0))")
    assert done.stdout == b"0\n"


def test_a_go_program_traces_its_child():
    live.need("go")
    Path("m.go").write_text("""package main
import "syscall"
func main() {
    for _, traced := range []bool{false, true} {
        pid, err := syscall.ForkExec("/bin/true", nil, &syscall.ProcAttr{Sys: &syscall.SysProcAttr{Ptrace: traced}})
        if err != nil { panic(err) }
        syscall.Kill(pid, 9)
    }
}
""")
    subprocess.run(["go", "build", "-ldflags=-s", "m.go"], check=True)
    summary, done = run_plainly("./m")
    assert (done.returncode, unwatched(summary)) == (0, ["m"])


@pytest.mark.skipif(not TELLS_OF_ENDS, reason="this kernel does not tell how another's child ended")
def test_a_debuggers_child_does_not_go_by_the_debuggers_name(bugs):
    live.need("gdb")
    summary, _ = run_plainly("gdb", "-nx", "-batch", "-ex", "run", "-ex", "continue", "--args", bugs, "null_read")
    assert [failure["path"].split()[0] for failure in summary["failures"]] == ["process"]
