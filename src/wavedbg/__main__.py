"""`python -m wavedbg` is the `wavedbg` command."""

import sys

from wavedbg.ui.cli import main

if __name__ == "__main__":
    sys.exit(main())
