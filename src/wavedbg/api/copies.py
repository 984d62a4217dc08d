"""Giving a launch copies of the caller's arrays, which overlap as the originals do."""

import itertools
from dataclasses import replace

from wavedbg.program import Mapping, PreparedLaunch, View


def copy_buffers(launch: PreparedLaunch) -> list[Mapping]:
    starts = [extent.address for extent in launch.extents if extent.kind == "argument"]
    held = (m for m in launch.mappings if any(m.address <= start < m.end for start in starts))
    return [replace(mapping, data=mapping.data.copy()) for mapping in held]


def with_buffers(launch: PreparedLaunch, copies: list[Mapping]) -> PreparedLaunch:
    buffers = dict(launch.buffers)
    for extent, mapping in itertools.product(launch.extents, copies):
        if extent.kind == "argument" and mapping.address <= extent.address < mapping.end:
            offset = extent.address - mapping.address
            buffers[extent.name] = View.of(buffers[extent.name]).over(mapping.data[offset:])
    by_address = {mapping.address: mapping for mapping in (*launch.mappings, *copies)}
    return replace(launch, mappings=tuple(by_address.values()), buffers=buffers)
