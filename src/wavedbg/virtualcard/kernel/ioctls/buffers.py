"""Making, sharing, listing and mapping buffers."""

import errno
import os
from ctypes import Structure

from wavedbg.virtualcard.kernel import arguments, spaces
from wavedbg.virtualcard.kernel.client import Client, handles
from wavedbg.virtualcard.kernel.fences import pending
from wavedbg.virtualcard.kernel.files import File, require
from wavedbg.virtualcard.kernel.memory import PAGE, Buffer
from wavedbg.virtualcard.kernel.page_tables import Range
from wavedbg.virtualcard.kernel.uapi import (
    BufferOperation,
    Creation,
    Domain,
    Ioctl,
    ListOperation,
    MapFlag,
    MapOperation,
    MetadataOperation,
    VmOperation,
)
from wavedbg.virtualcard.shim import Call, Refusal

_FIRST_MAP_OFFSET = 1 << 32
_MOST_LISTED = 128 * 1024
_MOST_METADATA = 256  # bytes
_SPARSE_FLAGS = MapFlag.DELAY_UPDATE | MapFlag.PAGE_PRT
_ORDINARY_FLAGS = sum(MapFlag) - MapFlag.PAGE_PRT


class SharedBuffer(File):
    """A dma-buf."""

    def __init__(self, buffer: Buffer) -> None:
        self.buffer = buffer
        self.size = buffer.size

    def locate(self, offset: int, size: int) -> int:
        require(offset + size <= self.size)
        return self.buffer.file_offset + offset


def deadline(timeout: int) -> int | None:
    """amdgpu's timeouts are unsigned, and those that look negative mean never."""
    return None if timeout >> 63 else timeout


@handles(Ioctl.AMDGPU_GEM_CREATE)
def create(client: Client, call: Call, request: arguments.Creation) -> int:
    require(not request.domain_flags & ~sum(Creation) and not request.domains & ~sum(Domain))
    require(request.bo_size)
    size = request.bo_size + -request.bo_size % PAGE
    alignment = request.alignment + -request.alignment % PAGE
    try:
        require(request.domains & Domain.VRAM)
        buffer = client.driver.vram.allocate(size, alignment)
    except Refusal:
        buffer = client.driver.gtt.allocate(size, alignment)
    buffer.alignment, buffer.domains = alignment, request.domains
    buffer.flags = request.domain_flags | Creation.VRAM_CLEARED
    return client.buffers.add(buffer)


@handles(Ioctl.GEM_CLOSE)
def close(client: Client, call: Call, request: arguments.Handle) -> None:
    buffer = client.buffers.remove(request.handle)
    client.mappable.pop(_FIRST_MAP_OFFSET + buffer.file_offset, None)
    client.space.forget(buffer)


@handles(Ioctl.AMDGPU_GEM_MMAP)
def map_offset(client: Client, call: Call, request: arguments.Handle) -> int:
    buffer = client.buffers[request.handle]
    require(not buffer.flags & Creation.NO_CPU_ACCESS, errno.EPERM)
    offset = _FIRST_MAP_OFFSET + buffer.file_offset
    client.mappable[offset] = buffer
    return offset


@handles(Ioctl.AMDGPU_GEM_METADATA)
def metadata(client: Client, call: Call, request: arguments.Metadata) -> Structure:
    buffer = client.buffers[request.handle]
    if request.op == MetadataOperation.SET_METADATA:
        require(request.data[2] & 0xFFFFFFFF <= _MOST_METADATA)
        buffer.metadata = list(request.data)
    elif request.op == MetadataOperation.GET_METADATA:
        request.data[:] = buffer.metadata or [0] * len(request.data)
    return request


@handles(Ioctl.AMDGPU_GEM_OP)
def describe(client: Client, call: Call, request: arguments.BufferOperation) -> None:
    buffer = client.buffers[request.handle]
    require(request.op == BufferOperation.GET_GEM_CREATE_INFO)
    creation = arguments.Creation(buffer.size, buffer.alignment, buffer.domains, buffer.flags)
    call.store(request.value, bytes(creation))


@handles(Ioctl.AMDGPU_GEM_WAIT_IDLE)
def wait_idle(client: Client, call: Call, request: arguments.BufferWait) -> Structure:
    buffer = client.buffers[request.handle]
    users = client.space.jobs if buffer.flags & Creation.VM_ALWAYS_VALID else buffer.users
    idle = client.monitor.await_for(call, lambda: not pending(users), deadline(request.timeout))
    return arguments.BufferState(status=not idle)


@handles(Ioctl.PRIME_HANDLE_TO_FD)
def export(client: Client, call: Call, request: arguments.SharedBuffer) -> Structure:
    require(not request.flags & ~(os.O_CLOEXEC | os.O_RDWR))
    buffer = client.buffers[request.handle]
    require(not buffer.flags & Creation.VM_ALWAYS_VALID, errno.EPERM)
    with client.monitor.released():
        request.fd = call.serve(SharedBuffer(buffer), request.flags)
    return request


@handles(Ioctl.PRIME_FD_TO_HANDLE)
def adopt(client: Client, call: Call, request: arguments.SharedBuffer) -> Structure:
    with client.monitor.released():
        file = call.file_at(request.fd)
    if not isinstance(file, SharedBuffer):
        raise Refusal(errno.EINVAL)
    known = (handle for handle, buffer in client.buffers.objects.items() if buffer is file.buffer)
    request.handle = next(known, 0) or client.buffers.add(file.buffer)
    return request


def listed_buffers(client: Client, call: Call, request: arguments.BufferList) -> list[Buffer]:
    stride = request.bo_info_size
    require(request.bo_number <= _MOST_LISTED and stride <= PAGE)
    with client.monitor.released():
        entries = call.fetch(request.bo_info_ptr, request.bo_number * stride)
    starts = (index * stride for index in range(request.bo_number))
    return [client.buffers[int.from_bytes(entries[at : at + 4], "little")] for at in starts]


@handles(Ioctl.AMDGPU_BO_LIST)
def buffer_list(client: Client, call: Call, request: arguments.BufferList) -> int:
    match request.operation:
        case ListOperation.CREATE:
            return client.lists.add(listed_buffers(client, call, request))
        case ListOperation.UPDATE:
            client.lists[request.list_handle][:] = listed_buffers(client, call, request)
            return request.list_handle
        case ListOperation.DESTROY:
            if request.list_handle in client.lists.objects:
                client.lists.remove(request.list_handle)
            return 0
    raise Refusal(errno.EINVAL)


@handles(Ioctl.AMDGPU_GEM_VA)
def change_mappings(client: Client, call: Call, request: arguments.MapRequest) -> None:
    require(request.va_address >= spaces.RESERVED_BOTTOM and request.va_address not in spaces.HOLE)
    start = request.va_address % spaces.SIZE
    end = start + request.map_size
    require(end <= spaces.SIZE - spaces.RESERVED_TOP)
    require(not request.flags & ~_ORDINARY_FLAGS or not request.flags & ~_SPARSE_FLAGS)
    require(request.operation in list(MapOperation))
    unbacked = request.operation == MapOperation.CLEAR or request.flags & MapFlag.PAGE_PRT
    buffer = None if unbacked else client.buffers[request.handle]
    if request.operation == MapOperation.UNMAP:
        client.space.unmap(buffer, start - start % PAGE)
        return
    offset = 0 if request.operation == MapOperation.CLEAR else request.offset_in_bo
    require(request.map_size and not (start | end | offset) % PAGE)
    require(buffer is None or offset + request.map_size <= buffer.size)
    if request.operation != MapOperation.MAP:
        client.space.clear(start, end)
    if request.operation != MapOperation.CLEAR:
        client.space.map(Range(start, end, buffer, offset, request.flags))


@handles(Ioctl.AMDGPU_VM)
def reserve_vmid(client: Client, call: Call, request: arguments.VmRequest) -> None:
    require(not request.flags and request.op in list(VmOperation))
    if request.op == VmOperation.RESERVE_VMID:
        client.driver.vmids.reserve(client.space)
    else:
        client.driver.vmids.unreserve(client.space)
    client.monitor.notify_all()
