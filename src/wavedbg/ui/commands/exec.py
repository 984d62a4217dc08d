"""`wavedbg exec`"""

from typing import Any

import click

from wavedbg.ui import output
from wavedbg.ui.output import Status


@click.command("exec", context_settings={"allow_interspersed_args": False})
@click.option("--arch", default="gfx1100", metavar="A", help="gfx1100 (default) or gfx1201.")
@click.argument("command", nargs=-1, required=True, metavar="-- PROGRAM [ARG]...")
def exec_(command: tuple[str, ...], **options: Any) -> int:
    """Run a Vulkan or Triton program, with its kernels on our GPU."""
    from wavedbg.hosts.running import run
    from wavedbg.hosts.settings import Settings
    from wavedbg.hosts.supervisor import Supervisor

    supervisor = Supervisor(Settings(**options), output.warn)
    if status := run(command, supervisor):
        return status
    if supervisor.refused:
        return Status.BAD_INPUT
    return Status.FAULT if supervisor.faulted else Status.FINE
