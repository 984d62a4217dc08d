"""Small pieces of text that the debugger and the front ends share."""

import itertools
from collections.abc import Sequence


def format_ranges(noun: str, numbers: Sequence[int], most: int | None = None) -> str:
    """Such as `lane 3` or `lanes 0-7, 16`, from numbers in rising order."""
    ranges = []
    for _, pairs in itertools.groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0]):
        first, *rest = (number for _, number in pairs)
        ranges.append(f"{first}-{rest[-1]}" if rest else str(first))
    if most is not None and len(ranges) > most:
        ranges[most:] = [f"... ({len(numbers)} in all)"]
    return f"{noun}{'' if len(numbers) == 1 else 's'} {', '.join(ranges)}"


def format_count(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def format_dimensions(values: Sequence[int]) -> str:
    return "(" + ",".join(map(str, values)) + ")"


def format_mask(mask: int, wave_size: int) -> str:
    return f"0x{mask:0{wave_size // 4}x}"


def format_table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def unquoted(text: str) -> str:
    """Without the one pair of quotes that may be round it. Nothing within them is special."""
    is_quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "'\""
    return text[1:-1] if is_quoted else text


def printable(text: str) -> str:
    """Text that cannot drive a terminal: control codes but for newline and tab are escaped."""
    if text.replace("\n", "").isprintable():
        return text
    return "".join(
        char if char.isprintable() or char in "\n\t" else ascii(char)[1:-1]
        for char in text.replace("\r\n", "\n")
    )
