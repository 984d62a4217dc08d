"""The exceptions that cross rooms."""


class Error(Exception):
    """The base of everything that wavedbg raises on purpose."""


class InputError(Error):
    """A file, argument or command cannot be used. The message names the cause."""
