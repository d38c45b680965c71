"""`--values`: every kind of variable, however it was compiled and packaged, and never a stale one."""
import json
import stat
from pathlib import Path

import pytest
from support import live
from support.editing import Elf
from support.live import build, crash, run
from support.mock_server import MockServer
from support.program import analyze, inquest, names, warning_codes

PROGRAMS = Path(__file__).parent / "programs/values"
ADDRESS = "an address"


def plain(variable):
    """A variable as the simplest Python value that says what the report does."""
    if "missing" in variable:
        return f"<{variable['missing']}>"
    if "text" in variable or "symbol" in variable:
        return variable.get("text", variable.get("symbol")) + "..." * variable.get("truncated", False)
    members = [member for member in variable.get("members", []) if not member.get("internal")]
    if "length" in variable:
        return [plain(member) for member in members] + [variable["length"]] * variable.get("truncated", False)
    value = variable.get("value", "")
    if members:
        fields = {member["name"]: plain(member) for member in members}
        return (value, fields) if value and not value.startswith("0x") else fields
    if "target_missing" in variable:
        return f"{value} <{variable['target_missing']}>"
    return ADDRESS if value.startswith("0x") and len(value) > 5 else value


def variables_of(report, function, thread=0):
    return next(frame for frame in report["threads"][thread]["frames"]
                if frame.get("function", "").split("(")[0] == function).get("variables", [])


def values_of(report, function, thread=0):
    return {variable["name"]: plain(variable) for variable in reversed(variables_of(report, function, thread))}


def among(values, expected):
    return {name: values.get(name) for name in expected}


LINE = {"quantity": "3", "title": "widget", "whole": "1069547520", "real": "1.5", "corner": {"x": "-1", "y": "2"},
        "next": ADDRESS}
IN_MEMORY = {
    "calls": "42", "flags": {"ready": "1", "delta": "-3", "wide": str(0x123456789a), "state": "ON"},
    "colour": "GREEN", "unnamed": "5", "yes": "true", "letter": "-65", "most": str(2**64 - 1), "least": str(-2**63),
    "tenth": "0.1", "huge": "1e+300", "third": "0.375", "fine": "0.1", "both": "1.5-2i", "name": 'a"b\n',
    "bad_text": "0x10 <bad-address>", "bytes": ["0", "200", "3"], "grid": [["1", "2", "3"], ["4", "5", "6"]],
    "many": [str(i * i) for i in range(16)] + [40], "callback": "forgetful", "shadowed": "2",
}
# Where optimised code has these at all, it has these values.
MAY_BE_MISSING = {
    "inlined": {"doubled": "40", "shadow": "41"},
    "innermost": {"pair": {"first": "20", "second": "21"}, "wide": "1.5", "narrow": "0.375"},
    "forgetful": {"given": "20"},
    "everything": {"line": LINE, "null": "0x0", "wild": "0x8 <bad-address>", "count": "3",
                   "variable": ["10", "11", "12"]},
    "start": {"preserved": "4.5"},
}


def is_part_of(value, expected):
    if isinstance(value, dict):
        return all(is_part_of(value[name], expected[name]) for name in expected)
    return value in (expected, "<optimized-out>", "<register-lost>")


def assert_kinds(report, optimised):
    assert among(values_of(report, "everything"), IN_MEMORY) == IN_MEMORY
    assert values_of(report, "start")["line"] == LINE
    for function, expected in MAY_BE_MISSING.items():
        found = among(values_of(report, function), expected)
        assert is_part_of(found, expected) if optimised else found == expected, (function, found)


@pytest.fixture(scope="module")
def kinds(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kinds")
    return crash(build(PROGRAMS / "kinds.c", folder / "kinds", "-g"), core=folder / "core")


def test_order_and_types(kinds):
    variables = variables_of(analyze(kinds, "--values"), "everything")
    types = {variable["name"]: variable["type"] for variable in variables}

    assert [variable["name"] for variable in variables if variable.get("argument")] == ["line", "null", "wild", "count"]
    assert [variable["name"] for variable in variables[:5]] == ["line", "null", "wild", "count", "shadowed"]
    assert [variable["value"] for variable in variables if variable["name"] == "shadowed"] == ["2", "1"]
    assert [variable["value"] for variable in variables if variable["name"] == "vast"] == [str(-2**100)]
    assert [types[name] for name in ("line", "colour", "grid", "callback", "variable")] == [
        "const struct line *", "enum colour", "int[2][3]", "long int (*)(long int)", "int[]"]


def test_text_from_a_core_and_from_its_report(kinds):
    text = inquest("analyze", "--values", kinds).stdout.decode()
    inquest("analyze", "--values", "--json", "-o", "report.json", kinds)
    lines = [line.strip() for line in text.splitlines()]

    for line in ["flags = {ready = 1, delta = -3, wide = 78187493530, state = ON}", r'name = "a\"b\n"',
                 "grid = {{1, 2, 3}, {4, 5, 6}}", "wild = 0x8 <bad address>", "pair = {first = 20, second = 21}"]:
        assert line in lines
    assert inquest("analyze", "report.json").stdout.decode() == text
    assert stat.S_IMODE(Path("report.json").stat().st_mode) == 0o600


def test_values_are_only_added_and_only_on_request(kinds):
    report = analyze(kinds, "--values=all")
    with MockServer() as server:
        inquest("analyze", "--values", "--upload", server.url, kinds)

    assert b"widget" not in json.dumps(server.requests[0].json).encode()
    for frame in report["threads"][0]["frames"]:
        frame.pop("variables", None)
    assert report == analyze(kinds)
    assert b"--values=all" in inquest("analyze", "--values=some", kinds, status=2).stderr


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-O0"), ("gcc", "-O2"), ("gcc", "-O2 -gdwarf-2"), ("gcc", "-O2 -gdwarf-4 -gz"),
    ("gcc", "-O2 -flto -fno-ipa-cp -fno-ipa-sra"), ("gcc", "-O2 -gdwarf64"),
    ("gcc", "-O2 -gdwarf-4 -fdebug-types-section"), ("gcc", "-O2 -fdebug-types-section"),
    ("clang", "-O0"), ("clang", "-O2 -gdwarf-4"), ("clang", "-O2 -gdwarf-5"),
])
def test_each_form_of_dwarf(compiler, flags):
    program = build(PROGRAMS / "kinds.c", "kinds", "-g", *flags.split(), compiler=compiler)
    report = analyze(crash(program), "--values")

    assert_kinds(report, optimised="-O2" in flags)
    # The first is from a location list, and the second from its caller's call site.
    assert values_of(report, "innermost")["wide"] == "1.5"
    assert values_of(report, "forgetful")["given"] == "20"


@pytest.mark.parametrize("version", [4, 5])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_split_dwarf_with_type_units(compiler, version):
    language = ["-xc++", "-w"] * (compiler == "clang")  # it makes type units of C++ alone
    run(compiler, "-c", "-O2", "-g", f"-gdwarf-{version}", "-gsplit-dwarf", "-fdebug-types-section", *language,
        PROGRAMS / "kinds.c")
    core = crash(build("kinds.o", "kinds"))
    report = analyze(core, "--values")

    assert values_of(report, "everything")["flags"] == IN_MEMORY["flags"]
    assert values_of(report, "start")["line"] == LINE
    assert values_of(report, "innermost")["wide"] == "1.5"
    if (compiler, version) != ("gcc", 5):  # no packer takes its many sections
        run("llvm-dwp", "kinds.dwo", "-o", "kinds.dwp")
        Path("kinds.dwo").unlink()
        assert analyze(core, "--values") == report


def test_dwz():
    program = build(PROGRAMS / "kinds.c", "kinds", "-g", "-O2")
    run("dwz", "-m", Path("common").resolve(), program, build(PROGRAMS / "kinds.c", "other", "-g", "-O1"))

    assert_kinds(analyze(crash(program), "--values"), optimised=True)


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("machine, target", [
    ("aarch64", "aarch64-linux-gnu"), ("arm", "armv7-linux-gnueabihf"), ("i386", "i686-linux-gnu"),
    ("ppc64le", "powerpc64le-linux-gnu"), ("s390x", "s390x-linux-gnu"),
])
def test_other_architectures(machine, target, level):
    program = build(PROGRAMS / "kinds.c", "kinds", f"--target={target}", "-g", level, "-DBARE", "-ffreestanding",
                    "-nostdlib", "-static", "-fuse-ld=lld", compiler="clang-19")
    report = analyze(live.crash_under_qemu(machine, program), "--values", "--executable", program, "--search", ".")

    assert_kinds(report, optimised=level == "-O2")


def test_a_struct_that_another_unit_defines():
    Path("user.c").write_text("""struct hidden; struct twice; struct hidden *make(void);
        int use(struct hidden *hidden, struct twice *twice) { return *(volatile int *)0; }
        int main(void) { return use(make(), (struct twice *)make()); }""")
    Path("owner.c").write_text("""struct hidden { int secret; } one = {4}; struct twice { int a; } first;
        struct hidden *make(void) { return &one; }""")
    Path("rival.c").write_text("struct twice { char b; } second;")
    report = analyze(crash(build("user.c", "user", "owner.c", "rival.c", "-g")), "--values")

    assert values_of(report, "use") == {"hidden": {"secret": "4"}, "twice": ADDRESS}


@pytest.mark.parametrize("section", [".debug_loclists", ".debug_info"])
def test_damaged_dwarf_costs_values_and_not_the_report(section):
    program = build(PROGRAMS / "kinds.c", "kinds", "-g", "-O2")
    core, whole = crash(program), program.read_bytes()
    expected = [frame["pc"] for frame in analyze(core)["threads"][0]["frames"]]
    header = Elf(program).section(section)
    start, size = header["sh_offset"], header["sh_size"]

    for first in range(16, 24):
        damaged = bytearray(whole)
        for offset in range(first * 7, size, 97):
            damaged[start + offset] ^= first * 11 & 0xff
        program.write_bytes(damaged)
        frames = analyze(core, "--values", "--no-cache")["threads"][0]["frames"]
        assert {frame["pc"] for frame in frames} == set(expected)


@pytest.fixture(scope="module")
def traps(tmp_path_factory):
    return build(PROGRAMS / "traps.c", tmp_path_factory.mktemp("traps") / "traps", "-g", "-O2", "-pthread",
                 "-fno-ipa-cp", "-fno-ipa-ra")


@pytest.mark.parametrize("how, function, expected", [
    ("direct", "target", "5"), ("tail", "target", "105"), ("reentered", "reentered", "<optimized-out>"),
])
def test_entry_values(traps, how, function, expected):
    assert values_of(analyze(crash(traps, how), "--values"), function)["given"] == expected


def test_a_register_that_the_callee_was_free_to_change():
    """clang says that the argument is in its register all through the call."""
    Path("caller.c").write_text("""void callee(long); volatile long seed = 3;
        int main(void) { long kept = seed * 5; callee(kept); return 1; }""")
    Path("callee.c").write_text("void callee(long given) { __builtin_memset((void *)8, 0, given * 100); }")
    report = analyze(crash(build("caller.c", "caller", "callee.c", "-g", "-O2", compiler="clang")), "--values")

    assert values_of(report, "main")["kept"] in ("<register-lost>", "<optimized-out>")


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_no_value_is_stale_at_any_instruction(compiler):
    """Stops in each instruction of an unoptimised function, whose last call left another value on the stack."""
    Path("twice.c").write_text("""long add(long given) { volatile char room[200]; room[0] = 1; return given + room[0]; }
        int main(void) { add(111); return (int)add(222); }""")
    program = build("twice.c", "twice", "-g", compiler=compiler)
    steps = [command for step in range(14) for command in (f"gcore core.{step}", "stepi")]
    run("gdb", "-nx", "-batch", *(f"-ex={command}" for command in ["break *add", "run", "continue", *steps]), program)
    reports = [analyze(f"core.{step}", "--values") for step in range(14)]

    seen = [values_of(report, "add")["given"] for report in reports if names(report["threads"][0])[0] == "add"]
    assert seen[0] == "<frame-not-set-up>"
    assert set(seen) == {"222", "<frame-not-set-up>"}


def test_a_stack_overflow(traps):
    frames = analyze(crash(traps, "overflow"), "--values")["threads"][0]["frames"]
    depths = [plain(frame["variables"][0]) for frame in frames if frame.get("function") == "overflow"]

    assert depths[-3:] == ["2", "1", "0"]
    assert depths[0] in ("<frame-not-set-up>", str(int(depths[1]) + 1))


def assert_thread_locals(report, in_library):
    assert len(report["threads"]) == 3
    for thread in range(3):
        values = values_of(report, "worker", thread)
        number = int(values["number"])
        assert (values["own"], values["first"]) == (str(1000 + number), "1")
        if in_library:
            assert values_of(report, "in_library", thread)["libraries_own"] == str(2000 + number)


@pytest.mark.parametrize("compiler, flag", [("gcc", "-gsplit-dwarf"), ("gcc", "-ftls-model=initial-exec"),
                                            ("musl-gcc", "-O0")])
def test_thread_local_storage(traps, compiler, flag):
    library = build(PROGRAMS / "library.c", "library.so", "-g", "-shared", "-fPIC", flag, compiler=compiler)
    program = traps if compiler == "gcc" else build(PROGRAMS / "traps.c", "traps", "-g", compiler=compiler)
    core = crash(program, "threads", library)

    assert_thread_locals(analyze(core, "--values=all"), in_library=True)
    assert [any("variables" in frame for frame in thread["frames"])
            for thread in analyze(core, "--values")["threads"]] == [True, False, False]


@pytest.mark.parametrize("machine, prefix", [("arm", "arm-linux-gnueabihf"), ("i386", "i686-linux-gnu")])
def test_thread_local_storage_where_the_core_has_no_thread_pointer(machine, prefix):
    program = build(PROGRAMS / "traps.c", "traps", "-g", "-static", "-pthread", compiler=f"{prefix}-gcc")
    core = live.crash_under_qemu(machine, program, "threads")

    assert_thread_locals(analyze(core, "--values=all", "--executable", program), in_library=False)


def test_compressed_piped_and_slim_cores(traps):
    core = crash(traps, "far")
    report = analyze(core, "--values")
    run("zstd", "-1", core, "-o", "core.zst")
    inquest("slim", "--values", core, "-o", "with")
    inquest("slim", core, "-o", "without")

    assert among(values_of(report, "far_text"), ["early", "late"]) == {"early": "early", "late": "late"}
    assert analyze("core.zst", "--values") == report
    assert analyze("-", "--values", input=Path("core.zst").read_bytes()) == report
    assert analyze("with", "--values")["threads"] == report["threads"]
    assert values_of(analyze("without", "--values"), "far_text")["late"].endswith("<not-dumped>")


def test_a_whole_report_is_bounded():
    Path("wide.c").write_text("""#include <pthread.h>
        #include <unistd.h>
        pthread_barrier_t all;
        int dig(int depth) { int a[16][16] = {}, b[16][16] = {};
            if (!depth) { pthread_barrier_wait(&all); pause(); }
            return dig(depth - 1) + a[0][0] + b[0][0]; }
        void *work(void *unused) { dig(60); return unused; }
        int main(void) { pthread_t thread; pthread_attr_t small; pthread_attr_init(&small);
            pthread_attr_setstacksize(&small, 1 << 18); pthread_barrier_init(&all, 0, 13);
            for (int i = 0; i < 12; i++) pthread_create(&thread, &small, work, 0);
            pthread_barrier_wait(&all); return *(volatile int *)0; }""")
    core = crash(build("wide.c", "wide", "-g", "-pthread"))
    report = json.loads(inquest("analyze", "--json", "--values=all", core).stdout)

    assert warning_codes(report) == ["values-limit"]
    assert values_of(report, "dig", 1)["a"][0] == ["0"] * 16
    assert among(values_of(report, "dig", -1), ["depth", "a"]) == {"depth": "0", "a": [16]}


CONTAINERS = {
    "title": "a long title, too long to fit in place", "number": "12",
    "item": {"shop::Named": {"shop::Root": {"id": "9"}, "name": "bolt"}, "price": "25"},
    "small": "short", "large": "x" * 200 + "...", "zeros": "a\ufffdb", "empty": "", "wide": "żółw",
    "pairs": "\U0001f422",
    "view": "lon", "numbers": ["1", "2", "3"], "many": ["7"] * 16 + [100], "none": [],
    "bits": ["true", "false", "true"], "words": ["one", "two"], "fixed": ["4", "5"], "unique": {"id": "9"},
    "released": "0x0", "shared": {"*": "6"}, "some": "8", "nothing": "nullopt", "some_text": "maybe", "size": "Large",
    "own": {"__begin_": ADDRESS, "__end_": ADDRESS},
    "ordered": [{"first": str(i + 1), "second": text} for i, text in enumerate("abc")], "no_pairs": [],
    "sorted": [str(i) for i in range(16)] + [2000], "hashed": [{"first": "key", "second": "4"}],
    "linked": [{"id": "1"}, {"id": "2"}], "forward": ["5", "6"], "blocks": [str(1020 + i) for i in range(16)] + [980],
    "waiting": ["7"], "triple": ["1", "two", "true"], "either": {"index 1": "1.5"}, "counter": "5",
    "flag": "true", "first_member": "&shop::Root::id", "no_member": "nullptr", "counted": {"*": "3"},
    "nested": {"*": "nullopt"}, "fixed_span": ["4", "5"],
}


@pytest.mark.parametrize("compiler, flags", [("g++", "-D_GLIBCXX_USE_CXX11_ABI=0"), ("clang++", "-O0")])
def test_cxx(compiler, flags):
    program = build(PROGRAMS / "containers.cc", "containers", "-std=c++20", "-g", flags, compiler=compiler)
    report = analyze(crash(program), "--values")

    assert among(values_of(report, "hold"), CONTAINERS) == CONTAINERS
    assert isinstance(values_of(report, "hold")["looped"], dict)
    assert "text" not in next(variable for variable in variables_of(report, "hold") if variable["name"] == "unmade")


def test_the_layouts_of_libcxx():
    Path("layouts.cc").write_text("""namespace std { inline namespace __1 {
            template <class T> struct allocator {};
            template <class C, class A> struct basic_string { unsigned long words[3]; };
            template <class T> struct vector { T *__begin_, *__end_; };
            template <class T> struct optional { union { T __val_; }; bool __engaged_; };
        } }
        using string = std::basic_string<char, std::allocator<char>>;
        int main() {
            int numbers[] = {1, 2};
            string small = {2 << 1 | 'h' << 8 | 'i' << 16}, large = {33, 4, (unsigned long)"long text"};
            string unmade = {33, 400, (unsigned long)"long text"};
            std::vector<int> vector = {numbers, numbers + 2};
            std::optional<int> some = {{3}, true};
            return *(volatile int *)0;
        }""")
    values = values_of(analyze(crash(build("layouts.cc", "layouts", "-g", compiler="g++")), "--values"), "main")

    assert [values[name] for name in ("small", "large", "vector", "some")] == ["hi", "long", ["1", "2"], "3"]
    assert list(values["unmade"]) == ["words"]


def test_rust():
    expected = {
        "title": "title", "slice": ["10", "20"], "point": {"x": "1", "y": "-2"}, "owned": "żółw",
        "numbers": ["1", "-2", "3"], "words": ["one", "two"], "empty": "Empty", "circle": ("Circle", {"__0": "2.5"}),
        "rectangle": ("Box", {"width": "3", "height": "4"}), "level": "High", "some": ("Some", {"__0": "7"}),
        "none": "None", "niche": ("Some", {"__0": "niche"}), "failed": ("Err", {"__0": "no"}),
        "vast": ("Some", {"__0": str(2**100)}), "boxed": {"x": "5", "y": "6"}, "counted": {"*": "11"},
        "atomic": "shared", "array": ["1", "2"], "wide_text": "both", "wide_slice": ["1", "2"], "wide_object": ADDRESS,
        "sized": {"*": ["3", "4"]}, "map": [{"__0": "1", "__1": "one"}], "ring": ["0", "1", "2"],
        "owned_path": "/a/b", "path": "/a", "cell": "3",
    }
    report = analyze(crash(build(PROGRAMS / "holdings.rs", "holdings", "-g", compiler="rustc")),
                     "--values")

    assert among(values_of(report, "holdings::hold"), expected) == expected
    *some, count = values_of(report, "holdings::hold")["set"]
    assert count == 100 and len(set(some) & set(map(str, range(100)))) == 16
