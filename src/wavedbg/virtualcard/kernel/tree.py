"""What the card's part of /dev and /sys holds."""

from wavedbg.virtualcard.kernel import debugfs
from wavedbg.virtualcard.kernel.driver import Driver
from wavedbg.virtualcard.kernel.ioctls.identity import PRODUCTS

# The last minors that libdrm knows, and a PCI domain that no machine has (see paths.c).
MINOR, _PRIMARY_MINOR = 191, 63
_SLOT = "da7a:03:00.0"
NODE = f"/dev/dri/renderD{MINOR}"

_DEVICE = f"/sys/devices/pcida7a:00/{_SLOT}"
DEBUGFS = "/sys/kernel/debug"
_AMD = 0x1002
_GC = 11  # the graphics core, as IP discovery numbers it
_LOCKDOWN_LEVELS = "none", "integrity", "confidentiality"


def tree_of(driver: Driver) -> tuple[dict[str, str], dict[str, str]]:
    """The files with their contents, and the links with their targets."""
    machine, device_id = driver.machine, PRODUCTS[driver.arch].device_id
    levels = (f"[{level}]" if level == machine.lockdown else level for level in _LOCKDOWN_LEVELS)
    core = f"{_DEVICE}/ip_discovery/die/0/{_GC}"
    lines = {
        f"{_DEVICE}/uevent": f"DRIVER=amdgpu\nPCI_ID={_AMD:X}:{device_id:X}\nPCI_SLOT_NAME={_SLOT}",
        f"{_DEVICE}/vendor": f"{_AMD:#06x}",
        f"{_DEVICE}/device": f"{device_id:#06x}",
        f"{_DEVICE}/revision": "0x00",
        f"{_DEVICE}/subsystem_vendor": f"{_AMD:#06x}",
        f"{_DEVICE}/subsystem_device": "0x0000",
        f"{_DEVICE}/enforce_isolation": f"{machine.enforce_isolation:d}",
        f"{core}/0/base_addr": "\n".join(f"0x{base:08X}" for base in driver.chip.design.segments),
        # The driver's strsep has cut it short.
        "/sys/module/amdgpu/parameters/lockup_timeout": machine.lockup_timeout.partition(",")[0],
        "/sys/module/amdgpu/parameters/enforce_isolation": "NY"[machine.enforce_isolation],
        "/sys/kernel/security/lockdown": " ".join(levels),
        "/proc/cmdline": machine.command_line or f"amdgpu.lockup_timeout={machine.lockup_timeout}",
    }
    if machine.earlier_card:
        lines[f"/sys/dev/char/226:{MINOR - 1}/device/uevent"] = f"DRIVER={machine.earlier_card}"
    for part, number in zip(("major", "minor", "revision"), driver.gc_version, strict=True):
        lines[f"{core}/0/{part}"] = str(number)
    links = {
        f"{_DEVICE}/subsystem": "/sys/bus/pci",
        f"{_DEVICE}/ip_discovery/die/0/GC": core,
        f"/sys/bus/pci/devices/{_SLOT}": _DEVICE,
        f"/dev/dri/by-path/pci-{_SLOT}-render": NODE,
        f"/dev/char/226:{MINOR}": NODE,
    }
    for minor, name in (MINOR, f"renderD{MINOR}"), (_PRIMARY_MINOR, f"card{_PRIMARY_MINOR}"):
        folder = f"{_DEVICE}/drm/{name}"
        lines[f"{folder}/uevent"] = f"MAJOR=226\nMINOR={minor}\nDEVNAME=dri/{name}"
        links[f"{folder}/device"] = _DEVICE
        links[f"/sys/class/drm/{name}"] = links[f"/sys/dev/char/226:{minor}"] = folder
        if machine.debugfs:
            links[f"{DEBUGFS}/dri/{minor}"] = f"{DEBUGFS}/dri/{_SLOT}"
    files = {path: f"{line}\n" for path, line in lines.items()} | {NODE: ""}
    for name, kind in debugfs.FILES.items():
        if machine.debugfs and (machine.lockdown == "none" or issubclass(kind, debugfs.Memory)):
            files[f"{DEBUGFS}/dri/{_SLOT}/{name}"] = ""
    return files, links
