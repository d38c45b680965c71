"""The type and the text of an uncaught C++ exception, in each runtime's layout."""
from dataclasses import replace

import pytest
from elftools.elf.elffile import ELFFile
from support import live, recorded
from support.bugs import SOURCES
from support.elf import NT_AUXV, NT_PRSTATUS, PT_LOAD, Elf, Note, Segment
from support.program import PROGRAMS, analyze, names

pytestmark = pytest.mark.usefixtures("small_stacks")

# Without -u, a static link leaves a null pointer in the slot of a pure virtual function.
STATIC = "-O1 -static -u __cxa_pure_virtual"
MESSAGES = {
    "standard": "std::out_of_range: vector::_M_range_check: __n (which is 5) >= this->size() (which is 2)",
    "derived": "shop::OutOfStock: no more teapots",
    "number": "int",
    "literal": "char const*: just a string",
    "noexcept": "std::invalid_argument: broke a promise",
    "thread": "std::invalid_argument: in a thread",
    "rethrown": "std::invalid_argument: from a future",
    "nested": "std::invalid_argument: from a handler",
}
VERDICTS = {name: ("uncaught-exception", message) for name, message in MESSAGES.items()} | {
    "pure": ("pure-virtual-call", None), "terminate": ("abort", None)}


def verdicts(program, machine=None):
    def verdict(name):
        core = live.crash_under_qemu(machine, program, name) if machine else live.crash(program, name)
        crash = analyze(core, "--executable", program)["crash"]
        return crash["cause"], crash.get("message")

    return {name: verdict(name) for name in VERDICTS}


@pytest.mark.parametrize("compiler, flags, machine", [
    ("g++", "-O0", None), ("clang++", "-O2", None),
    ("i686-linux-gnu-g++", STATIC, "i386"), ("arm-linux-gnueabihf-g++", STATIC, "arm"),
])
def test_libstdcxx(compiler, flags, machine):
    program = live.build(SOURCES / "throw.cc", "throw", *flags.split(), "-pthread", "-w", compiler=compiler)

    assert verdicts(program, machine) == VERDICTS


@pytest.mark.parametrize("machine", ["x86_64", "i386", "arm"])
def test_libcxxabi(machine):
    assert verdicts(recorded.FIXTURES / "libc++abi" / machine, machine) == VERDICTS | {
        "standard": ("uncaught-exception", "std::out_of_range: vector")}


TEXTS = {
    "short": "shop::Member: sold out",
    "long": "shop::Member: the table of customers is locked",
    "constant": "shop::Constant: the till is empty",
    "array": "shop::Array: aisle 1 is closed",
    "virtual": "shop::Virtual: the door is stuck",
    "built": "shop::Built",
    "silent": "shop::Silent",
    "system": "std::system_error: weighing: Numerical argument out of domain",
    "nested": "std::runtime_error: cannot load level 2\ncaused by std::runtime_error: cannot load level 1\n"
              "caused by shop::Member: no such file",
    "in_catch": None,
    "after_catch": None,
}


@pytest.fixture(scope="module", params=["g++ -O2", "clang++ -O0", "g++ -O1 -static -s"])
def what(request, tmp_path_factory):
    compiler, *flags = request.param.split()
    return live.build(SOURCES / "what.cc", tmp_path_factory.mktemp("what") / ("nameless" if "-s" in flags else "what"),
                      "-std=c++17", "-w", "-D_GLIBCXX_ASSERTIONS", *flags, compiler=compiler)


def crash_of(program, name):
    return analyze(live.crash(program, name))["crash"]


def test_the_text_is_that_of_what(what):
    assert {name: crash_of(what, name).get("message") for name in TEXTS} == TEXTS
    assert crash_of(what, "path")["message"].endswith("No such file or directory [/no/such/db]")
    assert crash_of(what, "choice")["message"] in ("shop::Choice", "shop::Choice: one text")
    assert crash_of(what, "nested")["detail"] == "std::runtime_error caused by shop::Member"
    if what.name == "nameless":
        return
    assert crash_of(what, "allocation")["message"] == f"std::bad_alloc: could not allocate {2**64 - 4097} bytes"
    for name, condition in ("index", "__n < this->size()"), ("back", "!this->empty()"):
        crash = crash_of(what, name)
        assert crash["cause"] == "assertion" and crash["message"].endswith(f"Assertion '{condition}' failed.")
    for name in "nested", "again", "pointer", "terminate", "noexcept":
        report = analyze(live.crash(what, name))
        crash = report["crash"]
        is_gone = not any(function.startswith("shop::load") for function in names(report["threads"][0]))
        assert (crash["cause"], "throw_site_gone" in crash) == ("uncaught-exception", is_gone), name
        assert ("no longer shows where it was thrown" in crash["summary"]) == is_gone


TARGETS = {"arm": "armv7-linux-gnueabihf", "i386": "i686-linux-gnu", "ppc64le": "powerpc64le-linux-gnu"}
GETTERS = {"member": "Member: a member", "helper": "Helper: a member", "constant": "Constant: a constant",
           "small": "Small: short", "choice": "Choice", "writer": "Writer"}
STACK, HEAP = 0x60000000, 0x70000000


def thread_that_aborts(fixture, core, pc):
    """The first thread of a recorded core, moved to `pc` and to the top of STACK."""
    registers = analyze(fixture.packed, "--executable", fixture.program)["threads"][0]["registers"]
    body = core.note(NT_PRSTATUS).body
    for name, value in ("pc", pc), ("sp", STACK + 2048):
        body = body.replace(core.pack("W", int(registers[name], 16)), core.pack("W", value))
    return Note(b"CORE", NT_PRSTATUS, core.pack("i", 6) + body[4:12] + core.pack("h", 6) + body[14:])


def as_thrown(core, arch, program, symbol):
    """libstdc++'s header, followed by a copy of the object. Returns that, and where in it the unwinder's part is."""
    def read(address, size):
        segment = program.segment_at(address)
        return segment.data[address - segment.address:][:size]

    word = 8 if core.wide else 4
    thrown = read(symbol["st_value"], symbol["st_size"])
    references, type_info, handlers, size = (96, 80, 40, 32) if core.wide else (40, 32, 12, 88) if arch == "arm" else (
        64, 48, 28, 32)
    header = bytearray(128 + size)
    for offset, value in ((references, core.pack("I", 1)), (handlers, core.pack("I", 1)),
                          (type_info, read(core.unpack("W", thrown)[0] - word, word)),
                          (0, b"GNUCC++\0" if arch == "arm" else core.pack("Q", int.from_bytes(b"GNUCC++\0", "big")))):
        header[128 - offset:128 - offset + len(value)] = value
    return bytes(header) + thrown, 128


@pytest.mark.parametrize("flags", ["-O0", "-O2 -fPIC"])
@pytest.mark.parametrize("arch", recorded.ARCHES)
def test_what_is_worked_out_on_each_architecture(arch, flags):
    """qemu-user cannot write the cores of all, so these are put together around a real program."""
    path = live.build(PROGRAMS / "getters.cc", "getters", f"--target={TARGETS.get(arch, arch + '-linux-gnu')}",
                      "-nostdlib", "-static", "-fuse-ld=lld", "-fno-exceptions", *flags.split(),
                      *["-mthumb"] * (arch == "arm"), compiler="clang++-19")
    fixture, program = recorded.Recorded(arch, "threads"), Elf(path.read_bytes())
    core, loads = Elf(fixture.core_bytes()), [each for each in program.segments if each.type == PT_LOAD]
    with path.open("rb") as file:
        elf = ELFFile(file)
        symbols = {symbol.name: symbol.entry for symbol in elf.get_section_by_name(".symtab").iter_symbols()}
        auxv = (3, loads[0].address + elf["e_phoff"], 9, elf["e_entry"], 0, 0)
    core.notes = [thread_that_aborts(fixture, core, symbols["__cxa_throw"]["st_value"] & ~1),
                  Note(b"CORE", NT_AUXV, core.pack("6W", *auxv))]
    found = {}
    for name in GETTERS:
        heap, unwinders_part = as_thrown(core, arch, program, symbols[name])
        core.segments = [*(replace(each, physical_address=0) for each in loads),
                         Segment(STACK, 4096, core.pack("W", HEAP + unwinders_part).ljust(4096, b"\0")),
                         Segment(HEAP, 4096, heap.ljust(4096, b"\0"))]
        found[name] = analyze(core.write("core"), "--executable", path)["crash"].get("message")

    # These two choose between a short string's two places by instructions that are not followed.
    assert found == GETTERS or (arch in ("loongarch64", "s390x") and found == GETTERS | {"small": "Small"})
