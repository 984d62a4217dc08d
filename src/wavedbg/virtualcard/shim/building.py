"""Building the C library with ziglang."""

import ctypes
import functools
import os
import platform
import tempfile
from pathlib import Path

from wavedbg import cache
from wavedbg.errors import InputError
from wavedbg.program.toolchain import store, zig

LIBC = "libc.so.6"
LIBDRM = {"libdrm.so.2": "libdrm2", "libdrm_amdgpu.so.1": "libdrm-amdgpu1"}  # Debian's packages

_SHELF = "shim"
_SOURCES = Path(__file__).parent
_HEADERS = {
    "x86_64": ("x86-linux-gnu", "generic-glibc", "x86-linux-any", "any-linux-any"),
    "aarch64": ("aarch64-linux-gnu", "generic-glibc", "aarch64-linux-any", "any-linux-any"),
}
_COMPILE = (
    *("-c", "-xc", "-std=gnu23", "-O2", "-fPIC", "-fvisibility=hidden", "-nostdinc"),
    *("-D_GNU_SOURCE", "-D__GLIBC_MINOR__=28", "-Wall", "-fno-delete-null-pointer-checks"),
    "-Wno-pointer-bool-conversion",  # programs do pass null where libc's headers forbid it
)
_RTLD_DI_LINKMAP = 2


def layer_with(hooks: Path) -> bytes:
    """A library of the channel and the Vulkan layer, with other hooks than the virtual card's."""
    return linked((LIBC,), (_SOURCES / "channel.c", *sorted(_SOURCES.glob("layer*.c")), hooks))


class _LinkMap(ctypes.Structure):
    _fields_ = (("address", ctypes.c_void_p), ("name", ctypes.c_char_p))


@functools.cache
def installed(name: str) -> Path:
    """Where the loader finds a library."""
    try:
        library = ctypes.CDLL(name)
    except OSError:
        remedy = f"install the package {LIBDRM[name]}" if name in LIBDRM else "use glibc"
        raise InputError(f"the virtual card needs {name}: {remedy}") from None
    link = ctypes.POINTER(_LinkMap)()
    handle = ctypes.c_void_p(library._handle)
    ctypes.CDLL(None).dlinfo(handle, _RTLD_DI_LINKMAP, ctypes.byref(link))
    return Path(os.fsdecode(link.contents.name))


def linked(needed: tuple[str, ...], sources: tuple[Path, ...] = ()) -> bytes:
    """A library that needs those named. By default, it is of all the sources here."""
    sources = sources or tuple(sorted(_SOURCES.glob("*.c")))
    libraries = [installed(name) for name in (*needed, "libdl.so.2")]
    key = cache.digest(_source_digest(sources), *map(store.stamp, libraries))
    if (image := cache.read(_SHELF, key)) is None:
        with tempfile.TemporaryDirectory(prefix="wavedbg-") as folder:
            compiled, output = Path(folder, "shim.o"), Path(folder, "shim.so")
            compiled.write_bytes(_compiled(sources))
            flags = ["-shared", "-Bsymbolic", "-rpath=$ORIGIN", "--threads=1", f"-o{output}"]
            # With DT_RPATH, and not DT_RUNPATH, libdrm's own needs are sought beside it too.
            flags += ["--disable-new-dtags", "--eh-frame-hdr"]
            zig.run("ld.lld", [*flags, str(compiled), *map(str, libraries)])
            image = output.read_bytes()
        cache.write(_SHELF, key, image)
    return image


@functools.cache
def _compiled(sources: tuple[Path, ...]) -> bytes:
    machine = platform.machine()
    if platform.system() != "Linux" or machine not in _HEADERS:
        raise InputError("the virtual card needs Linux on x86-64 or aarch64")
    headers = zig.home() / "lib"
    folders = [
        headers / "include",
        *(headers / "libc/include" / name for name in _HEADERS[machine]),
    ]
    flags = [*_COMPILE, f"--target={machine}-linux-gnu", *(f"-isystem{path}" for path in folders)]
    whole = "".join(f'#include "{path}"\n' for path in sources)
    with tempfile.TemporaryDirectory(prefix="wavedbg-") as folder:
        output = Path(folder, "shim.o")
        zig.run("clang", [*flags, f"-I{_SOURCES}", "-", f"-o{output}"], whole.encode())
        return output.read_bytes()


@functools.cache
def _source_digest(sources: tuple[Path, ...]) -> str:
    texts = (path.read_bytes() for path in (*sources, *sorted(_SOURCES.glob("*.h"))))
    return cache.digest(*_COMPILE, *texts)
