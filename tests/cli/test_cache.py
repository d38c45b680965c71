"""The names that are kept between runs never change an answer."""
import os
import random
import resource
import shutil
import stat
import subprocess
from pathlib import Path

import pytest
from support import shop
from support.editing import Elf
from support.live import build as build_file, crash, run
from support.program import INQUEST, PROGRAMS, analyze, inquest, warning_codes

FOLDER = Path("xdg-cache/inquest")
SAME_ID = "-Wl,--build-id=0x" + "5eed" * 10


def build(*flags, **options):
    """Static, so that it is the only module, and large enough to be cached."""
    return shop.build("-static", *flags, **options)


def kept():
    return {path: (path.stat().st_ino, path.read_bytes()) for path in FOLDER.iterdir()}


def answer(core, *arguments):
    """The report, which must be the same without the cache, with it, and with what that run has left in it."""
    report = analyze(core, "--no-cache", *arguments)
    assert analyze(core, *arguments) == report
    assert analyze(core, *arguments) == report
    return report


@pytest.fixture
def core():
    return crash(build())


def test_a_second_run_has_nothing_to_add(core):
    shop.assert_complete(answer(core))
    before = kept()
    (name,) = before

    assert name.name.startswith(shop.module_of(analyze(core))["build_id"])
    assert b"item_price" in before[name][1] and kept() == before

    inquest("lookup", core, "qsort")
    assert all(word in kept()[name][1] for word in [b"item_price", b"qsort"])


def test_what_marks_the_way_of_dying_is_kept():
    program = build_file(PROGRAMS / "dying.c", "dying", "-O2", "-g", "-static")

    for bug in ["load_index", "grow_table", "read_header", "check_name", "always_aborts"]:
        core = crash(program, bug)
        assert answer(core)["signature"]["title"].endswith(f" in {bug}")
        before = kept()
        analyze(core)
        assert kept() == before


@pytest.mark.parametrize("command", [["batch", "core"], ["run", "--", "./shop"], ["slim", "core", "-o", "slim"]],
                         ids=lambda command: command[0])
def test_other_commands_keep_names_unless_told_not_to(core, command):
    inquest(command[0], "--no-cache", *command[1:], status=None)
    assert not FOLDER.parent.exists()

    inquest(*command, status=None)
    assert [b"item_price" in contents for _, contents in kept().values()] == [True]


def test_damage_is_mended(core):
    expected = answer(core)
    ((path, (_, whole)),) = kept().items()
    chance = random.Random(8)
    flipped = [whole[:at] + bytes([whole[at] ^ 1 << chance.randrange(8)]) + whole[at + 1:]
               for at in chance.sample(range(len(whole)), 12)]

    for damaged in [b"", whole[:7], whole[:8], whole[:-1], whole + b"\0", whole * 2, bytes(len(whole)), bytes(3 << 20),
                    whole.replace(b"item_price", b"item_prize"), *flipped]:
        path.write_bytes(damaged)
        assert analyze(core) == expected
        assert path.read_bytes() == whole


@pytest.mark.parametrize("plant", [os.mkfifo, os.mkdir, lambda path: os.symlink(Path("other").resolve(), path)],
                         ids=["fifo", "folder", "link"])
def test_something_else_in_a_files_place(core, plant):
    expected = answer(core)
    (path,) = kept()
    path.unlink()
    plant(path)
    Path("other").write_text("not ours")

    assert answer(core) == expected
    assert Path("other").read_text() == "not ours" and list(FOLDER.iterdir()) == [path]


def test_debug_files_that_come_and_go():
    program = build()
    shutil.copy(program, "whole")
    run("strip", "--strip-debug", program)
    core = crash(program)
    Path("symbols").mkdir()
    without = answer(core, "--search", "symbols")

    run("objcopy", "--only-keep-debug", "whole", "symbols/shop.debug")
    shop.assert_complete(answer(core, "--search", "symbols"))
    assert answer(core) == without
    assert shop.frames(without, 3) == [(function, None, None, False) for function in shop.PHYSICAL]


@pytest.mark.parametrize("flags", [[], [SAME_ID]], ids=["own build-ids", "one build-id"])
def test_two_builds_at_one_path(flags):
    """The second is written over the first, and is like it in size and in time."""
    program = build(*flags)
    shop.assert_complete(answer(crash(program)))
    first = program.stat()

    program.write_bytes(build(*flags, "-Dline_total=line_TOTAL", output="second").read_bytes())
    os.utime(program, ns=(first.st_atime_ns, first.st_mtime_ns))
    assert program.stat().st_size == first.st_size
    assert shop.frames(answer(crash(program)))[1][0] == "line_TOTAL"


def test_a_supplement_that_comes_and_goes():
    program = build()
    shutil.copy(program, "twin")
    run("dwz", "-m", Path("common.debug").resolve(), program, "twin")
    core = crash(program)

    for _ in range(2):
        shop.assert_complete(answer(core))
        Path("common.debug").rename("away")
        assert warning_codes(answer(core)) == ["missing-debug-file"]
        Path("away").rename("common.debug")


def test_a_download_that_comes_and_goes(monkeypatch):
    program = build()
    shop.split_debug_file(program, f"server/buildid/{Elf(program).build_id}/debuginfo")
    core = crash(program)
    shop.assert_nameless(answer(core))

    monkeypatch.setenv("DEBUGINFOD_URLS", Path("server").resolve().as_uri())
    shop.assert_complete(answer(core))
    before = kept()
    shop.assert_complete(analyze(core))
    assert kept() == before

    monkeypatch.delenv("DEBUGINFOD_URLS")
    shop.assert_nameless(answer(core))


def test_a_dwo_file_that_comes_and_goes():
    core = crash(build("-gsplit-dwarf"))

    for _ in range(2):
        shop.assert_complete(answer(core))
        Path("cart.dwo").rename("away")
        assert warning_codes(answer(core)) == ["missing-debug-file"]
        Path("away").rename("cart.dwo")


def test_a_damaged_debug_file_is_reported_each_time():
    program = build("-gz=zlib")
    section = Elf(program).section(".debug_info")
    data = bytearray(program.read_bytes())
    data[section["sh_offset"] + section["sh_size"] - 1] ^= 1
    program.write_bytes(data)

    assert warning_codes(answer(crash(program))) == ["damaged-file"]


def test_many_writers_at_once(core):
    names = ["qsort", "malloc", "free", "abort", "exit", "getenv", "cart_total", "main"]
    commands = [[INQUEST, "lookup", core, name] for name in names] + [[INQUEST, "--json", core]] * 4
    expected = [subprocess.run([*command, "--no-cache"], capture_output=True, check=True).stdout
                for command in commands]

    for _ in range(5):
        shutil.rmtree(FOLDER.parent, ignore_errors=True)
        processes = [subprocess.Popen(command, stdout=subprocess.PIPE) for command in commands * 2]
        assert [process.communicate()[0] for process in processes] == expected * 2
        assert len(kept()) == 1


def test_it_is_private(core):
    inquest(core, umask=0)

    assert [stat.S_IMODE(path.stat().st_mode) for path in [FOLDER.parent, FOLDER, *kept()]] == [0o700, 0o700, 0o600]


def test_a_folder_that_others_can_write_is_left_alone(core):
    FOLDER.mkdir(parents=True)
    FOLDER.chmod(0o777)

    shop.assert_complete(answer(core))
    assert kept() == {}


@pytest.mark.parametrize("count, size, left", [(1100, 10, 1024), (100, 1 << 20, 64)], ids=["files", "bytes"])
def test_the_least_recently_used_go(core, count, size, left):
    FOLDER.mkdir(parents=True, mode=0o700)
    (FOLDER / "ld.so.cache").write_text("not ours")
    os.utime(FOLDER / "ld.so.cache", (1, 1))
    for number in range(count):
        with (FOLDER / f"{number}.inquest-names").open("wb") as file:
            file.truncate(size)
        os.utime(FOLDER / f"{number}.inquest-names", (1e9 + number, 1e9))
    build_id = shop.module_of(analyze(core))["build_id"]

    assert {path.stem.split("-")[0] for path in FOLDER.iterdir()} == \
        {"ld.so", build_id, *map(str, range(count - left + 1, count))}


def test_nowhere_to_write(core, monkeypatch):
    expected = analyze(core, "--no-cache")

    assert analyze(core, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (16, 16))) == expected
    monkeypatch.setenv("XDG_CACHE_HOME", str(core))
    assert analyze(core) == expected and inquest(core).stderr == b""


@pytest.mark.parametrize("setting", [None, "", "relative"])
def test_the_default_place(core, monkeypatch, tmp_path, setting):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CACHE_HOME") if setting is None else monkeypatch.setenv("XDG_CACHE_HOME", setting)
    inquest(core)

    assert len(list(Path(".cache/inquest").iterdir())) == 1


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can write in another's home")
@pytest.mark.parametrize("variable, value", [("HOME", "home"), ("XDG_CACHE_HOME", "home/.cache")])
def test_root_leaves_nothing_in_another_users_home(core, monkeypatch, variable, value):
    Path("home").mkdir()
    os.chown("home", 4321, 4321)
    monkeypatch.delenv("XDG_CACHE_HOME")
    monkeypatch.setenv(variable, str(Path(value).resolve()))
    inquest(core)

    assert list(Path("home").iterdir()) == []
