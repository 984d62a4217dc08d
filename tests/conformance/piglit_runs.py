"""Run one of piglit's cases through the public API, and judge it by the list of exceptions."""

import functools
import math
import re
import tempfile
import tomllib
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

import wavedbg
from tests.support.device_libraries import LIBCLC, ROCM

PASSED, WRONG = "passed", "wrong"

_LARGEST_GROUP = 256


class Remedy(NamedTuple):
    """A departure from the case as it is stated, to show that its fault lies where we say."""

    padding: int = 0  # elements after each buffer
    largest_group: int = _LARGEST_GROUP  # where the case leaves the size to the runtime
    only_finite: bool = False
    libclc: bool = False
    rename: tuple[str, ...] = ()  # a word of the source, and what replaces it


AS_STATED = Remedy()


class Excuse(NamedTuple):
    blame: str
    reason: str
    symptom: str
    cases: list[str]  # patterns for `file: case`
    remedy: dict | None = None
    configurations: str = "*"

    def covers(self, suite, case, configuration):
        title = f"{suite.name}: {case.name}"
        listed = any(fnmatch(title, pattern) for pattern in self.cases)
        return listed and fnmatch(str(configuration), self.configurations)


_LISTED = tomllib.loads(Path(__file__).with_name("piglit_exceptions.toml").read_text())
EXCUSES = [Excuse(**entry) for entry in _LISTED["exception"]]


class Verdict(NamedTuple):
    kind: str  # PASSED, WRONG, or what an exception blames
    detail: str | None = None


def judge(suite, case, configuration):
    """A listed case must fail as the list says, and must pass with the list's remedy."""
    found = failure(suite, case, configuration)
    excuse = next((e for e in EXCUSES if e.covers(suite, case, configuration)), None)
    if excuse is None:
        return Verdict(WRONG if found else PASSED, found)
    if excuse.symptom not in (found or ""):
        return Verdict(WRONG, f"it is listed with {excuse.symptom!r}, but: {found or 'it passes'}")
    if excuse.remedy and (found := failure(suite, case, configuration, Remedy(**excuse.remedy))):
        return Verdict(WRONG, f"even with its remedy: {found}")
    return Verdict(excuse.blame)


def failure(suite, case, configuration, remedy=AS_STATED):
    if suite.needs_images:
        return "it needs images"
    try:
        launch, values = prepare(program(suite, configuration, remedy)[case.kernel], case, remedy)
        launch.run()
    except wavedbg.Error as error:
        return str(error)
    return mismatch(case, values, remedy)


def mismatch(case, values, remedy=AS_STATED):
    outputs = case.arguments("arg_out")
    mismatches = (
        output.mismatch(values[output.position], remedy.only_finite) for output in outputs
    )
    return next(filter(None, mismatches), None)


def program(suite, configuration, remedy=AS_STATED):
    return _program(suite, configuration, remedy.libclc, tuple(remedy.rename))


@functools.lru_cache(maxsize=4)
def _program(suite, configuration, libclc, rename):
    libraries = LIBCLC if libclc else ROCM
    if not rename:
        return configuration.load(suite.source, suite.flags, libraries)
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, suite.source.name)
        copy.write_text(re.sub(rf"\b{rename[0]}\b", rename[1], suite.source.read_text()))
        return configuration.load(copy, suite.flags, libraries)


def prepare(kernel, case, remedy=AS_STATED):
    """Its launch, and the arguments by position."""
    values = {output.position: output.blank(remedy.padding) for output in case.arguments("arg_out")}
    for given in case.arguments("arg_in"):
        values[given.position] = _value(given, kernel.compiled.parameters[given.position], remedy)
    sizes = case.local_size or kernel.compiled.required_group_size
    sizes = (sizes or _group_size(case.global_size, remedy.largest_group))[: len(case.global_size)]
    launch = kernel.launch(
        *(value for _, value in sorted(values.items())),
        groups=[total // size for total, size in zip(case.global_size, sizes, strict=True)],
        group_size=sizes,
        global_offset=case.global_offset,
    )
    return launch, values


def _value(given, parameter, remedy):
    if given.is_local:
        return f"local:{given.blank().nbytes}"
    if given.length is not None:
        return given.filled(remedy.padding)
    (row,) = given.values
    if (given.dtype, parameter.type.name) == ("uint32", "int"):  # OpenCL passes only the bytes
        row = row.view("int32")
    return row if given.width > 1 else row[0]


def _group_size(global_size, largest):
    """As large as divides the grid."""
    sizes = []
    for total in global_size:
        room = largest // math.prod(sizes)
        sizes.append(max(size for size in range(1, room + 1) if total % size == 0))
    return sizes
