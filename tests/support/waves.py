"""Check instructions whose lanes or registers interact, against a model of the whole wave."""

import contextlib
import copy
import dataclasses
import random

import numpy as np

from tests.support.llvm import assemble, assemble_each
from tests.support.rig import MEMORY, Rig
from wavedbg import target
from wavedbg.isa import Arch, Scalar
from wavedbg.program.dispatch import Mapping
from wavedbg.softgpu.bare import bare_dispatch
from wavedbg.softgpu.execution import SoftExecution


def signed(value, width=32):
    """The low bits of a number, read in two's complement."""
    value %= 2**width
    return value - 2**width if value >= 2 ** (width - 1) else value


def exec_masks(wave_size):
    """All lanes, none, only the last, and two scatterings."""
    seeded = random.Random(wave_size)
    scattered = (seeded.getrandbits(wave_size) for _ in range(2))
    return (2**wave_size - 1, 0, 2 ** (wave_size - 1), *scattered)


def active_lanes(registers):
    return [lane for lane in range(registers.vgprs.shape[1]) if registers.exec >> lane & 1]


def set_mask(registers, code, mask):
    """Store a bit for each lane in a scalar register, or in wave64 a pair."""
    for dword in range(registers.vgprs.shape[1] // 32):
        registers.scalars[code + dword] = mask >> 32 * dword & 0xFFFF_FFFF


def noisy(rig, scalars=(), vgprs=(), **others):
    """A starting state in which every SGPR and VGPR that is not given is random."""
    seeded = np.random.default_rng(others.get("exec", 0))
    shape = rig.registers().vgprs.shape
    scalars = dict(enumerate(seeded.integers(0, 2**32, Scalar.NULL).tolist())) | dict(scalars)
    if "vcc" in others:
        del scalars[Scalar.VCC_LO], scalars[Scalar.VCC_HI]
    vgprs = dict(enumerate(seeded.integers(0, 2**32, shape, np.uint32))) | dict(vgprs)
    return rig.registers(scalars, vgprs, **others)


def rigs(lines, arch, wave_size, tier="handlers"):
    """A rig for each of many single instructions."""
    for code in assemble_each(lines, arch, wave_size):
        with contextlib.closing(Rig(code, arch, wave_size, tier)) as rig:
            yield rig


def assert_same(actual, expected, note=""):
    """In all but the program counter."""
    np.testing.assert_array_equal(actual.scalars, expected.scalars, note)
    np.testing.assert_array_equal(actual.vgprs, expected.vgprs, note)
    assert (actual.scc, actual.mode) == (expected.scc, expected.mode), note


def check_wave(rig, before, model, note=""):
    """`model(before, after)` makes the expected changes to `after`, which starts as a copy."""
    expected = copy.deepcopy(before)
    model(before, expected)
    after, fault, _ = rig.run(before)
    assert fault is None, note
    assert_same(after, expected, note)


def assert_refused(rig, before, reason):
    after, fault, _ = rig.run(before)
    assert isinstance(fault, target.IllegalInstruction)
    assert reason in fault.reason
    assert after.pc == before.pc
    assert_same(after, before)


def run_groups(code, arch, wave_size, waves, groups=1):
    """Run workgroups whose v0 is the work-item's id, and v1 zero. The code must leave s0 to s2.

    Gives the last event, and the final v1 by workgroup, wave and lane.
    """
    results = np.zeros((groups, waves, wave_size), np.uint32)
    ending = f"""
        v_mad_u32_u24 v0, {"s2" if arch is Arch.GFX1100 else "ttmp9"}, {waves * wave_size}, v0
        v_lshlrev_b32 v0, 2, v0
        global_store_b32 v0, v1, s[0:1]
        s_endpgm
    """
    text = np.frombuffer(assemble(f"{code}\n{ending}", arch, wave_size), np.uint8)
    dispatch = dataclasses.replace(
        bare_dispatch(arch, wave_size),
        rsrc2=2 << 1 | 1 << 7,  # two user SGPRs, then the workgroup's id
        user_sgprs=(MEMORY % 2**32, MEMORY >> 32),
        groups=(groups, 1, 1),
        group_size=(waves * wave_size, 1, 1),
        lds_size=4096,
    )
    mappings = [
        Mapping(0, text, writable=False, executable=True),
        Mapping(MEMORY, results.reshape(-1).view(np.uint8)),
    ]
    with contextlib.closing(SoftExecution(dispatch, mappings)) as execution:
        return execution.resume(), results
