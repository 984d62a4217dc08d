"""The tutorial, followed as a reader would: type each command, and make each edit."""

import shutil
import textwrap

import numpy as np

from tests.support.cli import EXAMPLES
from tests.support.pages import ROOT, code_blocks, follow

PAGE = ROOT / "docs/tutorial.md"


def edit(source, diff):
    lines = diff.splitlines(keepends=True)
    old, new = ("".join(line[1:] for line in lines if line[0] != sign) for sign in "+-")
    assert source.read_text().count(old) == 1
    source.write_text(source.read_text().replace(old, new))


def test_the_tutorial_finds_and_fixes_its_three_bugs(tmp_path, monkeypatch):
    folder = shutil.copytree(EXAMPLES / "tutorial", tmp_path / "tutorial")
    monkeypatch.chdir(folder)
    source = folder / "softmax.cl"
    blocks = code_blocks(PAGE)
    assert [language for language, _ in blocks].count("diff") == 3
    for language, text in blocks:
        if language == "c":
            assert textwrap.dedent(text) in source.read_text()
        elif language == "diff":
            edit(source, text)
        elif language == "console":
            follow(text, monkeypatch)

    scores = 0.5 * np.arange(200).reshape(4, 50)
    powers = np.exp(scores)
    expected = powers / powers.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(np.load("weights.npy"), expected, rtol=1e-5)
