import os

import pytest
from support.bugs import bugs, small_stacks  # noqa: F401
from support.collector import running_collector  # noqa: F401
from support.hook import host  # noqa: F401
from support.released import new_report  # noqa: F401
from support.suites import crasher  # noqa: F401


@pytest.fixture(autouse=True)
def private_environment(tmp_path, monkeypatch):
    """No test sees the user's servers, caches, spool or proxies."""
    for name in list(os.environ):
        if name.startswith(("DEBUGINFOD_", "INQUEST_", "GITHUB_", "NO_COLOR")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "xdg-cache"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "xdg-state"))
    # Else each test would have the C library indexed.
    monkeypatch.setenv("INQUEST_INDEX_MIB", "0")
    monkeypatch.chdir(tmp_path)


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call():
    """Else every program that a test crashes would be reported under that test's name."""
    os.environ.pop("PYTEST_CURRENT_TEST", None)
