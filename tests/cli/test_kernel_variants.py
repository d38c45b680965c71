"""What differs with the kernel, the processor, the core's writer or the language. Mostly edited recorded cores."""
import struct
from pathlib import Path

import pytest
from support import editing, recorded
from support.elf import NT_FILE, NT_PRSTATUS, Elf, Note
from support.live import build, crash, crash_under_qemu, lacking, need, run
from support.program import analyze, inquest, names
from support.tampering import Crash, pcs

NT_SIGINFO, NT_ARM_SVE, NT_ARM_SSVE = 0x53494749, 0x405, 0x40B
SIGSEGV, SIGUSR1, SIGALRM = 11, 10, 14
SEGV_MAPERR, SEGV_ACCERR, SEGV_MTEAERR, SEGV_MTESERR = 1, 2, 8, 9


def edit_note(path, kind, offset, fields, *values):
    core = Elf(path.read_bytes())
    note, new = core.note(kind), core.pack(fields, *values)
    core.notes[core.notes.index(note)] = note._replace(body=note.body[:offset] + new + note.body[offset + len(new):])
    core.write(path)


def set_fault(path, code, address):
    edit_note(path, NT_SIGINFO, 8, "iiQ", code, 0, address)


def words_on_stack(damaged):
    return dict(editing.Elf(damaged.core).words_from(int(damaged.truth["threads"][0]["registers"]["sp"], 16)))


@pytest.mark.parametrize("shift", [1696, 1688], ids=["present", "old"])
def test_ppc64le_with_transactional_memory(shift, tmp_path):
    damaged = Crash(recorded.Recorded("ppc64le", "signal"), tmp_path)
    words = words_on_stack(damaged)
    pointer = max(place for place, word in words.items() if word == place + 16 and words[place + 16] & 0xFF == SIGSEGV)
    with editing.Elf(damaged.core) as core:
        info = b"".join(core.encode(words[pointer + 16 + at]) for at in range(0, 32, 8))
        core.write(pointer, bytes(48))
        core.write(pointer + shift, core.encode(pointer + shift + 16) + core.encode(words[pointer + 8]) + info)

    assert damaged.report()["crash"] == damaged.truth["crash"]


@pytest.mark.parametrize("thumb", [False, True])
def test_the_32_bit_trampolines_of_an_arm64_kernel(thumb, tmp_path):
    damaged = Crash(recorded.Recorded("arm", "signal"), tmp_path)
    truth = damaged.truth["threads"][0]
    trampolines = [int(frame["pc"], 16) for frame in truth["frames"] if frame.get("signal_trampoline")]
    with editing.Elf(damaged.core) as core:
        for pc, number in zip(trampolines, (119, 173), strict=True):
            core.write(pc, bytes([number, 0x27, number, 0xDF] if thumb else
                                 [number, 0x70, 0xA0, 0xE3, number, 0, 0, 0xEF]))
    thread = damaged.report()["threads"][0]

    assert (names(thread), pcs(thread)) == (names(truth), pcs(truth))
    assert not any(frame.get("planted") for frame in thread["frames"])


@pytest.mark.parametrize("newly_blocked, first", [
    ([SIGSEGV], {"signal": "SIGSEGV"}), ([SIGUSR1], None), ([SIGUSR1, SIGSEGV], None), ([], None)])
@pytest.mark.parametrize("arch", ["s390x", "arm"])
def test_a_frame_that_names_no_signal_is_known_by_what_it_blocked(arch, newly_blocked, first, tmp_path):
    """The outer handler becomes a timer's. The inner one has no SA_SIGINFO, and aborts."""
    damaged = Crash(recorded.Recorded(arch, "signal"), tmp_path)
    with editing.Elf(damaged.core) as core:
        order = "<" if arch == "arm" else ">"
        fault, timer = (struct.pack(order + "iii", number, 0, 1) for number in (SIGSEGV, SIGALRM))
        for place, word in words_on_stack(damaged).items():
            if core.data.startswith(fault, core.offset_of(place)):
                core.write(place, timer)
            elif word == 1 << SIGSEGV - 1:
                core.write(place, core.encode(1 << SIGALRM - 1))
            elif arch == "arm" and word == 0x5AC3C35A:
                core.write(place + 20, bytes(4))
    edit_note(damaged.core, NT_PRSTATUS, 20 if arch == "arm" else 24, "W",
              sum(1 << number - 1 for number in [SIGALRM, *newly_blocked]))

    assert damaged.report()["crash"].get("first_fault") == first


@pytest.mark.parametrize("code, words", [
    (SEGV_ACCERR, "It wrote to read-only memory at {address:#x}."),
    (SEGV_MTESERR, "It used pointer {pointer:#x}, whose tag is not that of the memory"),
    (SEGV_MTEAERR, "Some time before, it used a pointer whose tag"),
])
def test_a_tag_is_no_part_of_an_address(code, words, tmp_path):
    damaged = Crash(recorded.Recorded("aarch64", "threads"), tmp_path)
    address = int(damaged.module["start"], 16) + 8
    pointer = 0x0B << 56 | address
    set_fault(damaged.core, code, 0 if code == SEGV_MTEAERR else pointer)
    verdict = damaged.report()["crash"]

    assert verdict["cause"] == "bad-address"
    assert verdict["summary"].startswith(words.format(address=address, pointer=pointer))


@pytest.mark.parametrize("number, code, cause", [(5, 1, "trap"), (4, 1, "illegal-instruction"),
                                                 (SIGSEGV, SEGV_MTEAERR, "bad-address")])
def test_an_aarch64_fault_with_no_syndrome_beneath_a_handler(number, code, cause, tmp_path):
    damaged = Crash(recorded.Recorded("aarch64", "signal"), tmp_path)
    words = words_on_stack(damaged)
    frame = next(place for place, word in words.items() if (word, words.get(place + 8)) == (SIGSEGV, SEGV_MAPERR))
    with editing.Elf(damaged.core) as core:
        core.write(frame, struct.pack("<QQQ", number, code, 0 if number == SIGSEGV else words[frame + 568]))
        core.write(frame + 1120, bytes(16))

    assert damaged.report()["signature"]["title"] == f"{cause} in store_value"


SVE_PROGRAM = """
#define KEEP __attribute__((noinline, used))
int *volatile nowhere;
KEEP int leaf(void *unused) { __asm__ volatile("" : : "r"(unused) : "memory"); return *nowhere; }
KEEP int inner(void *unused) { __SVInt32_t vector; return leaf(&vector) + leaf(unused); }
KEEP int outer(void) { __SVInt32_t first, second; return inner(&first) + inner(&second); }
/* As a function that changes the vector length does, it saves its caller's: 64 bytes. */
__asm__(".type switches, @function; switches: .cfi_startproc; mov x9, #8; stp x9, x30, [sp, #-16]!\\n"
        ".cfi_def_cfa_offset 16; .cfi_offset 46, -16; .cfi_offset x30, -8; .cfi_escape 0x2b, 0, 0x7c\\n"
        "bl leaf; brk #0; .cfi_endproc; .size switches, . - switches\\n"
        ".globl _start; _start: .cfi_startproc; .cfi_undefined x30; bl outer; brk #0; .cfi_endproc");
"""


@pytest.mark.parametrize("callee, notes", [
    ("leaf", [(NT_ARM_SVE, 64, 1)]),
    ("leaf", [(NT_ARM_SVE, 64, 0), (NT_ARM_SSVE, 32, 0)]),
    ("leaf", [(NT_ARM_SVE, 16, 0), (NT_ARM_SSVE, 64, 1)]),
    ("switches", [(NT_ARM_SVE, 16, 1)]),
], ids=["sve", "not-streaming", "streaming", "saved"])
def test_frames_whose_size_depends_on_the_vector_length(callee, notes):
    need("ld.lld")
    Path("sve.c").write_text("int switches(void *);" + SVE_PROGRAM.replace("leaf(&", f"{callee}(&"))
    program = build("sve.c", "sve", "--target=aarch64-linux-gnu", "-march=armv8-a+sve", "-O1", "-fomit-frame-pointer",
                    "-fasynchronous-unwind-tables", "-nostdlib", "-static", "-fuse-ld=lld", compiler="clang")
    path = crash_under_qemu("aarch64", program, options=["-cpu", "max,sve-default-vector-length=64"])
    core = Elf(path.read_bytes())
    core.notes += [Note(b"LINUX", kind, core.pack("IIHHHH", 16, 16, length, 256, flags, 0))
                   for kind, length, flags in notes]
    report = analyze(core.write(path), "--executable", program)
    thread = report["threads"][0]
    inquest("slim", path, "--executable", program, "-o", "slim")

    assert analyze("slim", "--executable", program) == report
    assert names(thread)[-4:-1] == [callee, "inner", "outer"] and thread["end"] == "outermost"
    assert {frame["trust"] for frame in thread["frames"][1:]} == {"cfi"}


def drop_mappings(path):
    core = Elf(path.read_bytes())
    core.segments = []
    core.notes = [note for note in core.notes if note.type != NT_FILE]
    return core.write(path)


@pytest.mark.parametrize("fixture", recorded.of_case("threads", "null-call"), ids=str)
def test_a_core_without_mappings_keeps_its_cause(fixture, tmp_path):
    damaged = Crash(fixture, tmp_path)
    report = analyze(drop_mappings(damaged.core))

    assert report["crash"]["cause"] == damaged.truth["crash"]["cause"]
    if fixture.case == "threads":
        assert {(thread["frames"][0].get("not_code"), thread["end"]) for thread in report["threads"]} == {
            (None, "memory-missing")}


@pytest.mark.parametrize("code, words", [(SEGV_MAPERR, "where nothing is mapped"), (SEGV_ACCERR, "not allowed to")])
def test_the_kernel_says_whether_an_unlisted_address_was_mapped(code, words, tmp_path):
    damaged = Crash(recorded.Recorded("x86_64", "threads"), tmp_path)
    set_fault(damaged.core, code, 0x123456789000)

    assert words in damaged.report()["crash"]["summary"]


@pytest.mark.parametrize("locale", ["de_DE.UTF-8", "de_DE.ISO-8859-1"])
def test_a_translated_assertion_has_the_english_signature(locale, tmp_path):
    if not all(Path("/usr/share", name).exists() for name in ("i18n/locales/de_DE", "locale/de/LC_MESSAGES/libc.mo")):
        lacking("locales")
    charset = locale.split(".")[1]
    run("localedef", "-i", "de_DE", "-f", charset, tmp_path / locale)
    Path("check.c").write_text("#include <assert.h>\n#include <locale.h>\nint main(int count, char **words) {\n"
                               "setlocale(LC_ALL, \"\"); assert(count >> 1 << 1 == '`' && words[0] == \"'\"); }")
    program = build("check.c", "check", "-g", "-w")
    english = analyze(crash(program))
    languages = ["de", "fr", "ja", "cs", "it", "nl", "sv", "pt_BR", "ru", "zh_CN", "zh_TW"]

    assert english["crash"]["detail"] == "count >> 1 << 1 == '`' && words[0] == \"'\""
    for language in languages if charset == "UTF-8" else languages[:2]:
        report = analyze(crash(program, environment={"LOCPATH": str(tmp_path), "LC_ALL": locale, "LANGUAGE": language}))
        # Since glibc 2.41 changed the message, many catalogues lack it.
        assert language != "de" or report["crash"]["message"] != english["crash"]["message"]
        assert report["signature"] == english["signature"], report["crash"]["message"]
