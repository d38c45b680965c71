"""Cores that are laid out in unusual ways, and the limits on what is read."""
import os
import random
import resource
import struct
import zlib
from dataclasses import replace
from pathlib import Path

import pytest
from support import elf, live, recorded
from support.packing import compress
from support.program import PROGRAMS, analyze, inquest, names, warning_codes
from support.sample_core import MIB, Sample, caps_memory, limited, refusal, write

CHANGED = Path("changed")


@pytest.fixture
def sample(tmp_path):
    return Sample.recorded(tmp_path)


def without_id(report):
    """The id is a hash of the notes."""
    return {**report, "id": None}


def with_claim(core, segment, size):
    """The bytes of a core whose last segment claims `size` bytes, none of which are there yet."""
    core.segments.append(segment)
    data = bytearray(core.write(CHANGED).read_bytes())
    header = core.pack_segment(segment)
    at = data.index(header)
    data[at:at + len(header)] = core.pack_segment(replace(segment, size=size, hole=size - len(segment.data)))
    return bytes(data)


@pytest.mark.parametrize("arch, notes_last", [("x86_64", False), ("x86_64", True), ("arm", False), ("s390x", False)])
def test_over_65535_segments(tmp_path, arch, notes_last):
    sample = Sample.recorded(tmp_path, arch)
    expected, core = sample.report(), sample.elf()
    core.segments[:0] = [elf.Segment(0x40000000 + 8192 * index, 4096, b"page") for index in range(70000)]
    data = core.write(CHANGED, notes_last).read_bytes()

    assert sample.from_file(data) == expected
    assert sample.from_file(compress("zstd", data)) == expected
    assert sample.from_pipe(data) == expected
    if not notes_last:
        assert sample.from_pipe(data, env={**os.environ, "TMPDIR": "/nonexistent"}) == expected
        assert warning_codes(sample.from_pipe(data[:-5000])) == ["truncated"]

    inquest("slim", CHANGED, *sample.options, "-o", "slim")
    assert sample.quick_report("slim") == expected
    assert f"65535 ({len(elf.Elf(Path('slim').read_bytes()).segments) + 2})" in live.run("readelf", "-h", "slim")


@pytest.mark.parametrize("arch", recorded.ARCHES)
def test_segments_in_any_order(tmp_path, arch):
    sample = Sample.recorded(tmp_path, arch, "signal")
    core = sample.elf()
    random.Random(arch).shuffle(core.segments)
    data = core.write(CHANGED, notes_last=True).read_bytes()

    assert sample.from_file(data) == sample.from_pipe(data) == sample.quick_report()


@pytest.mark.parametrize("arch, page_size", [("x86_64", 4096), ("loongarch64", 16384)])
def test_a_page_size_that_is_lost_or_absurd(tmp_path, arch, page_size):
    sample = Sample.recorded(tmp_path, arch)
    expected, core = sample.report(), sample.elf()
    vector, entry = core.note(elf.NT_AUXV), core.pack("WW", elf.AT_PAGESZ, page_size)
    assert entry in vector.body

    for claimed in 0, 3, 1 << 62:
        core = sample.elf()
        core.notes[core.notes.index(vector)] = vector._replace(
            body=vector.body.replace(entry, core.pack("WW", elf.AT_PAGESZ, claimed)))
        assert sample.quick_report(core.write(CHANGED))["threads"] == expected["threads"]


def test_segments_that_are_not_whole_pages(sample):
    expected, core = sample.report(), sample.elf()
    stack = core.segment_at(int(expected["threads"][0]["registers"]["sp"], 16))
    core.segments.remove(stack)
    for start in reversed(range(0, stack.size, 1001)):
        piece = stack.data[start:start + 1001]
        core.segments.append(elf.Segment(stack.address + start, len(piece), piece))

    assert sample.quick_report(core.write(CHANGED)) == expected


def test_never_a_neighbours_bytes(sample):
    """The bytes that the stack has lost still follow it in the file, as another segment's."""
    expected, core = sample.report()["threads"][0], sample.elf()
    sp = int(expected["registers"]["sp"], 16)
    stack = core.segment_at(sp)
    stack.data, lost = stack.data[:sp - stack.address], stack.data[sp - stack.address:]
    core.segments.insert(core.segments.index(stack) + 1, elf.Segment(0x10000000, len(lost), lost))
    data = core.write(CHANGED).read_bytes()

    for report in sample.from_file(data), sample.from_pipe(data):
        thread = report["threads"][0]
        assert thread["end"] == "memory-missing"
        assert thread["frames"] == [frame for frame in expected["frames"] if frame["trust"] == "context"]


def test_unknown_notes_are_skipped(sample):
    core = sample.elf()
    core.notes[1:1] = [elf.Note(b"CORE", 0x7777, b"odd"), elf.Note(b"VENDOR", elf.NT_PRSTATUS, bytes(336)),
                       elf.Note(b"LINUX", 0x999, b""), elf.Note(b"GDB", 0xFF000000, b"x" * 200001)]

    assert without_id(sample.report(core.write(CHANGED))) == without_id(sample.report())


def test_a_long_list_of_files(sample):
    core, count = sample.elf(), 20000
    note = core.note(elf.NT_FILE)
    known, page_size = core.unpack("WW", note.body)
    starts = range(0x10000000, 0x10000000 + 4096 * count, 4096)
    core.notes[core.notes.index(note)] = note._replace(body=b"".join((
        core.pack("WW", known + count, page_size), *(core.pack("WWW", start, start + 4096, 1) for start in starts),
        note.body[16:16 + 24 * known], b"/var/data\0" * count, note.body[16 + 24 * known:])))
    core.segments += [elf.Segment(start, 4096, flags=elf.PF_R) for start in starts]

    assert without_id(sample.report(core.write(CHANGED))) == without_id(sample.report())


def test_a_damaged_thread_costs_no_other(sample):
    core = sample.elf()
    last = [note for note in core.notes if note.type == elf.NT_PRSTATUS][-1]
    core.notes[core.notes.index(last)] = last._replace(body=last.body[:100])

    report = sample.report(core.write(CHANGED))

    assert warning_codes(report) == ["damaged-notes"]
    assert report["threads"] == sample.report()["threads"][:-1]


def test_notes_are_read_once_however_many_headers_name_them(sample):
    core = sample.elf()
    core.segments += [elf.Segment(0, 0, type=0)] * 1000
    data = core.write(CHANGED).read_bytes()

    assert sample.from_file(data.replace(core.pack_segment(core.segments[-1]), data[64:120])) == sample.report()


@pytest.mark.parametrize("kind", ["fifo", "device", "folder"])
def test_something_else_at_a_modules_or_debug_files_path(tmp_path, kind):
    put = {"fifo": os.mkfifo, "device": lambda path: os.symlink("/dev/zero", path), "folder": os.mkdir}[kind]
    program = live.build(PROGRAMS / "secrets.c", tmp_path / "secrets", "-g", "-pthread", "-ldl")
    live.run("objcopy", "--only-keep-debug", program, "secrets.debug")
    live.run("objcopy", "--strip-debug", "--add-gnu-debuglink=secrets.debug", program)
    core = live.crash(program)

    for path, status in (Path("secrets.debug"), "symbols"), (program, "missing"):
        path.unlink()
        put(path)
        modules = analyze(core, "--search", tmp_path, timeout=20)["modules"]
        assert [module["status"] for module in modules if module["path"] == str(program)] == [status]


def test_a_sparse_terabyte(sample):
    core = sample.elf()
    core.segments.insert(0, elf.Segment(1 << 44, 1 << 40, hole=1 << 40))
    try:
        core.write(CHANGED)
    except OSError:
        pytest.skip("this file system has no files so large")

    assert sample.report(CHANGED, timeout=20) == sample.report()
    CHANGED.unlink()


@caps_memory
@pytest.mark.parametrize("filler, route", [(b"\0", "from_pipe"), (b"A", "from_file")])
def test_a_decompression_bomb_under_a_memory_cap(sample, filler, route):
    head = with_claim(sample.elf(), elf.Segment(1 << 44, 4, b"heap"), 2048 * MIB)
    bomb = compress("zstd", head) + compress("zstd", filler * 16 * MIB) * 128

    assert len(bomb) < MIB
    assert getattr(sample, route)(bomb, **limited(resource.RLIMIT_AS, 160 * MIB)) == sample.report()


@caps_memory
@pytest.mark.parametrize("kind", [0x7777, elf.NT_FILE])
def test_a_bomb_in_a_note(sample, kind):
    core = sample.elf()
    note = elf.Segment(0, 0, core.pack("III", 5, 512 * MIB, kind) + b"CORE\0\0\0\0", type=elf.PT_NOTE)
    bomb = compress("zstd", with_claim(core, note, 512 * MIB + 20)) + compress("zstd", bytes(16 * MIB)) * 32

    report = sample.from_file(bomb, **limited(resource.RLIMIT_AS, 160 * MIB))

    assert report["threads"] == sample.report()["threads"]
    assert warning_codes(report) == (["damaged-notes"] if kind == elf.NT_FILE else [])


def test_endless_bytes_after_the_core(sample):
    bomb = compress("zstd", sample.data) + compress("zstd", bytes(16 * MIB)) * 16384

    assert names(sample.from_file(bomb, timeout=20)["threads"][0]) == names(sample.report()["threads"][0])


def test_the_limit_on_size(sample):
    data = with_claim(sample.elf(), elf.Segment(1 << 50, 4, b"heap"), 17 << 40)

    assert refusal(write("large", data)) == "this core claims to be larger than the limit of 16 TiB"


def test_the_limit_on_segments(sample):
    core = sample.elf()
    entries = compress("zstd", core.pack_segment(elf.Segment(0, 0)) * 65536)

    assert refusal(write("many", compress("zstd", core.pack_header(elf.PN_XNUM)) + entries * 65)) == \
        "this core has more segments than the limit of 4194304"


def test_the_limit_on_threads(tmp_path):
    core = Sample.recorded(tmp_path, "i386").elf()
    threads = core.pack_note(core.note(elf.NT_PRSTATUS)) * 16384
    notes = elf.Segment(0, 0, type=elf.PT_NOTE, offset=84, hole=65 * len(threads))
    head = core.pack_header(1) + core.pack_segment(notes)

    assert refusal(write("many", compress("zstd", head) + compress("zstd", threads) * 65)) == \
        "this core has more threads than the limit of 1048576"


def with_xz_dictionary(packed, log):
    """Changes the size in the first block's header, which follows the 12 bytes of the stream's."""
    size = 4 * packed[12]
    header = bytearray(packed[12:12 + size])
    header[header.index(b"\x21\x01") + 2] = 2 * (log - 12)
    return packed[:12] + header + struct.pack("<I", zlib.crc32(header)) + packed[16 + size:]


@pytest.mark.parametrize("tool", ["zstd", "xz"])
def test_the_limit_on_a_compression_window(sample, tool):
    def packed(log):
        if tool == "xz":
            return with_xz_dictionary(compress("xz", sample.data), log)
        data = compress("zstd", sample.data)
        return data[:5] + bytes([(log - 10) << 3]) + data[6:]

    assert sample.from_file(packed(31)) == sample.report()
    assert refusal(write("wide", packed(32))) == \
        f"its {tool} stream needs a window larger than the limit of 2048 MiB"
