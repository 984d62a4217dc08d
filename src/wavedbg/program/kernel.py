"""One kernel of a code object."""

from functools import cached_property

from wavedbg.errors import InputError
from wavedbg.program import limits, names
from wavedbg.program.codeobject import CodeObject
from wavedbg.program.descriptor import DESCRIPTOR_SIZE, DESCRIPTOR_SUFFIX, Descriptor, Property
from wavedbg.program.metadata import ArgumentMetadata
from wavedbg.program.parameters import Parameter, describe_parameters
from wavedbg.program.symbols import Symbol


class Kernel:
    is_instrumented = False  # only a shader may be

    def __init__(self, code: CodeObject, descriptor_symbol: Symbol) -> None:
        self.code = code
        self.linkage_name = descriptor_symbol.linkage_name.removesuffix(DESCRIPTOR_SUFFIX)
        self.descriptor_address = descriptor_symbol.address
        self.descriptor = Descriptor.parse(code.read(self.descriptor_address, DESCRIPTOR_SIZE))
        self.entry = self.descriptor_address + self.descriptor.entry_offset
        self.wave_size = 32 if self.descriptor.has(Property.WAVEFRONT_SIZE32) else 64
        self.lds_size = self.descriptor.lds_size  # static, per workgroup
        self.scratch_size = self.descriptor.scratch_size  # static, per work-item
        self.uses_dynamic_stack = self.descriptor.has(Property.USES_DYNAMIC_STACK)

        stated = code.metadata.kernels.get(descriptor_symbol.linkage_name)
        self._arguments = stated.arguments if stated else None
        self.kernarg_size = max(self.descriptor.kernarg_size, stated.kernarg_size if stated else 0)
        self.required_group_size = stated.required_group_size if stated else None
        self.max_group_size = (stated.max_group_size if stated else None) or limits.GROUP_SIZE
        self.sgpr_count = stated.sgpr_count if stated else None
        self.vgpr_count = stated.vgpr_count if stated else None

    def __repr__(self) -> str:
        return f"<Kernel {self.name}>"

    @cached_property
    def signature(self) -> str:
        """Such as `void rms<float, 256>(float*)`. Outside C++ it is just the name."""
        return names.demangle(self.linkage_name)

    @cached_property
    def name(self) -> str:
        """Such as `rms<float, 256>`."""
        return names.qualified_name(self.signature)

    @property
    def caveat(self) -> str:
        """What a user should know about the code before trusting it."""
        return ""

    @property
    def declares_parameters(self) -> bool:
        """False for assembly without metadata, whose arguments are laid out as they come."""
        return self._arguments is not None

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        return describe_parameters(
            self._arguments or (),
            self.signature,
            lambda: self.code.debug.parameters(self.linkage_name),
        )

    @property
    def hidden_arguments(self) -> list[ArgumentMetadata]:
        return [argument for argument in self._arguments or () if argument.hidden]

    def parameter(self, key: str | int) -> Parameter:
        """By name or position."""
        for parameter in self.parameters:
            if str(key) in (parameter.name, str(parameter.position)):
                return parameter
        known = ", ".join(parameter.name for parameter in self.parameters) or "none"
        if self.parameters and all(parameter.name.isdigit() for parameter in self.parameters):
            known = f"no names in this file, so give a position: {known}"
        raise InputError(f"{self.name} has no parameter {key!r}; it has {known}")

    def canonical_name(self, name: str) -> str:
        """NAME[.FIELD] with a position replaced by the parameter's name."""
        head, dot, fields = name.partition(".")
        return self.parameter(head).name + dot + fields if self.declares_parameters else name

    def particulars(self) -> dict[str, object]:
        """What else there is to say of this kind of kernel, as JSON."""
        return {}

    def functions(self) -> list[Symbol]:
        """The kernel and every function that it may call, in order of address."""
        return self.code.flow.reachable(self.entry)


def kernels_of(code: CodeObject) -> list[Kernel]:
    descriptors = [symbol for symbol in code.symbols if _describes_kernel(code, symbol)]
    if code.is_shader:
        from wavedbg.program.shaders.kernel import ShaderKernel

        return [ShaderKernel(code, symbol) for symbol in descriptors]
    return [Kernel(code, symbol) for symbol in descriptors]


def _describes_kernel(code: CodeObject, symbol: Symbol) -> bool:
    if stated := code.metadata.kernels.get(symbol.linkage_name):
        return not stated.is_constructor
    return symbol.linkage_name.endswith(DESCRIPTOR_SUFFIX)
