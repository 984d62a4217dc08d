"""Seeing every launch that the tests make, however deep in a library."""

import functools
import io
from collections.abc import Callable, Generator
from typing import Any

import pytest

from wavedbg.api import Finding, Launch
from wavedbg.hosts.pytest.coverage import Coverage

_SELECTION = ("only", "skip", "also", "suppress", "seed")


class Launches:
    """Checks and coverage run first and on copies, so the launch itself is as it would be."""

    def __init__(
        self, config: pytest.Config, settings_of: Callable[[pytest.Item], dict[str, Any]]
    ) -> None:
        self._settings_of = settings_of
        self._test: pytest.Item | None = None
        self._checks = config.getoption("wavedbg_check")
        self._coverage: Coverage | None = None
        if (file := config.getoption("wavedbg_cov")) is not None:
            self._coverage = Coverage(config, config.invocation_params.dir / file)
            config.pluginmanager.register(self._coverage)
        run, self._check = Launch.run, Launch.check

        @functools.wraps(run)
        def observed_run(launch: Launch, **options: Any) -> None:
            __tracebackhide__ = True
            self._cover(launch)
            self._fail_on_findings(launch)
            run(launch, **options)

        @functools.wraps(self._check)
        def observed_check(launch: Launch, **options: Any) -> list[Finding]:
            self._cover(launch)
            return self._check(launch, **options)

        patch = pytest.MonkeyPatch()
        patch.setattr(Launch, "run", observed_run)
        patch.setattr(Launch, "check", observed_check)
        config.add_cleanup(patch.undo)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        self._test = item
        try:
            return (yield)
        finally:
            self._test = None

    def _cover(self, launch: Launch) -> None:
        if self._coverage:
            self._coverage.measure(launch)

    def _fail_on_findings(self, launch: Launch) -> None:
        """A fault is left for the launch to raise, since the test may expect it."""
        __tracebackhide__ = True
        settings = self._settings_of(self._test) if self._test else {}
        if self._checks and settings.get("check", True):
            selection = {name: settings[name] for name in _SELECTION if name in settings}
            findings = self._check(launch.copy(), **selection, output=io.StringIO())
            if not all(finding.fault for finding in findings):
                pytest.fail("\n\n".join(finding.report for finding in findings))
