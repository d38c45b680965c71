"""With no options set, what a sanitizer finds beneath run is a group, and so is a Go panic."""
import functools
import json
import os
import platform
from pathlib import Path

import pytest
from support import live
from support.bugs import SOURCES
from support.program import BUILD, analyze, names
from support.running import run_plainly, sanitized, titles, unwatched

OPTIONS = ["ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS", "MSAN_OPTIONS"]
ADDRESS = ("gcc", "-fsanitize=address,undefined", "-fsanitize-recover=address")
STRIPPED = ("gcc", "-fsanitize=address", "-static-libasan", "-s")
THREAD = ("gcc", "-fsanitize=thread")
MEMORY = ("clang", "-fsanitize=memory", "-fsanitize-memory-track-origins")


@pytest.fixture(scope="module", name="build")
def build_fixture(tmp_path_factory):
    @functools.cache
    def build(compiler, *flags):
        return live.build(SOURCES / "findings.c", tmp_path_factory.mktemp("findings") / "findings", "-g", "-w",
                          "-pthread", "-fno-omit-frame-pointer", *flags, compiler=compiler)
    return build


def run(program, *bugs, options=""):
    """Symbolizing is what a sanitizer takes longest for. Old ones cannot cope with wide address randomization."""
    settings = [f"{name}=symbolize=0:{options}" for name in OPTIONS]
    return run_plainly("setarch", "-R", "env", *settings, program, *bugs)


def places(summary):
    return sorted(title.split(" in ")[-1] for title in titles(summary))


def only_crash(summary):
    (group,) = summary["groups"]
    assert (group["count"], summary["failures"], unwatched(summary)) == (1, [], [])
    return group["example"]["crash"]


def stack(crash, role):
    return names(next(each for each in crash["stacks"] if each["role"] == role))


@pytest.mark.parametrize("kind", [ADDRESS, ("clang", "-fsanitize=address")], ids=["gcc", "clang"])
def test_a_use_after_free_and_a_clean_run(build, kind):
    summary, done = run(build(*kind), "use_after_free")
    crash = only_crash(summary)
    assert (done.returncode, titles(summary)) == (1, ["sanitizer-error in use_after_free"])
    assert (crash["detail"], stack(crash, "freed")[1], stack(crash, "allocated")[1]) == \
        ("heap-use-after-free", "drop", "make")
    assert b"ERROR: AddressSanitizer" in done.stderr and b"are the sanitizer's own" in done.stderr

    summary, done = run(build(*kind), "threads")
    assert (done.returncode, summary["groups"], unwatched(summary)) == (0, [], [])


def test_a_stripped_static_runtime_tells_bugs_apart(build):
    bugs = ["use_after_free", "overrun", "null", "lose_name lose_list"]
    summary, _ = run("sh", "-c", "; ".join(f"{build(*STRIPPED)} {bug}" for bug in bugs * 2))
    assert sorted((group["example"]["crash"].get("detail", "null"), group["count"]) for group in summary["groups"]) == \
        [("heap-buffer-overflow", 2), ("heap-use-after-free", 2), ("leak", 2), ("leak", 2), ("null", 2)]


def test_breakpoints_do_not_make_a_program_without_a_build_id_seem_another(build):
    summary, _ = run(build("clang", "-fsanitize=undefined", "-Wl,--build-id=none"), "add")
    assert (places(summary), summary["groups"][0]["example"]["warnings"]) == (["add"], [])


@pytest.mark.parametrize("flags", [["-fsanitize=undefined"], ["-fno-sanitize=address", "-fsanitize=undefined"]],
                         ids=["caught", "fatal"])
def test_a_fault_that_a_finding_announced_is_no_second_bug(flags):
    program = sanitized("int *volatile none = 0, *volatile low = (int *)8; volatile int zero = 0;\n"
                        'if (getenv("DIVIDE")) return getpid() / zero;\n'
                        'if (getenv("LOAD")) return *none;\n'
                        "int *volatile unused = &((struct { int a, b; } *)none)->b;\n"
                        "return *low", *flags)
    summary, _ = run("sh", "-c", f"DIVIDE=1 {program}; LOAD=1 {program}")
    assert (titles(summary), summary["failures"]) == (["sanitizer-error in main"] * 2, [])
    assert sorted(titles(run(program)[0])) == ["null-dereference in main", "sanitizer-error in main"]


def test_a_fault_that_the_sanitizer_catches_keeps_its_own_cause(build):
    summary, done = run(build("clang", "-fsanitize=address"), "null")
    assert (done.returncode, only_crash(summary)["cause"], places(summary)) == (1, "null-dereference", ["null"])


def test_each_finding_that_the_program_survives_counts_once(build):
    summary, done = run(build(*ADDRESS), "add", "overruns", "shift", "add", "asserts",
                        options="halt_on_error=0:suppress_equal_pcs=0")
    assert places(summary) == ["add", "asserts", "overrun", "shift"]
    assert {group["count"] for group in summary["groups"]} == {1} and done.returncode == 134


def test_undefined_behavior_fails_the_gate_even_without_names(build):
    summary, done = run(build("gcc", "-fsanitize=undefined", "-static-libubsan", "-s"), "add", "shift")
    assert sorted(group["example"]["crash"]["detail"] for group in summary["groups"]) == \
        ["add-overflow", "shift-out-of-bounds"]
    assert done.returncode == 3


@pytest.mark.skipif(platform.machine() != "x86_64", reason="run sets breakpoints only on x86-64")
def test_a_sanitized_library_in_a_plain_program():
    Path("part.c").write_text("int twice(int n) { return 2 * n; }\n"
                              "__attribute__((constructor)) void early(void) { twice(1 << 30); }\n")
    live.build("part.c", "libpart.so", "-g", "-shared", "-fPIC", "-fsanitize=undefined")
    Path("host.c").write_text('#include <dlfcn.h>\nint main(void) { return !dlopen("./libpart.so", RTLD_NOW); }\n')
    for flags in [], ["-Wl,--no-as-needed", "./libpart.so"]:
        summary, _ = run(live.build("host.c", "host", *flags))
        assert (places(summary), unwatched(summary)) == (["twice"], [])

    summary, _ = run("ld", "-plugin", "./libpart.so", "--version")
    assert places(summary) == ["twice"]

    # Nothing in this program tells that it will load a library.
    live.build("host.c", "libhost.so", "-shared", "-fPIC", "-Dmain=load")
    Path("outer.c").write_text("int load(void);\nint main(void) { return load(); }\n")
    summary, _ = run(live.build("outer.c", "outer", "./libhost.so"))
    assert (places(summary), unwatched(summary), summary.get("complete", False)) == ([], ["outer"], False)


@pytest.mark.parametrize("kind", [ADDRESS, ("gcc", "-fsanitize=leak")], ids=["address", "leak"])
def test_each_leak_is_a_group_though_its_status_is_ignored(build, kind):
    summary, done = run("sh", "-c", f"{build(*kind)} threads lose_name lose_list; true")
    assert (done.returncode, places(summary), unwatched(summary)) == (3, ["lose_list", "lose_name"], [])
    assert [len(group["example"]["crash"]["stacks"]) for group in summary["groups"]] == [1, 1]
    assert len({group["example"]["id"] for group in summary["groups"]}) == 2


def test_blocks_that_only_point_to_each_other_are_a_leak(build):
    assert set(places(run(build(*ADDRESS), "lose_rings")[0])) == {"lose_rings"}


def test_the_users_options_are_respected(build):
    program = build(*ADDRESS)
    summary, done = run(program, "lose_name", options="detect_leaks=0")
    assert (done.returncode, summary["groups"]) == (0, [])

    summary, done = run(program, "overrun", options="log_path=log:exitcode=42:color=always:print_summary=0")
    assert (done.returncode, only_crash(summary)["detail"]) == (42, "heap-buffer-overflow")
    assert b"==ERROR" not in done.stderr and "==ERROR" in next(Path().glob("log.*")).read_text()

    Path("known").write_text("leak:lose_name\n")
    summary, _ = run_plainly("env", "LSAN_OPTIONS=suppressions=known", program, "lose_name", "lose_list")
    assert places(summary) == ["lose_list"]


def test_a_race_is_one_group_whichever_side_finds_it(build):
    summary, done = run("sh", "-c", f"{build(*THREAD)} race; {build(*THREAD)} race_reversed")
    (group,) = summary["groups"]
    report = group["example"]
    sides = {"deposit", "withdraw"} & set(names(report["threads"][0])), {stack(report["crash"], "raced")[0]}

    assert (done.returncode, group["count"], report["crash"]["detail"]) == (66, 2, "data-race")
    assert sides in (({"deposit"}, {"withdraw"}), ({"withdraw"}, {"deposit"}))


def test_an_uninitialized_value_has_its_origin(build):
    crash = only_crash(run(build(*MEMORY), "uninitialized")[0])
    assert (crash["detail"], stack(crash, "allocated")[1]) == ("use-of-uninitialized-value", "make")


@pytest.mark.parametrize("kind, bug", [(ADDRESS, "overrun"), (ADDRESS, "add"), (ADDRESS, "lose_name"), (THREAD, "race"),
                                       (THREAD, "lock_order"), (MEMORY, "uninitialized"), (STRIPPED, "overrun")])
def test_a_finding_that_aborts_counts_once_and_its_core_has_the_same_signature(build, kind, bug):
    options = "abort_on_error=1:halt_on_error=1"
    summary, done = run(build(*kind), bug, options=options)
    environment = dict.fromkeys(OPTIONS, f"{options}:symbolize=0:disable_coredump=0")

    assert (done.returncode, only_crash(summary)["cause"]) == (134, "sanitizer-error")
    if live.kernel_writes_cores():
        core = live.crash("/usr/bin/setarch", "-R", build(*kind), bug, environment=environment)
        assert analyze(core)["signature"] == summary["groups"][0]["signature"]


def test_findings_are_seen_where_no_breakpoint_can_be_set(build):
    summary, _ = run("sh", "-c", f"trap '' TRAP; {build(*ADDRESS)} add threads lose_name")
    assert places(summary) == ["add", "lose_name"]


def test_a_program_that_prints_a_finding_itself_has_none():
    Path("echo.c").write_text('#include <stdio.h>\n'
                              'int main(void) { puts("a.c:1:2: runtime error: division by zero"); }')
    program = live.build("echo.c", "echo", "-fsanitize=undefined", "-Wl,--no-as-needed")
    summary, done = run("sh", "-c", f"{program}; trap '' TRAP; {program}")
    assert (done.returncode, summary["groups"]) == (0, [])


def test_a_sanitizer_that_fails_is_named(build):
    summary, done = run("sh", "-c", f"{build(*ADDRESS)}; true", options="suppressions=absent")
    assert done.returncode == 3 and "printed no finding" in summary["failures"][0]["error"]


@pytest.mark.parametrize("flags", ["", "-s"])
def test_a_go_program_ends_as_it_would_alone(flags):
    live.need("go")
    live.run("go", "build", f"-ldflags={flags}", SOURCES / "endings.go", env=os.environ | {
        "GOCACHE": str(BUILD / "go-cache"), "GOTOOLCHAIN": "local", "GOPROXY": "off", "CGO_ENABLED": "0"})
    script = "for way in panic null fatal recovered exit; do ./endings $way; echo $?; done"
    summary, done = run_plainly("sh", "-c", script)

    assert (done.stdout.split(), summary["failures"]) == ([b"2"] * 5, [])
    assert sorted(titles(summary)) == ["null-dereference in main.load", "panic in main.refuse", "panic in main.unlock"]
    report = analyze(live.crash(Path("endings").resolve(), "panic", environment={"GOTRACEBACK": "crash"},
                                handled=["SIGURG"]))
    assert report["signature"]["hash"] in json.dumps(summary)

    # A packer leaves no section headers.
    with open("endings", "r+b") as program:
        for offset, size in (0x28, 8), (0x3c, 4):
            program.seek(offset)
            program.write(bytes(size))
    summary, done = run_plainly("sh", "-c", "./endings panic; ./endings none; sh -c 'exit 2'; true")
    assert (done.returncode, unwatched(summary), summary.get("complete", False)) == (0, ["endings"], False)
