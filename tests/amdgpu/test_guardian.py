"""The card is left as it was found, however the debugger ends, and no other VMID is written."""

import itertools
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.cli import COMMAND, EXAMPLES
from tests.support.machines import (
    PER_VMID,
    bench_on,
    device_on,
    peek,
    poke,
    state,
    used,
    vmids_written,
)
from wavedbg.amdgpu import CardError
from wavedbg.amdgpu.lease import HardwareWatch, Lease
from wavedbg.isa import Arch
from wavedbg.virtualcard import Card
from wavedbg.virtualcard.chip import Behaviour

long = pytest.mark.long


@pytest.fixture
def card():
    with Card(Arch.GFX1100) as card:
        yield used(card)


@pytest.mark.parametrize(
    ("arch", "how", "stride"),
    [
        (Arch.GFX1100, "kill", 1),
        (Arch.GFX1201, "ctrl-c", 7),
        pytest.param(Arch.GFX1201, "exception", 7, marks=long),
        pytest.param(Arch.GFX1201, "kill", 1, marks=long),
        pytest.param(Arch.GFX1100, "ctrl-c", 1, marks=long),
        pytest.param(Arch.GFX1100, "exception", 1, marks=long),
    ],
)
def test_an_end_at_each_step(arch, how, stride):
    with Card(arch) as card:
        before, written = state(used(card)), set()
        command = [sys.executable, Path(__file__).with_name("victim.py"), card.node, arch]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, env=os.environ | card.environment, **pipes) as victims:
            for steps in itertools.count(1, stride):
                earlier = len(card.register_writes)
                print(steps, how, file=victims.stdin, flush=True)
                answer = victims.stdout.readline().strip()
                assert answer in ("ended", "survived"), steps
                assert state(card) == before, steps
                writes = card.register_writes[earlier:]
                assert len(vmids_written(card, writes)) <= 1, steps
                written.add(len(writes))
                if answer == "survived":
                    break
        assert len(written) > 8 // stride  # the ends came at many different points
        assert card.log == []


def test_killing_the_command_with_waves_at_a_breakpoint(card):
    before = state(card)
    command = [*COMMAND, "debug", EXAMPLES / "saxpy.toml", "--device", card.node]
    command += ["-ex", "break 7", "-ex", "continue"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, env=os.environ | card.environment, text=True, **pipes) as debug:
        assert any(line.startswith("Breakpoint 1,") for line in debug.stdout)
        assert state(card) != before
        debug.kill()
        assert "wavedbg:" not in debug.stderr.read()  # which ends when the guardian does
    assert state(card) == before


@long
def test_a_virtual_card_that_dies_with_the_debugger_raises_no_alarm():
    command = [*COMMAND, "debug", EXAMPLES / "saxpy.toml", "--device", "virtual"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as debug:
        assert any(line.startswith("Stopped at") for line in debug.stdout)
        debug.terminate()
        assert debug.stderr.read() == ""


FORKING = """
import os, sys, numpy, wavedbg
x, y = numpy.ones((2, 64), numpy.float32)
kernel = wavedbg.load(sys.argv[1])["saxpy"]
with kernel.launch(x, y, 2.0, 64, groups=1, group_size=64, device="virtual").debug() as session:
    if not os.fork():
        sys.exit()
    os.wait()
    session.execute("continue")
print(y.sum())
"""


def test_a_forked_child_that_exits_leaves_its_parents_session_alone():
    command = [sys.executable, "-W", "ignore", "-c", FORKING, EXAMPLES / "saxpy.cl"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert (done.stdout, done.stderr) == ("192.0\n", "")


def test_only_the_reserved_vmid_is_written(card):
    before = state(card)
    with bench_on(card) as bench:
        bench.install_handler()
        bench.lease.set_watches([HardwareWatch(bench.buffer.address, 128)])
        bench.spin(traps=True)
        during, vmid = state(card), card.reserved_vmid
        bench.lease.halt()
    assert {key for key in before if during[key] != before[key] and key[0] in PER_VMID} == {
        (name, vmid) for name in PER_VMID
    }
    assert (during["gfxoff"], vmids_written(card, card.register_writes)) == (1, {vmid})
    assert state(card) == before


def test_workgroups_that_wait_their_turn_are_killed_too():
    with Card(Arch.GFX1201, behaviour=Behaviour(resident_waves=4)) as card, bench_on(card) as bench:
        job = bench.start(bench.dispatch("spin", groups=(30, 1, 1)))
        assert bench.beats()
        bench.lease.close()
        assert job.wait()


def test_the_debugger_cleans_up_for_a_guardian_that_was_killed(card):
    before = state(card)
    with bench_on(card) as bench:
        bench.install_handler()
        bench.spin(traps=True)
        os.kill(bench.lease.guardian.pid, signal.SIGKILL)
        os.waitid(os.P_PID, bench.lease.guardian.pid, os.WEXITED | os.WNOWAIT)
        with pytest.raises(CardError, match="guardian process has died"):
            bench.lease.set_watches([HardwareWatch(bench.buffer.address, 128)])
    assert state(card) == before


def test_a_cleanup_that_fails_is_an_error_for_the_debugger(card, capfd):
    device = device_on(card)
    Lease(device)
    card.close()
    with pytest.raises(CardError, match="went away before it could be put back"):
        device.close()
    assert capfd.readouterr().err == ""


def test_the_guardian_outlasts_the_signals_that_end_a_login(card):
    with bench_on(card) as bench:
        bench.install_handler()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            os.kill(bench.lease.guardian.pid, number)
        bench.lease.put_back()
        assert peek(card, "SPI_GDBG_PER_VMID_CNTL", card.reserved_vmid) == 0


def test_another_debuggers_handler_is_left_alone(card):
    for vmid in range(16):
        poke(card, "SQ_SHADER_TBA_HI", 1 << 31, vmid)
    before = state(card)
    with device_on(card) as device, pytest.raises(CardError, match="already has a trap handler"):
        Lease(device)
    assert (state(card), card.register_writes) == (before, [])


def test_a_second_session_is_refused(card):
    with device_on(card) as device, Lease(device):
        during = state(card)
        with pytest.raises(CardError, match="another wavedbg session"):
            Lease(device)
        assert state(card) == during


def test_a_vmid_that_cannot_be_ours_is_never_written():
    with Card(Arch.GFX1100, behaviour=Behaviour(vmid_in_hw_id=False)) as card:
        before = state(card)
        with device_on(card) as device, pytest.raises(CardError, match="VMID 0"):
            Lease(device)
        assert (state(card), card.register_writes) == (before, [])


def test_watch_registers_that_others_use_are_passed_over(card):
    theirs = 1 << 31 | 9 << 24
    for slot in (0, 2):
        poke(card, f"TCP_WATCH{slot}_CNTL", theirs)
    watch = HardwareWatch(0x1000, 128)
    with device_on(card) as device, Lease(device) as lease:
        assert lease.set_watches([watch] * 2) == lease.set_watches([watch] * 2) == [1, 3]
        with pytest.raises(CardError, match="2 watch registers free, not 3"):
            lease.set_watches([watch] * 3)
        assert peek(card, "TCP_WATCH0_CNTL") == peek(card, "TCP_WATCH2_CNTL") == theirs
    with pytest.raises(CardError, match="given back"):
        lease.halt()
