"""A line on the terminal that shows how far a long job has got."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from time import monotonic
from typing import TypeVar

Item = TypeVar("Item")

QUIET_SECONDS = 0.5
SECONDS_BETWEEN_UPDATES = 0.1


def tracked(items: Iterable[Item], label: str, total: int) -> Iterator[Item]:
    """The items. A short job shows nothing, and nor does one whose standard error is not a terminal."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield from items
        return
    due, line = monotonic() + QUIET_SECONDS, ""
    try:
        for done, item in enumerate(items):
            if monotonic() >= due:
                due, line = monotonic() + SECONDS_BETWEEN_UPDATES, f"{label}: {min(done / max(total, 1), 1):4.0%}"
                print(f"\r{line}", end="", file=sys.stderr, flush=True)
            yield item
    finally:
        if line:
            print(f"\r{' ' * len(line)}\r", end="", file=sys.stderr, flush=True)
