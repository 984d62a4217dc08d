"""The settings of the machine that a virtual card appears to be in."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Machine:
    """By default, one that is set up for debugging."""

    root: bool = True  # whether the user may enter debugfs
    debugfs: bool = True  # whether it is mounted
    lockdown: str = "none"  # or "integrity" or "confidentiality"
    lockup_timeout: str = "10000,-1,10000,10000"  # the module parameter; the kernel's default is ""
    command_line: str | None = None  # the kernel's, which by default gives `lockup_timeout`
    earlier_card: str | None = None  # the driver of one that was set up first; only sysfs has it
    enforce_isolation: bool = False
    gc_version: tuple[int, int, int] | None = None  # to pose as some other chip
