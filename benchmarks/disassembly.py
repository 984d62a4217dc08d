"""List a million instructions, side by side with llvm-objdump: python -m benchmarks.disassembly

The code has the instruction mix of compiled kernels, with registers chosen at random so that many
instructions are distinct. Each side is a whole process that writes its listing to a file.
"""

import argparse
import re
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from random import Random

from wavedbg.isa import Arch, disassemble

KERNELS = Path(__file__).parents[1] / "tests" / "isa" / "kernels.cl"
TRIPLE = "amdgcn-amd-amdhsa"
_REGISTER = re.compile(r"\b([sv])(?:(\d+)|\[(\d+):(\d+)\])")


def run(*command: str | Path, source: str | None = None) -> str:
    return subprocess.run(command, input=source, capture_output=True, text=True, check=True).stdout


def compiled_instructions(arch: Arch, folder: Path) -> list[str]:
    target = [f"--target={TRIPLE}", f"-mcpu={arch}", "-nogpulib", "-cl-std=CL2.0"]
    run("clang-22", *target, "-O2", "-c", KERNELS, "-o", folder / "kernels.o")
    listing = run(*objdump(arch), folder / "kernels.o")
    texts: list[str] = re.findall(r"\t(.*?) *//", listing)
    return [text for text in texts if text not in ("s_nop 0", "s_code_end")]  # not the padding


def renumbered(text: str, random: Random) -> str:
    """Move the registers of an instruction, keeping their alignment and banks."""
    moves: dict[tuple[str, int], int] = {}

    def move(register: re.Match[str]) -> str:
        file, single, first, last = register.groups()
        number = int(single or first)
        shift = moves.setdefault((file, number), 4 * random.randrange(16 if file == "v" else 12))
        if single:
            return f"{file}{number + shift}"
        return f"{file}[{number + shift}:{int(last) + shift}]"

    return _REGISTER.sub(move, text)


def build(arch: Arch, count: int, folder: Path) -> tuple[Path, Path, int]:
    """An object file, the same code as raw bytes, and how many of its instructions differ."""
    random = Random(0)
    choices = random.choices(compiled_instructions(arch, folder), k=count)
    texts = [renumbered(text, random) for text in choices]
    elf, raw = folder / "code.o", folder / "code.bin"
    target = [f"--triple={TRIPLE}", f"--mcpu={arch}", "--mattr=+real-true16"]
    run("llvm-mc-22", *target, "--filetype=obj", "-o", elf, source="\n".join(texts))
    run("llvm-objcopy-22", "--dump-section", f".text={raw}", elf, folder / "copy.o")
    return elf, raw, len(set(texts))


def objdump(arch: Arch) -> list[str]:
    return ["llvm-objdump-22", "-d", f"--mcpu={arch}", "--mattr=+real-true16"]


def cpu_seconds(command: list[str], listing: Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with listing.open("w") as output:
        subprocess.run(command, stdout=output, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def compare(arch: Arch, count: int, folder: Path) -> None:
    elf, raw, distinct = build(arch, count, folder)
    ours, theirs = folder / "ours.txt", folder / "theirs.txt"
    our_time = cpu_seconds([sys.executable, __file__, "--list", str(raw), "--arch", arch], ours)
    their_time = cpu_seconds([*objdump(arch), str(elf)], theirs)
    our_texts, their_texts = (re.findall(r"\t(.*?) *//", f.read_text()) for f in (ours, theirs))
    if our_texts != their_texts or len(our_texts) != count:
        sys.exit(f"{arch}: the listings differ")
    print(
        f"{arch}: {count:,} instructions ({distinct:,} distinct): wavedbg {our_time:.2f} s, "
        f"llvm-objdump {their_time:.2f} s, ratio {our_time / their_time:.2f}"
    )


def write_listing(raw: Path, arch: Arch) -> None:
    lines = disassemble(raw.read_bytes(), arch, 32)
    sys.stdout.writelines(f"\t{line.text:<58} // {line.offset:012X}\n" for line in lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=1_000_000)
    parser.add_argument("--arch", type=Arch, choices=list(Arch), help="default: each in turn")
    parser.add_argument("--list", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.list:
        write_listing(arguments.list, arguments.arch)
        return
    for arch in [arguments.arch] if arguments.arch else Arch:
        with tempfile.TemporaryDirectory() as folder:
            compare(arch, arguments.count, Path(folder))


if __name__ == "__main__":
    main()
