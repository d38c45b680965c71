"""The report for people, and where output goes."""
import json
import os
import pty
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support import live, recorded
from support.bugs import build_bugs
from support.program import INQUEST, ROOT, inquest

SHOP = recorded.Recorded("loongarch64", "threads")
ARGUMENTS = [SHOP.packed, "--executable", SHOP.program]


def text(*arguments, **options):
    return inquest(*arguments, **options).stdout.decode()


def test_what_happened_then_the_crashed_stack_then_the_rest():
    report = text(*ARGUMENTS, cwd=ROOT)
    assert report.splitlines()[:2] == [
        "threads: null-dereference in item_price", "It used a null pointer, to reach address 0x10.",
    ]
    assert "SIGSEGV (SEGV_MAPERR) at address 0x10" in report
    assert re.findall(r"^(?:Thread \d+ ?\S*|\d+ threads with the same stack)", report, re.M)[0].endswith("(crashed)")
    assert re.search(r"#0 +item_price +fixtures/src/threads.c:\d+  \(inlined\)\n", report)
    assert re.search(r"^ +> +\d+ \| +return item->.*price.*;$", report, re.M)
    assert re.search(r"^2 threads with the same stack: \d+, \d+$", report, re.M)
    assert report.count("run_packer") == 1


@pytest.mark.parametrize("depth, shown", [(4, [0, 1, 2, 3]), (7, [0, 6])])
def test_a_long_run_of_one_name_in_the_trail_is_cut(depth, shown):
    callers = "".join(f"int f{i}(int *item) {{ return f{i - 1}(item); }}\n" for i in range(1, depth))
    Path("main.c").write_text(f"int *none; int f0(int *item) {{ return *item; }}\n{callers}"
                              f"int main(void) {{ return f{depth - 1}(none); }}\n")
    report = text(live.crash(live.build("main.c", "program", "-g")))
    assert list(map(int, re.findall(r" item, in f(\d)", report))) == shown and " none, in main" in report
    assert ("5 more steps" in report) == (depth == 7)


def test_a_signal_that_was_sent_is_not_said_to_be_raised():
    report = json.loads(text(*ARGUMENTS, "--json"))
    for cause, words in ("external-signal", "It handled that SIGABRT"), ("abort", "That raised SIGABRT"):
        crash = {"cause": cause, "summary": "It ended.", "first_fault": {"signal": "SIGABRT"}}
        Path("report.json").write_text(json.dumps(report | {"crash": crash}))
        assert words in text("report.json")


def test_source_comes_only_from_the_allowed_folders(bugs):
    core = live.crash(bugs, "null_read")
    assert "return order->total" not in text(core)
    assert "return order->total" in text(core, "--search", ROOT / "tests")
    assert "return order->total" in text(core, cwd=ROOT)

    # Not through a link that leads out.
    Path("fixtures").symlink_to(recorded.FIXTURES)
    assert "return item->price" not in text(*ARGUMENTS)


def test_what_is_inferred_is_marked():
    fixture = recorded.Recorded("riscv64", "null-call")
    report = text(fixture.packed, "--executable", fixture.program)
    assert re.search(r"#1 +~dispatch .*\[inferred from the return address\]\n", report)
    assert re.search(r"#2 +poll_events +\S+\n", report)


def test_all_registers():
    fixture = recorded.Recorded("loongarch64", "registers")
    report = text(fixture.packed, "--executable", fixture.program, "--all-registers")
    assert re.search(r" r31 0x111f\b", report) and re.search(r" f5 0x7600050176000500\b", report)


def on_terminal(environment):
    reader, writer = pty.openpty()
    subprocess.run([INQUEST, *ARGUMENTS], stdout=writer, env=os.environ | {"TERM": "xterm"} | environment, check=True)
    os.close(writer)
    with open(reader, "rb", buffering=0) as terminal:
        return terminal.read(1000)


def test_colour_only_on_a_terminal():
    assert b"\x1b[" in on_terminal({})
    assert b"\x1b" not in on_terminal({"NO_COLOR": "1"})
    assert b"\x1b" not in inquest(*ARGUMENTS).stdout


def test_names_cannot_steer_the_terminal(bugs):
    program = os.fsencode(Path.cwd()) + b"/evil\x1b]0;owned\x07\xff\rname"
    shutil.copy(bugs, program)
    report = text(live.crash(program, "check_limits"))
    assert report.startswith("evil\\x1b]0;owned\\x07\ufffd\\x0dname: assertion in check_limits\n")
    assert "\x1b" not in report and "\x07" not in report


def test_a_fold_keeps_the_numbers_of_the_frames(small_stacks):
    report = text(live.crash(build_bugs("bugs", "-O0", "-g"), "deep_null", "3000"))
    assert re.search(r"#1 +walk_tree.*\n  \.\.\.  #1 repeats 2999 more times\n", report)
    assert re.search(r"#3001 deep_null", report)


def test_output_to_a_file_is_whole_and_never_the_input():
    shutil.copy(SHOP.packed, "core")
    assert inquest("core", "-o", "report.txt").stdout == b""
    assert Path("report.txt").read_text() == text("core")

    os.link("core", "same")
    assert b"the output is the input" in inquest("core", "-o", "same", status=1).stderr
    assert b"cannot write /dev/full: No space left" in inquest("core", "-o", "/dev/full", status=1).stderr
    assert b"cannot write report.txt/report" in inquest("core", "-o", "report.txt/report", status=1).stderr
    assert sorted(os.listdir()) == ["core", "report.txt", "same"]


@pytest.mark.parametrize("arguments", [[], ["analyze"], ["analyze", "a", "b"], ["--bogus", "core"], ["lookup", "core"],
                                       ["slim", "core"], ["run"], ["batch"], ["analyze", "--pid=x"]])
def test_usage_errors(arguments):
    done = inquest(*arguments, status=2)
    assert done.stdout == b"" and b"--help" in done.stderr


def test_the_analyser_loads_no_network_code():
    assert not re.search("curl|ssl|gnutls|archive|debuginfod|sqlite|microhttpd", live.run("ldd", INQUEST))
