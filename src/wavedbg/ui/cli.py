"""The `wavedbg` command: from arguments to an exit status, and never to a traceback."""

import contextlib
import gc
import itertools
import os
import sys
from collections.abc import Iterator, Sequence

from wavedbg.errors import InputError
from wavedbg.ui import output
from wavedbg.ui.output import Status


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    output.prepare_streams()
    try:
        try:
            return _dispatch(arguments)
        except InputError as error:
            return _refuse(str(error), arguments)
        except MemoryError:
            return _refuse("there is not enough memory", arguments)
        finally:
            sys.stdout.flush()
    except KeyboardInterrupt:
        output.complain("interrupted")
        return Status.INTERRUPTED
    except BrokenPipeError:  # the reader has all that it wants
        _abandon_stdout()
        return Status.FINE
    except OSError as error:
        _abandon_stdout()
        output.complain(str(error))
        return Status.BAD_INPUT


def _dispatch(arguments: list[str]) -> int:
    # Imported here, so that Ctrl-C during start-up is handled like any other.
    with _long_lived(), _one_blas_thread():
        import click

        from wavedbg.ui.commands import wavedbg

    try:
        with wavedbg.make_context("wavedbg", list(arguments)) as context:
            return int(wavedbg.invoke(context))
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return Status.BAD_INPUT
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "wavedbg"
        raise InputError(f"{error.format_message()} See '{command} --help'.") from None


@contextlib.contextmanager
def _long_lived() -> Iterator[None]:
    """Keep the garbage collector off what the body makes, which saves much of start-up."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@contextlib.contextmanager
def _one_blas_thread() -> Iterator[None]:
    """NumPy would start one on each core, to spin for nothing. Programs that we run keep theirs."""
    name = "OPENBLAS_NUM_THREADS"
    is_ours = name not in os.environ
    os.environ.setdefault(name, "1")
    try:
        yield
    finally:
        if is_ours:
            del os.environ[name]


def _refuse(message: str, arguments: list[str]) -> int:
    output.complain(message)
    ours = itertools.takewhile(lambda word: word != "--", arguments)  # not those of exec's program
    if "--json" in ours:
        output.emit_json({"error": message})
    return Status.BAD_INPUT


def _abandon_stdout() -> None:
    """Python would otherwise fail again on flushing it at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
