"""A compute pipeline: the SPIR-V that RADV is given for it, and the kernel made from its code."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass

from wavedbg.errors import InputError
from wavedbg.program import limits
from wavedbg.program.dispatch import Dispatch, Mapping
from wavedbg.program.shaders import Shader, ShaderKernel, make_kernel

MOST_CODE = 16 * limits.MIB  # that is read from a shader's entry on


@dataclass(eq=False)
class Module:
    spirv: bytes
    name: str = ""


class Pipeline:
    def __init__(
        self, module: Module, entry: str, constants: dict[int, bytes], instrument: bool
    ) -> None:
        self.module = module
        self.name = ""
        self.replacement = b""  # for the program's SPIR-V, if that is not to be compiled
        self._instrumented = instrument
        self._kernel: ShaderKernel | None = None
        self._shader: Shader | InputError
        try:
            self._shader = Shader(module.spirv, entry, constants)
            if instrument:
                self.replacement = self._shader.instrumented()
        except InputError as error:
            # RADV may crash on it. The program may never dispatch it, so it is refused only then.
            self._shader, self.replacement = error, _empty_shader(entry)

    def kernel(self, dispatch: Dispatch, mappings: Sequence[Mapping]) -> ShaderKernel:
        if isinstance(self._shader, InputError):
            which = f"the pipeline {self.name!r}" if self.name else "a pipeline"
            raise InputError(f"{which} cannot run: {self._shader}")
        if self._kernel is None:
            home = next(each for each in mappings if each.address <= dispatch.entry < each.end)
            code = home.data[dispatch.entry - home.address :][:MOST_CODE].tobytes()
            name = self.name or self.module.name or None
            self._kernel = make_kernel(
                self._shader, dispatch, code, instrumented=self._instrumented, name=name
            )
        return self._kernel


def _empty_shader(entry: str) -> bytes:
    name = entry.encode() + b"\0"
    name += bytes(-len(name) % 4)
    main, void, signature, block = range(1, 5)
    instructions = (
        (17, 1),  # OpCapability Shader
        (14, 0, 1),  # OpMemoryModel Logical GLSL450
        (15, 5, main, *memoryview(name).cast("I")),  # OpEntryPoint GLCompute
        (16, main, 17, 1, 1, 1),  # OpExecutionMode LocalSize
        (19, void),  # OpTypeVoid
        (33, signature, void),  # OpTypeFunction
        (54, void, main, 0, signature),  # OpFunction
        (248, block),  # OpLabel
        (253,),  # OpReturn
        (56,),  # OpFunctionEnd
    )
    words = [0x07230203, 0x10000, 0, block + 1, 0]
    for opcode, *operands in instructions:
        words += (1 + len(operands)) << 16 | opcode, *operands
    return struct.pack(f"<{len(words)}I", *words)
