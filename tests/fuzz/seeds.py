"""Writes first inputs for each fuzz target, from the fixtures: seeds.py FOLDER."""
import contextlib
import random
import sys
import tempfile
from pathlib import Path

from support import elf, live, packing, recorded
from support.program import ROOT, inquest


def arch_byte(fixture):
    return bytes([recorded.ARCHES.index(fixture.arch)])


def notes(fixture, _):
    core = elf.Elf(fixture.core_bytes())
    yield arch_byte(fixture) + b"".join(core.pack_note(note) for note in core.notes[:12] if len(note.body) < 2000)


def segments(fixture, _):
    slim = inquest("slim", fixture.packed, "--executable", fixture.program, "-o", "-").stdout
    if len(slim) < 64 << 10:
        yield slim


def stream(fixture, _):
    yield random.Random(str(fixture)).randbytes(200)


def link_map(fixture, program):
    """A program and two libraries, of which the second has lost its header. Each takes two pages."""
    base, page, dt_debug = 0x10000, 512, 21
    program.type = elf.ET_DYN
    table = [elf.Segment(0, page, hole=page, flags=elf.PF_R | elf.PF_X),
             elf.Segment(page, page, hole=page, offset=page),
             elf.Segment(page, 32, hole=32, offset=page, type=elf.PT_DYNAMIC),
             elf.Segment(256, 32, hole=32, offset=256, type=elf.PT_GNU_EH_FRAME)]
    header = program.pack_header(len(table)) + b"".join(map(program.pack_segment, table))
    data, names = base + page, base + page + 320
    links = [data + 128, data + 192, data + 256]
    parts = {0: header, 2 * page: header, page: program.pack("WW", dt_debug, data + 64),
             page + 64: program.pack("WW", 1, links[0]), page + 321: f"/{fixture.arch}/{fixture.case}".encode()}
    for index, (link, after, before) in enumerate(zip(links, [*links[1:], 0], [0, *links])):
        bias = base + 2 * page * index
        parts[link - base] = program.pack("WWWWW", bias, names + bool(index), bias + page, after, before)
    memory = bytearray(5 * page + 1)
    for offset, part in parts.items():
        memory[offset:offset + len(part)] = part
    yield arch_byte(fixture) + memory


def cfi(fixture, program):
    header = program.section(".eh_frame_hdr")
    if header:
        segment = program.segment_at(header.address)
        yield arch_byte(fixture) + b"\0" + segment.data[header.address - segment.address:]
    for kind, name in (b"\1", ".eh_frame"), (b"\2", ".debug_frame"):
        if section := program.section(name):
            yield arch_byte(fixture) + kind + section.data


def expression(fixture, _):
    """The CFA in an x86-64 PLT, a register in a signal frame, and a loop."""
    for code in "770880003f1a3b2a332422", "77a00106", "35311c1228faff":
        yield arch_byte(fixture) + bytes.fromhex(code)


def exidx(_, program):
    if table := program.section(".ARM.exidx"):
        start = min(table.offset, (program.section(".ARM.extab") or table).offset)
        yield program.pack("HH", table.offset - start, len(table.data)) + \
            program.data[start:table.offset + len(table.data)]


def locator(fixture, program):
    text, size = program.section(".text").data, 256
    for start in range(0, len(text), size):
        yield arch_byte(fixture) + bytes([start // size % 8]) + program.pack("H", 100) + text[start:start + size]


def apport(fixture, _):
    if fixture.case == "threads":
        head = fixture.core_bytes()[:600]
        tool = [*packing.COMPRESSORS, "zlib"][recorded.ARCHES.index(fixture.arch) % 6]
        packed = packing.compress(tool, head)
        yield from (packed * 2, packing.apport(packed, 50), packing.compress("gzip", packing.apport(packed)))


def line_table(fixture, program):
    yield arch_byte(fixture) + program.section(".debug_line").data


def submission(fixture, _):
    if fixture.case == "threads":
        report = inquest("analyze", "--json", fixture.packed, "--executable", fixture.program).stdout
        yield from (report, packing.compress("gzip", report))


def runtime_crashes():
    """Yields a name, and a core of a managed runtime."""
    yield "python", live.crash("/usr/bin/python3", "-S", ROOT / "tests/cli/programs/python/shop.py", "give_up")


def write_runtimes(folder):
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for name, core in runtime_crashes():
            inquest("slim", core, "-o", folder / name)


def main(corpus):
    write_runtimes(corpus.resolve() / "runtimes")
    for target in notes, segments, stream, link_map, cfi, expression, exidx, locator, apport, line_table, submission:
        folder = corpus / target.__name__
        folder.mkdir(parents=True, exist_ok=True)
        for fixture in recorded.ALL:
            for index, seed in enumerate(target(fixture, elf.Elf(fixture.program.read_bytes()))):
                (folder / f"{fixture}-{index}").write_bytes(seed)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
