"""Setting a program up to find the virtual card, RADV and our layer."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path

from wavedbg.errors import InputError
from wavedbg.hosts.supervisor import Supervisor
from wavedbg.hosts.vulkan.overseer import VulkanOverseer
from wavedbg.isa import Arch
from wavedbg.virtualcard import Card, Machine, driver_environment, find_radv

_VULKAN_VERSION = "1.4.0"
_PATIENT = Machine(lockup_timeout="-1,-1")  # a job lasts as long as the user looks at it


@contextlib.contextmanager
def serve(supervisor: Supervisor, environment: dict[str, str]) -> Iterator[None]:
    arch = Arch(supervisor.settings.arch)
    overseer = VulkanOverseer(supervisor)
    with Card(arch, _PATIENT, overseer=overseer) as card:
        supervisor.leftovers.append(card.folder)
        try:
            manifest = find_radv(arch, environment)
        except InputError as error:
            overseer.driver_problem = str(error)  # which matters only if Vulkan is used
            driver = {"library_path": str(card.library.path), "api_version": _VULKAN_VERSION}
            manifest = _write_manifest(card.folder / "driver.json", "ICD", driver)
        environment.update(card.environment | driver_environment(manifest, environment))
        _add_layer(card, environment)
        yield


def _add_layer(card: Card, environment: dict[str, str]) -> None:
    layer = {
        "name": "VK_LAYER_WAVEDBG_dispatches",
        "type": "GLOBAL",
        "description": "ties each dispatch to its pipeline and buffers",
        "library_path": str(card.library.path),
        "api_version": _VULKAN_VERSION,
        "implementation_version": "1",
        "functions": {"vkNegotiateLoaderLayerInterfaceVersion": "wavedbg_negotiate_layer"},
        "disable_environment": {"WAVEDBG_NO_LAYER": "1"},  # the loader insists on one
    }
    # An implicit layer, since the loader warns the program of one that a variable names.
    _write_manifest(card.folder / "vulkan/implicit_layer.d/wavedbg.json", "layer", layer)
    searched = environment.get("XDG_CONFIG_DIRS") or "/etc/xdg"
    environment["XDG_CONFIG_DIRS"] = f"{searched}:{card.folder}"


def _write_manifest(path: Path, kind: str, description: object) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    version = "1.0.0" if kind == "ICD" else "1.1.0"
    path.write_text(json.dumps({"file_format_version": version, kind: description}))
    return path
