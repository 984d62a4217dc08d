"""What the full-screen view reads at a stop, against a plain step: python -m benchmarks.screen

Each time is the median CPU time in saxpy's last wave: of a `next`, or of the snapshot of all
the panes that follows it. Drawing is not included.
"""

import statistics
import time

import wavedbg
from benchmarks.workloads import EXAMPLES
from wavedbg.ui.tui.model.snapshot import Camera

RUNS, WAVES_ON_SCREEN = 30, 10


def measure(waves: int) -> tuple[float, float]:
    kernel = wavedbg.load(EXAMPLES / "saxpy.cl", opt=0).kernel()
    buffer = f"zeros:f32:{32 * waves}"
    launch = kernel.launch(buffer, buffer, 2.0, 32 * waves, groups=waves // 2, group_size=64)
    steps, snapshots = [], []
    with launch.debug() as session:
        session.execute(f"wave {waves - 1}\nadvance 6")
        camera = Camera(session)
        for _ in range(RUNS):
            start = time.process_time()
            session.execute("next")
            stepped = time.process_time()
            camera.snapshot(range(waves - WAVES_ON_SCREEN, waves))
            steps.append(stepped - start)
            snapshots.append(time.process_time() - stepped)
            session.execute("reverse-next")
    return statistics.median(steps), statistics.median(snapshots)


def main() -> None:
    print("| Waves | `next` | Snapshot | Ratio |\n|---|---|---|---|")
    for waves in (10, 100_000):
        step, snapshot = measure(waves)
        print(
            f"| {waves:,} | {step * 1e3:.1f} ms | {snapshot * 1e3:.1f} ms | {snapshot / step:.1f} |"
        )


if __name__ == "__main__":
    main()
