"""`wavedbg doctor` and `wavedbg selftest`"""

from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from wavedbg.text import format_count
from wavedbg.ui import output
from wavedbg.ui.options import json_option
from wavedbg.ui.output import Status

_REPORT = "wavedbg-selftest.json"
_NAME_WIDTHS = {"doctor": 14, "selftest": 32}

_device_option = click.option(
    "--device", metavar="D", help="A render node, or virtual. By default, the first Radeon."
)
_arch_option = click.option("--arch", metavar="A", help="The chip of the virtual card.")


@click.command()
@_device_option
@_arch_option
@json_option
def doctor(device: str | None, arch: str | None, as_json: bool) -> Status:
    """Check that a card can be debugged, and say what to fix."""
    from wavedbg.api import cards

    name, checks = cards.examine(device, arch)
    failed = sum(check.verdict is cards.Verdict.FAIL for check in checks)
    if as_json:
        output.emit_json({"device": name, "ready": not failed, "checks": list(map(asdict, checks))})
    else:
        for check in checks:
            fix = f"\nFix: {check.fix}" if check.fix else ""
            output.emit(_line("doctor", check.verdict, check.name, check.found + fix))
        summary = f"fails {format_count(failed, 'check')}" if failed else "is ready"
        output.emit(f"\n{name} {summary}.")
    return Status.FAULT if failed else Status.FINE


@click.command()
@_device_option
@_arch_option
@click.option("--only", multiple=True, metavar="LINE", help="Run this line; may be repeated.")
@click.option("--report", "path", default=_REPORT, metavar="FILE", help=f"By default, {_REPORT}.")
@json_option
def selftest(
    device: str | None, arch: str | None, only: tuple[str, ...], path: str, as_json: bool
) -> Status:
    """Try each mechanism on a card, and write a report.

    The last lines make a wave fault on purpose. Save your work first: a card that takes that
    badly may reset, and the display with it.
    """
    from wavedbg.api import cards

    report: dict[str, Any] = {}
    counts: Counter[str] = Counter()
    for check in cards.self_test(device, arch, only, Path(path), report):
        counts[check.verdict] += 1
        if not as_json:
            output.emit(_line("selftest", check.verdict, check.name, check.found))
    if as_json:
        output.emit_json(report)
    else:
        tally = f"{counts['pass']} passed, {counts['fail']} failed and {counts['skip']} skipped"
        card = f"{'the virtual ' * report['virtual']}{report['arch']}"
        output.emit(f"\nOn {card}: {tally}. The report is in {path}.")
    return Status.FAULT if counts["fail"] else Status.FINE


def _line(command: str, verdict: str, name: str, text: str) -> str:
    head = f"{verdict.upper() if verdict == 'fail' else verdict}  {name:{_NAME_WIDTHS[command]}}  "
    return head + text.replace("\n", "\n" + " " * len(head))
