"""A process is held only while it is read: the analysis works on a copy, and keeps nobody waiting."""
import json
import os
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest
from support import live
from support.collector import eventually
from support.program import INQUEST, check_examples, inquest
from support.running import titles

SOURCE = """
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
struct order { char note[16]; int *total; };
int read_total(struct order *order) { return *order->total; }
int main(int count, char **arguments)
{
    size_t size = (size_t)atoi(arguments[1]) << 20 | 8192;
    struct order *order = (void *)((char *)memset(malloc(size), 1, size) + size / 2);
    *order = (struct order){"rush"};
    if (count > 2)
        return puts("waiting"), fflush(stdout), getchar(), puts("carried on"), 0;
    return read_total(order);
}
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("holds")
    (folder / "shop.c").write_text(SOURCE)
    live.build(folder / "shop.c", folder / "shop", "-g")
    live.run("objcopy", "--only-keep-debug", folder / "shop", folder / "shop.debug")
    live.run("objcopy", "--strip-all", folder / "shop", folder / "stripped")
    return folder


class SlowServer:
    """A debuginfod server that says nothing until it is told to."""

    def __init__(self, listener):
        self.listener = listener
        listener.settimeout(60)

    def await_request(self):
        self.client = self.listener.accept()[0]
        self.client.recv(4096)

    def answer(self, path):
        body = path.read_bytes()
        self.client.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))
        self.client.close()
        self.listener.close()


@pytest.fixture
def server(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        monkeypatch.setenv("DEBUGINFOD_URLS", f"http://127.0.0.1:{listener.getsockname()[1]}")
        monkeypatch.setenv("DEBUGINFOD_CACHE_PATH", str(Path("fetched").resolve()))
        yield SlowServer(listener)


def start(*arguments):
    return subprocess.Popen([INQUEST, *map(str, arguments)], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                            stderr=subprocess.PIPE)


def start_run(script):
    return start("run", "--debuginfod-timeout=600", "--values", "--json", "-o", "s.json", "sh", "-c",
                 f"ulimit -c 0; {script}")


def summary_of(process, status):
    log = process.communicate()[1].decode()
    assert process.returncode == status, log
    return check_examples(json.loads(Path("s.json").read_text())), log


@pytest.mark.parametrize("megabytes, afterwards", [(0, "rm shop"), (0, "cat /bin/sh >shop"), (600, "rm shop")])
def test_the_command_runs_on_while_files_are_fetched_and_the_report_loses_nothing(built, server, megabytes, afterwards):
    shutil.copy(built / "stripped", "shop")
    shutil.copy2(built / "shop.c", ".")
    process = start_run(f"./shop {megabytes}; {afterwards}; echo done")
    assert process.stdout.readline() == b"done\n"
    server.await_request()
    server.answer(built / "shop.debug")
    summary, log = summary_of(process, 3)
    report = summary["groups"][0]["example"]

    assert titles(summary) == ["null-dereference in read_total"] and not report["warnings"]
    assert report["crash"]["fault"]["trail"][0]["expression"] == "order->total"
    assert "rush" in log and "return *order->total;" in log


def test_a_live_process_runs_on_while_files_are_fetched(built, server):
    with subprocess.Popen([built / "stripped", "0", "wait"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as program:
        assert program.stdout.readline() == b"waiting\n"
        process = start("--debuginfod-timeout=600", "--values", "--pid", program.pid)
        server.await_request()
        assert program.communicate(b"x")[0] == b"carried on\n"
    server.answer(built / "shop.debug")
    assert b"size = 8192" in process.communicate()[0]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_loses_no_report(built, server, number):
    process = start_run(f"{built}/stripped 0; echo $$")
    command = int(process.stdout.readline())
    server.await_request()
    eventually(lambda: not os.path.exists(f"/proc/{command}"))
    process.send_signal(number)
    summary, _ = summary_of(process, 3)

    # On a slow machine even the hurried analysis can take too long, and is then listed.
    assert len(summary["groups"]) + len(summary["failures"]) == 1
    for group in summary["groups"]:
        assert "debuginfod-timeout" in [warning["code"] for warning in group["example"]["warnings"]]


def test_many_crashes_at_once_have_whole_reports_in_the_log(built):
    done = inquest("run", "sh", "-c", f"ulimit -c 0; exec 2>&-; for i in $(seq 12); do {built}/shop 0 & done; wait",
                   status=3)
    marks = [line.split()[0] for line in done.stderr.decode().splitlines()
             if line.startswith(("shop: ", "  Signature", "Thread "))]
    assert marks == ["shop:", "Signature", "Thread"] * 12
