"""Debug AMD GPU machine code as you would a CPU program.

program = wavedbg.load("saxpy.cl")
launch = program["saxpy"].launch(x, y, 2.0, n, groups=(16,), group_size=(64,))
launch.run()
"""

from typing import TYPE_CHECKING

from wavedbg.errors import Error, InputError

if TYPE_CHECKING:
    from wavedbg.api import (
        Breakpoint,
        Change,
        Comparison,
        Display,
        Fault,
        Finding,
        Kernel,
        LaneRun,
        Launch,
        Matrix,
        Mismatch,
        Origin,
        OriginOperand,
        OriginStep,
        Plot,
        Program,
        Reading,
        Session,
        StackFrame,
        Stop,
        Tensor,
        Watchpoint,
        diff,
        disassemble,
        load,
    )

__all__ = [
    "Breakpoint",
    "Change",
    "Comparison",
    "Display",
    "Error",
    "Fault",
    "Finding",
    "InputError",
    "Kernel",
    "LaneRun",
    "Launch",
    "Matrix",
    "Mismatch",
    "Origin",
    "OriginOperand",
    "OriginStep",
    "Plot",
    "Program",
    "Reading",
    "Session",
    "StackFrame",
    "Stop",
    "Tensor",
    "Watchpoint",
    "diff",
    "disassemble",
    "load",
]

if not TYPE_CHECKING:
    # Importing any room comes through here first, and should not load all the others.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'wavedbg' has no attribute {name!r}")
        from wavedbg import api

        return getattr(api, name)

    def __dir__() -> list[str]:
        return __all__
