"""A credential in a URL reaches no message and no file, however the server spells it back."""
import base64
import json
from pathlib import Path
from urllib.parse import quote, quote_plus

import pytest
from support.mock_server import ClosedPort, MockServer
from support.program import inquest
from support.samples import sample, save

SECRET = "Zq7/x+Y=w é"
ENCODED = quote(SECRET, safe="")
SPELLINGS = {"plain": str, "percent": lambda text: quote(text, safe=""), "form": quote_plus,
             "twice": lambda text: quote(quote(text, safe=""), safe=""),
             "every byte": lambda text: "".join(f"%{byte:02x}" for byte in text.encode()),
             "json": lambda text: json.dumps([text]).replace("/", "\\/")}


def all_that_is_shown(url):
    said = inquest("upload", "--to", url, "--retry-for=0", *save(Path(), sample()), status=1).stderr.decode()
    return said + "".join(path.read_text() for path in Path("xdg-state").rglob("*.reason"))


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("form", ["{}@HOST/in", "me:{}@HOST", "key:{}@HOST/7", "HOST/in?v=1&token={}", "HOST/in?{}"])
def test_a_secret_that_is_echoed(form, spelling):
    with MockServer((400, {}, f"no such key {SPELLINGS[spelling](SECRET)} in 2019".encode())) as server:
        shown = all_that_is_shown("http://" + form.format(ENCODED).replace("HOST", server.url.split("//")[1]))

    assert shown.count("* in 2019") + shown.count('*"] in 2019') == 2 and "Zq7" not in shown and "%" not in shown


@pytest.mark.parametrize("credentials", ["alice:wonderland", "alice"])
def test_basic_authentication_that_is_echoed(credentials):
    with MockServer(lambda request: (401, {}, request.headers["Authorization"].encode())) as server:
        shown = all_that_is_shown(server.url.replace("//", f"//{credentials}@"))

    assert "Basic ***" in shown and base64.b64encode(b"ali").decode() not in shown


def test_a_proxy_s_password_that_is_echoed(monkeypatch):
    with MockServer(lambda request: (407, {}, request.headers["Proxy-Authorization"].encode())) as proxy, \
            ClosedPort() as down:
        monkeypatch.setenv("http_proxy", proxy.url.replace("//", "//alice:wonderland@"))
        shown = all_that_is_shown(down.url)

    assert "Basic ***" in shown and base64.b64encode(b"ali").decode() not in shown


def test_a_redirect_that_has_the_request_in_its_path():
    with MockServer(lambda request: (302, {"Location": "/login/" + quote(request.path, safe="")}, b"")) as server:
        shown = all_that_is_shown(f"{server.url}/in?token=wonderland")

    assert "/login/" in shown and "wonderland" not in shown
