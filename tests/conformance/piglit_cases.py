"""Fetch piglit's OpenCL programs, and read the inputs and expected outputs that they state.

Some are under the GPL, so they stay in a cache folder and never enter the repository.
"""

import functools
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tests.support.downloads import DOWNLOADS

_FOLDERS = ("tests/cl/program/execute", "generated_tests/cl")
_INTEGERS = {"char": "int8", "short": "int16", "int": "int32", "long": "int64"}
_DTYPES = _INTEGERS | {f"u{name}": f"u{dtype}" for name, dtype in _INTEGERS.items()}
_DTYPES |= {"half": "float16", "float": "float32", "double": "float64"}
_ARGUMENT = re.compile(
    r"(?P<position>\d+) (buffer )?(?P<type>[a-z]+)(?P<width>\d*)(\[(?P<length>\d+)\])? (repeat )?"
    r"(?P<values>.*?)( tolerance (?P<tolerance>\S+)(?P<ulp> ulp)?)?"
)
_LENIENT = "-Wno-error=incompatible-pointer-types"  # as compilers were when these were written
_ANY_RESULT = 2**24  # piglit takes this many ulp to mean that nothing is promised


@dataclass(frozen=True)
class Argument:
    position: int
    dtype: np.dtype
    width: int  # of a vector
    length: int | None  # of a buffer
    words: tuple[str, ...]  # repeated to fill it
    tolerance: float
    in_ulp: bool

    @classmethod
    def parse(cls, text):
        found = _ARGUMENT.fullmatch(text)
        return cls(
            int(found["position"]),
            np.dtype(_DTYPES[found["type"]]),
            int(found["width"] or 1),
            int(found["length"]) if found["length"] else None,
            tuple(found["values"].split()),
            float(found["tolerance"] or 0),
            bool(found["ulp"]),
        )

    @property
    def is_local(self):
        return self.words == ("NULL",)

    @property
    def values(self):
        """A row for each vector."""
        if self.dtype.kind == "f":
            with np.errstate(over="ignore"):
                numbers = np.array([_real(word) for word in self.words]).astype(self.dtype)
        else:
            whole = [_integer(word) % 2**64 for word in self.words]
            numbers = np.array(whole, np.uint64).astype(self.dtype)
        return np.resize(numbers, (self.length or 1, self.width))

    @property
    def may_not_be_finite(self):
        promises_nothing = self.in_ulp and self.tolerance >= _ANY_RESULT
        return promises_nothing or not np.isfinite(self.values).all()

    def blank(self, padding=0):
        """A buffer that holds no likely answer. A vector of three has room for four."""
        row = (self.width + (self.width == 3)) * self.dtype.itemsize
        return np.full((self.length + padding, row), 0xA5, np.uint8).view(self.dtype)

    def filled(self, padding=0):
        buffer = self.blank(padding)
        buffer[: self.length, : self.width] = self.values
        return buffer

    def mismatch(self, buffer, only_finite=False):
        """How a buffer first differs from what is expected, or None.

        piglit's own tester is `only_finite`: where it expects a NaN or an infinity, it takes any
        number. We ask for more than that.
        """
        actual, expected = buffer[: self.length, : self.width].ravel(), self.values.ravel()
        excused = only_finite & ~np.isfinite(expected) & ~np.isnan(actual)
        wrong = np.flatnonzero(~(self._agrees(actual, expected) | excused))
        if not wrong.size:
            return None
        at = wrong[0]
        return f"element {at} of argument {self.position} is {actual[at]!s}, not {expected[at]!s}"

    def _agrees(self, actual, expected):
        if self.dtype.kind != "f":
            return abs(actual.astype(object) - expected.astype(object)) <= self.tolerance
        if self.in_ulp and self.tolerance >= _ANY_RESULT:
            return np.ones(actual.shape, bool)
        with np.errstate(invalid="ignore", over="ignore"):
            allowed = self.tolerance * (abs(np.spacing(expected)) if self.in_ulp else 1)
            close = abs(actual.astype(float) - expected) <= allowed
        return close | (actual == expected) | np.isnan(actual) & np.isnan(expected)


@dataclass(frozen=True)
class Case:
    name: str
    kernel: str
    global_size: tuple[int, ...]
    local_size: tuple[int, ...] | None
    global_offset: tuple[int, ...]
    argument_texts: tuple[tuple[str, str], ...]

    def arguments(self, key):
        """Those of `arg_in` or of `arg_out`."""
        return [Argument.parse(text) for name, text in self.argument_texts if name == key]


@dataclass(frozen=True)
class Suite:
    """One of piglit's files."""

    name: str
    source: Path
    flags: tuple[str, ...]
    needs_images: bool
    cases: tuple[Case, ...]


@functools.cache
def files():
    """Each file's path, by its name."""
    home = _downloaded()
    return {
        path.relative_to(home / folder).with_suffix("").as_posix(): path
        for folder in _FOLDERS
        for path in sorted((home / folder).rglob("*"))
        if path.suffix in (".cl", ".program_test")
    }


def read(name):
    path = files()[name]
    text = path.read_text(errors="replace")
    if path.suffix == ".cl":
        text = re.search(r"/\*!(.*?)!\*/", text, re.DOTALL)[1]
    config, *tests = _sections(text)
    settings = dict(config)
    shared = settings.get("program_source_file")
    version = "2.0" if settings.get("clc_version_min") == "20" else "1.2"
    return Suite(
        name,
        path.with_name(f"{shared}.ocl") if shared else path,
        (f"-cl-std=CL{version}", _LENIENT, *settings.get("build_options", "").split()),
        "need_image_support" in settings,
        tuple(_case(settings, entries) for entries in tests),
    )


def _downloaded():
    home = DOWNLOADS / "piglit"
    if not home.exists():
        DOWNLOADS.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=DOWNLOADS) as scratch:
            _unpack(Path(scratch)).rename(home)
    return home


def _unpack(folder):
    subprocess.run(["apt-get", "-q", "download", "piglit"], cwd=folder, check=True)
    (package,) = folder.glob("*.deb")
    with subprocess.Popen(["dpkg", "--fsys-tarfile", package], stdout=subprocess.PIPE) as archive:
        wanted = [f"*/piglit/{name}" for name in _FOLDERS]
        extract = ["tar", "-x", "-C", folder, "--wildcards", *wanted]
        subprocess.run(extract, stdin=archive.stdout, check=True)
    (home,) = folder.glob("usr/lib/*/piglit")
    for shared in list(home.rglob("*.inc")):  # wavedbg knows a language by its suffix
        shared.rename(f"{shared}.ocl")
    return home


def _sections(text):
    """The `key: value` entries under each heading."""
    text = re.sub(r"\\[ \t]*\n", " ", re.sub(r"#.*", "", text))
    for section in re.split(r"^\s*\[(?:config|test)\]", text, flags=re.MULTILINE)[1:]:
        entries = (line.partition(":") for line in section.splitlines() if line.strip())
        yield [(key.strip(), " ".join(value.split())) for key, _, value in entries]


def _case(config, entries):
    settings = {"global_size": "1 1 1", "global_offset": "0 0 0"} | config | dict(entries)
    dimensions = int(settings.get("dimensions", 1))

    def shape(key):
        return tuple(map(int, settings[key].split()))[:dimensions] if key in settings else None

    return Case(
        dict(entries).get("name", settings["kernel_name"]),
        settings["kernel_name"],
        *map(shape, ("global_size", "local_size", "global_offset")),
        tuple(entry for entry in entries if entry[0].startswith("arg_")),
    )


def _integer(word):
    return int(word, 8 if re.fullmatch(r"[-+]?0\d+", word) else 0)


def _real(word):
    return float.fromhex(word) if "x" in word.lower() else float(word)
