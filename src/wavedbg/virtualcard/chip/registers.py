"""The values of registers, which accept only the bits that they have."""

from collections.abc import Mapping
from typing import NamedTuple

from wavedbg.errors import Error
from wavedbg.virtualcard.chip.design import VMIDS, Design
from wavedbg.virtualcard.chip.register_map import Register


class RegisterError(Error):
    """There is no such register, or it cannot take the value."""


class Bank(NamedTuple):
    """Which copy of a register is meant. None stands for all."""

    vmid: int = 0
    engine: int | None = None
    array: int | None = None
    instance: int | None = None  # for SQ_CMD, the workgroup processor times four plus the SIMD


class RegisterFile:
    def __init__(self, design: Design, registers: Mapping[str, Register]) -> None:
        self._by_name = registers
        self._by_address = {design.segments[r.segment] + r.offset: r for r in registers.values()}
        self._values: dict[tuple[str, int], int] = {}

    def find(self, address: int) -> Register:
        """By its address in dwords."""
        if address not in self._by_address:
            raise RegisterError(f"the virtual card has no register at byte {4 * address:#x}")
        return self._by_address[address]

    def is_set(self, name: str) -> bool:
        return (name, 0) in self._values

    def get(self, name: str, field: str | None = None, vmid: int = 0) -> int:
        register = self._by_name[name]
        value = self._values.get(self._place(register, vmid), 0)
        return value if field is None else register.get(value, field)

    def pair(self, low: str, high: str, vmid: int = 0) -> int:
        return self.get(high, vmid=vmid) << 32 | self.get(low, vmid=vmid)

    def set(self, name: str, value: int, vmid: int = 0) -> None:
        register = self._by_name[name]
        value &= ~register.dropped
        if stray := value & ~register.mask:
            raise RegisterError(
                f"{name} was given {value:#x}, whose bits {stray:#x} are reserved or not modelled"
            )
        self._values[self._place(register, vmid)] = value

    def clear(self, prefixes: tuple[str, ...]) -> None:
        self._values = {k: v for k, v in self._values.items() if not k[0].startswith(prefixes)}

    def pack(self, name: str, **fields: int) -> int:
        return self._by_name[name].pack(**fields)

    def _place(self, register: Register, vmid: int) -> tuple[str, int]:
        if not 0 <= vmid < VMIDS:
            raise RegisterError(f"there is no VMID {vmid}")
        return register.name, vmid * register.per_vmid
