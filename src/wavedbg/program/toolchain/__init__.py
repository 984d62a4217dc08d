"""Compiling OpenCL C, HIP and assembly with the clang and lld inside the ziglang package."""

from wavedbg.program.toolchain.building import INSTANCE_POINTER, build
from wavedbg.program.toolchain.languages import has_templates, is_shipped_header, is_source
from wavedbg.program.toolchain.options import Options
from wavedbg.program.toolchain.zig import link

__all__ = [
    "INSTANCE_POINTER",
    "Options",
    "build",
    "has_templates",
    "is_shipped_header",
    "is_source",
    "link",
]
