"""What the survey is made of: programs, their bugs, and the edits that plant a bug in other people's source."""
import re
from dataclasses import dataclass, field

# The two builds of every program, as variables for its build commands.
WAYS = {
    "optimised": {"CC": "gcc", "CXX": "g++", "FLAGS": "-g -O2", "DC": "gdc -g -O2", "ZIG_MODE": "ReleaseSafe",
                  "RUST_FLAGS": "-C opt-level=3"},
    "plain": {"CC": "clang", "CXX": "clang++", "FLAGS": "-g -O0", "DC": "ldc2 -g -O0", "ZIG_MODE": "Debug",
              "RUST_FLAGS": "-C opt-level=0"},
}


@dataclass
class Edit:
    """Replaces the first `old` in `function`. In `new`, PLANTED is true while $SURVEY_BUG names this bug, and
    NOTHING is a null pointer that the compiler cannot see through."""
    file: str
    function: str
    old: str
    new: str

    def applied_to(self, text, bug_name):
        if self.file.endswith(".rs"):
            planted = f'std::env::var("SURVEY_BUG").as_deref() == Ok("{bug_name}")'
            definition = rf"(fn|impl) {self.function}\b"
        else:
            planted = ('({ extern char *getenv(const char *); const char *survey_bug = getenv("SURVEY_BUG"); '
                       f'survey_bug && !__builtin_strcmp(survey_bug, "{bug_name}"); }})')
            definition = rf"^(\w.*[ *])?{self.function} ?\([^;{{]*\{{"
        new = self.new.replace("PLANTED", f"({planted})").replace("NOTHING", "({ void *volatile none = 0; none; })")
        found = re.search(definition, text, re.MULTILINE)
        if not found or self.old not in text[found.start():]:
            raise SystemExit(f"{bug_name}: no `{self.old}` in {self.function} of {self.file}")
        return text[:found.start()] + text[found.start():].replace(self.old, new, 1)


def before(file, function, anchor, statements):
    return Edit(file, function, anchor, f"if (PLANTED) {{ {statements} }} {anchor}")


def on_entry(file, function, statements):
    return Edit(file, function, "{", f"{{ if (PLANTED) {{ {statements} }}")


def disabled(file, function, condition):
    return Edit(file, function, condition, f"(!PLANTED && ({condition}))")


@dataclass
class Bug:
    name: str
    # The innermost function of the program that does something other than report the failure.
    # For a recursion, any function of the cycle: `a|b`.
    function: str
    # Part of what the program prints as it dies. Empty if it prints nothing about the bug.
    message: str = ""
    # Given to the program's `run` command on its standard input.
    input: str = ""
    edit: Edit | None = None


@dataclass
class Program:
    """`build` runs in a copy of the Debian source `package`, or in an empty folder; $PROGRAMS is programs/.
    `run` runs in an empty folder, where $BUILT is the folder that `build` ran in."""
    name: str
    build: str
    run: str
    bugs: list[Bug] = field(default_factory=list)
    package: str = ""
    built_by: str = ""  # another program, whose build this one runs
