"""The collector's API: what it takes, counts, keeps and refuses."""
import gzip
import itertools
import json
import os
import resource
import socket
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import quote

import pytest
from support.collector import Collector, eventually
from support.program import SANITIZED, check_report, inquest
from support.samples import (ANALYZE_FIXTURE, HOSTILE, group_hash, hostile, padded, report_id, sample, save,
                             unnamed)

GZIP = {"Content-Encoding": "gzip"}


@pytest.fixture(name="collector")
def running_collector(tmp_path):
    with Collector(tmp_path / "data", "--max-report=8") as collector:
        yield collector


def report_of(collector, number):
    return collector.get(f"/api/v1/reports/{report_id(number)}")


def test_from_a_core_to_a_group(collector):
    for _ in range(2):
        local = json.loads(inquest("analyze", "--json", *ANALYZE_FIXTURE, "--upload", collector.url).stdout)
    [group] = collector.groups()

    assert (group["signature"], group["count"], group["program"]) == (local["signature"], 1, "threads")
    assert (group["host_count"], group["only_version"]) == (0, local["modules"][0]["build_id"])
    assert check_report(collector.get(f"/api/v1/reports/{local['id']}").json)["threads"] == local["threads"]
    assert collector.get("/healthz").status == 200
    assert all(path.stat().st_mode & 0o077 == 0 for path in [collector.data, *collector.data.iterdir()])


def test_the_same_report_from_many_at_once_is_stored_once(collector):
    with ThreadPoolExecutor(16) as pool:
        replies = list(pool.map(collector.post, [sample(number % 4) for number in range(64)]))

    assert sorted(reply.status for reply in replies) == [200] * 60 + [201] * 4
    assert collector.counts() == [(1, 4)]


def test_what_was_acknowledged_survives_a_kill(collector):
    collector.add(sample(1), sample(2))
    collector.kill()
    collector.start()

    assert collector.post(sample(2)).json == {"id": report_id(2), "status": "duplicate"}
    assert report_of(collector, 1).json == sample(1)


def test_a_richer_report_replaces_the_poorer_and_is_regrouped(collector):
    first, second = sample(1, host="a"), sample(2, host="b")
    collector.add(unnamed(first, 7), unnamed(second, 7))

    assert collector.post(first | {"host": {"name": "symboliser"}}).json["status"] == "replaced"
    assert collector.post(unnamed(first, 7)).json["status"] == "duplicate"
    assert sorted(collector.counts()) == [(1, 1), (7, 1)]
    assert [collector.group(group)["hosts"] for group in (1, 7)] == [[{"name": name, "count": 1}] for name in "ab"]
    assert report_of(collector, 1).json["threads"] == first["threads"]

    collector.post(second)
    [group] = collector.groups()
    assert (group["count"], group["stored"], group["host_count"], sum(group["daily"])) == (2, 2, 2, 2)
    assert collector.get(f"/api/v1/groups/{group_hash(7)}").headers["Location"] == f"/api/v1/groups/{group_hash(1)}"
    metrics = collector.metrics()
    assert [metrics[f"inquest_{name}"] for name in ("crashes_total", "groups", "stored_reports")] == [2, 1, 2]


def test_repeats_count_once_however_often_they_are_sent(collector):
    for repeats in 10, 10, 999, 500:
        collector.post(sample(1, host="a", repeats=repeats))
    collector.add(sample(2, group=2))

    assert collector.counts() == [(1, 1000), (2, 1)]
    assert collector.group(1)["hosts"] == [{"name": "a", "count": 1000}]


def test_a_group_has_its_hosts_versions_times_and_reports(collector):
    now, packaged = int(time.time()), sample(3, host="b")
    packaged["modules"][0]["package"] = {"version": "1.2-3"}
    collector.add(sample(1, host="a", time=now - 100 * 86400), sample(2, host="b", time=now + 10 ** 9))
    collector.post(packaged, {"Inquest-Age": 5 * 86400})
    group = collector.group(1, "limit=2")

    assert group["hosts"] == [{"name": "b", "count": 2}, {"name": "a", "count": 1}]
    assert [version["name"] for version in group["versions"]] == [packaged["modules"][0]["build_id"], "1.2-3"]
    assert group["first_seen"] == now - 100 * 86400 and now <= group["last_seen"] <= time.time()
    assert (sum(group["daily"]), sum(group["hourly"])) == (2, 1)
    assert [report["id"] for report in group["reports"]] == [report_id(2), report_id(3)]
    assert [report["id"] for report in collector.group(1, f"offset={group['next_offset']}")["reports"]] == [
        report_id(1)]


def test_the_list_is_ordered_paged_and_searched(collector):
    other = sample(3, 3, "db-7", time=3000)
    other["threads"][0]["frames"][2]["function"] = "Parse_100%"
    collector.add(sample(1, 1, repeats=4, time=1000), sample(2, 2, repeats=8, time=2000), other)
    page = collector.get("/api/v1/groups?limit=2").json

    assert collector.counts() == [(2, 9), (1, 5), (3, 1)]
    assert collector.counts("sort=last_seen") == [(3, 1), (2, 9), (1, 5)]
    assert (len(page["groups"]), page["total"], page["next_offset"]) == (2, 3, 2)
    assert collector.counts("limit=2&offset=2") == [(3, 1)]
    for search in "parse_1", "DB-7", "%", "checkout db-7", group_hash(3):
        assert collector.counts(f"q={quote(search)}") == [(3, 1)]
    for search in "checkout " * 9 + "nowhere", "' OR 1=1 --", "item_pric_":
        assert collector.counts(f"q={quote(search)}") == []
    for query in "limit=0", "limit=x", "offset=-1", "sort=title", "q=" + "a+" * 33:
        assert collector.get(f"/api/v1/groups?{query}").status == 400


def test_hostile_text_comes_back_as_it_went_in(collector):
    collector.add(hostile())
    [group] = collector.groups(f"q={quote(HOSTILE)}")

    assert group["signature"]["title"] == group["only_host"] == group["only_version"] == HOSTILE
    assert report_of(collector, 1).json == hostile()
    assert "script" not in collector.complaints()


def test_retention_removes_reports_and_keeps_counts(tmp_path):
    with Collector(tmp_path / "data", "--keep-per-group=3") as collector:
        collector.add(*map(sample, range(5)), sample(5, group=2), sample(6, group=2))
        assert [report_of(collector, number).status for number in range(8)] == [410] * 2 + [200] * 5 + [404]
    collector.sql("UPDATE reports SET received = received - 11 * 86400 WHERE group_number = 2")

    with Collector(tmp_path / "data", "--keep-per-group=1", "--keep-days=10") as collector:
        eventually(lambda: collector.metrics()["inquest_stored_reports"] == 1)
        assert report_of(collector, 4).status == 200
        assert collector.post(sample(0)).json["status"] == "duplicate"
        assert collector.counts() == [(1, 5), (2, 2)]
        assert "expired" in collector.get(f"/groups/{group_hash(2)}").text


def test_what_is_no_report_is_refused_with_the_reason(collector):
    good = json.dumps(sample()).encode()
    cases = [
        (b"", "empty"), (good[:-40], "ends early"), (good + b"{}", "not valid JSON"), (good + b"\0x", "not valid JSON"),
        (b"[]", "not an inquest report"), (b"null", "not valid JSON"), (b"[" * 100_000, "nests"),
        (good.replace(b"item", b"\xff"), "UTF-8"), (good.replace(b"item", b"\n"), "not valid JSON"),
        (sample(extra=float("nan")), "not valid JSON"), (sample(id="../x"), "not an inquest report"),
        (sample(id=report_id(1) + "\0x"), "well-formed id"),
        (sample(schema=2), "newer inquest"), (sample(crash=1), "crash"), (sample(threads=[None]), "frames"),
        (sample(repeats=-1), "repeats"), (sample(repeats=2 ** 63), "repeats"), (sample(time="now"), "time"),
    ]
    for body, reason in cases:
        reply = collector.post(body)
        assert reply.status == 400 and reason in reply.json["error"], reason

    assert collector.groups() == []
    assert collector.metrics()['inquest_submissions_total{outcome="invalid"}'] == len(cases)


def test_gzip_and_chunks_are_taken_and_sizes_limited(collector):
    packed, large = gzip.compress(json.dumps(sample(1)).encode()), json.dumps(padded(sample(3), 8 << 20)).encode()
    bomb = gzip.compress(large, 1)

    assert collector.post(packed, GZIP).status == 201
    assert collector.post(iter([b"\xef\xbb\xbf", json.dumps(sample(2)).encode()])).status == 201
    assert collector.post(packed[:-9] + packed[-8:], GZIP).status == 400
    assert collector.post(b"not gzip, and long enough to be", GZIP).status == 400
    assert collector.post(packed, {"Content-Encoding": "br"}).status == 415
    assert collector.post(bomb, GZIP).status == 413
    assert collector.post(bomb[:-4] + (5000).to_bytes(4, "little"), GZIP).status == 400
    assert collector.post(iter([large])).status == 413
    assert collector.post(b"", {"Content-Length": 1 << 40}).status == 413
    assert collector.post(b"[" + b"{}," * 1_100_000 + b"0]").status == 413
    assert collector.counts() == [(1, 2)]


def test_the_uploader_hears_why_a_report_is_too_large(collector, tmp_path):
    report = sample()
    report["crash"]["message"] = os.urandom(5 << 20).hex()

    assert b"limit of 8 MiB" in inquest("upload", "--to", collector.url, *save(tmp_path, report), status=1).stderr


def test_a_full_disk_is_never_acknowledged_and_passes(collector):
    collector.add(sample(1))
    _, ceiling = resource.prlimit(collector.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(collector.process.pid, resource.RLIMIT_FSIZE, (4096, ceiling))

    assert collector.post(sample(2)).status == collector.get("/healthz").status == 503
    assert collector.counts() == [(1, 1)]
    assert "cannot store reports" in collector.complaints()

    resource.prlimit(collector.process.pid, resource.RLIMIT_FSIZE, (ceiling, ceiling))
    collector.add(sample(2))
    assert (collector.counts(), collector.get("/healthz").status) == ([(1, 2)], 200)


def test_a_disk_with_room_for_the_reports_is_not_kept_full_by_the_log(collector):
    resource.prlimit(collector.process.pid, resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))
    first_tries = []
    for number in range(40):
        first_tries.append(collector.post(sample(number)).status)
        assert collector.post(sample(number)).status in (200, 201)

    assert 503 in first_tries and collector.counts() == [(1, 40)]


def test_another_writer_is_waited_for_even_beyond_the_time_out(tmp_path):
    numbers = itertools.count(1)

    def is_stored_after_a_wait():
        with closing(HTTPConnection("127.0.0.1", collector.port, timeout=60)) as client, suppress(ConnectionError):
            with closing(sqlite3.connect(collector.data / "reports.sqlite", timeout=60)) as other:
                other.execute("BEGIN IMMEDIATE")
                client.request("POST", "/api/v1/reports", json.dumps(sample(next(numbers))),
                               {"Content-Type": "application/json"})
                time.sleep(2.5)
            return client.getresponse().status == 201
        return False

    # A busy machine can make one try too slow. A collector that counted the wait would cut off every try.
    with Collector(tmp_path / "data", "--timeout=1") as collector:
        eventually(is_stored_after_a_wait)


def test_a_backup_of_a_running_collector_can_be_served(collector, tmp_path):
    collector.add(sample(1), sample(2))
    Path("copy").mkdir()
    collector.sql("VACUUM INTO 'copy/reports.sqlite'")

    with Collector(tmp_path / "copy") as restored:
        restored.add(sample(3))
        assert (restored.counts(), report_of(restored, 2).json) == ([(1, 3)], sample(2))


def crowded(number, threads):
    """Each thread takes 4 KB as text, and over ten times that as a tree."""
    report = sample(number)
    idle = report["threads"][1] | {"frames": report["threads"][0]["frames"][:1] * 20}
    report["threads"][1:] = [idle | {"tid": 1000 + index} for index in range(1, threads)]
    return report


def test_only_the_report_s_own_threads_need_frames(collector):
    lookalikes = {"extra": {"threads": [1, 2, 3]}, "others": [{}, {}, {}], "text": '"threads":[{},{},\\'}
    collector.add(lookalikes | crowded(1, 4), crowded(2, 4) | lookalikes)

    for place in range(4):
        for thread in {}, None:
            report = crowded(3, 4)
            report["threads"][place] = thread
            assert "frames" in collector.post(report).json["error"]


def test_every_thread_of_a_large_report_is_checked_and_counted(collector):
    report = crowded(1, 300)
    good = json.dumps(report, indent=1).encode()
    before, _, after = good.rpartition(b'"tid"')
    collector.add(good)

    assert "not valid JSON" in collector.post(before + b"tru" + after).json["error"]
    assert "not valid JSON" in collector.post(good.replace(b'}\n ],\n "modules"', b'},], "modules"')).json["error"]
    assert "not valid JSON" in collector.post(b'{"threads": [, {"frames": []}], ' + good[1:]).json["error"]
    assert "frames" in collector.post(report | {"threads": report["threads"] + [{}]}).json["error"]
    assert collector.post(report).json["status"] == "duplicate"
    report["threads"][-1]["frames"] = report["threads"][-1]["frames"] + [{"pc": "0x1", "trust": "cfi"}]
    assert collector.post(report).json["status"] == "replaced"
    assert report_of(collector, 1).json == report
    assert "298 threads with the same" in collector.get(f"/reports/{report_id(1)}").text


@pytest.mark.skipif(SANITIZED, reason="it measures memory")
def test_a_large_report_takes_little_more_memory_than_its_text(tmp_path):
    text = json.dumps(crowded(1, 8000)).encode()
    with Collector(tmp_path / "data") as collector:
        collector.add(text)
        assert report_of(collector, 1).body == text
        assert collector.peak_mib() < (len(text) >> 20) + 30

        for page in f"/reports/{report_id(1)}", f"/groups/{group_hash(1)}":
            assert "more threads, which would not fit" in collector.get(page).text
        assert collector.peak_mib() < (len(text) >> 20) + 160


def test_large_downloads_share_the_memory_limit_and_hold_up_no_small_report(tmp_path):
    report = padded(sample(1), (16 << 20) - len(json.dumps(padded(sample(1), 0))))
    with Collector(tmp_path / "data", "--max-report=16") as collector:
        collector.add(report)
        with ExitStack() as stalled:
            for _ in range(4):
                reader = stalled.enter_context(socket.create_connection(("127.0.0.1", collector.port)))
                reader.sendall(f"GET /api/v1/reports/{report_id(1)} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
                assert reader.recv(12) == b"HTTP/1.1 200"
            assert report_of(collector, 1).status == collector.post(padded(sample(2), 1 << 20)).status == 503
            collector.add(sample(3))
        eventually(lambda: report_of(collector, 1).status == 200)


POST = b"POST /api/v1/reports HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
UNFINISHED_REQUESTS = POST + b"X-Slow: ", POST + b"Content-Length: 999999\r\n\r\n" + b" " * 900_000


def drip_until_cut(port, start):
    with socket.create_connection(("127.0.0.1", port)) as connection:
        for piece in [start] + [b"x"] * 600:
            try:
                connection.sendall(piece)
            except OSError:
                return True
            time.sleep(0.1)
    return False


def test_slow_clients_are_cut_off(tmp_path):
    with Collector(tmp_path / "data", "--timeout=1") as collector, ThreadPoolExecutor() as pool:
        slow = [pool.submit(drip_until_cut, collector.port, start) for start in UNFINISHED_REQUESTS]
        with socket.create_connection(("127.0.0.1", collector.port), timeout=60) as silent:
            assert silent.recv(1) == b""
        assert all(client.result() for client in slow)


def test_slow_clients_hold_up_no_other(tmp_path):
    with Collector(tmp_path / "data", "--timeout=3600") as collector, ExitStack() as slow:
        for start in b"", *UNFINISHED_REQUESTS:
            slow.enter_context(socket.create_connection(("127.0.0.1", collector.port))).sendall(start)
        collector.add(sample())
