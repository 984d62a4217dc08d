"""The compiler that `program.shaders` is handed."""

import json
from collections.abc import Mapping
from pathlib import Path

from wavedbg import cache
from wavedbg.isa import Arch
from wavedbg.program.shaders.driver import Compiled, Pipeline
from wavedbg.program.toolchain.store import stamp
from wavedbg.virtualcard.mesa import driver_environment, find_radv

_SETTINGS = ("RADV_", "ACO_", "NIR_", "AMD_", "radv_", "LD_LIBRARY_PATH")  # that may change code
# No layer may come between us and the driver.
_UNDISTURBED = {"VK_INSTANCE_LAYERS": "", "VK_LOADER_LAYERS_DISABLE": "~all~"}


class Radv:
    """The driver that `environment` selects, now and whenever a shader is specialised again."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self._environment = dict(environment)

    def identity(self, arch: Arch) -> str:
        manifest = find_radv(arch, self._environment)
        settings = sorted(
            f"{k}={v}" for k, v in self._environment.items() if k.startswith(_SETTINGS)
        )
        own = sorted(Path(__file__).parent.glob("*.py"))
        stamps = map(stamp, (manifest, *_libraries(manifest, self._environment)))
        return cache.digest(*stamps, *settings, *(source.read_bytes() for source in own))

    def compile(self, arch: Arch, pipeline: Pipeline) -> Compiled:
        from wavedbg.radv.trial import run_trial

        manifest = find_radv(arch, self._environment)
        environment = (
            self._environment | driver_environment(manifest, self._environment) | _UNDISTURBED
        )
        dispatch, memory, linkage, answer = run_trial(arch, pipeline, environment)
        return Compiled(dispatch, memory, linkage, f"RADV of {answer['driver']}")


def _libraries(manifest: Path, environment: Mapping[str, str]) -> list[Path]:
    """Each file that the manifest may mean."""
    library = json.loads(manifest.read_bytes())["ICD"]["library_path"]
    if "/" in library:
        return [manifest.parent / library]
    folders = environment.get("LD_LIBRARY_PATH", "").split(":")
    system = (found for depth in ("lib*", "lib/*-linux-*") for found in Path("/usr").glob(depth))
    return [folder / library for folder in (*map(Path, filter(None, folders)), *sorted(system))]
