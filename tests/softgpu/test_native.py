"""Native code: its cache, and its independence of the host."""

import json
import os
import subprocess
import sys

import pytest

from wavedbg.errors import Error
from wavedbg.jit import U32, Single, give, native
from wavedbg.jit.control import parameter
from wavedbg.jit.function import Function

# 1 + 2, in a process of its own.
COMMAND = [sys.executable, "-m", "wavedbg", "run-isa", "--json", "--words"]
WORDS = "0xbe800081,0xbe810082,0x80020100,0xbfb00000"


def start(cache):
    environment = {**os.environ, "WAVEDBG_CACHE": str(cache)}
    return subprocess.Popen([*COMMAND, WORDS], env=environment, stdout=subprocess.PIPE, text=True)


def adds_up(process):
    output, _ = process.communicate()
    return process.returncode == 0 and json.loads(output)["sgpr"][:3] == [1, 2, 3]


def entries(cache):
    return {path: path.read_bytes() for path in sorted(cache.glob("*/*"))}


def test_a_cache_written_by_two_at_once_and_then_damaged_is_rebuilt(tmp_path):
    assert all(map(adds_up, [start(tmp_path), start(tmp_path)]))
    sound = entries(tmp_path)
    assert {path.parent.name for path in sound} == {"index", "native"}
    others = list(sound.values())
    for number, (path, content) in enumerate(sound.items()):
        flipped = content[:-40] + bytes([content[-40] ^ 1]) + content[-39:]
        path.write_bytes(
            [content[: len(content) // 2], b"", flipped, others[number - 1]][number % 4]
        )
    assert adds_up(start(tmp_path))
    assert entries(tmp_path) == sound


def test_a_missing_callee_is_rebuilt(tmp_path):
    assert adds_up(start(tmp_path))
    for path in sorted(tmp_path.glob("native/*"))[::2]:
        path.unlink()
    assert adds_up(start(tmp_path))


def test_a_cache_that_cannot_be_written_is_done_without(tmp_path):
    (tmp_path / "file").touch()
    assert adds_up(start(tmp_path / "file"))


def test_code_that_needs_an_unknown_symbol_is_refused():
    function = Function()
    with function.tracing():
        give(U32(Single.intrinsic("sin", parameter(Single)).bits))
    with pytest.raises(Error, match="needs sinf"):
        native.install("needs a sine", function)


# The C library's rounding mode stands for whatever another extension module may have changed.
UNDER_UPWARD_ROUNDING = """
import ctypes, numpy as np
from tests.support.rig import Arch, Rig
rig = Rig("v_add_f32 v0, 1.0, v1", Arch.GFX1100)
registers = rig.registers(vgprs={1: 0x3080_0000})
one, tiny = np.float32([1, 2**-30])
libm = ctypes.CDLL("libm.so.6")
libm.fesetround({"x86_64": 0x800, "aarch64": 0x400000}[__import__("platform").machine()])
print(hex(rig.run(registers).registers.vgprs[0, 0]), one + tiny > one)
"""


def test_the_hosts_float_state_neither_leaks_in_nor_is_lost():
    output = subprocess.check_output([sys.executable, "-c", UNDER_UPWARD_ROUNDING], text=True)
    assert output.split() == ["0x3f800000", "True"]


# Leaves only single free pages, 4 GiB apart, where the next mappings will go.
_AMONG_HOLES = """
import ctypes
from wavedbg.api.words import run_words

run_words([0xBFB00000], "gfx1201", 32, None)
libc = ctypes.CDLL(None)
libc.mmap.restype = ctypes.c_void_p
reserve = lambda size: libc.mmap(None, ctypes.c_size_t(size), 0, 0x4022, -1, ctypes.c_long(0))
start = reserve(200 << 32)
while reserve(4096) > start:
    pass
for index in range(1, 200):
    libc.munmap(ctypes.c_void_p(start + (index << 32)), ctypes.c_size_t(4096))
print(run_words([0x7E004AF2, 0xBFB00000], "gfx1201", 32, None)["vgpr"][0][0])  # v_exp_f32 v0, 1.0
"""


def test_code_is_linked_wherever_there_is_room():
    done = subprocess.run([sys.executable, "-c", _AMONG_HOLES], capture_output=True, text=True)
    assert (done.stderr, done.stdout) == ("", f"{0x4000_0000}\n")


# Leaves no free page near another, and then links v_mbcnt_lo_u32_b32 and v_exp_f32.
FRAGMENTED = """
import ctypes, mmap
from wavedbg.isa import Arch
from wavedbg.softgpu.bare import run_words

libc = ctypes.CDLL(None)
libc.mmap.restype = ctypes.c_void_p
libc.mmap.argtypes = ctypes.c_void_p, ctypes.c_size_t, *[ctypes.c_int] * 3, ctypes.c_long
libc.munmap.argtypes = ctypes.c_void_p, ctypes.c_size_t
reserve = lambda size: libc.mmap(None, size, 0, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS, -1, 0)
run_words([0xBFB00000], Arch.GFX1100, 32)
start = reserve(2**38)
while reserve(mmap.PAGESIZE) > start:
    pass
for hole in range(start, start + 2**38, 2**32):
    libc.munmap(hole, mmap.PAGESIZE)
outcome = run_words([0xD71F0001, 0x000100C1, 0x7E044B01, 0xBFB00000], Arch.GFX1100, 32)
print(outcome.registers.vgprs[1, 5])
"""


def test_code_links_however_far_apart_the_free_pages_are():
    done = subprocess.run([sys.executable, "-c", FRAGMENTED], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("5\n", "")
