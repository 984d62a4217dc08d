"""The processor that we run on, and the little traced code that depends on it."""

import functools
import mmap
import platform
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import llvmlite.binding as llvm
import numpy as np
from numpy.typing import NDArray

from wavedbg.errors import InputError
from wavedbg.jit.function import current
from wavedbg.jit.values import U32, UNSIGNED, Bool, Integer

_NO_RESERVE = 0x4000  # MAP_NORESERVE, which `mmap` names only from Python 3.13

# LLVM takes the float environment as one integer, as wide as Linux's `fenv_t` on each machine.
_ENVIRONMENTS = {"x86_64": "i256", "aarch64": "i64"}


def require_supported() -> None:
    system, machine = platform.system(), platform.machine()
    if system != "Linux" or machine not in _ENVIRONMENTS:
        raise InputError(
            f"the software GPU needs Linux on {' or '.join(_ENVIRONMENTS)}; "
            f"this is {system} on {machine}"
        )


@functools.cache
def processor() -> tuple[str, str]:
    """LLVM's name for the processor, and its features."""
    return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


def zeroed(size: int, *, is_swept: bool = False) -> NDArray[np.uint8]:
    """Pages for native code, which cost memory only once they are written.

    For memory that is swept through, large pages save most of the faults.
    """
    pages = mmap.mmap(-1, max(size, 1), flags=mmap.MAP_PRIVATE | _NO_RESERVE)
    if is_swept:
        with suppress(OSError):  # a kernel without them
            pages.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(pages, np.uint8)


def lanes_of(mask: Integer, lanes: int) -> Bool:
    """A truth value for each of a mask's lowest bits."""
    bits = UNSIGNED[lanes](mask)
    if bits.known in (0, 2**lanes - 1):
        return Bool(bits.known != 0)
    if "+avx512bw" in processor()[1]:
        return Bool.computed(f"bitcast {bits} to {Bool.llvm_type(lanes)}", lanes)
    # Without mask registers LLVM lowers that bitcast one lane at a time.
    words = U32(bits).spread(lanes)
    if lanes > 32:
        words = words.where(Bool.each(lane < 32 for lane in range(lanes)), U32(bits >> 32))
    return words & U32.each(1 << lane % 32 for lane in range(lanes)) != 0


@contextmanager
def default_float_environment() -> Iterator[None]:
    """Shield the body from whatever another library has done to this thread's float state."""
    function, environment = current(), _ENVIRONMENTS[platform.machine()]
    getter = f"{environment} @llvm.get.fpenv.{environment}()"
    setter = f"void @llvm.set.fpenv.{environment}"
    function.declare(f"declare {getter}")
    function.declare(f"declare {setter}({environment})")
    function.declare("declare void @llvm.reset.fpenv()")
    saved = function.evaluate(f"call {getter}")
    function.do("call void @llvm.reset.fpenv()")
    yield
    function.do(f"call {setter}({environment} {saved})")


@contextmanager
def rounding(direction: U32) -> Iterator[None]:
    """Round as C's FLT_ROUNDS numbers it. LLVM moves arithmetic freely, so enclose only calls."""
    function = current()
    function.declare("declare void @llvm.set.rounding(i32)")
    function.do(f"call void @llvm.set.rounding({direction})")
    yield
    function.do("call void @llvm.set.rounding(i32 1)")
