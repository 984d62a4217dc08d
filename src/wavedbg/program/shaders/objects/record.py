"""What a shader's code object holds besides code and DWARF."""

from typing import NamedTuple, Self

import msgpack

from wavedbg.errors import InputError
from wavedbg.program.shaders.driver import Linkage, Source


class Record(NamedTuple):
    """Captures hold the fields in this order, so a new one goes last, with a default."""

    spirv: bytes  # as it came, not instrumented
    entry: str
    constants: dict[int, bytes]
    instrumented: bool
    linkage: Linkage | None  # known only if we made the pipeline

    def pack(self) -> bytes:
        packed: bytes = msgpack.packb(self._replace(constants=dict(sorted(self.constants.items()))))
        return packed

    @classmethod
    def unpack(cls, data: memoryview) -> Self:
        try:
            fields = msgpack.unpackb(data, use_list=False, strict_map_key=False)
            match fields:
                case bytes(spirv), str(entry), dict(constants), bool(instrumented), linkage if all(
                    isinstance(value, bytes) for value in constants.values()
                ):
                    return cls(
                        spirv, entry, constants, instrumented, linkage and _linkage(*linkage)
                    )
        except (ValueError, TypeError, msgpack.UnpackException):
            pass
        raise InputError("damaged: the shader's record cannot be read")


def _linkage(
    user_sgprs: list[tuple[str, int]], descriptors: list[tuple[tuple[int, int, int], int, int]]
) -> Linkage:
    return Linkage(
        [(Source(source), int(number)) for source, number in user_sgprs],
        [((int(a), int(b), int(c)), int(at), int(last)) for (a, b, c), at, last in descriptors],
    )
