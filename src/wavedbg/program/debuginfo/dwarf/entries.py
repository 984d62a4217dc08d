"""Opening DWARF, and the attributes of its entries."""

import io
from collections.abc import Iterable, Iterator
from typing import Any

from elftools.dwarf.dwarfinfo import DebugSectionDescriptor, DwarfConfig, DWARFInfo

from wavedbg.program.containers.elf import Elf

# pyelftools builds its objects as it parses, so they have no useful static types.
Die = Any
Unit = Any

_SECTIONS = (
    *("info", "abbrev", "types", "line", "addr", "str", "line_str", "str_offsets"),
    *("ranges", "rnglists", "loc", "loclists", "aranges", "frame", "pubtypes", "pubnames", "sup"),
)
_MOST_ORIGINS = 8


def open_dwarf(file: Elf) -> Any:
    sections = {f"debug_{name}_sec": _section(file, f".debug_{name}") for name in _SECTIONS}
    config = DwarfConfig(little_endian=True, machine_arch="AMDGPU", default_address_size=8)
    return DWARFInfo(config, eh_frame_sec=None, gnu_debugaltlink_sec=None, **sections)


def value(die: Die, name: str, default: Any = None) -> Any:
    attribute = die.attributes.get(f"DW_AT_{name}")
    return default if attribute is None else attribute.value


def origins(die: Die) -> Iterator[Die]:
    """An entry, then the more abstract ones that complete it."""
    for _ in range(_MOST_ORIGINS):
        yield die
        links = die.attributes.keys() & {"DW_AT_abstract_origin", "DW_AT_specification"}
        if not links:
            return
        die = die.get_DIE_from_attribute(min(links))


def inherited(die: Die, name: str, default: Any = None) -> Any:
    found = (value(origin, name) for origin in origins(die))
    return next((item for item in found if item is not None), default)


def text(raw: bytes) -> str:
    return raw.decode(errors="replace")


def symbol_of(die: Die) -> str:
    return text(inherited(die, "linkage_name") or inherited(die, "name", b""))


def is_optimised(function: Die) -> bool:
    """Clang describes the calls of a function only when it optimises."""
    return bool(value(function, "call_all_calls") or value(function, "GNU_all_call_sites"))


def address_ranges(die: Die) -> list[range]:
    if (offset := value(die, "ranges")) is not None:
        listed = die.cu.dwarfinfo.range_lists().get_range_list_at_offset(offset, die.cu)
        return [span for span, _ in spans(die.cu, listed) if span]
    low, high = value(die, "low_pc"), value(die, "high_pc")
    if not low or high is None:  # the linker points discarded functions at 0
        return []
    is_address = die.attributes["DW_AT_high_pc"].form.startswith("DW_FORM_addr")
    return [range(low, high if is_address else low + high)]


def spans(unit: Unit, listed: Iterable[Any]) -> Iterator[tuple[range, Any]]:
    """The items of a list of ranges or locations, each with its addresses."""
    base = value(unit.get_top_DIE(), "low_pc", 0)
    for item in listed:
        if hasattr(item, "base_address"):
            base = item.base_address
        else:
            origin = 0 if item.is_absolute else base
            yield range(origin + item.begin_offset, origin + item.end_offset), item


def _section(file: Elf, name: str) -> Any:
    section = file.section(name)
    if section is None:
        return None
    data = bytes(file.contents(section))
    return DebugSectionDescriptor(io.BytesIO(data), name, section.offset, len(data), 0)
