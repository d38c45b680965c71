"""The figures in docs/hook.md: latency, idle memory and a storm, with real cores of a small C program."""
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from support import live
from support.collector import Collector
from support.hook import Host, build_failing, stop
from support.program import INQUEST


def packed_core(folder, function):
    live.run("zstd", "-q", "--rm", live.crash(build_failing(folder / function, function), core=folder / "core"),
             "-o", folder / f"{function}.zst")
    return folder / f"{function}.zst"


def follow(host, crashes=30):
    host.configure(reports_per_hour=crashes + 1)
    core = packed_core(host.folder, "in_common")
    host.crash(core)
    host.log()
    delays = []
    with subprocess.Popen([INQUEST, *host.watching], stdout=subprocess.PIPE) as watch:
        watch.stdout.readline()
        for _ in range(crashes):
            host.crash(core)
            # From before the entry is written, to the line that follows the spooling.
            start = time.monotonic()
            host.log()
            watch.stdout.readline()
            delays.append(1000 * (time.monotonic() - start))
        time.sleep(1)
        status = Path(f"/proc/{watch.pid}/status").read_text().split()
        stop(watch)
    assert len(host.spooled()) == crashes + 1
    print(f"entry to spool: median {statistics.median(delays):.0f} ms, worst {max(delays):.0f} ms")
    print(f"idle: {int(status[status.index('VmRSS:') + 1]) / 1024:.1f} MiB resident")


def storm(host):
    common, rare = (packed_core(host.folder, name) for name in ["in_common", "in_rare"])
    for number in range(1001):
        host.crash(rare if number == 900 else common)
    host.log()
    with Collector(host.folder / "collector") as collector:
        start = time.monotonic()
        reports = host.watch("--upload", collector.url, timeout=None).stdout.splitlines()
        counts = [group["count"] for group in collector.groups()]
    assert counts == [1000, 1]
    print(f"storm: counts {counts} from {len(reports)} uploads, in {time.monotonic() - start:.0f} s")


for measure in [follow, storm]:
    with tempfile.TemporaryDirectory() as name:
        measure(Host(Path(name)))
