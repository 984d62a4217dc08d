"""Native routines that move a wave's data between its worker's `data` and guest memory.

They are called rather than traced into each instruction, which keeps regions small and lets these
be thorough about patterns. Each checks every lane before it touches any, and says if all was well.
"""

from collections.abc import Callable

from wavedbg.jit import (
    U8,
    U32,
    U64,
    UNSIGNED,
    Bool,
    Integer,
    Variable,
    View,
    counting,
    each_bit,
    first_of,
    forever,
    give,
    give_if,
    lanes_of,
    replaced,
    routine,
    when,
)
from wavedbg.jit.memory import clear, compare_exchange, copy, gather, load, store
from wavedbg.softgpu.runtime.addressing import (
    Request,
    Use,
    aim,
    byte_pointer,
    check_watches,
    covers,
    extension,
    find_span,
    linear_base,
    locate,
    note_scratch_write,
)
from wavedbg.softgpu.runtime.state import MAX_LANES, Site, Spaces, Span, WaveHeader, Worker

# Patterns are sought in this many lanes at a time, since a wave often spans rows of a 2D group.
_CHUNK = 16

DONE = Bool(True)


def data_address(worker: View, dword: U32 | int, lane: U32 | int = 0) -> U64:
    address: U64 = worker.data.element(U32(dword) * MAX_LANES + lane).address
    return address


@routine
def move(
    worker_address: U64,
    header_address: U64,
    site_address: U64,
    request: U32,
    lanes: U64,
    base: U64,
    low: U32,
    high: U32,
    *,
    size: int,
    use: Use,
) -> Bool:
    """Load or store `size` bytes in each of `lanes`, at `base` plus the lane's 64-bit offset."""
    worker, header = View(Worker, worker_address), View(WaveHeader, header_address)
    site, wave_size = View(Site, site_address), low.lanes
    give_if(lanes == 0, DONE)
    active = lanes_of(lanes, wave_size)

    start_low, start_high = (site.start - base).halves
    offsets = low - start_low
    inside = (high - start_high == U32(low < start_low)) & (offsets < site.room)
    with when((site.request == request) & (lanes & ~inside.mask(wave_size) == 0), likely=True):
        with when(site.space != Spaces.SCRATCH):
            move_linear = _load_linear if use is Use.READ else _store_linear
            move_linear(worker, linear_base(site, header), offsets, lanes, size)
            give(DONE)
        first = _first(offsets, lanes)
        byte = U32(site.host) + first
        uniform = lanes & (offsets != first).mask(wave_size) == 0
        with when(uniform & (byte & (min(size, 4) - 1) == 0)):
            _move_scratch_rows(worker, header, byte, active, size, use)
            give(DONE)

    store(worker.addresses.address, U64.join(low, high) + base)
    give_if(~locate(worker_address, header_address, site_address, request, lanes), Bool(False))
    _move_lanes(worker_address, lanes, size=size, use=use, wave_size=wave_size)
    return DONE


def _first(offsets: U32, lanes: U64) -> U32:
    """That of the first active lane."""
    return replaced(offsets.lane(0), ~lanes.bit(0), lambda: offsets.lane(lanes.trailing_zeros()))


def _load_linear(worker: View, host: U64, offsets: U32, lanes: U64, size: int) -> None:
    # Inactive lanes borrow an active one's address, so that no load needs a mask.
    active, partial = lanes_of(lanes, offsets.lanes), lanes != 2**offsets.lanes - 1
    safe = replaced(offsets, partial, lambda: offsets.where(active, _first(offsets, lanes)))
    for lane in range(0, offsets.lanes, _CHUNK):
        _load_chunk(worker, host, safe.shuffle(range(lane, lane + _CHUNK)), lane, size)


def _load_chunk(worker: View, host: U64, offsets: U32, lane: int, size: int) -> None:
    first = offsets.lane(0)
    unit, dwords = UNSIGNED[8 * min(size, 4)], -(-size // 4)

    def deliver(values: list[Integer]) -> None:
        for dword, value in enumerate(values):
            store(data_address(worker, dword, lane), U32(value).spread(_CHUNK))

    with first_of() as case:
        with case((offsets == first).all()):
            deliver(_units(lambda kind, at: load(kind, host + U64(first) + at), size))
        with case((offsets == first + U32.each(range(0, _CHUNK * size, size))).all()):
            run = load(unit, host + U64(first), _CHUNK * dwords)
            deliver([run.shuffle(range(k, _CHUNK * dwords, dwords)) for k in range(dwords)])
        deliver(_units(lambda kind, at: gather(kind, host + at, offsets), size))


def _store_linear(worker: View, host: U64, offsets: U32, lanes: U64, size: int) -> None:
    store(worker.offsets.address, offsets)
    with counting(offsets.lanes // _CHUNK) as chunk:
        _store_chunk(worker, host, chunk * _CHUNK, lanes, size)


def _store_chunk(worker: View, host: U64, lane: U32, lanes: U64, size: int) -> None:
    offsets = load(U32, worker.offsets.element(lane).address, _CHUNK)
    first = worker.offsets[lane]
    mine = lanes.field(lane, _CHUNK)
    contiguous = (offsets == first + U32.each(range(0, _CHUNK * size, size))).all()
    with first_of() as case:
        with case(contiguous & (mine == 2**_CHUNK - 1)):
            dwords = [
                load(U32, data_address(worker, k, lane), _CHUNK) for k in range(-(-size // 4))
            ]
            store(host + U64(first), UNSIGNED[8 * min(size, 4)](_interleaved(dwords)))
        with each_bit(mine << lane) as each:
            _move_lane(worker, each, host + U64(worker.offsets[each]), size, Use.WRITE)


def _move_scratch_rows(
    worker: View, header: View, byte: U32, active: Bool, size: int, use: Use
) -> None:
    """At one aligned address in every lane, each dword of scratch is a whole vector."""
    wave_size = active.lanes
    shift, mask = (byte & 3) * 8, U32(2 ** (8 * min(size, 4)) - 1)
    for dword in range(-(-size // 4)):
        address = header.scratch + U64((byte >> 2) + dword) * (4 * wave_size)
        row, data = load(U32, address, wave_size), data_address(worker, dword)
        if use is Use.READ:
            store(data, row if size >= 4 else row >> shift & mask)
        else:
            value = load(U32, data, wave_size)
            merged = value if size >= 4 else row & ~(mask << shift) | (value & mask) << shift
            store(address, merged.where(active, row))
    if use is Use.WRITE:
        note_scratch_write(header, byte + size)


@routine
def _move_lanes(worker_address: U64, lanes: U64, *, size: int, use: Use, wave_size: int) -> None:
    worker = View(Worker, worker_address)
    with each_bit(lanes) as lane, first_of() as case:
        pointer = worker.pointers[lane]
        with case(~worker.scratch_lanes.bit(lane)):
            _move_lane(worker, lane, pointer, size, use)
        with case(pointer & (min(size, 4) - 1) == 0):
            _move_lane(worker, lane, pointer, size, use, pitch=4 * wave_size)
        if use is Use.READ:
            store(data_address(worker, 0, lane), U32(0))
        with counting(size) as index:
            guest = byte_pointer(pointer, index, U64(4 * wave_size))
            data = data_address(worker, index >> 2, lane) + U64(index & 3)
            source, destination = (guest, data) if use is Use.READ else (data, guest)
            store(destination, load(U8, source))


def _move_lane(worker: View, lane: U32, pointer: U64, size: int, use: Use, pitch: int = 4) -> None:
    """`pitch` is the distance from one of the lane's dwords to the next."""
    whole = size == 8 and pitch == 4
    if use is Use.READ:
        units = _units(lambda kind, at: load(kind, pointer + at // 4 * pitch), size, whole)
        for dword, unit in enumerate(units):
            store(data_address(worker, dword, lane), U32(unit))
    elif whole:
        store(pointer, _lane_data(worker, U64, 0, lane))
    else:
        for dword in range(-(-size // 4)):
            value = _lane_data(worker, UNSIGNED[8 * min(size, 4)], dword, lane)
            store(pointer + dword * pitch, value)


def _units(
    read: Callable[[type[Integer], int], Integer], size: int, whole: bool = True
) -> list[Integer]:
    """Read dword by dword, but eight bytes at once: a 64-bit atomic load is a plain load."""
    if size == 8 and whole:
        return list(U64(read(U64, 0)).halves)
    return [read(UNSIGNED[8 * min(size, 4)], at) for at in range(0, size, 4)]


def _lane_data(worker: View, kind: type[Integer], dword: int, lane: U32) -> Integer:
    low = load(U32, data_address(worker, dword, lane))
    if kind.width < 64:
        return kind(low)
    return U64.join(low, load(U32, data_address(worker, dword + 1, lane)))


def _interleaved(dwords: list[U32]) -> U32:
    """From a vector for each dword to the order of memory, lane after lane."""
    if len(dwords) == 1:
        return dwords[0]
    padded = dwords + dwords[:1] * (4 - len(dwords))
    low, high = (padded[k].shuffle(range(2 * _CHUNK), padded[k + 1]) for k in (0, 2))
    order = [dword * _CHUNK + lane for lane in range(_CHUNK) for dword in range(len(dwords))]
    return low.shuffle(order, high)


@routine
def combine(
    worker_address: U64,
    lanes: U64,
    mode: U32,
    *,
    size: int,
    shared: bool,
    operation: Callable[[U32, Integer, Integer, Integer], Integer],
) -> None:
    """Atomically replace what each located lane points at, and leave the old values in `data`.

    The operation gets MODE, the old value and the lane's two operands. Memory that other
    workgroups do not `share` needs no locking, since a workgroup runs on one thread at a time.
    """
    worker, kind = View(Worker, worker_address), UNSIGNED[8 * size]
    with each_bit(lanes) as lane:
        pointer = worker.pointers[lane]
        first, second = (_lane_data(worker, kind, dword, lane) for dword in (0, 2))
        old = Variable(kind(0))
        with forever() as attempts:
            old.value = load(kind, pointer)
            new = operation(mode, old.value, first, second)
            if not shared:
                store(pointer, new)
            attempts.leave_if(compare_exchange(pointer, old.value, new) if shared else DONE)
        for dword, half in enumerate(U64(old.value).halves[: size // 4]):
            store(data_address(worker, dword, lane), half)


def scalar_request(size: int) -> U32:
    return Request(Spaces.GLOBAL, Use.READ, size, scalar=True).packed


@routine
def read_scalars(worker_address: U64, site_address: U64, address: U64, *, size: int) -> Bool:
    """Copy consecutive bytes to the start of `data`."""
    worker, site = View(Worker, worker_address), View(Site, site_address)
    request = scalar_request(size)
    with when(covers(site, request, address), likely=True):
        copy(worker.data.address, site.host + (address - site.start), size)
        give(DONE)
    return _read_scalars_slowly(worker_address, site_address, request, address, U64(size))


@routine
def _read_scalars_slowly(
    worker_address: U64,
    site_address: U64,
    request: U32,
    address: U64,
    size: U64,
) -> Bool:
    worker = View(Worker, worker_address)
    span = View(Span, find_span(worker.machine, address - extension(address)))
    offset = address - extension(address) - span.start
    present = (span.readable - offset).where(offset < span.readable, 0).min(size)
    # Compilers read a lone byte or short as the whole dword, which may hang over a buffer's end.
    needed = (size - 3).where(size >= 4, size)
    with when((present < needed) | (span.space != Spaces.GLOBAL)):
        worker.request, worker.detail, worker.addresses[0] = request, 1, address
        worker.touched = False
        give(Bool(False))
    clear(worker.data.address, size)
    copy(worker.data.address, span.host + offset, present)
    aim(worker.machine, site_address, request, address)
    context = worker_address, site_address, request
    return ~check_watches(*context, address, U32(0), worker.data.address, U64(4))
