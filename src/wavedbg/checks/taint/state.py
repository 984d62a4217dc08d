"""What is known of each bit of a wave's registers, and where an undefined one came from."""

from ctypes import Structure, c_uint8, c_uint16, c_uint32, c_uint64
from enum import IntEnum, auto
from typing import NamedTuple, Self

from wavedbg.checks.log import SITE_BITS, Log, site_of, words
from wavedbg.jit import U32, U64, Bool, Integer, N, View, lanes_of, when
from wavedbg.jit.memory import clear, load, store
from wavedbg.target.observers import FIRST_VGPR, REGISTERS, Observed

ALL = 2**64 - 1
MOST_READS, MOST_WRITES = 48, 18
NO_REGISTER = 2**16 - 1
RELATIVE = 1 << 15  # in a list of registers: add M0

_DETAIL_BITS = 40


class Source(IntEnum):
    REGISTER = auto()
    LDS = auto()
    SCRATCH = auto()
    BUFFER = auto()
    INACTIVE_LANE = auto()
    MISSING_LANE = auto()


class Use(IntEnum):
    OUTPUT = auto()
    ADDRESS = auto()
    BRANCH = auto()


class Origin(NamedTuple):
    source: Source
    site: int
    detail: int  # the register, the address, or the reading lane and the one that it asked for

    @classmethod
    def unpack(cls, word: int) -> Self:
        rest, detail = divmod(word, 2**_DETAIL_BITS)
        source, site = divmod(rest, 2**SITE_BITS)
        return cls(Source(source), site, detail)


def origin(wave: Observed, source: Integer | int, detail: Integer) -> U64:
    return (U64(source) << SITE_BITS | site_of(wave.pc)) << _DETAIL_BITS | U64(detail)


def origin_site(word: U64) -> U64:
    return word.field(_DETAIL_BITS, SITE_BITS)


class Crossing(IntEnum):
    """How an instruction picks the lanes that it reads."""

    NONE = 0
    ADDRESS = auto()  # each by its `selector` register, in bytes
    SCALAR = auto()  # one for all, by the `selector` register or by `offset`
    PATTERN = auto()  # by `sources`
    ROW = auto()  # by `sources`, with the lane of the row in its `selector` register
    ROW_TABLE = auto()  # likewise, in a nibble of one of two `tables`


class Facts(Structure):
    _fields_ = (
        *words("read_lanes", "written_lanes"),  # 0 for those of EXEC
        ("constant", c_uint32),  # an operand, which an undefined one might happen to equal
        ("offset", c_uint32),
        ("tables", c_uint32 * 2),
        ("table_registers", c_uint16 * 2),  # NO_REGISTER where the table is a constant
        ("read_count", c_uint8),
        ("write_count", c_uint8),
        ("use", c_uint8),  # of what it reads; 0 if it only computes
        ("merges", c_uint8),  # it writes part of a register
        ("crossing", c_uint8),
        ("spares_inactive", c_uint8),
        ("keeps_to_half", c_uint8),  # of a wave of 64
        ("means_to", c_uint8),  # the program allows for that
        ("size", c_uint8),  # of each access whose data we follow; 0 for none
        ("overwrites", c_uint8),  # it is an atomic whose result does not depend on the old value
        ("shift", c_uint8),  # of the data within its register
        ("selector", c_uint16),
        ("data", c_uint16 * 2),  # the first register that each access stores
        ("reads", c_uint16 * MOST_READS),
        ("writes", c_uint16 * MOST_WRITES),
        ("sources", c_uint8 * 64),
    )


class Own(Structure):
    _fields_ = (
        ("described", c_uint64 * REGISTERS),  # the lanes for which the two below hold
        *words("bits", "origins", "scratch", "describes_any"),
    )


class Group(Structure):
    _fields_ = words("lds", "defined")  # the second is a number of bytes from the start


class Area(Structure):
    _fields_ = words("shadow", "position")  # no shadow if it is all defined


class Launch(Structure):
    _fields_ = (
        ("log", Log),
        ("initial", c_uint64 * REGISTERS),  # cells
        *words("areas", "waves_per_group", "bits", "origins", "reach"),
        *words("lds", "lds_size", "scratch", "scratch_size", "scratch_used"),
    )


class Registers:
    """A cell has the lanes of its register that are wholly defined. A scalar has all or none.

    Any other lane is either described bit by bit, or has never been written.
    """

    def __init__(self, wave: Observed) -> None:
        self._wave = wave

    def start(self, place: U64) -> None:
        """For a new wave, in one of the places of those that are resident."""
        wave, own, launch = self._wave, self._wave.own, self._wave.launch
        own.bits = launch.bits + place * (REGISTERS * wave.size * 4)
        own.origins = launch.origins + place * (REGISTERS * wave.size * 8)
        wave.fill_cells(launch.initial.address, launch.reach + 1)
        with when(own.describes_any != 0, likely=False):
            clear(own.described.address, 8 * REGISTERS)
            own.describes_any = False

    def undefined_lanes(self, register: U32) -> U64:
        return ~self._wave.cells[register]

    def bits(self, register: U32) -> U32:
        """Set where undefined."""
        stored = load(U32, self._row("bits", register, 4), self._wave.size)
        bits = stored.where(self._described(register), U32.highest())
        return bits.where(self._lanes(self.undefined_lanes(register)), 0)

    def origins(self, register: U32) -> U64:
        stored = load(U64, self._row("origins", register, 8), self._wave.size)
        return stored.where(
            self._described(register), origin(self._wave, Source.REGISTER, register)
        )

    def describe(self, register: U32, lanes: U64, bits: U32, origins: U64) -> None:
        wave, size = self._wave, self._wave.size
        undefined = (bits != 0).mask(size)
        is_scalar = register < FIRST_VGPR
        lanes = U64(ALL).where(is_scalar, lanes)
        undefined = U64(ALL).where(is_scalar & (undefined != 0), undefined)
        wave.cells[register] = wave.cells[register] & ~lanes | lanes & ~undefined
        wave.own.described[register] |= lanes
        wave.own.describes_any = True
        self._put("bits", register, bits, lanes)
        self._put("origins", register, origins, lanes)

    def define_unwritten(self, register: U32, lanes: U64) -> None:
        """Half of a fresh register is never used, and following it would be slow."""
        self._wave.cells[register] |= lanes & ~self._wave.own.described[register]

    def define_half(self, register: U32, lanes: U64, shift: U32) -> None:
        bits = self.bits(register) & ~(U32(0xFFFF) << shift)
        self.describe(register, lanes, bits, self.origins(register))

    def _put(self, name: str, register: U32, value: N, lanes: U64) -> None:
        row = self._row(name, register, value.width // 8)
        store(row, value.where(self._lanes(lanes), load(type(value), row, self._wave.size)))

    def _described(self, register: U32) -> Bool:
        return self._lanes(self._wave.own.described[register])

    def _lanes(self, mask: U64) -> Bool:
        return lanes_of(mask, self._wave.size)

    def _row(self, name: str, register: U32, size: int) -> U64:
        own: View = self._wave.own
        row: U64 = getattr(own, name) + U64(register) * (size * self._wave.size)
        return row
