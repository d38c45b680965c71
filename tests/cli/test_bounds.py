"""Names and inflated sections are bounded, and what is refused names the limit."""
import json
import lzma
import resource
import string
import struct
from pathlib import Path

import pytest
from support import live, shop
from support.editing import Elf
from support.program import SANITIZED, analyze, warning_codes
from support.sample_core import MIB, limited

DOUBLINGS = "".join(f"S_IS{digit}_S{digit}_E" for digit in string.digits + string.ascii_uppercase)
MODEST = {} if SANITIZED else limited(resource.RLIMIT_AS, 600 * MIB)


def nested_pattern():
    """A<A<...>, A<...>> to a depth of 35, each level referring back to the one within."""
    digits = string.digits + string.ascii_uppercase
    return "1AI" + "S0_I" * 34 + "iiE" + "".join(f"S{digit}_E" for digit in digits[1:35])


def rust_tuples():
    """a::f::<(T, T)>, where each T is again a pair, 40 deep."""
    def back(position):
        return f"B{(string.digits + string.ascii_letters)[position - 1]}_"
    start = len("INvC1a1f")
    return "_RINvC1a1f" + "T" * 40 + "hhE" + "".join(back(start + level) + "E" for level in range(39, 0, -1)) + "E"


def report_for(symbol):
    """gdb, which may be the one to write the core, must not see the name."""
    Path("main.c").write_text(f'void f(void) asm("{symbol}"); void f(void) {{ __builtin_trap(); }}'
                              "int main(void) { f(); }")
    live.run("strip", live.build("main.c", "named", "-g0", "-Wl,--build-id"), "-o", "program")
    core = live.crash(Path("program").resolve())
    Path("named").rename("program")
    return analyze(core, timeout=15, **MODEST)


@pytest.mark.parametrize("symbol, other", [
    ("_Z1f1AIiiE" + DOUBLINGS, "_Z1f1AIiiE" + DOUBLINGS + "i"),
    (f"_Z1fIJiEEvDp{nested_pattern()}", f"_Z1fIJlEEvDp{nested_pattern()}"),
    (rust_tuples(), rust_tuples().replace("hh", "hm")),
    ("f" * 100000 + "1", "f" * 100000 + "2"),
], ids=["C++", "a pack", "Rust", "plain"])
def test_a_huge_name_is_cut_and_stays_distinct(symbol, other):
    first, second = report_for(symbol), report_for(other)

    assert "limit of 32768 bytes" in first["threads"][0]["frames"][0]["function"]
    assert len(json.dumps(first)) < 20000 and first["warnings"] == []
    assert first["signature"]["hash"] != second["signature"]["hash"]


def test_a_long_name_is_whole_and_distinct():
    first, second = report_for("f" * 3000 + "1"), report_for("f" * 3000 + "2")

    assert first["threads"][0]["frames"][0]["function"] == "f" * 3000 + "1"
    assert first["signature"]["hash"] != second["signature"]["hash"]


def test_a_name_that_is_built_from_dwarf():
    scopes = [letter * 9000 for letter in "abcdef"]
    Path("main.cc").write_text("".join(f"namespace {scope} {{" for scope in scopes)
                               + "static inline __attribute__((always_inline)) int get(int *p) { return *p; }"
                               + "}" * len(scopes) + f"int main() {{ return {'::'.join(scopes)}::get(0); }}")
    live.run("g++", "-g", "main.cc", "-o", "program")
    name = analyze(live.crash(Path("program").resolve()))["threads"][0]["frames"][0]["function"]

    assert "limit of 32768 bytes" in name and name.endswith("::get") and len(name) <= 32768


@pytest.mark.parametrize("section", [".debug_info", ".debug_line"])
@pytest.mark.parametrize("size", [1 << 30, 1 << 62])
def test_a_section_that_claims_to_be_huge(section, size):
    program = shop.build("-gz")
    core = live.crash(program)
    data = bytearray(program.read_bytes())
    struct.pack_into("<Q", data, Elf(program).section(section)["sh_offset"] + 8, size)
    program.write_bytes(data)
    report = analyze(core, **MODEST)

    assert warning_codes(report) == ["section-too-large"]
    assert section in report["warnings"][0]["message"] and "64 MiB" in report["warnings"][0]["message"]
    assert report["threads"][0]["frames"][0]["function"] in shop.PHYSICAL


def test_mini_debug_info_that_inflates_without_end():
    program = shop.build()
    core = live.crash(program)
    Path("mini.xz").write_bytes(lzma.compress(bytes(65 * MIB), preset=0))
    live.run("objcopy", "--strip-all", "--add-section", ".gnu_debugdata=mini.xz", program)

    assert warning_codes(analyze(core, **MODEST)) == ["section-too-large"]
