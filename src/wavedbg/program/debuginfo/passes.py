"""Where each pass through a source line begins.

An optimiser scatters a line's instructions and copies them. Stopping at every piece would stop
many times in one pass, and stopping only at the first would miss the copies. So a pass begins at
each piece that control can reach first, from the function's entry or from the top of a loop.
"""

import itertools
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from wavedbg.program.debuginfo.records import Row
from wavedbg.program.flow import Graph, closure

_MEMORY = ("global_", "flat_", "buffer_load", "buffer_store", "ds_")
_SPILLS = ("v_writelane_b32", "v_readlane_b32", "scratch_load_b32", "scratch_load_b64")
_LEAVES = ("s_branch", "s_cbranch", "s_setpc", "s_swappc", "s_call", "s_endpgm", "s_barrier")


class Piece(NamedTuple):
    """A row of the line table, as seen from one of the functions that it is inlined into."""

    row: Row
    line: int
    column: int
    depth: int  # how many of the user's own functions are inlined on the way to the row
    own: bool  # the row is on this very line, and not in a function that the line calls


def pass_starts(graph: Graph, pieces: list[Piece], line: int, optimised: bool) -> set[int]:
    """`pieces` are those of every line in one copy of a function."""
    on_line = [piece for piece in pieces if piece.line == line]
    if optimised:  # otherwise nothing has moved, and a line may begin with a call that is inlined
        depth = min(piece.depth for piece in on_line)
        on_line = [piece for piece in on_line if piece.depth == depth]
    statements = [piece for piece in on_line if piece.row.is_statement] or on_line
    candidates = _by_instruction(graph, statements).keys()

    starts = _reached_first(graph, graph.entry, graph.mnemonics, candidates)
    code = _by_instruction(graph, on_line)
    for header, body in sorted(graph.loops.items(), key=lambda loop: -len(loop[1])):
        # As in gdb, the line of a `for` stops once, and not again at each test.
        inside = any(piece.line < line and piece.row.address in body for piece in pieces)
        if inside and (repeated := _reached_first(graph, header, body, candidates)):
            starts -= _hoisted(graph, code, starts, body)
            starts |= repeated
    # Only a computed jump can reach a line that the walk did not.
    starts = starts or {statements[0].row.address}
    return starts | _unrolled(graph, code, starts) if optimised else starts


def early_lookups(graph: Graph, rows: list[Row], *, optimised: bool) -> set[Row]:
    """Rows that only work out an address for their line, ahead of an earlier line.

    Even at -O0, a block works out where a `__shared__` array lies just once, and that code has the
    line of a later use. In optimised code such rows may be real work, so only lookups count.
    """
    leading: dict[tuple[str, int], list[Row]] = defaultdict(list)
    begun: set[tuple[str, int]] = set()
    early: set[Row] = set()
    for index, row in enumerate(rows):
        if row.location is None or (line := row.location[:2]) in begun:
            continue
        work = _mnemonics(graph, row)
        if all(map(is_plain_scalar, work if optimised else _without_spills(work))):
            leading[line].append(row)
            continue
        begun.add(line)
        if not optimised or any("s_getpc_b64" in _mnemonics(graph, each) for each in leading[line]):
            earlier = (each.address for each in rows[:index] if _is_above(each, *line))
            last = max(earlier, default=0)
            early.update(each for each in leading[line] if each.address < last)
    return early


def is_plain_scalar(mnemonic: str) -> bool:
    return mnemonic.startswith("s_") and not mnemonic.startswith(_LEAVES)


def _without_spills(mnemonics: list[str]) -> Iterator[str]:
    """The VGPR that holds spilt SGPRs is itself stored with every lane on."""
    for before, name in itertools.pairwise(["", *(m for m in mnemonics if "wait" not in m)]):
        if name not in _SPILLS and not (name == "scratch_store_b32" and "or_saveexec" in before):
            yield name


def _mnemonics(graph: Graph, row: Row) -> list[str]:
    return [graph.mnemonics[at] for at in _addresses(graph, row)]


def _addresses(graph: Graph, row: Row) -> Iterator[int]:
    """A damaged row may reach far past its function."""
    end = min(row.end, next(reversed(graph.mnemonics), 0) + 4)
    return (at for at in range(row.address, end, 4) if at in graph.mnemonics)


def _is_above(row: Row, file: str, line: int) -> bool:
    return row.location is not None and row.location.file == file and row.location.line < line


def _by_instruction(graph: Graph, pieces: list[Piece]) -> dict[int, Piece]:
    return {address: piece for piece in pieces for address in _addresses(graph, piece.row)}


def _reached_first(
    graph: Graph, start: int, within: Collection[int], candidates: Collection[int]
) -> set[int]:
    def onward(address: int) -> list[int]:
        if address in candidates:
            return []
        return [successor for successor in graph.successors(address) if successor in within]

    return {address for address in closure([start], onward) if address in candidates}


def _hoisted(graph: Graph, code: dict[int, Piece], starts: set[int], body: set[int]) -> set[int]:
    """Starts outside a loop are leftovers, unless the line's work is repeated there as well."""

    def work(addresses: set[int]) -> set[tuple[int, str]]:
        done = {(code[address].column, graph.mnemonics[address]) for address in addresses}
        return {(column, name) for column, name in done if not name.startswith("s_")}

    beside = (other for other in graph.loops.values() if not body < other)
    outside = set(code).difference(*beside)
    return set() if work(outside) & work(code.keys() & body) else starts & outside


def _unrolled(graph: Graph, code: dict[int, Piece], starts: set[int]) -> set[int]:
    """In straight code, a copy of a line shows by repeating the line's first memory access."""
    copies = set()
    start, anchor, last_row = None, None, None
    for address in sorted(code):
        piece, name = code[address], graph.mnemonics[address]
        if address in starts:
            start, anchor = address, None
        if start is None or not piece.own or not name.startswith(_MEMORY):
            continue
        if anchor is None:
            anchor, last_row = (piece.column, name), piece.row
        elif (
            anchor == (piece.column, name)
            and piece.row != last_row
            and graph.loop_around(address) == graph.loop_around(start)
        ):
            last_row = piece.row
            copies.add(piece.row.address)
    return copies
