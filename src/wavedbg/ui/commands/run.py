"""`wavedbg run`"""

import io
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
from numpy.typing import NDArray

from wavedbg.api import Fault, Launch, arrays, check_destination
from wavedbg.errors import InputError
from wavedbg.text import format_table
from wavedbg.ui import output
from wavedbg.ui.job import Job
from wavedbg.ui.options import VALUE_FORMS, json_option, launch_options, make_request
from wavedbg.ui.output import Status
from wavedbg.ui.progress import progress_bar
from wavedbg.ui.records import fault_record

_PREVIEWED = 4


@click.command(epilog=VALUE_FORMS)
@launch_options
@click.option("--save", multiple=True, metavar="NAME=OUT.npy", help="Save a buffer after the run.")
@json_option
def run(save: tuple[str, ...], as_json: bool, **options: Any) -> Status:
    """Run a kernel to the end."""
    job = Job.of(make_request(**options))
    destinations = _destinations(save, job.launch)
    if not as_json:
        output.emit(job.banner())
    outcome = _run(job.launch)
    if not as_json:
        output.emit(outcome.printed.removesuffix("\n"))
    saved = {} if outcome.trouble else destinations
    for path, array in saved.items():
        arrays.save_npy(array, path)
    if as_json:
        output.emit_json({**job.record(), **outcome.record(), "saved": list(map(str, saved))})
    elif outcome.trouble:
        unsaved = "\nNothing was saved." if destinations else ""
        output.warn((str(outcome.trouble) or "Interrupted.") + unsaved)
    else:
        output.emit_lines([f"Finished in {outcome.seconds:.3f} s.", *_results(job.launch, saved)])
    return outcome.status


@dataclass(frozen=True)
class _Outcome:
    trouble: Fault | KeyboardInterrupt | None
    printed: str
    seconds: float

    @property
    def status(self) -> Status:
        if self.trouble is None:
            return Status.FINE
        return Status.FAULT if isinstance(self.trouble, Fault) else Status.INTERRUPTED

    def record(self) -> dict[str, Any]:
        return {
            "status": "finished" if self.trouble is None else self.status.name.lower(),
            "seconds": self.seconds,
            "output": self.printed,
            "fault": fault_record(self.trouble if isinstance(self.trouble, Fault) else None),
        }


def _run(launch: Launch) -> _Outcome:
    trouble, printed, began = None, io.StringIO(), time.perf_counter()
    try:
        with progress_bar(launch.progress):
            launch.run(output=printed)
    except (Fault, KeyboardInterrupt) as error:
        trouble = error
    return _Outcome(trouble, printed.getvalue(), time.perf_counter() - began)


def _destinations(requests: tuple[str, ...], launch: Launch) -> dict[Path, NDArray[Any]]:
    destinations: dict[Path, NDArray[Any]] = {}
    for request in requests:
        name, _, file = request.partition("=")
        if not name or not file:
            raise InputError(f"--save takes NAME=OUT.npy, not '{request}'")
        array, path = launch.buffer(name), Path(file)
        check_destination(path)
        if path.resolve() in map(Path.resolve, destinations):
            raise InputError(f"--save names {path} twice")
        destinations[path] = array
    return destinations


def _results(launch: Launch, saved: dict[Path, NDArray[Any]]) -> list[str]:
    rows = [
        (
            f"  {name}",
            f"struct[{array.size}]" if _has_records(array) else arrays.type_name(array),
            _preview(array),
            " ".join(f"saved to {path}" for path, source in saved.items() if source is array),
        )
        for name, array in launch.buffers.items()
    ]
    return format_table(rows).splitlines()


def _has_records(array: NDArray[Any]) -> bool:
    return array.dtype.kind == "V" and array.dtype != arrays.BF16


def _preview(array: NDArray[Any]) -> str:
    if _has_records(array):  # just one, such as a quantised block, may fill the screen
        return f"{array.nbytes:,} bytes"
    first = arrays.widened(array.reshape(-1)[:_PREVIEWED])
    texts = [f"{item:.6g}" if first.dtype.kind == "f" else str(item) for item in first]
    return "{" + ", ".join(texts + ["..."] * (array.size > _PREVIEWED)) + "}"
