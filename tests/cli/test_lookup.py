"""inquest lookup."""
from pathlib import Path

import pytest
from support import recorded, shop
from support.editing import Elf
from support.live import build, crash
from support.program import PROGRAMS, analyze, inquest, lookup


@pytest.fixture
def recorded_core(tmp_path):
    core, sysroot = recorded.Recorded("x86_64", "threads").unpack(tmp_path)
    return core, "--sysroot", sysroot


@pytest.mark.parametrize("fixture", recorded.of_case("threads"), ids=str)
def test_an_address_gives_what_the_report_does(fixture, tmp_path):
    core, sysroot = fixture.unpack(tmp_path)
    frames = analyze(core, "--sysroot", sysroot)["threads"][0]["frames"][:3]
    address, name = lookup(core, "--sysroot", sysroot, frames[0]["pc"], "cart_total")

    assert (address["module"], address["offset"]) == (frames[0]["module"], frames[0]["offset"])
    assert address["locations"] == [
        {key: frame[key] for key in ("function", "file", "line", "inlined") if key in frame} for frame in frames]
    assert address["symbol"] == name["symbol"] == "cart_total"
    assert int(name["address"], 16) + int(address["symbol_offset"], 16) == int(frames[0]["pc"], 16)
    thumb_bit = int(fixture.arch == "arm")
    assert int(name["address"], 16) == Elf(fixture.program).symbol("cart_total")["st_value"] & ~thumb_bit


def test_functions_and_variables_in_shared_objects():
    library = shop.build("-shared", "-fPIC", output="shop.so")
    core = crash(build(PROGRAMS / "host.c", "host"), f"load={library}")
    start = int(shop.module_of(analyze(core), "shop.so")["start"], 16)

    for name in "cart_total", "checkout", "takings", "tea":
        (result,) = lookup(core, name)
        assert (result["module"], result["address"]) == (
            str(library), hex(start + Elf(library).symbol(name)["st_value"]))
    (inside,) = lookup(core, hex(int(result["address"], 16) + 4))
    assert (inside["symbol"], inside["symbol_offset"], inside["locations"]) == ("tea", "0x4", [])
    assert sorted(Path(result["module"]).name for result in lookup(core, "main")) == ["host", "shop.so"]
    assert [Path(result["module"]).name for result in lookup(core, "getaddrinfo")] == ["libc.so.6"]


def test_cpp_names():
    core = crash(build(PROGRAMS / "names.cc", "names", "-g", compiler="g++"))

    def symbols(name):
        return sorted(result["symbol"] for result in lookup(core, name))

    assert symbols("shop::pay") == ["shop::pay(char const*)", "shop::pay(long)"]
    assert symbols("shop::pay(long)") == symbols("_ZN4shop3payEl") == ["shop::pay(long)"]
    assert symbols("shop::opened") == ["shop::opened"]
    assert symbols("shop::Till<long>::operator+") == ["shop::Till<long>::operator+(long) const"]
    assert symbols("shop::(anonymous namespace)::open_drawer") == ["shop::(anonymous namespace)::open_drawer(int)"]


def test_a_name_inside_a_lambda():
    Path("lambda.cc").write_text("int main() { void (*call)() = [] { __builtin_trap(); }; call(); }")
    name = "main::{lambda()#1}::_FUN()"

    assert [result["symbol"] for result in lookup(crash(build("lambda.cc", "lambda", compiler="g++")), name)] == [name]


def test_text(recorded_core):
    (result,) = lookup(*recorded_core, "checkout")
    text = inquest("lookup", *recorded_core, "checkout").stdout.decode()

    assert text.split() == [result["address"], f"/opt/fixtures/threads+{result['offset']}", "checkout",
                            "checkout", "{file}:{line}".format(**result["locations"][0]),
                            *result["prototype"].split(), "returns", "in", "rax"]


@pytest.mark.parametrize("query, complaint", [
    ("no_such_name", "no function or variable"), ("", "no function or variable"), ("401000", "starts with 0x"),
    ("0x10", "no program or library"), ("0x", "not a hexadecimal"), ("0x12g", "not a hexadecimal"),
    ("0x" + "f" * 17, "not a hexadecimal"),
])
def test_a_failed_query_fails_the_command_but_not_the_others(recorded_core, query, complaint):
    failed, answered = lookup(*recorded_core, query, "main", status=1)
    assert complaint in failed["error"] and answered["symbol"] == "main"

    done = inquest("lookup", *recorded_core, query, "main", status=1)
    assert complaint in done.stderr.decode() and b"main" in done.stdout


def test_an_empty_name_is_not_taken_for_an_address(recorded_core):
    assert "0x" not in lookup(*recorded_core, "", status=1)[0]["error"]


def test_a_missing_program_is_named(recorded_core):
    Path("empty").mkdir()
    done = inquest("lookup", recorded_core[0], "--sysroot", "empty", "main", status=1)
    assert b"/opt/fixtures/threads" in done.stderr


def test_usage_and_unreadable_cores(recorded_core):
    assert b"at least one" in inquest("lookup", *recorded_core, status=2).stderr
    assert b"absent" in inquest("lookup", "absent", "main", status=1).stderr
