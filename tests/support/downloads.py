"""Outside tools, which are downloaded when a test first needs them."""

import asyncio
import fcntl
import subprocess
from pathlib import Path

DOWNLOADS = Path.home() / ".cache/wavedbg-tests"


def once(name, install):
    folder = DOWNLOADS / name
    folder.mkdir(parents=True, exist_ok=True)
    with (DOWNLOADS / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / ".complete").exists():
            install(folder)
            (folder / ".complete").touch()
    return folder


def private_apt(folder):
    """Package lists of its own leave the machine's as they are, and need no root."""
    return [
        *("apt-get", "-qq", f"-oDir::Etc::SourceList={folder}/sources.list"),
        *("-oDir::Etc::SourceParts=-", f"-oDir::State::Lists={folder}/lists"),
        *(f"-oDir::Cache={folder}", "-oAPT::Sandbox::User=root"),
    ]


def from_npm(package):
    """The `node_modules` that holds it."""

    def install(folder):
        options = ["--no-package-lock", "--no-audit", "--no-fund", "--ignore-scripts"]
        subprocess.run(["npm", "install", *options, "--prefix", folder, package], check=True)

    return once(package.rpartition("/")[2], install) / "node_modules"


def file_from_npm(package, path):
    """One file of a package, without all that the package depends on."""

    def unpack(folder):
        subprocess.run(["npm", "pack", "--silent", package], cwd=folder, check=True)
        subprocess.run(["tar", "xf", *folder.glob("*.tgz")], cwd=folder, check=True)

    return once(package.rpartition("/")[2], unpack) / "package" / path


def from_conda_forge(package):
    """The prefix that holds it."""

    async def install(folder):
        import rattler

        host = rattler.VirtualPackage.detect()
        solution = await rattler.solve(["conda-forge"], [package], virtual_packages=host)
        await rattler.install(solution, folder, show_progress=False)

    return once(package.replace("=", "-"), lambda folder: asyncio.run(install(folder)))
