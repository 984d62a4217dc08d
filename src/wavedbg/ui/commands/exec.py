"""`wavedbg exec`"""

import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import click

from wavedbg.errors import InputError
from wavedbg.ui import output
from wavedbg.ui.console import Console
from wavedbg.ui.options import check_options, take_selection
from wavedbg.ui.output import Status
from wavedbg.ui.scripted import Scripted, script_options
from wavedbg.ui.tui import require_terminal
from wavedbg.ui.tui.relay import program_output

if TYPE_CHECKING:
    from wavedbg.hosts.debugging import Debugging
    from wavedbg.hosts.running import Running


@click.command("exec", cls=Scripted, context_settings={"allow_interspersed_args": False})
@click.option("--arch", default="gfx1100", metavar="A", help="gfx1100 (default) or gfx1201.")
@click.option(
    "--device", default="soft", metavar="D", help="soft (default), virtual, or a render node."
)
@click.option("--check", is_flag=True, help="Run under the checks.")
@check_options
@click.option("--debug", is_flag=True, help="Stop at the first dispatch, and take commands.")
@script_options
@click.option("--batch", "-batch", is_flag=True, help="After -ex and -x, let the program run on.")
@click.option("--tui", is_flag=True, help="As --debug, on the whole screen.")
@click.option("--kernel", metavar="GLOB", help="Pick the dispatches of these kernels.")
@click.option("--dispatch", type=int, metavar="N", help="Pick only the Nth of those, from 1.")
@click.option("--capture", type=Path, metavar="FILE", help="Save the first one that is picked.")
@click.option("-O", "opt", type=click.IntRange(0, 3), metavar="N", help="0 instruments shaders.")
@click.option("--first-config", is_flag=True, help="Cut Triton's autotuning to one configuration.")
@click.argument("command", nargs=-1, required=True, metavar="-- PROGRAM [ARG]...")
def exec_(
    command: tuple[str, ...],
    commands: tuple[str, ...],
    debug: bool,
    batch: bool,
    tui: bool,
    opt: int | None,
    **options: Any,
) -> int:
    """Run a Vulkan or Triton program, with its kernels on our GPU."""
    from wavedbg.hosts.running import start
    from wavedbg.hosts.settings import Settings

    if tui and batch:
        raise InputError("exec takes --tui or --batch, not both")
    debug = debug or tui or bool(commands)
    opt = (0 if debug else 2) if opt is None else opt
    selection = take_selection(options)
    settings = Settings(debug=debug, opt=opt, selection=selection, **options)
    if tui:
        require_terminal()
        with (
            program_output() as relayed,
            start(command, settings, output.warn, shares_ctrl_c=False, output=relayed) as running,
        ):
            _debug_on_screen(running, commands)
        return _status(running, went_well=True)
    with _terminal(debug and not batch) as terminal:
        if debug and not (batch or commands or terminal):
            raise InputError("--debug needs a terminal to prompt on; without one, give -ex or -x")
        with start(command, settings, output.warn, shares_ctrl_c=terminal is None) as running:
            if debug:
                went_well = _debug(running, commands, terminal)
            else:
                went_well = True
                running.serve()
    return _status(running, went_well)


def _debug(running: "Running", commands: tuple[str, ...], terminal: TextIO | None) -> bool:
    from wavedbg.hosts.debugging import Debugging

    if (first := running.supervisor.next_picked()) is None:
        return True
    with contextlib.closing(Debugging(running, first)) as debugging, _attached(terminal):
        console = Console(debugging.session, None)  # a bar would spoil the program's output
        output.emit(f"[In {first.record}]\n{debugging.session.stop}")
        console.run_all(commands)
        if terminal:
            console.interact(until=running.supervisor.ended)
        console.close()
        running.supervisor.faulted |= console.has_findings  # though the user may quit mid-dispatch
        _conclude(running, debugging, lets_go=terminal is None)
    return terminal is not None or not console.failed


def _debug_on_screen(running: "Running", commands: tuple[str, ...]) -> None:
    from wavedbg.hosts.debugging import Debugging
    from wavedbg.ui.tui.app import show  # Textual is slow to start

    if first := running.supervisor.next_picked():
        with contextlib.closing(Debugging(running, first)) as debugging:
            banner = f"[In {first.record}]"
            met_trouble = show(debugging.session, debugging.progress, banner, commands, debugging)
            running.supervisor.faulted |= met_trouble
            _conclude(running, debugging, lets_go=False)


def _conclude(running: "Running", debugging: "Debugging", *, lets_go: bool) -> None:
    if running.supervisor.ended.is_set() or (lets_go and not debugging.session.quit_requested):
        for text in debugging.detach():
            output.emit(text)
    for text in debugging.unplaced():
        output.warn(text)


def _status(running: "Running", went_well: bool) -> int:
    supervisor, child = running.supervisor, running.child
    if wish := supervisor.unmet_wish():
        output.complain(wish)
    if supervisor.findings:
        output.complain(supervisor.findings.tally())
    if child.status and not child.was_killed:
        return child.status
    if supervisor.interrupted:
        return Status.INTERRUPTED
    if supervisor.faulted or supervisor.findings:
        return Status.FAULT
    return Status.FINE if went_well and not (wish or supervisor.refused) else Status.BAD_INPUT


@contextlib.contextmanager
def _terminal(is_wanted: bool) -> Iterator[TextIO | None]:
    with contextlib.ExitStack() as stack:
        terminal = None
        with contextlib.suppress(OSError):
            terminal = stack.enter_context(Path("/dev/tty").open()) if is_wanted else None
        yield terminal


@contextlib.contextmanager
def _attached(terminal: TextIO | None) -> Iterator[None]:
    """The console talks to the terminal, wherever the program's own streams lead."""
    if terminal is None:
        yield
        return
    before = sys.stdin, sys.stdout, sys.stderr
    with Path(terminal.name).open("w", errors="backslashreplace") as screen:
        sys.stdin, sys.stdout, sys.stderr = terminal, screen, screen
        try:
            yield
        finally:
            sys.stdin, sys.stdout, sys.stderr = before
