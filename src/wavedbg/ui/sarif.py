"""Findings in the Static Analysis Results Interchange Format 2.1.0, which code hosts display."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from wavedbg.api import SUMMARIES, Finding, Note, write_whole
from wavedbg.text import printable
from wavedbg.ui import output


def write(
    findings: Sequence[Finding], commands: Sequence[str], path: str, *, is_complete: bool
) -> None:
    from importlib import metadata  # which is slow to start

    kinds = sorted({finding.kind for finding in findings})
    rules = [
        {"id": kind, "shortDescription": {"text": SUMMARIES.get(kind, "The kernel faulted.")}}
        for kind in kinds
    ]
    run = {
        "tool": {
            "driver": {"name": "wavedbg", "version": metadata.version("wavedbg"), "rules": rules}
        },
        "invocations": [{"executionSuccessful": is_complete}],
        "results": [_result(*pair) for pair in zip(findings, commands, strict=True)],
    }
    document = {"version": "2.1.0", "runs": [run]}
    if path == "-":
        output.emit_json(document)
    else:
        write_whole(Path(path), lambda file: file.write(json.dumps(document, indent=1).encode()))


def _result(finding: Finding, command: str) -> dict[str, Any]:
    record = finding.describe()
    related = [
        {"id": number, **_location(note), "message": _message(note.message)}
        for number, note in enumerate(finding.notes)
    ]
    return {
        "ruleId": finding.kind,
        "level": record["severity"],
        "message": _message(finding.message),
        "locations": [_location(finding.at)],
        "relatedLocations": related,
        "occurrenceCount": finding.count,
        "properties": {
            **{name: record[name] for name in ("workgroup", "wave", "lanes", "moment")},
            "command": command,
        },
    }


def _message(text: str) -> dict[str, str]:
    """Even plain text has links in square brackets and arguments in braces."""
    escapes = {"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"}
    return {"text": printable(text).translate(str.maketrans(escapes))}


def _location(note: Note) -> dict[str, Any]:
    location: dict[str, Any] = {
        "logicalLocations": [{"name": note.site.function or note.label, "kind": "function"}]
    }
    if note.file and note.line:
        path, here = Path(note.file), Path.cwd()
        relative = path.relative_to(here) if path.is_relative_to(here) else path
        uri = relative.as_uri() if relative.is_absolute() else quote(bytes(relative))
        region = {"startLine": note.line}
        location["physicalLocation"] = {"artifactLocation": {"uri": uri}, "region": region}
    return location
