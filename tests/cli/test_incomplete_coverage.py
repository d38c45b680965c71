"""Every output says what was not looked at, and run lets go of no more than it must."""
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import live, recorded
from support.bugs import SOURCES
from support.program import BUILD, SANITIZED, check_examples, inquest
from support.running import OUTPUTS, TELLS_OF_ENDS, run_plainly, sanitized, titles, unwatched

CORE = recorded.Recorded("x86_64", "threads").packed


def summarise(command, *arguments, **options):
    done = inquest(command, *OUTPUTS, *arguments, **options)
    return check_examples(json.loads(Path("s.json").read_text())), done


def statuses(summary):
    return [group["status"] for group in summary["groups"]]


def assert_all_say(words):
    for name in "s.json", "s.xml", "s.md", "s.html":
        text = Path(name).read_text()
        assert words.lower() in text.lower() and "no crashes" not in text.lower(), name
    suite = ElementTree.parse("s.xml").find("testsuite")
    assert all(len(case) for case in suite.iter("testcase")), "a case passes"
    for count, element in ("tests", "testcase"), ("errors", "error"), ("skipped", "skipped"):
        assert int(suite.get(count)) == len(list(suite.iter(element)))


@pytest.fixture
def baseline():
    inquest("batch", "--json", "-o", "known.json", CORE)
    return ["--baseline", "known.json"]


@pytest.fixture
def tracing():
    return live.build(Path(__file__).parent / "programs/tracing.c", "tracing", "-g", "-pthread")


@pytest.mark.parametrize("arguments, status, words", [
    (["no-such-program"], 127, "never started"),
    (["--sysroot", "nowhere", "true"], 1, "never started"),
    (["sh", "-c", "exit 127"], 127, "failed with status 127"),
    (["--timeout", "0.2", "--skip", "sleep", "sleep", "50"], 124, "timed out after 0.2 s"),
    (["--skip", "true", "true"], 0, "matches --skip"),
    (["sh", "-c", "sleep 50 >&- 2>&- &"], 0, "still running when the command had ended"),
])
def test_an_incomplete_run_says_so_and_forgets_no_known_bug(baseline, arguments, status, words):
    summarise("run", "true")
    summary, _ = summarise("run", *baseline, *arguments, status=status)

    assert_all_say(words)
    assert (summary["complete"], statuses(summary)) == (False, ["unchecked"])
    inquest("batch", "--json", "-o", "merged.json", "s.json", status=None)
    for name in "s.json", "merged.json":
        assert statuses(json.loads(inquest("batch", "--json", "--baseline", name, CORE).stdout)) == ["known"]
    assert words in Path("merged.json").read_text()
    inquest("batch", *baseline, "s.json", status=1 if status else 0)


def test_a_complete_run_shows_a_bug_to_be_gone(baseline):
    summary, _ = summarise("run", *baseline, "true")
    assert (summary["complete"], statuses(summary)) == (True, ["gone"])
    assert inquest("batch", "s.json").stdout == b"No crashes\n"


def test_no_cores_at_all(baseline):
    os.mkdir("empty")
    summary, _ = summarise("batch", *baseline, "empty")
    assert (summary["complete"], statuses(summary)) == (False, ["unchecked"])
    assert all("No cores were found" in Path(name).read_text() for name in ("s.xml", "s.md", "s.html"))


def test_shards_are_incomplete_until_all_are_merged(baseline):
    other = recorded.Recorded("x86_64", "null-call").packed
    for shard in 1, 2, 3:
        summary, _ = summarise("batch", f"--shard={shard}/3", *baseline, other, status=None)
        assert "unchecked" in statuses(summary)
        assert all(f"{shard}/3" in Path(name).read_text() for name in ("s.xml", "s.md", "s.html"))
        os.rename("s.json", f"{shard}.json")

    assert "gone" not in statuses(summarise("batch", *baseline, "1.json", "3.json", status=1)[0])
    assert statuses(summarise("batch", *baseline, "1.json", "2.json", "3.json", status=3)[0]) == ["new", "gone"]


def test_a_crash_just_after_the_command_ends(bugs):
    summary, _ = summarise("run", "sh", "-c", f"{bugs} null_read &", status=3)
    assert titles(summary) == ["null-dereference in order_total"]


@pytest.mark.skipif(SANITIZED, reason="AddressSanitizer must be the first library loaded")
@pytest.mark.parametrize("path", ["hasan/libhelper.so", "plain/libasan.so.8", "colsanto.so"])
def test_a_preloaded_library_is_judged_by_its_contents(bugs, path):
    Path(path).parent.mkdir(exist_ok=True)
    Path("empty.c").write_text("int nothing;\n")
    library = live.build("empty.c", path, "-shared")
    summary, _ = summarise("run", "env", f"LD_PRELOAD={library}", "sh", "-c", f"{bugs} null_read; true", status=3)
    assert summary["complete"]


@pytest.mark.parametrize("name, steps", [("tracing", []), ("tracing", ["busy"]), ("gdb-helper", ["busy"])])
def test_holding_ptrace_is_no_reason_to_let_go(tracing, name, steps):
    summary, _ = summarise("run", tracing.rename(tracing.with_name(name)), *steps, "crash", status=139)
    assert (titles(summary), unwatched(summary)) == (["null-dereference in crash"], [])


@pytest.mark.parametrize("steps", [[], ["busy"]])
@pytest.mark.parametrize("in_namespace", [False, True])
def test_only_the_process_that_is_attached_to_is_let_go(tracing, steps, in_namespace):
    prefix = live.unshared("--pid", "--kill-child") if in_namespace else []
    summary, done = summarise("run", *prefix, "sh", "-c", '"$@"; true', "sh", tracing, *steps, "attach", "crash",
                              status=3)
    assert (done.stdout, titles(summary), unwatched(summary)) == (b"0\n", ["null-dereference in crash"], ["tracing"])


@pytest.mark.skipif(not TELLS_OF_ENDS, reason="this kernel does not tell how another's child ended")
def test_a_crash_after_being_let_go_fails_the_gate(tracing):
    summarise("run", tracing, "trace", status=3)
    assert_all_say("it died of SIGSEGV")
    summarise("run", "--skip", "tracing", tracing, "trace")


def test_strace_works():
    live.need("strace")
    summary, done = summarise("run", "strace", "-f", "sh", "-c", "/bin/true")
    assert b"exit_group(0)" in done.stderr and unwatched(summary) == ["strace"]


def test_a_sanitized_build_is_watched():
    summary, done = run_plainly("sh", "-c", f"{sanitized('abort()')}; true")
    assert (done.returncode, titles(summary), unwatched(summary)) == (3, ["abort in main"], [])


@pytest.mark.parametrize("work", ["", "for (int i = 0; i < 6000; i++) getppid();"])
@pytest.mark.parametrize("flags", [[], ["-static-libasan", "-s"]])
def test_the_leak_check_still_works(work, flags):
    summary, done = run_plainly(sanitized(work + "for (int i = 0; i < 9; i++) malloc(9)", *flags))
    assert (done.returncode, unwatched(summary)) == (1, []) and b"detected memory leaks" in done.stderr
    assert len(summary["groups"]) == 1


@pytest.mark.parametrize("options", ["", "detect_leaks=0"])
def test_a_fault_that_the_sanitizer_handles_fails_the_gate(options):
    program = sanitized("*(volatile int *)0 = 1")
    assert run_plainly("sh", "-c", f"ASAN_OPTIONS={options} {program}; true")[1].returncode == 3
    assert_all_say("null-dereference in main")


def test_a_sanitizers_finding_is_never_no_crashes():
    program = live.build(SOURCES / "use-after-free.c", "buggy", "-fsanitize=address")
    for options in "", "detect_leaks=0":
        run_plainly("sh", "-c", f"ASAN_OPTIONS={options} {program}; true")
        assert_all_say("buggy")


@pytest.mark.skipif(os.geteuid() != 0 or SANITIZED, reason="only root can make a set-user-id program of another's")
@pytest.mark.parametrize("owner, options, status", [(0, [], 4), (0, ["--skip", "id"], 0), (65534, [], 0)])
def test_a_program_that_gains_privileges_fails_the_gate_unless_it_is_skipped(owner, options, status):
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        os.chmod(folder, 0o755)
        for program in BUILD / "inquest", shutil.which("id"):
            shutil.copy(program, folder)
        os.chown(f"{folder}/id", owner, owner)
        os.chmod(f"{folder}/id", 0o4755)
        done = subprocess.run(["./inquest", "run", *options, "./id", "-u"], cwd=folder, user=65534, group=65534,
                              capture_output=True, check=False)
    assert (done.returncode, int(done.stdout), b"unwatched" in done.stderr) == (status, owner, owner == 0)
