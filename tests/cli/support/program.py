"""Runs the inquest under test."""
import json
import os
import re
import subprocess
from pathlib import Path

import jsonschema

ROOT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("BUILD", ROOT / "build")).resolve()
PROGRAMS = ROOT / "tests/cli/programs"
INQUEST = BUILD / "inquest"
SANITIZED = bool(os.environ.get("SANITIZED"))


def _close(schema):
    """The published schema allows unknown fields, for later versions. What this version writes must have none."""
    return {"additionalProperties": False} | schema if "properties" in schema else schema


_validator = jsonschema.Draft202012Validator(
    json.loads((ROOT / "docs/report.schema.json").read_text(), object_hook=_close))


def inquest(*arguments, status=0, timeout=60, **options):
    """Returns the finished process, with its output as bytes. A `status` of None allows any."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    done = subprocess.run([INQUEST, *map(str, arguments)], capture_output=True, timeout=timeout, check=False, **options)
    assert not re.search(rb"==\d+==.*Sanitizer|runtime error", done.stderr), done.stderr.decode(errors="replace")
    assert status is None or done.returncode == status, done.stderr.decode(errors="replace")
    if arguments[:1] in [("batch",), ("run",)] and re.match(rb'{\s*"schema"', done.stdout):
        check_examples(json.loads(done.stdout))
    return done


def check_report(report):
    _validator.validate(report)
    return report


def check_examples(summary):
    """Checks each report in the JSON output of batch or run."""
    for group in summary.get("groups", []):
        if "example" in group:
            check_report(group["example"])
    return summary


def without_file_time(output):
    """Two copies of a core give the same output but for the time of their files. Takes JSON or text."""
    if isinstance(output, bytes):
        return re.sub(rb"  Time  .*\(the file's time\)\n|,\"time\":\d+,\"time_source\":\"file\"", b"", output)
    if isinstance(output, list):
        return [without_file_time(item) for item in output]
    if not isinstance(output, dict):
        return output
    dropped = [key for stem in ("time", "first_seen", "last_seen") if output.get(stem + "_source") == "file"
               for key in (stem, stem + "_source")]
    dropped += ["times", "time_sources"] * ("file" in output.get("time_sources", []))
    return {key: without_file_time(value) if key in ("groups", "example") else value
            for key, value in output.items() if key not in dropped}


def dated_report(core, *arguments, **options):
    """The JSON report, checked against the closed schema."""
    return check_report(json.loads(inquest("analyze", "--json", core, *arguments, **options).stdout.decode("utf-8")))


def analyze(core, *arguments, **options):
    return without_file_time(dated_report(core, *arguments, **options))


def lookup(*arguments, **options):
    return json.loads(inquest("lookup", "--json", *arguments, **options).stdout)["results"]


def store(report):
    """Writes a report to a file, and returns its name."""
    Path("report.json").write_text(json.dumps(report))
    return "report.json"


def passes_over(packed, *arguments):
    """Runs an analysis, and returns the report and how many times over it read the file."""
    script = f'{INQUEST} {" ".join(map(str, arguments or [packed]))} --json >report; cat /proc/$$/io'
    read = int(re.search(r"rchar: (\d+)", subprocess.check_output(["sh", "-c", script], text=True))[1])
    return without_file_time(json.loads(Path("report").read_text())), read / packed.stat().st_size


def without_trail(report):
    """A stored report that gains names has less of a bad value's trail than the core gives."""
    return report | {"crash": {key: value for key, value in report["crash"].items() if key not in ("fault", "summary")}}


def names(thread):
    """A thread's functions, as the fixtures list them."""
    return [
        "<signal>" if frame.get("signal_trampoline") else "..." if "folded" in frame else frame.get("function", "??")
        for frame in thread["frames"]
    ]


def warning_codes(report):
    return [warning["code"] for warning in report["warnings"]]
