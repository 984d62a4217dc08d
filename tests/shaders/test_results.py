"""Shaders compiled by RADV give what lavapipe and NumPy give, as shipped and as instrumented."""

import struct

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.support import lavapipe, mesa
from tests.support.shaders import SOURCES, load, with_new_tools


def builds(*usual):
    """Every pairing of target, level and wave size, of which only `usual` run by default."""
    every = [(a, o, w) for a in ("gfx1100", "gfx1201") for o in (0, 2) for w in (32, 64)]
    marked = [pytest.param(*b, marks=() if b in usual else pytest.mark.long) for b in every]
    return pytest.mark.parametrize(("arch", "opt", "wave_size"), marked)


def on_lavapipe(kernel, buffers, groups, **settings):
    """The same SPIR-V, as the front end made it."""
    shader = kernel.compiled.shader
    settings = {"entry": shader.entry, "constants": shader.specialised, **settings}
    return lavapipe.run(shader.spirv, buffers, groups, **settings)[0]


def random(seed=0):
    return np.random.default_rng(seed)


@builds(("gfx1100", 0, 64), ("gfx1100", 2, 32), ("gfx1201", 0, 32), ("gfx1201", 2, 64))
def test_quantised_product_as_inference_engines_write_it(arch, opt, wave_size):
    rows, columns, rng = 6, 256, random()
    weights = np.zeros(rows * columns // 32, [("scale", "f2"), ("q", "i1", 32)])
    weights["scale"] = rng.uniform(-0.1, 0.1, weights.size)
    weights["q"] = rng.integers(-128, 128, weights["q"].shape)
    x, y = rng.normal(size=columns).astype("f2"), np.zeros(rows, "f2" if opt else "f4")
    defines = {"PACKED": wave_size == 64, "OUT_TYPE": "float16_t" if opt else "float"}
    spec = {0: 128, "ROWS": 3}
    kernel = load("matvec.comp", arch, opt=opt, wave_size=wave_size, defines=defines, spec=spec)
    slots = {(0, 0, 0): weights, (0, 1, 0): x, (0, 2, 0): y}
    theirs = on_lavapipe(kernel, slots, (2,), push=struct.pack("IIf", 0, columns, 0.5))

    kernel.launch(weights, x, y, columns=columns, bias=0.5, groups=2).run()

    assert kernel.wave_size == wave_size
    sums = (weights["q"] * weights["scale"][:, None].astype(float)).reshape(rows, -1) @ x
    assert_allclose(y, sums + 0.5 * np.repeat(sums[2::3], 3), rtol=2e-3, atol=0.05)
    assert_allclose(y, np.frombuffer(theirs[0, 2, 0], y.dtype), rtol=2e-3)


@builds(("gfx1100", 2, 64), ("gfx1100", 0, 32), ("gfx1201", 2, 32), ("gfx1201", 0, 64))
def test_subgroup_operations(arch, opt, wave_size):
    x, y = random().integers(-100, 100, 256, np.int32), np.zeros((256, 10), np.int32)
    load("subgroups.comp", arch, opt=opt, wave_size=wave_size).launch(x, y, groups=2).run()

    v, waves = x.reshape(-1, wave_size), 128 // wave_size
    odd = v & 1 == 1
    expected = [
        v.sum(1, keepdims=True),
        v.cumsum(1) - v,
        v.max(1, keepdims=True),
        v.reshape(len(v), -1, 8).min(2).repeat(8, 1),
        v[:, ::-1],
        v[:, np.arange(wave_size) ^ 16],
        (v > 0).sum(1, keepdims=True),
        (v > 95).any(1, keepdims=True),
        np.arange(len(v))[:, None] % waves * 100 + waves,
        np.where(odd, (v * odd).sum(1, keepdims=True), -1),
    ]
    assert_array_equal(y.T, [np.broadcast_to(each, v.shape).ravel() for each in expected])


@builds(("gfx1100", 0, 64), ("gfx1201", 2, 32))
def test_buffer_addresses(arch, opt, wave_size):
    x, y = np.arange(64, dtype="f4"), np.zeros(64, "f4")
    node = np.array([0, 0, 1.5, 0], "f4")
    kernel = load("addresses.comp", arch, opt=opt, wave_size=wave_size)
    kernel.launch(src=x, dst=y, head=node, groups=2).run()
    assert_array_equal(y, 1.5 * x)


@builds(("gfx1100", 2, 64), ("gfx1201", 0, 32))
def test_sets_arrays_uniforms_and_constant_data(arch, opt, wave_size):
    rng = random()
    inputs, table = rng.normal(size=(2, 48)).astype("f4"), rng.normal(size=6).astype("f4")
    taps, turn, at = [1, 2, 3], [[1, 2, 3], [-4, 5, 6]], [0.5, 0.25, 2]
    result = np.zeros(50, "f4")
    kernel = load("layouts.comp", arch, opt=opt, wave_size=wave_size, spec={7: True, "GAIN": 2})
    # By the rules of std140: a row for each of the taps, of the matrix's rows, and for the light.
    scene = np.zeros((7, 4), "f4")
    scene[:3, 0], scene[3:6, :2], scene[6] = taps, np.transpose(turn), [*at, 10]
    slots = {(0, 3, 0): scene, (2, 0, 0): inputs[0], (2, 0, 1): inputs[1], (2, 5, 0): result}
    theirs = on_lavapipe(kernel, slots, (3, 2), uniforms=[(0, 3, 0)], push=table.tobytes())

    fields = {"taps": taps, "turn": turn, "light": {"at": at, "power": 10}}
    named = {"Scene": fields, "inputs": list(inputs), "2.5": result, "table": table}
    kernel.launch(**named, groups=(3, 2)).run()

    assert result.view("u4")[0] == 48
    assert_allclose(result[1:], np.frombuffer(theirs[2, 5, 0], "f4")[1:], rtol=1e-5)


@builds(("gfx1100", 0, 64), ("gfx1100", 2, 64), ("gfx1201", 0, 32))
def test_calls_loops_and_switches(arch, opt, wave_size):
    data, pairs = np.arange(1, 33, dtype="i4"), np.zeros((32, 2), "f4")
    kernel = load("flow.comp", arch, opt=opt, wave_size=wave_size)
    theirs = on_lavapipe(kernel, {(0, 0, 0): data, (0, 1, 0): pairs}, (2,))
    kernel.launch(data, pairs, groups=2).run()
    assert (data.tobytes(), pairs.tobytes()) == (theirs[0, 0, 0], theirs[0, 1, 0])


@builds(("gfx1100", 0, 64), ("gfx1100", 2, 32))
def test_hlsl(arch, opt, wave_size):
    items, lengths = np.zeros(64, [("at", "f4", 3), ("tag", "u4")]), np.zeros(64, "f4")
    items["at"], items["tag"] = random().integers(0, 9, (64, 3)), np.arange(64)
    kernel = load("scale.hlsl", arch, opt=opt, wave_size=wave_size)
    kernel.launch(items=items, lengths=lengths, gain=0.5, count=60, groups=2).run()

    mirrored = (0.5 * (items["at"] ** 2).sum(1)).reshape(2, 32)[:, ::-1].ravel()
    assert kernel.name == "measure"
    assert_array_equal(lengths, np.where(items["tag"] < 60, mirrored + items["tag"], 0))


@pytest.mark.parametrize(("opt", "wave_size"), [(0, 32), (2, 64)])
def test_cooperative_matrices(opt, wave_size):
    a = random(1).integers(-4, 5, (16, 48)).astype("f2")
    b, c = random(2).integers(-4, 5, (48, 16)).astype("f2"), np.zeros((16, 16), "f4")
    tools = mesa.backports() | with_new_tools()
    kernel = load("coopmat.comp", driver=tools, opt=opt, wave_size=wave_size, spec={0: wave_size})
    kernel.launch(a, b, c, depth=48, groups=1).run()
    assert_array_equal(c, a.astype(float) @ b)


@pytest.mark.parametrize("opt", [0, 2])
def test_more_sets_than_there_are_registers_for(tmp_path, opt):
    sets = range(20)
    blocks = "".join(f"layout(set = {n}, binding = 0) buffer B{n} {{ int b{n}; }};\n" for n in sets)
    total = " + ".join(f"b{n} * {n}" for n in sets)
    (path := tmp_path / "sets.comp").write_text(
        f"#version 450\n{blocks}void main() {{ b0 = {total}; }}"
    )
    launch = load(path, opt=opt).launch(*(n + 1 for n in sets), groups=1)
    launch.run()
    assert launch.buffer("b0").view("i4") == sum((n + 1) * n for n in sets)


def test_the_last_element_of_a_buffer_that_ends_within_a_word(tmp_path):
    (path := tmp_path / "tail.comp").write_text(
        '#version 450\n#include "quants.glsl"\n'
        "layout(binding = 1) readonly buffer X { uint8_t x[]; };\n"
        "layout(binding = 2) buffer Y { uint y[]; };\n"
        "void main() { y[0] = x[4] + x[5] + x[6]; }\n"
    )
    x, y = np.arange(7, dtype="u1"), np.zeros(1, "u4")
    load(path, includes=[SOURCES]).launch(x=x, y=y, groups=1).run()
    assert y[0] == 15
