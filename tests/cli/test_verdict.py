"""The cause, the last words and deadlocks."""
import platform
from pathlib import Path

import pytest
from support import live, recorded
from support.bugs import build_bugs, needs_kernel_cores
from support.program import analyze

x86_only = pytest.mark.skipif(platform.machine() != "x86_64", reason="other processors do not fault in this way")
pytestmark = pytest.mark.usefixtures("small_stacks")

CAUSES = [
    ("null_read", "null-dereference", "but order is null"),
    ("copy_header", "null-dereference", "null pointer"),
    ("wild_write", "bad-address", "0x7654321000, where nothing is mapped"),
    ("read_only", "bad-address", "read-only"),
    pytest.param("non_canonical", "bad-address", "holds a pattern", marks=x86_only),
    ("null_call", "bad-jump", "called callback, which is null"),
    pytest.param("divide", "divide-by-zero", "by zero", marks=x86_only),
    pytest.param("trap", "illegal-instruction", "illegal instruction", marks=x86_only),
    ("truncated_file", "mapped-file-truncated", "ledger"),
    ("overflow", "stack-overflow", "deep recursion"),
    ("overflow_in_thread", "stack-overflow", "deep recursion"),
    ("bad_state", "abort", "abort()"),
]
MESSAGES = [
    ("check_limits", "assertion", "Assertion `zero > 0' failed."),
    ("double_free", "heap-corruption", "double free"),
    ("smash", "stack-smash", "stack smashing detected"),
    ("fortified", "buffer-overflow", "buffer overflow detected"),
]


@pytest.mark.parametrize("bug, cause, words", CAUSES)
def test_cause(bugs, bug, cause, words):
    crash = analyze(live.crash(bugs, bug))["crash"]
    assert crash["cause"] == cause
    assert words in crash["summary"]
    assert not {"message", "deadlock", "first_fault"} & crash.keys()


def test_a_small_address_is_not_called_null():
    Path("main.c").write_text("int main(void) { return ((int (*)(void))24)() + 1; }")
    summary = analyze(live.crash(live.build("main.c", "program")))["crash"]["summary"]
    assert "a small number" in summary and "null" not in summary


def test_read_only_memory_that_gdb_left_out_is_still_mapped(bugs):
    assert "read-only" in analyze(live.crash(bugs, "read_only", by_gdb=True))["crash"]["summary"]


@x86_only
def test_a_non_canonical_pointer_has_no_address(bugs):
    crash = analyze(live.crash(bugs, "non_canonical"))["crash"]
    assert (crash["code"], crash.get("address")) == ("SI_KERNEL", None)


@pytest.mark.parametrize("bug, cause, words", MESSAGES)
def test_last_words_need_no_file_at_all(bugs, bug, cause, words, tmp_path):
    core = live.crash(bugs, bug)
    (tmp_path / "empty").mkdir()
    for options in [], ["--sysroot", "empty"]:
        crash = analyze(core, *options)["crash"]
        assert crash["cause"] == cause
        assert words in crash["message"]


@pytest.mark.parametrize("flags", ["-O0", "-O2 -static"])
def test_musls_assertion(flags):
    Path("check.c").write_text("#include <assert.h>\nint main(int count, char **words) {\n"
                               "assert(words[0]);\nassert(count > 5); }")
    crash = analyze(live.crash(live.build("check.c", "check", *flags.split(), compiler="musl-gcc")))["crash"]
    assert (crash["message"], crash["detail"]) == ("check.c:4: main: Assertion 'count > 5' failed.", "count > 5")


def test_last_words_of_a_stripped_static_program():
    crash = analyze(live.crash(build_bugs("bugs", "-O2", "-static", "-s"), "check_limits"))["crash"]
    assert (crash["cause"], crash["detail"]) == ("assertion", "zero > 0")


@needs_kernel_cores
@pytest.mark.parametrize("bug, signal, first, cause, title", [
    ("reraise", "SIGSEGV", "SIGSEGV", "null-dereference", "null_write"),
    pytest.param("abort_in_handler", "SIGABRT", "SIGFPE", "divide-by-zero", "divide", marks=x86_only),
    ("reraise_abort", "SIGABRT", "SIGABRT", "assertion", "check_limits"),
])
def test_a_handler_does_not_hide_the_first_fault(bugs, bug, signal, first, cause, title):
    report = analyze(live.crash(bugs, bug))
    assert (report["crash"]["signal"], report["crash"]["first_fault"]["signal"]) == (signal, first)
    assert report["signature"]["title"] == f"{cause} in {title}"


@pytest.mark.parametrize("fixture", [each for each in recorded.ALL if each.case.endswith("signal")], ids=str)
def test_the_first_fault_beneath_two_handlers_on_each_architecture(fixture):
    report = analyze(fixture.packed, "--executable", fixture.program)
    assert report["crash"]["first_fault"] == {"signal": "SIGSEGV", "code": "SEGV_MAPERR", "address": "0x0"}
    assert report["crash"]["handler_depth"] == 2
    assert report["signature"]["title"] == "null-dereference in store_value"


@needs_kernel_cores
def test_abort_is_said_to_be_called_only_if_it_is_on_the_stack(bugs):
    assert analyze(live.crash(bugs, "bad_state"))["crash"]["summary"] == "It called abort()."
    assert analyze(live.crash(bugs, "pass_on_abort"))["crash"]["summary"].startswith("A signal handler raised SIGABRT.")


def test_the_handler_of_a_timer_is_ordinary_code(bugs):
    report = analyze(live.crash(bugs, "watchdog"))
    assert report["signature"]["title"] == "abort in give_up"
    assert "first_fault" not in report["crash"]


def test_a_signal_from_another_process_names_its_sender(bugs):
    report = analyze(live.crash(bugs, "killed"))
    crash = report["crash"]
    assert (crash["cause"], crash["code"], crash.get("address")) == ("external-signal", "SI_USER", None)
    assert crash["sender"]["pid"] != report["process"]["pid"]
    assert f"by process {crash['sender']['pid']}," in crash["summary"]


def test_a_deadlock_is_the_cycle_alone(bugs):
    report = analyze(live.crash(bugs, "deadlock"))
    tid_of = {frame.get("function"): thread["tid"] for thread in report["threads"] for frame in thread["frames"]}
    assert report["crash"]["cause"] == "abort"
    assert {(wait["tid"], wait["variable"], wait["owner"]) for wait in report["crash"]["deadlock"]} == {
        (tid_of["teller"], "audit", tid_of["auditor"]),
        (tid_of["auditor"], "accounts", tid_of["teller"]),
    }
