"""The TOML file that holds FILE and LAUNCH."""

import difflib
import json
import re
import unicodedata
from collections.abc import Callable
from pathlib import Path
from typing import Any

from wavedbg.api.arguments import Argument
from wavedbg.api.request import Request
from wavedbg.errors import InputError
from wavedbg.program import files, limits

VERSION = 1
_MAX_SIZE = 4 * limits.MIB


def _is_text(value: object) -> bool:
    return isinstance(value, str)


def _is_integer(value: object) -> bool:
    return type(value) is int


def _is_texts(value: object) -> bool:
    return isinstance(value, list) and all(map(_is_text, value))


def _is_shape(value: object) -> bool:
    return all(map(_is_integer, value if isinstance(value, list) else [value]))


_KEYS: dict[str, tuple[Callable[[object], bool], str]] = {
    **dict.fromkeys(("file", "kernel", "arch", "device"), (_is_text, "a string")),
    **dict.fromkeys(("version", "wave_size", "lds"), (_is_integer, "an integer")),
    **dict.fromkeys(("groups", "group_size"), (_is_shape, "an integer or a list of integers")),
    **dict.fromkeys(("defines", "includes", "flags"), (_is_texts, "a list of strings")),
    "opt": (lambda value: _is_integer(value) or _is_text(value), "an integer or a string"),
    "spec": (lambda value: isinstance(value, dict), "a table"),
    "args": (lambda value: isinstance(value, dict | list), "a table or a list"),
}


def expand(request: Request) -> Request:
    """If the request's file is a launch file, what that says, overridden by the request."""
    if request.file.suffix.lower() != ".toml":
        return request
    text = files.read_text(request.file, _MAX_SIZE)
    with files.blaming(request.file):
        return _request(_checked(_parse(text)), request.file.parent).overridden_by(request)


def _parse(text: str) -> dict[str, Any]:
    import tomllib

    try:
        table = tomllib.loads(text)
        json.dumps(table, ensure_ascii=False, default=str).encode()  # comments may hold any bytes
    except UnicodeEncodeError as error:
        entry = error.object[: error.start].rpartition('"')[2]
        raise InputError(f"what follows '{entry}' is not UTF-8; save the file as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid TOML: {error}{_culprit(text, str(error))}") from None
    return table


def _culprit(text: str, complaint: str) -> str:
    """Text from a web page has no-break spaces and curly quotes, which look right."""
    if not (place := re.search(r"\(at line (\d+), column (\d+)\)$", complaint)):
        return ""
    char = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:1]
    name = "" if char.isascii() else unicodedata.name(char, "").lower() or "byte that is not UTF-8"
    return name and f", where there is a {name}"


def _checked(table: dict[str, Any]) -> dict[str, Any]:
    version = table.get("version", 1)  # a file that does not say is always of the first
    if _is_integer(version) and version != VERSION:
        advice = "; a newer wavedbg can open it" if version > VERSION else ""
        raise InputError(
            f"this wavedbg reads launch files of version {VERSION}, not {version}{advice}"
        )
    for key, value in table.items():
        if key not in _KEYS:
            near = difflib.get_close_matches(key, _KEYS, n=1)
            hint = f"did you mean '{near[0]}'?" if near else f"the keys are {', '.join(_KEYS)}"
            raise InputError(f"unknown key '{key}'; {hint}")
        fits, description = _KEYS[key]
        if not fits(value):
            raise InputError(f"{key} must be {description}")
    if "file" not in table:
        raise InputError("the key 'file' is missing")
    return table


def _request(table: dict[str, Any], folder: Path) -> Request:
    return Request(
        file=folder / table["file"],
        kernel=table.get("kernel"),
        arch=table.get("arch"),
        opt=table.get("opt"),
        wave_size=table.get("wave_size"),
        device=table.get("device"),
        lds=table.get("lds"),
        groups=_shape(table.get("groups")),
        group_size=_shape(table.get("group_size")),
        defines=tuple(table.get("defines", ())),
        includes=tuple(folder / include for include in table.get("includes", ())),
        flags=tuple(table.get("flags", ())),
        spec=tuple(f"{key}={str(value).lower()}" for key, value in table.get("spec", {}).items()),
        arguments=(_arguments(table.get("args", {}), folder),),
    )


def _shape(value: int | list[int] | None) -> tuple[int, ...] | None:
    if value is None:
        return None
    return (value,) if isinstance(value, int) else tuple(value)


def _arguments(args: dict[str, object] | list[object], folder: Path) -> tuple[Argument, ...]:
    if isinstance(args, dict):
        return tuple(Argument(name, value, folder) for name, value in args.items())
    return tuple(
        Argument.parse(item, folder) if isinstance(item, str) else Argument(None, item, folder)
        for item in args
    )
