"""Stops and faults as JSON. The field names are public."""

from typing import Any

from wavedbg.api import Fault, Position, Stop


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
