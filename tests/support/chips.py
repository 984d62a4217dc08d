"""The virtual card's chip on a bench: a minimal driver, with every number from the kernel."""

import concurrent.futures
import contextlib
import struct
import threading
import time

import numpy as np

from tests.support.kernel_headers import macros, registers
from tests.support.llvm import assemble
from wavedbg.isa import Arch
from wavedbg.virtualcard.chip import Bank, Behaviour, Chip, JobError, Listener

PAGE = 4096
VMID = 3
SEGMENTS = (0x1260, 0xA000)
PATIENCE = 120  # seconds, after which a test gives up on a wave


def kernel(expression):
    return macros("amdgpu/nvd.h", "amdgpu/amdgpu_vm.h", "include/soc21_enum.h")[expression]


def packet(name, *body):
    return [kernel(f"PACKET3_COMPUTE(PACKET3_{name}, {len(body) - 1})"), *body]


def halves(address):
    return address & 0xFFFF_FFFF, address >> 32


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.001)


class Recorder(Listener):
    def __init__(self):
        self.launches, self.writes, self.faults = [], [], []
        self.takes_over = False

    def dispatch(self, launch):
        self.launches.append(launch)
        return self.takes_over

    def write(self, address, data):
        self.writes.append((address, data))

    def fault(self, fault):
        self.faults.append(fault)


class Buffer:
    def __init__(self, address, data, entry):
        self.address, self.data, self.words = address, data, data.view(np.uint32)
        self.entry = entry  # the page table's, for its first page


class Bench(contextlib.AbstractContextManager):
    def __init__(self, arch, graphics=False, **behaviour):
        self.arch, self.gc = arch, registers(arch)
        self.chip = Chip(arch, Behaviour(**behaviour))
        self.queue, self.heard = self.chip.queue(graphics), Recorder()
        self.cancel = threading.Event()
        self._threads = concurrent.futures.ThreadPoolExecutor(1)
        self._used, self._next_address = 0, 0x8001_0000_0000
        self._root = self._take(PAGE)
        base, context = self.chip.memory.vram.base + self._root | 1, f"GCVM_CONTEXT{VMID}"
        self.write(f"{context}_CNTL", ENABLE_CONTEXT=1, PAGE_TABLE_DEPTH=3)
        for name, value in (("BASE", base), ("START", 0), ("END", 2**36 - 1)):
            for half, word in zip(("LO32", "HI32"), halves(value), strict=True):
                self.write(f"{context}_PAGE_TABLE_{name}_ADDR_{half}", word)
        self._commands = self.allocate(PAGE)

    def __exit__(self, *error):
        self.cancel.set()
        self._threads.shutdown()
        self.chip.close()

    # Registers

    def pack(self, register, **fields):
        return sum(value << self.gc[f"{register}__{f}__SHIFT"] for f, value in fields.items())

    def unpack(self, register, value):
        """The fields that are not zero."""
        masks = self.gc.fields(register).items()
        return {f: (int(value) & mask) // (mask & -mask) for f, mask in masks if int(value) & mask}

    def address_of(self, register):
        return SEGMENTS[self.gc[f"reg{register}_BASE_IDX"]] + self.gc[f"reg{register}"]

    def write(self, register, value=0, bank=None, **fields):
        value |= self.pack(register, **fields)
        self.chip.write_register(self.address_of(register), value, bank or Bank(VMID))

    def read(self, register, vmid=VMID):
        return self.chip.read_register(self.address_of(register), Bank(vmid))

    def sq_cmd(self, order, bank=None, **fields):
        fields = {"MODE": 1, "CHECK_VMID": 1, "VM_ID": VMID} | fields
        self.write("SQ_CMD", bank=bank, CMD=kernel(f"SQ_IND_CMD_CMD_{order}"), **fields)

    # Memory

    def allocate(self, size, flags="READABLE WRITEABLE", uncached=False, address=None):
        size += -size % PAGE
        if address is None:
            address, self._next_address = self._next_address, self._next_address + size + 2**21
        bank, offset = self.chip.memory.system, self._take(size)
        bits = sum(kernel(f"AMDGPU_PTE_{flag}") for flag in ["VALID", "SYSTEM", *flags.split()])
        gfx12 = self.arch is Arch.GFX1201
        bits |= (
            kernel(f"AMDGPU_PTE_MTYPE_{'GFX12' if gfx12 else 'NV10'}_SHIFT(MTYPE_UC)") * uncached
        )
        bits |= kernel("AMDGPU_PTE_IS_PTE") * gfx12
        for at in range(0, size, PAGE):
            self.entry(address + at)[0] = bank.base + offset + at | bits
        self.chip.flush_tlb(VMID)
        return Buffer(address, bank.data[offset : offset + size], self.entry(address))

    def entry(self, address, level=0):
        """A view of the entry for an address, with the directories above it made."""
        vram, table = self.chip.memory.vram, self._root
        for above in range(3, level - 1, -1):
            at = table + 8 * (address >> 12 + 9 * above & 511)
            entry = vram.data[at : at + 8].view(np.uint64)
            if above > level:
                entry[0] = entry[0] or vram.base + self._take(PAGE) | 1
                table = int(entry[0]) - 1 - vram.base
        return entry

    def load(self, text, wave_size=32):
        code = assemble(text, self.arch, wave_size)
        buffer = self.allocate(len(code) + 256, "READABLE EXECUTABLE")
        buffer.data[: len(code)] = list(code)
        return buffer

    def _take(self, size):
        self._used += size
        return self._used - size

    # Jobs

    def set(self, register, *values):
        index = self.address_of(f"COMPUTE_{register}") - kernel("PACKET3_SET_SH_REG_START")
        return packet("SET_SH_REG", index, *values)

    def program(self, code, *arguments, size=(32, 1, 1), rsrc1=0, rsrc3=0, **rsrc2):
        """Each argument is a pair of user SGPRs. On gfx11 the workgroup's id follows them."""
        user = [word for argument in arguments for word in halves(argument)]
        gfx11 = {"TRAP_PRESENT": 1, "TGID_X_EN": 1} if self.arch is Arch.GFX1100 else {}
        rsrc2 = self.pack("COMPUTE_PGM_RSRC2", **{"USER_SGPR": len(user)} | gfx11 | rsrc2)
        return [
            *self.set("PGM_LO", *halves(code.address >> 8)),
            *self.set("PGM_RSRC1", rsrc1 | 1, rsrc2),
            *self.set("PGM_RSRC3", rsrc3),
            *self.set("NUM_THREAD_X", *size),
            *(self.set("USER_DATA_0", *user) if user else []),
        ]

    def initiator(self, **fields):
        usual = {"COMPUTE_SHADER_EN": 1, "FORCE_START_AT_000": 1, "CS_W32_EN": 1}
        return self.pack("COMPUTE_DISPATCH_INITIATOR", **usual | fields)

    def dispatch(self, x=1, y=1, z=1, **initiator):
        return packet("DISPATCH_DIRECT", x, y, z, self.initiator(**initiator))

    def run(self, *pieces):
        self.start(*pieces).result(PATIENCE)

    def start(self, *pieces):
        words = [word for piece in pieces for word in piece]
        self._commands.data[: 4 * len(words)] = list(struct.pack(f"<{len(words)}I", *words))
        buffers = [(self._commands.address, len(words))]
        return self._threads.submit(self.queue.run, VMID, buffers, self.heard, self.cancel)

    def failure(self, *pieces):
        error = self.start(*pieces).exception(PATIENCE)
        assert isinstance(error, JobError), error
        return str(error)
