"""read(...): its arguments, and the numbers that take its place."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from symbayes.errors import did_you_mean, located
from symbayes.language.parser import Statement
from symbayes.model.model import Source
from symbayes.notation.columns import Listed
from symbayes.notation.matrices import is_array, shape_of
from symbayes.notation.source import source
from symbayes.notation.tree import Call, Compare, Group, Node, Num, Sym, Text, rebuilt

# For a list inside a formula or inside another list, which becomes part of the formula.
MOST_WRITTEN_OUT = 100_000
USAGE = 'read takes a file and a column, each in double quotes, as in read("counts.csv", "count")'
EXAMPLES = {
    "sheet": 'sheet="Week 1"',
    "decimal": 'decimal="," or decimal="."',
    "sep": 'sep=";", with one character',
    "last": "last=40, for the last row of data",
    "totals": 'totals="none"',
}


def is_read(tree: Any) -> bool:
    return isinstance(tree, Call) and tree.name == "read"


class Reads:
    """Reads files relative to one folder, and notes where each list came from."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.sources: list[Source] = []

    def values(self, call: Node, statement: Statement, name: str = "") -> Listed:
        from symbayes.data.grid import Request  # most models read no file
        from symbayes.data.reading import read_columns

        assert isinstance(call, Call)
        request = Request(**_arguments(call, statement))
        path = self.folder / os.path.expanduser(request.file)
        with located(statement.places.get("read", statement.place)):
            listed, columns, sheet = read_columns(path, request)
        self.sources.append(Source(name, request.file, path.resolve(), columns, sheet, len(listed)))
        return listed

    def written_out(self, part: Any, statement: Statement, name: str = "") -> Any:
        """A clause or a formula, with a list in the place of each read(...)."""
        if isinstance(part, tuple):
            return type(part)(*(self.written_out(item, statement, name) for item in part))
        if not is_read(part):
            return rebuilt(part, lambda child: self.written_out(child, statement, name))
        listed = self.values(part, statement, name)
        if len(listed) * (*shape_of(listed), 1)[1] > MOST_WRITTEN_OUT:
            raise statement.error(
                f"a read(...) within a list or a formula is past the limit of {MOST_WRITTEN_OUT:,} values; "
                "give it a name of its own",
                "read",
            )
        return _as_typed(listed)


def _as_typed(value: Any) -> Node:
    return Group("[]", tuple(map(_as_typed, value))) if is_array(value) else Num(value)


def _arguments(call: Call, statement: Statement) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for position, argument in enumerate(call.arguments):
        match position, argument:
            case 0, Text(file) if file.strip() and "\0" not in file:
                found["file"] = file
            case _, Compare(("=",), (Sym(keyword), value)) if keyword not in ("column", "columns"):
                if keyword in found:
                    raise statement.error(f"{keyword} is given twice", keyword)
                found[keyword] = _option(keyword, value, statement)
            case (1, names) | (_, Compare(("=",), (Sym(), names))) if "columns" not in found:
                found |= _columns(names.operands[1] if isinstance(names, Compare) else names, statement)
            case _:
                raise statement.error(f"{USAGE}; several columns go in square brackets", "read")
    if "file" not in found:
        raise statement.error(USAGE, "read")
    return found


def _columns(typed: Node, statement: Statement) -> dict[str, Any]:
    match typed:
        case Text(name) if name.strip():
            return {"columns": (name,)}
        case Group("[]", items) | Call("c", items) if items:
            names = [item.words for item in items if isinstance(item, Text) and item.words.strip()]
            if len(names) == len(items):
                return {"columns": tuple(names), "as_matrix": True}
    raise statement.error(f"{USAGE}, not {source(typed)}", "read")


def _option(keyword: str, value: Node, statement: Statement) -> str | int:
    match keyword, value:
        case ("sheet", Text(words)) | ("decimal", Text("." | "," as words)) | ("totals", Text("none" as words)):
            return words
        case "sep", Text(words) if len(words) == 1 or words == "\\t":
            return words.replace("\\t", "\t")
        case "last", Num(int(row)) if 0 < row < 10**9:
            return row
    if keyword in EXAMPLES:
        raise statement.error(f"write {EXAMPLES[keyword]}", keyword)
    advice = did_you_mean(keyword, EXAMPLES) or f"; it takes {', '.join(EXAMPLES)}"
    raise statement.error(f"read has no option {keyword}{advice}", keyword)
