"""Commands that show source and instructions."""

import re

from wavedbg.debugger.code.image import Image
from wavedbg.debugger.code.listing import Listed, interleaved, place_name, with_lines
from wavedbg.debugger.commands.command import Command, Repeat, Takes
from wavedbg.debugger.commands.context import Context, Page, number, split_modifiers
from wavedbg.debugger.debugger import Debugger
from wavedbg.debugger.names.places import labeller
from wavedbg.errors import InputError
from wavedbg.program import Symbol
from wavedbg.target import Space
from wavedbg.text import format_count, format_table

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
    if text == ".":
        return _around(*_here(debugger))
    if text.startswith(","):
        end = number(text[1:].strip(), "a line number")
        return Page(last.file if last else _here(debugger)[0], max(1, end - _PAGE + 1), end)
    if last and text in ("", "+"):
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
    return _around(*_here(debugger, "" if text == "+" else text))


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


def info_line(context: Context, text: str) -> str:
    debugger = context.debugger
    file, line = _here(debugger, text)
    located = debugger.locate(f"{file}:{line}")
    labels = (debugger.image.label(Space.GLOBAL, address) for address in located.addresses)
    return f"The line in {located.site} starts at {', '.join(labels)}."


def info_source(context: Context, _: str) -> str:
    file, _line = _here(context.debugger)
    length = format_count(len(context.debugger.source(file)), "line")
    return f"The current source file is {file}, with {length}."


def info_functions(context: Context, text: str) -> str:
    image = context.debugger.image
    named = (each for each in image.launch.kernel.functions() if text in each.name)
    rows = [(hex(image.base + each.address), each.name, _home(image, each)) for each in named]
    return format_table(rows) if rows else f"No function has '{text}' in its name."


def _home(image: Image, function: Symbol) -> str:
    place = image.code.debug.declaration(function.address)
    return place_name(place.file, place.line) if place else ""


def info_symbol(context: Context, text: str) -> str:
    return labeller(context.scope)(*context.debugger.address_of(text))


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


COMMANDS = (
    Command(
        "list",
        "l",
        "[LOCATION | FIRST,LAST | - | .]",
        list_,
        "Show source lines.",
        "Without an argument it starts around the current line, and then goes on. `-` goes\n"
        "back, and `.` returns to the current line.",
        repeat=Repeat.ONWARD,
        takes=Takes.LOCATION,
    ),
    Command(
        "disassemble",
        "disas",
        "[/sr] [FUNCTION | ADDRESS | START,END]",
        disassemble,
        "Show a function's instructions, by default the current one's.",
        "END may be `+LENGTH`. `/s` adds source lines, and `/r` the raw words.",
        takes=Takes.LOCATION,
    ),
    Command(
        "info line",
        "i li",
        "[LOCATION]",
        info_line,
        "Show the addresses at which a line starts.",
        takes=Takes.LOCATION,
    ),
    Command("info source", "i so", "", info_source, "Show the current source file's path."),
    Command(
        "info functions",
        "i fu",
        "[TEXT]",
        info_functions,
        "List the functions that the kernel can call, apart from those that are only inlined.",
    ),
    Command(
        "info symbol",
        "i sy",
        "ADDRESS",
        info_symbol,
        "Name the function, argument or variable that holds an address.",
        takes=Takes.EXPRESSION,
    ),
)
