"""One aligned window of code: its decoded records, its breakpoints and its region."""

import contextlib
import ctypes
import functools
import threading
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from wavedbg import cache
from wavedbg.jit import native
from wavedbg.softgpu.runtime import patterns
from wavedbg.softgpu.runtime.state import WINDOW_BYTES, Record, Region, Window
from wavedbg.softgpu.tiers import fetch, handlers
from wavedbg.softgpu.tiers.fetch import LONGEST_INSTRUCTION, Fetched, Rules
from wavedbg.softgpu.tiers.observed import Subscription
from wavedbg.softgpu.tiers.regions import Plan, trace_region
from wavedbg.softgpu.vocabulary.meaning import UnsupportedError

MANY_REDONE = 1000  # a region that has given up this often is compiled again, to be careful


class _Notes(NamedTuple):
    """What is cached beside a region's code."""

    key: str
    careful: bool
    entries: list[int]
    covered: list[int]  # the addresses of all its instructions
    leaders: list[int]  # those that it was asked for, even if they could not be compiled


@dataclass
class _Warmth:
    heat: int = 0


@functools.lru_cache(maxsize=4096)
def _warmth(identity: str) -> _Warmth:
    """Heat outlives a dispatch, so that a small kernel launched often gets compiled too."""
    return _Warmth()


@functools.lru_cache(maxsize=4096)
def _region_at(code: int, mode: int, entries: tuple[int, ...]) -> Region:
    region = Region(code, mode)
    for address in entries:
        region.entries[address % WINDOW_BYTES // 4] = True
    return region


class CodeWindow:
    def __init__(
        self, start: int, code: bytes, rules: Rules, subscription: Subscription | None = None
    ) -> None:
        """`code` is a copy that runs on past the window, for an instruction that straddles it."""
        self.start = start
        self.code = code
        self._leaders: set[int] = set()  # where blocks start
        self._reached: set[int] = set()  # where control is known to come without an indirect jump
        self._rules = rules
        self._subscription = subscription
        observers = subscription.identity if subscription else ""
        self._identity = cache.digest(code, f"{start} {rules} {observers}")
        self._breakpoints: frozenset[int] = frozenset()
        self._region: _Notes | None = None
        self._lock = threading.Lock()  # keeps the region in step with the breakpoints
        self._in_use: list[ctypes.Structure] = []  # by native code, perhaps even once replaced
        self.table = Window(start=start, heat=_warmth(self._identity).heat)

    def __contains__(self, address: int) -> bool:
        return 0 <= address - self.start < min(WINDOW_BYTES, len(self.code))

    def lead_to(self, address: int, *, starts_block: bool) -> None:
        """An instruction that has been decoded may go on there."""
        self._reached.add(address)
        if starts_block:
            self._leaders.add(address)

    def enter_at(self, address: int) -> None:
        """A wave is there, which starts a block if it comes unforeseen."""
        if address not in self._reached and not (self._region and address in self._region.covered):
            self._leaders.add(address)

    def is_decoded(self, address: int) -> bool:
        return bool(self.table.records[self._word(address)])

    def decode(self, address: int) -> Fetched:
        code = self._bytes_at(address)
        fetched = fetch.fetch(code, self._rules)
        record: ctypes.Structure
        if subscription := self._subscription:
            plain = fetch.record(code, self._rules, subscription.audience_of(fetched.instruction))
            record = subscription.record(plain, fetched.instruction, address)
        else:
            record = fetch.record(code, self._rules)
        self._in_use.append(record)
        self.table.records[self._word(address)] = ctypes.addressof(record)
        return fetched

    def set_breakpoints(self, conditions: Mapping[int, int]) -> None:
        mine = self._fill(self.table.breakpoints, conditions)
        with self._lock:
            if mine != self._breakpoints:
                self._breakpoints, self._region, self.table.region = mine, None, 0

    def set_stops(self, conditions: Mapping[int, int]) -> None:
        """Regions need not know of these, since the wave that they apply to never enters one."""
        self._fill(self.table.stops, conditions)

    def recall_region(self, mode: int) -> bool:
        """Use the region that an earlier run compiled, if there is one."""
        if compiled := native.find(self._region_key(mode, self._breakpoints)):
            self._install(mode, compiled)
        return compiled is not None

    def compile_region(self, mode: int) -> bool:
        """False if it would be no better than the last. The window may be in use."""
        breakpoints = self._breakpoints  # after Ctrl-C, the user may change them meanwhile
        key = self._region_key(mode, breakpoints)
        if self._region is None or self._region.key != key:
            self.recall_region(mode)
        leaders, careful = set(self._leaders), self.table.redone > MANY_REDONE
        if (last := self._region) is not None and last.key == key:
            careful |= last.careful
            if leaders <= set(last.leaders) and careful == last.careful:
                return False
            leaders.update(last.leaders)
        plan = self._plan(leaders, breakpoints, mode, careful)
        addresses = map(sorted, (plan.entries, plan.instructions, leaders.union(plan.entries)))
        notes = [key, careful, *addresses]
        self._install(mode, native.install(key, trace_region(plan), notes))
        return True

    def remember_heat(self) -> None:
        _warmth(self._identity).heat = self.table.heat

    def _plan(
        self, leaders: Collection[int], breakpoints: Collection[int], mode: int, careful: bool
    ) -> Plan:
        rules = self._rules
        instructions, facts = {}, {}
        entries, pending = {*leaders, *breakpoints}, list(leaders)
        while pending:
            address = pending.pop()
            if address in self and address not in instructions:
                # The region ends where the handlers would refuse.
                with contextlib.suppress(UnsupportedError):
                    fetched = fetch.fetch(self._bytes_at(address), rules)
                    handlers.vet(fetched.lowered.forms, rules.arch, rules.wave_size)
                    instructions[address] = fetched.lowered, fetched.instruction.size
                    if self._subscription:
                        facts[address] = self._subscription.facts(fetched.instruction, address)
                    for successor, starts_block in fetched.successors(address):
                        pending.append(successor)
                        entries.update([successor] if starts_block else [])
        entries &= instructions.keys()
        audience = self._subscription.audience if self._subscription else None
        layout = instructions, entries, breakpoints, careful
        records = ((at, self.table.records[self._word(at)]) for at in instructions)
        usual = {at: patterns.usual(Record.from_address(to).profile) for at, to in records if to}
        return Plan(rules.arch, rules.wave_size, mode, *layout, usual, audience, facts)

    def _install(self, mode: int, compiled: native.Native) -> None:
        notes = _Notes(*compiled.notes)
        region = _region_at(compiled.address, mode, tuple(notes.entries))
        with self._lock:
            if notes.key == self._region_key(mode, self._breakpoints):
                self._in_use.append(region)
                self._region, self.table.region = notes, ctypes.addressof(region)

    def _region_key(self, mode: int, breakpoints: Collection[int]) -> str:
        return f"region {self._identity} {mode} {sorted(breakpoints)}"

    def _fill(self, table: "ctypes.Array[Any]", values: Mapping[int, int]) -> frozenset[int]:
        """Set a table that has an entry for each word, and say which addresses were ours."""
        mine = frozenset(address for address in values if address in self and address % 4 == 0)
        ctypes.memset(table, 0, ctypes.sizeof(table))
        for address in mine:
            table[self._word(address)] = values[address]
        return mine

    def _bytes_at(self, address: int) -> bytes:
        offset = address - self.start
        return self.code[offset : offset + LONGEST_INSTRUCTION]

    def _word(self, address: int) -> int:
        return (address - self.start) // 4
