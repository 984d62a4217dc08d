"""DPP16 and DPP8, against lists of each lane's source."""

import itertools
from typing import NamedTuple

import pytest

from tests.support.models import WAVE_SIZES
from tests.support.waves import active_lanes, check_wave, exec_masks, noisy, rigs, set_mask
from wavedbg.isa import Scalar

COVERED = set()  # DPP is a way to fetch an operand, and has no mnemonics of its own

ROW = list(range(16))
EIGHT = [7, 0, 0, 3, 1, 6, 2, 4]
# For each lane of a row, the lane that it reads, or None beyond the row's end.
PATTERNS = {
    "quad_perm:[3,0,0,2]": [first + lane for first in ROW[::4] for lane in (3, 0, 0, 2)],
    "row_shl:1": [*ROW[1:], None],
    "row_shl:15": ROW[15:] + [None] * 15,
    "row_shr:5": [None] * 5 + ROW[:-5],
    "row_ror:3": ROW[-3:] + ROW[:-3],
    "row_mirror": ROW[::-1],
    "row_half_mirror": ROW[7::-1] + ROW[:7:-1],
    "row_share:11": [11] * 16,
    "row_xmask:6": [lane ^ 6 for lane in ROW],
    f"dpp8:{EIGHT}": EIGHT + [8 + lane for lane in EIGHT],
}
DPP8 = list(PATTERNS)[-1]

on_both_targets = pytest.mark.parametrize(("arch", "size"), WAVE_SIZES.items())


class Control(NamedTuple):
    pattern: str
    row_mask: int = 15
    bank_mask: int = 15
    bound_ctrl: int = 0
    fi: int = 0

    def __str__(self):
        names = ("fi",) if self.pattern == DPP8 else self._fields[1:]
        used = (name for name in names if getattr(self, name) or name.endswith("mask"))
        return " ".join([self.pattern, *(f"{name}:{getattr(self, name)}" for name in used)])

    def fetch(self, registers, vgpr):
        """What each lane reads, for the lanes that go on to write."""
        active, values = active_lanes(registers), {}
        for lane in active:
            row, within = divmod(lane, 16)
            if not (self.row_mask >> row & 1 and self.bank_mask >> within // 4 & 1):
                continue
            source = PATTERNS[self.pattern][within]
            if source is not None and (self.fi or 16 * row + source in active):
                values[lane] = int(registers.vgprs[vgpr, 16 * row + source])
            elif self.bound_ctrl or self.pattern == DPP8:
                values[lane] = 0
        return values


SWITCHED = [
    *(Control("row_shr:5", 15, 15, *bits) for bits in itertools.product((0, 1), repeat=2)),
    Control("row_shr:5", 0b1001, 0b0110, bound_ctrl=1),
    Control("row_mirror", 0b0110, 0b1011, fi=1),
    Control(DPP8),
    Control(DPP8, fi=1),
]


def check(text, controls, arch, size, model, mask_register=None, m0=0):
    """`model(fetched, registers of the lane, its bit of VCC)` gives v0, and a bit of the mask."""
    text = text.replace("{vcc}", "vcc" if size == 64 else "vcc_lo")
    lines = [f"{text} {control}" for control in controls]
    for rig, control in zip(rigs(lines, arch, size), controls, strict=True):

        def whole_wave(before, after, control=control):
            mask = 0
            for lane, fetched in control.fetch(before, 1).items():
                own = before.vgprs[:3, lane].tolist()
                result, bit = model(fetched, own, before.vcc >> lane & 1)
                after.vgprs[0, lane] = result % 2**32
                mask |= bit << lane
            if mask_register is not None:
                set_mask(after, mask_register, mask)

        for mask in exec_masks(size):
            check_wave(rig, noisy(rig, exec=mask, m0=m0), whole_wave, f"{text} {control}")


def move(fetched, own, vcc):
    return fetched, 0


@on_both_targets
def test_patterns(arch, size):
    check("v_mov_b32 v0, v1", list(map(Control, PATTERNS)), arch, size, move)


@on_both_targets
def test_only_the_first_source_is_routed(arch, size):
    check("v_sub_nc_u32 v0, v1, v1", SWITCHED, arch, size, lambda a, v, _: (a - v[1], 0))
    check(
        "v_add3_u32 v0, v1, v2, v1", SWITCHED[4:], arch, size, lambda a, v, _: (a + sum(v[1:]), 0)
    )


@on_both_targets
def test_halves(arch, size):
    def model(fetched, own, vcc):
        return own[0] - own[0] % 2**16 + fetched // 2**16, 0

    check("v_mov_b16 v0.l, v1.h", SWITCHED[4:], arch, size, model)


@on_both_targets
def test_carries(arch, size):
    def model(fetched, own, carry):
        return divmod(fetched + own[2] + carry, 2**32)[::-1]

    check("v_add_co_ci_u32 v0, {vcc}, v1, v2, {vcc}", SWITCHED, arch, size, model, Scalar.VCC_LO)


@on_both_targets
def test_a_disabled_lane_compares_false(arch, size):
    def model(fetched, own, vcc):
        return own[0], int(fetched < own[2])

    check("v_cmp_lt_u32 {vcc}, v1, v2", SWITCHED, arch, size, model, Scalar.VCC_LO)
    check("v_cmpx_lt_u32 v1, v2", SWITCHED, arch, size, model, Scalar.EXEC_LO)


@on_both_targets
def test_relative_moves(arch, size):
    check("v_movrels_b32 v0, v0", SWITCHED[4:], arch, size, move, m0=1)
    check("v_movreld_b32 v0, v1", SWITCHED[4:], arch, size, move)
