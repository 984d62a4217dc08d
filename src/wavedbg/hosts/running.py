"""A program at work, with every host ready to serve it."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from wavedbg.errors import InputError
from wavedbg.hosts import vulkan
from wavedbg.hosts.child import Child
from wavedbg.hosts.settings import Settings
from wavedbg.hosts.supervisor import Supervisor
from wavedbg.hosts.triton import serving as triton
from wavedbg.program import files, limits
from wavedbg.program.containers import elf

# It adds to the program's environment, and serves from threads of its own until it is left.
# Every program gets every host, so one must cost little, and say nothing, until it is used.
Host = Callable[[Supervisor, dict[str, str]], AbstractContextManager[object]]

_HOSTS: tuple[Host, ...] = triton.serve, vulkan.serve


@dataclass(frozen=True)
class Running:
    supervisor: Supervisor
    child: Child
    shares_ctrl_c: bool

    def serve(self) -> None:
        """Until the program ends. What Ctrl-C means, outside a kernel, is for it to decide."""
        while not self.supervisor.ended.is_set():
            try:
                self.supervisor.serve()
            except KeyboardInterrupt:
                if not self.shares_ctrl_c:
                    raise
                self.child.share_interrupt()


@contextlib.contextmanager
def start(
    command: Sequence[str],
    settings: Settings,
    report: Callable[[str], None],
    shares_ctrl_c: bool,
    output: int | None = None,
) -> Iterator[Running]:
    """Leaving ends the program, if it still runs."""
    _refuse_hip(command[0])
    environment = dict(os.environ)
    with contextlib.ExitStack() as stack:
        temporary = tempfile.TemporaryDirectory(prefix="wavedbg-", ignore_cleanup_errors=True)
        supervisor = Supervisor(settings, report, Path(stack.enter_context(temporary)))
        for host in _HOSTS:
            stack.enter_context(host(supervisor, environment))
        stack.callback(supervisor.abandon)
        child = Child(command, environment, ignores_ctrl_c=not shares_ctrl_c, output=output)
        stack.enter_context(child.tied(supervisor.close, supervisor.leftovers))
        yield Running(supervisor, child, shares_ctrl_c)


def _refuse_hip(name: str) -> None:
    try:
        file = elf.Elf(files.view(Path(shutil.which(name) or name), limits.BINARY_FILE))
        has_kernels = file.section(".hip_fatbin") is not None
    except InputError:  # a script, or something that will fail to start
        return
    if has_kernels:
        raise InputError(
            f"{name} is a HIP host program, and exec has no HIP runtime; open the kernels in its"
            f" fat binary with 'wavedbg info {name}' and 'wavedbg debug {name} --kernel K'"
        )
