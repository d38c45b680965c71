"""`make check-sentry`: envelopes as Sentry's own Spotlight reads them. It answers 200 to anything, so the proof is
in what it passes on to its viewers."""
import http.client
import json
import os
import socket
import subprocess
from contextlib import closing

import pytest
from support.collector import eventually
from support.program import inquest
from support.samples import ANALYZE_FIXTURE, HOSTILE, hostile, report_id, sample, save

PORT = 8969
DSN = f"http://key@127.0.0.1:{PORT}/1"


def is_listening():
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", PORT)) == 0


@pytest.fixture(autouse=True, scope="module")
def spotlight():
    assert not is_listening(), "run this through `make check-sentry`, which gives it a network of its own"
    # Unlike its command, its library sends no telemetry.
    script = f'import {{startServer}} from "@spotlightjs/spotlight"; await startServer({{port: {PORT}}})'
    with subprocess.Popen(["node", "--input-type=module", "-e", script], cwd=os.environ["SPOTLIGHT"]) as server:
        try:
            eventually(is_listening)
            yield
        finally:
            server.kill()


def received(event_id):
    with closing(http.client.HTTPConnection("127.0.0.1", PORT, timeout=30)) as viewer:
        viewer.request("GET", "/stream")
        for line in viewer.getresponse():
            if line.startswith(b"data:") and event_id.encode() in line:
                header, [(item, event)] = json.loads(line[5:])
                assert (header["event_id"], item["type"]) == (event_id, "event")
                return event
    raise AssertionError("Spotlight never passed the event on")


def test_a_core_arrives_as_a_native_event(tmp_path):
    report = json.loads(inquest("analyze", "--json", *ANALYZE_FIXTURE, "--upload", DSN, "--spool", tmp_path).stdout)
    event = received(report["id"])
    frames = event["exception"]["values"][0]["stacktrace"]["frames"]

    assert (event["platform"], event["fingerprint"]) == ("native", [report["signature"]["hash"]])
    assert [frame["function"] for frame in frames] == [
        frame["function"] for frame in reversed(report["threads"][0]["frames"])]
    assert len(event["threads"]["values"]) == len(report["threads"])
    assert event["debug_meta"]["images"][0]["code_id"] == report["modules"][0]["build_id"]


def test_values_arrive_as_vars(tmp_path):
    inquest("analyze", "--json", "--values", *ANALYZE_FIXTURE, "-o", tmp_path / "report")
    report = json.loads((tmp_path / "report").read_text()) | {"id": report_id(3)}
    inquest("upload", "--to", DSN, "--with-values", "--spool", tmp_path / "spool", *save(tmp_path, report))
    shown = received(report_id(3))["exception"]["values"][0]["stacktrace"]["frames"][-1]["vars"]

    assert shown.keys() >= {variable["name"] for variable in report["threads"][0]["frames"][0]["variables"]}


def test_hostile_text_arrives_unchanged(tmp_path):
    inquest("upload", "--to", DSN, "--spool", tmp_path / "spool", *save(tmp_path, hostile(1)))

    assert received(report_id(1))["exception"]["values"][0]["stacktrace"]["frames"][0]["function"] == HOSTILE


def test_a_trimmed_and_gzipped_event_keeps_its_crashed_thread(tmp_path):
    report = sample(2)
    report["threads"] += [report["threads"][2] | {"tid": tid} for tid in range(1000, 6000)]
    inquest("upload", "--to", DSN, "--spool", tmp_path / "spool", *save(tmp_path, report))
    event = received(report_id(2))

    assert event["extra"]["threads_left_out"] > 0
    assert event["exception"]["values"][0]["stacktrace"]["frames"][-1]["function"] == "item_price"
