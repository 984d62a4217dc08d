"""What front ends build on. The part that `wavedbg` itself exports is public."""

from wavedbg.api.arguments import Argument
from wavedbg.api.launch import Launch
from wavedbg.api.launch_file import expand
from wavedbg.api.program import Kernel, Program, load
from wavedbg.api.request import Request
from wavedbg.api.session import Session
from wavedbg.api.words import disassemble
from wavedbg.debugger.stops import Fault, Position, Stop

__all__ = [
    "Argument",
    "Fault",
    "Kernel",
    "Launch",
    "Position",
    "Program",
    "Request",
    "Session",
    "Stop",
    "disassemble",
    "expand",
    "load",
]
