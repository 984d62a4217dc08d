"""Lines about launches, memory and the VMID. Each returns what it found, or raises Failure."""

import numpy as np
from numpy.typing import NDArray

from wavedbg.amdgpu.buffers import LARGE_PAGE
from wavedbg.amdgpu.lease import Lease
from wavedbg.amdgpu.pagetables import SYSTEM, VRAM, PageWalker
from wavedbg.amdgpu.registers import Register
from wavedbg.amdgpu.selftest.bench import SIGNATURE, Bench, require
from wavedbg.amdgpu.uapi import PAGE
from wavedbg.program.abi import layout
from wavedbg.program.dispatch import PRIVATE_APERTURE, SHARED_APERTURE

_GROUPS, _GROUP_SIZE = (128, 1, 1), (64, 1, 1)
_ITEMS = 128 * 64


def vmid(bench: Bench) -> str:
    return f"our jobs run on VMID {bench.lease.vmid}"


def dispatch(bench: Bench) -> str:
    z, y, x = np.indices((3, 4, 8)).reshape(3, -1)
    expected = np.column_stack([np.tile(x | y << 10 | z << 20, 12), [SIGNATURE] * 12 * 96]).ravel()
    for size in (32, 64):
        bench.buffer.data[:] = 0
        bench.run(
            bench.dispatch("identities", groups=(2, 3, 2), group_size=(8, 4, 3), wave_size=size)
        )
        _compare(bench, expected, f"ids and user SGPRs in wave{size}")
    return "ids and user SGPRs are right in wave32 and wave64"


def lds(bench: Bench) -> str:
    bench.run(bench.dispatch("lds", groups=_GROUPS, group_size=_GROUP_SIZE, lds_size=64 << 10))
    _compare(bench, np.arange(_ITEMS) ^ 63, "values swapped through LDS")
    return "the waves of a workgroup share 64 KiB"


def scratch(bench: Bench) -> str:
    bench.run(bench.dispatch("scratch", groups=_GROUPS, group_size=_GROUP_SIZE, scratch_size=256))
    _compare(bench, 2 * np.arange(_ITEMS), "values kept in scratch")
    return "each work-item has its own"


def apertures(bench: Bench) -> str:
    bench.run(bench.dispatch("apertures"))
    shared, private = (int(high) << 32 for high in bench.results(2))
    found = f"LDS is at {shared:#x}, and scratch at {private:#x}"
    require((shared, private) == (SHARED_APERTURE, PRIVATE_APERTURE), found)
    return found


def system_mailbox(bench: Bench) -> str:
    bench.finish(bench.spin())
    return "the CPU and a running wave see each other's writes"


def vram_mailbox(bench: Bench) -> str:
    bench.page = bench.device.allocate(PAGE, vram=True, cached=False)
    return system_mailbox(bench)


def page_walk(bench: Bench) -> str:
    buffers = {
        SYSTEM: bench.device.allocate(2 * PAGE, cached=False),
        VRAM: bench.device.allocate(LARGE_PAGE, vram=True, cached=False),
    }
    job = bench.spin()
    walker, found = PageWalker(bench.lease), []
    for memory, buffer in buffers.items():
        data, address = f"{memory} across two pages".encode(), buffer.address + PAGE - 7
        buffer.write(PAGE - 7, data)
        walk = walker.walk(address)
        require(walk.physical, f"the walk to {memory} memory ends at an invalid entry")
        require(walker.read(address, len(data)) == data, f"the walk to {memory} finds other bytes")
        flags = walk.entries[-1].flags
        require(flags[:2] == ("rw-", "uncached"), f"a page of {memory} is {', '.join(flags)}")
        found.append(f"{memory} in pages of {walk.page_size >> 10} KiB")
    require(not walker.walk(layout.QUEUE).physical, "an address that we never mapped has a page")
    bench.finish(job)
    return " and ".join(found)


def restore(bench: Bench) -> str:
    names = [register for register in Register if register.name.startswith(("SQ_SHADER", "SPI"))]
    with Lease(bench.device) as lease:
        before = [lease.read(register) for register in names]
        lease.install_handler(bench.probes["handler"], bench.page.address)
        lease.put_back()
        after = [lease.read(register) for register in names]
    for register, old, new in zip(names, before, after, strict=True):
        require(old == new, f"{register.name} was {old:#x}, and is left as {new:#x}")
    return "the guardian puts the registers back"


def _compare(bench: Bench, expected: NDArray[np.integer], what: str) -> None:
    wrong = np.count_nonzero(bench.results(expected.size) != expected)
    require(not wrong, f"{wrong} of {expected.size} {what} are wrong")
