"""From bytes to instructions and listings."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache

from wavedbg.errors import InputError
from wavedbg.isa.errors import BadOperand, DecodeError
from wavedbg.isa.formats import DUAL_X, DUAL_Y, FORMATS, Format
from wavedbg.isa.forms import DualForm, Form
from wavedbg.isa.instruction import Arch, Instruction
from wavedbg.isa.tables import WAVE_SIZES, table

Code = bytes | bytearray | memoryview

MAX_SIZE = 16  # no instruction has more bytes
_WORD = 0xFFFF_FFFF
_PREFIX_SHIFT = 23  # the top nine bits nearly settle the format


class _Decoder:
    def __init__(self, arch: Arch, wave_size: int) -> None:
        if wave_size not in WAVE_SIZES:
            raise InputError(f"a wave has 32 or 64 lanes, not {wave_size}")
        self._target = f"{arch} in wave{wave_size}"
        self._arch = arch
        self._wave_size = wave_size
        self._formats = lru_cache(None)(self._formats_with_prefix)
        self._forms = lru_cache(None)(self._forms_of_opcode)

    def read(self, code: Code, offset: int) -> tuple[Form | DualForm, int, int]:
        """The form, bits and size of the instruction at `offset`."""
        window = code[offset : offset + MAX_SIZE]
        bits = int.from_bytes(window, "little")
        if len(window) < 4:
            raise DecodeError(bits, f"cut short: {len(window)} bytes are left of a word")
        form = self._find(bits, len(window))
        size = form.size(bits)
        if size > len(window):
            raise DecodeError(bits & _WORD, _cut_short(form.name, size, len(window)))
        return form, bits & (1 << 8 * size) - 1, size

    def _find(self, bits: int, left: int) -> Form | DualForm:
        formats = self._formats((bits & _WORD) >> _PREFIX_SHIFT)
        for format in formats:
            if bits & format.mask == format.match and (form := self._match(format, bits)):
                if format is not DUAL_X:
                    return form
                if partner := self._match(DUAL_Y, bits):
                    return DualForm(form, partner)
                raise DecodeError(bits & _WORD, self._explain(DUAL_Y, bits, left))
        for format in formats:
            if bits & format.mask == format.match and not format.foreign:
                raise DecodeError(bits & _WORD, self._explain(format, bits, left))
        raise DecodeError(bits & _WORD, f"unknown encoding for {self._arch}")

    def _match(self, format: Format, bits: int) -> Form | None:
        for form in self._forms(format, format.opcode.get(bits)):
            if bits & form.mask == form.match:
                return form
        return None

    def _explain(self, format: Format, bits: int, left: int) -> str:
        number = format.opcode.get(bits)
        forms = self._forms(format, number)
        if not forms:
            return f"unknown opcode {number} of {format.name} for {self._target}"
        if left < format.size:
            return _cut_short(forms[0].name, format.size, left)
        return f"bad operand of {forms[0].name}: a field that it does not use has a wrong value"

    def _formats_with_prefix(self, prefix: int) -> list[Format]:
        return [
            format
            for format in FORMATS[self._arch]
            if prefix & format.mask >> _PREFIX_SHIFT == format.match >> _PREFIX_SHIFT
            and format is not DUAL_Y
        ]

    def _forms_of_opcode(self, format: Format, number: int) -> list[Form]:
        return table(self._arch).forms(format, number, self._wave_size)


_decoder = cache(_Decoder)


def _cut_short(name: str, size: int, left: int) -> str:
    return f"cut short: {name} takes {size} bytes, and {left} are left"


def decode(code: Code, offset: int, arch: Arch, wave_size: int) -> Instruction:
    """The instruction at `offset`, or a DecodeError if the target has no such instruction.

    This is stricter than a listing, which follows LLVM in printing a few things that the target
    cannot run, such as `v[255:256]`.
    """
    if not 0 <= offset < len(code):
        raise DecodeError(0, f"cut short: offset {offset} is outside the code")
    form, bits, _ = _decoder(arch, wave_size).read(code, offset)
    try:
        return form.instruction(bits)
    except BadOperand as error:
        raise DecodeError(bits & _WORD, f"bad operand of {form.name}: {error}") from None


@dataclass(slots=True)
class Line:
    """One line of a listing: an instruction, or bytes that are not one."""

    offset: int
    size: int
    text: str
    _source: tuple[Code, Arch, int] = field(repr=False, compare=False)

    def decode(self) -> Instruction:
        """The line's instruction, or a DecodeError that says why it has none."""
        code, arch, wave_size = self._source
        return decode(code, self.offset, arch, wave_size)


def disassemble(code: Code, arch: Arch, wave_size: int) -> Iterator[Line]:
    """List all of `code` lazily. A bad word is a `.long`, and bytes left over are a `.byte`."""
    return _lines(_decoder(arch, wave_size), (code, arch, wave_size))


def _lines(decoder: _Decoder, source: tuple[Code, Arch, int]) -> Iterator[Line]:
    code = source[0]
    offset, end = 0, len(code)
    while offset + 4 <= end:
        try:
            form, bits, size = decoder.read(code, offset)
            text = form.text(bits)
        except (DecodeError, BadOperand):
            size, text = 4, f".long {int.from_bytes(code[offset : offset + 4], 'little'):#010x}"
        yield Line(offset, size, text, source)
        offset += size
    if offset < end:
        rest = ", ".join(f"{byte:#04x}" for byte in code[offset:])
        yield Line(offset, end - offset, f".byte {rest}", source)
