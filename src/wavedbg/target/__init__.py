"""The small protocol between the debugger and whatever runs the code."""

from wavedbg.target.events import (
    BreakpointHit,
    Deadlock,
    Event,
    Finished,
    HistoryStart,
    IllegalInstruction,
    Interrupted,
    MemoryFault,
    Stepped,
    Touch,
    Trapped,
    WatchHit,
    WaveEnded,
    WaveEvent,
    WaveFault,
)
from wavedbg.target.probes import Places, Probe, Watch
from wavedbg.target.protocol import Execution, History, Progress, Registers, Target, Wave, WaveState
from wavedbg.target.spaces import Access, Space, unflatten

__all__ = [
    "Access",
    "BreakpointHit",
    "Deadlock",
    "Event",
    "Execution",
    "Finished",
    "History",
    "HistoryStart",
    "IllegalInstruction",
    "Interrupted",
    "MemoryFault",
    "Places",
    "Probe",
    "Progress",
    "Registers",
    "Space",
    "Stepped",
    "Target",
    "Touch",
    "Trapped",
    "Watch",
    "WatchHit",
    "Wave",
    "WaveEnded",
    "WaveEvent",
    "WaveFault",
    "WaveState",
    "unflatten",
]
