"""Each line of the self-test passes on a sound virtual card, and fails when its part is broken."""

import getpass
import json
import socket
from dataclasses import replace
from pathlib import Path

import pytest

from tests.support import kernel_headers
from tests.support.cli import wavedbg
from tests.support.machines import address_of, device_on, state, wavedbg_on
from wavedbg.amdgpu.selftest import basics, instructions, lines
from wavedbg.amdgpu.selftest.bench import Probes
from wavedbg.amdgpu.traps.layout import CAUSES
from wavedbg.isa import Arch
from wavedbg.softgpu import SoftGpu
from wavedbg.virtualcard import Card, Machine
from wavedbg.virtualcard.chip import Behaviour, launches

long = pytest.mark.long
both = pytest.mark.parametrize("arch", [Arch.GFX1100, pytest.param(Arch.GFX1201, marks=long)])

# Too little patience can only make a line fail, which is all that is asked of a broken one.
IMPATIENT = 1
TIMED = {"system-mailbox", "vram-mailbox", "interrupt", "halt", "kill", "fault-report"}
UNSEEN = "the CPU does not see what a running wave writes"
SLOW = {"instructions", "approximate-instructions"}


def run(card, *only, patience=120):
    found = lines.run(lambda: device_on(card), Probes(card.arch), SoftGpu(), only, patience)
    return {check.name: check for check in found}


def assert_fails(card, line, message, patience=120):
    before, check = state(card), run(card, line, patience=patience)[line]
    assert check.verdict == "fail"
    ran_out_of_time = patience == IMPATIENT and check.found in (UNSEEN, "the job did not end")
    assert message in check.found or ran_out_of_time
    assert state(card) == before


@pytest.fixture
def few_instructions(monkeypatch):
    """Compiling a handler for every instruction takes the software GPU a while."""
    every, wanted = instructions.cases, {"v_add_f32", "v_xor_b32", "s_mul_i32", "v_rcp_f32"}
    monkeypatch.setattr(instructions, "cases", lambda b: (c for c in every(b) if c.name in wanted))


@pytest.mark.parametrize("arch", list(Arch))
def test_a_sound_card_passes(arch, few_instructions):
    with Card(arch) as card:
        before, checks = state(card), run(card)
        assert state(card) == before
    assert list(checks) == list(lines.LINES)
    for name, check in checks.items():
        assert check.verdict == lines.LINES[name].verdict or check.found == "does not apply", check


@long
@pytest.mark.parametrize("arch", list(Arch))
def test_every_instruction(arch):
    with Card(arch) as card:
        checks = run(card, *SLOW)
    assert checks["instructions"].verdict == "pass"
    assert int(checks["instructions"].found.split()[0]) > 400
    assert checks["approximate-instructions"].found.startswith("0 of ")


@both
@pytest.mark.parametrize(
    ("switch", "line", "message"),
    [
        ("vmid_in_hw_id", "vmid", "VMID 0"),
        ("traps", "trap", "does not enter the handler"),
        ("trap_memory", "trap-memory", "the handler gets 0x0"),
        ("stepping", "step", "does not enter the handler for its step"),
        ("vector_watches", "watch", "does not enter the handler for its watch"),
        ("icache_invalidation", "code-patch", "the old code runs"),
        ("faults_trap", "fault-trap", "the wave goes on"),
        ("uncached_memory", "system-mailbox", UNSEEN),
        ("uncached_memory", "vram-mailbox", UNSEEN),
        ("host_traps", "interrupt", "SQ_CMD's trap does not enter"),
        ("halting", "halt", "does not halt"),
        ("killing", "kill", "does not kill"),
        ("fault_reports", "fault-report", "reports no fault"),
        ("illegal_traps", "illegal-instruction", ""),
        pytest.param("stepping", "debug-step", "", marks=long),
        pytest.param("traps", "debug-edit", "", marks=long),
        pytest.param("traps", "debug-many-waves", "", marks=long),
        pytest.param("vector_watches", "debug-watchpoint", "", marks=long),
        pytest.param("traps", "debug-fault", "", marks=long),
    ],
)
def test_a_mechanism_that_is_off(arch, switch, line, message):
    with Card(arch, behaviour=Behaviour(**{switch: False})) as card:
        assert_fails(
            card, line, message, IMPATIENT if line in TIMED or line.startswith("debug") else 120
        )


@both
@pytest.mark.parametrize(
    ("line", "mistake", "message"),
    [
        ("dispatch", lambda d: {"user_sgprs": (*d.user_sgprs[:15], 0)}, "1152 of 2304 ids"),
        ("lds", lambda d: {"lds_size": d.lds_size // 2}, ""),
        ("scratch", lambda d: {"scratch_size": d.scratch_size // 2}, ""),
        ("instructions", lambda d: {"rsrc1": d.rsrc1 | 3 << 12}, "1 of 3 differ:\nv_add_f32 ["),
    ],
)
def test_a_card_that_misreads_a_launch(arch, line, mistake, message, monkeypatch, few_instructions):
    read = launches.dispatches
    monkeypatch.setattr(
        launches, "dispatches", lambda *given: (replace(d, **mistake(d)) for d in read(*given))
    )
    with Card(arch) as card:
        assert_fails(card, line, message)


def test_a_card_with_other_apertures(monkeypatch):
    monkeypatch.setattr(basics, "SHARED_APERTURE", 1 << 48)  # the card's are compiled in
    with Card(Arch.GFX1100) as card:
        assert_fails(card, "apertures", "LDS is at 0x2000000000000000")


def misread(card, monkeypatch, name, change):
    read, address = card.chip.read_register, address_of(card, name)

    def read_register(at, *bank):
        return change(read(at, *bank)) if at == address else read(at, *bank)

    monkeypatch.setattr(card.chip, "read_register", read_register)


def test_a_card_whose_vram_is_elsewhere(monkeypatch):
    with Card(Arch.GFX1100) as card:
        misread(card, monkeypatch, "GCMC_VM_FB_OFFSET", lambda value: value - 1)
        assert_fails(card, "page-walk", "ends at an invalid entry")


def test_a_register_that_does_not_go_back(monkeypatch):
    with Card(Arch.GFX1100) as card:
        write, stuck = card.chip.write_register, address_of(card, "SQ_SHADER_TMA_HI")

        def write_register(at, value, *bank):
            if value or at != stuck:
                write(at, value, *bank)

        monkeypatch.setattr(card.chip, "write_register", write_register)
        assert run(card, "restore")["restore"].found.startswith("SQ_SHADER_TMA_HI was 0x0, and")


@pytest.mark.parametrize("answer", [True, False])
@pytest.mark.parametrize(
    ("arch", "switch", "line"),
    [
        (Arch.GFX1201, "needs_spi_trap_enable", "traps-need-spi-enable"),
        (Arch.GFX1100, "needs_trap_present", "traps-need-trap-present"),
        (Arch.GFX1100, "sets_up_ttmps", "ttmps-hold-group-ids"),
        (Arch.GFX1201, "step_traps_at_end", "step-traps-after-endpgm"),
        (Arch.GFX1100, "debug_mode", "debug-mode-steps"),
        (Arch.GFX1201, "trap_on_start", "spi-traps-on-start"),
        (Arch.GFX1100, "trap_on_start", "rsrc3-traps-on-start"),
        (Arch.GFX1100, "trap_on_end", "spi-traps-on-end"),
        (Arch.GFX1100, "keeps_traps_in_gfxoff", "tba-survives-gfxoff"),
        (Arch.GFX1201, "system_atomics", "system-memory-has-atomics"),
        (Arch.GFX1201, "scalar_watches", "sq-watch-sees-scalar-loads"),
    ],
)
def test_an_open_question_gets_the_cards_answer(arch, switch, line, answer):
    with Card(arch, behaviour=Behaviour(**{switch: answer})) as card:
        check = run(card, line)[line]
    assert (check.verdict, check.found) == ("note", "yes" if answer else "no")


def test_a_surprise_fails_its_line_alone_and_names_no_path(monkeypatch):
    monkeypatch.setitem(
        lines.LINES, "vmid", lines.Line(lambda _: Path("/home/nobody/x").read_text())
    )
    with Card(Arch.GFX1100) as card:
        checks = run(card, "vmid", "lds")
    assert [check.verdict for check in checks.values()] == ["fail", "pass"]
    assert checks["vmid"].found.startswith("FileNotFoundError in ")
    assert "/" not in checks["vmid"].found


def test_lines_that_need_a_broken_one_are_skipped():
    with Card(Arch.GFX1100, behaviour=Behaviour(traps=False)) as card:
        checks = run(card, "trap", "step", "debug-step", "lds")
    assert {name: (check.verdict, check.found[:10]) for name, check in checks.items()} == {
        "lds": ("pass", "the waves "),
        "trap": ("fail", "s_trap doe"),
        "step": ("skip", "needs trap"),
        "debug-step": ("skip", "needs step"),
    }


@pytest.mark.parametrize("arch", list(Arch))
def test_the_causes_of_traps_are_the_kernels(arch):
    name = "SQ_WAVE_TRAPSTS" if arch is Arch.GFX1100 else "SQ_WAVE_EXCP_FLAG_PRIV"
    fields = kernel_headers.registers(arch).fields(name)
    if arch is Arch.GFX1100:  # whose header has nine exceptions in one field, and lacks the step
        step = kernel_headers.macros("include/asic_reg/gc/gc_11_0_3_sh_mask.h").fields(name)
        watches, memory = 1 << 7 | fields["EXCP_HI"], 1 << 8
    else:
        step, watches, memory = fields, fields["ADDR_WATCH"], fields["MEMVIOL"]
    assert CAUSES[arch]._asdict() == {
        "watch": watches,
        "memory": memory,
        "illegal": fields["ILLEGAL_INST"],
        "step": step["TRAP_AFTER_INST"],
    }


def test_the_report_says_what_the_card_is_and_not_whose(tmp_path):
    path = tmp_path / "report.json"
    only = ("--only", "vmid", "--only", "page-walk", "--only", "debug-mode-steps")
    result = wavedbg(
        "selftest", "--device", "virtual", "--arch", "gfx1201", "--report", path, *only
    )
    assert result.status == 0
    assert (
        f"On the virtual gfx1201: 2 passed, 0 failed and 0 skipped. The report is in {path}."
        in result.out
    )
    report = json.loads(text := path.read_text())
    assert (report["arch"], report["virtual"], report["complete"]) == ("gfx1201", True, True)
    assert [line["verdict"] for line in report["lines"]] == ["pass", "pass", "note"]
    words = set(text.replace('"', " ").split())
    assert not {getpass.getuser(), socket.gethostname()} & words
    assert not any(str(folder) in text for folder in (Path.home(), Path.cwd(), tmp_path))


def test_a_failed_line_sets_the_exit_status(tmp_path):
    with Card(Arch.GFX1100, behaviour=Behaviour(stepping=False)) as card:
        result = wavedbg_on(card, "selftest", "--only", "step", "--json", cwd=tmp_path)
    report = json.loads(result.stdout)
    assert (result.returncode, report["lines"][0]["verdict"]) == (1, "fail")
    assert json.loads((tmp_path / "wavedbg-selftest.json").read_text()) == report


def test_a_machine_that_fails_the_doctor_is_not_tested(tmp_path):
    with Card(Arch.GFX1100, Machine(enforce_isolation=True)) as card:
        result = wavedbg_on(card, "selftest", "--device", card.node, cwd=tmp_path)
        assert (result.returncode, card.register_writes, list(tmp_path.iterdir())) == (2, [], [])
    assert "isolation: all processes would share our VMID" in result.stderr
