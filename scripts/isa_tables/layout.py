"""Write JSON with one row a line, so that it reads well and diffs well."""

import json
from collections.abc import Mapping
from pathlib import Path


def write_json(path: Path, document: Mapping[str, object]) -> None:
    path.write_text(_lay_out(document, "") + "\n")


def _lay_out(value: object, indent: str) -> str:
    inner = indent + " "
    if isinstance(value, Mapping) and value:
        items = [f"{json.dumps(str(key))}: {_lay_out(item, inner)}" for key, item in value.items()]
        opening, closing = "{", "}"
    elif isinstance(value, list) and value and isinstance(value[0], list):
        items = [json.dumps(row) for row in value]
        opening, closing = "[", "]"
    else:
        return json.dumps(value)
    return f"{opening}\n{inner}" + f",\n{inner}".join(items) + f"\n{indent}{closing}"
