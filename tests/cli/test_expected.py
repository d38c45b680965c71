"""Crashes that are meant to happen, and how every output shows those and the names of tests."""
import json
import shutil
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import pytest
from support import live
from support.batching import batch
from support.collector import Collector
from support.mock_server import MockServer
from support.program import analyze, inquest
from support.running import OUTPUTS, run_plainly
from support.samples import sample, save
from support.suites import expected, script


def rules(text):
    Path("rules").write_text(text)
    return ["--rules", "rules"]


def copy(program, path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(program, path)).resolve()


def reports(*tests):
    return save(Path(), *(sample(number, test=test) for number, test in enumerate(tests)))


def test_probes_of_build_systems(crasher):
    probes = ["conftest", "CMakeFiles/CMakeTmp/cmTC_0a3f9", "build/meson-private/tmpx_1/output.exe"]
    configure = script("configure", "\n".join(f"{copy(crasher, path)} || true" for path in probes))
    summary, done = run_plainly(configure)
    assert (done.returncode, summary["groups"]) == (0, [])
    assert expected(summary) == [(1, "configure probe", name) for name in ["cmTC_0a3f9", "conftest", "output.exe"]]
    assert b"No unexpected crashes; 3 expected" in done.stderr and b"SIGSEGV" not in done.stderr
    for output in ["s.xml", "s.md", "s.html"]:
        assert "cmTC_0a3f9" in Path(output).read_text() and "configure probe" in Path(output).read_text()
    assert ElementTree.parse("s.xml").getroot()[0].get("failures") == "0"

    live.crash(Path("conftest").resolve(), environment={"DUALCASE": "1"})
    assert expected(batch("core")) == [(1, "configure probe", "conftest")]
    assert "  Expected   configure probe\n" in inquest("analyze", "core").stdout.decode()


def test_what_only_looks_like_a_probe(crasher):
    configure = script("configure", f"{crasher}; {copy(crasher, 'output.exe')}")
    summary, done = run_plainly(script("all", f"{configure}; {copy(crasher, 'conftest')}; true"))
    assert (done.returncode, expected(summary), sum(group["count"] for group in summary["groups"])) == (3, [], 3)


@pytest.mark.parametrize("rule, is_expected", [
    ("program crasher", True), ("program 'crasher*/cr*'", True), ("program crash", False),
    ("program crasher?*", False), ("title 'null-dereference in *'", True), ("title null-dereference", False),
    ("test dies[1]", True), ("test dies*", True), ("test dies", False),
])
def test_rules_under_run(crasher, rule, is_expected):
    live.need("ctest")
    Path("CTestTestfile.cmake").write_text(f'add_test("dies[1]" sh -c "{crasher}; true")')
    summary, done = run_plainly(*rules(f"Expect {rule}  # why"), "--", "ctest")
    assert (done.returncode, len(summary["groups"])) == ((0, 0) if is_expected else (3, 1))
    assert expected(summary) == [(1, "expect " + rule.replace("'", ""), "dies[1]")] * is_expected


def test_a_rule_expects_a_crash_that_cannot_be_caught():
    Path("jailed.c").write_text("""#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
int main(void) {
    struct sock_filter kill = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){1, &kill});
}""")
    live.need("ctest")
    Path("CTestTestfile.cmake").write_text(f'add_test(jail sh -c "{live.build("jailed.c", "jailed")}; true")')
    summary, done = run_plainly(*rules("expect test jail"), "--", "ctest")
    assert (done.returncode, expected(summary)) == (0, [(1, "expect test jail", "jail")])


@pytest.mark.parametrize("line, cause", [("expect function f", "'test', 'program' or 'title'"),
                                         ("expect", "'test', 'program' or 'title'"), ("expect test", "missing"),
                                         ("skip test a", "'function', 'file' or 'module'"),
                                         ("expect title abort in f", "in quotes")])
def test_wrong_rules(line, cause):
    assert cause in inquest("run", *rules(line), "true", status=2).stderr.decode()


def test_rules_under_batch_and_their_withdrawal():
    paths = reports("Cart.Dies", "Cart.Dies", "Cart.Refund")
    Path("none.json").write_text('{"schema": 1, "groups": []}')
    with MockServer() as server:
        summary = batch(*rules("expect test *.Dies"), "--out", "kept", "--upload", server.url, *paths, paths[0])
    assert expected(summary) == [(2, "expect test *.Dies", "Cart.Dies")] and len(server.requests) == 1
    assert [group["tests"] for group in summary["groups"]] == [["Cart.Refund"]]
    assert not batch(*rules("expect test Cart.*"), "--baseline", "none.json", *paths)["groups"]
    assert [group["count"] for group in batch("kept")["groups"]] == [3]

    Path("a.json").write_text(json.dumps(summary))
    Path("b.json").write_text(json.dumps(batch(*save(Path(), sample(99, test="Other")))))
    merged = batch("a.json", "b.json")
    assert (expected(merged), merged["groups"][0]["tests"]) == (expected(summary), ["Cart.Refund", "Other"])


def test_every_output_names_the_tests():
    names = ["a<b>", "b|`c", "c", "d", "e"]
    paths = reports(*names, "c")
    assert "in a<b>, b|`c, c and 2 more\n" in inquest("batch", *paths).stdout.decode()
    assert "  Test       a<b>\n" in inquest("analyze", paths[0]).stdout.decode()
    assert analyze(paths[0])["test"] == "a<b>"
    inquest("batch", *OUTPUTS, *paths)
    suite = ElementTree.parse("s.xml").getroot()[0]
    assert [case.get("name") for case in suite if case.find("failure") is not None] == names
    assert (suite.get("tests"), suite.get("failures")) == ("5", "5")
    assert ["another crash" in case[0].text for case in suite] == [False] + [True] * 4
    assert "` a<b>, b\\|'c, c and 2 more `" in Path("s.md").read_text()
    assert "<li><code>a&#60;b&#62;</code>" in Path("s.html").read_text()


def test_a_group_lists_only_so_many_tests():
    Path("all.json").write_text("\n".join(json.dumps(sample(n, test=f"t{n:04}")) for n in range(1002)))
    summary = batch("all.json")
    Path("summary.json").write_text(json.dumps(summary))
    for [group] in [summary["groups"], batch("summary.json")["groups"]]:
        assert (len(group["tests"]), group["tests"][-1], group["more_tests"]) == (1000, "t0999", True)


def test_the_name_reaches_the_collector_and_sentry():
    [path] = reports("Cart.<Refund>")
    with Collector(Path("data")) as collector:
        inquest("upload", "--to", collector.url, path)
        assert "<code>Cart.&#60;Refund&#62;</code>" in collector.get(f"/reports/{0:032x}").text
    with MockServer() as server:
        inquest("upload", "--to", server.url.replace("//", "//key@") + "/1", path)
    assert json.loads(server.requests[0].body.splitlines()[2])["tags"]["test"] == "Cart.<Refund>"
