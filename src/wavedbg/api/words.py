"""Machine code without a file around it."""

from collections.abc import Sequence
from typing import Any

from wavedbg import isa
from wavedbg.api.targets import parse_arch
from wavedbg.errors import InputError

DEFAULT_ARCH = "gfx1201"


def disassemble(
    code: bytes | bytearray | memoryview, arch: str = DEFAULT_ARCH, wave_size: int = 32
) -> list[isa.Line]:
    """Items with `.offset`, `.size` and `.text`. A bad word's text is `.long 0x...`."""
    try:
        data = memoryview(code).tobytes()
    except TypeError:
        raise InputError(f"machine code must be bytes, not {type(code).__name__}") from None
    return list(isa.disassemble(data, parse_arch(arch), wave_size))


def objection(line: isa.Line) -> str | None:
    """Why a line is not an instruction, or None if it is one."""
    try:
        line.decode()
    except isa.DecodeError as error:
        return f"cannot decode {error.word:#010x} at address {line.offset:#x}: {error.reason}"
    return None


def run_words(
    words: Sequence[int], arch: str, wave_size: int, subset: str | None
) -> dict[str, Any]:
    """The state of one wave after running the words, as `run-isa --json` prints it."""
    from wavedbg.softgpu import bare  # brings in LLVM

    outcome = bare.run_words(words, parse_arch(arch), wave_size, subset)
    registers = outcome.registers
    return {
        "arch": arch,
        "wave_size": wave_size,
        "subset": outcome.subset,
        "halted": outcome.halted,
        "retired": outcome.retired,
        "error": outcome.error,
        "pc": registers.pc,
        "scc": registers.scc,
        "exec": registers.exec,
        "vcc": registers.vcc,
        "m0": int(registers.scalars[isa.Scalar.M0]),
        "sgpr": registers.scalars[: isa.Scalar.VCC_LO].tolist(),
        "vgpr": registers.vgprs.tolist(),
    }
