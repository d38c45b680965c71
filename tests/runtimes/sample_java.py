"""Stops a Java program at random moments, and checks inquest's frames for its main thread.

    PYTHONPATH=tests/cli TEST_JAVA=JDK/bin/java python3 tests/runtimes/sample_java.py [METHOD]

suspend  javac, at a safe point, against JVMTI's GetStackTrace, which is exact.
signal   javac, at any instruction, against AsyncGetCallTrace. That often has no answer, and its lines and inlined
         calls for the innermost machine frame are only estimates.
chain    Chain.java, at any instruction, against its one possible chain of calls. Some methods are kept in the
         interpreter and none is inlined, so most moments fall between frames.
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
JAVAC = ["-Xmx48m", "-XX:ReservedCodeCacheSize=48m", "Compiling", "-XDignore.symbol.file",
         "-d", ".", PROGRAMS / "shop/Till.java"]
CHAIN = ["-Xmx4m", "-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,Chain*::step*",
         *(f"-XX:CompileCommand=exclude,Chain::{name}" for name in ("main", "step4", "step7")), "Chain"]
WRONG, UNTRACED = "wrong", "the VM has no trace"


def traced_frame(text):
    signature, method, line = text.split()
    name = re.sub(r"[./](0x\w+|\d+)$", "", signature[1:-1])
    name = re.sub(r"(\$\$Lambda|\$Proxy)[$\d]*$", r"\1", name).replace("/", ".")
    return f"{name}.{method}", int(line)


def stopped_frames(report):
    """The machine and Java frames beneath the agent's handler."""
    for thread in report["threads"]:
        for index, frame in enumerate(thread["frames"]):
            if frame.get("function") == "stop_here":
                return thread["frames"][index:]
    return []


def judge_by_trace(frames, trace, method):
    shown = [frame for frame in frames if frame.get("runtime")]
    ours = [(frame["function"], frame.get("line", 0)) for frame in shown]
    callers = ours[next((index + 1 for index, frame in enumerate(shown) if not frame.get("inlined")), 0):]
    if not trace or any("folded" in frame for frame in frames):
        return UNTRACED
    if ours == trace:
        return "equal"
    return "equal but for the estimate" if method == "signal" and callers == trace[-len(callers):] else WRONG


def judge_chain(frames):
    shown = [frame for frame in frames if frame.get("runtime") and not frame.get("internal")]
    steps = [frame["function"].split(".")[-1] for frame in reversed(shown)]
    if steps and steps == ["main", *(f"step{number}" for number in range(1, len(steps)))]:
        return "equal"
    is_sure = all(frame["trust"] in ("context", "cfi", "signal-frame") for frame in frames)
    return WRONG if is_sure else "incomplete, and marked as inferred"


def allow_guest_cores():
    """qemu-user writes the guest's core itself. The filter keeps the kernel's core of qemu small."""
    resource.setrlimit(resource.RLIMIT_CORE, (1 << 30, 1 << 30))
    Path("/proc/self/coredump_filter").write_text("0")


def start(folder, method, arm_root, arm_java):
    compile_java(PROGRAMS / ("Chain.java" if method == "chain" else "Compiling.java"), folder)
    cross = ["--target=aarch64-linux-gnu", "-fuse-ld=lld"] if arm_root else []
    agent = build_jni(PROGRAMS / "sampler.c", folder / "sampler.so", "-D_GNU_SOURCE", *cross,
                      compiler="clang-19" if arm_root else "gcc")
    launcher = ["qemu-aarch64", "-L", arm_root, arm_java] if arm_root else [java()]
    return subprocess.Popen(
        [*launcher, *SMALL, f"-agentpath:{agent}={method}{',fork' if arm_root else ''}",
         *(CHAIN if method == "chain" else JAVAC)],
        cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
        preexec_fn=allow_guest_cores if arm_root else None)


def sample(vm, folder, arm_root, arm_java):
    print(file=vm.stdin, flush=True)
    target = ["--pid", vm.stdout.readline().strip()]
    if arm_root:
        target = [next(folder.glob("qemu_*.core")), "--sysroot", arm_root, "--search", folder,
                  "--search", Path(arm_java).parents[1]]
    report = json.loads(inquest("analyze", "--json", *target).stdout)
    for core in folder.glob("*core*"):
        core.unlink()
    print(file=vm.stdin, flush=True)
    return stopped_frames(report), [traced_frame(text) for text in iter(lambda: vm.stdout.readline().strip(), "")]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("method", nargs="?", choices=["suspend", "signal", "chain"], default="suspend")
    parser.add_argument("--moments", type=int, default=100, help="how many to compare")
    parser.add_argument("--pause", type=float, default=0.2, help="the most seconds between two")
    parser.add_argument("--warm-up", type=float, default=2, help="seconds before the first, for the VM to start")
    parser.add_argument("--aarch64", nargs=2, metavar=("ROOT", "JAVA"), default=(None, None),
                        help="run this java under qemu-user, with the libraries under ROOT")
    options = parser.parse_args()
    results = collections.Counter()
    with tempfile.TemporaryDirectory() as name, start(Path(name), options.method, *options.aarch64) as vm:
        time.sleep(options.warm_up)
        while results.total() - results[UNTRACED] < options.moments:
            time.sleep(random.uniform(0, options.pause))
            frames, trace = sample(vm, Path(name), *options.aarch64)
            result = judge_chain(frames) if options.method == "chain" else judge_by_trace(frames, trace, options.method)
            results[result] += 1
            if not result.startswith(("equal", UNTRACED)):
                print(f"{result}; the VM has {trace[:6]}")
                for frame in frames[2:18]:
                    print("   ", *(frame.get(key, "") for key in ("function", "line", "pc", "trust", "inferred")))
            print(dict(results), end="\r", flush=True)
    print(dict(results))
    return results[WRONG] > 0


if __name__ == "__main__":
    sys.exit(main())
