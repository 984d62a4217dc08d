"""Seeing every launch that the tests make, however deep in a library."""

import functools
from collections.abc import Callable, Generator
from typing import Any

import pytest

from wavedbg.api import Launch
from wavedbg.hosts.pytest.coverage import Coverage


class Launches:
    """Checks and coverage run first and on copies, so the launch itself is as it would be."""

    def __init__(
        self, config: pytest.Config, settings_of: Callable[[pytest.Item], dict[str, Any]]
    ) -> None:
        self._settings_of = settings_of
        self._test: pytest.Item | None = None
        self._coverage: Coverage | None = None
        if (file := config.getoption("wavedbg_cov")) is not None:
            self._coverage = Coverage(config, config.invocation_params.dir / file)
            config.pluginmanager.register(self._coverage)
        run = Launch.run

        @functools.wraps(run)
        def observed_run(launch: Launch, **options: Any) -> None:
            __tracebackhide__ = True
            self._observe(launch)
            run(launch, **options)

        patch = pytest.MonkeyPatch()
        patch.setattr(Launch, "run", observed_run)
        config.add_cleanup(patch.undo)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        self._test = item
        try:
            return (yield)
        finally:
            self._test = None

    def _observe(self, launch: Launch) -> None:
        if self._coverage:
            self._coverage.measure(launch)
