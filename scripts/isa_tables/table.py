"""Learn every opcode of a target, and lay the result out as its table."""

from collections.abc import Iterator, Mapping

from wavedbg.isa.formats import FORMATS, Format
from wavedbg.isa.forms import Vocabulary
from wavedbg.isa.instruction import Arch
from wavedbg.isa.tables import WAVE_SIZES

from .forms import Learner
from .hypotheses import PHRASES
from .inquiry import conduct
from .llvm_mc import LlvmMc
from .names import learn_names
from .operands import Classes
from .shapes import Shapes


def learn_table(arch: Arch) -> Mapping[str, object]:
    names = learn_names(arch, LlvmMc(arch, WAVE_SIZES[0]).first)
    classes, shapes = Classes(), Shapes()
    vocabulary = Vocabulary(classes, names)
    opcodes = {
        format.name: list(_rows(arch, format, classes, vocabulary, shapes))
        for format in FORMATS[arch]
    }
    return {
        "opcodes": opcodes,
        "shapes": {name: list(map(list, rows)) for rows, name in shapes.items()},
        "phrases": PHRASES,
        "classes": {
            name: [each.dwords, each.half, each.spelling, " ".join(each.accepts)]
            for name, each in sorted(classes.items())
        },
        "names": names,
    }


def _rows(
    arch: Arch, format: Format, classes: Classes, vocabulary: Vocabulary, shapes: Shapes
) -> Iterator[list[object]]:
    numbers = opcode_numbers(arch, format)
    by_wave_size = [
        conduct(
            (Learner(classes, vocabulary, size).opcode(format, number) for number in numbers),
            LlvmMc(arch, size).first,
        )
        for size in WAVE_SIZES
    ]
    for number, wave32, wave64 in zip(numbers, *by_wave_size, strict=True):
        if name := wave32.name or wave64.name:
            yield [number, name, *shapes.names(f"{format.name}.{name}", wave32.forms, wave64.forms)]


def opcode_numbers(arch: Arch, format: Format) -> list[int]:
    """Every value of the opcode field that does not spell a longer prefix of another format."""
    earlier = FORMATS[arch][: FORMATS[arch].index(format)]
    longer = [other for other in earlier if other.mask > format.mask]
    return [
        number
        for number in range(1 << format.opcode.width)
        if all(format.opcode.put(format.match, number) & o.mask != o.match for o in longer)
    ]
