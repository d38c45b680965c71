"""What a sanitizer found, and the stacks that it recorded."""
import json
import os
import platform
from pathlib import Path

import pytest
from support import live, shop
from support.bugs import SOURCES
from support.mock_server import MockServer
from support.program import analyze, inquest, names
from support.samples import save

SOURCE = SOURCES / "sanitized.c"
LINES = shop.marked_lines(SOURCE)
ERRORS = {
    "add-overflow": "signed integer overflow: 2147483647 + 2 cannot be represented in type 'int'",
    "shift-out-of-bounds": "shift exponent 42 is too large for 32-bit type 'int'",
    "out-of-bounds": "index 9 out of bounds for type 'int [4]'",
    "divrem-overflow": "division by zero",
}
OPTIONS = "abort_on_error=1:disable_coredump=0:detect_leaks=0"


def build(*flags, compiler="gcc"):
    return live.build(SOURCE, "sanitized", "-g", "-O1", "-w", "-fno-omit-frame-pointer", *flags, compiler=compiler)


@pytest.mark.parametrize("halts", [True, False], ids=["halt_on_error", "no-sanitize-recover"])
def test_undefined_behavior(halts):
    program = build("-fsanitize=undefined", *["-fno-sanitize-recover=all"] * (not halts))
    for kind, error in ERRORS.items():
        environment = {"UBSAN_OPTIONS": f"{OPTIONS}:halt_on_error={halts:d}"}
        crash = analyze(live.crash(program, kind, environment=environment))["crash"]
        assert (crash["cause"], crash["detail"]) == ("sanitizer-error", kind)
        assert crash["location"].split(":")[:2] == [str(SOURCE), str(LINES[kind.split("-")[0]][1])]
        # In the other way, gcc's runtime overwrites the text before it aborts.
        assert not (halts or "message" in crash) or crash["message"].endswith(f": runtime error: {error}")


def test_an_error_that_the_program_survived_is_not_blamed_for_its_abort():
    crash = analyze(live.crash(build("-fsanitize=undefined"), "abort", environment={"UBSAN_OPTIONS": OPTIONS}))["crash"]
    assert (crash["cause"], crash.get("message")) == ("abort", None)


def test_a_finding_whose_line_starts_with_the_name_of_the_sanitizer():
    """The text comes from the core, so it need not be as a sanitizer prints it."""
    Path("echo.c").write_text("""#include <stdlib.h>
        #include <string.h>
        _Alignas(65536) char page[65536];
        void descend(char *volatile report, int depth) { depth ? descend(report, depth - 1) : abort(); }
        int main(void) { descend(strcpy(page, "AddressSanitizer: ERROR: AddressSanitizer: bad-free"), 4); }""")

    crash = analyze(live.crash(live.build("echo.c", "echo", "-s", "-no-pie")))["crash"]
    assert crash["summary"] == "AddressSanitizer found an error."


@pytest.mark.skipif(platform.machine() not in ("x86_64", "aarch64"), reason="clang's traps have no numbers here")
def test_a_trap_says_which_check_failed():
    program = build("-fsanitize=undefined", "-fsanitize-trap=all", compiler="clang")
    for kind in ERRORS:
        crash = analyze(live.crash(program, kind))["crash"]
        assert (crash["cause"], crash["detail"]) == ("sanitizer-error", kind)
    assert analyze(live.crash(program, "trap"))["crash"]["cause"] in ("illegal-instruction", "trap")


def use_after_free(program, options=""):
    """Under run, since the core would be large."""
    environment = os.environ | {"ASAN_OPTIONS": "abort_on_error=1:detect_leaks=0:log_path=log" + options}
    done = inquest("run", "--json", program, "use-after-free", env=environment, status=None)
    return json.loads(done.stdout)["groups"][0]["example"]


@pytest.mark.parametrize("options", ["", ":symbolize=0", ":color=always"])
def test_the_stacks_that_allocated_and_freed(options):
    crash = use_after_free(build("-fsanitize=address"), options)["crash"]
    freed, allocated = crash["stacks"]

    assert (crash["cause"], crash["detail"]) == ("sanitizer-error", "heap-use-after-free")
    assert crash["message"].startswith("AddressSanitizer: heap-use-after-free ")
    assert "\nREAD of size 1 " in crash["message"] and "0 bytes inside of 8-byte region" in crash["message"]
    assert (freed["role"], freed["label"], allocated["role"]) == ("freed", "Freed by thread T0", "allocated")
    assert (names(freed)[1:3], freed["frames"][1]["line"]) == (["drop", "main"], LINES["drop"][1])
    assert names(allocated)[1:6] == ["allocate", "make", "make", "make", "main"]


def test_every_output_has_those_stacks():
    report = use_after_free(build("-fsanitize=address"))
    (stored,) = save(Path(), report)
    inquest("batch", stored, "--html", "page.html", status=None)
    with MockServer() as server:
        inquest("upload", "--to", server.url.replace("//", "//key@") + "/1", stored)
    threads = json.loads(server.requests[0].body.split(b"\n")[2])["threads"]["values"]

    for page in inquest("analyze", stored).stdout.decode(), Path("page.html").read_text():
        assert f"sanitized.c:{LINES['drop'][1]}" in page.split("Freed by thread T0")[1].split("Previously allocated")[0]
    assert (threads[1]["name"], threads[1]["stacktrace"]["frames"][-2]["function"]) == ("Freed by thread T0", "drop")


def test_a_stored_report_gains_names_for_them():
    program = build("-fsanitize=address")
    Path("files").mkdir()
    live.run("objcopy", "--only-keep-debug", program, "files/sanitized.debug")
    live.run("strip", program)
    (stored,) = save(Path(), use_after_free(program))

    assert "drop" not in names(analyze(stored)["crash"]["stacks"][0])
    assert names(analyze(stored, "--search", "files")["crash"]["stacks"][0])[1:3] == ["drop", "main"]
