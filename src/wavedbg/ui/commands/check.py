"""`wavedbg check`"""

import io
import shlex
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from wavedbg.api import Finding, Request, check_destination
from wavedbg.api.checking import CheckInterrupted
from wavedbg.api.twins import confirms
from wavedbg.errors import InputError
from wavedbg.text import format_count
from wavedbg.ui import output, sarif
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
from wavedbg.ui.progress import progress_bar

_CHECK_ALONE = ("only", "skip", "also", "suppress", "as_json", "sarif_path")


@click.command(epilog=VALUE_FORMS)
@launch_options
@check_options
@seed_option
@click.option("--sarif", "sarif_path", metavar="FILE", help="Write SARIF; - for standard output.")
@json_option
def check(seed: int, sarif_path: str | None, as_json: bool, **options: Any) -> Status:
    """Run a kernel under every check, and report what they find."""
    if as_json and sarif_path == "-":
        raise InputError("standard output can have --json or --sarif, not both")
    selection, is_quiet = take_selection(options), as_json or sarif_path == "-"
    if sarif_path is not None and sarif_path != "-":
        check_destination(Path(sarif_path))
    job = Job.of(request := make_request(**options))
    if not is_quiet:
        output.emit(job.banner())
    printed, began, status = io.StringIO(), time.perf_counter(), None
    try:
        with progress_bar(job.launch.progress):
            findings = job.launch.check(**selection, seed=seed, output=printed, twin=False)
        if located := _with_lines(request, job, findings, {**selection, "seed": seed}):
            job, findings = located
            if not is_quiet:
                output.emit("The findings had no lines, so they were found again at -O0.")
    except CheckInterrupted as interruption:
        findings, status = interruption.findings, Status.INTERRUPTED
        output.warn(str(interruption))
    seconds, opener = time.perf_counter() - began, _debug_command(job)
    commands = [f"{opener} -ex 'goto {finding.moment}'" for finding in findings]

    if sarif_path is not None:
        sarif.write(findings, commands, sarif_path, is_complete=status is None)
    if as_json:
        records = [{**f.describe(), "command": c} for f, c in zip(findings, commands, strict=True)]
        run = {"output": printed.getvalue(), "seconds": seconds, "interrupted": status is not None}
        output.emit_json({**job.record(), **run, "findings": records})
    elif not is_quiet:
        output.emit(printed.getvalue().removesuffix("\n"))
        for finding, command in zip(findings, commands, strict=True):
            output.emit(f"\n{finding.report}\n  To debug: {command}")
        output.emit("\n" * bool(findings) + f"{_tally(findings)} in {seconds:.3f} s.")
        if job.is_shader and "buffer-range" not in str(selection):
            output.emit("Accesses beyond a binding vanish; --also buffer-range reports them.")
    return status or (Status.FAULT if findings else Status.FINE)


def _with_lines(
    request: Request, job: Job, findings: list[Finding], settings: dict[str, Any]
) -> tuple[Job, list[Finding]] | None:
    """From the file itself, unlike `Launch.check`, so that `debug -O 0` has the same moments."""
    can_rebuild = job.is_shader and job.program.compiler and request.opt is None
    if not can_rebuild or all(finding.line for finding in findings):
        return None
    twin = Job.of(replace(request, opt=0))
    with progress_bar(twin.launch.progress):
        again = twin.launch.check(**settings, output=io.StringIO())
    return (twin, again) if confirms(again, findings) else None


def _tally(findings: list[Finding]) -> str:
    counts = Counter(str(finding.severity) for finding in findings)
    parts = [format_count(counts[name], name) for name in ("error", "warning") if counts[name]]
    return " and ".join(parts) or "No findings"


def _debug_command(job: Job) -> str:
    """The same launch under `debug`, whose moments are the same only for the same build."""
    context = click.get_current_context()
    file = context.params["file"]
    words = ["wavedbg", "debug", f"./{file}" if file.startswith("-") else file]
    for option in context.command.params:
        given = context.params[option.name or ""]
        if isinstance(option, click.Option) and option.name not in _CHECK_ALONE and given:
            for value in given if option.multiple else [given]:
                text = ",".join(map(str, value)) if isinstance(value, tuple) else str(value)
                words += [option.opts[0], text]
    if context.params["opt"] is None and job.program.opt is not None:
        words += ["-O", job.program.opt]
    return shlex.join(words)
