"""The part that runs inside the user's program.

That Python need not have wavedbg, so this package imports only itself, Triton and the standard
library.
"""
