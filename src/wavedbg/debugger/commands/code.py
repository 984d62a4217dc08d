"""Commands that show source and instructions."""

import re

from wavedbg.debugger.commands.context import Context, Page, number, split_modifiers
from wavedbg.debugger.debugger import Debugger
from wavedbg.debugger.image import Image
from wavedbg.debugger.listing import Listed, interleaved, with_lines
from wavedbg.errors import InputError
from wavedbg.program import Symbol
from wavedbg.target import Space
from wavedbg.text import format_count

_PAGE = 10
_LINES = re.compile(r"(?:(.+):)?([0-9]{1,9})(?:\s*,\s*(\S*))?")


def list_(context: Context, text: str) -> str:
    debugger = context.debugger
    page = _page(context, text)
    lines = debugger.source(page.file)
    if page.first > len(lines):
        raise InputError(f"the file has only {format_count(len(lines), 'line')}")
    context.listed = page
    site = None if debugger.wave is None else debugger.frame.site
    current = site.line if site and site.file == page.file else None
    return "\n".join(
        f"{line:<5}{'=>' if line == current else '':<3}{lines[line - 1]}".rstrip()
        for line in range(page.first, min(page.last, len(lines)) + 1)
    )


def _page(context: Context, text: str) -> Page:
    debugger, last = context.debugger, context.listed
    if last and not text:
        return Page(last.file, last.last + 1, last.last + _PAGE)
    if text == "-":
        last = last or _page(context, "")
        if last.first == 1:
            raise InputError("that was the start of the file")
        return Page(last.file, max(1, last.first - _PAGE), last.first - 1)
    if lines := _LINES.fullmatch(text):
        debug = debugger.image.code.debug
        file = debug.find_file(lines[1]) if lines[1] else last.file if last else _here(debugger)[0]
        if lines[3] is None:
            return _around(file, int(lines[2]))
        first = max(1, int(lines[2]))
        end = number(lines[3], "a line number") if lines[3] else first + _PAGE - 1
        if end < first:
            raise InputError(f"line {end} comes before line {first}")
        return Page(file, first, end)
    return _around(*_here(debugger, text))


def _here(debugger: Debugger, location: str = "") -> tuple[str, int]:
    if location:
        site = debugger.locate(location)[0]
    elif debugger.wave is not None and debugger.frame.site.file:
        site = debugger.frame.site
    else:
        site = debugger.image.site(debugger.image.launch.dispatch.entry)
    if site.file is None or site.line is None:
        raise InputError("the code has no line information; try 'disassemble'")
    return site.file, site.line


def _around(file: str, line: int) -> Page:
    first = max(1, line - _PAGE // 2)
    return Page(file, first, first + _PAGE - 1)


def disassemble(context: Context, text: str) -> str:
    debugger, image = context.debugger, context.debugger.image
    modifiers, what = split_modifiers(text)
    if set(modifiers) - set("rsm"):
        raise InputError("disassemble takes /s for source and /r for raw words")
    pc, with_source = debugger.pc, bool(set(modifiers) & set("sm"))
    listed = [item for span in _spans(debugger, what) for item in debugger.disassemble(*span)]
    lines = [instruction_line(image, item, pc, raw="r" in modifiers) for item in listed]
    if with_source:
        locations = (location for _, location in with_lines(listed, image.code, image.base))
        lines = list(interleaved(zip(lines, locations, strict=True), image.code))
    return "\n".join(lines)


def _spans(debugger: Debugger, text: str) -> list[tuple[int, int]]:
    image = debugger.image
    functions: list[Symbol] = image.functions_named(text.strip("'\""))
    if not functions:
        first, comma, second = text.partition(",")
        here = image.launch.dispatch.entry if debugger.pc is None else debugger.pc
        given = debugger.address_of(first)[1] if text else here
        start = image.code_address(given)
        if comma:
            length = debugger.address_of(second)[1] - (0 if second.strip()[0] == "+" else given)
            if length <= 0:
                raise InputError("the end must come after the start")
            return [(start, start + length)]
        if (function := image.function_at(start)) is None:
            raise InputError(f"no function holds {start:#x}; give a range, as in $pc,+64")
        functions = [function]
    return [(image.base + each.address, image.base + each.end) for each in functions]


def instruction_line(image: Image, item: Listed, pc: int | None, *, raw: bool) -> str:
    marker = "=>" if item.address == pc else ""
    label = f"{image.label(Space.GLOBAL, item.address)}:"
    function = image.function_at(item.address)
    widest = image.label(Space.GLOBAL, image.base + function.end - 1) if function else label
    words = f"{item.words:<26}  " if raw else ""
    return f"{marker:<3}{label:<{len(widest) + 1}}  {words}{item.annotated}"
