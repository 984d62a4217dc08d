"""The chip's numbers, against those in the kernel's headers."""

import pytest

from tests.support.chips import kernel
from tests.support.kernel_headers import macros, registers
from wavedbg.isa import Arch
from wavedbg.softgpu.runtime import traps
from wavedbg.softgpu.runtime.addressing import Use
from wavedbg.softgpu.runtime.traps import Kept
from wavedbg.softgpu.semantics import privileged
from wavedbg.virtualcard.chip import debugging, packets, processor, tables
from wavedbg.virtualcard.chip.register_map import compute_registers, mapped_registers

GFX11, GFX12 = Arch.GFX1100, Arch.GFX1201
each_arch = pytest.mark.parametrize("arch", Arch)


def enumerators(arch):
    return macros(f"include/soc2{1 if arch is GFX11 else 4}_enum.h")


@each_arch
def test_registers_have_the_kernels_places_and_fields(arch):
    gc = registers(arch)
    compute = {f"COMPUTE_{name}": register for name, register in compute_registers(arch).items()}
    for name, register in (mapped_registers(arch) | compute).items():
        fields = gc.fields(name)
        if (arch, name) == (GFX11, "COMPUTE_PGM_RSRC1"):  # the header of 11.0.0 leaves a bit out
            fields = macros("include/asic_reg/gc/gc_11_0_3_sh_mask.h").fields(name)
        assert (register.offset, register.segment) == (gc[f"reg{name}"], gc[f"reg{name}_BASE_IDX"])
        assert register.fields.items() <= fields.items(), name
        assert register.inert & ~sum(fields.values()) == 0, name
        assert register.inert & sum(register.fields.values()) == 0, name


def test_packets_have_the_kernels_opcodes():
    known = macros("amdgpu/nvd.h")
    ours = {f"PACKET3_{opcode.name}": opcode for opcode in packets.Opcode}
    assert all("_PAIRS" in name for name in ours if name not in known)
    assert all(known[name] == opcode for name, opcode in ours.items() if name in known)
    assert packets.SH_REGISTERS.start == known["PACKET3_SET_SH_REG_START"]


@each_arch
def test_commands_and_events_have_the_kernels_numbers(arch):
    known = enumerators(arch)
    assert all(known[f"SQ_IND_CMD_CMD_{order.name}"] == order for order in debugging.Order)
    modes = {
        "READ": {Use.READ},
        "NONREAD": {Use.WRITE, Use.ATOMIC},
        "ATOMIC": {Use.ATOMIC},
        "ALL": set(Use),
    }
    for name, uses in modes.items():
        assert set(debugging.WATCHED_USES[known[f"TCP_WATCH_MODE_{name}"]]) == uses
    assert known["PIPELINESTAT_START"] == processor.START_STATISTICS
    assert known["PIPELINESTAT_STOP"] == processor.STOP_STATISTICS
    assert known["SAMPLE_PIPELINESTAT"] == processor.SAMPLE_STATISTICS
    assert known["PIXEL_PIPE_STAT_CONTROL"] == processor.PIXEL_COUNTER_CONTROL
    assert known["MTYPE_UC"] == tables.UNCACHED


def test_page_table_entries_have_the_kernels_bits():
    ours = tables.VALID, tables.SYSTEM, tables.EXECUTABLE, tables.READABLE, tables.WRITABLE
    names = "VALID", "SYSTEM", "EXECUTABLE", "READABLE", "WRITEABLE"
    assert ours == tuple(kernel(f"AMDGPU_PTE_{name}") for name in names)
    assert tables.LAYOUTS[GFX11] == tables.Layout(
        leaf=kernel("AMDGPU_PDE_PTE"),
        fragment_size=kernel("AMDGPU_PDE_BFS(0x1F)"),
        memory_type=kernel("AMDGPU_PTE_MTYPE_NV10_MASK"),
        further=kernel("AMDGPU_PTE_TF"),
    )
    assert tables.LAYOUTS[GFX12] == tables.Layout(
        leaf=kernel("AMDGPU_PDE_PTE_GFX12"),
        fragment_size=kernel("AMDGPU_PDE_BFS_GFX12(0x1F)"),
        memory_type=kernel("AMDGPU_PTE_MTYPE_GFX12_MASK"),
        page=kernel("AMDGPU_PTE_IS_PTE"),
    )


@each_arch
def test_a_waves_registers_have_the_kernels_numbers_and_bits(arch):
    gc, gfx11 = registers(arch), arch is GFX11
    names = {
        Kept.STATUS: "STATUS",
        Kept.STATE: "STATE_PRIV",
        Kept.CAUSES: "TRAPSTS" if gfx11 else "EXCP_FLAG_PRIV",
        Kept.USER_CAUSES: "EXCP_FLAG_USER",
        Kept.ENABLES: "MODE" if gfx11 else "TRAP_CTRL",
        Kept.SCHEDULING: "SCHED_MODE",
        Kept.QUEUE: "HW_ID2",
    }

    def fields(place):
        return gc.fields(f"SQ_WAVE_{names[place]}")

    for number, register in privileged._REGISTERS[arch].items():
        assert gc[f"ixSQ_WAVE_{names[register.place]}"] == 0x100 + number
        assert register.writable & ~sum(fields(register.place).values()) == 0
        assert register.scc == fields(register.place).get("SCC", 0)
    status, bits = fields(Kept.STATUS), traps.TRAP_BITS[arch]
    assert (status["PRIV"], status["TRAP_EN"]) == (traps.PRIV, traps.TRAP_EN)
    assert status["NO_VGPRS"] == traps.NO_VGPRS
    assert fields(bits.halt_in)["HALT"] == bits.halt
    enables = fields(Kept.ENABLES)
    assert enables["TRAP_AFTER_INST_EN" if gfx11 else "TRAP_AFTER_INST"] == bits.enables.step
    assert enables["WAVE_END"] == bits.enables.end
    # gfx11 numbers its exceptions: seven of arithmetic, then the watch.
    first = enables["EXCP_EN"] & -enables["EXCP_EN"] if gfx11 else enables["ALU_INVALID"]
    assert (bits.enables.arithmetic, bits.enables.watch) == (first * 0x7F, first << 7)
