"""Python runs this at start-up, since `wavedbg exec` puts its folder on PYTHONPATH.

It may be any Python, with or without wavedbg, so it does nothing until Triton is imported.
"""

from __future__ import annotations

import importlib.util
import sys
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any

_HERE = Path(__file__).parent
_GUEST = "_wavedbg_triton"


class _AfterTriton:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name != "triton":
            return None
        others = (each for each in sys.meta_path if each is not self and hasattr(each, "find_spec"))
        spec = next(filter(None, (finder.find_spec(name, path) for finder in others)), None)
        loader: Any = spec and spec.loader
        if execute := getattr(loader, "exec_module", None):

            def execute_and_connect(module: Any) -> None:
                execute(module)
                if module.__name__ == name and hasattr(module, "jit"):
                    _connect()

            loader.exec_module = execute_and_connect
        return spec


def _connect() -> None:
    _run(importlib.util.spec_from_file_location(_GUEST, _HERE.parent / "guest" / "__init__.py"))
    importlib.import_module(f"{_GUEST}.remote").connect()


def _run(spec: ModuleSpec | None) -> None:
    if spec and spec.loader:
        sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)


sys.meta_path.insert(0, _AfterTriton())
# The one that this hides, if there is one.
_run(PathFinder.find_spec("sitecustomize", [each for each in sys.path if Path(each) != _HERE]))
