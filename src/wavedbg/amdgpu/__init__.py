"""The target that runs on a Radeon card, through the amdgpu kernel driver.

The guardian process imports this package too, so nothing heavy is imported here.
"""

from wavedbg.amdgpu.system import CardError, System

__all__ = ["CardError", "System"]
