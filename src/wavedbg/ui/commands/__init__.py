"""The subcommands of `wavedbg`. Each returns the exit status."""

import click

from wavedbg.ui.commands.cards import doctor, selftest
from wavedbg.ui.commands.check import check
from wavedbg.ui.commands.dap import dap
from wavedbg.ui.commands.debug import debug
from wavedbg.ui.commands.diff import diff
from wavedbg.ui.commands.exec import exec_
from wavedbg.ui.commands.inspect import disasm, info
from wavedbg.ui.commands.run import run
from wavedbg.ui.commands.words import decode_isa, run_isa


@click.group(
    commands=[
        debug,
        run,
        check,
        exec_,
        dap,
        diff,
        info,
        disasm,
        decode_isa,
        run_isa,
        doctor,
        selftest,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="wavedbg", message="%(package)s %(version)s")
def wavedbg() -> None:
    """Debug AMD RDNA3 and RDNA4 machine code on a software GPU or a Radeon card.

    FILE is OpenCL C, HIP, assembly, GLSL, SPIR-V, a code object, a bundle or fat binary, a capture,
    or a TOML launch file.
    The exit status is 0 if all is well, 1 if the kernel faulted or a check found something,
    and 2 for bad input.
    """
