"""Slim cores, from a host that opts in to the collector, and from there to gdb."""
import html
import json
import os
import re
import shutil
from pathlib import Path

import pytest
from support import fleet, live, samples
from support.collector import Collector, eventually
from support.fleet import TITLE, is_idle, send, stored, titles, trail
from support.hook import auxv
from support.program import analyze, inquest, names, warning_codes


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    release = fleet.Release(tmp_path_factory.mktemp("release"), 1)
    inquest("slim", release.core, "--sysroot", release.host_root, "-o", release.files.parent / "slim")
    return release


@pytest.fixture
def collector(tmp_path):
    with Collector(tmp_path / "data", "--keep-cores=2") as running:
        yield running


def slim(release):
    return (release.files.parent / "slim").read_bytes()


def put(collector, number, body):
    return collector.request("PUT", f"/api/v1/cores/{samples.report_id(number)}", body)


def cores(collector):
    return [core["report"] for group in collector.groups()
            for core in collector.get(f"/api/v1/groups/{group['signature']['hash']}").json.get("cores", [])]


def upload(host, collector):
    return inquest("upload", "--to", collector.url, "--spool", host.state / "spool")


def test_only_a_host_that_opts_in_sends_cores_and_never_a_privileged_process_s(host, collector, release):
    host.configure(url=collector.url, cores_mib=8)
    host.crash(release.core)
    host.watch()
    host.configure(url=collector.url, send_cores="yes")
    host.crash(release.core, COREDUMP_PROC_AUXV=auxv(secure=1))
    host.watch()
    assert len(host.spooled()) == 2 and not list(host.state.glob("spool/**/*.core"))

    for _ in range(3):
        host.crash(release.core)
    host.watch()
    assert len(list(host.state.glob("spool/**/*.core"))) == 3 and len(list(host.state.glob("cores/*"))) == 1
    assert b"not taken" not in upload(host, collector).stderr
    assert len(cores(collector)) == 2 and not list(host.state.glob("spool/**/*.core")) and not host.spooled()


def test_a_core_waits_for_files_and_gives_the_whole_trail(collector, release):
    collector.add(release.report(1), release.report(2))
    assert put(collector, 1, slim(release)).status == 201
    send(collector, release.files)
    eventually(lambda: titles(collector) == [(TITLE, 2)] and trail(stored(collector, 1)) and is_idle(collector))
    with_core, without = stored(collector, 1), stored(collector, 2)

    assert "without_memory" in without["crash"]["fault"] and "without_memory" not in with_core["crash"]["fault"]
    assert (trail(with_core), trail(without)) == (["goods", "line->item"], ["goods", "line->item (earlier)"])
    # The collector lacks the C library, so the host's walk through it stays.
    assert with_core["threads"] == without["threads"]


def test_a_stack_that_the_host_could_not_walk(collector, release):
    shutil.copytree(release.host_root, "host", ignore=shutil.ignore_patterns("pricing"))
    inquest("slim", release.core, "--sysroot", "host", "-o", "slim")
    poor = analyze(release.core, "--sysroot", "host") | {"id": samples.report_id(1), "labels": {"site": "a"}}
    del poor["process"]["command_line"]
    collector.add(poor)
    assert put(collector, 1, Path("slim").read_bytes()).status == 201
    send(collector, release.files, release.host_root)
    eventually(lambda: not warning_codes(stored(collector, 1)))
    report = stored(collector, 1)

    assert "missing-file" in warning_codes(poor) and titles(collector) == [(TITLE, 1)]
    assert names(report["threads"][0])[:3] == ["price_of", "line_total", "main"]
    assert {frame["trust"] for frame in report["threads"][0]["frames"]} == {"context", "cfi"}
    assert (report["process"], report["labels"]) == (poor["process"], poor["labels"])


def test_the_page_s_gdb_command_opens_the_download(tmp_path, release):
    live.need("gdb", "debuginfod-find")
    tokens = {"INQUEST_SUBMIT_TOKEN": "submit-secret", "INQUEST_READ_TOKEN": "read-secret"}
    sender, reader = ({"Authorization": f"Bearer {token}"} for token in tokens.values())
    path = f"/api/v1/cores/{samples.report_id(1)}"
    with Collector(tmp_path / "data", env=os.environ | tokens) as collector:
        send(collector, release.files, env=os.environ | {"INQUEST_TOKEN": "submit-secret"})
        collector.post(release.report(1), sender)
        assert [collector.request("PUT", path, slim(release), who).status for who in [reader, sender]] == [401, 201]
        assert collector.get(path, sender).status == 401

        page = collector.get(f"/reports/{samples.report_id(1)}", reader).text
        download = collector.get(re.search(r'href="([^"]*)" download>', page)[1], reader)
        Path(download.headers.get_filename()).write_bytes(download.body)
        command = html.unescape(re.search(r'<pre class="command">(.*?)</pre>', page, re.S)[1])
        said = live.run("sh", "-c", f"{command} -nx -batch -ex backtrace", env=os.environ | tokens)

    assert download.body == slim(release)
    assert re.search(r"#0 .*price_of \(goods=0x0\) at .*pricing.c:\d+\n#1 .*line_total", said), said


def test_cores_that_are_refused_or_not_wanted(collector, release):
    privileged, other = release.report(2), release.report(3)
    privileged["process"]["privileged"] = True
    other["threads"][0]["tid"] += 1
    collector.add(release.report(1), privileged, other)
    secure = slim(release).replace(auxv(secure=0)[32:48], auxv(secure=1)[32:48])

    for number, body, reason in [(1, b"text", "no ELF file"), (1, secure, "privileged"),
                                 (1, release.binary.read_bytes(), "cannot be read"),
                                 (2, slim(release), "privileged"), (3, slim(release), "another crash")]:
        reply = put(collector, number, body)
        assert reply.status == 400 and reason in reply.json["error"]
    assert put(collector, 4, slim(release)).json["status"] == "not-wanted" and cores(collector) == []


def test_a_new_version_s_core_takes_the_oldest_one_s_place_and_deleting_removes_it(collector, release):
    collector.add(*map(release.report, [1, 2, 3]), release.report(4) | {"labels": {"release": "2.0"}})
    assert [put(collector, number, slim(release)).status for number in [1, 1, 2, 3, 4]] == [201, 200, 201, 200, 201]
    assert sorted(cores(collector)) == [samples.report_id(2), samples.report_id(4)]

    richer = json.loads(json.dumps(analyze(release.core, "--search", release.files))) | {"id": samples.report_id(2)}
    assert collector.post(richer).json["status"] == "replaced" and len(cores(collector)) == 2
    assert collector.request("DELETE", "/api/v1/reports?host=web-1").status == 200
    assert collector.sql("SELECT count(*) FROM cores") == [(0,)]
