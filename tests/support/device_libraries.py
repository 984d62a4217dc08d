"""ROCm's device libraries are conda-forge's 6.4.3, in the prefix that WAVEDBG_TEST_ROCM names."""

import os
from pathlib import Path

DOWNLOADS = Path.home() / ".cache/wavedbg-tests"
ROCM = Path(os.environ.get("WAVEDBG_TEST_ROCM", DOWNLOADS / "rocm"))
BITCODE = ROCM / "lib/amdgcn/bitcode"
