"""A recorded core to store in other ways, to change and to damage."""
import json
import resource
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from . import recorded
from .elf import Elf
from .program import INQUEST, SANITIZED, analyze, inquest, without_file_time

MIB = 1 << 20

caps_memory = pytest.mark.skipif(SANITIZED, reason="a sanitizer needs terabytes of address space")


@dataclass
class Sample:
    core: Path
    options: tuple = ()

    @classmethod
    def recorded(cls, folder, arch="x86_64", case="threads"):
        core, sysroot = recorded.Recorded(arch, case).unpack(folder)
        return cls(core, ("--sysroot", sysroot))

    @property
    def data(self):
        return self.core.read_bytes()

    def elf(self):
        return Elf(self.data)

    def report(self, core=None, **options):
        """Of the sample, or of another core of the same program."""
        return analyze(core or self.core, *self.options, **options)

    def quick_report(self, core=None, **options):
        """The same without the schema, for a report that is about to be compared with another."""
        done = inquest("analyze", "--json", core or self.core, *self.options, **options)
        return without_file_time(json.loads(done.stdout))

    def from_file(self, data, **options):
        return self.quick_report(write("stored", data), **options)

    def from_pipe(self, data, **options):
        return self.quick_report("-", input=data, **options)

    def start(self, core="-", **options):
        """Leaves an analysis running, with a pipe for its input."""
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, **options}
        return subprocess.Popen([INQUEST, "analyze", "--json", core, *self.options], **options)


def write(name, data):
    Path(name).write_bytes(data)
    return Path(name)


def limited(limit, size):
    """Options that run a program under a resource limit."""
    return {"preexec_fn": lambda: resource.setrlimit(limit, (size, size))}


def refusal(core, **options):
    """The one line with which a file is turned down."""
    done = inquest("analyze", core, status=1, **options)
    lines = done.stderr.decode().splitlines()
    assert len(lines) == 1 and not done.stdout
    return lines[0].split(": ", 2)[2]
