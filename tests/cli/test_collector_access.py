"""Who may use the collector, and the set-ups in which it refuses to start."""
import base64
import socket
import ssl
from pathlib import Path

import pytest
from support import certificates
from support.collector import Collector
from support.program import inquest
from support.samples import group_hash, report_id, sample, save

SUBMIT, READ = "submit-0123456789abcdef", "read-0123456789abcdef"


def fails_to_start(*arguments, status=1):
    return inquest("collect", "--data", "data", "--listen", "127.0.0.1:0", *arguments, status=status).stderr.decode()


def test_other_sites_get_nothing_through_the_browser(collector):
    for host in "other.example", "localhost.other.example:80", "127.0.0.1.other.example", "[::2]":
        assert collector.get("/api/v1/groups", {"Host": host}).status == 403
        assert collector.post(sample(), {"Host": host}).status == 403
    for host in "localhost:9", "127.0.0.1", "[::1]:80":
        assert collector.get("/api/v1/groups", {"Host": host}).status == 200
    for kind in "text/plain", "text/plain; application/json", "application/jsonx", "multipart/form-data":
        assert collector.post(sample(), {"Content-Type": kind}).status == 415
    assert collector.post(sample(), {"Origin": "http://other.example"}).status == 403
    assert collector.request("OPTIONS", "/api/v1/reports").status == 405
    assert collector.groups() == []

    for path in "/", "/api/v1/groups", "/absent", "/../reports.sqlite":
        headers = collector.get(path).headers
        assert headers["Content-Security-Policy"].startswith("default-src 'none'")
        assert headers["X-Content-Type-Options"] == "nosniff" and "Access-Control-Allow-Origin" not in headers


def test_each_token_grants_its_own_right_alone(tmp_path, monkeypatch):
    Path("submit").write_text(SUBMIT + "\r\n")
    monkeypatch.setenv("INQUEST_READ_TOKEN", READ)
    authority = certificates.issue(tmp_path, "authority")
    certificate, key = certificates.issue(tmp_path, "server", authority)
    offers = {token: {"Authorization": f"Bearer {token}"} for token in (SUBMIT, READ, READ[:-1], READ + "x", "")}
    password = {"Authorization": "Basic " + base64.b64encode(f"me:{READ}".encode()).decode(), "Host": "crashes.example"}

    with Collector(tmp_path / "data", "--submit-token-file=submit", "--tls-cert", certificate, "--tls-key", key,
                   ca_file=authority[0]) as collector:
        upload = ["upload", "--to", collector.url, "--ca-file", authority[0]]
        assert b"--token-file" in inquest(*upload, *save(tmp_path, sample()), status=1).stderr
        inquest(*upload, "--token-file=submit")
        assert [token for token, offer in offers.items() if collector.post(sample(), offer).status != 401] == [SUBMIT]
        for path in "/", "/metrics", "/api/v1/groups", f"/groups/{group_hash(1)}", f"/api/v1/reports/{report_id(1)}":
            assert [token for token, offer in offers.items() if collector.get(path, offer).status != 401] == [READ]
            assert collector.get(path).headers["WWW-Authenticate"].startswith("Basic")
            assert collector.get(path, password).status == 200
        assert collector.get("/healthz").status == 200


@pytest.mark.filterwarnings("ignore:ssl.TLSVersion")
def test_tls_before_1_2_is_refused(tmp_path):
    certificate, key = certificates.issue(tmp_path, "server", authority := certificates.issue(tmp_path, "authority"))
    context = ssl.create_default_context(cafile=authority[0])
    context.set_ciphers("DEFAULT:@SECLEVEL=0")
    context.minimum_version = ssl.TLSVersion.TLSv1

    def agreed(newest):
        context.maximum_version = newest
        with context.wrap_socket(socket.socket(), server_hostname="127.0.0.1") as connection:
            connection.connect(("127.0.0.1", collector.port))
            return connection.version()

    with Collector(tmp_path / "data", "--tls-cert", certificate, "--tls-key", key) as collector:
        assert agreed(ssl.TLSVersion.TLSv1_2) == "TLSv1.2"
        with pytest.raises(OSError):
            agreed(ssl.TLSVersion.TLSv1_1)
    assert "is the key that of the certificate" in fails_to_start("--tls-cert", certificate, "--tls-key", authority[1])


@pytest.mark.parametrize("listen, submit, read, complaint", [
    ("0.0.0.0:0", "", "", "beyond loopback needs two tokens"),
    ("[::]:0", SUBMIT, "", "needs two tokens"),
    ("127.0.0.1:0", "", READ, "needs two tokens"),
    ("0.0.0.0:0", READ, READ, "must differ"),
    ("0.0.0.0:0", "short", READ, "at least 16"),
])
def test_an_unsafe_set_up_is_refused(listen, submit, read, complaint, monkeypatch):
    monkeypatch.setenv("INQUEST_SUBMIT_TOKEN", submit)
    monkeypatch.setenv("INQUEST_READ_TOKEN", read)

    assert complaint in fails_to_start("--listen", listen)
    assert not Path("data").exists()


@pytest.mark.parametrize("argument, complaint", [
    ("--listen=127.0.0.1", "ADDRESS:PORT"), ("--listen=[::1", "ADDRESS:PORT"), ("--listen=:65536", "ADDRESS:PORT"),
    ("--keep-days=x", "whole number"),
])
def test_usage_errors(argument, complaint):
    assert complaint in fails_to_start(argument, status=2)


def test_a_folder_or_port_in_use_is_refused(collector):
    assert "another collector" in fails_to_start()
    assert "already in use" in fails_to_start("--data", "other", "--listen", f"localhost:{collector.port}")


def test_a_database_that_is_newer_foreign_or_damaged_is_left_alone(tmp_path):
    with Collector(tmp_path / "data") as collector:
        collector.add(sample())
    file = collector.data / "reports.sqlite"

    collector.sql("PRAGMA user_version = 99")
    before = file.read_bytes()
    assert "has version 99, from a newer inquest" in fails_to_start()
    assert file.read_bytes() == before
    collector.sql("PRAGMA application_id = 0")
    assert "not inquest's database" in fails_to_start()
    file.write_text("x" * 5000)
    assert "not a database" in fails_to_start()
