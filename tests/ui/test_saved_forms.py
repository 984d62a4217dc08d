"""Sources, launch files, scripts and arrays, however they were saved and wherever they lie."""

import io
import shlex
import unicodedata
from pathlib import Path

import numpy as np
import pytest

import wavedbg
from tests.support import cli, shaders
from tests.support.cli import EXAMPLES
from tests.support.dap import Client
from tests.support.programs import line_of

AWKWARD = '-it\'s "my" cafe\u0301 = é, $1 #2'
FORMS = {
    "utf-8": lambda text: text.encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "crlf+bom": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "latin-1": lambda text: text.encode("latin-1"),
    "utf-16-le": lambda text: f"\ufeff{text}".replace("\n", "\r\n").encode("utf-16-le"),
    "utf-16-be": lambda text: f"\ufeff{text}".encode("utf-16-be"),
}

_SQUARE = "// carré\n{} square(uint i)\n{{\n    return i * i; // HEADER\n}}\n"
_STORE = "    out[i] = square(i); // MAIN\n}\n"
_INCLUDE = '// déjà\n#include "../more/square.h"\n'
_MULTIPLY = "v_mul_u32_u24 v1, v0, v0"
# By file name: a kernel that stores squares, and its header.
SOURCES = {
    "k.cl": (
        f"{_INCLUDE}kernel void k(global uint *out) {{\n    uint i = get_local_id(0);\n{_STORE}",
        _SQUARE.format("uint"),
    ),
    "k.hip": (
        f"{_INCLUDE}template <class T> __global__ void k(T *out) {{\n"
        f"    T i = threadIdx.x;\n{_STORE}",
        "typedef unsigned uint; " + _SQUARE.format("__device__ uint"),
    ),
    "k.comp": (
        f"#version 450\n{_INCLUDE}layout(local_size_x = 4) in;\nbuffer B {{ uint o[]; }};\n"
        "void main() {\n    uint i = gl_LocalInvocationID.x;\n" + _STORE.replace("out", "o"),
        _SQUARE.format("uint"),
    ),
    "k.s": (
        '.include "../more/square.h" // déjà\n'
        + (EXAMPLES / "squares.s")
        .read_text()
        .replace(_MULTIPLY, "square")
        .replace("s_endpgm", "s_endpgm // MAIN"),
        f"// carré\n.macro square\n{_MULTIPLY}\n.endm\n",
    ),
}
QUICK = {("k.cl", "utf-16-le"), ("k.hip", "utf-8"), ("k.comp", "crlf+bom"), ("k.s", "cr")}


def save(path, text, form="utf-8"):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(FORMS[form](text))
    return path


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("name", "form", "folder"),
    [
        pytest.param(
            name,
            form,
            folder,
            id=f"{name}-{form}-{len(folder)}",
            marks=() if (name, form) in QUICK and folder == AWKWARD else pytest.mark.long,
        )
        for name in SOURCES
        for form in FORMS
        for folder in ("-a b", AWKWARD)
    ],
)
def test_a_source_and_its_header(name, form, folder, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / folder))
    text, header = SOURCES[name]
    main = save(f"{folder}/main/{name}", text, form)
    included = save(f"{folder}/more/square.h", header, form)
    places = [(main, line_of(text, "MAIN"), text)]
    places += [(included, 4, header)] * (name != "k.s")
    kernel = wavedbg.load(main, opt=0).kernel("k<uint>" if name == "k.hip" else None)
    launch = kernel.launch(out := np.zeros(4, np.uint32), groups=1, group_size=4)
    launch.capture("saved.wdbg")
    for each in (launch, wavedbg.load("saved.wdbg").captured()):
        with each.debug() as session:
            for path, line, source in places:
                shown = session.execute(f"tbreak {path.absolute()}:{line}\ncontinue")
                assert (session.frame.file, session.line) == (str(path.absolute()), line)
                assert source.split("\n")[line - 1].strip() in shown
            session.execute("continue")
    assert out.tolist() == [0, 1, 4, 9]


@pytest.mark.parametrize("name", ["k.cl", "k.comp", "k.s"])
def test_a_header_that_needed_a_copy_is_still_watched_and_named(name):
    text, header = SOURCES[name]
    main = save(f"main/{name}", text, "utf-16-le")
    included = save("more/square.h", header, "utf-16-le")
    wavedbg.load(main)
    save(included, "\nnonsense nonsense;\n", "utf-16-le")
    with pytest.raises(wavedbg.InputError, match=rf"{Path.cwd()}/(main/../)?more/square.h:2:"):
        wavedbg.load(main)


def test_spirv_from_a_source_with_accents():
    text, header = SOURCES["k.comp"]
    text = text.replace('#include "../more/square.h"\n', "// éé\n// à\n// ça\n" + header)
    shaders.glslang(save("k.comp", text), "k.spv", "-g", "--auto-map-bindings")
    with wavedbg.load("k.spv", opt=0).kernel().launch("zeros:u32:4", groups=1).debug() as session:
        assert session.source("k.comp") == text.splitlines()


OVERRUN = """\
/* àéîõü */ kernel void k(global int *y) { local int a[4], b[4]; int i = get_local_id(0); \
a[i] = b[i] = 1; barrier(CLK_LOCAL_MEM_FENCE); y[i] = a[i + 1] + b[i]; y[i] = abs(i - 9); }
"""


@pytest.mark.parametrize("form", ["crlf+bom", "latin-1", "utf-16-be"])
def test_columns_are_not_shifted(form):
    def reports(path):
        launch = wavedbg.load(path, opt=0).kernel().launch("zeros:i32:4", groups=1, group_size=4)
        launch.capture("saved.wdbg")
        for each in (launch, wavedbg.load("saved.wdbg").captured()):
            (finding,) = each.check(only=["out-of-bounds"])
            yield finding.message
        with launch.debug() as session:
            session.execute("continue")
            yield [line for line in session.execute("origin y[1]").split("\n") if "/*" not in line]

    clean = list(reports(save("k.cl", OVERRUN.replace("àéîõü", "aeiou"))))
    assert "a[4]" in clean[0]
    assert "abs(" in str(clean[2])
    assert list(reports(save("k.cl", OVERRUN, form))) == clean


SCRIPT = "# début\nbreak 7\n\ncontinue\n \nprint $_wave\n\n"


@pytest.mark.parametrize("form", FORMS)
def test_launch_files_and_scripts(form, monkeypatch):
    save(f"{AWKWARD}/saxpy.cl", (EXAMPLES / "saxpy.cl").read_text())
    monkeypatch.chdir(AWKWARD)
    save("-a.toml", "# début\n" + (EXAMPLES / "saxpy.toml").read_text(), form)
    script = save(f"{AWKWARD}'", SCRIPT, form)
    with io.TextIOWrapper(script.open("rb"), newline="\n") as piped:
        monkeypatch.setattr("sys.stdin", piped)
        for way in (["-x", script, "--batch"], ["-ex", f"source {script}", "--batch"], []):
            result = cli.wavedbg("debug", *way, "--", "-a.toml")
            assert (result.status, result.err) == (0, "")
            assert result.out.endswith(" y[i] = scaled + y[i];\n$1 = 0\n")


def test_the_command_that_a_finding_offers_can_be_pasted():
    save("-it's.cl", OVERRUN)
    launch = ["--groups=1", "--group-size=4", "--arg=zeros:i32:4", "-O0"]
    report = cli.wavedbg("check", *launch, "--only=out-of-bounds", "--", "-it's.cl").out
    _, *words = shlex.split(report.partition("To debug: ")[2].partition("\n")[0])
    result = cli.wavedbg(*words, "--batch")
    assert (words[:2], result.err) == (["debug", "./-it's.cl"], "")


def test_a_suppression_matches_either_kind_of_accent():
    kernel = wavedbg.load(save("cafe\u0301.cl", OVERRUN), opt=0).kernel()
    launch = kernel.launch("zeros:i32:4", groups=1, group_size=4)
    for file, count in (("caf\u00e9.cl", 0), ("cafe.cl", 1)):
        assert len(launch.check(only=["out-of-bounds"], suppress=[f"*:{file}"])) == count


def test_names_in_commands():
    path = save(f"{AWKWARD}/my cafe\u0301.cl", (EXAMPLES / "saxpy.cl").read_text())
    kernel = wavedbg.load(path, opt=0).kernel()
    with kernel.launch("arange:f32:4", "zeros:f32:4", 2, 4, groups=1, group_size=4).debug() as here:
        for place in ("my café.cl:7", "'my café.cl':7", '"my café.cl:7"', "'my café.cl':saxpy"):
            assert "my cafe\u0301.cl:" in here.execute(f"break {place}")
        here.execute("\ufeffdump it's.npy x\rdump \"'a b'.npy\" x\r\n")
    assert np.load("it's.npy").tolist() == np.load("'a b'.npy").tolist() == [0, 1, 2, 3]


def test_an_editor_finds_the_file():
    path = save(f"{AWKWARD}/saxpy.cl", (EXAMPLES / "saxpy.cl").read_text(), "utf-16-le").absolute()
    client = Client(pathFormat="uri")
    try:
        arguments = ["--groups=1", "--group-size=4", *["--arg=arange:f32:4"] * 2, "--arg=2"]
        client.launch(program=path.name, cwd=str(path.parent), args=[*arguments, "--arg=4"])
        client.break_in(path.as_uri(), 7)
        client.configurationDone()
        client.stopped()
        assert (client.frame["source"]["path"], client.frame["line"]) == (path.as_uri(), 7)
    finally:
        client.close()


@pytest.mark.parametrize("dtype", ["<f4", ">f4"])
@pytest.mark.parametrize("order", "CF")
def test_arrays(dtype, order):
    np.save(f"{AWKWARD}.npy", np.array([[1, 2, 3], [4, 5, 6]], dtype, order=order))
    arguments = cli.each("--arg", f"x={AWKWARD}.npy", "y=zeros:f32:6", "n=6")
    assert cli.wavedbg("run", EXAMPLES / "saxpy.toml", *arguments, "--save", "y=y.npy").status == 0
    assert np.load("y.npy").tolist() == [2, 4, 6, 8, 10, 12]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("k.cl", "kernel".encode("utf-16-le"), "k.cl: not text, or UTF-16 without a byte order"),
        ("k.cl", "\n// 表\nint i;".encode("shift-jis"), "the comment on line 2 is not UTF-8"),
        ("k.toml", 'file = "café.cl"'.encode("latin-1"), "what follows 'caf' is not UTF-8"),
        ("k.toml", 'file\u00a0= "k.cl"'.encode(), "column 5), where there is a no-break space"),
        ("k.toml", 'file = "café/k.cl"'.encode(), "another way on disk, as 'cafe\\u0301'"),
    ],
)
def test_the_cause_is_named(name, data, cause):
    Path(unicodedata.normalize("NFD", "café")).mkdir()
    Path(name).write_bytes(data)
    result = cli.wavedbg("info", name)
    assert result.status == 2
    assert cause in result.err
