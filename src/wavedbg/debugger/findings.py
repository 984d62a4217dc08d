"""What a check has to say, and how that reads."""

from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from wavedbg.debugger.code.image import AtSite, Site
from wavedbg.debugger.code.listing import place_name
from wavedbg.program.toolchain import Language, language_of
from wavedbg.text import format_dimensions, format_ranges, printable

if TYPE_CHECKING:
    from wavedbg.debugger.stops import Fault, Position


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"  # the hardware would carry on, and the results may be right


@dataclass(frozen=True)
class Note(AtSite):
    """Another place that has a part in a finding."""

    message: str
    site: Site
    label: str  # the function and offset
    instruction: str | None

    @property
    def place(self) -> str:
        return place_name(self.file, self.line) if self.file and self.line else self.label

    def at_site(self, site: Site) -> Self:
        """With the line that a backtrace gives, which for library code is the caller's."""
        return replace(self, site=site)

    def excerpt(self, *, with_instruction: bool = False) -> list[str]:
        lines = [] if self.site.source is None else [f"{self.line:>6} | {self.site.source}"]
        is_in_source = language_of(Path(self.file or "")) is Language.ASSEMBLY
        if self.instruction and (not lines or (with_instruction and not is_in_source)):
            lines.append(f"{'=>':>6} | {self.instruction}")
        return lines

    def describe(self) -> dict[str, Any]:
        return {
            "message": self.message,
            "file": self.file,
            "line": self.line,
            "function": self.site.function,
            "pc": self.site.address,
            "label": self.label,
            "instruction": self.instruction,
        }


@dataclass(frozen=True, repr=False)
class Finding:
    """The first time that something went wrong in one place. `str` gives the whole report."""

    kind: str
    severity: Severity
    at: Note
    position: "Position"
    lanes: tuple[int, ...]
    moment: int  # for `Session.go_to`
    count: int = 1  # of executions by a wave; for `nan`, of elements
    notes: tuple[Note, ...] = ()
    fatal: bool = False  # the kernel did not run to its end
    fault: "Fault | None" = None  # if that is why
    in_twin: bool = False  # found again in an instrumented shader, to which `moment` belongs

    @property
    def message(self) -> str:
        return self.at.message

    @property
    def file(self) -> str | None:
        return self.at.file

    @property
    def line(self) -> int | None:
        return self.at.line

    @property
    def workgroup(self) -> tuple[int, int, int]:
        return self.position.workgroup

    @property
    def wave(self) -> int:
        return self.position.wave

    @property
    def report(self) -> str:
        summary, *details = self.message.split("\n")
        lines = [f"{self.at.place}: {self.severity}: {summary} [{self.kind}]"]
        lines += self.at.excerpt(with_instruction=self.kind == "missing-wait")
        lines += [f"  {line.strip()}" for line in (*details, self._who())]
        for note in self.notes:
            lines += [f"{note.place}: note: {note.message}", *note.excerpt()]
        return printable("\n".join(lines))

    def describe(self) -> dict[str, Any]:
        """What `wavedbg check --json` prints for it."""
        return {
            "kind": self.kind,
            "severity": str(self.severity),
            **self.at.describe(),
            "workgroup": self.workgroup,
            "wave": self.wave,
            "lanes": self.lanes,
            "count": self.count,
            "moment": self.moment,
            "fatal": self.fatal,
            "notes": [note.describe() for note in self.notes],
        }

    def __str__(self) -> str:
        return self.report

    def __repr__(self) -> str:
        return printable(f"<Finding {self.kind} at {self.at.place}: {self.message}>")

    def _who(self) -> str:
        parts = [self.at.site.function, f"workgroup {format_dimensions(self.workgroup)}"]
        parts += [f"wave {self.wave}", format_ranges("lane", self.lanes) if self.lanes else None]
        unit = "elements" if self.kind == "nan" else "times"
        repeats = f"; {self.count:,} {unit} in all" if self.count > 1 else ""
        return f"in {', '.join(filter(None, parts))}{repeats}"
