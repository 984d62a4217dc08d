"""Findings as places in time, at which `continue` stops in either direction."""

from collections.abc import Callable, Sequence

from wavedbg.debugger.findings import Finding
from wavedbg.target import History

# A run may never end, so it is checked only so far at first, and anew whenever it gets there.
_FIRST_HORIZON, _GROWTH = 2**24, 8


class Marks:
    """`survey` runs the checks from the start, so any edit makes their findings stale."""

    def __init__(self, history: History, survey: Callable[[], Sequence[Finding]]) -> None:
        self.horizon: int | None = None  # how far the run has been checked, if not to its end
        self._history, self._survey = history, survey
        self._findings: Sequence[Finding] = ()
        self._edits: Sequence[object] | None = None

    def forget(self) -> None:
        self._edits = None

    def all(self) -> Sequence[Finding]:
        if self._is_stale or self.horizon is not None:
            self._check(None)
        return self._findings

    def look_ahead(self) -> Finding | None:
        """Check past the present. Gives the first finding that was passed before it could show."""
        now, was_stale = self._history.now, self._is_stale
        if not was_stale and (self.horizon is None or now < self.horizon):
            return None
        known = {(each.kind, each.moment) for each in self._findings}
        self._check(max(_FIRST_HORIZON, _GROWTH * now))
        passed = (each for each in self._findings if each.moment < now)
        missed = (each for each in passed if (each.kind, each.moment) not in known)
        return None if was_stale else next(missed, None)

    def next(self, shown: Finding | None, *, backward: bool) -> Finding | None:
        """After the one that is being shown, or else from the present moment."""
        findings, now = list(self._findings), self._history.now
        ordered = findings[::-1] if backward else findings
        # A longer check gives the same finding with another count.
        if same := [f for f in ordered if f == shown] or [f for f in ordered if _alike(f, shown)]:
            return next(iter(ordered[ordered.index(same[-1]) + 1 :]), None)
        return next((f for f in ordered if (f.moment < now if backward else f.moment >= now)), None)

    @property
    def _is_stale(self) -> bool:
        edits = self._history.edits
        return self._edits is None or list(map(id, edits)) != list(map(id, self._edits))

    def _check(self, horizon: int | None) -> None:
        history = self._history
        with history.excursion(), history.surveys_ending_at(horizon):
            findings = sorted(self._survey(), key=lambda finding: finding.moment)
            self.horizon = horizon if horizon is not None and history.now >= horizon else None
        # Until the end, a NaN in an output may yet be overwritten.
        self._findings = [f for f in findings if self.horizon is None or f.kind != "nan"]
        self._edits = tuple(history.edits)


def _alike(finding: Finding, other: Finding | None) -> bool:
    return other is not None and (finding.kind, finding.moment) == (other.kind, other.moment)
