"""Choose encodings to show to llvm-mc. What they mean is always llvm-mc's answer."""

from collections import Counter
from collections.abc import Iterator, Sequence
from random import Random

from wavedbg.isa.constants import LITERAL_CODE
from wavedbg.isa.formats import DUAL_X, DUAL_Y, FORMATS, Format
from wavedbg.isa.forms import Form
from wavedbg.isa.instruction import Arch, Scalar
from wavedbg.isa.operands import FIRST_VGPR
from wavedbg.isa.pieces import REFUSALS, OperandPiece
from wavedbg.isa.tables import table

from .subject import blank

SAMPLE_SIZE = 16  # bytes, enough for any instruction

# What an assembler would leave in these fields, or a usual value.
_USUAL = {
    "op_sel_hi": 7,
    "row_mask": 15,
    "bank_mask": 15,
    "dpp_ctrl": 0x111,
    "dpp8": 0o01234567,
    "format": 22,
    "dmask": 1,
}
_LITERAL = 0x1234
# LLVM prints any SGPR as the source of these, but assembles only one.
_ONLY_SOURCES = {"s_barrier_": Scalar.M0, "s_get_barrier": Scalar.M0, "s_waitcnt_": Scalar.NULL}
_EDGE_LITERALS = (
    *(0, 1, 64, 65, 0xFFF0, 0xFFFF, 0xFFFFFFF0, 0xFFFFFFFF, 0x10001, 0x3118, 0x3C00, 0x3E22),
    *(0x3F80, 0x3C003C00, 0x3E22F983, 0x3F800000, 0x3FC45F30, 0x3FF00000, 0xC0100000),
)


def forms(arch: Arch, wave_size: int) -> Iterator[tuple[Form, int]]:
    """Every form in the tables, with its opcode."""
    for format in FORMATS[arch]:
        for opcode in table(arch).opcodes(format):
            for form in table(arch).forms(format, opcode.number, wave_size):
                yield form, opcode.number


def plain_samples(arch: Arch, wave_size: int) -> Iterator[bytes]:
    """Each form that can run, with distinct registers and no modifiers."""
    for form, opcode in forms(arch, wave_size):
        tokens = [piece.token for piece in form.pieces]
        if not form.format.foreign and REFUSALS.keys().isdisjoint(tokens):
            bits = with_registers(form, blank(form.format, opcode))
            for name, value in _USUAL.items():
                if any(token.startswith(f"{name}:") for token in tokens):
                    bits = form.format.fields[name].put(bits, value)
            if form.format.packed and not form.name.startswith("v_fma_mix"):
                bits = form.format.fields["op_sel_hi"].put(bits, _USUAL["op_sel_hi"])
            bits = fitted(form, bits) | _LITERAL << 8 * form.spec.size
            yield bits.to_bytes(SAMPLE_SIZE, "little")[: form.size(bits)]


def with_registers(form: Form, bits: int) -> int:
    # The halves of a dual instruction must use different banks, and destinations of each parity.
    vgpr, sgpr = 5 if form.format is DUAL_Y else 0, 4
    for piece in form.pieces:
        if isinstance(piece, OperandPiece) and piece.field.width and not piece.hidden:
            dwords = piece.operand_class.dwords
            only = [code for stem, code in _ONLY_SOURCES.items() if form.name.startswith(stem)]
            if only and piece.role == "src0":
                code = int(only[0])
            elif "vgpr" in piece.operand_class.accepts and not piece.lane_mask:
                code, vgpr = FIRST_VGPR + vgpr, vgpr + dwords
            else:
                code, sgpr = sgpr, sgpr + max(dwords, 4)
            bits = piece.field.put(bits, code - piece.first_code)
    return bits


def fitted(form: Form, bits: int) -> int:
    return bits & ~form.mask | form.match


def opcode_sweep(arch: Arch) -> Iterator[bytes]:
    """Every value of every opcode field, used or not, with scalar and with vector sources."""
    for format in FORMATS[arch]:
        for opcode in range(1 << format.opcode.width):
            scalar = vector = blank(format, opcode)
            for name in {"src0", "src1", "src2"} & format.fields.keys():
                vector = format.fields[name].put(vector, FIRST_VGPR)
            for bits in sorted({scalar, vector}):
                yield bits.to_bytes(SAMPLE_SIZE, "little")


def random_words(random: Random, count: int) -> Iterator[bytes]:
    """Bits that are random throughout, or under the prefix of a format of either target."""
    formats = [format for each in FORMATS.values() for format in each]
    for index in range(count):
        bits = _noise(random)
        if index % 2:
            format = random.choice(formats)
            bits = bits & ~format.mask | format.match
        yield bits.to_bytes(SAMPLE_SIZE, "little")


def mutants(random: Random, among: Sequence[tuple[Form, int]], count: int) -> Iterator[bytes]:
    """Valid forms with random operands and modifiers, and now and then one more bit flipped."""
    sizes = Counter(form.format for form, _ in among)
    weights = [sizes[form.format] ** -0.5 for form, _ in among]  # so small formats get a share
    for form, opcode in random.choices(among, weights, k=count):
        format, size = form.format, form.spec.size
        bits = format.opcode.put(_noise(random) & ~format.mask | format.match, opcode)
        bits = fitted(form, _with_likely_values(random, format, bits))
        if random.random() < 0.5:
            bits = bits % (1 << 8 * size) | random.choice(_EDGE_LITERALS) << 8 * size
        if random.random() < 0.2:
            bits ^= 1 << random.randrange(8 * size)
        yield bits.to_bytes(SAMPLE_SIZE, "little")


def _with_likely_values(random: Random, format: Format, bits: int) -> int:
    """Favour the values that are valid or special, which uniform noise seldom gives."""
    for name, field in format.fields.items():
        if name in ("src0", "src1", "src2", "ssrc0", "ssrc1") and random.random() < 0.6:
            vgpr = FIRST_VGPR + random.randrange(256)
            named = random.choice((*range(100, 130), *range(228, 256)))
            bits = field.put(bits, random.choice((vgpr, vgpr, named, LITERAL_CODE)))
    if format in (DUAL_X, DUAL_Y):
        partner = DUAL_Y if format is DUAL_X else DUAL_X
        bits = partner.opcode.put(bits, random.randrange(14))
    return bits


def _noise(random: Random) -> int:
    """Half of the bits set, or fewer, since many fields must be zero."""
    bits = random.getrandbits(8 * SAMPLE_SIZE)
    for _ in range(random.choice((0, 0, 1, 2, 3))):
        bits &= random.getrandbits(8 * SAMPLE_SIZE)
    return bits
