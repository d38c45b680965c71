"""What the first release made of programs/old_signatures.cc, and what this one makes of it."""
import copy
import functools
import json
import lzma
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from . import live
from .program import ROOT, analyze

FIXTURES = ROOT / "fixtures/released"
BUGS = "price raised reported-price reported-weight user order index journal theme state small large".split()


@functools.lru_cache(maxsize=None)
def _outputs():
    return json.loads(lzma.decompress((FIXTURES / "outputs.json.xz").read_bytes()))


def old_report(bug):
    return copy.deepcopy(_outputs()["reports"][bug]) | {"source": f"old/{bug}"}


def old_summary(name):
    """Of one bug's core, or of "all"."""
    return copy.deepcopy(_outputs()["summaries"][name])


def old_hash(bug):
    return old_report(bug)["signature"]["hash"]


def write_old_database(folder):
    folder.mkdir()
    (folder / "reports.sqlite").write_bytes(lzma.decompress((FIXTURES / "collector.sqlite.xz").read_bytes()))
    return folder


def multiply_old_database(folder, copies):
    """Leaves so many of each of its 27 crashes, of which 21 have their reports."""
    with closing(sqlite3.connect(folder / "reports.sqlite")) as database:
        database.executescript(f"""
            PRAGMA cache_size = -200000;
            WITH RECURSIVE copies (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < {copies - 1})
            INSERT INTO occurrences SELECT 100 * n + number, randomblob(16), group_number, time, host, version, 1, 0
                FROM copies, occurrences WHERE number < 100;
            INSERT INTO reports SELECT number, reports.group_number, received, body
                FROM occurrences JOIN reports ON occurrence = number % 100 WHERE number > 100""")


def write_json(name, document):
    Path(name).write_text(json.dumps(document))
    return name


@pytest.fixture(scope="session")
def new_report(tmp_path_factory):
    """Gives today's report of a new crash. In the `edited` program, every line has moved."""
    folder = tmp_path_factory.mktemp("old_signatures")

    @functools.lru_cache(maxsize=None)
    def program(edited):
        (folder / str(edited)).mkdir(exist_ok=True)
        return live.build(ROOT / "tests/cli/programs/old_signatures.cc", folder / str(edited) / "shop", "-w", "-g",
                          "-O2", "-pthread", *["-DEDITED"] * edited, *live.package_flags("glib-2.0"), compiler="g++")

    @functools.lru_cache(maxsize=None)
    def report(bug, edited):
        core = live.crash(program(edited), bug, core=folder / "core")
        return analyze(core) | {"source": bug}

    return lambda bug, edited=False: copy.deepcopy(report(bug, edited))
