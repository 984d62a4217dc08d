"""What Triton's own intermediate form says of a kernel, which its DWARF does not."""

import math
import os
import re
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

from wavedbg.program import datatypes
from wavedbg.program.datatypes import Number
from wavedbg.program.flow import closure

_ALIAS = re.compile(r"^(#\w+) = (.*)", re.MULTILINE)
_OPERATION = re.compile(r"^ +(.*) loc\((#loc\d*)\)$", re.MULTILINE)
_NAME = re.compile(
    r"(?:%\S+ = )?(?!scf|tt\.(?:func|reduce\.|scan\.)|arith\.const)(\w+\.[\w.]+)"
    r"|\}\) :"  # the end of a reduction
)
_TYPE = re.compile(
    r"(?:tensor<((?:\d+x)+))?(!tt\.ptr<)?((?:bf|[fi])\d+\w*)>?"  # the shape and the element
    r"(?:, (#.*?)>(?=, tensor|\)|$))?"  # the layout
)
_WRITE = re.compile(r"(?:%\S+ = )?\w+\.\w*(?:store|atomic)")
_LOCATION = re.compile(r"#loc\d*")
_PLACE = re.compile(r'"((?:[^"\\]|\\.)*)":(\d+):(\d+)')
_BLOCKED = ("sizePerThread", "threadsPerWarp", "warpsPerCTA")

_FLOATS = {
    "f16": datatypes.HALF,
    "bf16": datatypes.BFLOAT16,
    "f32": datatypes.FLOAT,
    "f64": datatypes.DOUBLE,
}


def element_type(name: str) -> Number:
    """From a name such as `fp16`, `f16` or `i32`. An eight-bit float is shown as its bits."""
    if found := _FLOATS.get(name.replace("fp", "f")):
        return found
    if name in ("i1", "u1"):
        return datatypes.BOOL
    if name[0] in "iu" and name[1:] in ("8", "16", "32", "64"):
        return (datatypes.SIGNED if name[0] == "i" else datatypes.UNSIGNED)[int(name[1:]) // 8]
    return replace(datatypes.UCHAR, name=name)


class Operation(NamedTuple):
    name: str  # such as `arith.addf`
    column: int
    element: str  # of the result, or of what is stored
    shape: tuple[int, ...]
    per_lane: int | None  # elements, if the layout is one that we know
    axis: int | None  # of a `program_id`

    @property
    def type(self) -> str:
        return self.element + (f"[{', '.join(map(str, self.shape))}]" if self.shape else "")


def operations(ir: str) -> dict[tuple[str, int], list[Operation]]:
    """In order, by file and line. A line has the operations of the functions that it calls, too."""
    aliases = dict(_ALIAS.findall(ir))
    found = defaultdict(list)
    for text, location in _OPERATION.findall(ir):
        if (name := _NAME.match(text)) is None or (result := _result(text, aliases)) is None:
            continue
        axis = re.search(r"get_program_id ([xyz])", text)
        for file, line, column in _places(location, aliases):
            details = (*result, "xyz".index(axis[1]) if axis else None)
            found[file, line].append(Operation(name[1] or "tt.reduce", column, *details))
    return found


def storing_waves(ir: str) -> set[int] | None:
    """By index in the workgroup; None if any may store.

    A block with fewer elements than there are lanes is given whole to several waves. Each loads it
    and computes, but only the first of them stores.
    """
    aliases, waves = dict(_ALIAS.findall(ir)), set()
    for text in (text for text, _ in _OPERATION.findall(ir) if _WRITE.match(text)):
        if not (types := _TYPE.findall(re.split(r" : |-> ", text)[-1])):
            return None
        sizes, _, _, layout = types[-1]
        shape = tuple(map(int, sizes.split("x")[:-1]))
        if (owners := _owners(shape, layout, aliases) if shape else {0}) is None:
            return None
        waves |= owners
    return waves or None


def _owners(shape: tuple[int, ...], layout: str, aliases: dict[str, str]) -> set[int] | None:
    shape, layout = _unsliced(shape, layout)
    if not (layout := aliases.get(layout, layout)).startswith("#ttg.blocked"):
        return None
    runs, lanes, waves = (_listed(layout, key) for key in _BLOCKED)
    owners, stride = {0}, 1
    for axis in _listed(layout, "order"):
        needed = min(waves[axis], math.ceil(shape[axis] / (runs[axis] * lanes[axis])))
        owners = {owner + stride * step for owner in owners for step in range(needed)}
        stride *= waves[axis]
    return owners


def _unsliced(shape: tuple[int, ...], layout: str) -> tuple[tuple[int, ...], str]:
    while sliced := re.search(r"slice<\{dim = (\d+), parent = (.*)\}>", layout):
        axis, layout = int(sliced[1]), sliced[2]
        shape = (*shape[:axis], 1, *shape[axis:])
    return shape, layout


def _places(location: str, aliases: dict[str, str]) -> set[tuple[str, int, int]]:
    names = closure([location], lambda name: _LOCATION.findall(aliases.get(name, "")))
    places = (place for name in names for place in _PLACE.findall(aliases.get(name, "")))
    return {(_unescaped(file), int(line), int(column)) for file, line, column in places}


def _unescaped(name: str) -> str:
    return os.path.normpath(os.fsdecode(re.sub(rb"\\([0-9A-F]{2}|\\)", _byte, name.encode())))


def _byte(escape: re.Match[bytes]) -> bytes:
    return b"\\" if escape[1] == b"\\" else bytes.fromhex(escape[1].decode())


def _result(text: str, aliases: dict[str, str]) -> tuple[str, tuple[int, ...], int | None] | None:
    """The last type in an operation's text is its result's, but for a few of them."""
    if " : " not in text or "memdesc" in (types := re.split(r" : |-> | to ", text)[-1]):
        return None
    if not (found := _TYPE.findall(types)):
        return None
    sizes, pointer, element, layout = found[0 if "addptr" in text else -1]
    if "arith.cmp" in text:
        element = "i1"
    elif pointer and not re.search(r"load|store|atomic", text):
        element = "pointer"
    shape = tuple(map(int, sizes.split("x")[:-1]))
    counts = _per_lane(shape, layout, aliases) if shape else [1]
    return element, shape, math.prod(counts) if counts else None


def _per_lane(shape: tuple[int, ...], layout: str, aliases: dict[str, str]) -> list[int] | None:
    """How many elements a lane holds along each axis."""
    shape, layout = _unsliced(shape, layout)
    operand = re.search(r"dot_op<\{opIdx = ([01]), parent = (#\w+)", layout)
    layout = aliases.get(operand[2] if operand else layout, layout)
    if layout.startswith("#ttg.amd_wmma") and len(shape) == 2:
        runs = [1, 8] if "isTranspose = true" in layout else [8, 1]
        bases = re.findall(r"(\d+), (\d+)", layout.partition("warp =")[2].partition("]]")[0])
        tiles = [16 << sum(base[axis] != "0" for base in bases) for axis in (0, 1)]
        if operand:  # RDNA3 gives a lane all 16 along K, and RDNA4 half of them
            along_k = 1 - int(operand[1])
            runs = [1, 1]
            runs[along_k], tiles[along_k] = 16 if "version = 1" in layout else 8, 16
    elif layout.startswith("#ttg.blocked") and not operand:
        runs, lanes, waves = (_listed(layout, key) for key in _BLOCKED)
        tiles = [math.prod(axis) for axis in zip(runs, lanes, waves, strict=False)]
    else:
        return None
    axes = zip(shape, runs, tiles, strict=False)
    return [min(size, run * max(size // max(tile, 1), 1)) for size, run, tile in axes]


def _listed(layout: str, key: str) -> list[int]:
    found = re.search(rf"{key} = \[([\d, ]+)\]", layout)
    return [int(number) for number in re.findall(r"\d+", found[1])] if found else []
