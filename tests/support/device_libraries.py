"""Where the tests find device libraries. Run this module to download ROCm's from conda-forge."""

import asyncio
import os
from pathlib import Path

from tests.support.downloads import DOWNLOADS

ROCM = Path(os.environ.get("WAVEDBG_TEST_ROCM", DOWNLOADS / "rocm"))
BITCODE = ROCM / "lib/amdgcn/bitcode"
LIBCLC = Path("/usr/lib/clc")


async def download():
    import rattler

    name, host = "rocm-device-libs", rattler.VirtualPackage.detect()
    solution = await rattler.solve(["conda-forge"], [f"{name}=6.4.3"], virtual_packages=host)
    bitcode_alone = [record for record in solution if record.name.normalized == name]
    await rattler.install(bitcode_alone, ROCM, show_progress=False)


if __name__ == "__main__" and not BITCODE.is_dir():
    asyncio.run(download())
