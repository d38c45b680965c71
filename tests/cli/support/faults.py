"""Runs the bugs of programs/faults.c and faults.cc, and holds their trails to what the source expects."""
import re
import struct
from dataclasses import dataclass

from elftools.elf.elffile import ELFFile


@dataclass
class Bug:
    name: str
    accesses: list
    steps: list

    def complaint(self, fault):
        """What is wrong with a report's fault; None if nothing is."""
        found = [step["expression"] + " (earlier)" * step.get("earlier", False) for step in fault.get("trail", [])]
        left = list(found)
        for step in self.steps:
            expected = step.lstrip("?")
            # A variable that the optimiser has dropped by the time of the crash is one that held the value earlier.
            if left and left[0] in (expected, f"{expected} (earlier)"):
                left.pop(0)
            elif not step.startswith("?"):
                return f"lacks {expected}: {found}"
        if left:
            return f"has {left[0]}: {found}"
        return None if fault.get("access") in self.accesses else f"is a {fault.get('access')}"


def bugs_of(source, arch):
    for name, line in re.findall(r"^// (\w+): (.*\|.*)", source.read_text(), re.M):
        accesses, steps, *arches = line.split("|")
        if not arches or arch in arches[0].split():
            yield Bug(name, accesses.split(), [step.strip() for step in steps.split("<-") if step.strip()])


def functions_of(program):
    with program.open("rb") as file:
        symbols = ELFFile(file).get_section_by_name(".symtab").iter_symbols()
        return {each.name: each["st_value"] for each in symbols if each.name.startswith("bug_") or each.name == "main"}


def set_entry(program, address):
    data = bytearray(program.read_bytes())
    struct.pack_into("<>"[data[5] - 1] + "IQ"[data[4] - 1], data, 24, address)
    program.write_bytes(data)
