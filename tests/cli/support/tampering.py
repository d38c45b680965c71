"""A recorded crash that a test may damage, with what the intact one showed."""
from .editing import Elf
from .program import analyze


def pcs(thread):
    """One for each physical frame."""
    return [frame["pc"] for frame in thread["frames"] if not frame.get("inlined")]


def trusts(thread):
    return [frame["trust"] for frame in thread["frames"] if not frame.get("inlined")]


class Crash:
    def __init__(self, fixture, folder):
        self.core, self.sysroot = fixture.unpack(folder)
        self.program = self.sysroot / "opt/fixtures" / fixture.case
        self.truth = self.report()
        self.module = next(module for module in self.truth["modules"] if module["path"].endswith(fixture.case))
        self.bias = int(self.module["start"], 16) - Elf(self.program).loads[0].p_vaddr

    def report(self):
        return analyze(self.core, "--sysroot", self.sysroot)

    def overwrite(self, address, data):
        """At a link-time address, in the program and in what the core has of it."""
        with Elf(self.program) as program, Elf(self.core) as core:
            program.write(address, data)
            core.write(self.bias + address, data)

    def replace_return_address(self, pc, replacement):
        # Arm's return addresses may be odd, and aarch64's signed.
        mask = (1 << 48) - (2 if self.truth["process"]["arch"] == "arm" else 1)
        with Elf(self.core) as core:
            for place, word in list(core.words_from(int(self.truth["threads"][0]["registers"]["sp"], 16))):
                if word & mask == int(pc, 16):
                    core.write(place, core.encode(replacement))

    def blank(self, *names):
        with Elf(self.program) as program, Elf(self.core) as core:
            for section in filter(None, map(program.section, names)):
                program.blank_section(section.name)
                if section["sh_addr"]:
                    core.write(self.bias + section["sh_addr"], bytes(section["sh_size"]))

    def strip(self):
        with Elf(self.program) as program:
            program.drop_section_headers()

    def lose_program(self):
        """Small programs fit in the page that the kernel dumps for the header's sake, so that is cut short too."""
        code = self.bias + Elf(self.program).section(".text")["sh_addr"]
        with Elf(self.core) as core:
            core.undump_from(code)
        self.program.unlink()
