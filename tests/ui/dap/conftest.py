import pytest

from tests.support.cli import RUNAWAY
from tests.support.dap import Client
from tests.support.programs import write


@pytest.fixture
def connect():
    clients = []
    yield lambda **abilities: clients.append(Client(**abilities)) or clients[-1]
    for client in clients:
        client.close()


@pytest.fixture
def client(connect):
    return connect(supportsInvalidatedEvent=True, supportsProgressReporting=True)


@pytest.fixture
def runaway(tmp_path):
    """The program and arguments of a launch that never ends."""
    arguments = ["--groups=1", "--group-size=32", "--arg=zeros:i32:1"]
    return write(tmp_path, "spin.cl", RUNAWAY), arguments
