"""One run of the child process, on a card that records its dispatch and runs nothing."""

import pickle
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

from wavedbg.errors import InputError
from wavedbg.isa import Arch
from wavedbg.program import Dispatch, limits
from wavedbg.program.shaders.driver import Linkage, Pipeline
from wavedbg.radv import tracers
from wavedbg.radv.linkage import find_linkage, read_memory
from wavedbg.virtualcard import Card, Job, Overseer
from wavedbg.virtualcard.chip import JobError, Launch

_LAST_WORDS = 6  # lines of the driver's


class Trial(NamedTuple):
    dispatch: Dispatch
    memory: bytes
    linkage: Linkage
    answer: dict[str, Any]


class _Recorder(Overseer):
    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self.seen: tuple[Dispatch, bytes, Linkage] | None = None
        self.trouble: str | None = None

    def dispatch(self, launch: Launch) -> bool:
        if (dispatch := launch.dispatch).groups == tracers.GROUPS:
            memory = read_memory(launch.mappings, dispatch.entry, limits.SOURCE_FILE)
            try:
                linkage = find_linkage(self._pipeline, dispatch, launch.mappings)
                self.seen = dispatch, memory, linkage
            except InputError as error:
                self.trouble = str(error)
        return True

    def failed(self, job: Job, error: JobError) -> None:
        self.trouble = str(error)


def run_trial(
    arch: Arch, pipeline: Pipeline, environment: dict[str, str], *, wants_lines: bool = False
) -> Trial:
    recorder = _Recorder(pipeline)
    with Card(arch, overseer=recorder) as card:
        exchange = card.folder / "pipeline"
        exchange.write_bytes(pickle.dumps(pipeline._asdict() | {"wants_lines": wants_lines}))
        home = {"PYTHONPATH": str(Path(__file__).parents[2])}
        done = subprocess.run(
            [sys.executable, "-P", "-S", "-m", "wavedbg.radv.client", exchange],
            env=environment | card.environment | home,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            check=False,
        )
        answer = pickle.loads(exchange.read_bytes()) if done.returncode == 0 else {}
    if recorder.seen and "driver" in answer:
        return Trial(*recorder.seen, answer)
    cause = recorder.trouble or answer.get("error") or _ending(done.returncode)
    said = done.stdout.decode(errors="replace").strip().splitlines()[-_LAST_WORDS:]
    raise InputError("\n".join([f"RADV cannot compile the shader: {cause}", *said]))


def _ending(status: int) -> str:
    if status < 0:
        return f"the driver crashed on it ({signal.strsignal(-status)})"
    return f"its process exited with status {status}" if status else "it dispatched nothing"
