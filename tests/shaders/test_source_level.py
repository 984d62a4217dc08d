"""Lines and variables of instrumented shaders, against what the source says should happen."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import wavedbg
from tests.support import mesa
from tests.support.shaders import SOURCES, glslang, line_of, load, with_new_tools
from wavedbg.api.launch import launch_of
from wavedbg.program import prepare
from wavedbg.program.shaders import Shader, describe_launch, make_kernel

LANES = 16  # of flow.comp
START = np.arange(1, 33, dtype="i4")


def at(text, name="flow.comp"):
    return line_of(name, text)


def collatz(n, limit=20):
    """The numbers that `walk` visits."""
    seen = [n]
    while seen[-1] != 1 and len(seen) <= limit:
        seen.append(3 * seen[-1] + 1 if seen[-1] % 2 else seen[-1] // 2)
    return seen


def flow(arch="gfx1100", wave_size=64, path="flow.comp", **options):
    kernel = load(path, arch, opt=0, wave_size=wave_size, **options)
    return kernel.launch(START.copy(), np.zeros((32, 2), "f4"), groups=2)


@pytest.fixture(params=[("gfx1100", 64), ("gfx1201", 32)], ids=lambda build: build[0])
def session(request):
    with flow(*request.param).debug() as session:
        yield session


def run_to(session, location, condition=""):
    session.execute(f"tbreak {location} {condition and 'if'} {condition}")
    return session.resume()


def lanes(session, expression):
    return session.evaluate(expression)[:LANES]


def test_next_follows_loops_and_continue(session):
    run_to(session, at("int total = advance"))
    loop, test, add = at("k = 0; k < 3"), at("k == 1"), at("total += k")
    second, inner = at("k = 10"), [at("k * 2"), at("calls += total")]
    expected = [loop, test, add, loop, test, at("continue"), loop, test, add, loop]
    expected += [second, *inner, second, *inner, second, at("switch")]
    assert [(session.next(), session.line)[1] for _ in expected] == expected


def test_a_breakpoint_in_a_loop_stops_once_a_pass_with_the_lanes_still_in_it(session):
    walks = [collatz(n) for n in START[:LANES]]
    session.execute(f"break {at('n = advance(n)')}")
    for step in range(max(map(len, walks)) - 1):
        session.resume()
        expected = [walk[step] if step < len(walk) - 1 else None for walk in walks]
        assert lanes(session, "n").tolist() == expected
        assert set(lanes(session, "seen.steps").compressed()) == {step}
    session.resume()
    assert session.position.workgroup == (1, 0, 0)


def test_a_line_that_no_lane_takes_is_no_stop(session):
    session.execute(f"break {at('return n / 2')} if n % 2 == 1")
    session.execute(f"break {at('total = -total')} if i % 3 != 2")
    assert session.resume().reason == "finished"


def test_each_call_has_its_own_stack(session):
    run_to(session, "advance")
    stack = [(frame.site.function, frame.site.line) for frame in session.backtrace()]
    calls = [at("calls++"), at("n = advance(n)"), at("walk(data[i]")]
    assert stack == list(zip(("advance", "walk", "main"), calls, strict=True))
    session.select_frame(1)
    assert [(each.name, each.text) for each in session.arguments()][:2] == [
        ("start", "2"),
        ("limit", "20"),
    ]

    run_to(session, at("int total = advance"))
    session.step()
    assert [frame.site.line for frame in session.backtrace()] == [calls[0], at("int total = adv")]
    assert lanes(session, "n").tolist() == [len(collatz(n)) - 1 for n in START[:LANES]]
    session.finish()
    assert (session.frame.site.function, session.line) == ("main", at("int total = advance"))


def test_structs_come_back_through_out_parameters(session):
    run_to(session, at("int total = advance"))
    walks, seen = [collatz(n) for n in START[:LANES]], lanes(session, "seen")
    assert seen["peak"].tolist() == list(map(max, walks))
    assert seen["is_odd"].tolist() == [bool(n % 2) for n in START[:LANES]]
    assert seen["ends"].tolist() == [[walk[0], walk[-1]] for walk in walks]
    assert lanes(session, "calls").tolist() == [len(walk) - 1 for walk in walks]
    types = [session.type_of(each) for each in ("seen", "seen.ends", "seen.peak", "seen.is_odd")]
    assert types == ["Walk", "ivec2", "double", "bool"]


def test_an_inner_variable_hides_an_outer_one_only_in_its_block(session):
    run_to(session, at("calls += total"), "k == 11")
    assert set(lanes(session, "total")) == {22}
    assert [each.name for each in session.locals()].count("k") == 1
    run_to(session, at("switch"))
    assert lanes(session, "total")[0] == 2  # lane 0 took no steps, so `advance` gave it 0
    with pytest.raises(wavedbg.InputError, match="no variable 'k'"):
        session.evaluate("k")


def test_matrices_and_what_a_built_in_function_writes(session):
    run_to(session, at("pairs[i] = m"), "i == 2")
    assert session.type_of("m") == "mat2"
    assert session.read("m").text == "{{1, 2}, {3, 2}}"  # 3 peaks at 16, which leaves no part
    assert lanes(session, "whole").tolist() == [max(collatz(n)) // 8 for n in START[:LANES]]
    assert_array_equal(lanes(session, "m[1].x"), 3)


def test_each_line_has_stored_before_the_next_begins(session):
    run_to(session, at("pairs[i].x += 0.5"))
    before = lanes(session, "pairs[i].x")
    assert_array_equal(before, lanes(session, "m[0][0] * whole + m[1][0]"))
    session.next()
    assert_array_equal(lanes(session, "pairs[i].x"), before + 0.5)
    session.next()
    assert session.stop.position.site.source == "}"


def test_setting_a_variable_changes_the_result():
    launch = flow()
    with launch.debug() as session:
        run_to(session, at("data[i] = total"), "i == 5")
        session.execute("set var total = 77")
        session.execute("set var calls = 3")
        session.resume()
    assert launch.buffer("data")[5] == 30077


def test_watching_a_local_and_going_back():
    with flow().debug() as session:
        run_to(session, at("k = 0; k < 3"))
        session.execute("watch total")
        assert "New value = 2" in session.execute("continue")
        session.execute("delete")
        session.execute(f"break {at('k == 1')}")
        session.resume(reverse=True)
        assert (session.line, session.read("k").text) == (at("k == 1"), "2")


def test_ids(session):
    run_to(session, at("Walk seen;"), "gl_WorkGroupID.x == 1")
    assert_array_equal(lanes(session, "gl_GlobalInvocationID.x"), lanes(session, "i"))
    assert lanes(session, "gl_LocalInvocationIndex").tolist() == list(range(LANES))
    assert session.read("gl_NumWorkGroups").text == "{2, 1, 1}"
    assert session.read("gl_WorkGroupSize").text == "{16, 1, 1}"


@pytest.mark.parametrize("arch", ["gfx1100", "gfx1201"])
def test_narrow_types_shared_arrays_aliases_and_included_files(arch):
    weights = np.zeros(24, [("scale", "f2"), ("q", "i1", 32)])
    weights["scale"], weights["q"] = 0.25, (np.arange(24 * 32) % 251 - 125).reshape(24, 32)
    x, y = (np.arange(256) % 5).astype("f2"), np.zeros(3, "f4")
    wave_size = 64 if arch == "gfx1100" else 32
    settings = {"defines": {"PACKED": wave_size == 64, "OUT_TYPE": "float"}, "wave_size": wave_size}
    kernel = load("matvec.comp", arch, opt=0, spec={0: 128, "ROWS": 3}, **settings)
    rows = 0.25 * weights["q"].reshape(3, 128, 2)
    with kernel.launch(weights, x, y, columns=256, bias=0, groups=1).debug() as session:
        run_to(session, f"quants.glsl:{at('return vec2(q)', 'quants.glsl')}")
        assert session.stop.position.site.source.strip().startswith("return vec2(q)")
        assert (session.type_of("q"), session.type_of("scale")) == ("i8vec2", "float16_t")
        assert_array_equal(session.evaluate("q"), 4 * rows[0, :wave_size])
        assert session.read("q + q.yx").text == f"{{{-125 - 124 + 256}, {-125 - 124 + 256}}}"
        assert session.read("packed_weights[1].q[0] & 0xff").text == str(32 - 125 + 256)
        assert session.read("weights[23].q[31]").text.startswith(str(weights["q"][23, 31]))
        session.select_frame(1)
        assert_array_equal(session.evaluate("b"), x.reshape(128, 2)[:wave_size])

        run_to(session, at("s = THREADS / 2", "matvec.comp"))
        assert_array_equal(session.array("partial"), (rows * x.reshape(128, 2)).sum(2))
        assert [session.read(name).text for name in ("ROWS", "THREADS", "p.columns")] == [
            *("3", "128", "256")
        ]
        run_to(session, at("y[first + tid]", "matvec.comp"))
        assert session.evaluate("last_sum")[0] == np.float16(rows[2].ravel() @ x)


def test_stepping_never_strays_to_where_a_constant_was_declared():
    settings = {"defines": {"PACKED": 1, "OUT_TYPE": "float"}, "wave_size": 64}
    kernel = load("matvec.comp", opt=0, spec={0: 128, "ROWS": 3}, **settings)
    arrays = "zeros:u8:816", "zeros:f16:256", "zeros:f32:3"
    with kernel.launch(*arrays, columns=256, bias=0, groups=1).debug() as session:
        visited = set()
        while session.next().reason == "step" and session.wave == 0:
            visited.add(session.line)
    lines = (SOURCES / "matvec.comp").read_text().splitlines()
    assert min(visited) == at("const uint tid", "matvec.comp")
    assert max(visited) == len(lines)
    assert at("float sums[ROWS]", "matvec.comp") not in visited


def test_uniforms_by_the_rules_of_std140():
    kernel = load("layouts.comp", "gfx1201", opt=0, wave_size=32, spec={7: True, "GAIN": 2})
    turn = [[1, 2, 3], [-4, 5, 6]]
    scene = {"taps": [7, 8, 9], "turn": turn, "light": {"at": [1, 1, 1], "power": 10}}
    buffers = {"inputs": ["arange:f32:8", "arange:f32:8"], "result": "zeros:f32:9"}
    with kernel.launch(
        scene=scene, **buffers, table=[0, 1, 2, 3, 4, 5], groups=1
    ).debug() as session:
        run_to(session, at("result.values[i] =", "layouts.comp"))
        printed = "{taps = {7, 8, 9}, turn = {{1, 2, 3}, {-4, 5, 6}}, light = {at = {1, 1, 1}"
        assert session.read("scene").text == printed + ", power = 10}}"
        assert session.array("scene.turn").tolist() == turn
        assert session.evaluate("scene.taps[i % 3]")[:4].tolist() == [7, 8, 9, 7]
        assert session.evaluate("inputs[1].v[i] + table[5]")[:3].tolist() == [5, 6, 7]
        assert session.type_of("result.values") == "float [8]"
        assert (session.read("NEGATE").text, session.read("GAIN").text) == ("true", "2")
        assert "no buffer is bound" in session.read("idle").text
        with pytest.raises(wavedbg.InputError, match="push constants"):
            session.execute("set var table[0] = 1")


def test_buffer_references_can_be_followed():
    kernel = load("addresses.comp", opt=0, wave_size=64)
    node = np.array([0, 0, 1.5, 0], "f4")
    launch = kernel.launch(src="arange:f32:32", dst="zeros:f32:32", head=node, groups=1)
    with launch.debug() as session:
        run_to(session, at("result.v[i]", "addresses.comp"))
        session.next()
        assert (session.type_of("node"), session.read("node.weight").text) == ("Node", "1.5")
        assert session.evaluate("result.v[i]")[:3].tolist() == [0, 1.5, 3]


def test_origin_speaks_of_the_source_and_never_of_markers():
    kernel = load("scale.hlsl", opt=0, wave_size=64)
    launch = kernel.launch(
        items="arange:f32:128", lengths="zeros:f32:32", gain=3, count=9, groups=1
    )
    with launch.debug() as session:
        run_to(session, at("tile[lane] = own", "scale.hlsl"), "lane == 1")
        assert session.read("id").text == "{1, 0, 0}"
        assert session.read("items[1].at").text == "{4, 5, 6}"
        assert session.read("own").text == str(3 * (16 + 25 + 36))
        account = session.execute("origin own")
    assert f"scale.hlsl:{at('float own', 'scale.hlsl')}" in account
    assert "gain = 3" in account
    assert "private#" not in account


def test_origin_names_push_constants_even_in_a_pipeline_that_we_did_not_make(tmp_path):
    (path := tmp_path / "push.comp").write_text(
        "#version 450\nlayout(binding = 0) buffer B { uint b; };\n"
        "layout(push_constant) uniform P { uint first; uint second; };\n"
        "void main() { b = second * gl_NumWorkGroups.y - first; }\n"
    )
    kernel = load(path).compiled
    ours = prepare(kernel, {"b": np.zeros(1, "u4"), "P": {"first": 5, "second": 7}}, (1, 3))
    (function,) = kernel.functions()
    code = kernel.code.read(function.address, function.size)
    foreign = make_kernel(kernel.shader, ours.dispatch, code, instrumented=False)
    bound = {(0, 0, 0): (ours.extents[0].address, 4)}
    pushed = np.uint32([5, 7]).tobytes()
    for launch in ours, describe_launch(foreign, ours.dispatch, ours.mappings, bound, pushed):
        with launch_of(launch, "soft").debug() as session:
            session.resume()
            account = session.execute("origin b")
        assert all(name in account for name in ("first = 5", "second = 7", "gl_NumWorkGroups.y"))


def test_expressions_are_read_as_glsl_would_read_them(tmp_path):
    (path := tmp_path / "quantised.comp").write_text("""\
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 2) in;
struct Block { float16_t scale; int8_t q[2]; };
layout(binding = 0) buffer In { Block blocks[]; };
layout(binding = 1) buffer Out { uint count; vec3 r[]; } results[2];
layout(push_constant) uniform Push { mat2 turn; };
shared bool done;
void main() {
    uint i = gl_LocalInvocationIndex;
    if (i == 0) done = float(blocks[0].scale) > 0;
    barrier();
    float x = float(blocks[1].q[i]) * float(blocks[1].scale);
    if (done) results[1].r[i] = vec3(turn * vec2(x, 1), 0);
}
""")
    blocks = np.array([(1, (1, 2)), (0.5, (-94, 6))], "f2, 2i1")
    results = [np.zeros(4, "f4"), np.arange(12, dtype="f4")]
    launch = load(path, opt=0).launch(blocks, results, turn=[1, 2, 3, 4], groups=1)
    expected = {"done": "true", "done == true": "1", "float(i + 3) / 2": "1.5", "uint(-x)": "47"}
    expected |= {"blocks.length()": "2", "turn[1]": "{3, 4}", "results[1].r[i + 1]": "{8, 9, 10}"}
    expected |= {"results[1].r": "{...}", "float16_t(0.1)": "0.1"}
    with launch.debug() as session:
        run_to(session, 14, "done && !bool(i)")
        assert {text: session.read(text).text for text in expected} == expected
        assert "blocks[1].q[0] = -94" in session.execute("origin x")
    with launch.debug() as session:
        session.resume()
    assert results[1][4:6].tolist() == [-47 + 3, -94 + 4]


def test_spirv_has_its_source_in_it(tmp_path):
    source = tmp_path / "gone.comp"
    source.write_text((SOURCES / "flow.comp").read_text())
    module = glslang(source, tmp_path / "flow.spv", "-g")
    source.unlink()
    with flow(path=module).debug() as session:
        assert run_to(session, "walk").position.site.source.strip().startswith("seen = Walk(0")


def test_lines_from_non_semantic_debug_information(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", with_new_tools()["PATH"])
    module = glslang(SOURCES / "flow.comp", tmp_path / "flow.spv", "-gVS")
    with flow(path=module).debug() as session:
        site = run_to(session, at("seen.ends.y = n")).position.site
        assert (site.function, site.source.strip()) == ("walk", "seen.ends.y = n;")
        assert lanes(session, "n").tolist() == [collatz(n)[-1] for n in START[:LANES]]


def test_debug_records_that_the_validator_refuses_do_not_spoil_a_module(tmp_path):
    (source := tmp_path / "sized.comp").write_text(
        "#version 450\nlayout(constant_id = 0) const uint N = 2;\nshared float tile[N];\n"
        "void main() { tile[1] = 1; }\n"
    )
    assert Shader(glslang(source, tmp_path / "sized.spv", "-gVS").read_bytes()).sources.has_lines


def test_a_capture_keeps_lines_and_names_without_the_driver(tmp_path, monkeypatch):
    flow().capture(tmp_path / "flow.capture")
    monkeypatch.setenv("VK_ICD_FILENAMES", mesa.lavapipe()["VK_ICD_FILENAMES"])
    with wavedbg.load(tmp_path / "flow.capture").captured().debug() as session:
        run_to(session, at("walk(data[i]"))
        assert_array_equal(lanes(session, "data[i]"), START[:LANES])


def test_the_instrumentation_sets_off_no_check():
    assert flow().check() == []
    settings = {"defines": {"PACKED": 1, "OUT_TYPE": "float"}, "wave_size": 64}
    kernel = load("matvec.comp", opt=0, spec={0: 128, "ROWS": 3}, **settings)
    arrays = "zeros:u8:1632", "random:f16:256", "empty:f32:6"
    assert kernel.launch(*arrays, columns=256, bias=0, groups=2).check() == []
