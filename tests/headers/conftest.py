import pytest


@pytest.fixture(scope="module", autouse=True)
def own_headers():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WAVEDBG_DEVICE_LIBS", "builtin")
        yield
