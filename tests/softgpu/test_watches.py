"""Watches on each kind of memory, in both tiers."""

import numpy as np
import pytest

from tests.support.engine import AT_ONCE, NEVER, Started
from tests.support.rig import MEMORY, Rig
from wavedbg import InputError
from wavedbg.isa import Arch
from wavedbg.softgpu.history.pages import PAGE
from wavedbg.target import Access, Finished, Space, Watch, WatchHit
from wavedbg.target.probes import Binary, Constant, LaneIndex, Load, Type, WaveId

READS, WRITES = frozenset({Access.READ}), frozenset({Access.WRITE})

SOURCE = """
kernel void k(global const uint *in, global uint *out, global uint *total)
{
    local uint tile[64];
    uint id = get_local_id(0), i = get_global_id(0);
    tile[id] = in[i] + in[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = tile[63 - id];
    atomic_inc(total);
}
"""
GROUPS = 200


@pytest.fixture(
    params=[{"hot": AT_ONCE}, {"hot": NEVER, "subset": "handlers"}], ids=["hot", "cold"]
)
def run(request):
    arrays = np.arange(1, 64 * GROUPS + 1, dtype="u4"), np.full(64 * GROUPS, 9, "u4")
    return Started(SOURCE, *arrays, np.zeros(1, "u4"), groups=GROUPS, **request.param)


def touches(run, *watches):
    run.execution.set_watches(watches)
    found = []
    while (event := run.execution.resume()) != Finished():
        for touch in event.touches:
            numbers = (int.from_bytes(data, "little") for data in (touch.old, touch.new))
            found.append((event.wave, touch.lane, touch.access, *numbers))
    return found


def test_one_byte_of_global_memory(run):
    index = 64 * 150 + 5
    byte = Watch(Space.GLOBAL, run.address_of("out") + 4 * index + 1, 1, WRITES)
    stored = 64 * 150 + 58 + 1 + 1
    assert touches(run, byte) == [(300, 5, Access.WRITE, 0, stored >> 8)]


def test_reads_and_writes_are_told_apart(run):
    source, result = (run.address_of(name) + 4 * 9000 for name in ("in", "out"))
    watches = [Watch(Space.GLOBAL, at, 4, READS) for at in (source, result)]
    watches.append(Watch(Space.GLOBAL, source, 4, WRITES))
    assert touches(run, *watches) == [(9000 // 32, 9000 % 32, Access.READ, 9001, 9001)]


def test_scalar_loads(run):
    found = touches(run, Watch(Space.GLOBAL, run.address_of("in"), 4, READS, waves=range(7, 9)))
    assert found == [(7, None, Access.READ, 1, 1), (8, None, Access.READ, 1, 1)]


def test_lds_of_one_workgroup(run):
    watch = Watch(Space.LDS, 4 * 40, 4, READS | WRITES, waves=range(380, 382))
    value = 64 * 190 + 40 + 1 + 1
    expected = [(381, 8, Access.WRITE, 0, value), (380, 23, Access.READ, value, value)]
    assert touches(run, watch) == expected


def test_a_condition_sees_the_new_value(run):
    address, last = run.address_of("total"), 64 * GROUPS
    value = Load(Type.U32, Space.GLOBAL, Constant(Type.U64, address))
    condition = Binary("==", value, Constant(Type.U32, last))
    found = touches(run, Watch(Space.GLOBAL, address, 4, WRITES, condition=condition))
    assert {(wave, access, new) for wave, _, access, _, new in found} == {
        (399, Access.ATOMIC, last)
    }


def test_a_whole_buffer_for_one_work_item(run):
    wave, lane = (
        Binary("==", id, Constant(id.type, n)) for id, n in [(WaveId(), 301), (LaneIndex(), 4)]
    )
    watch = Watch(
        Space.GLOBAL,
        run.address_of("out"),
        4 * 64 * GROUPS,
        WRITES,
        condition=Binary("&", wave, lane),
    )
    stored = [64 * 150 + (31 - lane) + 1 + 1 for lane in range(32)]
    assert touches(run, watch) == [(301, n, Access.WRITE, 9, stored[n]) for n in range(32)]


@pytest.mark.parametrize("tier", ["handlers", "regions"])
def test_one_lane_of_unaligned_scratch(tier):
    rig = Rig("scratch_store_b64 off, v[0:1], off offset:6", Arch.GFX1201, tier=tier)
    rig.execution.write(Space.SCRATCH, 7, b"abc", 0, lane=3)
    rig.execution.set_watches([Watch(Space.SCRATCH, 7, 3, WRITES, lane=3)])
    hit = rig.run(rig.registers(vgprs={0: 0x44332211})).fault
    assert isinstance(hit, WatchHit)
    assert [(t.lane, t.address, t.old, t.new) for t in hit.touches] == [
        (3, 7, b"abc", b"\x22\x33\x44")
    ]


def test_absent_memory_cannot_be_watched():
    execution = Rig("s_nop 0", Arch.GFX1100).execution
    for watch in (Watch(Space.GLOBAL, MEMORY - 1, 2, READS), Watch(Space.LDS, 65535, 2, READS)):
        with pytest.raises(InputError, match="cannot access"):
            execution.set_watches([watch])


@pytest.mark.parametrize("tier", ["handlers", "regions"])
def test_a_store_whose_later_lanes_reach_a_page_that_history_has_yet_to_copy(tier):
    rig = Rig("global_store_b32 v0, v1, s[0:1]", Arch.GFX1100, tier=tier, memory_size=2 * PAGE)
    base = {0: MEMORY, 1: MEMORY >> 32}
    rig.run(rig.registers(scalars=base))
    rig.execution.set_watches([Watch(Space.GLOBAL, MEMORY + PAGE - 4, 4, WRITES)])
    offsets = PAGE - 64 + 4 * np.arange(32)
    hit = rig.run(rig.registers(scalars=base, vgprs={0: offsets, 1: 7})).fault
    assert isinstance(hit, WatchHit)
    assert [(touch.lane, touch.new[0]) for touch in hit.touches] == [(15, 7)]
