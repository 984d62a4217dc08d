"""The arguments of the trial dispatch. Each is unlike any other, so that it can be found again."""

GROUPS = (0x3A1, 0x3A2, 0x3A3)
FIRST_PUSHED = 0x7E57_0000  # and one more for each word

_FIRST_SIZE = 0x1230


def buffer_size(index: int) -> int:
    return _FIRST_SIZE + 16 * index


def push_constants(size: int) -> bytes:
    return b"".join((FIRST_PUSHED + word).to_bytes(4, "little") for word in range(size // 4))
