"""The meaning of every instruction, written once, in the notation of `vocabulary.meaning`."""

import importlib
import pkgutil

from wavedbg.softgpu.vocabulary.meaning import MEANINGS

for _family in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_family.name}")

__all__ = ["MEANINGS"]
