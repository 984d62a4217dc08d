"""How the chip behaves where nobody has asked a real one, and ways to break it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Behaviour:
    resident_waves: int | None = None  # fewer than the chip has room for

    # Open points. The defaults are the answers that ask most of a debugger, short of defeating it.
    needs_spi_trap_enable: bool = True  # gfx12: TRAP_EN of SPI_GDBG_PER_VMID_CNTL, beside TBA's
    needs_trap_present: bool = True  # gfx11: TRAP_PRESENT of RSRC2
    sets_up_ttmps: bool = False  # gfx11: the workgroup's id in ttmp8-10, the wave's in ttmp11
    step_traps_at_end: bool = False  # stepping s_endpgm traps before the wave ends
    loses_vgprs_early: bool = True  # gfx11: a wave stopped before DEALLOC_VGPRS has lost them
    faults_trap: bool = True  # otherwise the access is dropped and the wave goes on
    system_atomics: bool = True  # otherwise atomics leave system memory as it was
    keeps_traps_in_gfxoff: bool = True  # TBA and the other debug registers
    lateness: int = 1  # how many more instructions may run before a fault or a watch traps

    # Mechanisms. One that is off does nothing, and says nothing.
    traps: bool = True
    trap_memory: bool = True  # the handler is told TMA
    debug_mode: bool = True  # RSRC1 sets the step bit
    stepping: bool = True
    trap_on_start: bool = True
    trap_on_end: bool = True
    illegal_traps: bool = True
    host_traps: bool = True  # SQ_CMD's TRAP
    halting: bool = True
    killing: bool = True
    vector_watches: bool = True  # TCP_WATCH
    scalar_watches: bool = True  # SQ_WATCH
    icache_invalidation: bool = True  # by s_icache_inv
    uncached_memory: bool = True
    fault_reports: bool = True  # in the MMU's registers, and to the driver
    vmid_in_hw_id: bool = True
