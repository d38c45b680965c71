"""A slim core holds no copy of the environment, and still all that its readers need."""
import random
import re
import string
from pathlib import Path

import pytest
from support import elf, live
from support.program import PROGRAMS, inquest, names
from support.sample_core import Sample, write

NAMES = ["TOKEN", "SEED", "DB_PASSWORD", "NEVER_ASKED_FOR"]


def crash(folder, seed, *arguments, **more):
    """Returns the sample, and its secrets."""
    chance = random.Random(seed)
    secrets = {name: "".join(chance.choices(string.ascii_letters + string.digits, k=chance.randint(12, 90)))
               for name in chance.sample(NAMES, len(NAMES))}
    (folder / "plugins").mkdir()
    live.build(write("plugin.c", b"int plugin;"), folder / "plugins/libplugin.so", "-shared")
    program = live.build(PROGRAMS / "environment_copies.c", folder / "copies", "-g", "-pthread", "-ldl")
    environment = {**secrets, "PIN": "zq9Zj", "LD_LIBRARY_PATH": str(folder / "plugins"), **more}
    return Sample(live.crash(program, *arguments, environment=environment)), secrets


def leaked(core, secrets):
    data = Path(core).read_bytes()
    return {name for name, value in secrets.items()
            if any(value[i:i + 8].encode() in data for i in range(len(value) - 7))}


def without_registers(report):
    """A general register can hold a piece of a secret."""
    return {**report, "threads": [{**thread, "registers": None} for thread in report["threads"]]}


@pytest.mark.parametrize("seed", range(4))
def test_no_piece_of_any_variable_is_left(tmp_path, seed):
    sample, secrets = crash(tmp_path, seed)

    inquest("slim", sample.core, "-o", "slim")

    assert leaked(sample.core, secrets) == set(NAMES)
    assert leaked("slim", secrets) == set()
    assert b"zq9Zj" not in Path("slim").read_bytes()
    assert b"postgres://shop:***" in Path("slim").read_bytes()
    assert without_registers(sample.report("slim")) == without_registers(sample.report())


def test_a_variable_set_later_needs_no_c_library_to_be_found(tmp_path):
    sample, secrets = crash(tmp_path, 0)
    (tmp_path / "empty").mkdir()

    inquest("slim", sample.core, "--sysroot", "empty", "-o", "slim")

    assert f"DERIVED_KEY={secrets['SEED']}-derived".encode() in sample.data
    assert re.search(rb"DERIV\*{20}", Path("slim").read_bytes())
    assert not re.search(rb"(?<!%s)-derived", Path("slim").read_bytes())


def test_what_only_looks_like_a_copy_stays(tmp_path):
    sample, _ = crash(tmp_path, 0, "--region=north-atlantic", REGION="north-atlantic", PWD=str(tmp_path),
                      STATE="connected to the database", SHORT="copies", LIBC="/lib/x86_64-linux-gnu/libc.so.6")

    inquest("slim", sample.core, "-o", "slim")
    report, view = sample.report("slim"), live.gdb_view(tmp_path / "copies", "slim")

    assert without_registers(report) == without_registers(sample.report())
    assert "connected to the database" in report["crash"]["message"]
    assert any("plugins/libplugin.so" in line for line in view)
    assert view == live.gdb_view(tmp_path / "copies", sample.core)
    assert b"\0--region=north-atlantic\0" in Path("slim").read_bytes()
    assert b"an ordinary string on the stack" in Path("slim").read_bytes()


@pytest.mark.parametrize("value", ["CORE", "LINUX"])
def test_a_variable_that_spells_the_owner_of_a_note_damages_nothing(tmp_path, value):
    sample, _ = crash(tmp_path, 0, EDITION=value)

    inquest("slim", sample.core, "-o", "slim")

    assert without_registers(sample.report("slim")) == without_registers(sample.report())
    assert b"%s\0" % value.encode() in Path("slim").read_bytes()


def test_all_text_goes_if_the_environment_was_cut_off(tmp_path):
    sample, secrets = crash(tmp_path, 1)
    main_stack = next(segment for segment in reversed(elf.Elf(sample.data).segments)
                      if b"NEVER_ASKED_FOR=" in segment.data)
    cut = write("cut", sample.data[:sample.data.rindex(main_stack.data)])

    inquest("slim", cut, "-o", "slim")

    assert "TOKEN" in leaked(cut, secrets)
    assert leaked("slim", secrets) == set()
    assert "hold_copy" in names(sample.report("slim")["threads"][1])
