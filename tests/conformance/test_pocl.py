"""A few random programs against PoCL. `python -m tests.conformance.pocl` runs many."""

import numpy as np
import pytest

from tests.conformance import pocl, random_programs


@pytest.mark.parametrize(("number", "configuration"), list(enumerate(pocl.CONFIGURATIONS)), ids=str)
def test_agrees_with_pocl(number, configuration):
    seed = number % 3
    assert pocl.difference(seed, configuration) is None
    outputs = pocl.on_pocl(seed)
    assert len(np.unique(outputs[:, -1])) > len(outputs) // 2  # the work-items go their own ways


def test_a_small_error_is_noticed(monkeypatch):
    pocl.on_pocl(0)
    monkeypatch.setattr(pocl, "FLAGS", (*random_programs.FLAGS, "-cl-denorms-are-zero"))
    assert "differs" in pocl.difference(0, pocl.CONFIGURATIONS[-1])
