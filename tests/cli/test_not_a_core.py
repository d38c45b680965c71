"""A file that is no core gets one line that says what it is."""
import io
import struct
import tarfile
from pathlib import Path

import pytest
from support import elf, recorded
from support.packing import compress
from support.sample_core import refusal, write

FIXTURE = recorded.Recorded("x86_64", "threads")


def changed_core(**fields):
    core = elf.Elf(FIXTURE.core_bytes())
    vars(core).update(fields)
    return core.write(Path("changed")).read_bytes()


def vmcore(*notes):
    memory = elf.Segment(0xFFFF888000000000, 4096, bytes(4096), physical_address=0x1000000)
    return changed_core(notes=[elf.Note(b"CORE", elf.NT_PRSTATUS, bytes(336)), *notes], segments=[memory])


def tar():
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as members:
        members.add(FIXTURE.packed, "core.zst")
    return archive.getvalue()


FILES = {
    "an empty file": lambda: b"",
    "a text file": lambda: "Segmentation fault (core dumped) \N{EM DASH} again\n".encode(),
    "a script": lambda: b"#!/bin/sh\n",
    "data of an unknown kind": lambda: bytes(5000),
    "an executable, not": FIXTURE.program.read_bytes,
    "an executable or shared library": recorded.Recorded("s390x", "signal").program.read_bytes,
    "a tar archive": tar,
    "a minidump": lambda: b"MDMP\x93\xa7" + bytes(26),
    "a Mach-O core": lambda: struct.pack("<8I", 0xFEEDFACF, 0x100000C, 0, 4, 0, 0, 0, 0),
    "a Mach-O program": lambda: struct.pack(">7I", 0xFEEDFACE, 18, 0, 2, 0, 0, 0),
    "a kernel vmcore": vmcore,
    "a kernel vmcore, not the core dump of a process": lambda: vmcore(elf.Note(b"VMCOREINFO", 0, b"OSRELEASE=6.1\n")),
    "a kernel vmcore, not the core dump of a Linux process": lambda: b"KDUMP   " + bytes(100),
    "a core from an unknown architecture (ELF machine 9999)": lambda: changed_core(machine=9999),
    "a core from 64-bit little-endian MIPS, an unsupported": lambda: changed_core(machine=8),
    "a core from FreeBSD": lambda: changed_core(notes=[elf.Note(b"FreeBSD", elf.NT_PRPSINFO, bytes(120))]),
}


@pytest.mark.parametrize("description", FILES)
def test_it_is_named_however_it_arrives(description):
    data = FILES[description]()

    line = refusal(write("file", data))

    assert line.startswith(f"this is {description}")
    assert refusal("-", input=data) == line
    assert refusal(write("file.gz", compress("gzip", data))) == line


def test_a_folder(tmp_path):
    assert refusal(tmp_path) == "this is a folder, not a core dump; 'inquest batch' reads the cores in one"


def test_no_such_file(tmp_path):
    assert refusal(tmp_path / "absent") == "cannot open it: No such file or directory"


def test_an_endless_device():
    assert refusal("/dev/zero") == "this is data of an unknown kind, not a core dump"


def test_a_core_without_threads():
    assert refusal(write("file", changed_core(notes=[]))) == "this core holds no thread's registers"
