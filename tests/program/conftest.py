import pytest


@pytest.fixture(autouse=True)
def builtin_library(monkeypatch):
    """So that results do not depend on what is installed."""
    monkeypatch.setenv("WAVEDBG_DEVICE_LIBS", "builtin")
