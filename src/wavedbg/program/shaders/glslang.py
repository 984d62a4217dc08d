"""From GLSL or HLSL to SPIR-V, with Khronos's glslang."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from wavedbg import cache
from wavedbg.errors import InputError
from wavedbg.program import files, limits
from wavedbg.program.shaders.spirv.module import Instruction, Module, assemble, string_words
from wavedbg.program.shaders.spirv.numbers import Op
from wavedbg.program.shaders.spirv.sources import ALLOW_INCLUDES
from wavedbg.program.toolchain import Build, Options, building, store

_PROGRAMS = ("glslang", "glslangValidator")  # its new name and its old
_MOST_MESSAGES = 4


def compile_source(path: Path, options: Options) -> Build:
    """The image is SPIR-V, with lines, names and the text of each file."""
    source, main = files.read(path, limits.SOURCE_FILE), path.absolute()
    if (program := next(filter(None, map(shutil.which, _PROGRAMS)), None)) is None:
        raise InputError(f"{path} needs glslang, which is in Debian's package glslang-tools")
    flags = [*_language_flags(path, source, options), *building.user_flags(options)]
    flags.append(f"-I{main.parent}")  # glslang searches the last folder first
    folder = str(Path.cwd()) if options.flags else ""  # flags may hold relative paths
    key = cache.digest(store.stamp(Path(program).resolve()), folder, source, str(main), *flags)
    if cached := store.fetch(key):
        return cached
    with tempfile.TemporaryDirectory(prefix="wavedbg-") as name:
        output, rule = Path(name, "shader.spv"), Path(name, "shader.d")
        rule.touch()
        began = rule.stat().st_ctime_ns
        given = _with_includes_allowed(main, source, Path(name))
        command = [program, *flags, "--depfile", str(rule), "-o", str(output), str(given)]
        done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, check=False)
        if done.returncode or not output.exists():
            raise InputError(f"cannot compile {path}:\n{_complaints(done, given, path)}")
        built = Build(_renamed(output.read_bytes(), given, main), _version(program), b"")
        inputs = {main, *building.prerequisites(os.fsdecode(rule.read_bytes()))} - (
            {given} - {main}
        )
    building.keep_build(key, built, main, inputs, flags, began)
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


def _with_includes_allowed(main: Path, source: bytes, folder: Path) -> Path:
    """glslc takes `#include` as it is, but glslang wants a directive, so it is given a copy."""
    version = re.search(rb"^[ \t]*#[ \t]*version\b.*\n", source, re.MULTILINE)
    if not version or b"include" not in source or b"GL_GOOGLE_include_directive" in source:
        return main
    head, copy = source[: version.end()], folder / "copy.comp"
    next_line = head.count(b"\n") + 1
    copy.write_bytes(head + f"{ALLOW_INCLUDES}\n#line {next_line}\n".encode() + source[len(head) :])
    return copy


def _renamed(spirv: bytes, old: Path, new: Path) -> bytes:
    module = Module(spirv)
    instructions = (
        Instruction(Op.STRING, (each.words[0], *string_words(os.fsencode(new))))
        if each.op == Op.STRING and each.text(1) == str(old)
        else each
        for each in module.instructions
    )
    return assemble(module.header, instructions)


def _complaints(done: subprocess.CompletedProcess[bytes], given: Path, path: Path) -> str:
    text = (done.stdout + done.stderr).decode(errors="replace").replace(str(given), str(path))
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
