"""A card that threads of this process serve, to it and to the programs that it starts."""

import contextlib
import ctypes
import os
from collections.abc import Sequence
from typing import Self

from wavedbg.isa import Arch
from wavedbg.virtualcard.chip import Behaviour, Chip
from wavedbg.virtualcard.folders import private_folder
from wavedbg.virtualcard.kernel import NODE, Driver, Filesystem, Overseer
from wavedbg.virtualcard.machine import Machine
from wavedbg.virtualcard.shim import Call, Channel, Library, Operation
from wavedbg.virtualcard.shim.library import preloading


class Card:
    """It runs from the moment that it is made until it is closed."""

    node = NODE

    def __init__(
        self,
        arch: Arch,
        machine: Machine | None = None,
        *,
        behaviour: Behaviour | None = None,
        overseer: Overseer | None = None,
    ) -> None:
        self.arch = arch = Arch(arch)
        self._overseer = overseer or Overseer()
        with contextlib.ExitStack() as parts:
            self.folder = parts.enter_context(private_folder())
            self.chip = Chip(arch, behaviour)
            parts.callback(self.chip.close)
            self._driver = Driver(arch, self.chip, machine or Machine(), self._overseer)
            self._filesystem = Filesystem(self._driver, self.folder / "mirror")
            self._address = self.folder / "channel"
            self.library = Library(self.folder, self._address)
            parts.callback(self.library.close)
            self._channel = Channel(self._address, self._answer)
            parts.callback(self._channel.close)
            parts.callback(self._driver.scheduler.close)
            parts.callback(self._channel.hang_up)
            self._parts = parts.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Jobs are cancelled, and every call from now on fails with ENODEV."""
        self._parts.close()

    def load(self, name: str) -> ctypes.CDLL:
        """libc, libdrm or libdrm_amdgpu, as they would be on a machine with this card alone."""
        return self.library.load(name)

    @property
    def environment(self) -> dict[str, str]:
        """What another program needs added to its environment to see this card, and no other."""
        preloads = preloading(os.environ.get("LD_PRELOAD", ""), self.library.path)
        return preloads | {"WAVEDBG_CARD": str(self._address)}

    @property
    def log(self) -> list[str]:
        """The driver's complaints, like the kernel's log."""
        return list(self._driver.log)

    @property
    def register_writes(self) -> Sequence[tuple[int, int, int]]:
        """Those made through debugfs: the byte offset, the VMID selected, and the value."""
        return list(self._driver.register_writes)

    @property
    def gfxoff_holds(self) -> int:
        return self._driver.gfxoff_holds

    @property
    def reserved_vmid(self) -> int | None:
        self._channel.settle()
        return self._driver.vmids.reserved

    def _answer(self, call: Call) -> int:
        if call.operation is Operation.VULKAN:
            return self._overseer.vulkan(call)
        return self._filesystem.handle(call)
