"""Setting a program up to find a card, RADV and our layer."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path

from wavedbg.api.targets import DEFAULT_DEVICE
from wavedbg.errors import InputError
from wavedbg.hosts.supervisor import Supervisor
from wavedbg.hosts.vulkan.layers import Layers
from wavedbg.hosts.vulkan.overseer import VulkanOverseer
from wavedbg.isa import Arch
from wavedbg.virtualcard import Card, Machine, driver_environment, find_radv

_VULKAN_VERSION = "1.4.0"
_PATIENT = Machine(lockup_timeout="-1,-1")  # a job lasts as long as the user looks at it


@contextlib.contextmanager
def serve(supervisor: Supervisor, environment: dict[str, str]) -> Iterator[None]:
    layers, provide = Layers(supervisor), _on_software_gpu
    if supervisor.settings.device != DEFAULT_DEVICE:
        from wavedbg.hosts.vulkan.cards.serving import on_card as provide

    with provide(supervisor, layers, environment) as library:
        supervisor.leftovers.append(library.parent)
        try:
            manifest = find_radv(Arch(supervisor.settings.arch), environment)
        except InputError as error:
            layers.driver_problem = str(error)  # which matters only if Vulkan is used
            driver = {"library_path": str(library), "api_version": _VULKAN_VERSION}
            manifest = _write_manifest(library.with_name("driver.json"), "ICD", driver)
        environment.update(driver_environment(manifest, environment))
        _add_layer(library, environment)
        yield


@contextlib.contextmanager
def _on_software_gpu(
    supervisor: Supervisor, layers: Layers, environment: dict[str, str]
) -> Iterator[Path]:
    """Gives the library that holds the layer, in a private folder."""
    overseer = VulkanOverseer(supervisor, layers)
    with Card(Arch(supervisor.settings.arch), _PATIENT, overseer=overseer) as card:
        environment.update(card.environment)
        yield card.library.path


def _add_layer(library: Path, environment: dict[str, str]) -> None:
    layer = {
        "name": "VK_LAYER_WAVEDBG_dispatches",
        "type": "GLOBAL",
        "description": "ties each dispatch to its pipeline and buffers",
        "library_path": str(library),
        "api_version": _VULKAN_VERSION,
        "implementation_version": "1",
        "functions": {"vkNegotiateLoaderLayerInterfaceVersion": "wavedbg_negotiate_layer"},
        "disable_environment": {"WAVEDBG_NO_LAYER": "1"},  # the loader insists on one
    }
    # An implicit layer, since the loader warns the program of one that a variable names.
    _write_manifest(library.parent / "vulkan/implicit_layer.d/wavedbg.json", "layer", layer)
    searched = environment.get("XDG_CONFIG_DIRS") or "/etc/xdg"
    environment["XDG_CONFIG_DIRS"] = f"{searched}:{library.parent}"


def _write_manifest(path: Path, kind: str, description: object) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    version = "1.0.0" if kind == "ICD" else "1.1.0"
    path.write_text(json.dumps({"file_format_version": version, kind: description}))
    return path
