"""Stepping, pausing, faults and restarts."""

import pytest

from tests.support.cli import EXAMPLES
from tests.support.dap import SAXPY, SAXPY_ARGUMENTS, Refused
from tests.support.programs import write

WAITING = """\
kernel void wait(volatile global int *flag)
{
    if (get_global_id(0) == 0)
        printf("\\033[2Jwaiting\\n");
    while (flag[0] == 0) {
        int spins = 0;
    }
}
"""
RACY = """\
kernel void racy(global float *out)
{
    out[0] = get_global_id(0);
    if (get_global_id(0) == 127)
        out[1] = out[1] / out[1];
}
"""


def test_steps_forward_and_back_in_any_wave(client):
    client.start(breakpoints=[4])
    client.stopped()
    client.break_in(SAXPY)
    lines = []
    for command in ("next", "stepIn", "next", "stepBack", "stepBack"):
        assert client.go(command)["reason"] == "step"
        lines.append(client.frame["line"])
    assert lines == [5, 6, 7, 6, 5]
    assert [thread["id"] for thread in client.threads()["threads"]] == [1, 2]
    client.thread = 2
    assert client.go("next")["threadId"] == 2
    client.go("stepOut")
    assert "outermost frame" in client.printed("important")


def test_a_running_kernel_prints_takes_breakpoints_and_pauses(client, tmp_path):
    program = write(tmp_path, "wait.cl", WAITING)
    client.start(program, ["--groups=1", "--group-size=32", "--arg=zeros:i32:1"])
    while (output := client.wait_for("output"))["category"] != "stdout":
        pass
    assert output["output"] == "\\x1b[2Jwaiting\n"
    assert client.wait_for("progressStart")["message"] == "0 of 1"
    (thread,) = client.threads()["threads"]
    with pytest.raises(Refused, match="running"):
        client.stackTrace(threadId=thread["id"])
    client.break_in(program, 6)
    assert client.stopped()["reason"] == "breakpoint"
    client.wait_for("progressEnd")
    client.break_in(program)

    client.send("continue", {"threadId": 1})
    client.pause(threadId=1)
    assert client.stopped()["reason"] == "pause"
    typed = client.send("evaluate", {"expression": "continue", "context": "repl"})
    client.wait_for("continued")
    client.pause(threadId=1)
    assert "Interrupted" in client.response(typed)["result"]
    client.stopped()
    client.setExpression(expression="flag[0]", value="1")
    assert client.go() == {"exitCode": 0}


def test_a_hundred_thousand_waves(client, runaway):
    program, _ = runaway
    arguments = ["--groups=25000", "--group-size=128", "--arg=zeros:i32:1", "-O2"]
    client.start(program, arguments, [{"line": 3, "condition": "$wave == 70"}])
    assert client.stopped()["threadId"] == 71
    threads = client.threads()["threads"]
    assert 71 in [thread["id"] for thread in threads]
    assert len(threads) <= 32
    assert "more running" in threads[-1]["name"]
    client.next(threadId=71)  # over a loop that never ends
    assert client.threads()["threads"] == threads
    client.pause(threadId=71)
    assert client.stopped()["reason"] == "pause"
    client.value("flag[0] = 1", "repl")
    client.value("wave 99999", "repl")
    assert client.stopped()["threadId"] == 100_000
    assert client.row("Wave", "wave")["value"] == "99999 of 100,000"


def test_a_fault_is_an_exception_that_ends_the_kernel(client):
    client.launch(program=str(EXAMPLES / "overrun.toml"))
    client.configurationDone()
    assert client.stopped()["reason"] == "exception"
    details = client.exceptionInfo(threadId=client.thread)
    assert details["exceptionId"] == "out-of-bounds"
    assert f"overrun.cl:{client.frame['line']}" in client.printed("stderr")
    assert client.go("stepBack")["reason"] == "step"
    assert client.go()["reason"] == "exception"
    assert client.go() == {"exitCode": 1}


def test_a_restart_compiles_again_and_keeps_the_breakpoints(client, tmp_path):
    program = write(tmp_path, "saxpy.cl", source := SAXPY.read_text())
    client.start(program, SAXPY_ARGUMENTS, [{"line": 7, "condition": "i == 5"}])
    client.stopped()
    program.write_text(source.replace("a * x[i]", "a * z[i]"))
    with pytest.raises(Refused, match="undeclared identifier 'z'"):
        client.restart()
    assert client.value("scaled") == "10"
    program.write_text(source.replace("a * x[i]", "a + x[i]"))
    client.restart()
    client.stopped()
    assert client.value("scaled") == "7"

    client.restart(arguments={"program": str(program), "args": SAXPY_ARGUMENTS, "noDebug": True})
    assert client.stopped() == {"exitCode": 0}


@pytest.mark.parametrize("way", ["filter", pytest.param("attribute", marks=pytest.mark.long)])
def test_findings_are_exceptions(client, tmp_path, way):
    program, arguments = write(tmp_path, "racy.cl", RACY), ["--groups=2", "--group-size=64"]
    arguments += ["--arg=zeros:f32:2", "--only=race,nan"]
    client.launch(program=str(program), args=arguments, check=way == "attribute")
    (offered,) = client.capabilities["exceptionBreakpointFilters"]
    client.setExceptionBreakpoints(filters=[offered["filter"]] * (way == "filter"))
    client.break_in(program, {"line": 3, "condition": "$wave == 0"})
    client.configurationDone()
    assert client.stopped()["reason"] == "breakpoint"
    assert client.go()["reason"] == "exception"
    details = client.exceptionInfo(threadId=client.thread)
    assert (details["exceptionId"], client.frame["line"]) == ("race", 3)
    assert "racy.cl:3: error" in client.printed("stderr")
    client.setExceptionBreakpoints(filters=[])
    if way == "attribute":
        assert client.go()["reason"] == "exception"
        assert client.frame["line"] == 5
    assert client.go() == {"exitCode": 1}


def test_a_pause_during_the_checks_loses_no_finding(client, tmp_path):
    late = RACY.replace("    out[0] =", "    for (int k = 0; k < 20000; k++) {} out[0] =")
    arguments = ["--groups=2", "--group-size=64", "--arg=zeros:f32:2", "--only=nan"]
    client.start(write(tmp_path, "late.cl", late), arguments, check=True)
    client.pause(threadId=1)
    if client.stopped()["reason"] == "pause":
        client.go()
    assert client.exceptionInfo(threadId=client.thread)["exceptionId"] == "nan"
