"""The recorded cores under fixtures/."""
import json
import shutil
import subprocess
from dataclasses import dataclass

from .program import ROOT

FIXTURES = ROOT / "fixtures"
ARCHES = sorted(folder.name for folder in (FIXTURES / "cores").iterdir())
_SOURCES = {
    line.split()[0]: line.split()[1]
    for line in (FIXTURES / "cases.txt").read_text().splitlines()
    if line and not line.startswith("#")
}


@dataclass(frozen=True)
class Recorded:
    arch: str
    case: str

    def __str__(self):
        return f"{self.arch}-{self.case}"

    @property
    def program(self):
        return FIXTURES / "cores" / self.arch / self.case

    @property
    def packed(self):
        return self.program.with_name(f"{self.case}.core.zst")

    @property
    def expected(self):
        return json.loads((FIXTURES / "src" / f"{_SOURCES[self.case]}.json").read_text())

    def core_bytes(self):
        return subprocess.run(["zstd", "-dc", self.packed], capture_output=True, check=True).stdout

    def unpack(self, folder):
        """Returns a plain core, and a sysroot with the program where it ran."""
        core, sysroot = folder / f"{self}.core", folder / f"{self}.sysroot"
        core.write_bytes(self.core_bytes())
        (sysroot / "opt/fixtures").mkdir(parents=True)
        shutil.copy(self.program, sysroot / "opt/fixtures")
        return core, sysroot


ALL = [
    Recorded(core.parent.name, core.name.removesuffix(".core.zst"))
    for core in sorted(FIXTURES.glob("cores/*/*.core.zst"))
]


def of_case(*cases):
    return [fixture for fixture in ALL if fixture.case in cases]
