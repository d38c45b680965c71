"""A crash is signed by the same names with DWARF as with symbols alone."""
import re
from pathlib import Path

import pytest
from support import live
from support.program import PROGRAMS, analyze

SOURCES = PROGRAMS / "names"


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


@pytest.mark.parametrize("language", ["0x19", "0x2a", "0x2b", "0x3a"], ids=["C++03", "C++17", "C++20", "C++23"])
def test_every_version_of_cxx_has_namespaces(language):
    """gcc gives a static function no mangled name, so its namespace is known only from the DIEs around it."""
    Path("shop.cpp").write_text("namespace shop { static inline __attribute__((always_inline)) int price(int *item)"
                                " { return *item; } }\nint main() { return shop::price(nullptr); }\n")
    assembly = live.run("g++", "-g", "-S", "-dA", "-o", "-", "shop.cpp")
    assembly, count = re.subn(r"0x\w+(?=\s+\S+ DW_AT_language$)", language, assembly, flags=re.MULTILINE)
    assert count == 1
    Path("shop.s").write_text(assembly)

    report = analyze(live.crash(live.build("shop.s", "shop", compiler="g++")))
    assert report["threads"][0]["frames"][0]["function"] == "shop::price"
