"""The LDS instructions that have no like in other memories, and those that are refused."""

import pytest

from tests.support.memories import LDS_SIZE, SOME_LANES, STARTS, benches, registers
from tests.support.models import WAVE_SIZES
from tests.support.rig import TARGETS, TIERS, refusal
from wavedbg.isa import Arch
from wavedbg.target.events import Space

START = STARTS[Space.LDS]
TWO_ADDRESSES = [
    f"ds_{verb}_2addr{stride}{'_rtn' * (verb == 'storexchg')}_b{width}"
    for verb in ("load", "store", "storexchg")
    for stride in ("", "_stride64")
    for width in (32, 64)
]
COVERED = {*TWO_ADDRESSES, "ds_append", "ds_consume", "ds_condxchg32_rtn_b64"}


def text(name, offsets):
    count = int(name[-2:]) // 32
    dst = [] if "store_" in name else [registers(8, 2 * count)]
    data = [] if "load" in name else [registers(4, count), registers(4 + count, count)]
    return f"{name} {', '.join([*dst, 'v0', *data])} offset0:{offsets[0]} offset1:{offsets[1]}"


def check_two(bench, offsets):
    name = bench.text.split()[0]
    size, before = int(name[-2:]) // 8, bench.state(SOME_LANES)
    step, count = size * (64 if "stride64" in name else 1), size // 4
    bases = [size * lane - step * min(offsets) for lane in before.lanes]  # which are negative
    before.set_each(0, 1, bases)
    after = before.copy()
    for which, offset in enumerate(offsets):
        for lane in before.active:
            address = START + bases[lane] + step * offset
            if "store_" not in name:
                after.set_vgprs(8 + count * which, count, lane, before.read(address, size))
            if "load" not in name:
                after.write(address, size, before.vgprs(4 + count * which, count, lane))
    bench.check(before, after)


@pytest.mark.parametrize("offsets", [(255, 130), (3, 3)], ids=["apart", "the same"])
@pytest.mark.parametrize("arch", Arch)
def test_two_addresses(arch, offsets):
    for bench in benches([text(name, offsets) for name in TWO_ADDRESSES], arch, WAVE_SIZES[arch]):
        check_two(bench, offsets)


@pytest.mark.parametrize("tier", TIERS)
@pytest.mark.parametrize(("arch", "wave_size"), TARGETS)
def test_a_fault_at_either_address_changes_nothing(arch, wave_size, tier):
    names = ("ds_load_2addr_b32", "ds_store_2addr_b32", "ds_storexchg_2addr_rtn_b32")
    for bench in benches([text(name, (1, 70)) for name in names], arch, wave_size, tier):
        check_two(bench, (1, 70))
        for base in (LDS_SIZE - 8, -8):
            before = bench.state()
            before.set_each(0, 1, [base * (lane == 3) for lane in before.lanes])
            assert list(bench.fault(before).addresses) == [3]


@pytest.mark.parametrize("tier", TIERS)
@pytest.mark.parametrize(("arch", "wave_size"), TARGETS)
def test_append_and_consume_count_the_active_lanes(arch, wave_size, tier):
    for bench in benches(
        ["ds_append v8 offset:40", "ds_consume v8 offset:40"], arch, wave_size, tier
    ):
        for mask in (-1, SOME_LANES, 1 << wave_size - 1, 0):
            before = bench.state(mask)
            after, old = before.copy(), before.read(START + 40, 4)
            after.registers.vgprs[8, before.active] = old
            sign = 1 if "append" in bench.text else -1
            after.write(START + 40, 4, old + sign * len(before.active))
            bench.check(before, after)


def test_a_conditional_exchange_aligns_its_address():
    for bench in benches(["ds_condxchg32_rtn_b64 v[8:9], v0, v[4:5] offset:1"], Arch.GFX1201, 32):
        before = bench.state(1)
        before.set_vgprs(0, 1, 0, 0x1_0014)
        before.set_vgprs(4, 2, 0, 0x8000_0007_0000_0009)
        after = before.copy()
        after.set_vgprs(8, 2, 0, before.read(START + 0x10, 8))
        after.write(START + 0x14, 4, 7)
        bench.check(before, after)


@pytest.mark.parametrize(
    ("arch", "instruction", "reason"),
    [
        (Arch.GFX1100, "ds_add_u32 v0, v1 gds", "gds"),
        (Arch.GFX1100, "ds_append v0 gds", "gds"),
        (Arch.GFX1100, "ds_gws_barrier v0 gds", "global data share"),
        (Arch.GFX1100, "ds_ordered_count v0, v1 gds", "global data share"),
        (Arch.GFX1100, "ds_bvh_stack_rtn_b32 v0, v1, v2, v[3:6]", "ray tracing"),
        (Arch.GFX1100, "lds_param_load v0, attr0.x", "pixel shaders"),
        (Arch.GFX1201, "ds_direct_load v0", "pixel shaders"),
        (Arch.GFX1201, "global_atomic_ordered_add_b64 v[0:1], v[2:3], off", "stream"),
    ],
)
def test_refusals_give_their_reason(arch, instruction, reason):
    assert reason in refusal(instruction, arch)
