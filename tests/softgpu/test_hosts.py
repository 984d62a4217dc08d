"""The engine as a guest in someone's process: other processors, threads, forks and exits."""

import gc
import os
import platform
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.support.engine import AT_ONCE, Started
from wavedbg import InputError
from wavedbg.isa import Arch
from wavedbg.softgpu.bare import run_words
from wavedbg.target import Finished, Space


def output_of(script, *arguments, **environment):
    command = [sys.executable, "-c", script, *arguments]
    return subprocess.check_output(command, text=True, env=os.environ | environment, timeout=200)


@pytest.mark.parametrize(
    ("system", "machine"), [("Darwin", "arm64"), ("Windows", "AMD64"), ("Linux", "ppc64le")]
)
def test_an_unsupported_platform_is_named(monkeypatch, system, machine):
    monkeypatch.setattr(platform, "system", lambda: system)
    monkeypatch.setattr(platform, "machine", lambda: machine)
    with pytest.raises(InputError, match=f"needs Linux .* this is {system} on {machine}"):
        run_words([0xBFB0_0000], Arch.GFX1201, 32)


# Whatever the hosts do differently: masks, gathers, shuffles, fma, rounding and conversions.
ON_A_PROCESSOR = """
import hashlib, sys
import llvmlite.binding as llvm, numpy as np
if sys.argv[1] != "host":
    llvm.get_host_cpu_name = lambda: sys.argv[1]
    llvm.get_host_cpu_features = llvm.FeatureMap
from tests.support.rig import CAREFUL, Arch, Rig
rig = Rig('''
    s_setreg_b32 hwreg(1, 0, 8), s0
    v_fma_f32 v10, v0, v1, v2
    v_fma_f64 v[12:13], v[0:1], v[2:3], v[4:5]
    v_fma_f16 v14.h, v0.l, v1.h, v2.l
    v_rndne_f32 v15, v0
    v_cvt_u32_f64 v16, v[0:1]
    v_exp_f32 v17, v3
    v_add_nc_u32_dpp v18, v0, v1 row_shr:3
    ds_bpermute_b32 v19, v0, v1
    v_and_b32 v20, 255, v0
    ds_store_b32 v20, v1
    ds_load_b64 v[22:23], v20
    v_cmp_lt_f32 vcc, v0, v1
''', Arch.GFX1201, 64, CAREFUL)
numbers = np.random.default_rng(0)
for mode in (0xF0, 0xF6, 0x09):
    words = numbers.integers(0, 2**32, (6, 64), np.uint32)
    words[:, :32] = words[:, :32] & 0x8777_8777 | 0x3800_3800
    words[:, 60:] = numbers.choice([0, 1, 0x7F80_0000, 0x7FF0_7C01], (6, 4))
    start = rig.registers(vgprs=enumerate(words), exec=0xFFF7_FFFF_FF0F_FFFE, mode=0xF0)
    start.scalars[0] = mode
    after, fault, _ = rig.run(start)
    print(fault, after.vcc, hashlib.sha256(after.vgprs).hexdigest())
"""


@pytest.mark.parametrize("processor", ["x86-64-v3", "x86-64-v2"])
def test_processors_without_avx512_or_without_avx_and_fma_give_the_same_bits(processor):
    expected = output_of(ON_A_PROCESSOR, "host")
    assert [line.split()[0] for line in expected.splitlines()] == 3 * ["None"]
    without_fma = "glibc.cpu.hwcaps=-FMA,-FMA4,-AVX2"  # in the C library too
    assert output_of(ON_A_PROCESSOR, processor, GLIBC_TUNABLES=without_fma) == expected


# The compiler's process is stopped, so whatever waited for it would wait for ever.
DURING_A_COMPILATION = """
import os, signal, subprocess, threading
from tests.support.rig import Arch, Rig
rig = Rig(200 * "v_fma_f16 v0.l, v0.l, v1.l, v2.l\\n", Arch.GFX1100)
other = Rig("s_mov_b32 s0, 5", Arch.GFX1100)
started, communicate = threading.Event(), subprocess.Popen.communicate
def stall(child, text):
    child.send_signal(signal.SIGSTOP)
    started.set()
    return communicate(child, text)
subprocess.Popen.communicate = stall
rig.execution.code.promote(0, rig.registers().mode)
started.wait()
print(other.run(other.registers()).registers.scalars[0])
"""


def test_a_long_compilation_holds_up_neither_other_code_nor_the_exit():
    assert output_of(DURING_A_COMPILATION) == "5\n"


FORKING_WHILE_ANOTHER_THREAD_COMPILES = """
import os, signal, threading, time
from wavedbg.isa import Arch
from wavedbg.softgpu.bare import run_words
from wavedbg.jit import compiler
inside, compile_here = threading.Event(), compiler.compile_here
def slowly(*arguments):
    compiler.compile_here = compile_here
    inside.set()
    time.sleep(0.3)
    return compile_here(*arguments)
compiler.compile_here = slowly
words = [0xBE80_0085, 0xBFB0_0000], Arch.GFX1201, 32
threading.Thread(target=run_words, args=words).start()
inside.wait()
if os.fork() == 0:
    signal.alarm(100)
    os._exit(run_words(*words).registers.scalars[0])
print(os.waitstatus_to_exitcode(os.wait()[1]))
"""


def test_a_forked_process_can_launch(tmp_path):
    assert output_of(FORKING_WHILE_ANOTHER_THREAD_COMPILES, WAVEDBG_CACHE=str(tmp_path)) == "5\n"


SUM = """
kernel void k(global uint *out, uint count)
{
    for (uint i = 0; i < count; i++)
        out[get_global_id(0)] += i ^ out[0] >> 31;
}
"""


def test_launches_from_several_threads_at_once():
    def finish(run):
        return run.execution.resume()

    counts = range(300, 308)
    outs = [np.zeros(512, np.uint32) for _ in counts]
    runs = [
        Started(SUM, out, count, groups=8, deterministic=count % 2 == 0, hot=AT_ONCE)
        for out, count in zip(outs, counts, strict=True)
    ]
    with ThreadPoolExecutor(len(runs)) as threads:
        assert set(threads.map(finish, runs)) == {Finished()}
    assert [set(out.tolist()) for out in outs] == [{sum(range(count))} for count in counts]


@pytest.mark.parametrize("deterministic", [False, True])
def test_a_launch_that_is_dropped_is_freed_at_once(deterministic):
    out = np.zeros(64, np.uint32)
    run = Started(SUM, out, 3, deterministic=deterministic)
    if deterministic:
        run.execution.set_registers(0, run.execution.registers(0))
        run.execution.write(Space.GLOBAL, run.address_of("out"), b"0")
    assert run.execution.resume() == Finished()
    residents = weakref.ref(run.execution.residents)
    gc.disable()
    try:
        run.execution.close()
        del run
        assert residents() is None
    finally:
        gc.enable()
