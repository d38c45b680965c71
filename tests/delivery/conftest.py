import os

import pytest


@pytest.fixture(autouse=True, scope="session")
def no_proxies_or_tokens():
    for name in list(os.environ):
        if name.startswith(("DEBUGINFOD_", "INQUEST_")) or name.lower().endswith("_proxy"):
            del os.environ[name]
