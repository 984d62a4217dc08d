"""`wavedbg debug`"""

import itertools
import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import click

from wavedbg import decoding
from wavedbg.errors import InputError
from wavedbg.ui import output
from wavedbg.ui.console import Console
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
from wavedbg.ui.reports import Job, fault_record, stop_record
from wavedbg.ui.tui import require_terminal


class Scripted(click.Command):
    """As in gdb, `-x` and `-ex` take effect in the order in which they are given."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        _values, _rest, order = self.make_parser(ctx).parse_args(list(args))
        rest = super().parse_args(ctx, args)
        given = {
            "commands": iter(ctx.params["commands"]),
            "scripts": map(_sourcing, ctx.params.pop("scripts")),
        }
        ctx.params["commands"] = tuple(next(given[p.name]) for p in order if p.name in given)
        return rest


def _sourcing(path: str) -> str:
    if "\n" in path or "\r" in path:
        raise InputError(f"-x cannot take {path!r}, which has a line end in its name")
    return f"source '{path}'"  # quotes within these stay as they are


def _piped() -> Iterator[str]:
    """An empty line repeats a command only at a terminal."""
    try:
        yield from filter(str.strip, decoding.piped_lines(sys.stdin))
    except InputError as error:
        raise InputError(f"standard input: {error}") from None


@click.command(cls=Scripted, epilog=VALUE_FORMS)
@launch_options
@click.option("-ex", "--ex", "commands", multiple=True, metavar="COMMAND", help="Run a command.")
@click.option("-x", "scripts", multiple=True, metavar="FILE", help="Run a file of commands.")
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
    request = make_request(**options)
    job = Job.of(replace(request, opt=0) if request.opt is None else request)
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
