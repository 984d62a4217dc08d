"""From a source file to a linked code object."""

import contextlib
import os
import re
import time
from pathlib import Path
from typing import NamedTuple

from wavedbg import cache, decoding
from wavedbg.errors import InputError
from wavedbg.program import files, limits
from wavedbg.program.containers import elf
from wavedbg.program.toolchain import lds, macros, store, zig
from wavedbg.program.toolchain.copies import Copies, workspace
from wavedbg.program.toolchain.languages import (
    Language,
    assembly_flags,
    compiled_flags,
    is_shipped_header,
    language_of,
)
from wavedbg.program.toolchain.libraries import Library, find_libraries
from wavedbg.program.toolchain.options import Options
from wavedbg.program.toolchain.store import Build

# A variable that points at the kernel instantiated on demand, however its name was spelt.
INSTANCE_POINTER = "wavedbg_instance"

_COMMON_FLAGS = ("-g", "-w", "-ferror-limit=3", "-fno-color-diagnostics", "-fno-crash-diagnostics")
_TEMPLATE_NAME = re.compile(r"[\w:]+\s*<[\w\s:,<>*&()+\-.'\[\]]*>")
# The assembler does not report the files that it reads.
_UNTRACKED = re.compile(rb"\.(?:include|incbin)\s*\\?\"", re.IGNORECASE)


class _Recipe(NamedTuple):
    flags: list[str]
    library: Library | None


def build(path: Path, options: Options, instance: str | None = None) -> Build:
    """Compile and link, also instantiating the HIP template kernel named by `instance`."""
    source = files.read(path, limits.SOURCE_FILE)
    main = path.absolute()  # so that it cannot be taken for a flag
    inputs = [str(main)] if instance is None else ["-include", str(main), "-"]
    stdin = b"" if instance is None else _instantiation(instance)
    recipes = _recipes(path, source, options, [*_COMMON_FLAGS, *user_flags(options), *inputs])
    key = cache.digest(
        *Build._fields,
        store.stamp(zig.executable()),
        str(Path.cwd()) if options.flags else "",  # flags may hold relative paths
        source,
        stdin,
        *(flag for recipe in recipes for flag in recipe.flags),
        *(recipe.library.identity() for recipe in recipes if recipe.library),
    )
    if cached := store.fetch(key):
        return cached
    try:
        return _build_with_fallback(key, recipes, main, stdin)
    except InputError as error:
        raise InputError(_failure(path, instance, str(error))) from None


def _recipes(path: Path, source: bytes, options: Options, tail: list[str]) -> list[_Recipe]:
    language = language_of(path)
    if language is Language.OPENCL or language is Language.HIP:
        flags = compiled_flags(language, options)
        return [
            _Recipe([*flags, *library.flags_for(language), *tail], library)
            for library in find_libraries(language)
        ]
    with files.blaming(path):
        text = decoding.plain(source)
    return [_Recipe([*assembly_flags(path, text, options), *tail], None)]


def _build_with_fallback(key: str, recipes: list[_Recipe], main: Path, stdin: bytes) -> Build:
    """A library that happens to be installed must not break what builds without it."""
    try:
        return _build(key, recipes[0], main, stdin)
    except InputError:
        for recipe in recipes[1:]:
            with contextlib.suppress(InputError):
                return _build(key, recipe, main, stdin)
        raise


def _build(key: str, recipe: _Recipe, main: Path, stdin: bytes) -> Build:
    relocatable, messages, read, began = _compile(main, recipe.flags, stdin)
    library = f" with {recipe.library.description}" if recipe.library else ""
    built = Build(zig.link(relocatable), zig.version() + library, lds.worth_keeping(messages))
    # ziglang's headers change only with its executable, which is part of the key.
    inputs = {main, *(path for path in read if not path.is_relative_to(zig.home()))}
    keep_build(key, built, main, inputs, recipe.flags, began)
    return built


def keep_build(
    key: str, built: Build, main: Path, inputs: set[Path], flags: list[str], began: int
) -> None:
    if _is_cacheable(main, inputs, began):
        store.keep(key, built, sorted(inputs | _rivals(main, inputs, flags)))


def user_flags(options: Options) -> list[str]:
    return [
        *(f"-D{define}" for define in options.defines),
        *(f"-I{Path(folder).absolute()}" for folder in options.includes),
        *options.flags,
    ]


def _instantiation(name: str) -> bytes:
    if not _TEMPLATE_NAME.fullmatch(name.strip()):
        raise InputError(f"{name!r} is not a template kernel's name, such as 'rms<half,256>'")
    return f'extern "C" {{ __attribute__((device)) auto {INSTANCE_POINTER} = &{name}; }}\n'.encode()


def _compile(main: Path, flags: list[str], stdin: bytes) -> tuple[bytes, str, list[Path], int]:
    """The object file, clang's messages, the files that were read, and the time of starting."""
    with workspace() as folder:
        output, rule = Path(folder, "kernel.o"), Path(folder, "kernel.d")
        rule.touch()
        began = rule.stat().st_ctime_ns
        # The driver ignores -MD when it compiles for the device alone.
        tracking = ["-dependency-file", str(rule), "-MT", "kernel", "-sys-header-deps"]
        passed = [word for flag in tracking for word in ("-Xclang", flag)]
        macros.write_shields(Path(folder), flags)
        # The assembler counts only line feeds, and stumbles over a byte order mark.
        convert = decoding.plain if language_of(main) is Language.ASSEMBLY else decoding.as_utf8
        copies = Copies(main, flags, Path(folder, "copies"), convert)
        passed += [f"-isystem{folder}", "-o", str(output)]
        try:
            messages = _run_clang([*_on_copies(copies, main, flags), *passed], stdin)
        except InputError as error:
            raise InputError(copies.restored(str(error))) from None
        relocatable = output.read_bytes() if output.exists() else b""
        if not relocatable.startswith(elf.MAGIC):
            raise InputError("with these flags the compiler writes no object file")
        named = _prerequisites(os.fsdecode(rule.read_bytes()))
        read = [Path(copies.restored(str(path))) for path in named if path.parent != rule.parent]
        return relocatable, messages, read, began


def _on_copies(copies: Copies, main: Path, flags: list[str]) -> list[str]:
    if not copies.originals:
        return flags
    return [
        *map(copies.redirected, flags),
        # For the files that have no copy, such as those that a macro names.
        *(f"-I{folder}" for folder in (main.parent, *copies.folders)),
        *(f"-ffile-prefix-map={copy}={original}" for copy, original in copies.originals.items()),
    ]


def _run_clang(flags: list[str], stdin: bytes) -> str:
    try:
        return zig.converse("clang", [*lds.DUMP_FLAGS, *flags], stdin)[1]
    except InputError as error:
        if lds.DUMP_HEADING in str(error):  # the back end's complaint is buried under the IR
            zig.run("clang", flags, stdin)
        raise


def _prerequisites(rule: str) -> list[Path]:
    words = re.findall(r"(?:\\ |\S)+", rule.partition(":")[2].replace("\\\n", " "), re.ASCII)
    return [Path(re.sub(r"\\([ #])|\$(\$)", r"\1\2", word)).absolute() for word in words]


def _is_cacheable(main: Path, inputs: set[Path], began: int) -> bool:
    """Not if a header changed under the compiler. The main file's first state is in the key."""
    try:
        edited = any(began <= path.stat().st_ctime_ns <= time.time_ns() for path in inputs - {main})
        texts = (decoding.as_utf8(path.read_bytes()) for path in inputs)
        return not edited and not any(map(_UNTRACKED.search, texts))
    except (OSError, InputError):
        return False


def _rivals(main: Path, inputs: set[Path], flags: list[str]) -> set[Path]:
    """Where a new header could appear and be found before one that was read."""
    matches = (re.fullmatch(r"-(?:I|isystem|iquote)(.*)", flag) for flag in flags)
    named = (match[1] or flags[index + 1] for index, match in enumerate(matches) if match)
    searched = {main.parent, *(Path(folder).absolute() for folder in named)}
    spellings = {
        path.relative_to(folder)
        for path in inputs
        for folder in searched
        if path.is_relative_to(folder)
    }
    folders = searched | {path.parent for path in inputs}
    users = (folder for folder in folders if not is_shipped_header(f"{folder}/"))
    return {folder / spelling for folder in users for spelling in spellings}


def _failure(path: Path, instance: str | None, diagnostics: str) -> str:
    diagnostics = diagnostics.replace(f"{path.absolute()}:", f"{path}:")
    if instance is None:
        heading = f"cannot compile {path}"
    else:
        heading = f"cannot instantiate {instance} from {path}"
        # Keep the message, and drop the quotation of a line that the user never wrote.
        diagnostics = re.sub(r"<stdin>:\d+:\d+: (.*)(?:\n +\d* \|.*)*", r"\1", diagnostics)
    return heading + (":\n" if "\n" in diagnostics else ": ") + diagnostics
