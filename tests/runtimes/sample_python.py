"""Stops a Python program at random moments, and compares inquest's frames with those that faulthandler prints.

Usage: BUILD=build PYTHONPATH=tests/cli python3 tests/runtimes/sample_python.py COUNT SECONDS PYTHON ARGUMENT...
"""
import json
import random
import re
import resource
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from support.program import inquest

# faulthandler stops after 100 frames, and from 3.12 counts an unprinted one for each call from C.
MAYBE_CUT = 50


def printed_stack(output):
    _, _, rest = output.rpartition("Current thread " if "Current thread " in output else "Stack (")
    frames = re.findall(r'^  File "(.*)", line (\S+) in (.*)$', rest.partition("\n\n")[0], re.M)
    return [(name, file, int(line) if line.isdigit() else 0) for file, line, name in frames if file != "__init__"]


def our_stack(core):
    frames = json.loads(inquest("--json", core).stdout)["threads"][0]["frames"]
    # faulthandler leaves out the class.
    return [(frame.get("function", "").rpartition(".")[2], frame.get("file"), frame.get("line", 0))
            for frame in frames if "runtime" in frame]


def sample(command, delay):
    """Returns both stacks, or None if the program was not running Python code."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as output:
        with subprocess.Popen(command, cwd=folder, env={"TMPDIR": folder}, stdout=subprocess.DEVNULL,
                              stderr=output) as process:
            time.sleep(delay)
            process.send_signal(signal.SIGABRT)
        output.seek(0)
        printed = printed_stack(output.read().decode(errors="replace"))
        core = next(Path(folder).rglob("core*"), None)
        return (printed, our_stack(core)) if printed and core else None


def main(count, seconds, python, *arguments):
    resource.setrlimit(resource.RLIMIT_CORE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
    chance, samples, equal = random.Random(1), 0, 0
    for _ in range(2 * int(count)):
        delay = chance.uniform(.05, float(seconds))
        stacks = samples < int(count) and sample([python, "-X", "faulthandler", *arguments], delay)
        if not stacks:
            continue
        printed, ours = stacks
        samples += 1
        if printed == (ours[:len(printed)] if len(printed) >= MAYBE_CUT else ours):
            equal += 1
        else:
            print(f"faulthandler: {printed}\ninquest:      {ours}")
    print(f"{equal} of {samples} stacks are equal")
    return 0 if samples and equal >= .99 * samples else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
