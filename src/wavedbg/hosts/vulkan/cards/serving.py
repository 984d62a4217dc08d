"""Setting a program up to run on a card, with our layer and our tap in it."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from wavedbg.amdgpu import CardError, doctor
from wavedbg.amdgpu.device import Device
from wavedbg.api.cards import reach
from wavedbg.hosts.supervisor import Supervisor
from wavedbg.hosts.vulkan.cards import tap
from wavedbg.hosts.vulkan.layers import Layers
from wavedbg.isa import Arch
from wavedbg.virtualcard.folders import private_folder
from wavedbg.virtualcard.shim import Channel, building, library


@contextlib.contextmanager
def on_card(supervisor: Supervisor, layers: Layers, environment: dict[str, str]) -> Iterator[Path]:
    """Gives the library that holds the layer, in a private folder. An unfit card is refused."""
    arch = Arch(supervisor.settings.arch)
    with contextlib.ExitStack() as stack:
        system, node = reach(supervisor.settings.device, arch, stack)
        with Device(system, node) as card:
            doctor.require(card)
            if card.arch is not arch:
                raise CardError(f"{card.node} is a {card.arch}; give --arch {card.arch}")
            listener = tap.Tap(supervisor, layers, card)
        folder = stack.enter_context(private_folder())
        path = folder / "libwavedbg-tap.so"
        path.write_bytes(building.layer_with(tap.SOURCE))
        channel = Channel(folder / "channel", listener.answer)
        stack.callback(listener.close)
        stack.callback(channel.close)
        stack.callback(channel.hang_up)
        environment.update(system.environment)
        # In front of what is there, which may be what stands in for the kernel.
        environment.update(library.preloading(path, environment.get("LD_PRELOAD", "")))
        environment[tap.VARIABLE] = str(folder / "channel")
        yield path
