"""`wavedbg info` and `wavedbg disasm`"""

import json
import sys
from collections.abc import Iterable, Iterator
from typing import Any

import click

from wavedbg.api.inspection import Block
from wavedbg.api.program import listing
from wavedbg.text import format_count, format_table
from wavedbg.ui import output
from wavedbg.ui.job import provenance
from wavedbg.ui.options import file_options, json_option, make_request
from wavedbg.ui.output import Status


@click.command()
@file_options
@json_option
def info(as_json: bool, **options: Any) -> Status:
    """List kernels, their needs, and unsupported instructions."""
    request = make_request(**options)
    program = request.program()
    kernels = program.kernels if request.kernel is None else [program.kernel(request.kernel)]
    records = (kernel.describe() for kernel in kernels)
    if as_json:
        about = {"file": str(program.path), "arch": program.arch, "compiler": program.compiler}
        output.emit_json({**about, "kernels": list(records)})
        return Status.FINE
    caveats = (kernel.caveat for kernel in kernels)
    output.emit_lines(filter(None, dict.fromkeys([provenance(program), *caveats])))
    output.emit(f"{program.path}: {format_count(len(kernels), 'kernel')} for {program.arch}")
    output.emit_lines(map(_kernel_text, records))
    return Status.FINE


def _kernel_text(kernel: dict[str, Any]) -> str:
    registers = (f"{kernel[key]} {key[:-1].upper()}s" for key in ("sgprs", "vgprs") if kernel[key])
    fixed = ",".join(map(str, kernel["group_size"] or ()))
    rows = [
        ("  wave size", str(kernel["wave_size"])),
        ("  group size", fixed or f"up to {kernel['max_group_size']}"),
        ("  registers", ", ".join(registers) or "not stated"),
        ("  LDS", f"{kernel['lds']} bytes for each workgroup"),
        ("  scratch", f"{kernel['scratch']} bytes for each work-item"),
        *_shader_rows(kernel),
        ("  unsupported", ", ".join(kernel["unsupported"]) or "none"),
    ]
    parameters = ", ".join(map(_parameter_text, kernel["arguments"]))
    return f"\n{kernel['name']}({parameters})\n{format_table(rows)}"


def _shader_rows(kernel: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for each in kernel.get("bindings", ()):
        text = f"{each['kind']} {' or '.join(each['declarations'])}"
        yield (
            f"  binding {each['set']}.{each['binding']}",
            text + ("" if each["used"] else ", unused"),
        )
    if pushed := kernel.get("push_constants"):
        yield "  push constants", pushed
    for each in kernel.get("specialisation_constants", ()):
        declared = f"{each['type']} {each['name']}".rstrip()
        yield f"  constant {each['id']}", f"{declared} = {str(each['value']).lower()}"


def _parameter_text(parameter: dict[str, Any]) -> str:
    space = "local " if parameter["kind"] == "local" else ""
    type_name = parameter["type"] or f"<{format_count(parameter['size'], 'byte')}>"
    return f"{space}{type_name} {parameter['name']}"


@click.command()
@file_options
@json_option
def disasm(as_json: bool, **options: Any) -> Status:
    """List a file's instructions, with their source lines."""
    request = make_request(**options)
    program = request.program()
    blocks = listing(program, request.kernel)
    if as_json:
        sys.stdout.writelines(_json_pieces(program.arch, blocks))
        return Status.FINE
    output.emit(f"// {provenance(program) or program.path}, for {program.arch}")
    output.emit_lines({f"// {kernel.caveat}" for kernel in program.kernels if kernel.caveat})
    for block in blocks:
        output.emit_lines([f"\n{block.name}:" if block.name else ""])
        output.emit_lines(block.lines())
    return Status.FINE


def _json_pieces(arch: str, blocks: Iterable[Block]) -> Iterator[str]:
    """One object, written as it is made, since a listing can be very long."""
    yield f'{{"arch": {json.dumps(arch)}, "instructions": ['
    separator = ""
    for block in blocks:
        for item, location in block.instructions():
            record = {
                "address": item.address,
                "size": len(item.encoding),
                "text": item.text,
                "symbol": block.name,
                "file": location and location.file,
                "line": location and location.line,
            }
            yield separator + json.dumps(record)
            separator = ", "
    yield "]}\n"
