"""The editor's breakpoints of all kinds. They outlast a session, and may come before one."""

import itertools
import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from wavedbg.api import Session
from wavedbg.errors import InputError
from wavedbg.text import printable
from wavedbg.ui.dap.debuggee import Debuggee, Place
from wavedbg.ui.dap.editor import Editor
from wavedbg.ui.dap.memory import address_in
from wavedbg.ui.dap.wire import Fields, Handlers, Json

ACCESSES = {"write": "write", "read": "read", "readWrite": "access"}

_FUNCTION, _INSTRUCTION, _DATA = "function breakpoint", "instruction breakpoint", "data breakpoint"
_HIT_CONDITION = re.compile(r"\s*(>=|>)?\s*([0-9]{1,18})\s*")
_DATA_ID = re.compile(r"(.*) in wave ([0-9]{1,18}), frame ([0-9]{1,9}), lane ([0-9]{1,2})", re.S)


def data_id(expression: str, place: Place) -> str:
    """What it takes to find the same bytes again."""
    return f"{expression} in wave {place.wave}, frame {place.level}, lane {place.lane}"


class _Wish(NamedTuple):
    """One breakpoint, as the editor asks for it."""

    where: str  # a location, or a data id
    condition: str
    hit_condition: str
    message: str
    access: str | None = None  # of a data breakpoint
    line: int | None = None  # of one in source, as the editor counts

    @classmethod
    def of(cls, given: Fields, where: str, **others: Any) -> "_Wish":
        texts = (given.get(key, "") for key in ("condition", "hitCondition", "logMessage"))
        condition, hit_condition, message = texts
        return cls(where, condition.strip(), hit_condition.strip(), message, **others)


@dataclass(eq=False)
class _Entry:
    id: int
    wish: _Wish
    number: int | None = None  # the session's
    outcome: Json = field(default_factory=dict)

    def record(self) -> Json:
        asked = {} if self.wish.line is None else {"line": self.wish.line}
        return {"id": self.id, "verified": self.number is not None, **asked, **self.outcome}


class Breakpoints:
    def __init__(self, editor: Editor, debuggee: Debuggee) -> None:
        self._editor, self._debuggee = editor, debuggee
        self._ids = itertools.count(1)
        # By kind, and for those in source by file. Each request replaces one list.
        self._lists: dict[tuple[str, str], list[_Entry]] = {}
        self._is_planting = False
        self.handlers: Handlers = {
            "setBreakpoints": self._set_in_source,
            "setFunctionBreakpoints": self._set_on_functions,
            "setInstructionBreakpoints": self._set_on_instructions,
            "setDataBreakpoints": self._set_on_data,
        }

    def start_session(self, *, planting: bool) -> None:
        self._is_planting = planting
        for entry in itertools.chain(*self._lists.values()):
            self._plant(entry)
            self._editor.tell("breakpoint", reason="changed", breakpoint=entry.record())

    def identify(self, numbers: tuple[int, ...]) -> list[tuple[str, int]]:
        """The kind and id of each of the session's breakpoints that is one of the editor's."""
        return [
            (kind, entry.id)
            for (kind, _), entries in self._lists.items()
            for entry in entries
            if entry.number in numbers
        ]

    def drop_ended(self) -> None:
        """A watch ends with its variable, and the console can delete anything."""
        alive = {None, *_numbers_in(self._debuggee.session)}
        for entries in self._lists.values():
            for entry in [entry for entry in entries if entry.number not in alive]:
                entries.remove(entry)
                self._editor.tell("breakpoint", reason="removed", breakpoint=entry.record())

    def _set_in_source(self, arguments: Fields) -> Json:
        file = self._editor.path_in(arguments.object("source").need("path", str))
        wishes = []
        for given in arguments.objects("breakpoints"):
            line = given.need("line", int)
            wishes.append(_Wish.of(given, f"{file}:{self._editor.line_in(line)}", line=line))
        return self._replace("breakpoint", wishes, file)

    def _set_on_functions(self, arguments: Fields) -> Json:
        given = arguments.objects("breakpoints")
        return self._replace(_FUNCTION, [_Wish.of(each, each.need("name", str)) for each in given])

    def _set_on_instructions(self, arguments: Fields) -> Json:
        wishes = [
            _Wish.of(given, f"*{address_in(given, 'instructionReference'):#x}")
            for given in arguments.objects("breakpoints")
        ]
        return self._replace(_INSTRUCTION, wishes)

    def _set_on_data(self, arguments: Fields) -> Json:
        wishes = [
            _Wish.of(given, given.need("dataId", str), access=given.get("accessType", "write"))
            for given in arguments.objects("breakpoints")
        ]
        return self._replace(_DATA, wishes)

    def _replace(self, kind: str, wishes: list[_Wish], file: str = "") -> Json:
        """One that has not changed keeps its hit count, and a watch the address that it found."""
        stale, entries = list(self._lists.get((kind, file), ())), []
        for wish in wishes:
            if entry := next((each for each in stale if each.wish == wish), None):
                stale.remove(entry)
            entries.append(entry := entry or _Entry(next(self._ids), wish))
            if entry.number is None:
                self._plant(entry)
        if self._debuggee.exists:
            session = self._debuggee.session
            session.delete_breakpoints(*_numbers_in(session) & {entry.number for entry in stale})
        self._lists[kind, file] = entries
        return {"breakpoints": [entry.record() for entry in entries]}

    def _plant(self, entry: _Entry) -> None:
        entry.number = None
        if not (self._is_planting and self._debuggee.exists):
            entry.outcome = {"message": "no kernel is being debugged", "reason": "pending"}
            return
        session, wish = self._debuggee.session, entry.wish
        try:
            ignored = _hits_to_ignore(wish.hit_condition)
            add = self._add_breakpoint if wish.access is None else self._add_watchpoint
            entry.number, entry.outcome = add(session, wish)
            session.ignore(entry.number, ignored)
        except InputError as error:
            entry.outcome = {"message": printable(str(error)), "reason": "failed"}

    def _add_breakpoint(self, session: Session, wish: _Wish) -> tuple[int, Json]:
        message = _printf_arguments(wish.message) if wish.message else None
        added = session.add_breakpoint(wish.where, wish.condition or None, message=message)
        outcome: Json = {"instructionReference": hex(added.addresses[0])}
        if added.site.file and added.site.line:
            outcome["source"] = self._editor.source_out(added.site.file)
            outcome["line"] = self._editor.line_out(added.site.line)
        return added.number, outcome

    def _add_watchpoint(self, session: Session, wish: _Wish) -> tuple[int, Json]:
        expression, place = wish.where, None
        if found := _DATA_ID.fullmatch(wish.where):
            expression, place = found[1], Place(*map(int, found.groups()[1:]))
        if wish.access not in ACCESSES:
            raise InputError(f"'accessType' is one of {', '.join(ACCESSES)}")
        with self._debuggee.looking_at(place):
            on = ACCESSES[wish.access]
            return session.add_watchpoint(expression, wish.condition or None, on=on).number, {}


def _numbers_in(session: Session) -> set[int]:
    return {each.number for each in (*session.breakpoints, *session.watchpoints)}


def _hits_to_ignore(hit_condition: str) -> int:
    if not (found := _HIT_CONDITION.fullmatch(hit_condition or "1")):
        raise InputError("a hit count is N or >= N, to stop from the Nth hit on, or > N")
    return max(0, int(found[2]) - (found[1] != ">"))


def _printf_arguments(message: str) -> str:
    """From a log point's `i is {i}` to `"i is %V\\n", (i)`."""
    pieces = re.split(r"\{([^{}]+)\}", message)
    texts = (re.sub(r'["\\]', r"\\\g<0>", text).replace("%", "%%") for text in pieces[::2])
    return ", ".join(['"' + "%V".join(texts) + '\\n"', *(f"({each})" for each in pieces[1::2])])
