import signal
import subprocess
import sys
import threading

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import wavedbg
from tests.support.cli import EXAMPLES, RUNAWAY
from tests.support.programs import write
from tests.support.sessions import kernel_of, saxpy
from wavedbg import InputError
from wavedbg.softgpu.execution import SoftExecution


def floats(count=100):
    return np.arange(count, dtype=np.float32)


def test_importing_is_cheap():
    code = "import sys, wavedbg.ui.commands; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"lark", "rich", "prompt_toolkit", "llvmlite", "elftools"}.isdisjoint(loaded)


def test_a_program_lists_its_kernels():
    program = wavedbg.load(EXAMPLES / "saxpy.cl", arch="gfx1201", opt=1, wave_size=64)
    (kernel,) = program.kernels
    assert (kernel.name, kernel.arch, kernel.wave_size) == ("saxpy", "gfx1201", 64)
    assert kernel.parameters == ["x", "y", "a", "n"]
    assert "clang" in program.compiler
    assert program.opt == "1"


def test_each_run_goes_on_from_the_callers_arrays():
    y = np.zeros(100, np.float32)
    launch = saxpy(floats(), y)
    launch.run()
    launch.run()
    assert_array_equal(y, 4 * floats())


def test_debug_leaves_the_results_so_far():
    y = np.zeros(100, np.float32)
    with saxpy(floats(), y).debug() as session:
        session.execute("break 7 if $_wave == 1")
        session.execute("continue")
    assert_array_equal(y, np.where(floats() < 32, 2 * floats(), 0))
    with pytest.raises(InputError, match="closed"):
        session.execute("continue")


def test_arguments_by_name_and_as_strings():
    kernel = wavedbg.load(EXAMPLES / "saxpy.cl")["saxpy"]
    launch = kernel.launch(floats(4), 3, y="zeros:f32:4", n=4, groups=1, group_size=4)
    launch.run()
    assert launch.buffer("y").tolist() == launch.buffer(1).tolist() == [0, 3, 6, 9]


def test_a_read_only_input_and_a_view_as_output_work():
    x, whole = floats(), np.zeros(110, np.float32)
    x.flags.writeable = False
    saxpy(x, whole[10:]).run()
    assert_array_equal(whole, np.pad(2 * x, (10, 0)))


@pytest.mark.parametrize(
    ("y", "reason"),
    [
        (floats(200)[::2], "not contiguous"),
        (floats().reshape(10, 10).T, "not contiguous"),
        (floats().astype(">f4"), "big-endian"),
        ([0.0] * 100, "needs a buffer"),
        (1.0, "needs a buffer"),
    ],
)
def test_an_array_that_could_only_be_copied_is_refused(y, reason):
    with pytest.raises(InputError, match=f"argument y.*{reason}"):
        saxpy(y=y)


@pytest.mark.parametrize("defines", [{"N": 5, "ON": None}, ["N=5", "ON"]])
def test_defines_includes_and_flags(tmp_path, defines):
    write(tmp_path, "inc/m.h", "#define M 10\n")
    source = '#include "m.h"\nkernel void k(global int *out) { *out = N * M + ON + F; }'
    options = {"defines": defines, "includes": tmp_path / "inc", "flags": ["-DF=100"]}
    out = np.zeros(1, np.int32)
    kernel_of(tmp_path, "k.cl", source, **options).launch(out, groups=1, group_size=1).run()
    assert out[0] == 151


@pytest.mark.parametrize("command", ["continue", "stepi 1000000000"])
def test_a_session_is_interrupted_from_another_thread(tmp_path, command):
    launch = kernel_of(tmp_path, "spin.cl", RUNAWAY).launch("zeros:i32:1", groups=1, group_size=1)
    with launch.debug() as session:
        runner = threading.Thread(target=session.execute, args=[command], daemon=True)
        runner.start()
        while runner.is_alive():
            runner.join(0.2)
            session.interrupt()
        assert session.stop.reason == "interrupt"
        assert session.execute("print *flag") == "$1 = 0"


def test_disassemble():
    code = bytes.fromhex("810080be ffffffff ff0081be 78563412")
    assert [(item.offset, item.size, item.text) for item in wavedbg.disassemble(code)] == [
        (0, 4, "s_mov_b32 s0, 1"),
        (4, 4, ".long 0xffffffff"),
        (8, 8, "s_mov_b32 s1, 0x12345678"),
    ]


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        (lambda: wavedbg.disassemble("be800081"), "must be bytes"),
        (lambda: wavedbg.disassemble(b"", arch="gfx90a"), "gfx90a"),
        (lambda: wavedbg.disassemble(b"", wave_size=16), "16"),
        (lambda: saxpy().debug(skip="nan"), "go with check=True"),
        (lambda: wavedbg.diff(saxpy(), saxpy(), seeds=1), "must be a pair"),
        (lambda: wavedbg.load(EXAMPLES / "saxpy.cl")[0], "by its name, not by 0"),
        (lambda: wavedbg.load("absent.cl"), "absent.cl"),
        (lambda: wavedbg.load(EXAMPLES / "saxpy.cl")["axpy"], "axpy"),
    ],
)
def test_bad_input(call, reason):
    with pytest.raises(InputError, match=reason):
        call()


def test_the_example_in_the_manual_runs(monkeypatch, capsys):
    monkeypatch.chdir(EXAMPLES.parent)
    page = (EXAMPLES.parent / "docs" / "python.md").read_text()
    exec(page.split("```python")[1].split("```")[0], {})
    assert capsys.readouterr().out.startswith("Breakpoint 1, saxpy at examples/saxpy.cl:7")


def test_ctrl_c_is_not_lost_when_the_kernel_finishes_first(monkeypatch):
    resume = SoftExecution.resume

    def late(execution):
        event = resume(execution)
        signal.raise_signal(signal.SIGINT)
        return event

    monkeypatch.setattr(SoftExecution, "resume", late)
    with pytest.raises(KeyboardInterrupt):
        saxpy().run()
