"""The values that inquest lookup gives for global variables."""
import json
from pathlib import Path

import pytest
from support import live
from support.program import PROGRAMS, inquest, lookup

SOURCES = PROGRAMS / "globals"


def values(core, query):
    return [result.get("variable", {}).get("value") for result in lookup(core, query)]


def members(variable):
    return [member.get("text", member.get("value")) for member in variable["members"] if not member.get("internal")]


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-O2"), ("gcc", "-O2 -flto"), ("gcc", "-O1 -gsplit-dwarf"), ("clang", "-O2 -no-pie -fno-pie")])
def test_c(compiler, flags):
    library = live.build(SOURCES / "library.c", "library.so", "-g", "-shared", "-fPIC")
    core = live.crash(live.build(SOURCES / "main.c", "main", SOURCES / "other.c", library, "-g", "-pthread",
                                 *flags.split(), compiler=compiler))
    [settings], [in_force] = lookup(core, "settings"), lookup(core, "in_force")
    [inside] = lookup(core, hex(int(settings["address"], 16) + 2))
    limits = {result["variable"]["value"]: Path(result["file"]).name for result in lookup(core, "limit")}

    assert members(settings["variable"]) == members(in_force["variable"]) == ["3", "example.org"]
    assert inside["variable"] == settings["variable"]
    assert limits == {"57": "main.c", "0.5": "other.c"}
    assert values(core, "main::calls") == ["7"] and values(core, "answer") == ["42"]
    assert values(core, "depth") == ["1", "2"] and values(core, "library_depth") == ["10", "20"]
    assert len({result["tid"] for result in lookup(core, "depth")}) == 2
    # The library's own, which still holds 1, went out of use when the program got a copy. With -flto it gets none.
    # With LTO, only newer releases of gcc keep the second.
    assert values(core, "library_level") in [["5", None], *[["5"]] * ("-flto" in flags)]

    inquest("lookup", core, "settings", "depth", "-o", "answers")
    text = Path("answers").read_text()
    assert "retries = 3" in text and "depth in thread " in text and "struct settings  " in text
    assert Path("answers").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_cxx(compiler):
    core = live.crash(live.build(SOURCES / "globals.cc", "globals", "-g", "-std=c++17", compiler=compiler))

    assert values(core, "shop::limit") == ["1"] and values(core, "bank::depth") == ["9"]
    assert {result["symbol"] for result in lookup(core, "limit")} >= {"shop::limit", "bank::limit"}
    assert lookup(core, "Cart::owner")[0]["variable"]["text"] == "ada"
    assert members(lookup(core, "prices")[0]["variable"]) == ["3", "4"]
    inquest("lookup", core, "hop::limit", status=1)


def test_rust():
    core = live.crash(live.build(SOURCES / "globals.rs", "globals", "-g", compiler="rustc"))

    assert values(core, "globals::shop::LIMIT") == ["6"]
    assert lookup(core, "OWNER")[0]["variable"]["text"] == "ada"
    assert '"77"' in json.dumps(lookup(core, "DEPTH"))
