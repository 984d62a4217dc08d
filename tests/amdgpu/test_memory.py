"""Buffers, jobs and the page walker, on the virtual card."""

import os
import socket

import numpy as np
import pytest

import wavedbg as api
from tests.support.cli import EXAMPLES
from tests.support.machines import bench_on, device_on, state, system_of
from wavedbg.amdgpu import CardError
from wavedbg.amdgpu.device import Device
from wavedbg.amdgpu.jobs import JobLost
from wavedbg.amdgpu.lease import Lease
from wavedbg.amdgpu.mirror import Mirror
from wavedbg.amdgpu.pagetables import PageWalker
from wavedbg.errors import InputError
from wavedbg.isa import Arch
from wavedbg.program import Mapping
from wavedbg.virtualcard import Card, Machine


@pytest.fixture(params=list(Arch))
def card(request):
    with Card(request.param) as card:
        yield card


def noise(size):
    return np.random.default_rng(size).integers(0, 256, size, np.uint8)


def test_a_mirror_keeps_to_its_mappings_bytes(card):
    first, second = Mapping(0x10_0F00, noise(0x180)), Mapping(0x10_1080, noise(8), writable=False)
    original = first.data.tobytes() + second.data.tobytes()
    with device_on(card) as device:
        mirror = Mirror(device, [second, first], cached=False)
        assert mirror.read(first.address, len(original)) == original
        with pytest.raises(InputError, match="cannot access memory at 0x101088"):
            mirror.write(0x10_1084, b"too long")
        mirror.write(0x10_107E, b"both")
        assert mirror.read(0x10_107E, 10) == b"both" + original[-6:]
        mirror.download()
    assert (first.data[-2:].tobytes(), second.data.tobytes()) == (b"bo", original[-8:])


@pytest.mark.parametrize(
    ("address", "size", "options", "memory", "page_size", "flags"),
    [
        (0x7654_3210_0000, 8192, {}, "system", 4096, ("rw-", "cached")),
        (0x40_0000, 8192, {"vram": True, "cached": False}, "VRAM", 4096, ("rw-", "uncached")),
        (0x40_0000, 4 << 20, {"vram": True, "writable": False}, "VRAM", 2 << 20, ("r--", "cached")),
        (0xFFFF_8001_0000_0000, 8192, {"executable": True}, "system", 4096, ("rwx", "cached")),
    ],
)
def test_the_walker_finds_what_the_cpu_wrote(
    card, address, size, options, memory, page_size, flags
):
    with bench_on(card) as bench:
        bench.device.allocate(size, address, **options).write(0, data := noise(size))
        bench.spin()
        walker, middle = PageWalker(bench.lease), size // 2
        found = walker.walk(address + middle)
        assert (found.vmid, found.physical.memory) == (card.reserved_vmid, memory)
        assert (found.page_size, found.entries[-1].flags[:2]) == (page_size, flags)
        assert walker.read(address + middle - 3, 9) == data[middle - 3 : middle + 6].tobytes()
        with pytest.raises(InputError, match=f"cannot access memory at {address + size:#x}"):
            walker.read(address + size - 1, 2)
        with pytest.raises(InputError, match="outside the card's 48-bit address space"):
            walker.walk(1 << 50)


def test_info_pagetable(card):
    x, y = np.arange(64, dtype=np.float32), np.zeros(64, np.float32)
    kernel = api.load(EXAMPLES / "saxpy.cl", arch=card.arch, opt=0)["saxpy"]
    shape = {"groups": 1, "group_size": 64}
    with kernel.launch(x, y, 2.0, 64, **shape, device="virtual").debug() as session:
        head, _, *rows, where, data = session.execute("info pagetable &x[3]").splitlines()
        assert head.startswith("0x1000000000c <x+12> in VMID ")
        levels = [row.split()[:2] for row in rows]
        assert levels[1:] == [["PDE2", "2"], ["PDE1", "0"], ["PDE0", "0"], ["PTE", "0"]]
        assert where.endswith("00c, in a page of 4 KiB.")
        assert data.endswith(x[3:7].tobytes().hex(" "))
        assert "x, uncached" in session.execute("info pagetable $pc")
        assert session.execute("info pagetable 0").endswith("not valid\nIt is not mapped.")
        with pytest.raises(InputError, match="only global addresses"):
            session.execute("info pagetable private#0")
        session.execute("continue")
        with pytest.raises(InputError, match="only while the kernel is on the card"):
            session.execute("info pagetable x")
    with (
        kernel.launch(x, y, 2.0, 64, **shape).debug() as session,
        pytest.raises(InputError, match="the software GPU has no page tables"),
    ):
        session.execute("info pagetable x")


def test_a_descriptor_from_another_process_is_shared_and_left_open(card):
    system, before = system_of(card), state(card)
    sender, receiver = socket.socketpair()
    with sender, receiver, system.opened(card.node) as theirs:
        socket.send_fds(sender, [b"."], [theirs])
        _, (ours,), *_ = socket.recv_fds(receiver, 1, 1)
        with Device(system, ours) as device, Lease(device) as lease:
            assert (device.node, device.arch) == (card.node, card.arch)
            assert lease.vmid == card.reserved_vmid
        assert state(card) == before  # though the file, which holds the reservation, is still open
        os.close(ours)


def test_a_job_that_times_out_says_so():
    with Card(Arch.GFX1100, Machine(lockup_timeout="10000,2000")) as card, bench_on(card) as bench:
        job = bench.start(bench.dispatch("spin"))
        with pytest.raises(JobLost, match=r"outlasted amdgpu\.lockup_timeout"):
            bench.eventually(job.wait)


def test_more_memory_than_there_is(card):
    with device_on(card) as device, pytest.raises(CardError, match="could not allocate 1,099,"):
        device.allocate(1 << 40, vram=True)
