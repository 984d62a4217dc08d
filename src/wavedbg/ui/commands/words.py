"""`wavedbg decode-isa` and `wavedbg run-isa`"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import click

from wavedbg.api import disassemble
from wavedbg.api.words import objection, run_words
from wavedbg.errors import InputError
from wavedbg.text import format_count, format_mask, format_table
from wavedbg.ui import output
from wavedbg.ui.options import words_options
from wavedbg.ui.output import Status


@click.command("decode-isa")
@words_options
@click.argument("words", nargs=-1, required=True, metavar="WORD...")
def decode_isa(arch: str, wave_size: int, as_json: bool, words: tuple[str, ...]) -> Status:
    """Decode 32-bit instruction words."""
    numbers = _parse_words(words)
    code = b"".join(number.to_bytes(4, "little") for number in numbers)
    records: list[dict[str, Any]] = [
        {
            "offset": line.offset,
            "size": line.size,
            "words": numbers[line.offset // 4 : (line.offset + line.size) // 4],
            "text": line.text,
            "error": objection(line),
        }
        for line in disassemble(code, arch, wave_size)
    ]
    if as_json:
        output.emit_json({"arch": arch, "wave_size": wave_size, "instructions": records})
    else:
        rows = [
            (f"{r['offset']:#06x}:", " ".join(f"{word:08x}" for word in r["words"]), r["text"])
            for r in records
        ]
        output.emit(format_table(rows))
    errors = [record["error"] for record in records if record["error"]]
    for error in errors:
        output.complain(error)
    return Status.FAULT if errors else Status.FINE


@click.command("run-isa")
@words_options
@click.option("--subset", metavar="S", help="Allow only a named subset of the instructions.")
@click.option("--words", required=True, metavar="W,W,...", help="The program, from address 0.")
def run_isa(arch: str, wave_size: int, as_json: bool, subset: str | None, words: str) -> Status:
    """Run instruction words on one wave, and show its registers."""
    state = run_words(_parse_words([words]), arch, wave_size, subset)
    if as_json:
        output.emit_json(state)
    else:
        output.emit("\n".join(_state_lines(state)))
    if state["error"]:
        output.complain(state["error"])
    return Status.FAULT if state["error"] else Status.FINE


def _state_lines(state: dict[str, Any]) -> Iterator[str]:
    wave_size = state["wave_size"]
    yield f"{state['arch']}, wave{wave_size}, subset {state['subset']}"
    ending = "Halted" if state["halted"] else "Stopped"
    yield f"{ending} after {format_count(state['retired'], 'instruction')}."
    yield f"pc = {state['pc']:#x}"
    yield from (f"{name} = {format_mask(state[name], wave_size)}" for name in ("exec", "vcc"))
    yield from (f"{name} = {state[name]}" for name in ("scc", "m0"))
    for index, value in enumerate(state["sgpr"]):
        if value:
            yield f"s{index} = {value} ({value:#010x})"
    for index, lanes in enumerate(state["vgpr"]):
        if len(set(lanes)) > 1:
            yield f"v{index} = {{{', '.join(map(hex, lanes))}}}"
        elif lanes[0]:
            yield f"v{index} = {lanes[0]} ({lanes[0]:#010x}) in every lane"
    yield "Every other register is 0."


def _parse_words(texts: Iterable[str]) -> list[int]:
    words = [_parse_word(word) for text in texts for word in text.replace(",", " ").split()]
    if not words:
        raise InputError("no words were given")
    return words


def _parse_word(text: str) -> int:
    """Eight digits are hexadecimal even without 0x, as listings print them."""
    if re.fullmatch(r"0[xX]0*[0-9a-fA-F]{1,8}|[0-9a-fA-F]{8}", text):
        return int(text, 16)
    if re.fullmatch(r"[0-9]{1,10}", text) and int(text) < 2**32:
        return int(text)
    raise InputError(f"'{text}' is not a 32-bit word, such as 0xbfb00000")
