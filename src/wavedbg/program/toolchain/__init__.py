"""Compiling OpenCL C, HIP and assembly with the clang and lld inside the ziglang package."""

from wavedbg.program.toolchain.building import INSTANCE_POINTER, build
from wavedbg.program.toolchain.languages import Language, is_shipped_header, is_source, language_of
from wavedbg.program.toolchain.options import Options
from wavedbg.program.toolchain.store import Build
from wavedbg.program.toolchain.zig import link

__all__ = [
    "INSTANCE_POINTER",
    "Build",
    "Language",
    "Options",
    "build",
    "is_shipped_header",
    "is_source",
    "language_of",
    "link",
]
