"""A kernel with its arguments and grid, ready to run."""

import contextlib
import copy
import math
import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, Self, TextIO

import numpy as np
from numpy.typing import NDArray

from wavedbg import program
from wavedbg.api import twins
from wavedbg.api.checking import CheckInterrupted, check_to_the_end, stop_at_findings
from wavedbg.api.copies import copy_buffers, with_buffers
from wavedbg.api.session import Session
from wavedbg.api.targets import DEFAULT_DEVICE, check_device, open_device
from wavedbg.checks.selection import Selection
from wavedbg.debugger.findings import Finding
from wavedbg.debugger.stops import Reason
from wavedbg.errors import InputError
from wavedbg.target import Execution, Target
from wavedbg.text import printable

Shape = int | Sequence[int]
Names = str | Iterable[str]


class Launch:
    """`Kernel.launch` and `Program.captured` make one.

    Every run starts from what the arrays hold at the time, and leaves its results in them.
    """

    def __init__(self, prepare: Callable[[], program.PreparedLaunch], device: str | Target) -> None:
        """`prepare` lays out the memory for one run, and is called again for each later one."""
        if not hasattr(device, "start"):  # a name
            check_device(device)
        self._device, self._prepare = device, prepare
        self._checked = prepare()  # so that bad input is refused here, not at the run
        self._session: Session | None = None

    @property
    def groups(self) -> tuple[int, int, int]:
        return self._checked.dispatch.groups

    @property
    def wave_size(self) -> int:
        """A driver may choose it for a shader by the size of the group."""
        return self._checked.dispatch.wave_size

    @property
    def group_size(self) -> tuple[int, int, int]:
        return self._checked.dispatch.group_size

    @property
    def buffers(self) -> dict[str, NDArray[Any]]:
        """The arrays that the kernel is given, by NAME[.FIELD]."""
        return dict(self._checked.buffers)

    def buffer(self, name: str | int) -> NDArray[Any]:
        """The array given for a parameter, by name or position."""
        buffers = self._checked.buffers
        key = str(name) if name in buffers else self._checked.kernel.canonical_name(str(name))
        if (found := buffers.get(key)) is None:
            known = ", ".join(buffers) or "none"
            raise InputError(f"argument {name} has no buffer of its own; those that do: {known}")
        return found

    def copy(self) -> Self:
        """The same launch on copies of its arrays, which overlap as the originals do."""
        twin, prepare = copy.copy(self), self._prepare
        memory = copy_buffers(self._checked)
        twin._prepare = lambda: with_buffers(prepare(), memory)
        twin._checked, twin._session = twin._prepare(), None
        return twin

    def run(self, *, output: TextIO | None = None) -> None:
        """Run to the end on every core. Raises Fault, or KeyboardInterrupt saying where it was.

        What the kernel prints goes to `output`, by default standard output.
        """
        with self._open(*self._begin(deterministic=False)) as session:
            stop = session.resume()
        print(printable(stop.output), end="", file=output)
        if stop.fault:
            raise stop.fault
        if stop.was_interrupted or stop.reason is not Reason.FINISHED:
            raise KeyboardInterrupt(stop.report)

    def check(
        self,
        *,
        only: Names | None = None,
        skip: Names = (),
        also: Names = (),
        suppress: Names = (),
        seed: int = 0,
        output: TextIO | None = None,
        twin: bool = True,
    ) -> list[Finding]:
        """Run to the end under the checks. A fault is the last finding, and is not raised.

        With `twin`, a shader's findings that have no lines are found again in an instrumented one.
        """
        selection = Selection.of(only, skip, also, suppress)
        prepared, execution = self._begin(deterministic=True, seed=seed)
        with self._open(prepared, execution) as session:
            findings = check_to_the_end(session, prepared, execution, selection, output)
            instrumented = twins.twin_of(prepared, session, findings) if twin else None
        if instrumented is None:
            return findings
        execution = self._start(instrumented, deterministic=True, seed=seed)
        with self._open(instrumented, execution) as session:
            try:
                again = check_to_the_end(session, instrumented, execution, selection, output)
            except CheckInterrupted as interruption:
                raise CheckInterrupted(str(interruption), findings) from None
        return twins.preferred(again, findings)

    def debug(
        self,
        *,
        seed: int = 0,
        check: bool = False,
        only: Names | None = None,
        skip: Names = (),
        also: Names = (),
        suppress: Names = (),
    ) -> Session:
        """Stop before the first instruction. The seed picks the order in which waves run.

        With `check`, `resume` stops at each finding. The other arguments are those of `check`.
        """
        selection = Selection.of(only, skip, also, suppress)
        if not check and (only is not None or selection != Selection()):
            raise InputError("only, skip, also and suppress go with check=True")
        prepared, execution = self._begin(deterministic=True, seed=seed)
        with contextlib.ExitStack() as on_error:
            session = on_error.enter_context(self._open(prepared, execution))
            if check:
                stop_at_findings(session, prepared, execution, selection)
            on_error.pop_all()
        return session

    def capture(self, path: str | os.PathLike[str]) -> None:
        """Save it, with what its arrays hold now, to a file that `load` opens on any machine."""
        from wavedbg.program.captures.saving import save

        save(self._prepare(), Path(path))

    def progress(self) -> tuple[int, int]:
        """The workgroups finished by the run under way, and their total. Safe from any thread."""
        finished = 0
        with contextlib.suppress(InputError):  # the session is closed
            finished = self._session.progress().groups_finished if self._session else 0
        return finished, math.prod(self.groups)

    def interrupt(self) -> None:
        """Stop the run under way, as Ctrl-C would. Safe from any thread."""
        with contextlib.suppress(InputError):  # the session is closed
            if self._session:
                self._session.interrupt()

    def _begin(
        self, *, deterministic: bool, seed: int = 0
    ) -> tuple[program.PreparedLaunch, Execution]:
        if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**64:
            raise InputError(f"the seed must be a whole number from 0 to 2**64 - 1, not {seed!r}")
        # A run changes the program's own variables, so only the first can use these.
        prepared = self._checked if self._session is None else self._prepare()
        return prepared, self._start(prepared, deterministic=deterministic, seed=seed)

    def _start(
        self, launch: program.PreparedLaunch, *, deterministic: bool, seed: int
    ) -> Execution:
        target = open_device(self._device) if isinstance(self._device, str) else self._device
        return target.start(
            launch.dispatch, launch.mappings, deterministic=deterministic, seed=int(seed)
        )

    def _open(self, prepared: program.PreparedLaunch, execution: Execution) -> Session:
        self._session = Session(prepared, execution)
        return self._session


def launch_of(prepared: program.PreparedLaunch, device: str | Target = DEFAULT_DEVICE) -> Launch:
    """For a dispatch whose memory is laid out already, as `program.adopt` describes one."""
    return Launch(lambda: prepared, device)


def prepared_of(launch: Launch) -> program.PreparedLaunch:
    return launch._checked
