"""Functions that left by a jump are shown where the call sites allow only one chain, and never otherwise."""
import json
import shutil
from pathlib import Path

import pytest
from support import live
from support.program import PROGRAMS, analyze, inquest

SOURCES = PROGRAMS / "tail_calls"
# The frames above main's. A tail call has a star.
CHAINS = {
    "store": "store",
    "one": "store one*",
    "three": "store one* helper* three*",
    "inlined": "store wrapper* inlined*",
    "units": "store helper* in_other_unit* units*",
    "dead_ends": "store dead_ends*",
    "into_library": "library_store library_entry* into_library*",
    "through_library": "library_store middle_entry* through_library*",
    "library_caller": "library_store library_entry* library_caller",
    "two_lines": "store two_lines*",
    "overridden": "store helper* in_other_unit* overridden*",
    **dict.fromkeys(["two_ways", "indirect", "maybe_indirect", "maybe_undescribed", "ping"], "store"),
}


def build(folder, compiler="gcc", *flags):
    flags = ["-O2", "-g", "-Wl,--build-id", f"-L{folder}", f"-Wl,-rpath,{folder}", *flags]
    for name, *libraries in [["library"], ["middle", "-llibrary"]]:
        live.run(compiler, *flags, "-fPIC", "-shared", SOURCES / f"{name}.c", *libraries, "-o", f"lib{name}.so",
                 cwd=folder)
    live.run(compiler, "-O2", "-c", SOURCES / "undescribed.c", cwd=folder)
    live.run(compiler, *flags, SOURCES / "main.c", SOURCES / "other.c", "undescribed.o", "-lmiddle", "-llibrary",
             "-o", "program", cwd=folder)
    return folder / "program"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build(tmp_path_factory.mktemp("tail-calls"))


def frames_of(report):
    frames = report["threads"][0]["frames"]
    return frames[:[frame.get("function") for frame in frames].index("main") + 1]


def chain(report):
    return " ".join(frame.get("function", "??") + "*" * frame.get("tail_call", 0) for frame in frames_of(report)[:-1])


def chains(program, *options):
    return {case: chain(analyze(live.crash(program, case), *options)) for case in CHAINS}


def line_of(text):
    return next(number for number, line in enumerate((SOURCES / "main.c").open(), 1) if text in line)


@pytest.mark.parametrize("command", [
    "gcc", "gcc -gdwarf-4 -fno-plt", "gcc -flto", "gcc -gsplit-dwarf", "clang", "clang -gdwarf-4 -gsplit-dwarf",
    "clang -flto -fuse-ld=lld",
])
def test_only_certain_chains_are_shown(command, tmp_path):
    # With LTO, clang's call site in main does not name a callee in another unit.
    unknown = {"overridden": "store"} if command.startswith("clang -flto") else {}

    assert chains(build(tmp_path, *command.split())) == CHAINS | unknown


def test_after_dwz(tmp_path):
    program = build(tmp_path)
    live.run("dwz", "-m", tmp_path / "shared.debug", program, shutil.copy(program, "twin"))

    assert chain(analyze(live.crash(program, "units"))) == CHAINS["units"]


def test_a_tail_call_has_its_own_line_and_module_and_its_callers_pc(program):
    _, wrapper, inlined, main = frames_of(analyze(live.crash(program, "inlined")))
    assert (wrapper["line"], wrapper["inlined"]) == (line_of("void wrapper"), True)
    assert (inlined["line"], inlined["pc"], inlined["trust"]) == (line_of("void inlined"), main["pc"], "cfi")

    _, middle, through, main = frames_of(analyze(live.crash(program, "through_library")))
    assert (Path(middle["module"]).name, middle["pc"], "offset" in middle) == ("libmiddle.so", main["pc"], False)
    assert through["offset"] == main["offset"]
    assert "middle_entry" in live.run("addr2line", "-fe", middle["module"], middle["jump"])


def test_of_two_jumps_to_one_function_neither_line_is_given(program):
    assert "line" not in frames_of(analyze(live.crash(program, "two_lines")))[1]


def test_it_is_signed_as_the_unoptimised_build_is(program, tmp_path):
    plain = build(tmp_path, "gcc", "-O0")

    for case in "three", "through_library", "into_libc":
        assert analyze(live.crash(program, case))["signature"] == analyze(live.crash(plain, case))["signature"]


def test_a_function_that_two_modules_define_is_not_followed(program):
    other = live.build(SOURCES / "middle.c", "other.so", "-O2", "-g", "-fPIC", "-shared", "-DINTERPOSE")
    core = live.crash(program, "library_caller", environment={"LD_PRELOAD": str(other)})

    assert chain(analyze(core)) == "library_store library_caller"


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_a_jump_that_the_compiler_did_not_describe_counts(compiler):
    live.run(compiler, "-O2", "-g", "-DSECOND", "-c", SOURCES / "methods.cpp", "-o", "second.o")
    program = live.build(SOURCES / "methods.cpp", "methods", "-O2", "-g", "second.o", compiler=compiler)

    assert chain(analyze(live.crash(program))) == "Till::add()"


def test_a_stored_report_gains_the_same_frames(tmp_path):
    program = build(tmp_path)
    Path("files").mkdir()
    for file in "program", "liblibrary.so", "libmiddle.so":
        live.run("objcopy", "--only-keep-debug", file, f"files/{file}.debug")
        live.run("strip", "-g", file)

    for case in "three", "inlined", "through_library", "library_caller", "into_libc", "two_ways":
        core = live.crash(program, case)
        Path("poor.json").write_text(json.dumps(analyze(core)))
        rich, gained = analyze(core, "--search", "files"), analyze("poor.json", "--search", "files")
        assert (gained["threads"], gained["signature"]) == (rich["threads"], rich["signature"])
        Path("rich.json").write_text(json.dumps(rich))
        assert analyze("rich.json") == rich == analyze("rich.json", "--search", "files")


def test_cached_names_give_the_same_frames(tmp_path):
    program = build(tmp_path)
    with program.open("ab") as file:
        file.write(bytes(200_000))  # a smaller file is not cached

    assert chains(program) == chains(program) == CHAINS
    assert f"cached names of {program}".encode() in inquest("analyze", "--verbose", "core").stderr


def test_text_and_html_mark_them(program):
    core = live.crash(program, "one")

    assert b"(tail call)" in next(line for line in inquest("analyze", core).stdout.splitlines() if b" #1 " in line)
    inquest("batch", core, "--html", "page.html", status=None)
    assert 'one <span class="badge">tail call' in Path("page.html").read_text()


def test_a_recursion_through_a_tail_call_is_shown_once(program):
    text = inquest("analyze", live.crash(program, "descend")).stdout.decode()

    assert 1 <= text.count("(tail call)") <= 3
