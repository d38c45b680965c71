"""A file that kills or hangs the analysis costs that file, and not the report."""
import contextlib
import http.server
import json
import os
import signal
import threading
import time
from pathlib import Path

import pytest
from support import live
from support.packing import compress
from support.program import PROGRAMS, check_report, inquest, names
from support.sample_core import Sample, write


def damaged_files(report):
    return [warning["message"].split(" is damaged")[0] for warning in report["warnings"]
            if warning["code"] == "damaged-file"]


@pytest.fixture
def when_asked(monkeypatch):
    """A debuginfod server that has nothing, but first calls each function in this list with the request."""
    calls = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            for call in calls:
                call(self.path)
            self.send_error(404)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("DEBUGINFOD_URLS", f"http://127.0.0.1:{server.server_port}")
        yield calls
        server.shutdown()


@pytest.mark.parametrize("route", ["plain", "packed", "piped"])
def test_a_program_that_is_truncated_while_it_is_mapped(tmp_path, when_asked, route):
    """The analysis has mapped the program by the time that it asks for its debug file."""
    build_id = "5eed" * 10
    program = live.build(PROGRAMS / "secrets.c", tmp_path / "secrets", "-pthread", "-ldl",
                         f"-Wl,--build-id=0x{build_id}")
    sample = Sample(live.crash(program))
    packed = compress("zstd", sample.data)
    when_asked.append(lambda request: build_id in request and os.truncate(program, 0))

    report = check_report({"plain": sample.quick_report, "packed": lambda: sample.from_file(packed),
                           "piped": lambda: sample.from_pipe(packed)}[route]())

    assert damaged_files(report) == [str(program)]
    assert len(report["threads"]) == 4 and "abort" in " ".join(names(report["threads"][0]))


def child_ticks(parent):
    """The analysing process, and the clock ticks of CPU time that it has used."""
    for status in Path("/proc").glob("[0-9]*/stat"):
        try:
            fields = status.read_bytes().rpartition(b")")[2].split()
        except OSError:
            continue
        if fields and int(fields[1]) == parent:
            return int(status.parent.name), int(fields[11])
    return None, 0


def hurry(process, stop):
    """Signals a stuck analysis, rather than wait. SIGVTALRM is how the guard counts seconds of CPU time."""
    first, due = None, 25
    while process.poll() is None:
        child, ticks = child_ticks(process.pid)
        first = first or child
        if child == first and ticks >= due:
            due = ticks + 2
            with contextlib.suppress(ProcessLookupError):
                os.kill(child, stop)
        time.sleep(0.005)


def analyze_with_stuck_parser(tmp_path, stop):
    """libdw is made to spin. Returns the program, the finished analysis and what it wrote."""
    live.run("gcc", "-shared", "-fPIC", write("stuck.c", b"void dwarf_begin_elf(void) { for (;;); }"), "-o", "stuck.so")
    program = live.build(write("trap.c", b"int main(void) { __builtin_trap(); }"), tmp_path / "trap", "-g", "-static")
    sample = Sample(live.crash(program))
    environment = dict(os.environ, LD_PRELOAD=str(tmp_path / "stuck.so"),
                       ASAN_OPTIONS=os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0")

    with open("output", "w+b") as output, sample.start(stdout=output, stderr=output, env=environment) as process:
        process.stdin.write(sample.data)
        process.stdin.close()
        hurry(process, stop)
    return program, process, Path("output").read_bytes()


@pytest.mark.parametrize("stop", [signal.SIGVTALRM, signal.SIGSEGV], ids=["hang", "crash"])
def test_a_file_that_the_parser_never_finishes(tmp_path, stop):
    program, process, output = analyze_with_stuck_parser(tmp_path, stop)
    report = check_report(json.loads(output))

    assert process.returncode == 0
    assert damaged_files(report) == [str(program)]
    assert report["threads"][0]["frames"][0]["module"] == str(program)


def test_no_file_is_blamed_when_the_kernel_runs_out_of_memory(tmp_path):
    _, process, output = analyze_with_stuck_parser(tmp_path, signal.SIGKILL)

    assert (process.returncode, b"out of memory" in output) == (1, True)


def test_verbose_repeats_nothing_when_the_analysis_restarts(tmp_path, when_asked):
    build_id = "5eed" * 10
    program = live.build(PROGRAMS / "secrets.c", tmp_path / "secrets", "-pthread", "-ldl",
                         f"-Wl,--build-id=0x{build_id}")
    core = live.crash(program)
    when_asked.append(lambda request: build_id in request and os.truncate(program, 0))
    lines = inquest("analyze", core, "--verbose").stderr.decode().splitlines()

    assert len(lines) == len(set(lines))
    assert [line.split(": ", 3)[3] for line in lines if line.startswith(f"inquest: binary of {program}: {program}:")] \
        == ["taken", "refused, as it is damaged: reading it crashed or hung"]
