"""Making our driver Triton's, in this process."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import triton
from triton.backends.amd.compiler import HIPOptions
from triton.compiler.compiler import ASTSource
from triton.runtime.autotuner import Autotuner

from .driver import Driver, run_once

# Triton links a library if its name is part of a missing symbol's, and the first definition wins.
_PRINTING = {"printf": str(Path(__file__).with_name("printing.ll"))}


def install(driver: Driver, *, first_config: bool) -> Callable[[], None]:
    """Gives the function that undoes it."""
    hash_of, prune = ASTSource.hash, Autotuner.prune_configs
    complete = HIPOptions.__post_init__

    def hash_with_file(source: Any) -> str:
        """Triton's cache would give a copied script the line table of the original."""
        key = f"{hash_of(source)} {source.fn.fn.__code__.co_filename!r}"
        return hashlib.sha256(key.encode()).hexdigest()

    def complete_with_printing(options: Any) -> None:
        object.__setattr__(options, "extern_libs", _PRINTING | dict(options.extern_libs or ()))
        complete(options)

    changes = [
        (triton.runtime.driver, "_active", driver),
        (ASTSource, "hash", hash_with_file),
        (HIPOptions, "__post_init__", complete_with_printing),
        (Autotuner, "do_bench", staticmethod(run_once)),
        # A choice made here must never reach a real card through the cache.
        (Autotuner, "check_disk_cache", lambda _tuner, _key, _configs, measure: bool(measure())),
    ]
    if first_config:
        changes.append((Autotuner, "prune_configs", lambda *given: prune(*given)[:1]))
    originals = [(owner, name, vars(owner)[name]) for owner, name, _ in changes]
    _apply(changes)
    return lambda: _apply(originals)


def _apply(changes: list[tuple[Any, str, Any]]) -> None:
    for owner, name, value in changes:
        setattr(owner, name, value)
