"""The host that takes launches from a program's Triton, over a socket that only its user has."""

import contextlib
import os
import socket
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wavedbg import program
from wavedbg.api.launch import prepared_of
from wavedbg.errors import InputError
from wavedbg.hosts.supervisor import DeviceLost, Supervisor
from wavedbg.hosts.triton import launches
from wavedbg.hosts.triton.guest import wire
from wavedbg.hosts.triton.guest.calls import Argument, Binary, Call, Tensor
from wavedbg.hosts.triton.launches import Bytes
from wavedbg.program import limits

_SITE = Path(__file__).parent / "site"


@contextlib.contextmanager
def serve(supervisor: Supervisor, environment: dict[str, str]) -> Iterator[None]:
    folder, settings = str(supervisor.folder), supervisor.settings
    paths = filter(None, (str(_SITE), environment.get("PYTHONPATH")))
    environment["PYTHONPATH"] = os.pathsep.join(paths)
    environment[wire.FOLDER], environment[wire.ARCH] = folder, settings.arch
    environment[wire.FIRST_CONFIG] = "1" * settings.first_config
    with socket.socket(socket.AF_UNIX) as listener:
        wire.at_socket(folder, listener.bind)
        listener.listen()
        threading.Thread(target=_accept, args=(listener, supervisor), daemon=True).start()
        try:
            yield
        finally:
            listener.shutdown(socket.SHUT_RDWR)


def _accept(listener: socket.socket, supervisor: Supervisor) -> None:
    """Each process of the program makes a connection of its own."""
    with contextlib.suppress(OSError):
        while True:
            link, _ = listener.accept()
            threading.Thread(target=_Connection(link, supervisor).serve, daemon=True).start()


class _Connection:
    def __init__(self, link: socket.socket, supervisor: Supervisor) -> None:
        self._link, self._supervisor = link, supervisor
        self._binaries: dict[str, Binary] = {}
        self._kernels: dict[str, program.Kernel] = {}

    def serve(self) -> None:
        with self._link:
            try:
                while True:
                    self._answer(wire.receive(self._link))
            except OSError:  # the process has ended
                pass
            except InputError as error:
                self._supervisor.refuse(str(error))
            except MemoryError:
                self._supervisor.refuse("there is not enough memory for a copy of the tensors")
            except (ValueError, KeyError, TypeError) as error:
                self._supervisor.refuse(f"a launch from Triton makes no sense: {error!r}")

    def _answer(self, message: dict[str, Any]) -> None:
        key, call = message["key"], _call(message["call"])
        if new := message["new"]:
            code = bytes(wire.receive_bytes(self._link, new["size"]))
            self._binaries[key] = Binary(key, code, new["ir"], new["sources"])
        before = [self._region(size) for _, size in call.regions]
        try:
            written = self._run(key, call, before)
        except (DeviceLost, InputError) as error:
            if isinstance(error, InputError):
                self._supervisor.refuse(str(error))
            wire.send(self._link, {"refusal": str(error), "written": []})
            return
        sizes = [(runs.size // 2, data.size) for runs, data in written]
        wire.send(self._link, {"refusal": None, "written": sizes})
        for runs, data in written:
            wire.send_bytes(self._link, runs.tobytes())
            wire.send_bytes(self._link, data.data)

    def _region(self, size: int) -> Bytes:
        limits.check_size("a tensor's storage", size, limits.BUFFER)
        data = np.empty(size, np.uint8)
        wire.receive_into(self._link, data.data)
        return data

    def _run(self, key: str, call: Call, before: list[Bytes]) -> list[tuple[NDArray[Any], Bytes]]:
        if key not in self._kernels:
            self._kernels[key] = launches.load(self._binaries[key])
        after = [data.copy() for data in before]
        launch = launches.make_launch(
            self._kernels[key], call, after, self._supervisor.settings.device
        )
        self._supervisor.submit(launch)
        prepared = prepared_of(launch)
        mappings = {id(mapping.data): mapping for mapping in prepared.mappings}
        return [
            _written(old, mappings[id(new)], prepared.extents)
            for old, new in zip(before, after, strict=True)
        ]


def _written(
    before: Bytes, mapping: program.Mapping, extents: tuple[program.Extent, ...]
) -> tuple[NDArray[Any], Bytes]:
    """The starts and ends of the runs to send back, and their bytes.

    A view that changed goes whole, to keep the runs few. The rest of its storage stays as it is,
    since another thread of the program may have written there meanwhile.
    """
    changed = before != mapping.data
    if not changed.any():
        return np.zeros(0, np.uint64), before[:0]
    for extent in extents:
        if mapping.address <= extent.address < mapping.end:
            span = changed[extent.address - mapping.address :][: extent.size]
            own = np.True_ if extent.holes is None else ~extent.holes
            if (span & own).any():
                span |= own
    edges = np.flatnonzero(np.diff(changed, prepend=False, append=False))
    data = mapping.data[edges[0] : edges[1]] if edges.size == 2 else mapping.data[changed]
    return edges.astype(np.uint64), data


def _call(message: dict[str, Any]) -> Call:
    for key in ("arguments", "pointees"):
        message[key] = [_argument(**each) for each in message[key]]
    return Call(**message)


def _argument(name: str, type: str, value: Any) -> Argument:
    return Argument(name, type, Tensor(**value) if isinstance(value, dict) else value)
