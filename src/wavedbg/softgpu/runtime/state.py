"""The structures that Python and native code share. All of a dispatch's state is in them."""

from ctypes import Structure, c_uint8, c_uint16, c_uint32, c_uint64
from enum import IntEnum, IntFlag, auto

c_address = c_uint64

MAX_LANES = 64

# The scalar file goes on past the 128 operand codes, so that these are registers like any other.
OPERAND_CODES = 128
SCC = 128
ZERO = range(129, 145)  # what constants and `null` read
MODE = 145
SINK = 146  # and upward: what `null` writes
ATTENTION = 164  # not zero if Python must see the wave before its turn; `traps` has the rest
SCALAR_COUNT = 176

VGPR_OFFSET = 832  # from a wave's header, on a cache line

WINDOW_BYTES = 2048  # code is looked up, counted and compiled in aligned windows of this size
WINDOW_WORDS = WINDOW_BYTES // 4
WINDOW_BUCKETS = 256
SITES = 256
MOST_TOUCHES = 4096
MOST_OBSERVERS = 8

NOBODY = NO_LIMIT = 2**64 - 1
NEVER = 2**62
BY_OBSERVER = 2  # a value of `interrupted`
ALWAYS = 1  # in place of the address of a condition


class Status(IntEnum):
    """Why native code returned to its caller."""

    OK = 0
    REDO = auto()  # a region met something unusual and left it for the handlers
    # The scheduler deals with these.
    YIELDED = auto()
    BLOCKED = auto()
    ENDED = auto()
    # Python deals with these and carries on.
    UNDECODED = auto()
    HOT = auto()
    STALE_CODE = auto()
    # These end a run.
    IDLE = auto()
    INTERRUPTED = auto()
    DEADLINE = auto()
    RELEASED = auto()
    ARRIVED = auto()  # the followed wave is at one of its stops
    FOLLOWED_ENDED = auto()
    BREAKPOINT = auto()
    WATCH = auto()
    MEMORY_FAULT = auto()
    REFUSED = auto()
    TRAP = auto()
    HALT = auto()
    END = auto()  # on a card, the wave must trap before it ends
    ATTENTION = auto()
    DEADLOCK = auto()


class Spaces(IntFlag):
    GLOBAL = auto()
    LDS = auto()
    SCRATCH = auto()
    FLAT = GLOBAL | LDS | SCRATCH


class WaveHeader(Structure):
    """A wave but for its VGPRs and its scratch, which follow it in memory."""

    _fields_ = (
        ("scalars", c_uint32 * SCALAR_COUNT),
        ("pc", c_uint64),
        ("retired", c_uint64),
        ("slice_end", c_uint64),  # the value of `retired` at which another wave gets a turn
        ("reported", c_uint64),  # `retired` plus the machine's epoch, at the last breakpoint
        ("id", c_uint64),
        ("born", c_uint64),  # the clock at its first instruction
        ("last_tick", c_uint64),  # and at its latest
        ("group", c_address),
        ("scratch", c_address),  # dwords of all lanes interleaved, as on the hardware
        ("scratch_used", c_uint32),
        ("index", c_uint32),
        ("ended", c_uint32),
        ("at_barrier", c_uint32),
        ("barrier_done", c_uint32),
    )


class Group(Structure):
    """A resident workgroup. Its LDS and its waves follow it in memory."""

    _fields_ = (
        ("id", c_uint64),
        ("next", c_address),  # in the queue
        ("lds", c_address),
        ("waves", c_address),
        ("live", c_uint32),
        ("arrived", c_uint32),  # waves that have signalled the barrier
        ("cursor", c_uint32),  # whose turn it is
        ("rotation", c_uint32),  # which wave has the first turn of this round
        ("yielded", c_uint32),
        ("changed", c_uint32),  # since the last checkpoint
    )


class Span(Structure):
    """Memory at a flat address. For LDS and scratch, `host` is relative to the wave's own."""

    _fields_ = (
        ("start", c_uint64),
        ("readable", c_uint64),  # in bytes
        ("writable_from", c_uint64),  # offsets; checkpoints narrow them to learn what is written
        ("writable_to", c_uint64),
        ("host", c_address),
        ("space", c_uint32),
    )


class Site(Structure):
    """The addresses at which one memory instruction may repeat its last request unchecked."""

    _fields_ = (
        ("start", c_uint64),
        ("host", c_address),
        ("room", c_uint32),  # how many addresses from `start`
        ("request", c_uint32),
        ("space", c_uint32),
    )


class Slot(Structure):
    """One operand, as numbers that a handler can use without branching."""

    _fields_ = (
        ("constant", c_uint64),  # ORed with the scalar register
        ("keep", c_uint32),  # a mask for `abs`
        ("flip", c_uint32),  # a mask for `neg`
        ("scalar", c_uint16),
        ("vector", c_uint16),
        ("is_vector", c_uint8),
        ("shift", c_uint8),  # to the half that a 16-bit operand uses
        ("high_shift", c_uint8),  # the same for the upper element of a pair
    )


class Parameters(Structure):
    _fields_ = (("slots", Slot * 6), ("fields", c_uint32 * 4))


class Profile(Structure):
    """How many of an instruction's first accesses fitted each of `patterns.PATTERNS`."""

    _fields_ = (("samples", c_uint8), ("fits", c_uint8 * 4))


class Record(Structure):
    """A decoded instruction. Only dual issue uses the second set of parameters."""

    _fields_ = (
        ("handler", c_address),
        ("size", c_uint64),
        ("parameters", Parameters * 2),
        ("profile", Profile),
    )


class Region(Structure):
    _fields_ = (("code", c_address), ("mode", c_uint32), ("entries", c_uint8 * WINDOW_WORDS))


class Window(Structure):
    _fields_ = (
        ("start", c_uint64),
        ("next", c_address),  # in its bucket
        ("region", c_address),
        ("breakpoints", c_address * WINDOW_WORDS),  # their conditions
        ("stops", c_address * WINDOW_WORDS),  # the same, for the followed wave alone
        ("records", c_address * WINDOW_WORDS),
        ("heat", c_uint64),  # instructions that handlers have run here, by sampling
        ("redone", c_uint64),  # how often its region has left work to them
    )


class Watcher(Structure):
    _fields_ = (
        ("start", c_uint64),  # flat addresses
        ("end", c_uint64),
        ("first_wave", c_uint64),
        ("wave_count", c_uint64),
        ("lanes", c_uint64),
        ("uses", c_uint64),  # a bit for each
        ("condition", c_address),
        ("foresight", c_address),  # the same if it depends on ids alone, or else ALWAYS
        ("applies", c_uint64),  # to the wave that is running
        ("hit_lanes", c_uint64),
    )


class Touch(Structure):
    """One lane's access to watched memory."""

    _fields_ = (
        ("address", c_uint64),
        ("lane", c_uint32),
        ("request", c_uint32),
        ("old", c_uint8 * 16),
    )


class Machine(Structure):
    _fields_ = (
        ("group_count", c_uint64),
        ("groups", c_uint64 * 3),
        ("id_registers", c_uint32 * 3),  # where each coordinate of the workgroup's id goes
        ("id_shifts", c_uint32 * 3),
        ("waves_per_group", c_uint32),
        ("wave_size", c_uint32),
        ("vgpr_count", c_uint32),
        ("template", c_address),  # the waves of a workgroup before it starts
        ("arena", c_address),  # room for `capacity` resident workgroups
        ("capacity", c_uint64),
        ("extra", c_uint64),  # workgroups that a worker claims beyond the one that it starts
        ("held_back", c_uint64),  # places that only those may take, so that none is left out
        ("group_stride", c_uint64),
        ("wave_stride", c_uint64),
        ("lds_offset", c_uint64),
        ("waves_offset", c_uint64),
        ("scratch_offset", c_uint64),
        ("spans", c_address),  # sorted by start
        ("span_count", c_uint64),
        ("hot", c_uint64),  # the heat at which a window is worth compiling
        ("group_limit", c_uint64),  # workgroups from this id upward must stop
        ("interrupted", c_uint32),  # by the user
        ("awaited", c_address),  # a wave whose release from a barrier ends the run
        ("seed", c_uint64),
        ("epoch", c_uint64),  # changes when time goes back, so that breakpoints report afresh
        ("heeds_breakpoints", c_uint32),
        ("scanning", c_uint32),  # note each hit in the worker, and do not stop
        ("followed", c_uint64),  # the id of a wave that keeps to the handlers and has stops
        ("followed_at", c_uint64),  # its `retired` when it was last found not to be at one
        ("stops_anywhere", c_uint32),
        ("watchers", c_address),
        ("watcher_count", c_uint64),
        ("greeter", c_address),  # called at each turn of a wave, if there are observers
        ("notes", c_address),  # theirs, for each resident workgroup
        ("trap_handler", c_uint64),  # on a card, TBA and TMA as addresses
        ("trap_memory", c_uint64),
        ("buckets", c_address * WINDOW_BUCKETS),
        # Every core writes to the rest, so it lies far from what they all read.
        ("started", c_uint64),
        ("slots_taken", c_uint64),
        ("lock", c_uint32),
        ("first", c_address),  # a queue of workgroups that wait for another turn
        ("last", c_address),
    )


class Worker(Structure):
    """What one host thread owns."""

    _fields_ = (
        ("data", c_uint32 * (4 * MAX_LANES)),  # to or from memory, by dword and then by lane
        ("offsets", c_uint32 * MAX_LANES),
        ("addresses", c_uint64 * MAX_LANES),
        ("pointers", c_address * MAX_LANES),
        ("scratch_lanes", c_uint64),
        ("machine", c_address),
        ("group", c_address),
        ("wave", c_address),
        ("finished", c_uint64),
        ("last_started", c_uint64),  # a workgroup
        ("claimed", c_uint64),  # how many after that one are this worker's to start
        ("clock", c_uint64),  # ticks for each instruction, and each arrival at a barrier
        ("deadline", c_uint64),
        ("pause", c_uint64),  # the first turn to end from then on brings the deadline forward
        ("hit", c_uint32),  # the Status of the latest one while scanning
        ("hit_clock", c_uint64),
        ("hit_wave", c_uint64),
        ("hit_count", c_uint64),
        ("first_hit_clock", c_uint64),
        ("until_sample", c_uint32),
        ("polled", c_uint32),  # on a card, the ticks in which trap handlers only waited
        ("stirred", c_uint32),  # and whether a wave did more, such as leave one
        ("request", c_uint32),  # that faulted
        ("detail", c_uint64),  # the lanes of a fault, the text of a refusal or the id of a trap
        ("sites", Site * SITES),
        ("spans", c_address * SITES),  # the latest that each site announced to observers
        ("clock_offset", c_uint64),  # the clock, less what the running wave has retired
        ("slot", c_uint64),
        ("wave_notes", c_address),
        ("group_notes", c_address),
        ("launch_notes", c_address * MOST_OBSERVERS),
        ("touched", c_uint32),  # the fault is no fault, but watched memory
        ("passing", c_uint32),  # let the instruction through this time
        ("touch_pc", c_uint64),
        ("touch_count", c_uint32),
        ("touches", Touch * MOST_TOUCHES),
    )
