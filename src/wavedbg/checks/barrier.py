"""`barrier`: some lanes or waves miss a barrier, or waves meet at different ones.

The hardware counts waves and nothing else, so it carries on in each of these cases.
"""

from collections.abc import Hashable
from ctypes import Structure
from dataclasses import replace
from enum import IntEnum, auto

from wavedbg.checks import calls
from wavedbg.checks.check import ObservingCheck
from wavedbg.checks.log import Log, Sighting, key_of, sight, sight_at, site_of, words
from wavedbg.debugger.findings import Finding, Note, Severity
from wavedbg.debugger.workitems import lanes_in
from wavedbg.isa import Instruction
from wavedbg.jit import U64, first_of, only_if, when
from wavedbg.program.flow import closure
from wavedbg.target.observers import Observer, apart
from wavedbg.text import format_ranges

_PATH = 0  # a cell: the sum of the return addresses on the wave's stack
_ABORT = 2  # the id of `__builtin_trap`


class _Cause(IntEnum):
    SOME_LANES = auto()
    SOME_WAVES = auto()
    DIFFERENT = auto()


class _Facts(Structure):
    _fields_ = words("ends", "returns", "return_address", "aborts")


class _Own(Structure):
    _fields_ = words("signals", "lanes")


class _Group(Structure):
    _fields_ = (
        *words("signals", "pc", "path", "wave", "moment"),  # of the first at the latest barrier
        *words("has_parted"),  # after which its barriers are paired wrongly, and say nothing new
        *words("ended", "ended_wave", "ended_signals"),  # of the first to end
    )


class _Launch(Structure):
    _fields_ = (("log", Log),)


class _Meetings(Observer):
    Facts, Own, Group, Launch, CELLS = _Facts, _Own, _Group, _Launch, 1

    def wave_starts(self) -> None:
        self.wave.own.lanes = self.wave.exec

    def before(self) -> None:
        for _ in only_if(self.wave.facts.ends != 0):
            self._end()

    def after(self) -> None:
        wave = self.wave
        for _ in only_if(wave.facts.return_address != 0):
            wave.cells[_PATH] += wave.facts.return_address
        for _ in only_if(wave.facts.returns != 0):
            wave.cells[_PATH] -= U64.join(*map(wave.scalar, calls.RETURN_ADDRESS))

    def signal(self) -> None:
        for _ in only_if(self.wave.facts.aborts == 0):
            self._arrive()

    @apart
    def _arrive(self) -> None:
        wave, own, group = self.wave, self.wave.own, self.wave.group
        own.signals += 1
        with when((missing := own.lanes & ~wave.exec) != 0):
            sight(wave, _Cause.SOME_LANES, wave.exec, missing)
        with first_of() as case:
            with case(own.signals > group.signals):
                group.signals, group.pc, group.path = own.signals, wave.pc, wave.cells[_PATH]
                group.wave, group.moment = wave.id, wave.moment
                is_missed = (group.ended != 0) & (group.ended_signals < own.signals)
                with when(is_missed & (group.has_parted == 0)):
                    sight(wave, _Cause.SOME_WAVES, 0, group.ended_wave)
            with when((group.pc != wave.pc) | (group.path != wave.cells[_PATH])):
                first, group.has_parted = (group.wave, group.moment), True
                sight(wave, _Cause.DIFFERENT, 0, *first, other=site_of(group.pc))

    @apart
    def _end(self) -> None:
        wave, own, group = self.wave, self.wave.own, self.wave.group
        with when(group.ended == 0):
            group.ended, group.ended_wave, group.ended_signals = True, wave.id, own.signals
            with when((own.signals < group.signals) & (group.has_parted == 0)):
                key = key_of(_Cause.SOME_WAVES, site_of(group.pc))
                sight_at(wave, key, group.moment, group.wave, U64(0), wave.id)


class Barrier(ObservingCheck):
    KINDS = ("barrier",)
    observer = _Meetings

    def facts(self, instruction: Instruction, address: int) -> Structure:
        return _Facts(
            ends=instruction.name == "s_endpgm",
            returns=calls.is_return(instruction),
            return_address=(address + instruction.size) * calls.is_call(instruction),
            aborts=instruction.name.startswith("s_barrier") and self._leads_to_trap(address),
        )

    def fold(self, sighting: Sighting) -> Hashable:
        return sighting.cause, frozenset(map(self.line_of, (sighting.site, sighting.other)))

    def explain(self, sighting: Sighting) -> Finding | None:
        scene = self.scene
        notes: list[Note] = []
        if sighting.cause == _Cause.SOME_LANES:
            missing = format_ranges("lane", lanes_in(sighting.details[0]))
            message = f"wave {sighting.wave} reaches this barrier without its {missing}"
        elif sighting.cause == _Cause.SOME_WAVES:
            message = (
                f"wave {sighting.wave} reaches this barrier, but wave {sighting.details[0]}"
                " ends without doing so"
            )
        elif meeting := self._explain_meeting(sighting):
            message, notes = meeting
        else:
            return None
        return scene.finding("barrier", message, sighting, notes, Severity.WARNING)

    def _leads_to_trap(self, address: int) -> bool:
        """The lanes that fail a Triton assertion pass such a barrier, and the trap says it all."""
        image = self.scene.image
        if (function := image.function_at(address)) is None:
            return False
        graph = image.code.flow.graph(function)

        def surely_next(address: int) -> list[int]:
            return onward if len(onward := graph.successors(address)) == 1 else []

        ahead = map(graph.in_wave32.get, closure([address - image.base], surely_next))
        return any(map(_is_abort, filter(None, ahead)))

    def _explain_meeting(self, sighting: Sighting) -> tuple[str, list[Note]] | None:
        """None if the two are the compiler's copies of one barrier."""
        scene = self.scene
        first_wave, first_moment, *_ = sighting.details
        scene.visit_moment(first_moment, first_wave)
        theirs = scene.backtrace()
        scene.visit_moment(sighting.moment, sighting.wave)
        # A barrier in a function is told apart by the calls that lead to it.
        pairs = list(zip(reversed(scene.backtrace()), reversed(theirs), strict=False))
        differing = (pair for pair in pairs if pair[0].site.line != pair[1].site.line)
        mine, other = next(differing, pairs[-1])
        if mine.site.line and mine.site.line == other.site.line:
            return None
        here, there = (scene.note(frame.address).at_site(frame.site) for frame in (mine, other))
        notes = [replace(there, message=f"wave {first_wave} waits here")]
        if mine is not pairs[-1][0]:
            notes.insert(0, replace(here, message=f"wave {sighting.wave} waits here"))
        message = (
            f"waves meet at different barriers: wave {sighting.wave} waits at {here.place}"
            f" while wave {first_wave} waits at {there.place}"
        )
        if (fork := self._fork(mine.address, other.address)) is not None:
            notes.append(scene.note(fork, "they parted here"))
            message += f"; they parted at {scene.place(fork)}"
        return message, notes

    def _fork(self, first: int, second: int) -> int | None:
        """The last test before both that can lead to either without meeting the other."""
        image = self.scene.image
        function = image.function_at(first)
        if function is None or function is not image.function_at(second):
            return None
        graph, ends = image.code.flow.graph(function), (first - image.base, second - image.base)

        def onward(address: int) -> list[int]:
            return [] if address in ends else graph.successors(address)

        branches = (a for a in graph.mnemonics if a < min(ends) and len(graph.successors(a)) > 1)
        for address in sorted(branches, reverse=True):
            if closure([address], onward).issuperset(ends):
                # A branch has whatever line came last, and its comparison has the right one.
                tests = (at for at, name in graph.mnemonics.items() if "_cmp" in name)
                return max((at for at in tests if at < address), default=address) + image.base
        return None


def _is_abort(instruction: Instruction) -> bool:
    return instruction.name == "s_trap" and instruction.fields["simm16"] == _ABORT
