"""The structures of the INFO ioctl, with the kernel's names for their fields."""

import ctypes
from ctypes import Structure
from typing import Annotated, Any

from wavedbg.virtualcard.structures import U32, U64, Pointer, laid_out_as

Bitmap = Annotated[Any, ctypes.c_uint32 * 16]  # four words for each of four shader engines


@laid_out_as("drm_amdgpu_info")
class Question(Structure):
    return_pointer: Pointer
    return_size: U32
    query: U32
    read_mmr_reg: Annotated[Any, ctypes.c_uint32 * 4]


@laid_out_as("drm_amdgpu_info_hw_ip")
class EngineInfo(Structure):
    hw_ip_version_major: U32
    hw_ip_version_minor: U32
    capabilities_flags: U64
    ib_start_alignment: U32
    ib_size_alignment: U32
    available_rings: U32
    ip_discovery_version: U32


@laid_out_as("drm_amdgpu_heap_info")
class Heap(Structure):
    total_heap_size: U64
    usable_heap_size: U64
    heap_usage: U64
    max_allocation: U64


@laid_out_as("drm_amdgpu_memory_info")
class Heaps(Structure):
    vram: Heap
    cpu_accessible_vram: Heap
    gtt: Heap


@laid_out_as("drm_amdgpu_info_gpuvm_fault")
class VmFault(Structure):
    addr: U64
    status: U32
    vmhub: U32


@laid_out_as("drm_amdgpu_info_device")
class Device(Structure):
    device_id: U32
    chip_rev: U32
    external_rev: U32
    pci_rev: U32
    family: U32
    num_shader_engines: U32
    num_shader_arrays_per_engine: U32
    gpu_counter_freq: U32
    max_engine_clock: U64
    max_memory_clock: U64
    cu_active_number: U32
    cu_ao_mask: U32
    cu_bitmap: Bitmap
    enabled_rb_pipes_mask: U32
    num_rb_pipes: U32
    num_hw_gfx_contexts: U32
    pcie_gen: U32
    ids_flags: U64
    virtual_address_offset: U64
    virtual_address_max: U64
    virtual_address_alignment: U32
    pte_fragment_size: U32
    gart_page_size: U32
    ce_ram_size: U32
    vram_type: U32
    vram_bit_width: U32
    vce_harvest_config: U32
    gc_double_offchip_lds_buf: U32
    prim_buf_gpu_addr: U64
    pos_buf_gpu_addr: U64
    cntl_sb_buf_gpu_addr: U64
    param_buf_gpu_addr: U64
    prim_buf_size: U32
    pos_buf_size: U32
    cntl_sb_buf_size: U32
    param_buf_size: U32
    wave_front_size: U32
    num_shader_visible_vgprs: U32
    num_cu_per_sh: U32
    num_tcc_blocks: U32
    gs_vgt_table_depth: U32
    gs_prim_buffer_depth: U32
    max_gs_waves_per_vgt: U32
    pcie_num_lanes: U32
    cu_ao_bitmap: Bitmap
    high_va_offset: U64
    high_va_max: U64
    pa_sc_tile_steering_override: U32
    tcc_disabled_mask: U64
    min_engine_clock: U64
    min_memory_clock: U64
    tcp_cache_size: U32
    num_sqc_per_wgp: U32
    sqc_data_cache_size: U32
    sqc_inst_cache_size: U32
    gl1c_cache_size: U32
    gl2c_cache_size: U32
    mall_size: U64
