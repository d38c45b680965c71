"""The uploader's tokens, proxies and TLS, against mock servers."""
import ssl
from pathlib import Path

import pytest
from support import certificates
from support.collector import Collector
from support.mock_server import ClosedPort, MockServer
from support.program import inquest
from support.samples import ANALYZE_FIXTURE, HOSTILE, sample
from support.uploading import SPOOL, upload, waiting

TOKEN = "s3cret-t0ken"


@pytest.mark.parametrize("saved_as", ["{}", "{}\n", "{}\r\n", "\ufeff {}\n\n"])
def test_a_token_file_as_people_save_it(saved_as):
    Path("token").write_bytes(saved_as.format(TOKEN).encode())
    with MockServer() as server:
        inquest("analyze", *ANALYZE_FIXTURE, "--upload", server.url, "--token-file", "token")

    assert server.requests[0].headers["Authorization"] == f"Bearer {TOKEN}"


@pytest.mark.parametrize("content", ["", f"{TOKEN}\r\nX-Injected: 1", "x" * 5000], ids=["empty", "lines", "long"])
def test_a_bad_token_file_is_named_but_not_quoted(content):
    Path("token.txt").write_text(content)
    with MockServer() as server:
        said = upload(server.url, sample(), options=["--token-file", "token.txt"], status=1)

    assert "token.txt" in said and TOKEN not in said
    assert server.requests == []


def test_a_token_shows_nowhere_even_if_the_server_quotes_it(monkeypatch):
    monkeypatch.setenv("INQUEST_TOKEN", TOKEN)
    with MockServer(lambda request: (400, {}, request.headers["Authorization"].encode())) as server:
        said = upload(f"{server.url}/in?key={TOKEN}", sample(), status=1)

    assert "Bearer ***" in said and TOKEN not in said
    assert not [path for path in SPOOL.glob("**/*") if path.is_file() and TOKEN in f"{path}{path.read_text()}"]


@pytest.mark.parametrize("key, shown", [("error", "400: bad *******;"), ("why", '400: {"why":"bad *******"};')])
def test_a_token_that_is_quoted_with_json_escapes_shows_nowhere(key, shown, monkeypatch):
    monkeypatch.setenv("INQUEST_TOKEN", "c2V/jw=")
    with MockServer((400, {}, rb'{"%s": "bad c2V\/jw\u003d"}' % key.encode())) as server:
        said = upload(server.url, sample(), status=1)

    [reason] = SPOOL.glob("*/refused/*.reason")
    assert shown in said and "c2V" not in said + reason.read_text()


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_a_redirect_is_not_followed(status, monkeypatch):
    monkeypatch.setenv("INQUEST_TOKEN", TOKEN)
    with MockServer() as other, MockServer((status, {"Location": other.url + "/new"}, b"")) as server:
        said = upload(server.url, sample(), status=1)

    assert f"a redirect to {other.url}/new" in said
    assert other.requests == []
    assert waiting() == [1]


def test_proxy_variables(monkeypatch):
    with MockServer() as proxy, MockServer() as server:
        monkeypatch.setenv("http_proxy", proxy.url)
        upload(server.url, sample(1))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        upload(server.url, sample(2))

    assert [request.path for request in proxy.requests] == [server.url + "/api/v1/reports"]
    assert server.numbers() == [2]


@pytest.mark.parametrize("status, is_retried", [(400, False), (403, False), (407, False), (503, True)])
def test_a_proxy_that_refuses_a_tunnel_costs_no_report(status, is_retried, monkeypatch):
    with MockServer(status, 407) as proxy, ClosedPort() as down:
        monkeypatch.setenv("https_proxy", proxy.url)
        said = upload(f"https://127.0.0.1:{down.port}", sample(), retry_for=30, status=1)

    assert f"the proxy answered {407 if is_retried else status}" in said
    assert (len(proxy.requests), waiting()) == (1 + is_retried, [1])


def serving_context(folder, authority):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=authority[0])
    context.load_cert_chain(*certificates.issue(folder, "server", authority))
    return context


def test_a_private_ca_vouches_for_a_proxy_too(tmp_path, monkeypatch):
    authority = certificates.issue(tmp_path, "authority")
    with MockServer(tls=serving_context(tmp_path, authority)) as proxy, ClosedPort() as down:
        monkeypatch.setenv("http_proxy", proxy.url)
        assert "--ca-file" in upload(down.url, sample(1), status=1)
        upload(down.url, options=["--ca-file", authority[0]])
        monkeypatch.setenv("SSL_CERT_FILE", str(authority[0]))
        upload(down.url, sample(2))

    assert proxy.numbers() == [1, 2]


def test_an_empty_ssl_cert_file_is_as_good_as_none(tmp_path, monkeypatch):
    with MockServer(tls=serving_context(tmp_path, certificates.issue(tmp_path, "authority"))) as server:
        monkeypatch.setenv("SSL_CERT_FILE", "")
        assert "the hook's ca_file, names a private CA" in upload(server.url, sample(), status=1)


def test_https_to_a_plain_collector_is_pointed_out(tmp_path):
    with Collector(tmp_path / "collector") as collector:
        assert "needs http://" in upload(collector.url.replace("http:", "https:"), sample(), status=1)


def test_tls_is_verified_with_a_private_ca_and_a_client_certificate(tmp_path):
    authority = certificates.issue(tmp_path, "authority")
    certificate, key = certificates.issue(tmp_path, "client", authority)
    context = serving_context(tmp_path, authority)
    context.verify_mode = ssl.CERT_REQUIRED
    trust, identity = ["--ca-file", authority[0]], ["--client-cert", certificate, "--client-key", key]

    with MockServer(tls=context) as server:
        assert "--ca-file" in upload(server.url, sample(), options=identity, status=1)
        upload(server.url, options=trust, status=1)
        upload(server.url.replace("127.0.0.1", "localhost"), sample(), options=trust + identity, status=1)
        assert server.requests == []
        inquest("analyze", *ANALYZE_FIXTURE, "--upload", server.url, *trust, *identity)

    assert len(server.requests) == 2


def test_a_host_s_name_reaches_no_header():
    with MockServer() as server:
        upload(server.url, sample(host=HOSTILE))

    assert server.requests[0].json["host"]["name"] == HOSTILE
    assert "script" not in str(server.requests[0].headers)
