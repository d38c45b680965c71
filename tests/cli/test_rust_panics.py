"""The first panic of a Rust program, and where it was raised."""
import shutil
from pathlib import Path

import pytest
from support import live, shop
from support.bugs import SOURCES
from support.program import analyze, inquest

pytestmark = pytest.mark.usefixtures("small_stacks")

SOURCE = SOURCES / "panic.rs"
LINES = shop.marked_lines(SOURCE)
MESSAGES = {
    "formatted": "wanted 9 units, only 2 in stock",
    "literal": "the shelf fell down",
    "index": "index out of bounds: the len is 2 but the index is 7",
    "long": "very " * 200 + "long",
    "any": None,
}
CHECKS = ["index out of bounds", "called `Option::unwrap()`", "called `Result::unwrap()`"]
# The distribution's, and a newer one if that comes first on the PATH.
COMPILERS = sorted({shutil.which("rustc") or "rustc", shutil.which("rustc", path="/usr/bin") or "rustc"})


def build(compiler, *flags):
    """With symbols, and stripped."""
    program = live.build(SOURCE, "panic", "--edition=2021", *flags, compiler=compiler)
    live.run("strip", program, "-o", "stripped")
    return program, Path("stripped").resolve()


def report_of(program, *arguments, **options):
    return analyze(live.crash(program, *arguments, **options))


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_panic_that_aborts(compiler):
    named, stripped = build(compiler, "-O", "-Cpanic=abort")
    for program in named, stripped:
        reports = {name: report_of(program, name) for name in MESSAGES}
        for name, report in reports.items():
            crash = report["crash"]
            assert (crash["cause"], crash.get("message")) == ("panic", MESSAGES[name])
            assert crash["location"].startswith(f"{SOURCE}:{LINES[name][1]}:") and crash["location"] in crash["summary"]
            # A line that shifts must not start a new group where names can tell bugs apart.
            check = next((start for start in CHECKS if (MESSAGES[name] or "").startswith(start)), None)
            assert crash.get("detail") == (check or (crash["location"] if program == stripped else None))
        for hook in "silent_hook", "aborting_hook":
            assert report_of(program, "formatted", hook)["crash"]["message"] == MESSAGES["formatted"]
    assert len({report["signature"]["hash"] for report in reports.values()}) == len(MESSAGES)
    traced = report_of(stripped, "literal", environment={"RUST_BACKTRACE": "1"})
    assert traced["crash"]["message"] == MESSAGES["literal"]


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_panic_that_unwinds(compiler):
    firsts = {"double": "row 7 is bad", "caught_then_double": "row 7 is bad", "double_literal": "a row is bad"}
    # Before that, a panic unwound through a C function unhindered.
    if int(live.run(compiler, "--version").split(".")[1]) >= 81:
        firsts["callback"] = "no customer 7"
    named, stripped = build(compiler)

    for program in named, stripped:
        for name, message in firsts.items():
            crash = report_of(program, name)["crash"]
            assert (crash["cause"], crash.get("message"), crash["throw_site_gone"]) == ("panic", message, True)
            assert crash.get("detail") == (message if name == "double_literal" else None) and "location" not in crash
        for name in "caught", "joined":
            crash = report_of(program, name)["crash"]
            assert (crash["cause"], crash.get("message")) == ("abort", None)

    assert report_of(named, "guarded")["crash"]["message"] == MESSAGES["formatted"]
    whole = report_of(named, "double")["crash"]
    inquest("slim", "core", "-o", "slim")
    live.run("zstd", "core")
    assert analyze("slim")["crash"] == analyze("core.zst")["crash"] == whole


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_failed_allocation(compiler):
    crash = report_of(build(compiler, "-O")[0], "allocation")["crash"]
    assert (crash["message"], crash.get("detail")) == (f"memory allocation of {1 << 60} bytes failed", None)
