"""Other libraries' arrays as arguments: shared, or refused with the reason."""

import numpy as np
import pytest

import wavedbg
from tests.support.sessions import kernel_of, saxpy

# Doubling a bfloat16, or a float8 with four exponent bits, adds one to its exponent.
DOUBLE = "kernel void twice(global TYPE *x) { x[get_global_id(0)] += ONE; }"


@pytest.fixture(scope="module")
def torch():
    import torch

    return torch


class Foreign:
    """Has DLPack and nothing else."""

    def __init__(self, array):
        self._array = array

    def __dlpack__(self, **options):
        return self._array.__dlpack__(**options)


class Legacy(Foreign):
    def __dlpack__(self, stream=None):
        return self._array.__dlpack__()


class Copying(Foreign):
    """As a library does whose memory is elsewhere."""

    def __dlpack__(self, copy=None, **options):
        if copy is False:
            raise BufferError("that takes a copy")
        return self._array.copy().__dlpack__(**options)


def test_results_land_in_a_view_of_a_tensor_that_requires_grad(torch):
    x = torch.arange(100.0, requires_grad=True)
    y = torch.nn.Parameter(torch.ones(2, 100))
    saxpy(x * 3, y[1], n=torch.tensor(100)).run()
    assert torch.equal(y, torch.stack([torch.ones(100), 6 * x + 1]))


@pytest.mark.parametrize(
    ("dtype", "defines"),
    [("bfloat16", ["TYPE=ushort", "ONE=128"]), ("float8_e4m3fn", ["TYPE=uchar", "ONE=8"])],
)
def test_types_that_numpy_lacks(torch, tmp_path, dtype, defines):
    x = torch.tensor([1.0, -1.5, 3.0, 0.25]).to(getattr(torch, dtype))
    kernel_of(tmp_path, "k.cl", DOUBLE, defines=defines).launch(x, groups=1, group_size=4).run()
    assert x.float().tolist() == [2.0, -3.0, 6.0, 0.5]


def test_tensors_that_cannot_be_shared(torch):
    for tensor, reason in [
        (torch.zeros(10, 10).T, r"is not contiguous.*contiguous\(\)"),
        (torch.zeros(1).expand(100), "is not contiguous"),
        (torch.zeros(100, device="meta"), "cannot share its memory"),
        (torch.zeros(100).to_sparse(), "cannot share its memory"),
        (torch.zeros(50, dtype=torch.complex64).conj(), "cannot share its memory.*conj"),
        (torch.ones(1, dtype=torch.complex64).conj().imag, "is a negated view"),
    ]:
        with pytest.raises(wavedbg.InputError, match=f"argument y {reason}"):
            saxpy(y=tensor)


def test_anything_with_dlpack():
    x, y = np.arange(100, dtype=np.float32), np.zeros(100, np.float32)
    saxpy(Legacy(x), Foreign(y)).run()
    assert (y == 2 * x).all()


def test_a_write_to_a_read_only_export_is_a_fault():
    y = np.zeros(100, np.float32)
    y.flags.writeable = False
    with pytest.raises(wavedbg.Fault, match="read-only"):
        saxpy(y=Foreign(y)).run()
    assert not y.any()


def test_an_exporter_may_not_copy():
    with pytest.raises(wavedbg.InputError, match=r"argument y cannot share.*takes a copy"):
        saxpy(y=Copying(np.zeros(100, np.float32)))
