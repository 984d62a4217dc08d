"""What the manual claims about instructions is what the code and the tests do."""

from scripts import instruction_page
from wavedbg import isa
from wavedbg.softgpu.semantics import MEANINGS


def test_the_page_is_current():
    current = instruction_page.PAGE.read_text() == instruction_page.page()
    assert current, "run: python -m scripts.instruction_page"


def test_every_meaning_belongs_to_a_target_and_has_a_model():
    assert MEANINGS.keys() <= set().union(*(isa.opcodes(arch) for arch in isa.Arch))
    assert MEANINGS.keys() <= instruction_page.modelled().keys()


def test_nothing_is_unsupported_for_want_of_writing_it():
    assert "not been implemented" not in instruction_page.page()
