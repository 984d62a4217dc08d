"""The small protocol between the debugger and whatever runs the code."""

from wavedbg.target.events import (
    Access,
    BreakpointHit,
    Deadlock,
    Event,
    Finished,
    IllegalInstruction,
    Interrupted,
    MemoryFault,
    Space,
    Stepped,
    Trapped,
    WaveEnded,
    WaveEvent,
    WaveFault,
)
from wavedbg.target.protocol import Execution, Progress, Registers, Target, Wave, WaveState

__all__ = [
    "Access",
    "BreakpointHit",
    "Deadlock",
    "Event",
    "Execution",
    "Finished",
    "IllegalInstruction",
    "Interrupted",
    "MemoryFault",
    "Progress",
    "Registers",
    "Space",
    "Stepped",
    "Target",
    "Trapped",
    "Wave",
    "WaveEnded",
    "WaveEvent",
    "WaveFault",
    "WaveState",
]
