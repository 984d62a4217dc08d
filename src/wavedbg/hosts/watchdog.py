"""Run as a process of its own, whose input closes if `wavedbg exec` is killed.

The program has a little time to find its device lost and to end in its own way.
"""

import contextlib
import select
import shutil
import signal
import sys


def main(process: int, grace: float, folders: list[str]) -> None:
    sys.stdin.buffer.read()
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)
    for number in (signal.SIGTERM, signal.SIGKILL):
        select.select([process], [], [], grace)
        with contextlib.suppress(ProcessLookupError):
            signal.pidfd_send_signal(process, number)


if __name__ == "__main__":
    main(int(sys.argv[1]), float(sys.argv[2]), sys.argv[3:])
