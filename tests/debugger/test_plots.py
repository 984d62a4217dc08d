"""`plot`. Pillow writes the pictures, and pypng reads them."""

import numpy as np
import png
import pytest

from tests.support.cli import EXAMPLES, each, wavedbg
from tests.support.sessions import STORE_LINE, kernel_of, saxpy
from wavedbg import InputError

# As docs/plots.md gives them.
LOWEST, MIDDLE, HIGHEST = (24, 28, 92), (28, 156, 148), (250, 232, 84)
NAN, PLUS, MINUS, BLANK = (255, 0, 255), (255, 56, 0), (0, 255, 255), (224, 224, 224)
WHITE = (255, 255, 255)


@pytest.fixture
def session(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with saxpy().debug() as session:
        yield session


def pixels(plot):
    width, height, rows, _ = png.Reader(bytes=plot.path.read_bytes()).asRGB8()
    left, top, right, bottom = plot.box
    return np.array(list(rows), np.uint8).reshape(height, width, 3)[top:bottom, left:right]


def cells(plot):
    """The colour at the middle of each cell's top edge, which no cross passes through."""
    found = pixels(plot)
    rows, columns = (-(-size // block) for size, block in zip(plot.shape, plot.block, strict=True))
    down, across = found.shape[0] // rows, found.shape[1] // columns
    return [list(map(tuple, row)) for row in found[::down, across // 2 :: across].tolist()]


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_each_kind_of_value_has_its_colour(session, dtype):
    most = np.finfo(dtype).max
    plot = session.plot(np.array([[-most, 0, most], [np.inf, np.nan, -np.inf]], dtype))
    assert cells(plot) == [[LOWEST, MIDDLE, HIGHEST], [PLUS, NAN, MINUS]]
    assert (plot.nans, plot.infinities) == (1, 2)
    assert (plot.first_nan, plot.first_infinity) == ((1, 1), (1, 0))


def test_only_a_nan_is_crossed(session):
    nan, other = np.hsplit(pixels(session.plot(np.array([np.nan, 1]))), 2)
    assert (nan.diagonal().T == WHITE).all()
    assert (other == MIDDLE).all()


def test_a_buffer_grows_lighter_with_its_values(session):
    plot = session.plot("x", "x.png", shape=(-1, 8))
    shown = [cell for row in cells(plot) for cell in row]
    assert (plot.shape, plot.limits) == ((13, 8), (0, 99))
    assert (np.diff(np.array(shown[:100:3]) @ [0.299, 0.587, 0.114]) > 0).all()
    assert shown[100:] == [BLANK] * 4


@pytest.mark.parametrize(
    ("values", "options", "expected"),
    [
        ([1, -10, 100, 0], {"scale": "log"}, [LOWEST, MIDDLE, HIGHEST, LOWEST]),
        ([-9, 1, 9], {"limits": (0, 2)}, [LOWEST, MIDDLE, HIGHEST]),
        ([-(2**63), 0, 2**63 - 1], {}, [LOWEST, MIDDLE, HIGHEST]),
        ([0, 5e-324], {}, [LOWEST, HIGHEST]),
        ([True, False], {}, [HIGHEST, LOWEST]),
        ([np.nan, np.nan], {"scale": "log"}, [NAN, NAN]),
    ],
)
def test_scales(session, values, options, expected):
    assert cells(session.plot(np.array(values), **options)) == [expected]


def test_one_odd_value_in_millions_is_seen(session):
    values = np.zeros((3000, 2048), np.float32)
    values[1501, 1001], values[31, 11] = np.nan, -7
    plot = session.plot(values)
    found = pixels(plot)
    assert (plot.block, plot.first_nan) == ((3, 2), (1501, 1001))
    assert (tuple(found[500, 500]), tuple(found[10, 5])) == (NAN, LOWEST)
    assert (found[490:511, 490:511] == NAN).all(axis=2).sum() > 40, "it has a ring"


def test_a_number_is_shown_across_the_active_lanes(session):
    session.execute(f"break {STORE_LINE} if i == 96\ncontinue")
    (row,) = cells(session.plot("scaled"))
    assert (row[0], row[3], row[4:]) == (LOWEST, HIGHEST, [BLANK] * 28)


def test_a_matrix_is_gathered_from_its_lanes(tmp_path):
    source = "kernel void k(global int *out) { int8 d = get_local_id(0) % 16;\n*out = d.s0; }"
    launch = kernel_of(tmp_path, "k.cl", source, opt=0).launch(
        "zeros:i32:1", groups=1, group_size=32
    )
    with launch.debug() as session:
        session.execute(f"break 2\ncontinue\nplot -o {tmp_path}/command.png matrix d d")
        plot = session.plot(session.matrix("d", "d"), tmp_path / "method.png")
    assert [(row[0], row[15]) for row in cells(plot)] == [(LOWEST, HIGHEST)] * 16
    assert (tmp_path / "command.png").read_bytes() == plot.path.read_bytes()


def test_the_command_takes_the_method_s_options(session, tmp_path):
    session.execute("plot -shape 10x10 -o 'a b.png' -limits 1,1e3 -scale log x")
    plot = session.plot("x", shape=(10, 10), limits=(1, 1000), scale="log")
    assert (tmp_path / "a b.png").read_bytes() == plot.path.read_bytes()


def test_the_command_says_where_the_nans_begin(tmp_path):
    commands = each("-ex", "continue", f"plot -o {tmp_path}/w.png weights")
    result = wavedbg("debug", EXAMPLES / "attention.toml", "--batch", *commands)
    assert "w.png: 4x8, coloured from 0 to 1" in result.out
    assert "8 NaNs, the first at row 3, column 0 (element 24)" in result.out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "needs an expression"),
        ("-o", "needs an expression"),
        ("-size 3 x", "not -size"),
        ("-o x.cl x", "should end in .png"),
        ("-o nowhere/x.png x", "cannot write"),
        ("-shape 3x3 x", "100 values do not make 3 rows of 3"),
        ("-shape 1x99999999999 x", "do not make"),
        ("-shape -1x-1 x", "both positive"),
        ("-shape 0x4 x", "both positive"),
        ("-shape wide x", "ROWSxCOLUMNS"),
        ("-scale cubic x", "linear or log"),
        ("-limits 1 x", "LOW,HIGH"),
        ("-limits 2,1 x", "lower one come first"),
        ("-limits nan,1 x", "must be finite"),
        ("-limits 0,1 -scale log x", "above 0"),
        ("matrix d", "no WMMA"),
    ],
)
def test_bad_input_leaves_the_earlier_plot(session, tmp_path, arguments, cause):
    (tmp_path / "plot.png").write_text("earlier")
    with pytest.raises(InputError, match=cause):
        session.execute(f"plot {arguments}")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize("values", [np.zeros(0), np.zeros(2, "i4,f4"), np.zeros(2, complex)])
def test_only_numbers_are_plotted(session, values):
    with pytest.raises(InputError, match="the array"):
        session.plot(values)
