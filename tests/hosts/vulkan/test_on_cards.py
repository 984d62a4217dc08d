"""`exec --device`: RADV's waves under our trap handler, in the program's own address space."""

import contextlib
import os
import re
import select
import signal
import time
from pathlib import Path

import numpy as np
import pexpect
import pytest

from tests.support import mesa, vulkan
from tests.support.cli import COMMAND, each, wavedbg
from tests.support.machines import PER_VMID, state, used, vmids_written
from tests.support.vulkan import EVERYTHING, LOST, on_lavapipe, under_exec, values
from wavedbg.virtualcard import Card, Machine, Overseer
from wavedbg.virtualcard.chip import Queue
from wavedbg.virtualcard.kernel.uapi import Engine

long = pytest.mark.long

READY = r"\x1b\[\?2004h"  # the prompt turns bracketed paste on
VIRTUAL = "--device", "virtual"
NEWER = "gfx1201"  # whose Mesa starts sooner
STOP_EVERYWHERE = "--batch", "-ex", "break nowhere.comp:1", "-ex", "continue"


@pytest.fixture(scope="session")
def compute(tmp_path_factory):
    return vulkan.build(tmp_path_factory.mktemp("vulkan"))


class Onlooker(Overseer):
    """Notes each dispatch that the chip runs, and who asked for it."""

    def __init__(self):
        self.card, self.job, self.seen = None, None, []

    def begin(self, job, vmid):
        self.job = job

    def dispatch(self, launch):
        self.seen.append((self.job, launch.dispatch, state(self.card)))
        return False


@contextlib.contextmanager
def machine(arch=NEWER, **settings):
    """A card that outlives wavedbg, which takes it for a real one."""
    onlooker = Onlooker()
    with Card(arch, Machine(**settings), overseer=onlooker) as card:
        onlooker.card, card.seen = used(card), onlooker.seen
        yield card


@pytest.fixture
def shared_queues(monkeypatch):
    """A job finds none of the last one's registers, as when other programs use the card too."""
    run = Queue.run

    def run_afresh(queue, *arguments):
        for name in ("PGM_LO", "PGM_HI", "PGM_RSRC2", "NUM_THREAD_X", "USER_DATA_2"):
            queue.registers.set(name, 0)
        run(queue, *arguments)

    monkeypatch.setattr(Queue, "run", run_afresh)


def exec_on(card, program, *options):
    environment = mesa.radv(card.arch) | card.environment
    options = "--device", card.node, *options
    return under_exec(program, *options, arch=card.arch, environment=environment)


def trap_registers(snapshot):
    return {key: value for key, value in snapshot.items() if key[0] in PER_VMID}


@pytest.mark.parametrize("arch", [pytest.param("gfx1100", marks=long), "gfx1201"])
def test_results_are_lavapipes_when_every_dispatch_is_stopped(compute, arch):
    program = [*compute, *EVERYTHING]
    result = under_exec(program, *VIRTUAL, *STOP_EVERYWHERE, "-ex", "info dispatches", arch=arch)
    assert result.returncode == 0, result.stderr
    assert on_lavapipe(program) in result.stdout
    assert re.search(r"^ +30 +scaling .* finished", result.stdout, re.MULTILINE)
    assert "submitted" not in result.stdout


@long
@pytest.mark.parametrize("arch", ["gfx1100", "gfx1201"])
@pytest.mark.parametrize("options", [(), ("-O2", *STOP_EVERYWHERE)])
def test_so_they_are_for_the_code_that_ships_on_the_newer_mesa(compute, arch, options):
    program = [*compute, *EVERYTHING]
    result = under_exec(program, *VIRTUAL, *options, arch=arch, environment=mesa.backports())
    assert result.returncode == 0, result.stderr
    assert on_lavapipe(program) in result.stdout


@pytest.mark.parametrize("arch", ["gfx1100", pytest.param("gfx1201", marks=long)])
def test_the_console_works_as_on_the_software_gpu(compute, arch):
    commands = [
        *("break add.comp:10", "continue", "delete", "print term[3]", "next", "next"),
        *("print weight", "print mirrored[5]", "info buffers", "watch total[5]", "continue"),
        *("delete", "info pagetable &total[0]", "run", "reverse-step", "finish-dispatch"),
        *("print total[5]", "set var total[127] = 1"),
    ]
    result = under_exec(
        [*compute, "chain"], *VIRTUAL, "--batch", *each("-ex", *commands), arch=arch
    )
    total = 5 + 64 * (mirrored := (64 + 63 - 5) * 3 + 5)
    assert values(result.stdout) == list(map(str, [(64 + 3) * 3 + 5, 64, mirrored, total]))
    assert "Breakpoint 1, adding at add.comp:10" in result.stdout
    assert re.search(r"term +uint\[128\].*set 1, binding 0: 'terms' \+ 256", result.stdout)
    assert f"New value = {total}\nWritten by lane 5 (work-item 5)" in result.stdout
    assert re.search(r"PTE .* uncached", result.stdout)
    assert re.search(rf"totals: \d+ \d+ \.\.\. {1 * 2 + 5},", result.stdout)  # scaled once more
    assert re.findall(r"wavedbg: (.*)", result.stderr) == [
        "this dispatch belongs to another program, so it cannot be started again",
        "this device keeps no history, so it cannot go backward",
    ]


@pytest.mark.parametrize("arch", [pytest.param("gfx1100", marks=long), "gfx1201"])
def test_only_the_picked_dispatch_meets_the_handler(compute, tmp_path, arch, shared_queues):
    program, capture = [*compute, "descriptors"], tmp_path / "third.wdbg"
    with machine(arch) as card:
        before = state(card)
        options = "--dispatch", "3", "--capture", capture, "--batch", "-ex", "watch data[1]"
        result = exec_on(card, program, *options, "-ex", "continue")
        assert (result.returncode, state(card), card.log) == (0, before, []), result.stderr
        assert len(vmids_written(card, card.register_writes)) == 1
    assert on_lavapipe(program) in result.stdout
    assert len({job.space for job, _, _ in card.seen}) == 1
    shaders = [
        (job.entity.engine, trap_registers(registers) != trap_registers(before))
        for job, dispatch, registers in card.seen
        if dispatch.group_size == (64, 1, 1)
    ]
    passed, stopped = (Engine.GFX, False), (Engine.COMPUTE, True)
    assert shaders == [passed, passed, stopped, passed, passed]
    assert wavedbg("run", capture, "--save", f"data={tmp_path}/data.npy").status == 0
    assert np.load(tmp_path / "data.npy").tolist() == [4 * word + 5 for word in range(128, 192)]


def test_with_nothing_to_stop_the_program_submits_its_own_jobs(compute):
    with machine() as card:
        before = state(card)
        result = exec_on(
            card, ["sh", "-c", 'echo $$ >&2; exec "$@"', "-", *compute, "chain", "stray"]
        )
        assert (card.register_writes, state(card)) == ([], before)
    assert {job.process for job, _, _ in card.seen} == {int(result.stderr.split()[0])}
    assert all(registers == before for _, _, registers in card.seen)
    assert result.stdout == on_lavapipe([*compute, "chain"]) + "device lost\n"
    assert "memory fault in the page at 0x123400000" in result.stderr


def test_a_machine_that_fails_a_check_never_sees_the_program(tmp_path):
    with machine(lockup_timeout="") as card:
        result = exec_on(card, ["touch", str(tmp_path / "ran")], "-ex", "continue")
        assert (result.returncode, card.register_writes, card.seen) == (2, [], [])
    assert "was left alone:\n  lockup_timeout" in result.stderr
    assert not (tmp_path / "ran").exists()


@long
def test_a_job_that_the_kernel_ends_loses_the_device(compute):
    with machine(lockup_timeout="3000,-1") as card:
        result = exec_on(card, [*compute, "endless"])
    assert (result.returncode, result.stdout) == (LOST, "device lost\n")
    assert "hung or outlasted amdgpu.lockup_timeout" in result.stderr


@long
def test_a_card_of_the_other_kind_is_named():
    with machine() as card:
        result = under_exec(["true"], "--device", card.node, environment=card.environment)
    assert "is a gfx1201; give --arch gfx1201" in result.stderr


@pytest.mark.parametrize(
    ("scenario", "options", "message"),
    [
        ("draw", (), "vkCmdBeginRenderPass: draws are not supported"),
        pytest.param("image", (), "'paint' cannot run: main uses canvas: images", marks=long),
        pytest.param("invalid", STOP_EVERYWHERE, "cannot run: invalid SPIR-V", marks=long),
        pytest.param("stray", STOP_EVERYWHERE, "Fault (out-of-bounds) in poke at", marks=long),
    ],
)
def test_what_cannot_run_gets_a_message_and_a_lost_device(compute, scenario, options, message):
    result = under_exec([*compute, scenario], *VIRTUAL, *options, arch=NEWER)
    assert (result.returncode, "device lost\n" in result.stdout) == (LOST, True)
    assert message in result.stdout + result.stderr
    assert "Traceback" not in result.stderr


@long
def test_several_processes_take_turns(compute):
    program = ["sh", "-c", '"$@" chain & "$@" descriptors; wait', "-", *compute]
    result = under_exec(program, *VIRTUAL, *STOP_EVERYWHERE, arch=NEWER)
    assert result.returncode == 0, result.stderr
    assert set(on_lavapipe(program).splitlines()) < set(result.stdout.splitlines())


@long
def test_wgpu_is_debugged_by_line():
    commands = each("-ex", "break 14 if own == 3", "continue", "print sum", "delete")
    result = under_exec(vulkan.WGPU, *VIRTUAL, "--batch", *commands, arch=NEWER)
    assert values(result.stdout) == [str(0 + 1 + 4 + 9)]
    assert on_lavapipe(vulkan.WGPU) in result.stdout


class Stopped:
    """A console with waves parked in a shader that never ends by itself."""

    def __init__(self, card, compute, folder, stack):
        self.card, self.before = card, state(card)
        program = ["sh", "-c", 'echo $$ >pid; exec "$@" >output', "-", *compute, "endless"]
        options = ["--arch", card.arch, "--device", card.node, "--debug"]
        settings = {"TERM": "xterm", "NO_COLOR": "1", "WAVEDBG_HISTORY": str(folder / "history")}
        environment = os.environ | mesa.radv(card.arch) | card.environment | settings
        os.mkfifo(folder / "output")
        # The shell keeps the terminal open, so that no hang-up ends anything for us.
        script = ["-c", 'trap : INT; "$@"; echo status $?; read _', "-", *COMMAND, "exec"]
        self.console = pexpect.spawn(
            "sh", [*script, *options, "--", *program], 120, cwd=folder, env=environment
        )
        stack.callback(self.console.close, force=True)
        self.output = stack.enter_context((folder / "output").open())
        self.enter("break 8", "Breakpoint 1 at")
        self.enter("continue", "Breakpoint 1, spin")
        self.program = int((folder / "pid").read_text())
        self.debugger = int(Path(f"/proc/{self.program}/stat").read_text().split()[3])
        (self.guardian,) = (
            int(child)
            for task in Path(f"/proc/{self.debugger}/task").iterdir()
            for child in (task / "children").read_text().split()
            if b"guardian" in Path(f"/proc/{child}/cmdline").read_bytes()
        )
        self._guardian = os.pidfd_open(self.guardian)
        stack.callback(os.close, self._guardian)
        assert trap_registers(state(card)) != trap_registers(self.before)

    def enter(self, line, expected):
        self.console.expect(READY)
        self.console.sendline(line)
        self.console.expect(expected)

    def ends(self, status):
        """Gives what the program printed."""
        self.console.expect(f"status {status}\r")
        select.select([self._guardian], [], [])
        assert (state(self.card), self.card.log) == (self.before, [])
        return self.output.read()


@pytest.fixture(params=[NEWER, pytest.param("gfx1100", marks=long)])
def stopped(request, compute, tmp_path):
    with machine(request.param) as card, contextlib.ExitStack() as stack:
        yield Stopped(card, compute, tmp_path, stack)


def test_killing_wavedbg_restores_the_card_and_loses_the_device(stopped):
    os.kill(stopped.debugger, signal.SIGKILL)
    assert stopped.ends(128 + signal.SIGKILL) == "device lost\n"


def test_killing_the_program_restores_the_card_and_ends_the_console(stopped):
    os.kill(stopped.program, signal.SIGKILL)
    stopped.console.expect("The program was ended by signal 9")
    assert stopped.ends(128 + signal.SIGKILL) == ""


def test_ctrl_c_stops_the_waves_and_the_program_goes_on_later(stopped):
    stopped.enter("delete", "")
    stopped.enter("print &target.words[2]", r"0x\w*(\w{12})\b")
    address = int(stopped.console.match[1], 16)
    mappings = stopped.card.chip.mappings(stopped.card.reserved_vmid)
    home = next(each for each in mappings if each.address <= address < each.end)
    stopped.enter("continue", "")
    while home.data[address - home.address] != 7:  # until the loop is under way
        assert stopped.console.isalive()
        time.sleep(0.01)
    stopped.console.sendintr()
    stopped.console.expect("Interrupted in spin at spin.comp")
    stopped.enter("set var target.words[1] = 0", "")
    stopped.enter("detach", "The program exited with status 0")
    assert stopped.ends(0).startswith("data: 0 0 ... 63")


@long
def test_quitting_restores_the_card(stopped):
    stopped.enter("quit", "")
    assert stopped.ends(0) == ""


@long
def test_a_killed_guardian_is_stood_in_for(stopped):
    os.kill(stopped.guardian, signal.SIGKILL)
    stopped.enter("set var target.words[1] = 0", "")
    stopped.enter("detach", "The program exited with status 0")
    assert stopped.ends(0).startswith("data: 0 0 ... 63")
