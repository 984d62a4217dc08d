"""Where a launch puts things.

Everything lies far from everything else, so that a stray address names the buffer it left.
A 32-bit index of either sign, scaled by eight, stays nearest to its own buffer.
"""

SPACING = 1 << 36

CODE = 1 * SPACING
PACKET = 2 * SPACING
QUEUE = 3 * SPACING
KERNARG = 4 * SPACING
PRINTF = 5 * SPACING
_FIRST_SERVICE = 8 * SPACING
_FIRST_BUFFER = 16 * SPACING
# For a target's own needs: past the last buffer, and below a card's hole at 2**47.
TARGET = range(2040 * SPACING, 2047 * SPACING)

# Compilers round a scalar load up to 64 bytes where they know that the memory is there.
LOAD_SLACK = 64


def service_address(index: int) -> int:
    return _FIRST_SERVICE + index * SPACING


def buffer_address(index: int) -> int:
    return _FIRST_BUFFER + index * SPACING


def align(size: int, alignment: int) -> int:
    return size + -size % alignment
