"""A stored report gains the names that the core would, and loses nothing."""
import json
import shutil
from pathlib import Path

import pytest
from support import live, shop
from support.program import analyze, inquest, store, warning_codes, without_trail


def hide(*files):
    Path("files").mkdir(exist_ok=True)
    for file in files:
        shutil.move(file, "files")


@pytest.mark.parametrize("kind", ["dwo", "dwp", "dwz"])
def test_it_gains_from_a_file_that_holds_part_of_the_dwarf(kind):
    program = shop.build(*{"dwo": ["-gsplit-dwarf"], "dwp": ["-gsplit-dwarf", "-gdwarf-4"], "dwz": []}[kind])
    core = live.crash(program)
    if kind == "dwo":
        hide("main.dwo", "cart.dwo")
    elif kind == "dwp":
        live.run("dwp", "-e", program)
        Path("main.dwo").unlink()
        Path("cart.dwo").unlink()
        hide("shop.dwp")
    else:
        live.need("dwz")
        live.run("dwz", "-m", "shared.debug", program, shutil.copy(program, "twin"))
        hide("shared.debug")
    poor = analyze(core)

    assert "missing-debug-file" in warning_codes(poor)
    assert analyze(store(poor)) == poor
    assert without_trail(analyze(store(poor), "--search", "files")) == without_trail(analyze(core, "--search", "files"))


def test_one_dwo_file_of_two():
    core = live.crash(shop.build("-gsplit-dwarf"))
    Path("main.dwo").unlink()
    hide("cart.dwo")

    renamed = analyze(store(analyze(core)), "--search", "files")
    assert without_trail(renamed) == without_trail(analyze(core, "--search", "files"))


def test_a_stack_that_was_walked_without_the_binary_stays_in_doubt():
    program = shop.build()
    core = live.crash(program)
    hide(program)
    poor = analyze(core)
    named = analyze(store(poor), "--search", "files")

    assert shop.frames(named)[0] == shop.FRAMES[0]
    assert [(warning["code"], warning["module"]) for warning in named["warnings"]] == [("core-needed", str(program))]
    assert {(frame["pc"], frame["trust"]) for frame in named["threads"][0]["frames"]} == \
        {(frame["pc"], frame["trust"]) for frame in poor["threads"][0]["frames"]}
    assert analyze(store(named), "--search", "files") == named


def test_unknown_fields_are_kept():
    program = shop.build()
    core = live.crash(program)
    shop.split_debug_file(program, "files/shop.debug")
    poor = analyze(core)
    poor["later"] = poor["threads"][0]["later"] = shop.module_of(poor)["later"] = 1
    poor["threads"][0]["frames"][0]["later"] = [2]
    named = json.loads(inquest(store(poor), "--json", "--search", "files").stdout)

    shop.assert_complete(named)
    assert named["later"] == named["threads"][0]["later"] == shop.module_of(named)["later"] == 1
    assert [(frame["function"], frame["later"]) for frame in named["threads"][0]["frames"] if "later" in frame] == \
        [("cart_total", [2])]


def test_a_binary_with_no_build_id_needs_the_core():
    program = shop.build("-Wl,--build-id=none")
    core = live.crash(program)
    assert "core-needed" not in warning_codes(analyze(store(analyze(core))))
    hide(program)
    named = analyze(store(analyze(core)), "--search", "files")

    [warning] = named["warnings"]
    assert (warning["code"], warning["module"]) == ("core-needed", str(program))
    assert "no build-id" in warning["message"] and "--search" not in warning["message"]
    assert analyze(store(named), "--search", "files") == named
