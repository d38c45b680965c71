"""How long names, missing files and guesses look in the text report and the table of groups."""
import os
import platform
import pty
import re
import subprocess
import termios
from pathlib import Path

import pytest
from support import live, recorded
from support.bugs import build_bugs, needs_kernel_cores
from support.program import INQUEST, analyze, inquest, store

SHOP = recorded.Recorded("x86_64", "threads")
STRING = "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >"
DEEP_FILE = "/home/builder/" + "nested/" * 20 + "cart.cc"


@pytest.fixture
def report():
    return analyze(SHOP.packed, "--executable", SHOP.program)


def text(*arguments):
    return inquest(*arguments).stdout.decode()


def line_of(number, shown):
    return re.search(rf"^  #{number} .*", shown, re.M)[0]


@pytest.mark.parametrize("name, shown", [
    ("Cart::add(int, char const*)", "Cart::add(int, char const*)"),
    (f"Cart<long>::add({STRING} const&) const", "Cart<long>::add(...) const"),
    (f"Cart<{STRING}>::add({STRING})", "Cart<...>::add(...)"),
    (f"Cart<{STRING}>::operator()()", "Cart<...>::operator()()"),
    (f"std::operator<< <{STRING}>(std::ostream&)", "std::operator<< <...>(...)"),
    (f"Cart<{STRING}>::operator<(Cart const&)", "Cart<...>::operator<(...)"),
    (f"call<&Cart::operator->, ((1)>(2)), {STRING}>(int)", "call<...>(int)"),
    (f"shop::(anonymous namespace)::add({STRING})", "shop::(anonymous namespace)::add(...)"),
    (f"add({STRING})::{{lambda(int)#1}}::operator()(int)", "add(...)::{lambda(int)#1}::operator()(int)"),
    ("<shop::Cart<alloc::string::String> as core::iter::Iterator<u8>>::next", "<shop::Cart<...> as ...>::next"),
    ("example.com/shop/internal/checkout/basket.(*Cart).Total",) * 2,
    ("never_closed<" + "a" * 60,) * 2,
    ("\N{SNOWMAN}" * 200, "\N{SNOWMAN}" * 82 + "..."),
], ids=range(13))
def test_a_long_name_loses_its_parameters_and_then_its_template_arguments(report, name, shown):
    report["threads"][0]["frames"][2]["function"] = name

    assert line_of(2, text(store(report))).startswith(f"  #2   {shown}  ")
    assert line_of(2, text(store(report), "--wide")).startswith(f"  #2   {name}  ")


def test_the_file_the_line_and_the_doubt_stay_in_sight(report):
    report["threads"][0]["frames"][2].update(
        function=f"Cart<{STRING}>::add({STRING})", file=DEEP_FILE, line=77, trust="scan")
    shown = text(store(report))

    assert max(map(len, shown.splitlines())) <= 120
    assert re.search(r"#2  ~Cart<\S+ +\.\.\.(/nested)+/cart.cc:77\n +\[guessed by scanning the stack\]\n", shown)
    assert line_of(2, text("report.json", "--wide")).endswith(f" {DEEP_FILE}:77  [guessed by scanning the stack]")


@pytest.mark.parametrize("columns, width", [(40, 100), (160, 160)])
def test_lines_follow_the_width_of_the_terminal(report, columns, width):
    report["threads"][0]["frames"][0]["file"] = DEEP_FILE
    reader, writer = pty.openpty()
    termios.tcsetwinsize(writer, (24, columns))
    subprocess.run([INQUEST, store(report)], stdout=writer, env=os.environ | {"NO_COLOR": "1"}, check=True)
    with open(reader, "rb", buffering=0) as terminal, open(writer, "wb"):
        lines = iter(terminal.readline, b"")
        line = next(line for line in lines if line.startswith(b"  #0 "))

    assert width - 12 < len(line.rstrip()) <= width


@pytest.mark.skipif(platform.machine() != "x86_64", reason="elsewhere a frame pointer or a link register leads on")
def test_a_title_that_rests_on_a_guess_says_so(bugs):
    """Without the C library, only a scan gets from abort() to its caller."""
    core = live.crash(bugs, "bad_state")
    Path("empty").mkdir()
    options = ["--sysroot", "empty", "--executable", bugs]

    assert analyze(core)["signature"]["title"] == "abort in die"
    assert analyze(core, *options)["signature"]["title"] == "abort, at a guess in die"
    assert "at a guess" in text(core, *options).splitlines()[0]
    assert "at a guess" in text("batch", core, *options, "--markdown", "m", "--html", "h", "--junit", "j")
    assert all("at a guess" in Path(name).read_text() for name in "mhj")


@needs_kernel_cores
def test_a_command_line_that_was_cut_says_so(bugs):
    assert re.search(r"Process .*\.\.\. \(pid", text(live.crash(bugs, "null_read", "x" * 80)))
    assert "... (pid" not in text(SHOP.packed)


def test_a_program_without_debug_information_is_pointed_out(bugs):
    shown = text(live.crash(build_bugs("bare", "-s"), "null_read"))
    assert "note: bare has no debug information; build it with -g" in shown
    assert "note:" not in text(live.crash(bugs, "null_read"))


def test_the_table_names_a_missing_binary():
    shown = text("batch", SHOP.packed)
    assert "[without threads]" in shown and "supply them through --search" in shown
    assert "ithout" not in text("batch", SHOP.packed, "--executable", SHOP.program)


def test_long_callers_get_a_line_of_their_own_in_the_table(report):
    for frame in report["threads"][0]["frames"]:
        frame["function"] = "a_namespace_of_some_length::" + frame["function"]
    report["signature"]["frames"] = [frame["function"] for frame in report["threads"][0]["frames"][:3]]

    assert re.match(r" {27}\(called from a_namespace", text("batch", store(report)).splitlines()[2])


@pytest.mark.parametrize("name, shown", [
    ("<json::object::Object as core::ops::index::IndexMut>::index_mut",) * 2, ("x" + "é" * 90, "x" + "é" * 59 + "...")])
def test_a_caller_in_the_table_is_whole_or_marked_as_cut(report, name, shown):
    report["threads"][0]["frames"][1]["function"] = report["signature"]["frames"][1] = name

    assert re.search(f"called from {re.escape(shown)}[,)]", text("batch", store(report)))


def test_the_table_of_run_names_the_program_once(bugs):
    assert re.search(r"^ +bugs \(pid \d+\)$", inquest("run", bugs, "null_read", status=139).stderr.decode(), re.M)
