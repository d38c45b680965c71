"""Where functions leave their results.

libdw is the oracle for scalars. It does not look inside most structs, so for those it is clang's own code.
"""
import platform
import random
import re
from pathlib import Path

import pytest
from support import live
from support.program import BUILD, analyze, inquest, lookup

TARGETS = ["x86_64-linux-gnu", "i386-linux-gnu", "aarch64-linux-gnu", "armv7a-linux-gnueabihf", "armv7a-linux-gnueabi",
           "loongarch64-linux-gnu", "riscv64-linux-gnu", "powerpc64le-linux-gnu", "s390x-linux-gnu"]
SCALARS = ["char", "short", "int", "long", "long long", "_Bool", "void *", "float", "double", "long double"]
MEMBERS = [*SCALARS, "float _Complex", "double _Complex", *["float", "double"] * 4]

# How LLVM names each register, or a part of it, and how people do.
REGISTER_NAMES = {
    "x86_64": [(r"[er]?([ad])[xl]", r"r\1x"), (r"fp(\d)", r"st\1")],
    "i386": [(r"e?([ad])[xl]", r"e\1x"), (r"fp(\d)", r"st\1")],
    "aarch64": [(r"w(\d)", r"x\1")],
    "armv7a": [],
    "loongarch64": [("r4", "a0"), ("r5", "a1"), (r"f(\d)(_64)?", r"fa\1")],
    "riscv64": [(r"x1(\d)", r"a\1"), (r"f1(\d)_[fd]", r"fa\1")],
    "powerpc64le": [(r"x(\d)", r"r\1")],
    "s390x": [("r2[dl]", "r2"), ("f0[sd]", "f0")],
}


def random_aggregate(chance, depth=2):
    def member(name):
        if depth and chance.random() < .2:
            return f"{random_aggregate(chance, depth - 1)} {name};"
        if chance.random() < .05:
            return f"int {name} : {chance.randint(1, 20)};"
        return f"{favourite if chance.random() < .5 else chance.choice(MEMBERS)} {name}{chance.choice(lengths)};"

    favourite, lengths = chance.choice(MEMBERS), ["[1]", "[2]", "[3]"] + [""] * 12
    members = " ".join(member(f"m{index}") for index in range(chance.choice([1, 1, 2, 2, 2, 2, 3, 4, 5])))
    return f"{'union' if chance.random() < .15 else 'struct'} {{ {members} }}"


def write_functions(types):
    Path("f.c").write_text("".join(f"typedef {each} t{index}; t{index} f{index}(t{index} *p) {{ return *p; }}\n"
                                   for index, each in enumerate(types)))


def clang(target, *arguments):
    return live.run("clang-19", f"--target={target}", "-O1", "-fPIC", "-w", *arguments)


def listing(library):
    rows = (line.split("\t") for line in live.run(BUILD / "tests/tools/result-locations", library).splitlines())
    return {name: [field.split() for field in fields] for name, *fields in rows}


def ours(target):
    clang(target, "-g", "-shared", "-nostdlib", "-fuse-ld=lld", "f.c", "-o", "f.so")
    return listing("f.so")


def clangs(target):
    text = clang(target, "-S", "-mllvm", "-stop-after=finalize-isel", "f.c", "-o", "-")
    in_memory = set(re.findall(r"define .* @(f\d+)\(ptr [^,]*sret", text))
    places = {}
    returns = r"^name: +(f\d+)$.*?^ +(?:RET\w*|BX_RET|PseudoRET|BLR8|Return)([^\n]*)"
    for name, operands in re.findall(returns, text, re.S | re.M):
        registers = [each for each in re.findall(r"\$(\w+)", operands) if each not in ("noreg", "lr8", "rm")]
        for pattern, usual in REGISTER_NAMES[target.split("-")[0]]:
            registers = [re.sub(f"^{pattern}$", usual, each) for each in registers]
        # Values for x87's stack are still in virtual registers.
        registers += [f"st{index}" for index in range(operands.count("%"))]
        places[name] = ["memory"] if name in in_memory else registers
    return places


@pytest.mark.parametrize("target", TARGETS)
def test_random_types_against_clang(target):
    chance = random.Random(1)
    types = MEMBERS + ["long double _Complex"] + [random_aggregate(chance) for _ in range(150)]
    write_functions(types)
    found, expected = ours(target), clangs(target)

    assert len(expected) == len(types)
    assert [(types[int(name[1:])], found[name][0], place) for name, place in expected.items()
            if [part.split("@")[0] for part in found[name][0]] != place] == []


@pytest.mark.parametrize("target", ["x86_64-linux-gnu", "i386-linux-gnu", "aarch64-linux-gnu", "armv7a-linux-gnueabi",
                                    "riscv64-linux-gnu", "s390x-linux-gnu"])
def test_register_numbers_against_libdw(target):
    write_functions(SCALARS)
    found = ours(target)
    assert len(found) == len(SCALARS)
    assert [numbers for _, numbers, _ in found.values()] == [libdws for _, _, libdws in found.values()]


def test_loongarchs_small_structs():
    expected = {
        "struct { float x, y; }": (["fa0@0", "fa1@4"], ["32", "33"]),
        "struct { char tag; double value; }": (["a0@0", "fa0@8"], ["4", "32"]),
        "struct { struct { float f[1]; } inner; long n; }": (["fa0@0", "a0@8"], ["32", "4"]),
        "struct { void *p; double value; }": (["a0@0", "a1@8"], ["4", "5"]),
        "struct { float x, y, z; }": (["a0@0", "a1@8"], ["4", "5"]),
        "union { float f; }": (["a0@0"], ["4"]),
        "struct { double x, y, z; }": (["memory"], []),
    }
    write_functions(expected)
    assert [(place, numbers) for place, numbers, _ in ours("loongarch64-linux-gnu").values()] == list(expected.values())


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the registers are those of x86-64")
@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_classes_that_must_stay_in_memory(compiler):
    expected = {
        "T(); int n;": "rax@0",
        "T(); T(const T &) = default; ~T() = default; int n;": "rax@0",
        "T(); T(const T &) = delete; T(T &&) = default; int n;": "rax@0",
        "T(); T(const int &); T &operator=(const T &); int n;": "rax@0",
        "T(); ~T(); int n;": "memory",
        "T(); T(const T &); int n;": "memory",
        "T(); T(T &&); int n;": "memory",
        "T(); T(const T &) = delete; int n;": "memory",
        "T(); virtual void f() {}": "memory",
        "T(); struct Part { ~Part(); int n; } part;": "memory",
        "T();": "none",
    }
    Path("f.cc").write_text("".join(f"namespace n{index} {{ struct T {{ {body} }}; T f{index}() {{ return {{}}; }} }}\n"
                                    for index, body in enumerate(expected)))
    standalone = "-femit-class-debug-always" if compiler == "g++" else "-fstandalone-debug"
    found = listing(live.build("f.cc", "f.so", "-g", standalone, "-shared", "-fPIC", compiler=compiler))
    assert {body: found[f"f{index}"][0][0] for index, body in enumerate(expected)} == expected


PROGRAM = """
struct point { double x; long y; };
struct big { long n[5]; };
struct point nearest(const struct point *points, unsigned count) { return points[count]; }
struct big (*choose(int (*test)(char), ...))(void) { return 0; }
struct big gather(void) { return (struct big){{1}}; }
void reset(void) {}
int main(void) { return (int)nearest(0, 0).y; }
"""


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the registers are those of x86-64")
def test_lookup_shows_the_prototype_and_the_result():
    Path("p.c").write_text(PROGRAM)
    core = live.crash(live.build("p.c", "p", "-g"))
    text = inquest("lookup", core, "nearest", "choose", "gather", "reset").stdout.decode()

    assert [line.strip() for line in text.splitlines() if "(" in line or "returns" in line] == [
        "struct point nearest(const struct point *points, unsigned int count)",
        "returns bytes 0-7 in xmm0, bytes 8-15 in rax",
        "struct big (*choose(int (*test)(char), ...))(void)", "returns in rax",
        "struct big gather(void)", "returns in memory, whose address is passed in rdi and comes back in rax",
        "void reset(void)"]
    assert lookup(core, "nearest")[0]["returns"] == {
        "in": "registers", "parts": [{"register": "xmm0", "offset": 0, "size": 8},
                                     {"register": "rax", "offset": 8, "size": 8}]}


def test_a_function_described_without_its_types_is_not_called_void():
    Path("p.c").write_text(PROGRAM)
    core = live.crash(live.build("p.c", "p", "-g1"))
    (result,) = lookup(core, "nearest")
    assert result["locations"] and not {"prototype", "returns"} & result.keys()


LOCAL_FUNCTIONS = """
#define APART __attribute__((noinline))
struct pair { int *first, *second; };
volatile int sink;
int one, *volatile source;
static APART int unused(int n) { sink = n; return n * 3 + sink; }
static APART int constant(int n) { sink = n; return 42; }
static APART struct pair half_used(int n) { sink = n; return (struct pair){&one, source}; }
static APART void nothing(int n) { sink = n; }
APART int external(int n) { sink = n; return n * 5 + sink; }
int main(int argc, char **argv)
{
    unused(argc), external(argc), nothing(argc);
    sink = constant(argc);
    return *half_used(argc).second;
}
"""


def crash_local_functions(command):
    compiler, *flags = command.split()
    Path("p.c").write_text(LOCAL_FUNCTIONS)
    return live.crash(live.build("p.c", "p", "-g", *flags, compiler=compiler))


@pytest.mark.parametrize("command, known", [
    ("gcc", "unused constant half_used external"), ("gcc -O2 -O0", "unused constant half_used external"),
    ("clang -O0 -gdwarf-5", "unused constant half_used external"),
    ("gcc -O2", "external"), ("gcc -O2 -gno-record-gcc-switches", "external"), ("gcc -O2 -gsplit-dwarf", "external"),
    ("clang -O2", "external"), ("clang -O2 -gdwarf-3", "external"), ("clang-19 -O2", "external"),
    ("gcc -O2 -flto", ""), ("gcc -O2 -flto -flto-partition=max", ""), ("gcc -O2 -flto -rdynamic", "external"),
    ("clang-19 -O2 -flto -fuse-ld=lld", "")])
def test_no_place_is_given_for_a_result_that_the_optimiser_may_have_moved(command, known):
    """clang drops `constant`'s result and puts `second` where `first` belongs. Both compilers drop unused results."""
    core = crash_local_functions(command)
    symbols = {symbol.partition(".")[0]: symbol for symbol in live.run("nm", "-j", "p").split()}
    found = {name: lookup(core, symbols[name])[0]
             for name in ("unused", "constant", "half_used", "external", "nothing")}

    assert all(name in result["prototype"] for name, result in found.items())
    assert found.pop("nothing")["returns"] == {"in": "nothing"}
    assert [name for name, result in found.items() if "returns" in result] == known.split()


@pytest.mark.parametrize("command, expression", [
    ("gcc -O2", "half_used().second"), ("clang -O2", "half_used()"), ("clang-19 -O2", "half_used()")])
def test_a_trail_names_no_member_of_a_result_that_may_have_moved(command, expression):
    trail = analyze(crash_local_functions(command))["crash"]["fault"]["trail"]
    assert trail[0]["expression"] == expression
