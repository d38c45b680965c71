#!/usr/bin/env python3
"""Usage: sample_node.py INQUEST NODE TYPESCRIPT [COUNT]

Stops the TypeScript compiler at random moments, and compares inquest's JavaScript frames with V8's own traceback.
TYPESCRIPT is the folder of npm's `typescript`, version 5. NODE's headers must be in ../include/node.

V8 can give a traceback only where it checks for interrupts, so the stacks are compared there. Each sample is also
analysed a moment earlier, at the very instruction that the signal struck; that stack must be whole."""
import json
import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

COMPILE_FOR_EVER = """
const ts = require(process.argv[1]);
require(process.argv[2]);
for (;;) {
    const program = ts.createProgram([process.argv[1] + '/lib/typescript.d.ts'], {target: 99, noEmit: true, types: []});
    ts.getPreEmitDiagnostics(program);
}
"""


def read_traceback(process):
    frames = []
    while (line := process.stderr.readline()) != "stopped\n":
        _, name, file, number = line.rstrip("\n").split("\t")
        frames.append((name or "<anonymous>", file or "<anonymous>", int(number)))
    return frames


def analyse_and_resume(inquest, process):
    """V8's traceback leaves out built-in functions, which have no file."""
    report = json.loads(subprocess.run([inquest, "--json", "--pid", str(process.pid)], stdout=subprocess.PIPE).stdout)
    process.stdin.write("g")
    process.stdin.flush()
    thread = next(thread for thread in report["threads"] if thread["tid"] == process.pid)
    return [frame for frame in thread["frames"] if "runtime" in frame and "file" in frame]


def as_tuples(frames):
    return [(frame.get("function"), frame["file"], frame.get("line")) for frame in frames]


def main(inquest, node, typescript, count="100"):
    equal = wrong = whole = inlined = 0
    with tempfile.TemporaryDirectory() as scratch:
        addon = f"{scratch}/stopper.node"
        subprocess.run(["g++", "-std=c++20", "-w", "-shared", "-fPIC", "-I", Path(node).parents[1] / "include/node",
                        Path(__file__).parent / "node/stopper.cc", "-o", addon], check=True)
        process = subprocess.Popen([node, "-e", COMPILE_FOR_EVER, Path(typescript).resolve(), addon],
                                   stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        read_traceback(process)
        analyse_and_resume(inquest, process)
    try:
        for _ in range(int(count)):
            time.sleep(random.uniform(0.01, 0.15))
            process.send_signal(signal.SIGUSR2)
            read_traceback(process)
            earlier = as_tuples(analyse_and_resume(inquest, process))
            expected = read_traceback(process)
            frames = analyse_and_resume(inquest, process)
            found = as_tuples(frames)

            equal += found == expected
            whole += earlier[-4:-3] != [] and earlier[-3:] == expected[-3:]
            inlined += any(frame.get("inlined") for frame in frames)
            differences = [(ours, theirs, frame) for ours, theirs, frame
                           in zip(found[::-1], expected[::-1], frames[::-1]) if ours != theirs]
            wrong += any(not frame.get("inferred") and (ours[2] or ours[:2] != theirs[:2])
                         for ours, theirs, frame in differences)
            if found != expected:
                print(f"{len(found)} frames for {len(expected)}:", differences[:1] or (found[:2], expected[:2]))
    finally:
        process.kill()
    print(f"Of {count} stacks, {equal} are equal and {wrong} have a wrong frame that is shown as a fact. "
          f"{inlined} have inlined calls. At the signal, {whole} were whole.")
    return wrong > 0 or equal < 0.99 * int(count)


sys.exit(main(*sys.argv[1:]))
