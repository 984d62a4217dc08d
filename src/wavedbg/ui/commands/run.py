"""`wavedbg run`"""

import time
from pathlib import Path
from typing import Any

import click
from numpy.typing import NDArray

from wavedbg.api import Fault, Launch, arrays
from wavedbg.errors import InputError
from wavedbg.text import format_table
from wavedbg.ui import output
from wavedbg.ui.options import VALUE_FORMS, json_option, launch_options, make_request
from wavedbg.ui.output import Status
from wavedbg.ui.progress import progress_bar
from wavedbg.ui.reports import Job, fault_record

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
    began = time.perf_counter()
    status, trouble = _run(job.launch)
    seconds = time.perf_counter() - began
    saved = destinations if status is Status.FINE else {}
    for path, array in saved.items():
        arrays.save_npy(array, path)
    if as_json:
        fault = fault_record(trouble if isinstance(trouble, Fault) else None)
        ending = {Status.FINE: "finished", Status.FAULT: "fault"}.get(status, "interrupted")
        record = {"status": ending, "seconds": seconds, "saved": list(map(str, saved))}
        output.emit_json({**job.record(), **record, "fault": fault})
    elif trouble is None:
        output.emit("\n".join([f"Finished in {seconds:.3f} s.", *_results(job.launch, saved)]))
    else:
        output.warn(str(trouble) or "Interrupted.")
        if destinations:
            output.warn("Nothing was saved.")
    return status


def _run(launch: Launch) -> tuple[Status, BaseException | None]:
    try:
        with progress_bar(launch.progress):
            launch.run()
    except Fault as fault:
        return Status.FAULT, fault
    except KeyboardInterrupt as interrupt:
        return Status.INTERRUPTED, interrupt
    return Status.FINE, None


def _destinations(requests: tuple[str, ...], launch: Launch) -> dict[Path, NDArray[Any]]:
    destinations: dict[Path, NDArray[Any]] = {}
    for request in requests:
        name, _, file = request.partition("=")
        if not name or not file:
            raise InputError(f"--save takes NAME=OUT.npy, not '{request}'")
        array, path = launch.buffer(name), Path(file)
        arrays.check_destination(path)
        if path.resolve() in map(Path.resolve, destinations):
            raise InputError(f"--save names {path} twice")
        destinations[path] = array
    return destinations


def _results(launch: Launch, saved: dict[Path, NDArray[Any]]) -> list[str]:
    rows = [
        (
            f"  {name}",
            arrays.type_name(array),
            _preview(array),
            " ".join(f"saved to {path}" for path, source in saved.items() if source is array),
        )
        for name, array in launch.buffers.items()
    ]
    return format_table(rows).splitlines()


def _preview(array: NDArray[Any]) -> str:
    first = arrays.widened(array.reshape(-1)[:_PREVIEWED])
    texts = [f"{item:.6g}" if first.dtype.kind == "f" else str(item) for item in first]
    return "{" + ", ".join(texts + ["..."] * (array.size > _PREVIEWED)) + "}"
