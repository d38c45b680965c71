"""crash.fault: the access, what its address is, and the trail of the bad value."""
import html
import json
import platform
import re
from pathlib import Path

import pytest
from support import faults, live, recorded
from support.program import BUILD, PROGRAMS, analyze, inquest

HOST = platform.machine()
C, CXX = PROGRAMS / "faults.c", PROGRAMS / "faults.cc"
TRIPLES = {"arm": "arm-linux-gnueabihf", "i386": "i686-linux-gnu", "ppc64le": "powerpc64le-linux-gnu"}
pytestmark = pytest.mark.usefixtures("small_stacks")


def fault_of(core, program, *options):
    done = inquest("analyze", "--json", core, "--executable", program, *options)
    return json.loads(done.stdout)["crash"].get("fault", {})


def crash(program, name):
    functions = faults.functions_of(program)
    return live.crash(program, str(functions[f"bug_{name}"] - functions["main"]))


def build_for(arch, *flags):
    return live.build(C, "faults", f"--target={TRIPLES.get(arch, arch + '-linux-gnu')}", *flags, "-g", "-w",
                      "-ffreestanding", "-nostdlib", "-static", "-fuse-ld=lld", "-Wl,--build-id",
                      "-Wl,--unresolved-symbols=ignore-all", compiler="clang-19")


def steps_of(fault):
    return {(step["function"], step["expression"], "earlier" in step) for step in fault.get("trail", [])}


class NamedLater:
    """Each crash again, as a stripped program's report that is named with no core at hand."""

    def __init__(self, program):
        self.program, self.traced, self.strays = program, set(), {}

    def fault_of(self, name, core):
        whole = fault_of(core, self.program)
        live.run("llvm-strip", self.program, "-o", "stripped")
        inquest("analyze", "--json", core, "--executable", "stripped", "-o", "stored.json")
        steps = steps_of(fault_of("stored.json", self.program))
        if strays := steps - steps_of(whole) - {(*step[:2], True) for step in steps_of(whole)}:
            self.strays[name] = strays
        if steps:
            self.traced.add(name)
        return whole


@pytest.fixture(scope="module")
def optimised(tmp_path_factory):
    return live.build(C, tmp_path_factory.mktemp("faults") / "faults", "-O2", "-g")


@pytest.mark.parametrize("source, compiler, flags", [
    (C, "gcc", "-O2 -fPIC -fno-plt"), (C, "clang", "-O0"), (CXX, "clang++", "-O2"), (CXX, "g++", "-O0")])
def test_trails(source, compiler, flags):
    # At -O0, gcc 15 puts checks into operator[], and the trail then ends at that call.
    program = live.build(source, "faults", "-g", "-D_GLIBCXX_NO_ASSERTIONS", *flags.split(), compiler=compiler)
    later = NamedLater(program)
    complaints = {bug.name: bug.complaint(later.fault_of(bug.name, crash(program, bug.name)))
                  for bug in faults.bugs_of(source, HOST)}
    assert {name: text for name, text in complaints.items() if text} == {}
    assert later.strays == {} and len(later.traced) > len(complaints) / 2


# qemu-user gives no address. Older ones write no usable core for RISC-V or s390x.
@pytest.mark.parametrize("arch", ["aarch64", "arm", "i386", "loongarch64", "ppc64le"])
def test_trails_on_other_architectures(arch):
    program = build_for(arch, "-O2")
    functions, complaints, later = faults.functions_of(program), {}, NamedLater(program)
    for bug in faults.bugs_of(C, arch):
        if bug.name in ("tail_call", "on_the_stack", "member_of_element", "wild_index", "in_a_switch", "null_call",
                        "divisor", "changed_after_the_load"):
            faults.set_entry(program, functions[f"bug_{bug.name}"])
            complaints[bug.name] = bug.complaint(later.fault_of(bug.name, live.crash_under_qemu(arch, program)))
    assert {name: text for name, text in complaints.items() if text} == {}
    assert later.strays == {} and {"tail_call", "null_call"} <= later.traced


@pytest.mark.parametrize("name", ["case_fallen_into", "case_of_unread_table", "case_of_second_table"])
def test_a_case_is_not_assumed_to_follow_other_code_that_leads_to_it(name):
    program = build_for("i386", "-O0", "-fPIC")
    faults.set_entry(program, faults.functions_of(program)[f"bug_{name}"])
    bug, = (bug for bug in faults.bugs_of(C, "i386") if bug.name == name)
    assert bug.complaint(fault_of(live.crash_under_qemu("i386", program), program)) is None


@pytest.mark.parametrize("fixture", recorded.of_case("threads", "qemu-user-threads"), ids=str)
def test_the_exact_address_on_each_architecture(fixture):
    report = analyze(fixture.packed, "--executable", fixture.program)
    fault = report["crash"]["fault"]
    assert report["crash"]["cause"] == "null-dereference"
    assert (fault["access"], fault["size"], fault["address"]) == ("read", 4, fixture.expected["fault_address"])
    assert (fault["operand"], int(report["threads"][0]["registers"][fault["register"]], 16)) == ("base", 0)


@pytest.mark.parametrize("fixture", recorded.of_case("null-call"), ids=str)
def test_a_null_call_on_each_architecture(fixture):
    fault = analyze(fixture.packed, "--executable", fixture.program)["crash"]["fault"]
    assert (fault["access"], fault["address"], fault["trail"][0]["function"]) == ("call", "0x0", "dispatch")


@pytest.mark.parametrize("bug, access, kind", [
    ("past_a_mapping", "write", "past-mapping"), ("guard_page", "write", "guard-page"),
    ("constant", "write", "read-only"), ("own_code", "write", "code"), ("poisoned", "read", "poison"),
    ("overwritten_by_text", "read", "text"), ("argument", "read", "null")])
def test_what_the_address_is_needs_no_debug_information(optimised, bug, access, kind):
    core = crash(optimised, bug)
    live.run("strip", optimised, "-o", "stripped")
    fault = analyze(core, "--executable", "stripped", "--sysroot", ".")["crash"]["fault"]
    assert (fault["access"], fault["address_kind"], fault.get("trail")) == (access, kind, None)


@pytest.mark.parametrize("bug, words", [("poisoned", "a pattern that marks freed"),
                                        ("overwritten_by_text", "what looks like text")])
def test_a_pattern_is_said_of_the_pointer_and_not_of_the_address(optimised, bug, words):
    summary = analyze(crash(optimised, bug))["crash"]["summary"]
    assert re.search(f"(holds|held) {words}", summary) and "0x" not in summary


def test_every_output_says_it(optimised):
    core = crash(optimised, "argument")
    summary = analyze(core)["crash"]["summary"]
    assert re.fullmatch(r"It read person->born, but person is null\. "
                        r"It came from book->author, in age_of \(faults\.c:\d+\)\.", summary)
    text = inquest("analyze", core).stdout.decode()
    assert summary in text and re.search(r"Trail +person, in birth_of at faults.c:\d+\n +book->author, in age_of", text)
    inquest("batch", core, "--html", "page.html")
    assert "<code>book->author</code>, in age_of" in html.unescape(Path("page.html").read_text())


def test_packed_and_slim_cores_give_the_same_trail():
    program = live.build(CXX, "faults", "-O1", "-g", "-fno-eliminate-unused-debug-types", compiler="g++")
    core = crash(program, "in_a_vector")
    plain = fault_of(core, program, "--no-cache")
    assert plain["trail"][-1]["expression"] == "row[place]" and "earlier" not in plain["trail"][-1]
    live.run("zstd", "-q", core, "-o", "packed")
    assert fault_of("packed", program) == plain
    inquest("slim", core, "-o", "slim")
    assert fault_of("slim", program, "--no-cache") == plain


MEMORY_OPERANDS = {
    "aarch64": r"^(?!prf)\S+\s.*\[(?:x\d+|sp)(?:, #(-?\w+))?(\]!?$|\],|,)",
    "ppc64le": r"^(?:l|st)\S*\s.*?(-?\d+)\(\d+\)($)",
    "riscv64": r"^(?!j)\S+\s.*?(-?\w+)?\((?:[a-z]\w+)\)($)",
}


@pytest.mark.parametrize("arch", MEMORY_OPERANDS)
def test_accesses_agree_with_a_disassembler(arch):
    libc = Path("/usr", TRIPLES.get(arch, arch + "-linux-gnu"), "lib/libc.so.6")
    if not libc.exists():
        live.lacking(libc)
    listing = live.run("llvm-objdump", "-d", "--no-show-raw-insn", "--start-address=0x80000", "--stop-address=0xa8000",
                       "--mattr=+c,+m,+a,+d" if arch == "riscv64" else "-j.text", libc)
    lines = [(address, found) for address, text in re.findall(r"^ +(\w+):\s+(.*?)(?:\s+//.*)?$", listing, re.M)
             if (found := re.search(MEMORY_OPERANDS[arch], text))]
    accesses = live.run(BUILD / "tests/tools/list-accesses", libc,
                        input="".join(f"{address}\n" for address, _ in lines).encode()).splitlines()
    assert len(accesses) == len(lines) > 3000
    for (_, found), listed in zip(lines, accesses):
        offsets = [each.split(":")[2] for each in listed.split()]
        assert offsets and (found[2] == "," or str(int(found[1] or "0", 0)) in offsets), found.string
