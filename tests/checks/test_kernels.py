"""Each small faulty kernel is caught on its lines, and its correct twin is silent."""

import re

import pytest

from tests.checks.cases import CASES, EVERY_BUILD, USUAL

# One of each check, and of each way in which the tiers differ for an observer.
HOT = (
    *("refill", "locked", "times_zero", "across_rows", "uneven_loop", "counts_its_tries"),
    *("prefetched_for_the_next_iteration", "half_of_a_register"),
)


def each(builds_for):
    """Every case in every build. All but `builds_for(case)` are long."""
    return [
        pytest.param(
            case,
            build,
            id=f"{case}-{build}",
            marks=[] if build in builds_for(case) else [pytest.mark.long],
        )
        for build in EVERY_BUILD
        for case in CASES
        if case.applies_to(build)
    ]


def usual_builds(case):
    """Or, on each target, the first that will do."""
    possible = [build for build in [*USUAL, *EVERY_BUILD] if case.applies_to(build)]
    return {build.arch: build for build in reversed(possible)}.values()


def described(finding):
    """A hang lasts for ever, and the tiers may notice it at different moments."""
    return finding.describe() | ({"moment": None} if finding.kind == "hang" else {})


def assert_as_said(case, build, **options):
    assert [finding.report for finding in case.check(build, fixed=True, **options)] == []
    if not case.is_faulty_in(build):
        return
    findings = case.check(build, fixed=False, **options)
    reports = "\n".join(finding.report for finding in findings)
    own = [finding for finding in findings if finding.kind == case.kind]
    assert any(re.search(case.finds, finding.report) for finding in own), reports
    shown = [{note.line for note in (finding.at, *finding.notes)} for finding in own]
    assert case.marked <= set().union(*shown), reports


@pytest.mark.parametrize(("case", "build"), each(usual_builds))
def test_in_the_default_order(case, build):
    assert_as_said(case, build)


@pytest.mark.parametrize(("case", "build"), each(lambda case: USUAL[:1] * (case.kind == "race")))
def test_in_other_orders(case, build):
    for seed in (1, 2, 3):
        assert case.check(build, fixed=True, seed=seed) == []
        if case.is_faulty_in(build):
            assert case.kind in {f.kind for f in case.check(build, fixed=False, seed=seed)}


@pytest.mark.parametrize(("case", "build"), each(lambda case: USUAL[:1] * (case.kernel in HOT)))
def test_hot_code_gives_the_same_findings(case, build):
    for fixed in {True, not case.is_faulty_in(build)}:
        cold, hot = (case.check(build, fixed=fixed, hot=hot) for hot in (False, True))
        assert list(map(described, hot)) == list(map(described, cold))
