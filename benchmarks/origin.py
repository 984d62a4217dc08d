"""How long `origin` takes, beside the recorded run that it searches."""

import time
from pathlib import Path

from wavedbg.api import Argument, Request, expand
from wavedbg.text import format_table

_EXAMPLES = Path(__file__).parents[1] / "examples"
_MILLION = ("x=random:f32:1048576", "y=random:f32:1048576", "n=1048576")
_CASES = (
    ("softmax", "y[303]", None, ()),
    ("sgemm_tiled", "C[100]", None, ()),
    ("attention", "weights[24]", None, ()),
    ("saxpy", "y[3]", (16384,), _MILLION),
)


def measure(request: Request, expression: str) -> tuple[float, float, int]:
    """The CPU seconds of the run and of the origin, and the origin's steps."""
    with request.launch(request.program().kernel(request.kernel)).debug() as session:
        began = time.process_time()
        session.resume()
        finished = time.process_time()
        steps = len(session.origin(expression).steps)
        return finished - began, time.process_time() - finished, steps


def main() -> None:
    rows = [("kernel", "build", "steps", "run, s", "origin, s", "ratio")]
    for name, expression, groups, arguments in _CASES:
        for opt in (0, 2):
            given = (tuple(map(Argument.parse, arguments)),)
            file = _EXAMPLES / f"{name}.toml"
            request = expand(Request(file, opt=opt, groups=groups, arguments=given))
            measure(request, expression)  # fills the caches
            run, origin, steps = measure(request, expression)
            figures = (f"{run:.3f}", f"{origin:.3f}", f"{origin / run:.1f}")
            rows.append((name, f"-O{opt}", str(steps), *figures))
    print(format_table(rows))


if __name__ == "__main__":
    main()
