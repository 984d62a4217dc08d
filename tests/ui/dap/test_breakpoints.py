"""Every kind of breakpoint, as an editor sets them."""

from tests.support.dap import SAXPY, SAXPY_ARGUMENTS


def test_conditions_hit_counts_and_refusals(client):
    wishes = [
        {"line": 7, "condition": "i == 70"},
        {"line": 3, "hitCondition": "> 3"},
        {"line": 6, "condition": "j > 0"},
        {"line": 6, "hitCondition": "often"},
        {"line": 99},
    ]
    conditional, counted, *refused = client.start(breakpoints=wishes)
    assert conditional["verified"]
    assert [each["line"] for each in refused if not each["verified"]] == [6, 6, 99]
    causes = ["'j'", "hit count", "no code at or after line 99"]
    assert all(cause in each["message"] for cause, each in zip(causes, refused, strict=True))

    stop = client.stopped()
    assert (stop["reason"], stop["hitBreakpointIds"]) == ("breakpoint", [conditional["id"]])
    assert (client.frame["source"]["path"], client.frame["line"]) == (str(SAXPY), 7)
    assert client.value("scaled") == "140"

    # Sent again, as editors do at any change, a breakpoint keeps its count.
    assert client.break_in(SAXPY, wishes[1]) == [counted]
    assert client.go()["hitBreakpointIds"] == [counted["id"]]
    assert (client.value("$wave"), client.frame["line"]) == ("3", counted["line"])
    assert client.go() == {"exitCode": 0}
    client.wait_for("terminated")


def test_breakpoints_may_come_before_the_launch(connect):
    client = connect(linesStartAt1=False, pathFormat="uri")
    (pending,) = client.break_in(SAXPY.as_uri(), 5)
    assert not pending["verified"]
    client.configurationDone()
    client.launch(program="saxpy.cl", args=SAXPY_ARGUMENTS, cwd=str(SAXPY.parent))
    changed = client.wait_for("breakpoint")["breakpoint"]
    assert (changed["id"], changed["verified"], changed["line"]) == (pending["id"], True, 5)
    client.stopped()
    assert (client.frame["source"]["path"], client.frame["line"]) == (SAXPY.as_uri(), 5)
    assert "saxpy.cl:6" in client.value("frame", "repl")


def test_a_log_point_prints_for_each_lane_and_does_not_stop(client):
    point = {"line": 7, "condition": "i >= 98", "logMessage": '{i}: "{scaled / 8}" \\n 100%d {}'}
    client.start(breakpoints=[point])
    assert client.stopped() == {"exitCode": 0}
    assert client.printed("stdout") == '98: "24.5" \\n 100%d {}\n99: "24.75" \\n 100%d {}\n'


def test_function_and_instruction_breakpoints(client):
    client.start(stopOnEntry=True)
    assert client.stopped()["reason"] == "entry"
    client.setFunctionBreakpoints(breakpoints=[{"name": "saxpy", "condition": "$wave == 1"}])
    assert client.go()["reason"] == "function breakpoint"
    assert (client.thread, client.frame["line"]) == (2, 4)

    here = client.frame["instructionPointerReference"]
    code = client.disassemble(memoryReference=here, instructionCount=400)["instructions"]
    store = next(each for each in code if each["instruction"].startswith("global_store"))
    assert store["line"] == 7
    offset = int(store["address"], 0) - int(here, 0)
    wishes = [{"instructionReference": here, "offset": each} for each in (offset, offset + 4)]
    answer = client.setInstructionBreakpoints(breakpoints=wishes)["breakpoints"]
    assert [each["verified"] for each in answer] == [True, False]  # a store is two words
    assert client.go()["reason"] == "instruction breakpoint"
    assert client.frame["instructionPointerReference"] == store["address"]
    assert client.value("y[33]") == "33"
    client.go("stepIn", granularity="instruction")
    assert client.value("y[33]") == "99"
    client.go("stepBack", granularity="instruction")
    assert client.value("y[33]") == "33"


def test_data_breakpoints_in_both_directions(client):
    client.start(breakpoints=[5])
    client.stopped()
    client.break_in(SAXPY)
    y = client.row("Locals", "y")["variablesReference"]
    element = client.dataBreakpointInfo(variablesReference=y, name="[70]")
    assert element["description"] == "y[70]"
    assert client.dataBreakpointInfo(name="nothing")["dataId"] is None
    (watch,) = client.setDataBreakpoints(breakpoints=[{"dataId": element["dataId"]}])["breakpoints"]
    stop = client.go()
    assert (stop["reason"], stop["hitBreakpointIds"]) == ("data breakpoint", [watch["id"]])
    assert (client.value("i"), client.value("y[70]")) == ("70", "210")
    assert "Old value = 70\nNew value = 210" in client.printed("console")
    assert client.go("reverseContinue")["reason"] == "data breakpoint"
    assert client.value("y[70]") == "70"

    read = client.dataBreakpointInfo(name="x[i + 27]", frameId=client.frame["id"])["dataId"]
    client.setDataBreakpoints(breakpoints=[{"dataId": read, "accessType": "read"}])
    client.go()
    assert (client.value("i"), client.frame["line"]) == ("97", 6)


def test_a_watch_on_one_lane_s_variable_ends_with_it(client):
    client.start(breakpoints=[6])
    client.stopped()
    client.break_in(SAXPY)
    lanes = client.row("Locals", "scaled")["variablesReference"]
    found = client.dataBreakpointInfo(variablesReference=lanes, name="lane 9")["dataId"]
    (watch,) = client.setDataBreakpoints(breakpoints=[{"dataId": found}])["breakpoints"]
    client.go()
    assert client.value("scaled") == "18"
    client.go()
    removed = client.wait_for("breakpoint")
    assert (removed["reason"], removed["breakpoint"]["id"]) == ("removed", watch["id"])
