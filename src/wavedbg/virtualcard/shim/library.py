"""Putting the C library in front of libc and libdrm."""

import ctypes
import functools
import itertools
import os
from pathlib import Path

from wavedbg.errors import InputError
from wavedbg.virtualcard.shim.building import LIBC, LIBDRM, installed, linked

_instances = itertools.count()


class Library:
    """One card's copies of the library, which it keeps in `folder`."""

    def __init__(self, folder: Path, channel: Path) -> None:
        self._folder = folder
        self._channel = channel
        self._loaded: ctypes.CDLL | None = None

    @functools.cached_property
    def path(self) -> Path:
        """The file to preload."""
        path = self._folder / "libwavedbg-card.so"
        path.write_bytes(linked((LIBC,)))
        return path

    def load(self, name: str) -> ctypes.CDLL:
        if name != LIBC and name not in LIBDRM:
            raise InputError(f"the virtual card cannot stand in front of {name} in this process")
        if self._loaded is None:
            self._loaded = self._load_privately()
            self._loaded.wavedbg_attach(bytes(self._channel))
        # Each caller gets its own functions to declare, as from ctypes.CDLL.
        return ctypes.CDLL(name, handle=self._loaded._handle, use_errno=True)

    def close(self) -> None:
        if self._loaded is not None:
            self._loaded.wavedbg_attach(b"")

    def _load_privately(self) -> ctypes.CDLL:
        """The library, with a libdrm of its own that looks there first for libc's functions.

        The loader shares libraries by name, so the copies are renamed. The rest of the process,
        and other cards, then keep the libdrm that they have.
        """
        suffix = f"{next(_instances) % 0x10000:04x}"
        new_names = {name: name[: -len(suffix)] + suffix for name in LIBDRM}
        images = {new_names[name]: installed(name).read_bytes() for name in LIBDRM}
        front = f"libwavedbg-card.{suffix}"
        images[front] = linked((*LIBDRM, LIBC))
        for name, image in images.items():
            for old, new in new_names.items():
                image = image.replace(f"\0{old}\0".encode(), f"\0{new}\0".encode())
            (self._folder / name).write_bytes(image)
        return ctypes.CDLL(str(self._folder / front), os.RTLD_DEEPBIND)


def preloading(*libraries: str | Path) -> dict[str, str]:
    """What to add to a program's environment, for it to have these in front of libc, in order."""
    # AddressSanitizer would refuse to start behind us, though we leave allocation alone.
    asan = f"verify_asan_link_order=0:{os.environ.get('ASAN_OPTIONS', '')}"
    return {"LD_PRELOAD": " ".join(map(str, libraries)).strip(), "ASAN_OPTIONS": asan}
