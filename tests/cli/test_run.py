"""inquest run and analyze --pid: processes that leave no core."""
import json
import os
import pty
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from support import live
from support.collector import eventually
from support.program import BUILD, INQUEST, SANITIZED, check_report, inquest, names


def without_cores():
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def run(*arguments, **options):
    """The summary, and the finished process."""
    done = inquest("run", "--json", "-o", "summary.json", *arguments, preexec_fn=without_cores, **options)
    summary = json.loads(Path("summary.json").read_text())
    for group in summary["groups"]:
        check_report(group["example"])
    return summary, done


def counts(summary):
    return {group["signature"]["title"]: group["count"] for group in summary["groups"]}


def has_ended(pid):
    try:
        return ") Z" in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return True


@pytest.fixture
def unusual():
    return live.build_unusual("unusual")


@pytest.fixture
def own_pids():
    return live.unshared("--pid", "--kill-child", "--mount-proc")


def test_the_command_keeps_its_limit_of_open_files():
    limits = (256, resource.getrlimit(resource.RLIMIT_NOFILE)[1])
    done = inquest("run", "sh", "-c", "ulimit -Sn",
                   preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, limits))
    assert done.stdout == b"256\n"


def test_a_quiet_command_is_left_alone():
    done = inquest("run", "sh", "-c", 'cat; echo "$1" >&2; exit 7', "sh", "--json", input=b"hello\n", status=7)
    assert (done.stdout, done.stderr) == (b"hello\n", b"--json\n")


def test_each_crash_beneath_the_command_is_reported(bugs):
    script = f"{bugs} null_read; ({bugs} check_limits; {bugs} null_read) | cat; {bugs} overflow_in_thread; true"
    summary, done = run("--out", "reports", "--", "sh", "-c", script, status=3)

    assert counts(summary) == {
        "null-dereference in order_total": 2, "assertion in check_limits": 1, "stack-overflow in parse_item": 1,
    }
    assert b"Assertion `zero > 0' failed" in done.stderr and b"4 crashes in 3 groups" in done.stderr
    assert done.stdout == b""
    assert len(list(Path("reports").iterdir())) == 4


def test_the_report_is_the_one_that_the_core_would_give(bugs):
    summary, _ = run("--", bugs, "deadlock", status=128 + signal.SIGABRT)
    from_core = json.loads(inquest("--json", live.crash(bugs, "deadlock")).stdout)
    report = summary["groups"][0]["example"]

    assert report["signature"] == from_core["signature"]
    assert sorted(map(names, report["threads"])) == sorted(map(names, from_core["threads"]))
    assert [module["path"] for module in report["modules"]] == [module["path"] for module in from_core["modules"]]


def test_a_program_with_a_newline_in_its_path(bugs):
    summary, _ = run("--", shutil.copy(bugs, Path("two\nlines").resolve()), "null_read", status=128 + signal.SIGSEGV)
    assert counts(summary) == {"null-dereference in order_total": 1}


def test_a_handler_runs_first_and_only_the_end_is_reported(bugs):
    summary, _ = run("--", bugs, "reraise", status=128 + signal.SIGSEGV)
    assert counts(summary) == {"null-dereference in null_write": 1}


def test_a_program_that_survives_its_signals_is_no_crash():
    script = ("import os, signal\nsignal.signal(signal.SIGSEGV, lambda *_: print('handled'))\n"
              "signal.signal(signal.SIGQUIT, signal.SIG_IGN)\n"
              "os.kill(os.getpid(), signal.SIGSEGV)\nos.kill(os.getpid(), signal.SIGQUIT)")
    summary, done = run("--", sys.executable, "-c", script)
    assert (summary["groups"], done.stdout, done.stderr) == ([], b"handled\n", b"")


def test_job_control_and_other_signals_work():
    script = "sleep 60 & p=$!; kill -STOP $p; until grep -q '^State:.[tT]' /proc/$p/status; do :; done; " \
             "kill -CONT $p; kill -TERM $p; wait $p; echo $?"
    assert inquest("run", "sh", "-c", script).stdout == b"143\n"


def test_a_signal_for_run_goes_to_the_command():
    script = "trap 'exit 9' TERM; echo ready; while :; do sleep 0.01; done"
    with subprocess.Popen([INQUEST, "run", "sh", "-c", script], stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"ready\n"
        process.terminate()
    assert process.returncode == 9


def test_a_terminal_that_hangs_up_ends_the_command():
    ours, theirs = pty.openpty()
    with subprocess.Popen(["setsid", "--ctty", INQUEST, "run", "sh", "-c", "echo ready; exec sleep 60"], stdin=theirs,
                          stdout=subprocess.PIPE,
                          preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)) as process:
        assert process.stdout.readline() == b"ready\n"
        os.close(ours)
    os.close(theirs)
    assert process.returncode == 128 + signal.SIGHUP


def test_once_the_command_has_ended_a_signal_is_for_run_itself():
    os.mkfifo("never-read")
    with subprocess.Popen([INQUEST, "run", "--json", "-o", "never-read", "sh", "-c", "echo $$"],
                          stdout=subprocess.PIPE) as process:
        command = int(process.stdout.readline())
        eventually(lambda: not Path(f"/proc/{command}").exists() and
                   ") S" in Path(f"/proc/{process.pid}/stat").read_text())
        process.terminate()
    assert process.returncode == -signal.SIGTERM


def test_the_first_process_of_a_namespace_dies_as_it_would_alone(bugs, unusual, own_pids):
    script = f'"$@" {unusual} quit; echo $?; "$@" {bugs} null_read; echo $?; "$@" {bugs} check_limits; ' \
             f'"$@" {unusual} fault 5 1; true'
    summary, done = run("--timeout", "20", "sh", "-c", script, "sh", *own_pids, status=3)
    assert done.stdout == b"0\n139\n"
    # unshare passes its child's end on by raising the same signal.
    assert {title: count for title, count in counts(summary).items() if "unshare" not in title} == {
        "null-dereference in order_total": 1, "assertion in check_limits": 1, "trap in fault": 1}


def test_ids_are_those_of_the_processs_own_namespace(bugs, own_pids):
    summary, _ = run(*own_pids, "sh", "-c", f"{bugs} deadlock; true", status=3)
    report = summary["groups"][0]["example"]
    assert report["process"]["pid"] == 2 and "sender" not in report["crash"]
    assert len(report["crash"]["deadlock"]) == 2 and report["process"]["host_pid"] > 2


@pytest.mark.parametrize("number, code, name, address, words", [
    (signal.SIGSEGV, 1, "SEGV_MAPERR", "0x0", "null pointer"), (signal.SIGSEGV, 8, "SEGV_MTEAERR", None, "tag"),
    (signal.SIGSEGV, 10, "SEGV_CPERR", None, "control-flow"), (signal.SIGFPE, 14, "FPE_FLTUNK", "0x0", "arithmetic")])
def test_an_address_of_zero_can_mean_that_there_is_none(unusual, number, code, name, address, words):
    summary, _ = run(unusual, "fault", int(number), code, status=128 + number)
    crash = summary["groups"][0]["example"]["crash"]
    assert (crash["code"], crash.get("address")) == (name, address)
    assert (crash["cause"] == "null-dereference") == (name == "SEGV_MAPERR") and words in crash["summary"]


def test_the_baseline(bugs):
    run("sh", "-c", f"{bugs} null_read; true", status=3)
    os.rename("summary.json", "baseline.json")
    summary, _ = run("--baseline", "baseline.json", "sh", "-c", f"{bugs} null_read; true")
    assert [group["status"] for group in summary["groups"]] == ["known"]
    run("--baseline", "baseline.json", "sh", "-c", f"{bugs} null_write; true", status=3)


def run_until_timed_out(*arguments, was_ready):
    """On a busy machine the time can be up before the command is stuck. It then gets another try, with more."""
    for seconds in 1, 4, 30:
        summary, done = run("--timeout", str(seconds), *arguments, status=124)
        if was_ready(done):
            break
    return summary, done


def test_a_timeout_reports_what_hangs_and_ends_it(bugs):
    summary, done = run_until_timed_out("sh", "-c", f"sleep 60 | {bugs} hang; echo too late",
                                        was_ready=lambda done: done.stdout)
    examples = {group["example"]["crash"]["cause"]: group["example"] for group in summary["groups"]}

    assert done.stdout == b"stuck\n"
    assert {cause: example["process"]["name"] for cause, example in examples.items()} == {
        "deadlock": "bugs", "hang": "sleep",
    }
    assert len(examples["deadlock"]["threads"]) == 4
    for example in examples.values():
        eventually(lambda: has_ended(example["process"]["pid"]))


def test_a_shell_that_waits_for_a_background_job_is_not_what_hangs():
    summary, _ = run_until_timed_out("sh", "-c", "(echo; exec sleep 60) & wait", was_ready=lambda done: done.stdout)
    assert [group["example"]["process"]["name"] for group in summary["groups"]] == ["sleep"]


def test_a_timeout_ends_an_unwatched_child_of_any_thread(unusual):
    _, done = run_until_timed_out("--skip", "sleep", unusual, "spawn", "echo $$; exec sleep 100 >&- 2>&-",
                                  was_ready=lambda done: done.stdout)
    eventually(lambda: has_ended(int(done.stdout)))


def test_an_id_that_a_thread_gave_up_in_execve_can_be_a_processs(unusual, own_pids):
    done = subprocess.run([*own_pids, INQUEST, "run", "--json", "--timeout", "1", unusual, "replace", "sleep 60; true"],
                          capture_output=True, check=False)
    assert [group["example"]["process"]["name"] for group in json.loads(done.stdout)["groups"]] == ["sleep"]


def test_a_command_that_cannot_be_run():
    assert b"cannot run no-such-program" in inquest("run", "no-such-program", status=127).stderr


def test_what_is_skipped_is_listed(bugs):
    summary, done = run("--skip", "bu?s", "sh", "-c", f"{bugs} null_read; true")
    assert summary["groups"] == []
    assert summary["unwatched"] == [{"path": str(bugs), "reason": "it matches --skip"}]
    assert b"not watched" in done.stderr


def test_debuggers_and_leak_checkers_still_work(bugs):
    live.need("gdb")
    Path("empty.c").write_text("int main(void) { return 0; }\n")
    checked = live.build("empty.c", "checked", "-fsanitize=address")
    summary, done = run("sh", "-ec", f"{checked}; gdb -nx -batch -ex run -ex bt --args {bugs} null_read")
    assert b"order_total" in done.stdout
    assert {Path(entry["path"]).name for entry in summary["unwatched"]} == {"gdb"}


@pytest.mark.skipif(os.geteuid() != 0 or SANITIZED, reason="only root can make a set-user-id program of another's")
def test_an_ordinary_user_and_a_set_user_id_program(bugs, unusual):
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        os.chmod(folder, 0o755)
        for program in BUILD / "inquest", bugs, unusual, shutil.which("id"):
            shutil.copy(program, folder)
        os.chmod(f"{folder}/id", 0o4755)
        script = "env ./id -u; ./bugs null_read; ./unusual undumpable; true"
        done = subprocess.run(["./inquest", "run", "sh", "-c", script], cwd=folder,
                              user=65534, group=65534, capture_output=True, preexec_fn=without_cores, check=False)

    assert (done.returncode, done.stdout) == (3, b"0\n")
    assert b"null-dereference in order_total" in done.stderr and b"privileges of its own" in done.stderr
    assert b"cannot read the process: Permission denied" in done.stderr


@pytest.mark.skipif(SANITIZED, reason="LeakSanitizer cannot run beneath strace")
def test_when_ptrace_is_refused_it_says_how_to_allow_it():
    live.need("strace")
    done = subprocess.run(["strace", "-o", os.devnull, "-e", "inject=ptrace:error=EPERM",
                           INQUEST, "run", "touch", "ran"], capture_output=True, check=False)
    assert done.returncode == 1 and b"SYS_PTRACE" in done.stderr
    assert not Path("ran").exists()


def test_a_live_process_carries_on(bugs):
    with subprocess.Popen([bugs, "hang"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"stuck\n"
        first, second = (check_report(json.loads(inquest("--json", "--pid", process.pid).stdout)) for _ in range(2))
        assert process.communicate(b"go\n")[0] == b"carried on\n"

    assert first["process"]["pid"] == process.pid and first["process"]["executable"] == str(bugs)
    assert first["crash"]["cause"] == "deadlock" and "signal" not in first["crash"]
    assert [thread["crashed"] for thread in first["threads"]] == [False] * 4
    assert {thread["end"] for thread in first["threads"]} == {"outermost"}
    assert "hang" in names(first["threads"][0])
    assert first["id"] != second["id"] and first["signature"] == second["signature"]


def test_a_live_process_whose_first_thread_has_exited(unusual):
    with subprocess.Popen([f"./{unusual.name}", "outlive"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"running\n"
        eventually(lambda: has_ended(process.pid))
        report = json.loads(inquest("--json", "--pid", process.pid).stdout)
        assert inquest("--pid", process.pid).stdout.startswith(b"unusual: no crash\n")
    assert report["process"]["command_line"] == "./unusual outlive" and "outlive" in names(report["threads"][0])


def test_no_such_process():
    assert b"no such process" in inquest("analyze", "--pid", 999999999, status=1).stderr
