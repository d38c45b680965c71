"""Return addresses that follow no call, jumps made by returning, and stacks that continue elsewhere."""
import os
import platform
import struct
from pathlib import Path

import pytest
from support import recorded
from support.editing import UNWIND_TABLES, Elf
from support.live import build, crash, run
from support.program import BUILD, PROGRAMS, analyze, inquest, names
from support.tampering import Crash, pcs, trusts

on_x86_64 = pytest.mark.skipif(platform.machine() != "x86_64", reason="the program is for x86")


def build_text(text, *flags, compiler="gcc"):
    Path("program.c").write_text(text)
    return build("program.c", "program", "-g", *flags, compiler=compiler)


def drop_tables(program):
    with Elf(program) as elf:
        for name in filter(elf.section, UNWIND_TABLES):
            elf.blank_section(name)


@pytest.fixture(scope="module", params=["-fno-omit-frame-pointer", "-fomit-frame-pointer"])
def odd_returns(request, tmp_path_factory):
    # The padding keeps a function from starting right after the call that ends another.
    return build(PROGRAMS / "odd_returns.c", tmp_path_factory.mktemp("programs") / "odd_returns", "-g", "-O1",
                 "-pthread", "-falign-functions=64", request.param)


@pytest.mark.parametrize("fixture", recorded.of_case("frames-gcc", "frames-clang"), ids=str)
def test_a_functions_address_in_place_of_a_return_address(fixture, tmp_path):
    damaged = Crash(fixture, tmp_path)
    truth = damaged.truth["threads"][0]
    function = damaged.bias + Elf(damaged.program).symbol("scramble")["st_value"]
    damaged.replace_return_address(pcs(truth)[4], function)
    thread = damaged.report()["threads"][0]

    assert thread["frames"][4]["not_code"] and "scramble" not in names(thread)
    assert pcs(thread)[:4] == pcs(truth)[:4] and set(pcs(thread)[5:]) <= set(pcs(truth)[5:])
    if fixture.case == "frames-clang" and fixture.arch != "s390x":
        assert (pcs(thread)[5:], thread["end"]) == (pcs(truth)[5:], "outermost")


@on_x86_64
@pytest.mark.parametrize("way, where", [
    ("with_function", "main"), ("with_function", "thread"), ("with_function", "coroutine"),
    ("with_inside_of_function", "main"), ("with_function_that_exits", "main"), ("with_library_function", "thread")])
def test_an_overwritten_return_address_gives_no_name(odd_returns, way, where):
    report = analyze(crash(odd_returns, way, where))
    thread = report["threads"][0]

    assert names(thread)[:3] == ["leaf", way, "??"] and thread["frames"][2]["not_code"]
    assert report["signature"]["frames"] in (["leaf", way], ["leaf", way, "outer"])
    assert where == "coroutine" or ("outer" in names(thread) and thread["end"] == "outermost")
    assert b"<bad return address>" in inquest("analyze", "core").stdout


@on_x86_64
def test_frame_pointers_lead_past_an_overwritten_return_address_with_no_tables():
    program = build(PROGRAMS / "odd_returns.c", "bare", "-O1", "-pthread", "-falign-functions=64",
                    "-fno-omit-frame-pointer")
    drop_tables(program)
    thread = analyze(crash(program, "with_function"))["threads"][0]

    assert names(thread)[:5] == ["leaf", "with_function", "??", "outer", "main"] and thread["frames"][2]["not_code"]


@on_x86_64
@pytest.mark.parametrize("way, where, own", [
    ("plain", "coroutine", ["plain", "middle", "outer"]),
    ("plain", "local coroutine", ["plain", "middle", "outer"]),
    ("on_own_coroutine", "main", ["give_up"]),
    ("through_own_trampoline", "main", ["on_signal", "<signal>", "through_own_trampoline", "middle", "outer"]),
    ("through_injected_call", "main", ["through_injected_call", "middle", "outer", "main"]),
    ("on_lower_stack", "main", ["call_on_stack", "on_lower_stack", "middle", "outer", "main"]),
    ("on_higher_stack", "thread", ["call_on_stack", "on_higher_stack", "middle", "outer"]),
])
def test_odd_return_addresses_that_are_right(odd_returns, way, where, own):
    thread = analyze(crash(odd_returns, way, where, handled=["SIGUSR1", "SIGILL"]))["threads"][0]

    assert [name for name in names(thread) if name in own] == own and thread["end"] == "outermost"
    assert not [frame for frame in thread["frames"] if frame.get("not_code") or frame["trust"] == "scan"]


def test_a_call_that_go_injects_into_a_goroutines_first_function():
    Path("first.go").write_text("package main\nvar p *int\nfunc first() { *p = 1 }\n"
                                "func main() { go first(); select {} }\n")
    run("go", "build", "first.go", env=os.environ | {
        "GOCACHE": str(BUILD / "go-cache"), "GOTOOLCHAIN": "local", "GOPROXY": "off", "CGO_ENABLED": "0"})
    core = crash(os.path.abspath("first"), environment={"GOTRACEBACK": "crash"}, handled=["SIGSEGV", "SIGURG"])
    thread = analyze(core)["threads"][0]

    assert [(frame["function"].removesuffix(".abi0"), frame["trust"]) for frame in thread["frames"][-2:]] == [
        ("main.first", "cfi"), ("runtime.goexit", "cfi")]
    assert thread["end"] == "outermost"


WILD_CALLS = """
#define KEEP __attribute__((noinline, used))
void (*volatile callback)(void) = (void (*)(void))TARGET;
volatile int total;
extern void absent(void) __attribute__((weak));
KEEP void jumps(void) { callback(); }
KEEP void notify(void) { CALL(); total++; }
KEEP int main(void) { notify(); return total; }
"""
BARE_I386 = "-m32 -nostdlib -static -fno-pie -Wl,-e,main"
GCC_THUNKS = "-fcf-protection=none -mindirect-branch=thunk"


@on_x86_64
@pytest.mark.parametrize("call", ["callback", "jumps"])
@pytest.mark.parametrize("compiler, flags", [
    ("gcc", GCC_THUNKS), ("gcc", f"{GCC_THUNKS}-inline"), ("gcc", f"{GCC_THUNKS} -mfunction-return=thunk"),
    ("gcc", f"{GCC_THUNKS} {BARE_I386}"), ("gcc", f"{GCC_THUNKS}-inline {BARE_I386}"),
    ("clang", "-mretpoline"), ("clang", f"-mretpoline {BARE_I386}")])
def test_a_null_call_through_a_retpoline(compiler, flags, call):
    program = build_text(WILD_CALLS, "-O2", "-DTARGET=0", f"-DCALL={call}", *flags.split(), compiler=compiler)
    try:
        report = analyze(crash(program))
    except OSError:
        pytest.skip("this kernel runs no 32-bit programs")

    assert report["crash"]["summary"] == "It called through a null function pointer."
    assert (report["signature"]["title"], report["signature"]["frames"]) == ("bad-jump in notify", ["notify", "main"])


@on_x86_64
@pytest.mark.parametrize("flags", ["", "-fno-plt", f"-fno-plt {GCC_THUNKS}", "-fuse-ld=lld -Wl,-z,retpolineplt",
                                   "-fuse-ld=lld -Wl,-z,retpolineplt,-z,now"])
def test_a_call_through_the_plt_to_a_function_that_is_absent(flags):
    program = build_text(WILD_CALLS, "-O2", "-DTARGET=0", "-DCALL=absent", "-fpie", "-pie", *flags.split())
    signature = analyze(crash(program, environment={"LD_BIND_NOW": "1"}))["signature"]

    assert (signature["title"], signature["frames"]) == ("bad-jump in notify", ["notify", "main"])


@on_x86_64
@pytest.mark.parametrize("compiler, flags", [("gcc", GCC_THUNKS), ("clang", "-mretpoline")])
def test_a_retpoline_that_faults_is_no_smashed_stack(compiler, flags):
    program = build_text(WILD_CALLS, "-O2", "-DTARGET=0x4141414141414141", "-DCALL=callback", *flags.split(),
                         compiler=compiler)
    report = analyze(crash(program))

    assert report["crash"]["cause"] == "bad-jump" and "returned" not in report["crash"]["summary"]
    assert report["signature"]["frames"][-2:] == ["notify", "main"]


@on_x86_64
@pytest.mark.parametrize("tables", [True, False])
def test_thunks_that_return_cost_no_frame(tables):
    program = build(PROGRAMS / "odd_returns.c", "thunks", "-O1", "-pthread", *GCC_THUNKS.split(),
                    "-mfunction-return=thunk")
    if not tables:
        drop_tables(program)
    thread = analyze(crash(program, "plain"))["threads"][0]

    assert names(thread)[:5] == ["leaf", "plain", "middle", "outer", "main"]
    assert {frame["trust"] for frame in thread["frames"][1:5]} == {"cfi" if tables else "code-analysis"}


SPLIT_STACK = """
#include <pthread.h>
volatile char *volatile nowhere;
__attribute__((noinline)) long descend(long depth) {
    volatile char buffer[20000];
    buffer[0] = 1;
    return (depth ? descend(depth - 1) : *nowhere) + buffer[0];
}
void *work(void *depth) { return (void *)descend((long)depth); }
int main(void) { pthread_t thread; pthread_create(&thread, 0, work, (void *)DEPTH); return pthread_join(thread, 0); }
"""


@on_x86_64
@pytest.mark.parametrize("layout", [[], ["setarch", "-L"]], ids=["downward", "upward"])
@pytest.mark.parametrize("depth", [6, 300])
def test_a_split_stack_is_followed_through_every_segment(depth, layout):
    program = build_text(SPLIT_STACK, "-O1", "-fsplit-stack", "-pthread", f"-DDEPTH={depth}")
    thread = analyze(crash(*layout, program))["threads"][0]

    assert [name for name in names(thread) if name in ("descend", "work")] == ["descend"] * (depth + 1) + ["work"]
    assert thread["end"] == "outermost"


def omit_half(entries):
    return entries[::2]


def shift_starts(entries):
    return [(start + 64, fde) for start, fde in entries]


def swap_fdes(entries):
    return [(start, fde) for (start, _), (_, fde) in zip(entries, reversed(entries))]


@pytest.mark.parametrize("spoil", [omit_half, shift_starts, swap_fdes, lambda entries: entries[::-1],
                                   lambda entries: entries[:1], lambda entries: []])
@pytest.mark.parametrize("sections", [True, False])
def test_a_faulty_eh_frame_hdr_hides_no_cfi(spoil, sections, tmp_path):
    damaged = Crash(recorded.Recorded("x86_64", "frames-gcc"), tmp_path)
    header = Elf(damaged.program).section(".eh_frame_hdr")
    entries = spoil(list(struct.iter_unpack("<ii", header.data()[12:])))
    damaged.overwrite(header["sh_addr"] + 8,
                      struct.pack("<I", len(entries)) + b"".join(struct.pack("<ii", *entry) for entry in entries))
    if not sections:
        damaged.strip()
    thread, truth = damaged.report()["threads"][0], damaged.truth["threads"][0]

    assert (pcs(thread), trusts(thread)) == (pcs(truth), trusts(truth))
