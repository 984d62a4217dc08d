"""The ways in which a field that is not a register appears in the text."""

from collections.abc import Callable, Mapping
from functools import partial

from wavedbg.isa import controls

Names = Mapping[str, Mapping[int, str]]
Style = Callable[..., str]  # takes the value of each of its fields; "" leaves the field out

_SCOPES = ("", "scope:SCOPE_SE", "scope:SCOPE_DEV", "scope:SCOPE_SYS")
_DEVICE_SCOPE, _SYSTEM_SCOPE = 2, 3
_LOAD_HINTS = ("", "NT", "HT", "LU", "NT_RT", "RT_NT", "NT_HT")
_STORE_HINTS = ("", "NT", "HT", "WB", "NT_RT", "RT_NT", "NT_HT", "NT_WB")
_ATOMIC_HINTS = ("", "RETURN", "NT", "NT_RETURN", *["CASCADE_RT"] * 2, *["CASCADE_NT"] * 2)
_DEFAULT_FORMAT = 1


def _access_hint(access: str, hints: tuple[str, ...], hint: int, scope: int) -> str:
    if hint >= len(hints):
        return f"th:{hint:#x}"
    name = "BYPASS" if (hint, scope) == (3, _SYSTEM_SCOPE) else hints[hint]
    return name and f"th:TH_{access}_{name}"


def _atomic_hint(hint: int, scope: int) -> str:
    name = _ATOMIC_HINTS[hint]
    if name.startswith("CASCADE") and scope < _DEVICE_SCOPE:
        name = hex(hint)
    return name and f"th:TH_ATOMIC_{name}"


def _buffer_format(names: Mapping[int, str], value: int) -> str:
    if value == _DEFAULT_FORMAT:
        return ""
    return f"format:[{names[value]}]" if value in names else f"format:{value}"


def styles(label: str, names: Names) -> Mapping[str, Style]:
    """Every style, for a field that is called `label` on a target with these names."""
    return {
        "decimal": str,
        "decimal?": lambda value: str(value) if value else "",
        "hex": hex,
        "hex_or_null": lambda value: hex(value) if value else "null",
        "small_decimal": lambda value: str(value) if value <= 64 else hex(value),
        "flag": lambda value: label if value else "",
        "named": lambda value: f"{label}:{value}",
        "named?": lambda value: f"{label}:{value}" if value else "",
        "named_hex": lambda value: f"{label}:{value:#x}",
        "named_hex?": lambda value: f"{label}:{value:#x}" if value else "",
        "omod": ("", "mul:2", "mul:4", "div:2").__getitem__,
        "dpp16": controls.dpp16,
        "dpp8": controls.dpp8,
        "waitcnt": controls.waitcnt,
        "depctr": controls.depctr,
        "delay": partial(controls.delay, names["instid"], names["instskip"]),
        "hwreg": partial(controls.hardware_register, names["hwreg"]),
        "message": partial(controls.message, names["message"]),
        "version": partial(controls.version, names["version"]),
        "swizzle": lambda value: f"offset:{controls.swizzle(value)}" if value else "",
        "load_hint": partial(_access_hint, "LOAD", _LOAD_HINTS),
        "store_hint": partial(_access_hint, "STORE", _STORE_HINTS),
        "atomic_hint": _atomic_hint,
        "scope": _SCOPES.__getitem__,
        "format": partial(_buffer_format, names["format"]),
        "dim": lambda value: f"dim:{names['dim'][value]}",
        "target": lambda value: names["target"].get(value, f"invalid_target_{value}"),
        "attribute": lambda attribute, channel: f"attr{attribute}.{'xyzw'[channel]}",
    }
