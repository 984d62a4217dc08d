"""The structures that ioctls take, with the kernel's names for their fields."""

import ctypes
from ctypes import Structure
from typing import Annotated, Any

from wavedbg.virtualcard.structures import I32, I64, U32, U64, Pointer, laid_out_as


@laid_out_as("drm_version")
class Version(Structure):
    version_major: I32
    version_minor: I32
    version_patchlevel: I32
    name_len: U64
    name: Pointer
    date_len: U64
    date: Pointer
    desc_len: U64
    desc: Pointer


@laid_out_as("drm_get_cap")
class Capability(Structure):
    capability: U64
    value: U64


@laid_out_as("drm_gem_close")
class Handle(Structure):
    handle: U32
    pad: U32


@laid_out_as("drm_prime_handle")
class SharedBuffer(Structure):
    handle: U32
    flags: U32
    fd: I32


@laid_out_as("drm_amdgpu_gem_create_in")
class Creation(Structure):
    bo_size: U64
    alignment: U64
    domains: U64
    domain_flags: U64


@laid_out_as("drm_amdgpu_gem_metadata")
class Metadata(Structure):
    handle: U32
    op: U32
    data: Annotated[Any, ctypes.c_uint64 * 35]


@laid_out_as("drm_amdgpu_gem_op")
class BufferOperation(Structure):
    handle: U32
    op: U32
    value: Pointer


@laid_out_as("drm_amdgpu_gem_wait_idle_in")
class BufferWait(Structure):
    handle: U32
    flags: U32
    timeout: U64


@laid_out_as("drm_amdgpu_gem_wait_idle_out")
class BufferState(Structure):
    status: U32
    domain: U32


@laid_out_as("drm_amdgpu_bo_list_in")
class BufferList(Structure):
    operation: U32
    list_handle: U32
    bo_number: U32
    bo_info_size: U32
    bo_info_ptr: Pointer


@laid_out_as("drm_amdgpu_gem_va")
class MapRequest(Structure):
    handle: U32
    _pad: U32
    operation: U32
    flags: U32
    va_address: U64
    offset_in_bo: U64
    map_size: U64


@laid_out_as("drm_amdgpu_vm_in")
class VmRequest(Structure):
    op: U32
    flags: U32


@laid_out_as("drm_amdgpu_ctx_in")
class ContextRequest(Structure):
    op: U32
    flags: U32
    ctx_id: U32
    priority: I32


@laid_out_as("drm_amdgpu_cs_in")
class Submission(Structure):
    ctx_id: U32
    bo_list_handle: U32
    num_chunks: U32
    flags: U32
    chunks: Pointer


@laid_out_as("drm_amdgpu_cs_chunk")
class Chunk(Structure):
    chunk_id: U32
    length_dw: U32
    chunk_data: Pointer


@laid_out_as("drm_amdgpu_cs_chunk_ib")
class IndirectBuffer(Structure):
    _pad: U32
    flags: U32
    va_start: U64
    ib_bytes: U32
    ip_type: U32
    ip_instance: U32
    ring: U32


@laid_out_as("drm_amdgpu_cs_chunk_fence")
class UserFence(Structure):
    handle: U32
    offset: U32


@laid_out_as("drm_amdgpu_cs_chunk_dep")
class Dependency(Structure):
    ip_type: U32
    ip_instance: U32
    ring: U32
    ctx_id: U32
    handle: U64


@laid_out_as("drm_amdgpu_cs_chunk_sem")
class Semaphore(Structure):
    handle: U32


@laid_out_as("drm_amdgpu_cs_chunk_syncobj")
class TimelinePoint(Structure):
    handle: U32
    flags: U32
    point: U64


@laid_out_as("drm_amdgpu_wait_cs_in")
class JobWait(Structure):
    handle: U64
    timeout: U64
    ip_type: U32
    ip_instance: U32
    ring: U32
    ctx_id: U32


@laid_out_as("drm_amdgpu_fence")
class JobName(Structure):
    ctx_id: U32
    ip_type: U32
    ip_instance: U32
    ring: U32
    seq_no: U64


@laid_out_as("drm_amdgpu_wait_fences_in")
class JobsWait(Structure):
    fences: Pointer
    fence_count: U32
    wait_all: U32
    timeout_ns: U64


@laid_out_as("drm_amdgpu_wait_fences_out")
class JobsState(Structure):
    status: U32
    first_signaled: U32


@laid_out_as("drm_syncobj_create")
class SyncCreation(Structure):
    handle: U32
    flags: U32


@laid_out_as("drm_syncobj_handle")
class SharedSync(Structure):
    handle: U32
    flags: U32
    fd: I32
    pad: U32


@laid_out_as("drm_syncobj_array")
class SyncArray(Structure):
    handles: Pointer
    count_handles: U32
    pad: U32


@laid_out_as("drm_syncobj_timeline_array")
class TimelineArray(Structure):
    handles: Pointer
    points: Pointer
    count_handles: U32
    flags: U32


@laid_out_as("drm_syncobj_wait")
class SyncWait(Structure):
    handles: Pointer
    timeout_nsec: I64
    count_handles: U32
    flags: U32
    first_signaled: U32
    pad: U32


@laid_out_as("drm_syncobj_timeline_wait")
class TimelineWait(Structure):
    handles: Pointer
    points: Pointer
    timeout_nsec: I64
    count_handles: U32
    flags: U32
    first_signaled: U32
    pad: U32


@laid_out_as("drm_syncobj_transfer")
class Transfer(Structure):
    src_handle: U32
    dst_handle: U32
    src_point: U64
    dst_point: U64
    flags: U32
    pad: U32


@laid_out_as("sync_merge_data")
class Merge(Structure):
    name: Annotated[bytes, ctypes.c_char * 32]
    fd2: I32
    fence: I32
    flags: U32
    pad: U32
