"""What batch reads, what it names as a failure, and what it may pass over."""
import gzip
import io
import json
import os
import random
import resource
import shutil
import socket
import subprocess
import tempfile
import zipfile
from pathlib import Path

import pytest
from support import live
from support.packing import compress
from support.program import BUILD, SANITIZED, analyze, inquest
from support.batching import CORE, FIXTURE, NOISE, OTHER, SEARCH, batch, by_tool, failures, found, tar, write

TITLE = "null-dereference in item_price"


def zipped(*members, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, content in members:
            archive.writestr(name, content)
    return data.getvalue()


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 0x40]) + data[at + 1:]


COMPRESSIONS = {
    "lz4 -l": lambda data: compress("lz4", data, "-l"),
    "lz4 -l, joined": lambda data: compress("lz4", data[:999], "-l") + compress("lz4", data[999:], "-l"),
    "lz4 after a skippable frame": lambda data: b"\x5a\x2a\x4d\x18\3\0\0\0abc" + compress("lz4", data),
    "pzstd": lambda data: compress("pzstd", data),
    "zstd --long=31": lambda data: compress("zstd", data, "--long=31"),
    "lzma": lambda data: compress("xz", data, "--format=lzma", "-1"),
    "twice": lambda data: compress("zstd", gzip.compress(data)),
}


@pytest.mark.parametrize("form", COMPRESSIONS)
def test_a_core_or_a_tar_in_any_compression(form):
    summary = batch(write("one", COMPRESSIONS[form](CORE)), write("many", COMPRESSIONS[form](tar(("a", CORE)))))
    assert found(summary) == {"one": TITLE, "many:a": TITLE}
    assert analyze("one", *SEARCH) == analyze(FIXTURE.packed, *SEARCH)


@pytest.mark.parametrize("command", [
    "7z a made.7z a.core", "cpio -o -H newc <list >made", "cpio -o -H odc <list >made", "cpio -o -H bin <list >made",
    "ar rc made a.core", "tar --format=v7 -cf made a.core", "zip - a.core | cat >made",
])
def test_each_kind_of_archive_plain_compressed_and_nested(command):
    data = by_tool(command)
    summary = batch(write("x", data), write("y", gzip.compress(data)), write("z", zipped(("in", data))))
    assert found(summary) == {"x:a.core": TITLE, "y:a.core": TITLE, "z:in:a.core": TITLE}


def test_tars_that_were_joined():
    assert list(found(batch(write("x", tar(("a", CORE)) + tar(("b", CORE)))))) == ["x:a", "x:b"]


def test_a_large_core_deep_in_archives_is_rewound():
    padded = CORE + NOISE * 5
    data = gzip.compress(tar(("log", b"hi\n"), ("t", tar(("a", padded), ("t", tar(("b", padded)))))), 1)
    assert found(batch(write("x", data))) == {"x:t:a": TITLE, "x:t:t:b": TITLE}


def test_the_limit_on_nesting():
    data = CORE
    for _ in range(4):
        data = zipped(("z", data))
    assert found(batch(write("x", data))) == {"x:z:z:z:z": TITLE}
    assert failures(batch(write("x", zipped(("z", data))), status=1)) == {
        "x:z": "its archives are nested deeper than the limit of 4"}


def test_a_wide_bomb_is_refused():
    data = bytes(1 << 20)
    for _ in range(3):
        data = zipped(*((str(number), data) for number in range(40)))
    assert "more than the limit of 256 MiB" in failures(batch(write("x", zipped(("z", data))), status=1))["x:z"]


def stored_gzip_with_bad_register():
    data = gzip.compress(tar(("a", CORE), ("pad", NOISE)), 0)
    return flipped(data, data.index(b"CORE\0") + 8 + 112 + 16 * 8)


UNREAD = {
    "core.1234": (lambda: b"", "named like a core, but is an empty file"),
    "app.core": (lambda: b"<html>Sign in</html>\n", "named like a core, but is a text file"),
    "core.app.0.1f.77.1700000000.zst": (lambda: bytes(4096), "named like a core"),
    "core.gz": (lambda: gzip.compress(b""), "named like a core"),
    "cores.tar.gz": (lambda: b"Not Found\n", "named like an archive"),
    "cores.tar.gz.ab": (lambda: NOISE, "named like an archive"),
    "x.zst": (lambda: NOISE, "named like a compressed file"),
    "first part": (lambda: gzip.compress(tar(("n", NOISE), ("a", CORE)))[:200_000], "truncated"),
    "cut in the first header": (lambda: gzip.compress(tar(("a", CORE)), 0)[:100], "truncated"),
    "cut between members": (lambda: tar(("n", b"hi\n"), ("a", CORE))[:1024], "truncated"),
    "cut in a log": (lambda: tar(("n", b"hi\n" * 99_999), ("a", CORE))[:200_000], "truncated"),
    "cut in the checksum": (lambda: gzip.compress(tar(("a", CORE)))[:-6], "truncated"),
    "cut zip": (lambda: zipped(("n", NOISE), ("a", CORE))[:100_000], "truncated"),
    "cut 7z": (lambda: by_tool("7z a made.7z a.core")[:-20], "7-Zip archive that cannot be read"),
    "cut stack": (lambda: CORE[:len(CORE) // 8], "truncated"),
    "cut report": (lambda: json.dumps(analyze(FIXTURE.packed)).encode()[:40], "ends early"),
    "bad gzip checksum": (stored_gzip_with_bad_register, "gzip stream is damaged"),
    "bad zip checksum": (lambda: flipped(zipped(("a", CORE), method=zipfile.ZIP_STORED), 9000), "CRC"),
    "bad magic in a zip": (lambda: flipped(zipped(("a", CORE + NOISE), method=zipfile.ZIP_STORED), 32), "CRC"),
    "bad magic in gzip": (lambda: flipped(gzip.compress(CORE + NOISE, 0), 16), "gzip stream is damaged"),
    "bad bzip2": (lambda: flipped(compress("bzip2", CORE), 16), "bzip2 stream is damaged"),
    "encrypted zip": (lambda: by_tool("zip -P secret made.zip a.core"), "encrypted"),
    "encrypted 7z": (lambda: by_tool("7z a -psecret made.7z a.core"), "encrypted"),
    "encrypted names": (lambda: by_tool("7z a -psecret -mhe made.7z a.core"), "encrypted"),
    "lzop": (lambda: b"\x89LZO\0\r\n\x1a\n" + NOISE, "lzop"),
    "five layers": (lambda: gzip.compress(gzip.compress(gzip.compress(gzip.compress(gzip.compress(CORE))))),
                    "than the limit of 4"),
    "fenced report": (lambda: b"```json\n" + json.dumps(analyze(FIXTURE.packed)).encode(), "not valid JSON"),
    "zeroed.zip": (lambda: bytes(4096), "named like an archive"),
    "wide text": (lambda: json.dumps(analyze(FIXTURE.packed)).encode("utf-16"), "UTF-16"),
}


@pytest.mark.parametrize("name", UNREAD)
def test_what_may_hold_a_core_and_was_not_read_fails(name):
    make, reason = UNREAD[name]
    data = make()

    for path in write(f"loose/{name}", data), write("outer", tar((name, data))):
        named = failures(batch(path, status=1))
        assert any(reason in error for error in named.values()), named
        assert all(name in failed for failed in named)
        assert batch(path, "--exclude", name)["failures"] == []


INNOCENT = {
    ".gitkeep": b"", "run.lock": b"", "core.c": b"int x;\n", "core.h": b"", "core.py": b"", "core.o": NOISE,
    "core.1234.log": b"it crashed\n", "core-2024.png": b"\x89PNG\r\n\x1a\n" + NOISE, "score.100": b"",
    "._a.core": NOISE,
    "core.5.gz": gzip.compress(b".TH core 5\n"), "core": b"#!/bin/sh\n", "program": FIXTURE.program.read_bytes(),
    "core-3.14.jar": zipped(("core/A.class", b"\xca\xfe\xba\xbe\0"), ("empty", b"")),
    "none.tar": tar(), "none.zip": zipped(),
    "x.tar.gz.sha256": b"00  x.tar.gz\n", "x.tar.gz.sig": NOISE, "app.js.br": NOISE, "disk.img": bytes(200_000) + NOISE,
    "mysql.log": b"070701 12:00:00 ready\n", "BZh.txt": b"BZh, he said\n",
    "open.log.gz": gzip.compress(b"line\n" * 999)[:-8],
    "app.crash": b"ProblemType: Crash\nTraceback: none\n", "windows.log": "[1] fine\n".encode("utf-16"),
    "events.jsonl": b'{"schema":1,"id":"a"}\n' * 9999, "teams.json": b'{"schema":2,"groups":[{"name":"ops"}]}',
    "settings.json": b'{"schema": "x", // a comment\n}', "list.json": b"[]", "big.json": b'{"a":[' + b"1," * 99_999,
}


def test_innocent_files_are_passed_over():
    for name, data in INNOCENT.items():
        write(f"files/{name}", data)
    write("files.tar", tar(*INNOCENT.items()))
    Path("files/null").symlink_to("/dev/null")
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("files/socket")

    summary = batch("files", "files.tar")
    assert (summary["groups"], summary["failures"], summary["passed_over"]) == ([], [], 2 * (len(INNOCENT) + 1) + 2)


def test_links_and_fifos():
    write("in/run-1/a", CORE)
    write("elsewhere/b", CORE)
    Path("in/latest").symlink_to("run-1")
    Path("in/away").symlink_to("../elsewhere")
    Path("in/dangling").symlink_to("nothing")
    os.mkfifo("in/fifo")

    assert list(failures(batch("in", status=1))) == ["in/away", "in/dangling", "in/fifo"]
    assert list(found(batch("in", "in/away", "--exclude=dangling", "--exclude=fifo"))) == ["in/away/b", "in/run-1/a"]


@pytest.mark.parametrize("command", ["tar -cf made a.core b.core c.core", "ls ?.core | cpio -o -H newc >made"])
def test_other_names_of_a_core_in_an_archive(command):
    live.need("cpio")
    os.link(write("a.core", CORE), "b.core")
    Path("c.core").symlink_to("a.core")
    subprocess.run(command, shell=True, check=True)
    assert list(found(batch("made")).values()) == [TITLE]


def test_a_folder_that_cannot_be_read():
    """Root reads any folder, so it runs copies of the programs as another user."""
    user = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        os.chmod(folder, 0o755)
        for program in "inquest", "inquest-batch":
            shutil.copy(BUILD / program, folder)
        Path(folder, "in/shut").mkdir(0, parents=True)
        Path(folder, "in").chmod(0o755)
        done = subprocess.run(["./inquest", "batch", "--json", "in"], cwd=folder, capture_output=True, check=False,
                              **user)

    assert (done.returncode, failures(json.loads(done.stdout))) == (1, {"in/shut": "Permission denied"})


def test_exclusions_are_listed_and_match_whole_names():
    for name in "build/old/a", "build/older/a", "build/a.tmp":
        write(name, CORE)
    write("build/t", tar(("old/deep/a", CORE), ("new/a", CORE), ("z", zipped(("b.tmp", CORE)))))
    summary = batch(Path("build").resolve(), "--exclude=old/", "--exclude=*.tmp", "--exclude", Path.cwd().name)

    assert [path.split("/build/")[1] for path in found(summary)] == ["older/a", "t:new/a"]
    assert [entry["path"].split("/build/")[1] for entry in summary["excluded"]] == [
        "a.tmp", "old", "t:old/deep/a", "t:z:b.tmp"]


def test_damage_gives_one_result_for_any_workers_and_shards():
    chance = random.Random(7)
    members = [("a", CORE), ("n", NOISE[:9999]), ("in", zipped(("b", OTHER), ("log", b"hi\n"))), ("c", OTHER),
               ("x", b"")]
    for number in range(24):
        data = [tar(*members), gzip.compress(tar(*members), 1), zipped(*members)][number % 3]
        at = chance.randrange(300, len(data) - 11_000)
        write(f"in/{number}", data[:at] if number % 2 else flipped(data, at))
    whole = batch("in", "-j1", "--exclude=x", status=1)

    assert {path.split(":")[0] for path in failures(whole)} >= {f"in/{n}" for n in range(24) if n % 2 or n % 3 == 1}
    assert batch("in", "-j4", "--exclude=x", status=1) == whole
    parts = [write(f"{n}.json", json.dumps(batch("in", "--exclude=x", f"--shard={n}/3", status=1)).encode())
             for n in (1, 2, 3)]
    assert batch(*parts, status=1) == whole


GATHERINGS = {
    "lines": lambda reports: "".join(json.dumps(report) + "\r\n" for report in reports),
    "joined": lambda reports: "".join("\ufeff" + json.dumps(report, indent=1, sort_keys=True) for report in reports),
    "array": lambda reports: json.dumps(reports, indent=2),
}


@pytest.mark.parametrize("form", GATHERINGS)
def test_several_reports_in_one_file(form):
    reports = [analyze(write("a", core), *SEARCH) for core in (CORE, OTHER)]
    data = GATHERINGS[form](reports).encode()

    assert [group["count"] for group in batch(write("all", data), "--out=out")["groups"]] == [1, 1]
    assert len(os.listdir("out")) == 2
    for done in inquest("analyze", "--json", "all"), inquest("analyze", "--json", "-", input=gzip.compress(data)):
        assert [json.loads(line) for line in done.stdout.splitlines()] == reports
    mixed = batch(write("all", GATHERINGS[form]([{"note": 1}, *reports]).encode()), status=1)
    assert len(mixed["groups"]) == 2 and failures(mixed)["all"].startswith("document 1 of 3")


def test_json_past_the_limit_is_refused_unread():
    os.truncate(write("huge", b'{"schema":1,"id":"'), 1100 << 20)
    assert b"limit of 1024 MiB" in inquest("analyze", "huge", status=1).stderr


@pytest.mark.skipif(SANITIZED, reason="AddressSanitizer needs terabytes of address space")
def test_a_lack_of_memory_is_named():
    write("big", b'{"schema":1,"id":"x","threads":[' + b"{}," * 2_000_000 + b"{}]}")
    done = inquest("batch", "--json", "big", status=1,
                   preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (200 << 20, 200 << 20)))
    assert b"out of memory" in done.stderr and list(failures(json.loads(done.stdout))) == ["big"]


def test_two_members_of_one_name_keep_a_report_each():
    write("x", tar(("core", CORE), ("core", OTHER)))
    assert batch("x", "--out=out") == batch("x", "--out=out") == batch("x")
    assert len(os.listdir("out")) == 2


@pytest.mark.parametrize("supply", ["option", "search folder", "sysroot"])
def test_a_second_run_with_the_missing_files_is_a_fresh_run(supply):
    def run(*options):
        return json.loads(inquest("batch", "--json", "--sysroot=root", "--search=found", "a", *options).stdout)

    write("a", CORE)
    for folder in "root", "found":
        Path(folder).mkdir()
    first = run("--out=out")
    executable = first["groups"][0]["example"]["process"]["executable"]
    place = Path({"option": "program", "search folder": "found/program", "sysroot": f"root{executable}"}[supply])
    place.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(FIXTURE.program, place)
    options = ["--executable=program"] * (supply == "option")

    assert run("--out=out", *options) == run(*options) != first
    place.unlink()
    assert run("--out=out") == first
