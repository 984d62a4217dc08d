"""Variables, lanes, registers, memory and the debug console."""

import base64
import struct
from pathlib import Path

import pytest

import wavedbg
from tests.support.dap import SAXPY, Refused

VALUES = Path(__file__).parents[2] / "debugger/kernels/values.hip"


@pytest.fixture
def last_wave(client):
    client.start(breakpoints=[{"line": 7, "condition": "i == 97"}])
    client.stopped()
    return client


def test_variables_across_lanes(last_wave):
    client = last_wave
    shown = client.values(client.row("Locals"))
    assert list(shown) == ["x", "y", "a", "n", "scaled", "i"]
    assert (shown["a"], shown["i"], shown["scaled"]) == ("2", "97", "194")
    assert client.values(client.row("Locals"), format={"hex": True})["i"] == "0x61"
    assert client.values(client.row("All lanes"))["scaled"] == "192 ... 198, step 2"
    for scope in ("Locals", "All lanes"):
        lanes = client.values(client.row(scope, "i"))
        assert (len(lanes), lanes["lane 3"]) == (32, "99")
        assert lanes["lane 4"] == "100  (lane 4 is inactive)"

    scaled = client.row("Locals", "scaled")["variablesReference"]
    client.setVariable(variablesReference=scaled, name="lane 2", value="a / 4")
    assert client.values(client.row("All lanes"))["scaled"] == "192, 194, 0.5, 198"

    wave = client.row("Wave")
    assert client.values(wave)["active"] == "lanes 0-3"
    client.events.clear()
    client.setVariable(variablesReference=wave["variablesReference"], name="lane", value="3")
    assert "variables" in client.wait_for("invalidated")["areas"]
    assert (client.value("i"), client.values(wave)["work-item"]) == ("99", "(99,0,0)")
    assert "wave 3, workgroup (1,0,0), lane 3" in [t["name"] for t in client.threads()["threads"]]
    with pytest.raises(Refused, match="no lane 32"):
        client.setVariable(variablesReference=wave["variablesReference"], name="lane", value="32")


def test_registers_and_memory(last_wave):
    client = last_wave
    assert client.row("Registers", "exec")["value"] == "0x0000000f"
    client.value("set lanes $v1 = 10 * $lane", "repl")
    assert client.row("Registers", "vector", "v1", "lane 3")["value"] == "30"
    scalars = client.row("Registers", "scalar")["variablesReference"]
    assert client.setVariable(variablesReference=scalars, name="s105", value="7")["value"] == "7"

    x = client.row("Locals", "x")
    assert x["indexedVariables"] == 100
    assert client.values(x, filter="indexed", start=98, count=9) == {"[98]": "98", "[99]": "99"}
    tail = client.readMemory(memoryReference=x["memoryReference"], offset=392, count=4096)
    assert base64.b64decode(tail["data"]) == struct.pack("<2f", 98, 99)
    assert tail["unreadableBytes"] == 4096 - 8
    data = base64.b64encode(struct.pack("<f", -1.5)).decode()
    client.writeMemory(memoryReference=x["memoryReference"], offset=8, data=data)
    assert client.value("x[2]") == "-1.5"
    in_scratch = client.row("Locals", "i")["memoryReference"]
    read = client.readMemory(memoryReference=in_scratch, count=4)
    assert base64.b64decode(read["data"]) == struct.pack("<i", 97)


def test_disassembly_on_both_sides_of_the_pc(last_wave):
    here = last_wave.frame["instructionPointerReference"]
    around = {"instructionOffset": -1000, "instructionCount": 2000}
    rows = last_wave.disassemble(memoryReference=here, **around)["instructions"]
    assert (len(rows), rows[1000]["address"], rows[1000]["line"]) == (2000, here, 7)
    assert rows[0]["presentationHint"] == rows[-1]["presentationHint"] == "invalid"
    addresses = [int(row["address"], 0) for row in rows]
    sizes = [4 * len(row.get("instructionBytes", "filler").split()) for row in rows]
    assert addresses[1:] == [at + size for at, size in zip(addresses, sizes, strict=True)][:-1]
    assert next(r for r in rows[::-1] if r["instruction"])["instruction"].startswith("s_setpc")


def test_the_console_takes_expressions_and_commands(last_wave):
    client = last_wave
    assert client.value("n", "repl") == "100"
    assert client.value("lanes i", "repl").startswith("lanes 0-3 ")
    assert client.value("scaled = 5", "repl") == "5"
    with pytest.raises(Refused, match="assignment"):
        client.value("scaled = 6", "hover")
    with pytest.raises(Refused, match=r"(?s)not a command.*As an expression"):
        client.value("scald + 1", "repl")
    assert client.setExpression(expression="y[0]", value="scaled + 1")["value"] == "6"
    labels = [each["label"] for each in client.completions(text="sc", column=3)["targets"]]
    assert "scaled" in labels

    client.value("`n", "repl")
    assert client.stopped()["reason"] == "step"
    assert client.value("y[97]") == "102"
    client.value("work-item -r 40", "repl")
    assert client.stopped()["threadId"] == 2
    client.value("quit", "repl")
    client.wait_for("terminated")


def test_structs_shadows_and_frames(client):
    arguments = ["--groups=1", "--group-size=64", "--arg=zeros:i32:250", "--arg=1"]
    client.start(VALUES, arguments, [23, 57])
    client.stopped()
    shown = client.values(client.row("Locals"))
    assert (shown["x"], shown["x (outer)"], shown["mode"]) == ("2.5", "1", "Fast")
    assert client.values(client.row("Locals", "packed")) == {"low": "-2", "high": "300"}
    weight = client.row("Locals", "first", "next", "weight")
    assert (weight["value"], weight["evaluateName"]) == ("20", "first.next->weight")
    assert client.row("Locals", "grid", "[1]", "[2]", "lane 17")["value"] == "17"
    assert client.row("All lanes", "first", "lane 5", "weight")["value"] == "5"
    assert client.row("Globals", "table", "[2]")["value"] == "3"
    assert list(client.rows(client.row("Locals", "out", "more", "more")))[-1] == "[249]"

    client.go()
    callee, caller = client.stackTrace(threadId=client.thread)["stackFrames"]
    assert (callee["name"], caller["name"], caller["line"]) == ("Node::add_to", "values", 59)
    assert client.evaluate(expression="n", frameId=caller["id"])["result"] == "11"
    other = client.stackTrace(threadId=2)["stackFrames"][0]
    assert client.evaluate(expression="threadIdx.x", frameId=other["id"])["result"] == "32"
    assert client.go("stepOut")["threadId"] == 1
    assert client.frame["name"] == "values"
    with pytest.raises(Refused, match="no frame"):
        client.scopes(frameId=callee["id"])


@pytest.mark.parametrize("edit", ["", "// A new first line.\n"])
def test_a_capture_shows_its_own_text_once_the_file_has_changed(client, tmp_path, edit):
    text, source = SAXPY.read_text(), tmp_path / "saxpy.cl"
    source.write_text(text)
    kernel = wavedbg.load(source, opt=0).kernel()
    launch = kernel.launch("zeros:f32:64", "zeros:f32:64", 2.0, 64, groups=1, group_size=64)
    launch.capture(tmp_path / "saxpy.wdbg")
    source.write_text(edit + text)
    client.start(tmp_path / "saxpy.wdbg", [], stopOnEntry=True)
    client.wait_for("stopped")
    shown = client.stackTrace(threadId=1)["stackFrames"][0]["source"]
    assert ("sourceReference" in shown) == bool(edit)
    if edit:
        assert client.source(sourceReference=shown["sourceReference"])["content"] == text
