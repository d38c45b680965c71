"""Source is shown only from the file that was compiled."""
import os
import shutil
import time
from pathlib import Path

import pytest
from support import live
from support.program import BUILD, PROGRAMS, inquest

SOURCE = "int *volatile first, *volatile other;\nint main(void)\n{\n    int sum = 1;\n    return sum + *first;\n}\n"
DOUBT = "may have been edited"
UNPROVEN = "the file as it is now"


@pytest.fixture(params=["gcc", "gcc -gdwarf-4 -Wl,--build-id=none", "gcc -gno-column-info", "clang -gdwarf-5"])
def compiler(request):
    live.need(request.param.split()[0])
    Path("project/src").mkdir(parents=True)
    Path("project/src/main.c").write_text(SOURCE)
    live.run(*request.param.split(), "-g", Path("project/src/main.c").resolve(), "-o", "program")
    live.crash(Path("program").resolve())
    return request.param


def shown(folder):
    return inquest(Path("core").resolve(), cwd=folder).stdout.decode()


def write_later(path, text):
    Path(path).write_text(text)
    os.utime(path, (time.time() + 5,) * 2)


def test_the_very_file(compiler):
    assert "sum + *first" in shown("project") and DOUBT not in shown("project")
    assert (UNPROVEN in shown("project")) == compiler.startswith("gcc")


def test_an_edit_before_the_binary_was_copied(compiler):
    Path("project/src/main.c").write_text(SOURCE.replace("*first;", "*other;"))
    os.utime("program")
    live.crash(Path("program").resolve())

    assert UNPROVEN in shown("project") if compiler.startswith("gcc") else "*other" not in shown("project")


def test_a_fresh_checkout_here_or_elsewhere(compiler):
    write_later("project/src/main.c", SOURCE)
    shutil.copytree("project", "moved")

    for folder in ["project"] if "no-column" in compiler else ["project", "moved"]:
        assert "sum + *first" in shown(folder)
        assert (DOUBT in shown(folder)) == compiler.startswith("gcc")


def test_another_project(compiler):
    Path("another/src").mkdir(parents=True)
    Path("another/src/main.c").write_text("// another\n\nint main(void) {\n\n  unrelated();\n}\n")

    assert "unrelated" not in shown("another")


@pytest.mark.parametrize("name, command, source", [
    ("main.c", "gcc -g -gno-column-info", "int *ours;\nint main(void)\n{\n    return *ours;\n}\n"),
    ("main.go", "go build", "package main\n\nvar ours *int\n\nfunc main() {\n\t*ours = 1\n}\n"),
], ids=["c", "go"])
def test_a_file_elsewhere_is_not_shown_without_columns(name, command, source):
    for folder in "ours", "theirs":
        Path(folder).mkdir()
        Path(folder, name).write_text(source.replace("ours", folder))
    live.run(*command.split(), "-o", "program", Path("ours", name).resolve(), env=os.environ | {
        "GOCACHE": str(BUILD / "go-cache"), "GOTOOLCHAIN": "local", "GOPROXY": "off", "CGO_ENABLED": "0"})
    live.crash(Path("program").resolve(), environment={"GOTRACEBACK": "crash"}, handled=["SIGURG"])

    assert "*ours" in shown("ours") and "*theirs" not in shown("theirs")


@pytest.mark.parametrize("old, new", [("int main", "\nint main"), ("    return", "    sum++;\n    return"),
                                      ("*first;", "*other;")], ids=["above", "within", "same shape"])
def test_an_edit(compiler, old, new):
    write_later("project/src/main.c", SOURCE.replace(old, new))
    can_go_unnoticed = compiler.startswith("gcc") and ("other" in new or ("sum++" in new and "no-column" in compiler))

    assert DOUBT in shown("project") if can_go_unnoticed else "int sum" not in shown("project")


@pytest.mark.parametrize("name, command", [
    ("names.cc", "g++ -g -O2"), ("names.rs", "rustc -g -O"),
])
def test_other_languages_in_a_moved_tree(name, command):
    live.need(command.split()[0])
    Path("project/src").mkdir(parents=True)
    source = {"names.rs": "fn main() {\n    unsafe { std::ptr::write_volatile(8 as *mut u8, 1) };\n}\n"}.get(name)
    Path("project/src", name).write_text(source or (PROGRAMS / name).read_text())
    live.run(*command.split(), "-o", "program", Path("project/src", name).resolve())
    live.crash(Path("program").resolve())
    Path("project").rename("moved")

    assert DOUBT in shown("moved")
