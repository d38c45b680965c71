"""CPython's frames. TEST_PYTHON names another interpreter than the system's."""
import json
import os
import random
import resource
import shutil
import subprocess
from pathlib import Path

import pytest
from support import live
from support.program import PROGRAMS, analyze, check_report, inquest, names, warning_codes

PYTHON = os.environ.get("TEST_PYTHON", "/usr/bin/python3")
SHOP = PROGRAMS / "python/shop.py"
LINES = {line.rpartition("# ")[2]: number for number, line in enumerate(SHOP.read_text().splitlines(), 1)}
CALLERS = [("<lambda>", LINES["items"]), ("items", LINES["items"]), ("__init__", LINES["__init__"]),
           ("<module>", LINES["top"])]
EXTENSION = """
static __attribute__((noinline)) int field_at(int *header, int index) { return header[index]; }
__attribute__((noinline)) int read_field(int *header) { return field_at(header, 1) + 1; }
int parse_header(int *header) { return read_field(header) + 1; }
int for_each(void (*visit)(void)) { visit(); return 0; }
"""
pytestmark = pytest.mark.usefixtures("small_stacks")


def crash(*arguments, core="core"):
    """Fields that the interpreter leaves unset then hold rubbish, as they do in a program that has run for long."""
    return live.crash(PYTHON, "-S", SHOP, *arguments, core=core, environment={"MALLOC_PERTURB_": "90"})


def own_frames(thread):
    """Before 3.11, a name does not have its class."""
    return [(frame["function"].rpartition(".")[2], frame.get("line"))
            for frame in thread["frames"] if "runtime" in frame and "internal" not in frame]


@pytest.fixture(scope="module")
def core(tmp_path_factory):
    return crash("read_setting", core=tmp_path_factory.mktemp("python") / "core")


@pytest.fixture
def extension():
    Path("extension.c").write_text(EXTENSION)
    return live.build("extension.c", "extension.so", "-g", "-shared", "-fPIC")


def test_each_threads_frames(core):
    report = analyze(core)
    crashed, waiting = report["threads"]

    assert own_frames(crashed) == [("read_setting", LINES["read_setting"]), *CALLERS]
    assert own_frames(waiting) == [("wait", LINES["wait"])]
    assert {frame["file"] for frame in crashed["frames"] if "runtime" in frame} == {str(SHOP)}
    assert any(frame.get("file", "").endswith("/threading.py") and frame["internal"] for frame in waiting["frames"])
    assert report["signature"]["title"] == "null-dereference in read_setting, within getenv"
    assert not any("holds_gil" in thread for thread in report["threads"])


def test_two_bugs_are_two_groups(core):
    cores = core, crash("read_count"), crash("read_setting", core="again")
    summary = json.loads(inquest("batch", "--json", *cores).stdout)
    assert [group["count"] for group in summary["groups"]] == [2, 1]


def test_the_text_has_the_source_and_hides_the_interpreter(core):
    text, whole = (inquest(core, "--search", SHOP.parents[1], *more).stdout.decode() for more in ([], ["--all-frames"]))
    assert f">    {LINES['read_setting']} |     return libc.getenv(None)" in text
    assert "ffi_call" in text and "Py_BytesMain" not in text and "--all-frames" in text
    assert "Py_BytesMain" in whole and "--all-frames" not in whole


def test_a_file_without_the_function_is_not_shown_as_its_source(core):
    report = analyze(core)
    Path("shop.py").write_text("unrelated = 1\n" * 100)
    Path("report.json").write_text(json.dumps(report).replace(str(SHOP), "shop.py"))
    assert b"unrelated" not in inquest("report.json").stdout


def test_packed_and_slim_cores_give_the_same(core):
    inquest("slim", core, "-o", "slim")
    packed = subprocess.check_output(["zstd", "-qc", core])
    assert analyze("slim")["threads"] == analyze("-", input=packed)["threads"] == analyze(core)["threads"]


def test_a_slim_core_keeps_names_that_the_environment_has_too():
    Path("checkout").mkdir()
    Path("checkout/till.py").write_text("import os\ndef payments():\n    os.abort()\ndef run():\n    payments()\n")
    core = live.crash(PYTHON, "-S", "-c", "import till; till.run()", environment={
        "PYTHONPATH": str(Path("checkout").resolve()), "ROLE": "payments", "TOKEN": "zq81-kept-from-all"})
    inquest("slim", core, "-o", "slim")

    assert analyze("slim")["threads"] == analyze(core)["threads"]
    assert b"zq81-kept" not in Path("slim").read_bytes()


def crash_with_faulthandler(script):
    return analyze(live.crash(PYTHON, "-S", "-X", "faulthandler", "-c", script, handled=["SIGBUS"]))["crash"]


def test_faulthandler_does_not_hide_a_truncated_file():
    Path("stock").write_text("1")
    ending = crash_with_faulthandler(f"import mmap, os; file = os.open({os.path.abspath('stock')!r}, os.O_RDWR);"
                                     "view = mmap.mmap(file, 1); os.ftruncate(file, 0); view[0]")
    assert ending["cause"] == "mapped-file-truncated"


def test_a_signal_that_faulthandler_passes_on_is_not_called_the_programs_own():
    ending = crash_with_faulthandler("import os; os.system('kill -ABRT $PPID'); os.read(os.pipe()[0], 1)")
    assert "itself" not in ending["summary"] and "outside" in ending["summary"]
    own = analyze(live.crash(PYTHON, "-S", "-c", "import signal; signal.raise_signal(6)"))["crash"]
    assert own["summary"] == "It sent itself SIGABRT, as abort() does."


def test_a_name_beyond_latin_1_and_the_holder_of_the_gil():
    crashed, waiting = analyze(crash("größe_в_корзине"))["threads"]
    has_gil = "True" in live.run(PYTHON, "-c", "import sys; print(getattr(sys, '_is_gil_enabled', lambda: True)())")
    assert own_frames(crashed)[0] == ("größe_в_корзине", LINES["wide"])
    assert ("holds_gil" in crashed, "holds_gil" in waiting) == (has_gil, False)


@pytest.mark.parametrize("bug, words", [("give_up", "stock is negative"), ("without_thread_state", " thread")])
def test_a_fatal_errors_message(bug, words):
    report = analyze(crash(bug))
    assert words in report["crash"]["message"] and report["signature"]["title"] == f"abort in {bug}"


def test_an_extensions_function_names_the_bug_with_its_python_caller(extension):
    signature = analyze(crash("in_extension", extension))["signature"]
    assert signature["frames"] == ["field_at", "read_field", "in_extension"]


def test_frames_stand_in_order_among_native_ones(extension):
    wanted = ["getenv", "read_setting", "for_each", "through_callback"]
    crashed = analyze(crash("through_callback", extension))["threads"][0]
    assert [name for name in names(crashed) if name in wanted] == wanted


def test_frames_beyond_a_library_that_is_gone(extension):
    core = crash("through_callback", extension)
    extension.unlink()
    crashed = analyze(core)["threads"][0]
    assert own_frames(crashed)[-4:] == CALLERS
    if pairs_by_counting() and crashed["end"] != "outermost":
        assert all(frame.get("order_inferred") for frame in crashed["frames"] if "runtime" in frame)


def pairs_by_counting():
    return "True" in live.run(PYTHON, "-c", "import sys; print(sys.version_info < (3, 10))")


@pytest.mark.parametrize("bug", ["read_setting", "by_rare_operator"])
def test_a_stripped_interpreters_frames_are_in_place_or_marked(bug):
    """A rare operator is in the evaluator's cold part, which has no name once it is stripped."""
    def python_frames():
        return [frame for frame in analyze(core, *options)["threads"][0]["frames"] if "runtime" in frame]

    installed = Path(PYTHON).resolve()
    Path("bin").mkdir()
    Path("lib").symlink_to(installed.parents[1] / "lib")
    python = Path(shutil.copy(installed, "bin")).resolve()
    core = live.crash(python, "-S", SHOP, bug)
    options = "--no-cache", "--executable", python
    whole = python_frames()
    live.run("strip", python)
    stripped = python_frames()
    is_marked = [frame.pop("order_inferred", False) for frame in stripped]

    assert len(whole) >= len(CALLERS) and not any("order_inferred" in frame for frame in whole)
    assert [(frame["function"], frame["line"]) for frame in stripped] == \
        [(frame["function"], frame["line"]) for frame in whole]
    assert all(is_marked) if stripped != whole else bug == "by_rare_operator" or not any(is_marked)
    assert (b"order among the native frames is inferred" in inquest(core, *options).stdout) == any(is_marked)


@pytest.mark.parametrize("bug", ["descend", "descend_through_c"])
def test_a_deep_recursion_keeps_both_ends_and_reads_short(bug):
    resource.setrlimit(resource.RLIMIT_STACK, (2 << 20, resource.getrlimit(resource.RLIMIT_STACK)[1]))
    core = crash(bug)
    frames = own_frames(analyze(core)["threads"][0])
    assert [name for name, _ in frames[:2]] == ["read_setting", bug] and frames[-4:] == CALLERS
    assert len(inquest(core).stdout.splitlines()) < 80


def test_a_live_process_and_run():
    with subprocess.Popen([PYTHON, "-S", SHOP, "stay"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"running\n"
        report = check_report(json.loads(inquest("--json", "--pid", process.pid).stdout))
    assert own_frames(report["threads"][0])[-4:] == CALLERS
    summary = json.loads(inquest("run", "--json", PYTHON, "-S", SHOP, "read_setting", status=139).stdout)
    assert summary["groups"][0]["signature"]["frames"][0] == "read_setting"


def test_an_interpreter_that_cannot_be_read_gets_a_warning(core):
    executable = analyze(core)["process"]["executable"]
    shutil.copy(executable, "python")
    Path("python").write_bytes(Path("python").read_bytes().replace(b"\0_PyRuntime\0", b"\0_PyRuntimf\0"))
    report = analyze(core, "--executable", "python")
    assert "runtime-unread" in warning_codes(report) and report["signature"]["only_runtime_frames"]
    assert not any("runtime" in frame for thread in report["threads"] for frame in thread["frames"])


def test_a_program_that_is_only_called_python():
    Path("p.c").write_text("int coil(int *p) { return *p; } int main(void) { return coil(0); }")
    report = analyze(live.crash(live.build("p.c", "python3", "-g")))
    assert report["signature"]["title"] == "null-dereference in coil" and not report["warnings"]


@pytest.mark.parametrize("seed", range(4))
def test_damaged_memory_costs_frames_and_not_the_report(core, seed):
    inquest("slim", core, "-o", "slim")
    chance, data = random.Random(seed), bytearray(Path("slim").read_bytes())
    words = range(len(data) // 4 // 8 * 8, len(data) - 8, 8)
    for at, source in zip(chance.sample(words, len(words) // 20), chance.sample(words, len(words) // 20)):
        data[at:at + 8] = data[source:source + 8]
    Path("slim").write_bytes(data)
    assert analyze("slim")["crash"]["signal"] == "SIGSEGV"


def test_a_stored_report_that_gains_names_is_as_the_cores():
    """Were an inlined call not marked as the interpreter's, it would name every bug that passes through it."""
    Path("interpreter.c").write_text("""
        static inline __attribute__((always_inline)) int count_of(int *object) { return object[2]; }
        __attribute__((noinline)) int size_of(int *object) { return count_of(object) + 1; }
        int parse_header(int *object) { return size_of(object) + 1; }""")
    Path("files").mkdir()
    whole = live.build("interpreter.c", "files/libffi_own.so", "-g", "-shared", "-fPIC", "-Wl,--build-id")
    live.run("strip", whole, "-o", whole.name)
    core = crash("in_extension", Path(whole.name).resolve())
    Path("report.json").write_text(json.dumps(analyze(core, "--no-cache")))
    named, expected = (analyze(source, "--search", "files") for source in ("report.json", core))

    assert named["signature"]["title"] == "null-dereference in in_extension, within count_of"
    assert named["signature"] == expected["signature"] and named["threads"] == expected["threads"]
