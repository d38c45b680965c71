"""A sample of the locator's answers in real libraries, against their CFI."""
from collections import Counter
from pathlib import Path

import pytest
from support import recorded
from support.live import lacking, run
from support.program import BUILD, SANITIZED

# Little of the RISC-V library has CFI.
STRIDES = {"aarch64": 251, "i686": 251, "powerpc64le": 251, "riscv64": 53, "s390x": 251}

slow = pytest.mark.skipif(SANITIZED, reason="it takes minutes under sanitizers")


def survey(*files, stride):
    tally = Counter()
    for file in files:
        for line in run(BUILD / "tests/tools/locator-survey", "-s", stride, file).splitlines():
            words = line.split()[1:]
            tally.update(dict(zip(words[::2], map(int, words[1::2]))))
    return tally


def assert_accurate(tally, at_least):
    total = sum(tally.values())
    assert total >= at_least
    assert tally["same"] >= 0.97 * total and tally["wrong"] < 0.005 * total, tally


@slow
def test_this_machines_c_library():
    assert_accurate(survey(run("gcc", "-print-file-name=libc.so.6").strip(), stride=251), at_least=800)


@slow
@pytest.mark.parametrize("machine", STRIDES)
def test_another_architectures_c_library(machine):
    library = Path(f"/usr/{machine}-linux-gnu/lib/libc.so.6")
    if not library.exists():
        lacking(library)
    assert_accurate(survey(library, stride=STRIDES[machine]), at_least=800)


@pytest.mark.parametrize("arch", ["arm", "loongarch64"])
def test_the_fixtures_where_no_library_has_cfi_or_is_packaged(arch):
    # clang's CFI for these two leaves out epilogues, so it is no oracle.
    programs = [fixture.program for fixture in recorded.of_case("threads", "frames-gcc", "frames-a32", "null-call")
                if fixture.arch == arch]
    assert_accurate(survey(*programs, stride=1), at_least=800)
