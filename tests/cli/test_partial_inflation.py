"""A compressed debug file is inflated only as far as it is needed, and that changes no answer."""
import json
import random
import shutil
import sys
import zlib
from pathlib import Path

import pytest
from support import shop
from support.editing import Elf
from support.indexes import build_shop, package
from support.live import crash, run
from support.program import analyze, inquest, warning_codes


def filler(number):
    """A unit with a few hundred KiB of DIEs, and as many of line rows."""
    constants = ",".join(f"constant_{number}_{i}" for i in range(30000))
    statements = "\n".join(f"    total += {i};" for i in range(2000))
    Path(f"filler{number}.c").write_text(
        f"static volatile enum {{ {constants} }} total;\n"
        f"__attribute__((used)) void fill{number}(void) {{\n{statements}\n}}\n")
    return f"filler{number}.c"


def build_among_fillers(flags):
    shop.build()
    run("gcc", "-g", "-O2", "-Wl,--build-id", *flags, filler(1), "main.c", filler(2), "cart.c", filler(3), "-o", "shop")
    return Path("shop").resolve()


def look_up(core, *queries):
    return json.loads(inquest("lookup", "--json", "--no-cache", core, *queries).stdout)


@pytest.mark.parametrize("flags, method", [
    ("-gdwarf-5", "zlib"), ("-gdwarf-5", "zstd"), ("-gdwarf-5 -gdwarf64 -flto", "zlib"), ("-gdwarf-2 -flto", "zlib"),
    ("-flto", "zstd"),
])
def test_each_address_alone_and_in_either_order(flags, method):
    """With LTO, the unit that has the code refers to later ones for its names."""
    program = build_among_fillers(flags.split())
    core = crash(program)
    queries = [*{frame["pc"]: 0 for frame in analyze(core)["threads"][0]["frames"][:len(shop.FRAMES)]},
               "fill1", "fill2", "fill3"]
    expected = look_up(core, *queries)["results"]
    assert expected[0]["locations"][0]["function"] == "item_price"
    package(program, method)

    assert [look_up(core, query)["results"][0] for query in queries] == expected
    assert look_up(core, *queries)["results"] == expected
    assert look_up(core, *queries[::-1])["results"] == expected[::-1]
    shop.assert_complete(analyze(core))


@pytest.mark.parametrize("compiler, flags", [("gcc", "-gdwarf-4"), ("gcc", "-flto"), ("clang", "-gdwarf-5")])
def test_units_that_were_passed_over_are_inflated_again(compiler, flags):
    """Of so large a section, only the units that are known to be wanted are kept. Clang does not say which they are."""
    program = build_shop(flags, compiler=compiler, units=60)
    core = crash(program)
    expected = analyze(core, "--no-cache")
    shop.assert_complete(expected)

    run("objcopy", "--compress-debug-sections=zlib", program)
    assert analyze(core, "--no-cache") == expected
    package(program)
    assert analyze(core, "--no-cache") == expected


LISTS = ".debug_line", ".debug_loclists"


def unit_length(size):
    return size.to_bytes(4, sys.byteorder)


def lengthen(debug_file, name, size):
    """Adds a unit to a compressed section. That is far quicker than linking and compressing one so large."""
    with Elf(debug_file) as elf:
        section, structs = elf.section(name), elf.parsed.structs
        packer = zlib.compressobj(1)
        # The noise keeps the section within the limit on how far one may inflate.
        pieces = section.data(), unit_length(size), random.Random(name).randbytes(1 << 20), bytes(size - (1 << 20))
        head = structs.Elf_Chdr.parse(elf.data[section["sh_offset"]:][:structs.Elf_Chdr.sizeof()])
        head.ch_size = sum(map(len, pieces))
        stored = structs.Elf_Chdr.build(head) + b"".join(map(packer.compress, pieces)) + packer.flush()
        section.header.sh_offset, section.header.sh_size = len(elf.data), len(stored)
        place = elf.parsed["e_shoff"] + elf.parsed.get_section_index(name) * elf.parsed["e_shentsize"]
        elf.data[place:place + elf.parsed["e_shentsize"]] = structs.Elf_Shdr.build(section.header)
        elf.data += stored


def test_line_tables_and_location_lists_that_were_passed_over():
    """These are sifted from 64 MiB on. The real ones lie between units that are larger than the restarts' spacing."""
    # A unit's head is always kept. Other functions push the shop's lines past it. Its location lists come first in
    # their units, so there the first gap claims all that follows.
    Path("first.h").write_text("static int (*volatile call)(int);\n" + "".join(
        f"__attribute__((used)) static int first{i}(int a, int b) {{ a += call(b + {i}); return call(a) + b; }}\n"
        for i in range(40)))
    shop.build("-gdwarf-5", "-fno-toplevel-reorder", "-include", "first.h")
    Path("gap.s").write_text('.section .note.GNU-stack, "", %progbits\n' + "".join(
        f'.section {name}, "", %progbits\n.4byte {length}\n.fill 1500001, 1, 0\n'
        for name, length in zip(LISTS, (1500001, 1 << 30))))
    run("gcc", "-Wl,--build-id", "gap.s", "main.o", "gap.s", "cart.o", "-o", "shop")
    core = crash(Path("shop").resolve())

    def answers():
        """Values need the location lists, but line tables are sifted only without them."""
        reports = analyze(core, "--no-cache"), analyze(core, "--no-cache", "--values=all")
        shop.assert_complete(reports[0])
        return [(report["threads"], report["crash"], report["warnings"]) for report in reports]

    expected = answers()
    debug_file = shop.split_debug_file("shop", "shop.debug")
    run("objcopy", "--compress-debug-sections=zlib", debug_file)
    for name in LISTS:
        lengthen(debug_file, name, 64 << 20)

    run("objcopy", f"--add-gnu-debuglink={debug_file}", "shop")
    assert answers() == expected


@pytest.mark.parametrize("section", [".debug_info", ".debug_line"])
def test_damage_is_noticed_wherever_it_is(section):
    program = build_among_fillers([])
    core = crash(program)
    debug_file = package(program, "zlib")
    header, whole, chance = Elf(debug_file).section(section), debug_file.read_bytes(), random.Random(section)
    expected = look_up(core, "fill1")
    noticed = 0

    for _ in range(20):
        damaged = bytearray(whole)
        damaged[header["sh_offset"] + chance.randrange(24, header["sh_size"])] ^= 1 << chance.randrange(8)
        debug_file.write_bytes(damaged)
        answer = look_up(core, "fill1")
        # Now and then a flipped bit makes a copy of the same bytes from another place.
        noticed += answer != expected
        assert answer == expected or \
            (warning_codes(answer), answer["results"][0]["locations"]) == (["damaged-file"], [])
    assert noticed >= 15


@pytest.mark.parametrize("section", [".debug_info", ".debug_line"])
@pytest.mark.parametrize("listed", [True, False], ids=["aranges", "no aranges"])
def test_damage_that_the_debug_link_vouches_for(listed, section):
    """The section ends early, and did so already when the link was made."""
    program = build_among_fillers(["-flto"])
    core = crash(program)
    expected = look_up(core, "fill3")
    debug_file = shop.split_debug_file(program, "shop.debug")
    run("objcopy", "--compress-debug-sections=zlib", *([] if listed else ["-R", ".debug_aranges"]), debug_file)
    header, data = Elf(debug_file).section(section), bytearray(debug_file.read_bytes())
    start, size = header["sh_offset"] + 24, header["sh_size"] - 24
    whole = zlib.decompress(data[start:start + size])
    data[start:start + size] = zlib.compress(whole[:len(whole) // 2]).ljust(size, b"\0")
    debug_file.write_bytes(data)
    run("objcopy", f"--add-gnu-debuglink={debug_file}", program)
    answer = look_up(core, "fill3")

    assert expected["results"][0]["locations"]
    assert (warning_codes(answer), answer["results"][0]["locations"]) == (["damaged-file"], [])


@pytest.mark.parametrize("section", [".debug_info", ".debug_line", ".debug_str"])
def test_a_damaged_file_gives_the_same_names_with_a_warm_cache(section):
    program = build_among_fillers([])
    core = crash(program)
    debug_file = package(program, "zlib")
    header, whole = Elf(debug_file).section(section), debug_file.read_bytes()
    noticed = 0

    for percent in 5, 50, 95:
        damaged = bytearray(whole)
        damaged[header["sh_offset"] + header["sh_size"] * percent // 100] ^= 0xFF
        debug_file.write_bytes(damaged)
        shutil.rmtree("xdg-cache", ignore_errors=True)
        uncached, cold, warm = analyze(core, "--no-cache"), analyze(core), analyze(core)
        noticed += "damaged-file" in warning_codes(uncached)
        assert uncached["threads"] == cold["threads"] == warm["threads"], percent
    assert noticed
