"""What drivers do that our own launches do not: high addresses, and grids that start elsewhere."""

from dataclasses import replace

import numpy as np
import pytest

from tests.support.llvm import assemble
from wavedbg import target
from wavedbg.isa import Arch
from wavedbg.program.dispatch import Mapping
from wavedbg.softgpu.bare import bare_dispatch
from wavedbg.softgpu.execution import SoftExecution
from wavedbg.target import Access, Space, Watch

CODE, DATA = 0x8000_0000_0000, 0x8001_0000_0000
EXTENDED = 0xFFFF << 48

# Doubles dword 0 into dword `ttmp9`, after a jump to the next instruction by its extended address.
DOUBLE = """
    s_getpc_b64 s[4:5]
    s_sext_i32_i16 s5, s5
    s_add_co_u32 s4, s4, 12
    s_setpc_b64 s[4:5]
    s_load_b32 s2, s[0:1], 0
    v_lshlrev_b32 v1, 2, ttmp9
    v_lshlrev_b32 v2, 1, s2
    global_store_b32 v1, v2, s[0:1]
    s_endpgm
"""


def start(pointer, first=1, groups=1):
    data = np.array([21, 0, 0, 0], np.uint32)
    code = np.frombuffer(assemble(DOUBLE, "gfx1201"), np.uint8)
    dispatch = replace(
        bare_dispatch(Arch.GFX1201, 32),
        entry=CODE,
        user_sgprs=(pointer % 2**32, pointer >> 32),
        groups=(groups, 1, 1),
        first_group=(first, 0, 0),
    )
    mappings = [Mapping(CODE, code, False, True), Mapping(DATA, data.view(np.uint8))]
    return SoftExecution(dispatch, mappings), data


@pytest.mark.parametrize("pointer", [DATA, DATA + EXTENDED])
def test_an_address_is_the_same_with_its_sign_extended(pointer):
    execution, data = start(pointer, first=2, groups=2)
    assert execution.wave(0).workgroup == (2, 0, 0)
    execution.set_watches([Watch(Space.GLOBAL, DATA + 12, 4, frozenset([Access.WRITE]))])
    (touch, *_) = execution.resume().touches
    assert (touch.address, touch.new) == (DATA + 12, bytes([42, 0, 0, 0]))
    assert execution.resume() == target.Finished()
    assert data.tolist() == [21, 0, 42, 42]
    assert execution.read(Space.GLOBAL, pointer, 1) == bytes([21])


def test_a_fault_gives_the_address_as_mappings_do():
    execution, _ = start(DATA + EXTENDED, first=4)
    assert execution.resume().addresses[0] == DATA + 16


def test_other_top_bits_are_no_extension():
    execution, _ = start(DATA + (0xFFFE << 48))
    assert execution.resume().addresses == {None: DATA + (0xFFFE << 48)}
