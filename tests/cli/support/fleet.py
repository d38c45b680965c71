"""Releases of a program that hosts run stripped, and their crashes."""
import json
import re
import shutil
from pathlib import Path

from . import live, samples
from .program import analyze, inquest

SOURCE = Path(__file__).resolve().parents[1] / "programs/pricing.c"
TITLE = "null-dereference in price_of"


def build_id(path):
    return re.search(r"Build ID: (\w+)", live.run("readelf", "-n", path))[1]


class Release:
    """`files` has the stripped binary and its debug file, and `whole` is the binary before stripping."""

    def __init__(self, folder, number, *flags):
        folder = Path(folder).resolve() / str(number)
        self.files = folder / "files"
        self.files.mkdir(parents=True)
        self.whole = live.build(SOURCE, folder / "whole", *(flags or ["-g"]), "-Wl,--build-id", f"-DRELEASE={number}")
        self.binary, self.debug, self.id = self.files / "pricing", self.files / "pricing.debug", build_id(self.whole)
        live.run("objcopy", "--only-keep-debug", self.whole, self.debug)
        live.run("strip", self.whole, "-o", self.binary)
        self.deployed = Path(shutil.copy(self.binary, folder))
        self.core = live.crash(self.deployed, core=folder / "core")
        # Hosts have no debug files, not even the C library's.
        self.host_root = folder / "host"
        for module in analyze(self.core, "--no-cache")["modules"]:
            if module["path"].startswith("/"):
                (self.host_root / module["path"][1:]).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(module["path"], self.host_root / module["path"][1:])
        self.text = json.dumps(analyze(self.core, "--no-cache", "--sysroot", self.host_root))

    def report(self, number):
        return json.loads(self.text) | {"id": samples.report_id(number), "host": {"name": "web-1"}}


def send(collector, *paths, **options):
    """Returns what `inquest symbols` said."""
    done = inquest("symbols", "--to", collector.url, "--retry-for=0", *paths, **options)
    return (done.stdout + done.stderr).decode()


def titles(collector):
    return [(group["signature"]["title"], group["count"]) for group in collector.groups()]


def stored(collector, number):
    return collector.get(f"/api/v1/reports/{samples.report_id(number)}").json


def trail(report):
    return [step["expression"] + " (earlier)" * ("earlier" in step)
            for step in report["crash"]["fault"].get("trail", [])]


def is_idle(collector):
    return collector.sql("SELECT (SELECT count(*) FROM naming_queue) + count(*) FROM builds"
                         " WHERE contents IS NULL") == [(0,)]
