"""The compiler that `program.shaders` is handed."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from wavedbg import cache
from wavedbg.errors import InputError
from wavedbg.isa import Arch
from wavedbg.program.shaders.driver import Compiled, LineTable, Pipeline
from wavedbg.program.toolchain.store import stamp
from wavedbg.virtualcard.mesa import driver_environment, find_radv

_SETTINGS = ("RADV_", "ACO_", "NIR_", "AMD_", "radv_", "LD_LIBRARY_PATH")  # that may change code
# No layer may come between us and the driver.
_UNDISTURBED = {"VK_INSTANCE_LAYERS": "", "VK_LOADER_LAYERS_DISABLE": "~all~"}
_FIRST_WITH_LINES = (25, 1)
_FOR_LINES = {"RADV_DEBUG": "nirdebuginfo", "ACO_DEBUG": "nosched"}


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
        release = tuple(map(int, re.findall(r"[0-9]+", answer["driver"])[:2]))
        lines = None
        if pipeline.optimise and release >= _FIRST_WITH_LINES:
            twin = pipeline._replace(wave_size=dispatch.wave_size)
            lines = _line_table(arch, twin, environment)
        return Compiled(dispatch, memory, linkage, f"RADV of {answer['driver']}", lines)


def _line_table(arch: Arch, pipeline: Pipeline, environment: dict[str, str]) -> LineTable | None:
    """The shader is good without one, so a failure here is passed over."""
    from wavedbg.radv.trial import run_trial

    added = {name: f"{environment.get(name, '')},{flag}" for name, flag in _FOR_LINES.items()}
    try:
        trial = run_trial(arch, pipeline, environment | added, wants_lines=True)
    except InputError:
        return None
    return LineTable(trial.memory, trial.answer["rows"]) if trial.answer["rows"] else None


def _libraries(manifest: Path, environment: Mapping[str, str]) -> list[Path]:
    """Each file that the manifest may mean."""
    library = json.loads(manifest.read_bytes())["ICD"]["library_path"]
    if "/" in library:
        return [manifest.parent / library]
    folders = environment.get("LD_LIBRARY_PATH", "").split(":")
    system = (found for depth in ("lib*", "lib/*-linux-*") for found in Path("/usr").glob(depth))
    return [folder / library for folder in (*map(Path, filter(None, folders)), *sorted(system))]
