"""A fixed sample of piglit. `python -m tests.conformance.piglit` runs it all."""

import json
from fnmatch import fnmatch

import numpy as np
import pytest

from tests.conformance import piglit_cases, piglit_findings
from tests.conformance.configuration import ARCHS, Configuration
from tests.conformance.piglit import MNEMONICS, tally
from tests.conformance.piglit_cases import Argument
from tests.conformance.piglit_runs import EXCUSES, PASSED, WRONG, judge

CONFIGURATIONS = [
    Configuration(arch, opt, wave_size)
    for opt, wave_size in ((2, 32), (0, 32), (2, 64))
    for arch in ARCHS
]
CHECKED = CONFIGURATIONS[0], CONFIGURATIONS[3]  # whose observed code other tests compile too
STRIDE = 8  # each configuration takes different files, this many times further apart


@pytest.fixture(scope="module")
def suites():
    return [piglit_cases.read(name) for name in piglit_cases.files()]


def test_every_case_is_read(suites):
    assert (len(suites), sum(len(suite.cases) for suite in suites)) == (639, 4080)


@pytest.mark.parametrize("configuration", CONFIGURATIONS, ids=str)
def test_sample(configuration):
    first = STRIDE * CONFIGURATIONS.index(configuration)
    names = list(piglit_cases.files())[first :: STRIDE * len(CONFIGURATIONS)]
    counts, seen = tally(names, configuration, check=configuration in CHECKED)
    assert counts[WRONG] == 0
    assert counts[PASSED] > len(names)
    if configuration == Configuration(configuration.arch):
        assert seen <= set(json.loads(MNEMONICS.read_text())[str(configuration)])


@pytest.mark.long
@pytest.mark.parametrize("excuse", EXCUSES, ids=lambda excuse: excuse.cases[0])
def test_exceptions_are_still_accurate(suites, excuse):
    """The first case that each pattern names, on each target in turn. A full run checks all."""
    allowed = [c for c in CONFIGURATIONS if fnmatch(str(c), excuse.configurations)][:2]
    for number, pattern in enumerate(excuse.cases):
        configuration, single = allowed[number % len(allowed)], excuse._replace(cases=[pattern])
        named = [(s, c) for s in suites for c in s.cases if single.covers(s, c, configuration)]
        assert named, pattern
        assert judge(*named[0], configuration) == (excuse.blame, None)


def test_a_finding_must_be_listed(monkeypatch):
    suite = piglit_cases.read("bswap")
    (case,) = (case for case in suite.cases if case.name == "v_bswap_v2u16")
    verdict = piglit_findings.audit(suite, case, CONFIGURATIONS[0])
    assert (verdict.kind, "[out-of-bounds]" in verdict.detail) == (WRONG, True)
    bug = piglit_findings.Bug("out-of-bounds", "It overruns.", "past the end", ["bswap: *"])
    monkeypatch.setattr(piglit_findings, "BUGS", [bug])
    assert piglit_findings.audit(suite, case, CONFIGURATIONS[0]).kind == piglit_findings.BUG


@pytest.mark.parametrize(
    ("expected", "accepted", "rejected"),
    [
        ("int[1] -5", -5, -4),
        ("ulong[1] 0xffffffffffffffff", 2**64 - 1, 2**64 - 2),
        ("int[1] 7 tolerance 2", 9, 10),
        ("float[1] 1.0", 1, 1 + 2**-23),
        ("float[1] 1.0 tolerance 2 ulp", 1 + 2**-22, 1 + 3 * 2**-23),
        ("float[1] 1.0 tolerance 0.25", 1.25, 1.5),
        ("double[1] 0x1p-1 tolerance 1 ulp", 0.5 + 2**-53, np.nan),
        ("half[1] nan", np.nan, 0),
        ("float[1] -inf tolerance 4 ulp", -np.inf, np.inf),
    ],
)
def test_comparison(expected, accepted, rejected):
    argument = Argument.parse(f"0 buffer {expected}")
    assert argument.mismatch(np.array([[accepted]], argument.dtype)) is None
    assert "element 0" in argument.mismatch(np.array([[rejected]], argument.dtype))
