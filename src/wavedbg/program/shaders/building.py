"""From a shader's file to a program, by way of the driver."""

import functools
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from wavedbg import cache
from wavedbg.errors import InputError
from wavedbg.isa import Arch
from wavedbg.program import files, limits
from wavedbg.program.abi.grid import Shape, group_shape
from wavedbg.program.abi.layout import align
from wavedbg.program.codeobject import CodeObject
from wavedbg.program.kernel import Kernel
from wavedbg.program.loading import Program
from wavedbg.program.shader_files import CONVERTERS, SOURCES, STAGES
from wavedbg.program.shaders import glslang, specialising
from wavedbg.program.shaders.driver import MOST_SETS, Compiler, Pipeline, Slot
from wavedbg.program.shaders.kernel import ShaderKernel
from wavedbg.program.shaders.objects.packaging import package
from wavedbg.program.shaders.shader import Shader, entry_points
from wavedbg.program.shaders.spirv.numbers import Op
from wavedbg.program.toolchain import Build, Options, store

_MOST_PUSHED = 256  # bytes


class ShaderProgram(Program):
    """The compute shaders of one module."""

    def __init__(self, path: Path, options: Options, compiler: Compiler) -> None:
        self._driver = compiler
        source = _spirv_of(path, options)
        self._refused: dict[str, InputError] = {}  # one entry point need not spoil the others
        builds = []
        with files.blaming(path):
            entries = entry_points(source.image)
        for entry in entries:
            try:
                with files.blaming(path):
                    builds.append(_build(source.image, entry, options, compiler))
            except InputError as error:
                self._refused[entry] = error
        if not builds:
            raise next(iter(self._refused.values()))
        tools = " and ".join(filter(None, (source.compiler, builds[0].compiler)))
        super().__init__(path, options, [CodeObject(build.image) for build in builds], tools)

    def kernel(self, name: str | None = None) -> ShaderKernel:
        if name in self._refused:
            raise self._refused[name]
        if name is None and self._refused:
            every = ", ".join((*(kernel.name for kernel in self.kernels), *self._refused))
            raise InputError(f"{self.path} has several shaders; name one of {every}")
        kernel = super().kernel(name)
        assert isinstance(kernel, ShaderKernel)
        return kernel

    def sized(self, name: str, group_size: Shape) -> "ShaderProgram":
        changes = list(
            specialising.for_group_size(self.kernel(name).shader, group_shape(group_size))
        )
        return self.specialised(changes) if changes else self

    def for_group_size(self, kernel: Kernel, group_size: Shape) -> Kernel:
        """Built again, if specialisation constants set the size."""
        return self.sized(kernel.name, group_size).kernel(kernel.name)

    def is_constant(self, name: str) -> bool:
        kernel = self.kernels[0]
        assert isinstance(kernel, ShaderKernel)
        return not name.isdigit() and specialising.named(kernel.shader, name) is not None

    def specialised(self, values: Sequence[tuple[str, object]]) -> "ShaderProgram":
        options = replace(self.options, spec=(*self.options.spec, *values))
        return ShaderProgram(self.path, options, self._driver)


def _spirv_of(path: Path, options: Options) -> Build:
    suffix = path.suffix.lower()
    if stage := STAGES.get(Path(path.stem).suffix if suffix == ".glsl" else suffix):
        raise InputError(f"{path} is a {stage} shader; only compute shaders are supported")
    if suffix in CONVERTERS:
        raise InputError(f"{path}: convert it with {CONVERTERS[suffix]}, and load the .spv file")
    if suffix in SOURCES:
        return glslang.compile_source(path, options)
    return Build(files.read(path, limits.SOURCE_FILE), "", b"")


def _build(spirv: bytes, entry: str, options: Options, compiler: Compiler) -> Build:
    shader = Shader(spirv, entry)
    if constants := specialising.constants_for(shader, options):
        shader = Shader(spirv, entry, constants, trusted=True)
    arch, instrumented = options.arch or Arch.GFX1100, str(options.opt) == "0"
    return compile_shader(shader, arch, options.wave_size, compiler, instrumented=instrumented)


def compile_shader(
    shader: Shader, arch: Arch, wave_size: int | None, compiler: Compiler, *, instrumented: bool
) -> Build:
    _check_limits(shader)
    settings = (arch, wave_size, instrumented, shader.entry, sorted(shader.specialised.items()))
    key = cache.digest(_own_version(), compiler.identity(arch), shader.spirv, repr(settings))
    if cached := store.fetch(key):
        return cached
    pipeline = Pipeline(
        spirv=shader.instrumented() if instrumented else shader.spirv,
        entry=shader.entry,
        constants=shader.specialised,
        buffers=_buffers(shader),
        push_size=align(shader.push_constants.type.size, 4) if shader.push_constants else 0,
        wave_size=wave_size,
        optimise=not instrumented,
        extensions=[each.text(0) for each in shader.module.all(Op.EXTENSION)],
    )
    dispatch, memory, linkage, driver, lines = compiler.compile(arch, pipeline)
    image = package(
        shader, dispatch, memory, instrumented=instrumented, linkage=linkage, lines=lines
    )
    store.keep(key, built := Build(image, driver, b""), ())
    return built


def _buffers(shader: Shader) -> dict[Slot, bool]:
    return {
        (binding.set, binding.binding, element): binding.is_uniform
        for binding in shader.bindings
        if binding.is_used
        for element in range(binding.count or 1)
    }


def _check_limits(shader: Shader) -> None:
    """The driver checks none of them."""
    if not 0 < (size := math.prod(shader.group_size)) <= limits.GROUP_SIZE:
        raise InputError(f"a group size of {size} is not from 1 to {limits.GROUP_SIZE}")
    if shader.push_constants and shader.push_constants.type.size > _MOST_PUSHED:
        size = shader.push_constants.type.size
        raise InputError(f"the push constants are {size:,} bytes, and the limit is {_MOST_PUSHED}")
    limits.check_size("the LDS of a workgroup", shader.interface.shared_size, limits.LDS)
    shader.check_variables()
    used = [binding for binding in shader.bindings if binding.is_used]
    for binding in used:
        if binding.set >= MOST_SETS or binding.binding > limits.BINDING:
            raise InputError(
                f"set {binding.set}, binding {binding.binding} is over the limit of"
                f" set {MOST_SETS - 1}, binding {limits.BINDING:,}"
            )
        if binding.count == 0:
            raise InputError(
                f"the array of buffers {binding.blocks[0].name} needs a length, unless a program"
                " binds it under `wavedbg exec`"
            )
    if (count := sum(binding.count or 1 for binding in used)) > limits.BUFFERS:
        raise InputError(f"{count:,} buffers are over the limit of {limits.BUFFERS:,}")


@functools.cache
def _own_version() -> str:
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    return cache.digest(*(source.read_bytes() for source in sources))
