"""The MODE register, as float arithmetic sees it while it is traced."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from enum import IntEnum
from typing import Protocol

from wavedbg.isa import Arch
from wavedbg.jit import U32, Bool, V, replaced

ROUNDING_SHIFT = 0
DENORMAL_SHIFT = 4
DX10_CLAMP_BIT = 8
IEEE_BIT = 9
F16_OVERFLOW_BIT = 23

KEEP_DENORMALS = 0xF << DENORMAL_SHIFT


class Rounding(IntEnum):
    NEAREST = 0
    UP = 1
    DOWN = 2
    TOWARD_ZERO = 3


class Rarely(Protocol):
    def __call__(self, usual: V, condition: Bool, exact: Callable[[], V]) -> V:
        """The usual value, but the exact one in the few lanes where a condition holds."""


def branch_for_exact(usual: V, condition: Bool, exact: Callable[[], V]) -> V:
    usual = usual.spread(max(usual.lanes, condition.lanes))
    return replaced(usual, condition.any(), lambda: exact().where(condition, usual))


@dataclass(frozen=True)
class FloatMode:
    """Rounding and denormals have one setting for 32-bit floats and one for the other widths."""

    register: U32
    arch: Arch
    rarely: Rarely = branch_for_exact

    def rounding(self, width: int) -> U32:
        return self.register.field(ROUNDING_SHIFT + _second_pair(width), 2)

    def keeps_input_denormals(self, width: int) -> Bool:
        return self.register.bit(DENORMAL_SHIFT + _second_pair(width))

    def keeps_output_denormals(self, width: int) -> Bool:
        return self.register.bit(DENORMAL_SHIFT + _second_pair(width) + 1)

    @property
    def ieee(self) -> Bool:
        """Whether signalling NaNs are quieted and passed on. gfx12 has no such switch."""
        return self.register.bit(IEEE_BIT) if self.arch is Arch.GFX1100 else Bool(True)

    @property
    def clamps_nan(self) -> Bool:
        return self.register.bit(DX10_CLAMP_BIT) if self.arch is Arch.GFX1100 else Bool(True)

    @property
    def saturates_f16(self) -> Bool:
        return self.register.bit(F16_OVERFLOW_BIT)

    def applies_omod(self, width: int, *, always_flushes: bool) -> Bool:
        """gfx11 ignores `omod` in IEEE mode, and wherever a result could be denormal."""
        if self.arch is not Arch.GFX1100:
            return Bool(True)
        return ~self.ieee & (~self.keeps_output_denormals(width) | always_flushes)

    @contextmanager
    def applied(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)


_current: ContextVar[FloatMode] = ContextVar("float mode")


def mode() -> FloatMode:
    return _current.get()


def _second_pair(width: int) -> int:
    return 0 if width == 32 else 2
