"""Launches and stops, as text and as JSON. The JSON's field names are public."""

import math
from dataclasses import dataclass
from typing import Any, Self

from wavedbg.api import Fault, Kernel, Launch, Position, Program, Request, Stop
from wavedbg.text import format_count


@dataclass(frozen=True)
class Job:
    """A request that has been compiled and checked."""

    program: Program
    kernel: Kernel
    launch: Launch

    @classmethod
    def of(cls, request: Request) -> Self:
        program = request.program()
        kernel = program.kernel(request.kernel)
        return cls(program, kernel, request.launch(kernel))

    def banner(self) -> str:
        kernel, launch = self.kernel, self.launch
        groups = format_count(math.prod(launch.groups), "workgroup")
        size = format_count(math.prod(launch.group_size), "work-item")
        shape = f"{kernel.name}: {groups} of {size} on {kernel.arch}, wave{launch.wave_size}"
        return "\n".join(filter(None, (provenance(self.program), kernel.caveat, shape)))

    def record(self) -> dict[str, Any]:
        return {
            "kernel": self.kernel.name,
            "arch": self.kernel.arch,
            "wave_size": self.launch.wave_size,
            "compiler": self.program.compiler,
            "instrumented": self.kernel.instrumented,
            "groups": self.launch.groups,
            "group_size": self.launch.group_size,
        }


def provenance(program: Program) -> str:
    if program.compiler is None:
        return ""
    return f"Compiled {program.path} at -O{program.opt} by {program.compiler}"


def stop_record(stop: Stop) -> dict[str, Any]:
    where = _position_record(stop.position) if stop.position else {}
    return {"reason": stop.reason, "breakpoints": stop.breakpoints, **where}


def fault_record(fault: Fault | None) -> dict[str, Any] | None:
    if fault is None:
        return None
    return {
        "kind": fault.kind,
        "message": fault.message,
        **_position_record(fault.position),
        "lanes": fault.lanes,
        "argument": fault.argument,
    }


def _position_record(position: Position) -> dict[str, Any]:
    return {
        "file": position.site.file,
        "line": position.site.line,
        "function": position.site.function,
        "pc": position.site.address,
        "instruction": position.instruction,
        "workgroup": position.workgroup,
        "wave": position.wave,
        "exec": position.exec,
    }
