"""A report leaves the spool only when it is acknowledged, or when the exit status says that one was lost."""
import json
import random
from pathlib import Path

import pytest
from support import uploading
from support.collector import Collector
from support.mock_server import ClosedPort, MockServer
from support.program import inquest
from support.samples import ANALYZE_FIXTURE, padded, report_id, sample, save
from support.uploading import SPOOL, waiting

HTML, JSON, TEXT = ({"Content-Type": kind} for kind in ("text/html; charset=utf-8", "application/json", "text/plain"))
SIGN_IN = b"<!DOCTYPE html><title>Sign in</title>"


def upload(url, *reports, status=1):
    return uploading.upload(url, *reports, options=["--spool-limit=1"], status=status)


def of_user(uid, number, group, size):
    report = padded(sample(number, group), size)
    report["process"]["uid"] = uid
    return report


def url_for(server, kind):
    return {"collector": server.url, "named": server.url + "/api/v1/reports", "own": server.url + "/hooks/crash",
            "sentry": server.url.replace("//", "//key@") + "/1"}[kind]


@pytest.mark.parametrize("kind, answer", [
    *[(kind, (200, HTML, SIGN_IN)) for kind in ("collector", "own", "sentry")],
    ("own", (203, TEXT, b"\xef\xbb\xbf\r\n<HTML><body>Sign in")),
    ("own", (200, HTML, b"<h1>Sign in</h1>")),
    ("own", (200, JSON, b'{"error": "sign in first"}')),
    ("own", (200, JSON, b'{"ok": false}')),
    ("collector", (202, HTML, SIGN_IN)),
    ("collector", (200, HTML, b'<form><input value="%s">' % report_id(1).encode())),
    ("collector", (200, JSON, b'{"id": "%s", "status": "stored"}' % report_id(2).encode())),
    ("named", (200, TEXT, b"Please sign in")),
    ("sentry", (200, JSON, b'{"login": "/sso"}')),
])
def test_what_is_no_acknowledgement_keeps_the_report(kind, answer):
    with MockServer(answer) as server:
        said = upload(url_for(server, kind), sample(1))

    assert "which is no acknowledgement" in said
    assert waiting() == [1]


@pytest.mark.parametrize("kind, answer", [
    *[(kind, answer) for kind in ("collector", "own", "sentry") for answer in (
        204, (200, JSON, b"{}"), (200, HTML, b"OK\n"), (200, JSON, b'{"id": "%s"}' % report_id(1).encode()))],
    ("collector", (202, TEXT, b"queued")),
    ("own", (200, TEXT, b"thanks")),
    ("own", (200, {"Content-Type": "application/xml"}, b"<?xml version='1.0'?><stored/>")),
    ("own", (200, JSON, b'{"ticket": 7, "error": null, "errors": [], "echo": "<html>"}')),
    ("own", (201, HTML, b"<html><title>201 Created</title>")),
])
def test_an_acknowledgement_in_any_usual_form_counts(kind, answer):
    with MockServer(answer) as server:
        upload(url_for(server, kind), sample(1), status=0)

    assert waiting() == []


@pytest.fixture(name="many")
def more_reports_than_a_spool_holds():
    Path("many").mkdir()
    save(Path("many"), *(padded(sample(number, group=number % 3), 100_000) for number in range(60)))
    return "many"


@pytest.mark.parametrize("jobs", [1, 4])
def test_batch_sends_as_the_spool_fills(many, jobs, tmp_path):
    with Collector(tmp_path / "data") as collector:
        done = inquest("batch", f"-j{jobs}", many, "--upload", collector.url, "--spool-limit=1")

        assert sorted(collector.counts()) == [(0, 20), (1, 20), (2, 20)]
    assert b"dropped" not in done.stderr


def test_batch_fails_if_it_drops_a_report(many):
    with MockServer(401) as server:
        done = inquest("batch", "-j2", many, "--json", "--upload", server.url, "--spool-limit=1", status=1)
    said = done.stderr.decode()

    assert "--spool-limit" in said and sum(group["count"] for group in json.loads(done.stdout)["groups"]) == 60
    assert [number for number in range(60) if f"dropped report {report_id(number)}" not in said] == waiting()


def test_analyze_fails_if_its_report_pushes_another_out():
    with MockServer(401) as server:
        upload(server.url, padded(sample(1), (1 << 20) - 10_000))
        done = inquest("analyze", *ANALYZE_FIXTURE, "--upload", server.url, "--spool-limit=1", status=1)

    assert f"dropped report {report_id(1)}" in done.stderr.decode()


def test_upload_fails_for_a_drop_even_if_the_collector_is_back_by_the_end():
    with MockServer(401, 200) as server:
        said = upload(server.url, *(padded(sample(number), 300_000) for number in range(5)))

    assert "dropped" in said and waiting() == []


@pytest.mark.parametrize("answer, status", [(200, 0), (401, 1)])
def test_watch_once_sends_as_the_spool_fills_or_says_that_it_could_not(host, answer, status):
    with MockServer(401, answer) as server:
        upload(server.url, padded(sample(1), (1 << 20) - 10_000))
        host.crash()
        host.watch("--upload", server.url, "--spool-limit=1", status=status)

    assert (server.numbers().count(1) == 2 and waiting() == []) if answer == 200 else 1 not in waiting()


@pytest.mark.parametrize("seed", range(4))
def test_a_user_within_their_share_loses_nothing(seed):
    chance = random.Random(seed)
    modest = [of_user(1000, number, chance.randrange(2), chance.randrange(40_000)) for number in range(5)]
    greedy = [of_user(chance.choice([0, 2000]), number, number, chance.randrange(200_000)) for number in range(5, 40)]
    reports = modest[:2] + chance.sample(modest[2:] + greedy, k=38)
    with ClosedPort() as down:
        upload(down.url, *reports)

    assert set(range(5)) < set(waiting())
    assert sum(path.stat().st_size for path in SPOOL.glob("*/*.json")) <= 1 << 20


def test_a_report_that_fits_only_at_a_smaller_user_s_cost_is_the_one_dropped():
    with ClosedPort() as down:
        said = upload(down.url, of_user(1, 1, 1, 300_000), of_user(2, 2, 2, 10_000), of_user(2, 3, 3, 900_000))

    assert f"dropped report {report_id(3)}" in said and waiting() == [1, 2]


def test_a_spool_file_that_names_no_user_is_kept_and_sent():
    with MockServer(401) as server:
        upload(server.url, sample(1))
        [path] = SPOOL.glob("*/*.json")
        path.rename(path.with_name(path.name.split(".", 1)[1]))
        upload(server.url, *(padded(sample(number, number), 300_000) for number in range(2, 8)))
        assert 1 in waiting()
        server.answers = [200]
        upload(server.url, status=0)

    assert waiting() == []


@pytest.mark.parametrize("join", [lambda lines: "\n".join(lines), lambda lines: f"[{','.join(lines)}]"])
def test_a_file_may_hold_many_reports(join):
    text = join([json.dumps(padded(sample(number), 200_000)) for number in range(8)])
    with MockServer() as server:
        inquest("upload", "--to", server.url, "--spool-limit=1", "-", input=text.encode())

    assert sorted(server.numbers()) == list(range(8))
