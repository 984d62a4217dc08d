"""Finding RADV, Mesa's Vulkan driver for Radeon cards, and setting a program up to use it."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path

from wavedbg.errors import InputError
from wavedbg.isa import Arch

DRIVER_VARIABLES = "VK_DRIVER_FILES", "VK_ICD_FILENAMES"  # the first that is set counts

# A manifest gives only the Vulkan version, which rises with Mesa's.
_OLDEST = {Arch.GFX1100: ("22.3", (1, 3, 230)), Arch.GFX1201: ("25.0", (1, 4, 0))}
_SEARCHED = {
    "XDG_CONFIG_HOME": "~/.config",
    "XDG_CONFIG_DIRS": "/etc/xdg:/etc",
    "XDG_DATA_HOME": "~/.local/share",
    "XDG_DATA_DIRS": "/usr/local/share:/usr/share",
}


def find_radv(arch: Arch, environment: Mapping[str, str]) -> Path:
    """The manifest of the newest RADV that Vulkan's loader would see, if that knows `arch`."""
    variable = next((name for name in DRIVER_VARIABLES if environment.get(name)), None)
    places = environment[variable].split(":") if variable else _standard_folders(environment)
    found = [entry for place in places for entry in _radv_manifests(Path(place).expanduser())]
    if not found:
        remedy = f"{variable} names none" if variable else "install mesa-vulkan-drivers"
        raise InputError(f"Vulkan needs RADV, Mesa's driver for Radeon cards: {remedy}")
    version, manifest = max(found, key=lambda entry: entry[0])
    release, oldest = _OLDEST[arch]
    if version < oldest:
        raise InputError(
            f"the Mesa of {manifest} is too old for {arch}, which needs {release} or later: "
            f"install a newer mesa-vulkan-drivers, or name its manifest in {DRIVER_VARIABLES[1]}"
        )
    return manifest.absolute()


def driver_environment(manifest: Path, environment: Mapping[str, str]) -> dict[str, str]:
    """What to add to `environment`, so that Vulkan has that driver alone."""
    # Code that was compiled for the virtual card must never reach a real one through a cache.
    debug = filter(None, (environment.get("RADV_DEBUG"), "nocache"))
    return dict.fromkeys(DRIVER_VARIABLES, str(manifest)) | {
        "RADV_DEBUG": ",".join(debug),
        "MESA_SHADER_CACHE_DISABLE": "true",
        "MESA_VK_IGNORE_CONFORMANCE_WARNING": "true",
        "NODEVICE_SELECT": "1",  # Mesa's layer would ask the display server which card it uses
    }


def _standard_folders(environment: Mapping[str, str]) -> list[str]:
    lists = (environment.get(name) or default for name, default in _SEARCHED.items())
    return [f"{folder}/vulkan/icd.d" for folders in lists for folder in folders.split(":")]


def _radv_manifests(place: Path) -> Iterator[tuple[tuple[int, ...], Path]]:
    for path in sorted(place.glob("*.json")) if place.is_dir() else [place]:
        try:
            driver = json.loads(path.read_bytes())["ICD"]
            version = tuple(map(int, driver["api_version"].split(".")))
            is_radv = "vulkan_radeon" in driver["library_path"]
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            continue  # as the loader does
        if is_radv and "i686" not in path.name:
            yield version, path
