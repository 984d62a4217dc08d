"""What each atomic makes of the old value and its operands, whatever the kind of memory."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from wavedbg.isa import Arch
from wavedbg.jit import I32, I64, U32, U64, Bool, Integer, N
from wavedbg.softgpu.runtime.state import Spaces
from wavedbg.softgpu.semantics import ordering
from wavedbg.softgpu.vocabulary import memory
from wavedbg.softgpu.vocabulary.float_mode import (
    DENORMAL_SHIFT,
    IEEE_BIT,
    KEEP_DENORMALS,
    FloatMode,
)
from wavedbg.softgpu.vocabulary.floats import BF16, F16, F32, F64, F
from wavedbg.softgpu.vocabulary.operands import Dwords, Pair, dwords_of
from wavedbg.softgpu.vocabulary.wave import Wave

_KEEP_OUTPUTS = 0b1010 << DENORMAL_SHIFT


@dataclass(frozen=True)
class Atomic:
    operation: Callable[..., Any]
    kind: Any
    packed: bool = False  # it acts on each half of a dword

    @property
    def size(self) -> int:
        return 8 if self.kind.width == 64 else 4

    def apply(self, wave: Wave, address: memory.Address, data: Dwords) -> Dwords:
        """`data` holds the operands one after the other. The result is the old value."""
        step = self.size // 4
        operands = [data[at : at + step] for at in range(0, len(data), step)]
        operation = _OnBits(self, len(operands), wave.arch)
        return memory.atomic(wave, address, operands, operation, self._mode(wave, address))

    def _mode(self, wave: Wave, address: memory.Address) -> U32:
        """Atomics always round to nearest and quiet a NaN. Only some heed MODE for denormals."""
        as_set = wave.mode.register & KEEP_DENORMALS
        if address.spaces == Spaces.LDS:
            denormals = as_set if self.operation is add else as_set | _KEEP_OUTPUTS
        elif wave.arch is Arch.GFX1100:
            denormals = U32(_KEEP_OUTPUTS) if self.operation is add else as_set
        else:
            denormals = U32(KEEP_DENORMALS)
        return denormals | 1 << IEEE_BIT


@dataclass(frozen=True)
class _OnBits:
    """An atomic as native code calls it. Equal ones share a compiled routine."""

    atomic: Atomic
    arity: int
    arch: Arch

    def __call__(self, mode: U32, old: Integer, *operands: Integer) -> Integer:
        def result(shift: int) -> Any:
            values = (bits >> shift for bits in (old, *operands[: self.arity]))
            return self.atomic.operation(*map(self.atomic.kind, values))

        with FloatMode(mode, self.arch).applied():
            dwords = dwords_of(Pair(result(0), result(16)) if self.atomic.packed else result(0))
        return U64.join(*dwords) if len(dwords) == 2 else dwords[0]


def add(old: Any, amount: Any) -> Any:
    return old + amount


def swap(old: N, new: N) -> N:
    return new


def compare_and_swap(old: N, new: N, expected: N) -> N:
    return new.where(old == expected, old)


def increment(old: N, limit: N) -> N:
    return (old + 1).where(old < limit, 0)


def decrement(old: N, limit: N) -> N:
    return limit.where((old == 0) | (old > limit), old - 1)


def subtract_if_possible(old: U32, amount: U32) -> U32:
    return (old - amount).where(old >= amount, old)


def subtract_or_add(old: U32, subtrahend: U32, addend: U32) -> U32:
    return (old - subtrahend).where(old >= subtrahend, old + addend)


def swap_marked_dwords(old: U64, new: U64) -> U64:
    """The top bit of each new dword says whether to store the rest of it."""
    pairs = zip(new.halves, old.halves, strict=True)
    return U64.join(*(mine.field(0, 31).where(mine.bit(31), kept) for mine, kept in pairs))


def compare_floats_and_swap(old: F, new: F, expected: F) -> F:
    return new.where(old.real == expected.real, old).as_input()


def _below(a: F, b: F) -> Bool:
    """With -0 below +0."""
    return (a.real < b.real) | (a.real == b.real) & a.is_negative & ~b.is_negative


def _choose(old: F, new: F, better: Bool) -> F:
    """On gfx11, unlike its ALU, an atomic flushes denormals only to compare them."""
    chosen = new.where(better | old.is_nan & ~new.is_nan, old)
    return old.quieted().where(old.is_signalling, new.quieted().where(new.is_signalling, chosen))


def _extremes(kind: type[F]) -> dict[str, Atomic]:
    operations: dict[str, Callable[[F, F], F]] = {
        "min": lambda old, a: _choose(old, a, _below(a, old)),
        "max": lambda old, a: _choose(old, a, _below(old, a)),
        "min_num": ordering.min_num,
        "max_num": ordering.max_num,
    }
    return {f"{name}_f{kind.width}": Atomic(each, kind) for name, each in operations.items()}


def _for_widths(name: str, operation: Callable[..., Any], letter: str) -> dict[str, Atomic]:
    kinds = (I32, I64) if letter == "i" else (U32, U64)
    return {f"{name}_{letter}{kind.width}": Atomic(operation, kind) for kind in kinds}


# Those that LDS and vector memory both have, under the same name.
_COMMON = {
    **_for_widths("add", add, "u"),
    **_for_widths("sub", lambda old, a: old - a, "u"),
    **_for_widths("inc", increment, "u"),
    **_for_widths("dec", decrement, "u"),
    **_for_widths("min", Integer.min, "i"),
    **_for_widths("min", Integer.min, "u"),
    **_for_widths("max", Integer.max, "i"),
    **_for_widths("max", Integer.max, "u"),
    **_for_widths("and", lambda old, a: old & a, "b"),
    **_for_widths("or", lambda old, a: old | a, "b"),
    **_for_widths("xor", lambda old, a: old ^ a, "b"),
    "cond_sub_u32": Atomic(subtract_if_possible, U32),
    "sub_clamp_u32": Atomic(Integer.saturating_sub, U32),
    "add_f32": Atomic(add, F32),
    "pk_add_f16": Atomic(add, F16, packed=True),
    "pk_add_bf16": Atomic(add, BF16, packed=True),
    **_extremes(F32),
}
FLAT = {
    **_COMMON,
    **_for_widths("swap", swap, "b"),
    **_for_widths("cmpswap", compare_and_swap, "b"),
    "cmpswap_f32": Atomic(compare_floats_and_swap, F32),
}
GLOBAL = FLAT | {"csub_u32": FLAT["sub_clamp_u32"]}
LDS = {
    **_COMMON,
    **_for_widths("rsub", lambda old, a: a - old, "u"),
    **_for_widths("mskor", lambda old, mask, bits: old & ~mask | bits, "b"),
    **_for_widths("cmpstore", compare_and_swap, "b"),
    "cmpstore_f32": Atomic(compare_floats_and_swap, F32),
    "cmpstore_f64": Atomic(compare_floats_and_swap, F64),
    **_extremes(F64),
}
LDS_RETURNING = {
    **LDS,
    **_for_widths("storexchg", swap, "b"),
    "wrap_b32": Atomic(subtract_or_add, U32),
}
