"""Adding up the lines that kernels run, over tests and processes, into one LCOV file."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pytest

from wavedbg.api import Launch
from wavedbg.text import format_ranges, format_table, printable

_KEY = "wavedbg_coverage"
_MOST_RANGES = 8


class Coverage:
    """A line's count is that of the launches that ran it."""

    def __init__(self, config: pytest.Config, path: Path) -> None:
        self._config, self._path = config, path
        self._counts: dict[str, Counter[int]] = defaultdict(Counter)
        self._is_worker = hasattr(config, "workerinput")  # of pytest-xdist
        self._problems: list[str] = []
        if not self._is_worker:
            try:  # now, rather than after the tests
                path.parent.mkdir(parents=True, exist_ok=True)
                path.open("a").close()
            except OSError as error:
                raise pytest.UsageError(f"cannot write {path}: {error.strerror}") from None

    def measure(self, launch: Launch) -> None:
        with launch.copy().debug() as session:
            self._add({str(Path(f).resolve()): lines for f, lines in session.coverage().items()})

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        if (counts := getattr(node, "workeroutput", {}).get(_KEY)) is None:
            self._problems.append(f"The launches of {node.gateway.id} are missing, as it crashed.")
        else:
            self._add(counts)

    def pytest_sessionfinish(self) -> None:
        if self._is_worker:
            plain = {file: dict(counts) for file, counts in self._counts.items()}
            self._config.workeroutput[_KEY] = plain  # type: ignore[attr-defined]
        elif not self._config.getoption("collectonly"):
            self._path.write_text("".join(self._records()), errors="surrogateescape")

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._is_worker or self._config.getoption("collectonly"):
            return
        rows = [("File", "Lines", "Run", "Missed"), *map(self._row, sorted(self._counts))]
        table = format_table(rows) if self._counts else "No kernel with line information has run."
        terminalreporter.section("kernel coverage")
        terminalreporter.line(printable("\n".join([table, *self._problems, f"Wrote {self._path}"])))

    def _add(self, files: Mapping[str, Mapping[int, int]]) -> None:
        for file, lines in files.items():
            self._counts[file].update({line: int(count) for line, count in lines.items()})

    def _row(self, file: str) -> tuple[str, ...]:
        counts, path, here = self._counts[file], Path(file), self._config.invocation_params.dir
        missed = sorted(line for line, count in counts.items() if not count)
        return (
            str(path.relative_to(here) if path.is_relative_to(here) else path),
            str(len(counts)),
            f"{100 * (len(counts) - len(missed)) // len(counts)}%",
            format_ranges("line", missed, _MOST_RANGES) if missed else "",
        )

    def _records(self) -> Iterator[str]:
        for file, counts in sorted(self._counts.items()):
            yield f"SF:{file}\n"
            yield from (f"DA:{line},{count}\n" for line, count in sorted(counts.items()))
            yield f"LF:{len(counts)}\nLH:{len(+counts)}\nend_of_record\n"
