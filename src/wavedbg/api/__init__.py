"""What front ends build on. The part that `wavedbg` itself exports is public."""

from wavedbg.api.arguments import Argument
from wavedbg.api.comparing import Comparison, Mismatch, diff
from wavedbg.api.launch import Launch
from wavedbg.api.launch_file import expand
from wavedbg.api.program import Kernel, Program, load
from wavedbg.api.request import Request
from wavedbg.api.session import Session
from wavedbg.api.words import disassemble
from wavedbg.checks.selection import SUMMARIES
from wavedbg.debugger.calls.stack import StackFrame
from wavedbg.debugger.findings import Finding, Note
from wavedbg.debugger.methods.values import Display
from wavedbg.debugger.origin.results import Origin, OriginOperand, OriginStep
from wavedbg.debugger.plots.plot import Plot
from wavedbg.debugger.stopping.breakpoints import Breakpoint
from wavedbg.debugger.stopping.watchpoints import Watchpoint
from wavedbg.debugger.stops import Change, Fault, Position, Stop
from wavedbg.debugger.tensors.tensor import Tensor
from wavedbg.debugger.values.lanes import LaneRun
from wavedbg.debugger.values.matrices import Matrix
from wavedbg.debugger.values.readings import Reading
from wavedbg.program.writing import check_destination, write_whole
from wavedbg.target.interruption import ctrl_c_calls

__all__ = [
    "SUMMARIES",
    "Argument",
    "Breakpoint",
    "Change",
    "Comparison",
    "Display",
    "Fault",
    "Finding",
    "Kernel",
    "LaneRun",
    "Launch",
    "Matrix",
    "Mismatch",
    "Note",
    "Origin",
    "OriginOperand",
    "OriginStep",
    "Plot",
    "Position",
    "Program",
    "Reading",
    "Request",
    "Session",
    "StackFrame",
    "Stop",
    "Tensor",
    "Watchpoint",
    "check_destination",
    "ctrl_c_calls",
    "diff",
    "disassemble",
    "expand",
    "load",
    "write_whole",
]
