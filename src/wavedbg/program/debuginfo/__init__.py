"""Debug information: between addresses on one side, and lines and functions on the other."""

from wavedbg.program.debuginfo.info import DebugInfo
from wavedbg.program.debuginfo.records import Frame, LineAddresses, Location, Row

__all__ = ["DebugInfo", "Frame", "LineAddresses", "Location", "Row"]
