"""Commands under `inquest run`, and its summary of them."""
import json
import os
import platform
import re
import subprocess
from pathlib import Path

from . import live
from .program import BUILD, check_examples

OUTPUTS = ["--json", "-o", "s.json", "--junit", "s.xml", "--markdown", "s.md", "--html", "s.html"]
TELLS_OF_ENDS = tuple(map(int, re.findall(r"\d+", platform.release())[:2])) >= (6, 15)


def titles(summary):
    return [group["signature"]["title"] for group in summary["groups"]]


def unwatched(summary):
    return [Path(entry["path"]).name for entry in summary.get("unwatched", [])]


def sanitized(body, *flags):
    Path("checked.c").write_text(f"#include <stdlib.h>\n#include <unistd.h>\nint main(void) {{ {body}; }}\n")
    return live.build("checked.c", "checked", "-g", "-w", "-fsanitize=address", *flags)


def run_plainly(*arguments):
    """A sanitizer's words on standard error are the command's here, not inquest's."""
    environment = {name: value for name, value in os.environ.items() if not name.endswith("SAN_OPTIONS")}
    done = subprocess.run([BUILD / "inquest", "run", *OUTPUTS, *arguments], env=environment, capture_output=True,
                          check=False)
    return check_examples(json.loads(Path("s.json").read_text())), done
