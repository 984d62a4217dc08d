"""Run raw instruction words on one wave, with no kernel and no memory but LDS."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wavedbg import target
from wavedbg.isa import Arch, Scalar
from wavedbg.program.dispatch import Dispatch, Mapping
from wavedbg.softgpu.execution import SoftExecution
from wavedbg.softgpu.tiers import subsets

# All VGPRs; round to nearest and keep denormals; on gfx11, DX10_CLAMP and IEEE. As compilers do.
_RSRC1 = {Arch.GFX1100: 0x3F | 0xF0 << 12 | 1 << 21 | 1 << 23, Arch.GFX1201: 0x3F | 0xF0 << 12}
_LDS_SIZE = 65536


@dataclass(frozen=True)
class Outcome:
    subset: str
    registers: target.Registers
    halted: bool
    retired: int
    error: str | None  # the registers are then those from before the instruction


def bare_dispatch(arch: Arch, wave_size: int) -> Dispatch:
    """One full wave, whose code starts at address 0."""
    size = (wave_size, 1, 1)
    return Dispatch(arch, wave_size, 0, _RSRC1[arch], 0, 0, (), (1, 1, 1), size, _LDS_SIZE, 0)


def run_words(
    words: Sequence[int], arch: Arch, wave_size: int, subset: str | None = None
) -> Outcome:
    """Every register starts as zero, except that EXEC has all lanes on."""
    claimed = subsets.choose(subset, arch)
    code = Mapping(0, np.array(words, "<u4").view(np.uint8), writable=False, executable=True)
    execution = SoftExecution(
        bare_dispatch(arch, wave_size), [code], deterministic=False, subset=claimed
    )
    with contextlib.closing(execution):
        wave = execution.residents.find(0)
        registers = wave.registers()
        registers.vgprs[:] = 0
        registers.scalars[: Scalar.EXEC_LO] = 0
        wave.set_registers(registers)
        event = execution.resume()
        if isinstance(event, target.Interrupted):
            raise KeyboardInterrupt
        halted = isinstance(event, target.Finished)
        error = None if halted else _explain(event, words, wave.header.pc)
        return Outcome(claimed, wave.registers(), halted, wave.header.retired, error)


def _explain(event: target.Event, words: Sequence[int], pc: int) -> str:
    if pc == 4 * len(words):
        return f"the code ends at {pc:#x} without s_endpgm"
    if pc % 4 or pc > 4 * len(words):
        return f"the code jumps to {pc:#x}, where there is no instruction"
    match event:
        case target.IllegalInstruction(reason=reason):
            pass
        case target.MemoryFault(space=space, access=access, addresses=addresses):
            reason = f"{access} of {space} memory at {min(addresses.values()):#x}, which is absent"
        case target.Trapped(trap_id=trap_id):
            reason = "the wave halts itself" if trap_id is None else f"trap {trap_id}"
        case _:
            reason = "the wave waits at a barrier that nothing will complete"
    return f"word {words[pc // 4]:#010x} at address {pc:#x}: {reason}"
