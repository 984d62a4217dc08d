"""Taking values from a manifest that anyone may have written."""

from collections.abc import Iterator
from enum import StrEnum
from typing import TypeVar

from wavedbg.errors import InputError

_U64 = 2**64 - 1

_T = TypeVar("_T")
_E = TypeVar("_E", bound=StrEnum)


def damaged(cause: str) -> InputError:
    return InputError(f"the capture is damaged: {cause}")


class Fields:
    """A JSON object. Keys that nobody asks for are ignored, which leaves room for more."""

    def __init__(self, value: object, name: str) -> None:
        if not isinstance(value, dict):
            raise damaged(f"{name} is not an object")
        self.name = name
        self._values: dict[str, object] = value

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __contains__(self, key: str) -> bool:
        return self._values.get(key) is not None

    def text(self, key: str) -> str:
        return self._typed(key, str)

    def flag(self, key: str) -> bool:
        return self._typed(key, bool)

    def number(self, key: str, most: int = _U64, least: int = 0) -> int:
        if not least <= (value := self._typed(key, int)) <= most:
            raise self.wrong(key)
        return value

    def numbers(self, key: str, longest: int, most: int = _U64, least: int = 0) -> tuple[int, ...]:
        values = self._typed(key, list)
        if len(values) > longest or not all(type(v) is int and least <= v <= most for v in values):
            raise self.wrong(key)
        return tuple(values)

    def choice(self, key: str, among: type[_E]) -> _E:
        try:
            return among(self.text(key))
        except ValueError:
            raise self.wrong(key) from None

    def object(self, key: str) -> "Fields":
        return Fields(self._values.get(key), self._path(key))

    def objects(self, key: str) -> list["Fields"]:
        items = enumerate(self._typed(key, list))
        return [Fields(item, f"{self._path(key)}[{index}]") for index, item in items]

    def wrong(self, key: str) -> InputError:
        return damaged(f"{self._path(key)} is missing or out of range")

    def _typed(self, key: str, kind: type[_T]) -> _T:
        if type(value := self._values.get(key)) is not kind:
            raise self.wrong(key)
        return value

    def _path(self, key: str) -> str:
        return key if self.name == "the manifest" else f"{self.name}.{key}"
