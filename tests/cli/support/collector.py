"""A running `inquest collect`, on a free loopback port."""
import http.client
import json
import sqlite3
import ssl
import subprocess
import tempfile
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from .program import INQUEST, check_report
from .samples import group_hash


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self):
        return self.body.decode("utf-8")

    @property
    def json(self):
        document = json.loads(self.text)
        return check_report(document) if "threads" in document else document


class Collector:
    def __init__(self, data, *arguments, ca_file=None, launcher=(), **options):
        self.launcher = launcher
        self.data, self.arguments, self.ca_file, self.options = data, arguments, ca_file, options
        self.log = tempfile.TemporaryFile()
        self.process = self.url = None
        self.port = 0

    def start(self):
        self.process = subprocess.Popen(
            [*self.launcher, INQUEST, "collect", "--listen", f"127.0.0.1:{self.port}", "--data", self.data,
             *map(str, self.arguments)],
            stdout=subprocess.PIPE, stderr=self.log, text=True, **self.options)
        with self.process.stdout as announcement:
            line = announcement.readline()
        assert line.startswith("Collecting at "), self.complaints()
        self.url = line.split()[-1]
        self.port = urlsplit(self.url).port
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def complaints(self):
        self.log.seek(0)
        return self.log.read().decode(errors="replace")

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.process.terminate()
        with self.log:
            assert self.process.wait(60) == 0 and "runtime error" not in self.complaints(), self.complaints()

    def request(self, method, path, body=None, headers=None):
        if self.ca_file:
            context = ssl.create_default_context(cafile=self.ca_file)
            connection = http.client.HTTPSConnection("127.0.0.1", self.port, timeout=60, context=context)
        else:
            connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        with closing(connection):
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())

    def get(self, path, headers=None):
        return self.request("GET", path, headers=headers)

    def post(self, report, headers=None):
        body = json.dumps(report).encode() if isinstance(report, dict) else report
        return self.request("POST", "/api/v1/reports", body, {"Content-Type": "application/json"} | (headers or {}))

    def add(self, *reports):
        for report in reports:
            reply = self.post(report)
            assert reply.status == 201, reply.text

    def change(self, group, headers=None, **members):
        """`group` is a hash, or is numbered as support.samples does."""
        path = f"/api/v1/groups/{group if isinstance(group, str) else group_hash(group)}"
        return self.request("PATCH", path, json.dumps(members), headers)

    def group(self, group, query=""):
        return self.get(f"/api/v1/groups/{group_hash(group)}?{query}").json

    def groups(self, query=""):
        return self.get(f"/api/v1/groups?{query}").json["groups"]

    def counts(self, query=""):
        """[(group, count)], with groups numbered as support.samples does."""
        return [(int(group["signature"]["hash"], 16), group["count"]) for group in self.groups(query)]

    def metrics(self):
        lines = self.get("/metrics").text.splitlines()
        return {line.rpartition(" ")[0]: int(line.split()[-1]) for line in lines if not line.startswith("#")}

    def peak_mib(self):
        return int(Path(f"/proc/{self.process.pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024

    def sql(self, statement):
        with closing(sqlite3.connect(self.data / "reports.sqlite")) as database, database:
            return database.execute(statement).fetchall()


@pytest.fixture(name="collector")
def running_collector(tmp_path):
    with Collector(tmp_path / "data") as collector:
        yield collector


def eventually(condition):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value
