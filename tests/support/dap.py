"""A client of `wavedbg dap` that holds every message to the protocol's own schema."""

import functools
import importlib.metadata
import json
import subprocess
import tempfile

import fastjsonschema

from tests.support.cli import COMMAND, EXAMPLES

SAXPY = EXAMPLES / "saxpy.cl"
# x[i] is i, and y[i] becomes 3 i. The last wave has four active lanes within the `if`.
SAXPY_ARGUMENTS = ["--groups=2", "--group-size=64"]
SAXPY_ARGUMENTS += ["--arg=arange:f32:100", "--arg=arange:f32:100", "--arg=2", "--arg=100"]


class Refused(Exception):
    pass


@functools.cache
def _definitions():
    """Microsoft ships the schema inside its Python debugger."""
    files = importlib.metadata.files("debugpy")
    (path,) = (file for file in files if file.name == "debugProtocol.json")
    return json.loads(path.read_text())["definitions"]


@functools.cache
def _validator(name):
    schema = {"$schema": "http://json-schema.org/draft-04/schema#", "$ref": f"#/definitions/{name}"}
    return fastjsonschema.compile(schema | {"definitions": _definitions()}, use_formats=False)


def _described(schema):
    """The properties of a schema, with those of all that it extends."""
    if "$ref" in schema:
        return _described(_definitions()[schema["$ref"].rpartition("/")[2]])
    parts = [_described(part) for part in schema.get("allOf", ())]
    return functools.reduce(dict.__or__, parts, schema.get("properties", {}))


def _refuse_unknown_fields(value, schema):
    """The schema allows any, which would let a misspelt one through."""
    if isinstance(value, list) and "items" in schema:
        for item in value:
            _refuse_unknown_fields(item, schema["items"])
    elif isinstance(value, dict) and (known := _described(schema)):
        for key, item in value.items():
            assert key in known, f"the protocol has no field {key!r} in {value}"
            _refuse_unknown_fields(item, known[key])


def validate(message):
    name = message.get("event") or (message["command"] if message["success"] else "error")
    name = name[0].upper() + name[1:] + message["type"].title()
    _validator(name)(message)
    _refuse_unknown_fields(message, _definitions()[name])


def framed(body):
    return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


def messages_in(stream):
    count = 0
    while header := stream.readline():
        name, size = header.split(b": ")
        assert (name, stream.readline()) == (b"Content-Length", b"\r\n")
        validate(message := json.loads(stream.read(int(size))))
        assert message["seq"] == (count := count + 1)
        yield message


class Client:
    """Any request is a method, which returns the response's body or raises `Refused`."""

    def __init__(self, **abilities):
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": self._errors}
        self.process = subprocess.Popen([*COMMAND, "dap"], **pipes, start_new_session=True)
        self.events = []  # received, and not yet waited for
        self._messages, self._responses, self._sent = messages_in(self.process.stdout), {}, 0
        self.capabilities = self.initialize(adapterID="wavedbg", **abilities)
        self.wait_for("initialized")

    def __getattr__(self, command):
        return lambda **arguments: self.response(self.send(command, arguments))

    def write(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def send(self, command, arguments):
        self._sent += 1
        request = {"seq": self._sent, "type": "request", "command": command, "arguments": arguments}
        self.write(framed(json.dumps(request).encode()))
        return self._sent

    def response(self, number):
        while number not in self._responses:
            self._receive()
        if not (response := self._responses.pop(number))["success"]:
            assert "internal error" not in response["message"], response
            raise Refused(response["message"])
        return response.get("body")

    def wait_for(self, *names):
        """The body of the earliest event that has one of the names."""
        while not (found := [event for event in self.events if event["event"] in names]):
            self._receive()
        self.events.remove(found[0])
        return found[0]["body"]

    def printed(self, category):
        outputs = (event["body"] for event in self.events if event["event"] == "output")
        return "".join(output["output"] for output in outputs if output["category"] == category)

    def start(self, program=SAXPY, args=SAXPY_ARGUMENTS, breakpoints=(), **settings):
        """Launch, with breakpoints in the program's file, and let it go."""
        self.launch(program=str(program), args=args, **settings)
        answer = self.break_in(program, *breakpoints)
        self.configurationDone()
        return answer

    def break_in(self, file, *breakpoints):
        wishes = [{"line": each} if isinstance(each, int) else each for each in breakpoints]
        return self.setBreakpoints(source={"path": str(file)}, breakpoints=wishes)["breakpoints"]

    def stopped(self):
        """Wait for a stop or the end, and keep the stop's thread and innermost frame."""
        stop = self.wait_for("stopped", "exited")
        if "threadId" in stop:
            self.thread = stop["threadId"]
            self.frame = self.stackTrace(threadId=self.thread)["stackFrames"][0]
        return stop

    def go(self, command="continue", **arguments):
        self.response(self.send(command, {"threadId": self.thread, **arguments}))
        return self.stopped()

    def value(self, expression, context="watch"):
        answer = self.evaluate(expression=expression, frameId=self.frame["id"], context=context)
        return answer["result"]

    def row(self, scope, *names):
        """From a scope of the innermost frame, down through the variables pane."""
        scopes = self.scopes(frameId=self.frame["id"])["scopes"]
        (row,) = (each for each in scopes if each["name"] == scope)
        for name in names:
            row = self.rows(row)[name]
        return row

    def rows(self, parent, **paging):
        answer = self.variables(variablesReference=parent["variablesReference"], **paging)
        return {row["name"]: row for row in answer["variables"]}

    def values(self, parent, **paging):
        return {name: row["value"] for name, row in self.rows(parent, **paging).items()}

    def ending(self):
        """Its exit status and what it wrote to standard error."""
        status = self.process.wait()
        self._errors.seek(0)
        return status, self._errors.read().decode()

    def close(self):
        with self.process, self._errors:
            self.process.terminate()

    def _receive(self):
        message = next(self._messages)
        if message["type"] == "event":
            assert "internal error" not in message["body"].get("output", "")
            self.events.append(message)
        else:
            self._responses[message["request_seq"]] = message
