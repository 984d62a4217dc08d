"""Specialisation constants as a user gives them: by id or by name, or through the group size."""

from collections.abc import Iterator

from wavedbg.errors import InputError
from wavedbg.program.abi.numbers import encode_number
from wavedbg.program.shaders.interface import Specialisation
from wavedbg.program.shaders.shader import Shader
from wavedbg.program.toolchain import Options


def constants_for(shader: Shader, options: Options) -> dict[int, bytes]:
    """The last value given for each."""
    constants = {}
    for key, value in options.spec:
        if not (found := named(shader, key)):
            listed = map(_title, shader.interface.specialisations)
            raise InputError(
                f"no specialisation constant is {key}; there are {', '.join(listed) or 'none'}"
            )
        constants[found.id] = encode_number(value, found.type, found.name or key)
    return constants


def named(shader: Shader, key: str) -> Specialisation | None:
    every = shader.interface.specialisations
    return next((each for each in every if key in (str(each.id), each.name)), None)


def for_group_size(shader: Shader, sizes: tuple[int, ...]) -> Iterator[tuple[str, int]]:
    """What would give the shader a group size, along the axes that it leaves open."""
    ids = shader.interface.group_size_specialisations
    for spec_id, wanted, present in zip(ids, sizes, shader.group_size, strict=True):
        if spec_id is not None and wanted != present and spec_id not in shader.specialised:
            yield str(spec_id), wanted


def _title(constant: Specialisation) -> str:
    return f"{constant.id} ({constant.name})" if constant.name else str(constant.id)
