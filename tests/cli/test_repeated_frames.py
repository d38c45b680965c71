"""A repeating run of frames is shown once, with its count."""
import json
import random
import re
from pathlib import Path

import pytest
from support import recorded
from support.program import analyze, inquest

SHOP = next(each for each in recorded.ALL if each.case.endswith("threads"))


def lines_for(frames):
    report = analyze(SHOP.packed, "--executable", SHOP.program)
    report["threads"] = [{"tid": 1, "crashed": True, "end": "outermost", "frames": [
        {"pc": hex(ord(frame)), "function": frame, "trust": "cfi"} if isinstance(frame, str) else frame
        for frame in frames]}]
    Path("report.json").write_text(json.dumps(report))
    return [line for line in inquest("report.json").stdout.decode().splitlines() if re.match(r"  (#|\.\.\.)", line)]


def expand(lines):
    frames = []
    for line in lines:
        if shown := re.match(r"  #(\d+) +(\w)", line):
            assert int(shown[1]) == len(frames)
            frames.append(shown[2])
        else:
            first, last, more = re.fullmatch(r"[ .]+#(\d+)(?: to #(\d+))? repeats? (\d+) more times?", line).groups()
            assert int(last or first) == len(frames) - 1
            frames += frames[int(first):] * int(more)
    return "".join(frames)


@pytest.mark.parametrize("seed", range(12))
def test_the_text_loses_no_frame(seed):
    chance = random.Random(seed)

    def stack(depth):
        parts = (stack(depth - 1) if depth else chance.choice("abcd") for _ in range(chance.randint(1, 3)))
        return "".join(parts) * chance.choice([1, 1, 2, 5])

    frames = stack(2) + "z"
    lines = lines_for(frames)
    assert expand(lines) == frames and len(lines) <= len(frames)


@pytest.mark.parametrize("frames, count", [("aaab", 4), ("abcabd", 6), ("x" + "a" * 300 + "z", 4),
                                           ("x" + "aaaaab" * 40 + "z", 6)])
def test_only_runs_that_save_lines_are_shortened(frames, count):
    assert len(lines_for(frames)) == count


@pytest.mark.parametrize("folded", [900, 901, 902])
def test_a_run_goes_on_through_the_fold_of_a_very_deep_stack(folded):
    frames = "x" + "abc" * 350 + "az"
    lines = lines_for([*frames[:64], {"folded": folded, "cycle": 3}, *frames[64 + folded:]])
    assert expand(lines) == frames and len(lines) == 7


def test_a_fold_with_no_known_cycle_stays():
    lines = lines_for([*"a" * 64, {"folded": 900}, *"a" * 64])
    assert [line.split(maxsplit=1)[1] for line in lines if "..." in line] == [
        "#0 repeats 63 more times", "900 more frames", "#964 repeats 63 more times"]
