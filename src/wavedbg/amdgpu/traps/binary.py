"""The handler's machine code, assembled on first use."""

import functools
import tempfile
from pathlib import Path

from wavedbg import cache
from wavedbg.amdgpu.traps import layout
from wavedbg.isa import Arch
from wavedbg.program.containers.elf import Elf
from wavedbg.program.toolchain import store, zig

_PARTS = ("generations.s", "handler.s", "parking.s")
_SHELF = "traps"


def source(arch: Arch) -> str:
    symbols = [f".set {name}, {value}" for name, value in layout.symbols(arch).items()]
    return "\n".join([*symbols, *(Path(__file__).with_name(part).read_text() for part in _PARTS)])


@functools.cache
def handler(arch: Arch) -> bytes:
    """It runs at any address that is a multiple of 256, and serves waves of either size."""
    text = source(arch)
    key = cache.digest(text, arch, store.stamp(zig.executable()))
    if (code := cache.read(_SHELF, key)) is None:
        cache.write(_SHELF, key, code := _assemble(text, arch))
    return code


def _assemble(text: str, arch: Arch) -> bytes:
    with tempfile.TemporaryDirectory(prefix="wavedbg-") as folder:
        output = Path(folder, "handler.o")
        target = ["--target=amdgcn-amd-amdhsa", f"-mcpu={arch}"]
        zig.run("clang", ["-x", "assembler", *target, "-c", "-", "-o", str(output)], text.encode())
        file = Elf(memoryview(output.read_bytes()))
    section = file.section(".text")
    assert section is not None
    return bytes(file.contents(section))
