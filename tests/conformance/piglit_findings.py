"""Run a passing piglit case under every check, and judge it by the list of known bugs."""

import tomllib
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from tests.conformance.piglit_runs import PASSED, WRONG, Verdict, mismatch, prepare, program

ASKS_FOR_NAN, BUG = "passed, with the NaN or infinity that it asks for", "passed, with a listed bug"


class Bug(NamedTuple):
    kind: str
    reason: str
    symptom: str
    cases: list[str]  # patterns for `file: case`

    def explains(self, suite, case, finding):
        listed = any(fnmatch(f"{suite.name}: {case.name}", pattern) for pattern in self.cases)
        return listed and finding.kind == self.kind and self.symptom in finding.message


_LISTED = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
BUGS = [Bug(**entry) for entry in _LISTED["bug"]]


def findings_of(suite, case, configuration):
    """And how the outputs differ from those that the case expects, if they do."""
    launch, values = prepare(program(suite, configuration)[case.kernel], case)
    return launch.check(), mismatch(case, values)


def audit(suite, case, configuration):
    findings, difference = findings_of(suite, case, configuration)
    asks_for_nan = any(output.may_not_be_finite for output in case.arguments("arg_out"))
    unasked = [each for each in findings if not (each.kind == "nan" and asks_for_nan)]
    for finding in unasked:
        if not any(bug.explains(suite, case, finding) for bug in BUGS):
            return Verdict(WRONG, finding.report)
    if difference and not unasked:
        return Verdict(WRONG, f"under the checks, {difference}")
    return Verdict(BUG if unasked else ASKS_FOR_NAN if findings else PASSED)
