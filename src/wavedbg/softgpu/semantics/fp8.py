"""The OCP's two 8-bit floats, and conversions from and to them."""

from typing import NamedTuple

from wavedbg.jit import U16, U32, Single
from wavedbg.softgpu.vocabulary.float_mode import mode
from wavedbg.softgpu.vocabulary.floats import F16, F32
from wavedbg.softgpu.vocabulary.meaning import UnsupportedError, define
from wavedbg.softgpu.vocabulary.operands import Dwords
from wavedbg.softgpu.vocabulary.rounding import BINARY16, BINARY32, Format

_SIGN = 0x80


class ByteFloat(NamedTuple):
    format: Format
    overflow: int  # the first magnitude that is not finite: an infinity if there is one
    nan: int  # the one that conversions give

    def exact(self, bits: U32) -> Single:
        """The value of the lowest byte. It is an F16's with a shorter fraction, times a scale."""
        magnitude = bits & (_SIGN - 1)
        aligned = magnitude << (BINARY16.fraction_bits - self.format.fraction_bits)
        if self.format.bias == BINARY16.bias:
            return Single(F16(bits << 8).exact)
        unsigned = aligned.where(magnitude < self.overflow, BINARY16.infinity | BINARY16.quiet)
        scale = 2.0 ** (BINARY16.bias - self.format.bias)
        return Single(F16(unsigned | (bits & _SIGN) << 8).exact) * scale

    def rounded(self, number: F32, noise: U32 | None = None) -> U32:
        """To nearest even whatever the mode, or down after noise is added to the lost bits."""
        dropped = BINARY32.fraction_bits - self.format.fraction_bits
        aligned, sticky = self._aligned(number)
        if noise is None:
            push = (1 << (dropped - 1)) - 1 + (aligned.field(dropped, 1) | sticky)
        else:
            push = noise >> (32 - dropped)
        largest = self.overflow - U32(mode().saturates_f16 & ~number.is_infinite)
        magnitude = ((aligned + push) >> dropped).min(largest)
        return (magnitude | U32(number.is_negative) * _SIGN).where(~number.is_nan, self.nan)

    def _aligned(self, number: F32) -> tuple[U32, U32]:
        """A magnitude with our exponent and an F32's fraction, and whether it lost any bits."""
        magnitude, exponent = U32(number.magnitude), U32(number.exponent)
        least = BINARY32.bias - self.format.bias + 1  # the exponent of our smallest normal
        rebased = magnitude - ((exponent.min(least).max(1) - 1) << BINARY32.fraction_bits)
        shift = (least - exponent.min(least)).min(31)
        aligned = rebased >> shift
        return aligned, U32(aligned << shift != rebased)


BYTE_FLOATS = {
    "fp8": ByteFloat(Format(4, 3), overflow=0x7F, nan=0xFF),
    "bf8": ByteFloat(Format(5, 2), overflow=0x7C, nan=0xFE),
}


def widen_one(a: U32, *, byte_sel: U32, kind: ByteFloat) -> F32:
    return F32.result(kind.exact(a >> byte_sel * 8))


def widen_two(a: U16, *, op_sel: int, kind: ByteFloat) -> Dwords:
    _refuse_op_sel(op_sel & ~0b0001)
    return Dwords(U32(widen_one(U32(a), byte_sel=U32(byte), kind=kind).bits) for byte in (0, 1))


def narrow_two(a: F32, b: F32, *, op_sel: int, kind: ByteFloat) -> U16:
    _refuse_op_sel(op_sel & ~0b1000)
    return U16(kind.rounded(a) | kind.rounded(b) << 8)


def narrow_stochastically(a: F32, noise: U32, dst: U32, *, byte_sel: U32, kind: ByteFloat) -> U32:
    position = byte_sel * 8
    return dst & ~(U32(0xFF) << position) | kind.rounded(a, noise) << position


def _refuse_op_sel(stray: int) -> None:
    if stray:
        raise UnsupportedError("op_sel on an F32 of an 8-bit conversion is not supported")


for name, kind in BYTE_FLOATS.items():
    define(f"v_cvt_f32_{name}", widen_one, kind=kind)
    define(f"v_cvt_pk_f32_{name}", widen_two, kind=kind)
    define(f"v_cvt_pk_{name}_f32", narrow_two, kind=kind)
    define(f"v_cvt_sr_{name}_f32", narrow_stochastically, kind=kind)
