"""Memory that a stream did not keep: read again from a file, and from the spool for a pipe."""
import json
import os
import resource
import shutil
import stat
from pathlib import Path

import pytest
from support import elf, live
from support.packing import compress
from support.program import PROGRAMS, inquest, names, warning_codes
from support.sample_core import MIB, Sample, limited, write


class Scattered(Sample):
    def __init__(self, folder, *arguments):
        program = live.build(PROGRAMS / "scattered.c", folder / "scattered", "-g", "-pthread", "-ldl")
        super().__init__(live.crash(program, *arguments, core=folder / "core"))
        self.packed = compress("zstd", self.data)
        self.expected = self.report()


@pytest.fixture(scope="module")
def scattered(tmp_path_factory):
    sample = Scattered(tmp_path_factory.mktemp("scattered"))
    assert sum({"park", "<signal>", "interrupted"} <= set(names(thread)) for thread in sample.expected["threads"]) == 12
    assert sample.expected["warnings"] == []
    yield sample
    sample.core.unlink()


@pytest.fixture
def spool(tmp_path, monkeypatch):
    if shutil.disk_usage(tmp_path).free < 1200 * MIB:
        pytest.skip("the spool leaves the last GiB of a disk free")
    (tmp_path / "spool").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "spool"))
    return tmp_path / "spool"


@pytest.fixture(params=["no folder", "file size limit"])
def no_spool(request, monkeypatch):
    """Options for a run that can write no spool."""
    if request.param == "file size limit":
        return limited(resource.RLIMIT_FSIZE, 4096)
    monkeypatch.setenv("TMPDIR", "/nonexistent")
    return {}


def test_stacks_deep_in_a_heap(scattered, spool):
    assert scattered.from_file(scattered.packed) == scattered.expected
    assert scattered.from_pipe(scattered.packed) == scattered.expected
    assert list(spool.iterdir()) == []


def test_a_file_needs_no_spool(scattered, no_spool):
    assert scattered.from_file(scattered.packed, **no_spool) == scattered.expected


def test_a_pipe_without_a_spool_warns_of_what_it_missed(scattered, no_spool):
    report = scattered.from_pipe(scattered.packed, **no_spool)

    assert warning_codes(report) == ["page-dropped"]
    assert "temporary file" in report["warnings"][0]["message"]
    assert len(report["threads"]) == 13
    assert "memory-missing" in {thread["end"] for thread in report["threads"]}


def test_a_pipe_without_a_spool_is_silent_if_it_missed_nothing(tmp_path, no_spool):
    sample = Sample.recorded(tmp_path)
    core = sample.elf()
    core.segments.insert(0, elf.Segment(0x10000000, 24 * MIB, b"heap" * 6 * MIB))

    assert sample.from_pipe(core.write(Path("large")).read_bytes(), **no_spool) == sample.report()


def test_a_stack_deeper_than_its_window(tmp_path, spool):
    deep = Scattered(tmp_path, "deep")

    assert names(deep.expected["threads"][0]).count("descend") == 601
    assert deep.from_file(deep.packed) == deep.expected
    assert deep.from_pipe(deep.packed) == deep.expected
    deep.core.unlink()


def test_a_link_map_deep_in_a_heap(scattered, spool):
    core = scattered.elf()
    core.notes.remove(core.note(elf.NT_FILE))
    unlisted = core.write(Path("unlisted"))
    expected, packed = scattered.report(unlisted), compress("zstd", unlisted.read_bytes())
    unlisted.unlink()

    assert "libm.so.6" in [Path(module["path"]).name for module in expected["modules"]]
    assert scattered.from_file(packed) == expected
    assert scattered.from_pipe(packed) == expected


def test_slimming_reads_dropped_pages(scattered, spool):
    expected = inquest("slim", scattered.core, "-o", "-").stdout

    assert inquest("slim", write("packed", scattered.packed), "-o", "-").stdout == expected
    assert inquest("slim", "-", "-o", "-", input=scattered.packed).stdout == expected
    assert scattered.from_file(expected) == scattered.expected
    assert len(expected) < 2 * MIB


def test_the_spool_is_unlinked_private_and_sparse(tmp_path, spool):
    sample = Sample.recorded(tmp_path)
    core = sample.elf()
    core.segments.insert(0, elf.Segment(0x10000000, 32 * MIB, b"heap".ljust(64 << 10, b"\0") * 512))
    data = core.write(Path("large")).read_bytes()

    with sample.start() as process:
        process.stdin.write(data[:30 * MIB])
        process.stdin.flush()
        files = [link.stat() for link in Path(f"/proc/{process.pid}/fd").iterdir()
                 if os.readlink(link).startswith(str(spool))]
        output, _ = process.communicate(data[30 * MIB:])

    assert [(file.st_nlink, stat.S_IMODE(file.st_mode)) for file in files] == [(0, 0o600)]
    assert 0 < files[0].st_blocks * 512 < 4 * MIB < files[0].st_size
    assert json.loads(output) == sample.report()
