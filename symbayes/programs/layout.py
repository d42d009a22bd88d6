"""What the templates call to keep lines short, and to keep the user's words inside their comments."""

from __future__ import annotations

import textwrap

from symbayes.errors import printable
from symbayes.programs.printers import Language

WIDTH, COMMENT_WIDTH = 100, 88


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def commented(text: str, language: Language, indent: int = 0) -> str:
    """The inside of a docstring, or a block of comments. A line's continuations keep its indent."""
    margin = " " * indent + ("# " if language == "r" else "")
    lines = []
    for line in text.strip().split("\n"):
        lead = margin + " " * (len(line) - len(line.lstrip()))
        lines += textwrap.wrap(
            one_line(line),
            COMMENT_WIDTH,
            initial_indent=lead,
            subsequent_indent=lead + "    " * (lead != margin),
            break_long_words=False,
            break_on_hyphens=False,
        ) or [margin.rstrip()]
    block = "\n".join(lines)
    return block if language == "r" else block.replace("\\", "\\\\").replace('"', '\\"')


def folded(start: str, code: str, language: Language, end: str = "") -> str:
    """A statement, broken between its terms if it is long, or else within its brackets."""
    if len(start + code + end) <= WIDTH:
        return start + code + end
    margin = " " * (len(start) - len(start.lstrip()))
    terms = _pieces(code, (" + ", " - "), deepest=0)
    if len(terms) > 1 and language == "python":
        return "\n".join([f"{start}(", *(f"{margin}    {term.strip()}" for term in terms), f"{margin}){end}"])
    if len(terms) > 1:
        # R ends a statement at a line's end unless an operator is left waiting.
        return start + terms[0] + "".join(f"{term[:2]}\n{margin}  {term[3:]}" for term in terms[1:]) + end
    first, *rest = _pieces(code, (", ", " for ", " + "), deepest=2)
    lines = [start + first]
    for piece in rest:
        if len(lines[-1] + piece) < WIDTH:
            lines[-1] += piece
        else:
            lines[-1:] = [lines[-1] + "," * piece.startswith(","), f"{margin}    {piece.lstrip(', ')}"]
    return "\n".join(lines) + end


def _pieces(code: str, marks: tuple[str, ...], *, deepest: int) -> list[str]:
    """The code, cut before the marks that lie within the fewest brackets."""
    depths, depth = {}, 0
    for position, letter in enumerate(code):
        depth += (letter in "([") - (letter in ")]")
        if code.startswith(marks, position):
            depths[position] = depth
    least = min([deepest, *depths.values()])
    cuts = [0, *(position for position, depth in depths.items() if depth == least)]
    return [code[start:stop] for start, stop in zip(cuts, [*cuts[1:], len(code)], strict=True)]
