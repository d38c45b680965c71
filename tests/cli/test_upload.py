"""The spool and the uploader, against mock servers."""
import email.utils
import fcntl
import gzip
import http.client
import json
import os
import re
import resource
import shlex
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.live import build
from support.mock_server import CUT, ClosedPort, MockServer
from support.program import INQUEST, inquest
from support.samples import ANALYZE_FIXTURE, padded, report_id, sample
from support.uploading import SPOOL, upload, waiting


def test_analyze_sends_the_report_without_arguments():
    with MockServer() as server:
        done = inquest("analyze", "--json", *ANALYZE_FIXTURE, "--upload", server.url)
    local, [request] = json.loads(done.stdout), server.requests

    assert done.stderr == b""
    assert (request.path, request.headers["Content-Type"]) == ("/api/v1/reports", "application/json")
    assert local["process"].pop("command_line")
    assert request.json == local
    assert waiting() == []


def test_arguments_go_when_asked_for_and_a_named_host_stays():
    report = sample(host="elsewhere")
    with MockServer() as server:
        upload(server.url + "/own/path?x=1", report, options=["--with-arguments"])

    assert [(request.path, request.json) for request in server.requests] == [("/own/path?x=1", report)]


def test_a_report_outlives_a_collector_that_is_down():
    with ClosedPort() as down:
        said = inquest("analyze", *ANALYZE_FIXTURE, "--upload", down.url).stderr.decode()
        [path] = SPOOL.glob("*/*.json")
        assert f"upload to {down.url}/api/v1/reports failed" in said and "1 report waits in" in said
        assert path.stat().st_mode & 0o077 == 0
        os.utime(path, (0, time.time() - 5000))

        with MockServer() as other:
            assert "no report waits" in upload(other.url)
        assert other.requests == []
    with MockServer(port=down.port) as server:
        assert "sent 1 report" in upload(server.url + "/api/v1/reports")

    assert int(server.requests[0].headers["Inquest-Age"]) >= 4999
    assert waiting() == []


def test_analyze_fails_if_the_report_cannot_even_be_spooled():
    Path("file").touch()
    with MockServer() as server:
        done = inquest("analyze", *ANALYZE_FIXTURE, "--upload", server.url, "--spool", "file/spool", status=1)

    assert b"cannot make the spool" in done.stderr and b"item_price" in done.stdout


def test_a_full_disk_leaves_nothing_half_written():
    with MockServer() as server:
        said = upload(server.url, padded(sample(1), 100_000), sample(2), status=1,
                      preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)))

    assert "cannot write to the spool" in said
    assert server.numbers() == [2]
    assert [path.name for path in SPOOL.glob("*/*")] == [".usage"]


def test_one_connection_carries_all_and_large_reports_are_gzipped():
    with MockServer() as server:
        upload(server.url, sample(1), padded(sample(2), 2_000_000), sample(3))

    assert sorted(server.numbers()) == [1, 2, 3]
    assert len({request.client_port for request in server.requests}) == 1
    assert [request.json["id"] for request in server.requests if request.wire != request.body] == [report_id(2)]


def test_a_server_without_gzip_gets_it_plain():
    with MockServer(lambda request: 415 if "Content-Encoding" in request.headers else 200) as server:
        upload(server.url, padded(sample(), 100_000))

    assert json.loads(server.requests[-1].wire)["id"] == report_id(1)


def test_passing_trouble_is_retried():
    with MockServer(500, CUT, 429, 201) as server:
        upload(server.url, sample(), retry_for=60)

    assert server.numbers() == [1] * 4


def test_a_silent_server_times_out():
    released = threading.Event()
    with MockServer(lambda _: released.wait(60) and CUT) as server:
        said = upload(server.url, sample(), options=["--timeout=1"], status=1)
        released.set()

    assert "no answer for 1 s" in said
    assert waiting() == [1]


def take_slowly(listener):
    """At 270 KB a second, which is never silent for long but takes more than the time-out in all."""
    connection, _ = listener.accept()
    with connection, connection.makefile("rb") as request:
        request.readline()
        left = int(http.client.parse_headers(request)["Content-Length"])
        while piece := request.read(min(left, 8000)):
            left -= len(piece)
            time.sleep(0.03)
        connection.sendall(b"HTTP/1.1 204 No Content\r\n\r\n")


def test_a_slow_link_is_not_taken_for_silence():
    report = sample()
    report["crash"]["message"] = os.urandom(800_000).hex()
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as pool:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 16384)
        listener.settimeout(60)
        pool.submit(take_slowly, listener)
        said = upload(f"http://127.0.0.1:{listener.getsockname()[1]}", report, options=["--timeout=2"])

    assert "sent 1 report" in said


def test_a_name_that_never_resolves_times_out(monkeypatch):
    Path("stuck.c").write_text("#include <unistd.h>\nint getaddrinfo() { for (;;) pause(); }")
    report = sample()
    monkeypatch.setenv("LD_PRELOAD", str(build("stuck.c", "stuck.so", "-shared", "-fPIC")))
    upload("http://collector.invalid", report, options=["--timeout=1"], status=1)

    assert waiting() == [1]


@pytest.mark.parametrize("status, complaint, left", [
    (413, "was refused: the collector answered 413; it is set aside", []),
    (401, "answered 401", [1]),
    (429, "wants no reports for another", [1]),
])
def test_an_error_counts_even_if_the_answer_is_cut_short(status, complaint, left):
    with MockServer((status, {"Content-Length": 99, "Connection": "close", "Retry-After": 900}, b"too lar")) as server:
        said = upload(server.url, sample(), retry_for=3, status=1)

    assert complaint in said
    assert (server.numbers(), waiting()) == ([1], left)


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_binds_later_uploaders_too(as_date):
    value = email.utils.formatdate(time.time() + 900, usegmt=True) if as_date else 900
    with MockServer((503, {"Retry-After": value}, b""), 200) as server:
        upload(server.url, sample(1), retry_for=60, status=1)
        said = upload(server.url, sample(2), retry_for=60, status=1)

    assert "wants no reports for another" in said
    assert server.numbers() == [1]
    assert waiting() == [1, 2]


def test_the_advice_after_a_failure_sends_what_waits_in_a_named_spool():
    with MockServer(503) as server:
        said = upload(server.url, sample(), options=["--spool", "my spool"], status=1)
        server.answers = [200]
        server.requests.clear()
        [command] = re.findall(r"to try again, run: inquest (.*)", said)
        inquest(*shlex.split(command.replace("URL", server.url)))

    assert server.numbers() == [1]


def test_reports_that_wait_for_another_url_are_named():
    with MockServer(503) as server:
        upload(f"{server.url}/old", sample(1), sample(2), status=1)
        [folder] = SPOOL.iterdir()
        assert f"2 reports wait for another URL in {folder.resolve()}" in upload(f"{server.url}/new")
        assert upload(f"{server.url}/new", options=["-q"]) == ""


def test_a_short_retry_after_is_waited_out():
    with MockServer((429, {"Retry-After": 1}, b""), 200) as server:
        upload(server.url, sample(), retry_for=60)

    assert server.numbers() == [1, 1]


def test_a_refused_report_is_set_aside_with_the_reason_and_can_be_sent_again():
    refusal = (400, {}, json.dumps({"error": "no good \x1b[2J"}).encode())
    with MockServer(lambda request: refusal if request.json["id"] == report_id(1) else 200) as server:
        said = upload(server.url, sample(1), sample(2), status=1)
        [reason] = SPOOL.glob("*/refused/*.reason")
        assert reason.read_text() == "the collector answered 400: no good ?[2J\n"
        assert f"report {report_id(1)} was refused" in said and "\x1b" not in said
        assert (waiting(), waiting("*/refused/*.json")) == ([], [1])

        upload(server.url)
        assert sorted(server.numbers()) == [1, 2]
        server.answers = [200]
        upload(server.url, options=list(SPOOL.glob("*/refused/*.json")))

    assert server.numbers()[2:] == [1]
    assert list(SPOOL.glob("*/refused/*")) == []


def test_a_report_that_upsets_the_server_blocks_no_other():
    def answer(request):
        return 500 if request.json["id"] == report_id(1) and not {2, 3} <= set(server.numbers()) else 200

    with MockServer(answer) as server:
        upload(server.url, sample(1), sample(2), sample(3), retry_for=30)

    assert waiting() == []


def test_a_report_that_always_fails_is_not_first_in_every_run():
    with MockServer(lambda request: 500 if request.json["id"] == report_id(1) else 200) as server:
        upload(server.url, sample(1), status=1)
        upload(server.url, sample(2), status=1)
        for _ in range(2):
            upload(server.url, status=1)

    assert waiting() == [1]


@pytest.mark.parametrize("status", [401, 403, 404, 405])
def test_a_wrong_set_up_keeps_every_report_and_is_not_retried(status):
    with MockServer(status) as server:
        said = upload(server.url, sample(1), sample(2), retry_for=60, status=1)

    assert f"answered {status}" in said
    assert len(server.requests) == 1
    assert waiting() == [1, 2]


def test_a_damaged_spool_file_is_set_aside():
    with MockServer(401, 200) as server:
        upload(server.url, sample(1), sample(2), status=1)
        os.truncate(next(SPOOL.glob(f"*/*{report_id(1)}*")), 100)
        said = upload(server.url, status=1)

    assert "has changed since it was spooled" in said
    assert server.numbers()[1:] == [2]


def test_a_full_spool_drops_the_commonest_crash_and_says_so():
    loop = [padded(sample(number, group=1), 90_000) for number in range(2, 22)]
    with ClosedPort() as down:
        said = upload(down.url, sample(1, group=2), *loop, options=["--spool-limit=1"], status=1)
        too_large = upload(down.url, padded(sample(30), 1 << 20), options=["--spool-limit=1"], status=1)
    kept = waiting()

    assert sum(path.stat().st_size for path in SPOOL.glob("*/*.json")) <= 1 << 20
    assert {1, 21} <= set(kept) and 2 not in kept
    assert [number for number in range(1, 22) if f"dropped report {report_id(number)}" not in said] == kept
    assert "larger than the whole spool" in too_large


def test_more_files_than_the_spool_holds_all_arrive():
    with MockServer() as server:
        upload(server.url, *(padded(sample(number), 200_000) for number in range(12)), options=["--spool-limit=1"])

    assert sorted(server.numbers()) == list(range(12))


def test_concurrent_uploaders_send_each_report_once():
    with MockServer(401, 200) as server:
        upload(server.url, *map(sample, range(40)), status=1)
        uploaders = [subprocess.Popen([INQUEST, "upload", "-q", "--to", server.url]) for _ in range(4)]
        assert [uploader.wait(60) for uploader in uploaders] == [0] * 4

    assert sorted(server.numbers()[1:]) == list(range(40))


def test_a_report_in_another_uploader_s_hands_is_left_to_it():
    with MockServer(401, 200) as server:
        upload(server.url, sample(1), status=1)
        with next(SPOOL.glob("*/*.json")).open() as held:
            fcntl.flock(held, fcntl.LOCK_EX)
            said = upload(server.url, sample(2), status=1)

    assert "another uploader" in said
    assert server.numbers() == [1, 2]


def test_a_newer_spool_is_refused():
    (SPOOL / "2-0123456789abcdef").mkdir(parents=True)
    with MockServer() as server:
        assert "has version 2, from a newer inquest" in upload(server.url, sample(), status=1)


def test_files_may_be_compressed_or_piped_and_bad_ones_stop_no_other():
    Path("one.gz").write_bytes(gzip.compress(json.dumps(sample(1)).encode()))
    Path("cut.json").write_text(json.dumps(sample(3))[:500])
    Path("newer.json").write_text(json.dumps(sample(4, schema=2)))
    with MockServer() as server:
        said = upload(server.url, options=["absent", "cut.json", "newer.json", ANALYZE_FIXTURE[0], "one.gz", "-"],
                      input=json.dumps(sample(2)).encode(), status=1)

    assert sorted(server.numbers()) == [1, 2]
    for complaint in "absent: cannot open", "ends early", "newer inquest", "'inquest analyze --json CORE' makes one":
        assert complaint in said


@pytest.mark.parametrize("arguments, complaint", [
    ([], "--to"),
    (["--to", "file:///nowhere"], "http://"),
    (["--to", "http://"], "names no host"),
    (["--to", "http://127.0.0.1:1", "--retry-for", "-1"], "whole number"),
    (["--to", "http://127.0.0.1:1", "--client-key", "key"], "--client-cert"),
])
def test_usage_errors(arguments, complaint):
    assert complaint in inquest("upload", *arguments, status=2).stderr.decode()
