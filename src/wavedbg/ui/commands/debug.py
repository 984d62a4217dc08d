"""`wavedbg debug`"""

import itertools
import sys
from collections.abc import Iterator
from typing import Any

import click

from wavedbg import decoding
from wavedbg.errors import InputError
from wavedbg.ui import output
from wavedbg.ui.console import Console
from wavedbg.ui.job import Job
from wavedbg.ui.options import (
    VALUE_FORMS,
    check_options,
    json_option,
    launch_options,
    make_request,
    seed_option,
    take_selection,
)
from wavedbg.ui.output import Status
from wavedbg.ui.records import fault_record, stop_record
from wavedbg.ui.scripted import Scripted, script_options
from wavedbg.ui.tui import require_terminal


@click.command(cls=Scripted, epilog=VALUE_FORMS)
@launch_options
@script_options
@click.option("--batch", "-batch", is_flag=True, help="Exit after the -ex and -x commands.")
@click.option("--tui", is_flag=True, help="Show source, lanes and waves on the whole screen.")
@click.option("--check", is_flag=True, help="Make `continue` stop at what the checks find.")
@check_options
@seed_option
@json_option
def debug(
    commands: tuple[str, ...],
    batch: bool,
    tui: bool,
    check: bool,
    seed: int,
    as_json: bool,
    **options: Any,
) -> Status:
    """Stop before a kernel's first instruction, then take commands."""
    if as_json and not batch:
        raise InputError("debug takes --json only with --batch")
    if tui and batch:
        raise InputError("debug takes --tui or --batch, not both")
    if tui:
        require_terminal()
    selection = take_selection(options)
    if selection and not check:
        raise InputError(f"--{next(iter(selection))} goes with --check")
    job = Job.to_debug(make_request(**options))
    interactive = not batch and sys.stdin is not None and sys.stdin.isatty()
    with job.launch.debug(seed=seed, check=check, **selection) as session:
        if tui:
            from wavedbg.ui.tui.app import show  # Textual is slow to start

            met_trouble = show(session, job.launch.progress, job.banner(), commands)
            return Status.FAULT if met_trouble else Status.FINE
        console = Console(session, job.launch.progress, quiet=as_json)
        if not as_json:
            output.emit(f"{job.banner()}\n{session.stop}")
        piped = () if batch or interactive or sys.stdin is None else _piped()
        console.run_all(itertools.chain(commands, piped))
        if interactive:
            console.interact()
        console.close()
        if as_json:
            ending = {"stop": stop_record(session.stop), "fault": fault_record(console.fault)}
            output.emit_json({**job.record(), "commands": console.transcript, **ending})
    if console.fault or console.has_findings:
        return Status.FAULT
    return Status.BAD_INPUT if console.failed and not interactive else Status.FINE


def _piped() -> Iterator[str]:
    """An empty line repeats a command only at a terminal."""
    try:
        yield from filter(str.strip, decoding.piped_lines(sys.stdin))
    except InputError as error:
        raise InputError(f"standard input: {error}") from None
