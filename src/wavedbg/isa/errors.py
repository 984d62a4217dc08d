"""Why some bits are not an instruction."""

from wavedbg.errors import Error


class DecodeError(Error):
    """The bytes are not an instruction of the target. `word` is the first dword of them."""

    def __init__(self, word: int, reason: str) -> None:
        super().__init__(word, reason)
        self.word = word
        self.reason = reason

    def __str__(self) -> str:
        return f"cannot decode {self.word:#010x}: {self.reason}"


class BadOperand(Error):
    """Raised by one piece of an instruction, for the decoder to turn into a DecodeError."""
