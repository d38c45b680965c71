"""inquest watch, on journals that systemd-journal-remote makes."""
import json
import os
import re
import resource
import shutil
import signal
import subprocess

import pytest
from support import live, recorded
from support.collector import Collector, eventually
from support.hook import BOOT, START, USER, as_root, auxv, build_failing, pids, stop
from support.program import INQUEST, SANITIZED, analyze, check_report, inquest, names, warning_codes

NULL_CALL = recorded.Recorded("x86_64", "null-call")
TRACE = b"""Process 101 (shop) of user 0 dumped core.

Stack trace of thread 102:
#0  0x00007f0000001234 n/a (libc.so.6 + 0x1234)
#1  0x0000550000001139 cart_total (shop + 0x1139)
#2  0x0000000000000007 n/a (n/a + 0x0)

Stack trace of thread 101:
#0  0x00007f0000002000 poll (libc.so.6 + 0x2000)
"""
MAPS = b"""550000000000-550000002000 r-xp 0 8:1 7   /opt/shop (deleted)
7f0000001000-7f0000002000 r-xp 0 0:0 0   [anon:jit/code]
"""


def has_names(report):
    return any("function" in frame for frame in report["threads"][0]["frames"])


def test_a_report_is_that_of_analyze_with_its_setting(host):
    host.crash(COREDUMP_UNIT="shop.service", COREDUMP_ENVIRON="KEY=hunter2")
    [report] = host.catch_up()
    direct = analyze(NULL_CALL.packed, "--search", host.programs)
    assert check_report(report)["threads"] == direct["threads"] and has_names(report)
    assert report["signature"] == direct["signature"] and report["id"] != direct["id"]
    assert (report["time"], report["unit"]) == (START + 1, "shop.service")
    assert (report["host"]["name"], report["host"]["boot_id"]) == ("web-1", BOOT)
    assert report["host"]["os"]["id"] and "kernel" not in report["host"] and "container" not in report
    assert host.stored() == [report] and "hunter2" not in json.dumps(report)
    assert "command_line" in report["process"] and "command_line" not in host.spooled()[0]["process"]
    assert not [path for path in host.state.rglob("*") if path.stat().st_mode & 0o077]


def test_another_machines_journal_gets_none_of_this_ones_details(host):
    host.crash(_MACHINE_ID="ab" * 16)
    assert host.catch_up()[0]["host"] == {"name": "web-1", "boot_id": BOOT}


@pytest.mark.parametrize("cgroup, container", [
    (f"/system.slice/docker-{'c' * 64}.scope", {"runtime": "docker", "id": "c" * 64, "host_name": "box"}),
    ("/machine.slice/systemd-nspawn@db.service/payload", {"runtime": "nspawn", "id": "db", "host_name": "box"}),
    ("/system.slice/docker-compose.service", None),
])
def test_containers(host, cgroup, container):
    host.crash(COREDUMP_CGROUP=cgroup, COREDUMP_HOSTNAME="box")
    assert host.catch_up()[0].get("container") == container


def test_a_core_inside_the_journal(host):
    host.crash(None, COREDUMP=NULL_CALL.core_bytes() + bytes(100_000))
    assert has_names(host.catch_up()[0])


def test_with_no_core_the_entry_is_reported(host):
    host.crash(None, MESSAGE=TRACE, COREDUMP_PROC_MAPS=MAPS)
    host.crash(None)
    host.crash(None, COREDUMP_SIGNAL=6)
    host.crash(None, COREDUMP_EXE="/opt/till")
    host.crash().unlink()
    host.crash().write_bytes(b"no core at all")
    reports = list(map(check_report, host.catch_up()))
    thread = reports[0]["threads"][0]
    assert (thread["tid"], names(thread)) == (102, ["??", "cart_total", "??"])
    assert [frame.get("module") for frame in thread["frames"]] == ["libc.so.6", "/opt/shop", None]
    assert [report["crash"]["signal"] for report in reports[:3]] == ["SIGSEGV", "SIGSEGV", "SIGABRT"]
    assert len({report["signature"]["hash"] for report in reports[:4]}) == 4
    assert [warning_codes(report) for report in reports] == [["no-core"]] * 6
    assert "has been removed" in reports[4]["warnings"][0]["message"]
    assert "could not be analysed" in reports[5]["warnings"][0]["message"]
    assert b"/opt/till" in inquest("analyze", "-", input=json.dumps(reports[3]).encode()).stdout


def test_only_genuine_cores_are_read(host):
    def forge(path, **fields):
        host.crash(None, **{"uid": USER, "_UID": USER, "COREDUMP_FILENAME": path} | fields)

    others = host.crash(uid=USER + 1)
    outside = shutil.copy(others, host.folder / f"core.shop.{USER}.{BOOT}.102.1.zst")
    forge(outside)
    forge(host.cores / ".." / outside.name, COREDUMP_PID=102)
    forge(others, COREDUMP_PID=101)
    for make in [lambda path: path.symlink_to(others), os.mkfifo, lambda path: os.link(outside, path)]:
        path = host.crash(uid=USER, _UID=USER)
        path.unlink()
        make(path)
    host.crash(uid=USER, _UID=USER).chmod(0o666)
    host.configure(reports_per_hour=99)
    genuine, *forged = sorted(host.catch_up(), key=lambda report: report["time"])
    assert has_names(genuine) and [warning_codes(report) for report in forged] == [["no-core"]] * 7


@pytest.mark.parametrize("unit", ["systemd-coredump@1-2-0.service", "systemd-coredumpd.service"])
def test_systemd_coredump_is_believed_when_it_logs_as_the_user(host, unit):
    host.crash(uid=USER, _UID=USER, _SYSTEMD_UNIT=unit, COREDUMP_TIMESTAMP=5 * 10**6)
    assert host.catch_up()[0]["time"] == 5


def test_a_user_cannot_speak_for_another(host):
    host.crash(uid=0, _UID=USER)
    host.crash(COREDUMP_PID="many")
    host.crash(uid=0, _UID=USER, _SYSTEMD_UNIT="systemd-coredump@1-2-0.service")
    host.crash(uid=USER + 1, _UID=USER + 1, _SYSTEMD_UNIT="systemd-coredump@1-2-0.service")
    complaints = host.watch().stderr.decode()
    assert f"user {USER} wrote it" in complaints and "names no process" in complaints
    assert pids(host.stored()) == [104] and "privileged" not in host.stored()[0]["process"]
    assert host.watch().stderr == b""


@pytest.fixture
def failing_core(host):
    return live.crash(build_failing(host.folder / "failing", "in_ledger"), core=host.folder / "core")


def test_a_privileged_process_is_uploaded_without_its_memory(host, failing_core):
    signs = [{"COREDUMP_PROC_AUXV": auxv(1)}, {"COREDUMP_PROC_AUXV": auxv(1, "I")}, {"COREDUMP_DUMPABLE": 2},
             {"COREDUMP_PROC_STATUS": b"Name:\tx\nUid:\t7\t0\t0\t0\n"}, {"uid": USER, "_UID": USER},
             {"uid": USER, "COREDUMP_PROC_AUXV": auxv(0, started_as=0)}]
    for fields in signs:
        host.crash(failing_core, **fields)
    host.crash(failing_core, COREDUMP_PROC_AUXV=auxv(0, started_as=USER), COREDUMP_DUMPABLE=1)
    host.configure(with_arguments="yes", reports_per_hour=9)
    host.watch()
    *privileged, ordinary = host.spooled()
    assert all("secret_balance" in report["crash"]["message"] for report in [*host.stored(), ordinary])
    assert ordinary["threads"][0]["registers"] and ordinary["process"]["command_line"]
    assert len(privileged) == len(signs)
    for report in privileged:
        assert "in_ledger" in names(check_report(report)["threads"][0])
        assert not [word for word in ["secret_balance", '"registers"', "command_line"] if word in json.dumps(report)]


def test_a_privileged_process_is_uploaded_without_a_pc_that_is_data(host):
    source = host.folder / "wild.c"
    source.write_text("int main(void) { ((void (*)(void))0x5ec2e700)(); return 1; }")
    core = live.crash(live.build(source, host.folder / "wild", "-g"), core=host.folder / "core")
    host.crash(core, COREDUMP_DUMPABLE=2)
    host.crash(None, MESSAGE=TRACE, COREDUMP_DUMPABLE=2)
    host.watch()
    (wild, logged), (sent_wild, sent_logged) = (
        [[frame["pc"] for frame in report["threads"][0]["frames"]] for report in reports]
        for reports in [host.stored(), host.spooled()])
    assert (wild[0], logged[2]) == ("0x5ec2e700", "0x7")
    assert (sent_wild, sent_logged) == (["0x0", *wild[1:]], [*logged[:2], "0x0"])
    assert "5ec2e700" not in json.dumps(check_report(host.spooled()[0]))


def test_the_stack_that_an_older_systemd_logs_has_no_offsets(host):
    host.crash(None, MESSAGE=re.sub(rb" \+ 0x\w+", b"", TRACE), COREDUMP_PROC_MAPS=MAPS)
    [report] = host.catch_up()
    assert [(frame.get("function"), frame.get("module")) for frame in check_report(report)["threads"][0]["frames"]] == [
        (None, "libc.so.6"), ("cart_total", "/opt/shop"), (None, None)]


def test_a_binary_larger_than_the_analysis_s_memory_gives_names(host):
    os.truncate(host.programs / NULL_CALL.program.name, 5 << 30)
    host.crash()
    assert has_names(host.catch_up()[0])


def test_another_build_at_the_same_path_gives_no_names(host, failing_core):
    (host.folder / "failing").rename(host.folder / "old")
    build_failing(host.folder / "failing", "in_upgrade")
    host.crash(failing_core)
    [report] = host.catch_up()
    assert "build-mismatch" in warning_codes(report) and "in_upgrade" not in json.dumps(report)
    shutil.copy(host.folder / "old", host.programs)
    host.crash(failing_core)
    assert "in_ledger" in names(host.catch_up()[0]["threads"][0])


def test_package_versions_are_those_of_the_build_that_ran(host):
    root = host.folder / "root"
    for folder in ["opt/fixtures", "var/lib/dpkg/info"]:
        (root / folder).mkdir(parents=True)
    (root / "var/lib/dpkg/info/other.list").write_text("/.\n/srv/opt/fixtures/null-call\n")
    (root / "var/lib/dpkg/info/shop:amd64.list").write_text("/.\n/opt/fixtures/null-call\n")
    (root / "var/lib/dpkg/status").write_text("".join(
        f"Package: {name}\nArchitecture: {arch}\nVersion: {version}\n\n"
        for name, arch, version in [("other", "amd64", "9"), ("shop", "i386", "8"), ("shop", "amd64", "1:2.0-1")]))
    for case, package in [("null-call", {"type": "deb", "name": "shop", "version": "1:2.0-1", "architecture": "amd64"}),
                          ("threads", None)]:
        shutil.copy(host.programs / case, root / "opt/fixtures/null-call")
        host.crash()
        [report] = host.catch_up("--sysroot", root)
        assert has_names(report)
        assert [module.get("package") for module in report["modules"] if module["path"] != "[vdso]"] == [package]


@as_root
def test_files_are_read_as_the_user_who_crashed(host):
    os.chown(host.programs / "null-call", 0, 77)
    (host.programs / "null-call").chmod(0o640)
    host.crash(uid=0)
    host.crash(uid=USER)
    host.crash(uid=USER, COREDUMP_PROC_STATUS=b"Name:\tx\nGroups:\t5 77 \nNStgid:\t9\n")
    host.crash(uid=0, COREDUMP_CONTAINER_CMDLINE="/init")
    assert list(map(has_names, host.catch_up())) == [True, False, True, False]


@as_root
def test_the_spool_is_written_as_its_owner(host):
    (host.state / "spool").mkdir(parents=True)
    os.chown(host.state / "spool", USER, USER)
    host.crash()
    host.watch()
    assert {path.stat().st_uid for path in (host.state / "spool").rglob("*")} == {USER} and host.spooled()
    assert {path.stat().st_uid for path in [*host.state.glob("reports/*"), host.state / "state.json"]} == {0}


def test_restarts_rotation_and_reboots_miss_and_repeat_nothing(host):
    host.configure(reports_per_hour=99)
    host.crash()
    host.crash(MESSAGE_ID="0" * 32)
    assert pids(host.catch_up()) == [101]
    assert host.catch_up() == []
    host.crash()
    host.log()
    (host.journal / "system.journal").rename(host.journal / "archived.journal")
    host.crash()
    assert pids(host.catch_up()) == [103, 104]
    # The cursor's file is gone, and the next boot's clock is behind.
    (host.journal / "system.journal").unlink()
    host.crash(boot="b1" * 16, seconds=-500)
    assert pids(host.catch_up()) == [105]
    assert host.catch_up() == []


def test_following_and_forwarding_to_a_collector_that_was_down(host):
    collector = Collector(host.folder / "collector").start()
    collector.kill()
    host.configure(url=collector.url, reports_per_hour=1, count_seconds=1)
    host.crash()
    host.log()
    watch = subprocess.Popen([INQUEST, *host.watching])
    forward = subprocess.Popen([INQUEST, "forward", *host.options], stderr=subprocess.PIPE)
    try:
        assert b"connect" in forward.stderr.readline().lower()
        assert b"another 'inquest watch'" in host.watch(status=1).stderr
        with collector:
            for case in ["null-call", "null-call", "null-call", "threads"]:
                host.crash(case)
            host.log("rotated")
            eventually(lambda: [group["count"] for group in collector.groups()] == [4, 1])
            eventually(lambda: not list(host.state.glob("spool/*/*.json")))
    finally:
        stop(forward)
        forward.stderr.close()
        assert stop(watch) == 0


def test_a_crash_in_a_new_file_is_not_overtaken_by_a_later_one(host):
    host.crash()
    host.log()
    watch = subprocess.Popen([INQUEST, *host.watching], stdout=subprocess.DEVNULL)
    try:
        eventually(host.stored)
        watch.send_signal(signal.SIGSTOP)
        os.waitpid(watch.pid, os.WUNTRACED)
        for name in ["user-1000", "system"]:
            host.crash()
            host.log(name)
        watch.send_signal(signal.SIGCONT)
        eventually(lambda: 103 in pids(host.stored()))
    finally:
        assert stop(watch) == 0
    assert pids(host.stored()) == [101, 102, 103]


@pytest.mark.parametrize("script, is_taken", [("exit 127", False), ('{} "$@"; exit 127', True)])
def test_an_entry_waits_only_for_an_examiner_that_never_started(host, script, is_taken):
    watch = shutil.copy(INQUEST.with_name("inquest-watch"), host.folder)
    examiner = host.folder / "inquest-examine"
    examiner.write_text("#!/bin/sh\n" + script.format(INQUEST.with_name("inquest-examine")))
    examiner.chmod(0o755)
    host.crash().write_bytes(b"no core at all")
    host.log()
    done = subprocess.run([watch, *host.watching[1:], "--once"], capture_output=True, check=False)
    assert (done.returncode, pids(host.stored())) == ((0, [101]) if is_taken else (1, []))
    assert pids(host.catch_up()) == ([] if is_taken else [101])


def test_a_programs_name_cannot_set_the_level_of_the_log(host):
    host.crash(None, COREDUMP_EXE="/opt/<0>shop")
    assert host.watch().stdout.startswith(b"process 101 (<0>shop): ")


@pytest.mark.skipif(SANITIZED, reason="a sanitizer needs all of the address space")
def test_a_core_that_the_journal_cannot_give_back(host):
    size = 64 << 20
    host.crash(None, COREDUMP=bytes(size))
    host.watch(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (size, size)))
    assert "from the journal: Cannot allocate memory" in host.stored()[0]["warnings"][0]["message"]


def test_a_stored_privileged_report_is_redacted_whoever_uploads_it(host, failing_core):
    host.crash(failing_core, COREDUMP_DUMPABLE=2)
    [report] = host.catch_up()
    with Collector(host.folder / "collector") as collector:
        inquest("upload", "--with-arguments", "--to", collector.url, *host.state.glob("reports/*"))
        sent = collector.get(f"/api/v1/reports/{report['id']}").text
    assert "in_ledger" in sent and "secret_balance" not in sent and "command_line" not in sent


def test_a_folder_that_is_no_journal(host):
    assert b"no *.journal file" in host.watch(status=1).stderr
    host.journal.rmdir()
    assert b"No such file" in host.watch(status=1).stderr
