"""Why and where the kernel is not running."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from wavedbg.debugger.code.image import AtSite, Site
from wavedbg.debugger.findings import Finding
from wavedbg.errors import Error
from wavedbg.program import Dim3
from wavedbg.target import Access
from wavedbg.text import format_dimensions, format_mask, format_ranges, printable


@dataclass(frozen=True)
class Position:
    """A wave at an instruction."""

    site: Site
    instruction: str | None  # None if the program counter is outside memory
    label: str  # of the instruction's address
    workgroup: Dim3
    wave: int
    wave_size: int
    exec: int

    @property
    def identity(self) -> str:
        group, mask = format_dimensions(self.workgroup), format_mask(self.exec, self.wave_size)
        return f"workgroup {group}, wave {self.wave}, EXEC {mask}"

    def excerpt(self, *, with_instruction: bool) -> list[str]:
        """The source line, and the instruction if it is wanted or is all that there is."""
        lines = self.site.excerpt()
        if self.instruction and (with_instruction or not lines):
            lines.append(f"=> {self.label}:  {self.instruction}")
        return lines


class Fault(Error):
    """The kernel did something that a GPU does not allow. `str` gives the whole report."""

    def __init__(
        self,
        kind: str,
        cause: str,
        position: Position,
        lanes: tuple[int, ...] = (),
        argument: str | None = None,
    ) -> None:
        super().__init__(kind, cause, position, lanes, argument)
        self.kind = kind
        self.message = cause
        self.position = position
        self.lanes = lanes
        self.argument = argument  # the one that the first lane at fault missed, if any
        self.file = position.site.file
        self.line = position.site.line
        self.instruction = position.instruction
        self.workgroup = position.workgroup
        self.wave = position.wave

    @property
    def is_of_access(self) -> bool:
        """Whether it has a bad address."""
        return self.kind in ("out-of-bounds", "misaligned", "read-only")

    def __str__(self) -> str:
        at = self.position
        heading = f"Fault ({self.kind}) in {at.site}, {at.identity}"
        return printable("\n".join([heading, *at.excerpt(with_instruction=True), self.message]))


class Reason(StrEnum):
    START = "start"
    BREAKPOINT = "breakpoint"
    WATCHPOINT = "watchpoint"
    STEP = "step"
    WAVE_ENDED = "wave-ended"
    HISTORY_START = "history-start"
    INTERRUPT = "interrupt"
    DEBUGTRAP = "debugtrap"
    FINDING = "finding"
    FAULT = "fault"
    FINISHED = "finished"


_HEADINGS = {
    Reason.START: "Stopped at the start of",
    Reason.INTERRUPT: "Interrupted in",
    Reason.DEBUGTRAP: "Debug trap in",
}
_VERBS = {Access.READ: "read", Access.WRITE: "written", Access.ATOMIC: "updated atomically"}
_MOST_RANGES = 8


@dataclass(frozen=True)
class Change(AtSite):
    """One instruction's use of something watched. `old` and `new` are in the order of the run."""

    watchpoint: int
    expression: str  # narrowed to the element that was used, if an array is watched
    access: Access
    old: Any
    new: Any
    wave: int
    lane: int | None  # None for a scalar instruction
    lanes: tuple[int, ...]  # all that did so at once
    site: Site  # of the instruction
    texts: tuple[str, str] = field(repr=False)  # of `old` and `new`
    work_item: str = field(repr=False)

    def lines(self, *, backward: bool) -> Iterator[str]:
        old, new = self.texts
        yield f"Watchpoint {self.watchpoint}: {self.expression}"
        yield from (
            [f"Value = {new}"] if old == new else [f"Old value = {old}", f"New value = {new}"]
        )
        verb = (
            f"About to be {_VERBS[self.access]}" if backward else _VERBS[self.access].capitalize()
        )
        who = "" if self.lane is None else f"lane {self.lane} (work-item {self.work_item}) of "
        yield f"{verb} by {who}wave {self.wave} in {self.site}"
        if len(self.lanes) > 1:
            yield f"In all, the instruction does so in {format_ranges('lane', self.lanes)}."


@dataclass(frozen=True)
class Stop:
    reason: Reason
    position: Position | None  # None if no wave is running
    breakpoints: tuple[int, ...] = ()  # the numbers of those that stopped it, watchpoints included
    fault: Fault | None = None
    finding: Finding | None = None
    changes: tuple[Change, ...] = ()
    # The waves that hit each breakpoint while another was being stepped, and did not stop.
    passed: Mapping[int, tuple[int, ...]] = field(default_factory=dict)
    returned: Any = None  # after `finish`, the function's result in the focused lane, if known
    output: str = ""  # what the kernel has printed since the stop before
    note: str = ""  # goes before the place
    remarks: tuple[str, ...] = ()  # go after it
    was_interrupted: bool = False  # even if that came too late to be the reason
    backward: bool = False
    by_instruction: bool = False
    temporary: bool = False
    commands: tuple[tuple[str, ...], ...] = ()  # of each of `breakpoints`

    def __str__(self) -> str:
        return "\n".join(filter(None, (self.printed, self.report)))

    @property
    def printed(self) -> str:
        return printable(self.output).removesuffix("\n")

    @property
    def report(self) -> str:
        lines = [*self._meanwhile(), *filter(None, [self.note])]
        for change in self.changes:
            lines += change.lines(backward=self.backward)
            if self.position and change.site.line != self.position.site.line:
                lines += change.site.excerpt()
        if self.fault and self.reason is Reason.FAULT:
            lines.append(str(self.fault))
        elif self.finding:
            lines.append(self.finding.report)
        elif at := self.position:
            exact = self.by_instruction or self.reason is Reason.INTERRUPT
            lines.append(f"{self._heading()} {at.site}, {at.identity}")
            lines += at.excerpt(with_instruction=exact)
        return printable("\n".join([*lines, *self.remarks]))

    def _heading(self) -> str:
        if self.reason is Reason.BREAKPOINT:
            watches = {change.watchpoint for change in self.changes}
            numbers = ", ".join(str(n) for n in self.breakpoints if n not in watches)
            return f"{'Temporary breakpoint' if self.temporary else 'Breakpoint'} {numbers},"
        return _HEADINGS.get(self.reason, "In")

    def _meanwhile(self) -> Iterator[str]:
        hits = [
            f"{format_ranges('wave', sorted(set(waves)), _MOST_RANGES)} hit breakpoint {number}"
            + (f" ({len(waves)} times in all)" if len(set(waves)) < len(waves) else "")
            for number, waves in self.passed.items()
        ]
        if hits:
            yield f"Meanwhile, {'; '.join(hits)}."
