"""The largest input that is accepted. docs/programs.md lists these."""

from wavedbg.errors import InputError

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30

SOURCE_FILE = 256 * MIB
BINARY_FILE = 16 * GIB  # mapped, not read
DECOMPRESSED = 4 * GIB  # one bundle or section, and all the code objects taken from one file
LOADED_IMAGE = 4 * GIB  # one code object's segments, zero-filled variables included
CAPTURE = 64 * GIB  # all that a capture file holds, decompressed
MANIFEST = 16 * MIB  # of a capture file
KERNARG = 1 * MIB
BUFFER = 32 * GIB
BUFFERS = 2000
LDS = 64 * KIB  # per workgroup
SCRATCH = 256 * KIB  # per work-item
DYNAMIC_STACK = 16 * KIB  # per work-item, added for recursion, indirect calls and alloca
PRINTF = 16 * MIB  # the records of one launch
BINDING = 2**16 - 1  # the number of a shader's binding
GROUP_SIZE = 1024
GRID_EXTENT = 2**32 - 1  # work-items in one dimension
GRID_SIZE = 2**40  # work-items in all
GFX12_GROUPS_YZ = 2**16  # the y and z ids of a workgroup share one register


def check_size(what: str, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(f"{what} is {size:,} bytes, and the limit is {_in_units(limit)}")


def _in_units(size: int) -> str:
    unit, name = (GIB, "GiB") if size >= GIB else (MIB, "MiB") if size >= MIB else (KIB, "KiB")
    return f"{size // unit} {name}"
