"""The C library that stands in front of libc, and the card's end of the channel to it."""

from wavedbg.virtualcard.shim.channel import Call, Channel, Operation, Refusal, Served
from wavedbg.virtualcard.shim.library import Library

__all__ = ["Call", "Channel", "Library", "Operation", "Refusal", "Served"]
