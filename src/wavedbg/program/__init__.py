"""From a file to kernels: compilers, containers, the launch ABI and debug information.

    program = load(Path("saxpy.cl"), Options(opt=0))
    kernel = program.kernel("saxpy")
    launch = prepare(kernel, {"x": x, "y": y, "a": 2.0, 3: n}, groups=(16,), group_size=(64,))
    target.start(launch.dispatch, launch.mappings, deterministic=True)

Code objects, kernels and debug information use the addresses of the ELF file. In a launch,
everything in the file lies `launch.load_address` higher.
"""

from wavedbg.program import datatypes
from wavedbg.program.abi.adoption import View, adopt
from wavedbg.program.abi.arguments import Local, Offset
from wavedbg.program.abi.launch import PreparedLaunch, prepare
from wavedbg.program.codeobject import CodeObject
from wavedbg.program.debuginfo import DebugInfo, Frame, LineAddresses, Location, Row
from wavedbg.program.dispatch import Dim3, Dispatch, Extent, Mapping
from wavedbg.program.kernel import Kernel
from wavedbg.program.loading import Program, load
from wavedbg.program.parameters import Parameter, ParameterKind
from wavedbg.program.symbols import Symbol
from wavedbg.program.toolchain import Options, is_shipped_header, is_source

__all__ = [
    "CodeObject",
    "DebugInfo",
    "Dim3",
    "Dispatch",
    "Extent",
    "Frame",
    "Kernel",
    "LineAddresses",
    "Local",
    "Location",
    "Mapping",
    "Offset",
    "Options",
    "Parameter",
    "ParameterKind",
    "PreparedLaunch",
    "Program",
    "Row",
    "Symbol",
    "View",
    "adopt",
    "datatypes",
    "is_shipped_header",
    "is_source",
    "load",
    "prepare",
]
