"""Why and where the kernel is not running."""

from dataclasses import dataclass
from enum import StrEnum

from wavedbg.debugger.image import Site
from wavedbg.errors import Error
from wavedbg.program import Dim3
from wavedbg.text import format_dimensions, format_mask, printable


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
        lines = [] if self.site.source is None else [f"{self.site.line:<7} {self.site.source}"]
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

    def __str__(self) -> str:
        at = self.position
        heading = f"Fault ({self.kind}) in {at.site}, {at.identity}"
        return printable("\n".join([heading, *at.excerpt(with_instruction=True), self.message]))


class Reason(StrEnum):
    START = "start"
    BREAKPOINT = "breakpoint"
    STEP = "step"
    WAVE_ENDED = "wave-ended"
    INTERRUPT = "interrupt"
    FAULT = "fault"
    FINISHED = "finished"


@dataclass(frozen=True)
class Stop:
    reason: Reason
    position: Position | None  # None if no wave is running
    breakpoints: tuple[int, ...] = ()
    fault: Fault | None = None
    note: str = ""
    output: str = ""  # what the kernel has printed since the stop before

    def __str__(self) -> str:
        printed = [printable(self.output).removesuffix("\n")] if self.output else []
        return "\n".join([*printed, self.report])

    @property
    def report(self) -> str:
        if self.fault:
            return str(self.fault)
        lines = []
        if self.position:
            exact = self.reason in (Reason.STEP, Reason.WAVE_ENDED, Reason.INTERRUPT)
            lines.append(f"{self._heading()} {self.position.site}, {self.position.identity}")
            lines += self.position.excerpt(with_instruction=exact)
        if self.note:
            lines.insert(len(lines) if self.reason is Reason.BREAKPOINT else 0, self.note)
        return printable("\n".join(lines))

    def _heading(self) -> str:
        if self.reason is Reason.BREAKPOINT:
            return f"Breakpoint {', '.join(map(str, self.breakpoints))},"
        headings = {Reason.START: "Stopped at the start of", Reason.INTERRUPT: "Interrupted in"}
        return headings.get(self.reason, "In")
