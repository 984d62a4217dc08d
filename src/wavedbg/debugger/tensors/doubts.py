"""Whether the registers that a line leaves agree with what Triton says that it computes."""

import re
from collections.abc import Collection, Sequence

from wavedbg.isa import Instruction
from wavedbg.isa.signatures import BOOL, result_type, width
from wavedbg.program.datatypes import Encoding, Number
from wavedbg.program.triton.ir import Operation

NARROW_LOAD = re.compile(r"_load_\w*[uib](8|16)")

# The instructions in which some operations can end, besides one that only moves or packs.
_ENDINGS = {
    "arith.addf": "add|sub|fma",
    "arith.subf": "add|sub|fma",
    "arith.mulf": "mul|add|fma|ldexp",
    "arith.divf": "div_fixup|mul|rcp",
    "arith.maxnumf": "max",
    "arith.minnumf": "min",
    "math.exp": "exp",
    "tt.dot": "mma|fma|dot",
}
_MOVES = "mov|perm|pack|cvt|cndmask|load"


def doubt(
    operation: Operation | None,
    element: Number,
    writers: Sequence[Instruction],
    counts: Collection[int | None],
) -> str | None:
    """`writers` has each element's last instruction, and `counts` how many a lane may have."""
    if operation is None:
        return "Triton has folded it into other lines"
    if operation.element == "pointer":
        return "it is a pointer, which Triton splits into a base and offsets"
    ending = f"{_ENDINGS.get(operation.name, '')}|{_MOVES}"
    if not all(_may_give(each, element) and re.search(ending, each.name) for each in writers):
        return "part of it is folded into other lines"
    if len(writers) in counts:
        return None
    if wanted := max(filter(None, counts), default=None):
        return f"each lane has {wanted} of it, but the line leaves {len(writers)} in registers"
    return "its layout across the lanes is unknown"


def _may_give(part: Instruction, element: Number) -> bool:
    """Whether an instruction's result can be of a type."""
    if element.encoding is Encoding.BOOL:
        return result_type(part) in (BOOL, "b32") and part.name.startswith(("v_cmp", "s_"))
    if element.size == 1:
        return bool(re.search(r"_load_\w*[uib]8", part.name))
    if "_load" in part.name or "_atomic" in part.name:
        is_narrow = bool(NARROW_LOAD.search(part.name))
        fits = element.size <= 2 if is_narrow else part.operands["dst"].dwords * 4 >= element.size
        return fits or (is_narrow and not element.is_float and "d16" not in part.name)
    kind = result_type(part)
    if kind == BOOL or (element.size == 8) != (width(kind) == 64):
        return False
    if kind in ("b16", "b32", "b64"):
        return kind != "b16" or element.size == 2
    prefix = {Encoding.FLOAT: ("f",), Encoding.BFLOAT: ("bf",)}.get(element.encoding, ("i", "u"))
    return kind.startswith(prefix) and width(kind) == 8 * element.size
