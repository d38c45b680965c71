"""Inputs that look whole or harmless to batch and are not, and look-alikes that are."""
import gzip
import os

import pytest
from support.batching import CORE, NOISE, OTHER, batch, by_tool, failures, found, tar, write


def test_each_crash_that_had_a_path_keeps_its_report():
    for core, count in (CORE, 1), (CORE, 1), (OTHER, 2), (OTHER, 2):
        batch(write("core", core), "--out=out")
        assert len(os.listdir("out")) == count
    batch(write("core", CORE), "--out=out")
    assert [group["count"] for group in batch("out")["groups"]] == [1, 1]


def test_names_that_only_resemble_those_of_cores():
    text = b"hello\n"
    innocent = {"org.eclipse.core": text, "Dockerfile.core": text, "syslog.2.gz": b"", "messages-20240101.xz": b""}
    suspect = {"app.core": text, "org.gnome.Shell.core": b"", "core.2.gz": b"", "dump.zst": b"", "syslog.3.gz": NOISE}
    for name, data in (innocent | suspect).items():
        write(f"in/{name}", data)
    assert set(failures(batch("in", status=1))) == {f"in/{name}" for name in suspect}


def image_with(offset, mark):
    return bytes(offset) + mark + bytes(200_000)


@pytest.mark.parametrize("make", [
    lambda: by_tool("mkfs.ext4 -q made 2M"), lambda: image_with(0, b"QFI\xfb"), lambda: image_with(510, b"\x55\xaa"),
    lambda: image_with(0x10040, b"_BHRfS_M"),
], ids=["ext4", "qcow2", "mbr", "btrfs"])
def test_a_disk_image_is_a_failure_whatever_its_name(make, monkeypatch):
    monkeypatch.setenv("PATH", os.environ["PATH"] + ":/usr/sbin")
    data = make()
    named = failures(batch(write("x", data), write("y", gzip.compress(tar(("in", data)))), status=1))
    assert list(named) == ["x", "y:in"] and all("image, which inquest cannot open" in why for why in named.values())


def test_data_that_has_a_short_mark_by_chance_is_no_image():
    summary = batch(write("x", NOISE[:1080] + b"\x53\xef" + NOISE), write("y", NOISE[:510] + b"\x55\xaa" + NOISE),
                    write("z", b"conectix made virtual machines\n"))

    assert (summary["passed_over"], summary["failures"]) == (3, [])


def iso():
    return by_tool("bsdtar --format=iso9660 --options=!pad -s /a.core/dump/ -cf made a.core")


def deb():
    write("debian-binary", b"2.0\n")
    write("control.tar", tar(("control", b"Package: x\n")))
    write("data.tar.gz", gzip.compress(tar(("dump", CORE))))
    return by_tool("ar rc made debian-binary control.tar data.tar.gz")


@pytest.mark.parametrize("make", [iso, deb])
def test_an_archive_that_is_cut_anywhere_fails(make):
    data = make()
    write("README.deb", b"Use dpkg\n")
    assert len(found(batch(write("whole", data), write("packed", gzip.compress(data)), "README.deb"))) == 2
    sizes = [0, 1, 7, 30, 72, 100, 10372, 10400, 32768, 34816, 40960, 50000, 60000, len(data) // 2]
    names = {write(f"in/{size}.{make.__name__}", data[:size]) for size in sizes if size < len(data)}
    assert {path.split(":")[0] for path in failures(batch("in", status=1))} == names


@pytest.mark.parametrize("make", [
    lambda: CORE, lambda: tar(("dump", CORE)), lambda: tar(("log", b"line\n" * 99_999), ("dump", CORE)), iso,
], ids=["core", "tar", "tar with a log first", "iso"])
def test_a_download_that_ends_in_zeros_fails(make):
    data = make()
    names = {write(f"in/{tenths}", data[:len(data) * tenths // 10].ljust(len(data), b"\0")) for tenths in (1, 3, 5, 7)}
    assert {path.split(":")[0] for path in failures(batch("in", status=1))} == names


@pytest.mark.parametrize("blocks", [1, 20, 64, 126, 2048])
def test_the_padding_of_a_tar_is_no_failure(blocks):
    write("zeros", bytes(300_000))
    assert list(found(batch(write("x", by_tool(f"tar -b {blocks} -cf made a.core zeros"))))) == ["x:a.core"]


def test_a_core_whose_zeros_start_anywhere_in_its_headers_or_notes_fails():
    names = {write(f"in/{size}", CORE[:size].ljust(len(CORE), b"\0")) for size in range(64, 9000, 37)}
    assert set(failures(batch("in", status=1))) == names
