import gc
import importlib

import pytest

from tests.support.hosts import triton_settings


def pytest_unconfigure():
    gc.unfreeze()  # the command line freezes what exists, and Triton would report it as leaked


@pytest.fixture
def gpu(monkeypatch):
    """`wavedbg.triton`, for one test."""
    for name, value in triton_settings().items():
        monkeypatch.setenv(name, value)
    module = importlib.import_module("wavedbg.triton")
    module.enable()
    yield module
    module.disable()


@pytest.fixture
def torch():
    module = importlib.import_module("torch")
    module.manual_seed(0)
    return module


@pytest.fixture
def kernels(gpu):
    return importlib.import_module("tests.hosts.scripts.kernels")


@pytest.fixture
def habits(gpu):
    return importlib.import_module("tests.hosts.scripts.habits")
