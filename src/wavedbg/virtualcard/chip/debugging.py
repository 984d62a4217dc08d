"""What the debug registers ask of one VMID's waves: traps, watches and SQ_CMD."""

from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from wavedbg.isa import Arch
from wavedbg.program.dispatch import Dispatch
from wavedbg.softgpu.runtime.addressing import Use
from wavedbg.softgpu.runtime.traps import TRAP_BITS
from wavedbg.virtualcard.chip.behaviour import Behaviour
from wavedbg.virtualcard.chip.jobs import JobError
from wavedbg.virtualcard.chip.launches import ADDRESS_SHIFT
from wavedbg.virtualcard.chip.register_map import WATCHES, mapped_registers
from wavedbg.virtualcard.chip.registers import Bank, RegisterError, RegisterFile

_SPI = "SPI_GDBG_PER_VMID_CNTL"
_ARITHMETIC, _WATCH = 0x7F, 1 << 7  # bits of EXCP_EN
_WATCH_REACH = 1 << 30  # the bits of an address above this are always compared

# By TCP_WATCH's MODE
WATCHED_USES = ((Use.READ,), (Use.WRITE, Use.ATOMIC), (Use.ATOMIC,), tuple(Use))


class Start(NamedTuple):
    """How a dispatch's waves start."""

    has_handler: bool
    enables: int  # as the wave's own register has them
    traps_at_once: bool


def start(
    behaviour: Behaviour, chip: RegisterFile, queue: RegisterFile, dispatch: Dispatch, vmid: int
) -> Start:
    def asked(field: str) -> bool:
        return bool(queue.get("PGM_RSRC3", field) or chip.get(_SPI, field, vmid))

    if dispatch.arch is Arch.GFX1100:
        allowed = queue.get("PGM_RSRC2", "TRAP_PRESENT") or not behaviour.needs_trap_present
    else:
        allowed = chip.get(_SPI, "TRAP_EN", vmid) or not behaviour.needs_spi_trap_enable
    exceptions = queue.get("PGM_RSRC2", "EXCP_EN_MSB") << 7 | queue.get("PGM_RSRC2", "EXCP_EN")
    kept = 0 if chip.get(_SPI, "EXCP_REPLACE", vmid) else exceptions
    if (exceptions | chip.get(_SPI, "EXCP_EN", vmid)) & _ARITHMETIC:
        raise JobError("traps on arithmetic exceptions are enabled, which we do not raise")
    if not (allowed and behaviour.traps and chip.get("SQ_SHADER_TBA_HI", "TRAP_EN", vmid)):
        return Start(False, 0, False)
    bits = TRAP_BITS[dispatch.arch].enables
    enables = (
        bits.watch * bool((kept | chip.get(_SPI, "EXCP_EN", vmid)) & _WATCH)
        | bits.end * (behaviour.trap_on_end and asked("TRAP_ON_END"))
        | bits.step * (behaviour.debug_mode and queue.get("PGM_RSRC1", "DEBUG_MODE"))
    )
    return Start(True, enables, behaviour.trap_on_start and asked("TRAP_ON_START"))


def trap_address(registers: RegisterFile, name: str, vmid: int) -> int:
    """TBA or TMA."""
    high = registers.get(f"SQ_SHADER_{name}_HI", "ADDR_HI", vmid)
    return (high << 32 | registers.get(f"SQ_SHADER_{name}_LO", vmid=vmid)) << ADDRESS_SHIFT


class Watch(NamedTuple):
    number: int | None  # None for the chip's own, which undoes what it sees
    scalar: bool
    start: int
    size: int
    uses: tuple[Use, ...]


def watches(behaviour: Behaviour, registers: RegisterFile, vmid: int) -> Iterator[Watch]:
    for unit, granule, works in (
        ("TCP", 128, behaviour.vector_watches),
        ("SQ", 64, behaviour.scalar_watches),
    ):
        for number in range(WATCHES * works):
            stem = f"{unit}_WATCH{number}"
            control = f"{stem}_CNTL"
            if not registers.get(control, "VALID") or registers.get(control, "VMID") != vmid:
                continue
            compared = registers.get(control, "MASK") * granule | _WATCH_REACH
            size = compared & -compared
            if compared + size != 2 * _WATCH_REACH:
                raise JobError(f"the mask of {control} has gaps, which is not modelled")
            address = registers.pair(f"{stem}_ADDR_L", f"{stem}_ADDR_H") & -size
            uses = WATCHED_USES[registers.get(control, "MODE")]
            yield Watch(number, unit == "SQ", address, size, uses)


class Order(IntEnum):
    SETHALT = 1
    KILL = 3
    TRAP = 5


class Command(NamedTuple):
    """What was written to SQ_CMD, and where."""

    order: Order
    data: int
    vmid: int | None  # None for any
    slot: int | None
    bank: Bank

    @property
    def is_for_all(self) -> bool:
        return self.slot is None and self.bank == Bank(self.bank.vmid)

    def reaches(self, location: int) -> bool:
        """Whether it is for the wave with this HW_ID1."""
        wanted = self.slot, self.bank.instance, self.bank.array, self.bank.engine
        found = location & 0x1F, location >> 8 & 0x3F, location >> 16 & 1, location >> 18 & 7
        return all(w is None or w == f for w, f in zip(wanted, found, strict=True))


def command(arch: Arch, value: int, bank: Bank) -> Command:
    register = mapped_registers(arch)["SQ_CMD"]
    fields = {name: register.get(value, name) for name in register.fields}
    if value & ~register.mask or fields["CMD"] not in set(Order) or fields["MODE"] > 1:
        raise RegisterError(f"SQ_CMD was given {value:#x}, which is reserved or not modelled")
    vmid = fields["VM_ID"] if fields["CHECK_VMID"] else None
    slot = None if fields["MODE"] else fields["WAVE_ID"]
    return Command(Order(fields["CMD"]), fields["DATA"], vmid, slot, bank)
