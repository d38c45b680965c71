"""One group for each bug, however it was built and wherever it ran."""
import json
import platform
import shutil
from collections import defaultdict
from pathlib import Path

import pytest
from support import live, recorded
from support.bugs import SOURCES, build_bugs
from support.program import analyze, inquest

pytestmark = pytest.mark.usefixtures("small_stacks")

# Each bug, and the arguments of its crashes. Some end alike: in memcpy, in abort, or in one function's asserts.
BUGS = {name: [[name]] * 2 for name in [
    "null_read", "null_write", "copy_header", "copy_body", "bad_config", "bad_state", "wild_write", "read_only",
    "null_call", "trap", "double_free", "smash", "fortified", "truncated_file", "deadlock", "check_limits",
    *(["divide"] if platform.machine() == "x86_64" else []),
]} | {
    "too_deep": [["check_limits", "100"], ["check_limits", "200"]],
    "deep_null": [["deep_null", "0"], ["deep_null", "3"], ["deep_null", "2000"]],
    "overflow": [["overflow"], ["overflow"], ["overflow_in_thread"]],
}


def test_one_group_for_each_bug():
    Path("cores").mkdir()
    for number, (compiler, level) in enumerate([("gcc", "-O0"), ("gcc", "-O2"), ("clang", "-O0"), ("clang", "-O2")]):
        folder = Path(f"{compiler}{level}")
        folder.mkdir()
        (folder / "bugs.c").write_text("\n" * 7 * number + (SOURCES / "bugs.c").read_text())
        program = build_bugs(folder / f"bugs-{number}", level, "-g", compiler=compiler, source=folder / "bugs.c")
        for bug, runs in BUGS.items():
            for run, arguments in enumerate(runs):
                live.crash(program, *arguments, core=f"cores/{bug}.{folder}.{run}")

    summary = json.loads(inquest("batch", "--json", "cores").stdout)
    titles = defaultdict(list)
    for group in summary["groups"]:
        in_group = {Path(core).name.split(".")[0] for core in group["cores"]}
        assert len(in_group) == 1, f"{in_group} are merged"
        titles[in_group.pop()].append((group["signature"]["title"], group["cores"]))
    assert titles.keys() == BUGS.keys()
    assert {bug: groups for bug, groups in titles.items() if len(groups) > 1} == {}


@pytest.mark.parametrize("bug", ["copy_header", "double_free", "check_limits"])
def test_the_c_librarys_debug_information_makes_no_difference(bugs, bug):
    core = live.crash(bugs, bug)
    on_host = analyze(core)
    Path("bare").mkdir()
    for module in on_host["modules"]:
        if module["path"].startswith("/"):
            shutil.copy(module["path"], "bare")
    without = analyze(core, "--sysroot", "bare", "--search", "bare")

    assert "stripped" in {module["status"] for module in without["modules"]}
    assert without["signature"] == on_host["signature"]


def test_without_symbols_it_is_the_build_and_the_offset():
    stripped = build_bugs("stripped", "-O2", "-s")
    moved = shutil.copy(stripped, Path("elsewhere").resolve())
    rebuilt = build_bugs("rebuilt", "-O1", "-s")

    def signature(program, bug):
        return analyze(live.crash(program, bug))["signature"]["hash"]

    assert signature(stripped, "null_read") == signature(moved, "null_read")
    assert signature(stripped, "null_read") != signature(stripped, "null_write")
    assert signature(stripped, "null_read") != signature(rebuilt, "null_read")


@pytest.mark.parametrize("case, signature", [
    ("threads", {"version": 2, "hash": "ca711189de9e042e", "title": "null-dereference in item_price"}),
    ("null-call", {"version": 2, "hash": "3ce553f3df5aecbf", "title": "bad-jump in dispatch"}),
])
def test_version_2_is_fixed_and_the_same_on_every_architecture(case, signature):
    for arch in recorded.ARCHES:
        fixture = recorded.Recorded(arch, case)
        assert analyze(fixture.packed, "--executable", fixture.program)["signature"].items() >= signature.items()
