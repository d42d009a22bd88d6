"""SymPy's NumPy and R printers, with the idioms that keep a formula in the order in which it was derived."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

import sympy
from sympy.core.symbol import Str
from sympy.printing.numpy import NumPyPrinter
from sympy.printing.precedence import PRECEDENCE, precedence
from sympy.printing.rcode import RCodePrinter

from symbayes.errors import SymbayesError
from symbayes.notation.symbols import Expr

Language = Literal["python", "r"]
LOGIC, RELATION, SUM, PRODUCT, ATOM = (PRECEDENCE[level] for level in ("And", "Relational", "Add", "Mul", "Func"))
# Python and R rank a matrix product differently, so it is always bracketed within an ordinary one.
MATRIX_PRODUCT = SUM + 1
TIGHTNESS = {"": 0, "relation": RELATION, "term": SUM + 1, "factor": PRODUCT, "divisor": PRODUCT + 1, "atom": ATOM}


class Unexportable(SymbayesError):
    """A result has no exact counterpart in code."""


class Wording(NamedTuple):
    """{0:term} brackets an operand that binds less tightly than a term. {all} lists every operand."""

    python: str
    r: str
    level: int = ATOM


def _alike(text: str, level: int = ATOM) -> Wording:
    return Wording(text, text, level)


IDIOMS = {
    "literal": _alike("{0}"),
    "add": _alike("{0} + {1:term}", SUM),
    "subtract": _alike("{0} - {1:term}", SUM),
    "negate": _alike("-{0:factor}", SUM),
    "multiply": _alike("{0:factor} * {1:factor}", PRODUCT),
    "divide": _alike("{0:factor} / {1:divisor}", PRODUCT),
    **{sign: _alike(f"{{0}} {sign} {{1}}", RELATION) for sign in ("<", "<=", ">", ">=", "!=")},
    "=": _alike("{0} == {1}", RELATION),
    "and": Wording("{0:relation} and {1:relation}", "{0:relation} && {1:relation}", LOGIC),
    "or": Wording("{0:relation} or {1:relation}", "{0:relation} || {1:relation}", LOGIC),
    "and each": Wording("{0:atom} & {1:atom}", "{0:relation} & {1:relation}", LOGIC),
    "or each": Wording("{0:atom} | {1:atom}", "{0:relation} | {1:relation}", LOGIC),
    "check": Wording("if not {0:relation}:", "stopifnot({0})"),
    "indicator": Wording("np.where({0}, 1.0, 0.0)", "as.numeric({0})"),
    "Gamma": Wording("np.vectorize(math.gamma)({0})", "gamma({0})"),
    "max": _alike("max({0}, {1})"),
    "min": _alike("min({0}, {1})"),
    "max each": Wording("np.maximum({0}, {1})", "pmax({0}, {1})"),
    "min each": Wording("np.minimum({0}, {1})", "pmin({0}, {1})"),
    # Samples and loops.
    **{f"{name} of": Wording(f"np.{name}({{0}})", f"{name}({{0}})") for name in ("sum", "prod", "max", "min", "all")},
    "mean of": Wording("np.mean({0})", "mean({0})"),
    "mean of rows": Wording("np.mean({0}, axis=0)", "colMeans({0})"),
    "sum of rows": Wording("np.sum({0}, axis=0)", "colSums({0})"),
    "rows less": Wording("({0} - {1:term})", "sweep({0}, 2, {1})"),
    "scatter": Wording("{0:atom}.T @ {0:atom}", "crossprod({0})", MATRIX_PRODUCT),
    "count to": Wording("np.arange(1.0, {0} + 1)", "seq_len({0})"),
    "repeat": Wording("np.full({1}, {0})", "rep({0}, {1})"),
    "loop": Wording("[{0} for {1} in range({2})]", "sapply(seq_len({2}), function({1}) {0})"),
    "array": Wording("np.array({0})", "{0}"),
    "loop of rows": Wording(
        "np.array([{0} for {1} in range({2})])", "do.call(rbind, lapply(seq_len({2}), function({1}) {0}))"
    ),
    "loop adding": Wording("sum({0} for {1} in range({2}))", "Reduce(`+`, lapply(seq_len({2}), function({1}) {0}), 0)"),
    "position": Wording("({0} + 1)", "{0}"),
    "entry": _alike("{0:atom}[{1}]"),
    "group": Wording("{0}[{1}]", "{0}[[{1}]]"),
    "row": Wording("{0:atom}[{1}]", "{0:atom}[{1}, ]"),
    "column": Wording("{0:atom}[:, {1}]", "{0:atom}[, {1}]"),
    "cell": _alike("{0:atom}[{1}, {2}]"),
    # Vectors and matrices. A vector has one dimension, whether it stands for a row or a column.
    "vector": Wording("np.array([{all}], dtype=float)", "c({all})"),
    "matrix": Wording("np.array([{all}])", "rbind({all})"),
    "identity": Wording("np.eye({0})", "diag({0})"),
    "transpose": Wording("{0:atom}.T", "t({0})"),
    "as row": Wording("{0:atom}", "t({0})"),
    "matmul": Wording("{0:term} @ {1:atom}", "{0:term} %*% {1:atom}", MATRIX_PRODUCT),
    "flat": Wording("{0}", "drop({0})", MATRIX_PRODUCT),
    "outer": Wording("np.outer({0}, {1})", "outer({0}, {1})"),
    "inv": Wording("np.linalg.inv({0})", "solve({0})"),
    "det": Wording("np.linalg.det({0})", "det({0})"),
    "tr": Wording("np.trace({0})", "sum(diag({0}))"),
    "regular": Wording("np.linalg.cond({0}) < 1e15", "rcond({0}) > 1e-15", RELATION),
    # Weights in logs. The templates define those of these functions that a language lacks.
    "log_gamma": Wording("log_gamma({0})", "lgamma({0})"),
    "log_beta": Wording("log_beta({0}, {1})", "lbeta({0}, {1})"),
    "log_choose": Wording("log_choose({0}, {1})", "lchoose({0}, {1})"),
    "log_Phi": Wording("log_normal_cdf({0})", "pnorm({0}, log.p = TRUE)"),
    "log_power": _alike("log_power({0}, {1})"),
    "log_add": Wording("np.logaddexp({0}, {1})", "log_add({0}, {1})"),
    "log_if": Wording("np.where({0}, {1}, -np.inf)", "(if ({0}) {1} else -Inf)"),
    "log_if each": Wording("np.where({0}, {1}, -np.inf)", "ifelse({0}, {1}, -Inf)"),
    "normalised": _alike("normalised({0})"),
}


class Idiom(sympy.Expr):  # type: ignore[misc]
    """An operation that SymPy neither reorders nor evaluates."""

    is_commutative = True

    @property
    def name(self) -> str:
        return str(self.args[0])


def idiom(name: str, *operands: Expr | str) -> Expr:
    return Idiom(Str(name), *(Str(operand) if isinstance(operand, str) else operand for operand in operands))


class _Operand(NamedTuple):
    text: str
    level: int

    def __format__(self, place: str) -> str:
        return self.text if self.level >= TIGHTNESS[place] else f"({self.text})"


class _Idioms:
    language: str
    spoken: Language
    _print: Any

    def _level(self, code: Expr) -> int:
        if not isinstance(code, Idiom):
            return precedence(code)
        is_call = self.spoken == "r" and code.name in ("flat", "scatter")
        return ATOM if is_call else IDIOMS[code.name].level

    def parenthesize(self, item: Expr, level: int, strict: bool = False) -> str:
        is_loose = self._level(item) < level or (not strict and self._level(item) == level)
        return f"({self._print(item)})" if is_loose else self._print(item)

    def _print_Str(self, text: Str) -> str:
        return text.name

    def _print_Idiom(self, code: Idiom) -> str:
        operands = [_Operand(self._print(operand), self._level(operand)) for operand in code.args[1:]]
        if code.name == "matmul" and operands[0].level > MATRIX_PRODUCT:
            operands[0] = _Operand(f"{operands[0]:atom}", ATOM)
        wording: str = getattr(IDIOMS[code.name], self.spoken)
        return wording.format(*operands, all=", ".join(operand.text for operand in operands))


class PythonPrinter(_Idioms, NumPyPrinter):  # type: ignore[misc]
    spoken = "python"

    def _module_format(self, name: str, register: bool = True) -> str:
        return name.replace("numpy.", "np.")


class RPrinter(_Idioms, RCodePrinter):  # type: ignore[misc]
    spoken = "r"


def printer_for(language: Language) -> PythonPrinter | RPrinter:
    return PythonPrinter() if language == "python" else RPrinter()
