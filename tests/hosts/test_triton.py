"""Triton's kernels, against PyTorch on the CPU."""

import importlib
import itertools
import linecache
import shutil
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import wavedbg
from tests.support.cli import each
from tests.support.hosts import COUNTING, SCRIPTS, counting, execute, line_of, run
from wavedbg.api.launch import prepared_of
from wavedbg.hosts.triton.guest.calls import Tensor
from wavedbg.hosts.triton.launches import holes
from wavedbg.program.triton.ir import storing_waves

ARCHS = ("gfx1100", "gfx1201")
CASES = ("add", "softmax", "layer_norm", "dropout", "atomics")
CASES += ("matmul_f16", "matmul_bf16", "attention_f16", "attention_bf16")
HABITS = SCRIPTS / "habits.py"


def sampled(cases):
    """Each case on one target, by turns. The other is a long test."""
    return [
        pytest.param(case, arch, marks=[pytest.mark.long] * ((row + column + 1) % 2))
        for row, case in enumerate(cases)
        for column, arch in enumerate(ARCHS)
    ]


@pytest.mark.parametrize(("case", "arch"), sampled(CASES))
def test_a_correct_kernel_agrees_with_torch_and_has_no_findings(gpu, torch, kernels, case, arch):
    gpu.enable(arch)
    with gpu.record() as launches:
        kernels.CASES[case]()
    assert launches
    assert [finding.report for launch in launches for finding in launch.check()] == []


@pytest.mark.long
@pytest.mark.parametrize("buffer_ops", ["0", "1"])
@pytest.mark.parametrize("arch", ARCHS)
def test_an_unmodified_script_is_silent_under_check(arch, buffer_ops):
    script = [sys.executable, SCRIPTS / "kernels.py"]
    result = execute(["--arch", arch, "--check"], script, AMDGCN_USE_BUFFER_OPS=buffer_ops)
    assert result == (0, "".join(f"{case} agrees\n" for case in CASES), "")


def test_triton_is_left_alone_unless_asked():
    code = "import wavedbg, triton; wavedbg.load; print(vars(triton.runtime.driver), end='')"
    assert run([sys.executable, "-c", code]).out == "{'_default': None, '_active': None}"


def test_disable_puts_triton_back(gpu):
    import triton

    owners = (triton.runtime.driver, triton.runtime.Autotuner, triton.compiler.ASTSource)
    gpu.disable()
    before = [dict(vars(owner)) for owner in owners]
    gpu.enable("gfx1201", first_config=True)
    assert triton.runtime.driver.active.get_current_target().arch == "gfx1201"
    gpu.disable()
    assert [dict(vars(owner)) for owner in owners] == before


def test_scalars_tuples_and_constants(gpu, torch, habits):
    out, pair = torch.zeros(7, dtype=torch.float64), (torch.tensor([0.5]), 3)
    with gpu.record() as launches:
        habits.scalars[(1,)](out, True, -5, 1, 2**40, 1.5, 0.25, None, pair, "relu")
    assert out.tolist() == [1, -5, 1, 2**40, 1.5, 0.25, 3.5]
    with launches[0].debug() as session:
        shown = {reading.name: reading.text for reading in session.arguments()}
        assert session.read("pair_0[0] + pair_1").text == "3.5"
        assert "one=1, nothing=None, NAME=relu" in session.execute("info dispatches")
    wanted = {"flag": "true", "one": "1", "big": str(2**40), "half": "1.5", "real": "0.25"}
    assert wanted.items() <= shown.items()


def test_a_tensor_descriptor(torch, habits):
    from triton.tools.tensor_descriptor import TensorDescriptor

    matrix = torch.randn(32, 16)
    habits.double_tile[(1,)](TensorDescriptor.from_tensor(matrix, [16, 16]))
    assert torch.equal(matrix[16:], 2 * matrix[:16])


def test_tensors_that_overlap_do_so_on_the_gpu(torch, habits):
    shared = np.array([5, 6, 7], np.int32)
    habits.bump_both[(1,)](torch.from_numpy(shared)[1:], torch.from_numpy(shared[1:]), num_warps=1)
    assert shared.tolist() == [5, 70, 7]


def test_tensors_that_are_reached_through_a_table(gpu, torch, habits):
    sources = [torch.randn(32), torch.randn(64)[32:], torch.randn(32)]
    targets = [torch.zeros(32) for _ in sources]
    tables = [torch.tensor([each.data_ptr() for each in group]) for group in (sources, targets)]
    with gpu.record() as launches:
        habits.double_each[(3,)](*tables, BLOCK=32, num_warps=1)
    assert torch.equal(torch.stack(targets), 2 * torch.stack(sources))
    assert launches[0].check() == []
    assert launches[0].buffers["targets_2"].tolist() == targets[2].tolist()
    tables[0][1] = 2**46
    with pytest.raises(wavedbg.Fault, match="wild pointer"):
        habits.double_each[(3,)](*tables, BLOCK=32, num_warps=1)


def test_an_empty_grid_or_tensor(gpu, torch, habits):
    with gpu.record() as launches:
        habits.fill_rows[(0,)](torch.zeros(0, 48), 48, 48, BLOCK=64)
        habits.fill_rows[(2,)](torch.zeros(2, 0), 0, 0, BLOCK=64)
    assert [launch.groups for launch in launches] == [(2, 1, 1)]


def test_a_tensor_on_another_device_is_refused(torch, habits):
    with pytest.raises(ValueError, match="needs CPU tensors, and out is on meta"):
        habits.fill_rows[(1,)](torch.zeros(48, device="meta"), 48, 48, BLOCK=64)


@pytest.mark.parametrize(("first_config", "sizes"), [(False, [128, 32, 128]), (True, [128])])
def test_autotuning(gpu, torch, habits, first_config, sizes):
    gpu.enable(first_config=first_config)
    for _ in range(2):  # the second would find the first's choice on disk
        x, kernel = torch.zeros(300), habits.tuned(cache_results=True)
        with gpu.record() as launches:
            kernel[lambda meta: (-(-300 // meta["BLOCK"]),)](x, 300)
        assert [launch.group_size[0] for launch in launches] == sizes
        assert torch.equal(x, torch.ones(300))


def printed_by(programs):
    return [f"pid ({p}, 0, 0) idx ({i:2}) x: {i - 2.5:f}" for p in programs for i in range(32)]


@pytest.mark.parametrize("arch", [pytest.param("gfx1100", marks=pytest.mark.long), "gfx1201"])
def test_device_print_and_device_assert(gpu, torch, habits, capsys, tmp_path, arch):
    gpu.enable(arch)
    x = torch.arange(32) - 2.5
    with gpu.record() as launches:
        habits.chatty[(2,)](x, 99, num_warps=1, debug=True)
    assert sorted(capsys.readouterr().out.splitlines()) == printed_by([0, 1])
    launches[0].capture(tmp_path / "chatty.wdbg")
    for launch in (launches[0], launches[0], wavedbg.load(tmp_path / "chatty.wdbg").captured()):
        assert launch.check() == []
        assert sorted(capsys.readouterr().out.splitlines()) == printed_by([0, 1])
    with launches[0].debug() as session:
        line = line_of(HABITS, 'tl.device_print("x"')
        said = session.execute(f"break {line}\ncontinue\nnext")
        assert "\n".join(printed_by([0])) in said
    with pytest.raises(wavedbg.Fault, match="assertion failed: 'too large', lanes 30-31") as caught:
        habits.chatty[(1,)](x, 27, num_warps=1, debug=True)
    assert caught.value.line == line_of(HABITS, "too large")


@pytest.mark.parametrize("arch", [pytest.param("gfx1100", marks=pytest.mark.long), "gfx1201"])
def test_a_failed_assertion_is_the_only_finding(gpu, torch, habits, arch):
    """The lanes that fail meet at a barrier of their own before they trap."""
    gpu.enable(arch)
    for failing in ([5], [100], range(32, 64), range(128)):
        x = torch.zeros(128)
        x[list(failing)] = 1
        with gpu.record() as launches, pytest.raises(wavedbg.Fault):
            habits.below_one[(1,)](x, num_warps=4, debug=True)
        found = [(each.kind, each.line) for each in launches[0].check()]
        assert found == [("trap", line_of(HABITS, "not below one"))]


@pytest.mark.parametrize("length", range(1, 9))
def test_a_message_of_any_length_comes_whole(gpu, torch, habits, capsys, length):
    gpu.enable("gfx1201")
    message = "m" * length
    with pytest.raises(wavedbg.Fault, match=f"assertion failed: '{message}'"):
        habits.complain[(1,)](7, message, num_warps=1, debug=True)
    assert f"{message}: 7\n" in capsys.readouterr().out


@pytest.mark.long
def test_what_a_kernel_prints_comes_in_its_place():
    code = f"""
import runpy, torch
chatty = runpy.run_path({str(HABITS)!r})["chatty"]
for _ in range(2):
    chatty[(1,)](torch.arange(32) - 2.5, 99, num_warps=1)
    print("done", flush=True)
"""
    result = execute([], [sys.executable, "-c", code], PYTHONUNBUFFERED="")
    assert (result.status, result.out.splitlines()) == (0, [*printed_by([0]), "done"] * 2)


def test_do_bench_runs(gpu, torch, habits):
    import triton

    out = torch.zeros(48)
    call = lambda: habits.fill_rows[(1,)](out, 48, 48, BLOCK=64)  # noqa: E731
    assert triton.testing.do_bench(call, warmup=1, rep=1) > 0
    assert out.sum() == 48


def findings_of(gpu, call):
    with gpu.record() as launches:
        call()
    return [(finding.kind, finding.line) for finding in launches[0].check()]


@pytest.mark.parametrize("buffer_ops", ["0", "1"])
def test_spare_copies_of_a_small_block_do_not_race(gpu, torch, habits, monkeypatch, buffer_ops):
    def kinds(kernel, programs, *arguments):
        found = findings_of(gpu, lambda: kernel[(programs,)](*arguments, num_warps=4))
        return {kind for kind, _ in found}

    monkeypatch.setenv("AMDGCN_USE_BUFFER_OPS", buffer_ops)
    habits.bump.device_caches.clear()  # which the setting is no part of
    x = torch.ones(128)
    assert kinds(habits.bump, 1, x, 0) == set()
    assert kinds(habits.bump, 1, x, 32) == {"race"}  # a load of other elements
    assert kinds(habits.bump, 2, x, 0) == {"race"}  # the same elements in two programs
    assert kinds(habits.take_ticket, 1, torch.ones(1), x) == {"race"}  # the copies are stored


@pytest.mark.parametrize("shape", [(1, 1), (2, 16), (4, 16), (2, 64), (64, 1), (8, 128)])
def test_the_waves_said_to_store_are_those_that_do(gpu, torch, habits, shape):
    with gpu.record() as launches:
        habits.bump_tile[(1,)](torch.zeros(shape), *shape, num_warps=8)
    with launches[0].debug() as session:
        session.add_watchpoint(f"*out@{shape[0] * shape[1]}")
        stops = itertools.takewhile(lambda stop: stop.changes, iter(session.resume, None))
        seen = {change.wave for stop in stops for change in stop.changes}
    assert storing_waves(prepared_of(launches[0]).kernel.code.triton_ir) == seen
    assert launches[0].check() == []


def test_a_forgotten_mask_is_found_though_the_storage_goes_on(gpu, torch, habits):
    x, out = torch.ones(200), torch.zeros(100)
    copy = lambda: habits.forgetful_copy[(1,)](x[:100], out, 100, BLOCK=128)  # noqa: E731
    assert findings_of(gpu, copy) == [("out-of-bounds", line_of(HABITS, "# FORGOT"))]


def test_a_forgotten_mask_faults_at_the_end_of_the_storage(torch, habits):
    with pytest.raises(wavedbg.Fault, match="past the end of argument x") as caught:
        habits.forgetful_copy[(1,)](torch.ones(100), torch.zeros(100), 100, BLOCK=128)
    assert (caught.value.file, caught.value.line) == (str(HABITS), line_of(HABITS, "# FORGOT"))


@pytest.mark.parametrize(("stride", "is_wrong"), [(80, False), (48, True)])
def test_the_gaps_in_a_view_are_out_of_bounds(gpu, torch, habits, stride, is_wrong):
    view = torch.zeros(4, 80)[:, 16:64]
    found = findings_of(gpu, lambda: habits.fill_rows[(4,)](view, stride, 48, BLOCK=64))
    assert found == [("out-of-bounds", line_of(HABITS, "# FILL"))] * is_wrong


@given(st.lists(st.tuples(st.integers(1, 4), st.integers(0, 9)), max_size=3), st.integers(1, 2))
@settings(max_examples=200, derandomize=True, deadline=None, database=None)
def test_holes_are_the_bytes_that_no_element_has(axes, size):
    shape, strides = [length for length, _ in axes], [step for _, step in axes]
    starts = {size * int(np.dot(at, strides)) for at in itertools.product(*map(range, shape))}
    used = {start + byte for start in starts for byte in range(size)}
    found = holes(Tensor(0, size, shape, strides))
    missed = [] if found is None else np.flatnonzero(found).tolist()
    assert missed == sorted(set(range(max(used) + 1)) - used)


def test_a_finding_is_told_once_with_the_way_to_it():
    result = execute(["--check"], counting("bumps=2", "short=3", "show", "exit=0"))
    assert (result.status, result.out) == (1, "numbers {11}\n")
    assert result.err.count(f"counting.py:{line_of(COUNTING, '# BUMP')}: error") == 1
    assert result.err.endswith("wavedbg: 2 errors, in 3 of the 5 dispatches checked.\n")
    assert "To debug: wavedbg exec --arch gfx1100 -O 2 --dispatch 3 -ex 'goto " in result.err


def test_the_console_stops_at_findings():
    options = ["--check", *each("-ex", "continue", "print pid")]
    result = execute(options, counting("bumps=2", "short=1", "show"))
    assert "[In dispatch 3 (bump)]" in result.out
    assert "[out-of-bounds]" in result.out
    assert result.out.endswith("numbers {7}\nThe program exited with status 0.\n")
    assert result.status == 1


@pytest.mark.long
def test_a_finding_counts_though_the_user_steps_on_and_quits():
    options = ["--check", *each("-ex", "continue", "stepi", "quit")]
    assert execute(options, counting("short=1")).status == 1


def test_a_hang_ends_the_dispatch():
    result = execute(["--check"], counting("spin", "show"))
    assert (result.status, result.out) == (1, "")
    assert "[hang]" in result.err
    assert "RuntimeError: wavedbg: dispatch 1 (spin) hung" in result.err


def test_a_copied_script_has_its_own_name(gpu, torch, habits, tmp_path, monkeypatch):
    habits.fill_rows[(1,)](torch.zeros(48), 48, 48, BLOCK=64)
    shutil.copy(HABITS, tmp_path / "héritage.py")
    monkeypatch.syspath_prepend(tmp_path)
    with gpu.record() as launches:
        importlib.import_module("héritage").fill_rows[(1,)](torch.zeros(48), 48, 48, BLOCK=64)
    with launches[0].debug() as session:
        assert session.file == str(tmp_path / "héritage.py")
        assert session.locals()[0].name == "columns"
        assert session.has_variables, "or the full-screen view would show registers instead"


def test_a_notebook_cell_is_in_no_file(gpu, torch, monkeypatch):
    name, lines = "<ipython-input-3-abc>", HABITS.read_text().splitlines(keepends=True)
    monkeypatch.setitem(linecache.cache, name, (0, None, lines, name))
    exec(compile("".join(lines), name, "exec"), cell := {"__name__": "__main__"})
    with gpu.record() as launches:
        cell["fill_rows"][(1,)](torch.zeros(48), 48, 48, BLOCK=64)
    with launches[0].debug() as session:
        assert "# FILL" in session.execute(f"break {line_of(HABITS, '# FILL')}\ncontinue")
        assert session.tensor("columns").type == "i32[64]"


NOTEBOOK = (
    "import torch, triton, triton.language as tl\nimport wavedbg.triton",
    "@triton.jit\ndef add(x):\n    at = x + tl.arange(0, 32)\n    tl.store(at, tl.load(at) + 1)",
    "x = torch.zeros(32)\nadd[(1,)](x)\nprint(x.sum())",
    "@triton.jit\ndef add(x):\n    at = x + tl.arange(0, 64)\n    tl.store(at, tl.load(at) + 2)",
    "with wavedbg.triton.record() as launches:\n    add[(1,)](x, num_warps=1)",
    "with launches[0].debug() as session:\n    print(session.execute('continue'))",
)


@pytest.mark.long
def test_cells_in_ipython(tmp_path):
    """A kernel is run, defined again with an overrun, and debugged after its fault."""
    code = f"""
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance(colors="nocolor")
results = [shell.run_cell(cell, store_history=True) for cell in {NOTEBOOK}]
print([type(result.error_in_exec).__name__ for result in results])
"""
    result = run([sys.executable, "-c", code], IPYTHONDIR=str(tmp_path))
    assert "tensor(32.)" in result.out
    debugged = result.out.rpartition("Fault (out-of-bounds) in add")[2]
    assert "tl.store(at, tl.load(at) + 2)" in debugged
    assert debugged.endswith(f"{['NoneType'] * 4 + ['Fault', 'NoneType']}\n")
