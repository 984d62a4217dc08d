"""What the checks find in a program, whose kernels may each be launched hundreds of times."""

import itertools
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator

from wavedbg.api import Finding
from wavedbg.debugger.dispatches import Record
from wavedbg.hosts.settings import Settings
from wavedbg.text import format_count


class Findings:
    """A finding is told once for each kernel and place."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._places: dict[tuple[str, str, str, bool], Finding] = {}
        self._checked = self._flawed = 0

    def __bool__(self) -> bool:
        return bool(self._places)

    def add(self, record: Record, findings: Iterable[Finding]) -> list[Finding]:
        """Those of a dispatch that are new."""
        keyed = {(record.kernel, each.kind, each.at.place, each.fatal): each for each in findings}
        self._checked += 1
        self._flawed += bool(keyed)
        new = {place: each for place, each in keyed.items() if place not in self._places}
        self._places |= new
        return list(new.values())

    def reports(self, record: Record, findings: Iterable[Finding]) -> Iterator[str]:
        for finding in findings:
            options = self._options(record, finding)
            yield f"[In {record}]\n{finding.report}\n  To debug: wavedbg exec {options} -- ..."

    def _options(self, record: Record, finding: Finding) -> str:
        settings, opt, way = self._settings, self._settings.opt, f"-ex 'goto {finding.moment}'"
        if finding.in_twin:  # whose moments are not those of the program's own pipeline
            chosen = [
                (f"--{key}", each) for key, given in settings.selection.items() for each in given
            ]
            opt, way = 0, shlex.join(["--check", *itertools.chain(*chosen), "-ex", "continue"])
        build = f"--arch {settings.arch} -O {opt}" + " --first-config" * settings.first_config
        return f"{build} --dispatch {record.number} {way}"

    def tally(self) -> str:
        counts = Counter(str(finding.severity) for finding in self._places.values())
        found = " and ".join(format_count(counts[name], name) for name in sorted(counts))
        dispatches = "dispatch" if self._checked == 1 else "dispatches"
        return f"{found}, in {self._flawed} of the {self._checked} {dispatches} checked."
