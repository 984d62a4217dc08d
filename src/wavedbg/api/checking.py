"""Checks on a session. They are imported only now, for a quick start."""

from collections.abc import Sequence
from typing import TextIO

from wavedbg.api.session import Session
from wavedbg.checks.selection import Selection
from wavedbg.debugger.findings import Finding
from wavedbg.program import PreparedLaunch
from wavedbg.target import Execution
from wavedbg.text import printable


class CheckInterrupted(KeyboardInterrupt):
    def __init__(self, report: str, findings: Sequence[Finding]) -> None:
        super().__init__(report)
        self.findings = list(findings)  # up to there


def check_to_the_end(
    session: Session,
    launch: PreparedLaunch,
    execution: Execution,
    selection: Selection,
    output: TextIO | None,
) -> list[Finding]:
    from wavedbg.checks.survey import Survey

    survey = Survey(launch, execution, selection)
    findings = survey.findings()
    stop = session.resume() if survey.has_faulted else session.go_to(session.moment)
    print(printable(stop.output), end="", file=output)
    if survey.was_interrupted:
        raise CheckInterrupted(f"Interrupted. {stop.report}", findings)
    return [*findings, survey.finding_of(stop.fault)] if stop.fault else findings


def stop_at_findings(
    session: Session, launch: PreparedLaunch, execution: Execution, selection: Selection
) -> None:
    from wavedbg.checks.survey import Survey

    survey = Survey(launch, execution, selection)

    def all_findings() -> list[Finding]:
        findings = survey.findings()
        if survey.was_interrupted:  # those of half a run must not be kept as those of the whole
            raise KeyboardInterrupt
        return findings

    session._heed(all_findings)
