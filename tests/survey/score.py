"""Scores an inquest binary on the cores that make_cores.py has kept, and lists its misses."""
import argparse
import json
import re
import subprocess
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from model import WAYS, Bug
from subjects import PROGRAMS


@dataclass
class Result:
    name: str
    program: str
    bug: Bug
    reports: dict  # by way
    merged_with: tuple = ()

    def signatures(self, key):
        return [report["signature"].get(key) for report in self.reports.values()]

    def messages(self):
        return [report["crash"].get("message", "") for report in self.reports.values()]

    def in_one_group(self):
        return len(set(self.signatures("hash"))) == 1

    def titled(self):
        return all(names_function(title, self.bug.function) for title in self.signatures("title"))

    def has_message(self):
        return bool(self.bug.message) and all(self.bug.message in message for message in self.messages())


def names_function(title, function):
    """Whether the title's place is `function`, in any namespace, or a closure or parallel region of it."""
    place = title.rpartition(" in ")[2]
    return bool(re.search(rf"(?<!\w)({function})(?!\w)", place))


def analysed(inquest, core):
    output = subprocess.run([inquest, "analyze", "--no-cache", "--json", core], stdout=subprocess.PIPE).stdout
    if not output:
        raise SystemExit(f"{core}: no report")
    return json.loads(output)


def results_of(inquest, work, programs):
    results = []
    for program in programs:
        for bug in program.bugs:
            name = f"{program.name}/{bug.name}"
            reports = {way: analysed(inquest, work / "cores" / name / way / "core") for way in WAYS}
            results.append(Result(name, program.name, bug, reports))
    groups = defaultdict(set)
    for result in results:
        for group in result.signatures("hash"):
            groups[group].add(result.name)
    for result in results:
        result.merged_with = sorted(set().union(*map(groups.get, result.signatures("hash"))) - {result.name})
    return results


def print_misses(result):
    if result.merged_with:
        print(f"merged   {result.name}: with {', '.join(result.merged_with)}")
    if not result.in_one_group():
        print(f"split    {result.name}:", " | ".join(" < ".join(each or []) for each in result.signatures("frames")))
    if not result.titled():
        titles = dict.fromkeys(result.signatures("title"))
        print(f"title    {result.name}: wanted {result.bug.function}, got", " | ".join(titles))
    if result.bug.message and not result.has_message():
        print(f"message  {result.name}: wanted {result.bug.message!r}, got", *map(repr, set(result.messages())))


def print_row(name, results, with_shares=False):
    def cell(count, total):
        return f"{count} ({count / total:.1%})" if with_shares and total else str(count)

    speaking = sum(bool(result.bug.message) for result in results)
    print(f"| {name} | {len(results)} | {sum(bool(result.merged_with) for result in results)}",
          cell(sum(map(Result.in_one_group, results)), len(results)),
          cell(sum(map(Result.titled, results)), len(results)),
          f"{cell(sum(map(Result.has_message, results)), speaking)} of {speaking} |", sep=" | ")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inquest", help="the binary to score")
    parser.add_argument("work", type=Path, help="the folder that make_cores.py filled")
    parser.add_argument("programs", nargs="*", help="only these")
    arguments = parser.parse_args()
    programs = [program for program in PROGRAMS if program.name in (arguments.programs or [program.name])]
    results = results_of(arguments.inquest, arguments.work, programs)
    for result in results:
        print_misses(result)
    print("\n| Program | Bugs | Merged | In one group | Right title | Last message |\n|-|-:|-:|-:|-:|-:|")
    for program in programs:
        print_row(program.name, [result for result in results if result.program == program.name])
    print_row("**All**", results, with_shares=True)


if __name__ == "__main__":
    main()
