"""The line table that newer releases of Mesa keep, for the code that ships."""

import sys

import pytest

from tests.support import mesa
from tests.support.shaders import SOURCES, glslang, line_of, load, newest_mesa
from wavedbg.isa import Arch
from wavedbg.program.shaders import Shader
from wavedbg.program.shaders.driver import LineTable
from wavedbg.program.shaders.objects.driver_lines import carry_lines
from wavedbg.program.shaders.objects.markers import decode_shader
from wavedbg.program.shaders.spirv.numbers import Op

WRITE, READ = line_of("racy.comp", "tile[i] ="), line_of("racy.comp", "= tile[")
ACCESSES = {"buffer_load": WRITE, "ds_store": WRITE, "ds_load": READ, "buffer_store": READ}


def code_of(kernel):
    (function,) = kernel.compiled.functions()
    return kernel.compiled.code.read(function.address, function.size)


def lines_of_accesses(code, rows):
    places = {at: row.location for row in rows for at in range(row.address, row.end)}
    return {
        kind: places[at] and places[at].line
        for at, instruction in code.items()
        for kind in ACCESSES
        if instruction.name.startswith(kind)
    }


@pytest.fixture(scope="module")
def carry(tmp_path_factory):
    """With a table as a driver would make it, but for the change that a test makes."""
    module = glslang(SOURCES / "racy.comp", tmp_path_factory.mktemp("racy") / "a.spv", "-g")
    shader = Shader(module.read_bytes())
    shipped = decode_shader(code_of(load(module, "gfx1201")), Arch.GFX1201, 64)
    twin = code_of(load(module, "gfx1201", mesa.backports() | {"ACO_DEBUG": "nosched"}))
    origins, offset, line = {}, 20, 0
    for op, words in shader.module.instructions:
        line = words[1] if op == Op.LINE else line
        origins[op, line], offset = offset, offset + 4 + 4 * len(words)
    rows = [
        (at, origins[Op.STORE if "store" in kind else Op.LOAD, line], line)
        for at, instruction in decode_shader(twin, Arch.GFX1201, 64).items()
        for kind, line in ACCESSES.items()
        if instruction.name.startswith(kind)
    ]

    def carried(change):
        table = LineTable(twin, [change(*row) for row in rows])
        return carry_lines(shader, table, shipped, Arch.GFX1201, 64)

    return shipped, carried, origins


def test_a_sound_table_is_carried_over(carry):
    shipped, carried, _ = carry
    assert lines_of_accesses(shipped, carried(lambda *row: row)) == ACCESSES


def test_a_table_that_does_not_fit_is_dropped(carry):
    _, carried, origins = carry
    assert not carried(lambda at, origin, line: (at + 4, origin, line))
    assert not carried(lambda at, origin, line: (at, origin + 4, line))
    assert not carried(lambda at, _, line: (at, origins[Op.LOAD, line], line))


@pytest.mark.long
@pytest.mark.parametrize("arch", ["gfx1100", "gfx1201"])
def test_with_a_driver_that_has_a_table(arch, tmp_path, monkeypatch):
    driver, python = newest_mesa(tmp_path)
    monkeypatch.setattr(sys, "executable", str(python))
    kernel = load("racy.comp", arch, driver, defines=["FIXED"])
    assert "the driver's lines" in kernel.caveat
    entry, debug = kernel.compiled.entry, kernel.compiled.code.debug
    code = {entry + at: each for at, each in decode_shader(code_of(kernel), Arch(arch), 64).items()}
    assert lines_of_accesses(code, debug.rows(*kernel.compiled.functions())) == ACCESSES

    with kernel.launch("arange:f32:128", groups=1).debug() as session:
        session.execute("watch data[0]")
        session.resume()
        assert session.read("data[0]").text == "127"
        assert f"racy.comp:{READ}" in session.execute("origin data[0]") + session.stop.report


@pytest.mark.long
def test_instrumenting_holds_on_the_newest_driver(tmp_path, monkeypatch):
    driver, python = newest_mesa(tmp_path)
    monkeypatch.setattr(sys, "executable", str(python))
    kernel = load("racy.comp", "gfx1201", driver, opt=0, defines=["FIXED"])
    with kernel.launch("arange:f32:128", groups=1).debug() as session:
        session.execute(f"break {READ} if i == 100")
        session.resume()
        assert session.read("tile[127 - i]").text == "27"
