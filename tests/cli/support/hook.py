"""A host for the hook: a journal, systemd-coredump's folder, settings and state, in one folder."""
import json
import os
import shutil
import struct
import subprocess
import tempfile
from pathlib import Path

import pytest

from . import live, recorded
from .program import check_report, inquest

BOOT = "b0" * 16
START = 1_700_000_000
USER = 4321
URL = "http://127.0.0.1:9"  # Only ever spooled for.

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can take another's identity")


def auxv(secure, word="Q", started_as=os.geteuid()):
    return struct.pack(f"=8{word}", 6, 4096, 12, started_as, 23, secure, 0, 0)


def _export(fields):
    values = {key: value if isinstance(value, bytes) else str(value).encode()
              for key, value in fields.items() if value is not None}
    return b"".join(
        key.encode() + (b"\n" + struct.pack("<Q", len(value)) if isinstance(fields[key], bytes) else b"=")
        + value + b"\n" for key, value in values.items()) + b"\n"


def _by_pid(texts):
    return sorted((check_report(json.loads(text)) for text in texts), key=lambda report: report["process"]["host_pid"])


class Host:
    def __init__(self, folder):
        self.folder, self.count, self.pending = folder, 0, []
        self.journal, self.cores, self.state, self.config = (
            folder / name for name in ["journal", "coredump", "state", "inquest.conf"])
        self.journal.mkdir()
        self.cores.mkdir()
        self.configure()
        self.programs = folder / "programs"
        self.programs.mkdir()
        for case in ["null-call", "threads", "signal"]:
            shutil.copy(recorded.Recorded("x86_64", case).program, self.programs)

    def configure(self, **settings):
        settings = {"url": URL, "search": self.folder / "programs"} | settings
        # Else a process that outlives the test would index the C library.
        settings.setdefault("index_mib", 0)
        self.config.write_text("".join(f"{key} = {value}\n" for key, value in settings.items()))

    def crash(self, core="null-call", uid=os.geteuid(), seconds=None, boot=BOOT, **fields):
        """Stores a recorded core, or any file, and returns its path. The entry waits for log()."""
        self.count += 1
        pid, time = 100 + self.count, (START + (self.count if seconds is None else seconds)) * 10**6
        path = core and self.cores / f"core.shop.{uid}.{boot}.{pid}.{time}.zst"
        if core:
            shutil.copyfile(recorded.Recorded("x86_64", core).packed if isinstance(core, str) else core, path)
            path.chmod(0o640)
        self.pending.append({
            "__REALTIME_TIMESTAMP": time, "__MONOTONIC_TIMESTAMP": self.count, "_BOOT_ID": boot, "_UID": 0,
            "_HOSTNAME": "web-1", "MESSAGE_ID": "fc2e22bc6ee647b6b90729ab34a250b1", "MESSAGE": "dumped core",
            "COREDUMP_PID": pid, "COREDUMP_UID": uid, "COREDUMP_GID": uid, "COREDUMP_SIGNAL": 11,
            "COREDUMP_TIMESTAMP": time, "COREDUMP_COMM": "shop", "COREDUMP_EXE": "/opt/shop",
            "COREDUMP_FILENAME": path} | fields)
        return path

    def log(self, name="system"):
        tool = "/lib/systemd/systemd-journal-remote"
        if not os.path.exists(tool):
            live.lacking("systemd-journal-remote")
        live.run(tool, "-o", self.journal / f"{name}.journal", "-", input=b"".join(map(_export, self.pending)))
        self.pending = []

    @property
    def options(self):
        return ["--config", self.config, "--state", self.state]

    @property
    def watching(self):
        return ["watch", "--journal", self.journal, "--core-store", self.cores, *self.options]

    def watch(self, *arguments, **options):
        if self.pending:
            self.log()
        return inquest(*self.watching, "--once", *arguments, **options)

    def catch_up(self, *arguments):
        """The reports that one more run publishes, by pid: those of different programs come in any order."""
        return _by_pid(self.watch("--json", *arguments).stdout.splitlines())

    def _read(self, pattern):
        return _by_pid(path.read_text() for path in self.state.glob(pattern))

    def stored(self):
        return self._read("reports/*.json")

    def spooled(self):
        return self._read("spool/*/*.json")


@pytest.fixture
def host():
    """Other users can reach it, unlike tmp_path."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        mask = os.umask(0o022)
        yield Host(Path(folder))
        os.umask(mask)


def build_failing(output, function):
    source = Path(__file__).resolve().parents[1] / "programs/failing.c"
    return live.build(source, output, "-g", f"-DFUNCTION={function}")


def pids(reports):
    return [report["process"]["host_pid"] for report in reports]


def totals(reports):
    """How many crashes the reports stand for, by title."""
    result = {}
    for report in reports:
        title = report["signature"]["title"]
        result[title] = result.get(title, 0) + 1 + report.get("repeats", 0)
    return result


def stop(process):
    process.terminate()
    try:
        return process.wait(60)
    except subprocess.TimeoutExpired:
        process.kill()
        raise
