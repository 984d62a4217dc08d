"""What a file holds, found without running it."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from wavedbg import isa, program
from wavedbg.debugger.code.listing import Listed, instructions, interleaved, with_lines
from wavedbg.program import CodeObject, Location
from wavedbg.target import Target

# What fills the room between functions: zeros, `s_nop 0` and `s_code_end`.
_PADDING = {bytes(4), b"\x00\x00\x80\xbf", b"\x00\x00\x9f\xbf"}


@dataclass(frozen=True)
class Block:
    """Code from one symbol to the next."""

    name: str | None
    code: CodeObject
    address: int
    data: bytes
    wave_size: int

    def instructions(self) -> Iterator[tuple[Listed, Location | None]]:
        listed = instructions(self.data, self.address, self.code.arch, self.wave_size)
        return with_lines(listed, self.code)

    def lines(self) -> Iterator[str]:
        texts = (
            (f"  {item.address:#8x}:  {item.words:<26}  {item.annotated}", location)
            for item, location in self.instructions()
        )
        return interleaved(texts, self.code, comment="// ")


def program_blocks(loaded: program.Program) -> Iterator[Block]:
    for code in loaded.code_objects:
        kernels = [kernel for kernel in loaded.kernels if kernel.code is code]
        sizes = {kernel.entry: kernel.wave_size for kernel in kernels}
        usual = kernels[0].wave_size if kernels else loaded.options.wave_size or 32
        for start, data in code.text_sections():
            yield from _section_blocks(code, start, data, sizes, usual)


def kernel_blocks(kernel: program.Kernel) -> Iterator[Block]:
    for function in kernel.functions():
        data = kernel.code.read(function.address, function.size)
        yield Block(_heading(function), kernel.code, function.address, data, kernel.wave_size)


def _section_blocks(
    code: CodeObject, start: int, data: bytes, wave_sizes: dict[int, int], usual: int
) -> Iterator[Block]:
    end = start + len(data)
    names = {symbol.address: symbol.signature for symbol in code.symbols if symbol.kind == "label"}
    names |= {function.address: _heading(function) for function in code.symbols.functions}
    edges = {start, end, *names, *(function.end for function in code.symbols.functions)}
    for low, high in itertools.pairwise(sorted(at for at in edges if start <= at <= end)):
        part, function = data[low - start : high - start], code.symbols.function_at(low)
        if function or any(part[at : at + 4] not in _PADDING for at in range(0, len(part), 4)):
            wave_size = wave_sizes.get(function.address if function else low, usual)
            yield Block(names.get(low), code, low, part, wave_size)


def _heading(function: program.Symbol) -> str:
    """Only C++ names are demangled, so that an OpenCL kernel and its body can be told apart."""
    return function.signature if function.linkage_name.startswith("_Z") else function.linkage_name


def unsupported(kernel: program.Kernel, target: Target) -> list[str]:
    """Mnemonics, and `.long` with the word for what does not decode."""
    seen: set[str] = set()
    refused: set[str] = set()
    for block in kernel_blocks(kernel):
        for line in isa.disassemble(block.data, kernel.code.arch, kernel.wave_size):
            if line.text not in seen and line.text != "s_code_end":
                seen.add(line.text)
                refused.update(_refused(line, kernel, target))
    return sorted(refused)


def _refused(line: isa.Line, kernel: program.Kernel, target: Target) -> list[str]:
    try:
        instruction = line.decode()
    except isa.DecodeError:
        return [line.text if line.text.startswith(".") else line.text.split()[0]]
    if target.refusal(instruction, kernel.code.arch, kernel.wave_size) is None:
        return []
    return [half.name for half in instruction.halves] or [instruction.name]


def describe(kernel: program.Kernel) -> dict[str, Any]:
    required = kernel.required_group_size
    return {
        "name": kernel.name,
        "symbol": kernel.linkage_name,
        "arch": str(kernel.code.arch),
        "wave_size": kernel.wave_size,
        "entry": kernel.entry,
        "arguments": [
            {
                "name": parameter.name,
                "type": parameter.type.name,
                "kind": str(parameter.kind),
                "offset": parameter.offset,
                "size": parameter.size,
            }
            for parameter in kernel.parameters
        ],
        "kernarg_size": kernel.kernarg_size,
        "sgprs": kernel.sgpr_count,
        "vgprs": kernel.vgpr_count,
        "lds": kernel.lds_size,
        "scratch": kernel.scratch_size,
        "group_size": list(required) if required else None,
        "max_group_size": kernel.max_group_size,
        **kernel.particulars(),
    }
