"""What inquest watch keeps on its host, through storms, kills, a full disk and damage."""
import json
import random
import resource
import subprocess

import pytest
from support.collector import Collector
from support.hook import USER, pids, totals
from support.program import inquest


def test_a_storm_is_counted_and_spares_a_rare_crash(host):
    for number in range(25):
        host.crash("threads" if number == 20 else "null-call")
    host.crash(uid=USER)
    host.crash(seconds=3700)
    with Collector(host.folder / "collector") as collector:
        reports = host.catch_up("--upload", collector.url)
        assert [group["count"] for group in collector.groups()] == [26, 1]
    assert pids(reports) == [101, 102, 103, 104, 105, 106, 121, 126, 127]
    assert reports[5]["repeats"] == 18 and sorted(totals(host.stored()).values()) == [1, 26]
    assert not list(host.state.glob("held/*"))


def test_kills_lose_and_repeat_no_crash(host):
    host.configure(reports_per_hour=3)
    for _ in range(40):
        host.crash()
    host.log()
    chance = random.Random(1)
    for _ in range(20):
        try:
            host.watch(timeout=chance.uniform(0.01, 0.06))
        except subprocess.TimeoutExpired:
            pass
    host.watch()
    assert list(totals(host.stored()).values()) == list(totals(host.spooled()).values()) == [40]


def test_a_full_disk_loses_nothing(host):
    host.crash()
    done = host.watch(status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)))
    assert b"cannot write" in done.stderr and not list(host.state.glob("reports/*"))
    assert pids(host.catch_up()) == [101]


def fill_store(host, sizes):
    (host.state / "reports").mkdir(parents=True)
    for name, size in sizes.items():
        (host.state / "reports" / name).write_bytes(bytes(size))


def lost(host, names):
    return [name for name in names if not (host.state / "reports" / name).exists()]


def test_a_looping_program_makes_room_from_its_own_reports(host):
    host.configure(reports_mib=1)
    old = ["rare.0.aa.1.a.json", "loop.0.bb.2.a.json", *(f"loop.0.cc.{time}.a.json" for time in range(3, 9)), "notes"]
    fill_store(host, dict.fromkeys(old, 150_000))
    host.crash()
    host.watch()
    assert lost(host, old) == ["loop.0.cc.3.a.json", "loop.0.cc.4.a.json"]


def test_a_user_with_many_programs_makes_room_from_their_own_reports(host):
    host.configure(reports_mib=1)
    old = {"rare.7.aa.1.a.json": 200_000} | {f"name{number}.8.bb.1.a.json": 100_000 for number in range(9)}
    fill_store(host, old)
    host.crash()
    host.watch()
    assert lost(host, old) == ["name0.8.bb.1.a.json"]


def test_one_large_report_does_not_push_out_another_users(host):
    host.configure(reports_mib=1)
    old = {"rare.7.aa.1.a.json": 400_000}
    fill_store(host, old)
    host.crash(None, uid=8, COREDUMP_CMDLINE="x" * 700_000)
    assert b"reports_mib" in host.watch().stderr
    assert lost(host, old) == [] and pids(host.spooled()) == [101]


def test_batch_shows_the_store_by_group(host):
    for case in ["threads", *["null-call"] * 9]:
        host.crash(case, COREDUMP_UNIT="shop.service")
    host.watch()
    summary = json.loads(inquest("batch", "--json", host.state / "reports").stdout)
    assert [group["count"] for group in summary["groups"]] == [9, 1] and not summary["failures"]
    (host.folder / "summary.json").write_text(json.dumps(summary))
    merged = json.loads(inquest("batch", "--json", host.folder / "summary.json", host.state / "reports").stdout)
    assert [group["count"] for group in merged["groups"]] == [9, 1]
    assert b", shop.service\n" in inquest("analyze", next(host.state.glob("reports/*"))).stdout


@pytest.mark.parametrize("name, text, complaint", [
    ("state.json", '{"version": 2}', b"version 2, from a newer inquest"),
    ("store-version", "2\n", b"version 2, from a newer inquest"),
    ("state.json", '{"version": 1, "jour', b"is damaged"),
])
def test_state_that_cannot_be_read_is_left_alone(host, name, text, complaint):
    host.state.mkdir()
    (host.state / name).write_text(text)
    host.crash()
    assert complaint in host.watch(status=1).stderr
    assert (host.state / name).read_text() == text and not host.stored()


@pytest.mark.parametrize("name", ["state.json", "store-version"])
def test_an_error_in_reading_the_state_is_not_taken_for_its_end(host, name):
    (host.state / name).mkdir(parents=True)
    host.crash()
    assert f"cannot read {host.state / name}: Is a directory".encode() in host.watch(status=1).stderr
