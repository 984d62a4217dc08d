"""Learn how many data and address registers an image instruction takes."""

import re
from collections.abc import Iterable

from wavedbg.isa.images import DATA_CASES
from wavedbg.isa.operands import VGPR_COUNT

from .inquiry import Inquiry
from .subject import Subject

_DIGITS = "-123456789abcdefg"
_DIMENSIONS = range(8)


def learn_image(subject: Subject) -> Inquiry[str]:
    """The token for the first two operands, as `wavedbg.isa.images` reads it."""
    grid = {
        (case, dim): subject.put(subject.base, _settings(*case) | {"dim": dim})
        for case in DATA_CASES
        for dim in _DIMENSIONS
    }
    # With no room for the data, LLVM prints the operands that it decoded at first.
    cramped = [
        subject.put(subject.base, _settings(4, 0, tfe) | {"vdata": VGPR_COUNT - 1})
        for tfe in (1, 0)
    ]
    yield from subject.observe([*grid.values(), *cramped])
    spare = next(counts for bits in cramped if (counts := _register_counts(subject, bits)))
    data, address = dict.fromkeys(DATA_CASES, 0), dict.fromkeys(_DIMENSIONS, 0)
    for (case, dim), bits in grid.items():
        counts = _register_counts(subject, bits)
        if counts and counts != spare:
            data[case], address[dim] = counts[0], sum(counts[1:])
    role = "data" if re.search("store|atomic", subject.mnemonic) else "dst"
    parts = (role, _digits(data.values()), _digits(address.values()), str(spare[0]))
    return f"image({';'.join(parts)};{'+'.join(map(str, spare[1:]))})"


def _settings(channels: int, d16: int, tfe: int) -> dict[str, int]:
    return {"dmask": (1 << channels) - 1, "d16": d16, "tfe": tfe}


def _register_counts(subject: Subject, bits: int) -> list[int]:
    spans = re.findall(r"v\[?(\d+):?(\d*)", " ".join(subject.words(bits)[:2]))
    return [int(last or first) - int(first) + 1 for first, last in spans]


def _digits(counts: Iterable[int]) -> str:
    return "".join(_DIGITS[count] for count in counts)
