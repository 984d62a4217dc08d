"""Triton's idea of a device, which hands every launch to a function of ours."""

import linecache
import re
import time
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from triton.backends.amd.driver import ty_to_cpp
from triton.backends.compiler import GPUTarget
from triton.backends.driver import DriverBase
from triton.runtime import _allocation
from triton.runtime.cache import get_cache_manager

from .arguments import Flattener
from .calls import Binary, Call
from .pointees import add_pointees

Launcher = Callable[[Binary, Call], None]

# Triton keeps compiled kernels by device number, so each GPU has its own.
_DEVICES = {"gfx1100": 0, "gfx1201": 1}
_WAVE_SIZE = 32
_GROUP_SIZE = 1024
# Of a Radeon RX 7900 XTX. Scripts size persistent grids by these.
_PROPERTIES = {
    "max_shared_mem": 65536,
    "max_num_regs": 196608,
    "multiprocessor_count": 48,
    "max_threads_per_sm": 2048,
    "warpSize": _WAVE_SIZE,
}
_FILE = re.compile(r'loc\("((?:[^"\\]|\\.)*)":\d')


class Driver(DriverBase):  # type: ignore[misc]
    def __init__(self, arch: str, launch: Launcher) -> None:
        self.arch, self.launch = arch, launch
        self.utils = self

    @classmethod
    def is_active(cls) -> bool:
        return True

    def launcher_cls(self, source: Any, metadata: Any) -> Callable[..., None]:
        return _Kernel(source, metadata)

    def load_binary(self, name: str, code: bytes, lds: int, device: int) -> tuple[object, ...]:
        """The module, the function, the registers, the spills, and the largest workgroup."""
        return name, code, _vgpr_count(code), 0, _GROUP_SIZE

    def unload_module(self, module: object) -> None:
        pass

    def get_device_properties(self, device: object) -> dict[str, object]:
        return {**_PROPERTIES, "arch": self.arch}

    def get_current_target(self) -> Any:
        return GPUTarget("hip", self.arch, _WAVE_SIZE)

    def get_current_device(self) -> int:
        return _DEVICES[self.arch]

    def set_current_device(self, device: object) -> None:
        pass

    def get_current_stream(self, device: object = None) -> int:
        return 0

    def get_active_torch_device(self) -> Any:
        import torch

        return torch.device("cpu")

    def map_python_to_cpp_type(self, kind: str) -> str:
        return str(ty_to_cpp(kind))

    def get_benchmarker(self) -> Callable[..., list[float]]:
        return run_once

    def get_device_interface(self) -> object:
        """With the next two, what `triton.testing.do_bench` needs."""
        return SimpleNamespace(Event=_Event, synchronize=lambda: None)

    def get_empty_cache_for_benchmark(self) -> None:
        pass

    def clear_cache(self, cache: None) -> None:
        pass


def run_once(call: Callable[[], object], quantiles: tuple[float, ...]) -> list[float]:
    """Our times say nothing of a GPU's. With all equal, an autotuner's choice repeats."""
    call()
    return [1.0] * len(quantiles)


class _Event:
    def __init__(self, **_: object) -> None:
        self._seconds = 0.0

    def record(self) -> None:
        self._seconds = time.perf_counter()

    def elapsed_time(self, later: "_Event") -> float:
        return 1000 * (later._seconds - self._seconds)


class _Kernel:
    def __init__(self, source: Any, metadata: Any) -> None:
        self._signature, self._metadata = source.signature, metadata
        path = get_cache_manager(metadata.hash).get_file(f"{source.name[:150]}.ttgir")
        self._ir = Path(path).read_text() if path else ""
        # A notebook's cells are in no file, and a file may be edited while the program runs.
        texts = {file: "".join(linecache.getlines(file)) for file in _files(self._ir)}
        self._sources = {file: text for file, text in texts.items() if text}

    def __call__(
        self,
        x: int,
        y: int,
        z: int,
        stream: int,
        code: bytes,
        needs: tuple[int, int, int],
        launch_metadata: object,
        on_entry: Callable[[object], None] | None,
        on_exit: Callable[[object], None] | None,
        *values: object,
    ) -> None:
        from triton.runtime import driver

        metadata, groups, flat = self._metadata, [int(x), int(y), int(z)], Flattener()
        flat.add_all(self._signature, values)
        size, scratch = x * y * z * (metadata.global_scratch_size or 0), None
        if size:
            scratch = _allocation._allocator.get()(size, metadata.global_scratch_align, stream)
        if metadata.profile_scratch_size:
            raise RuntimeError("wavedbg cannot run a kernel that is instrumented for profiling")
        flat.add("global_scratch", "*i8", scratch)
        flat.add("profile_scratch", "*i8", None)
        warps, _, lds = needs
        labels = {"num_warps": str(warps), "num_stages": str(metadata.num_stages)}
        if on_entry:
            on_entry(launch_metadata)
        if all(groups):
            binary = Binary(metadata.hash, code, self._ir, self._sources)
            pointees = add_pointees(flat) if "tt.int_to_ptr" in self._ir else []
            call = Call(groups, warps, lds, flat.arguments, flat.regions(), labels, pointees)
            driver.active.launch(binary, call)
        if on_exit:
            on_exit(launch_metadata)


def _files(ir: str) -> set[str]:
    """MLIR writes a byte that is not plain ASCII as a backslash and two hex digits."""

    def byte(escape: re.Match[bytes]) -> bytes:
        return bytes.fromhex(escape[1].decode()) if escape[1] else b"\\"

    names = (re.sub(rb"\\([0-9A-F]{2})|\\\\", byte, name.encode()) for name in _FILE.findall(ir))
    return {name.decode(errors="surrogateescape") for name in names}


def _vgpr_count(code: bytes) -> int:
    """From the MessagePack metadata, where a count from 128 up has a byte or two before it."""
    found = re.search(rb"\xab\.vgpr_count(?:\xcd(..)|\xcc(.)|(.))", code, re.DOTALL)
    return int.from_bytes(found[found.lastindex or 0], "big") if found else 0
