"""Which array an instruction means to use, going by the source at its line and column.

Machine code has only addresses, and a step past one array of LDS or scratch lands in the next.
"""

import re
from typing import NamedTuple

from wavedbg.checks.races.marks import is_store, is_update
from wavedbg.debugger.code.image import Image
from wavedbg.debugger.code.listing import source_text
from wavedbg.debugger.names.places import Named, lds_objects
from wavedbg.debugger.names.source import SourceNames
from wavedbg.errors import InputError
from wavedbg.isa import Instruction
from wavedbg.program import is_shipped_header
from wavedbg.program.datatypes import Array, Pointer
from wavedbg.target import Probe, Space
from wavedbg.target.probes import Binary, Constant, Convert, ScalarRegister

_FRAME_REGISTERS = (32, 33)
_SPILLS_NEED_A_BASE = 4096  # bytes of scratch, beyond which an offset no longer fits

_NAME = r"(?<![\w.>:])([A-Za-z_]\w*)"
_INDEX = r"\[(?:[^][]|\[(?:[^][]|\[[^][]*\])*\])*\]"
_LOADED = re.compile(rf"{_NAME}\s*\[")
_ASSIGNED = re.compile(rf"{_NAME}\s*(?:{_INDEX}\s*)+(?:\.\w+\s*)*$")
_UPDATED = re.compile(rf"\w+\s*\(\s*(?:&\s*(?=\w+\s*\[)|(?=\w+\s*\+)){_NAME}")
_COMPOUND = re.compile(r"(?:[-+*/%&|^]|<<|>>)=|\+\+|--")


class Meant(NamedTuple):
    array: Named  # its address counts from the register, if there is one
    space: Space
    register: int | None


def array_meant(image: Image, instruction: Instruction, address: int) -> Meant | None:
    frames = image.code.debug.frames(address - image.base)
    own = [f.location for f in frames if f.location and not is_shipped_header(f.location.file)]
    if not own or not own[0].column or "2addr" in instruction.name or _is_fixed(image, instruction):
        return None
    if _borrows_location(image, address) or (
        own[0] != frames[0].location and not is_update(instruction)
    ):
        return None
    line = source_text(image.code, own[0].file, own[0].line) or ""
    name = _name_at(line, image.code.debug.column(own[0]) - 1, instruction)
    try:
        term = SourceNames(image, address).variable(name) if name else None
    except InputError:
        return None
    if name is None or term is None:
        return None
    if isinstance(term.type, Pointer):
        return _local_argument(image, name, address, own[0].file)
    memory = term.memory
    if not (isinstance(term.type, Array) and memory and memory.space in (Space.LDS, Space.SCRATCH)):
        return None
    place = _linear(memory.address)
    return place and Meant(Named(name, term.type, place[1]), memory.space, place[0])


def _borrows_location(image: Image, address: int) -> bool:
    """The accesses of a clause all have the line of its first."""
    function, debug, here = image.function_at(address), image.code.debug, address - image.base
    decoded = image.decoded(function) if function else {}
    earlier = next((at for at in range(here - 4, here - 16, -4) if at in decoded), None)
    is_in_run = earlier is not None and decoded[earlier].encoding == decoded[here].encoding != "DS"
    return is_in_run and debug.location(earlier or 0) == debug.location(here)


def _is_fixed(image: Image, instruction: Instruction) -> bool:
    """Spills have the line of what they serve, and may go anywhere in the frame."""
    base = instruction.operands.get("base")
    if "addr" in instruction.operands:
        return False
    is_large = image.launch.dispatch.scratch_size >= _SPILLS_NEED_A_BASE
    return base is None or base.value in _FRAME_REGISTERS or is_large


def _name_at(line: str, column: int, instruction: Instruction) -> str | None:
    """A load has the column of its array, and a store that of its operator."""
    if is_update(instruction):
        found = _UPDATED.match(line, column)
    elif _COMPOUND.match(line, column) or (is_store(instruction) and line[column:].startswith("=")):
        found = _ASSIGNED.search(line[:column])
        if found and line[: found.start()].rstrip().endswith("*"):
            return None
    else:
        found = None if is_store(instruction) else _LOADED.match(line, column)
    return found[1] if found else None


def _local_argument(image: Image, name: str, address: int, file: str) -> Meant | None:
    """A `local` pointer, so long as nothing makes it point elsewhere."""
    reassigned = re.compile(rf"(?<![\w.>]){name}\s*=[^=]|&\s*{name}\s*[,);]|\bswap\b.*\b{name}\b")
    is_kept = not any(map(reassigned.search, image.code.debug.source_lines(file) or []))
    in_kernel = image.site(address).function == image.launch.kernel.name
    array = next((each for each in lds_objects(image) if each.name == name), None)
    is_argument = any(parameter.name == name for parameter in image.launch.parameters)
    return (
        Meant(array, Space.LDS, None) if array and is_argument and is_kept and in_kernel else None
    )


def _linear(probe: Probe) -> tuple[int | None, int] | None:
    """As a scalar register, or none, plus a constant."""
    match probe:
        case Constant(value=value):
            return None, int(value)
        case ScalarRegister(code):
            return code, 0
        case Convert(operand=operand):
            return _linear(operand)
        case Binary("+", left, Constant(value=value)) if place := _linear(left):
            return place[0], place[1] + int(value)
    return None
