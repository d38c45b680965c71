"""A module is what is in memory, under every name that the core offers."""
import json
import os
import re
import resource
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from support import elf, shop
from support.bugs import needs_kernel_cores
from support.editing import Elf
from support.live import build, crash, unshared
from support.packing import compress
from support.program import INQUEST, PROGRAMS, SANITIZED, analyze, inquest, names, passes_over, warning_codes
from support.sample_core import MIB, limited, write

PAYLOAD = """
static __attribute__((noinline)) long INNER(volatile long *account) { return account[1] + 1; }
long close_books(long account) { return INNER((long *)account) * 3; }
"""
LOADED = ["read_balance", "close_books", "main"]


def compiled(output, text, *flags):
    return build(write(f"{output}.c", text.encode()), output, "-g", "-w", *flags)


def payload(*flags, output="payload.so", inner="read_balance"):
    return compiled(output, PAYLOAD, "-O1", "-shared", "-fPIC", "-nostdlib", "-Wl,-e,close_books,--build-id",
                    f"-DINNER={inner}", *flags)


def own_loader():
    return build(PROGRAMS / "own_loader.c", "own_loader", "-g", "-w")


def innermost(report, count):
    return names(report["threads"][0])[:count]


def analyze_every_form(core, *options):
    """The report, which a compressed and a slim core must give too."""
    report = analyze(core, *options)
    inquest("slim", core, *options, "-o", "slim")
    assert analyze("slim", *options) == report
    assert analyze(write("packed", compress("zstd", core.read_bytes())), *options) == report
    return report


def with_file_note(core, change):
    """Rewrites NT_FILE. `change` maps an offset field, the page size and a path to a new field and path."""
    parsed = elf.Elf(core.read_bytes())
    note = parsed.note(elf.NT_FILE)
    count, page_size = parsed.unpack("WW", note.body)
    size = len(parsed.pack("W", 0))
    entries = [parsed.unpack("WWW", note.body, size * (2 + 3 * index)) for index in range(count)]
    paths = note.body[size * (2 + 3 * count):].split(b"\0")
    changed = [(start, end, *change(offset, page_size, path)) for (start, end, offset), path in zip(entries, paths)]
    body = b"".join([parsed.pack("WW", count, page_size), *(parsed.pack("WWW", *entry[:3]) for entry in changed),
                     *(entry[3] + b"\0" for entry in changed)])
    parsed.notes[parsed.notes.index(note)] = note._replace(body=body)
    return parsed.write(Path("changed"))


def as_on_overlay(core, mount):
    return with_file_note(core, lambda offset, _, path: (offset, path.removeprefix(bytes(mount))))


def shop_in_folders():
    Path("shop-bin").mkdir()
    Path("shop-lib").mkdir()
    library = shop.build("-shared", "-fPIC", output="shop-lib/shop.so.1.0")
    library.with_name("shop.so.1").symlink_to(library.name)
    return build(PROGRAMS / "host.c", "shop-bin/host", "-g"), library.with_name("shop.so.1")


@needs_kernel_cores
def test_a_real_overlay(tmp_path):
    for folder in "lower", "upper", "work", "merged":
        Path(folder).mkdir()
    os.chdir("lower")
    shop_in_folders()
    os.chdir(tmp_path)
    host, library = tmp_path / "merged/shop-bin/host", tmp_path / "merged/shop-lib/shop.so.1"
    script = f"""
        mount -t overlay overlay -o lowerdir=lower,upperdir=upper,workdir=work merged || exit 77
        ulimit -c unlimited; mkdir cores; cd cores; env -i {host} load={library}; {INQUEST} --json *"""
    done = subprocess.run([*unshared("-rm"), "bash", "-c", script], capture_output=True, check=False)
    if done.returncode == 77:
        pytest.skip("overlayfs cannot be mounted here")
    report = json.loads(done.stdout)

    shop.assert_complete(report)
    assert report["process"]["executable"] == str(host)
    assert report["threads"][0]["frames"][0]["module"].startswith(str(library))


@pytest.mark.parametrize("relative", [False, True], ids=["absolute", "relative"])
def test_paths_inside_an_overlays_layer(tmp_path, relative):
    host, library = shop_in_folders()
    core = crash("../shop-bin/host" if relative else host, f"load={library}")
    report = analyze_every_form(as_on_overlay(core, tmp_path))

    shop.assert_complete(report)
    assert report["process"]["executable"] == str(host)
    assert report["threads"][0]["frames"][0]["module"] == str(library)


def test_a_link_that_looks_like_an_overlay_renames_nothing(tmp_path):
    host, library = shop_in_folders()
    links = [tmp_path / "links" / file.relative_to("/") for file in (host, library)]
    for link, file in zip(links, (host, library)):
        link.parent.mkdir(parents=True)
        link.symlink_to(file)
    report = analyze(crash(links[0], f"load={links[1]}"))

    assert report["process"]["executable"] == str(host)
    assert report["threads"][0]["frames"][0]["module"] == str(library.resolve())


@needs_kernel_cores
def test_a_script_is_not_its_interpreter(tmp_path):
    script = tmp_path / "scripts" / tmp_path.relative_to("/") / "start"
    script.parent.mkdir(parents=True)
    script.write_text(f"#!{compiled('interpreter', 'int main() { return *(volatile int *)0; }')}\n")
    script.chmod(0o755)

    assert analyze(crash(script))["process"]["executable"] == str(tmp_path / "interpreter")


@needs_kernel_cores
@pytest.mark.parametrize("line", ["{host}", "{host} option", "/usr/bin/env -S PATH={host.parent} {host.name}"])
def test_the_interpreter_of_a_script_is_found_on_an_overlay(tmp_path, line):
    host = tmp_path / ("longer-than-the-command-line-in-a-core" * 2) / "interpreter"
    host.parent.mkdir()
    compiled("interpreter", "int main() { return *(volatile int *)0; }").rename(host)
    script = tmp_path / "start"
    script.write_text(f"#!{line.format(host=host)}\n")
    script.chmod(0o755)
    report = analyze_every_form(as_on_overlay(crash(script), tmp_path))

    assert report["process"]["executable"] == str(host)
    assert innermost(report, 1) == ["main"] and warning_codes(report) == []


@pytest.mark.parametrize("compiler, flags", [("gcc", "-pie"), ("gcc", "-no-pie"), ("musl-gcc", "-pie")])
def test_the_program_that_the_dynamic_linker_was_given(compiler, flags):
    program = shop.build(flags, compiler=compiler)
    core = crash(Elf(program).section(".interp").data().rstrip(b"\0").decode(), program)
    program.rename("moved")
    report = analyze_every_form(core, "--executable", "moved")

    shop.assert_complete(report)
    assert report["process"]["executable"] == str(program)


@needs_kernel_cores
def test_the_dynamic_linker_in_a_core_without_headers():
    host, library = shop_in_folders()
    loader = Elf(host).section(".interp").data().rstrip(b"\0").decode()
    report = analyze(crash(loader, "../shop-bin/host", f"load={library}", "filter=0x3"))

    shop.assert_complete(report)
    assert report["process"]["executable"] == str(host)


@needs_kernel_cores
@pytest.mark.parametrize("lost, steps", [
    ([elf.NT_FILE], []), ([elf.NT_FILE], ["filter=0x3"]), ([elf.NT_AUXV], []), ([elf.NT_FILE, elf.NT_AUXV], [])],
    ids=["files", "files-and-headers", "auxv", "files-and-auxv"])
def test_cores_that_lack_notes(tmp_path, lost, steps):
    host, library = shop_in_folders()
    parsed = elf.Elf(crash("../shop-bin/host", f"load={library}", *steps).read_bytes())
    parsed.notes = [note for note in parsed.notes if note.type not in lost]
    report = analyze_every_form(parsed.write(tmp_path / "lacking"), "--search", "shop-bin")

    shop.assert_complete(report)
    assert report["process"]["executable"].endswith("/shop-bin/host")


@needs_kernel_cores
@pytest.mark.parametrize("how", ["copied", "memfd", "amid"])
@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_an_unpacked_library(how, linker):
    library = payload(f"-fuse-ld={linker}")
    report = analyze_every_form(crash(own_loader(), how, library, "0"), "--search", ".")

    assert innermost(report, 3) == LOADED
    assert report["warnings"] == []


@needs_kernel_cores
def test_an_unpacked_library_goes_by_its_soname():
    library = payload("-Wl,--build-id=none,-soname,libbooks.so.1", output="libbooks.so.1")
    report = analyze_every_form(crash(own_loader(), "copied", library, "0"), "--search", ".")

    assert innermost(report, 3) == LOADED
    assert report["threads"][0]["frames"][0]["module"] == "libbooks.so.1"
    assert report["warnings"] == []


@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_a_library_that_was_only_read_is_no_module(linker):
    library = payload(f"-fuse-ld={linker}")
    report = analyze(crash(own_loader(), "flat", library))

    assert Elf(library).build_id not in [module.get("build_id") for module in report["modules"]]


@needs_kernel_cores
@pytest.mark.parametrize("memory", ["anonymous", "memfd"])
@pytest.mark.parametrize("part", ["text", "all"])
@pytest.mark.parametrize("flags", ["-pie", "-static"])
def test_code_that_was_moved_to_other_pages(memory, part, flags):
    program = build(PROGRAMS / "huge_text.c", "huge_text", "-g", "-w", flags)
    report = analyze_every_form(crash(program, memory, part))

    assert innermost(report, 2) == ["after_the_move", "main"]
    assert report["process"]["executable"] == str(program)
    assert report["warnings"] == []


@needs_kernel_cores
@pytest.mark.parametrize("order", [1, -1])
def test_libraries_inside_an_archive(order):
    members = {65536: "other_member", 196608: "read_balance"}
    with open("app.apk", "wb") as archive:
        for offset, inner in members.items():
            archive.seek(offset)
            archive.write(payload(inner=inner).read_bytes())
    offsets = list(members)[::order]
    core = crash(own_loader(), "mapped", Path("app.apk").resolve(), *map(str, offsets))
    report = analyze_every_form(core)
    assert innermost(report, 3) == [members[offsets[-1]], *LOADED[1:]]

    write("app.apk", bytes(MIB))
    (warning,) = analyze(core)["warnings"]
    assert "app.apk has no ELF file where the process mapped it" in warning["message"]


@needs_kernel_cores
def test_two_modules_with_one_path():
    host = compiled("host", """
        #define _GNU_SOURCE
        #include <dlfcn.h>
        #include <fcntl.h>
        #include <stdio.h>
        #include <sys/mman.h>
        #include <sys/sendfile.h>
        int main(int argc, char **argv) {
            void *plugins[2];
            for (int i = 0; i < 2; i++) {
                char path[64];
                int fd = memfd_create("plugin", 0);
                sendfile(fd, open(argv[1 + i], O_RDONLY), 0, 1 << 30);
                sprintf(path, "/proc/self/fd/%d", fd);
                plugins[i] = dlopen(path, RTLD_NOW);
            }
            return ((long (*)(long))dlsym(plugins[*argv[3] - '0'], "close_books"))(0) + 1;
        }""")
    ids = ["11" * 8, "22" * 8]
    plugins = [payload(f"-Wl,--build-id=0x{build_id}", output=build_id) for build_id in ids]

    for index, build_id in enumerate(ids):
        report = analyze(crash(host, *plugins, str(index)))
        assert report["signature"]["frames"][0].startswith(f"{build_id}+")


def test_notes_of_other_writers():
    core = crash(shop.build())
    parsed = elf.Elf(with_file_note(core, lambda offset, page_size, path: (offset * page_size, path)).read_bytes())
    swapped = {b"CORE": b"LINUX", b"LINUX": b"CORE"}
    parsed.notes = [note._replace(owner=swapped.get(note.owner, note.owner)) for note in parsed.notes]

    assert {**analyze(parsed.write(Path("other"))), "id": ""} == {**analyze(core), "id": ""}


def test_a_core_with_nothing_but_registers():
    parsed = elf.Elf(crash(shop.build()).read_bytes())
    parsed.segments, parsed.notes = [], [parsed.note(elf.NT_PRSTATUS)]
    report = analyze(parsed.write(Path("bare")))

    assert warning_codes(report) == ["no-memory", "missing-file"]
    assert report["warnings"][1]["message"].startswith("the program was not found")


@needs_kernel_cores
@pytest.mark.skipif(not Path("/proc/self/io").exists(), reason="the kernel does not count reads")
def test_a_link_map_deep_in_the_heap_is_read_only_for_a_missing_file(tmp_path):
    host = compiled("host", """
        #include <dlfcn.h>
        #include <stdlib.h>
        #include <sys/random.h>
        static void grow(void) { for (int i = 0; i < 20000; i++) getrandom(malloc(1000), 1000, 0); }
        int main(int argc, char **argv) {
            grow();
            void *library = dlopen(argv[1], RTLD_NOW);
            grow();
            return ((long (*)(long))dlsym(library, "close_books"))(0) + 1;
        }""")
    core = crash(host, payload())
    report, passes = passes_over(write("packed", compress("zstd", core.read_bytes(), "-1")))
    assert innermost(report, 3) == LOADED and passes < 1.3

    report, _ = passes_over(write("packed", compress("zstd", as_on_overlay(core, tmp_path).read_bytes(), "-1")))
    assert innermost(report, 3) == LOADED
    assert report["threads"][0]["frames"][0]["module"] == str(tmp_path / "payload.so")


SAVE, LOAD = "int save(int *p) { return *p + 1; }\n", "int load(int *p) { return *p + 2; }\n"
NO_BUILD_ID = "-Wl,--build-id=none"


@needs_kernel_cores
def test_a_build_that_cannot_be_told_is_said_to_be_in_doubt():
    core = crash(compiled("store", SAVE + LOAD + "int main() { return save(0); }", NO_BUILD_ID))
    report = analyze_every_form(core)

    assert innermost(report, 1) == ["save"]
    assert warning_codes(report) == ["unverified-file"]


@needs_kernel_cores
def test_a_build_that_cannot_be_told_is_refused_if_it_is_newer_than_the_core():
    main = "int main() { return save(0); }"
    core = crash(compiled("store", SAVE + LOAD + main, NO_BUILD_ID))
    os.utime(core, (time.time() - 60,) * 2)
    os.rename("store", "moved")
    compiled("store", LOAD + SAVE + main, NO_BUILD_ID)
    report = analyze(core)

    assert innermost(report, 1) == ["??"]
    assert warning_codes(report) == ["build-mismatch"] and "newer than the core" in report["warnings"][0]["message"]
    assert innermost(analyze(core, "--executable", "moved"), 1) == ["save"]


@needs_kernel_cores
def test_a_newer_file_is_refused_once_and_the_advice_works():
    compiled("store", SAVE + "int main() { return save(0); }", NO_BUILD_ID)
    Path("link").symlink_to("store")
    core = crash(Path("link").absolute())
    os.utime(core, (time.time() - 60,) * 2)
    [warning] = analyze(core)["warnings"]

    assert warning["message"].endswith("if it is the same build, --executable or --search accepts it")
    for option in ("--executable", "store"), ("--search", "."):
        assert innermost(analyze(core, *option), 1) == ["save"]


@needs_kernel_cores
@pytest.mark.parametrize("main", [
    "int (*const table[])(int *) = {save, load}; int main(int n) { return table[n - 1](0); }",
    'int main() { write(open("/proc/self/coredump_filter", 1), "0x37", 4); return save(0); }',
], ids=["pointers", "code"])
def test_functions_that_changed_places_are_noticed(main):
    flags = [NO_BUILD_ID, "-pie", "-fPIE", "-include", "fcntl.h", "-include", "unistd.h", "-std=gnu89"]
    core = crash(compiled("store", SAVE + LOAD + main, *flags))
    assert innermost(analyze(core), 1) == ["save"]

    compiled("store", LOAD + SAVE + main, *flags)
    report = analyze_every_form(core)
    assert innermost(report, 1) == ["??"]
    assert warning_codes(report) == ["build-mismatch"]
    assert shop.module_of(report, "store")["status"] == "mismatch"


@needs_kernel_cores
@pytest.mark.parametrize("layout, rights, function, code", [
    ("noseparate-code", 7, "save", "unverified-file"),
    ("separate-code", 7, "save", "unverified-file"),
    ("noseparate-code", 5, "??", "build-mismatch"),
])
def test_a_program_that_patched_itself(layout, rights, function, code):
    program = compiled("store", "#include <sys/mman.h>\n#include <unistd.h>\n" + SAVE + LOAD + f"""
        int main() {{
            void *page = (void *)((long)load & -(long)getpagesize());
            mprotect(page, 1, 7);
            ++*(char *)load;
            mprotect(page, 1, {rights});
            return save(0);
        }}""", NO_BUILD_ID, f"-Wl,-z,{layout}")
    report = analyze_every_form(crash(program))

    assert innermost(report, 1) == [function]
    assert warning_codes(report) == [code]
    assert str(program) in report["warnings"][0]["message"] and "patch" in report["warnings"][0]["message"]


def test_each_refused_file_is_named_with_its_reason():
    program = shop.build()
    core = crash(program)
    Path("old").mkdir()
    shutil.move(shop.build("-O1"), "old/shop")
    write("shop", b"#!/bin/sh\n")
    first, second = [warning["message"] for warning in analyze(core, "--search", "old")["warnings"]]

    assert first.startswith(f"{program} is no program or library")
    assert re.match(r"old/shop \(build-id \w+\) is not the build that ran", second)


@pytest.mark.parametrize("gib", [2, 4])
def test_a_binary_of_several_gibibytes(gib):
    program = shop.build()
    core = crash(program)
    parsed = elf.Elf(program.read_bytes())
    if not parsed.wide:
        pytest.skip("it cannot be mapped on a 32-bit host")
    # The section headers go to the far end, beyond a hole.
    far, field = (gib << 30) + MIB, slice(40, 48)
    with open(program, "r+b") as file:
        file.seek(far)
        file.write(parsed.data[parsed.unpack("W", parsed.data[field])[0]:])
        file.seek(field.start)
        file.write(parsed.pack("W", far))
    shop.assert_complete(analyze(core))

    if not SANITIZED:
        done = inquest("analyze", core, status=1, **limited(resource.RLIMIT_AS, 1 << 30))
        assert b"out of memory" in done.stderr
    program.unlink()
