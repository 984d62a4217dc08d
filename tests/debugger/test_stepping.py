import numpy as np
import pytest

import wavedbg
from tests.support import stepping
from tests.support.cli import EXAMPLES
from tests.support.sessions import kernel_of
from tests.support.stepping import branches, calls, exchange, on_both_targets, visited
from wavedbg import InputError

CALLS, BRANCHES, EXCHANGE = map(
    stepping.Lines, (stepping.CALLS, stepping.BRANCHES, stepping.EXCHANGE)
)


def stack(session):
    return [(frame.function, CALLS[frame.site.line]) for frame in session.backtrace()]


@pytest.mark.sampled
@on_both_targets
@pytest.mark.parametrize("command", ["next", "step"])
def test_lines_come_in_the_order_of_the_source_and_dead_ones_never(folder, target, command):
    with branches(folder, **target).debug() as session:
        expected = "index zero loop add loop add loop add loop never parity odd store end"
        assert visited(session, command, 14, BRANCHES) == expected
        assert len(session.backtrace()) == 1
        assert session.execute(command).startswith("Wave 0 ended.")


@on_both_targets
def test_optimised_code_is_stepped_only_where_a_lane_is_active(folder, target):
    with branches(folder, opt=2, **target).debug() as session:
        lines = []
        while session.next().reason == "step":
            assert session.waves()[0].exec
            lines.append(session.line)
        assert BRANCHES.store in lines
        assert session.evaluate("out[3]")[0] == 3 * 3 + 3 + 1000


@on_both_targets
def test_step_enters_the_users_functions_and_next_does_not(folder, target):
    with calls(folder, n=2, **target).debug() as session:
        into = "index outer inner test first test small leave second test small leave sum leave"
        assert visited(session, "step", 17, CALLS) == f"{into} double store end"
        session.execute("starti")
        assert visited(session, "next", 4, CALLS) == "index outer store end"
        session.execute("start")
        assert session.line == CALLS.index
        assert visited(session, "s 3", 1, CALLS) == "test"


@pytest.mark.sampled
@on_both_targets
def test_next_and_finish_keep_to_their_frame_in_a_recursion(folder, target):
    with calls(folder, n=6, **target).debug() as session:
        session.execute(f"tbreak {CALLS.first} if n == 5")
        assert session.execute("continue").startswith("Temporary breakpoint 1, fib at")
        assert visited(session, "next", 2, CALLS) == "second sum"
        assert [session.evaluate(name)[0] for name in "nab"] == [5, 3, 2]
        assert session.execute("finish").endswith("Value returned is $1 = 5")
        assert stack(session) == [("fib", "first"), ("twice", "inner"), ("calls", "outer")]
        assert session.stop.returned == 5
        session.execute("up")
        session.execute("finish")
        assert [name for name, _ in stack(session)] == ["calls"]
        with pytest.raises(InputError, match="outermost"):
            session.finish()


@on_both_targets
def test_backtrace_and_frames_through_real_and_inlined_calls(folder, target):
    with calls(folder, **target).debug() as session:
        session.execute(f"break {CALLS.small} if n == 0")
        session.execute("continue")
        expected = [("fib", "small"), ("fib", "second"), ("fib", "first")]
        assert stack(session) == [*expected, ("twice", "inner"), ("calls", "outer")]
        assert session.execute("bt -2").splitlines()[0].endswith("calls.hip:10 (inlined)")
        assert session.execute("bt 1").endswith("(More frames follow.)")
        for level, n in enumerate([0, 2, 3]):
            assert session.execute(f"frame {level}").startswith(f"#{level}  fib (n={n}) at")
            assert session.evaluate("n")[0] == n
        assert session.execute("up 9").startswith("#4  calls (out=0x")
        assert session.evaluate("i")[5] == 5
        assert session.execute("down").endswith("// inner")
        session.execute("stepi")
        assert session.frame.level == 0


@on_both_targets
@pytest.mark.parametrize("opt", [0, 2])
def test_the_stack_is_right_at_every_instruction(folder, target, opt):
    """The calls that have been seen to happen are the answer."""
    with calls(folder, n=4 if opt else 2, opt=opt, **target).debug() as session:
        returns, deepest = [], 0
        while not session.finished and (opt or session.line != CALLS.store):
            frames = session.backtrace()
            callers = list({f.call: f.pc for f in frames if f.call}.values())
            assert callers == returns[::-1]
            text = session.position.instruction
            if text.startswith("s_swappc"):
                returns.append(session.pc + 4)
            elif text.startswith("s_setpc"):
                returns.pop()
            deepest = max(deepest, len(returns))
            session.step_instruction()
        assert deepest >= 2


def test_the_stack_of_a_divergent_call_with_a_large_aligned_frame(folder):
    source = """\
#include <hip/hip_runtime.h>
__device__ __attribute__((noinline)) int down(int n, int *out) {
    alignas(64) volatile int pad[1200];
    pad[n] = n;
    if (n > 0 && threadIdx.x > 2) return down(n - 1, out) * pad[n] + out[n];
    if (threadIdx.x == 5) out[1 << 20] = 1;
    return pad[0];
}
__global__ void k(int *out) { out[threadIdx.x] = down(2, out); }
"""
    for opt in (0, 2):
        kernel = kernel_of(folder, "aligned.hip", source, opt=opt)
        with kernel.launch(np.zeros(8, np.int32), groups=1, group_size=8).debug() as session:
            assert session.resume().fault.lanes == (5,)
            assert [frame.site.line for frame in session.backtrace()] == [6, 5, 5, 9]


def test_inside_the_library_the_users_line_is_shown(folder):
    with calls(folder).debug() as session:
        session.execute(f"advance {CALLS.store}")
        while session.frame.live:
            session.step_instruction()
        deepest = 0
        for _ in range(40):
            assert stack(session) == [("calls", "store")]
            deepest = max(deepest, session.frame.call)
            session.step_instruction(23)
        assert deepest > 1
        assert visited(session, "step", 1, CALLS) == "end"


def test_nexti_counts_a_call_as_one_instruction(folder):
    with calls(folder).debug() as session:
        while not session.position.instruction.startswith("s_swappc"):
            session.execute("nexti")
        call = session.pc
        session.execute("ni")
        assert (session.pc, session.evaluate("$v0")[0]) == (call + 4, 2)
        if session.can_reverse:
            session.execute("reverse-nexti")
            assert session.pc == call


def test_until_leaves_a_loop_and_advance_goes_to_a_line(folder):
    with branches(folder).debug() as session:
        session.execute(f"advance {BRANCHES.add}")
        assert visited(session, "until", 2, BRANCHES) == "loop never"
        assert session.evaluate("sum")[2] == 2 + 3 + 4
        assert visited(session, f"until {BRANCHES.store}", 1, BRANCHES) == "store"
    with calls(folder, n=4).debug() as session:
        for command, n in (("until", 4), ("advance", 2)):
            session.execute("start")
            session.execute("advance fib")
            session.execute(f"{command} {CALLS.sum}")
            assert (session.line, session.evaluate("n")[0]) == (CALLS.sum, n)


def test_the_focus_leaves_an_inactive_lane_and_comes_back(folder):
    with branches(folder).debug() as session:
        session.execute(f"break {BRANCHES.parity} if i == 70")
        session.execute("continue")
        assert "Lane 6 is inactive here, so lane 1 has the focus." in session.execute("next")
        assert "Lane 6 is active again" in session.execute("next")
        assert session.work_item() == (70, 0, 0)


@pytest.mark.sampled
@on_both_targets
@pytest.mark.parametrize("seed", [0, 5])
def test_a_step_over_a_barrier_completes_and_each_wave_is_reported_once(folder, target, seed):
    with exchange(folder, **target).debug(seed=seed) as session:
        breakpoint = session.add_breakpoint(EXCHANGE.put)
        wave = session.resume().position.wave
        reported = [wave]
        for _ in range(2):
            stop = session.next()
            reported += stop.passed.get(1, ())
        assert (stop.reason, session.wave, session.line) == ("step", wave, EXCHANGE.take)
        assert "hit breakpoint 1" in stop.report.splitlines()[0]
        while (stop := session.resume()).reason == "breakpoint":
            reported.append(stop.position.wave)
        assert sorted(reported) == list(range(512 // target["wave_size"]))
        assert breakpoint.hits == len(reported)


def test_assembly_is_stepped_by_its_lines():
    kernel = wavedbg.load(EXAMPLES / "squares.s").kernel()
    with kernel.launch(np.zeros(8, np.uint32), groups=1, group_size=8).debug() as session:
        assert [session.next().position.site.line for _ in range(3)] == [10, 11, 12]
        if session.can_reverse:
            assert session.step(2, reverse=True).position.site.line == 10


def test_without_lines_there_are_still_frames_and_instructions(folder):
    with calls(folder, flags=["-g0"]).debug() as session:
        session.execute("tbreak fib")
        session.execute("continue")
        assert [frame.function for frame in session.backtrace()] == ["fib", "calls"]
        with pytest.raises(InputError, match="no line information"):
            session.next()
        session.execute("finish")
        assert session.evaluate("$v0")[0] == 2
