"""Java's frames, from real cores of HotSpot."""
import json
import random
import re
import shutil
from pathlib import Path

import pytest
from support import live
from support.editing import Elf
from support.java import JAVA_NAME, SMALL, build_jni, compile_java, java, java_version
from support.program import analyze, inquest, names, warning_codes

PROGRAMS = Path(__file__).resolve().parent / "programs/java"
SOURCE = PROGRAMS / "shop/Till.java"
LINES = {found[1]: number for number, text in enumerate(SOURCE.read_text().splitlines(), 1)
         if (found := re.search(r"// (\w+)$", text))}
POKE = ("shop.Till.poke", None)
C1, C2 = "-XX:TieredStopAtLevel=1", "-XX:-TieredCompilation"
ON_EXHAUSTION = "-XX:+CrashOnOutOfMemoryError"


def at(*marks):
    """Each method is at the line that is marked with its name, or with what follows a colon."""
    return [("shop.Till." + mark.split(":")[0], LINES[mark.split(":")[-1]]) for mark in marks]


def own_frames(thread):
    return [frame for frame in thread["frames"] if frame.get("runtime") == "java" and not frame.get("internal")]


def own(thread):
    return [(frame["function"], frame.get("line")) for frame in own_frames(thread)]


def inferred(frames):
    return [frame["function"] for frame in frames if frame.get("inferred")]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("java")
    compile_java(SOURCE, folder)
    build_jni(PROGRAMS / "till.c", folder / "libtill.so", "-g")
    return folder


def command(built, bug, *flags, library=None):
    return [java(), *SMALL, "-Xmx16m", "-Xbatch", f"-XX:ErrorFile={built}/%p.log", "-XX:CompileCommand=quiet",
            "-XX:CompileCommand=exclude,shop.Till::main", "-XX:CompileCommand=exclude,shop.Till::restock", *flags,
            "-cp", built, "shop.Till", library or built / "libtill.so", bug]


@pytest.fixture
def crash(built):
    yield lambda *arguments, **options: live.crash(*command(built, *arguments, **options), handled=["SIGSEGV"])
    Path("core").unlink(missing_ok=True)


@pytest.fixture(scope="module")
def compiled_core(built):
    core = live.crash(*command(built, "compiled", C2), core=built / "core", handled=["SIGSEGV"])
    yield core
    core.unlink()


def with_stripped_vm(report):
    """Options that lead to the same files as the report's, but for a libjvm.so with no symbol table."""
    for module in report["modules"]:
        if (path := Path(module.get("path", ""))).is_file():
            copy = Path("root") / path.relative_to("/")
            copy.parent.mkdir(parents=True, exist_ok=True)
            if path.name == "libjvm.so":
                live.run("eu-strip", "-o", copy, path)
            else:
                shutil.copy(path, copy)
    return ["--sysroot", "root", "--no-cache"]


def test_interpreted_frames_in_every_thread(crash):
    report = analyze(crash("interpreted"))
    crashed = report["threads"][0]
    assert own(crashed) == [POKE, *at("store", "ring", "checkOut", "main:interpreted")]
    assert {frame["file"] for frame in own_frames(crashed)} == {"shop/Till.java"}
    assert report["signature"]["title"] == "null-dereference in Java_shop_Till_poke"
    assert {frame["trust"] for frame in crashed["frames"]} <= {"context", "cfi", "signal-frame"}
    assert not inferred(crashed["frames"])
    assert not {"runtime-unread", "runtime-frames-cut"} & set(warning_codes(report))

    (idler,) = [thread for thread in report["threads"][1:] if own(thread)]
    assert own(idler) == at("idle", "lambda$main$0:idler")
    assert [name for name in names(idler) if name in ("java.lang.Object.wait", "shop.Till$$Lambda.run")][-2:] == \
        ["java.lang.Object.wait", "shop.Till$$Lambda.run"]


def check_compiled(report):
    frames = own_frames(report["threads"][0])
    assert own(report["threads"][0]) == [POKE, *at("store", "ring", "checkOut", "main:compiled")]
    assert [bool(frame.get("inlined")) for frame in frames] == [False, True, True, False, False]
    assert not inferred(frames)


def test_inlined_calls_have_one_signature_from_both_compilers_and_the_interpreter(crash, compiled_core):
    reports = [analyze(compiled_core), analyze(crash("compiled", C1))]
    for report in reports:
        check_compiled(report)
    assert len({report["signature"]["hash"] for report in [*reports, analyze(crash("compiled", "-Xint"))]}) == 1


def test_a_fault_in_compiled_code_is_inferred_and_its_callers_are_not(crash):
    core = crash("fault", C2)
    assert b"// load" in inquest(core, "--search", PROGRAMS).stdout
    report = analyze(core)
    assert [name for name, _ in own(report["threads"][0])] == ["shop.Till.load", "shop.Till.total", "shop.Till.main"]
    assert own(report["threads"][0])[1:] == at("total", "main:fault")
    assert inferred(own_frames(report["threads"][0])) == ["shop.Till.load", "shop.Till.total"]
    assert report["signature"]["title"] == "null-dereference in shop.Till.load"


def test_a_fault_in_a_stub_that_compiled_code_called(crash):
    report = analyze(crash("stub", C2))
    assert own(report["threads"][0]) == at("copy", "main:stub")
    assert report["signature"]["title"] == "null-dereference in shop.Till.copy"


def test_a_deoptimized_frame(crash):
    crashed = analyze(crash("deoptimized", C2))["threads"][0]
    assert own(crashed) == [POKE, *at("restock", "reprice", "main:deoptimized")]
    assert names(crashed)[names(crashed).index("shop.Till.reprice") + 1] == "nmethod"
    assert not inferred(crashed["frames"])


def test_java_calls_c_calls_java_even_when_the_library_is_gone(crash, built):
    library = Path(shutil.copy(built / "libtill.so", ".")).resolve()
    core = crash("callback", library=library)
    expected = [POKE, *at("store", "ring"), ("shop.Till.callBack", None), *at("main:callback")]
    crashed = analyze(core)["threads"][0]
    assert own(crashed) == expected
    assert [name for name in names(crashed) if name.endswith(("callBack", ".ring"))] == \
        ["shop.Till.ring", "Java_shop_Till_callBack", "shop.Till.callBack"]
    library.unlink()
    assert own(analyze(core, "--no-cache")["threads"][0]) == expected


def test_generated_names_have_no_numbers(crash):
    report = analyze(crash("generated"))
    crashed = report["threads"][0]
    functions = [name for name, _ in own(crashed)]
    assert functions[:2] + functions[3:] == ["shop.Till.poke", "shop.Till$Proxy2.accept", "shop.Till.pass",
                                             "shop.Till.main"]
    assert re.fullmatch(r"shop\.Till\.lambda\$main\$\d", functions[2])
    assert "shop.Till$$Lambda.invoke" in names(crashed)
    assert any(name.endswith(".$Proxy.accept") for name in names(crashed))
    assert analyze(crash("lambda"))["signature"]["frames"] == \
        ["Java_shop_Till_poke", "shop.Till.poke", "shop.Till.lambda$main"]


def test_a_lambdas_number_counts_only_where_it_crashed(crash):
    report = json.dumps(analyze(crash("lambda")))
    Path("one.json").write_text(report)
    Path("other.json").write_text(report.replace("lambda$main$", "lambda$main$1"))
    Path("rules").write_text("skip function *poke\n")

    def hashes(*options):
        return {analyze(path, *options)["signature"]["hash"] for path in ("one.json", "other.json")}
    assert (len(hashes()), len(hashes("--rules", "rules"))) == (1, 2)


def test_both_ends_of_a_deep_recursion(crash):
    frames = own(analyze(crash("deep", "-Xint"))["threads"][0])
    assert frames[:3] + frames[-2:] == [POKE, *at("descend:bottom", "descend", "descend", "main:deep")]


def test_heap_exhaustion_with_and_without_symbols(crash):
    core = crash("heap", ON_EXHAUSTION)
    full = analyze(core)
    for report in full, analyze(core, *with_stripped_vm(full)):
        assert report["crash"]["message"] == "OutOfMemory encountered: Java heap space"
        assert report["signature"]["title"] == "out-of-memory in shop.Till.hoard"
        assert report["signature"]["hash"] == full["signature"]["hash"]
        assert own(report["threads"][0]) == at("hoard", "main:heap")


def test_a_fatal_error_of_the_vm(crash):
    if java_version() == 8:
        pytest.skip("Java 8 cannot be made to abort on an exception")
    report = analyze(crash("exception", "-XX:+UnlockDiagnosticVMOptions",
                           "-XX:AbortVMOnException=java.lang.ArithmeticException"))
    assert report["crash"]["cause"] == "abort"
    assert re.fullmatch(r"fatal error: Saw java.lang.ArithmeticException.*", report["crash"]["message"])
    assert re.search(r"exceptions\.cpp:\d+$", report["crash"]["location"])
    assert own(report["threads"][0]) == at("main:exception")


def test_a_failed_check_in_a_thread_of_the_vm(crash):
    report = analyze(crash("corrupt", "-XX:+UnlockDiagnosticVMOptions", "-XX:+VerifyBeforeGC"))
    assert report["crash"]["cause"] == "assertion"
    assert re.match(r"guarantee\(.*is_oop.*\) failed: ", report["crash"]["message"])
    assert not own(report["threads"][0])
    assert re.match(r"assertion in \S*[Vv]erify", report["signature"]["title"]), report["signature"]


def test_a_fatal_error_of_native_code(crash):
    report = analyze(crash("fatal"))
    assert report["crash"]["message"] == "the drawer is stuck"
    assert report["signature"]["title"] == "abort in Java_shop_Till_giveUp"


# Under CI a skip is a failure, and Debian 12's Java has no virtual threads.
if shutil.which(JAVA_NAME) and java_version() >= 21:
    def test_a_virtual_thread_that_has_resumed_is_said_to_lack_frames(crash):
        report = analyze(crash("virtual"))
        assert own(report["threads"][0]) == [POKE, *at("nap")]
        assert "runtime-frames-cut" in warning_codes(report)


def test_slim_and_piped_cores_give_the_same_frames(compiled_core):
    inquest("slim", compiled_core, "-o", "slim")
    live.run("zstd", "-q1", compiled_core, "-o", "packed")
    plain = analyze(compiled_core)
    assert analyze("slim")["threads"] == plain["threads"]
    assert analyze("-", input=Path("packed").read_bytes())["threads"] == plain["threads"]


def test_the_text_hides_the_vm(compiled_core):
    text = inquest("analyze", compiled_core, "--values").stdout.decode()
    assert re.search(rf"shop\.Till\.store +shop/Till\.java:{LINES['store']} +\(java\)", text)
    assert "JavaCalls::call_helper" not in text


def test_an_untested_version_gives_a_warning_and_no_java_frames(compiled_core):
    inquest("slim", compiled_core, "-o", "slim")
    found = inquest("lookup", "slim", "_ZN19Abstract_VM_Version17_vm_major_versionE").stdout.decode()
    with Elf("slim") as core:
        core.write(int(re.search(r"0x\w+", found)[0], 16), bytes([99]))
    report = analyze("slim")
    assert "runtime-unread" in warning_codes(report)
    assert report["signature"]["only_runtime_frames"]
    assert not any(own(thread) for thread in report["threads"])


def test_damaged_memory_is_survived(compiled_core):
    """A slim core has little but what the reader uses, so random damage is likely to strike that."""
    inquest("slim", compiled_core, "-o", "slim")
    sound = Path("slim").read_bytes()
    words = [offset for offset in range(len(sound) // 8, len(sound) - 8, 8) if any(sound[offset:offset + 8])]
    for seed in range(12):
        chance, damaged = random.Random(seed), bytearray(sound)
        for offset in chance.sample(words, 400):
            other = chance.choice(words)
            damaged[offset:offset + 8] = chance.choice([sound[other:other + 8], chance.randbytes(8)])
        Path("damaged").write_bytes(damaged)
        assert inquest("analyze", "--json", "damaged", status=None, timeout=20).returncode in (0, 1)


def test_source_is_found_by_its_package_unless_two_files_fit(compiled_core):
    def has_source():
        return bool(re.search(r"^ +> +\d+ \|.*// \w+$", inquest(compiled_core).stdout.decode(), re.MULTILINE))

    shutil.copytree(SOURCE.parent, "till/src/main/java/shop")
    assert has_source()
    shutil.copytree(SOURCE.parent, "old/src/shop")
    assert not has_source()
