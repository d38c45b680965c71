"""inquest batch: inputs, workers, resuming, shards, the gate, and each output."""
import gzip
import json
import os
import shutil
import signal
import subprocess
import tarfile
import zipfile
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import live, recorded
from support.batching import SEARCH, batch
from support.bugs import build_bugs
from support.collector import eventually
from support.program import INQUEST, analyze, check_report, inquest, without_file_time, without_trail

TITLES = {"threads": "null-dereference in item_price", "null-call": "bad-jump in dispatch",
          "signal": "null-dereference in store_value"}
COUNTS = {"threads": 8, "null-call": 3, "signal": 1}


@pytest.fixture
def cores():
    """Twelve cores of three bugs, packed and plain, at several depths."""
    for case, count in COUNTS.items():
        for number, arch in enumerate(recorded.ARCHES[:count]):
            fixture = recorded.Recorded(arch, case)
            path = Path("cores", *["deeper"] * (number % 3), str(fixture))
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(fixture.core_bytes() if number % 2 else fixture.packed.read_bytes())
    return Path("cores")


def counts(summary):
    return [(group["signature"]["title"], group["count"]) for group in summary["groups"]]


EXPECTED = [(TITLES[case], count) for case, count in COUNTS.items()]


def test_groups_failures_and_other_files(cores):
    (cores / "notes.txt").write_text("not a core\n")
    (cores / "package.json").write_text('{"name": "shop"}')
    (cores / "cut").write_bytes(recorded.ALL[0].core_bytes()[:100])
    (cores / "windows.dmp").write_bytes(b"MDMP" + bytes(100))
    (cores / "loop").symlink_to(".")
    summary = batch(cores, status=1)

    assert counts(summary) == EXPECTED
    assert summary["passed_over"] == 3
    assert [failure["path"] for failure in summary["failures"]] == ["cores/cut", "cores/windows.dmp"]
    assert "truncated" in summary["failures"][0]["error"]
    for group in summary["groups"]:
        assert group["cores"] == sorted(group["cores"])
        assert check_report(group["example"])["source"] == group["cores"][0]


def test_the_output_is_the_same_for_any_number_of_workers(cores):
    assert len({inquest("batch", "--json", *SEARCH, f"-j{jobs}", cores).stdout for jobs in (1, 2, 7)}) == 1


def test_the_table(cores):
    lines = inquest("batch", *SEARCH, cores).stdout.decode().splitlines()
    assert lines[0].split()[:2] == ["CRASHES", "SIGNATURE"]
    assert lines[1].split()[0] == "8" and TITLES["threads"] in lines[1]
    assert lines[-1] == "12 crashes in 3 groups"


def test_a_missing_path_fails_but_the_rest_is_done(cores):
    summary = batch(cores, "nowhere", status=1)
    assert counts(summary) == EXPECTED
    assert summary["failures"] == [{"path": "nowhere", "error": "No such file or directory"}]


@pytest.mark.parametrize("packing", ["", "--gzip", "--xz", "--zstd", "--bzip2", "-Ilz4", "--sparse", "zip"])
def test_archives(cores, packing):
    (cores / "readme").write_text("hello\n")
    for path in cores.rglob("*"):
        os.utime(path, (1767225600, 1767225600))  # a zip has only even seconds
    if packing == "zip":
        with zipfile.ZipFile("bundle", "w", zipfile.ZIP_DEFLATED) as archive:
            for path in cores.rglob("*"):
                archive.write(path)
    else:
        if packing == "--sparse":
            live.run("cp", "-r", "--sparse=always", cores, "sparse")
            shutil.rmtree(cores)
            os.rename("sparse", cores)
        live.run("tar", "-cf", "bundle", *filter(None, [packing]), cores)
    loose = inquest("batch", "--json", *SEARCH, cores).stdout
    shutil.rmtree(cores)

    assert inquest("batch", "--json", *SEARCH, "-j3", "bundle").stdout.replace(b"bundle:", b"") == loose


def test_every_worker_helps_with_a_lone_archive():
    with tarfile.open("bundle", "w") as archive:
        for number in range(300):
            archive.add(recorded.Recorded("x86_64", "threads").packed, f"core.{number}")
    live.run("strace", "-f", "--seccomp-bpf", "-e", "trace=openat", "-P", "bundle", "-o", "trace",
             "-E", "ASAN_OPTIONS=detect_leaks=0", INQUEST, "batch", "-j3", "bundle")

    assert len({line.split()[0] for line in Path("trace").read_text().splitlines() if "openat(" in line}) >= 3


def test_an_archive_cut_short_keeps_what_came_before(cores):
    with tarfile.open("whole.tar", "w") as archive:
        for path in sorted(cores.rglob("*-threads")):
            archive.add(path)
    with tarfile.open("whole.tar") as archive:
        Path("cut.tar").write_bytes(Path("whole.tar").read_bytes()[:archive.getmembers()[5].offset + 100])
    summary = batch("cut.tar", status=1)
    assert counts(summary) == [(TITLES["threads"], 5)]
    assert [failure["path"] for failure in summary["failures"]] == ["cut.tar"]


def test_a_second_run_does_only_what_is_left(cores):
    first = batch(cores, "--out", "cores/reports")
    kept = sorted(Path("cores/reports").iterdir())
    assert len(kept) == 12 and all(path.stat().st_mode & 0o077 == 0 for path in kept)
    assert counts(batch("cores/reports")) == EXPECTED

    next(path for path in kept if path.name.startswith("arm-threads")).unlink()
    untouched = {path: path.stat().st_ctime_ns for path in kept if path.exists()}
    assert batch(cores, "--out", "cores/reports") == first
    assert sorted(Path("cores/reports").iterdir()) == kept
    assert {path: path.stat().st_ctime_ns for path in untouched} == untouched

    replaced = cores / "aarch64-signal"
    times = replaced.stat().st_atime_ns, replaced.stat().st_mtime_ns
    replaced.write_bytes(recorded.Recorded("s390x", "null-call").core_bytes())
    os.utime(replaced, ns=times)
    assert counts(batch(cores, "--out", "cores/reports")) == [(TITLES["threads"], 8), (TITLES["null-call"], 4)]


def test_shards_merge_into_exactly_the_whole(cores):
    (cores / "notes.txt").write_text("not a core\n")
    (cores / "cut").write_bytes(recorded.ALL[0].core_bytes()[:100])
    live.run("tar", "-cf", "more.tar", cores)
    whole = inquest("batch", "--json", *SEARCH, cores, "more.tar", status=1).stdout
    Path("shards").mkdir()
    for shard in 1, 2, 3:
        inquest("batch", "--json", *SEARCH, "--shard", f"{shard}/3", "-o", f"shards/{shard}.json", cores, "more.tar",
                status=None)
        assert 0 < sum(group["count"] for group in json.loads(Path(f"shards/{shard}.json").read_text())["groups"]) < 24

    assert inquest("batch", "--json", "shards", status=1).stdout == whole


@pytest.mark.parametrize("option", ["--shard=0/3", "--shard=4/3", "--shard=1", "--shard=a/b", "-j0", "--timeout=soon"])
def test_bad_options_are_usage_errors(option):
    assert option[:2].encode() in inquest("batch", option, ".", status=2).stderr


def statuses(summary):
    return {group["signature"]["title"]: (group["status"], group["count"]) for group in summary["groups"]}


def test_the_gate(cores):
    Path("baseline.json").write_bytes(inquest("batch", "--json", *SEARCH, *cores.glob("*-threads"),
                                              cores / "aarch64-signal").stdout)
    (cores / "aarch64-signal").unlink()
    later = batch(cores, "--baseline", "baseline.json", status=3)
    assert statuses(later) == {
        TITLES["threads"]: ("known", 8), TITLES["null-call"]: ("new", 3), TITLES["signal"]: ("gone", 0),
    }

    # A bug that had gone and is back is new again.
    Path("later.json").write_text(json.dumps(later))
    assert batch(cores, "--baseline", "later.json")
    shutil.copy(recorded.Recorded("arm", "signal").packed, cores)
    assert statuses(batch(cores, "--baseline", "later.json", status=3))[TITLES["signal"]] == ("new", 1)


def test_the_gate_fails_on_a_core_that_cannot_be_read(cores):
    inquest("batch", "--json", *SEARCH, "-o", "baseline.json", cores)
    (cores / "cut").write_bytes(recorded.ALL[0].core_bytes()[:100])
    assert len(batch(cores, "--baseline", "baseline.json", status=1)["failures"]) == 1


@pytest.mark.parametrize("save", [
    lambda text: json.dumps(json.loads(text), indent=2, sort_keys=True).replace("\n", "\r\n").encode() + b"\r\n\r\n",
    lambda text: b"\xef\xbb\xbf\n" + text.encode(),
    lambda text: gzip.compress(text.encode()),
], ids=["reformatted", "byte-order mark", "compressed"])
def test_a_baseline_as_people_save_it(cores, save):
    Path("baseline").write_bytes(save(inquest("batch", "--json", *SEARCH, cores).stdout.decode()))
    assert {status for status, _ in statuses(batch(cores, "--baseline", "baseline")).values()} == {"known"}


@pytest.mark.parametrize("text, complaint", [
    ("", b"not the JSON output"), ('{"schema": 1, "groups": [', b"ends early"), ('{"schema": 1}', b"batch --json"),
    ('{"schema": "1", "groups": []}', b"not a whole number"),
    ('{"schema": 2, "groups": []}', b"newer inquest"), ('{"schema": 1, "groups": [{}]}', b"group 1 has no signature"),
])
def test_a_bad_baseline_is_named(text, complaint):
    Path("baseline").write_text(text)
    assert complaint in inquest("batch", "--baseline", "baseline", ".", status=1).stderr


def descendants(pid):
    try:
        children = [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
    except OSError:
        return []
    return children + [deeper for child in children for deeper in descendants(child)]


def readers_of(path, root):
    """The processes under `root` that have the file open."""
    readers = []
    for pid in descendants(root):
        with suppress(OSError):
            if any(link.resolve() == path.resolve() for link in Path(f"/proc/{pid}/fd").iterdir()):
                readers.append(pid)
    return readers


@pytest.mark.parametrize("stop, seconds, error", [(signal.SIGKILL, 120, "the analysis died"),
                                                  (signal.SIGSTOP, 5, "the analysis hung")])
def test_a_worker_that_dies_or_hangs_costs_one_core(cores, stop, seconds, error):
    # Empty frames without end keep a worker at this file for long enough.
    slow = cores / "arm-slow"
    slow.write_bytes(gzip.compress(b"") * 100_000)
    with open(slow, "ab") as file:
        file.truncate(1 << 36)
    command = [INQUEST, "batch", "--json", *SEARCH, "-j1", f"--timeout={seconds}", cores]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        os.kill(eventually(lambda: readers_of(slow, process.pid))[0], stop)
        summary = json.loads(process.communicate(timeout=60)[0])

    assert process.returncode == 1
    assert counts(summary) == EXPECTED
    assert [(failure["path"], failure["error"][:len(error)]) for failure in summary["failures"]] == [(str(slow), error)]


HOSTILE = '<script>alert("x")</script> & `|` [a](b) ]]> \x1b[2J\x07\u202e'


def test_text_from_a_core_stays_text_in_every_output(cores):
    report = analyze(cores / "aarch64-threads", *SEARCH)
    report["signature"]["title"] = report["crash"]["summary"] = report["crash"]["message"] = HOSTILE
    report["threads"][0]["frames"][0].update(function=HOSTILE, file=HOSTILE)
    report["process"]["executable"] = report["source"] = HOSTILE
    Path("report.json").write_text(json.dumps(report))
    table = inquest("batch", "report.json", "--junit=out.xml", "--html=out.html", "--markdown=out.md").stdout.decode()
    html, markdown = Path("out.html").read_text(), Path("out.md").read_text()

    for text in table, html, markdown, Path("out.xml").read_text():
        assert not set("\x1b\x07\u202e") & set(text)
    assert "<script" not in html and "&#60;script&#62;" in html
    assert ElementTree.parse("out.xml").find(".//failure").get("message").startswith(HOSTILE[:45])
    for line in markdown.splitlines():
        assert line.startswith("    ") or "<script" not in "".join(line.split("`")[::2])
    assert [line.replace("\\|", "").count("|") for line in markdown.splitlines() if line.startswith("|")] == [6] * 3


def test_junit_markdown_and_html(cores):
    inquest("batch", "--json", *SEARCH, "-o", "baseline.json", cores / "aarch64-threads", cores / "aarch64-signal")
    (cores / "aarch64-signal").write_bytes(b"MDMP")
    inquest("batch", *SEARCH, cores, "--baseline=baseline.json", "--junit=out.xml", "--html=out.html",
            "--markdown=out.md", status=1)

    suite = ElementTree.parse("out.xml").find("testsuite")
    assert suite.attrib == {"name": "inquest", "tests": "4", "failures": "1", "errors": "1", "skipped": "2"}
    assert [[child.tag for child in case] for case in suite] == [["skipped"], ["failure"], ["skipped"], ["error"]]
    assert "poll_events" in suite[1][0].text
    headline = "11 crashes in 2 groups (1 new, 1 known, 1 unchecked); 1 could not be read"
    markdown, html = Path("out.md").read_text(), Path("out.html").read_text()
    assert markdown.startswith(f"## {headline}\n") and f"| 3 | **new** | ` {TITLES['null-call']} `" in markdown
    assert f"<h1>{headline}</h1>" in html and "fixtures/src/threads.c:" in html
    assert "src=" not in html and "<link" not in html


@pytest.mark.parametrize("other_user, mode", [(False, 0o644), (True, 0o600)])
def test_outputs_that_show_another_users_process_are_private(cores, other_user, mode):
    report = analyze(cores / "aarch64-threads")
    report["process"]["uid"] = os.geteuid() + other_user
    Path("report.json").write_text(json.dumps(report))
    inquest("batch", "report.json", "--html=out.html", umask=0o022)
    inquest("analyze", "report.json", "-o", "out.txt", umask=0o022)
    assert {Path(name).stat().st_mode & 0o777 for name in ("out.html", "out.txt")} == {mode}


def test_no_crashes_is_a_passing_test():
    Path("empty").mkdir()
    assert inquest("batch", "empty", "--junit=out.xml").stdout == b"No cores were found\n"
    assert ElementTree.parse("out.xml").find("testsuite").attrib["failures"] == "0"


@pytest.mark.parametrize("linking", ["-pie", "-no-pie"])
def test_a_stored_report_gains_the_frames_that_debug_files_would_have_given(linking):
    program = build_bugs("shop", "-O2", "-g", linking)
    Path("debug").mkdir()
    live.run("objcopy", "--only-keep-debug", program, "debug/any-name")
    live.run("strip", program)
    core = live.crash(program, "null_read")
    wanted = analyze(core, "--search", "debug")
    stored = inquest("analyze", "--json", core).stdout
    assert json.loads(stored)["signature"] != wanted["signature"]
    Path("stored.json").write_bytes(stored)
    core.unlink()
    program.unlink()

    assert analyze("stored.json") == without_file_time(json.loads(stored))
    assert without_trail(analyze("stored.json", "--search", "debug")) == without_trail(wanted)
    assert without_trail(analyze("-", "--search", "debug", input=stored)) == without_trail(wanted)
    summary = json.loads(inquest("batch", "--json", "--search", "debug", "stored.json").stdout)
    del wanted["process"]["command_line"]
    example = without_file_time(summary["groups"][0]["example"])
    assert without_trail(example) == without_trail(wanted) | {"source": "stored.json"}


def test_an_output_named_for_standard_output_adds_to_it(tmp_path):
    fixture = recorded.Recorded("x86_64", "null-call")
    (tmp_path / "log").write_text("before\n")
    with (tmp_path / "log").open("a") as log:
        subprocess.run([INQUEST, "batch", fixture.packed, "--junit", "/dev/stdout"], stdout=log, check=True)

    assert (tmp_path / "log").read_text().startswith("before\n")
    assert all(words in (tmp_path / "log").read_text() for words in ["CRASHES", "<testsuite"])
