"""Recursion, signals, wrong CFI and generated code, in programs built here."""
import platform

import pytest
from support import shop
from support.live import build, crash
from support.program import PROGRAMS, analyze, names
from support.tampering import pcs

on_x86_64 = pytest.mark.skipif(platform.machine() != "x86_64", reason="the program has x86-64 assembly")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    def once(name):
        program = folder / name
        return program if program.exists() else build(PROGRAMS / f"{name}.c", program, "-g", "-pthread")

    folder = tmp_path_factory.mktemp("programs")
    return once


def crashed_thread(*command, **options):
    return analyze(crash(*command, **options))["threads"][0]


def recursion_of(depth):
    return [("first", "second", "third")[i % 3] for i in reversed(range(depth))]


def test_a_deep_stack_is_kept_whole(built):
    assert names(crashed_thread(built("recursion"), "900"))[:901] == recursion_of(900) + ["main"]


@pytest.mark.parametrize("depth", [1021, 1022, 1025, 50000])
def test_recursion_is_folded_and_the_counts_add_up(built, depth):
    thread = crashed_thread(built("recursion"), str(depth))
    shown = names(thread)
    fold, bottom = shown.index("..."), shown.index("main")
    truth = recursion_of(depth)

    assert fold >= 32 and len(shown) - fold > 32
    assert thread["frames"][fold] == {"folded": depth - (bottom - 1), "cycle": 3}
    assert shown[:fold] == truth[:fold] and shown[fold + 1:bottom] == truth[fold + 1 - bottom:]
    assert (shown[-1], thread["end"]) == ("_start", "outermost")


@pytest.mark.parametrize("depth", [1200, 5000])
def test_no_cycle_is_claimed_for_frames_that_break_it(built, depth):
    (fold,) = [frame for frame in crashed_thread(built("recursion"), str(depth), "irregular")["frames"]
               if "folded" in frame]
    assert "cycle" not in fold


@pytest.mark.parametrize("compiler, flags", [("gcc", "-O0"), ("gcc", "-static"), ("musl-gcc", "-static")])
def test_nested_signals_on_an_alternate_stack(compiler, flags):
    source = PROGRAMS / "signals.c"
    thread = crashed_thread(build(source, "signals", "-g", "-pthread", flags, compiler=compiler),
                            handled=["SIGSEGV", "SIGUSR1"])
    shown = names(thread)
    own = ["abort", "on_user_signal", "<signal>", "on_fault", "<signal>", "store", "work"]

    assert [name for name in shown if name in own] == own
    assert thread["frames"][shown.index("store")]["line"] == shop.marked_lines(source)["store"][1]
    assert thread["end"] == "outermost" and len(shown) - shown.index("work") == 3
    assert "scan" not in {frame["trust"] for frame in thread["frames"]}


@on_x86_64
@pytest.mark.parametrize("function", ["cfi_forgets_push", "cfi_overshoots", "cfi_loops", "cfi_of_unknown_opcode"])
def test_wrong_cfi_gives_way_to_the_code(built, function):
    thread = crashed_thread(built("odd_frames"), function)

    assert names(thread)[:4] == ["leaf", function, "outer", "main"]
    assert [frame["trust"] for frame in thread["frames"][2:4]] == ["code-analysis", "cfi"]
    assert thread["end"] == "outermost"


@on_x86_64
@pytest.mark.parametrize("kind, count", [
    ("jit_with_frame_pointer", 1), ("jit_without_frame_pointer", 1), ("jit_interpreter", 2)])
def test_generated_code(built, kind, count):
    thread = crashed_thread(built("odd_frames"), kind)

    assert names(thread)[:count + 3] == ["leaf", *["??"] * count, "outer", "main"]
    assert not {"module", "not_code"} & set(thread["frames"][1])
    assert thread["end"] == "outermost"


@on_x86_64
@pytest.mark.parametrize("where", [[], ["thread"]], ids=["main", "thread"])
def test_a_zeroed_return_address_is_shown(built, where):
    thread = crashed_thread(built("odd_frames"), "zeroes_return_address", *where)

    assert names(thread)[:2] == ["leaf", "zeroes_return_address"]
    assert pcs(thread)[2] == "0x0"


@on_x86_64
def test_a_coroutines_stack_ends_where_it_began(built):
    thread = crashed_thread(built("odd_frames"), "in_coroutine")

    assert names(thread) in (["leaf", "__start_context"], ["leaf", "??"])
    assert thread["end"] == "outermost"


@on_x86_64
def test_a_scan_does_not_stray_into_another_threads_stack(built):
    crashed, waiting = analyze(crash(built("adjacent_stacks")))["threads"]

    assert (names(crashed), crashed["end"]) == (["leaf", "switch_stack"], "no-unwind-info")
    assert (names(waiting)[0], waiting["end"]) == ("wait_forever", "outermost")
