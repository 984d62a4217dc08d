"""C's printf formats, with OpenCL's vectors, applied to arguments that are still raw bytes."""

import math
import re
import struct
from collections.abc import Callable
from dataclasses import dataclass, replace

FIELD_LIMIT = 4096  # the largest width or precision

_SPECIFIER = re.compile(
    rb"%(?P<flags>[-+ #0]*)(?P<width>\*|\d{1,9})?(?:\.(?P<precision>\*|\d{0,9}))?"
    rb"(?:v(?P<count>2|3|4|8|16))?(?P<length>hh|hl|ll|[hljztL])?(?P<kind>[diouxXfFeEgGaAcspn%])"
)
_INTEGER_SIZES = {b"hh": 1, b"h": 2, b"hl": 4, None: 4}
_FLOAT_LAYOUTS = {2: "<e", 4: "<f", 8: "<d"}

# Gives the next argument, told whether it is a string, or None when there is no more.
NextArgument = Callable[[bool], bytes | None]


class _Unprintable(Exception):
    """The specifier lacks an argument that fits it, and so is shown as it was written."""


@dataclass(frozen=True)
class _Field:
    flags: str
    width: int
    precision: int | None
    kind: str

    def sign(self, negative: bool) -> str:
        return "-" if negative else "+" if "+" in self.flags else " " if " " in self.flags else ""

    def pad(self, text: bytes) -> bytes:
        return text.ljust(self.width) if "-" in self.flags else text.rjust(self.width)

    def number(self, prefix: str, digits: str, zero_fill: bool) -> bytes:
        if zero_fill and "0" in self.flags and "-" not in self.flags:
            digits = digits.rjust(self.width - len(prefix), "0")
        text = prefix + digits
        return self.pad((text.upper() if self.kind.isupper() else text).encode())


def conversions(template: bytes) -> list[str]:
    """For each argument that a format takes, its letter; `v` for a vector."""
    letters = []
    for specifier in _SPECIFIER.finditer(template):
        if specifier["kind"] != b"%":
            letters += ["d"] * specifier[0].count(b"*")
            letters.append("v" if specifier["count"] else specifier["kind"].decode())
    return letters


def render(template: bytes, next_argument: NextArgument) -> bytes:
    def take(is_string: bool = False) -> bytes:
        if (argument := next_argument(is_string)) is None:
            raise _Unprintable
        return argument

    def expand(specifier: re.Match[bytes]) -> bytes:
        if specifier["kind"] == b"%":
            return b"%"
        try:
            field = _field(specifier, take)
            return _convert(field, specifier, take(field.kind == "s"))
        except _Unprintable:
            return specifier[0]

    return _SPECIFIER.sub(expand, template)


def _field(specifier: re.Match[bytes], take: Callable[[], bytes]) -> _Field:
    def amount(text: bytes) -> int:
        return int.from_bytes(take()[:4], "little", signed=True) if text == b"*" else int(text or 0)

    width = amount(specifier["width"])
    precision = -1 if specifier["precision"] is None else amount(specifier["precision"])
    flags = specifier["flags"].decode() + "-" * (width < 0)
    return _Field(
        flags, abs(width), None if precision < 0 else precision, specifier["kind"].decode()
    )


def _convert(field: _Field, specifier: re.Match[bytes], argument: bytes) -> bytes:
    if field.kind == "s" and field.width <= FIELD_LIMIT:
        return field.pad(argument.partition(b"\0")[0][: field.precision])
    if field.kind == "n" or max(field.width, field.precision or 0) > FIELD_LIMIT:
        raise _Unprintable
    if field.kind == "c":
        return field.pad(argument[:1])
    if field.kind == "p":
        return field.pad(b"%#x" % int.from_bytes(argument, "little"))
    size = _INTEGER_SIZES.get(specifier["length"], 8)
    elements = [argument]
    if specifier["count"]:
        elements = [argument[at * size :][:size] for at in range(int(specifier["count"]))]
    if field.kind in "diouxX":
        return b",".join(_integer(field, element[:size]) for element in elements)
    return b",".join(_float(field, element) for element in elements)


def _integer(field: _Field, data: bytes) -> bytes:
    if not data:
        raise _Unprintable
    signed = field.kind in "di"
    value = int.from_bytes(data, "little", signed=signed)
    base = field.kind if field.kind in "oxX" else "d"
    digits = format(abs(value), base) if value or field.precision != 0 else ""
    digits = digits.rjust(field.precision or 0, "0")
    prefix = field.sign(value < 0) if signed else ""
    if "#" in field.flags and base == "o" and not digits.startswith("0"):
        digits = "0" + digits
    elif "#" in field.flags and base in "xX" and value:
        prefix = "0x"
    return field.number(prefix, digits, zero_fill=field.precision is None)


def _float(field: _Field, data: bytes) -> bytes:
    if len(data) not in _FLOAT_LAYOUTS:
        raise _Unprintable
    (value,) = struct.unpack(_FLOAT_LAYOUTS[len(data)], data)
    sign = field.sign(data[-1] >= 0x80)
    if not math.isfinite(value):
        return field.number(sign, str(abs(value)), zero_fill=False)
    if field.kind in "aA":
        return field.number(sign + "0x", _hexadecimal(field, abs(value)), zero_fill=True)
    if field.precision is None:
        field = replace(field, precision=6)
    style = f"{'#' * ('#' in field.flags)}.{field.precision}{field.kind}"
    return field.number(sign, format(abs(value), style), zero_fill=True)


def _hexadecimal(field: _Field, value: float) -> str:
    mantissa, _, exponent = value.hex().removeprefix("0x").partition("p")
    whole, _, fraction = mantissa.partition(".")
    if field.precision is None:
        fraction = fraction.rstrip("0")
    else:
        rounded = round(math.ldexp(float.fromhex(mantissa), 4 * min(field.precision, 13)))
        digits = f"{rounded:0{min(field.precision, 13) + 1}x}"
        whole, fraction = digits[0], digits[1:].ljust(field.precision, "0")
    point = "." if fraction or "#" in field.flags else ""
    return f"{whole}{point}{fraction}p{exponent}"
