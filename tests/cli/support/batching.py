"""Inputs for batch, and its summary of them."""
import io
import json
import random
import subprocess
import tarfile
from pathlib import Path

from . import live, recorded
from .program import inquest

SEARCH = ["--search", recorded.FIXTURES / "cores"]
FIXTURE = recorded.Recorded("x86_64", "threads")
CORE = FIXTURE.core_bytes()
OTHER = recorded.Recorded("aarch64", "null-call").core_bytes()
NOISE = random.Random(1).randbytes(300_000)


def batch(*arguments, status=0):
    return json.loads(inquest("batch", "--json", *SEARCH, *arguments, status=status).stdout)


def found(summary):
    """Each core that was read, be it a copy of another."""
    return {core: group["signature"]["title"] for group in summary["groups"]
            for core in group["cores"] + [copy["path"] for copy in group.get("copies", [])]}


def failures(summary):
    return {failure["path"]: failure["error"] for failure in summary["failures"]}


def write(name, data):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(data)
    return name


def tar(*members):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w", format=tarfile.GNU_FORMAT) as archive:
        for name, content in members:
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return data.getvalue()


def by_tool(command):
    """The command makes `made` from a.core."""
    live.need(command.split()[0])
    write("a.core", CORE)
    write("list", b"a.core\n")
    subprocess.run(command, shell=True, check=True, capture_output=True)
    made = next(Path().glob("made*"))
    data = made.read_bytes()
    made.unlink()
    return data
