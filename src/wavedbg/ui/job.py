"""What a command launches, and how it introduces that in text and in JSON."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

from wavedbg.api import Kernel, Launch, Program, Request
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

    @classmethod
    def to_debug(cls, request: Request) -> Self:
        """Source is not optimised, unless the request says so."""
        return cls.of(replace(request, opt=0) if request.opt is None else request)

    @property
    def is_shader(self) -> bool:
        return self.kernel.compiled.code.is_shader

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
