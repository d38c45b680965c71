"""Programs with enough DWARF to be indexed, and ways to wait for their indexes."""
import contextlib
import fcntl
import os
import re
import subprocess
from pathlib import Path

from . import shop
from .live import run
from .program import BUILD, inquest

MEETINGS = 3
MAKER = BUILD / "inquest-index"


def padding(name, units, unit_size):
    """An object file with units that describe nothing. It is far quicker to build than as much real DWARF."""
    Path(f"{name}.s").write_text(f"""
        .section .note.GNU-stack, "", %progbits
        .section .debug_abbrev, "", %progbits
    abbreviations:
        .byte 1, 0x11, 0, 0x1c, 0x04, 0x13, 0x0b, 0, 0, 0  /* a unit with a block and a language */
        .section .debug_info, "", %progbits
        .rept {units}
        .4byte {unit_size} + 13
        .2byte 4
        .4byte abbreviations
        .byte 8, 1
        .4byte {unit_size}
        .fill {unit_size}, 1, 0x55
        .byte 1
        .endr
    """)
    run("gcc", "-c", f"{name}.s")
    return f"{name}.o"


def link_padded(objects, *flags, compiler="gcc", units=10, output="shop"):
    """Static, so that it is the only module. Each object has `units` of 100 KB before it, as has the end."""
    pad = padding("padding", units, 100_003)
    run(compiler, "-g", "-O2", "-static", "-Wl,--build-id", *flags, *(name for one in objects for name in (pad, one)),
        pad, "-o", output)
    return Path(output).resolve()


def build_shop(*flags, compiler="gcc", units=10):
    shop.build(*flags, compiler=compiler)
    return link_padded(["main.o", "cart.o"], *flags, compiler=compiler, units=units)


def package(program, method="zlib"):
    """As a distribution does it."""
    debug_file = shop.split_debug_file(program, f"{program}.debug")
    run("objcopy", f"--compress-debug-sections={method}", debug_file)
    run("objcopy", f"--add-gnu-debuglink={debug_file}", program)
    return debug_file


def listed(folder, suffix="index"):
    """Those that are not empty."""
    return sorted(path for path in Path(folder).glob(f"*.inquest-{suffix}") if path.stat().st_size)


def settle(folder):
    """Waits for the makers, each of which has a lock on its index."""
    for path in Path(folder).glob("*.inquest-index"):
        with contextlib.suppress(FileNotFoundError), path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH)


def make(folder, debug_file, limit=4096):
    """Returns whether that left a new index."""
    Path(folder).mkdir(parents=True, exist_ok=True, mode=0o700)
    before = listed(folder)
    with open(debug_file, "rb") as file:
        subprocess.run([MAKER, folder, str(limit), "private"], stdin=file, check=True)
    settle(folder)
    return bool(set(listed(folder)) - set(before))


def taken(messages):
    """The files whose index --verbose says was used."""
    return {Path(os.fsdecode(path)).name for path in re.findall(rb"index of (.*): taken", messages)}


def indexed_output(*arguments):
    """What a command prints with no names in the cache, and the files whose index it used."""
    for path in listed(Path(os.environ["XDG_CACHE_HOME"]) / "inquest", "names"):
        path.unlink()
    done = inquest(*arguments, "--verbose")
    return done.stdout, taken(done.stderr)
