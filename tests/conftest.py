"""What every test can rely on, however pytest was started."""

import os
import signal
import tempfile


def pytest_addoption(parser):
    # No real card is among the choices: tests never touch the machine's own.
    parser.addoption("--device", choices=["soft", "virtual"], help="for tests/debugger")
    parser.addoption("--arch", choices=["gfx1100", "gfx1201"], help="for tests/debugger")


def pytest_configure(config):
    # A background job starts with Ctrl-C ignored, and would pass that on to its children.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # Never the user's cache. Set this yourself to keep compiled code from one run to the next.
    if "WAVEDBG_CACHE" not in os.environ:
        folder = tempfile.TemporaryDirectory(prefix="wavedbg-tests-")
        config.add_cleanup(folder.cleanup)
        os.environ["WAVEDBG_CACHE"] = folder.name
