"""A Triton program that starts quickly, as it has no PyTorch. Its arguments are what it does."""

# ruff: noqa: N803

import os
import signal
import sys

import numpy as np
import triton
import triton.language as tl


class WithoutTorch:
    def find_spec(self, name, *_):
        if name == "torch":
            raise ImportError(name)


sys.meta_path.insert(0, WithoutTorch())


class Integers(np.ndarray):
    dtype = tl.int32

    def data_ptr(self):
        return self.ctypes.data


@triton.jit
def bump(data, amount, BLOCK: tl.constexpr):
    pid = tl.program_id(0)
    places = data + pid * BLOCK + tl.arange(0, BLOCK)
    old = tl.load(places)
    tl.store(places, old + amount)  # BUMP


@triton.jit
def doubled(value):
    return value * value  # SQUARE


@triton.jit
def square(data, BLOCK: tl.constexpr):
    places = data + tl.arange(0, BLOCK)
    tl.store(places, doubled(tl.load(places)))


@triton.jit
def spin(flag):
    while tl.load(flag, volatile=True) != -1:
        pass


numbers = np.zeros(256, np.int32)
data = numbers.view(Integers)
for word in sys.argv[1:]:
    action, _, number = word.partition("=")
    if action == "bumps":
        for amount in range(2, 2 + int(number)):
            bump[(2,)](data, amount, BLOCK=128)
    elif action == "square":
        square[(1,)](data, BLOCK=256)
    elif action == "overrun":
        bump[(3,)](data, 2, BLOCK=128)
    elif action == "short":  # the view ends halfway through its storage
        for _ in range(int(number)):
            bump[(2,)](data[:128], 2, BLOCK=128)
    elif action == "spin":
        spin[(1,)](data)
    elif action == "fork":
        if not (child := os.fork()):
            bump[(2,)](data, 100, BLOCK=128)
            print("child", set(numbers.tolist()), flush=True)
            os._exit(0)
        os.waitpid(child, 0)
    elif action == "show":
        print("numbers", set(numbers.tolist()), flush=True)
    elif action == "pid":
        print("pid", os.getpid(), flush=True)
    elif action == "echo":
        print("read", sys.stdin.readline().strip(), flush=True)
    elif action == "pause":
        signal.pause()
    elif action == "exit":
        sys.exit(int(number))
