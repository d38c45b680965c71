"""The guides' commands run as they are written, and print what the guides show."""
import os
import re
import shutil
import subprocess

import pytest

from support.program import BUILD, ROOT

SEPARATOR = "--- next command ---"
# What differs between machines and runs: folders, times, pids, addresses, and hashes of addresses.
VARYING = re.compile(r"\S*/(?=shop\.c)|\d{4}-\d\d-\d\d \d\d:\d\d( to .*?(?= UTC))?|pid \d+|0x\w+|"
                     r"\w{16}(?=  .* in shop\+)| +")


def commands_and_outputs(guide):
    blocks = re.findall(r"```console\n(.*?)```", (ROOT / "docs" / guide).read_text(), re.DOTALL)
    return [step.split("\n", 1) for step in re.split(r"^\$ ", "".join(blocks), flags=re.MULTILINE)[1:]]


@pytest.mark.parametrize("guide", ["guide-ci.md", "guide-archive.md"])
def test_guide(guide, tmp_path):
    shutil.copy(ROOT / "docs/shop.c", tmp_path)
    steps = commands_and_outputs(guide)
    script = "".join(f"{command}\nstatus=$?; echo '{SEPARATOR}'; (exit $status)\n" for command, _ in steps)
    printed = subprocess.run(["bash", "-c", script], cwd=tmp_path, text=True, timeout=600, stdout=subprocess.PIPE,
                             stderr=subprocess.STDOUT,
                             env=os.environ | {"PATH": f"{BUILD}:{os.environ['PATH']}"}).stdout.split(SEPARATOR)
    assert len(steps) > 5 and len(printed) == len(steps) + 1
    for (command, shown), output in zip(steps, printed):
        for line in shown.splitlines():
            assert line == "..." or VARYING.sub("", line) in VARYING.sub("", output), f"$ {command}\n{output}"
