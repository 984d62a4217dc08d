"""The kinds of memory, and what can be done to them."""

from enum import StrEnum
from typing import NoReturn

from wavedbg.errors import InputError
from wavedbg.program.dispatch import PRIVATE_APERTURE, SHARED_APERTURE


class Space(StrEnum):
    GLOBAL = "global"
    LDS = "lds"
    SCRATCH = "scratch"

    @classmethod
    def _missing_(cls, value: object) -> NoReturn:
        raise InputError(f"there is no space {value!r}; they are {', '.join(cls)}")

    @property
    def aperture(self) -> int:
        """The flat address of this space's address 0."""
        return {Space.LDS: SHARED_APERTURE, Space.SCRATCH: PRIVATE_APERTURE}.get(self, 0)


class Access(StrEnum):
    READ = "read"
    WRITE = "write"
    ATOMIC = "atomic"


def unflatten(address: int) -> tuple[Space, int]:
    for space in (Space.LDS, Space.SCRATCH):
        if address >> 32 == space.aperture >> 32:
            return space, address - space.aperture
    return Space.GLOBAL, address
