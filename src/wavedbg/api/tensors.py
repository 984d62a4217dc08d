"""Another library's tensor as a NumPy array over the same memory, by way of DLPack."""

import ctypes
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wavedbg.api.arrays import BF16
from wavedbg.errors import InputError

_UNSIGNED, _BFLOAT = 1, 4  # DLPack's type codes
_KNOWN_TO_NUMPY = (0, _UNSIGNED, 2, 5, 6)

# What a capsule holds, by its name, and how far into that the tensor's description is.
_OFFSETS = {b"dltensor": 0, b"dltensor_versioned": 32}

_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _Description(ctypes.Structure):
    """The start of a DLTensor."""

    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device", ctypes.c_int32 * 2),
        ("dimensions", ctypes.c_int32),
        ("type_code", ctypes.c_uint8),
    )


class _AsBits:
    """Exports what NumPy has no type for, such as bfloat16 and fp8, as unsigned integers."""

    def __init__(self, tensor: Any) -> None:
        self._tensor = tensor
        self.type_code = _UNSIGNED

    def __dlpack__(self, **options: Any) -> Any:
        if "copy" in options:
            options["copy"] = False
        capsule = self._tensor.__dlpack__(**options)
        name = _capsule_name(capsule)
        described = _Description.from_address(_capsule_pointer(capsule, name) + _OFFSETS[name])
        self.type_code = described.type_code
        if self.type_code not in _KNOWN_TO_NUMPY:
            described.type_code = _UNSIGNED
        return capsule


def is_tensor(value: object) -> bool:
    return hasattr(type(value), "__dlpack__") and not isinstance(value, np.ndarray)


def shared_array(tensor: Any, name: str) -> NDArray[Any]:
    """Never a copy, in which the kernel's results would be lost."""
    if getattr(tensor, "requires_grad", False):
        tensor = tensor.detach()
    if hasattr(tensor, "is_neg") and tensor.is_neg():  # PyTorch would export it without the sign
        raise InputError(f"argument {name} is a negated view; pass its resolve_neg()")
    source = _AsBits(tensor)
    try:
        array = np.from_dlpack(source)
    except Exception as error:  # each library refuses in its own way
        raise InputError(f"argument {name} cannot share its memory with the CPU: {error}") from None
    return array.view(BF16) if source.type_code == _BFLOAT else array
