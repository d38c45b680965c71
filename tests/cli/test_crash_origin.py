"""An old crash keeps its own time, host, package and pod, and never gets the analyst's."""
import gzip
import io
import json
import os
import socket
import tarfile
import time
import zipfile
from pathlib import Path

import pytest
from support.batching import CORE, OTHER, SEARCH, batch, tar, write
from support.live import lacking
from support.mock_server import MockServer
from support.packing import apport
from support.program import dated_report, inquest

NEW_YEAR, COPIED = 1767225600, 1780000000
BOOT = "0123456789abcdef0123456789abcdef"
SYSTEMD_NAME = rf"core.shop\x2ed.1000.{BOOT}.77.{NEW_YEAR}123456.gz"
ABRT = {"time": f"{NEW_YEAR}", "type": "CCpp", "hostname": "web-17\n", "kernel": "5.14.0-70.el9.x86_64",
        "os_release": "Fedora release 39", "package": "shop-tools-2.1-3.fc39", "pkg_arch": "x86_64"}
STEM = f"0b7e8a52-3c1d-4e0f-9a55-6d2f1c9b8e70-dump-{NEW_YEAR}-cart-5d8f-shopd-1-11"
POD = {"id": "51", "metadata": {"name": "cart-5d8f", "namespace": "shop"}}
CONTAINER = {"id": "4b", "metadata": {"name": "cart"}, "image": {"image": "sha256:3b"}}


def copied(name, data=CORE):
    os.utime(write(name, data), (COPIED, COPIED))
    return name


def example(*paths):
    (group,) = batch(*paths)["groups"]
    return group["example"]


def when(report):
    return report.get("time"), report.get("time_source")


def package(report):
    return next(m.get("package") for m in report["modules"] if m["path"] == report["process"]["executable"])


def abrt_members(**more):
    return [("ccpp/coredump", CORE), *((f"ccpp/{name}", text.encode()) for name, text in (ABRT | more).items())]


def handler_zip(pod=POD, containers=(CONTAINER,), image="0-image"):
    records = {"dump": {"timestamp": f"{NEW_YEAR + 1}", "hostname": "cart-5d8f", "node_hostname": "node-3"},
               "pod": pod, "ps": {"containers": containers}, image: {"repoTags": ["example.org/cart:1.4"]}}
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr(f"{STEM}.core", CORE)
        for kind, record in records.items():
            archive.writestr(f"{STEM}-{kind}-info.json", json.dumps(record))
    return data.getvalue()


def test_a_files_time_is_marked_and_a_pipe_has_none():
    report = dated_report(copied("core"))
    assert when(report) == when(example("core")) == (COPIED, "file") and "host" not in report
    assert b"  Time       2026-05-28 20:26:40 UTC (the file's time)\n" in inquest("analyze", "core").stdout
    assert when(dated_report("-", input=CORE)) == (None, None)
    (group,) = json.loads(inquest("batch", "--json", "-", input=CORE).stdout)["groups"]
    assert "time" not in group["example"] and "first_seen" not in group
    assert when(example(write("reproducible.tar", tar(("core", CORE))))) == (None, None)


def test_systemds_name():
    for report in dated_report(copied(SYSTEMD_NAME, gzip.compress(CORE, 1))), example(SYSTEMD_NAME):
        assert when(report) == (NEW_YEAR, "systemd-coredump") and report["host"] == {"boot_id": BOOT}


@pytest.mark.parametrize("name", [
    "core._usr_bin_shop.1000.01234567-89ab-cdef-0123-456789abcdef.77.1767225600",  # Apport's: clock ticks
    f"core.shop.77.{NEW_YEAR}", "coredump", "app.core"])
def test_names_that_only_look_alike(name):
    write("hostname", b"web-17")
    write("time", b"12:30")
    report = dated_report(copied(name))
    assert when(report) == (COPIED, "file") and "host" not in report


ATTRIBUTES = {"user.coredump.timestamp": f"{NEW_YEAR}000000", "user.coredump.hostname": "db-2"}


def test_systemds_attributes_in_a_tar():
    with tarfile.open("cores.tar", "w", format=tarfile.PAX_FORMAT) as archive:
        entry = archive.gettarinfo(copied("renamed"))
        entry.pax_headers = {f"SCHILY.xattr.{key}": value for key, value in ATTRIBUTES.items()}
        archive.addfile(entry, io.BytesIO(CORE))
    report = example("cores.tar")
    assert when(report) == (NEW_YEAR, "systemd-coredump") and report["host"] == {"name": "db-2"}


def test_systemds_attributes_on_a_file():
    copied("renamed")
    try:
        for key, value in ATTRIBUTES.items():
            os.setxattr("renamed", key, value.encode())
    except OSError:
        lacking("extended attributes")
    for report in dated_report("renamed"), example("renamed"):
        assert when(report) == (NEW_YEAR, "systemd-coredump") and report["host"] == {"name": "db-2"}


def test_abrts_folder_wherever_it_is():
    members = abrt_members()
    for name, data in members:
        copied(name, data)
    write("after.tgz", gzip.compress(tar(*members), 1))
    write("nested.tar", tar(("time", b"1700000000"), ("inner.tar", tar(*reversed(members)))))
    for report in *map(dated_report, ["ccpp/coredump", "ccpp"]), *map(example, ["ccpp", "after.tgz", "nested.tar"]):
        assert when(report) == (NEW_YEAR, "abrt")
        assert report["host"] == {"name": "web-17", "kernel": ABRT["kernel"], "os": {"name": "Fedora release 39"}}
        assert package(report) == {
            "type": "rpm", "name": "shop-tools", "version": "2.1-3.fc39", "architecture": "x86_64"}


def test_abrts_epoch_and_container():
    report = example(write("a.tar", tar(*abrt_members(
        pkg_name="shop", pkg_epoch="2", pkg_version="1.0", pkg_release="1",
        container="docker", container_image="shop:1"))))
    assert package(report)["version"] == "2:1.0-1" and report["container"] == {"runtime": "docker", "image": "shop:1"}


def test_a_record_that_is_a_link_is_not_followed():
    write("time", b"%d" % NEW_YEAR)
    os.symlink(write("private", b"secret"), "hostname")
    assert "host" not in dated_report(copied("coredump"))


def test_a_saved_report_follows_its_records():
    for name, data in abrt_members():
        copied(name, data)
    batch("ccpp", "--out", "out")
    Path("ccpp/hostname").unlink()
    assert "name" not in example("ccpp", "--out", "out")["host"]
    batch(write("a.tar", tar(*abrt_members())), "--out", "archived")
    assert example("archived")["host"]["name"] == "web-17"


def test_apports_fields_before_and_after_the_core(monkeypatch):
    core = apport(gzip.compress(CORE, 1))
    core = core[core.rindex(b"CoreDump: base64"):].split(b"\nTitle")[0]
    data = (b"ProblemType: Crash\nDate: Thu Jan  1 09:00:00 2026\nDistroRelease: Ubuntu 24.04\n"
            b"ProcMaps:\n Package: no 0\n"
            b"Uname: Linux 6.8.0-31-generic x86_64\n" + core + b"\nPackage: shop 1:2.1-3 [origin: LP-PPA]\n")
    monkeypatch.setenv("TZ", "JST-9")
    write("a.tar", tar(("shop.crash", data)))
    for report in dated_report(copied("shop.crash", data)), dated_report("-", input=data), example("a.tar"):
        assert when(report) == (NEW_YEAR, "apport")
        assert report["host"] == {"os": {"name": "Ubuntu 24.04"}, "kernel": "6.8.0-31-generic"}
        assert package(report) == {"type": "deb", "name": "shop", "version": "1:2.1-3"}
    assert b"2026-01-01 00:00:00 UTC (time zone assumed)" in inquest("analyze", "shop.crash").stdout
    assert not package(dated_report("-", input=data + b"InterpreterPath: /usr/bin/python3\n"))


def test_core_dump_handlers_zip():
    write("new.zip", handler_zip())
    write("old.tar", tar(("old.zip", handler_zip({"items": [POD]}, image="image"))))
    zipfile.ZipFile("new.zip").extractall("unzipped")
    for report in *map(example, ["new.zip", "old.tar"]), *map(dated_report, ["new.zip", f"unzipped/{STEM}.core"]):
        assert when(report) == (NEW_YEAR + 1, "core-dump-handler") and report["host"] == {"name": "node-3"}
        assert report["container"] == {"host_name": "cart-5d8f", "pod": "cart-5d8f", "namespace": "shop", "id": "4b",
                                       "name": "cart", "image": "example.org/cart:1.4"}
    with zipfile.ZipFile("new.zip", "a") as archive:
        archive.writestr("another.core", OTHER)
    assert b"'inquest batch' reads" in inquest("analyze", "new.zip", status=1).stderr
    assert when(dated_report(copied(f"{STEM}.core"))) == (NEW_YEAR, "core-dump-handler")


def test_of_two_containers_neither_is_blamed():
    report = example(write("a.zip", handler_zip(containers=[CONTAINER, CONTAINER | {"id": "5c"}])))
    assert report["container"] == {"host_name": "cart-5d8f", "pod": "cart-5d8f", "namespace": "shop"}


def test_first_and_last_seen():
    report = dated_report(copied("core"), *SEARCH)
    write("in/earlier.json", json.dumps(report | {"id": "1" * 32, "time": NEW_YEAR, "time_source": "abrt"}).encode())
    copied("in/core")
    (group,) = batch("in")["groups"]
    assert [group[key] for key in ("first_seen", "first_seen_source", "last_seen", "last_seen_source")] == [
        NEW_YEAR, "abrt", COPIED, "file"]
    seen = b"seen 2026-01-01 00:00 to 2026-05-28 20:26 UTC (the last is a file's time)"
    assert seen in inquest("batch", "in", *SEARCH, "--markdown", "out.md").stdout
    assert seen in Path("out.md").read_bytes()


def test_uploads_have_the_crashs_own_time_and_host():
    write("a.tar", tar(*abrt_members()))
    with MockServer() as server:
        batch("a.tar", copied("core", OTHER), "--upload", server.url)
        assert {(*when(sent.json), sent.json.get("host", {}).get("name")) for sent in server.requests} == {
            (NEW_YEAR, "abrt", "web-17"), (COPIED, "file", None)}
    with MockServer() as server:
        batch("a.tar", "core", "--upload", server.url.replace("//", "//key@") + "/1")
        events = [json.loads(sent.body.split(b"\n")[2]) for sent in server.requests]
    assert {(e["timestamp"], e["tags"]["time_source"], e.get("server_name")) for e in events} == {
        (NEW_YEAR, "abrt", "web-17"), (COPIED, "file", None)}


def test_a_live_process_crashes_here_and_now(bugs):
    before = int(time.time())
    inquest("run", "--json", "-o", "out.json", bugs, "null_read", status=139)
    report = json.loads(Path("out.json").read_text())["groups"][0]["example"]
    assert report["host"] == {"name": socket.gethostname()}
    assert report["time"] >= before - 1 and "time_source" not in report
