"""The `-ex` and `-x` options, which `debug` and `exec` share."""

import click

from wavedbg.errors import InputError
from wavedbg.ui.options import all_of

script_options = all_of(
    click.option(
        "-ex", "--ex", "commands", multiple=True, metavar="COMMAND", help="Run a command."
    ),
    click.option("-x", "scripts", multiple=True, metavar="FILE", help="Run a file of commands."),
)


class Scripted(click.Command):
    """As in gdb, `-x` and `-ex` take effect in the order in which they are given."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        _values, _rest, order = self.make_parser(ctx).parse_args(list(args))
        rest = super().parse_args(ctx, args)
        given = {
            "commands": iter(ctx.params["commands"]),
            "scripts": map(_sourcing, ctx.params.pop("scripts")),
        }
        ctx.params["commands"] = tuple(next(given[p.name]) for p in order if p.name in given)
        return rest


def _sourcing(path: str) -> str:
    if "\n" in path or "\r" in path:
        raise InputError(f"-x cannot take {path!r}, which has a line end in its name")
    return f"source '{path}'"  # quotes within these stay as they are
