"""The index of a large debug file never changes an answer, and is made only when it pays."""
import contextlib
import fcntl
import json
import os
import random
import re
import shutil
import signal
import stat
import subprocess
from pathlib import Path

import pytest
from support import indexes, shop
from support.collector import eventually
from support.editing import Elf
from support.hook import as_root
from support.indexes import MEETINGS, build_shop, indexed_output, listed, package, settle
from support.live import crash, lacking, run
from support.mock_server import ClosedPort
from support.program import INQUEST, analyze, inquest, warning_codes

FOLDER = Path("xdg-cache/inquest")
BLOCK = 4096
PLANT = {
    "pump.h": "namespace plant { struct Pump { virtual void start(); long rate; int *gauge; }; Pump *buy(); }",
    "main.cc": '#include "pump.h"\nint main() { plant::Pump *pump = plant::buy(); return *pump->gauge; }',
    "pump.cc": '#include "pump.h"\nvoid plant::Pump::start() {}\nplant::Pump *plant::buy() { return new Pump(); }',
    "other.cc": "namespace garage { struct Pump { int *hose, *nozzle, *lever; } pump; }",
}


def assert_same(files, *arguments):
    expected = inquest(*arguments, "--no-cache").stdout

    assert indexed_output(*arguments) == (expected, set(files))
    return json.loads(expected)


class Shop:
    def __init__(self):
        self.program = build_shop()
        self.core = crash(self.program)
        self.debug_file = package(self.program)
        self.command = ["analyze", "--json", "--values", self.core]

    def make_index(self):
        assert indexes.make(FOLDER, self.debug_file)
        (path,) = listed(FOLDER)
        return path


@pytest.fixture
def packaged():
    return Shop()


@pytest.fixture
def indexing(monkeypatch):
    monkeypatch.delenv("INQUEST_INDEX_MIB")


@pytest.mark.parametrize("compiler, flags, method", [
    ("gcc", "-gdwarf-5", "zlib"), ("gcc", "-gdwarf-4 -fdebug-types-section", "zstd"), ("gcc", "-flto", "zlib"),
    ("gcc", "-gdwarf-5 -fdebug-types-section -gdwarf64", "zlib"), ("clang", "-gdwarf-5", "zlib"),
    ("gcc", "-gdwarf-5", "none"),
])
def test_the_report_is_the_same(compiler, flags, method):
    program = build_shop(*flags.split(), compiler=compiler)
    core = crash(program)

    assert indexes.make(FOLDER, package(program, method))
    report = assert_same(["shop.debug"], "analyze", "--json", "--values", core)
    shop.assert_complete(report)
    assert report["crash"]["fault"]["trail"]


def test_every_function_of_the_c_library_is_the_same():
    core = crash(shop.build())
    (libc,) = [module for module in analyze(core)["modules"] if "libc.so" in module["path"]]
    debug_file = Path(f"/usr/lib/debug/.build-id/{libc['build_id'][:2]}/{libc['build_id'][2:]}.debug")
    if not debug_file.exists():
        lacking("libc6-dbg")
    functions = [line.split() for line in run("nm", "-S", "--defined-only", debug_file).splitlines()]
    addresses = [hex(int(libc["start"], 16) + int(words[0], 16) + int(words[1], 16) // 2)
                 for words in functions if len(words) == 4 and words[2] in "tT"]

    assert indexes.make(FOLDER, debug_file)
    results = assert_same([debug_file.name], "lookup", "--json", core, *addresses)["results"]
    assert sum("line" in location for result in results for location in result["locations"][:1]) > 3000


@pytest.mark.parametrize("level, use_dwz", [("-O0", False), ("-O2", False), ("-O2", True)])
def test_a_class_that_another_unit_defines(level, use_dwz):
    """At -O2 its constructor leaves no symbol to show which unit that is."""
    for name, text in PLANT.items():
        Path(name).write_text(text)
    run("g++", "-c", "-g", "main.cc", "other.cc")
    run("g++", "-c", "-g", level, "pump.cc")
    program = indexes.link_padded(["main.o", "other.o", "pump.o"], compiler="g++", output="plant")
    core = crash(program)
    if use_dwz:
        run("dwz", "-m", Path("common.debug").resolve(), program, shutil.copy(program, "twin"))

    assert indexes.make(FOLDER, package(program))
    report = assert_same(["plant.debug"], "analyze", "--json", "--values", core)
    assert report["crash"]["fault"]["target"] == "*pump->gauge"


def test_it_is_made_at_the_third_meeting(packaged, indexing):
    for _ in range(MEETINGS):
        settle(FOLDER)
        assert listed(FOLDER) == []
        inquest(packaged.core, umask=0)
    settle(FOLDER)

    assert [stat.S_IMODE(path.stat().st_mode) for path in listed(FOLDER)] == [0o600]
    assert_same(["shop.debug"], *packaged.command)
    assert listed(FOLDER, "met") == []


@pytest.mark.parametrize("command", [["batch", "core"], ["run", "--", "./shop"], ["lookup", "core", "main"]],
                         ids=lambda command: command[0])
def test_other_commands_count(packaged, indexing, command):
    inquest(command[0], "--no-cache", *command[1:], status=None)
    assert listed(FOLDER, "met") == []

    inquest(*command, status=None)
    assert len(listed(FOLDER, "met")) == 1


def test_run_has_the_program_indexed_and_not_its_copy(indexing):
    build_shop()
    for _ in range(MEETINGS):
        inquest("run", "--", "./shop", status=None)
    settle(FOLDER)

    assert len(list(FOLDER.glob("*.inquest-met"))) == 1
    assert indexes.taken(inquest("run", "--verbose", "--", "./shop", status=None).stderr) == {"shop"}


def works_in(process, folder):
    with contextlib.suppress(OSError):
        return (process / "cwd").samefile(folder)


@contextlib.contextmanager
def held_up_maker(packaged):
    """Makers take turns by a lock on the folder. Yields the process id of one that is waiting for it."""
    FOLDER.mkdir(parents=True, mode=0o700)
    turn = os.open(FOLDER, os.O_RDONLY)
    fcntl.flock(turn, fcntl.LOCK_EX)
    for _ in range(MEETINGS):
        shop.assert_complete(analyze(packaged.core))
    (maker,) = [entry for entry in Path("/proc").glob("[0-9]*") if works_in(entry, FOLDER)]
    yield int(maker.name)
    os.close(turn)


def test_a_killed_maker_is_followed_by_another(packaged, indexing):
    with held_up_maker(packaged) as maker:
        os.kill(maker, signal.SIGKILL)
        settle(FOLDER)
    assert listed(FOLDER) == []

    for _ in range(MEETINGS):
        inquest(packaged.core)
    settle(FOLDER)
    assert_same(["shop.debug"], *packaged.command)


def test_no_file_appears_once_the_command_has_ended(packaged, indexing):
    """So a script can delete the cache at once."""
    with held_up_maker(packaged):
        before = set(FOLDER.iterdir()), FOLDER.stat().st_mtime_ns
    settle(FOLDER)

    assert listed(FOLDER) and (set(FOLDER.iterdir()), FOLDER.stat().st_mtime_ns) == before


def test_many_at_once(packaged, indexing):
    expected = inquest(*packaged.command, "--no-cache").stdout
    FOLDER.mkdir(parents=True, mode=0o700)
    makers = []
    for _ in range(4):
        with packaged.debug_file.open("rb") as file:
            makers.append(subprocess.Popen([indexes.MAKER, FOLDER, "100", "private"], stdin=file))
    readers = [subprocess.Popen([INQUEST, *packaged.command], stdout=subprocess.PIPE) for _ in range(12)]

    assert [reader.communicate()[0] for reader in readers] == [expected] * 12
    assert 0 in [maker.wait() for maker in makers]
    settle(FOLDER)
    assert len(listed(FOLDER)) == 1
    assert_same(["shop.debug"], *packaged.command)


def test_damage_changes_nothing(packaged):
    path = packaged.make_index()
    whole, expected = path.read_bytes(), inquest(*packaged.command, "--no-cache").stdout
    # Every block with more than padding in it, so every part and table.
    blocks = [at for at in range(0, len(whole), BLOCK) if whole[at:at + BLOCK].count(0x55) < BLOCK - 100]
    scrambled = [whole[:at] + random.Random(at).randbytes(BLOCK) + whole[at + BLOCK:] for at in blocks]

    for damaged in [b"", whole[:100], whole[:BLOCK], whole[:len(whole) // 2], whole[:-BLOCK], bytes(len(whole)),
                    whole[:BLOCK] + whole[2 * BLOCK:] + whole[BLOCK:2 * BLOCK],
                    whole.replace(b"item_price", b"item_prize"), *scrambled]:
        path.write_bytes(damaged)
        assert indexed_output(*packaged.command)[0] == expected


def test_damage_is_mended(packaged, indexing):
    path = packaged.make_index()
    whole = path.read_bytes()
    path.write_bytes(whole.replace(b"item_price", b"item_prize"))

    for _ in range(MEETINGS):
        inquest(*packaged.command)
    settle(FOLDER)
    assert path.read_bytes() == whole


def test_a_file_that_is_written_over(packaged):
    """The new one is like the old in size and in time."""
    packaged.make_index()
    before = packaged.debug_file.stat()
    packaged.debug_file.write_bytes(packaged.debug_file.read_bytes())
    eventually(lambda: os.utime(packaged.debug_file, ns=(before.st_atime_ns, before.st_mtime_ns)) or
               packaged.debug_file.stat().st_ctime_ns != before.st_ctime_ns)

    assert_same([], *packaged.command)


def test_another_builds_download_with_the_same_inode_size_and_time(monkeypatch):
    program = build_shop()
    core, old_id = crash(program), Elf(program).build_id
    download = shop.split_debug_file(program, f"downloads/{old_id}/debuginfo")
    monkeypatch.setenv("DEBUGINFOD_CACHE_PATH", str(download.parents[1]))
    new_id, before = old_id[::-1], download.stat()

    with ClosedPort() as port:
        monkeypatch.setenv("DEBUGINFOD_URLS", port.url)
        assert indexes.make(FOLDER, download)
        assert indexed_output("analyze", core)[1]
        for path in program, core, download:
            path.write_bytes(path.read_bytes().replace(bytes.fromhex(old_id), bytes.fromhex(new_id)))
        os.utime(download, ns=(before.st_atime_ns, before.st_mtime_ns))
        download.parent.rename(download.parent.with_name(new_id))
        output, taken = indexed_output("analyze", "--json", core)

    shop.assert_complete(json.loads(output))
    assert not taken


def test_one_that_another_version_made_is_replaced(packaged, indexing, monkeypatch):
    other, count = re.subn(rb"(?<=library sources )[0-9a-f]{64}", b"0" * 64, indexes.MAKER.read_bytes())
    assert count
    monkeypatch.setattr(indexes, "MAKER", Path(shutil.copy(indexes.MAKER, "other-maker")).resolve())
    indexes.MAKER.write_bytes(other)
    packaged.make_index()

    for _ in range(MEETINGS):
        assert_same([], *packaged.command)
    settle(FOLDER)
    assert_same(["shop.debug"], *packaged.command)


def test_a_damaged_debug_file_gets_none_and_is_reported_each_time(packaged):
    section, data = Elf(packaged.debug_file).section(".debug_info"), bytearray(packaged.debug_file.read_bytes())
    data[section["sh_offset"] + section["sh_size"] - 1] ^= 1
    packaged.debug_file.write_bytes(data)

    assert not indexes.make(FOLDER, packaged.debug_file)
    assert warning_codes(analyze(packaged.core)) == ["damaged-file"]


def test_small_files_and_split_dwarf_get_none():
    assert not indexes.make(FOLDER, shop.build())
    assert not indexes.make(FOLDER, build_shop("-gsplit-dwarf"))


@pytest.mark.parametrize("spoil", [
    lambda path: path.chmod(0o666), lambda path: path.parent.chmod(0o777),
    lambda path: path.symlink_to(path.rename("elsewhere").resolve()), lambda path: path.unlink() or os.mkfifo(path),
    pytest.param(lambda path: os.chown(path, 4321, 4321), marks=as_root),
    pytest.param(lambda path: [os.chown(each, 4321, 4321) for each in (path, path.parent)], marks=as_root),
], ids=["open file", "open folder", "link", "fifo", "another's file", "another's folder"])
def test_one_that_others_could_have_written_is_not_used(packaged, spoil):
    spoil(packaged.make_index())

    assert_same([], *packaged.command)


def test_the_limit(packaged):
    assert not indexes.make(FOLDER, packaged.debug_file, limit=2)

    for number in range(4):
        (FOLDER / f"{number}.inquest-index").write_bytes(bytes(1 << 20))
        os.utime(FOLDER / f"{number}.inquest-index", (1e9 + number, 1e9))
    assert indexes.make(FOLDER, packaged.debug_file, limit=6)
    assert sum(path.stat().st_size for path in listed(FOLDER)) <= 6 << 20
    assert (FOLDER / "3.inquest-index").exists() and not (FOLDER / "0.inquest-index").exists()
    assert_same(["shop.debug"], *packaged.command)


def test_a_wrong_limit_is_refused(monkeypatch):
    monkeypatch.setenv("INQUEST_INDEX_MIB", "4G")

    assert b"INQUEST_INDEX_MIB must be a whole number" in inquest("analyze", "core", status=1).stderr
