"""Sentry's envelope protocol, against a mock. `make check-sentry` tries it on Sentry's own Spotlight."""
import gzip
import json
import random
from pathlib import Path
from uuid import UUID

import pytest
from support.mock_server import MockServer
from support.program import analyze, inquest
from support.recorded import ARCHES, Recorded
from support.samples import ANALYZE_FIXTURE, HOSTILE, group_hash, hostile, report_id, sample, save

KEY = "0123abcd"


def upload(server, *reports, path="/42", **keywords):
    dsn = server.url.replace("//", f"//{KEY}:unused@") + path
    return inquest("upload", "--to", dsn, "--retry-for=0", *save(Path(), *reports), **keywords).stderr.decode()


def event_in(request):
    envelope, item, payload, end = request.body.split(b"\n")
    event = json.loads(payload.decode("utf-8"))
    assert json.loads(envelope).keys() == {"event_id", "sent_at"}
    assert json.loads(envelope)["event_id"] == event["event_id"]
    assert (json.loads(item), end) == ({"type": "event", "length": len(payload)}, b"")
    assert len(request.body) <= 1_000_000 and len(gzip.compress(request.body)) <= 200 * 1024
    return event


def event_for(report):
    with MockServer() as server:
        upload(server, report)
    return event_in(server.requests[0])


def crashed_frames(event):
    return event["exception"]["values"][0]["stacktrace"]["frames"]


def pc_of(frame):
    return frame.get("instruction_addr") or frame["vars"]["pc"]


@pytest.mark.parametrize("path, endpoint", [("/42", "/api/42/envelope/"), ("/a/b/7/", "/a/b/api/7/envelope/")])
def test_a_dsn_gives_the_endpoint_and_the_key(path, endpoint, monkeypatch):
    monkeypatch.setenv("INQUEST_TOKEN", "meant-for-another")
    with MockServer() as server:
        said = upload(server, sample(), path=path)
    [request] = server.requests

    assert (request.path, request.headers["Content-Type"]) == (endpoint, "application/x-sentry-envelope")
    assert request.headers["X-Sentry-Auth"].startswith(f"Sentry sentry_version=7, sentry_key={KEY}, sentry_client=")
    assert "Authorization" not in request.headers and KEY not in said


def test_the_event():
    report = sample(5, group=9, host="web-1", time=1_700_000_000, repeats=3)
    program = report["modules"][0]
    program |= {"build_id": "f1c3bcc0279865fe3058404b2831d9e64135386c", "package": {"version": "2.1"}}
    event = event_for(report)
    [exception] = event["exception"]["values"]

    assert (event["event_id"], event["fingerprint"]) == (report_id(5), [group_hash(9)])
    assert (event["platform"], event["level"], event["timestamp"]) == ("native", "fatal", 1_700_000_000)
    assert (event["server_name"], event["release"], event["extra"]["repeats"]) == ("web-1", "threads@2.1", 3)
    assert (exception["type"], exception["thread_id"]) == ("null-dereference", report["threads"][0]["tid"])
    assert exception["mechanism"]["handled"] is False
    assert exception["mechanism"]["meta"]["signal"] == {"number": 11, "name": "SIGSEGV", "code_name": "SEGV_MAPERR"}
    assert [(pc_of(frame), frame["function"], frame["lineno"]) for frame in crashed_frames(event)] == [
        (frame["pc"], frame["function"], frame["line"]) for frame in reversed(report["threads"][0]["frames"])]
    threads = event["threads"]["values"]
    assert sorted((thread["id"], thread["crashed"], "stacktrace" in thread) for thread in threads) == (
        sorted((thread["tid"], thread["crashed"], not thread["crashed"]) for thread in report["threads"]))
    assert event["debug_meta"]["images"][0] == {
        "type": "elf", "image_addr": program["start"],
        "image_size": int(program["end"], 16) - int(program["start"], 16),
        "code_file": program["path"], "code_id": program["build_id"],
        "debug_id": "c0bcc3f1-9827-fe65-3058-404b2831d9e6"}
    assert "command_line" not in event["extra"]


def test_guesses_and_folds_are_marked():
    report = sample()
    report["threads"][0]["frames"][1:] = [{"folded": 900, "cycle": 2}, {"pc": "0x1", "function": "f", "trust": "scan"}]

    assert [frame["function"] for frame in crashed_frames(event_for(report))] == [
        "[guess] f", "<900 more frames, in a cycle of 2>", "item_price"]


def test_sentry_gets_no_address_by_which_to_repeat_inlined_calls_or_rename_a_guess():
    report = sample()
    report["threads"][0]["frames"][-1]["trust"] = "scan"
    stack = event_for(report)["exception"]["values"][0]["stacktrace"]

    assert [frame["function"] for frame in stack["frames"] if "instruction_addr" in frame] == [
        "main", "serve_customer", "checkout"]
    assert stack["instruction_addr_adjustment"] == "all"

    del report["threads"][0]["frames"][:2]
    stack = event_for(report)["exception"]["values"][0]["stacktrace"]
    assert "instruction_addr" in stack["frames"][-1] and "instruction_addr_adjustment" not in stack


@pytest.mark.parametrize("arch", ARCHES)
def test_a_debug_id_follows_the_program_s_byte_order(arch):
    fixture = Recorded(arch, "threads")
    image = event_for(analyze(fixture.packed, "--executable", fixture.program))["debug_meta"]["images"][0]
    start, is_big_endian = bytes.fromhex(image["code_id"])[:16], fixture.program.read_bytes()[5] == 2

    assert image["debug_id"] == str(UUID(bytes=start) if is_big_endian else UUID(bytes_le=start))


def test_hostile_text_stays_text():
    assert crashed_frames(event_for(hostile()))[-1]["function"] == HOSTILE


def test_tags_and_the_release_hold_only_what_sentry_keeps():
    report = sample(host="two\nlines")
    report["process"]["executable"] = report["modules"][0]["path"] = "/opt/a\tb"
    report["modules"][0]["package"] = {"version": "feature/x\\" + "é" * 200}
    report["crash"]["signal"] = ""
    event = event_for(report)

    assert (event["server_name"], event["release"]) == ("two_lines", "a_b@feature_x_" + "é" * 93)
    assert event["tags"] == {"program": "a_b", "arch": "loongarch64", "cause": "null-dereference",
                             "time_source": "upload"}


@pytest.mark.parametrize("threads, depth, name_bytes", [(1200, 12, 8), (3, 300, 2000)])
def test_a_huge_report_is_trimmed_around_its_crashed_thread(threads, depth, name_bytes):
    noise = random.Random(1)
    report = sample()
    report["crash"]["message"] = "é" * 100_000
    path, start = report["modules"][0]["path"], int(report["modules"][0]["start"], 16)
    report["threads"] = [{"tid": tid, "crashed": tid == 0, "end": "outermost", "frames": [
        {"pc": hex(start + (offset := noise.getrandbits(47))), "offset": hex(offset), "trust": "cfi", "module": path,
         "function": noise.randbytes(name_bytes).hex(), "file": noise.randbytes(name_bytes).hex()}
        for _ in range(depth)]} for tid in range(threads)]
    report["modules"][:0] = [{"path": f"/lib/{index}.so", "build_id": noise.randbytes(20).hex(), "start": "0x1000",
                              "end": "0x2000", "status": "missing"} for index in range(3000)]
    event = event_for(report)
    ours, theirs = report["threads"][0]["frames"], crashed_frames(event)

    assert [frame["instruction_addr"] for frame in theirs[:-11:-1]] == [frame["pc"] for frame in ours[:10]]
    assert theirs[0]["instruction_addr"] == ours[-1]["pc"]
    assert event["threads"]["values"][0] == {"id": 0, "crashed": True}
    assert event["extra"]["threads_left_out"] == threads - len(event["threads"]["values"])
    assert ours[0]["module"] in [image["code_file"] for image in event["debug_meta"]["images"]]


@pytest.mark.parametrize("status, headers, is_held", [
    (200, {"X-Sentry-Rate-Limits": "5:transaction:key, 900:default;error:organization"}, True),
    (200, {"X-Sentry-Rate-Limits": "900::organization"}, True),
    (200, {"X-Sentry-Rate-Limits": "900:transaction;session:key"}, False),
    (429, {"Retry-After": 900}, True),
    (429, {}, True),
])
def test_rate_limits_hold_across_runs(status, headers, is_held):
    with MockServer((status, headers, b""), 200) as server:
        upload(server, sample(1), status=int(status != 200))
        upload(server, sample(2), status=int(is_held))

    assert len(server.requests) == (1 if is_held else 2)


def test_an_older_inquest_s_report_has_today_s_fingerprint():
    old = sample()
    old["signature"]["version"] = 1

    assert event_for(old)["fingerprint"] == [analyze(*ANALYZE_FIXTURE)["signature"]["hash"]]


def test_labels_become_the_environment_the_release_and_tags():
    event = event_for(sample(labels={"environment": "ci", "release": "2.0", "rack": "4", "signal": "mine"}))

    assert (event["environment"], event["release"]) == ("ci", "threads@2.0")
    assert (event["tags"]["rack"], event["tags"]["signal"]) == ("4", "SIGSEGV")
