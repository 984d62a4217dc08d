import re
import struct
import zlib

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from wavedbg import InputError
from wavedbg.api import arrays
from wavedbg.api.values import parse_value
from wavedbg.program import Local, Offset


@pytest.fixture
def parse(tmp_path):
    return lambda text, name="x": parse_value(text, name, None, tmp_path)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-12", -12),
        ("0x1e", 30),
        ("1e+3", 1000.0),
        ("-inf", -float("inf")),
        ("2.5f", 2.5),
        ("1e-3F", 0.001),
        ("64u", 64),
        ("0x1fULL", 31),
        ("0x1f", 31),
        ("true", True),
        ("null", None),
        ("1, 2.5", [1, 2.5]),
        ("f16:1.5", np.float16(1.5)),
        ("f32:2", np.float32(2)),
        ("u64:0xffffffffffffffff", np.uint64(2**64 - 1)),
        ("i8:-128", np.int8(-128)),
        ("local:0x100", Local(256)),
        ("x+16", Offset("x", 16)),
        ("0+0x10", Offset("0", 16)),
        ("job.data+4", Offset("job.data", 4)),
    ],
)
def test_values_that_are_not_buffers(parse, text, expected):
    assert (type(parse(text)), parse(text)) == (type(expected), expected)


def test_new_buffers(parse):
    assert_array_equal(parse("zeros:f64:2x3"), np.zeros((2, 3)), strict=True)
    assert_array_equal(parse("arange:i16:300"), np.arange(300, dtype="i2"), strict=True)
    assert_array_equal(parse("arange:u8:300"), np.arange(300).astype("u1"), strict=True)
    assert parse("empty:u32:2").tolist() == [0xCDCDCDCD] * 2


def test_random_buffers_repeat_and_differ_by_name(parse):
    first = parse("random:f16:128x64", "a")
    assert (first.shape, first.dtype) == ((128, 64), np.float16)
    assert 0 <= first.min() < 0.01 < 0.99 < first.max() <= 1
    assert_array_equal(first, parse("random:f16:128x64", "a"))
    assert not np.array_equal(first, parse("random:f16:128x64", "b"))
    assert set(parse("random:i8:10000").tolist()) == set(range(-128, 128))


@pytest.mark.parametrize("element", ["i8", "u8", "i16", "u32", "i64", "f32", "f64"])
def test_random_buffers_are_the_bits_of_pcg64(parse, element):
    dtype = arrays.ELEMENT_TYPES[element]
    stream = np.random.PCG64(zlib.crc32(b"a")).random_raw(7).tobytes()
    pieces = struct.unpack_from(f"<7{'BHIQ'[dtype.itemsize.bit_length() - 1]}", stream)
    expected = {
        "f32": [(piece >> 8) / 2**24 for piece in pieces],
        "f64": [(piece >> 11) / 2**53 for piece in pieces],
    }.get(element) or [piece + np.iinfo(dtype).min for piece in pieces]
    assert parse(f"random:{element}:7", "a").tolist() == expected


@pytest.mark.parametrize("dtype", ["<f4", ">f4"])
@pytest.mark.parametrize("order", "CF")
def test_npy_files_in_any_layout(parse, tmp_path, dtype, order):
    np.save(tmp_path / "a=b:c.npy", np.array([[1, 2, 3], [4, 5, 6]], dtype, order=order))
    loaded = parse("a=b:c.npy")
    assert loaded.tobytes("A") == np.arange(1, 7, dtype="<f4").tobytes()
    assert loaded.flags.writeable


def test_bfloat16(parse, tmp_path):
    numbers = np.append(np.random.default_rng(0).normal(size=999), np.inf).astype(np.float32)
    expected = numbers.astype(ml_dtypes.bfloat16)
    np.save(tmp_path / "floats.npy", numbers)
    np.save(tmp_path / "bits.npy", expected.view(np.uint16))
    assert parse("floats.npy:bf16").tobytes() == expected.tobytes()
    assert_array_equal(arrays.widened(parse("bits.npy:bf16")), expected.astype(np.float32))
    assert parse("bf16:1.5").tobytes() == b"\xc0\x3f"


def test_raw_files(parse, tmp_path):
    (tmp_path / "data.npy").write_bytes(b"\1\2\3")
    assert parse("raw:data.npy").tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "is not a value"),
        ("data.bin", "is not a value"),
        ("zeros:f32", "needs a type and a size"),
        ("zeros:float:4", "'float' is not a type"),
        ("zeros:f32:-4", "'-4' is not a size"),
        ("zeros:f32:4x", "'' is not a size"),
        ("random:f32:100000x100000x100000", "the limit is 32 GiB"),
        ("zeros:f32:1x0x" + "9" * 30, "cannot make"),
        ("u8:256", "not a value of type u8"),
        ("i32:1.5", "not a value of type i32"),
        ("f16:70000", "too large for f16"),
        ("f32:one", "not a number"),
        ("local:lots", "not a size"),
        ("absent.npy", "No such file"),
        ("raw:absent", "No such file"),
    ],
)
def test_a_bad_value_names_the_argument_and_the_cause(parse, text, reason):
    with pytest.raises(InputError, match=f"argument x: .*{re.escape(reason)}"):
        parse(text)


def test_a_cut_or_pickled_npy_file_is_refused(parse, tmp_path):
    np.save(tmp_path / "whole.npy", np.zeros(64))
    np.save(tmp_path / "pickled.npy", np.array([{}]))
    for size in (0, 5, 40, 200):
        (tmp_path / f"cut{size}.npy").write_bytes((tmp_path / "whole.npy").read_bytes()[:size])
    for name in ("pickled", "cut0", "cut5", "cut40", "cut200"):
        with pytest.raises(InputError, match="cut short, or is not"):
            parse(f"{name}.npy")


@pytest.mark.parametrize(("size", "shape"), [("0x40", (64,)), ("10x40", (10, 40))])
def test_a_size_in_hexadecimal_is_not_a_shape(parse, size, shape):
    assert parse(f"zeros:u8:{size}").shape == shape
