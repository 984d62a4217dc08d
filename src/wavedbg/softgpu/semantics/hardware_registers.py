"""Hardware registers: MODE, which is real state, and views of where and how a wave runs."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from wavedbg.isa import Arch
from wavedbg.jit import U32, U64
from wavedbg.program.dispatch import PRIVATE_APERTURE, SHARED_APERTURE
from wavedbg.softgpu.runtime.state import MODE
from wavedbg.softgpu.vocabulary.float_mode import (
    DENORMAL_SHIFT,
    DX10_CLAMP_BIT,
    F16_OVERFLOW_BIT,
    IEEE_BIT,
    ROUNDING_SHIFT,
)
from wavedbg.softgpu.vocabulary.meaning import UnsupportedError, define, instruction
from wavedbg.softgpu.vocabulary.wave import Wave

_MODE_ID = 1
_SCHED_MODE_ID = 26  # gfx12: who looks after dependencies, which changes no result here

# The other bits of MODE ask for traps. Bits 24 and 27 govern prefetching and performance counters.
_COMMON_MODE = 0xFF | 1 << F16_OVERFLOW_BIT | 1 << 27
_SUPPORTED_MODE = {
    Arch.GFX1100: _COMMON_MODE | 1 << DX10_CLAMP_BIT | 1 << IEEE_BIT,
    Arch.GFX1201: _COMMON_MODE | 1 << 24,
}

_PROCESSORS = {Arch.GFX1100: 48, Arch.GFX1201: 32}  # workgroup processors on the largest card
_LDS_BLOCK = 1024
_SCRATCH_BASE = 0x3_0000 << 32  # no memory is there: scratch has no global address here

_Number = TypeVar("_Number", int, U32)


class Selection(NamedTuple):
    register: int
    position: int
    mask: int  # of the bits in their place

    @classmethod
    def decode(cls, simm16: int) -> "Selection":
        position, size = simm16 >> 6 & 31, (simm16 >> 11) + 1
        return cls(simm16 & 63, position, (2**size - 1 << position) % 2**32)


def _mode(wave: Wave) -> U32:
    return wave.scalar(U32, MODE)


def _status(wave: Wave) -> U32:
    in_workgroup, valid = U32(wave.machine.waves_per_group > 1) << 11, 1 << 16
    common = U32(wave.exec == 0) << 9 | U32(wave.vcc == 0) << 10 | in_workgroup | valid
    return common | (U32(wave.scc) if wave.arch is Arch.GFX1100 else (wave.size == 64) << 29)


def _private_state(wave: Wave) -> U32:
    return U32(wave.header.barrier_done) << 2 | U32(wave.scc) << 9


def _vgpr_allocation(wave: Wave) -> U32:
    return (U32(wave.machine.vgpr_count >> 2) - 1) << 12


def _lds_allocation(wave: Wave) -> U32:
    """In units of 256 bytes."""
    size = U32(wave.machine.waves_offset - wave.machine.lds_offset)
    return (size + (_LDS_BLOCK - 1) & -_LDS_BLOCK) >> 8 << 12


def _seat(wave: Wave) -> tuple[U32, U32]:
    """Resident workgroups are dealt round the processors: in which round, and to which one."""
    slot, _ = divmod(wave.header.group - wave.machine.arena, wave.machine.group_stride)
    return divmod(U32(slot), _PROCESSORS[wave.arch])


def _location(wave: Wave) -> U32:
    deal, processor = _seat(wave)
    return hardware_id(processor, deal * wave.machine.waves_per_group + wave.header.index)


def hardware_id(processor: _Number, number: _Number) -> _Number:
    """Wave slot, SIMD, processor, shader array and engine. No two resident waves share all."""
    within = number >> 2 | (number & 3) << 8
    return within | (processor & 3) << 10 | (processor >> 2 & 1) << 16 | processor >> 3 << 18


def _workgroup_slot(wave: Wave) -> U32:
    return (_seat(wave)[0] & 31) << 16


def _scratch_base(wave: Wave) -> U64:
    return U64(wave.header.scratch - wave.machine.arena & -256) + _SCRATCH_BASE


_Readers = dict[int, Callable[[Wave], U32]]
_COMMON: _Readers = {
    _MODE_ID: _mode,
    2: _status,
    5: _vgpr_allocation,
    6: _lds_allocation,
    7: lambda wave: U32(0),  # IB_STS: no operation is ever outstanding
    20: lambda wave: _scratch_base(wave).halves[0],
    21: lambda wave: _scratch_base(wave).halves[1],
    23: _location,
    24: _workgroup_slot,
}
_READERS: dict[Arch, _Readers] = {
    Arch.GFX1100: {
        **_COMMON,
        15: lambda wave: U32(SHARED_APERTURE >> 48 << 16 | PRIVATE_APERTURE >> 48),
        28: lambda wave: U32((wave.size == 64) << 11),  # IB_STS2
        29: lambda wave: U32(wave.clock).field(0, 20),
    },
    Arch.GFX1201: {
        **_COMMON,
        4: _private_state,
        29: lambda wave: wave.clock.halves[0],
        30: lambda wave: wave.clock.halves[1],
    },
}


@instruction("s_getreg_b32")
def get_register(wave: Wave, *, simm16: int) -> U32:
    register, position, mask = Selection.decode(simm16)
    read = _READERS[wave.arch].get(register)
    if read is None:
        raise UnsupportedError(f"reading hardware register {register} is not supported")
    return (read(wave) & mask) >> position


@instruction("s_setreg_b32", "s_setreg_imm32_b32")
def set_register(wave: Wave, a: U32, *, simm16: int) -> None:
    register, position, mask = Selection.decode(simm16)
    if register == _MODE_ID:
        change_mode(wave, a << position, mask)
    elif (wave.arch, register) != (Arch.GFX1201, _SCHED_MODE_ID):
        raise UnsupportedError(f"writing hardware register {register} is not supported")


def set_float_mode(wave: Wave, *, simm16: U32, position: int) -> None:
    change_mode(wave, simm16 << position, 0xF << position)


define("s_round_mode", set_float_mode, position=ROUNDING_SHIFT)
define("s_denorm_mode", set_float_mode, position=DENORMAL_SHIFT)


def change_mode(wave: Wave, bits: U32, mask: int) -> None:
    unsupported = bits & (mask & ~_SUPPORTED_MODE[wave.arch])
    wave.require(unsupported == 0, "it sets a bit of MODE that is reserved or asks for traps")
    wave.set_scalar(MODE, _mode(wave) & ~mask | bits & mask)
