"""Native code for a workgroup's barrier. It completes when every live wave has signalled it."""

from wavedbg.jit import U32, U64, Bool, View, counting, give_if, routine
from wavedbg.softgpu.runtime.state import Group, Machine, WaveHeader


def wave_at(machine: View, group: View, index: U32) -> View:
    return View(WaveHeader, group.waves + U64(index) * machine.wave_stride)


def is_runnable(header: View) -> Bool:
    runnable: Bool = (header.ended == 0) & ((header.at_barrier == 0) | (header.barrier_done != 0))
    return runnable


@routine
def complete_if_due(machine_address: U64, group_address: U64) -> None:
    machine, group = View(Machine, machine_address), View(Group, group_address)
    give_if((group.arrived == 0) | (group.arrived < group.live))
    group.arrived = 0
    with counting(machine.waves_per_group) as index:
        wave_at(machine, group, index).barrier_done = 1
