"""Loads, stores and atomics. The target says where they went, so no address is worked out."""

import re
from dataclasses import replace

from wavedbg.debugger.origin import spelling
from wavedbg.debugger.origin.flow import (
    Cause,
    Cell,
    Datum,
    End,
    EndKind,
    InMemory,
    InRegister,
    Operation,
    Role,
    Visit,
)
from wavedbg.debugger.origin.numbers import Number, bit_field
from wavedbg.debugger.origin.past import Past, Write
from wavedbg.isa import signatures
from wavedbg.isa.signatures import stem, width
from wavedbg.target import Access, Space, Touch

_EXCHANGES = re.compile("swap|xchg|cmpstore")
_REARRANGES = re.compile("format|_tr_|_block")
_MOST_SHOWN = 3  # of the lanes that take part in an atomic


def explain_load(past: Past, write: Write, datum: Datum, cell: InRegister) -> Cause:
    visit, part, _ = write
    if _REARRANGES.search(part.name):
        return End(EndKind.UNKNOWN, f"{part.name} is not followed")
    if not (touches := past.touches(visit, cell.lane)):
        warning = "the access is outside its buffer descriptor, so it gives 0"
        return Operation(visit, cell.lane, "load", datum.number, "0", [], warning=warning)
    bit = 32 * (cell.register.number - part.operands["dst"].value) + cell.shift
    index, bit = divmod(bit - signatures.written_bits(part).start, 8 * len(touches[0].old))
    if index and "2addr" not in part.name and len(touches) == 1:
        return End(EndKind.CONSTANT, place=visit.place)  # the extension of a narrow load
    touch = touches[index % len(touches)]
    loaded = _before(visit, touch, bit, min(cell.width, 8 * len(touch.old) - bit))
    if touch.access is Access.ATOMIC and loaded.bits != datum.bits:
        warning = "lower lanes of the same instruction had changed it"
        return Operation(
            visit, cell.lane, "load", datum.number, "{0} ...", [loaded], warning=warning
        )
    assert isinstance(loaded.cell, InMemory)
    if not _is_users(past, loaded.cell):
        return loaded
    loaded = replace(loaded, number=datum.number)
    return Operation(visit, cell.lane, "load", datum.number, "{0}", [loaded], Role.LOADS)


def explain_store(past: Past, write: Write, datum: Datum, cell: InMemory) -> Cause | None:
    """None if it wrote only part of the cell."""
    visit, part, lanes = write
    if _REARRANGES.search(part.name) or "data" not in part.operands:
        return End(EndKind.UNKNOWN, f"{part.name} is not followed")
    touches = past.touches(visit, lanes[-1])
    for index, touch in reversed(list(enumerate(touches))):
        bit = 8 * (cell.address - touch.address) + cell.shift
        if not 0 <= bit <= 8 * len(touch.new) - cell.width:
            continue
        if touch.access is Access.ATOMIC:
            return _explain_atomic(write, datum, touch, bit)
        is_second = "data1" in part.operands and (index or len(touches) == 1)
        operand = part.operands["data1" if is_second else "data"]
        bit += 16 * ("d16_hi" in part.name) + 32 * index * ("data1" not in part.operands)
        stored = [visit.read(operand, f"u{cell.width}", lane, bit) for lane in reversed(lanes)]
        winner = next((each for each in stored if each.bits == datum.bits), stored[0])
        return _stored(write, datum, winner) if _is_users(past, cell) else winner
    return None


def _explain_atomic(write: Write, datum: Datum, touch: Touch, bit: int) -> Cause:
    visit, part, lanes = write
    cell, name = datum.cell, re.sub("atomic_|_rtn", "", stem(part))
    assert isinstance(cell, InMemory)
    if _EXCHANGES.search(name):
        offers = [visit.read(part.operands["data"], f"u{cell.width}", n, bit) for n in lanes]
        winner = next((offer for offer in offers if offer.bits == datum.bits), None)
        old = _before(visit, touch, bit, cell.width)
        return _stored(write, datum, winner) if winner and old.bits != datum.bits else old

    result = Number(signatures.result_type(part), 0)
    size, kind = result.width, (result if result.is_float else result.like(datum.number)).type
    bit -= bit % size
    parts = [_before(visit, touch, bit + at, min(size, 32)) for at in range(0, size, 32)]
    dwords: list[tuple[Cell, int]] = [(each.cell, each.bits) for each in parts if each.cell]
    offers = [visit.read(part.operands["data"], kind, lane, bit) for lane in lanes]
    if len(offers) > 1:
        offers = [replace(o, label=f"lane {n}") for o, n in zip(offers, lanes, strict=True)]
    result = Number(kind, bit_field(int.from_bytes(touch.new, "little"), bit, width(kind)))
    offers.sort(key=lambda offer: (offer.number != result, offer.number.is_finite))
    inputs = [Datum.of(visit.moment, kind, dwords, visit), *offers[:_MOST_SHOWN]]
    template = spelling.call(f"atomic_{name}", len(inputs))
    template = template.replace(")", ", ...)") if len(offers) > _MOST_SHOWN else template
    picked = [
        i for i, each in enumerate(inputs) if each.number == result and re.search("min|max", name)
    ]
    chosen = picked or list(range(1, len(inputs)))
    lane = offers[0].cell.lane if offers[0].cell else lanes[0]
    return Operation(visit, lane, name, result, template, inputs, Role.STORES, chosen, cell)


def _stored(write: Write, datum: Datum, data: Datum) -> Operation:
    assert isinstance(datum.cell, InMemory)
    lane = data.cell.lane if data.cell else None
    data = replace(data, number=datum.number)
    return Operation(
        write.visit, lane, "store", datum.number, "{0}", [data], Role.STORES, target=datum.cell
    )


def _before(visit: Visit, touch: Touch, bit: int, count: int) -> Datum:
    """Some of the bits that an access found."""
    cell = InMemory(
        touch.watch.space, touch.address + bit // 8, visit.wave, touch.lane or 0, bit % 8, count
    )
    bits = bit_field(int.from_bytes(touch.old, "little"), bit, count)
    return Datum(visit.moment, cell, bits, Number(f"u{count}", bits), visit)


def _is_users(past: Past, cell: InMemory) -> bool:
    """Whether an access is part of the story. Spills and the launch's own records are not."""
    if cell.space is not Space.GLOBAL:
        return cell.space is Space.LDS
    extent = past.image.extent_at(cell.address)
    return extent is not None and extent.kind != "segment"
