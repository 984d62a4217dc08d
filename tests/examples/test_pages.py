"""The manual's transcripts are what a reader gets at the top of a clone, and its links hold."""

import re
import shutil

import pytest

from tests.support.cli import EXAMPLES
from tests.support.pages import FENCED, ROOT, code_blocks, follow

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
TRANSCRIPTS = [
    pytest.param(text, id=page.name)
    for page in PAGES
    if page.name != "tutorial.md"  # which edits its kernel as it goes
    for language, text in code_blocks(page)
    if language == "console"
]


@pytest.fixture
def bare_clone(tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WAVEDBG_DEVICE_LIBS", "builtin")


def prose(page):
    return FENCED.sub("", page.read_text())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("block", TRANSCRIPTS)
def test_transcript(bare_clone, monkeypatch, block):
    follow(block, monkeypatch)


def test_the_python_of_the_readme(bare_clone):
    (code,) = (text for language, text in code_blocks(ROOT / "README.md") if language == "python")
    names = {}
    exec(code, names)
    assert (names["y"][:64] == 4 * names["x"][:64]).all()  # by the check, and again by the session


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), (path, anchor)
