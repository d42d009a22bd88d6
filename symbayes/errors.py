"""The one error that users see, and the place in their text that it points at."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

EXCERPT_WIDTH = 100


def printable(text: str) -> str:
    """Each control character becomes one space, so that columns keep their places."""
    return "".join(c if c.isprintable() else " " for c in text)


@dataclass(frozen=True)
class Place:
    """A spot in a model's text. Lines and columns count from 1."""

    source: str
    line: int
    column: int
    text: str

    def excerpt(self) -> str:
        start = max(0, self.column - EXCERPT_WIDTH // 2) if len(self.text) > EXCERPT_WIDTH else 0
        shown = printable(self.text[start : start + EXCERPT_WIDTH])
        return f"    {shown}\n    {' ' * (self.column - 1 - start)}^"


class SymbayesError(Exception):
    """Bad input, or a question that has no answer."""

    def __init__(self, message: str, place: Place | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.place = place

    def __str__(self) -> str:
        if self.place is None:
            return self.message
        return f"{self.place.source}, line {self.place.line}: {self.message}\n{self.place.excerpt()}"


@contextmanager
def located(place: Place | None) -> Iterator[None]:
    """Point any error that has no place of its own at this one."""
    try:
        yield
    except SymbayesError as error:
        error.place = error.place or place
        raise


def did_you_mean(word: str, candidates: Iterable[str]) -> str:
    """A suggestion to append to a message, or nothing."""
    from difflib import get_close_matches

    spellings = {candidate.lower(): candidate for candidate in candidates if candidate != word}
    close = get_close_matches(word.lower(), spellings, n=1, cutoff=0.65)
    return f": did you mean {spellings[close[0]]}?" if close else ""
