"""Run the benchmarks of the engine, or those named, one after another: python -m benchmarks"""

import subprocess
import sys

ENGINE = ("peers", "matrices", "shaders", "scaling", "checks", "startup")

for name in sys.argv[1:] or ENGINE:
    print(f"\n== {name}", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
