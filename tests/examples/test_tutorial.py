"""The tutorial, followed as a reader would: type each command, and make each edit."""

import io
import re
import shlex
import shutil
import textwrap

import numpy as np

from tests.support.cli import EXAMPLES, wavedbg

PAGE = (EXAMPLES.parent / "docs" / "tutorial.md").read_text()
PROMPT = "(wavedbg) "


def edit(source, diff):
    lines = diff.splitlines(keepends=True)
    old, new = ("".join(line[1:] for line in lines if line[0] != sign) for sign in "+-")
    assert source.read_text().count(old) == 1
    source.write_text(source.read_text().replace(old, new))


def follow(transcript, monkeypatch):
    command, *lines = transcript.splitlines()
    typed = [line.removeprefix(PROMPT) for line in lines if line.startswith(PROMPT)]
    monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(typed)))
    result = wavedbg(*shlex.split(command)[1:])
    assert result.status != 2, result.err
    shown = iter((result.out + result.err).splitlines())
    for line in lines:
        if line != "..." and not line.startswith(PROMPT):
            pattern = re.escape(line).replace(re.escape("..."), ".*")
            assert any(re.fullmatch(pattern, each) for each in shown), (line, result)


def test_the_tutorial_finds_and_fixes_its_three_bugs(tmp_path, monkeypatch):
    folder = shutil.copytree(EXAMPLES / "tutorial", tmp_path / "tutorial")
    monkeypatch.chdir(folder)
    source = folder / "softmax.cl"
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE)
    assert [language for language, _ in blocks].count("diff") == 3
    for language, text in blocks:
        if language == "c":
            assert textwrap.dedent(text) in source.read_text()
        elif language == "diff":
            edit(source, text)
        else:
            for transcript in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
                follow(transcript, monkeypatch)

    scores = 0.5 * np.arange(200).reshape(4, 50)
    powers = np.exp(scores)
    expected = powers / powers.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(np.load("weights.npy"), expected, rtol=1e-5)
