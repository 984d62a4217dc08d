"""The back end's numbers and layouts, against the headers of Linux and libdrm."""

import ctypes

import pytest

from tests.support import kernel_headers, llvm
from tests.support.kernel_headers import holds_in_c, macros
from wavedbg.amdgpu import debugfs, entries, lease, libdrm, pm4, registers, uapi, vmid
from wavedbg.amdgpu.buffers import canonical
from wavedbg.errors import InputError
from wavedbg.isa import Arch
from wavedbg.program import Dispatch, limits
from wavedbg.program.abi import layout

each_arch = pytest.mark.parametrize("arch", list(Arch))

SEGMENT_0 = 0x1260  # as a card's ip_discovery gives it
ENUMS = {Arch.GFX1100: "include/soc21_enum.h", Arch.GFX1201: "include/soc24_enum.h"}


@each_arch
def test_register_offsets(arch):
    gc = kernel_headers.registers(arch)
    ours = {
        name: (r.segment, r.offsets[arch]) for name, r in registers.Register.__members__.items()
    }
    assert ours == {name: (gc[f"reg{name}_BASE_IDX"], gc[f"reg{name}"]) for name in ours}


@each_arch
def test_register_fields(arch):
    gc = kernel_headers.registers(arch)
    fields = {name: bits for name, bits in vars(registers).items() if "__" in name.strip("_")}
    assert len(fields) > 25
    for name, bits in fields.items():
        if arch is Arch.GFX1201:
            name = name.replace("FAULT_STATUS", "FAULT_STATUS_LO32")
        if isinstance(bits, dict) and arch not in bits:
            assert f"{name}_MASK" not in gc
        else:
            assert (bits[arch] if isinstance(bits, dict) else bits).mask == gc[f"{name}_MASK"], name


@each_arch
def test_strides_between_vmids_and_watches(arch):
    gc = kernel_headers.registers(arch)
    assert gc["regGCVM_CONTEXT7_CNTL - regGCVM_CONTEXT0_CNTL"] == 7
    for part in ("BASE", "START", "END"):
        high, low = (f"regGCVM_CONTEXT{n}_PAGE_TABLE_{part}_ADDR" for n in (7, 0))
        assert gc[f"{high}_HI32 - {low}_LO32"] == 2 * 7 + 1
    assert gc["regTCP_WATCH3_CNTL - regTCP_WATCH0_CNTL"] == 3 * lease.WATCH_STRIDE
    assert "regTCP_WATCH4_CNTL" not in gc


@each_arch
def test_commands_and_watch_modes(arch):
    enums = macros(ENUMS[arch])
    for command in lease.Command:
        assert command == enums[f"SQ_IND_CMD_CMD_{command.name}"]
    for mode in lease.WatchMode:
        assert mode == enums[f"TCP_WATCH_MODE_{mode.name}"]


def test_page_table_bits():
    vm = macros("amdgpu/amdgpu_vm.h")
    for name in ("VALID", "SYSTEM", "SNOOPED", "TMZ", "EXECUTABLE", "READABLE", "WRITEABLE"):
        assert getattr(entries, name).mask == vm[f"AMDGPU_PTE_{name}"]
    assert entries.FRAGMENT.mask == vm["AMDGPU_PTE_FRAG(31)"]
    old, new = entries.FORMATS[Arch.GFX1100], entries.FORMATS[Arch.GFX1201]
    for bits, name in (
        (old.memory_type, "AMDGPU_PTE_MTYPE_NV10_MASK"),
        (new.memory_type, "AMDGPU_PTE_MTYPE_GFX12_MASK"),
        (old.partially_resident, "AMDGPU_PTE_PRT"),
        (new.partially_resident, "AMDGPU_PTE_PRT_GFX12"),
        (old.block_fragment_size, "AMDGPU_PDE_BFS(31)"),
        (new.block_fragment_size, "AMDGPU_PDE_BFS_GFX12(31)"),
        (old.marks["noalloc"], "AMDGPU_PTE_NOALLOC"),
        (new.marks["compressed"], "AMDGPU_PTE_DCC"),
    ):
        assert bits.mask == vm[name], name


def layout_claims(record, name):
    for field, kind in record._fields_:
        if not field.startswith("_"):
            yield f"offsetof(struct {name}, {field}) == {getattr(record, field).offset}"
            yield f"sizeof(((struct {name} *)0)->{field}) == {ctypes.sizeof(kind)}"


def test_the_kernels_interface():
    kernel_headers.download()
    prefixes = {
        uapi.Info: "AMDGPU_INFO_",
        uapi.Domain: "AMDGPU_GEM_DOMAIN_",
        uapi.Create: "AMDGPU_GEM_CREATE_",
        uapi.VaOp: "AMDGPU_VA_OP_",
        uapi.Page: "AMDGPU_VM_PAGE_",
        uapi.Ioctl: "DRM_IOCTL_AMDGPU_",
    }
    renamed = {
        "UNCACHED": "AMDGPU_VM_MTYPE_UC",
        "REGS2_SET_STATE_V2": "AMDGPU_DEBUGFS_REGS2_IOC_SET_STATE_V2",
    }
    claims = [
        *(
            f"{renamed.get(member.name, prefix + member.name)} == {member.value}u"
            for kind, prefix in prefixes.items()
            for member in kind
        ),
        f"AMDGPU_HW_IP_COMPUTE == {uapi.HW_IP_COMPUTE}",
        f"AMDGPU_VM_OP_UNRESERVE_VMID == {uapi.VM_OP_UNRESERVE_VMID}",
        *layout_claims(uapi.DeviceInfo, "drm_amdgpu_info_device"),
        *layout_claims(uapi.EngineInfo, "drm_amdgpu_info_hw_ip"),
        *layout_claims(uapi.FaultInfo, "drm_amdgpu_info_gpuvm_fault"),
    ]
    bank = "struct amdgpu_debugfs_regs2_iocdata_v2"
    for index, field in enumerate(debugfs.Bank._fields):
        group = "grbm." if 3 <= index < 6 else "srbm." if 6 <= index < 10 else ""
        claims.append(f"offsetof({bank}, {group}{field}) == {4 * index}")
    umr = (kernel_headers.AMD / "amdgpu/amdgpu_umr.h").read_text()
    holds_in_c(
        [kernel_headers.UAPI / "drm/amdgpu_drm.h"],
        claims,
        # The header is the kernel's own, and leans on two of its types.
        f"typedef __u32 u32; struct mutex {{ int _; }};\n{umr}",
    )


def test_libdrms_records():
    records = {
        libdrm.AllocationRequest: "amdgpu_bo_alloc_request",
        libdrm.CommandBuffer: "amdgpu_cs_ib_info",
        libdrm.Fence: "amdgpu_cs_fence",
        libdrm.Submission: "amdgpu_cs_request",
    }
    claims = [f"amdgpu_bo_handle_type_kms == {libdrm.HANDLE_TYPE_KMS}"]
    for record, name in records.items():
        claims += [
            *layout_claims(record, name),
            f"sizeof(struct {name}) == {ctypes.sizeof(record)}",
        ]
    holds_in_c(["amdgpu.h"], claims)


def test_a_launch_lies_where_the_kernel_maps_memory():
    vm = macros("amdgpu/amdgpu_vm.h", "amdgpu/amdgpu_gmc.h")
    assert vm["AMDGPU_VA_RESERVED_BOTTOM"] <= layout.CODE
    assert layout.buffer_address(limits.BUFFERS - 1) + limits.BUFFER < layout.TARGET.start
    assert layout.TARGET.stop <= vm["AMDGPU_GMC_HOLE_START"]
    assert canonical(vm["AMDGPU_GMC_HOLE_START"]) == vm["AMDGPU_GMC_HOLE_END"]


@each_arch
def test_the_vmid_probe_is_what_its_comments_say(arch):
    text = """
        s_getreg_b32 s2, hwreg(HW_REG_HW_ID2)
        v_mov_b32 v0, 0
        v_mov_b32 v1, s2
        global_store_b32 v0, v1, s[0:1]
        s_endpgm
    """
    assert vmid.probe_code(arch) == tuple(memoryview(llvm.assemble(text, arch)).cast("I"))


def dispatch(arch, **changes):
    fields = {
        "wave_size": 32,
        "entry": 0x7654_3210_AB00,
        "rsrc1": 0x6000_0003,
        "rsrc2": 3 << 1,
        "rsrc3": 0x20,
        "user_sgprs": (7, 8, 9),
        "groups": (5, 6, 7),
        "group_size": (16, 4, 2),
        "lds_size": 1025,
        "scratch_size": 16,
    }
    return Dispatch(arch, **fields | changes)


@each_arch
def test_packets_as_the_headers_read_them(arch):
    nvd, gc = macros("amdgpu/nvd.h", ENUMS[arch]), kernel_headers.registers(arch)
    words = pm4.commands(dispatch(arch), pm4.Scratch(0x1234_5678_9A00, 40, 512))
    assert len(words) % 8 == 0
    names = {gc[name]: name[11:] for name in gc if name[:11] == "regCOMPUTE_" and "IDX" not in name}
    state, others = {}, []
    while words and words[0] != nvd["PACKET3(PACKET3_NOP, 0x3FFF)"]:
        count = nvd[f"CP_PACKET_GET_COUNT({words[0]})"]
        (header, *body), words = words[: count + 2], words[count + 2 :]
        name = pm4.Opcode(nvd[f"CP_PACKET3_GET_OPCODE({header})"]).name
        assert header == nvd[f"PACKET3_COMPUTE(PACKET3_{name}, {count})"]
        if name == "SET_SH_REG":
            first = nvd["PACKET3_SET_SH_REG_START"] + body[0] - SEGMENT_0
            state |= {names[first + index]: value for index, value in enumerate(body[1:])}
        else:
            others.append((name, body))

    def word(register, **fields):
        return sum(v << gc[f"COMPUTE_{register}__{name}__SHIFT"] for name, v in fields.items())

    assert state == {
        **{f"STATIC_THREAD_MGMT_SE{n}": 0xFFFF_FFFF for n in range(8)},
        **{f"USER_ACCUM_{n}": 0 for n in range(4)},
        **{f"USER_DATA_{n}": 7 + n for n in range(3)},
        **dict.fromkeys(("START_X", "START_Y", "START_Z", "RESOURCE_LIMITS", "DISPATCH_TUNNEL"), 0),
        **({"DISPATCH_INTERLEAVE": 64} if arch is Arch.GFX1100 else {}),
        "NUM_THREAD_X": 16,
        "NUM_THREAD_Y": 4,
        "NUM_THREAD_Z": 2,
        "PGM_LO": 0x5432_10AB,
        "PGM_HI": 0x76,
        "PGM_RSRC1": 0x6000_0003,
        "PGM_RSRC3": 0x20,
        "DISPATCH_SCRATCH_BASE_LO": 0x3456_789A,
        "DISPATCH_SCRATCH_BASE_HI": 0x12,
        "PGM_RSRC2": word("PGM_RSRC2", SCRATCH_EN=1, USER_SGPR=3, LDS_SIZE=3),
        "TMPRING_SIZE": word("TMPRING_SIZE", WAVES=40, WAVESIZE=2),
    }
    caches = ("GL2_INV", "GL2_WB", "GLM_INV", "GLM_WB", "GL1_INV", "GLV_INV", "GLK_INV", "GLI_INV")
    control = sum(nvd[f"PACKET3_ACQUIRE_MEM_GCR_CNTL_{name}(1)"] for name in caches)
    flush = ("ACQUIRE_MEM", [0, 0xFFFF_FFFF, 0xFF_FFFF, 0, 0, 10, control])
    start = word("DISPATCH_INITIATOR", COMPUTE_SHADER_EN=1, FORCE_START_AT_000=1, CS_W32_EN=1)
    wait = ("EVENT_WRITE", [nvd["EVENT_TYPE(CS_PARTIAL_FLUSH) | EVENT_INDEX(4)"]])
    assert others == [flush, ("DISPATCH_DIRECT", [5, 6, 7, start]), wait, flush]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"entry": 0x1004}, "multiples of 256 bytes"),
        ({"user_sgprs": (0,) * 17}, "16 user SGPRs, not 17"),
        ({"scratch_size": 128 << 10, "wave_size": 64}, "has room for 131,068"),
    ],
)
def test_what_the_registers_cannot_say_is_refused(changes, message):
    with pytest.raises(InputError, match=message):
        pm4.commands(dispatch(Arch.GFX1100, **changes), pm4.Scratch())


@pytest.mark.parametrize(
    ("address", "size", "block"),
    [
        (0x1004, 4, (0x1000, 128)),
        (0x1080, 128, (0x1080, 128)),
        (0x107E, 4, (0x1000, 256)),
        (0xFFE, 4, (0, 0x2000)),
        ((1 << 30) - 2, 4, None),
    ],
)
def test_the_smallest_watch_that_covers_some_bytes(address, size, block):
    assert lease.HardwareWatch.covering(address, size) == (block and lease.HardwareWatch(*block))
