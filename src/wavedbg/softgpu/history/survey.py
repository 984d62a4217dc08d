"""Running a timeline from its start with observers compiled in."""

import ctypes
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from wavedbg.jit.host import zeroed
from wavedbg.softgpu.driver.code import Code
from wavedbg.softgpu.driver.workers import Driver
from wavedbg.softgpu.runtime.state import WINDOW_BUCKETS
from wavedbg.softgpu.tiers.observed import Subscription
from wavedbg.target.observers import Subscriber


@contextmanager
def observed_by(subscribers: Sequence[Subscriber], driver: Driver) -> Iterator[None]:
    """Observers cannot go back in time, so the code that tells them is kept apart from the rest."""
    machine, worker, plain = driver.residents.machine, driver.worker, driver.code
    subscription = Subscription(subscribers, machine.wave_size)
    audience = subscription.audience
    stride = ctypes.sizeof(audience.group_notes)
    stride += machine.waves_per_group * ctypes.sizeof(audience.wave_notes)
    notes = zeroed(stride * machine.capacity)
    launches = [subscriber.begin(machine.capacity) for subscriber in subscribers]
    worker.launch_notes[: len(launches)] = list(map(ctypes.addressof, launches))

    buckets = machine.buckets[:]
    try:
        machine.buckets[:] = [0] * WINDOW_BUCKETS
        driver.code = Code(machine, driver.memory, plain.rules, subscription)
        machine.notes, machine.greeter = notes.ctypes.data, subscription.greeter
        yield
    finally:
        driver.code.close()
        machine.greeter, machine.buckets[:], driver.code = 0, buckets, plain
        plain.drop_if_changed()
