"""Finding the reserved VMID. The kernel does not say which it is, but a wave knows its own."""

from wavedbg.amdgpu import registers
from wavedbg.amdgpu.device import Device
from wavedbg.amdgpu.jobs import launch
from wavedbg.amdgpu.system import CardError
from wavedbg.amdgpu.uapi import PAGE
from wavedbg.isa import Arch
from wavedbg.program.dispatch import Dispatch

DRM_VMIDS = range(1, 8)  # 0 is the kernel's own, and the rest are KFD's
S_ENDPGM = 0xBFB0_0000

_READ_ID = (
    0xB882_F818,  # s_getreg_b32 s2, hwreg(HW_REG_HW_ID2)
    0x7E00_0280,  # v_mov_b32 v0, 0
    0x7E02_0202,  # v_mov_b32 v1, s2
)
_STORE = {  # global_store_b32 v0, v1, s[0:1]
    Arch.GFX1100: (0xDC6A_0000, 0x0000_0100),
    Arch.GFX1201: (0xEE06_8000, 0x0080_0000, 0x0000_0000),
}
_USER_SGPRS = 16  # gfx1100 has an erratum that affects wave32 with fewer
_UNANSWERED = b"\xff" * 4
_PATIENCE = 60  # seconds, since the job may queue behind others


def probe_code(arch: Arch) -> tuple[int, ...]:
    return (*_READ_ID, *_STORE[arch], S_ENDPGM)


def find_vmid(device: Device) -> int:
    """Ask twice, since a VMID that was not really reserved is somebody else's next."""
    first, second = _ask(device), _ask(device)
    if first != second:
        raise CardError(f"the kernel ran our jobs on VMIDs {first} and {second}, not on just one")
    if first not in DRM_VMIDS:
        raise CardError(f"our job claims to run on VMID {first}, which cannot be a render node's")
    return first


def _ask(device: Device) -> int:
    code, answer = device.put(probe_code(device.arch)), device.allocate(PAGE)
    answer.write(0, _UNANSWERED)
    dispatch = Dispatch(
        arch=device.arch,
        wave_size=32,
        entry=code.address,
        rsrc1=0,
        rsrc2=registers.COMPUTE_PGM_RSRC2__USER_SGPR(_USER_SGPRS),
        rsrc3=0,
        user_sgprs=(answer.address & 0xFFFF_FFFF, answer.address >> 32, *[0] * (_USER_SGPRS - 2)),
        groups=(1, 1, 1),
        group_size=(1, 1, 1),
        lds_size=0,
        scratch_size=0,
    )
    job = launch(device, dispatch, traps=False)
    if not any(job.wait(1) for _ in range(_PATIENCE)):
        raise CardError(f"the card did not run a five-instruction job in {_PATIENCE} seconds")
    identity = answer.data[:4].tobytes()
    code.free()
    answer.free()
    if identity == _UNANSWERED:
        raise CardError("the card finished a job without running it")
    return registers.SQ_WAVE_HW_ID2__VM_ID.of(int.from_bytes(identity, "little"))
