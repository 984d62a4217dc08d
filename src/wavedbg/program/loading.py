"""From a path to a program, and from a name to one of its kernels."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from wavedbg.errors import InputError
from wavedbg.program import captures, files, limits, names, toolchain
from wavedbg.program.abi.grid import Shape, group_shape
from wavedbg.program.codeobject import CodeObject, identify
from wavedbg.program.containers import elf
from wavedbg.program.containers.extraction import extract
from wavedbg.program.kernel import Kernel, kernels_of
from wavedbg.program.toolchain import Build, Language, Options

if TYPE_CHECKING:
    from wavedbg.program.captures.reading import Capture

_MOST_LISTED = 12
_OPENCL_GROUP_SIZE = 256  # the largest that clang allows for, unless an attribute says otherwise


class Program:
    """The kernels of one file, for one GPU."""

    def __init__(
        self,
        path: Path,
        options: Options,
        code_objects: list[CodeObject],
        compiler: str | None = None,
    ) -> None:
        self.path = path
        self.options = options
        self.code_objects = code_objects  # a fat binary has one for each source file
        self.compiler = compiler  # with its device library; None unless we compiled the file
        self.arch = code_objects[0].arch
        self.kernels = [kernel for code in code_objects for kernel in kernels_of(code)]
        self.capture: Capture | None = None
        self._language = toolchain.language_of(path)

    def kernel(self, name: str | None = None) -> Kernel:
        """By plain, demangled, mangled or template name. With one kernel, no name is needed."""
        found = self.kernels if name is None else self.named(name)
        # A template or inline kernel recurs in each code object that uses it.
        distinct = list({kernel.linkage_name: kernel for kernel in reversed(found)}.values())[::-1]
        if len(distinct) == 1:
            return distinct[0]
        if distinct:
            fitting = "" if name is None else f" that fit {name!r}"
            raise InputError(
                f"{self.path} has {len(distinct)} kernels{fitting}; name one of {_listed(distinct)}"
            )
        if name is not None and "<" in name and self._language is Language.HIP:
            return self._instantiate(name)
        raise InputError(self._no_such_kernel(name))

    def for_group_size(self, kernel: Kernel, group_size: Shape) -> Kernel:
        """The kernel, built again if it is OpenCL source and only clang's default is in the way."""
        by_default = kernel.max_group_size == _OPENCL_GROUP_SIZE and not kernel.required_group_size
        too_large = kernel.max_group_size < math.prod(group_shape(group_size)) <= limits.GROUP_SIZE
        if not (self._language is Language.OPENCL and by_default and too_large):
            return kernel
        options = replace(self.options, defines=(*self.options.defines, "WAVEDBG_LARGE_GROUPS"))
        return load(self.path, options).kernel(kernel.linkage_name)

    def sized(self, name: str, group_size: Shape) -> "Program":
        """A shader's, with the specialisation constants that give one kernel its group size."""
        return self

    def is_constant(self, name: str) -> bool:
        """Whether it is the name of a shader's specialisation constant."""
        return False

    def specialised(self, values: Sequence[tuple[str, object]]) -> "Program":
        return load(self.path, replace(self.options, spec=values))

    def named(self, name: str) -> list[Kernel]:
        return (
            [kernel for kernel in self.kernels if kernel.linkage_name == name]
            or [kernel for kernel in self.kernels if kernel.name == name]
            or [kernel for kernel in self.kernels if names.matches(name, kernel.signature)]
        )

    def _instantiate(self, name: str) -> Kernel:
        built = toolchain.build(self.path, self.options, instance=name)
        code = CodeObject(built.image, built.lds_ir)
        pointer = code.symbols.get(toolchain.INSTANCE_POINTER)
        entries = [
            relocation.symbol.value + relocation.addend
            for relocation in code.elf.dynamic_relocations()
            if pointer and relocation.address == pointer.address
        ]
        for kernel in kernels_of(code):
            if kernel.entry in entries:
                return kernel
        raise InputError(f"{name} is not a kernel: it lacks __global__")

    def _no_such_kernel(self, name: str | None) -> str:
        message = f"{self.path} has no kernel" + ("" if name is None else f" {name!r}")
        if self.kernels:
            message += f"; it has {_listed(self.kernels)}"
        elif self._language is Language.ASSEMBLY:
            message += "; a kernel needs an .amdhsa_kernel block"
        if self._language is Language.HIP:
            message += f"; name a template with its arguments, like '{name or 'scale'}<float>'"
        return message


def load(path: Path, options: Options | None = None) -> Program:
    """Compile a source file, or read a code object, bundle, fat binary or capture."""
    options = options or Options()
    if options.spec:
        raise InputError(f"{path} is not a shader, so it has no specialisation constants")
    if toolchain.is_source(path):
        built = toolchain.build(path, options)
        return _program(path, options, [built.image], built)
    data = files.view(path, limits.BINARY_FILE)
    if data[: len(captures.MAGIC)] == captures.MAGIC:
        return _captured(path, options, data)
    with files.blaming(path):
        images = [_linked(image) for image in extract(data, options.arch)]
    return _program(path, options, images, None)


def _program(path: Path, options: Options, images: list[bytes], built: Build | None) -> Program:
    with files.blaming(path):
        code_objects = [CodeObject(image, built.lds_ir if built else b"") for image in images]
        wanted = options.arch or code_objects[0].arch
        for code in code_objects:
            if code.arch != wanted:
                raise InputError(f"built for {code.processor}, not {wanted}")
        return Program(path, options, code_objects, built.compiler if built else None)


def _captured(path: Path, options: Options, data: memoryview) -> Program:
    from wavedbg.program.captures.reading import Capture

    with files.blaming(path):
        capture = Capture(data)
        if options.arch not in (None, capture.dispatch.arch):
            raise InputError(f"captured on {capture.dispatch.arch}, not {options.arch}")
        loaded = Program(path, options, [capture.kernel.code])
    loaded.kernels, loaded.capture = [capture.kernel], capture
    return loaded


def _linked(image: bytes) -> bytes:
    file = elf.Elf(memoryview(image))
    identify(file)
    return toolchain.link(image) if file.type == elf.ET_REL else image


def _listed(kernels: list[Kernel]) -> str:
    shown = kernels[:_MOST_LISTED]
    overloaded = len({kernel.name for kernel in shown}) < len(shown)
    text = ", ".join(kernel.signature if overloaded else kernel.name for kernel in shown)
    return text if shown == kernels else f"{text} and {len(kernels) - len(shown)} more"
