"""Run control on cards that answer the open questions otherwise, or that fail."""

import numpy as np
import pytest

import wavedbg
from tests.support.machines import device_on, state
from tests.support.programs import assembly, load_source
from wavedbg import program
from wavedbg.amdgpu import jobs
from wavedbg.amdgpu.lease import Lease
from wavedbg.amdgpu.mirror import Mirror
from wavedbg.amdgpu.target import Radeon
from wavedbg.amdgpu.traps.layout import Board
from wavedbg.amdgpu.traps.mailbox import Mailbox
from wavedbg.amdgpu.waves import fleet
from wavedbg.amdgpu.waves.attachment import Attachment
from wavedbg.isa import Arch
from wavedbg.target import Access, BreakpointHit, Finished, Space, Watch
from wavedbg.virtualcard import Card
from wavedbg.virtualcard.chip import Behaviour

SHIFT = """\
kernel void shift(global const int *from, global int *to, long by)
{
    long i = get_global_id(0);
    to[i] = from[i + by];
}
"""


@pytest.fixture(scope="module", params=list(Arch))
def kernel(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("kernels")
    return load_source(folder, "shift.cl", SHIFT, arch=request.param).kernel()


def shifting(kernel, by):
    arguments = [np.arange(1, 1025, dtype=np.int32), np.zeros(1024, np.int32), by]
    launch = program.prepare(kernel, dict(enumerate(arguments)), 16, 64)
    return launch, {extent.name: extent.address for extent in launch.extents}


def started(card, launch):
    radeon = Radeon(lambda _: device_on(card))
    return radeon.start(launch.dispatch, launch.mappings, deterministic=True)


@pytest.mark.parametrize(
    "behaviour",
    [Behaviour(lateness=50, sets_up_ttmps=True, resident_waves=2), Behaviour(faults_trap=False)],
    ids=["late", "silent"],
)
def test_watches_and_faults_are_exact_however_the_card_tells_of_them(kernel, behaviour):
    launch, at = shifting(kernel, by=2)
    with Card(kernel.code.arch, behaviour=behaviour) as card:
        before, execution = state(card), started(card, launch)
        execution.set_watches(
            [Watch(Space.GLOBAL, at["from"] + 4 * 300, 2, frozenset([Access.READ]))]
        )
        hit = execution.resume()
        (touch,) = hit.touches
        assert (hit.wave, touch.lane, touch.new) == (*divmod(298, 32), (301).to_bytes(2, "little"))
        fault = execution.resume()
        assert (fault.wave, fault.late) == (31, False)
        assert fault.addresses == {30: at["from"] + 4096, 31: at["from"] + 4100}
        execution.close()
        assert state(card) == before


def test_run_control_attaches_to_a_dispatch_that_another_submits(kernel):
    launch, _ = shifting(kernel, by=0)
    with Card(kernel.code.arch) as card, device_on(card) as device:
        lease, memory = Lease(device), Mirror(device, launch.mappings, cached=False)
        attachment = Attachment(lease, memory, launch.dispatch, launch.mappings)
        attachment.attach(jobs.launch(device, attachment.prepare()))
        attachment.set_breakpoints({launch.dispatch.entry: None})
        events = [attachment.resume() for _ in range(33)]
        assert events == [*map(BreakpointHit, range(32)), Finished()]
        attachment.close()
        for mapping in launch.mappings:
            if mapping.executable:
                assert memory.read(mapping.address, mapping.data.size) == mapping.data.tobytes()
        memory.download()
    assert (launch.buffers["to"] == launch.buffers["from"]).all()


def test_a_card_that_ignores_the_hosts_trap_gives_an_error_and_is_put_back(tmp_path, monkeypatch):
    kernel = load_source(tmp_path, "spin.s", assembly("s_branch k")).kernel()
    with Card(Arch.GFX1100, behaviour=Behaviour(host_traps=False)) as card:
        before, execution = state(card), started(card, program.prepare(kernel, {}, 1, 1))
        with monkeypatch.context() as patch:
            patch.setattr(fleet, "SILENCE", 0.2)
            patch.setattr(fleet.Fleet, "settle", lambda *_: execution.interrupt())
            with pytest.raises(wavedbg.InputError, match="have not answered"):
                execution.resume()
        execution.close()
        assert state(card) == before


def test_traps_on_arithmetic_are_refused_and_the_card_is_put_back(tmp_path):
    text = assembly(directives=".amdhsa_exception_fp_ieee_div_zero 1")
    launch = program.prepare(load_source(tmp_path, "k.s", text).kernel(), {}, 1, 1)
    with Card(Arch.GFX1100) as card:
        before = state(card)
        with pytest.raises(wavedbg.InputError, match="arithmetic exceptions"):
            started(card, launch)
        assert state(card) == before


def test_waves_that_get_no_handler_end_by_themselves(kernel):
    launch, _ = shifting(kernel, by=0)
    with Card(kernel.code.arch, behaviour=Behaviour(traps=False)) as card:
        before = state(card)
        with pytest.raises(wavedbg.InputError, match="ended without all of its waves reporting"):
            started(card, launch)
        assert (state(card), card.log) == (before, [])


def test_a_long_kernels_prefetch_does_not_run_off_the_end_of_the_handler(tmp_path):
    text = assembly("s_endpgm\n.fill 4096, 4, 0xbf9f0000", ".amdhsa_inst_pref_size 63")
    launch = program.prepare(load_source(tmp_path, "k.s", text).kernel(), {}, 1, 1)
    with Card(Arch.GFX1100) as card:
        execution = started(card, launch)
        assert execution.resume() == Finished()
        execution.close()


@pytest.mark.parametrize("is_edited", [False, True])
def test_waves_that_start_after_an_edit_are_told_to_empty_their_caches(
    kernel, is_edited, monkeypatch
):
    """The virtual card has no data cache in which to go wrong, so this looks at the order."""
    launch, at = shifting(kernel, by=0)
    board, post = {}, Mailbox.__setitem__
    monkeypatch.setattr(Mailbox, "__setitem__", lambda m, *f: (board.update([f]), post(m, *f)))
    with Card(kernel.code.arch) as card:
        execution = started(card, launch)
        if is_edited:
            execution.write(Space.GLOBAL, at["from"], b"\7")
        assert (execution.resume(), board[Board.PATCHED]) == (Finished(), is_edited)
        execution.close()
