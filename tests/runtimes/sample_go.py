"""Stops a Go program at random moments, and compares inquest's goroutines with those that its runtime prints.

Usage: BUILD=build PYTHONPATH=tests/cli python3 tests/runtimes/sample_go.py COUNT SECONDS PROGRAM ARGUMENT...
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

# Go leaves out the middle of a longer stack.
COMPARED_FRAMES = 50
# No call was made from these, and Go gives the line of the byte before.
PLANTED = "runtime.goexit", "runtime.systemstack_switch"


def plain(function):
    return re.sub(r"\[.*\]", "", function)


def printed_stacks(output):
    """By goroutine. One that was still running when it was first printed is printed again by its thread."""
    stacks = {}
    for number, body in re.findall(r"^goroutine ([1-9]\d*) .*:\n((?:.+\n)+)", output, re.M):
        frames = re.findall(r"^(\S.*)\(.*\)\n\t(.*):(\d+)", body.partition("created by ")[0], re.M)
        if frames:
            stacks[number] = [(plain(function), file, int(line)) for function, file, line in frames
                              if function not in PLANTED][:COMPARED_FRAMES]
    return stacks


def our_stacks(report):
    return [[(plain(frame.get("function", "")), frame.get("file"), frame.get("line")) for frame in goroutine["frames"]
             if frame.get("function") not in PLANTED][:COMPARED_FRAMES]
            for goroutine in report.get("goroutines", [])]


def sample(command, seconds):
    unlimited = (resource.RLIM_INFINITY, resource.RLIM_INFINITY)
    with tempfile.TemporaryDirectory() as folder, subprocess.Popen(
            command, cwd=folder, env={"GOTRACEBACK": "crash", "GOMAXPROCS": "4"}, stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, unlimited)) as process:
        time.sleep(random.uniform(seconds / 4, seconds))
        process.send_signal(signal.SIGQUIT)
        printed = printed_stacks(process.communicate()[1].decode(errors="replace"))
        (core,) = Path(folder).glob("core*")
        return printed, json.loads(inquest("--json", core).stdout)


def main(count, seconds, *command):
    total = equal = threads = whole = 0
    for _ in range(int(count)):
        printed, report = sample(command, float(seconds))
        ours = our_stacks(report)
        # inquest gives no line for the wrapper of a `go` or `defer` statement.
        wrappers = {name for stack in ours for name, file, _ in stack if not file and re.search(r"\d$", name)}
        threads += len(report["threads"])
        whole += sum(thread["end"] == "outermost" for thread in report["threads"])
        for thread in report["threads"]:
            if thread["end"] != "outermost":
                print(thread["end"], [frame.get("function") for frame in thread["frames"][-4:]])
        for number, stack in printed.items():
            stack = [(frame[0], None, None) if frame[0] in wrappers else frame for frame in stack]
            total += 1
            equal += stack in ours
            if stack not in ours:
                print(f"goroutine {number} differs:", *stack[:4], sep="\n  ")
    print(f"{equal} of {total} goroutines are equal; {whole} of {threads} threads are unwound to their ends")
    return equal < 0.99 * total


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
