"""Where a direction (x, y, z) meets a cube map: on which face, and where on it."""

from wavedbg.jit import Single
from wavedbg.softgpu.vocabulary.floats import F32
from wavedbg.softgpu.vocabulary.meaning import ALWAYS_FLUSHING, instruction

ALWAYS_FLUSHING.update(f"v_cube{part}_f32" for part in ("id", "sc", "tc", "ma"))


@instruction("v_cubeid_f32")
def face(x: F32, y: F32, z: F32) -> F32:
    return _by_face(x, y, z, *(F32(Single(number).bits) for number in range(6)))


@instruction("v_cubesc_f32")
def across(x: F32, y: F32, z: F32) -> F32:
    return _by_face(x, y, z, -z, z, x, x, x, -x).passed_on()


@instruction("v_cubetc_f32")
def down(x: F32, y: F32, z: F32) -> F32:
    return _by_face(x, y, z, -y, -y, z, -z, -y, -y).passed_on()


@instruction("v_cubema_f32")
def twice_major_axis(x: F32, y: F32, z: F32) -> F32:
    major = _by_face(x, y, z, x, x, y, y, z, z)
    doubled = F32(0).where(major.is_tiny, F32((major.exact * 2.0).bits))
    return major.passed_on().where(major.is_nan, doubled)


def _by_face(x: F32, y: F32, z: F32, *choices: F32) -> F32:
    """The choices are for +x, -x, +y, -y, +z and -z. Of equally long axes, the later wins."""
    axes = [axis.flushed().exact for axis in (x, y, z)]
    on_x, on_y, on_z = (
        choices[2 * number + 1].where(axis < 0.0, choices[2 * number])
        for number, axis in enumerate(axes)
    )
    width, height, depth = map(abs, axes)
    return on_z.where((depth >= width) & (depth >= height), on_y.where(height >= width, on_x))
