"""Submission, fences, sync objects, VMIDs, and jobs that fail."""

import ctypes
import queue
import select

import pytest

from tests.support.drm import FOREVER, Node, array, awaiting, refusal, storing
from wavedbg.isa import Arch
from wavedbg.virtualcard import Card, Machine, Overseer
from wavedbg.virtualcard.kernel import answers, arguments
from wavedbg.virtualcard.kernel.uapi import (
    ContextOperation,
    ContextState,
    Ioctl,
    OtherIoctl,
    Query,
    SyncFlag,
    VmOperation,
)


class Starts(Overseer):
    def __init__(self):
        self.vmids = queue.SimpleQueue()

    def begin(self, job, vmid):
        self.vmids.put(vmid)


def sync_object(node, flags=0):
    return node.ioctl(Ioctl.SYNCOBJ_CREATE, arguments.SyncCreation(0, flags)).handle


def on_points(node, number, points, **fields):
    """An ioctl on timelines, given as {handle: point}. Gives its argument and the points."""
    handles, values = array("I", *points), array("Q", *points.values())
    kind = arguments.TimelineWait if "timeout_nsec" in fields else arguments.TimelineArray
    places = {"handles": ctypes.addressof(handles), "points": ctypes.addressof(values)}
    request = node.ioctl(number, kind(count_handles=len(points), **places, **fields))
    return request, memoryview(values).cast("B").cast("Q").tolist()


def wait(node, points, timeout=0, flags=0):
    number = Ioctl.SYNCOBJ_TIMELINE_WAIT
    return on_points(node, number, points, timeout_nsec=timeout, flags=flags)[0].first_signaled


def state(node, context):
    request = arguments.ContextRequest(ContextOperation.QUERY_STATE2, 0, context)
    return node.number(Ioctl.AMDGPU_CTX, request)


def test_a_job_is_busy_until_it_ends_and_then_writes_its_number(node):
    context, (address, words) = node.context(), node.page()
    fences = node.create()
    commands = awaiting(address, 1) + storing(address + 4, 42)
    listed = array("I", fences, 0)
    job = node.submit(
        context,
        commands,
        FENCE=arguments.UserFence(fences, 16),
        BO_HANDLES=arguments.BufferList(0, 0, 1, 8, ctypes.addressof(listed)),
    )
    assert not node.is_done(context, job, 0.01)
    assert node.number(Ioctl.AMDGPU_GEM_WAIT_IDLE, arguments.BufferWait(fences)) == 1
    assert refusal(node.is_done, context, job + 1) == "EINVAL"
    words[0] = 1
    assert node.is_done(context, job)
    assert (job, words[1], node.memory(fences).cast("Q")[2]) == (1, 42, 1)
    assert node.number(Ioctl.AMDGPU_GEM_WAIT_IDLE, arguments.BufferWait(fences)) == 0


def test_more_jobs_than_are_remembered_run_in_order(node):
    context, (address, words) = node.context(), node.page()
    jobs = [node.submit(context, awaiting(address, n) + storing(address, n + 1)) for n in range(50)]
    assert node.is_done(context, jobs[-1]) and node.is_done(context, jobs[0], 0)
    assert words[0] == 50


def test_submission_is_refused_as_by_the_kernel(node):
    context, empty = node.context(), sync_object(node)
    assert refusal(node.submit, context + 1, []) == "EINVAL"
    assert refusal(node.submit, context, [], ring=4) == "EINVAL"
    assert refusal(node.submit, context, [], engine=2) == "EINVAL"
    assert refusal(node.submit, context, [], SYNCOBJ_IN=arguments.Semaphore(empty)) == "EINVAL"
    assert refusal(node.submit, context, [], SYNCOBJ_IN=arguments.Semaphore(9)) == "ENOENT"
    assert (
        refusal(node.submit, context, [], FENCE=arguments.UserFence(node.create(8192))) == "EINVAL"
    )
    assert refusal(node.ioctl, 0x5F, arguments.Handle()) == "EINVAL"
    assert node.submit(context, []) == 1


def test_a_timeline_orders_jobs_on_two_rings(node):
    context, timeline, (address, words) = node.context(), sync_object(node), node.page()
    assert refusal(wait, node, {timeline: 3}) == "EINVAL"
    assert refusal(wait, node, {timeline: 3}, 0, SyncFlag.WAIT_FLAGS_WAIT_FOR_SUBMIT) == "ETIME"
    points = {n: arguments.TimelinePoint(timeline, 0, n) for n in (2, 3, 7)}
    node.submit(
        context, awaiting(address, 1) + storing(address + 4, 5), SYNCOBJ_TIMELINE_SIGNAL=points[3]
    )
    later = {"SYNCOBJ_TIMELINE_WAIT": points[2], "SYNCOBJ_TIMELINE_SIGNAL": points[7]}
    node.submit(context, storing(address + 4, 6), ring=1, **later)
    on_points(node, Ioctl.SYNCOBJ_TIMELINE_SIGNAL, {timeline: 8})  # which must wait its turn

    assert on_points(node, Ioctl.SYNCOBJ_QUERY, {timeline: 0})[1] == [0]
    submitted = SyncFlag.QUERY_FLAGS_LAST_SUBMITTED
    assert on_points(node, Ioctl.SYNCOBJ_QUERY, {timeline: 0}, flags=submitted)[1] == [8]
    assert wait(node, {timeline: 7}, 0, SyncFlag.WAIT_FLAGS_WAIT_AVAILABLE) == 0
    either = {timeline: 8, sync_object(node, SyncFlag.CREATE_SIGNALED): 0}
    assert wait(node, either) == 1
    assert refusal(wait, node, either, 0, SyncFlag.WAIT_FLAGS_WAIT_ALL) == "ETIME"
    words[0] = 1
    wait(node, {timeline: 8}, FOREVER)
    assert words[1] == 6
    assert on_points(node, Ioctl.SYNCOBJ_QUERY, {timeline: 0})[1] == [8]


def test_fences_travel_in_sync_files(card, node):
    context, (address, words) = node.context(), node.page()
    files = []
    for ring in range(2):
        done = sync_object(node)
        commands = awaiting(address + 4 * ring, 1)
        node.submit(context, commands, ring=ring, SYNCOBJ_OUT=arguments.Semaphore(done))
        files.append(node.ioctl(Ioctl.SYNCOBJ_HANDLE_TO_FD, arguments.SharedSync(done, 1)).fd)
    merge, other = arguments.Merge(fd2=files[1]), Node(card)
    node.call("ioctl", files[0], OtherIoctl.SYNC_IOC_MERGE, ctypes.byref(merge))
    both = sync_object(other)
    other.ioctl(Ioctl.SYNCOBJ_FD_TO_HANDLE, arguments.SharedSync(both, 1, merge.fence))
    words[0] = 1
    assert select.select([*files, merge.fence], [], [])[0] == files[:1]
    assert refusal(wait, other, {both: 0}) == "ETIME"
    words[1] = 1
    select.select([merge.fence], [], [])
    assert wait(other, {both: 0}) == 0


@pytest.mark.parametrize(("setting", "expires"), [("0,20", True), ("20", False), ("20,-1", False)])
def test_the_timeout_loses_the_context_and_no_other(setting, expires):
    with Card(Arch.GFX1100, Machine(lockup_timeout=setting)) as card:
        node = Node(card)
        guilty, innocent, (address, _) = node.context(), node.context(), node.page()
        stuck = node.submit(guilty, awaiting(address, 1))
        if not expires:  # a single value leaves compute its 60 seconds
            assert not node.is_done(guilty, stuck, 0.1)
            return
        assert refusal(node.is_done, guilty, stuck) == "ETIME"
        assert refusal(node.submit, guilty, []) == "ECANCELED"
        assert state(node, guilty) & ContextState.QUERY2_FLAGS_GUILTY
        assert state(node, innocent) == ContextState.QUERY2_FLAGS_RESET
        assert card.log == ["compute ring 0 timed out"]


def test_the_last_fault_is_kept_for_its_own_file(card, node):
    def last_fault(node):
        fault = answers.VmFault()
        question = answers.Question(ctypes.addressof(fault), 16, Query.GPUVM_FAULT)
        node.ioctl(Ioctl.AMDGPU_INFO, question)
        return fault.addr, bool(fault.status)

    context = node.context()
    assert refusal(node.is_done, context, node.submit(context, storing(0x7654_3210, 1))) == "ETIME"
    assert last_fault(node) == (0x7654_3000, True)
    assert last_fault(Node(card)) == (0, False)


@pytest.mark.parametrize("isolated", [False, True])
def test_a_reserved_vmid_leaves_the_rotation(isolated):
    starts = Starts()

    def run(node):
        context, (address, words) = node.context(), node.page()
        assert node.is_done(context, node.submit(context, storing(address, node.fd)))
        assert words[0] == node.fd  # through its own page tables
        return starts.vmids.get()

    with Card(Arch.GFX1100, Machine(enforce_isolation=isolated), overseer=starts) as card:
        reservers, others = [Node(card) for _ in range(2)], [Node(card) for _ in range(9)]
        for node in reservers:
            node.ioctl(Ioctl.AMDGPU_VM, arguments.VmRequest(VmOperation.RESERVE_VMID))
        reserved = {card.reserved_vmid}
        assert set(map(run, reservers)) == reserved
        assert set(map(run, others)) == (reserved if isolated else set(range(1, 8)) - reserved)
        for node in reservers:
            assert card.reserved_vmid is not None
            node.ioctl(Ioctl.AMDGPU_VM, arguments.VmRequest(VmOperation.UNRESERVE_VMID))
        assert (card.reserved_vmid is not None) == isolated


def test_a_job_that_fails_takes_those_behind_it_along(card, node):
    context, (address, words) = node.context(), node.page()
    bad = node.submit(context, [*awaiting(address, 1), 0xC000EE00, 0])
    behind = node.submit(context, storing(address, 2))
    words[0] = 1
    assert refusal(node.is_done, context, bad) == "ETIME"
    assert (refusal(node.is_done, context, behind), words[0]) == ("ECANCELED", 1)
    assert "0xee" in card.log[0]
