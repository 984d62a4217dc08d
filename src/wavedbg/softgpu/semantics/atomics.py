"""What each atomic makes of the old value and its operands, whatever the kind of memory."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from wavedbg.softgpu import memory
from wavedbg.softgpu.floats import F32
from wavedbg.softgpu.jit import I32, I64, U32, U64, Integer, N
from wavedbg.softgpu.operands import Dwords
from wavedbg.softgpu.wave import Wave


class Atomic(NamedTuple):
    operation: Callable[..., Any]
    kind: Any

    def apply(self, wave: Wave, address: memory.Address, data: Dwords) -> Dwords:
        """`data` holds the operands one after the other."""
        operands: Sequence[Integer] = data
        if self.kind.width == 64:
            operands = [U64.join(*data[at : at + 2]) for at in range(0, len(data), 2)]
        return memory.atomic(wave, address, self.operation, *map(self.kind, operands))


def swap(old: N, new: N) -> N:
    return new


def compare_and_swap(old: N, new: N, expected: N) -> N:
    return new.where(old == expected, old)


def increment(old: N, limit: N) -> N:
    return (old + 1).where(old < limit, 0)


def decrement(old: N, limit: N) -> N:
    return limit.where((old == 0) | (old > limit), old - 1)


def _for_widths(name: str, operation: Callable[..., Any], letter: str) -> dict[str, Atomic]:
    kinds = (I32, I64) if letter == "i" else (U32, U64)
    return {f"{name}_{letter}{kind.width}": Atomic(operation, kind) for kind in kinds}


# Those that LDS and vector memory both have, under the same name.
COMMON = {
    **_for_widths("add", lambda old, a: old + a, "u"),
    **_for_widths("sub", lambda old, a: old - a, "u"),
    **_for_widths("inc", increment, "u"),
    **_for_widths("dec", decrement, "u"),
    **_for_widths("min", lambda old, a: old.min(a), "i"),
    **_for_widths("min", lambda old, a: old.min(a), "u"),
    **_for_widths("max", lambda old, a: old.max(a), "i"),
    **_for_widths("max", lambda old, a: old.max(a), "u"),
    **_for_widths("and", lambda old, a: old & a, "b"),
    **_for_widths("or", lambda old, a: old | a, "b"),
    **_for_widths("xor", lambda old, a: old ^ a, "b"),
    "add_f32": Atomic(lambda old, a: old + a, F32),
}
VECTOR_MEMORY = (
    COMMON | _for_widths("swap", swap, "b") | _for_widths("cmpswap", compare_and_swap, "b")
)
LDS = COMMON | _for_widths("cmpstore", compare_and_swap, "b")
