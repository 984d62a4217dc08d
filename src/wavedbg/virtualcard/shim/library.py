"""Building the C library with ziglang, and putting it in front of libc and libdrm."""

import ctypes
import functools
import itertools
import os
import platform
import tempfile
from pathlib import Path

from wavedbg import cache
from wavedbg.errors import InputError
from wavedbg.program.toolchain import store, zig

_SHELF = "shim"
_SOURCES = Path(__file__).parent
_LIBC = "libc.so.6"
_LIBDRM = {"libdrm.so.2": "libdrm2", "libdrm_amdgpu.so.1": "libdrm-amdgpu1"}  # Debian's packages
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

_instances = itertools.count()


class Library:
    """One card's copies of the library, which it keeps in `folder`."""

    def __init__(self, folder: Path, channel: Path) -> None:
        self._folder = folder
        self._channel = channel
        self._loaded: ctypes.CDLL | None = None

    @functools.cached_property
    def path(self) -> Path:
        """The file to preload."""
        path = self._folder / "libwavedbg-card.so"
        path.write_bytes(_linked((_LIBC,)))
        return path

    def load(self, name: str) -> ctypes.CDLL:
        if name != _LIBC and name not in _LIBDRM:
            raise InputError(f"the virtual card cannot stand in front of {name} in this process")
        if self._loaded is None:
            self._loaded = self._load_privately()
            self._loaded.wavedbg_attach(bytes(self._channel))
        # Each caller gets its own functions to declare, as from ctypes.CDLL.
        return ctypes.CDLL(name, handle=self._loaded._handle, use_errno=True)

    def close(self) -> None:
        if self._loaded is not None:
            self._loaded.wavedbg_attach(b"")

    def _load_privately(self) -> ctypes.CDLL:
        """The library, with a libdrm of its own that looks there first for libc's functions.

        The loader shares libraries by name, so the copies are renamed. The rest of the process,
        and other cards, then keep the libdrm that they have.
        """
        suffix = f"{next(_instances) % 0x10000:04x}"
        new_names = {name: name[: -len(suffix)] + suffix for name in _LIBDRM}
        images = {new_names[name]: installed(name).read_bytes() for name in _LIBDRM}
        front = f"libwavedbg-card.{suffix}"
        images[front] = _linked((*_LIBDRM, _LIBC))
        for name, image in images.items():
            for old, new in new_names.items():
                image = image.replace(f"\0{old}\0".encode(), f"\0{new}\0".encode())
            (self._folder / name).write_bytes(image)
        return ctypes.CDLL(str(self._folder / front), os.RTLD_DEEPBIND)


def preloading(*libraries: str | Path) -> dict[str, str]:
    """What to add to a program's environment, for it to have these in front of libc, in order."""
    # AddressSanitizer would refuse to start behind us, though we leave allocation alone.
    asan = f"verify_asan_link_order=0:{os.environ.get('ASAN_OPTIONS', '')}"
    return {"LD_PRELOAD": " ".join(map(str, libraries)).strip(), "ASAN_OPTIONS": asan}


def layer_with(hooks: Path) -> bytes:
    """A library of the channel and the Vulkan layer, with other hooks than the virtual card's."""
    return _linked((_LIBC,), (_SOURCES / "channel.c", *sorted(_SOURCES.glob("layer*.c")), hooks))


class _LinkMap(ctypes.Structure):
    _fields_ = (("address", ctypes.c_void_p), ("name", ctypes.c_char_p))


@functools.cache
def installed(name: str) -> Path:
    """Where the loader finds a library."""
    try:
        library = ctypes.CDLL(name)
    except OSError:
        remedy = f"install the package {_LIBDRM[name]}" if name in _LIBDRM else "use glibc"
        raise InputError(f"the virtual card needs {name}: {remedy}") from None
    link = ctypes.POINTER(_LinkMap)()
    handle = ctypes.c_void_p(library._handle)
    ctypes.CDLL(None).dlinfo(handle, _RTLD_DI_LINKMAP, ctypes.byref(link))
    return Path(os.fsdecode(link.contents.name))


def _linked(needed: tuple[str, ...], sources: tuple[Path, ...] = ()) -> bytes:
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
