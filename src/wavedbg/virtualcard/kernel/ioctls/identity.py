"""What the driver says about itself and the card."""

import errno
import struct
from ctypes import Structure
from dataclasses import dataclass

from wavedbg.isa import Arch
from wavedbg.virtualcard.kernel import answers, arguments, spaces
from wavedbg.virtualcard.kernel.client import Client, handles
from wavedbg.virtualcard.kernel.driver import Driver
from wavedbg.virtualcard.kernel.files import require
from wavedbg.virtualcard.kernel.ioctls.submission import MOST_COMMAND_BUFFERS
from wavedbg.virtualcard.kernel.memory import LARGE_PAGE, PAGE, Heap
from wavedbg.virtualcard.kernel.scheduler import RINGS
from wavedbg.virtualcard.kernel.uapi import Capability, Engine, Ioctl, Query
from wavedbg.virtualcard.shim import Call, Refusal

_INTERFACE = 3, 61, 0
_STRINGS = {"name": b"amdgpu", "date": b"20150101", "desc": b"wavedbg's virtual card"}
_CAPABILITIES = {
    Capability.PRIME: 3,  # import and export
    Capability.TIMESTAMP_MONOTONIC: 1,
    Capability.SYNCOBJ: 1,
    Capability.SYNCOBJ_TIMELINE: 1,
}
_FIRMWARE = 1, 1  # version and feature level; old enough that drivers use only plain packets
_COMMAND_ALIGNMENT = 32
_GB_ADDR_CONFIG = 0x263E  # the one register that drivers read this way
_GDDR6 = 9


@dataclass(frozen=True)
class Product:
    device_id: int
    family: int
    external_revision: int
    address_configuration: int
    l2_kib: int
    last_level_mib: int


PRODUCTS = {
    Arch.GFX1100: Product(0x744C, 145, 0x01, 0x545, 6144, 96),
    Arch.GFX1201: Product(0x7550, 152, 0x51, 0x544, 8192, 64),
}


@handles(Ioctl.VERSION)
def version(client: Client, call: Call, request: arguments.Version) -> Structure:
    request.version_major, request.version_minor, request.version_patchlevel = _INTERFACE
    for field, text in _STRINGS.items():
        if address := getattr(request, field):
            call.store(address, text[: getattr(request, f"{field}_len")])
        setattr(request, f"{field}_len", len(text))
    return request


@handles(Ioctl.GET_CLIENT)
def authentication(client: Client, call: Call, request: arguments.Handle) -> None:
    raise Refusal(errno.EACCES)  # for primary nodes only


@handles(Ioctl.GET_CAP)
def capability(client: Client, call: Call, request: arguments.Capability) -> Structure:
    require(request.capability in _CAPABILITIES, errno.EOPNOTSUPP)
    request.value = _CAPABILITIES[Capability(request.capability)]
    return request


@handles(Ioctl.AMDGPU_INFO)
def information(client: Client, call: Call, request: answers.Question) -> None:
    require(request.return_size and request.return_pointer)
    answer = _answer(client, request.query, *request.read_mmr_reg[:2])
    data = answer.to_bytes(4, "little") if isinstance(answer, int) else bytes(answer)
    call.store(request.return_pointer, data[: request.return_size])


def _answer(client: Client, query: int, first: int, second: int) -> Structure | bytes | int:
    driver = client.driver
    match query:
        case Query.ACCEL_WORKING:
            return 1
        case Query.DEV_INFO:
            return _device(driver)
        case Query.HW_IP_INFO:
            require(first < Engine.NUM and not second)
            return _engine(driver, Engine(first)) if first in RINGS else answers.EngineInfo()
        case Query.HW_IP_COUNT:
            require(first < Engine.NUM)
            return int(first in RINGS)
        case Query.MAX_IBS:
            counts = {int(engine): most for engine, most in MOST_COMMAND_BUFFERS.items()}
            return struct.pack(f"{Engine.NUM}I", *(counts.get(n, 0) for n in range(Engine.NUM)))
        case Query.FW_VERSION:
            return struct.pack("2I", *_FIRMWARE)
        case Query.READ_MMR_REG:
            require((first, second) == (_GB_ADDR_CONFIG, 1), errno.EFAULT)
            return PRODUCTS[driver.arch].address_configuration
        case Query.TIMESTAMP:
            return struct.pack("Q", driver.chip.timestamp())
        case Query.MEMORY:
            return answers.Heaps(_heap(driver.vram), _heap(driver.vram), _heap(driver.gtt))
        case Query.VRAM_GTT:
            vram, gtt = driver.vram.bank.size, driver.gtt.bank.size
            return struct.pack("3Q", vram, vram, gtt)
        case Query.VRAM_USAGE | Query.VIS_VRAM_USAGE:
            return struct.pack("Q", driver.vram.used)
        case Query.GTT_USAGE:
            return struct.pack("Q", driver.gtt.used)
        case Query.VRAM_LOST_COUNTER:
            return 0
        case Query.GPUVM_FAULT:
            fault = client.space.last_fault
            return answers.VmFault(fault.address, fault.status) if fault else answers.VmFault()
    raise Refusal(errno.EINVAL)


def _heap(heap: Heap) -> answers.Heap:
    size = heap.bank.size
    return answers.Heap(size, size, heap.used, size * 3 // 4)


def _engine(driver: Driver, engine: Engine) -> answers.EngineInfo:
    major, minor, revision = driver.gc_version
    return answers.EngineInfo(
        hw_ip_version_major=major,
        hw_ip_version_minor=minor,
        ib_start_alignment=_COMMAND_ALIGNMENT,
        ib_size_alignment=_COMMAND_ALIGNMENT,
        available_rings=(1 << RINGS[engine]) - 1,
        ip_discovery_version=major << 16 | minor << 8 | revision,
    )


def _device(driver: Driver) -> answers.Device:
    design, product = driver.chip.design, PRODUCTS[driver.arch]
    units = 2 * design.processors_per_array  # compute units in a shader array
    back_ends = 4 * design.engines
    device = answers.Device(
        device_id=product.device_id,
        external_rev=product.external_revision,
        family=product.family,
        num_shader_engines=design.engines,
        num_shader_arrays_per_engine=design.arrays_per_engine,
        num_cu_per_sh=units,
        cu_active_number=design.engines * design.arrays_per_engine * units,
        gpu_counter_freq=design.clock_khz,
        max_engine_clock=2_500_000,
        max_memory_clock=1_250_000,
        num_rb_pipes=back_ends,
        enabled_rb_pipes_mask=(1 << back_ends) - 1,
        num_hw_gfx_contexts=8,
        virtual_address_offset=spaces.RESERVED_BOTTOM,
        virtual_address_max=spaces.HOLE.start,
        high_va_offset=spaces.HOLE.stop,
        high_va_max=(1 << 64) - spaces.RESERVED_TOP,
        virtual_address_alignment=PAGE,
        pte_fragment_size=LARGE_PAGE,
        gart_page_size=PAGE,
        vram_type=_GDDR6,
        vram_bit_width=64 * design.engines,
        wave_front_size=32,
        num_shader_visible_vgprs=design.vgprs_per_simd,
        num_tcc_blocks=4 * design.engines,
        tcp_cache_size=32,
        num_sqc_per_wgp=1,
        sqc_data_cache_size=16,
        sqc_inst_cache_size=32,
        gl1c_cache_size=256,
        gl2c_cache_size=product.l2_kib,
        mall_size=product.last_level_mib << 20,
    )
    # Engines past the fourth take the upper half of each row.
    for engine in range(design.engines):
        for array in range(design.arrays_per_engine):
            device.cu_bitmap[engine % 4 * 4 + engine // 4 * 2 + array] = (1 << units) - 1
    return device
