"""The options that several commands share."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from wavedbg.api import Argument, Request, expand
from wavedbg.api.words import DEFAULT_ARCH

_Command = TypeVar("_Command", bound=Callable[..., Any])


class _Shape(click.ParamType):  # type: ignore[type-arg]
    name = "X[,Y[,Z]]"

    def convert(self, value: str, param: Any, ctx: Any) -> tuple[int, ...]:
        sizes = [size.strip() for size in value.split(",")]
        if len(sizes) > 3 or not all(re.fullmatch(r"0*[1-9][0-9]{0,19}", size) for size in sizes):
            self.fail(f"'{value}' is not one to three positive numbers, as in 16,16.", param, ctx)
        return tuple(map(int, sizes))


class _Size(click.ParamType):  # type: ignore[type-arg]
    name = "BYTES"

    def convert(self, value: str, param: Any, ctx: Any) -> int:
        try:
            return int(value, 16 if value.lower().startswith("0x") else 10)
        except ValueError:
            self.fail(f"'{value}' is not a number of bytes.", param, ctx)


def all_of(*decorators: Callable[[Any], Any]) -> Callable[[_Command], _Command]:
    def decorate(command: _Command) -> _Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _pair(*names: str, kind: Any, **settings: Any) -> Callable[[Any], Any]:
    """An option with up to two values, given with a comma or by repeating it."""

    def split(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> object:
        values = [value.strip() for text in given for value in text.split(",")]
        if len(values) > 2:
            raise click.BadParameter(f"it takes one value or two, not {len(values)}.")
        return tuple(kind.convert(value, param, ctx) for value in values)

    return click.option(*names, multiple=True, callback=split, **settings)


json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")

seed_option = click.option(
    "--seed", type=int, default=0, metavar="N", help="Pick the order in which waves run."
)

check_options = all_of(
    click.option("--only", multiple=True, metavar="CHECK,...", help="Run these checks alone."),
    click.option("--skip", multiple=True, metavar="CHECK,...", help="Leave these checks out."),
    click.option(
        "--also", multiple=True, metavar="CHECK", help="Add one that is off: buffer-range."
    ),
    click.option(
        "--suppress",
        multiple=True,
        metavar="CHECK[:PLACE[:LINE]]",
        help="Hide findings, everywhere or in a file or function.",
    ),
)

_kernel_options = all_of(
    click.argument("file"),
    click.option("--kernel", metavar="K", help="A plain, demangled or template name."),
)

_source_options = all_of(
    click.option("-D", "defines", multiple=True, metavar="NAME[=V]", help="Define a macro."),
    click.option("-I", "includes", multiple=True, metavar="DIR", help="Search for headers here."),
    click.option("--cflag", "flags", multiple=True, metavar="FLAG", help="A compiler's flag."),
    click.option("--spec", multiple=True, metavar="ID=V", help="A specialisation constant."),
)

file_options = all_of(
    _kernel_options,
    click.option("--arch", metavar="A", help="gfx1100 (the default for source) or gfx1201."),
    click.option("-O", "opt", metavar="N", help="Optimisation: 0 under debug, otherwise 2."),
    click.option(
        "--wave-size", type=int, metavar="32|64", help="By default 32; for a shader, RADV's choice."
    ),
    _source_options,
)

_dispatch_options = all_of(
    click.option("--groups", type=_Shape(), help="How many workgroups."),
    click.option("--group-size", type=_Shape(), help="Work-items in each, unless the kernel says."),
    click.option(
        "--arg",
        "arguments",
        multiple=True,
        metavar="[NAME[.FIELD]=]VALUE",
        help="A kernel argument.",
    ),
    click.option("--lds", type=_Size(), help="Dynamic LDS for each workgroup."),
    click.option("--device", metavar="D", help="soft (default), virtual, or a render node."),
)

launch_options = all_of(file_options, _dispatch_options)

pair_options = all_of(
    _kernel_options,
    _pair("--arch", kind=click.STRING, metavar="A[,A]", help="gfx1100 or gfx1201."),
    _pair("-O", "opt", kind=click.STRING, metavar="N[,N]", help="0,2 if nothing else varies."),
    _pair("--wave-size", kind=click.INT, metavar="N[,N]", help="32 or 64."),
    _pair("--seed", kind=click.INT, metavar="N[,N]", help="The order in which waves run."),
    _source_options,
    _dispatch_options,
)

VALUE_FORMS = """\b
VALUE is one of:
  2.5  f16:1.5  null          a number, a typed number, a null pointer
  FILE.npy[:bf16]  raw:FILE   a buffer from a file
  zeros:f32:1024              a new buffer; also empty, arange, random:f16:128x64
  NAME+BYTES                  a pointer into another argument
  local:BYTES                 LDS for a `local` pointer"""


words_options = all_of(
    click.option("--arch", default=DEFAULT_ARCH, metavar="A", help="gfx1201 (default) or gfx1100."),
    click.option("--wave-size", type=click.Choice([32, 64]), default=32, help="32 by default."),
    json_option,
)


def take_selection(options: dict[str, Any]) -> dict[str, Any]:
    """Remove the values of `check_options`, and give them as `Launch.check` takes them."""
    selection = {name: options.pop(name) for name in ("only", "skip", "also", "suppress")}
    return {name: value for name, value in selection.items() if value}


def make_request(
    file: str,
    includes: tuple[str, ...],
    arguments: tuple[str, ...] = (),
    **settings: Any,
) -> Request:
    """From the values of `file_options` or `launch_options`."""
    given = Request(
        file=Path(file),
        includes=tuple(map(Path, includes)),
        arguments=(tuple(map(Argument.parse, arguments)),),
        **settings,
    )
    return expand(given)
