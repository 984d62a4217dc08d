"""One dispatch with its code, memory, names and source, as a file. See docs/captures.md."""

MAGIC = b"\x89WDBG\r\n\x1a"
