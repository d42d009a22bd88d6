"""Breaking a wide formula into lines, from an estimate of its width in ems."""

from __future__ import annotations

import re

from symbayes.notation.latex import DELIMITERS, TALL, LatexPrinter
from symbayes.notation.tree import Compare, Frac, Mul, Node, Num, Pow, call

# Marks in printed LaTeX: a line may break here; or break here with a multiplication sign.
BREAK, BREAK_PRODUCT = "\1", "\2"
_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|[^\s\1\2]")
_MATRIX = re.compile(r"\\begin\{(\w*matrix)\}(.*?)\\end\{\1\}")
_RELATIONS = {
    "=",
    "<",
    ">",
    ":",
    *(rf"\{name}" for name in ["le", "ge", "ne", "sim", "mid", "approx", "propto", "in", "to"]),
}
_OPERATIONS = {"+", "-", r"\cdot", r"\times", r"\pm", r"\cup"}
_WIDTHS = {
    **dict.fromkeys((r"\left", r"\right", r"\bigl", r"\bigr", r"\biggl", r"\biggr"), 0.33),
    **dict.fromkeys(("(", ")", "[", "]", "|", "!", "i", "j", "l", "t", "'"), 0.39),
    **dict.fromkeys((r"\exp", r"\log", r"\sin", r"\cos", r"\tan", r"\dots"), 1.7),
    **dict.fromkeys((r"\max", r"\min"), 2.1),
    **dict.fromkeys((r"\bar", r"\hat", r"\tilde", r"\overline", r"\mathrm", r"\mathbf", r"\text", r"\operatorname"), 0),
    **dict.fromkeys(("r", "s", "c", "e", "f"), 0.48),
    r"\sum": 1.7,
    r"\prod": 1.6,
    r"\int": 1.2,
    r"\sqrt": 1.0,
    r"\,": 0.17,
    r"\quad": 1,
    r"\qquad": 2,
    ",": 0.45,
    ".": 0.28,
    "m": 0.88,
    "w": 0.74,
    r"\infty": 1,
    r"\arctan": 3,
}


def width(text: str) -> float:
    tokens = _TOKEN.findall(_MATRIX.sub(_as_one_row, text))[::-1]

    def item(scale: float) -> float:
        token = tokens.pop()
        if token == "{":
            return run(scale)
        if token in (r"\frac", r"\binom"):
            return max(item(scale), item(scale)) + (0.3 if token == r"\frac" else 1.6)
        if token in _RELATIONS or token in _OPERATIONS:
            return scale * (1.35 if scale == 1 else 0.85)
        return scale * _WIDTHS.get(
            token, 0.5 if token.isdigit() else 0.8 if token[-1].isupper() or token[1:2].isupper() else 0.58
        )

    def run(scale: float) -> float:
        total = 0.0
        while tokens and tokens[-1] != "}":
            has_limits = tokens[-1] in (r"\sum", r"\prod", r"\max", r"\min") and scale == 1
            base, scripts = item(scale) if tokens[-1] not in "^_" else 0.0, 0.0
            while tokens and tokens[-1] in "^_":
                tokens.pop()
                scripts = max(scripts, item(max(0.62, scale * 0.8)) + 0.05)
            total += max(base, scripts + 0.2) if has_limits and not in_fraction else base + scripts
        del tokens[-1:]
        return total

    in_fraction = r"\frac" in text
    return run(1)


def _as_one_row(matrix: re.Match[str]) -> str:
    """A matrix is as wide as the widest entry of each column, side by side."""
    columns = zip(*(row.split("&") for row in matrix[2].split(r"\\")), strict=False)
    return r"\left(" + r"\quad ".join(max(column, key=width) for column in columns) + r"\right)"


class _BreakingPrinter(LatexPrinter):
    """Leaves break marks in the parts that are too wide, and only there, so that breaks come at the top levels."""

    def __init__(self, printer: LatexPrinter, limit: float) -> None:
        super().__init__(compact=printer.compact, uses_e=printer.uses_e)
        self.plain, self.limit = printer, limit

    def __call__(self, tree: Node) -> str:
        whole = self.plain(tree)
        if width(whole) <= self.limit:
            return whole
        if isinstance(tree, Pow) and width(self.plain.small(tree.exponent)) * 0.8 > self.limit / 2:
            return self.exponential(Mul((tree.exponent, call("log", tree.base))))
        return super().__call__(tree)

    def small(self, tree: Node) -> str:
        return self.plain.small(tree)

    def infix(self, sign: str) -> str:
        return f" {BREAK}{sign} "

    def listed(self, items: tuple[Node, ...]) -> str:
        return f", {BREAK}".join(map(self, items))

    def words(self, words: str) -> str:
        return BREAK * words.startswith(" ") + super().words(words)

    def gap(self, product: Mul, before: Node, after: Node, shown: str) -> str:
        return super().gap(product, before, after, shown) + BREAK_PRODUCT

    def bracket(self, text: str, brackets: str = "()") -> str:
        if BREAK not in text and BREAK_PRODUCT not in text:
            return super().bracket(text, brackets)
        left, right = (DELIMITERS.get(b, b) for b in brackets)
        tall = "big" if self.compact else "bigg"
        return rf"\{tall}l{left}{text}\{tall}r{right}" if TALL.search(text) else left + text + right

    def number(self, mantissa: str, exponent: str) -> str:
        return super().number(BREAK.join(re.findall(".{1,20}", mantissa)), exponent)

    def exponential(self, argument: Node) -> str:
        return r"\exp" + self.bracket(self(argument))

    def fraction(self, numerator: Node, denominator: Node) -> str:
        if width(self.plain(denominator)) <= self.limit / 2:
            return self(Mul((Frac(Num(1), denominator), numerator)))
        return self.bracket(self(numerator), "[]") + BREAK + r"\Big/" + self.bracket(self(denominator), "[]")

    def call(self, name: str, arguments: tuple[Node, ...]) -> str:
        if name == "sqrt":
            return self.bracket(self(arguments[0]), "[]") + "^{1/2}"
        return super().call(name, arguments)


def broken(formula: Node, printer: LatexPrinter, limit: float) -> list[str]:
    """Lines of at most this width, as far as the formula can be broken."""
    whole = printer(formula)
    if width(whole) <= limit:
        return [whole]
    if isinstance(formula, Compare) and (margin := width(printer(formula.operands[0]))) < limit / 4:
        # A short left side never stands alone on its line.
        right = Compare(formula.operators[1:], formula.operands[1:]) if formula.operators[1:] else formula.operands[1]
        opening, *following = broken(right, printer, limit - margin - 1.5)
        return [f"{printer(formula.operands[0])} {printer.RELATIONS[formula.operators[0]]} {opening}", *following]
    first, *rest = re.split(f"([{BREAK}{BREAK_PRODUCT}])", _BreakingPrinter(printer, limit - 4)(formula))
    lines, used = [first], width(first)
    for mark, piece in zip(rest[::2], rest[1::2], strict=True):
        # A bracket that must itself be broken starts its own line.
        opens = mark == BREAK_PRODUCT and piece.count(r"\biggl") > piece.count(r"\biggr") and used > limit / 4
        if used + width(piece) <= limit - 2 * (len(lines) > 1) and not (opens and piece.startswith(r"\exp")):
            lines[-1], used = lines[-1] + piece, used + width(piece)
            continue
        lines[-1] = re.sub(r"(\\cdot|\\,|\s)+$", "", lines[-1])
        lines.append((r"\times " if mark == BREAK_PRODUCT else "") + piece.removeprefix(r"\quad "))
        used = width(lines[-1])
    return lines
