"""From a capture file to its launch. Everything in it is data, and is checked before use."""

import itertools
import math
import re
from dataclasses import replace
from typing import Any

import numpy as np

from wavedbg.errors import InputError
from wavedbg.isa import Arch
from wavedbg.program import limits, npy
from wavedbg.program.abi.adoption import View, adopt, with_empty_printf
from wavedbg.program.abi.launch import PreparedLaunch
from wavedbg.program.captures.container import Reader
from wavedbg.program.captures.fields import Fields, damaged
from wavedbg.program.captures.types import read_types, referred
from wavedbg.program.codeobject import CodeObject
from wavedbg.program.dispatch import Dim3, Dispatch, Extent, Mapping
from wavedbg.program.kernel import Kernel, kernels_of
from wavedbg.program.parameters import Parameter, ParameterKind

_U32 = 2**32 - 1
_ADDRESSES = 2**48
_USER_SGPRS = 32
_RANK = 64
_ELEMENT = re.compile(r"b1|[iu][1248]|f[248]|c8|c16|V[1-9][0-9]{0,5}")


class Capture:
    """Memory, which may be large, is not expanded until there is a launch."""

    def __init__(self, data: memoryview) -> None:
        self._reader = Reader(data)
        manifest = self._manifest = self._reader.manifest
        for mapping in manifest.objects("memory"):
            self._reader.reserve(mapping.object("data"))
        self.kernel = self._kernel()
        self.dispatch = _dispatch(manifest.object("dispatch"), self.kernel)
        labels = manifest.object("labels")
        self.labels = {name: labels.text(name) for name in labels}
        self._extents = [(self._extent(each), each) for each in manifest.objects("extents")]

    def launch(self) -> PreparedLaunch:
        """On new memory, which holds what the dispatch began with."""
        manifest, mappings = self._manifest, self._mappings()
        launch = adopt(
            self.kernel,
            self.dispatch,
            mappings,
            (extent for extent, _ in self._extents),
            kernarg_address=manifest.number("kernarg", _ADDRESSES),
            views={e.name: _view(of.object("view"), e) for e, of in self._extents if "view" in of},
            labels=self.labels,
        )
        grid = launch.grid._replace(
            dimensions=manifest.number("dimensions", 3, 1),
            offsets=manifest.numbers("global_offset", 3, limits.GRID_EXTENT),
        )
        return replace(launch, grid=grid)

    def for_one_run(self, launch: PreparedLaunch) -> PreparedLaunch:
        if "printf" not in self._manifest:
            return launch
        return with_empty_printf(launch, self._manifest.number("printf", _ADDRESSES))

    def _kernel(self) -> Kernel:
        manifest, read = self._manifest, self._reader.read
        code = CodeObject(
            read(manifest.object("code"), limits.DECOMPRESSED),
            read(manifest.object("lds_ir"), limits.SOURCE_FILE),
            read(manifest.object("triton_ir"), limits.SOURCE_FILE).decode(errors="replace"),
        )
        sources = manifest.object("sources")
        texts = {file: read(sources.object(file), limits.SOURCE_FILE) for file in sources}
        code.debug.supply_sources(texts, only=True)
        name = manifest.text("kernel")
        if (kernel := next((k for k in kernels_of(code) if k.linkage_name == name), None)) is None:
            raise damaged(f"its code has no kernel {name!r}")
        types = read_types(manifest.objects("types"))
        kernel.parameters = tuple(
            Parameter(
                each.text("name"),
                position,
                each.number("offset", _ADDRESSES, -_ADDRESSES),
                each.choice("kind", ParameterKind),
                referred(each, "type", types),
            )
            for position, each in enumerate(manifest.objects("parameters"))
        )
        return kernel

    def _mappings(self) -> list[Mapping]:
        mappings = [
            Mapping(
                each.number("address", _ADDRESSES),
                self._reader.expand(each.object("data")),
                each.flag("writable"),
                each.flag("executable"),
            )
            for each in self._manifest.objects("memory")
        ]
        ordered = sorted((m for m in mappings if m.data.size), key=lambda m: m.address)
        if any(lower.end > upper.address for lower, upper in itertools.pairwise(ordered)):
            raise damaged("two ranges of its memory overlap")
        if not any(m.executable and m.address <= self.dispatch.entry < m.end for m in mappings):
            raise damaged("its memory has no code where the dispatch begins")
        kernarg = self._manifest.number("kernarg", _ADDRESSES)
        has_local = any(each.kind is ParameterKind.LOCAL for each in self.kernel.parameters)
        if has_local and not any(m.address <= kernarg < m.end for m in mappings):
            raise damaged("its memory lacks the kernel's arguments")
        return mappings

    def _extent(self, record: Fields) -> Extent:
        size, holes = record.number("size", _ADDRESSES), None
        if "holes" in record:
            blob = record.object("holes")
            if blob.number("size") != -(-size // 8):
                raise record.wrong("holes")
            self._reader.count(size)
            holes = np.unpackbits(self._reader.expand(blob), count=size, bitorder="little")
        return Extent(
            kind=record.text("kind"),
            name=record.text("name"),
            address=record.number("address"),
            size=size,
            holes=None if holes is None else holes.view(np.bool_),
            note=record.text("note"),
            unwritten="unwritten" in record and record.flag("unwritten"),
        )


def _dispatch(record: Fields, kernel: Kernel) -> Dispatch:
    dispatch = Dispatch(
        arch=record.choice("arch", Arch),
        wave_size=record.number("wave_size"),
        entry=record.number("entry", _ADDRESSES),
        rsrc1=record.number("rsrc1", _U32),
        rsrc2=record.number("rsrc2", _U32),
        rsrc3=record.number("rsrc3", _U32),
        user_sgprs=record.numbers("user_sgprs", _USER_SGPRS, _U32),
        groups=_shape(record, "groups", limits.GRID_SIZE),
        group_size=_shape(record, "group_size", limits.GROUP_SIZE),
        first_group=_triple(record, "first_group", least=0),
        lds_size=record.number("lds_size", limits.LDS),
        scratch_size=record.number("scratch_size", limits.SCRATCH + limits.DYNAMIC_STACK),
    )
    if (dispatch.arch, dispatch.wave_size) != (kernel.code.arch, kernel.wave_size):
        raise damaged("its dispatch and its code differ in GPU or wave size")
    if dispatch.entry % 4:
        raise record.wrong("entry")
    return dispatch


def _shape(record: Fields, key: str, most: int) -> Dim3:
    if math.prod(sizes := _triple(record, key, least=1)) > most:
        raise record.wrong(key)
    return sizes


def _triple(record: Fields, key: str, least: int) -> Dim3:
    if len(numbers := record.numbers(key, 3, limits.GRID_EXTENT, least)) != 3:
        raise record.wrong(key)
    return (numbers[0], numbers[1], numbers[2])


def _view(record: Fields, extent: Extent) -> View:
    shape = record.numbers("shape", _RANK)
    strides = record.numbers("strides", _RANK, _ADDRESSES) if "strides" in record else None
    view = View(_element(record), shape, strides)
    if math.prod(shape) * view.dtype.itemsize > max(extent.size, limits.BUFFER):
        raise InputError(f"the capture's view of {extent.name} is over the limit for a buffer")
    return view


def _element(record: Fields) -> np.dtype[Any]:
    if (name := record.text("element")) == "bf2":
        return npy.BF16
    if not _ELEMENT.fullmatch(name):
        raise record.wrong("element")
    return np.dtype(name)
