"""Contexts, submitting jobs to them, and waiting for those."""

import ctypes
import errno
import struct
from ctypes import Structure
from typing import TypeVar

from wavedbg.virtualcard.kernel import arguments
from wavedbg.virtualcard.kernel.client import Client, handles
from wavedbg.virtualcard.kernel.fences import Fence, SyncObject, pending
from wavedbg.virtualcard.kernel.files import require
from wavedbg.virtualcard.kernel.ioctls.buffers import deadline, listed_buffers
from wavedbg.virtualcard.kernel.ioctls.synchronisation import submitted
from wavedbg.virtualcard.kernel.jobs import Context, Entity, Job
from wavedbg.virtualcard.kernel.memory import PAGE
from wavedbg.virtualcard.kernel.scheduler import RINGS
from wavedbg.virtualcard.kernel.uapi import (
    Chunk,
    ContextOperation,
    ContextState,
    Domain,
    Engine,
    Ioctl,
    Priority,
)
from wavedbg.virtualcard.shim import Call, Refusal

MOST_COMMAND_BUFFERS = {Engine.GFX: 192, Engine.COMPUTE: 125}

_MOST_IN_FLIGHT = 32  # jobs of one entity
_MOST_DWORDS = 0xFFFFF
_MOST_FETCHED = 1 << 16  # chunks, fences, or dwords in a chunk
_LATEST = (1 << 64) - 1

S = TypeVar("S", bound=Structure)


class _Chunks:
    def __init__(self, call: Call, address: int, count: int) -> None:
        pointers = struct.unpack(f"{count}Q", call.fetch(address, 8 * count))
        size = ctypes.sizeof(arguments.Chunk)
        headers = [
            arguments.Chunk.from_buffer_copy(data)
            for data in call.gather((pointer, size) for pointer in pointers)
        ]
        require(all(header.chunk_id in list(Chunk) for header in headers))
        require(all(header.length_dw <= _MOST_FETCHED for header in headers), errno.ENOMEM)
        bodies = call.gather((header.chunk_data, 4 * header.length_dw) for header in headers)
        self._all = [(header.chunk_id, body) for header, body in zip(headers, bodies, strict=True)]

    def firsts(self, chunk: Chunk, kind: type[S]) -> list[S]:
        """For chunks that hold one structure each."""
        bodies = [body for found, body in self._all if found == chunk]
        require(all(len(body) >= ctypes.sizeof(kind) for body in bodies))
        return [kind.from_buffer_copy(body) for body in bodies]

    def items(self, chunk: Chunk, kind: type[S]) -> list[S]:
        """For chunks that hold an array."""
        arrays = (
            (kind * (len(body) // ctypes.sizeof(kind))).from_buffer_copy(body)
            for found, body in self._all
            if found == chunk
        )
        return [item for array in arrays for item in array]


@handles(Ioctl.AMDGPU_CTX)
def context(client: Client, call: Call, request: arguments.ContextRequest) -> int | Structure:
    driver, resets = client.driver, client.driver.scheduler.resets
    if request.op == ContextOperation.SET_STABLE_PSTATE:
        require(request.flags <= ContextState.STABLE_PSTATE_PEAK)
        client.contexts[request.ctx_id].clocks = request.flags
        return request
    require(not request.flags)
    if request.op == ContextOperation.ALLOC_CTX:
        require(driver.machine.root or request.priority not in list(Priority), errno.EACCES)
        return client.contexts.add(Context(resets, resets))
    found = client.contexts[request.ctx_id]
    match request.op:
        case ContextOperation.FREE_CTX:
            client.contexts.remove(request.ctx_id)
            return request
        case ContextOperation.QUERY_STATE:
            status = ContextState.UNKNOWN_RESET if found.resets_at_query != resets else 0
            found.resets_at_query = resets
            return arguments.ContextRequest(0, 0, 0, status)
        case ContextOperation.QUERY_STATE2:
            reset = ContextState.QUERY2_FLAGS_RESET if found.resets_at_creation != resets else 0
            return reset | (ContextState.QUERY2_FLAGS_GUILTY if found.guilty else 0)
        case ContextOperation.GET_STABLE_PSTATE:
            return found.clocks
    raise Refusal(errno.EINVAL)


@handles(Ioctl.AMDGPU_CS)
def submit(client: Client, call: Call, request: arguments.Submission) -> int:
    require(0 < request.num_chunks <= _MOST_FETCHED)
    owner = client.contexts[request.ctx_id]
    with client.monitor.released():
        chunks = _Chunks(call, request.chunks, request.num_chunks)
    job = _job_of(client, call, owner, chunks)
    _add_buffers(client, call, job, chunks, request.bo_list_handle)
    _add_dependencies(client, call, job, chunks)
    signals = _signals(client, chunks)

    entity = job.entity
    client.monitor.await_for(call, lambda: _has_room(entity), None)
    require(not owner.guilty, errno.ECANCELED)
    job.number = entity.submitted = entity.submitted + 1
    entity.recent.append(job.fence)
    for sync_object, point in signals:
        sync_object.put(point, (job.fence,))
    for buffer in job.buffers:
        buffer.users = pending(buffer.users, (job.fence,))
    client.space.jobs = pending(client.space.jobs, (job.fence,))
    client.driver.scheduler.submit(job)
    client.monitor.notify_all()
    return job.number


@handles(Ioctl.AMDGPU_WAIT_CS)
def wait(client: Client, call: Call, request: arguments.JobWait) -> int:
    fence = _fence(client, request, request.handle)
    done = client.monitor.await_for(call, lambda: fence.signalled, deadline(request.timeout))
    require(not fence.error, fence.error)
    return not done


@handles(Ioctl.AMDGPU_WAIT_FENCES)
def wait_for_several(client: Client, call: Call, request: arguments.JobsWait) -> Structure:
    require(request.fence_count <= _MOST_FETCHED and (request.fence_count or request.wait_all))
    with client.monitor.released():
        names = call.fetch_array(arguments.JobName, request.fences, request.fence_count)
    fences = [_fence(client, name, name.seq_no) for name in names]
    enough = all if request.wait_all else any
    done = client.monitor.await_for(
        call, lambda: enough(fence.signalled for fence in fences), deadline(request.timeout_ns)
    )
    for fence in fences:
        require(not fence.error, fence.error)
    first = next((index for index, fence in enumerate(fences) if fence.signalled), 0xFFFFFFFF)
    return arguments.JobsState(done, 0 if request.wait_all else first)


def _entity(owner: Context, engine: int, instance: int, ring: int) -> Entity:
    require(engine in RINGS and not instance and ring < RINGS[Engine(engine)])
    return owner.entities.setdefault((engine, ring), Entity(Engine(engine), ring))


def _has_room(entity: Entity) -> bool:
    while len(entity.recent) >= _MOST_IN_FLIGHT and entity.recent[0].signalled:
        entity.recent.popleft()
    return len(entity.recent) < _MOST_IN_FLIGHT


def _fence(
    client: Client, name: arguments.JobWait | arguments.JobName | arguments.Dependency, number: int
) -> Fence:
    entity = _entity(client.contexts[name.ctx_id], name.ip_type, name.ip_instance, name.ring)
    age = 0 if number == _LATEST else entity.submitted - number
    require(age >= 0)
    return entity.recent[-1 - age] if age < len(entity.recent) else Fence(signalled=True)


def _job_of(client: Client, call: Call, owner: Context, chunks: _Chunks) -> Job:
    commands = chunks.firsts(Chunk.IB, arguments.IndirectBuffer)
    entities = {_entity(owner, each.ip_type, each.ip_instance, each.ring) for each in commands}
    require(len(entities) == 1)  # several would be a gang, which only mesh shaders need
    job = Job(call.process, client.space, owner, entities.pop())
    job.commands = [(each.va_start, each.ib_bytes // 4) for each in commands]
    require(len(commands) <= MOST_COMMAND_BUFFERS[job.entity.engine])
    require(all(dwords <= _MOST_DWORDS for _, dwords in job.commands))
    return job


def _add_buffers(client: Client, call: Call, job: Job, chunks: _Chunks, list_handle: int) -> None:
    lists = chunks.firsts(Chunk.BO_HANDLES, arguments.BufferList)
    require(len(lists) + bool(list_handle) <= 1)
    if lists:
        job.buffers += listed_buffers(client, call, lists[0])
    elif list_handle:
        job.buffers += client.lists[list_handle]
    for place in chunks.firsts(Chunk.FENCE, arguments.UserFence):
        require(place.handle in client.buffers.objects)
        buffer = client.buffers[place.handle]
        require(buffer.size == PAGE and place.offset <= PAGE - 8 and buffer.domains == Domain.GTT)
        job.user_fence = buffer.data[place.offset : place.offset + 8]
        job.buffers.append(buffer)


def _add_dependencies(client: Client, call: Call, job: Job, chunks: _Chunks) -> None:
    # Waiting for a job to finish, where being scheduled would do, is a legal order.
    kinds = Chunk.DEPENDENCIES, Chunk.SCHEDULED_DEPENDENCIES
    jobs = (name for kind in kinds for name in chunks.items(kind, arguments.Dependency))
    binary = chunks.items(Chunk.SYNCOBJ_IN, arguments.Semaphore)
    points = chunks.items(Chunk.SYNCOBJ_TIMELINE_WAIT, arguments.TimelinePoint)
    job.dependencies = pending(
        tuple(_fence(client, name, name.handle) for name in jobs),
        *(submitted(client, call, each.handle, 0, 0) for each in binary),
        *(submitted(client, call, each.handle, each.point, each.flags) for each in points),
    )


def _signals(client: Client, chunks: _Chunks) -> list[tuple[SyncObject, int]]:
    binary = chunks.items(Chunk.SYNCOBJ_OUT, arguments.Semaphore)
    points = chunks.items(Chunk.SYNCOBJ_TIMELINE_SIGNAL, arguments.TimelinePoint)
    wanted = [(each.handle, 0) for each in binary] + [(each.handle, each.point) for each in points]
    require(all(handle in client.sync_objects.objects for handle, _ in wanted))
    return [(client.sync_objects[handle], point) for handle, point in wanted]
