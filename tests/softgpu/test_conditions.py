"""Compiled conditions, against the host's evaluation with NumPy."""

import random

import numpy as np
import pytest

from tests.support.rig import MEMORY, Rig
from wavedbg.isa import Arch
from wavedbg.target import BreakpointHit, Space
from wavedbg.target.evaluation import Evaluator
from wavedbg.target.probes import (
    COMPARISONS,
    Binary,
    Constant,
    Convert,
    LaneIndex,
    Load,
    Reinterpret,
    ScalarRegister,
    Select,
    Type,
    VectorRegister,
)

COMPUTING = [kind for kind in Type if kind not in (Type.F16, Type.BF16)]


def random_probe(dice, kind, depth):
    if depth == 0:
        stored = dice.choice(list(Type))
        space, base = dice.choice([(Space.GLOBAL, MEMORY), (None, MEMORY), (Space.LDS, 0)])
        offset = Convert(Type.U64, Convert(Type.U8, VectorRegister(0)))
        load = Load(stored, space, Binary("+", offset, Constant(Type.U64, base)))
        leaves = [VectorRegister(1), ScalarRegister(2), LaneIndex(), Constant(Type.I8, -3), load]
        return Convert(kind, dice.choice([*leaves, Reinterpret(Type.F32, VectorRegister(2))]))
    other = dice.choice(COMPUTING)
    same, different = ([random_probe(dice, k, depth - 1) for _ in "ab"] for k in (kind, other))
    operators = ["+", "-", "*", "/"] + ([] if kind.is_float else ["%", "&", "|", "^", "<<", ">>"])
    compared = Binary(dice.choice(COMPARISONS), *different)
    arithmetic = Binary(dice.choice(operators), *same)
    return dice.choice(
        [arithmetic, arithmetic, Convert(kind, different[0]), Select(compared, *same)]
    )


def stops(rig, registers, condition):
    rig.execution.set_breakpoints({4: condition, 8: None})
    rig.execution.set_registers(0, registers)
    assert rig.execution.resume() == BreakpointHit(0)
    return rig.execution.wave(0).pc == 4


@pytest.fixture(params=[32, 64])
def rig(request):
    return Rig("s_nop 0\ns_nop 0", Arch.GFX1100, request.param)


def test_both_evaluations_agree(rig):
    size = rig.registers().vgprs.shape[1]
    dice, numbers = random.Random(size), np.random.default_rng(size)
    rig.memory[:] = numbers.integers(0, 256, rig.memory.size)
    rig.execution.write(Space.LDS, 0, numbers.bytes(512))
    vgprs = dict(enumerate(numbers.integers(0, 2**32, (3, size))))
    for _ in range(60):
        kind, lane = dice.choice(COMPUTING), dice.randrange(size)
        probe = random_probe(dice, kind, 2)
        registers = rig.registers({2: dice.getrandbits(32)}, vgprs, exec=1 << lane)
        rig.execution.set_registers(0, registers)
        values, problems = Evaluator(rig.execution, 0, size)(probe, [lane])
        differs = Binary("!=", probe, Constant(kind, values[lane].item()))
        assert stops(rig, registers, differs) == (bool(problems) or np.isnan(values[lane])), probe


def test_division_rounds_toward_zero(rig):
    evaluate = Evaluator(rig.execution, 0, 32)
    for symbol, expected in (("/", -3), ("%", -1)):
        probe = Binary(symbol, Constant(Type.I32, -7), Constant(Type.I32, 2))
        assert evaluate(probe).values[0] == expected
        assert stops(rig, rig.registers(), Binary("==", probe, Constant(Type.I32, expected)))


def test_only_active_lanes_on_the_taken_side_count(rig):
    unreadable = Load(Type.I32, Space.GLOBAL, Constant(Type.U64, 2**40))
    in_lane_3 = Binary("==", LaneIndex(), Constant(Type.U32, 3))
    guarded = Select(in_lane_3, unreadable, Constant(Type.I32, 0))
    assert stops(rig, rig.registers(), guarded)
    assert not stops(rig, rig.registers(exec=0xFFF7), guarded)
    assert Evaluator(rig.execution, 0, 32)(guarded).problems.keys() == {3}
