"""Finding the end of a shader's machine code, and the instrumentation in it."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field

from wavedbg import isa
from wavedbg.errors import InputError
from wavedbg.program.shaders.instrument.prologue import FIRST_MARKER, FIRST_SOUNDING, START

Code = dict[int, isa.Instruction]  # by offset

_MOVES = ("s_mov_b32", "s_movk_i32", "v_mov_b32", "s_mov_b64")
_REVERSES = ("s_brev_b32", "v_bfrev_b32")
_UNKNOWN = isa.Instruction(".long", "", 4, {}, {})


@dataclass
class Markers:
    frame: int  # its address in scratch
    lines: dict[int, int] = field(default_factory=dict)  # each marker's number, by its offset
    soundings: dict[int, int] = field(default_factory=dict)  # the address in LDS that each reads


def decode_shader(memory: bytes, arch: isa.Arch, wave_size: int) -> Code:
    """Up to the padding, which constant data may follow."""
    code, offset = {}, 0
    while offset + 4 <= len(memory):
        instruction = _UNKNOWN
        with contextlib.suppress(isa.DecodeError):
            instruction = isa.decode(memory, offset, arch, wave_size)
        if instruction.name == "s_code_end":
            break
        code[offset] = instruction
        offset += instruction.size
    if not code:
        raise InputError("the dispatch does not point at a shader")
    return code


def find_markers(code: Code, wave_size: int, count: int) -> Markers:
    found, sounding = None, None
    for offset, instruction, known in _with_constants(code, wave_size):
        if instruction.name.startswith("ds_load") and found and sounding is not None:
            if (address := known.address(instruction)) is not None:
                found.soundings[sounding] = address
            sounding = None
        if instruction.name != "scratch_store_b32":
            continue
        value, address = known.value(instruction.operands["data"]), known.address(instruction)
        if found is None:
            found = Markers(address) if value == START and address is not None else None
        elif value is not None and address in (found.frame, None):
            if 0 <= value - FIRST_MARKER < count:
                found.lines[offset], sounding = value - FIRST_MARKER, None
            elif FIRST_SOUNDING <= value < FIRST_MARKER:
                sounding = value - FIRST_SOUNDING
    if found is None:
        raise InputError(
            "this driver optimised the instrumentation away; debug the shipped code, with -O 2"
        )
    return found


class _Known:
    """The registers that hold constants."""

    def __init__(self) -> None:
        self.registers: dict[tuple[isa.Kind, int], int] = {}

    def value(self, operand: isa.Operand, word: int = 0) -> int | None:
        if operand.kind in (isa.Kind.INTEGER, isa.Kind.LITERAL):
            return (operand.value >> 32 * word) % 2**32
        return self.registers.get((operand.kind, operand.value + word))

    def address(self, access: isa.Instruction) -> int | None:
        total = access.fields.get("offset", 0)
        for role in access.operands.keys() & {"addr", "base"}:
            if (part := self.value(access.operands[role])) is None:
                return None
            total += part
        return total % 2**32

    def moved(self, instruction: isa.Instruction) -> dict[tuple[isa.Kind, int], int]:
        name = instruction.name.replace("_dual_", "_")
        is_plain = not instruction.fields.keys() & {"dpp_ctrl", "dpp8"}
        if name not in (*_MOVES, *_REVERSES) or not is_plain:
            return {}
        target, moved = instruction.operands["dst"], {}
        for word in range(target.dwords):
            if name == "s_movk_i32":
                value: int | None = ((instruction.fields["simm16"] ^ 0x8000) - 0x8000) % 2**32
            else:
                value = self.value(instruction.operands["src0"], word)
            if value is not None:
                turned = int(f"{value:032b}"[::-1], 2) if name in _REVERSES else value
                moved[target.kind, target.value + word] = turned
        return moved


def _with_constants(code: Code, wave_size: int) -> Iterator[tuple[int, isa.Instruction, _Known]]:
    """ACO allocates registers in the order of the code, so branches need not be followed."""
    known = _Known()
    for offset, instruction in code.items():
        yield offset, instruction, known
        moved = [known.moved(half) for half in instruction.halves or (instruction,)]
        for register in isa.writes(instruction, wave_size):
            known.registers.pop((register.kind, register.number), None)
        for each in moved:
            known.registers |= each
