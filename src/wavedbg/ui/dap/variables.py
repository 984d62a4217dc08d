"""Showing, changing and watching the rows of the variables pane."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from wavedbg.api import Session
from wavedbg.errors import InputError
from wavedbg.text import printable
from wavedbg.ui.dap import trees
from wavedbg.ui.dap.breakpoints import ACCESSES, data_id
from wavedbg.ui.dap.debuggee import Debuggee, Handles, Place
from wavedbg.ui.dap.editor import Editor
from wavedbg.ui.dap.trees import Branch, Row
from wavedbg.ui.dap.wire import Fields, Handlers, Json

MOST_ROWS = 1000

# An editor opens an expensive scope only when asked to.
_SCOPES: dict[str, tuple[Branch, Json]] = {
    "Locals": (trees.locals_, {"expensive": False, "presentationHint": "locals"}),
    "All lanes": (trees.all_lanes, {"expensive": False}),
    "Wave": (trees.wave, {"expensive": False}),
    "Globals": (trees.globals_, {"expensive": True}),
    "Registers": (trees.registers, {"expensive": True, "presentationHint": "registers"}),
}


@dataclass
class _Node:
    place: Place | None
    branch: Branch
    is_indexed: bool = False
    shown: dict[str, Row] = field(default_factory=dict)  # later requests go by these names


class Variables:
    def __init__(self, editor: Editor, debuggee: Debuggee, refocused: Callable[[], None]) -> None:
        self._editor, self._debuggee, self._refocused = editor, debuggee, refocused
        self._nodes: Handles[_Node] = debuggee.handles("variable")
        self.handlers: Handlers = {
            "scopes": self._scopes,
            "variables": self._variables,
            "setVariable": self._set_variable,
            "setExpression": self._set_expression,
            "dataBreakpointInfo": self._data_breakpoint_info,
        }

    def value_of(self, row: Row, place: Place | None, arguments: Fields) -> Json:
        """Its value, type and references. Raises InputError if it cannot be read."""
        place = _place_of(row, place)
        letter = "x" if arguments.object("format").get("hex", False) else None
        with self._debuggee.looking_at(place) as session:
            reading = row.reading
            if row.expression and row.text is None and (letter or not reading):
                reading = session.read(row.expression, letter)
            shown: Json = {"value": row.text or "", "variablesReference": 0}
            if reading:
                note = f"  ({reading.note})" if reading.note else ""
                shown |= {"value": reading.text + note, "type": printable(reading.type)}
            if row.branch:
                shown["variablesReference"] = self._nodes.add(_Node(place, row.branch))
            elif row.expression:
                with contextlib.suppress(InputError):
                    shown |= self._references(session, row.expression, place)
        return shown | {"value": printable(shown["value"])}

    def _references(self, session: Session, expression: str, place: Place | None) -> Json:
        outline, operand = session.outline(expression), trees.as_operand(expression)
        references: Json = {}
        node = None
        if outline.address is not None:
            references["memoryReference"] = hex(outline.address)
        if outline.members:
            operand += "->" if outline.is_pointer else "."
            node = _Node(place, partial(trees.members, operand, outline.members))
        elif outline.length:
            node = _Node(place, partial(trees.elements, operand, outline.length, 0), True)
            references["indexedVariables"] = min(outline.length, 2**31 - 1)
        elif outline.varies and session.wave is not None and (not place or place.lane is None):
            place = place or Place(session.wave, session.frame.level)
            node = _Node(place, partial(trees.lanes, expression))
        return references | {"variablesReference": self._nodes.add(node) if node else 0}

    def _scopes(self, arguments: Fields) -> Json:
        place = self._debuggee.frames[arguments.need("frameId", int)]
        scopes = [
            {"name": name, "variablesReference": self._nodes.add(_Node(place, branch)), **traits}
            for name, (branch, traits) in _SCOPES.items()
        ]
        return {"scopes": scopes}

    def _variables(self, arguments: Fields) -> Json:
        node = self._node(arguments)
        if arguments.get("filter", "") == ("named" if node.is_indexed else "indexed"):
            return {"variables": []}
        start, count = arguments.count("start"), min(arguments.count("count"), MOST_ROWS)
        with self._debuggee.looking_at(node.place) as session:
            rows = list(node.branch(session, range(start, start + count)))
        if not node.is_indexed:
            rows = rows[start:][: count or None]
        node.shown |= {printable(row.name): row for row in rows}
        return {"variables": [self._variable(row, node.place, arguments) for row in rows]}

    def _variable(self, row: Row, above: Place | None, arguments: Fields) -> Json:
        try:
            shown = self.value_of(row, above, arguments)
        except InputError as error:
            shown = {"value": printable(f"<{error}>"), "variablesReference": 0}
        place = _place_of(row, above)
        if row.expression is None:
            shown["presentationHint"] = {"attributes": ["readOnly"]}
        elif place is None or place.lane is None:  # a watch would be in the focused lane
            shown["evaluateName"] = row.expression
        return {"name": printable(row.name), **shown}

    def _set_variable(self, arguments: Fields) -> Json:
        return self._assign(*self._named(arguments), arguments)

    def _set_expression(self, arguments: Fields) -> Json:
        expression = arguments.need("expression", str)
        return self._assign(expression, self._debuggee.place_of(arguments), arguments)

    def _assign(self, expression: str, place: Place | None, arguments: Fields) -> Json:
        value = arguments.need("value", str)
        if expression == trees.LANE.expression:
            if not (value := value.strip()).isdecimal() or len(value) > 9:
                raise InputError("a lane is a number")
            self._debuggee.focus(place).focus(lane=int(value))
            self._refocused()
        else:
            with self._debuggee.looking_at(place) as session:
                session.assign(f"{trees.as_operand(expression)} = ({value})")
            self._editor.invalidate("variables")
        return self.value_of(Row(expression, expression), place, arguments)

    def _data_breakpoint_info(self, arguments: Fields) -> Json:
        try:
            if arguments.get("variablesReference", 0):
                expression, place = self._named(arguments)
            else:
                expression, place = arguments.need("name", str), self._debuggee.place_of(arguments)
            with self._debuggee.looking_at(place) as session:
                session.outline(expression)
                exact = Place(session.wave or 0, session.frame.level, session.lane)
        except InputError as error:
            return {"dataId": None, "description": printable(str(error))}
        found = data_id(expression, exact)
        return {"dataId": found, "description": printable(expression), "accessTypes": [*ACCESSES]}

    def _node(self, arguments: Fields) -> _Node:
        return self._nodes[arguments.need("variablesReference", int)]

    def _named(self, arguments: Fields) -> tuple[str, Place | None]:
        node, name = self._node(arguments), arguments.need("name", str)
        if name not in node.shown:
            self._variables(arguments)
        if (row := node.shown.get(name)) is None or row.expression is None:
            raise InputError(f"'{name}' is not a variable that can be reached from here")
        return row.expression, _place_of(row, node.place)


def _place_of(row: Row, above: Place | None) -> Place | None:
    return above._replace(lane=row.lane) if above and row.lane is not None else above
