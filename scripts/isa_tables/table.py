"""Learn every opcode of a target, and lay the result out as its table."""

from collections.abc import Mapping
from typing import Any

from wavedbg.isa.formats import FORMATS, Format
from wavedbg.isa.forms import FormSpec, Vocabulary
from wavedbg.isa.instruction import Arch
from wavedbg.isa.tables import WAVE_SIZES

from .forms import LearnedOpcode, Learner
from .inquiry import conduct
from .llvm_mc import LlvmMc
from .names import learn_names
from .operands import Classes


class _Shapes(dict[tuple[FormSpec, ...], str]):
    """Names each list of forms after the first opcode that has it."""

    def name(self, learned: LearnedOpcode | None, encoding: str, wave_size: int) -> str | None:
        if learned is None:
            return None
        name = f"{encoding}.{learned.name}"
        if name in self.values():
            name += f".wave{wave_size}"
        return self.setdefault(learned.forms, name)


def learn_table(arch: Arch) -> Mapping[str, Any]:
    names = learn_names(arch, LlvmMc(arch, WAVE_SIZES[0]).first)
    classes, shapes = Classes(), _Shapes()
    vocabulary = Vocabulary(classes, names)
    opcodes: dict[str, list[list[object]]] = {}
    for format in FORMATS[arch]:
        numbers = _opcode_numbers(arch, format)
        by_wave_size = [
            conduct(
                (Learner(classes, vocabulary, size).opcode(format, number) for number in numbers),
                LlvmMc(arch, size).first,
            )
            for size in WAVE_SIZES
        ]
        opcodes[format.name] = []
        for number, *learned in zip(numbers, *by_wave_size, strict=True):
            for mnemonic in {each.name for each in learned if each}:
                sized = zip(learned, WAVE_SIZES, strict=True)
                row = [shapes.name(each, format.name, size) for each, size in sized]
                opcodes[format.name].append([number, mnemonic, *row])
    return {
        "opcodes": opcodes,
        "shapes": {name: [_form_row(form) for form in forms] for forms, name in shapes.items()},
        "classes": {
            name: [each.dwords, each.half, each.spelling, " ".join(each.accepts)]
            for name, each in sorted(classes.items())
        },
        "names": names,
    }


def _opcode_numbers(arch: Arch, format: Format) -> list[int]:
    """Every value of the opcode field that does not spell a longer prefix of another format."""
    earlier = FORMATS[arch][: FORMATS[arch].index(format)]
    longer = [other for other in earlier if other.mask > format.mask]
    return [
        number
        for number in range(1 << format.opcode.width)
        if all(format.opcode.put(format.match, number) & o.mask != o.match for o in longer)
    ]


def _form_row(form: FormSpec) -> list[object]:
    return [form.suffix, form.size, f"{form.mask:x}", f"{form.match:x}", form.syntax]
