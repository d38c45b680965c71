"""Baselines, summaries and reports from the first release, whose signatures are of version 1."""
import json
from pathlib import Path

import pytest
from support.batching import batch
from support.bugs import needs_kernel_cores
from support.program import analyze, inquest
from support.released import BUGS, old_hash, old_report, old_summary, write_json

pytestmark = needs_kernel_cores


def gate(reports, baseline, status):
    """Each source's status, with "?" after it if there is a doubt; and "gone" for each group that is."""
    summary = batch(write_json("reports.json", reports), "--baseline", write_json("baseline.json", baseline),
                    status=status)
    return {source: group["status"] + "?" * ("doubt" in group)
            for group in summary["groups"] for source in group["cores"] or ["gone"]}


def grouped(*documents):
    summary = batch(*(write_json(f"{number}.json", document) for number, document in enumerate(documents)))
    return sorted(sorted(group["cores"]) for group in summary["groups"])


# The crash whose handler wakes a reporter is the same bug as the one that has none.
DISTINCT = [bug for bug in BUGS if bug not in ("reported-price", "raised")]


@pytest.mark.parametrize("bug", DISTINCT)
def test_a_baseline_of_one_crash_knows_that_bug_and_no_other(bug, new_report):
    statuses = gate([new_report(each) for each in DISTINCT], old_summary(bug), status=3)

    assert statuses == {each: "known" if each == bug else "new" for each in DISTINCT}


@pytest.mark.parametrize("bug", ["raised", "reported-price"])
def test_a_fault_that_was_taken_for_a_signal_or_an_abort_is_known(bug, new_report):
    assert gate([new_report(bug)], old_summary(bug), status=0) == {bug: "known"}


def test_the_baseline_s_own_cores_are_all_known(new_report):
    baseline = old_summary("all")
    ids = {core: id for group in baseline["groups"] for core, id in zip(group["cores"], group["ids"])}
    reports = [new_report(bug) | {"id": ids[bug]} for bug in BUGS]

    assert gate(reports, baseline, status=0) == dict.fromkeys(BUGS, "known")
    assert gate([*reports, new_report("window")], baseline, status=3)["window"] == "new"


def test_a_group_that_stood_for_several_bugs_vouches_only_for_its_example(new_report):
    statuses = gate([new_report(bug) for bug in [*DISTINCT, "raised", "window"]], old_summary("all"), status=3)

    assert [statuses[bug] for bug in ("state", "index", "order", "price")] == ["known"] * 4
    assert [statuses[bug] for bug in ("theme", "window", "journal", "user")] == ["unsure?"] * 4


def test_a_bug_that_is_fixed_is_gone(new_report):
    assert gate([new_report("price")], old_summary("theme"), status=3) == {"price": "new", "gone": "gone"}


def test_moved_lines_matter_only_where_the_line_is_all_that_tells(new_report):
    for bug in "price", "index":
        assert gate([new_report(bug, edited=True)], old_summary(bug), status=0) == {bug: "known"}
    assert gate([new_report("user", edited=True)], old_summary("user"), status=0) == {"user": "known?"}
    both = [new_report(bug, edited=True) for bug in ("user", "order")]
    assert gate(both, old_summary("user"), status=3) == {"user": "unsure?", "order": "unsure?"}


@pytest.mark.parametrize("bug, baseline, status", [("theme", "all", 3), ("user", "user", 0)])
def test_every_output_shows_a_doubt(bug, baseline, status, new_report):
    table = inquest("batch", write_json("report.json", new_report(bug, edited=True)), "--junit=junit", "--markdown=md",
                    "--html=html", "--baseline", write_json("baseline.json", old_summary(baseline)), status=status)

    for text in table.stdout.decode(), *(Path(name).read_text() for name in ("junit", "md", "html")):
        assert "An older inquest made the baseline" in text
    assert ("<failure" in Path("junit").read_text()) == bool(status) == (b"1 unsure" in table.stdout)


def test_old_reports_are_known_to_a_baseline_of_either_age(new_report):
    old = [old_report(bug) for bug in ("price", "theme", "index", "user")]
    today_s = batch(write_json("new.json", [new_report(bug) for bug in ("price", "theme", "index", "user")]))

    assert set(gate(old, today_s, status=0).values()) == {"known"}
    assert set(gate(old, old_summary("all"), status=0).values()) == {"known", "gone"}


def test_a_stored_report_is_signed_again(new_report):
    signature = analyze(write_json("old.json", old_report("price")))["signature"]

    assert signature == new_report("price")["signature"] | {"previous_hash": old_hash("price")}


def test_old_reports_and_summaries_group_with_new_reports(new_report):
    old, new = [old_report(bug) for bug in DISTINCT], [new_report(bug) for bug in DISTINCT]

    assert grouped(old, new) == sorted(sorted([bug, f"old/{bug}"]) for bug in DISTINCT)
    assert grouped(old_summary("theme"), old_summary("index"), [new_report("theme") | {"source": "new"}]) == [
        ["index"], ["new", "theme"]]


def test_reports_that_were_signed_again_still_find_their_group(new_report):
    inquest("batch", write_json("old.json", [old_report("index"), old_report("journal")]), "--out=saved")
    saved = [json.loads(path.read_text()) for path in Path("saved").glob("*.json")]

    assert grouped(saved, new_report("index")) == [["index", "old/index"], ["old/journal"]]


def test_a_summary_s_group_of_several_bugs_is_not_given_to_one_of_them(new_report):
    new = [new_report(bug) | {"source": f"new/{bug}"} for bug in ("state", "index", "price")]
    groups = grouped(old_summary("all"), new)

    for group in ["state", "theme"], ["new/state"], ["index", "journal"], ["new/index"], ["new/price", "price"]:
        assert group in groups
