"""The sizes of samples, groups and arrays, taken from the lists that were given and checked against each other."""

from __future__ import annotations

from typing import Any

from symbayes.errors import SymbayesError, located
from symbayes.model.values import Values
from symbayes.notation.columns import Long
from symbayes.notation.evaluate import Scope
from symbayes.notation.matrices import Groups, is_array, shape_of
from symbayes.notation.source import source
from symbayes.notation.tree import Call, Index, Node, Num, Sym, names

LARGEST_DIMENSION = 200


def set_sizes(values: Values) -> None:
    origins: dict[Node, str] = {}
    for name in list(values.lists):
        with located(values.places.get(Sym(name))):
            _take_list(values, name, origins)
    for summary, formula in values.summaries.items():
        for name in names(summary) & set(values.shapes):
            rank = 2 if isinstance(summary, Call) and summary.name == "var" else 1
            with located(values.places.get(summary)):
                _measure(values, source(summary), Scope({})(formula), values.shapes[name] * rank, origins)
    for name, shape in values.shapes.items():
        is_square = len(shape) == 2 and shape[0] == shape[1]
        if is_square and values.scope().has(shape[0]) and values.scope()(shape[0]) > LARGEST_DIMENSION:
            raise SymbayesError(f"{name} is past the limit of {LARGEST_DIMENSION} rows for a square matrix")


def _take_list(values: Values, name: str, origins: dict[Node, str]) -> None:
    ranges, listed = values.ranges_of(name), values.lists[name]
    if not ranges and name not in values.shapes:
        raise SymbayesError(f"{name} is a single number in the model; for a list, write {name}[i] there")
    if len(ranges) == 2 and ranges[1].index.name in names(ranges[0].count):
        ranges, values.lists[name] = ranges[::-1], Groups(listed)
    sizes = (*(count for _, count in ranges), *values.shapes.get(name, ()))
    if name.endswith("_new") and len(shape_of(listed)) == len(sizes) + 1:
        sizes = (Sym("n_new"), *sizes)
    _measure(values, name, listed, sizes, origins)


def _measure(values: Values, name: str, listed: Any, sizes: tuple[Node, ...], origins: dict[Node, str]) -> None:
    level = [listed]
    for depth, size in enumerate(sizes):
        if not all(map(is_array, level)):
            raise SymbayesError(f"{name} is {_kind(len(sizes))} in the model, as in {name} = [[1, 2], [3, 4]]")
        lengths = tuple(map(len, level))
        if isinstance(size, Index) and isinstance(size.base, Sym):
            if 0 in lengths:
                raise SymbayesError(f"group {lengths.index(0) + 1} of {name} is empty; leave it out")
            if values.lists.setdefault(size.base.name, lengths) != lengths:
                raise SymbayesError(
                    f"the groups of {name} have {list(lengths)} values, which contradicts {size.base.name}"
                )
        elif odd := [k for k, length in enumerate(lengths) if length != lengths[0]]:
            advice = f"; for groups of different sizes, write i = 1..{source(size)}[j]" if name in values.nested else ""
            raise SymbayesError(
                f"row {odd[0] + 1} of {name} has {lengths[odd[0]]} values, but row 1 has {lengths[0]}{advice}"
            )
        elif lengths:
            unit = "values" if len(sizes) == 1 else "columns" if depth else "rows"
            _set(values, size, lengths[0], (name, unit), origins)
        # The rows of a long list are all alike, so the first stands for them.
        level = [item for row in level for item in (row[:1] if _is_even(row, sizes) else row)]
    if any(map(is_array, level)):
        raise SymbayesError(f"{name} is {_kind(len(sizes))} in the model, not {_kind(len(sizes) + 1)}")


def _is_even(listed: Any, sizes: tuple[Node, ...]) -> bool:
    return isinstance(listed, Long) and not any(isinstance(size, Index) for size in sizes)


def _kind(depth: int) -> str:
    return "a list of numbers" if depth == 1 else "a list of " + " of ".join(["lists"] * (depth - 1))


def _set(values: Values, size: Node, length: int, origin: tuple[str, str], origins: dict[Node, str]) -> None:
    name, unit = origin
    if isinstance(size, Sym) and size not in values.scalars:
        values.scalars[size], origins[size] = Num(length), f"{name} has {length} {unit}"
    elif values.scope().has(size) and values.scope()(size) != length:
        other = origins.get(size, f"the size {source(size)} is {values.scope()(size)}")
        raise SymbayesError(f"{name} has {length} {unit}, which contradicts the rest: {other}")
