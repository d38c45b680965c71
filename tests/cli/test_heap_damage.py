"""When glibc finds its heap corrupted, the report names the block before the first bad header."""
import shutil
from pathlib import Path

import pytest
from support import live
from support.program import PROGRAMS, analyze, inquest


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return live.build(PROGRAMS / "heap_damage.c", tmp_path_factory.mktemp("heap") / "program", "-w", "-fno-builtin")


def crash(program, way):
    return live.crash(program, way, Path("suspect").resolve())


def summary(core):
    text = analyze(core)["crash"]["summary"]
    assert "allocator" in text
    return text


@pytest.mark.parametrize("way, block", [("overrun", "a block"), ("one-byte", "a block"), ("stale", "a freed block")])
def test_the_block_before_the_damage(program, way, block):
    text = summary(crash(program, way))
    assert f"follows {block} of {Path('suspect').read_text()}: most likely" in text


@pytest.mark.parametrize("way", ["double-free", "sbrk"])
def test_sound_headers_blame_no_block(program, way):
    assert "header" not in summary(crash(program, way))


def test_a_slim_core_gains_no_heap_and_blames_no_block(program):
    inquest("slim", crash(program, "overrun"), "-o", "slim")
    assert Path("slim").read_bytes().count(b"x" * 2000) < 10 and "header" not in summary("slim")


def test_a_fault_in_the_allocator_is_told_from_one_beside_it(program):
    assert "given a bad pointer" in summary(crash(program, "wild-free"))
    assert "allocator" not in analyze(crash(program, "wild-read"))["crash"]["summary"]


def test_a_fault_in_pythons_allocator():
    live.need("python3-dbg")
    script = """if True:
        from ctypes import c_size_t, c_void_p, memset, pythonapi
        take, release = pythonapi.PyObject_Malloc, pythonapi.PyObject_Free
        take.restype, take.argtypes, release.argtypes = c_void_p, [c_size_t], [c_void_p]
        blocks = [take(440) for _ in range(100)]
        release(blocks[50])
        memset(blocks[50], 0xf1, 8)
        blocks = [take(440) for _ in range(100)]"""
    core = live.crash(shutil.which("python3-dbg"), "-c", script, environment={"PYTHONMALLOC": "pymalloc"})
    assert "inside Python's allocator" in summary(core)
