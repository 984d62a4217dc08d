"""The processor that we run on, and the little traced code that depends on it."""

import functools
import platform
from collections.abc import Iterator
from contextlib import contextmanager

import llvmlite.binding as llvm

from wavedbg.softgpu.jit.function import current
from wavedbg.softgpu.jit.values import U32, UNSIGNED, Bool, Integer

# LLVM takes the float environment as one integer, as wide as the C library's `fenv_t`.
_ENVIRONMENT = "i256" if platform.machine() in ("x86_64", "AMD64") else "i64"


@functools.cache
def processor() -> tuple[str, str]:
    """LLVM's name for the processor, and its features."""
    return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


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
    function = current()
    getter = f"{_ENVIRONMENT} @llvm.get.fpenv.{_ENVIRONMENT}()"
    setter = f"void @llvm.set.fpenv.{_ENVIRONMENT}"
    function.declare(f"declare {getter}")
    function.declare(f"declare {setter}({_ENVIRONMENT})")
    function.declare("declare void @llvm.reset.fpenv()")
    saved = function.evaluate(f"call {getter}")
    function.do("call void @llvm.reset.fpenv()")
    yield
    function.do(f"call {setter}({_ENVIRONMENT} {saved})")


@contextmanager
def rounding(direction: U32) -> Iterator[None]:
    """Round as C's FLT_ROUNDS numbers it. LLVM moves arithmetic freely, so enclose only calls."""
    function = current()
    function.declare("declare void @llvm.set.rounding(i32)")
    function.do(f"call void @llvm.set.rounding({direction})")
    yield
    function.do("call void @llvm.set.rounding(i32 1)")
