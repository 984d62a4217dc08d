"""Reading the manual's pages, and typing what they show."""

import io
import re
import shlex
from pathlib import Path

from tests.support.cli import wavedbg

ROOT = Path(__file__).parents[2]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
_PROMPT = "(wavedbg) "


def code_blocks(page):
    """The language and the text of each."""
    return FENCED.findall(page.read_text())


def follow(block, monkeypatch):
    """Each line that a `console` block shows must be printed, in order; `...` is any text."""
    for transcript in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
        command, *lines = transcript.splitlines()
        typed = [line.removeprefix(_PROMPT) for line in lines if line.startswith(_PROMPT)]
        monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(typed)))
        result = wavedbg(*shlex.split(command)[1:])
        assert result.status != 2, result.err
        shown = iter((result.out + result.err).splitlines())
        for line in lines:
            if line != "..." and not line.startswith(_PROMPT):
                pattern = re.escape(line).replace(re.escape("..."), ".*")
                assert any(re.fullmatch(pattern, each) for each in shown), (line, result)
