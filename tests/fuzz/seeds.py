"""Writes first inputs for each fuzz target, from the fixtures: seeds.py FOLDER."""
import contextlib
import json
import random
import shutil
import struct
import sys
import tempfile
from pathlib import Path

from support import elf, java, live, packing, recorded
from support.program import PROGRAMS, ROOT, inquest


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


def history(fixture, program):
    return locator(fixture, program)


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
    program = Path("service").resolve()
    live.run("go", "build", "-buildvcs=false", "-o", program, "./service", cwd=ROOT / "tests/cli/programs/go")
    for bug in "again", "unlock", "send":
        yield f"go-{bug}", live.crash(program, bug, "3", environment={"GOTRACEBACK": "crash"},
                                      handled=["SIGSEGV", "SIGURG"])
    for way in "discarded", "baseline", "refuse":
        yield f"node-{way}", live.crash(shutil.which("node"), "--allow-natives-syntax", "--abort-on-uncaught-exception",
                                        ROOT / "tests/cli/programs/node/app.js", way)
    java.compile_java(ROOT / "tests/cli/programs/java/shop/Till.java", ".")
    library = java.build_jni(ROOT / "tests/cli/programs/java/till.c", "libtill.so")
    yield "java", live.crash(java.java(), *java.SMALL, "-Xmx16m", "-Xbatch", f"-XX:ErrorFile={Path.cwd()}/error",
                             "-cp", Path.cwd(), "shop.Till", library, "compiled", handled=["SIGSEGV"])


def write_runtimes(folder):
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for name, core in runtime_crashes():
            inquest("slim", core, "-o", folder / name)


def sample_crashes(folder):
    """Programs and their cores: C on each architecture, then C++ and Rust on this one."""
    for fixture in recorded.of_case("threads") + recorded.of_case("frames-clang"):
        yield fixture.program, fixture.packed
    for source, compiler, flags in ("globals.cc", "g++", "-std=c++17"), ("globals.cc", "clang++", "-std=c++17 -O2"), \
            ("globals.rs", "rustc", "-Copt-level=1"):
        if shutil.which(compiler):
            program = live.build(PROGRAMS / "globals" / source, folder / compiler, "-g", *flags.split(),
                                 compiler=compiler)
            yield program, live.crash(program, core=folder / "core")


def values(program, core):
    """The start of each section that describes variables, and the crashed thread's stack."""
    sections = map(elf.Elf(program.read_bytes()).section, [".debug_info", ".debug_abbrev", ".debug_loclists"])
    for section in filter(None, sections):
        yield struct.pack("<BI", 1, section.offset) + section.data[:32 << 10]
    report = json.loads(inquest("analyze", "--json", core, "--executable", program).stdout)
    registers = report["threads"][0]["registers"]
    pointer = next((int(registers[name], 16) for name in ("sp", "rsp") if name in registers), None)
    if pointer:
        stack = elf.Elf(core.read_bytes()).segment_at(pointer)
        start = pointer - stack.address
        yield struct.pack("<BI", 0, stack.offset + start) + stack.data[start:start + 1024]


def location(*_):
    """On the stack, in pieces, an entry value, a typed register, an implicit pointer and thread-local storage."""
    for code in "9160", "509304519304", "a301559f", "a5112a9f", "a02a00000000", "0e08000000000000009b":
        for frame in range(4):
            yield bytes([frame, frame]) + bytes.fromhex(code)


def write_samples(corpus):
    samples = corpus.parent / "samples"
    for folder in samples, corpus / "values", corpus / "location":
        folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        for number, (program, core) in enumerate(sample_crashes(Path(scratch))):
            slim = samples / f"{number}.core"
            slim.unlink(missing_ok=True)
            inquest("slim", "--values", core, "--executable", program, "-o", slim)
            shutil.copy(program, samples / f"{number}.program")
            for target in values, location:
                for index, seed in enumerate(target(program, slim)):
                    (corpus / target.__name__ / f"{number}-{index}").write_bytes(bytes([number]) + seed)


def main(corpus):
    write_runtimes(corpus.resolve() / "runtimes")
    write_samples(corpus)
    for target in (notes, segments, stream, link_map, cfi, expression, exidx, locator, history, apport, line_table,
                   submission):
        folder = corpus / target.__name__
        folder.mkdir(parents=True, exist_ok=True)
        for fixture in recorded.ALL:
            for index, seed in enumerate(target(fixture, elf.Elf(fixture.program.read_bytes()))):
                (folder / f"{fixture}-{index}").write_bytes(seed)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
