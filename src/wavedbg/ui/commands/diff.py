"""`wavedbg diff`"""

import dataclasses
import textwrap
from collections.abc import Iterator
from typing import Any

import click

from wavedbg import api
from wavedbg.api import Comparison, Fault, Origin
from wavedbg.errors import InputError
from wavedbg.text import format_count
from wavedbg.ui import output
from wavedbg.ui.job import Job
from wavedbg.ui.options import VALUE_FORMS, json_option, make_request, pair_options
from wavedbg.ui.output import Status
from wavedbg.ui.records import fault_record

_LABELS = {"opt": "-O{}", "arch": "{}", "wave_size": "wave{}", "seed": "seed {}"}
_DEFAULT_PAIR = ("0", "2")

_Settings = dict[str, Any]


@click.command(epilog=VALUE_FORMS)
@pair_options
@click.option(
    "--rtol", type=float, default=0, metavar="R", help="Relative tolerance; 0 by default."
)
@click.option(
    "--atol", type=float, default=0, metavar="T", help="Absolute tolerance; 0 by default."
)
@json_option
def diff(rtol: float, atol: float, as_json: bool, **options: Any) -> Status:
    """Run two builds, and explain the first difference.

    Give two values to any of -O, --arch, --wave-size and --seed, as in `--wave-size 32,64`.
    Otherwise -O0 is compared with -O2. The exit status is 1 if the results differ.
    """
    sides, labels = _sides({name: options.pop(name) for name in _LABELS})
    seeds = sides[0].pop("seed") or 0, sides[1].pop("seed") or 0
    one, other = jobs = [Job.of(make_request(**options, **side)) for side in sides]
    if one.program.compiler is None and labels[0].startswith("-O"):
        raise InputError(f"{one.program.path} is compiled, so -O changes nothing; try --seed 0,1")
    if not as_json:
        output.emit(f"{one.kernel.name}: {labels[0]} against {labels[1]}")
    comparison = api.diff(one.launch, other.launch, seeds=seeds, rtol=rtol, atol=atol)
    if as_json:
        runs = zip(labels, jobs, seeds, comparison.faults, comparison.origins, strict=True)
        record = {
            "equal": comparison.equal,
            "mismatches": [dataclasses.asdict(each) for each in comparison.mismatches],
            "runs": [_run_record(*run) for run in runs],
        }
        output.emit_json(record)
    elif comparison.equal:
        buffers = format_count(len(one.launch.buffers), "buffer")
        output.emit(f"No difference in {buffers}{', within the tolerance' * bool(rtol or atol)}.")
    else:
        output.emit_lines(_report(comparison, labels))
    return Status.FINE if comparison.equal else Status.FAULT


def _sides(given: dict[str, tuple[Any, ...]]) -> tuple[list[_Settings], list[str]]:
    """The settings of each run, and what to call it."""
    if all(len(values) < 2 for values in given.values()):
        if given["opt"]:
            raise InputError(
                "nothing is to differ; give two values to -O, --arch, --wave-size or --seed"
            )
        given = {**given, "opt": _DEFAULT_PAIR}
    sides = [
        {name: values[end] if values else None for name, values in given.items()} for end in (0, -1)
    ]
    varied = [name for name, values in given.items() if len(values) == 2]
    return sides, [" ".join(_LABELS[name].format(side[name]) for name in varied) for side in sides]


def _report(comparison: Comparison, labels: list[str]) -> Iterator[str]:
    for each in comparison.mismatches:
        share = f"{each.count} of {format_count(each.size, 'element')}"
        yield f"{each.name} differs in {share}, first at index {each.index}."
    for label, fault, origin in zip(labels, comparison.faults, comparison.origins, strict=True):
        account = "\n".join(str(part) for part in (fault, origin) if part) or "It ran to the end."
        yield f"\nWith {label}:\n{textwrap.indent(account, '  ')}"
    one, other = comparison.origins
    if comparison.mismatches and one and other:
        yield f"\n{one.subject} is {one.text} with {labels[0]}, and {other.text} with {labels[1]}."


def _run_record(
    label: str, job: Job, seed: int, fault: Fault | None, origin: Origin | None
) -> dict[str, Any]:
    build = {"label": label, **job.record(), "opt": job.program.opt, "seed": seed}
    return {**build, "fault": fault_record(fault), "origin": _origin_record(origin)}


def _origin_record(origin: Origin | None) -> dict[str, Any] | None:
    if origin is None:
        return None
    numbers = {
        name: step and step.number
        for name, step in (("nan", origin.nan), ("infinity", origin.infinity))
    }
    return dataclasses.asdict(origin) | numbers
