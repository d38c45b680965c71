"""`inquest symbols`, the collector's store of files, and the names that reports gain from it."""
import json
import os
import shutil
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest
from support import fleet, live, samples
from support.collector import Collector, eventually
from support.fleet import TITLE, is_idle, send, stored, titles, trail
from support.mock_server import MockServer
from support.program import BUILD, analyze, inquest, names, warning_codes


@pytest.fixture(scope="module")
def releases(tmp_path_factory):
    folder = tmp_path_factory.mktemp("releases")
    return fleet.Release(folder, 1), fleet.Release(folder, 2)


@pytest.fixture
def collector(tmp_path):
    with Collector(tmp_path / "data") as running:
        yield running


def kept(collector):
    return sorted(path.name for path in (collector.data / "symbols").iterdir() if path.name != "found")


def lacks(collector, release):
    return [build["lacks"] for build in collector.get("/api/v1/builds").json["builds"]
            if build["build_id"] == release.id]


def put(collector, build_id, body):
    return collector.request("PUT", f"/api/v1/symbols/{build_id}", body)


def test_two_releases_join_in_one_named_group(collector, releases):
    first, second = releases
    assert "sent 2 files; the collector had 0" in send(collector, first.files)
    collector.add(first.report(1), second.report(2))
    eventually(lambda: (TITLE, 1) in titles(collector))
    unnamed = second.report(2)["signature"]["hash"]

    assert (lacks(collector, first), lacks(collector, second)) == ([], [["debug-file", "binary"]])
    page = collector.get("/builds").text
    assert second.id in page and first.id not in page and f"inquest symbols --to {collector.url} " in page

    assert "sent 2 files; the collector had 2" in send(collector, first.files, second.files)
    eventually(lambda: titles(collector) == [(TITLE, 2)])
    report = stored(collector, 2)
    assert names(report["threads"][0])[:3] == ["price_of", "line_total", "main"]
    assert [step.split()[0] for step in trail(report)] == ["goods", "line->item"]
    assert report["crash"]["summary"].startswith("It read goods->price, but goods is null.")
    assert report["host"] == {"name": "web-1"} and lacks(collector, second) == []
    assert len(collector.groups("q=line_total")) == 1
    assert collector.get(f"/groups/{unnamed}").headers["Location"].endswith(report["signature"]["hash"])
    assert collector.post(second.report(2)).json["status"] == "duplicate"


def test_state_and_expired_crashes_follow_the_names(tmp_path, releases):
    with Collector(tmp_path / "data", "--keep-per-group=1") as collector:
        collector.add(*map(releases[0].report, range(3)))
        change = json.dumps({"state": "ignored", "note": "known"})
        assert collector.request("PATCH", f"/api/v1/groups/{releases[0].report(1)['signature']['hash']}",
                                 change, {"Content-Type": "application/json"}).status == 200
        send(collector, releases[0].files)

        eventually(lambda: [(group["signature"]["title"], group["count"], group["state"], group.get("note"))
                            for group in collector.groups("state=ignored")] == [(TITLE, 3, "ignored", "known")])


def test_the_binary_adds_the_trail_to_what_the_debug_file_named(collector, releases):
    collector.add(releases[0].report(1))
    send(collector, releases[0].debug)
    eventually(lambda: titles(collector) == [(TITLE, 1)])
    assert trail(stored(collector, 1)) == [] and lacks(collector, releases[0]) == [["binary"]]

    send(collector, releases[0].binary)
    eventually(lambda: trail(stored(collector, 1)))
    assert collector.groups()[0]["summary"].startswith("It read goods->price")


def test_a_program_that_was_built_without_dwarf(collector):
    release = fleet.Release(".", 3, "-O0")
    collector.add(release.report(1))
    send(collector, release.files)
    eventually(lambda: titles(collector) == [(TITLE, 1)])


def test_a_dwz_file_is_found_by_its_link_or_asked_for(collector, releases):
    first, second = (Path(shutil.copy(release.whole, f"release{i}")).resolve() for i, release in enumerate(releases))
    Path("shared").mkdir()
    live.run("dwz", "-m", "shared/alt.debug", "-M", "shared/alt.debug", first, second)
    alt = fleet.build_id("shared/alt.debug")
    Path("shared").rename("hidden")
    collector.add(releases[0].report(1))

    assert f"needs the dwz file with build-id {alt}" in send(collector, first)
    eventually(lambda: lacks(collector, releases[0]) == [["dwz-file"]])
    assert alt in collector.get("/builds").text

    Path("hidden").rename("shared")
    assert "needs the dwz" not in send(collector, first)
    eventually(lambda: trail(stored(collector, 1)) and lacks(collector, releases[0]) == [])
    assert titles(collector) == [(TITLE, 1)]
    assert collector.get(f"/buildid/{alt}/debuginfo").body == Path("shared/alt.debug").read_bytes()


def test_archives_and_files_that_are_of_no_use(collector, releases):
    live.build(fleet.SOURCE, "anonymous", "-DRELEASE=1", "-Wl,--build-id=none")
    with tarfile.open("build.tar.gz", "w:gz") as archive:
        for path in [releases[0].debug, "anonymous", fleet.SOURCE]:
            archive.add(path)
    Path("empty").mkdir()
    Path("cut").write_bytes(releases[1].whole.read_bytes()[:-2000])

    said = send(collector, "build.tar.gz")
    assert "anonymous has no build-id" in said and "sent 1 file;" in said
    assert "no binary or debug file with a build-id was found" in send(collector, "empty", status=1)
    assert "cut is cut short" in send(collector, "cut", status=1)
    assert "absent was not read" in send(collector, "absent", releases[0].debug, status=1)
    assert kept(collector) == [f"{releases[0].id}.sdw"]


def test_a_collector_that_is_down(releases, tmp_path):
    with Collector(tmp_path / "data") as collector:
        pass
    assert "was not sent" in send(collector, releases[0].files, status=1)


def test_a_file_must_have_the_build_id_that_it_claims(collector, releases):
    first, second = releases
    for body, reason in [(second.whole.read_bytes(), f"another build-id, {second.id}"), (b"text", "is no program"),
                         (first.whole.read_bytes()[:-2000], "cut short"), (b"", "is no program")]:
        reply = put(collector, first.id, body)
        assert reply.status == 400 and reason in reply.json["error"]
    assert put(collector, f"../{first.id}", first.whole.read_bytes()).status == 404
    assert collector.get("/buildid/../reports.sqlite").status == 404
    assert kept(collector) == []


def test_a_lesser_copy_never_replaces_a_better_file(collector, releases):
    release = releases[0]
    assert [put(collector, release.id, path.read_bytes()).status
            for path in [release.binary, release.whole, release.binary, release.debug]] == [201, 201, 200, 200]
    assert kept(collector) == [f"{release.id}.csdw"]
    for kind in ["executable", "debuginfo"]:
        assert collector.get(f"/buildid/{release.id}/{kind}").body == release.whole.read_bytes()
    assert collector.get(f"/buildid/{release.id}/source/etc/passwd").status == 404


def test_the_quota_removes_the_files_unused_for_longest(tmp_path, releases):
    third = live.build(fleet.SOURCE, "third", "-g", "-DRELEASE=3", "-Wl,--build-id")
    ids = [releases[0].id, releases[1].id, fleet.build_id(third)]
    bodies = [path.read_bytes().ljust(400 << 10, b"\0") for path in [releases[0].whole, releases[1].whole, third]]
    with Collector(tmp_path / "data", "--symbols-limit=1") as collector:
        assert [put(collector, ids[i], bodies[i]).status for i in [0, 1]] == [201, 201]
        assert collector.get(f"/buildid/{ids[0]}/debuginfo").status == 200
        assert put(collector, ids[2], bodies[2]).status == 201
        assert kept(collector) == sorted(f"{ids[i]}.csdw" for i in [0, 2])
        assert put(collector, ids[1], bodies[1] * 3).status == 413


def test_who_may_send_and_read(tmp_path, releases):
    release = releases[0]
    tokens = {f"INQUEST_{name.upper()}_TOKEN": f"{name}-secret" for name in ["submit", "read", "symbols"]}

    def send_with(token, status):
        return send(collector, release.files, env=os.environ | {"INQUEST_TOKEN": token}, status=status)

    with Collector(tmp_path / "data", env=os.environ | tokens) as collector:
        for name in ["submit", "read"]:
            assert "needs the collector's symbols token" in send_with(f"{name}-secret", 1)
        send_with("symbols-secret", 0)
        assert [collector.get(f"/buildid/{release.id}/debuginfo", {"Authorization": f"Bearer {name}-secret"}).status
                for name in ["submit", "symbols", "read"]] == [401, 401, 200]
        urls = {"DEBUGINFOD_URLS": collector.url.replace("//", "//reader:read-secret@")}
        assert names(analyze(release.core, env=os.environ | urls)["threads"][0])[0] == "price_of"
    del tokens["INQUEST_SYMBOLS_TOKEN"]
    with Collector(tmp_path / "data", env=os.environ | tokens) as collector:
        assert "had 2 already" in send_with("submit-secret", 0)


def test_search_folders_are_watched_and_served(tmp_path, releases):
    first, second = releases
    Path("builds/deep").mkdir(parents=True)
    shutil.copy(first.whole, "builds/deep/pricing")
    with Collector(tmp_path / "data", "--search", "builds") as collector:
        collector.add(first.report(1), second.report(2))
        eventually(lambda: (TITLE, 1) in titles(collector))
        assert collector.get(f"/buildid/{first.id}/debuginfo").body == first.whole.read_bytes()

        shutil.copy(second.whole, "builds/deep/pricing")
        assert collector.get(f"/buildid/{first.id}/debuginfo").status == 404
        eventually(lambda: titles(collector) == [(TITLE, 2)])
    with Collector(tmp_path / "data") as collector:
        eventually(lambda: collector.get(f"/buildid/{second.id}/debuginfo").status == 404)
    assert b"cannot use the search folder" in inquest("collect", "--search", "absent", status=1).stderr


def test_split_dwarf_that_comes_to_a_search_folder_later(tmp_path):
    release = fleet.Release(".", 4, "-g", "-gsplit-dwarf")
    (dwo,) = Path().rglob("*.dwo")
    Path("builds").mkdir()
    with Collector(tmp_path / "data", "--search", "builds") as collector:
        send(collector, release.files)
        collector.add(release.report(1))
        eventually(lambda: "missing-debug-file" in warning_codes(stored(collector, 1)))
        dwo.rename(Path("builds", dwo.name))
        eventually(lambda: trail(stored(collector, 1)))


def test_files_come_from_debuginfod_servers(collector, tmp_path, releases):
    send(collector, releases[0].files)
    with Collector(tmp_path / "second", env=os.environ | {"DEBUGINFOD_URLS": collector.url}) as second:
        second.add(releases[0].report(1))
        eventually(lambda: trail(stored(second, 1)))
        assert titles(second) == [(TITLE, 1)] and kept(second) == kept(collector)


def test_the_path_in_a_report_leads_to_no_file_of_the_collector_s_host(collector, releases):
    first, second = releases
    report = json.loads(json.dumps(second.report(1)).replace(str(second.deployed), str(second.whole)))
    (libc,) = (module for module in report["modules"] if "/libc.so" in module["path"])
    libc["build_id"] = first.id
    send(collector, first.files)
    collector.add(report)
    eventually(lambda: is_idle(collector))

    assert "function" not in stored(collector, 1)["threads"][0]["frames"][0]


def test_parsing_is_sandboxed_and_has_no_network_code(collector, releases):
    send(collector, releases[0].files)
    collector.add(releases[0].report(1))
    eventually(lambda: titles(collector) == [(TITLE, 1)])
    (helper,) = (pid for children in Path(f"/proc/{collector.process.pid}/task").glob("*/children")
                 for pid in children.read_text().split())

    assert "Seccomp:\t2" in Path(f"/proc/{helper}/status").read_text()
    for program in ["parse", "scan"]:
        assert not any(name in live.run("readelf", "-d", BUILD / f"inquest-{program}")
                       for name in ["libcurl", "libmicrohttpd", "libdebuginfod"])

    os.kill(int(helper), 9)
    collector.add(releases[0].report(2))
    eventually(lambda: titles(collector) == [(TITLE, 2)])


def test_a_file_that_crashes_the_parser_costs_only_its_own_names(collector, releases):
    first, second = releases
    send(collector, first.files, second.files)
    collector.add(first.report(1))
    eventually(lambda: titles(collector) == [(TITLE, 1)])
    # The helper has these mapped, and will fault when it next reads them.
    for path in collector.data.glob(f"symbols/{first.id}.*"):
        os.truncate(path, 0)
    elsewhere = first.report(2)
    frame = elsewhere["threads"][0]["frames"][0]
    frame.update({key: hex(int(frame[key], 16) - 16) for key in ["pc", "offset"]})
    collector.add(elsewhere, second.report(3))

    eventually(lambda: is_idle(collector) and trail(stored(collector, 3)))
    assert "function" not in stored(collector, 2)["threads"][0]["frames"][0]


def test_deleting_a_report_forgets_the_builds_that_only_it_needed(collector, releases):
    collector.add(releases[0].report(1))
    assert collector.request("DELETE", f"/api/v1/reports/{samples.report_id(1)}").status == 200
    assert collector.sql("SELECT count(*) FROM builds UNION SELECT count(*) FROM waits") == [(0,)]


def test_kills_during_naming_lose_nothing_and_count_nothing_twice(tmp_path, releases):
    count = 600
    collector = Collector(tmp_path / "data").start()
    collector.add(*(releases[number % 2].report(number) | {"repeats": 1} for number in range(count)))
    send(collector, releases[0].files)
    collector.kill()
    # A kill can also come between keeping a file and queueing its reports.
    shutil.copy(releases[1].whole, collector.data / f"symbols/{releases[1].id}.csdw")
    (collector.data / "symbols/.inquest-half").write_text("half a file")

    def named():
        with closing(sqlite3.connect(collector.data / "reports.sqlite", timeout=60)) as database:
            return database.execute("SELECT count(*), total(count) FROM occurrences WHERE group_number IN"
                                    " (SELECT number FROM groups WHERE title = ?)", [TITLE]).fetchone()

    while (before := named()[0]) < count:
        collector.start()
        eventually(lambda: named()[0] > before)
        collector.kill()
        assert collector.sql("SELECT sum(count), sum(stored) FROM groups") == [(2 * count, count)]
    with collector:
        eventually(lambda: is_idle(collector))
        assert titles(collector) == [(TITLE, 2 * count)] and named() == (count, 2 * count)
        assert trail(stored(collector, 0)) and trail(stored(collector, count - 1))
        assert collector.sql("PRAGMA integrity_check") == [("ok",)] and ".inquest-half" not in kept(collector)


def test_a_deleted_report_s_path_for_a_build_goes_too(collector, releases):
    deployed = str(releases[0].deployed)
    for number, path in enumerate(["/home/xyzzy/pricing", "/home/plugh/pricing", deployed], 1):
        collector.add(json.loads(json.dumps(releases[0].report(number)).replace(deployed, path)))
    for number in 1, 2:
        assert collector.request("DELETE", f"/api/v1/reports/{samples.report_id(number)}").status == 200

    assert deployed in [build["path"] for build in collector.get("/api/v1/builds").json["builds"]]
    left = b"".join(path.read_bytes() for path in collector.data.glob("reports.sqlite*"))
    assert b"xyzzy" not in left and b"plugh" not in left


@pytest.fixture(scope="module")
def look_alikes(tmp_path_factory):
    """A program with its debug information, and a function that gives a host's report of one of its crashes."""
    folder = tmp_path_factory.mktemp("look_alikes")
    whole = live.build(fleet.SOURCE.with_name("look_alikes.c"), folder / "whole", "-g", "-rdynamic", "-Wl,--build-id")
    live.run("strip", whole, "-o", folder / "orders")
    cores = [live.crash(folder / "orders", bug, core=folder / f"{bug}.core") for bug in "0123"]
    return whole, lambda bug, number: analyze(cores[bug], "--no-cache") | {"id": samples.report_id(number)}


def test_a_privileged_process_s_assertions_stay_apart_when_named(collector, look_alikes):
    whole, report_of = look_alikes
    reports = [report_of(bug, number) for number, bug in enumerate([2, 3, 3], 1)]
    for report in reports[:2]:
        report["process"]["privileged"] = True
    inquest("upload", "--to", collector.url, *samples.save(Path(), *reports))
    send(collector, whole)
    eventually(lambda: all("check" in names(stored(collector, number)["threads"][0]) for number in (1, 2, 3)))

    assert titles(collector) == [("assertion in check", 2), ("assertion in check", 1)]
    assert "bug !=" not in json.dumps(stored(collector, 1))


def test_a_group_is_not_described_by_a_report_that_has_left_it(collector, look_alikes):
    whole, report_of = look_alikes
    collector.add(report_of(1, 1), report_of(0, 2))
    send(collector, whole)
    eventually(lambda: trail(stored(collector, 1)) and trail(stored(collector, 2)))

    assert sorted(group["summary"] for group in collector.groups()) == \
        sorted(stored(collector, number)["crash"]["summary"] for number in (1, 2))


@pytest.mark.parametrize("state", ["fixed", "ignored"])
def test_a_new_bug_that_looks_like_a_known_one_until_it_is_named(tmp_path, look_alikes, state):
    whole, report_of = look_alikes
    known, new = report_of(0, 1), report_of(1, 2) | {"labels": {"release": "2"}}
    assert known["signature"] == new["signature"]
    with MockServer() as server, Collector(tmp_path / "data", "--webhook", server.url) as collector:
        send(collector, whole)
        collector.add(known)
        eventually(lambda: server.requests and is_idle(collector))
        collector.change(int(known["signature"]["hash"], 16), state=state, note="known")
        collector.add(new)
        eventually(lambda: len(titles(collector)) == 2 and not collector.metrics()["inquest_webhook_waiting_events"])

        assert sorted((group["signature"]["title"], group["state"], group.get("note"))
                      for group in collector.groups()) == \
            [("null-dereference in handle", state, "known"), ("null-dereference in weight_of", "open", None)]
        assert [request.json["event"] for request in server.requests] == ["new", "new"]
