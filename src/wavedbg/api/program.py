"""A loaded file and its kernels."""

import functools
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from wavedbg import program
from wavedbg.api import inspection, shaders
from wavedbg.api.arguments import Argument, Layers, resolve
from wavedbg.api.launch import Launch, Shape
from wavedbg.api.targets import DEFAULT_DEVICE, open_device, parse_arch
from wavedbg.errors import InputError
from wavedbg.program.shader_files import is_shader

DEFAULT_OPT = 2

_Path = str | os.PathLike[str]


class Kernel:
    """One kernel of a `Program`, which makes it."""

    def __init__(self, compiled: program.Kernel, loaded: program.Program) -> None:
        self._loaded = loaded
        self.compiled = compiled  # not public
        self.name = compiled.name
        self.arch = str(compiled.code.arch)
        self.wave_size = compiled.wave_size
        self.instrumented = compiled.is_instrumented  # a shader's code, with markers for lines

    def __repr__(self) -> str:
        return f"<Kernel {self.name}>"

    @property
    def parameters(self) -> list[str]:
        """Their names. Where the file has none, a parameter is named by its position."""
        return [parameter.name for parameter in self.compiled.parameters]

    @property
    def caveat(self) -> str:
        """Of a shader, whether its code is what ships, and what that means for debugging."""
        return self.compiled.caveat

    @functools.cached_property
    def unsupported(self) -> list[str]:
        """The mnemonics in the kernel and its callees that the software GPU would refuse."""
        return inspection.unsupported(self.compiled, open_device())

    def describe(self) -> dict[str, Any]:
        """What `wavedbg info --json` prints for the kernel."""
        return {**inspection.describe(self.compiled), "unsupported": self.unsupported}

    def launch(
        self,
        /,
        *arguments: object,
        groups: Shape,
        group_size: Shape | None = None,
        lds: int = 0,
        device: str = DEFAULT_DEVICE,
        global_offset: Shape = 0,
        **named: object,
    ) -> Launch:
        """An argument is an array, a number, None, a dict for a struct, or a VALUE string."""
        # No keyword can be added here: it would take its name from some kernel's parameter.
        given = [Argument(None, value) for value in arguments]
        given += [Argument(name, value) for name, value in named.items()]
        return launch_with(self, [given], groups, group_size, lds, device, global_offset)


class Program:
    """The kernels of one file. `load` makes one."""

    def __init__(self, loaded: program.Program) -> None:
        self._loaded = loaded
        self.path = loaded.path
        self.arch = str(loaded.arch)
        self.compiler = loaded.compiler  # None for a file that came compiled
        self.opt = str(loaded.options.opt) if loaded.compiler else None
        self.is_capture = loaded.capture is not None

    def __repr__(self) -> str:
        return f"<Program {self.path} for {self.arch}>"

    def __getitem__(self, name: str) -> Kernel:
        return self.kernel(name)

    def __contains__(self, item: object) -> bool:
        """Whether a name fits a kernel that is already built, or a kernel is one of those."""
        if isinstance(item, Kernel):
            return item.compiled in self._loaded.kernels
        return isinstance(item, str) and bool(self._loaded.named(item))

    def __iter__(self) -> Iterator[Kernel]:
        return iter(self.kernels)

    @functools.cached_property
    def kernels(self) -> list[Kernel]:
        return [Kernel(kernel, self._loaded) for kernel in self._loaded.kernels]

    def kernel(self, name: str | None = None) -> Kernel:
        """By plain, demangled or template name. With one kernel, no name is needed."""
        if not isinstance(name, str | None):
            raise InputError(f"a kernel is chosen by its name, not by {name!r}")
        kernel = self._loaded.kernel(name)
        if (wanted := self._loaded.options.wave_size) not in (None, kernel.wave_size):
            raise InputError(f"{kernel.name} is built for wave{kernel.wave_size}, not wave{wanted}")
        return Kernel(kernel, self._loaded)

    def captured(self, *, device: str = DEFAULT_DEVICE) -> Launch:
        """The launch that a capture file holds, on memory of its own."""
        if (capture := self._loaded.capture) is None:
            raise InputError(f"{self.path} is not a capture, so it holds no launch")
        try:
            prepared = capture.launch()
            return Launch(lambda: capture.for_one_run(prepared), device)
        except InputError as error:
            raise InputError(f"{self.path}: {error}") from None


def load(
    path: _Path,
    arch: str | None = None,
    opt: int | str = DEFAULT_OPT,
    wave_size: int | None = None,
    *,
    defines: Mapping[str, object] | Iterable[str] = (),
    includes: Iterable[_Path] = (),
    flags: Iterable[str] = (),
    spec: Mapping[Any, object] | Iterable[str] = (),
) -> Program:
    """Compile OpenCL C, HIP, assembly or a shader, or read a binary or a capture.

    Source is built for gfx1100 and wave32 unless told otherwise; a binary states its own, and the
    driver chooses a shader's wave size. `spec` has specialisation constants, by id or name.
    """
    file = Path(path)
    if file.suffix.lower() == ".toml":
        raise InputError(f"{file} is a launch file; load the file that it names")
    if isinstance(defines, Mapping):
        defines = [_definition(name, value) for name, value in defines.items()]
    options = program.Options(
        arch=None if arch is None else parse_arch(arch),
        opt=opt,
        wave_size=wave_size,
        defines=_words(defines),
        includes=_words(includes),
        flags=_words(flags),
        spec=shaders.constants(spec),
    )
    return Program((shaders.load if is_shader(file) else program.load)(file, options))


# What follows is for front ends. As methods, these would look public.


def launch_with(
    kernel: Kernel,
    layers: Layers,
    groups: Shape,
    group_size: Shape | None,
    lds: int,
    device: str,
    global_offset: Shape = 0,
) -> Launch:
    """The kernel is built again if the group size or a specialisation constant calls for it."""
    loaded, compiled = kernel._loaded, kernel.compiled
    if constants := shaders.constants_among(layers, loaded):
        loaded = loaded.specialised(shaders.constants(constants))
        compiled = loaded.kernel(compiled.linkage_name)
    if group_size is not None:
        compiled = loaded.for_group_size(compiled, group_size)
    values = resolve(compiled, [[a for a in layer if a.name not in constants] for layer in layers])
    shape = groups, group_size, lds, global_offset
    return Launch(functools.partial(program.prepare, compiled, values, *shape), device)


def program_of(kernel: Kernel) -> Program:
    return Program(kernel._loaded)


def specialised(
    source: Program, kernel: str | None, group_size: Shape | None, layers: Layers
) -> Program:
    """A shader's program as a launch would have it, so that all commands see one code."""
    loaded = source._loaded
    if constants := shaders.constants_among(layers, loaded):
        loaded = loaded.specialised(shaders.constants(constants))
    if group_size and (kernel or len(loaded.kernels) == 1):
        loaded = loaded.sized(kernel or loaded.kernels[0].name, group_size)
    return source if loaded is source._loaded else Program(loaded)


def listing(source: Program, kernel: str | None) -> Iterator[inspection.Block]:
    """All of the code, or only one kernel with what it calls."""
    if kernel is not None:
        return inspection.kernel_blocks(source._loaded.kernel(kernel))
    return inspection.program_blocks(source._loaded)


def _definition(name: str, value: object) -> str:
    """To the preprocessor, `True` would be an unknown name, and so false."""
    return name if value is None else f"{name}={int(value) if isinstance(value, bool) else value}"


def _words(items: Iterable[_Path]) -> tuple[str, ...]:
    """A lone string is one word, not a word for each of its characters."""
    words = tuple(map(str, [items] if isinstance(items, str | os.PathLike) else items))
    if any("\0" in word for word in words):
        raise InputError("a compiler option holds a NUL character")
    return words
