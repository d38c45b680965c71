"""A program can copy its arguments into its name. They leave the host only when arguments are asked for."""
from pathlib import Path

import pytest
from support.mock_server import MockServer
from support.program import inquest
from support.samples import sample, save


@pytest.mark.parametrize("name, options, leaves", [
    ("w -pHunter2pw", [], "w"),
    ("w -pHunter2pw", ["--with-arguments"], "w -pHunter2pw"),
    ("my shop serv", [], "my shop serv"),
    ("worker", [], "worker"),
])
def test_a_name_that_was_set_from_the_arguments(name, options, leaves):
    report = sample() | {"source": f"{name} (pid 7)", "process": {"name": name, "executable": "/opt/my shop server"}}
    report["threads"] = [report["threads"][0] | {"name": name}]
    with MockServer() as server:
        inquest("upload", "--to", server.url + "/own", *options, *save(Path(), report))
    received = server.requests[0].json

    assert (received["process"]["name"], received["source"]) == (leaves, f"{leaves} (pid 7)")
    assert received["threads"][0]["name"] == leaves
