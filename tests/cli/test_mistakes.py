"""What a newcomer types either works, or gets an answer that says what to type."""
import os
import shutil
import tarfile
from pathlib import Path

import pytest
from support import recorded
from support.program import inquest, without_file_time

SHOP = recorded.Recorded("s390x", "threads")


@pytest.fixture(autouse=True)
def files(private_environment):
    shutil.copy(SHOP.packed, "a.core")
    shutil.copy(SHOP.packed, "b.core")
    shutil.copy(SHOP.program, "shop")


@pytest.mark.parametrize("arch", ["s390x", "i386"])
def test_the_program_may_come_before_or_after_the_core(arch):
    case = recorded.Recorded(arch, "threads")
    wanted = inquest(case.packed, "--executable", case.program).stdout

    assert b"item_price" in wanted
    assert inquest(case.program, case.packed).stdout == wanted
    assert inquest("analyze", case.packed, case.program).stdout == wanted
    assert inquest(case.program, "-", input=case.core_bytes()).stdout == without_file_time(wanted)


@pytest.mark.parametrize("line", ["batch -h", "batch -?", "help batch", "--help batch"])
def test_every_way_to_ask_for_help(line):
    shown = inquest(*line.split()).stdout
    assert shown.startswith(b"Usage: inquest batch ") and shown == inquest("batch", "--help").stdout


@pytest.mark.parametrize("word", ["version", "--version", "-V"])
def test_the_version(word):
    assert inquest(word).stdout.startswith(b"inquest 0.")


@pytest.mark.parametrize("line, status, answer", [
    ("analyse a.core", 2, "did you mean 'analyze'?"),
    ("bacth .", 2, "did you mean 'batch'?"),
    ("colect", 2, "did you mean 'collect'?"),
    ("uploads", 2, "did you mean 'upload'?"),
    ("explain a.core", 2, "there is no file 'explain'; a command goes first"),
    ("--json batch .", 2, "there is no file 'batch'; a command goes first"),
    ("a.core b.core", 2, "'inquest batch' takes many"),
    ("a.core b.core shop", 2, "'inquest batch' takes many"),
    ("shop a.core --executable shop", 2, "the program is named twice"),
    ("shop", 1, "'inquest run -- PROGRAM'"),
    ("shop core", 1, "core: cannot open it: No such file or directory; with no core file, 'inquest run"),
    ("1234", 1, "a live process goes after --pid"),
    ("batch a.core --html --json", 2, "the option before --json needs a path"),
    ("a.core -o --json", 2, "the option before --json needs a path"),
    ("batch a.core --json out.json", 1, "out.json: No such file or directory"),
    ("batch a.core --baseline known.json", 1, "one is made with --write-baseline FILE"),
])
def test_the_answer_says_what_to_do(line, status, answer):
    assert answer in inquest(*line.split(), status=status).stderr.decode()
    assert sorted(name for name in os.listdir() if not name.startswith("xdg-")) == ["a.core", "b.core", "shop"]


def test_a_core_whose_name_is_like_a_command():
    os.rename("a.core", "patch")
    assert b"null-dereference" in inquest("patch").stdout


def test_an_archive_for_a_core():
    with tarfile.open("cores.tgz", "w:gz") as archive:
        archive.add("a.core")
    assert b"'inquest batch' reads the cores in one" in inquest("cores.tgz", status=1).stderr


def test_a_command_in_quotes():
    assert b"put sh -c before them" in inquest("run", "make test", status=127).stderr


@pytest.mark.parametrize("line", ["batch --html a.core b.core", "batch -o a.core b.core", "-o a.core b.core",
                                  "lookup b.core main -o a.core", "run --junit a.core true"])
def test_no_output_takes_the_place_of_a_core(line):
    assert b"would replace a.core, which is not text" in inquest(*line.split(), status=1).stderr
    assert Path("a.core").read_bytes() == SHOP.packed.read_bytes()


def test_batch_refuses_an_output_before_the_work():
    done = inquest("batch", "a.core", "--out", "reports", "--html", "shop/bugs.html", status=1)
    assert b"cannot write shop/bugs.html" in done.stderr and os.listdir("reports") == []


def test_the_command_of_run_may_make_the_folder_of_an_output():
    inquest("run", "--junit", "results/crashes.xml", "--", "mkdir", "results")
    assert "no crashes" in Path("results/crashes.xml").read_text()
