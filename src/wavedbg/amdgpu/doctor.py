"""Whether a machine is fit for debugging on its card. Nothing here writes to the card."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from enum import StrEnum

from wavedbg.amdgpu.debugfs import RegisterFile
from wavedbg.amdgpu.device import CHIPS, Device, segment_bases
from wavedbg.amdgpu.libdrm import Libdrm
from wavedbg.amdgpu.system import LIBDRM, CardError, System
from wavedbg.amdgpu.vmid import DRM_VMIDS

_PARAMETERS = "/sys/module/amdgpu/parameters"
_LOCKDOWN = "/sys/kernel/security/lockdown"
_RENDER_MINORS = range(128, 192)
_INTERFACE = (3, 55)  # the first that reports VM faults
_PATIENT = 3_600_000  # milliseconds: a job timeout that will outlast a session
_NEWER_KERNEL = "boot Linux 6.12 or later"
_AT_BOOT = "to the kernel's command line, and reboot"
_NO_TIMEOUT = f"add amdgpu.lockup_timeout=10000,-1,10000,10000 {_AT_BOOT}"
_TIMEOUT_AT_BOOT = re.compile(r'(?<![^\s"])amdgpu\.lockup[-_]timeout="?([^\s"]*)')


class Verdict(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    SKIP = "skip"  # because an earlier check failed
    NOTE = "note"  # the self-test's answer to an open question


@dataclass(frozen=True)
class Check:
    name: str
    verdict: Verdict
    found: str
    fix: str | None = None


def examine(system: System, node: str | int) -> list[Check]:
    """Every check, in the order in which to fix them."""
    checks: list[Check] = []
    with ExitStack() as stack:
        try:
            Libdrm(system)
            checks.append(Check("libdrm", Verdict.PASS, LIBDRM))
            device = stack.enter_context(Device(system, node))
        except CardError as error:
            found, _, fix = str(error).partition("; ")
            name = "device" if checks else "libdrm"
            checks.append(Check(name, Verdict.FAIL, found, fix or "name a Radeon's render node"))
        else:
            checks += [Check("device", Verdict.PASS, device.node), *_examine(device)]
    unreached = ["libdrm", "device", *_CHECKS][len(checks) :]
    return checks + [Check(name, Verdict.SKIP, "needs the device") for name in unreached]


def find_node(system: System) -> str:
    """The first render node of a chip that we support, or failing that the first there is."""
    nodes = [f"/dev/dri/renderD{minor}" for minor in _RENDER_MINORS]
    present = [node for node in nodes if system.exists(node)]
    for node in present:
        with suppress(CardError), Device(system, node) as device:
            if device.core_version in CHIPS:
                return node
    return (present or nodes)[0]


def require(device: Device) -> None:
    """Refuse a card that fails any check."""
    if failed := [check for check in _examine(device) if check.verdict is Verdict.FAIL]:
        lines = (f"\n  {check.name}: {check.found}; {check.fix}" for check in failed)
        raise CardError(f"{device.node} cannot be used, and was left alone:{''.join(lines)}")


class _Unfit(Exception):
    """With what was found, and the fix."""


class _Unknown(Exception):
    """With what the check needs."""


def _examine(device: Device) -> Iterator[Check]:
    for name, check in _CHECKS.items():
        try:
            yield Check(name, Verdict.PASS, check(device))
        except _Unfit as unfit:
            yield Check(name, Verdict.FAIL, *unfit.args)
        except _Unknown as unknown:
            yield Check(name, Verdict.SKIP, str(unknown))
        except OSError as error:
            found = f"cannot be checked: {error.strerror}"
            yield Check(name, Verdict.FAIL, found, "let this process read /sys")


def _chip(device: Device) -> str:
    if device.core_version not in CHIPS:
        raise _Unfit(
            f"graphics core {device.core_name} is neither gfx1100 (11.0.0) nor gfx1201 (12.0.1)",
            "use a Radeon RX 7900 or RX 9070, or --device soft",
        )
    return f"{device.arch} with {device.info.cu_active_number} compute units"


def _driver(device: Device) -> str:
    found = "amdgpu {}.{}".format(*device.interface)
    if device.interface < _INTERFACE:
        raise _Unfit(f"{found} does not report memory faults", _NEWER_KERNEL)
    try:
        segment_bases(device)
    except CardError as error:
        raise _Unfit(str(error), f"{_NEWER_KERNEL}, without amdgpu.discovery=0") from None
    return found


def _root(device: Device) -> str:
    """What counts is being let into debugfs, which a container's root may not be."""
    try:
        with device.system.opened(f"{device.debugfs}/amdgpu_regs2"):
            return "may open the card's registers"
    except FileNotFoundError:
        raise _Unknown("needs debugfs") from None
    except PermissionError:
        raise _Unfit("no permission to enter /sys/kernel/debug", "run wavedbg with sudo") from None


def _lockdown(device: Device) -> str:
    modes = device.system.text(_LOCKDOWN) or "[none]"
    if (mode := modes.partition("[")[2].partition("]")[0]) != "none":
        raise _Unfit(
            f"the kernel is in {mode} lockdown, which hides the card's registers",
            "turn Secure Boot off, and take lockdown= off the kernel's command line",
        )
    return "off"


def _debugfs(device: Device) -> str:
    path = f"{device.debugfs}/amdgpu_regs2"
    try:
        with (
            device.system.opened(path) as registers,
            device.system.opened(f"{device.debugfs}/amdgpu_gfxoff"),
        ):
            RegisterFile(device.system, registers).select(DRM_VMIDS[0])  # this open file's alone
    except PermissionError:
        raise _Unknown("needs root") from None
    except FileNotFoundError:
        raise _Unfit(
            f"there is no {path}", "mount -t debugfs none /sys/kernel/debug, with lockdown off"
        ) from None
    except OSError:
        raise _Unfit(f"{path} cannot address one VMID", _NEWER_KERNEL) from None
    return path


def _lockup_timeout(device: Device) -> str:
    timeout = compute_timeout(_timeout_setting(device))
    if timeout < 0:
        return "compute jobs never time out"
    if timeout >= _PATIENT:
        return f"compute jobs time out after {timeout // 60_000} minutes, stopped or not"
    after = f"{timeout / 1000:g} s" if timeout else "its default of 60 s or less"
    raise _Unfit(f"the kernel would kill a stopped job after {after}", _NO_TIMEOUT)


def _timeout_setting(device: Device) -> str:
    """As this card's driver read it.

    Linux 6.12 splits the parameter in place when it sets up the first card. From then on sysfs
    shows only the first value, and that is also all that a later card is given.
    """
    shown = device.system.text(f"{_PARAMETERS}/lockup_timeout") or ""
    if not shown or "," in shown:
        return shown
    command_line = (device.system.text("/proc/cmdline") or "").partition(" -- ")[0]
    given: str = ["", *_TIMEOUT_AT_BOOT.findall(command_line)][-1]
    if given.partition(",")[0] != shown:
        raise _Unfit(
            f"the kernel shows only the first value, {shown}, and it is not from the command line",
            _NO_TIMEOUT,
        )
    if given != shown and (earlier := _earlier_card(device)):
        raise _Unfit(
            f"the kernel gives the timeout of compute jobs to its first AMD card alone, {earlier}",
            "turn that card off in the firmware, or bind it to vfio-pci at boot",
        )
    return given


def _earlier_card(device: Device) -> str | None:
    """Minors are handed out in the order in which cards are set up."""
    first = None
    for minor in reversed(range(_RENDER_MINORS.start, device.minor)):
        if (facts := device.system.text(f"/sys/dev/char/226:{minor}/device/uevent")) is None:
            break
        if "DRIVER=amdgpu" in facts.split():
            first = f"/dev/dri/renderD{minor}"
    return first


def compute_timeout(setting: str) -> int:
    """In milliseconds; 0 for the default, and negative for never.

    It is the second value. Linux 6.12 applies a single value to every queue but this one.
    """
    graphics, compute, *_ = [*setting.split(","), ""]
    octal = compute.lstrip("+-").isdigit() and compute.lstrip("+-").startswith("0")
    try:
        return int(compute, 8 if octal else 0) if graphics else 0
    except ValueError:
        return 0


def _isolation(device: Device) -> str:
    """With it, every process runs on the reserved VMID, and would meet our trap handler."""
    path = f"{device.sysfs}/enforce_isolation"
    if (setting := device.system.text(path)) is not None:
        if set(setting.split()) != {"0"}:
            raise _Unfit("all processes would share our VMID", f"echo 0 > {path}")
    elif device.system.text(f"{_PARAMETERS}/enforce_isolation") not in (None, "N", "0"):
        fix = f"add amdgpu.enforce_isolation=0 {_AT_BOOT}"
        raise _Unfit("all processes would share our VMID", fix)
    return "off"


_CHECKS: dict[str, Callable[[Device], str]] = {
    "chip": _chip,
    "driver": _driver,
    "root": _root,
    "lockdown": _lockdown,
    "debugfs": _debugfs,
    "lockup_timeout": _lockup_timeout,
    "isolation": _isolation,
}
