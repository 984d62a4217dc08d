"""No message and no way of leaving ends in a traceback, or leaves a process behind."""

import contextlib
import os
import random
import signal

import pytest
from fastjsonschema import JsonSchemaException

from tests.support.dap import SAXPY, Refused, framed, validate

REQUESTS = """
    threads stackTrace source scopes variables setVariable setExpression evaluate completions
    dataBreakpointInfo setBreakpoints setFunctionBreakpoints setInstructionBreakpoints
    setDataBreakpoints setExceptionBreakpoints readMemory writeMemory disassemble exceptionInfo
    pause launch attach initialize configurationDone
"""
NUMBERS = """
    threadId frameId variablesReference sourceReference start count startFrame levels line column
    offset instructionOffset instructionCount
"""
TEXTS = """
    name value expression text path condition hitCondition logMessage memoryReference data dataId
    instructionReference accessType filter
"""


def test_the_validation_can_fail():
    event = {"seq": 1, "type": "event", "event": "stopped"}
    validate(event | {"body": {"reason": "step", "threadId": 1}})
    with pytest.raises(JsonSchemaException):
        validate(event | {"body": {"reason": "step", "threadId": "1"}})
    with pytest.raises(AssertionError):
        validate(event | {"body": {"reason": "step", "threadID": 1}})


def test_malformed_messages_are_skipped(client):
    bodies = [b"", b"{", b"\xff\xfe\xfd", b"[]", b"{}", b"[" * 100_000, b'{"type": "request"}']
    headers = [b"Content-Length: -1\r\n\r\n", b"x" * 100_000 + b"\r\n\r\n"]
    for data in [*map(framed, bodies), *headers]:
        client.write(data)
        assert "was ignored" in client.wait_for("output")["output"]
    client.write(b"Content-Length: many\r\n\r\n{}")
    assert client.threads() == {"threads": []}

    for arguments, cause in [
        ({}, "'program' is missing"),
        ({"program": "absent.cl", "args": ["--groups=1"]}, "absent.cl"),
        ({"program": "a\0.cl"}, "NUL"),
        ({"program": str(SAXPY), "args": "--groups 1"}, "'args' must be a list"),
        ({"program": str(SAXPY), "args": ["--help"]}, "--help"),
        ({"program": str(SAXPY), "cwd": "absent"}, "cannot work in"),
    ]:
        with pytest.raises(Refused, match=cause):
            client.launch(**arguments)
    with pytest.raises(Refused, match="'goto' is not supported"):
        client.goto()
    client.start()
    assert client.stopped() == {"exitCode": 0}

    client.write(b"Content-Length: 99999999999\r\n\r\n")
    status, errors = client.ending()
    assert (status, errors.count("\n")) == (2, 1)
    assert "over the limit" in errors


def test_requests_with_any_arguments_get_an_answer(client):
    client.start(breakpoints=[7])
    client.stopped()
    x = client.row("Locals", "x")["memoryReference"]
    numbers = [0, 1, 1, 1, 2, 7, -1, 2**31, 2**64, -(2**70)]
    texts = [
        "",
        "i",
        "x",
        "lane",
        x,
        str(SAXPY),
        "{",
        "{i}",
        "\0",
        "\ud800",
        "9" * 5000,
        "AA==",
        "*0",
    ]
    chance = random.Random(0)

    def fields(depth):
        made = {key: chance.choice(numbers) for key in NUMBERS.split()}
        made |= {key: chance.choice(texts) for key in TEXTS.split()}
        if depth:
            made |= {"source": fields(0), "breakpoints": [fields(0)], "filters": texts[:2]}
        return made | {chance.choice(list(made)): chance.choice([None, 1.5, True, [], {}, "1", 1])}

    answered = set()
    for command in REQUESTS.split() * 60:
        with contextlib.suppress(Refused):
            client.response(client.send(command, fields(1)))
            answered.add(command)
    assert len(answered) > len(REQUESTS.split()) * 2 / 3


@pytest.mark.parametrize("way", ["disconnect", "input", "output", "SIGTERM"])
def test_leaving_while_the_kernel_runs(client, runaway, way):
    client.start(*runaway)
    client.wait_for("progressStart")
    if way == "disconnect":
        client.disconnect()
    elif way == "input":
        client.write(b'Content-Length: 100\r\n\r\n{"seq"')
        client.process.stdin.close()
    elif way == "output":
        client.process.stdout.close()
    else:
        client.process.send_signal(signal.SIGTERM)
    assert client.ending() == (0, "")
    with pytest.raises(ProcessLookupError):
        os.killpg(client.process.pid, 0)
