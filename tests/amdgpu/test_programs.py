"""Reading another program's requests and packets, against the kernel's headers."""

import struct

import pytest

from tests.support import kernel_headers
from tests.support.machines import device_on
from wavedbg.amdgpu import CardError, pm4
from wavedbg.amdgpu.pm4 import Opcode
from wavedbg.amdgpu.programs import requests
from wavedbg.amdgpu.programs.pieces import Pieces
from wavedbg.amdgpu.programs.program import made_visible
from wavedbg.amdgpu.programs.requests import File, MapOperation, Queue, Span, Submission
from wavedbg.amdgpu.programs.space import Space
from wavedbg.amdgpu.programs.stream import Packet, QueueState, packets
from wavedbg.amdgpu.uapi import PAGE
from wavedbg.isa import Arch
from wavedbg.virtualcard import Card

SEGMENT_0 = 0x1260


def packet(name, *body, predicated=False):
    header = kernel_headers.macros("amdgpu/nvd.h")[f"PACKET3(PACKET3_{name}, {len(body) - 1})"]
    return Packet(header | predicated, body)


def setting(name, *values):
    index = kernel_headers.registers(Arch.GFX1100)[f"regCOMPUTE_{name}"] + SEGMENT_0 - 0x2C00
    return packet("SET_SH_REG", index, *values)


def after(*stream, read=None):
    state = QueueState(Arch.GFX1100, read)
    for each in stream:
        state.follow(each)
    return state


def test_the_kernels_numbers():
    kernel_headers.download()
    claims = [
        *(f"AMDGPU_VA_OP_{each.name} == {each.value}" for each in MapOperation),
        *(f"AMDGPU_CHUNK_ID_{each.name} == {each.value}" for each in requests.ChunkKind),
        *(
            f"DRM_IOCTL_{'AMDGPU_' * (each.name != 'GEM_CLOSE')}{each.name} == {each.value}u"
            for each in requests.Request
        ),
        f"AMDGPU_GEM_CREATE_NO_CPU_ACCESS == {requests.NO_CPU_ACCESS}",
        f"AMDGPU_VM_PAGE_PRT == {requests.SPARSE}",
        f"AMDGPU_VM_MTYPE_MASK == {requests.MEMORY_TYPE}",
        f"sizeof(struct drm_amdgpu_gem_va) == {requests.MAP_REQUEST.size}",
        f"sizeof(union drm_amdgpu_gem_create) == {requests.CREATION.size}",
    ]
    kernel_headers.holds_in_c([kernel_headers.UAPI / "drm/amdgpu_drm.h"], claims)
    nvd = kernel_headers.macros("amdgpu/nvd.h")
    known = [each for each in Opcode if "_PAIRS" not in each.name]  # the rest are Mesa's alone
    assert known == [nvd[f"PACKET3_{each.name}"] for each in known]


@pytest.mark.parametrize(
    ("domain", "flags", "always", "expected"),
    [(4, 2 | 8, False, 8), (4, 2 | 8, True, 1 | 8), (2, 4, True, 4)],
)
def test_vram_is_made_visible(domain, flags, always, expected):
    made = made_visible(struct.pack("4Q", 9, 8, domain, flags), always=always)
    assert made == struct.pack("4Q", 9, 8, domain, expected)


def test_called_and_chained_buffers_are_read_in_order():
    one, two, three, four, never = (packet("NOP", number) for number in range(5))
    call, chain = (
        packet("INDIRECT_BUFFER", 0x200, 0, 3),
        packet("INDIRECT_BUFFER", 0x300, 0, 1 << 20 | 2),
    )
    memory = {
        0x100: [*one.words, *call.words, *three.words, *chain.words, *never.words],
        0x200: [*two.words, pm4.PADDING],
        0x300: [*four.words, *never.words],
    }
    found = packets(lambda at, count: tuple(memory[at][:count]), [Span(0x100, 14)])
    assert list(found) == [one, two, (pm4.PADDING, ()), three, four]


def test_a_state_is_restored_by_the_latest_settings_in_their_order():
    both, first = setting("USER_DATA_0", 1, 2), setting("USER_DATA_0", 3)
    again = setting("USER_DATA_0", 4, 5)
    write = packet("WRITE_DATA", 5 << 8, 0x100, 0, 7)
    assert after(both, write, first).restoration() == [both, first]
    assert after(both, first, again).restoration() == [first, again]


def test_a_packet_that_might_set_unknown_state_is_refused():
    with pytest.raises(CardError, match="packet 0x5f"):
        after(packet("LOAD_SH_REG", 0, 0, 0, 1))


def test_a_dispatch_that_the_card_may_skip_is_not_cut_out():
    dispatch = packet("DISPATCH_DIRECT", 1, 1, 1, 1, predicated=True)
    skip, on, off = (
        packet("COND_EXEC", 0, 0, 0, 5),
        *(packet("SET_PREDICATION", operation << 16, 0, 0) for operation in (3, 0)),
    )
    streams = (skip, dispatch), (on, dispatch), (skip, dispatch, dispatch), (on, off, dispatch)
    assert [after(*each).is_conditional for each in streams] == [True, True, False, False]
    submission = Submission(Queue(1, 0, 0, 0), [], [], [], [], is_plain=True)
    with pytest.raises(CardError, match="under conditional rendering"):
        Pieces(submission, after(on, dispatch), None).cut()


def test_a_space_follows_what_is_mapped_over_parts_of_it():
    with Card(Arch.GFX1100) as card, device_on(card) as device:
        buffer, space = device.allocate(4 * PAGE), Space(File(device.system, device.descriptor))
        buffer.data.view("<u4")[:] = range(PAGE)

        def follow(operation, page, pages, offset=0, flags=0):
            where = 0xFFFF_8000_0000_0000 + page * PAGE, offset * PAGE, pages * PAGE
            space.follow(requests.MAP_REQUEST.pack(buffer.kernel_handle, operation, flags, *where))
            return [(m.address % 2**47 // PAGE, m.data.size // PAGE) for m in space.mappings]

        assert follow(MapOperation.MAP, 0, 4) == [(0, 4)]
        assert follow(MapOperation.REPLACE, 1, 1, offset=3) == [(0, 1), (1, 1), (2, 2)]
        assert space.dwords(2**47 + 2 * PAGE - 4, 2) == (4095, 2048)
        assert follow(MapOperation.REPLACE, 3, 9, flags=requests.SPARSE) == [(0, 1), (1, 1), (2, 1)]
        assert follow(MapOperation.UNMAP, 1, 1) == [(0, 1), (2, 1)]
        with pytest.raises(CardError, match="0x800000001000, where there is no memory"):
            space.dwords(2**47 + PAGE - 4, 2)
        space.forget(buffer.kernel_handle)
        assert space.mappings == []
