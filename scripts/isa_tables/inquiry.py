"""Run many small investigations at once, so that llvm-mc starts only a few times."""

from collections.abc import Callable, Generator, Iterable, Sequence
from itertools import chain, islice
from typing import TypeVar

Result = TypeVar("Result")

# Yields the bits that it wants to ask about, and is sent the text of each, or None.
Inquiry = Generator[Sequence[int], Sequence[str | None], Result]
Oracle = Callable[[Sequence[bytes]], Sequence[str | None]]

_SAMPLE_SIZE = 16


def conduct(inquiries: Iterable[Inquiry[Result]], oracle: Oracle) -> list[Result]:
    """Each round puts the next questions of every unfinished inquiry to the oracle."""
    unfinished = dict(enumerate(inquiries))
    answers: dict[int, Sequence[str | None]] = {}
    results: dict[int, Result] = {}
    while unfinished:
        questions = {}
        for index, inquiry in list(unfinished.items()):
            try:
                questions[index] = inquiry.send(answers[index]) if answers else next(inquiry)
            except StopIteration as finished:
                results[index] = finished.value
                del unfinished[index]
        samples = [bits.to_bytes(_SAMPLE_SIZE, "little") for bits in chain(*questions.values())]
        texts = iter(oracle(samples))
        answers = {index: list(islice(texts, len(asked))) for index, asked in questions.items()}
    return [results[index] for index in sorted(results)]
