"""Memory, as bytes and as instructions. A reference is a flat address."""

import base64
import bisect
import contextlib

from wavedbg.api import Session
from wavedbg.errors import InputError
from wavedbg.text import printable
from wavedbg.ui.dap.debuggee import Debuggee
from wavedbg.ui.dap.editor import Editor
from wavedbg.ui.dap.wire import Fields, Handlers, Json

MOST_BYTES = 1 << 20
MOST_INSTRUCTIONS = 10_000

_WORD = 4
_LONGEST_INSTRUCTION = 5 * _WORD
_NO_INSTRUCTION = {"instruction": "", "presentationHint": "invalid"}


def address_in(arguments: Fields, key: str = "memoryReference") -> int:
    try:
        address = int(reference := arguments.need(key, str), 0) + arguments.get("offset", 0)
    except ValueError:
        address = -1
    if not 0 <= address < 2**64:
        raise InputError(f"'{reference[:40]}' and its offset are not an address")
    return address


class Memory:
    def __init__(self, editor: Editor, debuggee: Debuggee) -> None:
        self._editor, self._debuggee = editor, debuggee
        self.handlers: Handlers = {
            "readMemory": self._read,
            "writeMemory": self._write,
            "disassemble": self._disassemble,
        }

    def _read(self, arguments: Fields) -> Json:
        session, address = self._debuggee.session, address_in(arguments)
        wanted = min(arguments.count("count"), MOST_BYTES)
        sizes = range(1, wanted + 1)
        size = bisect.bisect(sizes, False, key=lambda size: not _can_read(session, address, size))
        data = base64.b64encode(session.read_memory(address, size) if size else b"").decode()
        return {"address": hex(address), "data": data, "unreadableBytes": wanted - size}

    def _write(self, arguments: Fields) -> Json:
        try:
            data = base64.b64decode(arguments.need("data", str), validate=True)
        except ValueError:
            raise InputError("'data' is not base64") from None
        if data:
            self._debuggee.session.write_memory(address_in(arguments), data)
            self._editor.invalidate("variables")
        return {"bytesWritten": len(data)}

    def _disassemble(self, arguments: Fields) -> Json:
        """Only from its function's start can an instruction be told from the tail of another."""
        session, address = self._debuggee.session, address_in(arguments)
        offset, count = arguments.get("instructionOffset", 0), arguments.count("instructionCount")
        if max(abs(offset), count) > MOST_INSTRUCTIONS:
            raise InputError(f"the limit is {MOST_INSTRUCTIONS:,} instructions at a time")
        reach = address + max(1, offset + count) * _LONGEST_INSTRUCTION
        code = session.function_range(address) or range(address, reach)
        listed = []
        with contextlib.suppress(InputError):
            listed = session.disassemble(code.start, min(code.stop, reach))
        end = listed[-1].address + len(listed[-1].encoding) if listed else address
        here = max(0, bisect.bisect(listed, address, key=lambda item: item.address) - 1)

        def row(index: int) -> Json:
            if not 0 <= index < len(listed):  # the editor counts on getting as many as it asked for
                edge, beyond = (code.start, index) if index < 0 else (end, index - len(listed))
                return {"address": hex((edge + _WORD * beyond) % 2**64), **_NO_INSTRUCTION}
            item = listed[index]
            shown = {"instructionBytes": item.words, "instruction": item.annotated}
            return {"address": hex(item.address), **shown, **self._origin(session, item.address)}

        return {"instructions": [row(here + offset + index) for index in range(count)]}

    def _origin(self, session: Session, address: int) -> Json:
        site = session.site_at(address)
        origin: Json = {"symbol": printable(site.function)} if site.function else {}
        if site.file and site.line:
            origin["location"] = self._editor.source_out(site.file)
            origin["line"] = self._editor.line_out(site.line)
        return origin


def _can_read(session: Session, address: int, size: int) -> bool:
    try:
        session.read_memory(address, size)
    except InputError:
        return False
    return True
