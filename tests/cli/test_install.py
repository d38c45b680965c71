"""What `make install` leaves, used from there."""
import json
import os
import re
import shutil
import subprocess

import pytest
from support import live, recorded
from support.collector import Collector
from support.hook import build_failing
from support.program import BUILD, ROOT, SANITIZED, inquest

PREFIX = "/opt/inquest"

plain_build = pytest.mark.skipif(SANITIZED, reason="a sanitized library needs a sanitized program")


def install(stage):
    # The build is complete, and may have been made with other flags.
    live.run("make", "-s", "-C", ROOT, "--assume-old=all", "install", f"BUILD={BUILD}", f"PREFIX={PREFIX}",
             f"DESTDIR={stage}", env={"PATH": os.environ["PATH"]})
    return stage / PREFIX[1:]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    stage = tmp_path_factory.mktemp("a stage")
    yield install(stage)
    shutil.rmtree(stage)


def commands():
    return re.findall(r"^  ([a-z]+) ", inquest("--help").stdout.decode(), re.M)


def options_of(command):
    return re.findall(r"^  (?:-., |    )(--[a-z-]+)", inquest(command, "--help").stdout.decode(), re.M)


def test_it_analyses_and_uploads(installed, tmp_path):
    case = recorded.Recorded("x86_64", "null-call")
    with Collector(tmp_path / "collector") as collector:
        report = json.loads(live.run(installed / "bin/inquest", "analyze", "--json", case.packed,
                                     "--executable", case.program, "--upload", collector.url))
        assert [group["signature"]["hash"] for group in collector.groups()] == [report["signature"]["hash"]]


def test_all_is_under_the_prefix_and_settings_outlast_a_reinstall(installed):
    stage = installed.parents[1]
    assert [path for path in stage.rglob("*") if path.is_file() and installed not in path.parents] == []
    for unit in ["watch", "upload", "collect"]:
        text = (installed / f"lib/systemd/system/inquest-{unit}.service").read_text()
        assert f"ExecStart={PREFIX}/bin/inquest " in text and not re.search("@[A-Z]+@", text)
    (installed / "etc/inquest/inquest.conf").write_text("cores_mib = 9\n")
    assert (install(stage) / "etc/inquest/inquest.conf").read_text() == "cores_mib = 9\n"


@plain_build
def test_both_libraries_export_the_public_names_alone(installed):
    public = set(re.findall(r"\b(inquest_\w+)\(", (installed / "include/inquest.h").read_text()))
    for library, flag in [("libinquest.so", "--dynamic"), ("libinquest.a", "--extern-only")]:
        symbols = live.run("nm", "--defined-only", flag, installed / "lib" / library)
        assert set(re.findall(r" \w (\w+)$", symbols, re.M)) == public
    assert set(re.findall(r" (\w+)@", (ROOT / "packaging/debian/libinquest0.symbols").read_text())) == public


@plain_build
@pytest.mark.parametrize("kind", ["shared", "static"])
def test_the_example_builds_with_pkg_config_and_walks_a_stack(installed, tmp_path, kind):
    (tmp_path / "opt").symlink_to(installed.parent)
    environment = os.environ | {"PKG_CONFIG_PATH": installed / "lib/pkgconfig", "PKG_CONFIG_SYSROOT_DIR": tmp_path}
    flags = live.run("pkg-config", "--cflags", "--libs", f"--{kind}", "inquest", env=environment)
    if kind == "static":
        flags = flags.replace("-linquest", "-l:libinquest.a")
    example = live.build(ROOT / "docs/example.c", "example", "-Wall", "-Werror", *flags.split())
    core = live.crash(build_failing("failing", "in_ledger"))
    stack = live.run(example, core, env={"LD_LIBRARY_PATH": installed / "lib"} if kind == "shared" else {})
    assert re.search(r" in_ledger \(cfi\)\n\S+ main \(cfi\)\n", stack)


def test_the_manual_has_every_command_and_option():
    manual = (ROOT / "docs/man/inquest.1").read_text().replace("\\-", "-")
    sections = dict(re.findall(r"^\.SS ([^\n]+)\n(.*?)(?=^\.S[SH])", manual, re.M | re.S))
    for command in commands():
        text = sections[command] + "".join(
            body for name, body in sections.items() if name[0].isupper() and f"\\fB{name}\\fR" in sections[command])
        assert set(re.findall(r"\\fB(--[a-z-]+)", text)) == set(options_of(command)) - {"--help", "--usage"}, command


@pytest.mark.parametrize("words, expected", [("ba", "batch"), ("watch --on", "--once"), ("core --pi", "--pid")])
def test_completion(installed, words, expected):
    script = f'. "$0"; COMP_WORDS=(inquest {words}); COMP_CWORD={len(words.split())}; _inquest "$1"; echo $COMPREPLY'
    assert subprocess.check_output(["bash", "-c", script, installed / "share/bash-completion/completions/inquest",
                                    installed / "bin/inquest"], text=True).strip() == expected
