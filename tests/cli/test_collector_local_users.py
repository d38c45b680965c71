"""A collector without tokens keeps one user's crashes from another."""
import http.client
import json
import os
import socket
from contextlib import closing
from pathlib import Path

import pytest
from support import live
from support.collector import Collector
from support.hook import USER, as_root
from support.samples import report_id, sample


def status_for(uid, collector, path, report=None, address="127.0.0.1", method=None):
    os.seteuid(uid)
    try:
        client = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET)
    except OSError:
        pytest.skip("this host has no IPv6")
    finally:
        os.seteuid(0)
    with closing(http.client.HTTPConnection("localhost", collector.port)) as connection:
        connection.sock = client
        client.connect((address, collector.port))
        connection.request(method or ("POST" if report else "GET"), path, report and json.dumps(report),
                           {"Content-Type": "application/json"})
        return connection.getresponse().status


@as_root
@pytest.mark.parametrize("address", ["127.0.0.1", "::ffff:127.0.0.1"])
def test_another_user_may_submit_and_count_but_not_read(tmp_path, address):
    with Collector(tmp_path / "data") as collector:
        assert status_for(USER, collector, "/api/v1/reports", sample(1), address) == 201
        assert status_for(USER, collector, "/metrics", address=address) == 200
        for path in "/", "/api/v1/groups", f"/api/v1/reports/{report_id(1)}":
            assert [status_for(uid, collector, path, address=address) for uid in (USER, 0)] == [403, 200]


@as_root
def test_anyone_may_read_when_that_is_asked_for(tmp_path):
    with Collector(tmp_path / "data", "--let-anyone-read") as collector:
        assert status_for(USER, collector, "/api/v1/groups") == 200
        assert [status_for(uid, collector, "/api/v1/reports?host=a", method="DELETE")
                for uid in (USER, 0)] == [403, 200]


@as_root
def test_an_administrator_may_read(tmp_path):
    Path("passwd").write_text(f"ann:x:{USER}:{USER}::/:/bin/sh\nbob:x:{USER + 1}:{USER + 1}::/:/bin/sh\n")
    Path("group").write_text("adm:x:4:ann\nusers:x:100:ann,bob\n")
    script = 'mount --bind passwd /etc/passwd && mount --bind group /etc/group && exec "$@"'
    with Collector(tmp_path / "data", launcher=[*live.unshared("--mount"), "sh", "-c", script, "sh"]) as collector:
        assert [status_for(uid, collector, "/") for uid in (USER, USER + 1)] == [200, 403]
