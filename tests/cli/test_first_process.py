"""Commands that run as PID 1, as they do in a container."""
import os
import shutil
import signal
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from support import fleet, indexes, live
from support.collector import Collector, eventually
from support.hook import as_root
from support.indexes import MEETINGS, listed
from support.program import INQUEST

pytestmark = as_root


def launcher():
    """No signal is ignored in a container, though the tests may be under nohup."""
    return ["env", "--default-signal", *live.unshared("--pid", "--mount-proc", "--kill-child")]


def children(pid):
    return [int(child) for path in Path(f"/proc/{pid}/task").glob("*/children") for child in path.read_text().split()]


def has_index_maker(unshare):
    """A zombie counts."""
    for child in children(children(unshare.pid)[0]):
        with suppress(FileNotFoundError, ProcessLookupError):
            if Path(f"/proc/{child}/comm").read_text() == "inquest-index\n":
                return True
    return False


def stop(unshare, number=signal.SIGTERM):
    """As a container's runtime does."""
    os.kill(children(unshare.pid)[0], number)
    return unshare.wait(60)


@contextmanager
def killed_at_end(process):
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def test_watch_leaves_no_zombie(host):
    host.configure(index_mib=100)
    core = live.crash(Path(shutil.copy(indexes.build_shop("-gz=zlib"), host.folder)))
    for _ in range(MEETINGS):
        host.crash(core)
    host.log()
    with killed_at_end(subprocess.Popen([*launcher(), INQUEST, *host.watching])) as watch:
        eventually(lambda: listed(host.state / "indexes"))
        eventually(lambda: not has_index_maker(watch))
        assert stop(watch) == 0


def test_the_collector_leaves_no_zombie(tmp_path):
    release = fleet.Release(tmp_path, 1, "-g", "-gz=zlib", "-static", indexes.padding("padding", 30, 100_000))
    for number in range(1, MEETINGS + 1):
        collector = Collector(tmp_path / "data", launcher=launcher()).start()
        with collector.log, killed_at_end(collector.process) as process:
            fleet.send(collector, release.files)
            collector.add(release.report(number))
            eventually(lambda: fleet.titles(collector) == [(fleet.TITLE, number)])
            eventually(lambda: not has_index_maker(process))
            assert stop(process) == 0
    assert listed(tmp_path / "data/symbols/indexes")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_command_without_a_handler_can_be_stopped(host, number):
    with killed_at_end(subprocess.Popen([*launcher(), INQUEST, "forward", *host.options])) as forward:
        eventually(lambda: list(host.state.glob("spool/*")))
        assert stop(forward, number) == 128 + number


def test_a_failure_keeps_its_status():
    assert subprocess.run([*launcher(), INQUEST, "collect", "--colour"], check=False).returncode == 2
