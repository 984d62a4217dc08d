"""Matching arguments, however they were given, to a kernel's parameters."""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from wavedbg import program
from wavedbg.api.tensors import is_tensor, shared_array
from wavedbg.api.values import parse_value
from wavedbg.errors import InputError
from wavedbg.program import datatypes

_NAMED = re.compile(r"(\w+(?:\.\w+)*)=(.*)", re.DOTALL)

_Key = tuple[str, ...]  # a parameter, and then fields


@dataclass(frozen=True)
class Argument:
    name: str | None  # NAME[.FIELD]; without one, it is for the next parameter that has no value
    value: object  # a string is in one of the VALUE forms
    folder: Path = Path()

    @classmethod
    def parse(cls, text: str, folder: Path = Path()) -> Self:
        """From `[NAME[.FIELD]=]VALUE`."""
        named = _NAMED.fullmatch(text)
        return cls(named[1], named[2], folder) if named else cls(None, text, folder)


Layers = Sequence[Sequence[Argument]]  # such as a launch file's, and then the command line's


def resolve(kernel: program.Kernel, layers: Layers) -> dict[str | int, object]:
    """The values by parameter. A later layer overrides, and what it overrides is never loaded."""
    chosen: dict[_Key, Argument] = {}
    for layer in layers:
        for key, argument in _keyed(kernel, layer).items():
            replaced = [other for other in chosen if other != key and _overlap(key, other)]
            chosen = {other: old for other, old in chosen.items() if other not in replaced}
            chosen[key] = argument
    values: dict[str | int, object] = {}
    for key, argument in chosen.items():
        _insert(values, key, _parsed(argument.value, key, kernel, argument.folder))
    return values


def _keyed(kernel: program.Kernel, layer: Sequence[Argument]) -> dict[_Key, Argument]:
    names = [argument.name and kernel.canonical_name(argument.name) for argument in layer]
    unclaimed = _unclaimed(kernel, names)
    keyed: dict[_Key, Argument] = {}
    for name, argument in zip(names, layer, strict=True):
        name = name or next(unclaimed, None)
        if name is None:
            raise InputError(f"too many arguments: {kernel.name} takes {len(kernel.parameters)}")
        for key, value in _flattened(tuple(name.split(".")), argument.value):
            if any(_overlap(key, other) for other in keyed):
                raise InputError(f"argument {'.'.join(key)} is given twice")
            keyed[key] = Argument(name, value, argument.folder)
    return keyed


def _unclaimed(kernel: program.Kernel, given: Sequence[str | None]) -> Iterator[str]:
    """Without metadata, a name of the caller's own takes the position at which it is given."""
    claimed = {name.partition(".")[0] for name in given if name}
    if kernel.declares_parameters:
        names: Iterator[str] = (parameter.name for parameter in kernel.parameters)
    else:
        heads = dict.fromkeys(name.partition(".")[0] if name else n for n, name in enumerate(given))
        own = (n for n, head in enumerate(heads) if isinstance(head, str) and not head.isdigit())
        claimed.update(map(str, own))
        names = map(str, itertools.count())
    return (name for name in names if name not in claimed)


def _flattened(key: _Key, value: object) -> Iterator[tuple[_Key, object]]:
    if isinstance(value, Mapping) and value:
        for field, member in value.items():
            yield from _flattened((*key, str(field)), member)
    else:
        yield key, value


def _overlap(one: _Key, other: _Key) -> bool:
    return one[: len(other)] == other[: len(one)]


def _insert(values: dict[str | int, object], key: _Key, value: object) -> None:
    for part in key[:-1]:
        members = values.setdefault(part, {})
        assert isinstance(members, dict)
        values = members
    values[key[-1]] = value


def _parsed(value: object, key: _Key, kernel: program.Kernel, folder: Path) -> object:
    if isinstance(value, str):
        return parse_value(value, ".".join(key), _type_at(kernel, key), folder)
    if isinstance(value, list | tuple):
        return [_parsed(item, (*key, str(i)), kernel, folder) for i, item in enumerate(value)]
    if isinstance(value, Mapping):
        return {name: _parsed(item, (*key, name), kernel, folder) for name, item in value.items()}
    return shared_array(value, ".".join(key)) if is_tensor(value) else value


def _type_at(kernel: program.Kernel, key: _Key) -> datatypes.DataType | None:
    kind = kernel.parameter(key[0]).type if kernel.declares_parameters else None
    for field in key[1:]:
        kind = kind.target if isinstance(kind, datatypes.Pointer) else kind  # a uniform block
        if isinstance(kind, datatypes.Struct):
            kind = next((member.type for member in kind.members if member.name == field), None)
        else:
            kind = kind.element if isinstance(kind, datatypes.Array) else None
    return kind
