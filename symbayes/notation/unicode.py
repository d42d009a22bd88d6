"""Formulas as one line of Unicode, for a terminal."""

from __future__ import annotations

import re
import unicodedata

from symbayes.notation.printer import ATOM, POWER, PRODUCT, Printer, spelled_out, starts_with_digit
from symbayes.notation.spelling import GREEK, spelling
from symbayes.notation.tree import ZERO, Big, Call, Const, Derivative, Frac, Index, Integral, Mul, Node, Pow, Sym, Text

SUBSCRIPTS = dict(zip("0123456789aehijklmnoprstuvx+−,", "₀₁₂₃₄₅₆₇₈₉ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ₊₋,", strict=True))
SUPERSCRIPTS = dict(zip("0123456789−n", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻ⁿ", strict=True))
ACCENTS = {"tilde": "\u0303", "hat": "\u0302", "bar": "\u0304"}
NAMES = {
    "Gamma": "Γ",
    "Beta": "B",
    "binomial": "C",
    "Phi": "Φ",
    "phi": "φ",
    "digamma": "ψ",
    "trigamma": "ψ′",
    "gamma_below": "G",
    "multigamma": "Γ",
}
# Functions whose first argument is written as a subscript.
SUBSCRIPTED = {"besseli": "I", "beta_below": "I", "student_below": "T", "multigamma": "Γ"}


class UnicodePrinter(Printer):
    MINUS = "−"
    RELATIONS = {
        **{op: op for op in ("<", ">", "=", "~", "|", ":")},
        "<=": "≤",
        ">=": "≥",
        "!=": "≠",
        "in": "∈",
        "approx": "≈",
        "propto": "∝",
        "to": "→",
        "union": "∪",
        "gap": "",
    }
    CONSTANTS = {"pi": "π", "inf": "∞", "dots": "…", "Identity": "I", "any": "·"}

    def level(self, tree: Node) -> int:
        if isinstance(tree, Call) and tree.name in ("beta_above", "gamma_above"):
            return PRODUCT - 1
        return POWER if isinstance(tree, Call) and tree.name in ("sqrt", "transpose") else super().level(tree)

    def number(self, mantissa: str, exponent: str) -> str:
        mantissa = mantissa.replace("-", "−")
        if not exponent:
            return mantissa
        return ("" if mantissa == "1" else f"{mantissa} × ") + "10" + _raised(exponent.replace("-", "−"))

    def name(self, base: Node, indices: tuple[Node, ...]) -> str:
        if isinstance(base, Index):
            return self.name(base.base, base.indices + indices)
        lowered = [self(index).replace(" ", "") for index in indices]
        if not isinstance(base, Sym):
            return self.operand(base, ATOM) + _lowered(lowered)
        stem, accent, subscripts = spelling(base.name)
        letter = unicodedata.normalize("NFC", GREEK.get(stem, stem) + ACCENTS.get(accent or "", ""))
        return letter + _lowered([*(GREEK.get(s, s) for s in subscripts), *lowered])

    def product(self, tree: Mul) -> str:
        text, previous = "", None
        for position, factor in enumerate(tree.factors):
            last = position == len(tree.factors) - 1
            shown = self.factor(factor, last=last)
            if isinstance(spelled_out(factor), Frac) and not tree.spaced:
                shown = self.bracket(shown)
            if previous is None:
                gap = ""
            elif (
                tree.spaced
                or previous == ZERO
                or shown[0].isdigit()
                and "/" in shown
                or (starts_with_digit(factor) and shown[0] != "(")
            ):
                gap = " · "
            else:
                gap = "" if _is_tight(previous, text) and (_is_tight(factor, shown) or shown[0] in "(Σ") else " "
            text, previous = text + gap + shown, factor
        return text

    def power(self, base: Node, exponent: Node) -> str:
        raised = self(exponent)
        if all(c in SUPERSCRIPTS for c in raised):
            return self.operand(base, ATOM) + _raised(raised)
        return f"{self.operand(base, ATOM)}^{self.operand(exponent, ATOM)}"

    def call(self, name: str, arguments: tuple[Node, ...]) -> str:
        first = arguments[0]
        match name:
            case "sqrt":
                return "√" + self.operand(first, ATOM)
            case "abs" | "det":
                return f"|{self(first)}|"
            case "factorial":
                return self.operand(first, ATOM) + "!"
            case "transpose":
                return self.operand(first, ATOM) + "′"
            case "indicator":
                return f"1{{{self(first)}}}"
            case "floor":
                return f"⌊{self(first)}⌋"
            case "mean" if isinstance(first, Sym) and spelling(first.name).is_letter:
                accent = ACCENTS["tilde"] if spelling(first.name).accent else ""
                shown = self(Sym(first.name.removesuffix("_new")))
                return unicodedata.normalize("NFC", shown[0] + accent + ACCENTS["bar"]) + shown[1:]
            case "over_values":
                return f"Σ{_lowered([self(first)])} {self.operand(arguments[1], PRODUCT)}"
            case "over":
                return f"∫ {self(arguments[1])} d{self.operand(first, POWER)}"
            case "sum":
                return f"Σⱼ {self(Index(first, (Sym('j'),)))}"
            case "pm":
                return f"{self(first)} ± {self.operand(arguments[1], PRODUCT)}"
            case "beta_above" | "gamma_above":
                return "1 − " + self.call(name.replace("above", "below"), arguments)
            case "normal_point" | "student_point":
                return ("z" if name == "normal_point" else "t") + f"_({self.listed(arguments)})"
            case _ if name in SUBSCRIPTED:
                return SUBSCRIPTED[name] + _lowered([self.operand(first, ATOM)]) + f"({self.listed(arguments[1:])})"
        return f"{NAMES.get(name, name)}({self.listed(arguments)})"

    def big(self, tree: Big) -> str:
        sign = {"sum": "Σ", "prod": "Π"}.get(tree.operator, tree.operator)
        if tree.index.name in ("i", "j", "k", "l"):
            limits = _lowered([self(tree.index)])
        else:
            limits = f"_({self(tree.index)} = {self(tree.low)}…{self(tree.high)})"
        return f"{sign}{limits} {self.operand(tree.body, PRODUCT)}"

    def integral(self, tree: Integral) -> str:
        limits = f"[{self(tree.low)}, {self(tree.high)}]"
        return f"∫{limits} {self.factor(tree.body, last=False)} d{self.operand(tree.variable, POWER)}"

    def derivative(self, tree: Derivative) -> str:
        order = _raised(str(tree.order)) if tree.order > 1 else ""
        if isinstance(tree.body, (Sym, Pow)) and not order:
            return f"d{self(tree.body)}/d{self(tree.variable)}"
        return f"∂{order}/∂{self.operand(tree.variable, ATOM)}{order} {self.operand(tree.body, PRODUCT)}"


def _is_tight(factor: Node, shown: str) -> bool:
    """Whether a factor reads well with no space beside it: a letter, a number, or a small power of one."""
    match factor:
        case Pow(base, _):
            return "^" not in shown and _is_tight(base, shown)
        case Index(base, _) | Call("mean" | "inv" | "transpose", (base,)):
            return _is_tight(base, shown)
        case Sym(name):
            return spelling(name).is_letter and not re.search(r"_[\w,]*$", shown)
    return (
        isinstance(factor, Const)
        or (isinstance(factor, Text) and factor.words.endswith("-"))
        or starts_with_digit(factor)
    )


def _lowered(parts: list[str]) -> str:
    text = ",".join(parts)
    if all(c in SUBSCRIPTS for c in text) and all(len(part) == 1 or part.isdigit() for part in parts):
        return "".join(SUBSCRIPTS[c] for c in text if c != "," or any(map(str.isdigit, text)))
    return "_" + text


def _raised(text: str) -> str:
    return "".join(SUPERSCRIPTS[c] for c in text)


unicode = UnicodePrinter()
