"""Sync objects, their timelines, and the files in which they and their fences travel."""

import errno
import struct
import time
from ctypes import Structure

from wavedbg.virtualcard.kernel import arguments
from wavedbg.virtualcard.kernel.client import Client, handles
from wavedbg.virtualcard.kernel.fences import Fences, Monitor, SyncObject, pending, when_signalled
from wavedbg.virtualcard.kernel.files import File, require
from wavedbg.virtualcard.kernel.uapi import Ioctl, OtherIoctl, SyncFlag
from wavedbg.virtualcard.shim import Call, Refusal

_MOST_OBJECTS = 1 << 16
_SUBMIT_PATIENCE = 5 * 10**9  # nanoseconds
_WAIT_FLAGS = (
    SyncFlag.WAIT_FLAGS_WAIT_ALL | SyncFlag.WAIT_FLAGS_WAIT_FOR_SUBMIT
) | SyncFlag.WAIT_FLAGS_WAIT_DEADLINE


class SharedSyncObject(File):
    def __init__(self, sync_object: SyncObject) -> None:
        self.sync_object = sync_object


class SyncFile(File):
    """Polls as readable once its fences have signalled."""

    def __init__(self, monitor: Monitor, fences: Fences) -> None:
        self._monitor = monitor
        self.fences = fences

    def give(self, call: Call) -> int:
        descriptor = call.serve(self)
        with self._monitor:
            when_signalled(self.fences, lambda: call.channel.make_readable(self))
        return descriptor

    def ioctl(self, call: Call, request: int, address: int) -> None:
        require(request == OtherIoctl.SYNC_IOC_MERGE, errno.ENOTTY)
        merge = call.fetch_one(arguments.Merge, address)
        require(not merge.flags and not merge.pad)
        other = call.file_at(merge.fd2)
        if not isinstance(other, SyncFile):
            raise Refusal(errno.ENOENT)
        merge.fence = SyncFile(self._monitor, pending(self.fences, other.fences)).give(call)
        call.store(address, bytes(merge))


def submitted(client: Client, call: Call, handle: int, point: int, flags: int) -> Fences:
    """The fences behind a point, which must be there unless `flags` says to wait a little."""
    require(not flags & ~SyncFlag.WAIT_FLAGS_WAIT_FOR_SUBMIT)
    sync_object = client.sync_objects[handle]
    until = time.monotonic_ns() + _SUBMIT_PATIENCE if flags else 0
    client.monitor.await_for(call, lambda: sync_object.find(point) is not None, until)
    if (fences := sync_object.find(point)) is None:
        raise Refusal(errno.ETIME if flags else errno.EINVAL)
    return fences


@handles(Ioctl.SYNCOBJ_CREATE)
def create(client: Client, call: Call, request: arguments.SyncCreation) -> Structure:
    require(not request.flags & ~SyncFlag.CREATE_SIGNALED)
    sync_object = SyncObject()
    if request.flags:
        sync_object.put(0, ())
    request.handle = client.sync_objects.add(sync_object)
    return request


@handles(Ioctl.SYNCOBJ_DESTROY)
def destroy(client: Client, call: Call, request: arguments.Handle) -> None:
    require(not request.pad)
    client.sync_objects.remove(request.handle)


@handles(Ioctl.SYNCOBJ_HANDLE_TO_FD)
def export(client: Client, call: Call, request: arguments.SharedSync) -> Structure:
    require(not request.pad and not request.flags & ~SyncFlag.HANDLE_TO_FD_FLAGS_EXPORT_SYNC_FILE)
    sync_object = client.sync_objects[request.handle]
    fences = submitted(client, call, request.handle, 0, 0) if request.flags else None
    with client.monitor.released():
        if fences is None:
            request.fd = call.serve(SharedSyncObject(sync_object))
        else:
            request.fd = SyncFile(client.monitor, fences).give(call)
    return request


@handles(Ioctl.SYNCOBJ_FD_TO_HANDLE)
def adopt(client: Client, call: Call, request: arguments.SharedSync) -> Structure:
    require(not request.pad and not request.flags & ~SyncFlag.FD_TO_HANDLE_FLAGS_IMPORT_SYNC_FILE)
    with client.monitor.released():
        file = call.file_at(request.fd)
    if request.flags and isinstance(file, SyncFile):
        client.sync_objects[request.handle].put(0, file.fences)
        client.monitor.notify_all()
    elif not request.flags and isinstance(file, SharedSyncObject):
        request.handle = client.sync_objects.add(file.sync_object)
    else:
        raise Refusal(errno.EINVAL)
    return request


@handles(Ioctl.SYNCOBJ_RESET)
def reset(client: Client, call: Call, request: arguments.SyncArray) -> None:
    require(not request.pad)
    for sync_object, _ in _points(client, call, request.handles, 0, request.count_handles):
        sync_object.clear()


@handles(Ioctl.SYNCOBJ_SIGNAL)
def signal(client: Client, call: Call, request: arguments.SyncArray) -> None:
    as_timeline = arguments.TimelineArray(request.handles, 0, request.count_handles, request.pad)
    signal_points(client, call, as_timeline)


@handles(Ioctl.SYNCOBJ_TIMELINE_SIGNAL)
def signal_points(client: Client, call: Call, request: arguments.TimelineArray) -> None:
    require(not request.flags)
    points = _points(client, call, request.handles, request.points, request.count_handles)
    for sync_object, point in points:
        sync_object.put(point, ())
    client.monitor.notify_all()


@handles(Ioctl.SYNCOBJ_QUERY)
def query(client: Client, call: Call, request: arguments.TimelineArray) -> None:
    require(not request.flags & ~SyncFlag.QUERY_FLAGS_LAST_SUBMITTED)
    values = [
        sync_object.last_submitted if request.flags else sync_object.last_signalled
        for sync_object, _ in _points(client, call, request.handles, 0, request.count_handles)
    ]
    call.store(request.points, struct.pack(f"{len(values)}Q", *values))


@handles(Ioctl.SYNCOBJ_TRANSFER)
def transfer(client: Client, call: Call, request: arguments.Transfer) -> None:
    require(not request.pad)
    target = client.sync_objects[request.dst_handle]
    fences = submitted(client, call, request.src_handle, request.src_point, request.flags)
    target.put(request.dst_point, fences)
    client.monitor.notify_all()


@handles(Ioctl.SYNCOBJ_WAIT)
def wait(client: Client, call: Call, request: arguments.SyncWait) -> Structure:
    require(not request.flags & ~_WAIT_FLAGS)
    return _wait(client, call, request, 0)


@handles(Ioctl.SYNCOBJ_TIMELINE_WAIT)
def wait_for_points(client: Client, call: Call, request: arguments.TimelineWait) -> Structure:
    require(not request.flags & ~(_WAIT_FLAGS | SyncFlag.WAIT_FLAGS_WAIT_AVAILABLE))
    return _wait(client, call, request, request.points)


def _wait(
    client: Client, call: Call, request: arguments.SyncWait | arguments.TimelineWait, points: int
) -> Structure:
    if not request.count_handles:
        return request
    wanted = _points(client, call, request.handles, points, request.count_handles)
    found = [sync_object.find(point) for sync_object, point in wanted]
    available_will_do = request.flags & SyncFlag.WAIT_FLAGS_WAIT_AVAILABLE
    patient = available_will_do or request.flags & SyncFlag.WAIT_FLAGS_WAIT_FOR_SUBMIT
    require(patient or None not in found)
    enough = all if request.flags & SyncFlag.WAIT_FLAGS_WAIT_ALL else any

    def reached() -> list[bool]:
        # A fence, once found, is the one waited for, whatever then happens to the object.
        for index, (sync_object, point) in enumerate(wanted):
            if found[index] is None:
                found[index] = sync_object.find(point)
        return [each is not None and bool(available_will_do or not pending(each)) for each in found]

    done = client.monitor.await_for(call, lambda: enough(reached()), request.timeout_nsec)
    require(done, errno.ETIME)
    request.first_signaled = reached().index(True)
    return request


def _points(
    client: Client, call: Call, objects: int, points: int, count: int
) -> list[tuple[SyncObject, int]]:
    """From the program's two arrays. Without the second, every point is 0."""
    require(0 < count <= _MOST_OBJECTS)
    with client.monitor.released():
        names, values = call.gather([(objects, 4 * count), (points, 8 * count if points else 0)])
    numbers = memoryview(values).cast("Q") if points else [0] * count
    pairs = zip(memoryview(names).cast("I"), numbers, strict=True)
    return [(client.sync_objects[handle], point) for handle, point in pairs]
