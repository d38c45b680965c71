"""Builds programs on this machine and gets real cores from them, whatever its core_pattern is."""
import os
import re
import resource
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest


def lacking(what):
    """Skips the test; under CI, where everything is installed, it fails instead."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")


def need(*tools):
    for tool in tools:
        if not shutil.which(tool):
            lacking(tool)


def run(*command, **options):
    need(str(command[0]))
    done = subprocess.run(list(map(str, command)), capture_output=True, check=False, **options)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return done.stdout.decode(errors="replace")


def build(source, output, *flags, compiler="gcc"):
    run(compiler, source, "-o", output, *flags)
    return Path(output).resolve()


def package_flags(package):
    if subprocess.run(["pkg-config", "--exists", package], check=False).returncode:
        lacking(package)
    return run("pkg-config", "--cflags", "--libs", package).split()


def build_unusual(output):
    return build(Path(__file__).resolve().parents[1] / "programs/unusual.c", output, "-g", "-pthread")


def unshared(*options):
    """What to put before a command to give it new namespaces."""
    if subprocess.run(["unshare", *options, "true"], capture_output=True, check=False).returncode:
        pytest.skip("new namespaces are not allowed here")
    return ["unshare", *options]


def kernel_writes_cores():
    pattern = Path("/proc/sys/kernel/core_pattern").read_text().strip()
    return bool(pattern) and pattern[0] not in "|@" and "/" not in pattern and \
        resource.getrlimit(resource.RLIMIT_CORE)[1] == resource.RLIM_INFINITY


def crash(*command, core="core", environment=None, by_gdb=False, handled=(), seconds=60):
    """Runs a command that dies, with no environment but the one given, and returns its core.

    The kernel writes it if it would put it in the working folder. Otherwise gdb does, as soon as
    SIGSEGV, SIGABRT or another signal that dumps core arrives, unless it is among the `handled`.
    """
    core = Path(core).resolve()
    command = [os.fspath(word) for word in command]
    with tempfile.TemporaryDirectory(dir=core.parent) as folder:
        if kernel_writes_cores() and not by_gdb:
            unlimited = (resource.RLIM_INFINITY, resource.RLIM_INFINITY)
            subprocess.run(command, cwd=folder, env=environment or {}, capture_output=True, timeout=seconds,
                           check=False, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, unlimited))
        else:
            need("gdb")
            script = ["set startup-with-shell off", *(f"handle {signal} nostop pass" for signal in handled),
                      "run", "gcore core"]
            subprocess.run([shutil.which("gdb"), "-nx", "-batch", "--readnever", *(f"-ex={line}" for line in script),
                            "--args", *command],
                           cwd=folder, env=environment or {}, capture_output=True, timeout=seconds, check=False)
        written = list(Path(folder).glob("*"))
        assert len(written) == 1, f"{command[0]} left no core"
        written[0].rename(core)
    return core


def crash_under_qemu(machine, program, *arguments, options=()):
    """Returns the core that qemu-user writes."""
    need(f"qemu-{machine}")
    with tempfile.TemporaryDirectory(dir=".") as folder:
        # The limit leaves room for the program's core, but not for all of the emulator's own.
        subprocess.run([shutil.which(f"qemu-{machine}"), "-s", "65536", *options, program, *arguments],
                       cwd=folder, env={}, capture_output=True, timeout=60, check=False,
                       preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (16 << 20, 16 << 20)))
        (written,) = Path(folder).glob("qemu_*.core")
        return written.rename("core").resolve()


def gdb_view(program, core):
    """Threads, libraries and backtraces, without arguments: those can point into the heap."""
    commands = ["set print frame-arguments none", f"core-file {core}", "info threads", "info sharedlibrary",
                "thread apply all backtrace"]
    output = run("gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off",
                 "-iex", "set debug-file-directory /nonexistent", program,
                 *(word for command in commands for word in ("-ex", command)))
    return re.findall(r"^(?:#|0x|Thread |[* ] \d+ ).*", output, re.MULTILINE)
