"""Inputs that look whole or harmless to batch and are not, and look-alikes that are."""
import gzip
import os
import subprocess
from pathlib import Path

import pytest
from support import live
from test_batch_inputs import CORE, NOISE, OTHER, batch, by_tool, failures, found, tar, write


def test_each_crash_that_had_a_path_keeps_its_report():
    for core, count in (CORE, 1), (CORE, 1), (OTHER, 2), (OTHER, 2):
        batch(write("core", core), "--out=out")
        assert len(os.listdir("out")) == count
    batch(write("core", CORE), "--out=out")
    assert [group["count"] for group in batch("out")["groups"]] == [1, 1]


def test_names_that_only_resemble_those_of_cores():
    text = b"hello\n"
    innocent = {"org.eclipse.core": text, "Dockerfile.core": text, "syslog.2.gz": b"", "messages-20240101.xz": b""}
    suspect = {"app.core": text, "org.gnome.Shell.core": b"", "core.2.gz": b"", "dump.zst": b"", "syslog.3.gz": NOISE}
    for name, data in (innocent | suspect).items():
        write(f"in/{name}", data)
    assert set(failures(batch("in", status=1))) == {f"in/{name}" for name in suspect}
