"""Whole stacks of the recorded cores."""
import pytest
from support import recorded
from support.program import analyze, names


def stacks(report):
    return sorted((thread["crashed"], names(thread)) for thread in report["threads"])


@pytest.mark.parametrize("fixture", recorded.ALL, ids=str)
def test_every_frame_of_every_thread(fixture, tmp_path):
    core, sysroot = fixture.unpack(tmp_path)
    report = analyze(core, "--sysroot", sysroot)

    assert report["process"]["arch"] == fixture.arch
    assert report["crash"]["signal"] == fixture.expected["signal"]
    assert stacks(report) == sorted((stack["crashed"], stack["functions"]) for stack in fixture.expected["stacks"])
    assert {thread["end"] for thread in report["threads"]} == {"outermost"}
    assert report["warnings"] == []
