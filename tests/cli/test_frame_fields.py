"""One file reads and writes a frame's JSON, and it keeps what a later release has added."""
import json
import re
from pathlib import Path

from support import live, shop
from support.program import ROOT, inquest


def test_no_other_file_uses_a_key_of_a_frame():
    definitions = json.loads((ROOT / "docs/report.schema.json").read_text())["$defs"]
    keys = {*definitions["frame"]["properties"], *definitions["fold"]["properties"]}
    by_key = re.compile(r'json_[gs]et\w*\(\s*(frame|fold|caller|holder),\s*"(%s)"|"trust"' % "|".join(keys))
    files = [file for folder in ("cmd", "report") for file in (ROOT / folder).rglob("*.c")]

    assert {file.name for file in files if by_key.search(file.read_text())} == {"frame.c", "shareable.c"}
    assert set(re.findall(r"FIELD\((\w+), FIELD_", (ROOT / "report/frame.c").read_text())) == keys


def test_a_trust_from_a_later_release_is_kept_and_shown_as_unknown():
    program = shop.build()
    core = live.crash(program)
    shop.split_debug_file(program, "files/shop.debug")
    report = json.loads(inquest(core, "--json").stdout)
    report["threads"][0]["frames"][0]["trust"] = "shadow-stack"
    Path("report.json").write_text(json.dumps(report))
    first = json.loads(inquest("report.json", "--search", "files", "--json").stdout)["threads"][0]["frames"][0]
    text = inquest("report.json").stdout.decode()

    assert first["line"] and first["trust"] == "shadow-stack"
    assert "unknown to this version" in text and "scanning" not in text
