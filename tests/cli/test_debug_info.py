"""One program, each way to package its debug information, the same frames."""
import shutil
from pathlib import Path

import pytest
from support import shop
from support.editing import Elf
from support.live import crash, lacking, run
from support.program import analyze, names, warning_codes

COMPILERS = ["gcc", "clang"]


def build_id_path(root, program, suffix=".debug"):
    build_id = Elf(program).build_id
    return Path(root, ".build-id", build_id[:2], build_id[2:] + suffix)


def copy_into(root, *files):
    for file in files:
        Path(f"{root}{file}").parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, f"{root}{file}")


@pytest.mark.parametrize("flags", [
    "-gdwarf-2", "-gdwarf-3", "-gdwarf-4", "-gdwarf-5", "-gdwarf-5 -gdwarf64", "-O0", "-gz=zlib", "-flto",
    "-ffunction-sections -gdwarf-4", "-ffunction-sections -gdwarf-5", "-fno-asynchronous-unwind-tables",
])
@pytest.mark.parametrize("compiler", COMPILERS)
def test_in_the_program(compiler, flags):
    linker = ["-fuse-ld=lld"] if (compiler, flags) == ("clang", "-flto") else []
    program = shop.build(*flags.split(), *linker, compiler=compiler)
    report = analyze(crash(program))

    shop.assert_complete(report)
    assert report["threads"][0]["frames"][0]["file"] == str(Path("shop.h").resolve())
    assert shop.module_of(report)["status"] == "debug-info"


@pytest.mark.parametrize("compilers", [COMPILERS, COMPILERS[::-1]], ids="+".join)
def test_objects_of_two_compilers(compilers):
    shop.assert_complete(analyze(crash(shop.build(compiler=compilers[0], cart_compiler=compilers[1]))))


@pytest.mark.parametrize("method", ["zlib-gnu", "zlib-gabi", "zstd"])
def test_compressed_sections(method):
    program = shop.build("-fno-asynchronous-unwind-tables")
    size = program.stat().st_size
    run("objcopy", f"--compress-debug-sections={method}", program)
    report = analyze(crash(program))

    assert program.stat().st_size < size
    shop.assert_complete(report)
    assert report["threads"][0]["frames"][3]["trust"] == "cfi"


@pytest.mark.parametrize("linker", ["bfd", "lld"])
@pytest.mark.parametrize("compiler", COMPILERS)
def test_code_that_the_linker_dropped_names_nothing(compiler, linker):
    """Its tables start at address 0, and it is long enough to reach over the live code."""
    padding = '__asm__ volatile(".fill 512, 1, 0");\n' * 64
    Path("dropped.h").write_text(f"__attribute__((used)) static void dropped(void) {{\n{padding}}}\n")
    program = shop.build("-include", "dropped.h", "-ffunction-sections", "-Wl,--gc-sections", f"-fuse-ld={linker}",
                         "-fno-asynchronous-unwind-tables", compiler=compiler)
    report = analyze(crash(program))

    assert "dropped" not in run("nm", program)
    shop.assert_complete(report)
    assert names(report["threads"][0])[-1] == "_start"


@pytest.mark.parametrize("build_id", ["sha1", "none"])
@pytest.mark.parametrize("place", ["shop.debug", ".debug/shop.debug"])
def test_debug_link(place, build_id):
    program = shop.build(f"-Wl,--build-id={build_id}")
    run("objcopy", f"--add-gnu-debuglink={shop.split_debug_file(program, place)}", program)
    core = crash(program)
    shop.assert_complete(analyze(core))

    shop.split_debug_file(shop.build("-O1", f"-Wl,--build-id={build_id}", output="other"), place)
    report = analyze(core)
    shop.assert_nameless(report)
    assert warning_codes(report) == ["unverified-file"] * (build_id == "none") + ["debug-file-mismatch"]


def test_build_id_tree():
    program = shop.build()
    shop.split_debug_file(program, build_id_path("root/usr/lib/debug", program))
    core = crash(program)
    copy_into("root", *(module["path"] for module in analyze(core)["modules"] if module["path"].startswith("/")))

    shop.assert_complete(analyze(core, "--sysroot", "root"))
    shop.assert_complete(analyze(core, "--search", "root/usr/lib/debug"))
    assert shop.module_of(analyze(core))["status"] == "stripped"


def test_search_folders_match_by_build_id_whatever_the_names():
    program = shop.build()
    shop.split_debug_file(program, "symbols/a/b/1.bin")
    core = crash(program)
    Path("binaries/deep").mkdir(parents=True)
    program.rename("binaries/deep/renamed")
    shop.build("-O1", output="binaries/shop")

    shop.assert_complete(analyze(core, "--search", "binaries/", "--search", "symbols"))


@pytest.mark.parametrize("flags", ["-fno-omit-frame-pointer", "-fno-asynchronous-unwind-tables"])
def test_a_debug_file_with_no_binary(flags):
    program = shop.build(flags)
    shop.split_debug_file(program, "symbols/shop.debug")
    core = crash(program)
    program.unlink()
    report = analyze(core, "--search", "symbols")

    assert shop.frames(report) == shop.FRAMES
    assert warning_codes(report) == ["missing-file"]


@pytest.mark.parametrize("options", [[], ["--relative"], ["--dwarf-5"]], ids=["plain", "relative", "5"])
def test_dwz(options):
    program = shop.build()
    shutil.copy(program, "twin")
    run("dwz", *options, "-m", Path("common.debug").resolve(), program, "twin")
    core = crash(program)
    shop.assert_complete(analyze(core))

    Path("symbols").mkdir()
    Path("common.debug").rename("symbols/common.debug")
    shop.assert_complete(analyze(core, "--search", "symbols"))

    report = analyze(core)
    assert warning_codes(report) == ["missing-debug-file"] and "common.debug" in report["warnings"][0]["message"]
    assert shop.frames(report) == [
        (None if inlined else name, *place, inlined) for name, *place, inlined in shop.FRAMES]


def test_a_supplement_of_strings_alone():
    """The two files have names in common, enough for dwz to bother, but no DIEs."""
    padding = [f"padding_{number}_{'x' * 60}" for number in range(20)]
    Path("padding.h").write_text(f"__attribute__((used)) static int {','.join(padding)};")
    program = shop.build("-include", "padding.h")
    Path("twin.s").write_text("".join(f".type {name},@function\n{name}: nop\n.size {name},1\n"
                                      for name in shop.FUNCTIONS + padding))
    run("gcc", "-g", "-shared", "-nostdlib", "twin.s", "-o", "twin")
    run("dwz", "-m", Path("common.debug").resolve(), program, "twin")

    assert ".debug_info" not in run("readelf", "-S", "common.debug") and b"item_price" not in program.read_bytes()
    shop.assert_complete(analyze(crash(program)))


def test_mini_debug_info():
    program = shop.build()
    shop.strip_to_mini_debug_info(program)
    report = analyze(crash(program))

    assert shop.frames(report, 3) == [(function, None, None, False) for function in shop.PHYSICAL]
    assert shop.module_of(report)["status"] == "symbols"


@pytest.mark.parametrize("layout", ["-fno-function-sections", "-ffunction-sections"])
@pytest.mark.parametrize("version", [4, 5])
@pytest.mark.parametrize("compiler", COMPILERS)
def test_split_dwarf(compiler, version, layout):
    core = crash(shop.build("-gsplit-dwarf", f"-gdwarf-{version}", layout, compiler=compiler))
    shop.assert_complete(analyze(core))

    # binutils cannot pack DWARF 5.
    run("dwp" if version == 4 else "llvm-dwp", "main.dwo", "cart.dwo", "-o", "shop.dwp")
    Path("objects").mkdir()
    for name in "main.dwo", "cart.dwo":
        Path(name).rename(f"objects/{name}")
    shop.assert_complete(analyze(core))

    Path("shop.dwp").unlink()
    shop.assert_complete(analyze(core, "--search", "objects"))


@pytest.mark.parametrize("version", [4, 5])
@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_stale_dwo_file_is_refused(compiler, version):
    flags = ["-gsplit-dwarf", f"-gdwarf-{version}"]
    core = crash(shop.build(*flags, compiler=compiler))
    run(compiler, "-c", "-g", "-O2", *flags, "-Dline_total=renamed", "cart.c")
    report = analyze(core)

    # The line is that of the inlined code, as in any program without its DIEs.
    assert shop.frames(report, 4) == [("cart_total", *shop.LINES["item_price"], False), *shop.FRAMES[3:]]
    assert warning_codes(report) == ["missing-debug-file"] and "cart.dwo" in report["warnings"][0]["message"]


def test_the_distributions_debug_file_for_the_c_library():
    report = analyze(crash(shop.build()))
    library = shop.module_of(report, "libc.so.6")
    if not build_id_path("/usr/lib/debug", library["path"]).exists():
        lacking("libc6-dbg")
    caller = report["threads"][0]["frames"][len(shop.FRAMES)]

    assert library["status"] == "debug-info"
    assert (caller["function"], Path(caller["file"]).name) == ("__libc_start_call_main", "libc_start_call_main.h")
