"""Handing the `program` room the driver that compiles a shader."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from wavedbg import program
from wavedbg.api.arguments import Layers
from wavedbg.api.values import parse_value
from wavedbg.errors import InputError


def load(path: Path, options: program.Options) -> program.Program:
    from wavedbg.program.shaders.building import ShaderProgram
    from wavedbg.radv.compiler import Radv

    return ShaderProgram(path, options, Radv(os.environ))


def constants(given: Mapping[Any, object] | Iterable[str]) -> tuple[tuple[str, object], ...]:
    """Specialisation constants, from a mapping or from words of the form ID=V."""
    if isinstance(given, Mapping):
        pairs = [(str(key), value) for key, value in given.items()]
    elif not isinstance(given, Iterable):
        raise InputError(f"specialisation constants are given as {{ID: V}}, not as {given!r}")
    else:
        pairs = list(map(_split, [given] if isinstance(given, str) else given))
    return tuple(
        (key, parse_value(value, key, None, Path()) if isinstance(value, str) else value)
        for key, value in pairs
    )


def constants_among(layers: Layers, loaded: program.Program) -> dict[str, object]:
    """The arguments that name specialisation constants."""
    named = {each.name: each.value for layer in layers for each in layer if each.name}
    return {name: value for name, value in named.items() if loaded.is_constant(name)}


def _split(text: str) -> tuple[str, object]:
    key, _, value = str(text).partition("=")
    if not key or not value:
        raise InputError(f"a specialisation constant is given as ID=V or NAME=V, not '{text}'")
    return key, value
