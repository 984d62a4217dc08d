import pytest

from tests.support.drm import Node
from wavedbg.isa import Arch
from wavedbg.virtualcard import Card


@pytest.fixture
def card():
    with Card(Arch.GFX1100) as card:
        yield card


@pytest.fixture
def node(card):
    node = Node(card)
    yield node
    node.close()
