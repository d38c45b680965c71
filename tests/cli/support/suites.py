"""Test suites that crash, under the runners that people use."""
import os
from pathlib import Path

import pytest

from . import live
from .running import run_plainly

SOURCES = Path(__file__).resolve().parents[1] / "programs/suites"


@pytest.fixture(scope="session")
def crasher(tmp_path_factory):
    """It crashes, unless the variable PASS is set."""
    folder = tmp_path_factory.mktemp("crasher")
    (folder / "c.c").write_text('#include <stdlib.h>\n'
                                'int main(void) { return getenv("PASS") ? 0 : *(volatile int *)0; }')
    return live.build(folder / "c.c", folder / "crasher", "-g")


def script(name, text):
    Path(name).write_text(f"#!/bin/sh\n{text}\n")
    os.chmod(name, 0o755)
    return Path(name).resolve()


def crashes_and_tests(*command):
    """How many crashes `run` reports, and the names of their tests."""
    summary, done = run_plainly(*command)
    assert not summary["failures"], done.stderr.decode()
    return (sum(group["count"] for group in summary["groups"]),
            sorted(name for group in summary["groups"] for name in group.get("tests", [])))


def expected(summary):
    return [(entry["count"], entry["reason"], entry.get("test") or entry["program"])
            for entry in summary.get("expected", [])]
