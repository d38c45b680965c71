"""Short of memory, the result is the right report or a failure that says so."""
import os
import random
import resource
import shutil
import subprocess
from pathlib import Path

import pytest
from support import live, shop
from support.program import BUILD, INQUEST, PROGRAMS, ROOT, inquest
from support.sample_core import MIB, caps_memory, limited

pytestmark = caps_memory


@pytest.fixture
def crashed():
    """The arguments for a small core, whose program is worth caching and has compressed DWARF."""
    program = shop.build("-static", "-gz")
    core = live.crash(program)
    Path("root").mkdir()
    return [core, "--sysroot", "root", "--executable", program]


def each_failure(command, most=None):
    """Runs the command with one allocation failing, for each of them or a sample of `most`, from an empty cache."""
    live.run("gcc", "-shared", "-fPIC", "-O1", PROGRAMS / "failing_allocator.c", "-o", "failing.so")

    def run(number, **more):
        shutil.rmtree("xdg-cache", ignore_errors=True)
        environment = dict(os.environ, LD_PRELOAD=str(Path("failing.so").resolve()), FAIL_AT=str(number), **more)
        return subprocess.run(command, env=environment, capture_output=True, check=False, timeout=60)

    Path("count").write_bytes(bytes(8))
    right = run(0, COUNT_FILE="count")
    numbers = range(1, memoryview(Path("count").read_bytes()).cast("l")[0] + 1)
    assert len(numbers) > 50
    for number in random.Random(1).sample(numbers, min(len(numbers), most)) if most else numbers:
        yield number, run(number), right


@pytest.mark.parametrize("command, most", [
    (["analyze", "--json"], None), (["analyze"], None), (["lookup", "CORE", "cart_total"], None), (["batch"], 60),
], ids=["json", "text", "lookup", "batch"])
def test_each_allocation_of_a_command_fails(crashed, command, most):
    core, *options = crashed
    words = [core if word == "CORE" else word for word in command] + ([] if "CORE" in command else [core]) + options
    refusals = 0

    for number, done, right in each_failure([INQUEST, *words], most):
        is_right = (done.returncode, done.stdout) == (right.returncode, right.stdout)
        refusals += not is_right
        # With no gate to fail, batch lists a core that it could not read and goes on.
        has_failed = done.returncode > 0 or (command == ["batch"] and str(core).encode() + b": " in done.stdout)
        assert is_right or (has_failed and b"out of memory" in done.stderr), (number, done)
        assert b"item_price" in right.stdout or b"cart.c" in right.stdout
    assert refusals


@pytest.fixture
def client(crashed):
    """The command line of a program that uses the shared library."""
    (library,) = BUILD.glob("libinquest.so.*.*")
    Path("libinquest.so.0").symlink_to(library)
    live.run("gcc", "-I", ROOT, PROGRAMS / "list_frames.c", library, f"-Wl,-rpath,{Path.cwd()}", "-o", "list-frames")
    return ["./list-frames", crashed[0], "root", crashed[-1], "xdg-cache"]


def test_a_heap_that_has_to_move_is_no_shortage(client):
    done = subprocess.run(client, env={"BLOCK_THE_HEAP": "1"}, capture_output=True, check=True)

    assert b"item_price" in done.stdout


def test_each_allocation_of_the_library_fails(client):
    """libdw's hash tables crash when they cannot grow, which the manual owns up to."""
    outcomes = []

    for number, done, right in each_failure(client):
        outcomes.append(done.returncode)
        assert done.returncode != 0 or done.stdout == right.stdout, number
        if done.returncode > 0:
            assert done.stderr == b"out of memory\n", number
            assert subprocess.run(client, capture_output=True, check=True).stdout == right.stdout, number
    assert sum(status < 0 for status in outcomes) < outcomes.count(1) / 10


def test_a_refusal_names_the_limit(crashed):
    right = inquest("--json", "--no-cache", *crashed).stdout
    os.truncate(crashed[-1], 300 * MIB)

    assert inquest("--json", "--no-cache", *crashed).stdout == right
    done = inquest("--json", *crashed, status=1, **limited(resource.RLIMIT_AS, 200 * MIB))
    assert done.stderr == b"inquest: out of memory: the address space is limited to 200 MiB (ulimit -v)\n"
