"""Long work shows a progress bar on a terminal, and takes it away again."""
import json
import os
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import live, samples, shop
from support.editing import Elf
from support.mock_server import MockServer
from support.program import without_file_time
from support.sample_core import MIB, Sample, write
from support.terminal import ERASE, Terminal


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    return Sample.recorded(tmp_path_factory.mktemp("sample"))


def feed_slowly(process, data):
    """Stalls halfway, for longer than the bar waits."""
    process.stdin.write(data[:len(data) // 2])
    process.stdin.flush()
    time.sleep(1.1)
    return process.communicate(data[len(data) // 2:])


def once_shown(terminal, text, answer):
    """A mock server's answer, which waits for the bar."""
    return lambda _: terminal.wait_for(text) or answer


def test_a_piped_core(sample):
    terminal = Terminal()
    with terminal.running("analyze", "--json", "-", *sample.options) as process:
        output, _ = feed_slowly(process, sample.data)

    assert without_file_time(json.loads(output)) == sample.report()
    assert terminal.shown.startswith(b"\rReading the core [#####") and terminal.shown.endswith(ERASE)


def test_nothing_is_shown_without_a_terminal(sample):
    with sample.start(stderr=subprocess.PIPE) as process:
        assert feed_slowly(process, sample.data)[1] == b""


def test_nothing_is_shown_in_the_first_second():
    terminal, started = Terminal(), time.monotonic()
    terminal.run("analyze", samples.FIXTURE.packed, "--executable", samples.FIXTURE.program)
    assert terminal.shown == b"" or time.monotonic() - started > 1


def test_a_debug_file_that_is_inflated(monkeypatch):
    """With no other thread to do it, the work cannot be over before anyone looks."""
    refusal = write("no_threads.c", b"int pthread_create(void) { return 11; }")
    monkeypatch.setenv("ASAN_OPTIONS", os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0")
    constants = ",".join(f"constant_{i}" for i in range(50000))
    source = write("large.c", f"volatile enum {{ {constants} }} used; int main(void) {{ __builtin_trap(); }}".encode())
    core, terminal = live.crash(live.build(source, "large", "-g", "-gz")), Terminal()
    monkeypatch.setenv("LD_PRELOAD", str(live.build(refusal, "no_threads.so", "-shared", "-fPIC")))
    with terminal.running("analyze", "--no-cache", "-") as process:
        output, _ = feed_slowly(process, core.read_bytes())

    assert b"large.c:1" in output
    assert b"\rInflating a debug file [" in terminal.shown and terminal.shown.endswith(ERASE)


def test_a_download(monkeypatch):
    terminal = Terminal()

    def send_half_of_a_file(listener):
        with listener, listener.accept()[0] as client:
            client.recv(4096)
            client.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % (4 * MIB) + bytes(2 * MIB))
            terminal.wait_for(b"\rDownloading from debuginfod [##########          ] 2 of 4 MiB")

    with ThreadPoolExecutor() as pool:
        listener = socket.create_server(("127.0.0.1", 0))
        listener.settimeout(60)
        monkeypatch.setenv("DEBUGINFOD_URLS", f"http://127.0.0.1:{listener.getsockname()[1]}")
        served = pool.submit(send_half_of_a_file, listener)
        terminal.run("analyze", "--no-cache", "--debuginfod-timeout", "60", samples.FIXTURE.packed)
    served.result()
    assert ERASE + b"inquest: cannot fetch" in terminal.shown


def test_a_batch_has_one_bar_for_all_its_workers(monkeypatch):
    terminal = Terminal()
    with MockServer(once_shown(terminal, b"\rAnalysing (crashes: 0), files [", 404), 404) as server:
        monkeypatch.setenv("DEBUGINFOD_URLS", server.url)
        terminal.run("batch", "--no-cache", "--debuginfod-timeout", "60", samples.FIXTURE.packed)
    assert b"] 0 of 1" in terminal.shown and b"Downloading" not in terminal.shown
    assert terminal.shown.endswith(ERASE)


def test_an_upload(tmp_path):
    terminal = Terminal()
    reports = samples.save(tmp_path, samples.sample(1), samples.sample(2))
    with MockServer(200, once_shown(terminal, b"\rSending reports [##########          ] 1 of 2", 200)) as server:
        terminal.run("upload", "--to", server.url + "/reports", *reports)
    assert b"1 of 2" in terminal.shown and ERASE + b"inquest: sent 2 reports" in terminal.shown


def test_symbols():
    terminal, program = Terminal(), shop.build()
    has = ["code", "symbols", "dwarf", "whole-dwarf"]
    answer = json.dumps({"build_id": Elf(program).build_id, "has": has}).encode()
    with MockServer(once_shown(terminal, b"\rFiles checked ... 0", (200, {}, answer))) as server:
        terminal.run("symbols", "--to", server.url, program)
    assert ERASE + b"inquest: sent 0 files" in terminal.shown
