"""Running Triton's launches in the process that makes them, as a notebook wants."""

import contextlib
import os
from collections.abc import Callable, Iterator

import numpy as np

from wavedbg import program
from wavedbg.api import Launch
from wavedbg.errors import InputError
from wavedbg.hosts.settings import DEFAULT_ARCH, Settings
from wavedbg.hosts.triton import launches
from wavedbg.hosts.triton.guest import wire
from wavedbg.hosts.triton.guest.arguments import memory
from wavedbg.hosts.triton.guest.calls import Binary, Call
from wavedbg.hosts.triton.guest.driver import Driver
from wavedbg.hosts.triton.guest.installing import install


class Local:
    def __init__(self) -> None:
        self._settings = Settings()
        self._uninstall: Callable[[], None] | None = None
        self._kernels: dict[str, program.Kernel] = {}
        self._recordings: list[list[Launch]] = []

    def enable(
        self, arch: str = DEFAULT_ARCH, *, device: str = "soft", first_config: bool = False
    ) -> None:
        """Choose the GPU, and whether autotuning is cut to its first configuration.

        Under `wavedbg exec`, its options stay in force instead.
        """
        self._settings = Settings(arch=arch, device=device)
        self.disable()
        if wire.FOLDER not in os.environ:
            self._uninstall = install(Driver(arch, self._launch), first_config=first_config)

    def disable(self) -> None:
        """Put Triton back as it was."""
        uninstall, self._uninstall = self._uninstall, None
        if uninstall:
            uninstall()

    @contextlib.contextmanager
    def record(self) -> Iterator[list[Launch]]:
        """Give a list that gains each launch, on a copy of its tensors as they were before it."""
        if self._uninstall is None:
            raise InputError("record needs enable(), and does not work under 'wavedbg exec'")
        recorded: list[Launch] = []
        self._recordings.append(recorded)
        try:
            yield recorded
        finally:
            self._recordings = [each for each in self._recordings if each is not recorded]

    def _launch(self, binary: Binary, call: Call) -> None:
        if binary.key not in self._kernels:
            self._kernels[binary.key] = launches.load(binary)
        kernel, device = self._kernels[binary.key], self._settings.device
        regions = [np.frombuffer(memory(*region), np.uint8) for region in call.regions]
        for recorded in self._recordings:
            copies = [region.copy() for region in regions]
            recorded.append(launches.make_launch(kernel, call, copies, device))
        launches.make_launch(kernel, call, regions, device).run()
