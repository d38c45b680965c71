"""A report's pod, namespace, container and image, in each output."""
import json
from pathlib import Path

from support.mock_server import MockServer
from support.program import inquest
from support.samples import sample, save

CONTAINER = {"runtime": "containerd", "name": "<api>", "pod": "shop-7d9f", "namespace": "prod", "image": "shop:2.1"}


def test_text_and_html():
    [path] = save(Path(), sample(container=CONTAINER))
    text = inquest("analyze", path).stdout.decode()
    assert "  Container  <api>, pod shop-7d9f, namespace prod, image shop:2.1\n" in text
    assert "in a container" not in text
    inquest("batch", "--html", "page.html", path)
    assert "<dd>&#60;api&#62;, pod shop-7d9f, namespace prod, image shop:2.1" in Path("page.html").read_text()


def test_a_container_of_which_nothing_is_known():
    text = inquest("analyze", *save(Path(), sample(container={"runtime": "lxc"}))).stdout.decode()
    assert "in a container" in text and "Container" not in text


def test_sentry():
    with MockServer() as server:
        inquest("upload", "--to", server.url.replace("//", "//key@") + "/1", *save(Path(), sample(container=CONTAINER)))
    tags = json.loads(server.requests[0].body.splitlines()[2])["tags"]
    assert [tags[key] for key in ["container", "pod", "namespace", "image"]] == [
        "<api>", "shop-7d9f", "prod", "shop:2.1"]
