"""The page walker, on tables that are built here from the kernel's macros."""

import pytest

from tests.support.kernel_headers import macros
from wavedbg.amdgpu.pagetables import Context
from wavedbg.isa import Arch
from wavedbg.target.paging import Physical

VRAM_START = 0x80 << 24
ADDRESS = 3 << 39 | 5 << 30 | 7 << 21 | 9 << 12 | 0x123
SPELLINGS = {
    Arch.GFX1100: {
        "page": "0",
        "leaf": "AMDGPU_PDE_PTE",
        "further": "AMDGPU_PTE_TF",
        "uncached": "AMDGPU_PTE_MTYPE_NV10_SHIFT(3)",
        "large": "AMDGPU_PDE_BFS(4)",
        "sparse": "AMDGPU_PTE_PRT",
    },
    Arch.GFX1201: {
        "page": "AMDGPU_PTE_IS_PTE",
        "leaf": "AMDGPU_PDE_PTE_GFX12",
        "further": "0",
        "uncached": "AMDGPU_PTE_MTYPE_GFX12_SHIFT(3)",
        "large": "AMDGPU_PDE_BFS_GFX12(4)",
        "sparse": "AMDGPU_PTE_PRT_GFX12",
    },
}


class Tables:
    """The table at depth N lies at VRAM's N x 0x10000."""

    def __init__(self, arch):
        self.arch, self.memory = arch, {}

    def bits(self, words):
        spelt = (SPELLINGS[self.arch].get(word, f"AMDGPU_PTE_{word}") for word in words.split())
        return macros("amdgpu/amdgpu_vm.h")[" | ".join(spelt)]

    def link(self, *indices):
        for depth, index in enumerate(indices):
            self.put(depth, index, VRAM_START + (depth + 1 << 16), "VALID")

    def put(self, depth, index, address, words):
        self.memory[Physical("VRAM", (depth << 16) + 8 * index)] = address | self.bits(words)

    def walk(self, address=ADDRESS, *, addresses=range(1 << 48), depth=3, block_size=0):
        context = Context(self.arch, 4, VRAM_START | 1, addresses, depth, block_size, VRAM_START)
        return context.walk(address, lambda at, n: self.memory.get(at, 0).to_bytes(n, "little"))


@pytest.fixture(params=list(Arch))
def tables(request):
    return Tables(request.param)


def test_a_small_page_of_system_memory(tables):
    tables.link(3, 5, 7)
    tables.put(3, 9, 0xABCD_E000, "page VALID SYSTEM SNOOPED READABLE WRITEABLE uncached FRAG(2)")
    found = tables.walk()
    assert (found.physical, found.page_size) == (("system", 0xABCD_E123), 4096)
    assert [(entry.level, entry.index, entry.location) for entry in found.entries] == [
        ("base", None, None),
        ("PDE2", 3, ("VRAM", 24)),
        ("PDE1", 5, ("VRAM", 0x10028)),
        ("PDE0", 7, ("VRAM", 0x20038)),
        ("PTE", 9, ("VRAM", 0x30048)),
    ]
    assert found.entries[-1].flags == ("rw-", "uncached", "snooped", "fragment 2")


@pytest.mark.parametrize(("path", "size"), [((3, 5, 7), 2 << 20), ((3, 5), 1 << 30)])
def test_a_directory_entry_that_is_a_large_page(tables, path, size):
    tables.link(*path[:-1])
    tables.put(len(path) - 1, path[-1], VRAM_START + size, "leaf VALID READABLE EXECUTABLE")
    found = tables.walk()
    assert (found.physical, found.page_size) == (("VRAM", size + ADDRESS % size), size)
    assert found.entries[-1].flags == ("r-x", "cached")


def test_a_table_in_system_memory_on_a_64_byte_boundary(tables):
    tables.link(3, 5)
    tables.put(2, 7, 0x5040, "VALID SYSTEM")
    tables.memory[Physical("system", 0x5040 + 8 * 9)] = VRAM_START | tables.bits("page VALID")
    assert tables.walk().physical == ("VRAM", 0x123)


def test_a_block_fragment_size_makes_pages_larger(tables):
    tables.link(3, 5)
    tables.put(2, 7, VRAM_START + 0x30000, "VALID large")
    tables.put(3, 1, VRAM_START + 0x70000, "page VALID")
    found = tables.walk(ADDRESS + 0x10000)
    assert (found.physical, found.page_size) == (("VRAM", 0x79123), 64 << 10)


def test_a_last_level_entry_that_points_further(tables):
    tables.link(3, 5)
    tables.put(2, 7, VRAM_START + 0x30000, "VALID large")
    tables.put(3, 0, VRAM_START + 0x40000, "further VALID")
    tables.put(4, 9, VRAM_START + 0x77000, "page VALID")
    found = tables.walk()
    assert (found.physical, found.page_size) == (("VRAM", 0x77123), 4096)


def test_a_flat_table_that_starts_above_zero(tables):
    tables.put(0, 0x600, 0x9000, "page VALID SYSTEM")
    window = range(0x100_0000, 0x200_0000)
    assert tables.walk(0x160_0004, addresses=window, depth=0).physical == ("system", 0x9004)
    assert tables.walk(0x200_0000, addresses=window, depth=0).entries == ()


def test_a_block_size_makes_the_last_table_longer(tables):
    tables.link(5)
    tables.put(1, 0x7FF, 0x9000, "page VALID SYSTEM")
    assert tables.walk(5 << 23 | 0x7FF << 12, depth=1, block_size=2).physical == ("system", 0x9000)


def test_the_walk_ends_at_an_entry_that_is_not_valid(tables):
    tables.link(3)
    assert [entry.level for entry in tables.walk().entries] == ["base", "PDE2", "PDE1"]
    tables.link(3, 5, 7)
    tables.put(3, 9, 0, "page sparse SYSTEM")
    found = tables.walk()
    assert (found.physical, found.entries[-1].flags) == (None, ("not valid", "sparse"))
