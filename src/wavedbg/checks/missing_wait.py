"""`missing-wait`: a register is used while the load that fills it may be in flight.

A wave counts its outstanding loads of each kind, and a wait for N lets all but the latest N land.
That holds for vector memory and for LDS, which each keep their order. Scalar loads do not.
"""

import re
from collections.abc import Hashable
from ctypes import Structure, c_uint8, c_uint16, c_uint32, c_uint64
from enum import IntEnum
from itertools import islice
from typing import Any

from wavedbg import isa
from wavedbg.checks import registers
from wavedbg.checks.check import ObservingCheck
from wavedbg.checks.log import SITE_BITS, Log, Sighting, sight
from wavedbg.debugger.findings import Finding
from wavedbg.isa import Arch, Instruction
from wavedbg.isa.instruction import VECTOR_MEMORY
from wavedbg.jit import U32, U64, View, counting, give_if, only_if, when
from wavedbg.target.observers import REGISTERS, Observer, apart

_DEPTH = 64  # the counters saturate, and the wave then waits by itself
_NO_WAIT = 255
_NEARBY = 8  # instructions
_WORDS = 2 * registers.WORDS


class _Queue(IntEnum):
    VECTOR = 0
    LDS = 1
    SCALAR = 2


_SPELLINGS = {
    Arch.GFX1100: ("s_waitcnt vmcnt({})", "s_waitcnt lgkmcnt({})", "s_waitcnt lgkmcnt({})"),
    Arch.GFX1201: ("s_wait_loadcnt {}", "s_wait_dscnt {}", "s_wait_kmcnt {}"),
}

# For each queue, the position of its six bits in `simm16`.
_WAITS: dict[str, dict[_Queue, int]] = {
    "s_waitcnt": {_Queue.VECTOR: 10, _Queue.LDS: 4, _Queue.SCALAR: 4},
    "s_waitcnt_vmcnt": {_Queue.VECTOR: 0},
    "s_waitcnt_lgkmcnt": {_Queue.LDS: 0, _Queue.SCALAR: 0},
    "s_wait_loadcnt": {_Queue.VECTOR: 0},
    "s_wait_dscnt": {_Queue.LDS: 0},
    "s_wait_kmcnt": {_Queue.SCALAR: 0},
    "s_wait_loadcnt_dscnt": {_Queue.VECTOR: 8, _Queue.LDS: 0},
    "s_wait_storecnt_dscnt": {_Queue.LDS: 0},
}


class _Load(Structure):
    _fields_ = (("first", c_uint16), ("count", c_uint16), ("site", c_uint32))


class _Ring(Structure):
    _fields_ = (("issued", c_uint32), ("landed", c_uint32), ("loads", _Load * _DEPTH))


class _Facts(Structure):
    _fields_ = (
        ("used", c_uint64 * _WORDS),
        ("load", _Load),
        ("queues", c_uint8),  # that it joins, as bits
        ("waits", c_uint8),  # likewise
        ("counts", c_uint8 * len(_Queue)),
    )


class _Own(Structure):
    _fields_ = (("rings", _Ring * len(_Queue)),)


class _Launch(Structure):
    _fields_ = (("log", Log),)


class _Loads(Observer):
    """Its cells are the set of registers in flight from memory, and then that from LDS."""

    Facts, Own, Launch, CELLS = _Facts, _Own, _Launch, _WORDS
    RESETS_ITSELF = True

    def wave_starts(self) -> None:
        for queue in _Queue:
            ring = self.wave.own.rings[queue]
            ring.landed = ring.issued
        self._unmark_all()

    def before(self) -> None:
        wave, early = self.wave, U64(0)
        for word in range(_WORDS):
            if (used := wave.facts.used[word]).known != 0:
                early |= used & wave.cells[word]
        for _ in wave.rarely(early != 0):
            self._report()

    def after(self) -> None:
        for _ in only_if(self.wave.facts.queues != 0):
            self._issue()
        for _ in only_if(self.wave.facts.waits != 0):
            self._wait()

    @apart
    def _issue(self) -> None:
        facts = self.wave.facts
        for queue in _Queue:
            with when(facts.queues.bit(queue)):
                ring = self.wave.own.rings[queue]
                load = ring.loads[ring.issued & (_DEPTH - 1)]
                load.first = facts.load.first + REGISTERS * (queue is _Queue.LDS)
                load.count = facts.load.count
                load.site = facts.load.site
                ring.issued += 1
                ring.landed += U32(ring.issued - ring.landed > _DEPTH)
                self._mark(load)

    @apart
    def _wait(self) -> None:
        wave, any_landed = self.wave, U32(0)
        for queue in _Queue:
            ring, count = wave.own.rings[queue], U32(wave.facts.counts[queue])
            landing = U32(ring.issued - ring.landed).saturating_sub(count)
            ring.landed += landing
            any_landed |= landing
        give_if(any_landed == 0)
        self._unmark_all()
        for queue in _Queue:
            ring = wave.own.rings[queue]
            with counting(ring.issued - ring.landed) as age:
                self._mark(_latest(ring, age))

    def _unmark_all(self) -> None:
        for word in range(_WORDS):
            self.wave.cells[word] = U64(0)

    def _mark(self, load: View) -> None:
        cells = self.wave.cells
        for word, bits in _words(load):
            cells[word] |= bits

    @apart
    def _report(self) -> None:
        wave = self.wave
        with counting(len(_Queue)) as queue:
            ring = wave.own.rings[queue]
            with counting(ring.issued - ring.landed) as age:
                load = _latest(ring, age)
                for word, bits in _words(load):
                    with when((early := bits & wave.facts.used[word]) != 0):
                        register = U64(word) * 64 + early.trailing_zeros()
                        sight(wave, 0, 0, register, queue, age, other=U64(load.site))


def _latest(ring: View, age: U32) -> View:
    load: View = ring.loads[ring.issued - 1 - age & (_DEPTH - 1)]
    return load


def _words(load: View) -> list[tuple[U32, U64]]:
    """A load's registers, which may straddle two words of a set."""
    first, ones = U32(load.first), (U64(1) << load.count) - 1
    following = ((first >> 6) + 1).min(_WORDS - 1)
    return [(first >> 6, ones << first), (following, ones >> 1 >> (63 - (first & 63)))]


class MissingWait(ObservingCheck):
    KINDS = ("missing-wait",)
    observer = _Loads

    def facts(self, instruction: Instruction, address: int) -> Structure:
        dispatch, facts = self.scene.dispatch, _Facts()
        effects = isa.reads, isa.writes
        used = registers.numbered(r for of in effects for r in of(instruction, dispatch.wave_size))
        in_order = used
        if queues := _queues(instruction, dispatch.arch):
            # Loads that keep their order may fill one register, to merge halves or overwrite it.
            filled = registers.of_roles(instruction, "dst")
            others = registers.of_roles(instruction, *(instruction.operands.keys() - {"dst"}))
            in_order = used.difference(filled).union(others)
            facts.queues = sum(1 << queue for queue in queues)
            facts.load = _Load(min(filled, default=0), len(filled), address // 4 % 2**SITE_BITS)
        counts = _counts(instruction, dispatch.arch)
        facts.waits = sum(1 << queue for queue in counts)
        facts.counts[:] = [counts.get(queue, _NO_WAIT) for queue in _Queue]
        sets = (in_order if queue in queues else used for queue in (_Queue.VECTOR, _Queue.LDS))
        facts.used[:] = [word for each in sets for word in registers.as_words(each)]
        return facts

    def fold(self, sighting: Sighting) -> Hashable:
        return self.line_of(sighting.other)

    def explain(self, sighting: Sighting) -> Finding:
        scene, arch = self.scene, self.scene.dispatch.arch
        _, queue, age, _ = sighting.details
        register = sighting.details[0] % REGISTERS
        address, load = map(scene.address_of_site, (sighting.site, sighting.other))
        user: Any = scene.instruction(address)
        is_read = not user or register in registers.numbered(isa.reads(user, scene.image.wave_size))
        wait = _SPELLINGS[arch][queue].format(0 if queue == _Queue.SCALAR else age)
        remedy = f"it needs {wait} first"
        if distance := self._distance_to_wait(address, _Queue(queue), age):
            late = "one instruction" if distance == 1 else f"{distance} instructions"
            remedy = f"the wait comes {late} too late"
        if queue == _Queue.SCALAR:
            remedy += f"\nscalar loads land in any order, so only {wait} covers it"
        loading = scene.instruction(load)
        if loading and loading.encoding == "FLAT":
            remedy += "\na flat load counts as one from memory and one from LDS: wait for both"
        noun = "shuffle" if loading and re.search("permute|swizzle", loading.name) else "load"
        message = (
            f"{registers.name(register)} is {'read' if is_read else 'written'} while the {noun} at"
            f" {scene.place(load)} is in flight; {remedy}"
        )
        note = scene.note(load, f"the {noun} starts here")
        return scene.finding("missing-wait", message, sighting, [note])

    def _distance_to_wait(self, address: int, queue: _Queue, age: int) -> int | None:
        arch, nearby = self.scene.dispatch.arch, islice(self.scene.following(address), _NEARBY)
        counts = (_counts(later, arch).get(queue, _NO_WAIT) for _, later in nearby)
        return next((distance for distance, count in enumerate(counts) if count <= age), None)


def _queues(instruction: Instruction, arch: Arch) -> list[_Queue]:
    """Those in which it takes a place, whether or not it fills a register."""
    name, returns = instruction.name, "dst" in instruction.operands
    if instruction.encoding == "SMEM" or name.startswith("s_sendmsg_rtn"):
        return [_Queue.SCALAR] * returns
    if instruction.encoding == "DS":
        return [_Queue.LDS]
    if instruction.encoding not in VECTOR_MEMORY:
        return []
    counts_as_load = returns or (arch is Arch.GFX1201 and name == "global_inv")
    return [_Queue.VECTOR] * counts_as_load + [_Queue.LDS] * (instruction.encoding == "FLAT")


def _counts(instruction: Instruction, arch: Arch) -> dict[_Queue, int]:
    """How many loads of each queue a wait leaves in flight, if it is sure of any."""
    name = instruction.name
    if name == "s_wait_idle" or (name == "s_waitcnt" and arch is Arch.GFX1201):
        return dict.fromkeys(_Queue, 0)
    bits = instruction.fields.get("simm16", 0)
    counts = {queue: bits >> position & 63 for queue, position in _WAITS.get(name, {}).items()}
    return {queue: n for queue, n in counts.items() if n == 0 or queue is not _Queue.SCALAR}
