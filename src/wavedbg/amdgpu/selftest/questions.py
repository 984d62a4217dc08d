"""What no source settles and the back end does not rely on. Any answer is a finding.

Each function returns yes or no to its question, or None if the chip has no such thing.
"""

from dataclasses import replace

from wavedbg.amdgpu import registers
from wavedbg.amdgpu.lease import WATCH_STRIDE
from wavedbg.amdgpu.pagetables import PageWalker
from wavedbg.amdgpu.registers import Register
from wavedbg.amdgpu.selftest.bench import MOVED, SIGNATURE, Bench
from wavedbg.amdgpu.uapi import PAGE
from wavedbg.isa import Arch

_DEBUG_MODE = 1 << 22  # of RSRC1
_TRAP_ON_START = 1 << 10  # of gfx1100's RSRC3


def traps_need_spi_enable(bench: Bench) -> bool:
    bench.install_handler()
    bench.lease.change(Register.SPI_GDBG_PER_VMID_CNTL, 0)
    return not bench.run(bench.dispatch("breakpoint"), traps=True)


def traps_need_trap_present(bench: Bench) -> bool | None:
    if bench.probes.arch is not Arch.GFX1100:
        return None
    bench.install_handler()
    return not bench.run(bench.dispatch("breakpoint"), traps=False)


def spi_traps_on_start(bench: Bench) -> bool:
    return bool(bench.trapped(bench.dispatch("quiet", last_trap=1), trap_on_start=True))


def spi_traps_on_end(bench: Bench) -> bool:
    return bool(bench.trapped(bench.dispatch("quiet", last_trap=1), trap_on_end=True))


def rsrc3_traps_on_start(bench: Bench) -> bool | None:
    if bench.probes.arch is not Arch.GFX1100:
        return None
    return bool(bench.trapped(bench.dispatch("quiet", last_trap=1, rsrc3=_TRAP_ON_START)))


def debug_mode_steps(bench: Bench) -> bool:
    dispatch = bench.dispatch("quiet", last_trap=1)
    return bool(bench.trapped(replace(dispatch, rsrc1=dispatch.rsrc1 | _DEBUG_MODE)))


def step_traps_after_endpgm(bench: Bench) -> bool:
    return len(bench.trapped(bench.dispatch("step_end", last_trap=2))) == 2


def step_waits_for_loads(bench: Bench) -> bool:
    far = bench.device.allocate(PAGE, cached=False)  # so that the load is slow
    far.write(0, b"\1")
    return bench.trapped(bench.dispatch("step_load", far.address, last_trap=2))[-1].v1 == 1


def ttmps_hold_group_ids(bench: Bench) -> bool | None:
    if bench.probes.arch is not Arch.GFX1100:
        return None
    return bench.trapped(bench.dispatch("third_group", groups=(3, 1, 1)))[0].ttmp8 == 2


def waves_keep_their_seats(bench: Bench) -> bool:
    bench.install_handler()
    job = bench.spin(traps=True)
    bench.lease.trap()
    bench.beats()
    bench.finish(job)
    return not bench.shared[MOVED]


def system_memory_has_atomics(bench: Bench) -> bool:
    counter = bench.device.allocate(PAGE, cached=False)
    bench.run(bench.dispatch("atomics", counter.address, groups=(8, 1, 1), group_size=(32, 1, 1)))
    return int(counter.data[:4].view("<u4")[0]) == 8 * 32


def sq_watch_sees_scalar_loads(bench: Bench) -> bool | None:
    lease, address = bench.lease, bench.buffer.address
    if not (slots := lease.watch_slots):
        return None
    mask, index = registers.SQ_WATCH0_CNTL__MASK, slots[0] * WATCH_STRIDE
    control = mask.mask | registers.SQ_WATCH0_CNTL__VMID(lease.vmid)
    lease.change(Register.SQ_WATCH0_ADDR_H, address >> 32, index)
    lease.change(Register.SQ_WATCH0_ADDR_L, address & 0xFFFF_FFFF, index)
    lease.change(Register.SQ_WATCH0_CNTL, control | registers.SQ_WATCH0_CNTL__VALID(1), index)
    return len(bench.trapped(bench.dispatch("scalar_watch", last_trap=2))) == 2


def physical_reads_see_cached_writes(bench: Bench) -> bool:
    job = bench.spin()
    found = PageWalker(bench.lease).read(bench.buffer.address, 4)
    bench.finish(job)
    return int.from_bytes(found, "little") == SIGNATURE


def tba_survives_gfxoff(bench: Bench) -> bool:
    """A card that drives a busy display may never power down, and so says yes."""
    bench.install_handler()
    before = bench.lease.read(Register.SQ_SHADER_TBA_LO)
    bench.lease.doze()
    return bench.lease.read(Register.SQ_SHADER_TBA_LO) == before
