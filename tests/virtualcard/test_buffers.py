"""Buffers and address spaces. The errors are those of Linux 6.12's amdgpu_gem.c and amdgpu_vm.c."""

import mmap
import os
import random

import pytest

from tests.support import kernel_headers
from tests.support.drm import PAGE, READ_WRITE, File, Node, refusal
from tests.support.machines import peek
from wavedbg.isa import Arch
from wavedbg.virtualcard import Card
from wavedbg.virtualcard.kernel import arguments
from wavedbg.virtualcard.kernel.uapi import (
    Creation,
    Domain,
    Ioctl,
    MapFlag,
    MapOperation,
    MemoryType,
    VmOperation,
)

MIB, GIB = 2**20, 2**30
BASE = 1 << 39
DEBUGFS = "/sys/kernel/debug/dri/191"


def resident(card, node):
    """Have a VMID take up the node's page tables."""
    node.ioctl(Ioctl.AMDGPU_VM, arguments.VmRequest(VmOperation.RESERVE_VMID))
    context = node.context()
    assert node.is_done(context, node.submit(context, []))
    return card.reserved_vmid


def test_creation_is_refused_as_by_the_kernel(node):
    uapi = kernel_headers.macros(kernel_headers.UAPI / "drm/amdgpu_drm.h")
    for name in ("UNCACHED", "COHERENT", "ENCRYPTED", "VRAM_CONTIGUOUS"):
        assert refusal(node.create, flags=uapi[f"AMDGPU_GEM_CREATE_{name}"]) == "EINVAL"
    assert refusal(node.create, domain=uapi["AMDGPU_GEM_DOMAIN_DOORBELL"]) == "EINVAL"
    assert refusal(node.create, 0) == "EINVAL"
    assert refusal(node.create, 1 << 40, Domain.VRAM) == "ENOMEM"
    assert refusal(node.free, 1) == "EINVAL"


def test_the_host_maps_only_what_it_may(node):
    assert refusal(node.memory, node.create(flags=Creation.NO_CPU_ACCESS)) == "EPERM"
    assert refusal(node.memory, node.create(), 2 * PAGE) == "EINVAL"
    assert refusal(node.memory, node.create(), flags=mmap.MAP_PRIVATE) == "EINVAL"
    assert refusal(node.memory, 99) == "ENOENT"


def test_freed_memory_comes_back_zeroed(card, node):
    size = card.chip.memory.vram.size * 3 // 4
    for _ in range(3):
        handle = node.create(size, Domain.VRAM)
        node.map(handle, BASE, size)
        memory = node.memory(handle)
        assert memory[0] == 0
        memory[0] = 0x5A
        assert 0x5A in card.chip.memory.vram.data[: 8 * MIB : 2 * MIB]  # so it is not in GTT
        node.free(handle)


@pytest.mark.parametrize(
    ("request_", "error"),
    [
        ({"address": 0xF000}, "EINVAL"),
        ({"address": 0x10000}, None),
        ({"address": 1 << 47}, "EINVAL"),
        ({"address": 2**64 - 2**47 - PAGE}, "EINVAL"),
        ({"address": 2**64 - 2**47}, None),
        ({"address": 2**64 - 4 * MIB - 0x10000}, "EINVAL"),
        ({"address": 2**64 - 4 * MIB - 0x11000}, None),
        ({"address": BASE + 1}, "EINVAL"),
        ({"size": 0}, "EINVAL"),
        ({"size": 100}, "EINVAL"),
        ({"size": 2 * PAGE, "offset": PAGE}, "EINVAL"),
        ({"flags": 1 << 10}, "EINVAL"),
        ({"flags": READ_WRITE | MapFlag.PAGE_PRT}, "EINVAL"),
        ({"how": 5}, "EINVAL"),
        ({"handle": 9}, "ENOENT"),
        ({"address": 2 * BASE - PAGE, "size": 2 * PAGE}, "EINVAL"),
        ({"address": 2 * BASE + PAGE, "how": MapOperation.UNMAP}, "ENOENT"),
        ({"address": 2 * BASE, "how": MapOperation.UNMAP}, None),
    ],
)
def test_mapping_is_refused_as_by_the_kernel(node, request_, error):
    handle = node.create(2 * PAGE)
    node.map(handle, 2 * BASE, 2 * PAGE)
    assert refusal(node.map, **{"handle": handle, "address": BASE} | request_) == error


@pytest.mark.parametrize("arch", Arch)
def test_page_tables_are_the_kernels(arch):
    """Walked here with the bits of the kernel's header, through debugfs."""
    vm = kernel_headers.macros("amdgpu/amdgpu_vm.h")
    is_new = arch is Arch.GFX1201
    leaf = vm["AMDGPU_PDE_PTE_GFX12" if is_new else "AMDGPU_PDE_PTE"]
    uncached = vm[f"AMDGPU_PTE_MTYPE_{'GFX12' if is_new else 'NV10'}_SHIFT(3)"]
    with Card(arch) as card:
        node, vram = Node(card), File(card, f"{DEBUGFS}/amdgpu_vram")
        large, small = node.create(2 * MIB + PAGE, Domain.VRAM), node.create()
        node.memory(large, 2 * MIB + PAGE)[-4:] = b"vram"
        node.memory(small)[:3] = b"gtt"
        node.map(large, BASE, 2 * MIB + PAGE, flags=MapFlag.PAGE_READABLE)
        node.map(small, BASE + GIB, flags=READ_WRITE | MemoryType.UC)
        stem = f"GCVM_CONTEXT{resident(card, node)}_PAGE_TABLE_BASE_ADDR"
        root = peek(card, f"{stem}_HI32") << 32 | peek(card, f"{stem}_LO32")
        bottom = peek(card, "GCMC_VM_FB_OFFSET") << 24

        def walk(address):
            entry = root
            for shift in (39, 30, 21, 12):
                place = (entry & 0xFFFF_FFFF_FFC0) - bottom + 8 * (address >> shift & 511)
                entry = int.from_bytes(vram.read(place, 8), "little")
                if entry & leaf:
                    break
            return shift, entry & 0xFFFF_FFFF_F000, entry & ~0xFFFF_FFFF_F000

        readable, page = vm["AMDGPU_PTE_VALID | AMDGPU_PTE_READABLE"], leaf * is_new
        shift, first, flags = walk(BASE)
        assert (shift, flags) == (21, readable | leaf | vm["AMDGPU_PTE_FRAG(9)"])
        assert walk(BASE + 2 * MIB) == (12, first + 2 * MIB, readable | page)
        assert vram.read(first + 2 * MIB + PAGE - 4 - bottom, 4) == b"vram"
        shift, bus_address, flags = walk(BASE + GIB)
        system = vm["AMDGPU_PTE_SYSTEM | AMDGPU_PTE_SNOOPED | AMDGPU_PTE_WRITEABLE"]
        assert (shift, flags) == (12, readable | system | uncached | page)
        iomem = File(card, f"{DEBUGFS}/amdgpu_iomem")
        assert iomem.read(bus_address, 3) == b"gtt"
        node.free(small)
        assert not walk(BASE + GIB)[2] & vm["AMDGPU_PTE_VALID"]
        assert refusal(iomem.read, bus_address, 3) == "EPERM"


@pytest.mark.parametrize("arch", Arch)
def test_the_chip_sees_whatever_is_mapped_replaced_and_cleared(arch):
    chance, pages = random.Random(7), 2048
    with Card(arch) as card:
        node = Node(card)
        vmid = resident(card, node)
        handles = [node.create(pages * PAGE, domain) for domain in (Domain.VRAM, Domain.GTT)]
        for handle in handles:
            memory = node.memory(handle, pages * PAGE).cast("I")
            for page in range(pages):
                memory[page * PAGE // 4] = handle << 16 | page
        expected = {}
        for _ in range(40):
            grain = chance.choice([1, 512])
            first, offset = (grain * chance.randrange(pages // 2 // grain) for _ in range(2))
            count, handle = chance.randrange(1, pages // 2), chance.choice([*handles, 0])
            how = MapOperation.REPLACE if handle else MapOperation.CLEAR
            node.map(handle, BASE + first * PAGE, count * PAGE, offset * PAGE, how=how)
            expected |= {first + n: handle and handle << 16 | offset + n for n in range(count)}
            seen = {
                (mapping.address - BASE) // PAGE + index: int(word)
                for mapping in card.chip.mappings(vmid)
                if mapping.address < 2 * BASE
                for index, word in enumerate(mapping.data.view("u4")[:: PAGE // 4])
            }
            assert seen == {page: word for page, word in expected.items() if word}


def test_a_buffer_can_be_shared_between_files(card, node):
    handle, other = node.create(), Node(card)
    node.memory(handle)[:6] = b"shared"
    shared = node.ioctl(Ioctl.PRIME_HANDLE_TO_FD, arguments.SharedBuffer(handle, os.O_CLOEXEC))
    assert node.call("lseek", shared.fd, 0, os.SEEK_END) == PAGE
    assert node.ioctl(Ioctl.PRIME_FD_TO_HANDLE, shared).handle == handle
    node.free(handle)
    assert other.memory(other.ioctl(Ioctl.PRIME_FD_TO_HANDLE, shared).handle)[:6] == b"shared"
    shared.fd = node.fd
    assert refusal(other.ioctl, Ioctl.PRIME_FD_TO_HANDLE, shared) == "EINVAL"
