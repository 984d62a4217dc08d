"""The compiler that `program.shaders` is handed."""

import json
import os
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
    def identity(self, arch: Arch) -> str:
        manifest = find_radv(arch, os.environ)
        settings = sorted(f"{k}={v}" for k, v in os.environ.items() if k.startswith(_SETTINGS))
        own = sorted(Path(__file__).parent.glob("*.py"))
        stamps = map(stamp, (manifest, *_libraries(manifest)))
        return cache.digest(*stamps, *settings, *(source.read_bytes() for source in own))

    def compile(self, arch: Arch, pipeline: Pipeline) -> Compiled:
        from wavedbg.radv.trial import run_trial

        environment = driver_environment(find_radv(arch, os.environ), os.environ) | _UNDISTURBED
        dispatch, memory, linkage, answer = run_trial(arch, pipeline, environment)
        return Compiled(dispatch, memory, linkage, f"RADV of {answer['driver']}")


def _libraries(manifest: Path) -> list[Path]:
    """Each file that the manifest may mean."""
    library = json.loads(manifest.read_bytes())["ICD"]["library_path"]
    if "/" in library:
        return [manifest.parent / library]
    folders = os.environ.get("LD_LIBRARY_PATH", "").split(":")
    system = (found for depth in ("lib*", "lib/*-linux-*") for found in Path("/usr").glob(depth))
    return [folder / library for folder in (*map(Path, filter(None, folders)), *sorted(system))]
