"""The source languages, and the flags that each needs."""

import re
from enum import Enum
from pathlib import Path

from wavedbg.errors import InputError
from wavedbg.isa import Arch
from wavedbg.program.containers import targets
from wavedbg.program.toolchain import zig
from wavedbg.program.toolchain.options import Options

HEADERS = Path(__file__).parent.parent / "include"

# Wherever they are installed, since a capture or a binary may come from another machine.
_LIBRARY_PATHS = (
    *("/include/hip/amd_detail/", "/include/__clang_"),
    *("/wavedbg/program/include/", "/ziglang/lib/", "/triton/language/"),
)


class Language(Enum):
    """The values are clang's names."""

    OPENCL = "cl"
    HIP = "hip"
    ASSEMBLY = "assembler-with-cpp"


_SUFFIXES = {
    **dict.fromkeys((".cl", ".ocl"), Language.OPENCL),
    **dict.fromkeys((".hip", ".cu", ".cpp", ".cc", ".cxx", ".c++"), Language.HIP),
    **dict.fromkeys((".cuh", ".hpp", ".h"), Language.HIP),
    **dict.fromkeys((".s", ".asm", ".amdgcn"), Language.ASSEMBLY),
}

# Host code is parsed and never built, so one host serves on every machine.
_HOST = "x86_64-unknown-linux-gnu"
_HOST_HEADERS = (
    "libcxx/include",
    "libcxxabi/include",
    "include",
    "libc/include/x86-linux-gnu",
    "libc/include/generic-glibc",
    "libc/include/x86-linux-any",
    "libc/include/any-linux-any",
)
# ziglang's libc++ has no configuration header, and takes these from the command line.
_HOST_DEFINES = (
    "__GLIBC_MINOR__=31",
    "_LIBCPP_ABI_VERSION=1",
    "_LIBCPP_ABI_NAMESPACE=__1",
    "_LIBCPP_DISABLE_VISIBILITY_ANNOTATIONS",
    "_LIBCPP_PSTL_BACKEND_SERIAL",
    "_LIBCPP_HARDENING_MODE=_LIBCPP_HARDENING_MODE_NONE",
    "_LIBCPP_ASSERTION_SEMANTIC_DEFAULT=_LIBCPP_ASSERTION_SEMANTIC_IGNORE",
    "_LIBCPP_HAS_MUSL_LIBC=0",
    "_LIBCPP_HAS_VENDOR_AVAILABILITY_ANNOTATIONS=0",
    *(
        f"_LIBCPP_HAS_{feature}=1"
        for feature in (
            "THREADS",
            "MONOTONIC_CLOCK",
            "TERMINAL",
            "FILESYSTEM",
            "RANDOM_DEVICE",
            "LOCALIZATION",
            "UNICODE",
            "WIDE_CHARACTERS",
            "TIME_ZONE_DATABASE",
        )
    ),
)

_OPENCL_CXX = re.compile(r"-(?:cl-)?std=clc\+\+", re.IGNORECASE)
_WAVE_SIZE_FLAGS = {"-mwavefrontsize64": 64, "-mno-wavefrontsize64": 32}
_TARGET_DIRECTIVE = re.compile(rb'^[ \t]*\.amdgcn_target\s+"([^"\n]*)"', re.MULTILINE)
_WAVE32_DIRECTIVE = re.compile(rb"^[ \t]*\.amdhsa_wavefront_size32\s+([01])\b", re.MULTILINE)
_HALF_REGISTER = re.compile(rb"\bv\d+\.[lh]\b")


def language_of(path: Path) -> Language | None:
    return _SUFFIXES.get(path.suffix.lower())


def is_source(path: Path) -> bool:
    return language_of(path) is not None


def is_shipped_header(file: str) -> bool:
    """Whether a file comes with wavedbg, ziglang, ROCm or Triton, and so is not the user's."""
    is_ours = file.startswith((f"{HEADERS}/", f"{zig.home()}/"))
    return is_ours or any(part in file for part in _LIBRARY_PATHS)


def compiled_flags(language: Language, options: Options) -> list[str]:
    """For OpenCL C and HIP."""
    arch = options.arch or Arch.GFX1100
    for flag in options.flags:
        if flag.startswith("--offload-arch") and flag != f"--offload-arch={arch}":
            raise InputError(f"choose the GPU with --arch, not with {flag}")
    flags = ["-x", language.value, f"-O{options.opt}", *_wave_flags(_wave_size(options))]
    if "-mcode-object-version=4" in options.flags:
        flags.append("-DWAVEDBG_CODE_OBJECT_V4")
    if language is Language.OPENCL:
        return [
            *flags,
            *_device_flags(arch),
            *("-cl-no-stdinc", "-cl-kernel-arg-info"),
            # In C99 a plain `inline` function has no body of its own for -O0 to call.
            *(() if any(map(_OPENCL_CXX.match, options.flags)) else ["-fgnu89-inline"]),
            "-Wno-error=incompatible-pointer-types",  # only a warning before clang 22
            *("-include", str(HEADERS / "opencl" / "wavedbg_opencl.h")),
        ]
    return [
        *flags,
        *(f"--target={_HOST}", f"--offload-arch={arch}"),
        *("--offload-device-only", "--no-gpu-bundle-output", "-nogpuinc", "-cuid=wavedbg"),
        # With -c the driver would start a linker, which ziglang's cannot.
        *("-S", "-Xclang", "-emit-obj"),
        "-mprintf-kind=buffered",  # the default needs a host thread to answer each call
        "-fstandalone-debug",  # or a struct that only host code constructs has no members
        # Ahead of the user's folders, since ROCm's own headers cannot be mixed with these.
        *("-nostdinc", f"-I{HEADERS / 'hip'}"),
        *(f"-isystem{zig.home() / 'lib' / folder}" for folder in _HOST_HEADERS),
        *(f"-D{define}" for define in _HOST_DEFINES),
        *("-include", str(HEADERS / "hip" / "wavedbg_hip.h")),
    ]


def assembly_flags(path: Path, source: bytes, options: Options) -> list[str]:
    """What the options leave open, the file's own directives decide."""
    preprocessed = path.suffix == ".S"
    wave_size = _wave_size(options)
    if directive := _WAVE32_DIRECTIVE.search(source):
        wave_size = 32 if directive[1] == b"1" else 64
    # Listings name 16-bit halves, as in v0.h, which the assembler for gfx12 takes only on request.
    halves = ("-Xclangas", "-target-feature", "-Xclangas", "+real-true16")
    return [
        *("-x", Language.ASSEMBLY.value if preprocessed else "assembler"),
        *_device_flags(_assembly_processor(path, source, options.arch)),
        *_wave_flags(wave_size),
        *(halves if _HALF_REGISTER.search(source) else ()),
        *(() if preprocessed else map(_assembler_symbol, options.defines)),
        f"-I{path.absolute().parent}",  # `.include` does not look beside the file by itself
    ]


def _assembly_processor(path: Path, source: bytes, arch: Arch | None) -> str:
    directive = _TARGET_DIRECTIVE.search(source)
    stated = targets.processor_in(directive[1].decode(errors="replace")) if directive else None
    if stated is None:
        return arch or Arch.GFX1100
    if stated not in targets.ARCH_OF_PROCESSOR:
        raise InputError(f"{path}: written for {stated}; {targets.SUPPORTED}")
    if arch not in (None, targets.ARCH_OF_PROCESSOR[stated]):
        raise InputError(f"{path}: written for {stated}, not {arch}")
    return stated


def _assembler_symbol(define: str) -> str:
    return f"-Wa,-defsym,{define}" if "=" in define else f"-Wa,-defsym,{define}=1"


def _device_flags(processor: str) -> list[str]:
    return ["--target=amdgcn-amd-amdhsa", f"-mcpu={processor}", "-c"]


def _wave_size(options: Options) -> int:
    """The headers must be told the size that clang will use, even if a flag chooses it."""
    chosen = [_WAVE_SIZE_FLAGS[flag] for flag in options.flags if flag in _WAVE_SIZE_FLAGS]
    if chosen and options.wave_size not in (None, chosen[-1]):
        raise InputError(f"a flag asks for wave{chosen[-1]}, not wave{options.wave_size}")
    return chosen[-1] if chosen else options.wave_size or 32


def _wave_flags(wave_size: int) -> list[str]:
    flags = [f"-DWAVEDBG_WAVE_SIZE={wave_size}"]
    return [*flags, "-mwavefrontsize64"] if wave_size == 64 else flags
