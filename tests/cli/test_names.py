"""A crash is signed by the same names with DWARF as with symbols alone."""
from pathlib import Path

import pytest
from support import live
from support.program import analyze

SOURCES = Path(__file__).resolve().parent / "programs/names"


@pytest.mark.parametrize("command, source, signed", [
    ("gfortran -fno-backtrace", "stock.f90", ["clear", "stock::reserve", "stock::order"]),
    ("gdc", "stock.d", ["stock.Shelf.count", "stock.survey.{lambda}", "stock.survey"]),
    ("g++ -fopenmp", "stock.cpp", ["count", "survey::{lambda}", "survey"]),
    ("clang++", "stock.cpp", ["count", "survey::{lambda}", "survey"]),
])
def test_with_and_without_dwarf(command, source, signed):
    compiler, *flags = command.split()
    program = live.build(SOURCES / source, "program", "-g", "-Wl,--build-id", *flags, compiler=compiler)
    core = live.crash(program)

    assert analyze(core)["signature"]["frames"] == signed
    live.run("strip", "-g", program)
    assert analyze(core)["signature"]["frames"] == signed
