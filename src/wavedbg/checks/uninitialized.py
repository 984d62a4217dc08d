"""`uninitialized`: something that nothing wrote reaches an output, an address or a branch."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from wavedbg.checks import registers
from wavedbg.checks.log import Sighting
from wavedbg.checks.scene import Scene
from wavedbg.checks.taint.state import Origin, Source
from wavedbg.debugger.findings import Finding
from wavedbg.isa import Arch, Scalar
from wavedbg.jit.host import zeroed
from wavedbg.program import Dispatch, Extent
from wavedbg.target import Space

_AFTER_SYSTEM_SGPRS = 11  # a bit of RSRC2


def initial_scalars(dispatch: Dispatch) -> list[int]:
    """Those that the hardware sets before a wave starts."""
    count = dispatch.system_sgpr(_AFTER_SYSTEM_SGPRS) + (dispatch.rsrc2 >> 10 & 1)
    ids = range(Scalar.TTMP0 + 7, Scalar.TTMP0 + 10) if dispatch.arch is Arch.GFX1201 else ()
    return [*range(count), *ids, Scalar.EXEC_LO, Scalar.EXEC_HI]


def empty_buffers(scene: Scene) -> Iterator[tuple[int, int, NDArray[np.uint8]]]:
    """Each area that is one, its position if they lay end to end, and a shadow for it."""
    for number, position, extent in _empty_extents(scene):
        yield number, position, zeroed(extent.size)


def explain(scene: Scene, sighting: Sighting, subject: str, origin: Origin) -> Finding:
    address = scene.address_of_site(origin.site)
    if origin.source is Source.REGISTER:
        name, verb = registers.name(origin.detail), "read"
    else:
        name, verb = scene.name(*_place(scene, origin)), "loaded"
    message = (
        f"{subject} depends on {name}, which nothing wrote; it is {verb} at {scene.place(address)}"
    )
    is_elsewhere = scene.place(address) != scene.place(scene.address_of_site(sighting.site))
    notes = [scene.note(address, f"{name} is {verb} here")] * is_elsewhere
    return scene.finding("uninitialized", message, sighting, notes)


def _place(scene: Scene, origin: Origin) -> tuple[Space, int]:
    if origin.source is not Source.BUFFER:
        return Space.LDS if origin.source is Source.LDS else Space.SCRATCH, origin.detail
    *_, (_, position, extent) = (e for e in _empty_extents(scene) if e[1] <= origin.detail)
    return Space.GLOBAL, extent.address + origin.detail - position


def _empty_extents(scene: Scene) -> Iterator[tuple[int, int, Extent]]:
    empty = {extent.address: extent for extent in scene.launch.extents if extent.unwritten}
    position = 0
    for number, mapping in enumerate(scene.areas):
        if extent := empty.get(mapping.address):
            yield number, position, extent
            position += extent.size
