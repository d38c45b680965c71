"""Whatever is done to a core or its files, the result is a valid report or one clear line.

Under a sanitizer these tests show that there is no leak, too.
"""
import json
import random
import shutil
from pathlib import Path

import pytest
from support import elf, live, recorded
from support.packing import COMPRESSORS, apport, compress
from support.program import PROGRAMS, analyze, check_report, inquest, warning_codes
from support.sample_core import Sample, write

ROUNDS = 16
EXTREMES = [b"\0" * 8, b"\xff" * 8, b"\xff\xff\xff\x7f", b"\0\0\0\x80", b"\1\0\0\0"]


def outcome(sample, data, piped):
    """A report, or the line that refuses one."""
    done = inquest("analyze", "--json", "-" if piped else write("damaged", data), *sample.options, status=None,
                   input=data if piped else b"")
    if done.returncode == 0:
        return check_report(json.loads(done.stdout.decode("utf-8")))
    lines = done.stderr.decode().splitlines()
    assert (done.returncode, len(lines), done.stdout) == (1, 1, b"")
    assert "died" not in lines[0] and "out of memory" not in lines[0]
    return lines[0]


def damage(data, chance, places):
    """Overwrites a few of the places, with random bytes or with extreme numbers."""
    changed = bytearray(data)
    for place in chance.choices(places, k=chance.choice([1, 4, 16])):
        new = chance.choice([*EXTREMES, *(chance.randbytes(1) for _ in EXTREMES)])
        changed[place:place + len(new)] = new
    return bytes(changed[:len(data)])


def places_in_use(data):
    """Most of a core is zeros that nothing reads."""
    return [place for start in range(0, len(data), 64) if any(data[start:start + 64])
            for place in range(start, start + 64)]


@pytest.mark.parametrize("arch", recorded.ARCHES)
def test_a_core_cut_at_any_length_says_so(tmp_path, arch):
    sample, chance = Sample.recorded(tmp_path, arch), random.Random(arch)
    data, first = sample.data, min(segment.offset for segment in sample.elf().segments)
    lengths = [chance.randrange(1, limit) for limit in (5, 64, 600, 1200, first, first, len(data), len(data))]

    for index, length in enumerate([*lengths, first, len(data) - 1]):
        result = outcome(sample, data[:length], piped=index % 2)
        assert "truncated" in (result if isinstance(result, str) else warning_codes(result)), length
        assert isinstance(result, dict) or length < first


@pytest.mark.parametrize("arch", recorded.ARCHES)
def test_a_core_with_bytes_changed(tmp_path, arch):
    sample, chance = Sample.recorded(tmp_path, arch, "signal"), random.Random(arch)
    data = sample.data
    regions = [range(1500), places_in_use(data)]
    reports = 0

    for index in range(ROUNDS):
        changed = damage(data, chance, regions[index % 2])
        result = outcome(sample, changed, piped=index % 4 < 2)
        if isinstance(result, dict):
            reports += 1
            slim = inquest("slim", "-", *sample.options, "-o", "-", input=changed).stdout
            assert len(sample.from_pipe(slim)["threads"]) == len(result["threads"])
    assert reports >= ROUNDS // 2


@pytest.mark.parametrize("tool", [*COMPRESSORS, "apport"])
def test_a_packed_core_cut_or_changed_never_passes_for_whole(tmp_path, tool):
    sample, chance = Sample.recorded(tmp_path), random.Random(tool)
    expected = sample.report()
    packed = apport(compress("gzip", sample.data)) if tool == "apport" else compress(tool, sample.data)

    for index in range(ROUNDS // 2):
        cut = packed[:chance.randrange(300, len(packed))]
        result = outcome(sample, cut, piped=index % 2)
        assert result == expected or "truncated" in (result if isinstance(result, str) else warning_codes(result))
        result = outcome(sample, damage(packed, chance, range(len(packed))), piped=index % 2)
        assert result == expected or isinstance(result, str) or \
            {"damaged-stream", "truncated"} & set(warning_codes(result))


@pytest.mark.parametrize("arch", recorded.ARCHES)
def test_a_program_cut_or_changed(tmp_path, arch):
    sample, chance = Sample.recorded(tmp_path, arch, "frames-gcc"), random.Random(arch)
    program = sample.options[1] / "opt/fixtures/frames-gcc"
    data, expected = program.read_bytes(), sample.report()
    places = places_in_use(data)

    for index in range(ROUNDS):
        program.write_bytes(damage(data, chance, places) if index % 8 else data[:chance.randrange(len(data))])
        assert sample.report()["threads"][0]["registers"] == expected["threads"][0]["registers"]


@pytest.mark.parametrize("compression", ["none", "zlib"])
def test_a_debug_file_with_bytes_changed(tmp_path, compression):
    program = live.build(PROGRAMS / "secrets.c", tmp_path / "secrets", "-g", "-O2", "-pthread", "-ldl",
                         "-Wl,--build-id")
    live.run("objcopy", "--only-keep-debug", f"--compress-debug-sections={compression}", program, "secrets.debug")
    live.run("objcopy", "--strip-all", "--add-gnu-debuglink=secrets.debug", program)
    inquest("slim", live.crash(program), "-o", "slim")
    # A root of its own spares each run the C library's debug file.
    root = tmp_path / "root"
    for module in analyze("slim")["modules"]:
        if Path(module["path"]).is_file():
            (root / module["path"][1:]).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(module["path"], root / module["path"][1:])
    debug, data = root / str(program.with_suffix(".debug"))[1:], Path("secrets.debug").read_bytes()
    chance, places = random.Random(compression), range(elf.Elf(data).section(".debug_info").offset, len(data))

    def pcs(contents):
        debug.write_bytes(contents)
        return {frame.get("pc") for frame in analyze("slim", "--sysroot", root)["threads"][0]["frames"]}

    expected = pcs(data)
    for _ in range(ROUNDS):
        assert pcs(damage(data, chance, places)) == expected
