"""`hang`: no wave can make progress.

When shared memory has long been unchanged, each wave leaves a short trace, from which it may be
proved to be stuck. So a slow kernel is never taken for a hung one.
"""

import ctypes
import functools
import itertools
import operator
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from wavedbg import isa
from wavedbg.checks import calls, registers
from wavedbg.checks.check import ObservingCheck
from wavedbg.checks.hangs.proof import Cycle, Effects, Prover
from wavedbg.checks.hangs.tracer import Facts, Step, Trace, Tracer
from wavedbg.checks.log import Sighting
from wavedbg.checks.races.marks import is_coherent, is_update
from wavedbg.checks.taint.state import Use
from wavedbg.debugger.findings import Finding
from wavedbg.debugger.workitems import lanes_in
from wavedbg.isa import Instruction
from wavedbg.jit.host import zeroed
from wavedbg.target import WaveState
from wavedbg.target.observers import LDS_AREA
from wavedbg.text import format_count, format_ranges

# After each attempt that fails, the next waits twice as long and takes longer traces.
_FIRST_PATIENCE = 2**15  # instructions
_SHORTEST_TRACE, _LONGEST_TRACE, _MOST_STEPS = 2**9, 2**18, 2**22
_MOST_PLACES = 4

_T = TypeVar("_T")
_K = TypeVar("_K")


class _Spinner(NamedTuple):
    wave: int
    lanes: int  # those that it started with
    cycle: Cycle

    @property
    def active(self) -> int:
        pairs = zip(self.cycle.steps["exec"].tolist(), self.cycle.effects, strict=True)
        masks = [mask for mask, effects in pairs if effects.use == Use.BRANCH]
        return functools.reduce(operator.or_, masks, 0) & self.lanes or self.lanes

    @property
    def has_barrier(self) -> bool:
        return any(each.name in ("s_barrier", "s_barrier_signal") for each in self.cycle.effects)


class Hang(ObservingCheck):
    KINDS = ("hang",)
    observer = Tracer

    def prepare(self, slots: int) -> None:
        state = self.state
        self._instructions: dict[int, Instruction] = {}
        self._prover = Prover(functools.cache(self._effects_at))
        self._stuck: dict[int, _Spinner] = {}
        self._is_hung, self._length = False, _SHORTEST_TRACE
        state.patience, state.waves_per_group = _FIRST_PATIENCE, self.scene.dispatch.waves_per_group
        self._traces = zeroed(slots * state.waves_per_group * ctypes.sizeof(Trace)).view(Trace)
        state.traces = self.keep(self._traces)

    def facts(self, instruction: Instruction, address: int) -> ctypes.Structure:
        self._instructions[address] = instruction
        target, effects = isa.branch_target(instruction, address), self._effects_at(address)
        is_far = instruction.name == "s_setpc_b64" and not calls.is_return(instruction)
        facts = Facts(is_far or (target is not None and target <= address), effects.read_lanes)
        facts.reads[:] = registers.as_words(effects.reads)
        return facts

    def poll(self, *, all_started: bool) -> bool:
        state = self.state
        is_overdue, state.is_overdue = state.is_overdue, False
        if state.version != state.quiet_version:
            state.length = 0
        elif state.length:
            self._is_hung = self._judge_traces() and self._holds_every_wave()
        elif is_overdue:
            state.patience *= 2
            if all_started:
                self._begin_attempt()
        return self._is_hung

    def explain(self, sighting: Sighting) -> None:
        """It logs nothing."""

    def findings(self) -> Iterator[Finding]:
        if not self._is_hung:
            return
        scene, change = self.scene, self.state.change
        spinners = sorted(self._stuck.values(), key=lambda spinner: spinner.wave)
        first, polled = spinners[0], self._polled(spinners[0].cycle)
        lines = [*self._spinning(spinners), *self._bystanders()]
        awaited = None if polled is None else (polled["area"], polled["offset"])
        if change.pc and awaited == (change.area, change.offset):
            who = f"lane {change.lane} of wave {change.wave}"
            lines.append(f"it was last changed by {who}, at {scene.place(change.pc)}")
        message = "no wave can make progress: " + "\n".join(lines)
        scene.focus(first.wave)
        finding = scene.finding("hang", message, Sighting(scene.moment, first.wave, first.active))
        yield replace(finding, at=scene.note(self._address(first.cycle), message), fatal=True)

    def _effects_at(self, address: int) -> Effects:
        instruction = self._instructions.get(address) or self.scene.instruction(address)
        assert instruction is not None
        return Effects.of(instruction, self.scene.dispatch.wave_size)

    def _begin_attempt(self) -> None:
        state, count = self.state, len(self._traces)
        state.length = max(min(self._length, _MOST_STEPS // count), _SHORTEST_TRACE)
        self._length = min(2 * self._length, _LONGEST_TRACE)
        memory = zeroed(count * state.length * ctypes.sizeof(Step))
        self._steps = memory.view(Step).reshape(count, -1)
        state.steps, state.completed = memory.ctypes.data, 0
        state.attempt += 1
        self._stuck = {}

    def _judge_traces(self) -> bool:
        """Whether all that are complete repeat for ever. If not, the attempt ends."""
        for place in np.flatnonzero(self._traces["attempt"] == self.state.attempt):
            _, wave, lanes = self._traces[place].tolist()
            self._traces["attempt"][place] = 0
            if (cycle := self._prover.endless_cycle(self._steps[place])) is None:
                self.state.length = 0
                return False
            self._stuck[wave] = _Spinner(wave, lanes, cycle)
        return bool(self._stuck)

    def _holds_every_wave(self) -> bool:
        """Each is stuck itself, or is at a barrier that a stuck one never reaches."""
        stuck = self._stuck
        for _, members in itertools.groupby(self.scene.waves(), lambda wave: wave.workgroup):
            waves = list(members)
            others = [wave.state for wave in waves if wave.id not in stuck]
            never_arrives = any(not stuck[w.id].has_barrier for w in waves if w.id in stuck)
            if others and not (never_arrives and set(others) == {WaveState.AT_BARRIER}):
                return False
        return True

    def _spinning(self, spinners: list[_Spinner]) -> Iterator[str]:
        scene = self.scene
        by_place = _grouped(spinners, lambda each: scene.place(self._address(each.cycle)))
        for place, (first, *others) in list(by_place.items())[:_MOST_PLACES]:
            who, active = f"wave {first.wave}", first.active
            if left_out := first.lanes & ~active:
                who = f"{format_ranges('lane', lanes_in(active))} of {who}"
            verb = "spin" if left_out and active.bit_count() > 1 else "spins"
            yield f"{who} {verb} at {place}{self._awaited(first)}"
            if left_out:
                yield f"{format_ranges('lane', lanes_in(left_out))} cannot run until that loop ends"
            if others:
                yield f"likewise {_waves([each.wave for each in others])}"

    def _bystanders(self) -> Iterator[str]:
        scene = self.scene
        waiting = [wave for wave in scene.waves() if wave.id not in self._stuck]
        for address, waves in _grouped(waiting, lambda wave: wave.pc).items():
            place = scene.note(address).at_site(scene.site_of(waves[0])).place
            yield f"the barrier at {place} holds {_waves([wave.id for wave in waves])}"
        if unstarted := scene.dispatch.group_count - scene.progress().groups_started:
            yield f"{format_count(unstarted, 'more workgroup')} cannot start until one has ended"

    def _awaited(self, spinner: _Spinner) -> str:
        if (polled := self._polled(spinner.cycle)) is None:
            return ", in a loop that never meets its condition to end"
        scene, size = self.scene, min(int(polled["size"]), 8)
        space, address = scene.locate_area(int(polled["area"]), int(polled["offset"]))
        scene.focus(spinner.wave)
        value = int.from_bytes(scene.read_memory(address, size, space), "little")
        return f" on {scene.name(space, address, size)}, which stays {value}"

    def _polled(self, cycle: Cycle) -> Any:
        """By preference an atomic read, and else a read of shared memory that decides a branch."""

        def is_shared(step: Any) -> bool:
            accesses = step["size"] and not step["uses_scratch"]
            return bool(accesses and (step["area"] == LDS_AREA or areas[step["area"]].writable))

        def rank(step: Any) -> tuple[bool, int]:
            read = self._instructions.get(int(step["pc"]))
            return bool(read and (is_update(read) or is_coherent(read))), -int(step["offset"])

        areas = self.scene.areas
        reads = [step for step, does in zip(cycle.steps, cycle.effects, strict=True) if does.writes]
        atomic = [step for step in reads if rank(step)[0]]
        candidates = filter(is_shared, [*cycle.steps[cycle.deciding], *atomic])
        return max(candidates, key=rank, default=None)

    def _address(self, cycle: Cycle) -> int:
        """Where it reads what it waits for, or else its first branch that is in the user's code."""
        pairs = zip(cycle.steps["pc"].tolist(), cycle.effects, strict=True)
        addresses = sorted({pc for pc, effects in pairs if effects.use == Use.BRANCH})
        if (polled := self._polled(cycle)) is not None:
            addresses.insert(0, int(polled["pc"]))
        addresses.append(int(cycle.steps["pc"].min()))
        in_source = (each for each in addresses if self.scene.image.site(each).line)
        return int(next(in_source, addresses[0]))


def _waves(ids: list[int]) -> str:
    return format_ranges("wave", ids, _MOST_PLACES)


def _grouped(items: Iterable[_T], key: Callable[[_T], _K]) -> dict[_K, list[_T]]:
    groups: dict[_K, list[_T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups
