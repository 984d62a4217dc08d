"""Options, marker and fixture. Every pytest run imports this, so it imports next to nothing."""

import functools
import os
from typing import TYPE_CHECKING, Any, NamedTuple

import pytest

if TYPE_CHECKING:
    from wavedbg.api import Program

_FIXTURE = "wavedbg_target"
_CHOICES: dict[str, tuple[Any, ...]] = {"arch": ("gfx1100", "gfx1201"), "wave_size": (32, 64)}
_SETTINGS = (*_CHOICES, "check", "only", "skip", "also", "suppress", "seed")


class Target(NamedTuple):
    arch: str
    wave_size: int

    def __str__(self) -> str:
        return f"{self.arch}-wave{self.wave_size}"

    def load(self, path: str | os.PathLike[str], **options: Any) -> "Program":
        """`wavedbg.load`, for this target."""
        from wavedbg.api import load

        return load(path, arch=self.arch, wave_size=self.wave_size, **options)


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("wavedbg", "AMD GPU kernels on wavedbg's software GPU").addoption
    for name, choices in _CHOICES.items():
        add(
            f"--wavedbg-{name.replace('_', '-')}",
            action="append",
            type=type(choices[0]),
            choices=choices,
            help=f"give {_FIXTURE} only this {name.replace('_', ' ')}; may be repeated",
        )
    add("--wavedbg-check", action="store_true", help="fail a test if a check finds something")
    add("--wavedbg-cov", metavar="FILE", help="write the kernels' line coverage there, as LCOV")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        f"wavedbg({', '.join(_SETTINGS)}): the targets that a test runs on, and its checks",
    )
    if config.getoption("wavedbg_check") or config.getoption("wavedbg_cov") is not None:
        from wavedbg.hosts.pytest.launches import Launches

        config.pluginmanager.register(Launches(config, settings_of))


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if _FIXTURE in metafunc.fixturenames:
        node = metafunc.definition
        wanted = functools.partial(_wanted, metafunc.config, settings_of(node))
        targets = [Target(arch, size) for arch in wanted("arch") for size in wanted("wave_size")]
        metafunc.parametrize(_FIXTURE, targets, indirect=True, ids=str)


@pytest.fixture(scope="session")
def wavedbg_target(request: pytest.FixtureRequest) -> Target:
    """Runs a test for each GPU and wave size. It has `arch`, `wave_size` and `load(path)`."""
    if not isinstance(target := getattr(request, "param", None), Target):
        pytest.fail(f"{_FIXTURE} must be a parameter of the test or of a fixture", pytrace=False)
    return target


def settings_of(node: pytest.Item) -> dict[str, Any]:
    """What its `wavedbg` markers say, of which the closest wins."""
    settings: dict[str, Any] = {}
    for marker in node.iter_markers("wavedbg"):
        if marker.args or marker.kwargs.keys() - set(_SETTINGS):
            known = ", ".join(f"{name}=" for name in _SETTINGS)
            pytest.fail(f"{node.nodeid}: the wavedbg marker takes only {known}", pytrace=False)
        settings = {**marker.kwargs, **settings}
    return settings


def _wanted(config: pytest.Config, settings: dict[str, Any], name: str) -> list[Any]:
    choices = _CHOICES[name]
    marked = settings.get(name, choices)
    marked = marked if isinstance(marked, list | tuple) else [marked]
    if unknown := [each for each in marked if each not in choices]:
        known = " or ".join(map(repr, choices))
        pytest.fail(f"the wavedbg marker's {name} is {known}, not {unknown[0]!r}", pytrace=False)
    asked = config.getoption(f"wavedbg_{name}") or choices
    return [each for each in choices if each in marked and each in asked]
