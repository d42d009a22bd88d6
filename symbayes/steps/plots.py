"""A plot as plain data, from which every format draws the same picture."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal, NamedTuple

from symbayes.notation.tree import Node

Point = tuple[float, float]


class Tick(NamedTuple):
    position: float
    label: Node


@dataclass(frozen=True)
class Ruler:
    """An axis. Positions along it run from 0 at `low` to 1 at `high`, so no range is too narrow or too vast to draw."""

    low: Fraction
    high: Fraction
    ticks: tuple[Tick, ...]
    label: Any


@dataclass(frozen=True)
class Series:
    """`pen` numbers the line's style or the area's shade. Marks are the heads of stems; dots pick out values."""

    kind: Literal["line", "stems", "marks", "area", "bars", "rule", "dots"]
    paths: tuple[tuple[Point, ...], ...]
    label: Any = None
    pen: int = 0
    # How wide a bar is.
    spacing: float = 0


@dataclass(frozen=True)
class Plot:
    x: Ruler
    y: Ruler
    series: tuple[Series, ...]
