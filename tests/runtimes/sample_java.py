"""Stops javac at random moments, and compares inquest's Java frames with the VM's own trace of the same moment.

    PYTHONPATH=tests/cli TEST_JAVA=JDK/bin/java python3 tests/runtimes/sample_java.py

The trace is AsyncGetCallTrace's, which gives none at some instructions. Those moments are counted apart.
"""
import argparse
import collections
import json
import random
import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from support.java import SMALL, build_jni, compile_java, java
from support.program import ROOT, inquest

PROGRAMS = ROOT / "tests/cli/programs/java"
SOURCE = PROGRAMS / "shop/Till.java"


def traced_frame(text):
    signature, method, line = text.split()
    name = re.sub(r"(\$\$Lambda|\$Proxy)[$\d]*$", r"\1", signature[1:-1].split(".")[0]).replace("/", ".")
    return f"{name}.{method}", int(line)


def stopped_frames(report):
    """The machine and Java frames beneath the agent's handler."""
    for thread in report["threads"]:
        for index, frame in enumerate(thread["frames"]):
            if frame.get("function") == "stop_here":
                return thread["frames"][index:]
    return []


def judge(frames, trace):
    shown = [frame for frame in frames if frame.get("runtime")]
    ours = [(frame["function"], frame.get("line", 0)) for frame in shown]
    if not trace:
        return "no trace, and we reach main" if ours and ours[-1][0] == "Compiling.main" else "no trace, nor ours"
    if any("folded" in frame for frame in frames):
        return "too deep to be shown whole"
    if ours == trace:
        return "equal"
    facts = [our for our, frame in zip(ours, shown) if not frame.get("inferred")]
    if facts == trace[len(trace) - len(facts):] and facts:
        return "only inferred frames differ"
    return "different"


def start(folder, arm_root, arm_java):
    compile_java(PROGRAMS / "Compiling.java", folder)
    cross = ["--target=aarch64-linux-gnu", "-fuse-ld=lld"] if arm_root else []
    agent = build_jni(PROGRAMS / "sampler.c", folder / "sampler.so", "-D_GNU_SOURCE", *cross,
                      compiler="clang" if arm_root else "gcc")
    launcher = ["qemu-aarch64", "-L", arm_root, arm_java] if arm_root else [java()]
    return subprocess.Popen(
        [*launcher, *SMALL, "-Xmx48m", "-XX:ReservedCodeCacheSize=48m", f"-agentpath:{agent}{'=fork' * bool(arm_root)}",
         "Compiling", "-XDignore.symbol.file", "-d", ".", SOURCE],
        cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (400 << 20 if arm_root else 0,) * 2))


def sample(vm, folder, arm_root):
    print(file=vm.stdin, flush=True)
    pid = vm.stdout.readline().strip()
    target = ["--pid", pid]
    if arm_root:
        target = [next(folder.glob("qemu_*.core")), "--sysroot", arm_root, "--search", folder]
    report = json.loads(inquest("analyze", "--json", *target).stdout)
    for core in folder.glob("*core*"):
        core.unlink()
    print(file=vm.stdin, flush=True)
    return stopped_frames(report), [traced_frame(text) for text in iter(lambda: vm.stdout.readline().strip(), "")]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--moments", type=int, default=100, help="how many to compare")
    parser.add_argument("--pause", type=float, default=0.2, help="the most seconds between two")
    parser.add_argument("--aarch64", nargs=2, metavar=("ROOT", "JAVA"), default=(None, None),
                        help="run this java under qemu-user, with the libraries under ROOT")
    options = parser.parse_args()
    results = collections.Counter()
    with tempfile.TemporaryDirectory() as name, start(Path(name), *options.aarch64) as vm:
        compared = 0
        while compared < options.moments:
            time.sleep(random.uniform(0, options.pause))
            frames, trace = sample(vm, Path(name), options.aarch64[0])
            result = judge(frames, trace)
            results[result] += 1
            compared += result in ("equal", "only inferred frames differ", "different")
            if result in ("only inferred frames differ", "different", "no trace, nor ours"):
                print(f"{result}; the VM has {len(trace)}: {trace[:6]}")
                print(f"  we have {sum('runtime' in frame for frame in frames)}:")
                for frame in frames[2:18]:
                    print("   ", *(frame.get(key, "") for key in ("function", "line", "pc", "trust", "inferred")))
    print(dict(results))
    return results["different"] > 0 or results["equal"] < 0.99 * compared


sys.exit(main())
