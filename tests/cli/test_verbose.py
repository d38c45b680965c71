"""--verbose says where each file was sought, and what came of it."""
import shutil
from pathlib import Path

import pytest
from support.bugs import needs_kernel_cores
from support.live import build, crash, run
from support.program import inquest
from support.sample_core import write

pytestmark = needs_kernel_cores


def compiled(output, *flags, number=0):
    source = write("main.c", b"int main() { return *(volatile int *)%d; }" % number)
    return build(source, output, "-g", "-Wl,--build-id", *flags).absolute()


def traced(*arguments, **options):
    lines = inquest(*arguments, "--verbose", **options).stderr.decode().splitlines()
    assert len(lines) == len(set(lines))
    return [line.removeprefix("inquest: ") for line in lines]


def test_each_place_has_its_outcome_and_the_report_is_the_same():
    program = compiled("shop")
    run("objcopy", "--only-keep-debug", "shop", "shop.debug")
    run("objcopy", "-g", "--add-gnu-debuglink=shop.debug", "shop")
    core = crash(program)
    Path("kept").mkdir()
    program.rename("kept/renamed")
    shutil.copy(compiled("shop", number=8), "shop.debug")
    lines = traced("analyze", core, "--search", "kept")

    expected = [f"binary of {program}: {program}: refused, as it is not the build that ran",
                f"binary of {program}: kept/shop: not there",
                f"binary of {program}: kept/renamed: taken",
                f"debug file of {program}: {program}.debug: refused, as it has another build-id",
                f"debug file of {program}: kept/renamed: refused, as it has no DWARF",
                f"debug file of {program}: debuginfod: not asked, as no server is set"]
    assert [line for line in lines if line in expected] == expected
    quiet = inquest("analyze", core, "--search", "kept")
    assert quiet.stderr == b"" and quiet.stdout == inquest("analyze", core, "--search", "kept", "--verbose").stdout


def test_split_dwarf_and_the_cache():
    program = compiled("shop", "-gsplit-dwarf", "-static")
    core = crash(program)
    lines = traced("analyze", core)

    assert f"split DWARF of {program}: {program}.dwp: not there" in lines
    assert any(line.endswith(".dwo: taken") for line in lines)
    assert any(line.startswith(f"cached names of {program}: ") and line.endswith("these files") for line in lines)
    assert any(line.startswith("cached names") and line.endswith("taken") for line in traced("analyze", core))


@pytest.mark.parametrize("command", ["batch", "slim", "run"])
def test_other_commands_show_each_line_once_and_escape_it(command):
    program = compiled("sh\x1b[2Jop")
    Path("cores").mkdir()
    for number in range(4):
        shutil.copy(crash(program), f"cores/{number}")
    arguments = {"batch": ["-j4", "cores"], "slim": ["cores/0", "-o", "slim"], "run": ["--", program]}[command]
    errors = inquest(command, "--verbose", *arguments, status=139 if command == "run" else 0).stderr.decode()

    shown = str(program).replace("\x1b", "\\x1b")
    assert errors.splitlines().count(f"inquest: binary of {shown}: {shown}: taken") == 1
    assert "\x1b" not in errors
