"""The recorded cores, with their unwind tables, symbols or code taken away."""
import pytest
from support import recorded
from support.editing import UNWIND_TABLES, Elf
from support.program import warning_codes
from support.tampering import Crash, pcs, trusts

WITH_CALLERS = [fixture for fixture in recorded.ALL if fixture.case != "registers"]
FRAMES = recorded.of_case("frames-gcc", "frames-clang", "frames-a32")


def assert_same_stacks(report, truth):
    assert list(map(pcs, report["threads"])) == list(map(pcs, truth["threads"]))
    assert {thread["end"] for thread in report["threads"]} == {"outermost"}


def is_subsequence(part, whole):
    rest = iter(whole)
    return all(item in rest for item in part)


@pytest.mark.parametrize("stripped", [False, True], ids=["symbols", "stripped"])
@pytest.mark.parametrize("fixture", WITH_CALLERS, ids=str)
def test_without_unwind_tables(fixture, stripped, tmp_path):
    crash = Crash(fixture, tmp_path)
    crash.blank(*UNWIND_TABLES)
    if stripped:
        crash.strip()
    report = crash.report()

    assert_same_stacks(report, crash.truth)
    assert not {"cfi", "exidx"} & {trust for thread in report["threads"] for trust in trusts(thread)}


@pytest.mark.parametrize("fixture", [fixture for fixture in recorded.ALL if fixture.arch == "arm"], ids=str)
def test_arm_with_exidx_alone(fixture, tmp_path):
    crash = Crash(fixture, tmp_path)
    crash.strip()
    report = crash.report()

    assert_same_stacks(report, crash.truth)
    assert trusts(report["threads"][0]).count("exidx") >= 3


@pytest.mark.parametrize("fixture", WITH_CALLERS, ids=str)
def test_without_the_program(fixture, tmp_path):
    crash = Crash(fixture, tmp_path)
    crash.lose_program()
    report = crash.report()

    for thread, true_thread in zip(report["threads"], crash.truth["threads"], strict=True):
        assert is_subsequence(pcs(thread), pcs(true_thread))
        assert thread["end"] != "outermost" or pcs(thread)[-1] == pcs(true_thread)[-1]
        assert not any("function" in frame for frame in thread["frames"] if frame.get("module") != "[vdso]")
    module = next(module for module in report["modules"] if module["path"] == crash.module["path"])
    assert module["status"] == "missing"
    assert warning_codes(report) == ["missing-file"]
    assert module["path"] in report["warnings"][0]["message"]
    if not fixture.case.startswith("qemu-user"):
        assert module["build_id"] == Elf(fixture.program).build_id
        assert module["build_id"] in report["warnings"][0]["message"]


@pytest.mark.parametrize("fixture", recorded.of_case("frames-clang"), ids=str)
def test_frame_pointers_need_no_program(fixture, tmp_path):
    crash = Crash(fixture, tmp_path)
    crash.lose_program()
    thread = crash.report()["threads"][0]

    # The leaf has no frame. Without code, its link register could as well point back into itself.
    truth = pcs(crash.truth["threads"][0])
    assert pcs(thread) == (truth if fixture.arch in ("x86_64", "i386") else truth[:1] + truth[2:])
    assert set(trusts(thread)[2:]) == {"frame-pointer"}


def obscure(crash, frame):
    """Makes a frame's function one that cannot be analysed, leaving only its call."""
    program = Elf(crash.program)
    symbol = program.symbol(frame["function"])
    start, pc = symbol["st_value"], int(frame["pc"], 16) - crash.bias
    start -= start % 2 if program.parsed["e_machine"] == "EM_ARM" else 0
    filler = b"\x06" if program.parsed["e_machine"] == "EM_X86_64" else b"\xff"
    crash.overwrite(start, filler * max(0, pc - start - (0 if frame["trust"] == "context" else 8)))
    crash.overwrite(pc, filler * (start + symbol["st_size"] - pc))


@pytest.mark.parametrize("function", ["frameless_leaf", "variable_length", "huge_frame", "variadic"])
@pytest.mark.parametrize("fixture", FRAMES, ids=str)
def test_stale_return_addresses_do_not_become_frames(fixture, function, tmp_path):
    crash = Crash(fixture, tmp_path)
    true_thread = crash.truth["threads"][0]
    index = [frame["function"] for frame in true_thread["frames"]].index(function)
    crash.blank(*UNWIND_TABLES)
    obscure(crash, true_thread["frames"][index])
    thread = crash.report()["threads"][0]

    if (str(fixture), function) == ("aarch64-frames-gcc", "huge_frame"):
        # The return address is at the low end of the frame, too far from the caller's to find that.
        assert (pcs(thread), thread["end"]) == (pcs(true_thread)[:index + 1], "no-unwind-info")
        return
    assert pcs(thread) == pcs(true_thread)
    assert index == 0 or trusts(thread)[index + 1] in ("frame-pointer", "scan")
    after_scan = "scan" in trusts(thread)[:-1]
    assert thread["frames"][-1].get("after_guess", False) == after_scan
