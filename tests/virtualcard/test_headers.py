"""Our structures and numbers, held against the kernel's and Vulkan's headers by a C compiler."""

import ctypes
import subprocess

import pytest

from tests.support import kernel_headers
from wavedbg.hosts.vulkan.structures import Vk
from wavedbg.isa import Arch
from wavedbg.virtualcard.kernel import debugfs, page_tables, spaces, uapi, vmids
from wavedbg.virtualcard.kernel.ioctls.identity import PRODUCTS
from wavedbg.virtualcard.structures import C_NAMES

PREFIXES = {
    uapi.Ioctl: "0xFF & DRM_IOCTL_",
    uapi.OtherIoctl: "",
    uapi.Capability: "DRM_CAP_",
    uapi.Query: "AMDGPU_INFO_",
    uapi.Engine: "AMDGPU_HW_IP_",
    uapi.Domain: "AMDGPU_GEM_DOMAIN_",
    uapi.Creation: "AMDGPU_GEM_CREATE_",
    uapi.MetadataOperation: "AMDGPU_GEM_METADATA_OP_",
    uapi.BufferOperation: "AMDGPU_GEM_OP_",
    uapi.ListOperation: "AMDGPU_BO_LIST_OP_",
    uapi.MapOperation: "AMDGPU_VA_OP_",
    uapi.MapFlag: "AMDGPU_VM_",
    uapi.MemoryType: "AMDGPU_VM_MTYPE_",
    uapi.VmOperation: "AMDGPU_VM_OP_",
    uapi.ContextOperation: "AMDGPU_CTX_OP_",
    uapi.ContextState: "AMDGPU_CTX_",
    uapi.Priority: "AMDGPU_CTX_PRIORITY_",
    uapi.Chunk: "AMDGPU_CHUNK_ID_",
    uapi.SyncFlag: "DRM_SYNCOBJ_",
    Vk: "VK_",
}
# We leave off the last fields of these, which are of no use here.
SHORTER = {"drm_amdgpu_info_device", "drm_syncobj_wait", "drm_syncobj_timeline_wait"}
NESTED = dict.fromkeys(("se", "sh", "instance"), "grbm.") | dict.fromkeys(
    ("me", "pipe", "queue", "vmid"), "srbm."
)
PRELUDE = """
#define __user
#include <stddef.h>
#include <drm/amdgpu_drm.h>
#include <linux/sync_file.h>
#include <vulkan/vulkan_core.h>
typedef __u32 u32;
struct mutex {};
#include <amdgpu_umr.h>
"""


def complaints(claims):
    kernel_headers.download()
    source = PRELUDE + "".join(f'_Static_assert({claim}, "");\n' for claim in claims)
    includes = (f"-I{path}" for path in (kernel_headers.UAPI, kernel_headers.AMD / "amdgpu"))
    command = ["clang-22", "-fsyntax-only", "-xc", *includes, "-"]
    return subprocess.run(command, input=source, capture_output=True, text=True).stderr


def layout_claims():
    for kind, name in C_NAMES.items():
        yield f"sizeof(struct {name}) {'>=' if name in SHORTER else '=='} {ctypes.sizeof(kind)}"
        for field, *_ in kind._fields_:
            path = NESTED.get(field, "") + field if kind is debugfs.Selection else field
            yield f"offsetof(struct {name}, {path}) == {getattr(kind, field).offset}"
            yield f"sizeof ((struct {name} *)0)->{path} == {getattr(kind, field).size}"


def test_structures_are_laid_out_as_in_the_headers():
    assert len(C_NAMES) > 50
    assert not complaints(layout_claims())


def test_numbers_are_those_of_the_headers():
    enumerations = {kind for kind in vars(uapi).values() if isinstance(kind, type)}
    assert enumerations <= set(PREFIXES)
    claims = [
        f"({prefix}{name}) == {member.value}ull"
        for kind, prefix in PREFIXES.items()
        for name, member in kind.__members__.items()
    ]
    claims.append(f"AMDGPU_FAMILY_GC_11_0_0 == {PRODUCTS[Arch.GFX1100].family}")
    claims.append(f"AMDGPU_FAMILY_GC_12_0_0 == {PRODUCTS[Arch.GFX1201].family}")
    assert not complaints(claims)
    assert "static assertion failed" in complaints(["AMDGPU_VA_OP_MAP == 2"])


@pytest.mark.parametrize("arch", Arch)
def test_page_tables_and_their_registers_are_the_kernels(arch):
    is_new = arch is Arch.GFX1201
    vm = kernel_headers.macros("amdgpu/amdgpu_vm.h", f"include/soc{24 if is_new else 21}_enum.h")
    for name in ("VALID", "SYSTEM", "SNOOPED", "EXECUTABLE", "READABLE", "WRITEABLE"):
        assert getattr(page_tables, name) == vm[f"AMDGPU_PTE_{name}"]
    assert vm["AMDGPU_PTE_FRAG(1)"] == 1 << page_tables.FRAGMENT_SHIFT
    ours, generation = page_tables.FORMATS[arch], "GFX12" if is_new else "NV10"
    names = {
        "large_page": ("AMDGPU_PDE_PTE", "AMDGPU_PDE_PTE_GFX12"),
        "page": ("0", "AMDGPU_PTE_IS_PTE"),
        "sparse": ("AMDGPU_PTE_PRT | AMDGPU_PTE_LOG", "AMDGPU_PTE_PRT_GFX12"),
        "no_allocation": ("AMDGPU_PTE_NOALLOC", "0"),
        "compressed": ("0", "AMDGPU_PTE_DCC"),
    }
    for field, macros in names.items():
        assert getattr(ours, field) == vm[macros[is_new]]
    for kind, code in ours.types.items():
        assert (
            code << ours.type_shift == vm[f"AMDGPU_PTE_MTYPE_{generation}_SHIFT(MTYPE_{kind.name})"]
        )
    reserved = vm["AMDGPU_VA_RESERVED_BOTTOM"], vm["AMDGPU_VA_RESERVED_TOP"]
    assert reserved == (spaces.RESERVED_BOTTOM, spaces.RESERVED_TOP)
    gc = kernel_headers.registers(arch)
    registers = ("CNTL", *(f"PAGE_TABLE_{name}_ADDR_LO32" for name in ("BASE", "START", "END")))
    assert vmids.CONTEXT_REGISTERS[arch] == tuple(gc[f"regGCVM_CONTEXT0_{n}"] for n in registers)
