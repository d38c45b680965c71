"""Names and stacks of C++, Rust and Go."""
import os
import re
from pathlib import Path

import pytest
from support import shop
from support.editing import Elf
from support.live import build, crash, run
from support.program import BUILD, PROGRAMS, analyze, names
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
    source = PROGRAMS / "names.cc"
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


def first_names(source, *flags, compiler="g++"):
    Path("source.cc").write_text("#define NOINLINE __attribute__((noinline))\nint *volatile nowhere;\n" + source)
    return names(analyze(crash(build("source.cc", "program", *flags, compiler=compiler)))["threads"][0])


@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O2 -flto", "-O2 -gsplit-dwarf", "-O2 -fdebug-types-section"])
def test_what_is_local_to_a_member_function_is_named_after_its_class(flags):
    found = first_names("""
        namespace shop { struct Till { void open(int); }; }
        NOINLINE void shop::Till::open(int value) {
            struct Drawer { NOINLINE static void jam(int value) { [=]() NOINLINE { *nowhere = value; }(); } };
            [=]() NOINLINE { Drawer::jam(value); }();
        }
        int main(int count, char **) { shop::Till().open(count); }
        """, "-g", "-fno-optimize-sibling-calls", *flags.split())

    assert found[:4] == ["shop::Till::open(int)::Drawer::jam::{lambda}::operator()",
                         "shop::Till::open(int)::Drawer::jam", "shop::Till::open(int)::{lambda}::operator()",
                         "shop::Till::open(int)"]


def with_types(count):
    """A program that crashes in a function whose mangled name takes about 60 bytes for each type."""
    types = [f"Type{number}{'x' * 50}" for number in range(count)]
    return "".join(f"struct {name};" for name in types) + f"""
        namespace shop {{ template <typename...> NOINLINE void pay() {{ *nowhere = 1; }} }}
        int main() {{ shop::pay<{",".join(types)}>(); }}"""


def test_a_long_name_is_demangled():
    """libiberty refuses those of over 1,024 bytes unless it is told otherwise."""
    assert re.fullmatch(r"shop::pay<Type0x+, .*Type39x+>\(\)", first_names(with_types(40))[0])


def test_a_name_that_cannot_be_demangled_comes_from_the_debug_information():
    assert re.fullmatch(r"shop::pay<Type0x+, .*Type199x+>", first_names(with_types(200), "-g")[0])


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_minimal_debug_information_costs_no_function_its_namespace(compiler):
    """It has bare names. An inlined call has no symbol to do better."""
    program = build(PROGRAMS / "names.cc", "names", "-O2", "-g1", compiler=compiler)

    assert names(analyze(crash(program))["threads"][0])[:2] == ["jam", "shop::(anonymous namespace)::open_drawer(int)"]


def test_cpp_with_symbols_alone():
    report = analyze(crash(build(PROGRAMS / "names.cc", "names", compiler="g++")))

    assert names(report["threads"][0])[:3] == [
        "shop::(anonymous namespace)::open_drawer(int)",
        "shop::Till<long>::operator+(long) const::{lambda(int)#1}::operator()(int) const",
        "shop::Till<long>::with<shop::Till<long>::operator+(long) const::{lambda(int)#1}>"
        "(shop::Till<long>::operator+(long) const::{lambda(int)#1})"]


@pytest.mark.parametrize("flags", [[], ["-Csymbol-mangling-version=v0"]], ids=["default", "v0"])
def test_rust(flags):
    source = PROGRAMS / "names.rs"
    thread = analyze(crash(build(source, "names", "-g", "-O", *flags, compiler="rustc")))["threads"][0]

    assert_frames(thread["frames"], source, {
        "open": r"<names::shop::Till<(T|u8)> as names::shop::Open>::open",
        "pay": "names::shop::pay",
        "main": "names::main",
    })
    assert (names(thread)[-1], thread["end"]) == ("_start", "outermost")


def test_go():
    source = PROGRAMS / "names.go"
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
