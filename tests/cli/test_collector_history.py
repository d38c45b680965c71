"""The collector orders reports by when they crashed, and opens the databases of earlier releases."""
import lzma
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

import pytest
from support.collector import Collector
from support.program import INQUEST, ROOT, inquest
from support.samples import group_hash, report_id, sample, unnamed

HOUR = 3600
# The fixture's group 1 has reports 1 to 4, from 5, 30, 10 and 20 hours after this; the first is no longer kept.
# Group 2 has report 5, with 9 repeats.
FIXTURE_START = 1_700_000_000


def group_of(collector, group=1, query=""):
    return collector.get(f"/api/v1/groups/{group_hash(group)}?{query}").json


def kept(collector, query=""):
    return [int(report["id"], 16) for report in group_of(collector, query=query)["reports"]]


def test_late_old_reports_neither_evict_nor_hide_today_s(tmp_path):
    now = int(time.time())
    today = sample(1, time=now - HOUR)
    today["crash"]["message"] = "the latest words"
    with Collector(tmp_path / "data", "--keep-per-group=3") as collector:
        collector.add(today, *(sample(number, time=now - hours * HOUR) for number, hours in [(2, 500), (3, 2), (4, 9)]))
        collector.add(sample(5, time=now - 900 * HOUR))

        assert (kept(collector), kept(collector, "limit=1&offset=1")) == ([1, 3, 4], [3])
        assert collector.counts() == [(1, 5)]
        assert "the latest words" in collector.get(f"/groups/{group_hash(1)}").text


def test_a_host_whose_clock_is_ahead_does_not_stay_newest(tmp_path):
    future = int(time.time()) + 10 ** 8
    with Collector(tmp_path / "data", "--keep-per-group=2") as collector:
        collector.add(sample(1, time=future), sample(2), sample(3))
        collector.post(sample(4, time=future), {"Inquest-Age": 500 * HOUR})

        assert kept(collector) == [3, 2]


@pytest.mark.parametrize("moved, first, last", [(1, 5000, 9000), (2, 1000, 9000), (3, 1000, 5000)])
def test_a_crash_that_moves_to_another_group_takes_its_time_along(tmp_path, moved, first, last):
    with Collector(tmp_path / "data") as collector:
        collector.add(*(unnamed(sample(number, time=4000 * number - 3000), 7) for number in (1, 2, 3)))
        collector.post(sample(moved))
        group = group_of(collector, 7)

    assert (group["first_seen"], group["last_seen"]) == (first, last)


@pytest.fixture(name="released")
def released_database(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/reports.sqlite").write_bytes(
        lzma.decompress((ROOT / "fixtures/collector/version-1.sqlite.xz").read_bytes()))
    return Collector(tmp_path / "data", "--keep-days=0", "--keep-per-group=3")


def test_a_version_1_database_opens_whole_and_goes_on(released, tmp_path):
    with released as collector:
        assert (collector.counts(), kept(collector)) == ([(2, 10), (1, 4)], [2, 4, 3])
        assert [collector.get(f"/api/v1/reports/{report_id(number)}").status for number in (1, 2)] == [410, 200]
        collector.add(sample(6, time=FIXTURE_START + 15 * HOUR))
        assert (kept(collector), collector.metrics()["inquest_stored_reports"]) == ([2, 4, 6], 4)
    with Collector(tmp_path / "fresh") as fresh:
        for statement in "SELECT type, name FROM sqlite_master ORDER BY name", "PRAGMA user_version":
            assert released.sql(statement) == fresh.sql(statement)


def test_a_migration_that_fails_halfway_changes_nothing(released):
    released.sql("DROP TRIGGER report_removed")
    before = released.sql("SELECT * FROM sqlite_master")

    assert b"no such trigger" in inquest("collect", "--data", released.data, "--listen", "0", status=1).stderr
    assert (released.sql("SELECT * FROM sqlite_master"), released.sql("PRAGMA user_version")) == (before, [(1,)])


def test_a_migration_that_is_killed_is_done_again(released):
    with closing(sqlite3.connect(released.data / "reports.sqlite")) as database:
        database.executescript("""
            WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 30000)
            INSERT INTO occurrences SELECT NULL, randomblob(16), 2, n, NULL, NULL, 1, 0 FROM numbers;
            INSERT INTO reports SELECT number, 2, 0, x'00' FROM occurrences WHERE number > 5""")
    with subprocess.Popen([INQUEST, "collect", "--data", released.data, "--listen", "0"],
                          stdout=subprocess.DEVNULL) as process:
        while process.poll() is None and not Path(released.data, "reports.sqlite-shm").exists():
            time.sleep(0.001)
        time.sleep(0.005)
        process.kill()

    with Collector(released.data, "--keep-days=0", "--keep-per-group=0") as collector:
        assert kept(collector) == [2, 4, 3]
        assert collector.sql("SELECT count(*) FROM report_order") == [(30004,)]
        assert collector.sql("PRAGMA integrity_check") == [("ok",)]
