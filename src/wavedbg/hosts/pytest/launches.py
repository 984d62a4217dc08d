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
            findings = self._findings_of(launch)
            self._cover(launch, findings)
            # A fault is left for the launch to raise, since the test may expect it.
            if not all(finding.fault for finding in findings):
                pytest.fail("\n\n".join(finding.report for finding in findings))
            run(launch, **options)

        @functools.wraps(self._check)
        def observed_check(launch: Launch, **options: Any) -> list[Finding]:
            before = launch.copy() if self._coverage else launch
            findings = self._check(launch, **options)
            self._cover(before, findings)
            return findings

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

    def _cover(self, launch: Launch, findings: list[Finding]) -> None:
        """Measuring a launch that hangs would never end."""
        if self._coverage and not any(finding.kind == "hang" for finding in findings):
            self._coverage.measure(launch)

    def _findings_of(self, launch: Launch) -> list[Finding]:
        settings = self._settings_of(self._test) if self._test else {}
        if not (self._checks and settings.get("check", True)):
            return []
        selection = {name: settings[name] for name in _SELECTION if name in settings}
        return self._check(launch.copy(), **selection, output=io.StringIO())
