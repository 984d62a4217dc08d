"""Moves and swaps between registers, some of whose numbers are offset by M0.

Compilers index ahead of a bounds check, so leaving the wave's registers is no fault. As on the
hardware, such a source is register 0, and such a destination makes the instruction do nothing.
"""

from dataclasses import replace
from typing import NamedTuple

from wavedbg.isa import Scalar
from wavedbg.jit import U32, U64, Bool
from wavedbg.softgpu.vocabulary.meaning import instruction
from wavedbg.softgpu.vocabulary.operands import Dwords, Register
from wavedbg.softgpu.vocabulary.wave import Wave


class _Place(NamedTuple):
    register: Register
    exists: Bool

    def read(self) -> Dwords:
        return Dwords(map(self.register.read, range(self.register.dwords)))

    def write(self, dwords: Dwords, allowed: Bool) -> None:
        register = self.register
        for number, dword in enumerate(dwords):
            if register.is_vector:
                register.write(dword, number, register.enabled & allowed)
            else:
                register.write(dword.where(allowed, register.read(number)), number)


def _moved(register: Register, distance: U32) -> _Place:
    wave = register.wave
    if not register.is_vector:
        wave.require(register.index < Scalar.TTMP0, "relative addressing must start from an SGPR")
    count = wave.machine.vgpr_count if register.is_vector else U32(Scalar.TTMP0)
    exists = U64(register.index) + U64(distance) + register.dwords <= U64(count)
    return _Place(replace(register, index=(register.index + distance).where(exists, 0)), exists)


def _moved_apart(wave: Wave, source: Register, destination: Register) -> tuple[_Place, _Place]:
    """M0 holds a distance for each."""
    return _moved(source, wave.m0.field(0, 10)), _moved(destination, wave.m0.field(16, 10))


@instruction("s_movrels_b32", "s_movrels_b64", "v_movrels_b32")
def move_from_relative(wave: Wave, a: Register) -> Dwords:
    return _moved(a, wave.m0).read()


@instruction("s_movreld_b32", "v_movreld_b32")
def move_to_relative(wave: Wave, a: U32, dst: Register) -> None:
    destination = _moved(dst, wave.m0)
    destination.write(Dwords([a]), destination.exists)


@instruction("s_movreld_b64")
def move_wide_to_relative(wave: Wave, a: U64, dst: Register) -> None:
    destination = _moved(dst, wave.m0)
    destination.write(Dwords(a.halves), destination.exists)


@instruction("v_movrelsd_b32")
def move_between_relative(wave: Wave, a: Register, dst: Register) -> None:
    move_to_relative(wave, _moved(a, wave.m0).register.read(), dst)


@instruction("s_movrelsd_2_b32", "v_movrelsd_2_b32")
def move_between_apart(wave: Wave, a: Register, dst: Register) -> None:
    source, destination = _moved_apart(wave, a, dst)
    destination.write(source.read(), destination.exists)


@instruction("v_swaprel_b32")
def swap_relative(wave: Wave, a: Register, dst: Register) -> None:
    first, second = _moved_apart(wave, a, dst)
    both = first.exists & second.exists
    first.write(second.read(), both)
    second.write(first.read(), both)


@instruction("v_swap_b32")
def swap(a: Register, dst: Register) -> U32:
    a.write(dst.read())
    return a.read()


@instruction("v_swap_b16")
def swap_halves(a: Register, dst: Register) -> None:
    difference = (a.read() >> a.shift ^ dst.read() >> dst.shift) & 0xFFFF
    changed = a.read() ^ difference << a.shift
    a.write(changed)
    dst.write(changed.where(a.index == dst.index, dst.read()) ^ difference << dst.shift)
