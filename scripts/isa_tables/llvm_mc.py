"""Ask llvm-mc what words mean."""

import os
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass

from wavedbg.isa.instruction import Arch

TOOL = "llvm-mc-22"

# llvm-mc prints no addresses, so two unlikely s_nop instructions show where things end.
_END_OF_SAMPLE = "0xcd 0xab 0x80 0xbf", "\ts_nop 0xabcd\n"
_END_OF_BLOCK = "0xce 0xab 0x80 0xbf", "\ts_nop 0xabce\n"
_BATCH = 50_000
_BYTES = [f"{byte:#x}" for byte in range(256)]


@dataclass(frozen=True)
class LlvmMc:
    arch: Arch
    wave_size: int

    def first(self, samples: Sequence[bytes]) -> list[str | None]:
        """The instruction at the start of each sample, or None if LLVM rejects it."""
        return [_clean(listing.partition("\n")[0]) for listing in self._listings(samples)]

    def whole(self, samples: Sequence[bytes]) -> list[str | None]:
        """The instruction that each sample is, or None unless it is exactly one."""
        parts = (listing.partition("\n") for listing in self._listings(samples))
        return [_clean(first) if rest == _END_OF_SAMPLE[1] else None for first, _, rest in parts]

    def _listings(self, samples: Sequence[bytes]) -> list[str]:
        """Some words crash LLVM, which counts as rejecting them. Smaller batches find them."""
        listings: list[str] = []
        batch = _BATCH
        while len(listings) < len(samples):
            asked = samples[len(listings) : len(listings) + batch]
            answers = self._run(asked)
            listings += answers or [""] * (len(asked) == 1)
            crashed = len(answers) < len(asked) > 1
            batch = max(1, min(len(asked) // 4, 64)) if crashed else min(4 * batch, _BATCH)
        return listings

    def _run(self, samples: Sequence[bytes]) -> list[str]:
        # In square brackets, llvm-mc gives up on the block at the first word that it rejects.
        blocks = "".join(
            f"[{' '.join([_BYTES[byte] for byte in sample])} {_END_OF_SAMPLE[0]}]"
            f"[{_END_OF_BLOCK[0]}]\n"
            for sample in samples
        )
        result = subprocess.run(
            command(self.arch, str(self.wave_size)),
            input=blocks,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "LLVM_DISABLE_SYMBOLIZATION": "1"},
            encoding="latin-1",
            check=False,
        )
        listings = result.stdout.split(_END_OF_BLOCK[1])[:-1]
        if len(listings) < len(samples) and result.returncode >= 0:
            raise RuntimeError(f"{TOOL} answered {len(listings)} of {len(samples)} samples")
        return listings


def _clean(line: str) -> str | None:
    """Drop a trailing comment. One among the operands means that an operand is invalid."""
    return None if "/*" in line else line.partition(";")[0].strip() or None


def command(arch: Arch, wave_size: str) -> list[str]:
    target = ["--triple=amdgcn-amd-amdhsa", f"--mcpu={arch}"]
    return [TOOL, "--disassemble", *target, f"--mattr=+real-true16,+wavefrontsize{wave_size}"]


def version() -> str:
    banner = subprocess.run([TOOL, "--version"], capture_output=True, text=True, check=True)
    return banner.stdout.partition("LLVM version ")[2].split()[0]
