"""From traced functions to machine code in this process, through the disk cache.

Object files are stored under a digest of their LLVM text, so equal functions compile once. An
index leads from a caller's own key to that digest, so that a warm start traces nothing.
"""

import atexit
import functools
import io
import json
import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import llvmlite
import llvmlite.binding as llvm

from wavedbg import cache
from wavedbg.errors import Error
from wavedbg.jit import compiler
from wavedbg.jit.function import SYMBOL, Function
from wavedbg.jit.host import processor

# A function of more lines may take seconds, which is worth starting a process for.
LONG = 1000

# What LLVM may call in the C library. Any other undefined symbol would crash the process.
_ROUNDINGS = ("fma", "floor", "ceil", "trunc", "rint")
_C_LIBRARY = {"memcpy", "memset", "fegetenv", "fesetenv", *_ROUNDINGS}
_C_LIBRARY |= {name + "f" for name in _ROUNDINGS}

_linked: dict[str, Any] = {}  # by symbol; dropping one of these trackers would unload its code
_indexed: dict[str, "Native"] = {}

# Held inside LLVM and lazy imports, where no other thread may be when the process forks or ends.
_lock = threading.RLock()
atexit.register(_lock.acquire)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )


class Native(NamedTuple):
    address: int
    notes: Any = None  # whatever JSON was stored with it


def obtain(key: str, build: Callable[[], Function]) -> int:
    """The address of the code for a key, which `build` traces if no cache has it."""
    return (find(key) or install(key, build())).address


def find(key: str) -> Native | None:
    with _lock:
        if key not in _indexed and (entry := cache.read("index", _index_key(key))):
            symbol, notes = json.loads(entry)
            if address := _link_cached(symbol):
                _indexed[key] = Native(address, notes)
        return _indexed.get(key)


def install(key: str, function: Function, notes: Any = None) -> Native:
    _indexed[key] = installed = Native(_link_traced(function), notes)
    cache.write("index", _index_key(key), json.dumps([function.symbol, notes]).encode())
    return installed


def _link_traced(function: Function) -> int:
    with _lock:
        if address := _link_cached(function.symbol):
            return address
    callees = {symbol: _link_traced(callee) for symbol, callee in function.callees.items()}
    code = _compile(function)
    cache.write("native", _object_key(function.symbol), " ".join(callees).encode() + b"\n" + code)
    return _link(function.symbol, code, callees)


def _link_cached(symbol: str) -> int:
    """The address of a function, or 0 if it or anything that it calls is not in the cache."""
    if symbol in _linked:
        return int(_linked[symbol][SYMBOL])
    entry = cache.read("native", _object_key(symbol))
    if entry is None:
        return 0
    names, code = entry.split(b"\n", 1)
    callees = {name: _link_cached(name) for name in names.decode().split()}
    return _link(symbol, code, callees) if all(callees.values()) else 0


def _link(symbol: str, code: bytes, callees: dict[str, int]) -> int:
    with _lock:
        if symbol not in _linked:  # another thread may have compiled the same function
            library = llvm.JITLibraryBuilder().add_object_img(code).add_current_process()
            for name, address in callees.items():
                library.import_symbol(name, address)
            _linked[symbol] = library.export_symbol(SYMBOL).link(_linker(), symbol)
        return int(_linked[symbol][SYMBOL])


def _compile(function: Function) -> bytes:
    text = function.text
    code = compiler.compile_apart(text, *processor()) if text.count("\n") > LONG else None
    with _lock:
        code = code or compiler.compile_here(text, *processor())
        undefined = _undefined_symbols(code)
    if unknown := undefined - _C_LIBRARY - function.callees.keys():
        raise Error(f"generated code needs {', '.join(sorted(unknown))}, which this host lacks")
    return code


def _undefined_symbols(code: bytes) -> set[str]:
    from elftools.elf.elffile import ELFFile

    table: Any = ELFFile(io.BytesIO(code)).get_section_by_name(".symtab")
    return {s.name for s in table.iter_symbols() if s.name and s["st_shndx"] == "SHN_UNDEF"}


@functools.cache
def _linker() -> Any:
    # JITLink keeps an object in one piece. The older linker maps each section wherever there is
    # room, and aborts if code lands over 2 GiB from its constants, as it may around a huge mapping.
    return llvm.create_lljit_compiler(compiler.target_machine(*processor()), use_jit_link=True)


def _object_key(symbol: str) -> str:
    return cache.digest(symbol, llvmlite.__version__, *processor(), *compiler.PASSES)


def _index_key(key: str) -> str:
    return cache.digest(key, _source_digest(), *processor())


@functools.cache
def _source_digest() -> str:
    """Changes with any file that could change what a key traces to."""
    package = Path(cache.__file__).parent
    rooms = "isa", "jit", "target", "softgpu", "checks"
    files = [path for room in rooms for path in (package / room).rglob("*.*")]
    files.append(package / "program" / "dispatch.py")
    sources = sorted(path for path in files if path.suffix != ".pyc" and path.is_file())
    return cache.digest(*(path.read_bytes() for path in sources))
