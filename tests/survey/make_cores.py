"""Fetches the survey's programs, plants their bugs, builds each two ways, and keeps a core of every bug."""
import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

from model import WAYS
from subjects import PROGRAMS

OWN_SOURCES = Path(__file__).resolve().parent / "programs"


def fetched(package, sources):
    """The folder of a Debian source package, with Debian's patches applied."""
    def unpacked():
        return [path for path in sources.glob(f"{package}-[0-9]*") if path.is_dir()]

    if not unpacked():
        sources.mkdir(exist_ok=True)
        subprocess.run(["apt-get", "source", "-qq", package], cwd=sources, check=True)
    return unpacked()[0]


def plant(bugs, pristine, folder):
    """Writes only the files that change, so that make builds only those again."""
    for file in {bug.edit.file for bug in bugs}:
        text = (pristine / file).read_text()
        for bug in bugs:
            if bug.edit.file == file:
                text = bug.edit.applied_to(text, bug.name)
        if (folder / file).read_text() != text:
            (folder / file).write_text(text)


def build(program, way, work):
    folder = work / way / program.name
    if program.package:
        pristine = fetched(program.package, work / "sources")
        if not folder.exists():
            shutil.copytree(pristine, folder, symlinks=True)
        plant([bug for each in PROGRAMS if program.name in (each.name, each.built_by) for bug in each.bugs],
              pristine, folder)
    folder.mkdir(parents=True, exist_ok=True)
    # PostgreSQL's makefiles generate their headers only when they are the outermost make.
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("MAKE", "MFLAGS"))}
    log = folder.with_name(f"{program.name}.log")
    with log.open("w") as output:
        if subprocess.run(["sh", "-ec", program.build], cwd=folder, stdout=output, stderr=output,
                          env={**environment, **WAYS[way], "PROGRAMS": OWN_SOURCES}).returncode:
            raise SystemExit(f"{program.name} did not build: see {log}")


def crash(program, bug, way, work):
    """Returns what went wrong, if the bug did not strike as its entry says."""
    folder = work / "cores" / program.name / bug.name / way
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    folder.chmod(0o777)  # PostgreSQL runs as another user
    environment = {"PATH": "/usr/bin:/bin", "SURVEY_BUG": bug.name, "PROGRAMS": OWN_SOURCES,
                   "BUILT": work / way / (program.built_by or program.name)}
    with (folder / "output").open("w") as output:
        subprocess.run(["sh", "-c", f"ulimit -c unlimited; ulimit -s 8192; ulimit -t 60\n{program.run}"], cwd=folder,
                       env=environment, input=(bug.input + "\n").encode(), stdout=output, stderr=output)
    core = next(folder.glob("core*"), None)
    if not core:
        return f"{folder}: no core"
    core.rename(folder / "core")
    if bug.message not in (folder / "output").read_text(errors="replace"):
        return f"{folder}: the program did not print `{bug.message}`"
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="the folder for sources, builds and cores")
    parser.add_argument("programs", nargs="*", help="only these, of: " + " ".join(each.name for each in PROGRAMS))
    arguments = parser.parse_args()
    work = arguments.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    problems = []
    for program in PROGRAMS:
        if arguments.programs and not {program.name, program.built_by} & set(arguments.programs):
            continue
        for way in WAYS:
            print(f"{program.name}, {way}", flush=True)
            if not program.built_by:
                build(program, way, work)
            problems += filter(None, [crash(program, bug, way, work) for bug in program.bugs])
    sys.exit("\n".join(problems) or None)


if __name__ == "__main__":
    main()
