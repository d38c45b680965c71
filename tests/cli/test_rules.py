"""--rules, and the hook's setting of the same name."""
import json
from pathlib import Path

import pytest
from support import live, recorded
from support.program import analyze, inquest
from support.running import titles

SHOP = recorded.Recorded("x86_64", "threads")
CORE = [SHOP.packed, "--executable", SHOP.program]


def rules(text, name="rules"):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return ["--rules", name]


def title(*options):
    return analyze(*CORE, *options)["signature"]["title"]


@pytest.mark.parametrize("text, function", [
    ("skip function item_price", "line_total"),
    ("\ufeff# ours\r\n\r\n  Skip\tFUNCTION  item_*  # prices\r\n", "line_total"),
    ("skip function 'item_price(struct item *)'\nskip function \"line_total\"\n", "cart_total"),
    ("", "item_price"),
    ("skip function price\nskip function item\nskip file item_price\nskip module item_price", "item_price"),
])
def test_functions_are_skipped_by_their_whole_names(text, function):
    assert title(*rules(text)) == f"null-dereference in {function}"


def test_files_and_modules_are_matched_by_the_last_parts_of_their_paths():
    frame = analyze(*CORE)["threads"][0]["frames"][0]
    file, module = Path(frame["file"]), Path(frame["module"])
    for rule, skips in [(f"file {file}", True), (f"file {file.name}", True), (f"file *{file.suffix}", True),
                        (f"file {file.parent.name}/", True), (f"module {module.name}", True),
                        (f"file {file.name[1:]}", False), (f"module {module.name[:-1]}", False)]:
        assert analyze(*CORE, *rules(f"skip {rule}"))["threads"][0]["frames"][0].get("skipped", False) == skips, rule


def test_files_add_up():
    assert title(*rules("skip function item_price"), *rules("skip function line_total", "more")).endswith("cart_total")


@pytest.mark.parametrize("line, cause", [
    (b"ignore function f", "starts with 'skip'"),
    (b"skip f", "'function', 'file' or 'module'"),
    (b"skip function # f", "missing"),
    (b"skip function f g", "one pattern"),
    (b"skip function 'f", "not closed"),
    (b"skip file a\rskip file b", "carriage return"),
    ("skip function f".encode("utf-16"), "UTF-16"),
    ("skip\u00a0function f".encode(), "no-break space"),
    ("skip function \u201cf\u201d".encode(), "typographic"),
])
def test_an_error_names_the_line_and_the_cause(line, cause):
    said = inquest("analyze", *CORE, *rules(b"# first\n" + line), status=2).stderr.decode()
    assert "rules, line 2: " in said and cause in said


def test_a_missing_file_is_refused():
    assert b"cannot read absent" in inquest("batch", "--rules", "absent", ".", status=2).stderr


def test_a_stored_report_is_signed_again_and_keeps_its_marks():
    Path("plain.json").write_text(json.dumps(analyze(*CORE)))
    marked = analyze("plain.json", *rules("skip function item_price"))
    assert marked["signature"] == analyze(*CORE, "--rules", "rules")["signature"]
    Path("marked.json").write_text(json.dumps(marked))
    assert analyze("marked.json", *rules("skip function line_total"))["signature"]["title"].endswith("cart_total")


def test_batch_reuses_no_report_made_under_other_rules():
    def run(*options):
        return titles(json.loads(inquest("batch", "--json", "--out", "out", *CORE, *options).stdout))

    assert "line_total" in str(run(*rules("skip function item_price")))
    assert "item_price" in str(run())


def test_a_baseline_made_without_the_rules_still_knows_its_crash():
    inquest("batch", "--json", "-o", "baseline.json", *CORE)
    summary = json.loads(inquest("batch", "--json", "--baseline", "baseline.json", *CORE,
                                 *rules("skip function item_price")).stdout)
    assert [group["status"] for group in summary["groups"]] == ["known"]


def test_run():
    Path("p.c").write_text("int get(int *p) { return *p; }\nint main(void) { return get(0); }\n")
    done = inquest("run", "--json", *rules("skip function get"), live.build("p.c", "p", "-g"), status=139)
    assert json.loads(done.stdout)["groups"][0]["signature"]["title"] == "null-dereference in main"


def test_the_hook(host):
    (host.folder / "rules").write_text("skip function item_price\n")
    host.configure(rules=host.folder / "rules")
    host.crash("threads")
    assert [report["signature"]["title"] for report in host.catch_up()] == ["null-dereference in line_total"]
    (host.folder / "rules").write_text("skip it\n")
    assert b"rules, line 1: " in inquest("watch", "--show-config", *host.options, status=1).stderr
