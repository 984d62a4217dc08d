"""The kernels in `kernels/`, each with what its comments say of it.

    // launch: 2 x 128, empty:i32:256 7     workgroups, their size, and the arguments
    // finds: PATTERN                       in the report; without this the kernel is always correct
    // only: gfx1201 *                      the builds to which it applies
    // shows: * -O0 *                       those in which the fault reaches the machine code

A file is named for its check. `FIXED` is 0 for the faulty kernels, and 1 for their correct twins.
`// HERE` marks the lines that the findings must show.
"""

import functools
import io
import itertools
import re
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from tests.conformance.configuration import ARCHS, Configuration
from tests.support.engine import AT_ONCE, NEVER
from wavedbg.softgpu import execution

KERNELS = Path(__file__).parent / "kernels"
EVERY_BUILD = list(itertools.starmap(Configuration, itertools.product(ARCHS, (0, 2), (32, 64))))
USUAL = [Configuration("gfx1100", 2, 32), Configuration("gfx1201", 0, 32)]

_NAME = re.compile(r"^(?:(?:__global__|kernel) void |kernel )(\w+)", re.M)


class Case(NamedTuple):
    path: Path
    kernel: str
    launch: str
    marked: frozenset[int]
    finds: str | None = None
    only: str = "*"
    shows: str = "*"

    def __str__(self):
        return f"{self.path.name}:{self.kernel}"

    @property
    def kind(self):
        return self.path.stem.replace("_", "-")

    def applies_to(self, build):
        is_repeat = self.path.suffix == ".s" and build.opt == 0
        return fnmatch(str(build), self.only) and not is_repeat

    def is_faulty_in(self, build):
        return self.finds is not None and fnmatch(str(build), self.shows)

    def check(self, build, *, fixed, seed=0, hot=False):
        groups, size, arguments = re.fullmatch(r"(\d+) x (\w+),? ?(.*)", self.launch).groups()
        size = build.wave_size if size == "wave" else int(size)
        kernel = _program(self.path, build, fixed)[self.kernel]
        launch = kernel.launch(*arguments.split(), groups=int(groups), group_size=size)
        tiered = functools.partial(execution.SoftExecution, hot=AT_ONCE if hot else NEVER)
        with mock.patch.object(execution, "SoftExecution", tiered):
            return launch.check(seed=seed, output=io.StringIO())


def cases_in(path):
    text = path.read_text()
    starts = [found.start() for found in re.finditer("^// launch:", text, re.M)]
    for start, end in itertools.pairwise([*starts, len(text)]):
        part = text[start:end]
        lines = enumerate(part.split("\n"), text.count("\n", 0, start) + 1)
        marked = frozenset(number for number, line in lines if line.endswith("// HERE"))
        said = dict(re.findall(r"^// (launch|finds|only|shows): (.*)", part, re.M))
        yield Case(path, _NAME.search(part)[1], marked=marked, **said)


CASES = [case for path in sorted(KERNELS.glob("[a-z]*")) for case in cases_in(path)]


@functools.cache
def _program(path, build, fixed):
    flags = {
        ".cl": [f"-DFIXED={fixed:d}", "-cl-std=CL2.0"],
        ".hip": [f"-DFIXED={fixed:d}", f"-DWAVE={build.wave_size}"],
        ".s": [f"-Wa,-defsym,FIXED={fixed:d}", f"-Wa,-defsym,WAVE={build.wave_size}"],
    }
    return build.load(path, flags[path.suffix], "builtin")
