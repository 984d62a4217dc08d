"""Khronos's validator stands before the driver, which trusts whatever it is given."""

import re
import shutil
import subprocess

from wavedbg import cache
from wavedbg.errors import InputError
from wavedbg.program.shaders.spirv.module import Module, assemble
from wavedbg.program.shaders.spirv.numbers import Op
from wavedbg.program.shaders.spirv.sources import is_unread_debug_record

_SHELF = "spirv"
# The layouts that RADV has features for.
_FLAGS = ("--target-env", "vulkan1.3", "--scalar-block-layout", "--workgroup-scalar-block-layout")
_TOO_NEW = re.compile(r"Invalid capability operand")
_LONGEST_MESSAGE = 600


def validate(module: Module) -> None:
    """A module with a capability that the validator predates is left to the driver."""
    # Old validators refuse new source languages and some debug records, which change no code.
    kept = (i for i in module.instructions if i.op not in (Op.SOURCE, Op.SOURCE_CONTINUED))
    binary = assemble(module.header, (i for i in kept if not is_unread_debug_record(module, i)))
    if cache.read(_SHELF, key := cache.digest(binary)) is not None:
        return
    if (validator := shutil.which("spirv-val")) is None:
        raise InputError("shaders need spirv-val, which is in Debian's package spirv-tools")
    done = subprocess.run([validator, *_FLAGS, "-"], input=binary, capture_output=True, check=False)
    message = re.sub(r"^error: (line )?\d+: ", "", done.stderr.decode(errors="replace").strip())
    if done.returncode == 0:
        cache.write(_SHELF, key, b"")
    elif not _TOO_NEW.match(message):
        raise InputError(
            f"invalid SPIR-V: {message[:_LONGEST_MESSAGE] or 'spirv-val crashed on it'}"
        )
