"""The macros of Linux's amdgpu headers, as outside answers. Run this module to download them.

gc = registers(arch)
gc["regSQ_CMD"], gc["regSQ_CMD_BASE_IDX"], gc["SQ_CMD__CMD_MASK"], gc["SQ_CMD__CMD__SHIFT"]
macros("amdgpu/amdgpu_vm.h")["AMDGPU_PTE_MTYPE_NV10_SHIFT(3)"]
macros("include/soc21_enum.h")["SQ_IND_CMD_CMD_KILL"]
"""

import fcntl
import functools
import re
import subprocess
import tempfile
from pathlib import Path

from tests.support.downloads import DOWNLOADS

PACKAGE = "linux-source-6.12"
SOURCE = DOWNLOADS / PACKAGE
AMD = SOURCE / "drivers/gpu/drm/amd"
UAPI = SOURCE / "include/uapi"  # for a C compiler's -I; it holds drm/

_WANTED = (
    "drivers/gpu/drm/amd/amdgpu/*.h",
    "drivers/gpu/drm/amd/include/soc2?_enum.h",
    "drivers/gpu/drm/amd/include/asic_reg/gc/gc_1[12]_0_[03]_*.h",
    "include/uapi/drm/*",
)
_VERSIONS = {"gfx1100": "11_0_0", "gfx1201": "12_0_0"}

_DEFINE = re.compile(r"^#[ \t]*define[ \t]+(\w+)(?:\((.*?)\))?[ \t]+(.+)$", re.MULTILINE)
_ENUMERATOR = re.compile(r"^\s*(\w+)()\s*= (\w+),$", re.MULTILINE)
_CAST = re.compile(r"\((?:uint64_t|u64|u32|unsigned)\)")


def download():
    DOWNLOADS.mkdir(parents=True, exist_ok=True)
    with (DOWNLOADS / f"{PACKAGE}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if SOURCE.is_dir():
            return
        with tempfile.TemporaryDirectory(dir=DOWNLOADS) as folder:
            subprocess.run(["apt-get", "download", "-qq", PACKAGE], cwd=folder, check=True)
            unpack = 'dpkg-deb --fsys-tarfile *.deb | tar -xO --wildcards "*.tar.xz" | xz -dT0'
            unpack += ' | tar -x --wildcards "$@"'
            wanted = [f"{PACKAGE}/{pattern}" for pattern in _WANTED]
            subprocess.run(["sh", "-c", unpack, "sh", *wanted], cwd=folder, check=True)
            (Path(folder) / PACKAGE).rename(SOURCE)


class Macros:
    """Indexed by an integer expression over macros and enumerators."""

    def __init__(self, source):
        source = re.sub(r"/\*.*?\*/|//[^\n]*|\\\n", " ", source, flags=re.DOTALL)
        found = _DEFINE.findall(source) + _ENUMERATOR.findall(source)
        self._definitions = {name: (parameters, body) for name, parameters, body in found}
        self.fields = functools.cache(self._fields)

    def __contains__(self, name):
        return name in self._definitions

    def __iter__(self):
        return iter(self._definitions)

    def __getitem__(self, expression):
        return self._evaluate(expression, {})

    def _fields(self, register):
        """The mask of each field of a register."""
        prefix = f"{register}__"
        masks = (name for name in self if name.startswith(prefix) and name.endswith("_MASK"))
        return {name.removeprefix(prefix).removesuffix("_MASK"): self[name] for name in masks}

    def _evaluate(self, expression, arguments):
        expression = re.sub(r"\b(0x[0-9a-fA-F]+|\d+)[uUlL]+\b", r"\1", expression)
        code = compile(_CAST.sub("", expression).strip(), "a macro", "eval")
        macros = {name: self._value(name) for name in code.co_names if name not in arguments}
        return eval(code, {"__builtins__": {}}, macros | arguments)

    def _value(self, name):
        parameters, body = self._definitions[name]
        if not parameters:
            return self[body]
        names = parameters.replace(",", " ").split()
        return lambda *values: self._evaluate(body, dict(zip(names, values, strict=True)))


@functools.cache
def macros(*headers):
    """Those of some headers, given as paths under `AMD` or in full."""
    download()
    return Macros("\n".join((AMD / header).read_text() for header in headers))


def registers(arch):
    """The offsets and fields of the graphics core's registers."""
    stem = f"include/asic_reg/gc/gc_{_VERSIONS[arch]}"
    return macros(f"{stem}_offset.h", f"{stem}_sh_mask.h")


def holds_in_c(headers, claims, more=""):
    source = "".join(f'#include "{header}"\n' for header in ("stddef.h", *headers)) + more
    source += "".join(f'_Static_assert({claim}, "");\n' for claim in claims)
    command = ["clang-22", "-fsyntax-only", "-D__user=", "-I/usr/include/libdrm", "-xc", "-"]
    done = subprocess.run(command, input=source, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


if __name__ == "__main__":
    download()
