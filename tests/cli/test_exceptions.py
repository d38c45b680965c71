"""The type and the text of an uncaught C++ exception, in each runtime's layout."""
import pytest
from support import live, recorded
from support.bugs import SOURCES
from support.program import analyze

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
