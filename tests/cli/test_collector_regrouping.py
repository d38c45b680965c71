"""The collector joins the reports of older hosts with new ones, and regroups an older release's database."""
import random
import shutil
import subprocess
import time

import pytest
from support.bugs import needs_kernel_cores
from support.collector import Collector, eventually
from support.program import INQUEST, analyze, inquest
from support.released import multiply_old_database, old_hash, old_report, write_json, write_old_database
from support.samples import report_id, sample

pytestmark = needs_kernel_cores

# The database's report N crashed N hours after this. They are: price 1-6, theme 7-9, state 10-12, user 13-15, user at
# -O0 16-18, index 19-21, journal 22-24 and raised 25-27. Reports 1, 2, 7, 8, 19 and 20 have expired.
START, HOUR = 1_700_000_000, 3600
SUMS = ["SELECT crashes, stored FROM totals", "SELECT sum(count), sum(stored) FROM groups",
        "SELECT time, host, version, sum(count) FROM occurrences GROUP BY 1, 2, 3"]


@pytest.fixture(name="released")
def released_database(tmp_path):
    return Collector(write_old_database(tmp_path / "data"), "--keep-days=0", "--keep-per-group=0")


def hash_of(report):
    return report["signature"]["hash"]


def follow(collector, group_hash):
    reply = collector.get(f"/api/v1/groups/{group_hash}")
    return (collector.get(reply.headers["Location"]) if reply.status == 302 else reply).json


def history(group):
    """The count, and the numbers of the first and the last report."""
    return group["count"], (group["first_seen"] - START) / HOUR, (group["last_seen"] - START) / HOUR


def counts(collector):
    return {hash_of(group): group["count"] for group in collector.groups()}


def check_sums(collector):
    """Every group's running sums are those of its crashes."""
    for kept, counted in [
        ("SELECT number, count FROM groups", "SELECT group_number, sum(count) FROM occurrences GROUP BY 1"),
        ("SELECT number, stored FROM groups WHERE stored",
         "SELECT occurrences.group_number, count(*) FROM occurrences JOIN reports ON occurrence = number GROUP BY 1"),
    ]:
        assert sorted(collector.sql(kept)) == sorted(collector.sql(counted))


@pytest.mark.parametrize("seed", range(4))
def test_old_and_new_hosts_meet_in_any_order(seed, new_report, tmp_path):
    bugs = "price reported-weight user order index journal theme state small large".split()
    reports = [*map(old_report, bugs), *map(new_report, bugs)]
    random.Random(seed).shuffle(reports)
    with Collector(tmp_path / "data") as collector:
        collector.add(*reports)

        eventually(lambda: counts(collector) == {hash_of(new_report(bug)): 2 for bug in bugs})
        assert hash_of(follow(collector, old_hash("price"))) == hash_of(new_report("price"))
        assert collector.get(f"/api/v1/reports/{old_report('theme')['id']}").json == old_report("theme")
        assert old_hash("theme") not in collector.get(f"/reports/{old_report('theme')['id']}").text
    check_sums(collector)


def test_an_old_report_that_turns_out_to_fit_two_bugs_is_given_to_neither(new_report, tmp_path):
    user, order = new_report("user", edited=True), new_report("order", edited=True)
    with Collector(tmp_path / "data") as collector:
        collector.add(old_report("user"), user)
        assert counts(collector) == {hash_of(user): 2}
        collector.add(order)
        assert sorted(counts(collector).values()) == [1, 1, 1]


def test_a_newer_host_s_report_is_signed_here(new_report, tmp_path):
    newer = new_report("price") | {"id": report_id(1), "signature": {"version": 99, "hash": "f" * 16, "title": "?"}}
    with Collector(tmp_path / "data") as collector:
        collector.add(newer, new_report("price"))

        assert counts(collector) == {hash_of(new_report("price")): 2}
        assert follow(collector, "f" * 16)["count"] == 2


def test_a_deadlock_among_many_threads_is_signed_by_all_of_its_own(tmp_path):
    report = sample()
    waits = [{"tid": tid, "mutex": "0x1", "owner": 1} for tid in (9001, 9002)]
    report["crash"] |= {"cause": "abort", "deadlock": waits}
    first, idle = report["threads"][:2]
    report["threads"] = [first, *[idle] * 2000, first | {"tid": 9001}, idle | {"tid": 9002}]
    report["signature"]["version"] = 1
    with Collector(tmp_path / "data") as collector:
        collector.add(report)
        signed = inquest("analyze", "-", input=collector.get(f"/api/v1/reports/{report['id']}").body).stdout

        assert hash_of(collector.groups()[0]).encode() in signed


def test_privileged_assertions_stay_apart_without_their_conditions(tmp_path):
    reports = [sample(number, group=number % 2) for number in range(4)]
    for report in reports:
        report["process"]["privileged"], report["crash"]["cause"], report["signature"]["version"] = True, "assertion", 1
    with Collector(tmp_path / "data") as collector:
        collector.add(*reports)

        assert list(counts(collector).values()) == [2, 2]


def test_a_group_keeps_its_history_and_its_link(released, new_report, tmp_path):
    before = [released.sql(statement) for statement in SUMS]
    with released as collector:
        group = follow(collector, old_hash("price"))

        assert (hash_of(group), history(group), group["stored"]) == (hash_of(new_report("price")), (6, 1, 6), 4)
        assert collector.get(f"/groups/{old_hash('price')}?offset=2").headers["Location"] == \
            f"/groups/{hash_of(group)}?offset=2"
        assert collector.get(f"/?q={old_hash('price')}").headers["Location"] == f"/groups/{old_hash('price')}"
        assert [collector.get(f"/api/v1/reports/{report_id(number)}").status for number in (2, 3)] == [410, 200]
    assert [released.sql(statement) for statement in SUMS] == before
    check_sums(released)
    with Collector(tmp_path / "fresh") as fresh:
        for statement in "SELECT type, name FROM sqlite_master ORDER BY name", "PRAGMA user_version":
            assert released.sql(statement) == fresh.sql(statement)


def test_a_group_that_splits_keeps_the_crashes_that_cannot_be_sorted(released):
    with released as collector:
        rest = follow(collector, old_hash("theme"))
        parts = [follow(collector, each["hash"]) for each in rest["successors"]]

        assert [history(group) for group in (rest, *parts)] == [(2, 7, 8), (3, 10, 12), (1, 9, 9)]
        assert all(hash_of(part) in collector.get(f"/groups/{old_hash('theme')}").text for part in parts)


def test_a_link_to_a_group_that_has_split_offers_a_choice(released):
    released.sql("UPDATE occurrences SET group_number = 1 WHERE number IN (7, 8)")
    with released as collector:
        api, page = (collector.get(f"{path}/groups/{old_hash('theme')}") for path in ("/api/v1", ""))

        assert (api.status, page.status) == (300, 300)
        assert [each["title"].split()[-1] for each in api.json["successors"]] == ["save_state", "load_theme"]
        assert all(f'href="/groups/{each["hash"]}"' in page.text for each in api.json["successors"])


def test_groups_merge_and_split_once_new_reports_show_how(released, new_report):
    with released as collector:
        collector.add(*(new_report(bug) | {"time": START + 99 * HOUR} for bug in ("user", "index", "raised")))

        assert follow(collector, old_hash("user")) == follow(collector, old_hash("user-O0"))
        assert history(follow(collector, old_hash("user"))) == (7, 13, 99)
        assert history(follow(collector, old_hash("raised"))) == (4, 25, 99)
        assert history(follow(collector, hash_of(new_report("index")))) == (2, 21, 99)
        parts = follow(collector, old_hash("index"))["successors"]
        assert [history(follow(collector, part["hash"])) for part in parts] == [(5, 19, 24), (2, 21, 99)]
    check_sums(released)


@pytest.mark.parametrize("is_old", [False, True])
def test_a_group_with_no_report_left_is_joined_by_its_next_crash(is_old, released, new_report):
    released.sql("DELETE FROM reports WHERE group_number = 1")
    with released as collector:
        assert history(follow(collector, old_hash("price"))) == (6, 1, 6)
        collector.add((old_report if is_old else new_report)("price") | {"time": START + 99 * HOUR})

        assert history(follow(collector, old_hash("price"))) == (7, 1, 99)


def test_a_migration_that_fails_halfway_changes_nothing(released):
    released.sql("DROP TRIGGER report_removed")
    before = released.sql("SELECT * FROM sqlite_master")

    assert b"no such trigger" in inquest("collect", "--data", released.data, "--listen", "0", status=1).stderr
    assert (released.sql("SELECT * FROM sqlite_master"), released.sql("PRAGMA user_version")) == (before, [(1,)])


def test_a_damaged_report_stays_where_it_is(released):
    released.sql("UPDATE reports SET body = x'00' WHERE occurrence = 25")
    with released as collector:
        assert history(follow(collector, old_hash("raised"))) == (1, 25, 25)


def kill_until_migrated(released):
    """Kills the collector ever later after its start. Returns the lengths that its queue had after the kills."""
    before = [released.sql(statement) for statement in SUMS]
    waiting, pause = set(), 0.004
    while 0 not in waiting:
        with subprocess.Popen([INQUEST, "collect", "--data", released.data, "--keep-days=0", "--listen", "0"],
                              stdout=subprocess.DEVNULL) as process:
            time.sleep(pause := pause * 1.4)
            assert process.poll() is None
            process.kill()
        assert [released.sql(statement) for statement in SUMS] == before
        if released.sql("PRAGMA user_version") == [(2,)] and released.sql("SELECT version FROM signer") == [(2,)]:
            waiting.add(released.sql("SELECT count(*) FROM regroup_queue")[0][0])
    return waiting


def test_kills_during_the_migration_lose_nothing_and_count_nothing_twice(released):
    copies = 150
    multiply_old_database(released.data, copies)
    shutil.copytree(released.data, "original")
    # On a busy machine, every kill may miss the regrouping.
    for _ in range(5):
        shutil.rmtree(released.data)
        shutil.copytree("original", released.data)
        if len(waiting := kill_until_migrated(released)) > 1:
            break

    with released as collector:
        eventually(lambda: sorted(counts(collector).values()) == [copies * count for count in (1, 2, 3, 3, 3, 3, 6, 6)])
    assert len(waiting) > 1 and released.sql("PRAGMA integrity_check") == [("ok",)]
    check_sums(released)


def test_rules_regroup_what_is_stored_and_a_host_s_own_are_kept(new_report, tmp_path):
    (tmp_path / "host").write_text("skip function price\n")
    (tmp_path / "ours").write_text("skip function put\n")
    by_host = analyze(write_json("report.json", new_report("price")), "--rules=host")
    newer = by_host | {"id": report_id(1), "signature": {"version": 99, "hash": "f" * 16, "title": "?"}}
    titles = []
    for arguments in [], ["--rules", tmp_path / "ours"], []:
        with Collector(tmp_path / "data", *arguments) as collector:
            for report in by_host, newer, new_report("user"), old_report("user"):
                collector.post(report)
            titles.append(sorted((each["signature"]["frames"][0], each["count"]) for each in collector.groups()))
            assert follow(collector, hash_of(new_report("user")))["count"] == 2

    assert titles == [[("main", 2), ("put", 2)], [("main", 2), ("save_user", 2)], [("main", 2), ("put", 2)]]


def test_an_old_report_with_members_of_the_wrong_type_is_taken_or_refused(tmp_path):
    chance = random.Random(1)
    with Collector(tmp_path / "data") as collector:
        for number in range(150):
            parent = report = old_report(chance.choice(["reported-price", "theme"])) | {"id": report_id(number)}
            while True:
                key = chance.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
                if not parent[key] or not isinstance(parent[key], (dict, list)) or chance.random() < 0.2:
                    break
                parent = parent[key]
            parent[key] = chance.choice([None, 7, "", "_D", [], [None], {}])

            assert collector.post(report).status in (201, 400)
    check_sums(collector)
