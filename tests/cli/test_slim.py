"""inquest slim."""
import os
import pty
import re
import resource
import signal
import stat
import subprocess
from pathlib import Path

import pytest
from support import elf, live, recorded
from support.packing import apport, compress
from support.program import INQUEST, PROGRAMS, inquest, names
from support.sample_core import MIB, Sample, write

ARGUMENTS = ["first-argument", "x" * 100, "LAST=argument"]
# The filler keeps the secrets from being the last strings that the C library had in its registers.
ENVIRONMENT = {"FIRST": "." * 70 + "first-secret" + "." * 70, "UNSET": "." * 70 + "unset-secret" + "." * 70,
               "LONG": "." * 70 + "long-secret" * 2000 + "." * 70, "LAST": "." * 70 + "last-secret" + "." * 70}


def slim(sample, core=None, **options):
    return inquest("slim", core or sample.core, *sample.options, "-o", "-", **options).stdout


def check_with_readelf(core):
    live.need("readelf")
    done = subprocess.run(["readelf", "-hlnW", core], capture_output=True, text=True, errors="replace", check=True)
    assert done.stderr == "" and "CORE (Core file)" in done.stdout and "NT_PRSTATUS" in done.stdout


@pytest.fixture
def sample(tmp_path):
    return Sample.recorded(tmp_path)


@pytest.mark.parametrize("fixture", recorded.ALL, ids=str)
def test_a_recorded_core_gives_the_same_report(fixture, tmp_path):
    sample = Sample.recorded(tmp_path, fixture.arch, fixture.case)
    small = write("slim", slim(sample))
    everything = Sample(sample.core, (*sample.options, "--all-registers"))

    assert everything.quick_report(small) == everything.quick_report()
    assert small.stat().st_size < min(150000, sample.core.stat().st_size)
    assert slim(sample, small) == small.read_bytes()
    check_with_readelf(small)


@pytest.mark.parametrize("flags, by_gdb", [("-pie", False), ("-pie", True), ("-static", False)])
def test_a_live_core(tmp_path, flags, by_gdb):
    program = live.build(PROGRAMS / "secrets.c", tmp_path / "secrets", "-g", "-fpie", "-pthread", "-ldl", flags)
    sample = Sample(live.crash(program, *ARGUMENTS, environment=ENVIRONMENT, by_gdb=by_gdb))
    small = write("slim", slim(sample))
    report, view = sample.report(), live.gdb_view(program, sample.core)

    assert {"on_alarm", "<signal>", "...", "main"} <= set(names(report["threads"][0]))
    assert sample.quick_report(small) == report
    assert small.stat().st_size < MIB
    assert slim(sample, small) == small.read_bytes()
    check_with_readelf(small)

    assert sum(" recurse " in line for line in view) == 1501 and sum(" park " in line for line in view) == 3
    assert any("libm.so.6" in line for line in view)
    assert live.gdb_view(program, small) == view

    def secrets(core):
        memory = b"".join(segment.data for segment in elf.Elf(core.read_bytes()).segments)
        return set(re.findall(rb"(first|unset|long|last|set|data|heap)-secret", memory))

    assert len(secrets(sample.core)) == 7
    assert secrets(small) == set()
    assert "\0".join([str(program), *ARGUMENTS, ""]).encode() in small.read_bytes()


def test_from_any_input(sample):
    expected, packed = slim(sample), compress("zstd", sample.data)

    assert slim(sample, write("packed", packed)) == expected
    assert slim(sample, write("crash", apport(packed))) == expected
    assert slim(sample, "-", input=sample.data) == expected
    assert slim(sample, "-", input=packed) == expected


def test_without_the_program_at_hand(sample, tmp_path):
    (tmp_path / "empty").mkdir()

    done = inquest("slim", sample.core, "--sysroot", "empty", "-o", "slim")

    assert b"/opt/fixtures/threads" in done.stderr
    assert sample.report("slim") == sample.report()


def test_a_truncated_core(sample):
    cut = write("cut", sample.data[:-20000])

    done = inquest("slim", cut, *sample.options, "-o", "slim")

    assert b"truncated" in done.stderr
    assert sample.report("slim") == sample.report(cut)
    check_with_readelf("slim")


def test_the_output_is_private(sample):
    write("old", b"").chmod(0o666)

    for output in "new", "old":
        inquest("slim", sample.core, *sample.options, "-o", output, umask=0)
        assert stat.S_IMODE(os.stat(output).st_mode) == 0o600
        assert Path(output).read_bytes() == slim(sample)


def test_it_never_overwrites_its_input(sample):
    original = sample.data
    os.link(sample.core, "hard")
    os.symlink(sample.core, "soft")

    for source, output in (sample.core, sample.core), (sample.core, "hard"), (sample.core, "soft"), ("soft", "hard"):
        assert b"the output is the input" in inquest("slim", source, "-o", output, status=1).stderr
    with sample.core.open("rb") as file:
        assert b"the output is the input" in inquest("slim", "-", "-o", sample.core, status=1, stdin=file).stderr
    with sample.core.open("r+b") as file:
        assert subprocess.run([INQUEST, "slim", sample.core, "-o", "-"], stdout=file, check=False).returncode == 1
    assert sample.data == original


def test_a_failed_write_leaves_nothing(sample, tmp_path):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (8192, 8192))

    (tmp_path / "out").mkdir()

    done = inquest("slim", sample.core, *sample.options, "-o", "out/slim", status=1, preexec_fn=limit_files)

    assert b"File too large" in done.stderr
    assert os.listdir("out") == []


def test_not_to_a_terminal(sample):
    terminal, device = pty.openpty()

    done = inquest("slim", sample.core, *sample.options, "-o", os.ttyname(device), status=1)
    os.close(terminal)
    os.close(device)

    assert b"not for a terminal" in done.stderr
