"""The methods for front ends that show values as trees, and memory as bytes."""

import struct
from pathlib import Path

import numpy as np
import pytest

import wavedbg

VALUES = Path(__file__).parent / "kernels/values.hip"


@pytest.fixture(scope="module")
def session():
    kernel = wavedbg.load(VALUES, opt=0).kernel()
    with kernel.launch(np.zeros(40, np.int32), 1, groups=1, group_size=32).debug() as session:
        session.execute("break 59\ncontinue")
        yield session


@pytest.mark.parametrize(
    ("expression", "members", "length", "varies"),
    [
        ("i", (), 0, True),
        ("grid", (), 2, True),
        ("table", (), 3, False),
        ("first", ("next", "weight"), 0, True),
        ("first.next", ("next", "weight"), 0, True),
        ("last.next", (), 0, True),
        ("(int *)8", (), 0, False),
        ("out + 3", (), 37, True),
        ("&total", (), 1, False),
    ],
)
def test_outline(session, expression, members, length, varies):
    found = session.outline(expression)
    assert (found.members, found.length, found.varies) == (members, length, varies)


def test_an_outline_s_address_can_be_read_and_written(session):
    address = session.outline("grid[1]").address
    assert session.read_memory(address, 12) == struct.pack("<3i", 3, 4, 0)
    session.write_memory(address + 4, struct.pack("<i", -9))
    assert session.evaluate("grid[1][1]")[:2].tolist() == [-9, 4]
    assert session.outline("i + 1").address is None


def test_a_write_past_the_end_changes_nothing(session):
    last = session.outline("out + 39").address
    with pytest.raises(wavedbg.InputError):
        session.write_memory(last, b"\xff" * 8)
    assert session.read_memory(last, 4) == bytes(4)


def test_printf_shows_any_value(session):
    shown = session.printf('"%V %d%% %%V %V %V", packed, 7, table, mode')
    assert shown == "{low = -2, high = 300} 7% %V {1, 2, 3} Fast"
