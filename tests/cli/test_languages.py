"""Names and stacks of C++, Rust and Go."""
import os
import re

import pytest
from support import shop
from support.editing import Elf
from support.live import build, crash, run
from support.program import BUILD, analyze, names
from support.tampering import pcs


def assert_frames(frames, source, expected):
    """`expected` has a pattern for each function, by the mark on its line."""
    lines = shop.marked_lines(source)
    for frame, (mark, pattern) in zip(frames[:len(expected)], expected.items(), strict=True):
        assert re.fullmatch(pattern, frame["function"]), frame
        assert (frame["file"], frame["line"]) == (str(source), lines[mark][1])


@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O2 -gsplit-dwarf", "-O2 -gdwarf-4 -fdebug-types-section"])
@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_cpp(compiler, flags):
    source = shop.PROGRAMS / "names.cc"
    report = analyze(crash(build(source, "names", "-g", *flags.split(), compiler=compiler)))

    assert_frames(report["threads"][0]["frames"], source, {
        "jam": r"shop::\(anonymous namespace\)::Drawer::jam(\(int\))?",
        "open_drawer": r"shop::\(anonymous namespace\)::open_drawer(\(int\))?",
        "lambda": r"shop::Till<long( int)?>::operator\+.*::\{lambda.*\}::operator\(\).*",
        "with": r"shop::Till<long( int)?>::with<.*",
        "plus": r"shop::Till<long>::operator\+\(long\) const",
        "pay": r"shop::pay\(long\)",
        "pay_voucher": r"shop::pay\(char const\*\)",
        "main": "main",
    })


def test_cpp_with_symbols_alone():
    report = analyze(crash(build(shop.PROGRAMS / "names.cc", "names", compiler="g++")))

    assert names(report["threads"][0])[:3] == [
        "shop::(anonymous namespace)::open_drawer(int)",
        "shop::Till<long>::operator+(long) const::{lambda(int)#1}::operator()(int) const",
        "shop::Till<long>::with<shop::Till<long>::operator+(long) const::{lambda(int)#1}>"
        "(shop::Till<long>::operator+(long) const::{lambda(int)#1})"]


@pytest.mark.parametrize("flags", [[], ["-Csymbol-mangling-version=v0"]], ids=["default", "v0"])
def test_rust(flags):
    source = shop.PROGRAMS / "names.rs"
    thread = analyze(crash(build(source, "names", "-g", "-O", *flags, compiler="rustc")))["threads"][0]

    assert_frames(thread["frames"], source, {
        "open": r"<names::shop::Till<(T|u8)> as names::shop::Open>::open",
        "pay": "names::shop::pay",
        "main": "names::main",
    })
    assert (names(thread)[-1], thread["end"]) == ("_start", "outermost")


def test_go():
    source = shop.PROGRAMS / "names.go"
    environment = os.environ | {"GOCACHE": str(BUILD / "go-cache"), "GOTOOLCHAIN": "local",
                                "GOPROXY": "off", "CGO_ENABLED": "0"}
    run("go", "build", "-ldflags=-B 0x" + "5a" * 20, "-o", "names", source, env=environment)
    core = crash(os.path.abspath("names"), environment={"GOTRACEBACK": "crash"}, handled=["SIGSEGV", "SIGURG"])
    report = analyze(core)
    thread = report["threads"][0]

    assert_frames(thread["frames"][names(thread).index("main.(*till).open"):], source, {
        "open": r"main\.\(\*till\)\.open", "pay": "main.pay", "serve": "main.serve", "main": "main.main"})
    assert (names(thread)[-2:], thread["end"]) == (["runtime.main", "runtime.goexit"], "outermost")
    assert shop.module_of(report, "names").get("build_id") == Elf("names").build_id

    run("strip", "names")
    for stripped, whole in zip(analyze(core)["threads"], report["threads"], strict=True):
        # Without CFI, nothing vouches for the runtime.goexit that is planted at the bottom.
        assert pcs(stripped) in (pcs(whole), pcs(whole)[:-1])
