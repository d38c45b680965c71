"""What every command's output may replace, what it holds, and what it leaves behind."""
import json
import os
import resource
import shutil
import subprocess
from pathlib import Path

import pytest
from support import live, recorded
from support.program import INQUEST, SANITIZED, analyze, inquest

SHOP = recorded.Recorded("x86_64", "threads")
ALL_OUTPUTS = "--json -o s.json --junit s.xml --markdown s.md --html s.html".split()


@pytest.fixture(autouse=True)
def files(private_environment):
    os.mkdir("cores")
    for name in "a.core", "b.core", "cores/c.core":
        Path(name).write_bytes(SHOP.core_bytes())
    shutil.copy(SHOP.program, "shop")
    inquest("a.core", "--json", "-o", "report.json")
    inquest("batch", "a.core", "--json", "-o", "known.json")
    shutil.copy("report.json", "cores")
    Path("many.json").write_bytes(Path("report.json").read_bytes() * 2)
    for name, text in {"a.crash": "ProblemType: Crash\nCoreDump: base64\n", "token": "secret\n", "test.py": "pass\n",
                       "key.pem": "-----BEGIN PRIVATE KEY-----\n", "script": "#!/bin/sh\n",
                       "cores/notes.txt": "notes\n", "Makefile": "all:\n\ttrue\n",
                       "issue.md": "Seen today\n\nshop: crash\n\n  Process    shop\n  Signature  0\n"}.items():
        Path(name).write_text(text)
    os.symlink("token", "soft")
    os.link("token", "hard")
    os.symlink("new/x", "dangling")
    os.symlink("cores", "alias")


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file() and "xdg-" not in str(path)}


@pytest.mark.parametrize("line", [
    "batch --html a.crash a.core", "batch --json -o report.json a.core", "batch report.json --junit report.json",
    "batch a.core --baseline known.json -o known.json", "batch a.core --markdown known.json",
    "batch cores --html cores/notes.txt", "batch cores --html alias/notes.txt",
    "batch cores --json -o cores/report.json", "batch a.core --html key.pem",
    "batch a.core --html new/x --junit new/../new/./x", "batch a.core --html new/x --junit dangling",
    "batch a.core --html hard --junit soft", "batch a.core --token-file token --html soft",
    "a.core --client-cert token -o hard", "a.core -o report.json", "a.core --json -o known.json",
    "a.core --json -o many.json", "a.core -o script", "lookup a.core main -o a.crash",
    "slim a.core -o shop", "slim a.core -o b.core", "slim a.core -o report.json",
    "run -o test.py python3 test.py", "run --junit known.json true", "run --json -o report.json true",
    "run --baseline token --json -o token true", "run -o Makefile touch ran", "a.core -o test.py",
    "a.core -o issue.md", "lookup a.core main -o token", "batch a.core --junit test.py", "slim a.core -o token",
    "run --junit new/r.xml touch ran --reference=./new/r.xml",
])
def test_an_output_replaces_nothing_of_value(line):
    before = contents()
    assert b"output" in inquest(*line.split(), status=1).stderr
    assert contents() == before


@pytest.mark.parametrize("line", [
    "a.core -o new/deep/out", "a.core --json -o new/out", "many.json --json -o new/out", "lookup a.core 0x1 -o new/out",
    "slim a.core -o new/out", "batch cores -o cores/t --junit cores/j --markdown cores/m --html cores/new/h",
    "batch cores --json -o cores/out", "batch cores --shard 1/2 --json -o cores/out", "lookup a.core main -o out",
    "batch a.core --baseline known.json --json -o known.json", "run --html new/out --json -o known.json true",
    "lookup a.core crash groups --json -o out", "batch a.core --junit /dev/null --html /dev/null",
])
def test_a_command_can_be_run_again_over_its_own_output(line):
    first, second = (inquest(*line.split(), status=None) for _ in range(2))
    assert b"output" not in first.stderr and b"cannot write" not in first.stderr
    assert (first.returncode, first.stderr) == (second.returncode, second.stderr)
    assert not list(Path().rglob(".inquest-*"))


def test_a_merge_does_not_replace_one_of_its_shards():
    inquest("batch", "a.core", "--shard=1/2", "--json", "-o", "shards/1.json")
    assert b"a shard's summary" in inquest("batch", "shards", "--json", "-o", "shards/1.json", status=1).stderr


def test_a_program_that_the_command_makes_is_spared():
    inquest("run", "--junit", "made", "cp", "shop", "made", status=1)
    assert Path("made").read_bytes() == Path("shop").read_bytes()


@pytest.mark.parametrize("command, wrote", [("echo '<testsuites/>' >r.xml", "<testsuites/>"),
                                            (f"{INQUEST} batch a.core --junit r.xml", "null-dereference")])
def test_so_are_the_results_that_it_writes(command, wrote):
    inquest("run", "--junit", "r.xml", "true")
    assert b"would replace r.xml" in inquest("run", "--junit", "r.xml", "sh", "-c", command, status=1).stderr
    assert wrote in Path("r.xml").read_text()


def test_a_report_with_long_last_words_is_known_as_ours():
    report = analyze("a.core")
    report["crash"]["message"] = "words\n\n" * 2000
    Path("report.json").write_text(json.dumps(report))
    for _ in range(2):
        inquest("report.json", "-o", "out")


def test_the_source_that_a_report_shows_is_spared():
    Path("p.c").write_text("int main(void) { return *(volatile int *)0; }\n")
    core = live.crash(live.build("p.c", "p", "-g"))
    assert b"no output of inquest" in inquest(core, "-o", "p.c", status=1).stderr


def limit_files():
    resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64))


@pytest.mark.parametrize("line", ["a.core -o out", "slim a.core -o out", "batch a.core --html out",
                                  "batch a.core --out out", "run --html out true"])
def test_a_limit_on_the_size_of_files_is_an_error(line):
    before = contents()
    assert b"File too large" in inquest(*line.split(), status=1, preexec_fn=limit_files).stderr
    assert contents() == before


def test_the_command_of_run_still_dies_of_that_limit_and_is_reported():
    done = inquest("run", "--json", "dd", "if=a.core", "of=out", status=128 + 25, preexec_fn=limit_files)
    assert json.loads(done.stdout)["groups"][0]["example"]["crash"]["signal"] == "SIGXFSZ"


@pytest.mark.skipif(SANITIZED, reason="LeakSanitizer cannot run beneath strace")
def test_being_killed_leaves_no_temporary_file():
    live.need("strace")
    before = contents()
    done = subprocess.run(["strace", "-f", "-e", "inject=fsync:signal=KILL", INQUEST, "batch", "a.core", "-o", "out"],
                          capture_output=True, check=False)
    assert b"killed by SIGKILL" in done.stderr and contents() == before


def published():
    return "".join(path.read_text() for path in Path().glob("s.*"))


def test_run_publishes_no_arguments(bugs):
    done = inquest("run", *ALL_OUTPUTS, "--out", "private", bugs, "null_read", "--password=hunter2", status=139)
    assert "order_total" in published() and "hunter2" not in published() + done.stderr.decode()


@pytest.mark.parametrize("word", ["deploy --password=hunter2", "PASSWORD=hunter2"])
def test_nor_those_of_a_command_that_cannot_be_run(word):
    assert "hunter2" not in inquest("run", *ALL_OUTPUTS, word, status=127).stderr.decode() + published()


@pytest.mark.parametrize("line", ["report.json", "known.json", "--baseline known.json empty"])
@pytest.mark.parametrize("privileged", [False, True])
def test_nor_does_batch_from_what_was_stored(line, privileged):
    report, summary = analyze("a.core"), json.loads(Path("known.json").read_text())
    report["process"].update(command_line="shop --password=hunter2", privileged=privileged)
    report["crash"]["message"] = "last words"
    summary["groups"][0]["example"] = report
    Path("report.json").write_text(json.dumps(report))
    Path("known.json").write_text(json.dumps(summary))
    os.mkdir("empty")
    inquest("batch", *ALL_OUTPUTS, *line.split())

    assert "hunter2" not in published() and ("last words" in published()) != privileged
