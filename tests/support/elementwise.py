"""Evaluating OpenCL C or HIP expressions on the software GPU, one work-item for each element."""

import re
import tempfile
from pathlib import Path

import ml_dtypes
import numpy as np

import wavedbg

GROUP_SIZE = 64

DTYPES = {
    "char": np.int8,
    "uchar": np.uint8,
    "short": np.int16,
    "ushort": np.uint16,
    "int": np.int32,
    "uint": np.uint32,
    "long": np.int64,
    "ulong": np.uint64,
    "half": np.float16,
    "float": np.float32,
    "double": np.float64,
    "__hip_bfloat16": ml_dtypes.bfloat16,
}

_KERNELS = {
    "cl": "kernel void {name}({pointers}) {{ size_t i = get_global_id(0); {body} }}",
    "hip": 'extern "C" __global__ void {name}({pointers}) {{'
    " int i = blockIdx.x * blockDim.x + threadIdx.x; {body} }}",
}


def load_source(language, source, **options):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"kernels.{language}")
        path.write_text(source)
        return wavedbg.load(path, **options)


def split_type(name):
    """The element's dtype, and the number of elements: 1 for a scalar."""
    element, width = re.fullmatch(r"(__hip_bfloat16|[a-z]+)(\d*)", name).groups()
    return np.dtype(DTYPES[element]), int(width or 1)


def kernel_source(language, name, case):
    result, expression, *parameters = case
    space = "global " if language == "cl" else ""
    variables = list(zip(parameters, "xyz", strict=False))
    pointers = [f"{space}{result} *out", *(f"{space}{kind} *{v}s" for kind, v in variables)]
    body = "".join(f"{kind} {v} = {v}s[i]; " for kind, v in variables) + f"out[i] = {expression};"
    return _KERNELS[language].format(name=name, pointers=", ".join(pointers), body=body)


class Expressions:
    """Compiles many cases at once. A case is (result type, expression, types of x, y and z)."""

    def __init__(self, language, cases, preamble="", **options):
        self.names = {case: f"case{number}" for number, case in enumerate(dict.fromkeys(cases))}
        kernels = (kernel_source(language, name, case) for case, name in self.names.items())
        self.source = "\n".join([preamble, *kernels])
        self.program = load_source(language, self.source, **options)

    def __call__(self, case, *arguments):
        """Arguments and result are flat arrays, also where the types are vectors."""
        return apply_case(case, arguments, lambda *buffers: self._run(case, buffers))

    def _run(self, case, buffers):
        groups = len(buffers[0]) // GROUP_SIZE
        raw = [buffer.view(np.uint8) for buffer in buffers]
        kernel = self.program[self.names[case]]
        kernel.launch(*raw, groups=(groups,), group_size=(GROUP_SIZE,)).run()


def apply_case(case, arguments, run):
    """Pads to whole groups and to vectors of four, has `run` fill the first buffer, and unpads."""
    result, _, *parameters = case
    size = len(arguments[0])
    rows = -(-size // (split_type(parameters[0])[1] * GROUP_SIZE)) * GROUP_SIZE

    def buffer(kind, values):
        dtype, width = split_type(kind)
        padded = np.zeros((rows, 4 if width == 3 else width), dtype)
        padded[:, :width] = np.resize(np.asarray(values, dtype), (rows, width))
        return padded

    out = buffer(result, [0])
    run(out, *map(buffer, parameters, arguments))
    width = split_type(result)[1]
    return out[:, :width].ravel()[: size * width // split_type(parameters[0])[1]]


def assert_same(actual, expected, *inputs):
    """Equal values with equal signs of zero. Any NaN stands for any other."""
    expected = np.asarray(expected).astype(actual.dtype)
    if actual.dtype.kind in "iu":
        wrong = actual != expected
    else:
        with np.errstate(invalid="ignore"):
            wrong = (actual != expected) | (np.signbit(actual) != np.signbit(expected))
            wrong &= ~(np.isnan(actual) & np.isnan(expected))
    examples = [
        f"{[values[at] for values in inputs]}: {actual[at]!r}, not {expected[at]!r}"
        for at in np.flatnonzero(wrong)[:5]
    ]
    assert not examples, "\n".join(examples)


def samples(kind, count, seed):
    """The type's edge values, then random bit patterns and random modest numbers."""
    dtype, _ = split_type(kind)
    random = np.random.default_rng(seed)
    if dtype.kind in "iu":
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        edges = [0, 1, 2, low, low + 1, high, high - 1, high // 2, high // 2 + 1, low + high]
        modest = random.integers(max(low, -100), 100, count)
    else:
        info = ml_dtypes.finfo(dtype)
        sizes = [0, 0.5, 1, 1.5, 2.5, info.smallest_subnormal, info.tiny, info.max, np.inf, np.nan]
        edges = [sign * float(size) for size in sizes for sign in (1, -1)]
        modest = random.uniform(-300, 300, count)
    patterns = np.frombuffer(random.bytes(count * dtype.itemsize), dtype)
    if dtype.kind not in "iu":
        with np.errstate(invalid="ignore"):
            patterns = patterns[~np.isnan(patterns)]  # or some would be signalling
    rest = random.permutation(np.concatenate([patterns, modest.astype(dtype)]))
    return random.permutation(np.concatenate([np.array(edges * 3, dtype), rest])[:count])
