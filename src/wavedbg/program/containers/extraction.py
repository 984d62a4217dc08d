"""Finding the code objects in a binary file, whatever wraps them."""

from collections.abc import Iterable

from wavedbg.errors import InputError
from wavedbg.isa import Arch
from wavedbg.program import limits
from wavedbg.program.containers import bundles, elf
from wavedbg.program.containers.binary import cut, unpack, unpack_table
from wavedbg.program.containers.targets import ARCH_OF_PROCESSOR, SUPPORTED, processor_in

_PE_MAGIC = b"MZ"
_BITCODE_MAGIC = b"BC\xc0\xde"
_UNLINKED = "holds LLVM bitcode, not machine code; link it first, or build without -fgpu-rdc"


def extract(data: memoryview, arch: Arch | None) -> list[bytes]:
    """The code objects for `arch`, or else for the first of our GPUs that has any."""
    if bundles.is_bundle(data):
        return _choose(bundles.read_bundles(data), arch)
    if data[:4] == elf.MAGIC:
        file = elf.Elf(data)
        if file.machine == elf.EM_AMDGPU:
            limits.check_size("the code object", len(data), limits.DECOMPRESSED)
            return [bytes(data)]
        return _choose(bundles.read_bundles(_elf_fat_binary(file)), arch)
    if data[:2] == _PE_MAGIC:
        return _choose(bundles.read_bundles(_pe_fat_binary(data)), arch)
    if data[:4] == _BITCODE_MAGIC:
        raise InputError(_UNLINKED)
    raise InputError(
        "not a code object, bundle or fat binary, and not named like source (.cl, .hip, .cpp, .s)"
    )


def _elf_fat_binary(file: elf.Elf) -> memoryview:
    if section := file.section(".hip_fatbin"):
        return file.contents(section)
    unlinked = (bundles.PLAIN_MAGIC.decode(), ".llvm.offloading")
    if any(section.name.startswith(unlinked) for section in file.sections):
        raise InputError(_UNLINKED)
    raise InputError("holds no AMD GPU code: it is for another machine and has no .hip_fatbin")


def _pe_fat_binary(data: memoryview) -> memoryview:
    (header,) = unpack("<I", data, 0x3C, "the DOS header")
    count, optional_size = unpack("<6xH12xH2x", data, header, "the PE header")
    table = header + 24 + optional_size
    for name, size, offset in unpack_table("<8s8xII16x", data, table, count, "the section table"):
        if name == b".hip_fat":  # section names are cut to eight bytes
            return cut(data, offset, size, "section .hip_fatbin")
    raise InputError("holds no AMD GPU code: it is a Windows program with no .hip_fatbin")


def _choose(found: Iterable[list[bundles.Entry]], arch: Arch | None) -> list[bytes]:
    chosen: dict[Arch, list[bytes]] = {wanted: [] for wanted in ([arch] if arch else Arch)}
    processors: set[str] = set()
    total = 0
    for bundle in found:
        entries = {name: entry.data for entry in bundle if (name := processor_in(entry.target))}
        processors |= entries.keys()
        for wanted, images in chosen.items():
            if (image := _best_for(wanted, entries)) is not None:
                total += len(image)
                limits.check_size("the GPU code", total, limits.DECOMPRESSED)
                images.append(bytes(image))
    images = next(filter(None, chosen.values()), [])
    if not images:
        raise InputError(_no_match(processors, arch))
    if any(image.startswith(_BITCODE_MAGIC) for image in images):
        raise InputError(_UNLINKED)
    return images


def _best_for(arch: Arch, entries: dict[str, memoryview]) -> memoryview | None:
    # The table lists each GPU before its generic target.
    names = (name for name, runs_on in ARCH_OF_PROCESSOR.items() if runs_on is arch)
    return next((entries[name] for name in names if name in entries), None)


def _no_match(processors: set[str], arch: Arch | None) -> str:
    if not processors:
        return "holds no AMD GPU code"
    held = ", ".join(sorted(processors)[:30])
    return f"holds code for {held}, not {arch}" if arch else f"holds code for {held}; {SUPPORTED}"
