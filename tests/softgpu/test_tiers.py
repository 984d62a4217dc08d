"""Handlers and regions give the same bits, for every opcode and for random programs."""

import random

import numpy as np
import pytest

from tests.support.encodings import golden_samples, valid_samples
from tests.support.rig import CAREFUL, MEMORY, SCRATCH_SIZE, TARGETS, TIERS, Rig
from wavedbg import isa
from wavedbg.isa import Arch, Kind, Scalar
from wavedbg.softgpu import SoftGpu
from wavedbg.softgpu.vocabulary.meaning import MEANINGS, Flow
from wavedbg.target import Space

NOP = (0xBF80_0000).to_bytes(4, "little")
BATCH = 48  # instructions in one region
SPECIAL = [0, 1, 0x8000_0000, 0xFFFF_FFFF, 0x7F80_0000, 0x7FC0_0001, 0x7F80_0001, 0x7C01_FC00]
IEEE_MODE, DIRECTED_FLUSHING_MODE = 0x3F0, 0x80_0009
LDS_USED = 1024
RAW_BUFFER = [MEMORY % 2**32, MEMORY >> 32, 2048, 0x3001_6FAC]


def runnable(samples, arch, wave_size):
    for sample in samples:
        try:
            instruction = isa.decode(sample.code, 0, arch, wave_size)
        except isa.DecodeError:
            continue
        if SoftGpu().refusal(instruction, arch, wave_size) is None:
            yield sample.code[: instruction.size], instruction


def names(instruction):
    return {half.name for half in instruction.halves or [instruction]}


def falls_through(instruction):
    return all(MEANINGS[name].flow is Flow.NEXT for name in names(instruction))


def random_words(numbers, shape, tame):
    """Tame words are ordinary numbers in every float format, so that a region keeps them."""
    words = numbers.integers(0, 2**32, shape, np.uint32)
    if tame:
        return words & 0x8777_8777 | 0x3800_3800
    return np.where(numbers.random(shape) < 0.3, numbers.choice(SPECIAL, shape), words)


def random_state(rig, numbers, tame, mode):
    registers = rig.registers(scc=int(numbers.integers(2)), mode=mode)
    registers.vgprs[:] = random_words(numbers, registers.vgprs.shape, tame)
    registers.scalars[:] = random_words(numbers, 128, tame)
    registers.scalars[Scalar.M0] = 4 * numbers.integers(4)
    registers.scalars[Scalar.EXEC_LO :] = numbers.integers(0, 2**32, 2)
    return registers


def calm(registers):
    """Remove what makes a region leave an instruction to the handlers."""
    registers.vgprs &= 0x7FFF_7FFF  # roots and logarithms of negative numbers are NaNs
    registers.scalars &= 0x7FFF_7FFF
    registers.vgprs[:] = np.tile(registers.vgprs[:, :16], registers.vgprs.shape[1] // 16)  # WMMA
    registers.scalars[Scalar.VCC_LO : Scalar.VCC_HI + 1] = 0  # v_div_fmas has nothing to scale
    registers.scalars[Scalar.EXEC_LO :] = 2**32 - 1  # for transposed loads
    registers.scalars[Scalar.M0] = 2**32 - 1  # the only barrier


def aim_at_memory(registers, instruction, numbers):
    """Give a memory instruction addresses that exist."""
    operands = {
        role: (registers.vgprs if operand.kind is Kind.VECTOR else registers.scalars)[
            operand.value : operand.value + operand.dwords
        ]
        for role, operand in instruction.operands.items()
        if role in ("base", "addr", "soffset") and operand.kind in (Kind.SCALAR, Kind.VECTOR)
    }
    for role, dwords in operands.items():
        dwords[:] = 16 * numbers.integers(0, 4, dwords.shape)
        if len(dwords) == 4:
            dwords[:] = RAW_BUFFER
        elif len(dwords) == 2 and (role == "base" or "base" not in operands):
            dwords[1] = MEMORY >> 32


def result(rig, event):
    execution, wave = rig.execution, rig.execution.drivers[0].wave
    registers = wave.registers()
    scratch = [wave.read(Space.SCRATCH, 0, SCRATCH_SIZE, lane) for lane in (0, 17)]
    memories = rig.memory.tobytes(), wave.read(Space.LDS, 0, LDS_USED, 0), scratch
    scalars = registers.pc, registers.scc, registers.mode, registers.scalars.tolist()
    return event, scalars, registers.vgprs.tobytes(), memories, execution.history.now


def rigs_for(code, arch, wave_size):
    rigs = [Rig(code, arch, wave_size, tier) for tier in TIERS]
    for rig in rigs:
        numbers = np.random.default_rng(0)
        rig.memory.view(np.uint32)[:] = random_words(numbers, rig.memory.size // 4, tame=True)
        rig.execution.write(Space.LDS, 0, rig.memory[:LDS_USED].tobytes())
    return rigs


def compare_each(batch, arch, wave_size, mode):
    """Run each instruction alone, between breakpoints. Give those that a region completed."""
    starts = np.cumsum([len(NOP)] + [len(code) for code, _ in batch]).tolist()
    rigs = rigs_for(NOP + b"".join(code for code, _ in batch), arch, wave_size)
    for rig in rigs:
        rig.execution.set_breakpoints(dict.fromkeys(starts))
        rig.run(rig.registers(mode=mode))
    numbers, completed = np.random.default_rng(len(batch)), set()
    for start, (_, instruction) in zip(starts, batch, strict=False):
        for state in ("tame", "wild", "calm"):
            registers = random_state(rigs[0], numbers, state != "wild", mode)
            registers.pc = start
            if state == "calm":
                calm(registers)
            aim_at_memory(registers, instruction, numbers)
            outcomes = [rig.run(registers) for rig in rigs]
            slow, fast = (result(r, o.fault) for r, o in zip(rigs, outcomes, strict=True))
            assert slow == fast, instruction.text
            assert outcomes[0].used_handlers
            if not outcomes[1].used_handlers:
                completed |= names(instruction)
    return completed


def one_form_each(arch, wave_size):
    chosen = {}
    samples = list(runnable(valid_samples(arch, wave_size), arch, wave_size))
    random.Random(wave_size).shuffle(samples)
    for code, instruction in samples:
        for name in names(instruction):
            chosen.setdefault(name, (code, instruction))
    return [chosen[name] for name in sorted(chosen)]


# Between them: each target and each wave size, under plain and under unusual float modes.
@pytest.mark.parametrize("part", range(4))
@pytest.mark.parametrize(
    ("arch", "wave_size", "mode"),
    [(Arch.GFX1100, 64, DIRECTED_FLUSHING_MODE), (Arch.GFX1201, 32, IEEE_MODE)],
)
def test_every_opcode(arch, wave_size, mode, part):
    forms = [form for form in one_form_each(arch, wave_size) if falls_through(form[1])][part::4]
    completed = set()
    for first in range(0, len(forms), BATCH):
        completed |= compare_each(forms[first : first + BATCH], arch, wave_size, mode)
    assert completed == set().union(*(names(instruction) for _, instruction in forms))


def test_a_careful_region_leaves_a_store_that_is_partly_in_range_to_the_handlers():
    rig = Rig("buffer_store_b64 v[0:1], v2, s[0:3], 0 offen", Arch.GFX1100, tier=CAREFUL)
    for offset, used_handlers in ((2044, True), (0, False)):
        start = rig.registers(enumerate(RAW_BUFFER), {0: 5, 1: 6, 2: offset})
        assert rig.run(start)[1:] == (None, used_handlers)
    assert rig.memory.view(np.uint32)[[0, 1, 511, 512]].tolist() == [5, 6, 5, 0]


@pytest.mark.parametrize(("arch", "wave_size"), TARGETS)
def test_every_opcode_that_changes_the_flow(arch, wave_size):
    for code, instruction in one_form_each(arch, wave_size):
        if not falls_through(instruction):
            rigs = rigs_for(code + 64 * NOP, arch, wave_size)
            registers = random_state(rigs[0], np.random.default_rng(1), True, IEEE_MODE)
            slow, fast = (result(rig, rig.run(registers).fault) for rig in rigs)
            assert slow == fast, instruction.text


@pytest.mark.parametrize(("arch", "wave_size"), TARGETS)
def test_random_operands_and_modifiers(arch, wave_size):
    varied = list(runnable(golden_samples(arch, wave_size, "varied"), arch, wave_size))
    forms = random.Random(0).sample([form for form in varied if falls_through(form[1])], 2 * BATCH)
    assert compare_each(forms[:BATCH], arch, wave_size, IEEE_MODE)
    assert compare_each(forms[BATCH:], arch, wave_size, DIRECTED_FLUSHING_MODE)


DEPENDENT = [
    "v_add_nc_u32 v{0}, v{1}, v{2}",
    "v_mov_b32 v{0}, s{1}",
    "v_mov_b32 v{0}, 7",
    "v_mov_b16 v{0}.h, v{1}.l",
    "v_mov_b32_dpp v{0}, v{1} row_shr:3",
    "v_fma_f32 v{0}, v{1}, v{2}, -v{0}",
    "v_lshlrev_b64 v[{0}:{3}], 3, v[{1}:{4}]",
    "v_readfirstlane_b32 s{0}, v{1}",
    "v_writelane_b32 v{0}, s{1}, 5",
    "v_movrels_b32 v{0}, v{1}",
    "v_movreld_b32 v{0}, v{1}",
    "v_cmpx_ne_u32 v{0}, v{1}",
    "s_not_b64 exec, exec",
    "s_xor_b32 exec_lo, exec_lo, s{0}",
    "s_mul_i32 s{0}, s{1}, s{2}",
    "s_denorm_mode {0}",
    "ds_store_b32 v20, v{0}",
    "ds_load_b32 v{0}, v20",
    "ds_add_rtn_u32 v{0}, v20, v{1}",
    "s_cbranch_scc1 0",
]


@pytest.mark.parametrize(("arch", "wave_size"), TARGETS)
def test_values_pass_between_instructions_as_through_registers(arch, wave_size):
    dice, numbers = random.Random(f"{arch}{wave_size}"), np.random.default_rng(wave_size)
    for _ in range(3):
        picks = ([dice.randrange(5) for _ in range(3)] for _ in range(80))
        text = "\n".join(dice.choice(DEPENDENT).format(*p, p[0] + 1, p[1] + 1) for p in picks)
        rigs = rigs_for(text, arch, wave_size)
        for tame in (True, True, False):
            registers = random_state(rigs[0], numbers, tame, IEEE_MODE)
            registers.vgprs[20] = 4 * numbers.integers(0, 40, wave_size)
            slow, fast = (result(rig, rig.run(registers).fault) for rig in rigs)
            assert slow[0] is None
            assert slow == fast, text


NAN_LOOP = """
    s_movk_i32 s0, 20000
again:
    v_add_f32 v1, v0, v1
    s_sub_u32 s0, s0, 1
    s_cbranch_scc0 again
"""


def test_a_region_that_keeps_meeting_nans_learns_to_handle_them():
    rig = Rig(NAN_LOOP, Arch.GFX1100, tier="regions")
    registers = rig.registers(vgprs={0: 0x7F80_0123})
    rig.run(registers)
    rig.execution.code.promote(0, registers.mode).result()
    outcome = rig.run(registers)
    assert not outcome.used_handlers
    assert (outcome.registers.vgprs[1] == 0x7FC0_0123).all()
