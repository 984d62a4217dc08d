"""The calls that a wave has made and not returned from. Inlining is not seen here."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from wavedbg.debugger.calls.prologues import (
    FOLLOWED_SGPRS,
    FRAME_POINTER,
    RETURN_ADDRESS,
    STACK_POINTER,
    Base,
    Home,
    Lane,
    Prologue,
    Sum,
)
from wavedbg.debugger.code.image import Image
from wavedbg.errors import InputError
from wavedbg.target import Execution, Space

CALL_SIZE = 4  # of either call instruction
_MOST_CALLS = 4096  # a damaged stack may lead round in a circle


@dataclass(frozen=True)
class Call:
    """One activation of a function, the kernel included."""

    pc: int  # where it goes on: for all but the innermost, a return address
    address: int  # of the instruction that it is at
    frame_base: int | None  # s33 in it
    stack_pointer: int | None  # s32 in it


def unwind(image: Image, execution: Execution, wave: int) -> Iterator[Call]:
    """Innermost first, as far as the way back can be found."""
    registers = execution.registers(wave)
    pc = address = registers.pc
    state = _State({n: [value] for n, value in enumerate(registers.scalars.tolist())}, {})

    def read(place: Lane) -> list[int]:
        holder, lane = place
        if isinstance(holder, int):
            return registers.vgprs[holder : holder + 1, lane : lane + 1].ravel().tolist()
        try:
            data = execution.read(Space.SCRATCH, holder.offset, 4, wave, lane)
        except InputError:
            return []
        return [int.from_bytes(data, "little")]

    for _ in range(_MOST_CALLS):
        function = image.function_at(address)
        if function is None or image.in_kernel(address):
            yield Call(pc, address, state.first(FRAME_POINTER), state.first(STACK_POINTER))
            return
        activation = _Activation(image.prologue(function), pc - image.base, state, read)
        yield Call(pc, address, activation.frame_base, state.first(STACK_POINTER))
        state = activation.on_entry()
        halves = itertools.product(*(state.sgprs.get(number, ()) for number in RETURN_ADDRESS))
        returns = (high << 32 | low for low, high in halves)
        if not (pc := next((to for to in returns if image.is_call(to - CALL_SIZE)), 0)):
            return
        address = pc - CALL_SIZE


class _State(NamedTuple):
    """The registers as one activation sees them.

    There may be several candidates, likeliest first: a function that saves a VGPR for its active
    lanes leaves the others where they are, and which were active is not recorded.
    """

    sgprs: dict[int, list[int]]
    vgprs: dict[int, list[int | Sum]]  # what holds each, if not the register itself

    def first(self, number: int) -> int | None:
        return next(iter(self.sgprs.get(number, ())), None)

    def holders(self, vgpr: int) -> list[int | Sum]:
        return self.vgprs.get(vgpr, [vgpr])


class _Activation:
    def __init__(
        self, prologue: Prologue, pc: int, state: _State, read: Callable[[Lane], list[int]]
    ) -> None:
        self._facts, self._state, self._read = prologue.facts(pc), state, read
        self._saves = {vgpr: save for vgpr, save in prologue.saves.items() if save.pc < pc}
        self._bases: dict[int | Base, int] = {Base.ZERO: 0}
        for number in (STACK_POINTER, FRAME_POINTER):
            if (fact := self._facts.get(number)) and (value := state.first(number)) is not None:
                self._bases.setdefault(fact.base, value - fact.offset)

    @property
    def frame_base(self) -> int | None:
        fact = self._facts.get(FRAME_POINTER)
        known = self._resolve(fact) if fact else None
        return known.offset if known else self._state.first(FRAME_POINTER)

    def on_entry(self) -> _State:
        untouched = {n: [*v] for n, v in self._state.sgprs.items() if n not in FOLLOWED_SGPRS}
        sgprs = defaultdict(list, untouched)
        for number in (STACK_POINTER, FRAME_POINTER):
            if known := self._resolve(Sum(number)):
                sgprs[number].append(known.offset)
        # Lanes come first, since a callee is the less likely to have changed them.
        for home, value in sorted(self._facts.items(), key=lambda fact: isinstance(fact[0], int)):
            if isinstance(value.base, int) and value.offset == 0:
                sgprs[value.base] += self._candidates(home)
        vgprs = dict(self._state.vgprs)
        for vgpr, save in self._saves.items():
            slot = self._resolve(save.address)
            unsaved = [] if save.whole_wave else self._state.holders(vgpr)
            vgprs[vgpr] = [*unsaved, slot] if slot else unsaved
        return _State({n: list(dict.fromkeys(values)) for n, values in sgprs.items()}, vgprs)

    def _candidates(self, home: Home) -> list[int]:
        if isinstance(home, int):
            return self._state.sgprs.get(home, [])
        if isinstance(home.holder, int):
            holders = self._state.holders(home.holder)
        else:
            holders = [slot] if (slot := self._resolve(home.holder)) else []
        return [value for holder in holders for value in self._read(Lane(holder, home.lane))]

    def _resolve(self, value: Sum) -> Sum | None:
        if value.base not in self._bases:
            return None
        return Sum(Base.ZERO).plus(self._bases[value.base] + value.offset)
