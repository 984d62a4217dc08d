"""Making, loading and saving the buffers that a command line names."""

import math
import os
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wavedbg.errors import InputError
from wavedbg.program import files, limits, npy

BF16 = npy.BF16

ELEMENT_TYPES: dict[str, np.dtype[Any]] = {
    **{f"{kind}{8 * size}": np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)},
    **{f"f{8 * size}": np.dtype(f"f{size}") for size in (2, 4, 8)},
    "bf16": BF16,
}
FILLS = ("zeros", "empty", "arange", "random")

_UNWRITTEN = 0xCD  # stands out in a result, where a zero would pass for an answer


def filled(fill: str, dtype: np.dtype[Any], shape: tuple[int, ...], name: str) -> NDArray[Any]:
    """`name` seeds the random numbers, so runs repeat and arguments differ."""
    count = math.prod(shape)
    limits.check_size("the buffer", count * dtype.itemsize, limits.BUFFER)
    if fill == "zeros":
        flat = np.zeros(count, dtype)
    elif fill == "empty":
        flat = np.full(count * dtype.itemsize, _UNWRITTEN, np.uint8).view(dtype)
    elif fill == "arange":
        flat = narrowed(np.arange(count, dtype=np.min_scalar_type(count)), dtype)
    else:
        flat = _random(dtype, count, zlib.crc32(os.fsencode(name)))
    return flat.reshape(shape)


def _random(dtype: np.dtype[Any], count: int, seed: int) -> NDArray[Any]:
    """Launch files rely on these numbers, and NumPy promises only the raw bits from a seed."""
    size = dtype.itemsize if dtype.kind in "iu" else max(dtype.itemsize, 4)
    bits = np.random.PCG64(seed).random_raw(-(-count * size // 8)).view(f"u{size}")[:count]
    if dtype.kind == "i":
        bits ^= bits.dtype.type(1 << 8 * size - 1)  # counts from the lowest value
    if dtype.kind in "iu":
        return bits.view(dtype)
    precision = np.finfo(f"f{size}").nmant + 1
    bits >>= 8 * size - precision
    floats = bits.astype(f"f{size}")
    floats *= 2.0**-precision
    return narrowed(floats, dtype)


def narrowed(numbers: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    if dtype == BF16:
        floats = narrowed(numbers, np.dtype(np.float32))
        bits = floats.view(np.uint32)
        nearest_even = (bits + 0x7FFF + ((bits >> 16) & 1)) >> 16
        return np.where(np.isnan(floats), 0x7FC0, nearest_even).astype(np.uint16).view(BF16)
    with np.errstate(over="ignore"):
        return numbers.astype(dtype, copy=False)


def widened(array: NDArray[Any]) -> NDArray[Any]:
    """The same numbers in a type that NumPy knows: bfloat16 becomes float32."""
    if array.dtype != BF16:
        return array
    return (array.view(np.uint16).astype(np.uint32) << 16).view(np.float32)


def type_name(array: NDArray[Any]) -> str:
    """Such as `f32[128x64]`."""
    names = (name for name, dtype in ELEMENT_TYPES.items() if dtype == array.dtype)
    return f"{next(names, array.dtype)}[{'x'.join(map(str, array.shape))}]"


def load_npy(path: Path) -> NDArray[Any]:
    """A private copy, in C order and the GPU's byte order."""
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a regular file")
        # Mapping checks the header against the file's length before anything is allocated.
        mapped = np.lib.format.open_memmap(path, mode="r")
    except OSError as error:
        raise files.unreadable(path, error) from None
    except InputError:
        raise
    except Exception:  # NumPy's header parser has many ways to fail
        raise InputError(f"{path} is cut short, or is not a .npy file of numbers") from None
    limits.check_size(str(path), mapped.nbytes, limits.BUFFER)
    return np.array(mapped, dtype=mapped.dtype.newbyteorder("="), order="C")


def as_bfloat16(array: NDArray[Any]) -> NDArray[Any]:
    """Numbers are rounded; two-byte integers and opaque items are taken to be the bits."""
    if array.dtype.itemsize == 2 and array.dtype.kind != "f":
        return array.view(BF16)
    if array.dtype.kind not in "fiu":
        raise InputError(f"cannot convert {array.dtype} to bf16")
    return narrowed(array, BF16)


def save_npy(array: NDArray[Any], path: Path) -> None:
    npy.save(widened(array), path)
