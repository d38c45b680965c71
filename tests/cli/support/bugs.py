"""The programs in bugs/, built once for each test process."""
import resource
from pathlib import Path

import pytest

from . import live

SOURCES = Path(__file__).resolve().parent.parent / "bugs"
FLAGS = ["-D_GNU_SOURCE", "-U_FORTIFY_SOURCE", "-pthread", "-fstack-protector-strong", "-w"]

# gdb would stop at the first signal, before any handler has run.
needs_kernel_cores = pytest.mark.skipif(not live.kernel_writes_cores(), reason="the kernel's cores go elsewhere")


def build_bugs(output, *flags, compiler="gcc", source=SOURCES / "bugs.c"):
    return live.build(source, output, *FLAGS, *flags, compiler=compiler)


@pytest.fixture(scope="session")
def bugs(tmp_path_factory):
    return build_bugs(tmp_path_factory.mktemp("bugs") / "bugs", "-O2", "-g")


@pytest.fixture
def small_stacks():
    """Keeps the cores of stack overflows and of threads small."""
    before = resource.getrlimit(resource.RLIMIT_STACK)
    resource.setrlimit(resource.RLIMIT_STACK, (512 << 10, before[1]))
    yield
    resource.setrlimit(resource.RLIMIT_STACK, before)
