"""Deleting a report or a host leaves nothing of it in the collector's answers or files."""
import random
import sqlite3
from contextlib import closing

from support.collector import Collector, eventually
from support.released import write_old_database
from support.samples import group_hash, released_as, report_id, sample, unnamed

SECRET = "xyzzy"


def delete(collector, what):
    return collector.request("DELETE", f"/api/v1/reports{what}")


def files_of(collector):
    return b"".join(path.read_bytes() for path in collector.data.rglob("*") if path.is_file())


def answers_of(collector):
    groups = collector.groups()
    return groups, [collector.get(f"/api/v1/groups/{group['signature']['hash']}").json for group in groups]


def telling(number, group):
    """All that it does not share with its group has the secret."""
    report = released_as(f"{SECRET}-1.{number % 3}", number, group, f"{SECRET}-host", unit=f"{SECRET}.service", time=9)
    report["process"] |= {"name": SECRET, "executable": f"/{SECRET}"}
    report["crash"] |= {"summary": f"{SECRET} {number}", "message": f"{SECRET} {number}"}
    report["threads"][0]["frames"][-1]["function"] = f"{SECRET}_{number}"
    return report


def test_a_collector_is_as_if_a_deleted_host_had_never_been(tmp_path):
    chance = random.Random(1)
    numbers = [chance.getrandbits(128) for _ in range(150)]
    theirs = [telling(number, 1 + index % 30) for index, number in enumerate(numbers[::2])]
    others = [released_as("1.0", number, 1 + index % 20, "other", time=index + 1)
              for index, number in enumerate(numbers[1::2])]
    with Collector(tmp_path / "plain") as plain:
        plain.add(*others)
        expected = answers_of(plain)

    with Collector(tmp_path / "data") as collector:
        for pair in zip(theirs, others):
            collector.add(*pair)
        bodies = [body[-40:] for body, in collector.sql(
            "SELECT body FROM reports JOIN occurrences ON number = occurrence WHERE host != 'other'")]
        collector.sql("DELETE FROM reports WHERE occurrence % 4 = 1")
        assert SECRET.encode() in files_of(collector) and collector.groups(f"q={SECRET}")

        assert delete(collector, f"?host={SECRET}-host").json == {"deleted": 75}
        assert answers_of(collector) == expected and SECRET not in collector.get("/metrics").text
        left = files_of(collector)
        assert SECRET.encode() not in left and not [body for body in bodies if body in left]
        assert not [number for number in numbers[::2] if number.to_bytes(16, "big") in left]
        collector.add(theirs[0])
    assert collector.sql("PRAGMA integrity_check") == [("ok",)]


def test_a_deleted_report_takes_along_its_regression_and_the_summaries_that_it_gave(tmp_path):
    with Collector(tmp_path / "data", "--keep-per-group=1") as collector:
        collector.add(released_as("1.0", 1), unnamed(telling(2, 1), 7), unnamed(sample(3, time=20), 7))
        collector.change(1, state="fixed")
        collector.add(telling(4, 1))
        collector.post(telling(2, 1))
        assert collector.group(1)["state"] == "regressed"

        assert [delete(collector, f"/{report_id(number)}").status for number in (2, 4, 4)] == [200, 200, 404]
        assert SECRET.encode() not in files_of(collector)
        assert [collector.group(1)[key] for key in ("state", "count", "only_version")] == ["fixed", 1, "1.0"]
        assert collector.get(f"/api/v1/reports/{report_id(4)}").status == 404


def test_the_numbers_of_deleted_crashes_hide_no_regression(tmp_path):
    with Collector(tmp_path / "data") as collector:
        collector.add(released_as("1.0", 1, 2), released_as("1.0", 2, 3), released_as("1.0", 3, 1))
        for group in 2, 3:
            collector.change(group, merged_into=group_hash(1))
        collector.change(1, state="fixed", note="kept")

        delete(collector, f"/{report_id(3)}")
        assert [(group["count"], group["state"], group["note"]) for group in collector.groups()] == \
            [(2, "fixed", "kept")]
        collector.add(released_as("1.1", 4, 3))
        assert collector.group(2)["state"] == "regressed"


def test_a_deletion_takes_a_host_and_nothing_else(tmp_path):
    with Collector(tmp_path / "data") as collector:
        collector.add(sample(host="a"))
        for query in "", "?host=", "?host=a&until=1", "?host=a&host=b", "?program=threads":
            assert delete(collector, query).status == 400
        assert delete(collector, "?host=b").json == {"deleted": 0} and collector.counts() == [(1, 1)]


def test_what_a_kill_or_an_older_release_left_in_free_pages_is_wiped(tmp_path):
    collector = Collector(write_old_database(tmp_path / "data"), "--keep-days=0")
    with closing(sqlite3.connect(collector.data / "reports.sqlite")) as database:
        database.executescript(f"""PRAGMA secure_delete = OFF; CREATE TABLE t (text);
            INSERT INTO t SELECT '{SECRET * 20000}' FROM groups; DROP TABLE t""")
    with collector:
        assert SECRET.encode() in files_of(collector)
        collector.kill()
        collector.sql("UPDATE totals SET deletions = 1")
        collector.start()
        eventually(lambda: collector.sql("SELECT wiped FROM totals") == [(1,)])
        assert SECRET.encode() not in files_of(collector)
    assert collector.sql("PRAGMA integrity_check") == [("ok",)]
