"""inquest forward, when the url in the settings changes while reports wait."""
import os
import re
import shlex
import subprocess
from contextlib import contextmanager
from pathlib import Path

from support.collector import Collector, eventually
from support.hook import USER, as_root, stop
from support.mock_server import ClosedPort, MockServer
from support.program import INQUEST, inquest


@contextmanager
def forwarding(host):
    """Gives a function that returns what it has said."""
    with open("said", "wb") as log:
        process = subprocess.Popen([INQUEST, "forward", *host.options], stderr=log)
    try:
        yield Path("said").read_text
    finally:
        stop(process)


def spool_for(host, url, **settings):
    """Returns the folder in which the report waits."""
    before = set(host.state.glob("spool/*/*.json"))
    host.configure(url=url, **settings)
    host.crash()
    host.watch()
    [report] = set(host.state.glob("spool/*/*.json")) - before
    return report.parent


def follow_advice(said):
    [command] = re.findall(r"run: inquest (.*)", said)
    return inquest(*shlex.split(command))


def test_reports_for_an_earlier_url_are_named_and_sent_only_on_request(host):
    with ClosedPort() as old, Collector(host.folder / "collector") as new:
        folder = spool_for(host, old.url, labels="release=1.4", send_cores="yes")
        with forwarding(host) as said:
            eventually(lambda: f"1 report waits in {folder}" in said())
            assert "upload --to" not in said() and "another URL" not in said()

            host.configure(url=new.url)
            eventually(lambda: f"1 report waits for another URL in {folder}" in said())
            assert str(folder).encode() in inquest("watch", "--show-config", *host.options).stderr
            host.crash("threads")
            host.watch()
            eventually(lambda: len(host.spooled()) == 1)
            assert len(new.groups()) == 1 and not new.groups("version=1.4")

            assert b"moved 1 report" in follow_advice(said()).stderr
            eventually(lambda: not host.spooled())
        [group] = new.groups("version=1.4")
        assert len(new.get(f"/api/v1/groups/{group['signature']['hash']}").json["cores"]) == 1
        assert not list(host.state.glob("spool/*/cores/*"))
        assert inquest("watch", "--show-config", *host.options).stderr == b""


def test_they_are_named_when_no_url_is_set_too(host):
    with ClosedPort() as old:
        folder = spool_for(host, old.url)
    host.configure(url="")
    with forwarding(host) as said:
        eventually(lambda: str(folder) in said())
    assert b"no url" in inquest("forward", *host.options, "--redirect", folder, status=1).stderr
    assert len(host.spooled()) == 1


def test_only_the_folder_that_is_named_is_redirected(host):
    with MockServer(200) as server:
        first, second, current = (spool_for(host, f"{server.url}/{name}") for name in "abc")
        for wrong in current, host.state / "reports", host.state / "spool", "absent":
            inquest("forward", *host.options, "--redirect", wrong, status=1)
        inquest("forward", *host.options, "--redirect", f"{first}/")
        assert not server.requests

    assert [len(list(folder.glob("*.json"))) for folder in (first, second, current)] == [0, 1, 2]
    assert len(host.stored()) == 3


@as_root
def test_what_root_redirects_stays_the_uploaders(host):
    (host.state / "spool").mkdir(parents=True)
    os.chown(host.state / "spool", USER, USER)
    with ClosedPort() as old:
        folder = spool_for(host, old.url, send_cores="yes")
        host.configure(url=f"{old.url}/new")
        inquest("forward", *host.options, "--redirect", folder)

    assert {path.stat().st_uid for path in host.state.glob("spool/**/*")} == {USER}
