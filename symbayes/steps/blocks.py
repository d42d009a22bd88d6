"""The parts of a set of notes, as plain data. Templates choose their words and layout."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from symbayes.notation.tree import Node
from symbayes.steps.plots import Plot


@dataclass(frozen=True)
class Say:
    """A sentence or phrase: its key in the wording file, and what fills its slots."""

    key: str
    slots: Mapping[str, Any] = field(default_factory=dict)


def say(key: str, **slots: Any) -> Say:
    return Say(key, slots)


class Step(NamedTuple):
    """`relation` is =, propto or approx, and joins this formula to the one before. `rule` names the move."""

    relation: str
    formula: Node
    rule: Say | None = None


@dataclass(frozen=True)
class Chain:
    left: Node
    steps: tuple[Step, ...]
    # Works out the same chain in smaller steps, for notes that show every one.
    finer: Callable[[], tuple[Step, ...]] | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Display:
    """Statements side by side, such as a result and the definitions of its names."""

    statements: tuple[Node, ...]
    boxed: bool = False
    # The density of the distribution stated, which notes that show every step write out.
    density: Callable[[], Node] | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Table:
    header: tuple[Node | Say, ...]
    rows: tuple[tuple[Node | Say | None, ...], ...]
    # Whether the last row sums the others.
    total: bool = False


@dataclass(frozen=True)
class Listing:
    """The numbered steps of an algorithm."""

    items: tuple[Say, ...]


@dataclass(frozen=True)
class Figure:
    """One plot, or several small ones with the same legend."""

    plots: tuple[Plot, ...]
    caption: Say
    is_square: bool = False


Block: TypeAlias = Say | Chain | Display | Table | Listing | Figure


@dataclass
class Section:
    heading: Say | None
    blocks: list[Block] = field(default_factory=list)

    def say(self, key: str, **slots: Any) -> None:
        self.blocks.append(Say(key, slots))

    def show(self, statements: Sequence[Node], *, boxed: bool = False) -> None:
        if statements:
            self.blocks.append(Display(tuple(statements), boxed))

    def add(self, *blocks: Block | None) -> None:
        self.blocks.extend(block for block in blocks if block is not None)
