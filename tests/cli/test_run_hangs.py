"""inquest run: which process and thread is stuck, and which kills are time-outs."""
import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support import live
from support.collector import eventually
from support.program import INQUEST, check_examples, names
from support.running import OUTPUTS, run_plainly, titles

KILL, TERM = int(signal.SIGKILL), int(signal.SIGTERM)


@pytest.fixture(scope="module")
def stuck(tmp_path_factory):
    return live.build(Path(__file__).parent / "programs/stuck.c", tmp_path_factory.mktemp("stuck") / "stuck",
                      "-g", "-O1", "-w", "-pthread")


def status_number(pid, key):
    return int(re.findall(rf"^{key}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text(), re.M)[0])


def await_switches(pid, count):
    wanted = status_number(pid, "voluntary_ctxt_switches") + count
    eventually(lambda: status_number(pid, "voluntary_ctxt_switches") >= wanted)


class Run:
    """No time-out passes by itself here: a test ends it, once `run` has had several looks at the processes."""

    def __init__(self, *arguments):
        self.process = subprocess.Popen([INQUEST, "run", *OUTPUTS, *map(str, arguments)], stdin=subprocess.PIPE,
                                        stdout=subprocess.PIPE, stderr=subprocess.PIPE)

    def next_stuck(self):
        pid = int(self.process.stdout.readline())
        time.sleep(0.2)
        await_switches(self.process.pid, 8)
        return pid

    def expire(self, pid):
        """timeout(1) takes any SIGALRM for the end of its time."""
        while Path(f"/proc/{pid}/comm").read_text() != "timeout\n":
            pid = status_number(pid, "PPid")
        os.kill(pid, signal.SIGALRM)

    def finish(self, status):
        self.log = self.process.communicate(b"x")[1].decode()
        assert self.process.returncode == status, self.log
        return check_examples(json.loads(Path("s.json").read_text()))


def timed_out(*command, options=(), status=124):
    run = Run(*options, "timeout", 600, *command)
    run.expire(run.next_stuck())
    return run.finish(status), run


def killed(summary):
    return [Path(entry["path"]).name for entry in summary.get("killed", [])]


@pytest.mark.parametrize("which, values", [("join", "--values"), ("pool", "--values"), ("join", "--values=all")])
def test_the_stuck_thread_is_neither_the_one_that_waits_for_it_nor_an_idle_one(stuck, which, values):
    summary, run = timed_out(stuck, which, options=[values])
    first = summary["groups"][0]["example"]["threads"][0]
    assert titles(summary) == ["hang in wait_for_reply"]
    assert first["stuck"] and "work" in names(first) and "(stuck)" in run.log
    assert "request = " in run.log


def test_two_hangs_are_two_groups_and_the_shells_are_none(stuck):
    run = Run("timeout", 600, "sh", "-c", f"exec 3>&1; {stuck} disk & x=$({stuck} handler 4>&1 >&3) | cat; wait")
    run.next_stuck()
    run.expire(run.next_stuck())
    assert sorted(titles(run.finish(124))) == ["hang in wait_for_disk", "hang in wait_for_reply"]


def test_a_spinning_hang_is_one_group_wherever_it_was_killed(stuck):
    run = Run("sh", "-c", f"for i in 1 2 3; do timeout --foreground -s KILL 600 {stuck} spin; done")
    for _ in range(3):
        pid = run.next_stuck()
        await_switches(pid, 16)
        run.expire(pid)
    summary = run.finish(137)
    assert (titles(summary), summary["groups"][0]["count"]) == (["hang in converge"], 3)


@pytest.mark.parametrize("number", [KILL, TERM])
def test_a_runner_is_known_by_its_waiting(stuck, number):
    run = Run(stuck, "runner", number, 1, stuck, "reply")
    run.next_stuck()
    summary = run.finish(1)
    assert titles(summary) == ["hang in wait_for_reply"] and not killed(summary)
    assert "while stuck was waiting for it" in summary["groups"][0]["example"]["crash"]["summary"]


@pytest.mark.parametrize("parent, number, status, child", [
    ("test", TERM, 0, "reply"), ("test", KILL, 0, "server"), ("test", TERM, 1, "reply"),
    ("runner", KILL, 0, "reply"), ("runner", TERM, 1, "server")])
def test_a_helper_that_is_dismissed_is_no_hang(stuck, parent, number, status, child):
    run = Run(stuck, parent, number, status, stuck, child)
    run.next_stuck()
    summary = run.finish(status)
    assert not titles(summary) and not killed(summary)


def test_a_daemon_that_a_passing_test_kills_is_not_mentioned(stuck):
    run = Run("sh", "-c", f"({stuck} server & echo $! >pid); head -c1; kill -9 $(cat pid)")
    run.next_stuck()
    assert not killed(run.finish(0))


def test_the_server_of_a_stuck_test_is_not_reported(stuck):
    run = Run("timeout", 600, "sh", "-c", f"{stuck} server & exec {stuck} reply")
    run.next_stuck()
    run.expire(run.next_stuck())
    assert titles(run.finish(124)) == ["hang in wait_for_reply"]


def start_ctest(**scripts):
    """Each script prints a pid to descriptor 9. Its time is up once it has written "late" to its standard error."""
    live.need("ctest")
    for name, script in scripts.items():
        Path(name).write_text(script)
    Path("CTestTestfile.cmake").write_text("".join(
        f'add_test({name} sh {name})\nset_tests_properties({name} PROPERTIES TIMEOUT_AFTER_MATCH "0.01;late")\n'
        for name in scripts))
    return Run("sh", "-c", f"exec ctest -j{len(scripts)} --timeout 600 9>&1 >log")


def test_each_script_that_ctest_ends_has_a_hang(stuck):
    """Only the last command of a pipeline seems awaited, and a script that polls has no lasting child."""
    run = start_ctest(piped=f"{stuck} reply 4>&1 >&9 | cat",
                      polling="echo $$ >&9; while :; do sleep 0.05; echo >>rounds; done")
    pids = [run.next_stuck(), run.next_stuck()]
    eventually(lambda: Path("rounds").exists() and Path("rounds").stat().st_size > 10)
    await_switches(run.process.pid, 100)
    for pid in pids:
        Path(f"/proc/{pid}/fd/2").write_text("late\n")
    programs = [(group["tests"], Path(group["example"]["process"]["executable"]).name, group["count"])
                for group in run.finish(8)["groups"]]
    assert sorted(programs) == [(["piped"], "stuck", 1), (["polling"], Path("/bin/sh").resolve().name, 1)]


def test_a_helper_that_ctest_kills_with_its_test_is_not_stuck(stuck):
    run = start_ctest(helped=f"{stuck} disk >&9 & exec {stuck} reply >&9")
    run.next_stuck()
    Path(f"/proc/{run.next_stuck()}/fd/2").write_text("late\n")
    assert titles(run.finish(8)) == ["hang in wait_for_reply"]


def test_a_script_that_polled_before_its_test_is_not_stuck(stuck):
    summary, _ = timed_out("sh", "-c", f"for i in 1 2 3 4; do sleep 0.1; done; {stuck} reply; true")
    assert titles(summary) == ["hang in wait_for_reply"]


def test_a_killed_process_is_listed_with_its_test(stuck):
    run = start_ctest(greedy=f"exec {stuck} reply >&9")
    os.kill(run.next_stuck(), TERM)
    assert run.finish(8)["killed"][0]["reason"].endswith("during the test greedy")


def test_a_time_out_that_the_command_accepts_is_only_mentioned(stuck):
    run = Run("sh", "-c", f"timeout 600 {stuck} reply; true")
    run.expire(run.next_stuck())
    summary = run.finish(0)
    assert not titles(summary) and "hang in wait_for_reply" in summary["killed"][0]["reason"]


def test_a_programs_own_alarm_is_a_time_out(stuck):
    assert [title.split()[0] for title in titles(Run(stuck, "alarm").finish(128 + signal.SIGALRM))] == ["hang"]


@pytest.mark.parametrize("number", [KILL, TERM])
def test_a_kill_from_outside_is_in_every_output(stuck, number):
    run = Run("timeout", 600, "sh", "-c", f"{stuck} reply; true")
    os.kill(run.next_stuck(), number)
    summary = run.finish(0)
    assert not titles(summary) and killed(summary) == ["stuck"] and not summary["complete"]
    for text in run.log, *(Path(f"s.{kind}").read_text() for kind in ("xml", "md", "html")):
        assert "it was killed by" in text


def test_an_interrupted_run_has_no_hangs(stuck):
    run = Run("timeout", 600, stuck, "reply")
    run.next_stuck()
    run.process.terminate()
    assert not titles(run.finish(128 + signal.SIGTERM))


def test_pytests_idle_workers_and_its_controller_are_not_stuck():
    for module in "xdist", "pytest_timeout":
        if subprocess.run([sys.executable, "-c", f"import {module}"], check=False).returncode:
            live.lacking(module)
    Path("test_cart.py").write_text(
        "import os, signal, time\n"
        "def wait_for_reply():\n"
        "    open('pid', 'w').write(f'{os.getpid()}\\n')\n"
        "    time.sleep(600)\n"
        "def test_refund():\n"
        "    wait_for_reply()\n")
    run = Run("timeout", 600, sys.executable, "-m", "pytest", "-n2", "-p", "no:cacheprovider", "test_cart.py")
    eventually(lambda: Path("pid").exists() and Path("pid").read_text())
    await_switches(run.process.pid, 30)
    run.expire(int(Path("pid").read_text()))
    assert titles(run.finish(124)) == ["hang in wait_for_reply"]


@pytest.mark.parametrize("method", ["signal", "thread"])
def test_pytests_own_time_out(method):
    if subprocess.run([sys.executable, "-c", "import pytest_timeout"], check=False).returncode:
        live.lacking("pytest_timeout")
    Path("test_cart.py").write_text("import time\ndef test_refund():\n    time.sleep(600)\n")
    run = Run(sys.executable, "-m", "pytest", "--timeout=1", f"--timeout-method={method}", "-o", "timeout_func_only=1",
              "test_cart.py")
    assert titles(run.finish(1)) == ["hang in test_refund"]


@pytest.mark.parametrize("options", [[], ["--timeout=600"]])
def test_a_tests_own_alarm_is_not_pytests_time_out(options):
    Path("test_cart.py").write_text(
        "import signal\n"
        "def test_reminder():\n"
        "    signal.signal(signal.SIGALRM, lambda *_: None)\n"
        "    signal.setitimer(signal.ITIMER_REAL, 0.5)\n"
        "    while signal.getitimer(signal.ITIMER_REAL)[0]:\n"
        "        pass\n"
        "def test_refund():\n"
        "    assert False\n")
    assert titles(Run(sys.executable, "-m", "pytest", *options, "test_cart.py").finish(1)) == []


def test_pytests_alarm_may_go_to_another_thread():
    if subprocess.run([sys.executable, "-c", "import pytest_timeout"], check=False).returncode:
        live.lacking("pytest_timeout")
    Path("test_cart.py").write_text(
        "import signal, threading, time\n"
        "threading.Thread(target=threading.Event().wait, daemon=True).start()\n"
        "signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGALRM])\n"
        "def test_refund():\n"
        "    while True:\n"
        "        time.sleep(0.2)\n")
    run = Run(sys.executable, "-m", "pytest", "--timeout=1", "-o", "timeout_func_only=1", "test_cart.py")
    assert titles(run.finish(1)) == ["hang in test_refund"]


def interrupted_finding(interruption):
    """The sanitizer calls this hook in place of printing the last line of its finding."""
    Path("late.c").write_text(
        "#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n"
        f"void __sanitizer_report_error_summary(const char *line) {{ {interruption}; }}\n"
        'const char *__asan_default_options(void) { return "symbolize=0"; }\n'
        "int main(void) { char *block = malloc(1); free(block); return *block; }\n")
    return "setarch", "-R", live.build("late.c", "late", "-g", "-w", "-fsanitize=address")


def test_a_sanitizer_that_is_slow_to_print_is_not_stuck():
    summary, _ = timed_out(*interrupted_finding('dprintf(1, "%d\\n", getpid()); pause()'))
    assert titles(summary) == ["sanitizer-error in main"]


def test_a_sanitizer_that_faults_as_it_prints_has_found_one_bug():
    summary, _ = run_plainly(*interrupted_finding("__builtin_trap()"))
    assert (titles(summary), summary["groups"][0]["count"]) == (["sanitizer-error in main"], 1)
