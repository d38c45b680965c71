"""Programs that use the shared library, through today's header and through the released one."""
import platform
import re
from pathlib import Path

import pytest
from support import live
from support.program import BUILD, PROGRAMS, ROOT, SANITIZED

# lib/inquest.h and docs/example.c as version 0.1.0 has them. Never edit these copies.
RELEASED = PROGRAMS / "released"

pytestmark = pytest.mark.skipif(SANITIZED, reason="a sanitizer's runtime must be linked into the program")


@pytest.fixture
def linking():
    (library,) = BUILD.glob("libinquest.so.*.*")
    Path("libinquest.so.0").symlink_to(library)
    return library, f"-Wl,-rpath,{Path.cwd()}"


def test_a_program_written_for_the_released_header(linking):
    core = live.crash(live.build(PROGRAMS / "known_registers.c", "program", "-g"), handled=["SIGSEGV"])
    example = live.build(RELEASED / "example.c", "example", "-Wall", "-Werror", "-I", RELEASED, *linking)

    stack = live.run(example, core)

    assert re.search(r" fault \(signal-frame\)\n(\S+ recurse \(cfi\)\n){3001}\S+ main \(cfi\)\n", stack)


def declarations(header):
    """Each function, struct and enum, without comments or spacing."""
    text = re.sub(r"/\*.*?\*/|^#.*?$|extern \"C\" \{", "", header.read_text(), flags=re.S | re.M)
    return {"".join(each.split()) for each in re.findall(r"[^;{}]*(?:\{[^}]*\})?;", text)}


def test_every_released_declaration_is_unchanged_and_every_function_exported(linking):
    released = declarations(RELEASED / "inquest.h")
    exported = live.run("nm", "--dynamic", "--defined-only", linking[0]).split()
    # The library hands out one verdict at a time, by pointer, so fields may follow the released ones.
    (verdict,) = (each for each in released if each.startswith("structinquest_verdict{"))
    today = declarations(ROOT / "lib/inquest.h")

    assert len(released) > 50 and released - {verdict} <= today
    assert any(each.startswith(verdict.removesuffix("};")) for each in today)
    assert set(re.findall(r"(inquest_\w+)\(", (RELEASED / "inquest.h").read_text())) <= set(exported)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the program is for x86-64")
def test_registers_past_a_signal_frame_and_a_folded_recursion(linking):
    rax, rbx, xmm5 = 0, 3, 22
    core = live.crash(live.build(PROGRAMS / "known_registers.c", "program", "-g"), handled=["SIGSEGV"])
    reader = live.build(PROGRAMS / "frame_register.c", "reader", "-I", ROOT, *linking)

    def registers(function):
        return [live.run(reader, core, function, number) for number in (rax, rbx, xmm5)]

    assert registers("fault") == ["3333", "2222", "3333"]
    assert registers("main") == registers("recurse") == ["lost", "1111", "lost"]
