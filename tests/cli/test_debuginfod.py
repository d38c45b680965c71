"""Files from debuginfod servers on loopback."""
import select
import socket
import subprocess
import time
import urllib.request
from pathlib import Path

import pytest
from support import shop
from support.collector import eventually
from support.editing import Elf
from support.live import crash, need
from support.mock_server import ClosedPort, MockServer
from support.program import analyze, inquest, warning_codes

# On a busy machine, a short time-out can pass before the first request has been made.
GROWING_TIMEOUTS = "1", "4", "16"


def is_served(url):
    try:
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=10).close()
    except OSError:
        return False
    return True


@pytest.fixture
def core():
    """Its program and debug file are only in served/."""
    program = shop.build()
    shop.split_debug_file(program, "served/shop.debug")
    core = crash(program)
    program.rename("served/shop")
    return core


@pytest.fixture
def server(core, monkeypatch):
    need("debuginfod")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with subprocess.Popen(["debuginfod", "-F", "-p", str(port), "-d", "index.sqlite", "served"],
                          stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            for artifact in "executable", "debuginfo":
                url = f"http://127.0.0.1:{port}/buildid/{Elf('served/shop').build_id}/{artifact}"
                eventually(lambda: is_served(url))
            monkeypatch.setenv("DEBUGINFOD_URLS", f"http://127.0.0.1:{port}")
            yield process
        finally:
            process.kill()


@pytest.fixture
def home(monkeypatch, tmp_path):
    """Wherever a cache could go."""
    folder = tmp_path / "home"
    folder.mkdir()
    for name in "HOME", "XDG_CACHE_HOME", "TMPDIR":
        monkeypatch.setenv(name, str(folder))
    return folder


def test_files_are_fetched_and_kept(core, server, home):
    shop.assert_complete(analyze(core))
    server.kill()
    server.wait()

    shop.assert_complete(analyze(core))
    shop.assert_nameless(analyze(core, "--no-cache"))


def test_no_cache_leaves_nothing_behind(core, server, home):
    shop.assert_complete(analyze(core, "--no-cache"))
    assert list(home.iterdir()) == []


def test_a_silent_server_costs_one_deadline_for_the_whole_report(core, home, monkeypatch):
    Path("empty").mkdir()
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("DEBUGINFOD_URLS", f"http://127.0.0.1:{silent.getsockname()[1]}")
        for seconds in GROWING_TIMEOUTS:
            report = analyze(core, "--sysroot", "empty", "--debuginfod-timeout", seconds, "--no-cache")
            if select.select([silent], [], [], 0)[0]:
                break

        # The program, its debug file and the C library are all wanted, but only one was asked for.
        silent.setblocking(False)
        silent.accept()[0].close()
        with pytest.raises(BlockingIOError):
            silent.accept()
    assert {"debuginfod-timeout", "missing-file"} == set(warning_codes(report))
    assert list(home.iterdir()) == []


def test_a_silent_server_is_waited_for_as_long_as_was_asked(core, monkeypatch):
    def seconds_taken():
        start = time.monotonic()
        assert "debuginfod-timeout" in warning_codes(analyze(core, "--debuginfod-timeout", "2", "--no-cache"))
        taken = time.monotonic() - start
        assert taken >= 2
        return taken

    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("DEBUGINFOD_URLS", f"http://127.0.0.1:{silent.getsockname()[1]}")
        # Load only adds time, so one quick run is proof. The default is 10 s.
        eventually(lambda: seconds_taken() < 8)


def test_a_download_that_runs_out_of_time_leaves_no_part_and_is_tried_again(core, home, monkeypatch):
    files = {f"/buildid/{Elf('served/shop').build_id}/{artifact}": Path("served", name).read_bytes()
             for artifact, name in [("executable", "shop"), ("debuginfo", "shop.debug")]}
    stalled = (200, {"Content-Length": 1 << 30}, bytes(100_000))
    with MockServer(stalled, lambda request: (200, {}, files[request.path]) if request.path in files else 404) as mock:
        monkeypatch.setenv("DEBUGINFOD_URLS", mock.url)
        for seconds in GROWING_TIMEOUTS:
            assert "debuginfod-timeout" in warning_codes(analyze(core, "--debuginfod-timeout", seconds))
            if mock.requests:
                break
        assert list(home.glob("debuginfod_client/*/*")) == []
        shop.assert_complete(analyze(core))


def test_a_failure_is_named_once_but_a_file_that_no_server_has_is_none(core, home, monkeypatch):
    with ClosedPort() as down, MockServer(404) as lacking:
        monkeypatch.setenv("DEBUGINFOD_URLS", down.url)
        assert inquest(core).stderr.count(b"cannot fetch files from debuginfod: the connection was refused") == 1
        monkeypatch.setenv("DEBUGINFOD_URLS", lacking.url)
        assert inquest(core).stderr == b"" and lacking.requests
        monkeypatch.setenv("DEBUGINFOD_CACHE_PATH", f"{core}/cache")
        assert b"debuginfod: Not a directory" in inquest(core).stderr


def test_what_was_downloaded_before_is_used_after_a_time_out(core, home, monkeypatch):
    build_id = Elf("served/shop").build_id
    folder = home / "debuginfod_client" / build_id
    folder.mkdir(parents=True)
    Path("served/shop.debug").rename(folder / "debuginfo")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("DEBUGINFOD_URLS", f"http://127.0.0.1:{silent.getsockname()[1]}")
        report = analyze(core, "--debuginfod-timeout", "1")

    assert "debuginfod-timeout" in warning_codes(report)
    assert shop.frames(report)[0] == shop.FRAMES[0]
