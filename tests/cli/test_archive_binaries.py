"""Binaries in archives, beside a core or in --search; archives through a pipe; and copies of one core."""
import gzip
import json
import lzma
import os
import random
import shutil
import subprocess
import types
from pathlib import Path

import pytest
from support import live
from support.batching import CORE, NOISE, OTHER, batch, failures, tar, write
from support.mock_server import MockServer
from support.program import INQUEST, analyze, inquest, warning_codes

TITLE = "null-dereference in price"
SOURCE = """
#include <stddef.h>
__attribute__((noinline)) static int price(volatile int *goods) { return *goods; }
int main(void) { return price(NULL) + 1; }
"""


def made(folder, *flags):
    """Two crashes of a stripped program, of which nothing is left on the disk."""
    folder.mkdir()
    (folder / "shop.c").write_text(SOURCE)
    program, debug = folder / "shop", folder / "shop.debug"
    live.build(folder / "shop.c", program, "-g", *flags)
    live.run("objcopy", "--only-keep-debug", program, debug)
    live.run("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", program)
    cores = [Path(live.crash(program, core=str(folder / name))).read_bytes() for name in ("one", "two")]
    shop = types.SimpleNamespace(core=cores[0], second=cores[1], binary=program.read_bytes(), debug=debug.read_bytes(),
                                 dwo=[(path.name, path.read_bytes()) for path in folder.glob("*.dwo")])
    shutil.rmtree(folder)
    return shop


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return made(tmp_path_factory.mktemp("archived") / "shop")


def summary(*arguments, status=0, **options):
    return json.loads(inquest("batch", "--json", *arguments, status=status, **options).stdout)


def top_frames(result):
    return {core: (frame.get("function"), frame.get("line")) for group in result["groups"] for core in group["cores"]
            for frame in group["example"]["threads"][0]["frames"][:1]}


def ar(*members):
    return b"!<arch>\n" + b"".join(
        b"%-16s%-12d%-6d%-6d%-8s%-10d`\n" % (name, 0, 0, 0, b"100644", len(data)) + data + b"\n" * (len(data) % 2)
        for name, data in members)


def deb(*members):
    return ar((b"debian-binary", b"2.0\n"), (b"control.tar.gz", gzip.compress(tar(("./control", b"Package: shop\n")))),
              (b"data.tar.xz", lzma.compress(tar(*members), preset=0)))


def rpm(*members):
    """A lead, two empty headers and a compressed cpio archive."""
    payload = b""
    for number, (name, data) in enumerate([*members, ("TRAILER!!!", b"")]):
        fields = [number + 1, 0o100755, 0, 0, 1, 0, len(data), 0, 0, 0, 0, len(name) + 1, 0]
        payload += b"070701" + b"%08x" * 13 % tuple(fields) + name.encode() + b"\0"
        payload += bytes(-len(payload) % 4) + data + bytes(-len(data) % 4)
    return b"\xed\xab\xee\xdb\3".ljust(96, b"\0") + b"\x8e\xad\xe8\1".ljust(16, b"\0") * 2 + gzip.compress(payload, 1)


def test_binaries_are_used_wherever_they_come(shop):
    members = [("cores/one", shop.core), ("two.gz", gzip.compress(shop.second, 1)), ("bin/renamed", shop.binary),
               ("debug.ddeb", deb(("./usr/lib/debug/x.debug.gz", gzip.compress(shop.debug)))), ("notes", b"text\n")]
    outputs = set()
    for seed in range(8):
        random.Random(seed).shuffle(members)
        write("a.tgz", gzip.compress(tar(*members), 1))
        result = summary("a.tgz", "-j", 1 + seed % 3)
        assert top_frames(result) == {"a.tgz:cores/one": ("price", 3), "a.tgz:two.gz": ("price", 3)}
        outputs.add(json.dumps(result))
    assert len(outputs) == 1
    for number in 1, 2, 3:
        write(f"shard{number}", json.dumps(summary("a.tgz", "--shard", f"{number}/3")).encode())
    assert summary("shard1", "shard2", "shard3") == result


@pytest.mark.parametrize("flags", [["-Wl,--build-id=none"], ["-gsplit-dwarf"]])
def test_files_that_are_found_by_name(tmp_path, flags):
    other = made(tmp_path / "built", *flags)
    inner = tar(("core", other.core))
    write("a.tar", tar(("inner.tar", inner), ("x/shop", other.binary), ("shop.debug", other.debug), *other.dwo))
    assert top_frames(summary("a.tar")) == {"a.tar:inner.tar:core": ("price", 3)}


def test_one_archives_binaries_do_not_reach_other_cores(shop):
    write("in/a.tar", tar(("shop", shop.binary), ("shop.debug", shop.debug), ("core", shop.core)))
    for name, data in ("in/b.core", shop.second), ("in/b.tar", tar(("core", shop.second))):
        write(name, data)
        assert sorted(function or "" for function, _ in top_frames(summary("in", "-j1")).values()) == ["", "price"]
        os.remove(name)


def test_only_the_final_report_is_saved_and_sent(shop):
    write("a.tar", tar(("core", shop.core), ("shop", shop.binary), ("shop.debug", shop.debug)))
    with MockServer() as server:
        first = summary("a.tar", "--out", "out", "--upload", server.url)
        assert [sent.json["signature"]["title"] for sent in server.requests] == [TITLE]
    assert summary("a.tar", "--out", "out") == first
    assert [json.loads(path.read_text())["signature"]["title"] for path in Path("out").iterdir()] == [TITLE]


def test_an_archive_is_read_again_only_as_far_as_need_be(shop):
    def passes(*members):
        size = os.path.getsize(write("a.tgz", gzip.compress(tar(*members), 1)))
        counts = live.run("sh", "-c", f"{INQUEST} batch -j1 a.tgz >/dev/null; cat /proc/$$/io")
        return int(counts.split()[1]) / size

    bulk = [(f"noise{number}", NOISE) for number in range(40)]
    core, binary = ("core", shop.core), ("shop", shop.binary)
    unrelated = ("true", Path(shutil.which("true")).read_bytes())
    alone = passes(*bulk, core)
    assert passes(binary, *bulk, core) < alone + 0.3 and passes(*bulk, core, unrelated) < alone + 0.3
    assert passes(core, *bulk, binary) < alone + 0.5
    assert passes(*bulk, core, ("again", shop.second), binary) < alone + 1.5


def test_binaries_that_cannot_be_kept_are_mentioned(shop):
    write("a.tar", tar(("core", shop.core), ("shop", shop.binary)))
    write("b.tar", tar(("core", OTHER)))
    groups = summary("a.tar", "b.tar", env=os.environ | {"TMPDIR": "/nonexistent"})["groups"]
    assert {g["cores"][0]: "unreadable-file" in warning_codes(g["example"]) for g in groups} == {
        "a.tar:core": True, "b.tar:core": False}


def test_search_takes_archives_and_packages(shop):
    write("core", shop.core)
    binary, debug = ("./usr/bin/shop", shop.binary), ("./usr/lib/debug/shop.debug", shop.debug)
    write("shop.deb", deb(binary))
    write("shop.ddeb", deb(debug))
    write("shop.rpm", rpm(binary, debug))
    write("shop.tgz", gzip.compress(tar(binary, debug)))
    for paths in ["shop.deb", "shop.ddeb"], ["shop.rpm"], ["shop.tgz"], ["shop.deb", write("plain.debug", shop.debug)]:
        search = [f"--search={path}" for path in paths]
        assert analyze("core", *search)["signature"]["title"] == TITLE
    assert top_frames(summary("core", "--search", "shop.rpm")) == {"core": ("price", 3)}
    assert b"shop.c:3" in inquest("lookup", "core", "price", "--search", "shop.rpm").stdout
    assert b"shop.deb:data.tar.xz:./usr/bin/shop: taken" in inquest("core", "--verbose", "--search", "shop.deb").stderr
    os.chmod(write("shop", shop.binary), 0o755)
    assert TITLE.encode() in inquest("run", "--search", "shop.ddeb", "./shop", status=139).stderr


def test_a_saved_report_is_made_again_when_a_searched_archive_changes(shop):
    write("core", shop.core)
    for members, function in ([("shop", shop.binary)], None), ([("shop", shop.binary), ("d", shop.debug)], "price"):
        write("a.tar", tar(*members))
        assert top_frames(summary("core", "--search", "a.tar", "--out", "out"))["core"][0] == function


def test_a_search_archive_that_is_of_no_use_is_named(shop):
    write("core", CORE)
    for name, data in ("cut.deb", deb(("shop", shop.binary))[:400]), ("notes.txt", b"text\n"), ("noise.rpm", NOISE):
        assert f"--search {name}".encode() in inquest("core", "--search", write(name, data), status=1).stderr
    assert b"holds no binary" in inquest("core", "--search", write("docs.deb", deb(("README", b"text\n")))).stderr


def test_the_main_program_does_not_load_libarchive():
    assert b"libarchive" not in subprocess.check_output(["readelf", "-d", INQUEST])


def test_an_archive_through_a_pipe(shop):
    data = gzip.compress(tar(("core", shop.core), ("shop", shop.binary), ("shop.debug", shop.debug)), 1)
    assert top_frames(summary("-", "-", input=data)) == {"-:core": ("price", 3)}
    assert "truncated" in failures(summary("-", input=data[:-200], status=1))["-"]
    assert failures(summary("-", input=b"", status=1)) == {"-": "nothing came through it"}
    assert "TMPDIR" in failures(summary("-", input=data, status=1, env=os.environ | {"TMPDIR": "/nonexistent"}))["-"]


def test_copies_count_once_and_crashes_twice(shop):
    recorded = "in/z/core.shop.0.0123456789abcdef0123456789abcdef.7.1767225600000000"
    write("in/bundle.tar", tar(("core", shop.core), ("other", shop.second), ("shop", shop.binary), ("d", shop.debug)))
    write("in/a.core", shop.core)
    write("in/b.xz", lzma.compress(shop.core, preset=0))
    write(recorded, shop.core)
    result = summary("in")
    (group,) = result["groups"]
    assert (group["signature"]["title"], group["count"], group["first_seen"]) == (TITLE, 2, 1767225600)
    assert group["cores"] == ["in/bundle.tar:core", "in/bundle.tar:other"]
    assert group["copies"] == [{"path": path, "id": group["ids"][0]} for path in ("in/a.core", "in/b.xz", recorded)]
    assert inquest("batch", "in").stdout.splitlines()[-1].startswith(b"2 crashes in 1 group; 3 copies not counted")
    for number in 1, 2, 3:
        write(f"shard{number}", json.dumps(summary("in", "--shard", f"{number}/3")).encode())
    assert summary("shard1", "shard2", "shard3") == result


def test_the_copy_with_a_record_stands_for_the_crash():
    recorded = write("core.shop.0.0123456789abcdef0123456789abcdef.7.1767225600000000", CORE)
    (group,) = batch(write("a.core", CORE), recorded)["groups"]
    assert (group["cores"], group["last_seen"], group["example"]["time"]) == ([recorded], 1767225600, 1767225600)
