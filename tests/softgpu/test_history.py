"""Going back and forward through a recorded dispatch."""

import random

import numpy as np
import pytest

from tests.support.engine import AT_ONCE, NEVER, Started
from wavedbg import InputError
from wavedbg.softgpu.history import checkpoints
from wavedbg.target import (
    Access,
    BreakpointHit,
    Finished,
    HistoryStart,
    MemoryFault,
    Space,
    Stepped,
    Watch,
    WatchHit,
)

# The ticket that a work-item draws depends on the order of all waves before it.
RACY = """
kernel void k(global uint *out, global uint *counter, int rounds)
{
    local uint tile[64];
    uint history[4] = {0};
    uint id = get_local_id(0);
    for (int round = 0; round < rounds; round++) {
        uint ticket = atomic_inc(counter);  // draw
        history[ticket % 4] += ticket;
        tile[id] = ticket;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] += tile[63 - id] * history[round % 4];  // store
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
"""
WRITES = frozenset({Access.WRITE})


def racy(rounds=3, groups=3, **settings):
    out, counter = np.zeros(64 * groups, np.uint32), np.zeros(1, np.uint32)
    return Started(RACY, out, counter, rounds, groups=groups, **settings), out, counter


@pytest.mark.parametrize("seed", [0, 1, 2])
@pytest.mark.parametrize("build", [{"opt": 0}, {"arch": "gfx1201"}, {"wave_size": 64}], ids=str)
def test_every_moment_comes_back_whole(seed, build):
    run, *_ = racy(rounds=40, groups=4, seed=seed, build=build, hot=AT_ONCE)
    execution, dice, seen = run.execution, random.Random(seed), {}
    execution.set_breakpoints(run.places("// store"))
    event = None
    while event != Finished():
        wave = dice.choice(execution.waves()).id
        if dice.random() < 0.05:
            execution.write(Space.GLOBAL, run.address_of("counter"), dice.randbytes(4))
            registers = execution.registers(wave)
            registers.scalars[100] = dice.getrandbits(32)
            execution.set_registers(wave, registers)
        if dice.random() < 0.1:
            run.history.timeline.checkpoints.take()
        run.history.timeline.settle()
        seen[run.history.now] = run.state()
        event = execution.step(wave) if dice.random() < 0.5 else execution.resume()
    seen[run.history.now] = run.state()

    for moment in dice.sample(sorted(seen), 40):
        run.history.seek(moment)
        assert run.state() == seen[moment]
    run.history.seek(0)
    execution.set_breakpoints({})
    assert execution.resume() == Finished()
    assert run.state() == seen[max(seen)]


def test_a_workgroup_that_was_stepped_to_its_end_stays_ended_in_a_checkpoint():
    run, _, counter = racy(groups=2, build={"wave_size": 64})
    execution, timeline = run.execution, run.history.timeline
    while execution.waves():  # and the scheduler has yet to notice
        timeline.forward(run.history.now + 1000, execution.residents.find(0))
    ended = run.history.now
    timeline.checkpoints.take()
    run.history.seek(0)
    run.history.seek(ended)
    assert [wave.id for wave in execution.waves()] == [1]
    assert execution.resume() == Finished()
    assert counter[0] == 2 * 64 * 3


def test_the_order_depends_on_the_seed_alone():
    def result(seed, breakpoints=False, **settings):
        run, out, _ = racy(rounds=300, seed=seed, **settings)
        if breakpoints:
            run.execution.set_breakpoints(run.places("// draw"))
        while run.execution.resume() != Finished():
            pass
        return out.tobytes()

    results = [result(seed, hot=NEVER, subset="handlers") for seed in range(3)]
    assert len(set(results)) == 3
    assert [result(seed, hot=AT_ONCE) for seed in range(3)] == results
    assert [result(seed, breakpoints=True) for seed in range(3)] == results


def test_steps_back_undo_steps_forward_across_barriers():
    run, *_ = racy()
    states = []
    for _ in range(120):
        before = run.execution.wave(1).pc
        assert run.execution.step(1) == Stepped(1)
        states.append((before, run.state()))
    for before, _ in reversed(states):
        assert run.history.step_backward(1) == Stepped(1)
        assert run.execution.wave(1).pc == before
    assert run.history.step_backward(1) == HistoryStart(1)
    for _, state in states:
        run.execution.step(1)
        assert run.state() == state


def test_breakpoints_are_met_again_in_reverse():
    run, *_ = racy(seed=5)
    run.execution.set_breakpoints(run.places("// store"))
    hits = []
    while (event := run.execution.resume()) != Finished():
        hits.append((event, run.history.now))
    assert len(hits) == 3 * 2 * 3  # workgroups, waves, rounds
    for expected in reversed(hits):
        assert (run.history.resume_backward(), run.history.now) == expected
    assert isinstance(run.history.resume_backward(), HistoryStart)
    assert [(run.execution.resume(), run.history.now) for _ in hits] == hits


def test_a_watch_in_reverse_stops_before_the_store():
    run, out, _ = racy()
    assert run.execution.resume() == Finished()
    final = out[70].tobytes()
    watch = Watch(Space.GLOBAL, run.address_of("out") + 4 * 70, 4, WRITES)
    hit = run.history.search(None, {}, [watch])
    assert isinstance(hit, WatchHit)
    (touch,) = hit.touches
    assert (hit.wave, touch.lane, touch.new, touch.old) == (2, 6, final, out[70].tobytes())
    assert touch.old != final
    assert run.execution.wave(2).pc == hit.pc


def test_retreat_follows_one_wave_back_to_its_start():
    run, *_ = racy(seed=3)
    run.execution.set_breakpoints(run.places("// store"))
    arrivals = 0
    while arrivals < 3:
        arrivals += run.execution.resume() == BreakpointHit(4)
    run.execution.set_breakpoints({})
    stops = run.places("// draw")
    for _ in range(3):
        assert run.history.retreat(4, stops) == Stepped(4)
        assert run.execution.wave(4).pc in stops
    assert run.history.retreat(4, stops) == HistoryStart(4)
    assert run.execution.wave(4).pc == run.launch.dispatch.entry


def test_an_edit_starts_a_new_future_and_a_restart_forgets_it():
    run, _, counter = racy()
    run.execution.resume()
    end = run.history.now
    run.history.seek(10)
    run.execution.write(Space.GLOBAL, run.address_of("counter"), (1000).to_bytes(4, "little"))
    with pytest.raises(InputError, match="outside the recorded"):
        run.history.seek(end)
    run.execution.resume()
    assert counter[0] == 1000 + 3 * 64 * 3
    run.execution.restart()
    assert (counter[0], run.history.now) == (0, 0)
    run.execution.resume()
    assert counter[0] == 3 * 64 * 3


def test_back_from_a_fault():
    source = "kernel void k(global int *out) { out[get_global_id(0)] = 7; }"
    out = np.zeros(100, np.int32)
    run = Started(source, out, groups=2)
    fault = run.execution.resume()
    assert isinstance(fault, MemoryFault)
    assert (out == 7).sum() == 96
    assert run.history.resume_backward() == HistoryStart(0)
    assert not out.any()
    assert run.execution.resume() == fault


FILL = """
kernel void k(global uint *a, global uint *b, uint count, int rounds)
{
    for (int round = 0; round < rounds; round++)
        for (uint i = get_local_id(0); i < count; i += 64)
            (round & 1 ? a : b)[i] += i + round;
}
"""


def test_aliased_buffers_and_a_tight_budget():
    count, rounds, budget = 2**19, 48, 2**23
    whole = np.zeros(count + 1024, np.uint32)
    run = Started(FILL, whole[:count], whole[1024:], count, rounds, budget=budget)
    assert run.execution.resume() == Finished()
    expected = np.zeros_like(whole)
    for round in range(rounds):
        (expected[:count] if round & 1 else expected[1024:])[:] += np.arange(
            round, count + round, dtype=np.uint32
        )
    assert (whole == expected).all()
    end, kept = run.history.now, run.history.timeline.checkpoints
    assert 0 < kept.size <= budget < checkpoints.BUDGET
    run.history.seek(end // 3)
    early = whole.copy()
    for moment, content in [(0, 0), (end, expected), (end // 3, early)]:
        run.history.seek(moment)
        assert (whole == content).all()


def test_a_tally_counts_each_hit_once_and_an_excursion_comes_back():
    run, *_ = racy(rounds=5, groups=2)
    history, draws = run.history, Watch(Space.GLOBAL, run.address_of("counter"), 4, WRITES)
    run.execution.resume()
    end, state = history.now, run.state()
    with history.excursion():
        history.seek(0)
        assert history.tally(end, 1, run.places("// store"), ()).count == 5
        history.seek(0)
        tally = history.tally(end, None, {}, [draws])
        history.seek(tally.first)
        touches = history.observe([draws])
    assert tally.count == 5 * 4
    assert (touches[0].old, touches[-1].new) == (bytes(4), (32).to_bytes(4, "little"))
    assert (history.now, run.state()) == (end, state)


def test_a_search_that_skips_quiet_stretches_finds_a_store_that_changed_nothing(monkeypatch):
    monkeypatch.setattr(checkpoints, "MOST", 4)
    run, *_ = racy(rounds=1, groups=12)
    run.execution.set_breakpoints(run.places("// draw"))
    while run.execution.resume() != Finished():
        run.history.timeline.checkpoints.take()
    end = run.history.now
    for item in (0, 200, 767):  # the first adds a ticket of 0 to its 0
        run.history.seek(end)
        watch = Watch(Space.GLOBAL, run.address_of("out") + 4 * item, 4, WRITES)
        assert run.history.search(None, {}, [watch]).wave == item // 32
