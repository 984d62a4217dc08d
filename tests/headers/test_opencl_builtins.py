"""OpenCL's elementwise functions against PoCL, which runs the same source."""

import functools
import itertools

import numpy as np
import pyopencl as cl
import pytest

from tests.support.elementwise import Expressions, apply_case, assert_same, samples

COUNT = 192  # a multiple of every width
INTEGERS = ("char", "uchar", "short", "ushort", "int", "uint", "long", "ulong")


def unsigned(kind):
    return "u" + kind.removeprefix("u")


def integer_cases():
    """Every function in every type, with the widths taking turns."""
    widths = itertools.cycle(("", "2", "3", "", "4", "", "8"))
    for element, wider in zip(INTEGERS, (*INTEGERS[2:], None, None), strict=True):
        for name in ("clz", "popcount"):
            yield (kind := element + next(widths), f"{name}(x)", kind)
        for name in ("add_sat", "sub_sat", "hadd", "rhadd", "rotate", "mul_hi", "min", "max"):
            yield (kind := element + next(widths), f"{name}(x, y)", kind, kind)
        for name in ("mad_hi", "mad_sat", "bitselect", "select"):
            yield (kind := element + next(widths), f"{name}(x, y, z)", kind, kind, kind)
        kind = element + (width := next(widths))
        yield (unsigned(kind), "abs(x)", kind)
        yield (unsigned(kind), "abs_diff(x, y)", kind, kind)
        if wider:
            yield (wider + width, "upsample(x, y)", kind, unsigned(kind))
    yield ("int4", "clamp(x, -5, 70)", "int4")
    yield ("int2", "mad24(x >> 8, y >> 24, z)", "int2", "int2", "int2")
    yield ("uint", "mul24(x >> 8, y >> 8)", "uint", "uint")
    yield ("int3", "(int3)(any(x), all(x), any(x.y))", "short3")
    yield ("float16", "shuffle(x.hi, y)", "float16", "uint16")
    yield ("char4", "shuffle2(x.lo, x.hi, y)", "char4", "uchar4")


def float_cases():
    widths = itertools.cycle(("", "4", "3"))
    for element, integer in (("float", "int"), ("double", "long")):
        for name in ("fabs", "ceil", "floor", "trunc", "rint", "round", "sign", "logb"):
            yield (kind := element + next(widths), f"{name}(x)", kind)
        for name in ("copysign", "fdim", "nextafter"):
            yield (kind := element + next(widths), f"{name}(x, y)", kind, kind)
        for name in ("fmin", "fmax", "maxmag", "minmag"):  # Either zero may be the smaller.
            yield (kind := element + next(widths), f"{name}(x, y) + 0.0f", kind, kind)
        for kind, truth in ((element, "int"), (element + "2", integer + "2")):
            for name in ("isnan", "isinf", "isfinite", "isnormal"):
                yield (truth, f"{name}(x)", kind)
            yield (truth, "signbit(x) && !isnan(x)", kind)
            for name in ("isequal", "isnotequal", "isless", "isgreaterequal", "islessgreater"):
                yield (truth, f"{name}(x, y)", kind, kind)
            yield (truth, "isordered(x, y) + 2 * isunordered(x, y)", kind, kind)
        kind = element + "4"
        yield (kind, "fma(x, y, z)", kind, kind, kind)
        yield (kind, "select(x, y, z)", kind, kind, integer + "4")
        yield (kind, "step(1.5f, x)", kind)


CASES = [*integer_cases(), *float_cases()]


@functools.cache
def ours():
    return Expressions("cl", CASES)


@functools.cache
def pocl():
    (platform,) = (p for p in cl.get_platforms() if "Portable" in p.name)
    context = cl.Context(platform.get_devices())
    # PoCL links and optimises each kernel apart, so it gets a single one that calls the rest.
    arguments = [f"(global void *){p}" for p in "abcd"]
    calls = (
        f"if (which == {number}) {name}({', '.join(arguments[: len(case) - 1])});"
        for number, (case, name) in enumerate(ours().names.items())
    )
    pointers = ", ".join(f"global char *{p}" for p in "abcd")
    source = ours().source.replace("kernel void", "void")
    source += f"\nkernel void any_case(int which, {pointers}) {{ {' '.join(calls)} }}"
    return cl.CommandQueue(context), cl.Program(context, source).build(["-w"]).any_case


def run_on_pocl(case, *arrays):
    queue, kernel = pocl()
    flags = cl.mem_flags.COPY_HOST_PTR
    buffers = [cl.Buffer(queue.context, flags, hostbuf=array) for array in arrays]
    which = np.int32(list(ours().names).index(case))
    kernel(queue, (len(arrays[0]),), (1,), which, *buffers, *[None] * (4 - len(buffers)))
    cl.enqueue_copy(queue, arrays[0], buffers[0])


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case[1]}-{case[2]}")
def test_same_as_pocl(case):
    arguments = [samples(kind, COUNT, seed) for seed, kind in enumerate(case[2:])]
    expected = apply_case(case, arguments, functools.partial(run_on_pocl, case))
    assert_same(ours()(case, *arguments), expected, *arguments)
