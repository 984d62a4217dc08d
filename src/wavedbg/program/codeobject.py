"""A linked HSA code object for one of our GPUs."""

import itertools
from functools import cached_property

from wavedbg.errors import InputError
from wavedbg.program import limits
from wavedbg.program.containers import elf, targets
from wavedbg.program.debuginfo import DebugInfo
from wavedbg.program.flow import Flow
from wavedbg.program.metadata import read_metadata
from wavedbg.program.symbols import SymbolTable

SHADER_SECTION = ".wavedbg.shader"  # in a code object that we made from a Vulkan pipeline

_OS_ABI_HSA = 64
_VERSIONS = range(4, 7)


class CodeObject:
    def __init__(self, image: bytes, lds_ir: bytes = b"", triton_ir: str = "") -> None:
        self.image = image
        self.lds_ir = lds_ir  # empty unless we compiled it, and it has LDS variables
        self.triton_ir = triton_ir  # the last form with tensors, if Triton compiled it
        self.elf = elf.Elf(memoryview(image))
        self.processor = identify(self.elf)  # may be a generic target
        self.arch = targets.ARCH_OF_PROCESSOR[self.processor]
        self.version = self.elf.abi_version + 2
        self._check_layout()
        self.metadata = read_metadata(self.elf)
        self.symbols = SymbolTable(self.elf)
        self.is_shader = self.elf.section(SHADER_SECTION) is not None

    @cached_property
    def debug(self) -> DebugInfo:
        return DebugInfo(self.elf, self.symbols, self.flow, is_python=bool(self.triton_ir))

    @cached_property
    def flow(self) -> Flow:
        return Flow(self.elf, self.symbols, self.arch)

    def text_sections(self) -> list[tuple[int, bytes]]:
        """The address and contents of each section that holds instructions."""
        return [
            (section.address, bytes(self.elf.contents(section)))
            for section in self.elf.sections
            if section.loaded and section.executable
        ]

    def read(self, address: int, size: int) -> bytes:
        """Bytes as they are in the file, before relocation."""
        return bytes(self.elf.read(address, size))

    def _check_layout(self) -> None:
        segments = self.elf.segments
        if self.elf.type != elf.ET_DYN or not segments or not self.elf.sections:
            raise InputError("not a linked code object: it is no shared object, or lacks sections")
        for lower, upper in itertools.pairwise(segments):
            if lower.address + lower.size > upper.address:
                raise InputError("damaged: two segments overlap")
        end = segments[-1].address + segments[-1].size
        limits.check_size("the code object, loaded,", end, limits.LOADED_IMAGE)


def identify(file: elf.Elf) -> str:
    """The processor that a linked or relocatable file is for, provided that we can run it."""
    if file.machine != elf.EM_AMDGPU:
        raise InputError("not a code object for an AMD GPU")
    if file.os_abi != _OS_ABI_HSA:
        raise InputError("not an HSA code object; build it for amdgcn-amd-amdhsa")
    machine = file.flags & 0xFF
    if machine not in targets.PROCESSOR_OF_MACHINE:
        named = targets.processor_in(read_metadata(file).target)
        if named is None or named in targets.ARCH_OF_PROCESSOR:
            named = f"another GPU (ELF machine {machine:#04x})"
        raise InputError(f"built for {named}; {targets.SUPPORTED}")
    if (version := file.abi_version + 2) not in _VERSIONS:
        raise InputError(f"code object version {version} is not supported; versions 4 to 6 are")
    return targets.PROCESSOR_OF_MACHINE[machine]
