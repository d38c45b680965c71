"""Under CI, a skip is a failure unless allowed-skips.txt lists it. An entry there that names no test is an error."""
import os
import re
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
ENTRIES = [line.split(None, 2) for line in (HERE / "allowed-skips.txt").read_text().splitlines()
           if line and not line.startswith("#")]
ALLOWED = {test for build, test, _reason in ENTRIES if build == "any" or os.environ.get("SANITIZED")}


def is_defined(test):
    file, _, function = test.partition("::")
    return (HERE / file).is_file() and (
        not function or re.search(rf"^(def {function}\(|TEST\({function}\))", (HERE / file).read_text(), re.MULTILINE))


def pytest_configure():
    for build, test, _reason in ENTRIES:
        if build not in ("any", "sanitized"):
            raise pytest.UsageError(f"allowed-skips.txt: {build} is neither 'any' nor 'sanitized'")
        if not is_defined(test):
            raise pytest.UsageError(f"allowed-skips.txt: there is no test {test}")


def fail_unlisted_skip(report):
    test = report.nodeid.partition("[")[0]
    if os.environ.get("CI") and report.skipped and not hasattr(report, "wasxfail") and \
            not ALLOWED & {test, test.partition("::")[0]}:
        report.outcome = "failed"
        report.longrepr = f"{report.longrepr[2]}; but allowed-skips.txt does not list {test}"


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    fail_unlisted_skip((yield).get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    """A whole file can skip itself while it is imported."""
    fail_unlisted_skip((yield).get_result())
