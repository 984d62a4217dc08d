"""Run one memory instruction on a wave whose registers and memories are all noise.

A test copies the starting state, lets a model change the copy, and demands exactly that outcome.
"""

import copy
import dataclasses
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tests.support.llvm import assemble_each
from tests.support.rig import MEMORY, SCRATCH_SIZE, Rig
from wavedbg import isa, target
from wavedbg.isa import Scalar
from wavedbg.program.dispatch import PRIVATE_APERTURE, SHARED_APERTURE
from wavedbg.target.events import Space

GLOBAL_SIZE = 8192
LDS_SIZE = 65536
STARTS = {Space.GLOBAL: MEMORY, Space.LDS: SHARED_APERTURE, Space.SCRATCH: PRIVATE_APERTURE}
SIZES = {Space.GLOBAL: GLOBAL_SIZE, Space.LDS: LDS_SIZE, Space.SCRATCH: SCRATCH_SIZE}

RAW = 0x30016FAC  # the last word of RADV's descriptors for storage buffers
SOME_LANES = 0xDF7B_FFFF_7FFF_EDB6


@dataclasses.dataclass
class State:
    registers: target.Registers
    memory: np.ndarray
    lds: np.ndarray
    scratch: np.ndarray  # by lane

    @property
    def lanes(self):
        return range(len(self.scratch))

    @property
    def active(self):
        return [lane for lane in self.lanes if self.registers.exec >> lane & 1]

    def copy(self):
        return copy.deepcopy(self)

    def read(self, address, size, lane=0):
        return int.from_bytes(self._bytes(address, size, lane).tobytes(), "little")

    def write(self, address, size, value, lane=0):
        self._bytes(address, size, lane)[:] = list((value % 256**size).to_bytes(size, "little"))

    def vgprs(self, first, count, lane):
        return int.from_bytes(self.registers.vgprs[first : first + count, lane].tobytes(), "little")

    def set_vgprs(self, first, count, lane, value):
        self.registers.vgprs[first : first + count, lane] = _dwords(value, count)

    def set_each(self, first, count, values):
        for lane, value in zip(self.lanes, values, strict=True):
            self.set_vgprs(first, count, lane, int(value))

    def set_sgprs(self, first, count, value):
        self.registers.scalars[first : first + count] = _dwords(value, count)

    def set_exec(self, mask):
        self.set_sgprs(Scalar.EXEC_LO, len(self.lanes) // 32, mask)

    def _bytes(self, address, size, lane):
        memories = self.memory, self.lds, self.scratch[lane]
        for start, memory in zip(STARTS.values(), memories, strict=True):
            if start <= address <= start + len(memory) - size:
                return memory[address - start : address - start + size]
        raise AssertionError(f"the test itself strays to {address:#x}")


def _dwords(value, count):
    return [value >> 32 * dword & 0xFFFF_FFFF for dword in range(count)]


class Bench:
    def __init__(self, text, code, arch, wave_size, tier):
        self.text = text
        self._rig = Rig(code, arch, wave_size, tier, GLOBAL_SIZE)
        self._wave_size = wave_size
        self.random = np.random.default_rng(list(code))
        self.used_handlers = None

    def state(self, exec=-1):
        def noise(*shape):
            return self.random.integers(0, 256, shape, np.uint8)

        vgprs = noise(48, 4 * self._wave_size).view(np.uint32)
        registers = self._rig.registers(enumerate(vgprs[:, 1].tolist()), enumerate(vgprs))
        scratch = noise(self._wave_size, SCRATCH_SIZE)
        state = State(registers, noise(GLOBAL_SIZE), noise(LDS_SIZE), scratch)
        state.set_exec(exec)
        return state

    def check(self, before, expected, note=""):
        fault = self._run(before, expected, note)
        assert fault is None, f"{self.text} {note}"

    def fault(self, before):
        """Why the instruction stops, which it must do before it changes anything."""
        fault = self._run(before, before, "at a fault")
        assert isinstance(fault, target.MemoryFault | target.IllegalInstruction), self.text
        return fault

    def _run(self, before, expected, note):
        rig, execution = self._rig, self._rig.execution
        rig.memory[:] = before.memory
        execution.write(Space.LDS, 0, before.lds.tobytes())
        for lane, scratch in enumerate(before.scratch):
            execution.write(Space.SCRATCH, 0, scratch.tobytes(), lane=lane)
        registers, fault, self.used_handlers = rig.run(before.registers)

        scratch = (execution.read(Space.SCRATCH, 0, SCRATCH_SIZE, lane=n) for n in before.lanes)
        lds = execution.read(Space.LDS, 0, LDS_SIZE)
        for name, got, want in (
            ("SGPRs", registers.scalars, expected.registers.scalars),
            ("VGPRs", registers.vgprs, expected.registers.vgprs),
            ("global memory", rig.memory, expected.memory),
            ("LDS", np.frombuffer(lds, np.uint8), expected.lds),
            ("scratch", np.array([list(each) for each in scratch]), expected.scratch),
        ):
            wrong = [
                f"{[*map(int, at)]}: {got[*at]:#x} != {want[*at]:#x}"
                for at in np.argwhere(got != want)[:4]
            ]
            assert not wrong, f"{self.text} {note}: {name} {wrong} ({fault})"
        return fault

    def close(self):
        self._rig.close()


def benches(texts, arch, wave_size, tier="handlers"):
    """A bench for each instruction that exists on the target."""
    texts = [text for text in texts if text.split()[0] in isa.opcodes(arch)]
    assert texts
    for text, code in zip(texts, assemble_each(texts, arch, wave_size), strict=True):
        bench = Bench(text, code, arch, wave_size, tier)
        yield bench
        bench.close()


def registers(first, count):
    return f"v{first}" if count == 1 else f"v[{first}:{first + count - 1}]"


def descriptor(base, records, flags=RAW, stride=0, swizzle=0):
    return base | stride << 48 | swizzle << 62 | records << 64 | flags << 96


class Addressing(NamedTuple):
    """A way to give an address. Data is in v4 and upward, and results go to v8 and upward."""

    prefix: str
    spaces: tuple[Space, ...]
    operand: str
    ending: str  # what follows the data
    aim: Callable  # sets a state's registers, given the flat address for each lane

    def text(self, name, dst=None, data=None, modifier=""):
        if self.prefix == "buffer":
            operands = [data or dst, self.operand]
        else:
            operands = [operand for operand in (dst, self.operand, data) if operand]
        return f"{self.prefix}_{name} {', '.join(operands)}{self.ending} {modifier}".strip()


def _by_vgprs(count, origin):
    return lambda state, addresses: state.set_each(0, count, [a - origin for a in addresses])


def _by_both(count, base, origin):
    def aim(state, addresses):
        state.set_sgprs(0, count, base)
        _by_vgprs(1, origin)(state, addresses)

    return aim


# The offset of this base is over 2**31, and crosses a multiple of 2**32.
_FAR = MEMORY - 0x9000_0000
# This has the buffer's descriptor, and a scalar offset of 16.
_BUFFER = descriptor(MEMORY - 24, 2**20) | 16 << 128

GLOBAL = Addressing("global", (Space.GLOBAL,), "v[0:1]", ", off offset:-8", _by_vgprs(2, -8))
GLOBAL_BASED = Addressing(
    "global", (Space.GLOBAL,), "v0", ", s[0:1] offset:-8", _by_both(2, _FAR, _FAR - 8)
)
FLAT = Addressing("flat", tuple(Space), "v[0:1]", " offset:8", _by_vgprs(2, 8))
SCRATCH = Addressing("scratch", (Space.SCRATCH,), "v0", ", off offset:-8", _by_vgprs(1, -8))
SCRATCH_BASED = Addressing(
    "scratch", (Space.SCRATCH,), "v0", ", s0 offset:-24", _by_both(1, 16, -8)
)
LDS = Addressing("ds", (Space.LDS,), "v0", " offset:264", _by_vgprs(1, 264))
BUFFER = Addressing(
    "buffer", (Space.GLOBAL,), "v0", ", s[0:3], s4 offen offset:8", _by_both(5, _BUFFER, MEMORY)
)


def scattered(bench, lanes, spaces, size, alignment=1):
    """Places that do not overlap, in any of some spaces."""
    slots = bench.random.permutation(GLOBAL_SIZE // 64 - 1)
    addresses = []
    for lane in lanes:
        space = spaces[bench.random.integers(len(spaces))]
        offset = int(slots[lane] * 64 + bench.random.integers(64 - size + 1)) % SIZES[space]
        addresses.append(STARTS[space] + offset // alignment * alignment)
    return addresses
