"""The hook and the collector keep indexes too, and no crash has a hand in making one."""
import os
import shutil
import stat
from pathlib import Path

import pytest
from support import fleet, indexes, shop
from support.collector import Collector, eventually
from support.hook import START, USER, as_root
from support.indexes import MEETINGS, listed, settle
from support.live import crash
from support.program import inquest


@pytest.fixture
def installed(host):
    """A program that the hook's user owns and everyone can read, and its core."""
    host.configure(index_mib=100, reports_per_hour=100)
    (host.folder / "bin").mkdir()
    program = Path(shutil.copy(indexes.build_shop("-gz=zlib"), host.folder / "bin"))
    return program, crash(program)


def meet(host, core, *arguments, count=MEETINGS, uid=os.geteuid()):
    for _ in range(count):
        host.crash(core, uid=uid)
    done = host.watch("--verbose", *arguments)
    settle(host.state / "indexes")
    return indexes.taken(done.stderr)


def test_the_hook_makes_and_uses_one(host, installed):
    _, core = installed
    meet(host, core, "--no-cache")
    assert not (host.state / "indexes").exists()

    meet(host, core)
    assert meet(host, core, count=1) == {"shop"}
    assert meet(host, core, "--no-cache", count=1) == set()
    reports = host.stored()
    shop.assert_complete(reports[0])
    assert all((report["threads"], report["crash"]) == (reports[0]["threads"], reports[0]["crash"])
               for report in reports)


def test_so_does_the_kernels_handler(host, installed):
    _, core = installed
    taken = []
    for number in range(MEETINGS + 1):
        facts = os.getpid(), os.geteuid(), os.getegid(), 11, START + number, 1
        done = inquest("handle", *map(str, facts), "--verbose", *host.options, input=core.read_bytes())
        taken.append(indexes.taken(done.stderr))
        settle(host.state / "indexes")

    assert taken == [set()] * MEETINGS + [{"shop"}]
    first, *others = host.stored()
    shop.assert_complete(first)
    assert [(report["threads"], report["crash"]) for report in others] == \
        [(first["threads"], first["crash"])] * MEETINGS


@as_root
def test_users_share_one_that_only_root_can_change(host, installed):
    _, core = installed
    meet(host, core, uid=USER)
    (index,) = listed(host.state / "indexes")

    assert [(path.stat().st_uid, stat.S_IMODE(path.stat().st_mode)) for path in (index.parent, index)] == \
        [(0, 0o711), (0, 0o644)]
    assert meet(host, core, count=1, uid=USER + 1) == {"shop"}
    os.chown(index, USER, USER)
    assert meet(host, core, count=1, uid=USER) == set()


@as_root
@pytest.mark.parametrize("change", [
    lambda program: os.chown(program, USER, USER), lambda program: program.chmod(0o757),
    lambda program: os.chown(program, 0, USER) or program.chmod(0o750),
    lambda program: os.chown(program.parent, 0, USER) or program.parent.chmod(0o750),
], ids=["a user's", "anyone's to change", "private", "in a private folder"])
def test_a_file_that_is_not_public_and_roots_gets_none(host, installed, change):
    program, core = installed
    change(program)
    meet(host, core, uid=USER)

    shop.assert_complete(host.stored()[0])
    assert not (host.state / "indexes").exists()


def test_the_collector_makes_and_uses_one(tmp_path):
    release = fleet.Release(tmp_path, 1, "-g", "-gz=zlib", "-static", indexes.padding("padding", 30, 100_000))
    folder = tmp_path / "data/symbols/indexes"

    def name(number, *files):
        """A running collector keeps the files that it has read, so each start is one meeting."""
        with Collector(tmp_path / "data") as collector:
            if files:
                fleet.send(collector, *files)
            collector.add(release.report(number))
            eventually(lambda: fleet.titles(collector) == [(fleet.TITLE, number)])
            return fleet.stored(collector, number)["threads"]

    expected = name(1, release.files)
    for number in range(2, MEETINGS + 1):
        name(number)
    settle(folder)
    (index,) = listed(folder)
    assert name(MEETINGS + 1) == expected and listed(folder, "met") == []

    # Damage is noticed, so it was read.
    index.write_bytes(index.read_bytes().replace(b"price_of", b"prize_of"))
    assert name(MEETINGS + 2) == expected and len(listed(folder, "met")) == 1
