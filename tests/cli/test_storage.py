"""The same report, however the core is stored and however it arrives."""
import json
import os
import random
import subprocess
import time

import pytest
from support import live
from support.packing import COMPRESSORS, apport, compress
from support.program import PROGRAMS, names, warning_codes
from support.sample_core import Sample, refusal, write


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    return Sample.recorded(tmp_path_factory.mktemp("sample"))


@pytest.fixture(scope="module")
def expected(sample):
    report = sample.report()
    assert report["warnings"] == []
    return report


def frames(tool, data, count=4):
    size = len(data) // count + 1
    return [compress(tool, data[start:start + size]) for start in range(0, len(data), size)]


@pytest.mark.parametrize("tool", [*COMPRESSORS, "pzstd"])
def test_compression_is_told_by_content(sample, expected, tool):
    packed = compress(tool, sample.data)

    assert sample.quick_report(write("core.txt", packed)) == expected
    assert sample.from_pipe(packed) == expected


def test_a_plain_core_with_a_misleading_name(sample, expected):
    assert sample.quick_report(write("core.zst", sample.data)) == expected


@pytest.mark.parametrize("tool", COMPRESSORS)
def test_several_frames_with_and_without_padding(sample, expected, tool):
    parts = [compress(tool, b""), *frames(tool, sample.data), b""]

    assert sample.from_file(b"".join(parts)) == expected
    assert sample.from_file(bytes(512).join(parts)) == expected


@pytest.mark.parametrize("inner, outer", [("zstd", "gzip"), ("xz", "xz"), ("lz4", "bzip2")])
def test_compressed_twice(sample, expected, inner, outer):
    assert sample.from_file(compress(outer, compress(inner, sample.data))) == expected


@pytest.mark.parametrize("tool", [None, "zstd"])
def test_standard_input_and_fifo(sample, expected, tool):
    stored = write("stored", compress(tool, sample.data) if tool else sample.data)
    os.mkfifo("fifo")

    assert sample.from_pipe(stored.read_bytes()) == expected
    assert sample.quick_report("/dev/stdin", input=stored.read_bytes()) == expected
    with stored.open("rb") as file:
        assert sample.quick_report("-", stdin=file) == expected
    with subprocess.Popen(["cp", stored, "fifo"]) as writer:
        assert sample.quick_report("fifo") == expected
    assert writer.returncode == 0


def test_a_pipe_that_trickles_and_does_not_block(sample, expected):
    packed = compress("xz", sample.data)
    reading, writing = os.pipe()
    os.set_blocking(reading, False)

    with sample.start(stdin=reading) as process, open(writing, "wb", buffering=0) as pipe:
        os.close(reading)
        for piece in packed[:1], packed[1:3], packed[3:40], packed[40:]:
            time.sleep(0.03)
            pipe.write(piece)
        pipe.close()
        assert json.load(process.stdout) == expected


@pytest.mark.parametrize("tool", ["gzip", "zstd", "zlib"])
@pytest.mark.parametrize("line_size", [50, 1 << 20])
def test_apport(sample, expected, tool, line_size):
    crash = apport(compress(tool, sample.data), line_size)

    assert sample.from_file(crash) == expected
    assert sample.from_pipe(crash) == expected


@pytest.mark.parametrize("change", {
    "crlf": lambda crash: crash.replace(b"\n", b"\r\n"),
    "byte-order mark": lambda crash: b"\xef\xbb\xbf" + crash,
    "compressed": lambda crash: compress("xz", crash),
    "core last, no newline": lambda crash: crash[:crash.index(b"\nTitle")],
    "long field first": lambda crash: crash.replace(b"Signal:", b"Log: " + b"x" * 300000 + b"\nSignal:"),
    "other attachment": lambda crash: crash.replace(b"Signal:", b"Screenshot: base64\n H4sICAAAAAAC/w==\nSignal:"),
}.items(), ids=lambda change: change[0])
def test_apport_as_it_is_passed_around(sample, expected, change):
    assert sample.from_file(change[1](apport(compress("gzip", sample.data)))) == expected


@pytest.mark.parametrize("rest", [b"Traceback: none\n", b"CoreDump: base64\nTitle: stripped\n"])
def test_apport_without_a_core(rest):
    assert refusal(write("a.crash", b"ProblemType: Crash\n" + rest)) == \
        "this is an Apport report with no core dump in it"


def test_apport_cut_short_or_damaged(sample):
    crash = apport(compress("gzip", sample.data), 50)
    late = len(crash) - 400

    assert warning_codes(sample.from_file(crash[:late])) == ["truncated"]
    assert warning_codes(sample.from_file(crash[:late] + b"!!!!" + crash[late:])) == ["damaged-stream", "truncated"]


@pytest.mark.parametrize("tool", COMPRESSORS)
def test_a_stream_cut_short_is_a_truncated_core(sample, tool):
    parts = compress(tool, sample.data[:-20000]), compress(tool, sample.data[-20000:])
    cut = parts[0] + parts[1][:20]

    for report in sample.from_file(cut), sample.from_pipe(cut):
        assert warning_codes(report) == ["truncated"]
        assert report["threads"] == sample.from_file(sample.data[:-20000])["threads"]
    assert refusal(write("stub", parts[0][:10])) == f"it is truncated inside the first block of its {tool} stream"


@pytest.mark.parametrize("tool", COMPRESSORS)
def test_a_damaged_stream_warns(sample, expected, tool):
    """The damage is in bytes that do not compress, so that only a checksum can show it."""
    tail = bytearray(compress(tool, random.Random(1).randbytes(2000)))
    tail[1000] ^= 0xFF

    report = sample.from_file(compress(tool, sample.data) + tail)

    assert warning_codes(report) == ["damaged-stream"]
    assert tool in report["warnings"][0]["message"]
    assert report["threads"] == expected["threads"]


def test_a_core_from_gdb_whose_notes_come_last(tmp_path):
    program = live.build(PROGRAMS / "secrets.c", tmp_path / "secrets", "-g", "-pthread", "-ldl")
    sample = Sample(live.crash(program, by_gdb=True))
    expected, packed = sample.report(), compress("zstd", sample.data)

    assert names(expected["threads"][0]).count("main") == 1 and len(expected["threads"]) == 4
    assert sample.from_file(packed) == expected
    assert sample.from_pipe(packed) == expected
    assert sample.from_file(apport(packed)) == expected
