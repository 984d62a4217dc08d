import pytest


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """One for all tests, so that a kernel that several use is compiled once."""
    return tmp_path_factory.mktemp("kernels")
