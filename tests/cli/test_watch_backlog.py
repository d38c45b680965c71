"""inquest watch analyses several crashes at once."""
import fcntl
import json
import random
import shutil
import subprocess
from contextlib import contextmanager

import pytest
from support.collector import eventually
from support.hook import pids, stop, totals
from support.program import INQUEST

# Stands in for a long analysis: a core that starts with "slow" waits for a lock that the test holds.
SLOW_EXAMINER = """#!/bin/sh
PATH=/usr/bin:/bin
if [ "$(head -c 4 /dev/stdin)" = slow ]; then
    touch {folder}/started-$$
    flock -s {folder}/gate true
fi
exec {examiner} "$@"
"""


@pytest.fixture
def gate(host):
    examiner = host.folder / "inquest-examine"
    examiner.write_text(SLOW_EXAMINER.format(folder=host.folder, examiner=INQUEST.with_name("inquest-examine")))
    examiner.chmod(0o755)
    shutil.copy(INQUEST.with_name("inquest-watch"), host.folder)
    host.configure(reports_per_hour=99, analyses=3)
    with open(host.folder / "gate", "w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield file


def crash_slowly(host, program):
    host.crash(COREDUMP_EXE=program).write_bytes(b"slow")


def started(host):
    return len(list(host.folder.glob("started-*")))


def recorded(host):
    state = host.state / "state.json"
    return state.exists() and [len(journal["done"]) for journal in json.loads(state.read_text())["journals"].values()]


@contextmanager
def watching(host):
    host.log()
    with subprocess.Popen([host.folder / "inquest-watch", *host.watching[1:]], stdout=subprocess.DEVNULL) as watch:
        try:
            yield watch
        finally:
            watch.kill()


def test_a_loop_of_slow_cores_delays_no_other_and_a_kill_repeats_nothing(host, gate):
    for _ in range(100):
        crash_slowly(host, "/opt/loop")
    host.crash()
    with watching(host):
        eventually(lambda: pids(host.stored()) == [201])
        host.crash("threads")
        host.log("later")
        eventually(lambda: recorded(host) == [2] and started(host))
    assert started(host) == 1
    for core in sorted(host.cores.iterdir())[:100]:
        core.unlink()
    host.configure(reports_per_hour=1)
    reports = host.catch_up()
    assert pids(reports) == [101, 102] and reports[1]["repeats"] == 98
    assert recorded(host) == [0] and host.catch_up() == []


def test_loops_of_many_programs_leave_room_for_a_new_one(host, gate):
    loops = ["/opt/a", "/opt/b", "/opt/c", "/opt/d"]
    for program in loops:
        host.crash(COREDUMP_EXE=program)
    for program in loops * 2:
        crash_slowly(host, program)
    with watching(host) as watch:
        eventually(lambda: len(host.stored()) == 4 and started(host) == 2)
        host.crash("threads")
        host.log("later")
        eventually(lambda: 113 in pids(host.stored()))
        assert started(host) == 2
        # A stop finishes what is running, and leaves what waits to the next run.
        watch.terminate()
        fcntl.flock(gate, fcntl.LOCK_UN)
        assert stop(watch) == 0
    before = pids(host.stored())
    assert len(before) == 7 and sorted(before + pids(host.catch_up())) == list(range(101, 114))


def test_an_entry_that_is_vacuumed_while_it_waits_is_named(host, gate, capfd):
    crash_slowly(host, "/opt/loop")
    host.crash(COREDUMP_EXE="/opt/loop")
    with watching(host) as watch:
        eventually(lambda: started(host))
        host.crash()
        host.log("later")
        eventually(host.stored)
        (host.journal / "system.journal").unlink()
        fcntl.flock(gate, fcntl.LOCK_UN)
        eventually(lambda: recorded(host) == [0])
        assert stop(watch) == 0
    assert pids(host.stored()) == [101, 103] and "vacuumed before its turn" in capfd.readouterr().err


def test_kills_lose_and_repeat_no_crash_of_several_programs(host):
    chance = random.Random(2)
    host.configure(reports_per_hour=2)
    for _ in range(40):
        host.crash(COREDUMP_EXE=f"/opt/{chance.choice('aaaabcde')}")
    host.log()
    for _ in range(15):
        try:
            host.watch(timeout=chance.uniform(0.01, 0.08))
        except subprocess.TimeoutExpired:
            pass
    host.watch()
    assert list(totals(host.spooled()).values()) == [40]


def test_a_crash_that_was_published_before_a_restart_is_not_counted_too(host, gate):
    host.configure(reports_per_hour=1, analyses=3)
    for program in ["/opt/a", "/opt/b"]:
        crash_slowly(host, program)
    core = host.crash()
    # The last crash is stored, and the failure to spool it then ends watch, as a kill could.
    host.state.mkdir()
    (host.state / "spool").touch()
    with watching(host) as watch:
        assert watch.wait(60) == 1
    assert pids(host.stored()) == [103]
    (host.state / "spool").unlink()
    for earlier in set(host.cores.iterdir()) - {core}:
        shutil.copyfile(core, earlier)
    host.configure(reports_per_hour=1, analyses=1)
    host.watch()
    assert list(totals(host.stored()).values()) == list(totals(host.spooled()).values()) == [3]


def test_programs_that_catch_up_at_different_hours_keep_their_allowances(host):
    host.configure(reports_per_hour=1)
    for case, hour in [("null-call", 0), ("threads", 5)]:
        for second in range(6):
            host.crash(case, seconds=3600 * hour + second, COREDUMP_EXE=case)
    assert [report.get("repeats") for report in host.catch_up()] == [None, 4, None, 4]
