"""Running ziglang's clang and lld, and turning their complaints into short messages."""

import functools
import importlib.util
import os
import re
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from wavedbg.errors import InputError
from wavedbg.program import files, limits

_MOST_LINES = 16
_LONGEST_LINE = 400
_NOISE = (">>>", "In file included", "zig: error: clang frontend command failed")
_UNDEFINED = re.compile(r"error: undefined (?:\w+ )?symbol: (.+)")


@functools.cache
def home() -> Path:
    spec = importlib.util.find_spec("ziglang")
    if spec is None or spec.origin is None:
        raise InputError("compiling needs the ziglang package: pip install ziglang")
    return Path(spec.origin).parent


def executable() -> Path:
    return home() / ("zig.exe" if os.name == "nt" else "zig")


def run(tool: str, arguments: Sequence[str], stdin: bytes = b"") -> str:
    """A tool's output. If it fails, an InputError with its diagnostics."""
    return converse(tool, arguments, stdin)[0]


def converse(tool: str, arguments: Sequence[str], stdin: bytes) -> tuple[str, str]:
    """As `run`, and also the messages of a tool that succeeds."""
    # CPATH, CCC_OVERRIDE_OPTIONS and their like would change the result unseen by the cache.
    kept = {name: os.environ[name] for name in ("TMPDIR", "SYSTEMROOT") if name in os.environ}
    try:
        result = subprocess.run(
            [executable(), tool, *arguments], input=stdin, capture_output=True, env=kept
        )
    except (OSError, ValueError) as error:
        raise InputError(f"cannot run ziglang's {tool}: {error}") from None
    if result.returncode != 0:
        diagnostics = _shortened(result.stderr.decode(errors="replace"))
        raise InputError(diagnostics or f"{tool} ended with status {result.returncode}")
    return result.stdout.decode(errors="replace"), result.stderr.decode(errors="replace")


def version() -> str:
    return run("clang", ["--version"]).partition("\n")[0].replace(" version", "") + " (ziglang)"


def link(relocatable: bytes) -> bytes:
    with tempfile.TemporaryDirectory(prefix="wavedbg-") as folder:
        source, output = Path(folder, "kernel.o"), Path(folder, "kernel.hsaco")
        source.write_bytes(relocatable)
        # -Bsymbolic lets assembly reach its own global symbols relative to the program counter.
        flags = ["-shared", "--no-undefined", "-Bsymbolic", "--threads=1"]
        try:
            run("ld.lld", [*flags, str(source), "-o", str(output)])
        except InputError as error:
            if undefined := _UNDEFINED.findall(str(error)):
                raise InputError(f"used but never defined: {', '.join(undefined)}") from None
            raise InputError(str(error).replace(f"{folder}{os.sep}", "")) from None
        return files.read(output, limits.DECOMPRESSED)


def _shortened(diagnostics: str) -> str:
    # What follows a crash is a request for a bug report and a stack dump.
    lines = diagnostics.partition("PLEASE submit a bug report")[0].splitlines()
    lines = [line for line in lines if line.strip() and not line.startswith(_NOISE)]
    shown = [line[:_LONGEST_LINE] for line in lines[:_MOST_LINES]]
    if len(lines) > _MOST_LINES:
        shown.append(f"... and {len(lines) - _MOST_LINES} more lines")
    return "\n".join(shown)
