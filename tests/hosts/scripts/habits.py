"""Kernels that use the corners of Triton's launch, and some with bugs."""

# ruff: noqa: N803

import triton
import triton.language as tl


@triton.jit
def fill_rows(out, stride, width, BLOCK: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    tl.store(out + tl.program_id(0) * stride + columns, 1.0, mask=columns < width)  # FILL


@triton.jit
def take_ticket(counter, out):
    ticket = tl.load(counter)
    tl.store(counter, ticket + 1)
    tl.store(out + tl.arange(0, 128), ticket)


@triton.jit
def bump_tile(out, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    i = tl.arange(0, ROWS)[:, None] * COLUMNS + tl.arange(0, COLUMNS)[None, :]
    tl.store(out + i, tl.load(out + i) + 1)


@triton.jit
def bump(x, SHIFT: tl.constexpr):
    i = tl.arange(0, 64)  # so two of four waves have spare copies
    other = tl.load(x + (i + SHIFT) % 64) if SHIFT else 1
    tl.store(x + i, tl.load(x + i) + other)


@triton.jit
def forgetful_copy(x, out, n, BLOCK: tl.constexpr):
    offsets = tl.arange(0, BLOCK)
    values = tl.load(x + offsets)  # FORGOT
    tl.store(out + offsets, values, mask=offsets < n)


@triton.jit
def scalars(
    out, flag, small: tl.int8, one, big, half: tl.float16, real, nothing, pair, NAME: tl.constexpr
):
    tl.store(out + 0, flag)
    tl.store(out + 1, small)
    tl.store(out + 2, one)
    tl.store(out + 3, big)
    tl.store(out + 4, half)
    tl.store(out + 5, real)
    tl.store(out + 6, tl.load(pair[0]) + pair[1])


@triton.jit
def double_tile(tiles):
    tiles.store([16, 0], 2 * tiles.load([0, 0]))


@triton.jit
def bump_both(first, second):
    tl.store(first, tl.load(first) + 1)
    tl.debug_barrier()
    tl.store(second, tl.load(second) * 10)


@triton.jit
def chatty(x, limit):
    values = tl.load(x + tl.arange(0, 32))
    tl.device_print("x", values)
    tl.device_assert(values < limit, "too large")


@triton.jit
def below_one(x):
    values = tl.load(x + tl.arange(0, 128))
    tl.device_assert(values < 1, "not below one")
    tl.store(x, tl.sum(values))


@triton.jit
def complain(number, message: tl.constexpr):
    tl.device_print(message, number)
    tl.device_assert(number < 0, message)


@triton.jit
def double_each(sources, targets, BLOCK: tl.constexpr):
    source = tl.load(sources + tl.program_id(0)).to(tl.pointer_type(tl.float32))
    target = tl.load(targets + tl.program_id(0)).to(tl.pointer_type(tl.float32))
    columns = tl.arange(0, BLOCK)
    tl.store(target + columns, 2 * tl.load(source + columns))


def tuned(**options):
    configs = [triton.Config({"BLOCK": size}, num_warps=size // 64) for size in (256, 64)]

    @triton.autotune(configs, key=["n"], restore_value=["x"], **options)
    @triton.jit
    def increment(x, n, BLOCK: tl.constexpr):
        offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
        tl.store(x + offsets, tl.load(x + offsets, mask=offsets < n) + 1, mask=offsets < n)

    return increment
