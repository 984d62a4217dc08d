"""Messages between a program and `wavedbg exec`: JSON, each followed by the bytes that it names."""

import json
import os
import socket
import struct
from collections.abc import Callable
from typing import Any

FOLDER = "WAVEDBG_TRITON"  # the variable that names the socket's folder
ARCH = "WAVEDBG_TRITON_ARCH"
FIRST_CONFIG = "WAVEDBG_TRITON_FIRST_CONFIG"

_LENGTH = struct.Struct("<I")


def at_socket(folder: str, action: Callable[[str], None]) -> None:
    """A socket's path is limited to 107 bytes, which the folder's need not be."""
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        action(f"/proc/self/fd/{descriptor}/triton")
    finally:
        os.close(descriptor)


def send(link: socket.socket, message: object) -> None:
    text = json.dumps(message).encode()
    send_bytes(link, _LENGTH.pack(len(text)) + text)


def send_bytes(link: socket.socket, data: bytes | memoryview) -> None:
    link.sendall(data, socket.MSG_NOSIGNAL)


def receive(link: socket.socket) -> Any:
    (size,) = _LENGTH.unpack(receive_bytes(link, _LENGTH.size))
    return json.loads(receive_bytes(link, size))


def receive_bytes(link: socket.socket, size: int) -> bytearray:
    data = bytearray(size)
    receive_into(link, memoryview(data))
    return data


def receive_into(link: socket.socket, room: memoryview) -> None:
    while room:
        if not (count := link.recv_into(room)):
            raise ConnectionResetError("the other end has closed")
        room = room[count:]
