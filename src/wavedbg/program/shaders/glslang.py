"""From GLSL or HLSL to SPIR-V, with Khronos's glslang."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from wavedbg import cache, decoding
from wavedbg.errors import InputError
from wavedbg.program import files, limits
from wavedbg.program.shaders.includes import refuse_cycles
from wavedbg.program.shaders.spirv.module import Instruction, Module, assemble, string_words
from wavedbg.program.shaders.spirv.numbers import Op
from wavedbg.program.shaders.spirv.sources import ALLOW_INCLUDES
from wavedbg.program.toolchain import Build, Options, building, store
from wavedbg.program.toolchain.copies import Copies, workspace

_PROGRAMS = ("glslang", "glslangValidator")  # its new name and its old
_MOST_MESSAGES = 4
_TEXT_STARTS: dict[int, int] = {Op.STRING: 1, Op.SOURCE: 3, Op.SOURCE_CONTINUED: 0}


def compile_source(path: Path, options: Options) -> Build:
    """The image is SPIR-V, with lines, names and the text of each file."""
    text, main = files.read_text(path, limits.SOURCE_FILE), path.absolute()
    source = text.encode(errors="replace")
    if (program := next(filter(None, map(shutil.which, _PROGRAMS)), None)) is None:
        raise InputError(f"{path} needs glslang, which is in Debian's package glslang-tools")
    flags = [*_language_flags(path, source, options), *building.user_flags(options)]
    flags.append(f"-I{main.parent}")  # glslang searches the last folder first
    folder = str(Path.cwd()) if options.flags else ""  # flags may hold relative paths
    key = cache.digest(store.stamp(Path(program).resolve()), folder, source, str(main), *flags)
    if cached := store.fetch(key):
        return cached
    with workspace() as name:
        output, began = Path(name, "shader.spv"), Path(name).stat().st_ctime_ns
        copies = Copies(main, flags, Path(name, "copies"), _acceptable)
        refuse_cycles(main, copies.folders)
        command = [program, "-o", str(output), *map(copies.redirected, (*flags, str(main)))]
        done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, check=False)
        if done.returncode or not output.exists():
            raise InputError(f"cannot compile {path}:\n{_complaints(done, copies, path)}")
        built = Build(_restored(output.read_bytes(), copies), _version(program), b"")
    building.keep_build(key, built, main, copies.sources, flags, began)
    return built


def _language_flags(path: Path, source: bytes, options: Options) -> list[str]:
    flags = ["-V", "-g", "-S", "comp", "--auto-map-bindings"]
    is_hlsl = path.suffix.lower() == ".hlsl"
    if not any(flag.startswith("--target-env") for flag in options.flags):
        # For a later version, older releases write HLSL's buffers in a form that is invalid.
        flags += "--target-env", "vulkan1.1" if is_hlsl else "vulkan1.2"
    if not is_hlsl:
        return flags
    # The optimiser would take away the variables.
    flags += ["-D", "-Od"] if str(options.opt) == "0" else ["-D"]
    entry = re.search(rb"\[\s*numthreads\b[^\]]*\]\s*(?:\[[^\]]*\]\s*)*void\s+(\w+)", source)
    return [*flags, "-e", entry[1].decode() if entry else "main"]


def _acceptable(data: bytes) -> bytes:
    """In ASCII, since glslang 12 garbles any other byte and its neighbours, even line ends."""
    source = _with_includes_allowed(decoding.plain(data))
    return re.sub(rb"[\x7f-\xff]", lambda byte: b"\x7f%02x" % byte[0][0], source)


def _unescaped(text: bytes, copies: Copies) -> bytes:
    named = os.fsencode(copies.restored(os.fsdecode(text)))
    return re.sub(rb"\x7f([0-9a-f]{2})", lambda escape: bytes([int(escape[1], 16)]), named)


def _with_includes_allowed(source: bytes) -> bytes:
    """glslc takes `#include` as it is, but glslang wants a directive."""
    version = re.search(rb"^[ \t]*#[ \t]*version\b.*\n", source, re.MULTILINE)
    if not version or b"include" not in source or b"GL_GOOGLE_include_directive" in source:
        return source
    head = source[: version.end()]
    next_line = head.count(b"\n") + 1
    return head + f"{ALLOW_INCLUDES}\n#line {next_line}\n".encode() + source[len(head) :]


def _restored(spirv: bytes, copies: Copies) -> bytes:
    def restore(instruction: Instruction) -> Instruction:
        start = _TEXT_STARTS.get(instruction.op, len(instruction.words))
        if start >= len(instruction.words):
            return instruction
        text = string_words(_unescaped(instruction.data(start), copies))
        return Instruction(instruction.op, (*instruction.words[:start], *text))

    module = Module(spirv)
    return assemble(module.header, map(restore, module.instructions))


def _complaints(done: subprocess.CompletedProcess[bytes], copies: Copies, path: Path) -> str:
    text = os.fsdecode(_unescaped(done.stdout + done.stderr, copies))
    text = text.replace(str(path.absolute()), str(path))
    lines = [line.strip() for line in text.splitlines() if line.strip() not in ("", str(path))]
    summary = re.compile(
        r"compilation terminated|compilation errors|is not generated|Missing entry"
    )
    kept = [line.removeprefix("ERROR: ") for line in lines if not summary.search(line)] or lines
    return "\n".join(kept[:_MOST_MESSAGES]) or "glslang crashed"


def _version(program: str) -> str:
    done = subprocess.run([program, "--version"], capture_output=True, text=True, check=False)
    number = re.search(r"Glslang Version: (?:\d+:)?([\d.]+)", done.stdout)
    return f"glslang {number[1]}" if number else "glslang"
