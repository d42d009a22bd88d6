"""Formulas as LaTeX."""

from __future__ import annotations

import re
from copy import copy

from symbayes.notation.arrays import listed_entries
from symbayes.notation.printer import ATOM, POWER, PRODUCT, SUM, Printer, spelled_out, starts_with_digit
from symbayes.notation.spelling import GREEK, spelling
from symbayes.notation.tex_text import escape
from symbayes.notation.tree import (
    DOTS,
    Apply,
    Big,
    Call,
    Derivative,
    Dot,
    Frac,
    Index,
    Integral,
    Mul,
    Node,
    Num,
    Pow,
    Spelled,
    Sym,
    size,
    walk,
)

NAMES = {
    **{name: "\\" + name for name in ("exp", "log", "sin", "cos", "tan", "arctan", "max", "min", "Gamma", "Phi")},
    "Beta": r"\mathrm{B}",
    "phi": r"\phi",
    "digamma": r"\psi",
    "trigamma": r"\psi'",
    "gamma_below": "G",
}
# Functions whose first argument is written as a subscript.
SUBSCRIPTED = {"besseli": "I", "beta_below": "I", "student_below": "T", "multigamma": r"\Gamma"}
DELIMITERS = {"{": r"\{", "}": r"\}"}
TALL = re.compile(r"\\(?:frac|sum|prod|int|binom|left|begin)")
LARGEST_RAISED = 14


class LatexPrinter(Printer):
    """`compact` is the style for exponents and running text: slashes, and sums without their limits."""

    RELATIONS = {
        **{op: op for op in ("<", ">", "=", ":")},
        **{op: "\\" + op for op in ("in", "approx", "propto", "to")},
        "<=": r"\le",
        ">=": r"\ge",
        "!=": r"\ne",
        "~": r"\sim",
        "|": r"\mid",
        "union": r"\cup",
        "gap": r"\quad",
    }
    CONSTANTS = {"pi": r"\pi", "inf": r"\infty", "dots": r"\dots", "Identity": "I", "any": r"\cdot"}

    def __init__(self, *, compact: bool = False, uses_e: bool = True) -> None:
        self.compact, self.uses_e = compact, uses_e

    def small(self, tree: Node) -> str:
        printer = copy(self)
        printer.compact = True
        return printer(tree)

    def level(self, tree: Node) -> int:
        match tree:
            case Call("beta_above" | "gamma_above", _):
                return SUM
            case Call("exp" | "transpose" | "sqrt" | "log" | "factorial", _):
                return POWER
        return super().level(tree)

    def bracket(self, text: str, brackets: str = "()") -> str:
        left, right = (DELIMITERS.get(b, b) for b in brackets)
        return (
            rf"\left{left}{text}\right{right}"
            if TALL.search(_outside_scripts(text)) and not self.compact
            else left + text + right
        )

    def words(self, words: str) -> str:
        return rf"\mathrm{{{words}}}" if words.isascii() and words.isalnum() else rf"\text{{{escape(words)}}}"

    def number(self, mantissa: str, exponent: str) -> str:
        if not exponent:
            return mantissa
        return ("" if mantissa == "1" else mantissa + r" \times ") + f"10^{{{exponent}}}"

    def name(self, base: Node, indices: tuple[Node, ...]) -> str:
        if isinstance(base, Index):
            return self.name(base.base, base.indices + indices)
        lowered = [self.small(index) for index in indices]
        if isinstance(base, Spelled):
            # Braces keep a script of its own from colliding with one that it is given.
            text = base.latex if re.fullmatch(r"\\?[A-Za-z]+(\{\w\})?", base.latex) else f"{{{base.latex}}}"
        elif isinstance(base, Sym):
            stem, accent, subscripts = spelling(base.name)
            accent = "widehat" if accent and not spelling(base.name).is_letter else accent
            text = rf"\{accent}{{{_letters(stem)}}}" if accent else _letters(stem)
            lowered = [*map(_letters, subscripts), *lowered]
        else:
            text = self.operand(base, ATOM)
        letters_only = len(indices) == len(lowered) and all(isinstance(index, Sym) for index in indices)
        return text + (_script("_", (" " if letters_only else ",").join(lowered)) if lowered else "")

    def product(self, tree: Mul) -> str:
        text = ""
        for position, factor in enumerate(tree.factors):
            shown = self.factor(factor, last=position == len(tree.factors) - 1)
            if self.compact and isinstance(spelled_out(factor), Frac):
                shown = self.bracket(shown)
            text += (self.gap(tree, tree.factors[position - 1], factor, shown) if position else "") + shown
        return text

    def factor(self, tree: Node, *, last: bool) -> str:
        if isinstance(tree, Call) and tree.name in ("log", "cos", "sin") and not last:
            return NAMES[tree.name] + self.bracket(self(tree.arguments[0]))
        if isinstance(tree, Big) and tree.operator == "prod" and not last:
            return self.bracket(self(tree), "[]")
        return super().factor(tree, last=last)

    def gap(self, product: Mul, before: Node, after: Node, shown: str) -> str:
        after_number = isinstance(before, Num) and shown.startswith(r"\frac")
        if product.spaced or after_number or before == Num(0) or (starts_with_digit(after) and shown[0].isdigit()):
            return r" \cdot "
        if isinstance(after, Num) and shown.startswith(r"\frac"):
            return r" \cdot "
        return r"\," if _needs_air(before) or (_needs_air(after) and not isinstance(before, (Num, Frac))) else " "

    def array(self, items: tuple[Node, ...]) -> str:
        rows = [listed_entries(item) for item in items]
        if not rows or None in rows:
            return super().array(items)
        cells = r" \\ ".join(" & ".join(map(self.small, row or ())) for row in rows)
        return (
            rf"\left(\begin{{smallmatrix}}{cells}\end{{smallmatrix}}\right)"
            if self.compact
            else rf"\begin{{pmatrix}}{cells}\end{{pmatrix}}"
        )

    def fraction(self, numerator: Node, denominator: Node) -> str:
        if self.compact:
            return self.slash(numerator, denominator)
        is_double = all(isinstance(part, Frac) and size(part) <= 13 for part in (numerator, denominator))
        storey = self.small if is_double else self.storey
        return rf"\frac{{{storey(numerator)}}}{{{storey(denominator)}}}"

    def storey(self, tree: Node) -> str:
        """Within a fraction, further small fractions take a slash."""
        inner = [part for part in walk(tree) if isinstance(spelled_out(part), Frac)]
        return self.small(tree) if inner and all(size(part) <= 7 for part in inner) else self(tree)

    def power(self, base: Node, exponent: Node) -> str:
        return self.operand(base, ATOM) + _script("^", self.small(exponent))

    def exponential(self, argument: Node) -> str:
        parts = list(walk(argument))
        weight = len(parts) + sum(
            4 * isinstance(p, Frac) - 3 * isinstance(p, Big) - 2 * isinstance(p, Index) for p in parts
        )
        squares = any(isinstance(p, Pow) and not isinstance(p.base, Sym) for p in parts)
        if self.uses_e and not any(isinstance(p, Dot) for p in parts) and weight <= LARGEST_RAISED and not squares:
            return "e" + _script("^", self.small(argument))
        return r"\exp" + self.bracket(self(argument))

    def call(self, name: str, arguments: tuple[Node, ...]) -> str:
        first = arguments[0]
        match name:
            case "exp":
                return self.exponential(first)
            case "sqrt":
                return rf"\sqrt{{{self(first)}}}"
            case "log" | "cos" | "sin" if isinstance(first, (Sym, Index, Num)) and self.level(first) == ATOM:
                return f"{NAMES[name]} {self(first)}"
            case "log" if isinstance(first, Apply) or (isinstance(first, Call) and first.name == "binomial"):
                return rf"\log {self(first)}"
            case "abs" | "det":
                return self.bracket(self(first), "||")
            case "factorial":
                return self.operand(first, ATOM) + "!"
            case "binomial":
                return rf"\binom{{{self(first)}}}{{{self(arguments[1])}}}"
            case "transpose":
                return self.operand(first, ATOM) + r"^{\top}"
            case "indicator":
                return r"\mathbf{1}" + self.bracket(self.small(first), "{}")
            case "floor":
                return rf"\lfloor {self.small(first)}\rfloor"
            case "mean" if isinstance(first, (Sym, Index)):
                return self._barred(first)
            case "over_values":
                return rf"\sum{_script('_', self.small(first))} {self.operand(arguments[1], PRODUCT)}"
            case "over":
                return rf"\int {self(arguments[1])}\,d {self._spaced_variable(first)}"
            case "sum":
                return rf"\sum_j {self(Index(first, (Sym('j'),)))}"
            case "pm":
                return self(first) + self.infix(r"\pm") + self.operand(arguments[1], PRODUCT)
            case "beta_above" | "gamma_above":
                return "1 - " + self.call(name.replace("above", "below"), arguments)
            case "normal_point" | "student_point":
                return ("z" if name == "normal_point" else "t") + _script("_", r",\,".join(map(self.small, arguments)))
            case _ if name in SUBSCRIPTED:
                return SUBSCRIPTED[name] + _script("_", self.small(first)) + self.bracket(self.listed(arguments[1:]))
        return NAMES.get(name, rf"\operatorname{{{name}}}") + self.bracket(self.listed(arguments))

    def _barred(self, sample: Sym | Index) -> str:
        shown = self(sample)
        if shown.startswith("{"):
            return rf"\overline{{{shown}}}"
        stem, subscript = re.fullmatch(r"((?:\\_|[^_])*)(.*)", shown).groups()  # type: ignore[union-attr]
        return (rf"\overline{{{stem}}}" if stem.startswith((r"\math", r"\text")) else rf"\bar{{{stem}}}") + subscript

    def big(self, tree: Big) -> str:
        brief = tree.operator in ("max", "min") or tree.high == DOTS or (self.compact and tree.low == Num(1))
        if brief:
            limits = _script("_", self.small(tree.index))
        else:
            limits = f"_{{{self.small(tree.index)}={self.small(tree.low)}}}" + _script("^", self.small(tree.high))
        return rf"\{tree.operator}{limits} {self.operand(tree.body, PRODUCT)}"

    def integral(self, tree: Integral) -> str:
        limits = _script("_", self.small(tree.low)) + _script("^", self.small(tree.high))
        return rf"\int{limits} {self.factor(tree.body, last=False)}\,d {self._spaced_variable(tree.variable)}"

    def _spaced_variable(self, variable: Node) -> str:
        return r"\," * _needs_air(variable) + self.operand(variable, POWER + isinstance(variable, Call))

    def derivative(self, tree: Derivative) -> str:
        order = f"^{tree.order}" if tree.order > 1 else ""
        variable = self.operand(tree.variable, ATOM if order else POWER)
        if isinstance(tree.body, (Sym, Index)) or (isinstance(tree.body, Pow) and isinstance(tree.body.base, Sym)):
            return rf"\frac{{d{order} {self(tree.body)}}}{{d {variable}{order}}}"
        return rf"\frac{{\partial{order}}}{{\partial {variable}{order}}} {self.operand(tree.body, PRODUCT)}"


def _needs_air(factor: Node) -> bool:
    match factor:
        case Sym(name) | Index(Sym(name), _):
            return not spelling(name).is_letter
        case Pow(base, exponent):
            return not isinstance(exponent, Num) or _needs_air(base)
        case Call("mean", (sample,)):
            return _needs_air(sample)
        case Call(name, _):
            return name in ("indicator", "factorial", "normal_point", "student_point", "sqrt", "Gamma", "Beta")
    return isinstance(factor, Apply)


def _letters(word: str) -> str:
    if word in GREEK:
        return "\\" + word
    if word.isascii() and (len(word) == 1 or word.isdigit()):
        return word
    return rf"\mathrm{{{word}}}" if word.isascii() and word.isalnum() else rf"\text{{{escape(word)}}}"


def _script(mark: str, text: str) -> str:
    return mark + (text if len(text) == 1 else f"{{{text}}}")


def _outside_scripts(text: str) -> str:
    """The text less its superscripts, whose sums are too small to need tall brackets."""
    return re.sub(r"\^\{(?:[^{}]|\{[^{}]*\})*\}", "", text) if "^{" in text else text


latex = LatexPrinter()
