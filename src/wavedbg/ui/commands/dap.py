"""`wavedbg dap`"""

import click

from wavedbg.ui.output import Status


@click.command()
def dap() -> Status:
    """Speak the Debug Adapter Protocol to an editor, on standard input and output."""
    from wavedbg.ui.dap.server import serve

    serve()
    return Status.FINE
