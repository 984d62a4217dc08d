"""Sending each launch to the `wavedbg exec` that started this program."""

import os
import socket
import struct
import threading
from dataclasses import asdict

from . import require_known_triton, wire
from .calls import Binary, Call


def connect() -> None:
    if wire.FOLDER not in os.environ:
        return
    require_known_triton()
    from .driver import Driver
    from .installing import install

    driver = Driver(os.environ[wire.ARCH], _Link(os.environ[wire.FOLDER]).launch)
    install(driver, first_config=bool(os.environ.get(wire.FIRST_CONFIG)))


class _Link:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._socket: socket.socket | None = None
        self._reset()
        os.register_at_fork(after_in_child=self._reset)

    def launch(self, binary: Binary, call: Call) -> None:
        with self._lock:
            try:
                refusal = self._exchange(binary, call)
            except BaseException as error:  # Ctrl-C too leaves half a message
                self._disconnect()
                if isinstance(error, OSError):
                    raise RuntimeError("wavedbg has ended, so the device is lost") from None
                raise
        if refusal is not None:
            raise RuntimeError(f"wavedbg: {refusal}")

    def _exchange(self, binary: Binary, call: Call) -> str | None:
        from .arguments import memory

        link, is_new = self._connected(), binary.key not in self._sent
        details = {"size": len(binary.code), "ir": binary.ir, "sources": binary.sources}
        wire.send(
            link, {"key": binary.key, "new": details if is_new else None, "call": asdict(call)}
        )
        regions = [memory(*region) for region in call.regions]
        for data in [memoryview(binary.code)] * is_new + regions:
            wire.send_bytes(link, data)
        self._sent.add(binary.key)
        reply = wire.receive(link)
        for region, (count, size) in zip(regions, reply["written"], strict=False):
            runs = struct.iter_unpack("<QQ", wire.receive_bytes(link, 16 * count))
            data = memoryview(wire.receive_bytes(link, size))
            for start, end in runs:
                region[start:end], data = data[: end - start], data[end - start :]
        return None if reply["refusal"] is None else str(reply["refusal"])

    def _connected(self) -> socket.socket:
        if self._socket is None:
            self._socket = socket.socket(socket.AF_UNIX)
            self._socket.settimeout(None)  # whatever the program's default, a prompt takes long
            wire.at_socket(self._folder, self._socket.connect)
        return self._socket

    def _reset(self) -> None:
        self._lock = threading.Lock()
        self._disconnect()

    def _disconnect(self) -> None:
        if self._socket is not None:
            self._socket.close()
        self._socket = None
        self._sent: set[str] = set()
