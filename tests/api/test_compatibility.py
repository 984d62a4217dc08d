"""The Python API as it was released. These tables may gain, and must never lose or change."""

import dataclasses
import inspect
import re
import subprocess
import sys

import pytest

import wavedbg
from tests.support.cli import EXAMPLES
from tests.support.sessions import STORE_LINE, kernel_of, saxpy

CHOICE = "only=None, skip=(), also=(), suppress=()"
CALLS = {
    "wavedbg": [
        "load(path, arch=None, opt=2, wave_size=None, *, defines=(), includes=(), flags=(),"
        " spec=())",
        'disassemble(code, arch="gfx1201", wave_size=32)',
        "diff(first, second, *, seeds=(0, 0), rtol=0, atol=0)",
    ],
    "Program": ["kernel(name=None)", 'captured(*, device="soft")'],
    "Kernel": [
        "describe()",
        'launch(*arguments, groups, group_size=None, lds=0, device="soft", global_offset=0,'
        " **named)",
    ],
    "Launch": [
        "run(*, output=None)",
        f"check(*, {CHOICE}, seed=0, output=None, twin=True)",
        f"debug(*, seed=0, check=False, {CHOICE})",
        "buffer(name)",
        "copy()",
        "progress()",
        "interrupt()",
        "capture(path)",
    ],
    "Session": [
        "execute(command)",
        "stream(command)",
        "resume(*, reverse=False)",
        "finish(*, reverse=False)",
        "step(count=1, *, reverse=False)",
        "next(count=1, *, reverse=False)",
        "step_instruction(count=1, *, reverse=False)",
        "next_instruction(count=1, *, reverse=False)",
        "until(location=None)",
        "advance(location)",
        "visit(wave, lane=None, *, reverse=False)",
        "go_to(moment)",
        "restart()",
        "interrupt()",
        "close()",
        "add_breakpoint(location, condition=None, *, temporary=False, message=None)",
        'add_watchpoint(expression, condition=None, *, on="write")',
        "delete_breakpoints(*numbers)",
        "enable_breakpoints(*numbers, enabled=True)",
        "set_condition(number, condition)",
        "ignore(number, count)",
        "set_commands(number, commands)",
        "waves()",
        "has_started(wave)",
        "wave_ids()",
        "find_wave(wave)",
        "focus(wave=None, lane=None)",
        "work_item(lane=None)",
        "find_work_item(work_item)",
        "backtrace()",
        "select_frame(level)",
        "source(file)",
        "function_range(address)",
        "disassemble(start, end)",
        "coverage()",
        "evaluate(expression)",
        "read(expression, format=None, *, keep=False)",
        "locals()",
        "arguments()",
        "globals()",
        "read_lanes(expression, format=None)",
        "assign(expression, *, all_lanes=False)",
        "type_of(expression, *, expand=False)",
        "printf(arguments)",
        "array(expression)",
        "dump(path, expression)",
        'plot(subject, path="plot.png", *, shape=None, scale="linear", limits=None)',
        "matrices()",
        "matrix(role, expression, element=None)",
        "add_display(expression, format=None)",
        "delete_displays(*numbers)",
        "address_of(expression)",
        "tensor(subject)",
        "registers()",
        'read_memory(address, size, space="global")',
        'write_memory(address, data, space="global")',
        "outline(expression)",
        "origin(expression=None, *, depth=100, every_iteration=False, instructions=False)",
        "go_to_origin(step)",
    ],
}

# Of classes that `wavedbg` exports, and in lower case of results whose classes it does not.
ATTRIBUTES = {
    "Program": "kernels path arch opt compiler is_capture",
    "Kernel": "name arch wave_size parameters instrumented caveat unsupported",
    "Launch": "groups group_size wave_size buffers",
    "Session": "can_reverse moment findings stop finished breakpoints watchpoints wave_count wave"
    " lane frame file line pc has_variables displays",
    "Fault": "kind message file line instruction workgroup wave lanes argument",
    "Finding": "kind severity message file line workgroup wave lanes count moment fatal fault"
    " notes report describe in_twin",
    "Stop": "reason breakpoints fault finding changes passed returned output",
    "Change": "watchpoint expression access old new wave lane lanes file line",
    "Breakpoint": "number addresses condition enabled temporary hits ignore_count commands message",
    "Watchpoint": "number expression on condition enabled hits ignore_count commands",
    "StackFrame": "level function file line pc inlined",
    "Reading": "name type text note value missing",
    "LaneRun": "lanes active text",
    "Display": "number expression format",
    "Matrix": "role source element values note",
    "Tensor": "name file line type registers values doubt",
    "Plot": "path shape limits nans infinities first_nan first_infinity block box",
    "Origin": "subject value text steps end nan infinity findings",
    "OriginStep": "number file line source function pc instruction workgroup wave lane iteration"
    " name value expression operands folded",
    "OriginOperand": "name value text kind description file line followed",
    "Comparison": "equal mismatches faults origins",
    "Mismatch": "name size count index values",
    "wave": "id workgroup state pc exec",
    "registers": "pc exec vcc scc mode scalars vgprs",
    "outline": "members length is_pointer varies address",
    "instruction": "address encoding text",
    "word": "offset size text",
    "note": "message file line",
}
REASONS = (
    "start breakpoint watchpoint step wave-ended history-start interrupt debugtrap finding fault"
    " finished"
)

RACY = """\
kernel void k(global int *out) {
    if (get_group_id(0) == 0)
        out[0] = out[1] + 1;
    else
        out[1] = 7;
}
"""


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    """One of each thing whose class does not declare all of its attributes."""
    program = wavedbg.load(EXAMPLES / "saxpy.cl")
    racy = kernel_of(tmp_path_factory.mktemp("racy"), "k.cl", RACY, opt=0)
    (race,) = racy.launch("zeros:i32:2", groups=2, group_size=1).check(only="race")
    with pytest.raises(wavedbg.Fault) as fault:
        saxpy(n=101).run()
    with (launch := saxpy()).debug() as session:
        yield {
            "Program": program,
            "Kernel": program.kernel(),
            "Launch": launch,
            "Session": session,
            "Fault": fault.value,
            "Breakpoint": session.add_breakpoint(STORE_LINE),
            "Stop": session.resume(),
            "Watchpoint": session.add_watchpoint("y[0]"),
            "wave": session.waves()[0],
            "registers": session.registers(),
            "outline": session.outline("x"),
            "instruction": session.disassemble(session.pc, session.pc + 4)[0],
            "word": wavedbg.disassemble(bytes(4))[0],
            "note": race.notes[0],
        }


def name_of(call):
    return call.partition("(")[0]


def parameters(function):
    listed = inspect.signature(function).parameters.values()
    return [(each.name, each.kind, each.default) for each in listed]


def public_names(thing):
    fields = dataclasses.fields(thing) if dataclasses.is_dataclass(thing) else ()
    return {name for name in (*dir(thing), *(f.name for f in fields)) if name[0] != "_"}


def test_the_names_of_the_package():
    classes = {name for name in ATTRIBUTES if name[0].isupper()} | {"Error", "InputError"}
    assert set(dir(wavedbg)) == classes | set(map(name_of, CALLS["wavedbg"]))
    assert issubclass(wavedbg.Fault, wavedbg.Error)
    assert issubclass(wavedbg.InputError, wavedbg.Error)


@pytest.mark.parametrize("owner", CALLS)
def test_signatures(samples, owner):
    for call in CALLS[owner]:
        function = getattr(samples.get(owner, wavedbg), name_of(call))
        released = eval(f"lambda {call.partition('(')[2][:-1]}: None")
        assert parameters(function) == parameters(released), call


@pytest.mark.parametrize("owner", ATTRIBUTES)
def test_attributes(samples, owner):
    thing = samples[owner] if owner in samples else getattr(wavedbg, owner)
    assert set(ATTRIBUTES[owner].split()) <= public_names(thing)


@pytest.mark.parametrize("owner", ["Program", "Kernel", "Launch"])
def test_nothing_else_looks_public(samples, owner):
    released = {*ATTRIBUTES[owner].split(), *map(name_of, CALLS[owner])}
    assert public_names(samples[owner]) - {"compiled"} == released


def test_the_triton_module():
    """In a process of its own, since importing it changes Triton."""
    script = """
import inspect, wavedbg.triton as module
for name in module.__all__:
    parameters = inspect.signature(getattr(module, name)).parameters.values()
    print(name, *(f"{each.kind.name}:{each.name}={each.default}" for each in parameters))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).splitlines() == [
        "disable",
        "enable POSITIONAL_OR_KEYWORD:arch=gfx1100 KEYWORD_ONLY:device=soft"
        " KEYWORD_ONLY:first_config=False",
        "record",
    ]


def test_a_program_is_a_collection_of_kernels(samples):
    program = samples["Program"]
    assert [kernel.name for kernel in program] == [program["saxpy"].name] == ["saxpy"]
    assert ("saxpy" in program, "axpy" in program) == (True, False)
    assert program["saxpy"] in program
    assert wavedbg.load(EXAMPLES / "saxpy.cl", opt=0).kernel() not in program


def test_reasons_are_strings(samples):
    assert set(REASONS.split()) <= set(type(samples["Stop"].reason))


def test_the_manual_has_these_signatures_and_no_others():
    page = (EXAMPLES.parent / "docs" / "python.md").read_text()
    spans = set(re.findall(r"`(\w+\([^`]*\))`", re.sub(r"(?s)```.*?```", "", page)))
    assert spans == {call for calls in CALLS.values() for call in calls}
