"""Finding a library of device functions that our clang can use."""

import itertools
import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from wavedbg import cache
from wavedbg.errors import InputError
from wavedbg.program.toolchain import zig
from wavedbg.program.toolchain.languages import Language
from wavedbg.program.toolchain.store import stamp

_OVERRIDE = "WAVEDBG_DEVICE_LIBS"
_LIBCLC = "amdgcn-amd-amdhsa.bc"
_OLDEST_LIBCLC = 22  # older ones are untested
_SYSTEM_PREFIXES = ("/opt/rocm", "/usr")
_ROCM_FOLDERS = ("amdgcn/bitcode", "lib/amdgcn/bitcode", "lib/x86_64-linux-gnu/amdgcn/bitcode")
_LIBCLC_FOLDERS = ("lib/clc", "lib64/clc", "share/clc")

# A library that is too new cannot be read, and one that is too old lacks this GPU.
_PROBE = b"""
unsigned long __attribute__((overloadable)) get_global_id(unsigned);
float __attribute__((overloadable)) sin(float);
kernel void probe(global float *x) { x[get_global_id(0)] = sin(x[0]); }
"""
_PROBE_FLAGS = (
    *("-x", "cl", "--target=amdgcn-amd-amdhsa", "-mcpu=gfx1201"),
    *("-cl-no-stdinc", "-S", "-emit-llvm"),
)


@dataclass(frozen=True)
class Library:
    description: str
    flags: tuple[str, ...]
    files: tuple[Path, ...] = ()

    @property
    def is_libclc(self) -> bool:
        return any(file.name == _LIBCLC for file in self.files)

    def flags_for(self, language: Language) -> tuple[str, ...]:
        if not self.files or language is not Language.OPENCL:
            return self.flags
        return (*self.flags, "-Xclang", "-fdeclare-opencl-builtins")

    def identity(self) -> str:
        return cache.digest(*self.flags, *map(stamp, self.files))


BUILTIN = Library("wavedbg's device headers", ("-nogpulib",))


def find_libraries(language: Language) -> list[Library]:
    """The best one, then any to fall back on if that cannot build the source."""
    override = os.environ.get(_OVERRIDE)
    if override == "builtin":
        return [BUILTIN]
    if override:
        return [_library_in(Path(override).absolute(), language)]
    rocm, libclc = _usual_folders()
    found = _first_usable(rocm, libclc if language is Language.OPENCL else [])
    if found is None:
        return [BUILTIN]
    reason = f"{BUILTIN.description}, having failed with {found.description}"
    return [found, replace(BUILTIN, description=reason)]


def _library_in(folder: Path, language: Language) -> Library:
    found = _first_usable([folder, *(folder / below for below in _ROCM_FOLDERS)], [folder])
    if found is None:
        raise InputError(f"{_OVERRIDE} names {folder}, which holds no usable device library")
    return BUILTIN if found.is_libclc and language is not Language.OPENCL else found


def _first_usable(rocm: list[Path], libclc: list[Path]) -> Library | None:
    candidates = itertools.chain(_rocm_libraries(rocm), _libclc_libraries(libclc))
    return next(filter(_usable, candidates), None)


def _usual_folders() -> tuple[list[Path], list[Path]]:
    named = [os.environ.get(name) for name in ("ROCM_PATH", "CONDA_PREFIX")]
    prefixes = [Path(name).absolute() for name in (*named, sys.prefix, *_SYSTEM_PREFIXES) if name]
    direct = os.environ.get("HIP_DEVICE_LIB_PATH", "").split(os.pathsep)
    rocm = [Path(folder).absolute() for folder in direct if folder]
    rocm += [prefix / below for prefix in prefixes for below in _ROCM_FOLDERS]
    return rocm, [prefix / below for prefix in prefixes for below in _LIBCLC_FOLDERS]


def _rocm_libraries(folders: list[Path]) -> Iterator[Library]:
    for folder in folders:
        files = tuple(folder / name for name in ("ocml.bc", "ockl.bc", "opencl.bc"))
        if os.access(files[0], os.R_OK):
            flags = (f"--rocm-device-lib-path={folder}", "-DWAVEDBG_OCML")
            yield Library(f"ROCm's device libraries in {folder}", flags, files)


def _libclc_libraries(folders: list[Path]) -> Iterator[Library]:
    for file in (folder / _LIBCLC for folder in folders):
        if os.access(file, os.R_OK):
            link = ("-Xclang", "-mlink-builtin-bitcode", "-Xclang", str(file))
            flags = ("-nogpulib", *link, "-DWAVEDBG_LIBCLC")
            yield Library(f"libclc in {file.parent}", flags, (file,))


def _usable(library: Library) -> bool:
    key = cache.digest(stamp(zig.executable()), library.identity(), _PROBE, *_PROBE_FLAGS)
    verdict = cache.read("libraries", key)
    if verdict is None:
        verdict = b"usable" if _passes_probe(library) else b"unusable"
        cache.write("libraries", key, verdict)
    return verdict == b"usable"


def _passes_probe(library: Library) -> bool:
    try:
        module = zig.run("clang", [*_PROBE_FLAGS, *library.flags, "-", "-o", "-"], _PROBE)
    except InputError:
        return False
    builders = [int(major) for major in re.findall(r"clang version (\d+)", module)]
    too_old = library.is_libclc and min(builders) < _OLDEST_LIBCLC
    return not too_old and not re.search(r"^declare .*@_[Z_]", module, re.MULTILINE)
