"""Times inquest beside its peers, and prints the tables of docs/performance.md."""
import argparse
import contextlib
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass

import workloads
from cases import GROUPS
from support import indexes
from support.program import BUILD

ENOUGH_SECONDS = 5


@dataclass
class Timing:
    seconds: float
    mebibytes: float


def with_inputs(command):
    return re.sub(r"\{([\w.-]+)\}",
                  lambda word: str(workloads.workload()) if word[1] == "workload" else workloads.get(word[1]), command)


def argument_list(command):
    """A simple command is run without a shell, whose start would be counted."""
    if re.search(r"[|;>]", command):
        return ["sh", "-c", command]
    return subprocess.run(["sh", "-c", f"printf '%s\\0' {command}"], capture_output=True, text=True,
                          check=True).stdout.split("\0")[:-1]


def cache_folder():
    return os.environ["XDG_CACHE_HOME"] + "/inquest"


def meet(core):
    """Analyses a core until its files are indexed."""
    for _ in range(indexes.MEETINGS):
        subprocess.run(["inquest", workloads.get(core)], stdout=subprocess.DEVNULL, check=True)
    indexes.settle(cache_folder())


def forget_names():
    """Leaves the indexes, so that every address is new."""
    for path in indexes.listed(cache_folder(), "names"):
        path.unlink()


def run_once(arguments, out, prepare):
    prepare()
    out.seek(0)
    out.truncate()
    start = time.perf_counter()
    subprocess.run(arguments, stdin=subprocess.DEVNULL, stdout=out, stderr=subprocess.DEVNULL, check=False)
    return time.perf_counter() - start


def measure(command, words, runs, prepare=lambda: None):
    """The median of several runs, fewer if they are slow, after one to warm up. None if the answer is wrong."""
    arguments = argument_list(with_inputs(command))
    with tempfile.TemporaryFile() as out, tempfile.NamedTemporaryFile("r") as peak:
        weighed = ["/usr/bin/time", "-q", "-f%M", "-o", peak.name, *arguments]
        first = run_once(weighed, out, prepare)
        out.seek(0)
        printed = out.read()
        if not all(word.encode() in printed for word in words.split()):
            return None
        seconds = [first] if first > 2 * ENOUGH_SECONDS else []
        while len(seconds) < runs and sum(seconds) < ENOUGH_SECONDS:
            seconds.append(run_once(arguments, out, prepare))
        # Again, for the memory that it takes with the cache warm.
        if first < 1:
            run_once(weighed, out, prepare)
        return Timing(statistics.median(seconds), int(peak.read()) / 1024)


@contextlib.contextmanager
def waiting_process(threads):
    with subprocess.Popen([workloads.workload(), "wait", str(threads)], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        os.environ["PID"] = str(process.pid)
        yield


def duration(seconds):
    return f"{seconds:.1f} s" if seconds >= 10 else f"{seconds * 1e3:,.{1 if seconds < 0.1 else 0}f} ms"


def row_for(case, runs, alone):
    if case.earlier_core:
        meet(case.earlier_core)
    ours = measure(case.command, case.words, runs, forget_names if case.earlier_core else lambda: None)
    if not ours:
        sys.exit(f"{case.name}: inquest gave no right answer")
    peers = {} if alone else {name: measure(command, case.words, runs) for name, command in case.peers.items()}
    best = min((name for name in peers if peers[name]), key=lambda name: peers[name].seconds, default=None)
    floor = measure(case.floor, "", runs) if case.floor and not alone else None
    cells = [case.title, duration(ours.seconds), f"{ours.mebibytes:.0f}"]
    if best:
        peer = peers[best]
        cells += [f"{best}, {duration(peer.seconds)}", f"{peer.mebibytes:,.0f}", f"{peer.seconds / ours.seconds:.1f}"]
    else:
        cells += ["none is right" if peers else "", "", ""]
    return "| " + " | ".join([*cells, duration(floor.seconds) if floor else ""]) + " |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["cores", "interfaces"],
                        help="cases, or these groups of them: " + ", ".join(GROUPS))
    parser.add_argument("--runs", type=int, default=11)
    parser.add_argument("--alone", action="store_true", help="do not time the peers")
    options = parser.parse_args()
    cases = [case for group in GROUPS for case in GROUPS[group] if {group, case.name} & set(options.names)]
    unknown = set(options.names) - set(GROUPS) - {case.name for case in cases}
    if unknown:
        parser.error("no such case: " + ", ".join(sorted(unknown)))

    os.chdir(BUILD / "bench")
    print("| Input | inquest | MiB | Fastest peer | MiB | Ratio | Floor |\n|-|-:|-:|-:|-:|-:|-:|")
    for case in cases:
        with tempfile.TemporaryDirectory() as cache, \
                waiting_process(case.waiting_threads) if case.waiting_threads else contextlib.nullcontext():
            os.environ.update(PATH=f"{BUILD}:{BUILD}/bench:{os.environ['PATH']}", DEBUGINFOD_URLS="",
                              XDG_CACHE_HOME=cache)
            print(row_for(case, options.runs, options.alone), flush=True)


main()
