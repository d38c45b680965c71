"""--write-baseline, the gate on what it writes, and what people see of that in a page and under GitHub Actions."""
import json
import os
import re
from pathlib import Path

import pytest
from support import live, recorded
from support.program import INQUEST, SANITIZED, inquest
from support.released import old_summary, write_json
from support.samples import sample

SOURCE = """#include <assert.h>
int price(int *p) { return *p; }
int total(void) { return price(0) + 1; }
int invoice(void) { return total() + 1; }
int by_mail(void) { return invoice() + 1; }
int by_post(void) { return invoice() + 2; }
int check(int n) { assert(n > 9); return n; }
int ping(int n);
int pong(int n) { return ping(n + 1) + 1; }
int ping(int n) { return pong(n + 1) + 1; }
int main(int n, char **v) {
    switch (*v[1]) {
    case 'm': return by_mail();
    case 'p': return by_post();
    case 'c': return check(n);
    case 'r': return ping(0);
    }
}
"""
pytestmark = pytest.mark.usefixtures("small_stacks")


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    source = tmp_path_factory.mktemp("shop") / "src/shop.c"
    source.parent.mkdir()
    source.write_text(SOURCE)
    return live.build(source, source.parents[1] / "shop", "-g", "-w")


def run(program, ways, *options, status=None, ending="true", **settings):
    script = "".join(f"{program} {way}; " for way in ways) + ending
    return inquest("run", *options, "--", "sh", "-c", script, status=status, **settings)


def statuses(program, ways, *options, **settings):
    summary = json.loads(run(program, ways, "--json", *options, **settings).stdout)
    return {group["signature"]["title"]: group["status"] for group in summary["groups"]}


def bugs_in(path):
    return json.loads(Path(path).read_text())["bugs"]


def titles_in(path):
    return [bug["title"] for bug in bugs_in(path)]


def test_the_same_bugs_give_the_same_few_lines_in_any_order_and_from_any_build(shop):
    Path("elsewhere").mkdir()
    Path("elsewhere/shop.c").write_text("\n\nint added(void) { return 1; }\n" + SOURCE)
    rebuilt = live.build("elsewhere/shop.c", "elsewhere/shop", "-g", "-w")
    run(shop, "mpcr", "--write-baseline", "one.json", status=3)
    run(rebuilt, "rcppm", "--write-baseline", "two.json", status=3)

    text = Path("one.json").read_text()
    assert text == Path("two.json").read_text() and len(text.splitlines()) < 25
    assert titles_in("one.json") == ["assertion in check", "null-dereference in price", "stack-overflow in ping"]
    assert [frame["function"] for frame in bugs_in("one.json")[1]["frames"]] == [
        "price", "total", "invoice", "by_mail", "main"]
    assert str(shop.parent) not in text and "0x" not in text


def test_the_gate(shop):
    run(shop, "mr", "--write-baseline", "known.json")
    run(shop, "pr", "--baseline", "known.json", status=0)
    assert statuses(shop, "mc", "--baseline", "known.json", status=3) == {
        "assertion in check": "new", "null-dereference in price": "known", "stack-overflow in ping": "gone"}


def test_the_table_gives_a_gone_bug_no_example(shop):
    run(shop, "m", "--write-baseline", "known.json")
    assert b" shop\n" in inquest("run", "--baseline", "known.json", "--", "true").stderr


@pytest.mark.parametrize("has_files", [True, False])
def test_it_has_enough_to_be_signed_again(has_files):
    cores = [each.unpack(Path()) for each in recorded.ALL if each.arch == "x86_64"]
    Path("reports.json").write_bytes(b"".join(
        inquest("--json", core, "--sysroot", sysroot if has_files else ".").stdout for core, sysroot in cores))
    inquest("batch", "reports.json", "--write-baseline", "known.json")
    earlier = [bug | {"version": 1, "hash": f"{number:016x}"} for number, bug in enumerate(bugs_in("known.json"))]
    write_json("earlier.json", {"schema": 1, "baseline": 2, "bugs": earlier})

    groups = json.loads(inquest("batch", "reports.json", "--baseline", "earlier.json", "--json").stdout)["groups"]
    assert len(earlier) >= 4
    assert [(group["status"], group.get("doubt")) for group in groups] == [("known", None)] * len(earlier)


def test_a_later_rule_does_not_make_its_bugs_new(shop):
    run(shop, "m", "--write-baseline", "known.json")
    Path("rules").write_text("skip function price\nskip function total\n")
    assert statuses(shop, "m", "--baseline", "known.json", "--rules", "rules", status=0) == {
        "null-dereference in invoice": "known"}


def test_writing_again_changes_only_what_changed_and_keeps_notes(shop):
    run(shop, "pr", "--write-baseline", "known.json")
    text = Path("known.json").read_text()
    Path("known.json").write_text(text.replace('"signal": "SIGSEGV",', '"signal": "SIGSEGV", "note": "see 17",', 1))
    before = bugs_in("known.json")[0]

    run(shop, "mc", "--write-baseline", "known.json")
    assert titles_in("known.json") == ["assertion in check", "null-dereference in price"]
    assert bugs_in("known.json")[1] == before and before["note"] == "see 17"


@pytest.mark.parametrize("options", [[], ["--baseline", "known.json"]])
def test_a_command_that_failed_drops_no_bug(shop, options):
    run(shop, "m", "--write-baseline", "known.json")
    done = run(shop, "c", *options, "--write-baseline", "known.json", ending="false", status=1)
    assert titles_in("known.json") == ["assertion in check", "null-dereference in price"]
    assert b"keeps 1 bug that did not show" in done.stderr


def test_a_summary_keeps_an_unchecked_bug_for_the_next_gate(shop):
    run(shop, "m", "--write-baseline", "known.json")
    run(shop, "", "--baseline", "known.json", "--json", "-o", "summary.json", ending="false")
    assert statuses(shop, "m", "--baseline", "summary.json", status=0) == {"null-dereference in price": "known"}


def test_as_people_edit_it(shop):
    run(shop, "mr", "--write-baseline", "known.json")
    text = Path("known.json").read_text()
    without_last = text[:text.index('  {"title": "stack-overflow')] + "\n]}\n"
    Path("known.json").write_bytes(b"\xef\xbb\xbf" + without_last.replace("\n", "\r\n").encode())
    assert statuses(shop, "mr", "--baseline", "known.json") == {
        "null-dereference in price": "known", "stack-overflow in ping": "new"}


@pytest.mark.parametrize("old, new, complaint", [
    ('"baseline": 2', '"baseline": 3', b"newer inquest"), ('"hash": "', '"hash": "x', b'bug 1 has no "hash"'),
    ("\n]}", "\n<<<<<<< HEAD\n]}", b"not valid JSON")])
def test_one_that_cannot_be_read_is_refused_and_not_replaced(shop, old, new, complaint):
    run(shop, "m", "--write-baseline", "known.json")
    damaged = Path("known.json").read_text().replace(old, new)
    Path("known.json").write_text(damaged)
    assert complaint in run(shop, "c", "--write-baseline", "known.json", status=1).stderr
    assert Path("known.json").read_text() == damaged


def test_it_replaces_no_other_file_and_no_other_output_replaces_it(shop):
    Path("notes.txt").write_text("mine")
    run(shop, "m", "--write-baseline", "notes.txt", status=1)
    run(shop, "m", "--write-baseline", "known.json")
    assert b"which is a baseline" in run(shop, "m", "--json", "-o", "known.json", status=1).stderr
    assert Path("notes.txt").read_text() == "mine" and len(bugs_in("known.json")) == 1


def test_a_released_baseline_can_be_made_short():
    write_json("released.json", released := old_summary("all"))
    inquest("batch", "released.json", "--write-baseline", "known.json")
    summary = json.loads(inquest("batch", "released.json", "--baseline", "known.json", "--json").stdout)
    assert [group["status"] for group in summary["groups"]] == ["known"] * len(bugs_in("known.json"))
    assert sum(group["count"] for group in summary["groups"]) == sum(group["count"] for group in released["groups"])


@pytest.mark.parametrize("how", [["--write-baseline"], ["--json", "-o"]])
def test_each_card_has_its_badge_and_a_gone_bug_has_a_stack(shop, how):
    run(shop, "mr", *how, "known.json")
    run(shop, "mc", "--baseline", "known.json", "--html", "page.html")
    page = Path("page.html").read_text()

    cards = {status: (anchor, body) for anchor, status, body in re.findall(
        r'<section class="card" id="(\w+)">.*?<h2>[^<]*<span class="badge (\w+)">(.*?)</section>', page, re.S)}
    assert sorted(cards) == ["gone", "known", "new"] and "pong" in cards["gone"][1]
    assert sorted(re.findall(r'href="#(\w+)"', page)) == sorted(anchor for anchor, _ in cards.values())


def under_actions(workspace):
    return os.environ | {"GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": str(workspace)}


def commands_in(done):
    lines = (done.stdout + done.stderr).decode().splitlines()
    return [line for line in lines if line.strip().startswith("::") or "##[" in line]


def test_github_actions_gets_the_line_of_each_new_bug(shop):
    run(shop, "m", "--write-baseline", "known.json")
    [command] = commands_in(run(shop, "mc", "--baseline", "known.json", env=under_actions(shop.parent)))
    assert command.startswith("::error file=src/shop.c,line=7,title=assertion in check::") and "n > 9" in command

    [command] = commands_in(run(shop, "c", env=under_actions(Path.cwd())))
    assert command.startswith("::error title=assertion in check::")
    assert not commands_in(run(shop, "c"))


def test_text_from_a_core_is_no_workflow_command():
    report = sample(source="::stop-commands::x")
    report["process"] |= {"executable": "/bin/::warning::", "name": "::warning::"}
    report["crash"] |= {"message": "::add-mask::a\n ::debug::100% ##[error]b"}
    report["signature"]["title"] = "a,file=b::c"
    write_json("report.json", report)

    [command] = commands_in(inquest("batch", "report.json", env=under_actions(Path.cwd())))
    assert command.startswith("::error title=a%2Cfile=b%3A%3Ac::") and "%0A" in command and "##[" not in command
    assert not commands_in(inquest("report.json", env=under_actions(Path.cwd())))


@pytest.mark.skipif(SANITIZED, reason="a sanitizer keeps what is freed")
def test_many_groups_are_kept_compressed():
    def peak_in_mib(*arguments):
        live.run("time", "-f%M", "-o", "peak", INQUEST, "batch", "reports.json", *arguments)
        return int(Path("peak").read_text()) / 1024

    live.need("time")
    reports = [sample(number, group=number) for number in range(1, 601)]
    Path("reports.json").write_text("\n".join(map(json.dumps, reports)))
    peak_in_mib("--json", "-o", "known.json")
    assert peak_in_mib("--baseline", "known.json", "--json", "-o", "summary.json") < 35
    known, summary = (json.loads(Path(name).read_text())["groups"] for name in ("known.json", "summary.json"))
    assert summary == [group | {"status": "known"} for group in known] and len(known) == len(reports)
