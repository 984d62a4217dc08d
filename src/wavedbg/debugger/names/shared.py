"""`__shared__` and `local` variables, in source that we compiled."""

import re
from collections.abc import Callable, Iterable

from wavedbg.debugger.expressions.terms import Missing, Piece, Term
from wavedbg.debugger.names.locations import PART_MISSING
from wavedbg.program import PreparedLaunch, datatypes
from wavedbg.program.datatypes import DataType
from wavedbg.program.debuginfo.variables import Variable
from wavedbg.program.toolchain.lds import LdsLayout, lds_layout
from wavedbg.target import Space

# An `extern` variable has no DWARF at all, so only the source has its type.
_DECLARATION = re.compile(
    r"\bextern\s+(?P<type>(?=[^;]*__shared__)[^;\[]*?)\b(?P<name>\w+)\s*\[\s*\]"
    r"|\bHIP_DYNAMIC_SHARED\s*\((?P<macro_type>[^;]*),\s*(?P<macro_name>\w+)\s*\)"
)
_ATTRIBUTES = re.compile(r"__shared__|(__align__|alignas|__attribute__)\s*\((?:[^()]|\(.*\))*\)")
_LLVM_TYPES: dict[str, DataType] = {
    **{f"i{8 * size}": number for size, number in datatypes.SIGNED.items()},
    **{number.name: number for number in datatypes.FLOATS.values()},
    "bfloat": datatypes.BFLOAT16,
}


def layout(launch: PreparedLaunch) -> LdsLayout:
    return lds_layout(launch.kernel.code.lds_ir or b"", launch.kernel.linkage_name)


def static(launch: PreparedLaunch, variable: Variable, function: str) -> Term | None:
    """None unless this kernel has the variable in LDS."""
    key = function, variable.name.rpartition("::")[2], variable.line
    fragments = sorted(each for each in layout(launch).static if each[:3] == key)
    if not fragments:
        return None
    pieces: list[Piece] = []
    done = 0
    for fragment in fragments:
        stored = Term.at(DataType("", fragment.size), Space.LDS, fragment.address)
        pieces += Missing(fragment.start - done, variable.name, PART_MISSING), *stored.pieces
        done = fragment.start + fragment.size
    pieces.append(Missing(variable.type.size - done, variable.name, PART_MISSING))
    return Term(variable.type, tuple(piece for piece in pieces if piece.size > 0))


def dynamic_declarations(lines: Iterable[str]) -> dict[str, str]:
    """The element type of each `extern __shared__` array that some lines declare last."""
    found = (match for line in lines for match in _DECLARATION.finditer(line.partition("//")[0]))
    return {
        match["name"] or match["macro_name"]: _ATTRIBUTES.sub(
            "", match["type"] or match["macro_type"]
        )
        for match in found
    }


def dynamic(
    launch: PreparedLaunch, name: str, declared: Callable[[], DataType | None]
) -> Term | None:
    """An array as long as the launch's dynamic LDS allows."""
    for array in layout(launch).dynamic:
        if name in (array.name, array.name.rpartition("::")[2]):
            element = declared() or _LLVM_TYPES.get(array.element, datatypes.UCHAR)
            start = launch.kernel.lds_size
            count = (launch.dispatch.lds_size - start) // (element.size or 1)
            return Term.at(datatypes.array_of(element, count), Space.LDS, start)
    return None
