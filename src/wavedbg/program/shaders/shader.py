"""What a compute pipeline is made from: a module, an entry point and specialisation constants."""

import contextlib
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from wavedbg.errors import InputError
from wavedbg.program import limits
from wavedbg.program.datatypes import Array, DataType, Struct
from wavedbg.program.shaders.interface import Interface
from wavedbg.program.shaders.spirv.constants import Constants
from wavedbg.program.shaders.spirv.module import COMPUTE, EntryPoint, Module
from wavedbg.program.shaders.spirv.numbers import Op, Storage
from wavedbg.program.shaders.spirv.sources import GLSLANG, Sources
from wavedbg.program.shaders.spirv.types import Layout, Types
from wavedbg.program.shaders.spirv.validation import validate

if TYPE_CHECKING:
    from wavedbg.program.shaders.instrument import Instrumented

_STAGES = {0: "vertex", 1: "tessellation", 2: "tessellation", 3: "geometry", 4: "fragment"}
_KERNEL = 6  # the execution model of OpenCL's SPIR-V
_NAGA = 28  # as a generator
_TEMPORARIES: dict[int, tuple[str, ...]] = dict.fromkeys(GLSLANG, ("param", "indexable")) | {
    _NAGA: ("loop_bound",)
}


class Shader:
    """Raises InputError for invalid SPIR-V, a graphics stage, or a shader that uses images.

    `constants` has the bytes of each specialisation constant that is given, by its id. A module
    that is `trusted` has been validated before.
    """

    def __init__(
        self,
        spirv: bytes,
        entry: str = "main",
        constants: Mapping[int, bytes] | None = None,
        *,
        trusted: bool = False,
    ) -> None:
        self.spirv, self.entry, self.specialised = spirv, entry, dict(constants or {})
        with _reading():
            self.module = Module(spirv)
            self.function = _named(compute_entry_points(self.module), entry).function
            if not trusted:
                validate(self.module)
            self.constants = Constants(self.module, self.specialised)
            self.types = Types(self.module, self.constants)
            self.sources = Sources(self.module, self.constants)
            self.interface = Interface(self.module, self.function, self.constants, self.types)
            self.group_size = self.interface.group_size
            self.bindings = self.interface.bindings
            self.push_constants = self.interface.push_constants
        if opaque := self.interface.opaque_resources:
            raise InputError(
                f"{entry} uses {', '.join(opaque)}: images, samplers, texel buffers and"
                " acceleration structures are not supported"
            )

    def variable_name(self, value: int) -> str | None:
        """What the source calls a value, unless the compiler made it up."""
        name = self.module.names.get(value)
        is_temporary = name in _TEMPORARIES.get(self.module.generator, ())
        return None if is_temporary else name or None

    def check_variables(self) -> None:
        """Specialising can make an array empty or huge, and the driver may then never return."""
        module, used = self.module, self.interface.used
        own = (
            module.result(i)
            for f in module.reachable(self.function)
            for i in f.instructions
            if i.op == Op.VARIABLE
        )
        lasting = module.variables_in(Storage.PRIVATE, Storage.WORKGROUP)
        with _reading():
            for variable in filter(used.__contains__, (*filter(None, own), *lasting)):
                kind = self.types.describe(module.pointee(variable), Layout.NATURAL)
                name = f"variable {module.names.get(variable) or variable} ({kind.name})"
                if _has_empty_array(kind):
                    raise InputError(f"invalid SPIR-V: {name} has an array of length 0")
                limits.check_size(name, kind.size, limits.SCRATCH)

    def instrumented(self) -> bytes:
        """SPIR-V that marks each line and keeps its variables in scratch.

        Create its pipeline with VK_PIPELINE_CREATE_DISABLE_OPTIMIZATION_BIT.
        """
        return self.instrumentation.spirv

    @cached_property
    def instrumentation(self) -> "Instrumented":
        from wavedbg.program.shaders.instrument import instrument

        self.check_variables()
        with _reading():
            return instrument(self)


def entry_points(spirv: bytes) -> list[str]:
    """The names of a module's compute shaders, of which there is at least one."""
    with _reading():
        return [entry.name for entry in compute_entry_points(Module(spirv))]


def compute_entry_points(module: Module) -> list[EntryPoint]:
    entries = module.entry_points
    if found := [entry for entry in entries if entry.model == COMPUTE]:
        return found
    if not entries:
        raise InputError("invalid SPIR-V: it has no entry point")
    if entries[0].model == _KERNEL:
        raise InputError("this SPIR-V is an OpenCL kernel, not a Vulkan shader; load its source")
    stage = _STAGES.get(entries[0].model, "mesh, task or ray tracing")
    raise InputError(f"{entries[0].name} is a {stage} shader; only compute shaders are supported")


def _has_empty_array(kind: DataType) -> bool:
    if isinstance(kind, Array):
        return not kind.count or _has_empty_array(kind.element)
    return isinstance(kind, Struct) and any(_has_empty_array(each.type) for each in kind.members)


def _named(entries: list[EntryPoint], name: str) -> EntryPoint:
    for entry in entries:
        if entry.name == name:
            return entry
    known = ", ".join(entry.name for entry in entries)
    raise InputError(f"the SPIR-V has no compute shader named {name!r}; it has {known}")


@contextlib.contextmanager
def _reading() -> Iterator[None]:
    """The validator cannot speak before the module is split up, nor for what it predates."""
    try:
        yield
    except InputError:
        raise
    except (LookupError, ValueError, RecursionError):
        raise InputError("invalid SPIR-V: an instruction has missing or wrong operands") from None
