"""Findings as places in time, at which `continue` stops in either direction."""

from collections.abc import Callable, Sequence

from wavedbg.debugger.findings import Finding
from wavedbg.target import History


class Marks:
    """`survey` runs the checks over the whole timeline, so any edit makes their findings stale."""

    def __init__(self, history: History, survey: Callable[[], Sequence[Finding]]) -> None:
        self._history, self._survey = history, survey
        self._findings: Sequence[Finding] | None = None
        self._edits: Sequence[object] = ()

    def forget(self) -> None:
        self._findings = None

    def all(self) -> Sequence[Finding]:
        edits = self._history.edits
        if self._findings is None or list(map(id, edits)) != list(map(id, self._edits)):
            with self._history.excursion():
                self._findings = sorted(self._survey(), key=lambda finding: finding.moment)
            self._edits = tuple(self._history.edits)
        return self._findings

    def next(self, shown: Finding | None, *, backward: bool) -> Finding | None:
        """After the one that is being shown, or else from the present moment."""
        findings, now = list(self.all()), self._history.now
        ordered = findings[::-1] if backward else findings
        if shown in ordered:
            return next(iter(ordered[ordered.index(shown) + 1 :]), None)
        return next((f for f in ordered if (f.moment < now if backward else f.moment >= now)), None)
