"""The bits of page directory and page table entries, as amdgpu_vm.h lays them out."""

from dataclasses import dataclass

from wavedbg.amdgpu.registers import Bits, bit
from wavedbg.isa import Arch

VALID, SYSTEM, SNOOPED, TMZ, EXECUTABLE, READABLE, WRITEABLE = map(bit, range(7))
FRAGMENT = Bits(11, 7)  # a hint for the TLB that its neighbours are contiguous
TABLE_ADDRESS = Bits(47, 6)
PAGE_ADDRESS = Bits(47, 12)

_UNCACHED = 3


@dataclass(frozen=True)
class EntryFormat:
    leaf: Bits  # a directory entry that maps its whole span as one page
    further: tuple[Bits, int]  # with this value, a last-level entry points to one more table
    block_fragment_size: Bits  # the table beneath has pages of 4 KiB shifted by this
    memory_type: Bits
    partially_resident: Bits
    marks: dict[str, Bits]

    def is_page(self, entry: int, *, last_level: bool) -> bool:
        bits, further = self.further
        return bits.of(entry) != further if last_level else bool(self.leaf.of(entry))

    def table_flags(self, entry: int) -> tuple[str, ...]:
        size = self.block_fragment_size.of(entry)
        return (*_set(entry, snooped=SNOOPED), *[f"block fragment size {size}"] * bool(size))

    def page_flags(self, entry: int) -> tuple[str, ...]:
        rights = zip("rwx", (READABLE, WRITEABLE, EXECUTABLE), strict=True)
        kind, fragment = self.memory_type.of(entry), FRAGMENT.of(entry)
        return (
            "".join(letter if right.of(entry) else "-" for letter, right in rights),
            "uncached" if kind == _UNCACHED else f"memory type {kind}" if kind else "cached",
            *_set(entry, snooped=SNOOPED, encrypted=TMZ, **self.marks),
            *[f"fragment {fragment}"] * bool(fragment),
        )

    def invalid_flags(self, entry: int) -> tuple[str, ...]:
        return ("not valid", *_set(entry, sparse=self.partially_resident))


def _set(entry: int, **marks: Bits) -> list[str]:
    return [name for name, mark in marks.items() if mark.of(entry)]


FORMATS = {
    Arch.GFX1100: EntryFormat(
        leaf=bit(54),
        further=(bit(56), 1),
        block_fragment_size=Bits(63, 59),
        memory_type=Bits(50, 48),
        partially_resident=bit(51),
        marks={"noalloc": bit(58)},
    ),
    Arch.GFX1201: EntryFormat(
        leaf=bit(63),
        further=(bit(63), 0),
        block_fragment_size=Bits(62, 58),
        memory_type=Bits(55, 54),
        partially_resident=bit(56),
        marks={"compressed": bit(58)},
    ),
}
