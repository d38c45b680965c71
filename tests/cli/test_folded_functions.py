"""Functions that share one piece of code: a name goes with its own line, and a guess is marked."""
import json
from pathlib import Path

import pytest
from support import live
from support.program import analyze, inquest

LINKERS = {
    "gold": ["-ffunction-sections", "-fuse-ld=gold", "-Wl,--icf=all"],
    "lld": ["-ffunction-sections", "-fuse-ld=lld", "-Wl,--icf=all"],
}
LINES = {"user_age": 3, "order_total": 7}
HEAD = "struct o { long a, b; };\n"
FUNCTION = "LINKAGE __attribute__((noinline)) long %s(struct o *u) {\n    return u->b * u->a + 1;\n}\n\n"
CALLERS = """
struct o *volatile p;
long (*volatile pointer)(struct o *);
__attribute__((noinline)) long show_user(void) { return user_age(p) * FACTOR; }
__attribute__((noinline)) long bill_order(void) { return order_total(p) * 5; }
int main(int argc, char **argv) {
    if (argc > 2) { pointer = order_total; return pointer(p) == 2; }
    if (argv[1][0] == 'u') return show_user() == 1;
    return bill_order() == 3;
}
"""


def build(*flags, compiler="gcc", apart=False, linkage="", factor=3):
    live.need(compiler, *(f"ld.{flag[9:]}" for flag in flags if flag.startswith("-fuse-ld=")))
    second = FUNCTION % "order_total"
    # gold compares unwind entries too, and a unit's last one is padded.
    Path("other.c").write_text(HEAD + ("\n" * 4 + second if apart else "") + "int last(void) { return 1; }")
    Path("main.c").write_text(HEAD + FUNCTION % "user_age" + ("long order_total(struct o *);" if apart else second)
                              + CALLERS)
    live.run(compiler, "-O2", f"-DLINKAGE={linkage}", f"-DFACTOR={factor}", "-Wl,--build-id", *flags, "main.c",
             "other.c", "-o", "program")
    return Path("program").resolve()


def top(report):
    frame = report["threads"][0]["frames"][0]
    return frame["function"], frame.get("line"), frame.get("same_code_as")


@pytest.mark.parametrize("apart", [False, True], ids=["one unit", "two units"])
@pytest.mark.parametrize("compiler, options", [
    ("gcc", "-fno-ipa-icf"), ("gcc", "-fno-ipa-icf -gdwarf-4"), ("g++", "-fno-ipa-icf"), ("clang", ""),
])
@pytest.mark.parametrize("linker", LINKERS)
def test_folded_by_the_linker(linker, compiler, options, apart):
    program = build("-g", *options.split(), *LINKERS[linker], compiler=compiler, apart=apart)

    for name, line in LINES.items():
        function, *rest = top(analyze(live.crash(program, name)))
        assert (function.removesuffix("(o*)"), *rest) == (name, line, None)

    core = live.crash(program, "through", "a pointer")
    function, line, (other,) = top(analyze(core))
    assert {name.removesuffix("(o*)") for name in (function, other)} == set(LINES)
    assert line == LINES[function.removesuffix("(o*)")]
    assert f"or {other}\n" in inquest(core).stdout.decode()


@pytest.mark.parametrize("linker", LINKERS)
def test_callers_that_are_folded_too(linker):
    program = build("-g", "-fno-ipa-icf", *LINKERS[linker], factor=5)

    for name, line in LINES.items():
        function, its_line, others = top(analyze(live.crash(program, name)))
        assert its_line == LINES[function]
        assert (function, others) == (name, None) or (linker == "lld" and others)


def test_folded_by_gcc_which_keeps_the_lines_of_only_one():
    program = build("-g", "-fno-ipa-sra", linkage="static")

    assert top(analyze(live.crash(program, "user_age"))) == ("user_age", 3, None)
    assert top(analyze(live.crash(program, "order_total"))) == ("order_total", None, None)


@pytest.mark.parametrize("flags", ["-O2", "-Os", "-O2 -ffunction-sections -xc++"])
def test_a_stub_that_gcc_leaves_but_not_a_tail_call_in_the_source(flags):
    body = "(long *u) { long s = 0; for (; *u; u++) { s += *u * u[1]; if (s == 77) note(); if (s == 9) note(); } " \
           "return s; }\n"
    Path("folded.c").write_text(f"void (*volatile note)(void);\nlong user_age{body}long order_total{body}"
                                "long wrapper(long *u) { return user_age(u); }\n"
                                "long nearby(long *u) { return order_total(u) * 3; }")
    Path("main.c").write_text("""long user_age(long *), order_total(long *), nearby(long *);
        int main(int argc, char **argv) {
            return argc == 1 ? order_total(0) == 1 : argc == 2 ? user_age(0) == 2 : nearby(0) == 3;
        }""")
    live.run("gcc", "-g", "-fno-inline", *flags.split(), "main.c", "folded.c", "-o", "program")
    reports = [analyze(live.crash(Path("program").resolve(), *["word"] * count)) for count in range(3)]
    found = [(name.split("(")[0], line, [other.split("(")[0] for other in others or []])
             for name, line, others in map(top, reports)]

    # Within the unit, gcc records a call of the one as a call of the other.
    assert found == [("order_total", None, []), ("user_age", 2, []), ("user_age", 2, ["order_total"])]


@pytest.mark.parametrize("linker", LINKERS)
def test_symbols_alone_and_then_a_stored_report(linker):
    program = build("-g", "-fno-ipa-icf", *LINKERS[linker])
    core = live.crash(program, "order_total")
    Path("files").mkdir()
    live.run("objcopy", "--only-keep-debug", program, "files/program.debug")
    live.run("strip", "--strip-debug", program)
    report = analyze(core)
    Path("report.json").write_text(json.dumps(report))

    function, line, others = top(report)
    assert (sorted([function, *others]), line) == (sorted(LINES), None)
    assert top(analyze("report.json", "--search", "files")) == ("order_total", 7, None)


@pytest.mark.parametrize("flags", [["-g"], ["-g", *LINKERS["gold"]], ["-g", *LINKERS["lld"]], []],
                         ids=["bfd", "gold", "lld", "symbols"])
def test_an_alias_is_the_same_function(flags):
    live.need("ld.gold", "ld.lld")
    strong = 'long strong(long *) __attribute__((alias("total")));' if flags else ""
    Path("main.c").write_text(f"""__attribute__((noipa)) long total(long *p) {{ return *p; }}
        long __total(long *) __attribute__((alias("total")));
        long sum(long *) __attribute__((weak, alias("total"))); {strong}
        int main(void) {{ return sum(0) == 1; }}""")
    live.run("gcc", "-O2", *flags, "main.c", "-o", "program")

    assert top(analyze(live.crash(Path("program").resolve()))) == ("total", 1 if flags else None, None)


@pytest.mark.parametrize("linker", LINKERS)
def test_the_cache_changes_no_choice(linker):
    program = build("-g", "-fno-ipa-icf", "-static", *LINKERS[linker], apart=True)
    cores = [live.crash(program, *words, core=words[0]) for words in [["user_age"], ["order_total"], ["by", "pointer"]]]
    expected = [analyze(core, "--no-cache", "--values") for core in cores]

    assert [top(report)[0] for report in expected[:2]] == list(LINES) and top(expected[2])[2]
    for _ in range(2):
        assert [analyze(core, "--values") for core in cores] == expected
    assert [b"user_age" in kept.read_bytes() for kept in Path("xdg-cache/inquest").iterdir()] == [True]
