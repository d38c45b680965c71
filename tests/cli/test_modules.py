"""Programs however they were built, loaded, lost or dumped."""
import json
import os
import platform
import resource
import shutil
import subprocess
from pathlib import Path

import pytest
from support import recorded, shop
from support.bugs import needs_kernel_cores
from support.editing import Elf
from support.live import build, crash, need, run
from support.program import PROGRAMS, analyze, names, warning_codes
from support.tampering import pcs

NO_HEADERS = "filter=0x3"


def build_host_and_library(*flags):
    return build(PROGRAMS / "host.c", "host", "-g"), shop.build("-shared", "-fPIC", *flags, output="shop.so")


def assert_complete_in_host(report):
    shop.assert_complete(report)
    assert report["threads"][0]["frames"][len(shop.FRAMES)]["module"] == report["process"]["executable"]
    assert names(report["threads"][0])[-1] == "_start"


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-static"), ("gcc", "-static-pie"), ("gcc", "-no-pie"), ("gcc", "-Wl,--build-id=none"),
    ("gcc", "-Wl,-z,noseparate-code"), ("gcc", "-Wl,-z,max-page-size=0x200000"), ("gcc", "-Wl,--no-eh-frame-hdr"),
    ("clang", "-fuse-ld=lld"), ("clang", "-fuse-ld=lld -static"), ("musl-gcc", ""), ("musl-gcc", "-static"),
])
def test_ways_to_link(compiler, flags):
    program = shop.build(*flags.split(), compiler=compiler)
    report = analyze(crash(program))

    shop.assert_complete(report)
    assert names(report["threads"][0])[-1] == "_start"
    assert report["process"]["executable"] == str(program)


@pytest.mark.parametrize("flags", ["-pie", "-static", "-fuse-ld=lld"])
def test_a_core_from_gdb(flags):
    shop.assert_complete(analyze(crash(shop.build(flags), by_gdb=True)))


def test_a_core_from_gdb_without_elf_headers():
    host, library = build_host_and_library()
    assert_complete_in_host(analyze(crash(host, f"load={library}", NO_HEADERS, by_gdb=True)))


@pytest.mark.parametrize("flags", ["-pie", "-static"])
def test_a_core_from_qemu_user(flags):
    emulator = f"qemu-{platform.machine()}"
    need(emulator)
    if resource.getrlimit(resource.RLIMIT_CORE)[1] != resource.RLIM_INFINITY:
        pytest.skip("core files are limited")
    subprocess.run([emulator, shop.build(flags)], capture_output=True, timeout=60, check=False,
                   preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (32 << 20, 32 << 20)))
    (core,) = Path().glob("qemu_*.core")

    shop.assert_complete(analyze(core))


def test_started_through_the_dynamic_linker():
    program = shop.build()
    interpreter = Elf(program).section(".interp").data().rstrip(b"\0").decode()
    report = analyze(crash(interpreter, program))

    shop.assert_complete(report)
    assert names(report["threads"][0])[-1] == "_start"


def test_no_section_headers():
    program = shop.build("-rdynamic")
    core = crash(program)
    truth = analyze(core)["threads"][0]
    with Elf(program) as elf:
        elf.drop_section_headers()
    thread = analyze(core)["threads"][0]

    assert pcs(thread) == pcs(truth)
    assert names(thread)[:3] == ["cart_total", "??", "main"]


@pytest.mark.parametrize("name", [b"my shop (1)", b"caf\xe9 \xff", b"tab\tand \x1b[0m"])
def test_odd_paths(name):
    Path(os.fsdecode(name)).mkdir()
    os.chdir(name)
    report = analyze(crash(shop.build()))

    shop.assert_complete(report)
    assert report["process"]["executable"].endswith(name.decode(errors="replace") + "/shop")


def test_a_library_loaded_by_a_relative_path():
    host, library = build_host_and_library()
    report = analyze(crash(host, "load=../shop.so"))

    assert_complete_in_host(report)
    assert report["threads"][0]["frames"][0]["module"] == str(library)


@pytest.mark.parametrize("steps", [[], [NO_HEADERS]], ids=["headers", "no-headers"])
@pytest.mark.parametrize("linker, page_size", [("bfd", 4096), ("lld", 4096), ("lld", 65536)])
def test_files_mapped_as_data_are_no_modules(linker, page_size, steps):
    host, library = build_host_and_library(f"-fuse-ld={linker}", f"-Wl,-z,max-page-size={page_size}")
    libc = Path(run("gcc", "-print-file-name=libc.so.6").strip()).resolve()
    maps = [f"map={file}" for file in (host, libc, library)]
    report = analyze(crash(host, *maps, f"load={library}", *maps[::-1], *steps))

    assert_complete_in_host(report)
    paths = [module["path"] for module in report["modules"]]
    assert len(paths) == len(set(paths))
    first = report["threads"][0]["frames"][0]
    assert 0 <= int(first["offset"], 16) - Elf(library).symbol("cart_total")["st_value"] < 200


def test_a_deleted_library():
    host, library = build_host_and_library()
    Path("kept").mkdir()
    shutil.copy(library, "kept/copy")
    core = crash(host, f"load={library}", f"remove={library}")
    report = analyze(core, "--search", "kept")

    assert_complete_in_host(report)
    assert shop.module_of(report, "shop.so")["deleted"]


@pytest.mark.parametrize("change", ["-O1", "-Dcheckout=renamed -fno-omit-frame-pointer"])
@pytest.mark.parametrize("build_id, steps, evidence", [
    ("sha1", [], "build-id"), ("none", [], "bytes"), ("sha1", [NO_HEADERS], "layout")], ids=str)
def test_a_replaced_library_gives_no_names(build_id, steps, evidence, change):
    host, library = build_host_and_library(f"-Wl,--build-id={build_id}")
    core = crash(host, f"load={library}", *steps)
    truth = analyze(core)
    assert_complete_in_host(truth)
    assert shop.module_of(truth, "shop.so")["matched_by"] == evidence

    build_host_and_library(f"-Wl,--build-id={build_id}", *change.split())
    report = analyze(core)
    if evidence == "layout" and change != "-O1" and shop.module_of(report, "shop.so")["status"] != "mismatch":
        # With some toolchains this change leaves all that such a core holds as it was.
        assert ("unverified-file", str(library)) in [(each["code"], each["module"]) for each in report["warnings"]]
        return
    shop.assert_nameless(report, "shop.so")
    assert shop.module_of(report, "shop.so")["status"] == "mismatch"
    assert [code for code in warning_codes(report) if code != "unverified-file"] == ["build-mismatch"]
    assert set(pcs(report["threads"][0])) <= set(pcs(truth["threads"][0]))


def test_a_core_with_all_its_code_needs_no_files():
    host, library = build_host_and_library()
    core = crash(host, f"load={library}", "filter=0x37")
    Path("empty").mkdir()
    thread = analyze(core, "--sysroot", "empty")["threads"][0]

    assert pcs(thread) == pcs(analyze(core)["threads"][0])
    assert names(thread)[:3] == ["cart_total", "??", "main"]


def test_package_note():
    package = {"type": "deb", "name": "shop", "version": "1.2-3"}
    Path("options").write_text(f"'--package-metadata={json.dumps(package)}'")
    assert shop.module_of(analyze(crash(shop.build("-Wl,@options"))))["package"] == package

    # Only so do all linkers put the note in the page that is dumped.
    program = shop.build("-Wl,@options,-z,noseparate-code")
    core = crash(program)
    program.unlink()
    assert shop.module_of(analyze(core))["package"] == package


def test_the_executable_option():
    program = shop.build()
    core = crash(program)
    program.rename("moved")
    shop.assert_complete(analyze(core, "--executable", "moved"))

    report = analyze(core, "--executable", shop.build("-O1", output="other"))
    shop.assert_nameless(report)
    assert "build-mismatch" in warning_codes(report)


@pytest.mark.parametrize("target", ["{outside}", "../../../outside", "../../../../../../../../../../..{outside}"])
def test_links_never_lead_out_of_the_sysroot(target, tmp_path):
    core, sysroot = recorded.Recorded("x86_64", "threads").unpack(tmp_path)
    program, outside = sysroot / "opt/fixtures/threads", tmp_path / "outside"
    program.rename(outside)
    program.symlink_to(target.format(outside=outside))
    assert program.exists()

    shop.assert_nameless(analyze(core, "--sysroot", sysroot), "threads")


@pytest.mark.parametrize("target", ["/real", "../../../../real"])
def test_links_are_resolved_within_the_sysroot(target, tmp_path):
    core, sysroot = recorded.Recorded("x86_64", "threads").unpack(tmp_path)
    program = sysroot / "opt/fixtures/threads"
    program.rename(sysroot / "real")
    program.symlink_to(target)

    assert names(analyze(core, "--sysroot", sysroot)["threads"][0])[0] == "item_price"


def test_a_fifo_in_the_programs_place_does_not_block(tmp_path):
    core, sysroot = recorded.Recorded("x86_64", "threads").unpack(tmp_path)
    (sysroot / "opt/fixtures/threads").unlink()
    os.mkfifo(sysroot / "opt/fixtures/threads")

    assert "missing-file" in warning_codes(analyze(core, "--sysroot", sysroot))


@needs_kernel_cores
def test_code_that_is_mapped_a_second_time():
    program = build(PROGRAMS / "remap.c", "remap", "-g", "-O1")
    core = crash(program)
    report = analyze(core)

    assert names(report["threads"][0])[:2] == ["in_the_copy", "main"]
    assert report["threads"][0]["frames"][1]["trust"] == "cfi"
    assert report["warnings"] == []

    # Offsets in the copy must not be taken for offsets in the program, where other code is.
    debug_file = shop.split_debug_file(program, "debug/remap.debug")
    report = analyze(core)
    main = report["threads"][0]["frames"][1]
    copy = report["threads"][0]["frames"][0]
    copy.update(offset=main["offset"], pc=hex(int(copy["pc"], 16) - int(copy["offset"], 16) + int(main["offset"], 16)))
    Path("stored.json").write_text(json.dumps(report))
    assert names(analyze("stored.json", "--search", debug_file.parent)["threads"][0])[:2] == ["??", "main"]
