"""Builds programs/shop in the working folder, and knows the frames of its crash."""
import re
import shutil
from pathlib import Path

from .live import run
from .program import PROGRAMS

INLINED = {"item_price", "line_total", "charge"}
FUNCTIONS = ["item_price", "line_total", "cart_total", "charge", "checkout", "main"]
PHYSICAL = [function for function in FUNCTIONS if function not in INLINED]


def marked_lines(*sources):
    """The file name and line of each comment of the form "in FUNCTION"."""
    return {
        mark[1]: (source.name, number)
        for source in sources
        for number, line in enumerate(source.read_text().splitlines(), 1)
        if (mark := re.search(r"/[*/] in (\w+)", line))
    }


LINES = marked_lines(*(PROGRAMS / "shop").iterdir())
FRAMES = [(function, *LINES[function], function in INLINED) for function in FUNCTIONS]


def build(*flags, compiler="gcc", cart_compiler=None, output="shop"):
    shutil.copytree(PROGRAMS / "shop", ".", dirs_exist_ok=True)
    run(compiler, "-c", "-g", "-O2", *flags, "main.c")
    run(cart_compiler or compiler, "-c", "-g", "-O2", *flags, "cart.c")
    run(compiler, "-g", "-O2", "-Wl,--build-id", *flags, "main.o", "cart.o", "-o", output)
    return Path(output).resolve()


def split_debug_file(program, debug_file):
    Path(debug_file).parent.mkdir(parents=True, exist_ok=True)
    run("objcopy", "--only-keep-debug", program, debug_file)
    run("strip", program)
    return Path(debug_file).resolve()


def strip_to_mini_debug_info(program):
    run("objcopy", "--only-keep-debug", program, "mini")
    run("strip", "--strip-debug", "mini")
    run("xz", "mini")
    run("objcopy", "--strip-all", "--add-section", ".gnu_debugdata=mini.xz", program)


def frames(report, count=len(FRAMES)):
    return [
        (frame.get("function"), frame.get("file") and Path(frame["file"]).name, frame.get("line"), "inlined" in frame)
        for frame in report["threads"][0]["frames"][:count]
    ]


def module_of(report, name="shop"):
    (module,) = [module for module in report["modules"] if Path(module["path"]).name == name]
    return module


def assert_no_warning_but_doubt(report):
    """Only a file that no build-id vouches for may have a warning, and only to say so."""
    vouched = {module["path"] for module in report["modules"] if module.get("matched_by") not in ("bytes", "layout")}
    assert [warning for warning in report["warnings"]
            if warning["code"] != "unverified-file" or warning["module"] in vouched] == []


def assert_complete(report):
    assert frames(report) == FRAMES
    assert report["threads"][0]["end"] == "outermost"
    assert_no_warning_but_doubt(report)


def assert_nameless(report, name="shop"):
    own = [frame for frame in report["threads"][0]["frames"] if frame.get("module") == module_of(report, name)["path"]]
    assert own and not any("function" in frame or "file" in frame for frame in own)
