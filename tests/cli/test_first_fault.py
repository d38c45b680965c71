"""The first fault, where its handler has returned or has left the ending to another thread."""
import json
import platform
from pathlib import Path

import pytest
from support import live
from support.bugs import needs_kernel_cores
from support.program import PROGRAMS, analyze, inquest, names

pytestmark = [needs_kernel_cores, pytest.mark.usefixtures("small_stacks")]
x86_only = pytest.mark.skipif(platform.machine() != "x86_64", reason="other processors do not trap on floats")


@pytest.fixture(scope="module")
def handlers(tmp_path_factory):
    return live.build(PROGRAMS / "handlers.c", tmp_path_factory.mktemp("handlers") / "handlers",
                      "-D_GNU_SOURCE", "-g", "-pthread", "-lm")


@pytest.mark.parametrize("bug, title", [
    ("null", "null-dereference in misbehave"),
    ("overflow", "stack-overflow in descend"),
    pytest.param("float", "arithmetic-error in misbehave", marks=x86_only),
])
@pytest.mark.parametrize("handler", ["return", "return-on-own-stack"])
def test_a_handler_that_raised_the_signal_and_returned(handlers, bug, title, handler):
    core = live.crash(handlers, bug, handler, "-")
    report = analyze(core)
    inquest("slim", core, "-o", "slim")
    assert analyze("slim")["crash"] == report["crash"]
    assert report["signature"]["title"] == title
    crash = report["crash"]
    assert (crash["code"], crash["first_fault"]["signal"]) == ("SI_TKILL", crash["signal"])
    assert not {"handler_depth", "ending_thread"} & crash.keys()


def test_a_faults_signal_from_another_thread_is_no_fault(handlers):
    crash = analyze(live.crash(handlers, "none", "wait", "-"))["crash"]
    assert crash["cause"] == "raised-signal" and "first_fault" not in crash


@pytest.mark.parametrize("bug, handler, ending, title", [
    ("null", "wait", "abort", "null-dereference in misbehave"),
    ("null", "spin", "raise", "null-dereference in misbehave"),
    ("overflow", "wait", "abort", "stack-overflow in descend"),
    ("assert", "wait", "abort", "assertion in misbehave"),
    ("protected", "wait", "raise", "bad-address in misbehave"),
])
def test_a_handler_that_woke_a_reporter(handlers, bug, handler, ending, title):
    report = analyze(live.crash(handlers, bug, handler, ending))
    crashed, reporter = report["threads"]
    assert report["signature"]["title"] == title
    assert (crashed["crashed"], reporter["crashed"]) == (True, False)
    assert report["crash"]["ending_thread"] == reporter["tid"] and "report" in names(reporter)
    assert f"while its handler ran, thread {reporter['tid']} got the fatal signal" in inquest("core").stdout.decode()


@pytest.mark.parametrize("bug, handler, ending, title", [
    pytest.param("harmless", "wait", "abort", "abort in report", id="a harmless signal"),
    pytest.param("protected", "wait", "abort", "abort in report", id="a pager at work"),
    pytest.param("null", "spin", "abort", "abort in report", id="a runtime mending a fault"),
    pytest.param("null", "wait", "assert", "assertion in report", id="a failure with a reason of its own"),
])
def test_a_thread_that_is_merely_in_a_handler(handlers, bug, handler, ending, title):
    report = analyze(live.crash(handlers, bug, handler, ending))
    assert report["signature"]["title"] == title
    assert not {"first_fault", "ending_thread"} & report["crash"].keys()


def test_threads_have_their_names_under_run(handlers):
    summary = json.loads(inquest("run", "--json", handlers, "null", "wait", "abort", status=134).stdout)
    report = summary["groups"][0]["example"]
    assert [thread["name"] for thread in report["threads"]] == ["handlers", "reporter"]
    Path("report.json").write_text(json.dumps(report))
    lines = inquest("report.json").stdout.decode().splitlines()
    crashed, reporter = (thread["tid"] for thread in report["threads"])
    assert [line for line in lines if line.startswith("Thread")] == [
        f"Thread {crashed} (crashed)", f"Thread {reporter} (reporter)"]
