"""A progress bar for runs that turn out to be long."""

import contextlib
import sys
import threading
from collections.abc import Callable, Iterator

_QUIET_SECONDS = 1.0
_REFRESH_SECONDS = 0.1

# Gives the workgroups that have finished, and their total.
Poll = Callable[[], tuple[int, int]]


@contextlib.contextmanager
def progress_bar(poll: Poll) -> Iterator[None]:
    """Show a bar on a terminal while the body runs. It leaves nothing on the screen."""
    if not sys.stderr.isatty():
        yield
        return
    done = threading.Event()
    painter = threading.Thread(target=_paint, args=(poll, done), daemon=True)
    painter.start()
    try:
        yield
    finally:
        done.set()
        painter.join()


def _paint(poll: Poll, done: threading.Event) -> None:
    if done.wait(_QUIET_SECONDS):
        return
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        "workgroups",
        progress.TimeElapsedColumn(),
        "[dim]Ctrl-C interrupts",
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    task = bar.add_task("", total=poll()[1])
    with bar:
        while not done.wait(_REFRESH_SECONDS):
            bar.update(task, completed=poll()[0], refresh=True)
