"""Triton kernels, each with a function that runs it and compares with PyTorch on the CPU."""

# ruff: noqa: N803 - constants are in capitals, as is the habit in Triton

import torch
import triton
import triton.language as tl
from torch.nn import functional
from torch.testing import assert_close


@triton.jit
def add_kernel(x_ptr, y_ptr, out_ptr, n, BLOCK: tl.constexpr):
    pid = tl.program_id(0)
    offsets = pid * BLOCK + tl.arange(0, BLOCK)
    inside = offsets < n
    x = tl.load(x_ptr + offsets, mask=inside)
    y = tl.load(y_ptr + offsets, mask=inside)
    total = x + y
    tl.store(out_ptr + offsets, total, mask=inside)


def add(dtype=torch.float32):
    x, y = torch.randn(2, 3000).to(dtype)
    out = torch.empty(3000, dtype=dtype)
    add_kernel[(3,)](x, y, out, 3000, BLOCK=1024)
    assert torch.equal(out, x + y)


@triton.jit
def below_peak(values):
    peak = tl.max(values, axis=0)
    return values - peak


@triton.jit
def softmax_kernel(out_ptr, in_ptr, in_stride, width, BLOCK: tl.constexpr):
    row = tl.program_id(0)
    columns = tl.arange(0, BLOCK)
    inside = columns < width
    logits = tl.load(in_ptr + row * in_stride + columns, mask=inside, other=-float("inf"))
    weights = tl.exp(below_peak(logits))
    total = tl.sum(weights, axis=0)
    tl.store(out_ptr + row * width + columns, weights / total, mask=inside)


def softmax():
    logits, out = 4 * torch.randn(5, 300), torch.empty(5, 200)
    logits[2, 20:40] = -torch.inf
    view = logits[:, 10:210]
    softmax_kernel[(5,)](out, view, view.stride(0), 200, BLOCK=256)
    assert_close(out, view.softmax(1))


@triton.jit
def layer_norm_kernel(out_ptr, in_ptr, gain_ptr, bias_ptr, width, epsilon, BLOCK: tl.constexpr):
    start = tl.program_id(0) * width
    sums = tl.zeros([BLOCK], tl.float32)
    squares = tl.zeros([BLOCK], tl.float32)
    for first in range(0, width, BLOCK):
        columns = first + tl.arange(0, BLOCK)
        part = tl.load(in_ptr + start + columns, mask=columns < width, other=0).to(tl.float32)
        sums += part
        squares += part * part
    mean = tl.sum(sums) / width
    scale = tl.rsqrt(tl.sum(squares) / width - mean * mean + epsilon)
    for first in range(0, width, BLOCK):
        columns = first + tl.arange(0, BLOCK)
        inside = columns < width
        centred = tl.load(in_ptr + start + columns, mask=inside).to(tl.float32) - mean
        gain = tl.load(gain_ptr + columns, mask=inside)
        bias = tl.load(bias_ptr + columns, mask=inside)
        tl.store(out_ptr + start + columns, centred * scale * gain + bias, mask=inside)


def layer_norm():
    x, gain, bias = torch.randn(4, 700).half(), torch.rand(700), torch.randn(700)
    out = torch.empty_like(x)
    layer_norm_kernel[(4,)](out, x, gain, bias, 700, 1e-5, BLOCK=256)
    assert_close(out, functional.layer_norm(x.float(), (700,), gain, bias).half())


@triton.jit
def dropout_kernel(x_ptr, out_ptr, n, chance, seed, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    x = tl.load(x_ptr + offsets, mask=offsets < n)
    keep = tl.rand(seed, offsets) > chance
    tl.store(out_ptr + offsets, tl.where(keep, x / (1 - chance), 0.0), mask=offsets < n)


def philox(seed, counters):
    """The first word of Philox-4x32-10, from the paper by Salmon and others."""
    words, keys = [counters, *[torch.zeros_like(counters)] * 3], [seed, 0]

    def product(constant, word):
        whole = [constant * int(each) for each in word]
        return [torch.tensor([each >> shift & 0xFFFFFFFF for each in whole]) for shift in (32, 0)]

    for _ in range(10):
        (high0, low0), (high1, low1) = product(0xD2511F53, words[0]), product(0xCD9E8D57, words[2])
        words = [high1 ^ words[1] ^ keys[0], low1, high0 ^ words[3] ^ keys[1], low0]
        keys = [(keys[0] + 0x9E3779B9) % 2**32, (keys[1] + 0xBB67AE85) % 2**32]
    return words[0]


def dropout():
    x, out = torch.randn(1500), torch.empty(1500)
    dropout_kernel[(3,)](x, out, 1500, 0.25, 1234, BLOCK=512)
    bits = philox(1234, torch.arange(1500))
    uniform = torch.where(bits < 2**31, bits, 2**32 - 1 - bits) / 2**31
    assert_close(out, torch.where(uniform > 0.25, x / 0.75, 0))


@triton.jit
def atomics_kernel(x_ptr, counts_ptr, sum_ptr, most_ptr, n, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    x = tl.load(x_ptr + offsets, mask=offsets < n, other=0)
    tl.atomic_add(counts_ptr + x % 16, 1, mask=offsets < n)
    tl.atomic_add(sum_ptr, tl.sum(x).to(tl.float32))
    tl.atomic_max(most_ptr, tl.max(x))


@triton.jit
def locked_kernel(lock_ptr, out_ptr, BLOCK: tl.constexpr):
    offsets = tl.arange(0, BLOCK)
    while tl.atomic_cas(lock_ptr, 0, 1) == 1:
        pass
    tl.store(out_ptr + offsets, tl.load(out_ptr + offsets) + offsets)
    tl.debug_barrier()
    tl.atomic_xchg(lock_ptr, 0)


def atomics():
    x = torch.randint(0, 1000, (900,), dtype=torch.int32)
    counts, total, most = torch.zeros(16, dtype=torch.int32), torch.zeros(1), x[:1].clone()
    atomics_kernel[(4,)](x, counts, total, most, 900, BLOCK=256)
    assert torch.equal(counts, torch.bincount(x % 16).int())
    assert (total.item(), most.item()) == (x.sum().item(), x.max().item())
    lock, out = torch.zeros(1, dtype=torch.int32), torch.zeros(128, dtype=torch.int32)
    locked_kernel[(6,)](lock, out, BLOCK=128)
    assert torch.equal(out, 6 * torch.arange(128, dtype=torch.int32))


@triton.jit
def matmul_kernel(
    a_ptr, b_ptr, c_ptr, m, n, depth, b_step_k, b_step_n, TILE: tl.constexpr, STEP: tl.constexpr
):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :]
    acc = tl.zeros((TILE, TILE), tl.float32)
    for first in range(0, depth, STEP):
        ks = first + tl.arange(0, STEP)
        a_inside = (rows < m) & (ks[None, :] < depth)
        b_inside = (ks[:, None] < depth) & (columns < n)
        a = tl.load(a_ptr + rows * depth + ks[None, :], mask=a_inside, other=0)
        b = tl.load(b_ptr + ks[:, None] * b_step_k + columns * b_step_n, mask=b_inside, other=0)
        acc += tl.dot(a, b)
    tl.store(c_ptr + rows * n + columns, acc, mask=(rows < m) & (columns < n))


def is_on_wmma(compiled):
    return triton.knobs.runtime.interpret or "v_wmma" in compiled.asm["amdgcn"]


def matmul(dtype=torch.float16):
    a, b = torch.randn(80, 112).to(dtype), torch.randn(48, 112).to(dtype).T
    c = torch.empty(80, 48)
    compiled = matmul_kernel[(2, 1)](a, b, c, 80, 48, 112, *b.stride(), TILE=64, STEP=32)
    assert is_on_wmma(compiled)
    assert_close(c, a.float() @ b.float(), atol=1e-4, rtol=1e-4)


@triton.jit
def attention_kernel(q_ptr, k_ptr, v_ptr, out_ptr, length, scale, D: tl.constexpr, N: tl.constexpr):
    """Causal, with a running softmax over blocks of keys."""
    head = tl.program_id(1) * length * D
    queries = tl.program_id(0) * N + tl.arange(0, N)[:, None]
    features = head + tl.arange(0, D)[None, :]
    q = tl.load(q_ptr + queries * D + features, mask=queries < length, other=0)
    peak = tl.full((N,), -float("inf"), tl.float32)
    total = tl.zeros((N,), tl.float32)
    acc = tl.zeros((N, D), tl.float32)
    for first in range(0, (tl.program_id(0) + 1) * N, N):
        keys = first + tl.arange(0, N)
        places, inside = keys[:, None] * D + features, keys[:, None] < length
        k = tl.load(k_ptr + places, mask=inside, other=0)
        v = tl.load(v_ptr + places, mask=inside, other=0)
        scores = tl.where(keys[None, :] <= queries, tl.dot(q, k.T) * scale, -float("inf"))
        higher = tl.maximum(peak, tl.max(scores, 1))
        weights = tl.exp(scores - higher[:, None])
        decay = tl.exp(peak - higher)
        total = total * decay + tl.sum(weights, 1)
        acc = acc * decay[:, None] + tl.dot(weights.to(v.dtype), v)
        peak = higher
    tl.store(out_ptr + queries * D + features, acc / total[:, None], mask=queries < length)


def attention(dtype=torch.float16):
    q, k, v = torch.randn(3, 2, 80, 32).to(dtype)
    out = torch.empty(2, 80, 32)
    compiled = attention_kernel[(3, 2)](q, k, v, out, 80, 32**-0.5, D=32, N=32, num_warps=2)
    assert is_on_wmma(compiled)
    wanted = functional.scaled_dot_product_attention(
        *(t.float() for t in (q, k, v)), is_causal=True
    )
    tolerance = 2 * torch.finfo(dtype).eps  # the weights are rounded to it
    assert_close(out, wanted, atol=tolerance, rtol=tolerance)


CASES = {
    "add": add,
    "softmax": softmax,
    "layer_norm": layer_norm,
    "dropout": dropout,
    "atomics": atomics,
    "matmul_f16": matmul,
    "matmul_bf16": lambda: matmul(torch.bfloat16),
    "attention_f16": attention,
    "attention_bf16": lambda: attention(torch.bfloat16),
}

if __name__ == "__main__":
    for name, case in CASES.items():
        torch.manual_seed(0)
        case()
        print(name, "agrees", flush=True)
