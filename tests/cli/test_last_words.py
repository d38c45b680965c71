"""The cause, the detail and the message that each well-known library leaves, and what only looks like them."""
import re
import subprocess
from pathlib import Path

import pytest
from support import live
from support.bugs import needs_kernel_cores
from support.program import PROGRAMS, analyze, inquest

pytestmark = [pytest.mark.usefixtures("small_stacks"), needs_kernel_cores]

SOURCES = PROGRAMS / "last_words"
SILENT = ("abort", None, None)


class Like:
    """Equals a text that matches the pattern, in which `…` stands for anything."""

    def __init__(self, pattern):
        self.pattern = pattern

    def __eq__(self, text):
        return bool(text) and bool(re.fullmatch(".*".join(map(re.escape, self.pattern.split("…"))), text, re.DOTALL))

    def __repr__(self):
        return f"Like({self.pattern!r})"


def has_package(package):
    return subprocess.run(["pkg-config", "--exists", package], check=False).returncode == 0


def library_flag(name):
    if "/" not in live.run("gcc", f"-print-file-name={name}"):
        live.lacking(name)
    return f"-l:{name}"


def build(source, *flags, compiler="g++"):
    return live.build(SOURCES / source, "program", "-w", *flags, compiler=compiler)


def verdict_of(core, *options):
    crash = analyze(core, *options)["crash"]
    return crash["cause"], crash.get("detail"), crash.get("message")


def check(program, expected, *arguments, **environment):
    assert {bug: verdict_of(live.crash(program, bug, *arguments, environment=environment))
            for bug in expected} == expected


def check_slim(program, bug):
    core = live.crash(program, bug)
    inquest("slim", core, "-o", "slim")

    assert verdict_of("slim") == verdict_of(core) != SILENT


def location(program, bug):
    return Path(analyze(live.crash(program, bug))["crash"]["location"]).name


def place_of(source, text):
    lines = (SOURCES / source).read_text().splitlines()
    return f"{source}:{1 + next(i for i, line in enumerate(lines) if text in line)}"


GLOG = {
    "check": ("assertion", "three > 5 && three != ']'",
              Like("logging.cc:…] Check failed: three > 5 && three != ']' shard 3")),
    "check_bare": ("assertion", "three > 5", Like("logging.cc:…] Check failed: three > 5")),
    "check_equal": ("assertion", "three + 1 == 7", Like("…] Check failed: three + 1 == 7 (4 vs. 7) shard count")),
    "check_strings": ("assertion", 'three ? "a (b" : "" == "c"', Like("… (a (b vs. c)")),
    "check_errno": ("assertion", "three < 0", Like("… three < 0 open: No such file or directory [2]")),
    "check_not_null": ("assertion", "name", Like("…] Check failed: 'name' Must be non …")),
    "fatal": ("abort", None, Like("logging.cc:…] disk 3 is gone\nfor good")),
    "fatal_long": ("abort", None, Like(f"…] {'x' * 1000} end")),
    "beside_logger": ("abort", "this thread", Like("logging.cc:…] this thread")),
    "raw": ("abort", None, Like("logging.cc:…] RAW: page 3 is lost")),
    "raw_check": ("assertion", "three == 4", Like("…] RAW: Check three == 4 failed: no pages")),
    "error_then_abort": SILENT,
    "fail_directly": SILENT,
}


def test_glog():
    flags = live.package_flags("libglog")
    code = live.build(SOURCES / "logging.cc", "logging.o", "-c", "-O2", "-w", *flags, compiler="g++")
    program = live.build(code, "shared", *flags, compiler="g++")
    stripped = live.build(code, "stripped", "-s", "-l:libglog.a", "-lgflags", "-lunwind", compiler="g++")
    place = place_of("logging.cc", "CHECK_EQ")

    check(program, GLOG)
    check(program, {"check": GLOG["check"]}, "with glog's signal handler")
    check(program, {"fatal": ("abort", None, "disk 3 is gone\nfor good")}, GLOG_log_prefix="0")
    check(stripped, {"check_equal": ("assertion", place, GLOG["check_equal"][2]),
                     "error_then_abort": SILENT, "fail_directly": SILENT})
    check_slim(program, "check")
    assert location(program, "check_equal") == place


def test_abseil():
    program = build("abseil.cc", *live.package_flags("absl_statusor"))

    check(program, {
        "raw": ("abort", None, Like("[…abseil.cc : …] RAW: page 3 is lost")),
        "raw_check": ("assertion", "three == 4", Like("…] RAW: Check three == 4 failed: no pages")),
        "bad_value": ("uncaught-exception", "Bad StatusOr access", "Bad StatusOr access: NOT_FOUND: no such user"),
        "bad_dereference": ("assertion", None, Like("… instead of handling error NOT_FOUND: no such user")),
        "error_then_abort": SILENT,
    })
    assert location(program, "raw_check") == place_of("abseil.cc", "ABSL_RAW_CHECK")
    if has_package("absl_check"):  # Debian 12's abseil is older than CHECK and LOG
        program = build("logging.cc", "-DABSEIL", *live.package_flags("absl_check"), *live.package_flags("absl_log"))
        check(program, {bug: GLOG[bug] for bug in ["check", "check_equal", "fatal", "error_then_abort"]})


GLIB_LOGS = {
    "fatal": ("abort", None, "cannot open db 3"),
    "fatal_short": ("abort", None, "3"),
    "warning": ("abort", None, "disk 3 is slow"),
    "own_handler": ("abort", None, "cannot open db 0.5"),
    "beside_logger": ("abort", "this thread", "this thread"),
    "warning_then_abort": SILENT,
    "warning_then_trap": ("trap", None, None),
}


def test_glib():
    program = build("glib.cc", "-O2", *live.package_flags("glib-2.0"))

    check(program, GLIB_LOGS | {
        "plain": ("assertion", "three == 4", Like("Shop:ERROR:…glib.cc:…: assertion failed: (three == 4)")),
        "numbers": ("assertion", "three + 1 == (5)", Like("…: assertion failed (three + 1 == (5)): (4 == 5)")),
        "strings": ("assertion", 'name == "c"', Like('…: ("a): (b" == "c")')),
        "truth": ("assertion", "three == 4", Like("…: 'three == 4' should be TRUE")),
        "unreached": ("assertion", "code should not be reached", Like("…: code should not be reached")),
        "no_error": ("assertion", "error == NULL", Like("…(error == NULL): no file 3 (g-file-error-quark, 4)")),
        "critical": ("assertion", "three == 4", Like("…: assertion 'three == 4' failed")),
        "no_memory": ("abort", None, Like("…: failed to allocate … bytes")),
        "handler_aborts": ("abort", None, "disk 3 is slow"),
    })
    check_slim(program, "fatal")
    assert location(program, "plain") == place_of("glib.cc", "g_assert(")


def test_glib_structured_logs():
    check(build("glib.cc", "-DSTRUCTURED", *live.package_flags("glib-2.0")), GLIB_LOGS)


def test_qt():
    program = build("qt.cc", "-O2", "-s", "-fPIC", *live.package_flags("Qt5Core"))

    check(program, {
        "plain": ("assertion", "three == 7", Like('ASSERT: "three == 7" in file …qt.cc, line …')),
        "explained": ("assertion", "no room", Like('ASSERT failure in Cart::add: "no room", file …')),
        "fatal": ("abort", None, "no screen 3 in Zürich 🖥"),
        "own_handler": ("abort", None, "no screen 3"),
        "warning_then_abort": SILENT,
    })
    check(program, {"warning": ("abort", None, "disk 3 is slow"), "streamed": ("abort", None, "disk 3 is slow ü€🖥")},
          QT_FATAL_WARNINGS="1")
    check_slim(program, "fatal")
    assert location(program, "plain") == place_of("qt.cc", "Q_ASSERT(")


def test_tcmalloc():
    check(build("allocator.c", library_flag("libtcmalloc_minimal.so.4"), compiler="gcc"), {
        "invalid_free": ("heap-corruption", None, Like("src/tcmalloc.cc:…] Attempt to free invalid pointer 0x…")),
        "invalid_realloc": ("heap-corruption", None, Like("…] Attempt to realloc invalid pointer 0x…")),
        "plain_abort": SILENT,
    })


def test_jemalloc():
    program = build("allocator.c", library_flag("libjemalloc.so.2"), compiler="gcc")

    check(program, {"none": ("abort", None, Like("<jemalloc>: Abort (abort_conf:true) on invalid conf value…"))},
          MALLOC_CONF="abort_conf:true,unknown:1")
    check(program, {"plain_abort": SILENT}, MALLOC_CONF="unknown:1")


def test_libomp():
    check(build("openmp.c", library_flag("libomp.so.5"), compiler="gcc"), {
        "unlock_twice": ("abort", None, Like("OMP: Error #…: omp_unset_lock: …")),
        "warning_then_abort": SILENT,
    }, KMP_CONSISTENCY_CHECK="all")


def test_d():
    check(build("errors.d", compiler="gdc"), {
        "explained": ("assertion", None, "core.exception.AssertError: no room"),
        "bounds": ("uncaught-exception", Like("core.exception.…Error"), Like("core.exception.…Error: …")),
        "thrown": ("uncaught-exception", "object.Exception", "object.Exception: disk is gone"),
        "caught_then_abort": SILENT,
    }, "--DRT-trapExceptions=0")


REQUIRED = '(unsigned int)three < 2 && "no room left"'
OWN_FATAL = {
    "chain": ("abort", None, "bad index"),
    "formatted": ("abort", None, "page -7 of db: 0x00ff ab  | -100000% x cu 1"),
    "with_float": ("abort", None, "7 took %f s in %s"),
    "one_word": ("assertion", "ready", "ready"),
    "modulo": ("assertion", "n %d == 0", "n %d == 0"),
    "required": ("assertion", REQUIRED, REQUIRED),
    "prose": ("abort", None, "the index (a tree) is lost!"),
    "complained": ("assertion", "three != 3", "three != 3"),
    "printed_earlier": SILENT,
    "printed_then_worked": SILENT,
    "place_only": SILENT,
    "made_at_run_time": SILENT,
    "unused": SILENT,
    "may_return": SILENT,
}
NATIVE = {
    "trapped": (Like("…"), None, "the queue is corrupt"),  # which signal a trap is depends on the processor
    "printed": ("abort", None, "page 7 of db is lost"),
}
NAMED = {
    "redis": ("assertion", "three == 4", "three == 4"),
    "postgresql": ("abort", None, "the root page 3 is lost"),
    "postgresql_overwritten": ("abort", None, "the root page %d is lost"),
    "postgresql_earlier_error": SILENT,
    "zig": ("panic", "integer overflow", "integer overflow"),
}


@pytest.mark.parametrize("compiler, flags, named", [("gcc", "-O0", NAMED), ("gcc", "-O2 -s", {}),
                                                    ("clang", "-O2", NAMED)])
def test_a_fatal_function_of_the_programs_own(compiler, flags, named):
    check(build("own_fatal.c", *flags.split(), compiler=compiler), OWN_FATAL | NATIVE | named)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_check_whose_reporter_the_compiler_has_specialised(compiler):
    conditions = {"low": "three > 4", "high": "three < 2", "once": "three == 0", "ensured": "three == 5"}
    check(build("static_checks.c", "-O2", "-g", compiler=compiler),
          {bug: ("assertion", condition, condition) for bug, condition in conditions.items()})


def test_the_arguments_of_a_function_are_not_those_of_one_inlined_into_it():
    check(build("own_fatal.c", "-O2", "-g", compiler="gcc"), {"inlined": ("assertion", "three < 0", "three < 0")})


@pytest.mark.parametrize("compiler, machine", [("i686-linux-gnu-gcc", "i386"), ("arm-linux-gnueabihf-gcc", "arm")])
def test_a_fatal_function_on_another_architecture(compiler, machine):
    program = build("own_fatal.c", "-O2", "-static", compiler=compiler)

    assert {bug: verdict_of(live.crash_under_qemu(machine, program, bug), "--executable", program)
            for bug in OWN_FATAL} == OWN_FATAL
