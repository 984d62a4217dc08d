"""Lines for what the checks find in a shader that ships without any, from an instrumented twin."""

import os
from collections.abc import Sequence
from dataclasses import replace

from wavedbg.api.copies import copy_buffers, with_buffers
from wavedbg.api.session import Session
from wavedbg.debugger.findings import Finding
from wavedbg.debugger.stops import Reason
from wavedbg.errors import InputError
from wavedbg.program import CodeObject, PreparedLaunch
from wavedbg.program.kernel import kernels_of


def twin_of(
    launch: PreparedLaunch, session: Session, findings: Sequence[Finding]
) -> PreparedLaunch | None:
    """On a copy of the memory as it was at the start, if that may give the findings lines."""
    if not launch.kernel.code.is_shader or all(finding.line for finding in findings):
        return None
    from wavedbg.program.shaders import ShaderKernel
    from wavedbg.program.shaders.building import compile_shader
    from wavedbg.program.shaders.launching import relaunch
    from wavedbg.radv.compiler import Radv

    shipped, dispatch = launch.kernel, launch.dispatch
    assert isinstance(shipped, ShaderKernel)
    if shipped.is_instrumented or not shipped.shader.sources.has_lines:
        return None
    try:
        build = compile_shader(
            shipped.shader, dispatch.arch, dispatch.wave_size, Radv(os.environ), instrumented=True
        )
    except InputError:  # such as for a capture, on a machine without Mesa
        return None
    (kernel,) = kernels_of(CodeObject(build.image))
    assert isinstance(kernel, ShaderKernel)
    end = session.moment
    _go(session, 0)
    memory = copy_buffers(launch)
    _go(session, end)
    return with_buffers(relaunch(launch, kernel), memory)


def _go(session: Session, moment: int) -> None:
    if (stop := session.go_to(moment)).reason is Reason.INTERRUPT:
        raise KeyboardInterrupt(stop.report)


def confirms(again: Sequence[Finding], findings: Sequence[Finding]) -> bool:
    """Whether the twin has a line for every kind of finding, and ends as the shipped code does."""
    located = {(each.kind, each.fatal) for each in again if each.line}
    return located >= {(each.kind, each.fatal) for each in findings}


def preferred(again: Sequence[Finding], findings: Sequence[Finding]) -> list[Finding]:
    """The twin may say where, but only the shipped code says what is wrong."""
    if not confirms(again, findings):
        return list(findings)
    kinds = {(each.kind, each.fatal) for each in findings}
    return [replace(each, in_twin=True) for each in again if (each.kind, each.fatal) in kinds]
