"""Types as C writes them: read from a cast, and shown by `whatis` and `ptype`."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from wavedbg.debugger.expressions.syntax import TypeName
from wavedbg.errors import InputError
from wavedbg.program import datatypes
from wavedbg.program.datatypes import (
    AddressSpace,
    Array,
    DataType,
    Encoding,
    Number,
    Pointer,
    Struct,
)

SPACES = {
    **dict.fromkeys(
        ("global", "__global", "constant", "__constant", "generic"), AddressSpace.GENERIC
    ),
    **dict.fromkeys(("local", "__local", "__shared__"), AddressSpace.LOCAL),
    **dict.fromkeys(("private", "__private", "private_lane"), AddressSpace.PRIVATE),
}

_QUALIFIERS = {"const", "volatile", "struct", "class", "union", "enum", *SPACES}
_SIGNS = ("signed", "unsigned")
_PLAIN = {
    Encoding.SIGNED: datatypes.SIGNED,
    Encoding.UNSIGNED: datatypes.UNSIGNED,
    Encoding.FLOAT: datatypes.FLOATS,
    Encoding.BFLOAT: {2: datatypes.BFLOAT16},
    Encoding.BOOL: {1: datatypes.BOOL},
}

Lookup = Callable[[str], DataType | None]


def is_builtin_word(word: str) -> bool:
    return word in _QUALIFIERS or word in (*_SIGNS, "void") or bool(datatypes.builtin(word))


def resolve(name: TypeName, declared: Lookup) -> DataType:
    space = next((SPACES[word] for word in name.words if word in SPACES), AddressSpace.GENERIC)
    kind = _specified([word for word in name.words if word not in _QUALIFIERS], declared)
    for count in name.derivations:
        if count is None:
            kind, space = datatypes.pointer_to(kind, space), AddressSpace.GENERIC
        else:
            kind = datatypes.array_of(kind, count)
    return kind


def _specified(words: Sequence[str], declared: Lookup) -> DataType:
    signs = [word for word in words if word in _SIGNS]
    rest = " ".join(word for word in words if word not in signs)
    if rest in ("short int", "long int", "long long", "long long int"):
        rest = rest.split()[0]
    if words == ["void"]:
        return datatypes.VOID
    if not signs and (found := declared(rest) or datatypes.builtin(rest)):
        return found
    base = datatypes.builtin(rest or "int")
    if base and base in datatypes.SIGNED.values() and len(signs) == 1:
        return datatypes.UNSIGNED[base.size] if signs == ["unsigned"] else base
    raise InputError(f"'{' '.join(words)}' is not a type")


def plain(number: Number) -> Number:
    """What lies under a typedef or an enumeration."""
    return _PLAIN[number.encoding].get(number.size, number)


def spell(kind: DataType, declarator: str = "") -> str:
    """Such as `local float (*)[8]`, or `float tile[4][8]` given the declarator `tile`."""
    match kind:
        case Pointer() if kind.name.endswith(("*", "&")):
            inner = ("&" if kind.is_reference else "*") + declarator
            space = "" if kind.space is AddressSpace.GENERIC else f"{kind.space} "
            return space + spell(kind.target, f"({inner})" if _has_brackets(kind.target) else inner)
        case Array() if _has_brackets(kind):
            return spell(kind.element, f"{declarator}[{kind.count}]")
    return f"{kind.name or f'<{kind.size} bytes>'} {declarator}".rstrip()


def definition(kind: DataType) -> str:
    """With typedefs seen through, and the members or enumerators of what is at the bottom."""
    return spell(_opened(kind))


def _opened(kind: DataType) -> DataType:
    match kind:
        case Pointer():
            opened = datatypes.pointer_to(_opened(kind.target), kind.space)
            return replace(opened, is_reference=kind.is_reference)
        case Array(is_vector=True):
            return datatypes.vector_of(_opened(kind.element), kind.count)
        case Array():
            return replace(kind, name="[]", element=_opened(kind.element))
        case Struct():
            lines = [
                f"    {spell(member.type, member.name)}"
                + (f" : {len(member.bits)};" if member.bits else ";")
                for member in kind.members
            ]
            return replace(kind, name="\n".join((f"{kind.heading} {{", *lines, "}")))
        case Number() if kind.enumerators:
            listed = ", ".join(f"{name} = {value}" for name, value in kind.enumerators.items())
            return replace(kind, name=f"enum {kind.name} : {plain(kind).name} {{{listed}}}")
        case Number():
            return plain(kind)
    return kind


def _has_brackets(kind: DataType) -> bool:
    return isinstance(kind, Array) and kind.name.endswith("]")
