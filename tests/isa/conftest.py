import pytest

from wavedbg.isa import Arch


@pytest.fixture(params=list(Arch))
def arch(request):
    return request.param


@pytest.fixture(params=[32, 64])
def wave_size(request):
    return request.param
