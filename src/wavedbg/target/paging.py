"""How a target that has page tables translates an address."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol


class Physical(NamedTuple):
    memory: str  # "VRAM", or "system" for a bus address
    address: int

    def __str__(self) -> str:
        return f"{self.memory} {self.address:#x}"

    def plus(self, offset: int) -> "Physical":
        return Physical(self.memory, self.address + offset)


@dataclass(frozen=True)
class TableEntry:
    level: str  # "base" for the register that holds the root, then "PDE2" down to "PTE"
    index: int | None  # in its table
    location: Physical | None
    value: int
    target: Physical | None  # the table or page that it points to, if it is valid
    flags: tuple[str, ...]


@dataclass(frozen=True)
class Translation:
    """A walk through the page tables, as far as it went."""

    address: int
    vmid: int
    entries: tuple[TableEntry, ...]
    physical: Physical | None = None  # None if the address is not mapped
    page_size: int = 0


class PageTables(Protocol):
    """Both methods raise InputError if the tables cannot be read."""

    def walk(self, address: int) -> Translation: ...

    def read(self, address: int, size: int) -> bytes:
        """From physical memory, through the walk and past the GPU's caches."""
