"""The test that crashed, under each runner and from cores, and googletest's death tests."""
import gzip
import os
import shutil
import sys
from pathlib import Path

import pytest
from support import live
from support.batching import batch
from support.program import BUILD, analyze, inquest
from support.running import run_plainly
from support.suites import SOURCES, crashes_and_tests, expected, script

GO = os.environ.get("TEST_GO", "go")
RUST_MODULE = "cart_of_the_shop::"


@pytest.fixture(autouse=True)
def helper(crasher, monkeypatch, private_environment):
    """What the suites start: a script, so that the process which crashes is a grandchild."""
    monkeypatch.setenv("HELPER", str(script("helper", f"{crasher} 2>/dev/null; exit 1")))


@pytest.fixture(scope="module")
def googletest(tmp_path_factory):
    folder, flags = tmp_path_factory.mktemp("googletest"), live.package_flags("gtest_main")
    code = live.build(SOURCES / "cart_test.cc", folder / "cart_test.o", "-c", "-w", compiler="g++")
    live.build(code, folder / "sanitized", "-fsanitize=address", *flags, compiler="g++")
    return live.build(code, folder / "cart_test", *flags, compiler="g++")


def only(pattern):
    return f"--gtest_filter=Cart.Passes:{pattern}"


def test_googletest(googletest):
    """One function has them all, so that only one of the suite's workers compiles the program."""
    names = ["Cart.CrashesInAThreadAndHasALongName", "Cart.Forks", "Cart.Refund", "Cart.StartsAHelper",
             "Shelf.Fixture", "Small/Sizes.Fit/1", "Typed/1.Width"]
    each = script("each", "\n".join(f"{googletest} {only(name)}" for name in names))
    assert crashes_and_tests(each) == (len(names), names)

    os.mkfifo("ready")
    assert crashes_and_tests(googletest, only("Between.*")) == (1, [])
    assert crashes_and_tests(googletest, only("Leftover.*")) == (1, [])

    live.run("strip", "-o", "stripped", googletest)
    assert crashes_and_tests("./stripped", only("Small/*")) == (1, ["Small/Sizes.Fit/1"])

    core = live.crash(googletest, only("Typed*"), environment={"GTEST_FILTER": "Typed/1.Width"})
    Path("core.gz").write_bytes(gzip.compress(core.read_bytes(), 1))
    inquest("slim", core, "-o", "slim")
    assert [analyze(each)["test"] for each in [core, "core.gz", "slim"]] == ["Typed/1.Width"] * 3
    assert analyze("-", input=core.read_bytes())["test"] == "Typed/1.Width"

    check_under_ctest(googletest)
    for program, style in [(googletest, "fast"), (googletest, "threadsafe"), ("./stripped", "fast"),
                           (googletest.with_name("sanitized"), "fast")]:
        check_death_tests([program, f"--gtest_death_test_style={style}"])


def check_under_ctest(googletest):
    Path("CTestTestfile.cmake").write_text(f'add_test(unit {googletest} "{only("Cart.Refund")}")\n'
                                           f'add_test(suite {googletest} "{only("Between.*")}")\n')
    live.need("ctest")
    assert crashes_and_tests("ctest") == (2, ["Cart.Refund", "suite"])


def check_death_tests(command):
    summary, done = run_plainly(*command, only("*.Dies"))
    assert (done.returncode, summary["groups"]) == (0, [])
    assert expected(summary) == [(2, "death test", "NeedDeathTest.Dies")]
    summary, _ = run_plainly(*command, only("*.DiesThenCrashes"))
    assert [group["tests"] for group in summary["groups"]] == [["NeedDeathTest.DiesThenCrashes"]]
    assert expected(summary) == [(1, "death test", "NeedDeathTest.DiesThenCrashes")]


def test_ctest_tells_apart_equal_commands_in_parallel(crasher):
    live.need("ctest")
    lines = [f"add_test(same_{n} {crasher})" for n in range(6)]
    lines += [f"set_tests_properties(same_{n} PROPERTIES ENVIRONMENT PASS=1)" for n in (0, 2, 5)]
    lines += ['add_test("behind a script, with a long name" ./helper)', f'add_test(replaced sh -c "exec {crasher}")',
              f'add_test(orphan sh -c "(while [ -e /proc/$$ ]; do sleep 0.01; done; {crasher}) &")']
    Path("CTestTestfile.cmake").write_text("\n".join(lines))
    names = ["behind a script, with a long name", "replaced", "same_1", "same_3", "same_4"]
    assert crashes_and_tests("sh", "-c", f"ctest -j4 -E orphan; {crasher}") == (6, names)
    # The pipe keeps the command going until the orphan has ended.
    assert crashes_and_tests("sh", "-c", "ctest -R orphan 9>&1 | cat")[1] == ["orphan"]


def test_meson(crasher):
    Path("meson.build").write_text(f"""project('shop')
crasher = find_program('{crasher}')
test('plain', crasher)
test('with argument', crasher, args: ['a'])
test('replaced', find_program('{script("replaces", f"exec {crasher} a")}'))
test('script', find_program('helper'))
test('passes', crasher, args: ['b'], env: ['PASS=1'])
test('by environment', crasher, args: ['b'], env: ['OTHER=1'])
test('twin 1', crasher, args: ['c'])
test('twin 2', crasher, args: ['c'])
""")
    live.run("meson", "setup", "build")
    assert crashes_and_tests("meson", "test", "-C", "build", "--no-rebuild", "--num-processes=4") == (
        7, ["by environment", "plain", "replaced", "script", "with argument"])


PYTEST = [sys.executable, "-B", "-m", "pytest", "-p", "no:cacheprovider"]
PYTHON_TESTS = """import ctypes, os, subprocess, pytest
HELPER = os.environ.get("HELPER")
@pytest.fixture(scope="session")
def server(): return subprocess.Popen(["sh", "-c", f"read line; {HELPER}"], stdin=subprocess.PIPE)
@pytest.fixture
def tool(): subprocess.run(HELPER)
def test_starts_server(server): pass
def test_stops_server(server): server.communicate()
def test_fixture(tool): pass
def test_child(): subprocess.run(HELPER)
def test_bare_child(): subprocess.run(HELPER, env={})
@pytest.mark.parametrize("address", [0])
def test_own(address): ctypes.string_at(address)
"""


def test_pytest_with_workers():
    Path("test_shop.py").write_text(PYTHON_TESTS)
    assert crashes_and_tests(*PYTEST, "-n1", "--max-worker-restart=0") == (5, [
        f"test_shop.py::test_{name}" for name in ["bare_child", "child", "fixture", "own[0]"]])


def test_pytest_from_cores(crasher):
    Path("test_shop.py").write_text(PYTHON_TESTS)
    core = live.crash(*PYTEST, "-p", "no:faulthandler", Path("test_shop.py").resolve(), "-k", "own")
    inquest("slim", core, "-o", "slim")
    assert analyze(core)["test"] == analyze("slim")["test"] == "test_shop.py::test_own[0]"
    assert analyze(core)["signature"]["frames"] == ["test_own"], "pytest's own frames are no part of a bug"
    for stage, name in [("call", "t.py::test_a"), ("setup", None)]:
        core = live.crash(crasher, environment={"PYTEST_CURRENT_TEST": f"t.py::test_a ({stage})"})
        assert analyze(core).get("test") == name


def test_the_test_that_runs_inquest_is_not_the_commands(crasher):
    os.environ["PYTEST_CURRENT_TEST"] = "outer.py::test_ci (call)"  # pytest sets it anew for the next stage
    assert crashes_and_tests(sys.executable, "-c", f"import subprocess; subprocess.run('{crasher}')") == (1, [])


@pytest.mark.parametrize("compiler", sorted({shutil.which("rustc") or "rustc",
                                             shutil.which("rustc", path="/usr/bin") or "rustc"}))
def test_rust(compiler):
    Path("deps").mkdir()
    program = live.build(SOURCES / "cart.rs", "deps/cart-0123456789abcdef", "--test", compiler=compiler)
    each = script("each", "\n".join(f"{program} --test-threads={arguments}" for arguments in [
        "2 pair", "1 alone", "2 in_thread", "2 helper", "2 unsure pair_waits"]))
    assert crashes_and_tests(each) == (5, [RUST_MODULE + name for name in ["alone", "helper", "in_thread",
                                                                           "pair_crashes"]])
    core = live.crash(shutil.copy(program, Path("renamed").resolve()), "--test-threads=2", "pair")
    assert analyze(core)["test"] == RUST_MODULE + "pair_crashes"


def test_go(monkeypatch):
    program = Path("cart.test").resolve()
    live.run(GO, "test", "-c", "-vet=off", "-ldflags=-s -w", "-o", program, cwd=SOURCES / "go", env=os.environ | {
        "GOCACHE": str(BUILD / "go-cache"), "GOTOOLCHAIN": "local", "GOPROXY": "off", "CGO_ENABLED": "0"})
    monkeypatch.setenv("GOTRACEBACK", "crash")
    each = script("each", "\n".join(f"{program} -test.parallel=2 -test.timeout=1h -test.run={name}"
                                    for name in ["Refund", "Goroutine", "Pair", "Leftover", "Helper"]))
    assert crashes_and_tests(each) == (5, ["TestGoroutine/starts", "TestHelper/sub", "TestPairCrashes",
                                           "TestRefund/empty_cart"])
    live.crash(program, "-test.run=Refund", environment={"GOTRACEBACK": "crash"},
               handled=["SIGSEGV", "SIGURG", "SIGQUIT"])
    assert batch("core")["groups"][0]["tests"] == ["TestRefund/empty_cart"]
