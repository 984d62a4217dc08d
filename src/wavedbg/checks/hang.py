"""`hang`: no wave can make progress.

A wave is stuck if it comes round a loop to the same state while shared memory has not changed.
Only the registers that can affect a branch, an address or a store count, so a wave that tallies
its tries is stuck too. That is a proof, and so a slow kernel is never taken for a hung one.
"""

import ctypes
import itertools
from collections.abc import Callable, Iterable, Iterator
from ctypes import Structure, c_uint64
from dataclasses import replace
from typing import TypeVar

from wavedbg.checks import calls, registers
from wavedbg.checks.check import ObservingCheck
from wavedbg.checks.log import Log, Sighting, words
from wavedbg.checks.loops import Loops
from wavedbg.debugger.findings import Finding
from wavedbg.debugger.focus import lanes_in
from wavedbg.isa import Instruction
from wavedbg.jit import (
    U32,
    U64,
    Bool,
    Variable,
    View,
    counting,
    each_bit,
    forever,
    give,
    give_if,
    only_if,
    when,
)
from wavedbg.jit.memory import load
from wavedbg.target import Access, Wave, WaveState
from wavedbg.target.observers import FIRST_VGPR, SCRATCH_AREA, Accessed, Observer, apart
from wavedbg.text import format_count, format_ranges

# A wave is examined at the last few of every so many backward branches.
_PERIOD, _WINDOW = 2**13, 2**5
_BRANCHES, _RETURNS = 0, 1  # cells
_PRIME = 0x100_0000_01B3
_MOST_PLACES = 4


_T = TypeVar("_T")
_K = TypeVar("_K")


class _Facts(Structure):
    _fields_ = (*words("loops", "calls", "returns"), ("relevant", c_uint64 * registers.WORDS))


class _Place(Structure):
    _fields_ = words("area", "offset", "size", "pc", "wave", "lanes")

    @property
    def where(self) -> tuple[int, int]:
        return self.area, self.offset


class _Proof(Structure):
    _fields_ = (*words("wave", "version", "has_barrier", "pc", "exec", "lanes"), ("polled", _Place))


class _Own(Structure):
    _fields_ = (
        *words("lanes", "signals"),
        *words("pc", "digest", "version", "returns", "signals_then"),  # a snapshot
        ("polled", _Place),
    )


class _Launch(Structure):
    _fields_ = (
        ("log", Log),
        # The version counts changes to shared memory, and workgroups that start.
        *words("version", "proved", "proofs", "waves_per_group"),
        ("change", _Place),
    )


class _Cycles(Observer):
    Facts, Own, Launch, CELLS = _Facts, _Own, _Launch, 2

    def group_starts(self) -> None:
        self.wave.launch.version += 1

    def wave_starts(self) -> None:
        self.wave.own.lanes = self.wave.exec

    def signal(self) -> None:
        self.wave.own.signals += 1

    def before(self) -> None:
        wave = self.wave
        for _ in only_if(wave.facts.loops != 0):
            for _ in wave.rarely(_is_examined(wave.cells[_BRANCHES])):
                self._examine()

    def after(self) -> None:
        wave = self.wave
        for cell, counts in ((_BRANCHES, wave.facts.loops), (_RETURNS, wave.facts.returns)):
            if counts.known != 0:
                wave.cells[cell] += counts

    def access(self, accessed: Accessed) -> None:
        wave = self.wave
        with when(accessed.area != SCRATCH_AREA):
            if accessed.kind is not Access.WRITE:
                with when(_is_examined(wave.cells[_BRANCHES]), likely=False):
                    self._locate(wave.own.polled, accessed, U32(accessed.lanes.trailing_zeros()))
            if accessed.kind is not Access.READ:
                self._note_change(accessed)

    def _note_change(self, accessed: Accessed) -> None:
        launch, left = self.wave.launch, Variable(accessed.lanes)
        with forever() as search:
            search.leave_if(left.value == 0)
            lane = U32(left.value.trailing_zeros())
            left.value &= left.value - 1
            with when(accessed.changes(lane)):
                launch.version += 1
                self._locate(launch.change, accessed, lane)
                left.value = U64(0)

    def _locate(self, place: View, accessed: Accessed, lane: U32) -> None:
        place.area, place.offset = accessed.area, accessed.start + U64(accessed.offsets.lane(lane))
        place.size, place.pc, place.wave = accessed.size, self.wave.pc, self.wave.id
        place.lanes = U64(1) << lane

    @apart
    def _examine(self) -> None:
        wave, own, launch = self.wave, self.wave.own, self.wave.launch
        # A function's loop looks the same on each call, so no return may come between.
        returned = (own.returns != wave.cells[_RETURNS]) & (wave.facts.calls == 0)
        is_first = wave.cells[_BRANCHES] & (_WINDOW - 1) == 0
        with when(is_first | (own.version != launch.version) | returned | (wave.pc > own.pc)):
            own.pc, own.digest, own.version = wave.pc, self._digest(), launch.version
            own.returns, own.signals_then, own.polled.size = wave.cells[_RETURNS], own.signals, 0
            give()
        give_if(own.pc != wave.pc)
        give_if(own.digest != self._digest())
        index = wave.slot * launch.waves_per_group + divmod(wave.id, launch.waves_per_group)[1]
        proof = View(_Proof, launch.proofs + index * ctypes.sizeof(_Proof))
        proof.wave, proof.pc, proof.exec, proof.lanes = wave.id, wave.pc, wave.exec, own.lanes
        proof.version = launch.proved = launch.version
        proof.has_barrier = own.signals != own.signals_then
        for name, _ in _Place._fields_:
            setattr(proof.polled, name, getattr(own.polled, name))

    @apart
    def _digest(self) -> U64:
        wave = self.wave
        mixed = Variable(U64(0).spread(wave.size))

        def mix(value: U32) -> None:
            mixed.value = (mixed.value ^ mixed.value >> 29 ^ U64(value)) * _PRIME

        with counting(registers.WORDS) as word, each_bit(wave.facts.relevant[word]) as bit:
            register = word * 64 + bit
            mix(wave.scalar(register.min(FIRST_VGPR - 1)).where(register < FIRST_VGPR, 0))
            with when(register >= FIRST_VGPR):
                mix(wave.vector(register))
        start, rows = wave.scratch
        with counting(rows) as row:
            mix(load(U32, start + U64(row) * (4 * wave.size), wave.size))
        digest = Variable(U64(0))
        with counting(wave.size) as lane:
            digest.value = (digest.value ^ digest.value >> 29 ^ mixed.value.lane(lane)) * _PRIME
        return digest.value


def _is_examined(branches: U64) -> Bool:
    return branches & (_PERIOD - 1) >= _PERIOD - _WINDOW


class Hang(ObservingCheck):
    KINDS = ("hang",)
    observer = _Cycles

    def prepare(self, slots: int) -> None:
        self._loops = Loops(self.scene.image)
        self._stuck: dict[int, _Proof] = {}
        self.state.waves_per_group = per_group = self.scene.dispatch.waves_per_group
        self._proofs = self.table(_Proof, slots * per_group)
        self.state.proofs = ctypes.addressof(self._proofs)

    def facts(self, instruction: Instruction, address: int) -> Structure:
        facts = _Facts(returns=calls.is_return(instruction))
        if loop := self._loops.closed_by(instruction, address):
            facts.loops, facts.calls = True, loop.calls
            facts.relevant[:] = registers.as_words(loop.relevant)
        return facts

    def poll(self, *, all_started: bool) -> bool:
        version = self.state.version
        if not all_started or self.state.proved != version or not version:
            return False
        stuck = {proof.wave: proof for proof in self._proofs if proof.version == version}
        for _, members in itertools.groupby(self.scene.waves(), lambda wave: wave.group):
            waves = list(members)
            others = [wave for wave in waves if wave.id not in stuck]
            never_arrives = any(not stuck[w.id].has_barrier for w in waves if w.id in stuck)
            if others and not (never_arrives and all(map(_is_waiting, others))):
                return False
        self._stuck = stuck
        return True

    def explain(self, sighting: Sighting) -> None:
        """It logs nothing."""

    def findings(self) -> Iterator[Finding]:
        if not self._stuck:
            return
        scene, proofs = self.scene, sorted(self._stuck.values(), key=lambda proof: proof.wave)
        first = proofs[0]
        lines = [*self._spinners(proofs), *self._bystanders()]
        if first.polled.size and first.polled.where == self.state.change.where:
            lines.append(self._holder(self.state.change))
        message = "no wave can make progress: " + "\n".join(lines)
        scene.focus(first.wave)
        sighting = Sighting(scene.moment, first.wave, first.exec)
        finding = scene.finding("hang", message, sighting)
        yield replace(finding, at=scene.note(self._address(first), message), fatal=True)

    def _spinners(self, proofs: list[_Proof]) -> Iterator[str]:
        scene = self.scene
        by_place = _grouped(proofs, lambda proof: scene.place(self._address(proof)))
        for place, (first, *others) in list(by_place.items())[:_MOST_PLACES]:
            who = f"wave {first.wave}"
            left_out = first.lanes & ~first.exec
            if left_out:
                who = f"{format_ranges('lane', lanes_in(first.exec))} of {who}"
            verb = "spin" if left_out and first.exec.bit_count() > 1 else "spins"
            yield f"{who} {verb} at {place}{self._awaited(first.polled)}"
            if left_out:
                inactive = format_ranges("lane", lanes_in(left_out))
                yield f"{inactive} cannot go on until the rest of the wave leaves the loop"
            if others:
                yield f"likewise {_waves([proof.wave for proof in others])}"

    def _bystanders(self) -> Iterator[str]:
        scene = self.scene
        waiting = [wave for wave in scene.waves() if wave.id not in self._stuck]
        for address, waves in _grouped(waiting, lambda wave: wave.pc).items():
            place = scene.note(address).at_site(scene.site_of(waves[0])).place
            yield f"the barrier at {place} holds {_waves([wave.id for wave in waves])}"
        if unstarted := scene.dispatch.group_count - scene.progress().groups_started:
            yield f"{format_count(unstarted, 'more workgroup')} cannot start until one has ended"

    def _awaited(self, polled: _Place) -> str:
        if not polled.size:
            return ", in a loop that changes nothing"
        scene = self.scene
        space, address = scene.locate_area(polled.area, polled.offset)
        scene.focus(polled.wave)
        value = int.from_bytes(scene.read_memory(address, min(polled.size, 8), space), "little")
        return f" on {scene.name(space, address, polled.size)}, which stays {value}"

    def _holder(self, change: _Place) -> str:
        who = f"lane {lanes_in(change.lanes)[0]} of wave {change.wave}"
        return f"it was last changed by {who}, at {self.scene.place(change.pc)}"

    def _address(self, proof: _Proof) -> int:
        """Where the wave reads what it waits for, if that is in the user's code."""
        polls = proof.polled.size and self.scene.image.site(proof.polled.pc).line
        return int(proof.polled.pc if polls else proof.pc)


def _is_waiting(wave: Wave) -> bool:
    return wave.state is WaveState.AT_BARRIER


def _waves(ids: list[int]) -> str:
    return format_ranges("wave", ids, _MOST_PLACES)


def _grouped(items: Iterable[_T], key: Callable[[_T], _K]) -> dict[_K, list[_T]]:
    groups: dict[_K, list[_T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups
