"""The one suite for every device. `--device` and `--arch` replace the defaults of the API."""

from dataclasses import replace

import pytest

from wavedbg import Launch, program
from wavedbg.amdgpu.waves.watching import PRECISE_MEMORY
from wavedbg.api.targets import DEFAULT_DEVICE
from wavedbg.isa import Arch


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("sampled") and not metafunc.config.option.device:
        metafunc.parametrize("device", [DEFAULT_DEVICE, "virtual"], indirect=True)


def pytest_runtest_setup(item):
    if item.get_closest_marker("history") and item.config.option.device == "virtual":
        pytest.skip("a card keeps no history")


class Defaults:
    def __init__(self, device):
        self.device, self.launches = device, 0


@pytest.fixture(scope="module", autouse=True)
def defaults(pytestconfig):
    defaults = Defaults(pytestconfig.option.device or DEFAULT_DEVICE)
    set_up, load = Launch.__init__, program.load

    def set_up_on_device(launch, prepare, device):
        defaults.launches += 1
        set_up(launch, prepare, defaults.device if device == DEFAULT_DEVICE else device)

    def load_for_arch(path, options):
        is_free = program.toolchain.is_source(path) and b".amdgcn_target" not in path.read_bytes()
        chosen = pytestconfig.option.arch
        wanted = Arch(chosen) if chosen and is_free and options.arch is None else options.arch
        return load(path, replace(options, arch=wanted))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Launch, "__init__", set_up_on_device)
        if pytestconfig.option.arch:
            patch.setattr(program, "load", load_for_arch)
        yield defaults


@pytest.fixture(autouse=True)
def device(request, defaults, monkeypatch):
    if request.node.get_closest_marker("precise_memory"):
        monkeypatch.setenv(PRECISE_MEMORY, "1")
    if not hasattr(request, "param"):
        yield defaults.device
        return
    monkeypatch.setattr(defaults, "device", request.param)
    launches = defaults.launches
    yield request.param
    assert defaults.launches > launches, "a sampled test must make its own launch"


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """One for all tests, so that a kernel that several use is compiled once."""
    return tmp_path_factory.mktemp("kernels")
