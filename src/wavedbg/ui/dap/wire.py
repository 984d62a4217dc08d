"""Messages as bytes, and their fields as the types that the protocol promises."""

import json
import os
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

from wavedbg.errors import InputError

MAX_MESSAGE = 16 << 20

Json = dict[str, Any]

_T = TypeVar("_T", str, int, bool)
_NAMES = {str: "a string", int: "an integer", bool: "true or false", dict: "an object"}
_LENGTH = re.compile(rb"content-length: *([0-9]{1,18}) *\r\n", re.IGNORECASE)
_MAX_HEADER = 4096


class Fields:
    """An object that the editor sent. A null counts as left out."""

    def __init__(self, given: object, name: str = "arguments") -> None:
        if not isinstance(given, dict | None):
            raise InputError(f"{name} must be an object")
        self._given: Json = given or {}

    def __contains__(self, key: str) -> bool:
        return self._given.get(key) is not None

    def need(self, key: str, kind: type[_T]) -> _T:
        if key not in self:
            raise InputError(f"'{key}' is missing")
        if type(value := self._given[key]) is not kind:
            raise InputError(f"'{key}' must be {_NAMES[kind]}")
        return value

    def get(self, key: str, default: _T) -> _T:
        return self.need(key, type(default)) if key in self else default

    def count(self, key: str) -> int:
        if (number := self.get(key, 0)) < 0:
            raise InputError(f"'{key}' cannot be negative")
        return number

    def object(self, key: str) -> "Fields":
        return Fields(self._given.get(key), f"'{key}'")

    def objects(self, key: str) -> list["Fields"]:
        return [Fields(item) for item in self._list(key, dict)]

    def strings(self, key: str) -> list[str]:
        return self._list(key, str)

    def _list(self, key: str, kind: type) -> list[Any]:
        items = self._given[key] if key in self else []
        if not isinstance(items, list) or not all(isinstance(item, kind) for item in items):
            raise InputError(f"'{key}' must be a list, each item of which is {_NAMES[kind]}")
        return items


Handlers = Mapping[str, Callable[[Fields], Json | None]]  # from a request to its response's body


def bodies(descriptor: int) -> Iterator[bytes | None]:
    """Until the input ends. None stands for bytes that were skipped to find the next header."""
    data = bytearray()

    def more() -> bool:
        try:
            chunk = os.read(descriptor, 1 << 16)
        except OSError:
            return False
        data.extend(chunk)
        return bool(chunk)

    while True:
        while (end := data.find(b"\r\n\r\n")) < 0:
            del data[:-_MAX_HEADER]
            if not more():
                return
        length = _LENGTH.search(bytes(data[: end + 2]))
        del data[: end + 4]
        if length is None:
            yield None
            continue
        if (size := int(length[1])) > MAX_MESSAGE:
            raise InputError(f"a message of {size:,} bytes is over the limit of {MAX_MESSAGE:,}")
        while len(data) < size:
            if not more():
                return
        yield bytes(data[:size])
        del data[:size]


def decode(body: bytes | None) -> Fields:
    if body is None:
        raise InputError("its header has no Content-Length")
    try:
        return Fields(json.loads(body), "it")
    except (ValueError, RecursionError):
        raise InputError("it is not JSON") from None


def encode(message: Json) -> bytes:
    body = json.dumps(message, separators=(",", ":")).encode()
    return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)
