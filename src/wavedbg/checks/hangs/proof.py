"""Whether a trace, taken while shared memory did not change, must repeat for ever.

Its path has to be a cycle. Then only some steps matter: those that lead, through registers and
scratch, to a branch, an address or a store. If they have the same inputs in two rounds, they will
in all later ones. A count of tries matters to nothing, and a count with a limit does.
"""

import functools
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from wavedbg import isa
from wavedbg.checks import registers
from wavedbg.checks.taint.facts import facts_of
from wavedbg.checks.taint.state import ALL, RELATIVE, Use
from wavedbg.isa import Instruction, Scalar
from wavedbg.target.observers import FIRST_VGPR

_CLOCKS = re.compile("s_getreg|s_sendmsg_rtn|s_get_barrier_state|s_barrier_signal_isfirst")
_EXEC = (Scalar.EXEC_LO, Scalar.EXEC_HI)


class Effects(NamedTuple):
    name: str
    use: int
    reads: frozenset[int]
    addresses: frozenset[int]  # among those
    writes: frozenset[int]
    read_lanes: int  # 0 for those of EXEC
    written_lanes: int

    @classmethod
    def of(cls, instruction: Instruction, wave_size: int) -> Self:
        facts = facts_of(instruction, wave_size)
        listed = frozenset(each % RELATIVE for each in facts.reads[: facts.read_count])
        writes = frozenset(each % RELATIVE for each in facts.writes[: facts.write_count])
        reads = listed | writes if facts.merges else listed
        if facts.use or not listed:
            reads |= registers.numbered(isa.reads(instruction, wave_size))
        lanes = facts.read_lanes, facts.written_lanes
        return cls(instruction.name, facts.use, reads, listed, writes, *lanes)


class Move(NamedTuple):
    """What must be the same in each round of a cycle."""

    pc: int
    exec: int
    scratch: range | None  # its bytes; empty if it uses none, and None if lanes differ


class Cycle(NamedTuple):
    steps: NDArray[Any]
    effects: list[Effects]
    deciding: list[int]  # the steps on which its branches depend


class Prover:
    def __init__(self, effects_at: Callable[[int], Effects]) -> None:
        self._effects_at = effects_at
        self._slice = functools.cache(self._steps_behind)

    def endless_cycle(self, trace: NDArray[Any]) -> Cycle | None:
        scratch = np.where(trace["uses_scratch"], trace["offset"] + 1, 0)
        path = np.stack([trace["pc"], trace["exec"], scratch, trace["is_uniform"] * (scratch > 0)])
        path = path.astype(np.uint64).T
        if (period := _period(path)) is None:
            return None
        steps = trace[-period:].copy()
        moves = tuple(map(_move, steps))
        effects = [self._effects_at(move.pc) for move in moves]
        mattering = self._slice(moves, with_memory=True)
        if any("movrel" in each.name for each in effects):
            return None
        if any(_CLOCKS.match(effects[index].name) for index in mattering):
            return None
        count = max(len(trace) // 2 // period, 2)
        rounds = trace["inputs"][-count * period :].reshape(count, period)[:, mattering]
        if not (rounds[:-1] == rounds[-1]).all(axis=1).any():
            return None
        return Cycle(steps, effects, self._slice(moves, with_memory=False))

    def _steps_behind(self, moves: tuple[Move, ...], *, with_memory: bool) -> list[int]:
        """Those that lead to a branch, and perhaps those that lead to an address or a store."""
        found: set[int] = set()
        needed: dict[Hashable, int] = defaultdict(int)  # lanes, by register or byte of scratch
        earlier = None
        while needed != earlier:
            earlier = dict(needed)
            for index, move in reversed(list(enumerate(moves))):
                effects = self._effects_at(move.pc)
                if _supplies(move, effects, needed):
                    found.add(index)
                if index in found or _acts(move, effects, with_memory):
                    _need(needed, effects.reads, move, effects)
                    if effects.writes and move.scratch != range(0):
                        for cell in _scratch_cells(move):
                            needed[cell] |= move.exec
                elif with_memory and effects.use == Use.ADDRESS:
                    _need(needed, effects.addresses, move, effects)
                needed |= dict.fromkeys(_EXEC, ALL)
            for cell, lanes in earlier.items():
                needed[cell] |= lanes
        return sorted(found)


def _period(path: NDArray[np.uint64]) -> int | None:
    """The shortest that holds for two rounds, and for the second half of the trace."""
    half = len(path) // 2
    is_like_last = (path[-2 : -half - 2 : -1] == path[-1]).all(axis=1)
    for period in (np.flatnonzero(is_like_last) + 1).tolist():
        tail = path[-max(half, 2 * period) :]
        if np.array_equal(tail[period:], tail[:-period]):
            return int(period)
    return None


def _move(step: Any) -> Move:
    scratch: range | None = range(0)
    if step["uses_scratch"]:
        start = int(step["offset"])
        scratch = range(start, start + int(step["size"])) if step["is_uniform"] else None
    return Move(int(step["pc"]), int(step["exec"]), scratch)


def _acts(move: Move, effects: Effects, with_memory: bool) -> bool:
    if effects.use == Use.BRANCH:
        return True
    has_effect = not effects.writes or (effects.use == Use.ADDRESS and "load" not in effects.name)
    return with_memory and has_effect and not move.scratch


def _supplies(move: Move, effects: Effects, needed: dict[Hashable, int]) -> bool:
    """Whether it writes what is needed, which is then needed no longer."""
    lanes = effects.written_lanes or move.exec
    written: dict[Hashable, int] = {r: lanes if r >= FIRST_VGPR else ALL for r in effects.writes}
    supplies = False
    if not effects.writes and move.scratch != range(0):
        supplies = move.scratch is None or bool(needed.get(None))
        written = dict.fromkeys(_scratch_cells(move) if move.scratch else (), lanes)
    for cell, mask in written.items():
        if needed.get(cell, 0) & mask:
            supplies = True
            needed[cell] &= ~mask
    return supplies


def _need(needed: dict[Hashable, int], reads: frozenset[int], move: Move, effects: Effects) -> None:
    for register in reads:
        needed[register] |= (effects.read_lanes or move.exec) if register >= FIRST_VGPR else ALL


def _scratch_cells(move: Move) -> Iterator[Hashable]:
    """None stands for all of scratch."""
    yield from [None] if move.scratch is None else (("scratch", byte) for byte in move.scratch)
