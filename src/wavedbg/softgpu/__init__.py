"""The software GPU: instruction semantics, lowered to native code and scheduled on threads."""

from wavedbg.softgpu.execution import SoftGpu

__all__ = ["SoftGpu"]
