"""Any words, from any state, give an event; and only guest memory that is writable changes."""

import dataclasses
import random

import numpy as np
import pytest

from tests.support.encodings import valid_samples
from tests.support.rig import MEMORY, TARGETS
from wavedbg import target
from wavedbg.program.dispatch import PRIVATE_APERTURE, SHARED_APERTURE, Mapping
from wavedbg.softgpu.bare import bare_dispatch
from wavedbg.softgpu.execution import SoftExecution

SIZE = 1000
READ_ONLY = MEMORY + 2**32
# Numbers near the edges of what exists, and the upper halves of addresses.
EDGES = [
    0,
    1,
    3,
    4,
    16,
    60,
    61,
    64,
    SIZE - 16,
    SIZE - 4,
    SIZE - 1,
    SIZE,
    2**31,
    2**32 - 4,
    2**32 - 1,
]
UPPER_HALVES = [address >> 32 for address in (MEMORY, READ_ONLY, SHARED_APERTURE, PRIVATE_APERTURE)]


def hostile_words(dice, samples):
    code = bytearray()
    for _ in range(40):
        word = bytearray(dice.choice(samples) if dice.random() < 0.9 else dice.randbytes(8))
        if dice.random() < 0.5:
            word[dice.randrange(len(word))] ^= 1 << dice.randrange(8)
        code += word
    return bytes(code)


def hostile_registers(execution, numbers, pc):
    registers = execution.registers(0)
    for file in (registers.scalars, registers.vgprs):
        file[:] = numbers.choice(EDGES, file.shape)
        halves = file[numbers.integers(2) :: 2]
        halves[:] = numbers.choice(UPPER_HALVES[: numbers.integers(1, 5)], halves.shape)
    registers.scalars[-2:] = [1 << int(numbers.integers(32)), 0]
    return dataclasses.replace(registers, pc=pc, mode=int(numbers.integers(2**32)))


@pytest.mark.parametrize(("arch", "wave_size"), TARGETS)
def test_hostile_code_stays_inside_its_memory(arch, wave_size):
    dice, numbers = random.Random(f"{arch}{wave_size}"), np.random.default_rng(wave_size)
    samples = list(valid_samples(arch, wave_size))
    accesses = ("global", "flat", "scratch", "buffer", "ds_", "s_load", "v_movrel", "s_movrel")
    pools = [[s.code for s in samples if s.text.startswith(prefix)] for prefix in (accesses, "")]
    host = np.full(5 * SIZE, 0xA5, np.uint8)
    writable, constant = host[SIZE : 2 * SIZE], host[3 * SIZE : 4 * SIZE]
    dispatch = dataclasses.replace(bare_dispatch(arch, wave_size), lds_size=64, scratch_size=64)
    seen = set()
    for pool in 2 * pools:
        code = hostile_words(dice, pool)
        text = Mapping(0, np.frombuffer(code, np.uint8), writable=False, executable=True)
        memory = [text, Mapping(MEMORY, writable), Mapping(READ_ONLY, constant, writable=False)]
        execution = SoftExecution(dispatch, memory)
        for pc in 4 * list(range(0, len(code) + 8, 4)):
            execution.set_registers(0, hostile_registers(execution, numbers, pc))
            event = execution.step(0)
            seen.add(type(event))
            if event == target.Finished():
                execution.restart()
        execution.close()
    assert {target.Stepped, target.MemoryFault, target.IllegalInstruction} <= seen
    assert (writable != 0xA5).any()
    writable[:] = 0xA5
    assert (host == 0xA5).all()
