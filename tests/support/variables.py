"""Fixtures with variables in them, and llvm-dwarfdump's account of what is in scope."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import wavedbg
from tests.support.llvm import output

KERNELS = Path(__file__).parents[1] / "debugger" / "kernels"
BUILDS = [{"arch": "gfx1100", "wave_size": 32}, {"arch": "gfx1201", "wave_size": 64}]

_RANGE = re.compile(r"\[(0x\w+), (0x\w+)\)(?:: (.*))?")


def fixture(file, kernel, **options):
    return wavedbg.load(KERNELS / file, **{"opt": 0, **options})[kernel]


def line_of(file, marker):
    """The line that ends in a comment."""
    lines = (KERNELS / file).read_text().splitlines()
    return next(n for n, line in enumerate(lines, 1) if line.endswith(f"// {marker}"))


def run_to(session, location):
    session.add_breakpoint(location, temporary=True)
    assert session.resume().reason == "breakpoint"


@dataclass
class Entry:
    tag: str
    text: str
    children: list = field(default_factory=list)

    @property
    def name(self):
        return re.search(r'DW_AT_(?:name|abstract_origin)\s+\(.*?"(.*)"\)', self.text)[1]

    @property
    def line(self):
        return int(re.search(r"DW_AT_decl_line\s+\((\d+)", self.text)[1])

    def holds(self, address):
        low, high = (re.search(rf"DW_AT_{end}_pc\s+\((\w+)", self.text) for end in ("low", "high"))
        spans = [(low[1], high[1], "")] if high else _RANGE.findall(self.text)
        return any(int(start, 16) <= address < int(end, 16) for start, end, _ in spans)

    def location(self, address):
        if single := re.search(r"DW_AT_location\s+\((DW_OP.*)|DW_AT_const_value", self.text):
            return single[0]
        spans = _RANGE.findall(self.text)
        return next(
            (ops for low, high, ops in spans if int(low, 16) <= address < int(high, 16)), ""
        )


class Dwarfdump:
    def __init__(self, session, folder):
        path = folder / "dumped.co"
        path.write_bytes(session._scope().image.code.image)
        self._base = session._scope().image.base
        listing = output(["llvm-dwarfdump-22", "--debug-info", path])
        self._functions, parents = [], {}
        for indent, tag, text in re.findall(r"(?s)\n0x\w+:( +)DW_TAG_(\w+)(.*?)\n(?=\n)", listing):
            parents[len(indent)] = entry = Entry(tag, text)
            if parent := parents.get(len(indent) - 2):
                parent.children.append(entry)
            self._functions += [entry] * (tag == "subprogram")

    def variables(self, address, depth):
        """Those in scope in an inlined frame."""
        address -= self._base
        frames, candidates = [], self._functions
        while scope := next((e for e in candidates if e.holds(address)), None):
            is_body = frames and scope.tag == "inlined_subroutine" and "ocl_kern_imp" in scope.name
            frames += [[]] * (scope.tag != "lexical_block" and not is_body)
            frames[-1] += [e for e in scope.children if e.tag in ("variable", "formal_parameter")]
            candidates = [e for e in scope.children if e.tag.startswith(("lexical", "inlined"))]
        return frames[-1 - depth]

    def locations(self, address, depth):
        """Each name with the text of its location, which may be empty."""
        found = self.variables(address, depth)
        return [(each.name, each.location(address - self._base)) for each in found]
