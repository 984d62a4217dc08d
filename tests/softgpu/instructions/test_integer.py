"""The vector unit's integer instructions, against Python's integers."""

import pytest

from tests.support.models import BIT, Case, check, covered, integer_edges
from wavedbg.isa import Arch

W32 = integer_edges(32)

CASES = [
    Case(
        "v_add_co_ci_u32 v2, {vcc}, v0, v1, {vcc}",
        {"v0": W32, "v1": W32, "vcc": BIT},
        ("v2", "vcc"),
        lambda a, b, carry: (a + b + carry, (a + b + carry) >> 32),
    ),
    Case("v_not_b16 v2.h, v0.l", {"v0.l": integer_edges(16)}, ("v2.h",), lambda a: ~a),
]
COVERED = covered(CASES)


@pytest.mark.parametrize("arch", Arch)
def test_against_models(arch):
    check(CASES, arch)
