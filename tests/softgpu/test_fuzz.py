"""Any words, from any state, give an event; and only guest memory that is writable changes."""

import contextlib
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
from wavedbg.softgpu.vocabulary.meaning import UnsupportedError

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
ACCESSES = ("global", "flat", "scratch", "buffer", "ds_", "s_load", "v_movrel", "s_movrel")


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


class Cell:
    """One wave, and two small buffers in the midst of host memory that must not change."""

    def __init__(self, code, arch, wave_size):
        self.host = np.full(5 * SIZE, 0xA5, np.uint8)
        writable, constant = self.host[SIZE : 2 * SIZE], self.host[3 * SIZE : 4 * SIZE]
        text = Mapping(0, np.frombuffer(code, np.uint8), writable=False, executable=True)
        memory = [text, Mapping(MEMORY, writable), Mapping(READ_ONLY, constant, writable=False)]
        dispatch = dataclasses.replace(bare_dispatch(arch, wave_size), lds_size=64, scratch_size=64)
        self.execution = SoftExecution(dispatch, memory)

    def was_written(self):
        changed = np.flatnonzero(self.host != 0xA5)
        assert ((changed >= SIZE) & (changed < 2 * SIZE)).all()
        return changed.size > 0


def pool(arch, wave_size, prefixes):
    return [s.code for s in valid_samples(arch, wave_size) if s.text.startswith(prefixes)]


@pytest.mark.parametrize(("arch", "wave_size"), TARGETS)
def test_hostile_code_stays_inside_its_memory(arch, wave_size):
    dice, numbers = random.Random(f"{arch}{wave_size}"), np.random.default_rng(wave_size)
    seen, written = set(), False
    for prefixes in 2 * [ACCESSES, ""]:
        code = hostile_words(dice, pool(arch, wave_size, prefixes))
        cell = Cell(code, arch, wave_size)
        execution = cell.execution
        for pc in 4 * list(range(0, len(code) + 8, 4)):
            execution.set_registers(0, hostile_registers(execution, numbers, pc))
            event = execution.step(0)
            seen.add(type(event))
            written |= cell.was_written()
            if event == target.Finished():
                execution.restart()
        execution.close()
    assert {target.Stepped, target.MemoryFault, target.IllegalInstruction} <= seen
    assert written


@pytest.mark.parametrize(("arch", "wave_size"), TARGETS)
def test_hostile_code_stays_inside_its_memory_in_a_region(arch, wave_size):
    dice, numbers = random.Random(f"{arch}{wave_size}"), np.random.default_rng(wave_size)
    code = hostile_words(dice, pool(arch, wave_size, ACCESSES))
    cell, starts = Cell(code, arch, wave_size), range(0, len(code), 4)
    execution, mode = cell.execution, cell.execution.registers(0).mode
    for pc in reversed(starts):  # each word comes unforeseen, so it starts a block
        with contextlib.suppress(UnsupportedError):
            execution.code.prepare(pc, mode)
    execution.code.promote(0, mode).result()
    worker, in_region, written = execution.drivers[0].worker, 0, False
    for pc in 8 * list(starts):
        registers = hostile_registers(execution, numbers, pc)
        execution.set_registers(0, dataclasses.replace(registers, mode=mode))
        worker.until_sample = 2**31  # handlers count this down, and regions do not
        before = execution.history.now + worker.until_sample
        execution.history.timeline.forward(execution.history.now + 1000)
        in_region += execution.history.now + worker.until_sample > before
        written |= cell.was_written()
        if not execution.waves():
            execution.restart()
    assert written
    assert in_region > 20
