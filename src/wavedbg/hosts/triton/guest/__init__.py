"""The part that runs inside the user's program.

That Python need not have wavedbg, so this package imports only itself, Triton and the standard
library.
"""

_SERIES = "3.9."  # a driver's interface changes from one to the next


def require_known_triton() -> None:
    try:
        import triton
    except ModuleNotFoundError:
        raise ImportError("Triton is not installed; wavedbg's extra 'triton' brings it") from None
    if not triton.__version__.startswith(_SERIES):
        raise ImportError(f"wavedbg needs Triton {_SERIES}x, and this is {triton.__version__}")
