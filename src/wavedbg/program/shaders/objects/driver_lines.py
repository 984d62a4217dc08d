"""The driver's line table, checked and then carried over to the code that ships.

The table is right only for code that is not scheduled. That twin computes the same values in
another order and in other registers, so an instruction takes the line of the twin's instruction
that computes the same thing from the same sources.
"""

import itertools
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator

from wavedbg import isa
from wavedbg.program.debuginfo import Location, Row
from wavedbg.program.shaders.driver import LineTable
from wavedbg.program.shaders.objects.markers import Code, decode_shader
from wavedbg.program.shaders.shader import Shader
from wavedbg.program.shaders.spirv.module import HEADER_WORDS
from wavedbg.program.shaders.spirv.numbers import ACCESS_CHAINS, Op

_STORES = re.compile(r"(buffer|global|ds)_store")
_COPIES = re.compile(r"[sv]_mov_b(32|64)")
_CHORES = re.compile(
    r"s_(wait|delay|nop|clause|c?branch|sendmsg|set_inst|endpgm|setprio|mov)|v_mov"
)
# The register allocator picks among these forms of one operation.
_FORMS = re.compile(r"(?<=v_)dual_|(?<=fma)(c|ak|mk)|(?<=s_add|s_mul|s_cmp|s_mov)k")
_SHAPING_FIELDS = ("offset", "offset0", "offset1", "dpp_ctrl")


def carry_lines(
    shader: Shader, table: LineTable, code: Code, arch: isa.Arch, size: int
) -> list[Row]:
    """By offset in `code`, whose wave size is `size`. Empty if the table cannot be trusted."""
    twin = decode_shader(table.memory, arch, size)
    lines = _checked_lines(shader, table, twin)
    candidates: dict[int, set[Location | None]] = defaultdict(set)
    for offset, value in _values(twin, size):
        candidates[value].add(lines.get(offset))
    known: dict[int, Location | None] = {}
    for offset, value in _values(code, size):
        if len(candidates[value]) == 1:
            known[offset] = known.get(offset) or next(iter(candidates[value]))
    if not any(known.values()):
        return []
    rows: list[Row] = []
    for place, group in itertools.groupby(code, known.get):
        first, *_, last = [*group] * 2
        rows.append(Row(first, last + code[last].size, place, bool(place), False))
    return rows


def _checked_lines(shader: Shader, table: LineTable, twin: Code) -> dict[int, Location | None]:
    """Each row must start at an instruction of both kinds, and each store must come of a store."""
    origins = dict(_origins(shader))
    starts = [offset for offset, _, _ in table.rows]
    end = max(twin)
    if any(offset not in twin for offset in starts if offset <= end):
        return {}
    if any(line and origin not in origins for _, origin, line in table.rows):
        return {}
    lines = {}
    for offset, instruction in twin.items():
        index = bisect_right(starts, offset) - 1
        if index >= 0 and table.rows[index][2]:
            op, lines[offset] = origins[table.rows[index][1]]
            if _STORES.match(instruction.name) and _cannot_store(op):
                return {}
    return lines


def _cannot_store(op: int) -> bool:
    return op in (Op.LOAD, Op.LABEL, *ACCESS_CHAINS) or Op.VECTOR_SHUFFLE <= op <= Op.NOT


def _origins(shader: Shader) -> Iterator[tuple[int, tuple[int, Location | None]]]:
    """By its offset in bytes, each instruction of a function with its line."""
    sizes = (4 + 4 * len(each.words) for each in shader.module.instructions)
    offsets = list(itertools.accumulate(sizes, initial=4 * HEADER_WORDS))
    for function in shader.module.functions.values():
        changes, line = shader.sources.lines(function), shader.sources.declaration(function)
        for position, instruction in enumerate(function.instructions):
            line = changes.get(position, line)
            yield offsets[function.span[position]], (instruction.op, line)


def _values(code: Code, wave_size: int) -> Iterator[tuple[int, int]]:
    """For each instruction that does real work, a number that stands for what it computes."""
    held: dict[isa.Register, int] = {}

    def source(operand: isa.Operand, word: int = 0) -> int:
        register = isa.Register(operand.kind, operand.value + word)
        is_constant = operand.kind in (isa.Kind.INTEGER, isa.Kind.LITERAL)
        return hash((operand.value % 2**32,)) if is_constant else held.get(register, hash(register))

    for offset, whole in code.items():
        written: dict[isa.Register, int] = {}
        for each in whole.halves or (whole,):
            name = _FORMS.sub("", each.name)
            given = {role: o for role, o in each.operands.items() if role not in ("dst", "sdst")}
            inputs = [source(operand) for operand in given.values()]
            if "fmac" in each.name and "src2" not in given:
                inputs.append(source(each.operands["dst"]))
            if "simm16" in each.fields and not _CHORES.match(name.replace("s_mov", "s_set")):
                inputs.append(hash((((each.fields["simm16"] ^ 0x8000) - 0x8000) % 2**32,)))
            shape = tuple(each.fields.get(field, 0) for field in _SHAPING_FIELDS)
            value = hash((name, shape, *sorted(inputs)))
            target = each.operands.get("dst")
            for register in isa.writes(each, wave_size):
                word = register.number - target.value if target else 0
                written[register] = hash(
                    (value, word if target and 0 <= word < target.dwords else 0)
                )
                if _COPIES.match(name) or name == "s_mov_i32":
                    written[register] = source(given["src0"], word) if given else inputs[0]
            if not _CHORES.match(name):
                yield offset, value
        held |= written
