"""inquest handle, started as the kernel starts it. A live process stands in for the dying one."""
import fcntl
import json
import os
import struct
import subprocess
from contextlib import contextmanager

import pytest
from support import live, recorded
from support.hook import START, USER, as_root, build_failing, totals
from support.program import INQUEST, SANITIZED, analyze, check_report, inquest, names, warning_codes

CORE = recorded.Recorded("x86_64", "null-call").core_bytes()
# More than a pipe holds, so the writer is still there when the handler looks, as the kernel is.
PADDING = bytes(200_000)
NOTE_NAME_SIZE, PRSTATUS_PID = 8, 32


def arguments(host, pid=None, uid=os.geteuid(), dumpable=1, time=START, pidfd=""):
    return ["handle", *map(str, [pid or os.getpid(), uid, uid, 11, time, dumpable]), f"--pidfd={pidfd}", *host.options]


def handle(host, core=CORE, status=0, pass_fds=(), **facts):
    return inquest(*arguments(host, **facts), input=core + PADDING, status=status, pass_fds=pass_fds)


@contextmanager
def running(*command):
    with subprocess.Popen([*command, "stay"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"running\n"
        yield process


def test_with_no_standard_output_or_error(host):
    # An ordinary user cannot write to the kernel's log, which a test should leave alone.
    host.folder.chmod(0o777)
    for name in ["inquest-handle", "inquest-examine"]:
        (host.folder / name).write_bytes(INQUEST.with_name(name).read_bytes())
        (host.folder / name).chmod(0o755)
    subprocess.run([host.folder / "inquest-handle", *arguments(host)[1:]], input=CORE + PADDING, check=True,
                   user=USER if os.geteuid() == 0 else None, preexec_fn=lambda: os.closerange(1, 3))
    [report] = host.stored()
    assert check_report(report)["crash"]["cause"] == "bad-jump" and report["time"] == START
    assert report["host"]["kernel"] == os.uname().release and len(host.spooled()) == 1


def test_what_is_not_dumpable_is_privileged(host):
    handle(host, dumpable=1)
    handle(host, dumpable=2, time=START + 1)
    sent = sorted(host.spooled(), key=lambda report: report["time"])
    assert ["registers" in report["threads"][0] for report in sent] == [True, False]


def test_a_pid_that_may_be_anothers_by_now_is_not_looked_at(host):
    with subprocess.Popen(["true"]) as gone:
        pidfd = os.pidfd_open(gone.pid)
    handle(host, b"junk", pidfd=pidfd, pass_fds=[pidfd], time=START)
    os.close(pidfd)
    reading, writing = os.pipe()
    os.close(writing)
    inquest(*arguments(host, time=START + 1), stdin=reading)
    os.close(reading)
    handle(host, b"junk", time=START + 2)
    seen = [report["process"] for report in sorted(host.stored(), key=lambda report: report["time"])]
    assert [("executable" in process, "privileged" in process) for process in seen] == [
        (False, True), (False, True), (True, False)]


@as_root
@pytest.mark.parametrize("mode, is_named", [(0o755, True), (0o711, False)])
def test_a_deleted_program_is_named_if_its_user_could_read_it(host, mode, is_named):
    program = build_failing(host.folder / "failing", "in_ledger")
    core = live.crash(program, core=host.folder / "core").read_bytes()
    program.chmod(mode)
    with running(program) as process:
        program.unlink()
        if not os.access(next(os.scandir(f"/proc/{process.pid}/map_files")), os.F_OK):
            pytest.skip("root may not follow map_files here")
        handle(host, core, pid=process.pid, uid=USER)
    assert ("in_ledger" in names(host.stored()[0]["threads"][0])) == is_named


@as_root
def test_files_come_from_the_processs_own_mounts(host):
    own_mounts = live.unshared("--mount")
    program = build_failing(host.folder / "failing", "in_box")
    core = live.crash(program, core=host.folder / "core").read_bytes()
    boxed = program.rename(host.folder / "boxed")
    build_failing(program, "in_host")
    with running(*own_mounts, "sh", "-c", 'mount --bind "$0" "$1" && exec "$@"', boxed, program) as process:
        handle(host, core, pid=process.pid)
    assert "in_box" in names(host.stored()[0]["threads"][0])


def test_threads_have_the_names_that_proc_gives(host):
    with running(live.build_unusual(host.folder / "unusual"), "outlive") as process:
        (tid,) = {int(name) for name in os.listdir(f"/proc/{process.pid}/task")} - {process.pid}
        core = bytearray(CORE)
        struct.pack_into("<i", core, CORE.index(b"CORE\0") + NOTE_NAME_SIZE + PRSTATUS_PID, tid)
        handle(host, bytes(core), pid=process.pid)
    assert [(thread["tid"], thread["name"]) for thread in host.stored()[0]["threads"]] == [(tid, "unusual")]


def test_a_process_whose_first_thread_has_exited(host):
    program = live.build_unusual(host.folder / "unusual")
    with running(program, "outlive") as process:
        handle(host, b"junk", pid=process.pid)
    seen = host.stored()[0]["process"]
    assert (seen.get("executable"), seen["name"], "privileged" in seen) == (str(program), "unusual", False)


@as_root
def test_a_process_that_proc_never_answers_for_is_still_reported(host):
    host.configure(analysis_seconds=5)
    os.mkfifo("silent")
    script = f'mount --bind silent /proc/{os.getpid()}/cmdline && exec "$@"'
    done = subprocess.run([*live.unshared("--mount"), "sh", "-c", script, "sh", INQUEST, *arguments(host)],
                          input=CORE + PADDING, capture_output=True, timeout=60, check=True)
    [report] = host.stored()
    assert b"did not answer in 5 s" in done.stderr
    assert report["crash"]["cause"] == "bad-jump" and report["process"]["privileged"]


def test_a_slim_core_is_kept_if_asked_for(host):
    handle(host)
    assert not (host.state / "cores").exists()
    host.configure(cores_mib=1)
    handle(host, time=START + 1)
    [core] = (host.state / "cores").iterdir()
    assert analyze(core, "--search", host.programs)["threads"] == host.stored()[0]["threads"]
    assert core.stat().st_mode & 0o777 == 0o600


def test_a_message_deep_in_a_large_piped_core_is_found(host):
    source = host.folder / "deep.cc"
    source.write_text("#include <cstring>\n#include <stdexcept>\n"
                      "void fill() { for (int i = 0; i < 300; i++) memset(new char[100000], 1, 100000); }\n"
                      'int main() { fill(); std::runtime_error deep("out of stock"); fill(); throw deep; }\n')
    program = live.build(source, host.folder / "deep", compiler="g++")
    handle(host, live.crash(program, core=host.folder / "core").read_bytes())
    assert "out of stock" in host.stored()[0]["crash"]["message"]


def test_handlers_at_once_count_a_storm(host):
    host.configure(reports_per_hour=2, count_seconds=1)
    handlers = [subprocess.Popen([INQUEST, *arguments(host, time=START + number)], stdin=subprocess.PIPE)
                for number in range(10)]
    for handler in handlers:
        with handler.stdin as pipe:
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 4096)
            pipe.write(CORE + PADDING[:8192])
    assert [handler.wait(60) for handler in handlers] == [0] * 10
    assert list(totals(host.stored()).values()) == list(totals(host.spooled()).values()) == [10]


def test_a_core_that_never_ends_is_given_up(host):
    host.configure(analysis_seconds=1)
    reading, writing = os.pipe()
    inquest(*arguments(host), stdin=reading)
    os.close(reading)
    os.close(writing)
    assert "stopped after 1 s" in host.stored()[0]["warnings"][0]["message"]


@pytest.mark.skipif(SANITIZED, reason="a sanitizer has its memory from the start")
def test_an_analysis_past_its_memory_still_leaves_a_report(host):
    host.configure(analysis_mib=1)
    handle(host)
    [report] = host.stored()
    assert warning_codes(report) == ["no-core"] and "memory" in json.dumps(report["warnings"])


def test_a_wrong_setting_does_not_cost_the_crash(host):
    host.configure(cores_mib="lots")
    assert b"line 3: cores_mib" in handle(host, status=1).stderr
    assert len(host.stored()) == len(host.spooled()) == 1


@pytest.mark.parametrize("words, complaint", [
    ("1 0 0 11", b"six numbers"), ("%P 0 0 11 5 1", b"PID takes"), ("1 0 0 11 5 3", b"DUMPABLE takes")])
def test_wrong_operands(words, complaint):
    assert complaint in inquest("handle", *words.split(), status=2).stderr
