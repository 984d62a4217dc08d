"""The code of one dispatch, prepared as its waves reach it."""

import contextlib
import ctypes
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future

from wavedbg.softgpu.driver.address_space import AddressSpace
from wavedbg.softgpu.driver.windows import CodeWindow
from wavedbg.softgpu.runtime.state import WINDOW_BUCKETS, WINDOW_BYTES, Machine
from wavedbg.softgpu.tiers.fetch import LONGEST_INSTRUCTION, Rules
from wavedbg.softgpu.tiers.observed import Subscription
from wavedbg.softgpu.vocabulary.meaning import Flow, UnsupportedError

_LOOKAHEAD = 32  # instructions decoded for each return to Python

# Handlers run this many instructions in a window before it is compiled. That is sooner than pays
# within one run, because the region is kept for the next.
HOT = 500_000
# A long kernel's first run would then take minutes. So past this many regions, and one more for
# each that earlier runs left, each doubles the heat that the next needs, up to what does pay.
EAGER_REGIONS = 6
_PAYS = 2**23


class Code:
    """Any worker may call this while the others run, so nothing that they can see is freed."""

    def __init__(
        self,
        machine: Machine,
        memory: AddressSpace,
        rules: Rules,
        subscription: Subscription | None = None,
    ) -> None:
        self._machine = machine
        self._memory = memory
        self.rules = rules
        self._subscription = subscription
        self._lock = threading.Lock()
        self._windows: dict[int, CodeWindow] = {}
        self._dropped: list[CodeWindow] = []
        self._breakpoints: Mapping[int, int] = {}
        self._stops: Mapping[int, int] = {}
        self._compiling: Future[None] | None = None
        self._eager = EAGER_REGIONS  # how many are left

    def prepare(self, pc: int, mode: int) -> None:
        """Let a wave get on from an address, or raise UnsupportedError to say why it cannot."""
        if pc % 4 or not self._memory.code_at(pc, 1):
            raise UnsupportedError("the program counter has left the code")
        with self._lock:
            is_new = pc - pc % WINDOW_BYTES not in self._windows
            window = self._enter(pc, mode)
            if is_new:
                return  # a cached region may make decoding unnecessary
            address = self._decode(window, pc, mode)
            with contextlib.suppress(UnsupportedError):  # until a wave gets there
                for _ in range(_LOOKAHEAD):
                    if address is None or address not in window or window.is_decoded(address):
                        break
                    address = self._decode(window, address, mode)

    def promote(self, pc: int, mode: int) -> Future[None] | None:
        """Start to compile a hot window, unless one is being compiled already."""
        with self._lock:
            window = self._enter(pc, mode)
            if self._compiling is not None and not self._compiling.done():
                window.table.heat = self._machine.hot * 15 // 16  # so that it soon asks again
                return None
            window.table.heat = 0
            self._compiling = _in_background(lambda: self._compile(window, mode))
            return self._compiling

    def set_breakpoints(self, conditions: Mapping[int, int]) -> None:
        """For each address, that of a compiled condition."""
        self._breakpoints = conditions
        for window in self._windows.values():
            window.set_breakpoints(conditions)

    def set_stops(self, conditions: Mapping[int, int]) -> None:
        if conditions != self._stops:
            self._stops = conditions
            for window in self._windows.values():
                window.set_stops(conditions)

    def drop_if_changed(self) -> None:
        with self._lock:
            changed = [w for start, w in self._windows.items() if w.code != self._read(start)]
            if changed:
                self._dropped += (self._windows.pop(window.start) for window in changed)
                self._machine.buckets[:] = [0] * WINDOW_BUCKETS
                for window in self._windows.values():
                    self._link(window)

    def close(self) -> None:
        for window in self._windows.values():
            window.remember_heat()

    def _compile(self, window: CodeWindow, mode: int) -> None:
        if window.compile_region(mode):
            self._eager -= 1
            if self._eager <= 0 and self._machine.hot < _PAYS:
                self._machine.hot = min(2 * self._machine.hot, _PAYS)

    def _decode(self, window: CodeWindow, address: int, mode: int) -> int | None:
        """Decode one instruction, and give the address of the next if that is sure to run."""
        fetched = window.decode(address)
        for successor, starts_block in fetched.successors(address):
            if self._memory.code_at(successor, 1):
                home = self._window(successor, mode)
                home.lead_to(successor, starts_block=starts_block or home is not window)
        return address + fetched.instruction.size if fetched.lowered.flow is Flow.NEXT else None

    def _enter(self, pc: int, mode: int) -> CodeWindow:
        window = self._window(pc, mode)
        window.enter_at(pc)
        return window

    def _window(self, address: int, mode: int) -> CodeWindow:
        start = address - address % WINDOW_BYTES
        if start not in self._windows:
            window = CodeWindow(start, self._read(start), self.rules, self._subscription)
            self._windows[start] = window
            if self._breakpoints or self._stops:
                window.set_breakpoints(self._breakpoints)
                window.set_stops(self._stops)
            self._eager += window.recall_region(mode)
            self._link(window)
        return self._windows[start]

    def _link(self, window: CodeWindow) -> None:
        bucket = window.start // WINDOW_BYTES % WINDOW_BUCKETS
        window.table.next = self._machine.buckets[bucket]
        self._machine.buckets[bucket] = ctypes.addressof(window.table)

    def _read(self, start: int) -> bytes:
        return self._memory.code_at(start, WINDOW_BYTES + LONGEST_INSTRUCTION)


def _in_background(work: Callable[[], None]) -> Future[None]:
    """On a thread that, unlike an executor's, the end of the program does not wait for."""
    future: Future[None] = Future()

    def run() -> None:
        try:
            work()
        except BaseException as error:
            future.set_exception(error)
        else:
            future.set_result(None)

    threading.Thread(target=run, name="wavedbg-compiler", daemon=True).start()
    return future
