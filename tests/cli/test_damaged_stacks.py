"""The recorded cores, with their stacks damaged."""
import random

import pytest
from support import recorded
from support.editing import Elf
from support.tampering import Crash, pcs

SMASHED = 0x41414140


def stack_pointer(thread):
    return int(thread["registers"]["sp"], 16)


@pytest.mark.parametrize("fixture", recorded.of_case("frames-gcc", "frames-clang"), ids=str)
def test_a_smashed_return_address_is_shown_and_no_false_frame_follows(fixture, tmp_path):
    crash = Crash(fixture, tmp_path)
    truth = pcs(crash.truth["threads"][0])
    crash.replace_return_address(truth[4], SMASHED)
    thread = crash.report()["threads"][0]

    assert pcs(thread)[:5] == truth[:4] + [hex(SMASHED)]
    assert thread["frames"][4]["not_code"] and "function" not in thread["frames"][4]
    assert set(pcs(thread)[5:]) <= set(truth[5:])
    assert (thread["end"] == "outermost") == (pcs(thread)[-1] == truth[-1])


@pytest.mark.parametrize("fixture", recorded.of_case("frames-gcc"), ids=str)
def test_a_zeroed_return_address_is_not_the_bottom(fixture, tmp_path):
    crash = Crash(fixture, tmp_path)
    truth = pcs(crash.truth["threads"][0])
    crash.replace_return_address(truth[4], 0)
    thread = crash.report()["threads"][0]

    assert pcs(thread)[:4] == truth[:4]
    assert thread["end"] != "outermost" or pcs(thread)[-1] == truth[-1]


@pytest.mark.parametrize("fixture", recorded.of_case("frames-gcc"), ids=str)
def test_a_stack_that_was_not_dumped_is_not_the_bottom(fixture, tmp_path):
    crash = Crash(fixture, tmp_path)
    truth = crash.truth["threads"][0]
    with Elf(crash.core) as core:
        core.undump_from(stack_pointer(truth) + 8192 & ~4095)
    thread = crash.report()["threads"][0]

    assert thread["end"] == "memory-missing"
    assert pcs(thread) in (pcs(truth)[:9], pcs(truth)[:10])


@pytest.mark.parametrize("fixture", recorded.of_case("frames-clang"), ids=str)
def test_saved_frame_pointers_that_point_at_themselves(fixture, tmp_path):
    crash = Crash(fixture, tmp_path)
    truth = crash.truth["threads"][0]
    with Elf(crash.core) as core:
        stack = core.load_at(stack_pointer(truth))
        for place, word in list(core.words_from(stack_pointer(truth))):
            if place < word < stack.p_vaddr + stack.p_memsz:
                core.write(place, core.encode(place))
    thread = crash.report()["threads"][0]

    assert pcs(thread)[:2] == pcs(truth)[:2]
    assert len(pcs(thread)) <= len(pcs(truth)) + 2 and thread["end"] != "limit"
    assert {frame["pc"] for frame in thread["frames"] if not frame.get("not_code")} <= set(pcs(truth))


@pytest.mark.parametrize("fixture", recorded.of_case("threads"), ids=str)
def test_one_thread_in_ruins_costs_no_other_its_stack(fixture, tmp_path):
    crash = Crash(fixture, tmp_path)
    with Elf(crash.core) as core:
        core.write(stack_pointer(crash.truth["threads"][0]), random.Random(1).randbytes(512))
    threads = crash.report()["threads"]

    assert threads[0]["end"] != "outermost"
    assert threads[1:] == crash.truth["threads"][1:]
