"""`__shared__` and `local` variables, in source that we compiled."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace

from wavedbg.debugger.expressions.terms import InMemory, Missing, Term
from wavedbg.program import PreparedLaunch, datatypes
from wavedbg.program.datatypes import DataType
from wavedbg.program.debuginfo.variables import Variable
from wavedbg.program.toolchain.lds import StaticLds, dynamic_lds, static_lds
from wavedbg.target import Space
from wavedbg.target.probes import Constant, Type

# An `extern` variable has no DWARF at all, so only the source has its type.
_DECLARATION = re.compile(
    r"\bextern\s+(?P<type>(?=[^;]*__shared__)[^;\[]*?)\b(?P<name>\w+)\s*\[\s*\]"
    r"|\bHIP_DYNAMIC_SHARED\s*\((?P<macro_type>[^;]*),\s*(?P<macro_name>\w+)\s*\)"
)
_ATTRIBUTES = re.compile(r"__shared__|(__align__|alignas|__attribute__)\s*\((?:[^()]|\(.*\))*\)")


def layout(launch: PreparedLaunch) -> list[StaticLds] | None:
    return static_lds(launch.kernel.code.lds_ir, launch.kernel.linkage_name)


def static(launch: PreparedLaunch, variable: Variable, function: str) -> Term | None:
    """None unless this kernel has the variable in LDS."""
    key = function, variable.name.rpartition("::")[2], variable.line
    parts = sorted(each for each in layout(launch) or () if each[:3] == key)
    if not parts:
        return None
    if sum(part.size for part in parts) != variable.type.size:
        reason = "the optimiser split it, and does not say which parts remain"
        return Term(variable.type, (Missing(variable.type.size, variable.name, reason),))
    pieces = (InMemory(part.size, Space.LDS, Constant(Type.U64, part.address)) for part in parts)
    return Term.joined(variable.type, pieces)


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
    for array in dynamic_lds(launch.kernel.code.lds_ir):
        if name in (array.name, array.name.rpartition("::")[2]):
            known, start = declared() or array.element, launch.kernel.lds_size
            element = known or datatypes.UCHAR
            count = (launch.dispatch.lds_size - start) // (element.size or 1)
            term = Term.at(datatypes.array_of(element, count), Space.LDS, start)
            return term if known else replace(term, note=f"{name} as bytes; its type is not known")
    return None
