import random

import numpy as np
import pytest

from tests.support import stepping
from tests.support.cli import each, wavedbg
from tests.support.programs import write
from tests.support.sessions import SCALE_LINE, kernel_of, saxpy
from tests.support.stepping import branches, calls, exchange, on_both_targets, visited

CALLS, BRANCHES, EXCHANGE = map(
    stepping.Lines, (stepping.CALLS, stepping.BRANCHES, stepping.EXCHANGE)
)

PRINTS = """\
kernel void prints(int n)
{
    int v = n;
    printf("first %d\\n", v);
    v += 1;
    printf("second %d %d\\n", v, v * 2);
}
"""

ASSERTS = """\
#include <hip/hip_runtime.h>
#include <cassert>
__global__ void k(int *out, int n) {
    assert(threadIdx.x < n);
    out[threadIdx.x] = 1;
}
"""


def state(session, launch):
    """Every register of every wave, its LDS and scratch, and the buffers."""
    dispatch, focused = session.image.launch.dispatch, (session.wave, session.lane)
    found = [session.waves(), *(array.tobytes() for array in launch.buffers.values())]
    for wave in session.waves():
        session.focus(wave.id)
        registers = session.registers()
        found += [registers.scalars.tobytes(), registers.vgprs.tobytes(), registers.scc]
        found.append(session.read_memory(0, dispatch.lds_size, "lds"))
        for lane in range(dispatch.wave_size if dispatch.scratch_size else 0):
            session.focus(lane=lane)
            found.append(session.read_memory(0, dispatch.scratch_size, "scratch"))
    session.focus(*focused)
    return found


@pytest.mark.history
@on_both_targets
@pytest.mark.parametrize(("opt", "seed"), [(0, 3), (2, 0), (2, 4)])
def test_going_back_and_forward_again_restores_every_register_and_byte(folder, target, opt, seed):
    dice, launch = random.Random(seed), exchange(folder, opt=opt, **target)
    with launch.debug(seed=seed) as session:
        start = state(session, launch)
        for _ in range(8):
            session.focus(dice.choice(session.waves()).id)
            if session.step_instruction(dice.randint(1, 25)).reason != "step":
                continue
            wave, before = session.wave, state(session, launch)
            undone = 0
            while undone < dice.randint(1, 30):
                if session.step_instruction(reverse=True).reason != "step":
                    break
                undone += 1
            assert undone
            assert state(session, launch) != before
            session.step_instruction(undone)
            assert (session.wave, state(session, launch)) == (wave, before)
        session.add_breakpoint(EXCHANGE.store)
        forward = []
        while session.resume().reason == "breakpoint":
            forward.append(state(session, launch))
        results = launch.buffer("out").copy()
        for expected in reversed(forward):
            session.resume(reverse=True)
            assert state(session, launch) == expected
        session.delete_breakpoints(1)
        assert session.resume(reverse=True).reason == "history-start"
        assert state(session, launch) == start
        session.resume()
    assert results.tolist() == launch.buffer("out").tolist()
    assert results.tolist() == [*range(256, 0, -1), *range(512, 256, -1)]


@pytest.mark.history
@on_both_targets
@pytest.mark.parametrize("kernel", [branches, calls, exchange])
@pytest.mark.parametrize("method", ["step", "next"])
def test_stepping_back_retraces_the_lines(folder, target, kernel, method):
    with kernel(folder, **target).debug() as session:
        move, places = getattr(session, method), []
        while move().reason == "step":
            places.append((session.line, len(session.backtrace())))
        session.restart()
        move(len(places))
        for expected in places[-2::-1]:
            move(reverse=True)
            assert (session.line, len(session.backtrace())) == expected
        assert move(reverse=True).reason == "history-start"


@pytest.mark.history
def test_reverse_finish_and_reverse_next_out_of_a_call(folder):
    with calls(folder, n=4).debug() as session:
        session.execute(f"tbreak {CALLS.small} if n == 0\ncontinue")
        session.execute("reverse-finish")
        assert session.position.instruction.startswith("s_swappc")
        assert (session.line, session.evaluate("n")[0]) == (CALLS.second, 2)
        assert visited(session, "rn", 4, CALLS) == "second first test first"
        assert session.evaluate("n")[0] == 3
        session.execute("frame 2")
        assert visited(session, "reverse-finish", 1, CALLS) == "outer"


@pytest.mark.history
def test_back_from_the_end(folder):
    with branches(folder).debug() as session:
        session.resume()
        assert session.execute("rsi").endswith("s_endpgm")
        session.resume()
        assert visited(session, "rn", 3, BRANCHES) == "end store odd"
        assert session.wave == 7


@pytest.mark.history
def test_back_from_a_fault_and_an_edit_starts_a_new_future():
    y = np.zeros(8, np.float32)
    with saxpy(x=np.ones(8, np.float32), y=y, n=9).debug() as session:
        assert session.resume().reason == "fault"
        assert session.next(reverse=True).position.site.line == SCALE_LINE
        session.execute("rn\nlane 8\nset var i = 100")
        assert session.resume().reason == "finished"
    assert y.tolist() == [2] * 8


@pytest.mark.history
def test_printed_text_neither_repeats_nor_vanishes(folder):
    launch = kernel_of(folder, "prints.cl", PRINTS, opt=0).launch(7, groups=1, group_size=1)
    with launch.debug() as session:
        printed = ""
        while not session.finished:  # so that some stops find a record half written
            printed += session.step_instruction().output
        assert printed == "first 7\nsecond 8 16\n"
        assert session.resume(reverse=True).output + session.resume().output == ""
        assert session.execute("run") == f"{printed}prints finished."
        session.execute("break 6\nrc\nset var v = 0")
        assert session.resume().output == "second 0 0\n"


@pytest.mark.parametrize("opt", [0, 2])
@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("ids.cl", 'kernel void k() { int i = get_global_id(0); printf("%d %d\\n", i, i % 2); }'),
        ("ids.hip", '__global__ void k() { int i = threadIdx.x; printf("%d %d\\n", i, i % 2); }'),
    ],
    ids=["opencl", "hip"],
)
def test_interleaved_waves_print_each_line_once_and_whole(folder, name, source, opt):
    dice = random.Random(opt)
    with (
        kernel_of(folder, name, source, opt=opt).launch(groups=1, group_size=96).debug() as session
    ):
        printed = ""
        for _ in range(60):
            session.focus(dice.choice(session.waves()).id)
            printed += session.step_instruction(dice.randint(1, 60)).output
            if session.can_reverse:
                printed += session.step_instruction(dice.randint(1, 3), reverse=True).output
        printed += session.resume().output
    assert sorted(printed.splitlines()) == sorted(f"{i} {i % 2}" for i in range(96))


@pytest.mark.parametrize("opt", [0, 2])
@on_both_targets
def test_a_failed_assertion_stops_on_its_line_with_its_message(folder, target, opt):
    kernel = kernel_of(folder, "asserts.hip", ASSERTS, opt=opt, **target)
    with kernel.launch("zeros:i32:8", 6, groups=1, group_size=8).debug() as session:
        stop = session.resume()
        assert (stop.fault.line, stop.fault.lanes, session.lane) == (4, (6, 7), 6)
        assert "assertion `threadIdx.x < n' failed" in stop.fault.message
        assert stop.output.count("asserts.hip:4: assertion") == 2
        assert (session.resume().reason, session.stop.output) == ("fault", "")


def test_a_failed_assertion_is_status_1(folder):
    launch = ["--groups", 1, "--group-size", 8, *each("--arg", "zeros:i32:8", 6)]
    result = wavedbg("run", write(folder, "asserts.hip", ASSERTS), *launch)
    assert (result.status, "asserts.hip:4" in result.err) == (1, True)


def test_a_debug_trap_stops_each_wave_and_is_no_fault(folder, device):
    source = "kernel void k(global int *p) {\n __builtin_debugtrap();\n atomic_inc(p);\n}\n"
    launch = ["--groups", 1, "--group-size", 64, "--arg", "zeros:i32:1", "--batch"]
    again = ["rc", "c"] if device == "soft" else []  # a card keeps no history
    commands = each("-ex", "c", "next", "c", "c", "print *p", *again, "print *p")
    result = wavedbg("debug", write(folder, "trap.cl", source), *launch, *commands)
    assert (result.status, result.out.count("Debug trap in k at")) == (0, 2)
    assert "trap.cl:3, workgroup (0,0,0), wave 0" in result.out
    assert "$1 = 64" in result.out
    assert "$2 = 64" in result.out


@pytest.mark.history
def test_a_line_that_begins_with_an_inlined_call_is_shown_before_it_both_ways(folder):
    source = """\
__device__ __forceinline__ void put(volatile int *p) {
    *p = 1;                 // put
    *p = 4;                 // again
}
__global__ void k(volatile int *p, volatile int *q) {
    *q = 2;                 // before
    put(p);                 // call
    *q = 3;                 // after
}
"""
    kernel, lines = kernel_of(folder, "inlined.hip", source, opt=2), stepping.Lines(source)
    with kernel.launch("zeros:i32:1", "zeros:i32:1", groups=1, group_size=1).debug() as session:
        session.execute(f"tbreak {lines.call}\ncontinue")
        start = session.pc
        assert (session.line, len(session.backtrace())) == (lines.call, 1)
        assert (visited(session, "step", 1, lines), session.pc) == ("put", start)
        assert (visited(session, "rs", 1, lines), session.pc) == ("call", start)
        assert visited(session, f"advance {lines.again}", 1, lines) == "again"
        assert (visited(session, "reverse-finish", 1, lines), session.pc) == ("call", start)
