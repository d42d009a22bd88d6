"""From SymPy back to a formula in the order and form that a lecturer would write."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from itertools import permutations
from typing import Any

import sympy

from symbayes.notation.printer import decimal_of
from symbayes.notation.symbols import Expr, Role, Symbols
from symbayes.notation.tree import (
    INF,
    NEG_INF,
    ONE,
    PI,
    Add,
    Big,
    Call,
    Frac,
    Mul,
    Neg,
    Node,
    Num,
    Pow,
    Sym,
    call,
    children,
    node,
    size,
    times,
    walk,
)

_FUNCTION_NAMES = {"Abs": "abs", "atan": "arctan"}


def arrange(expression: Expr, symbols: Symbols) -> Node:
    """Prior quantities before data before unknowns, numbers last in sums, and no leading minus."""
    if expression.is_Symbol:
        return symbols.nodes[expression]
    if expression.is_Rational:
        return number(Fraction(expression.p, expression.q))
    if expression.is_Add:
        return _sum(expression, symbols)
    if expression.is_Mul or expression.is_Pow:
        return _product(expression, symbols)
    if isinstance(expression, sympy.exp) and (power := _power_of_logged(expression.args[0], symbols)):
        return power
    if expression.is_Function:
        name = type(expression).__name__
        return call(_FUNCTION_NAMES.get(name, name), *(arrange(x, symbols) for x in expression.args))
    constants = {sympy.pi: PI, sympy.oo: INF, -sympy.oo: NEG_INF, sympy.E: call("exp", 1)}
    return constants.get(expression, Frac(Num(0), Num(0)))


def _power_of_logged(exponent: Expr, symbols: Symbols) -> Node | None:
    """exp(2 log σ) is σ², where log σ is itself the unknown."""
    multiple, rest = exponent.as_coeff_Mul()
    match symbols.nodes.get(rest):
        case Call("log", (inner,)):
            return _power(inner, multiple, symbols)
    return None


def shortest(expression: Expr, symbols: Symbols, *rewrites: Callable[[Expr], Expr]) -> Node:
    """The shortest way to write the expression among these rewritings; the first wins a tie."""
    forms = dict.fromkeys((expression, *(f(expression) for f in rewrites)))
    return min((arrange(form, symbols) for form in forms), key=size)


def number(value: Fraction) -> Node:
    """1/2 and 3/4 stay fractions; 3.26 and 7.5 are decimals."""
    if value < 0:
        return -number(-value)
    if value.denominator == 1 or (_prefers_decimal(value) and value.denominator < 10**40):
        return node(value)
    return Frac(Num(value.numerator), Num(value.denominator))


def _prefers_decimal(value: Fraction) -> bool:
    return decimal_of(value) is not None and (value.denominator % 5 == 0 or abs(value.numerator) >= 10)


def _sum(expression: Expr, symbols: Symbols) -> Node:
    def order(term: Expr) -> tuple[Any, ...]:
        trees = [symbols.nodes[symbol] for symbol in term.free_symbols]
        roles = sorted((symbols.role(tree) for tree in trees), reverse=True)
        negative = bool(term.as_coeff_Mul()[0] < 0)
        if not trees:
            return (negative, Role.UNKNOWN + 1 if negative else -1, [])
        return (negative, roles[0], roles, sorted(symbol.name for symbol in term.free_symbols))

    terms = sorted(expression.args, key=order)
    # "a + n + 1" and "n + 1", but "1 - θ", "2 + n - y" and "1 + y".
    if terms[0].is_number and not terms[1].is_number:
        negative, role, *_ = order(terms[1])
        is_plain = not terms[1].as_numer_denom()[1].free_symbols
        if not negative and is_plain and (role == Role.PRIOR or (role < Role.DATA and len(terms) == 2)):
            terms.insert(sum(not order(term)[0] for term in terms) - 1, terms.pop(0))
    halves = [term for term in terms if term.as_numer_denom()[1] == 2]
    if _read_better_over_one_two(halves, symbols):
        joined = Frac(Add(tuple(_term(2 * term, symbols) for term in halves)), Num(2))
        parts = [joined if term is halves[0] else _term(term, symbols) for term in terms if term not in halves[1:]]
        return Add(tuple(parts)) if len(parts) > 1 else joined
    return Add(tuple(_term(term, symbols) for term in terms))


def _read_better_over_one_two(halves: list[Expr], symbols: Symbols) -> bool:
    """(ν + n)/2 + 1 and (n - 1)/2, but not (1 + Σyᵢ)/2."""
    symbolic = [term for term in halves if not term.is_number]
    if not symbolic or halves[0].as_coeff_Mul()[0] < 0:
        return False
    return len(symbolic) > 1 or (len(halves) > 1 and isinstance(symbols.nodes.get(2 * symbolic[0]), Sym))


def _term(term: Expr, symbols: Symbols) -> Node:
    """Within a sum, a minus sign needs no hiding."""
    return -arrange(-term, symbols) if term.as_coeff_Mul()[0] < 0 else arrange(term, symbols)


def _product(expression: Expr, symbols: Symbols) -> Node:
    coefficient, rest = expression.as_coeff_Mul(rational=True)
    scale = Fraction(coefficient.p, coefficient.q)
    above: list[Node] = []
    below: list[Node] = []
    roots: dict[bool, list[Expr]] = {True: [], False: []}
    for base, exponent in _powers_in(rest):
        inverted = bool(exponent.is_Rational and exponent < 0)
        exponent = -exponent if inverted else exponent
        if base.is_Add and exponent.is_Integer and _reads_backwards(base, scale, exponent):
            base, scale = -base, scale * (-1) ** int(exponent)
        if exponent == sympy.S.Half and not (base.is_Symbol and _is_square(symbols.nodes[base])):
            roots[inverted].append(base)
        else:
            (below if inverted else above).append(_power(arrange(base, symbols), exponent, symbols))
    if all(roots.values()) and not below and scale.denominator == 1:
        above.append(call("sqrt", arrange(sympy.Mul(*roots.pop(False)) / sympy.Mul(*roots.pop(True)), symbols)))
    for inverted, bases in roots.items():
        if bases:
            (below if inverted else above).append(call("sqrt", arrange(sympy.Mul(*bases), symbols)))
    magnitude = abs(scale)
    decimal = (
        magnitude.denominator > 1
        and (magnitude.numerator > 1 or magnitude.denominator > 10**6)
        and _prefers_decimal(magnitude)
    )
    top = _factors(node(magnitude if decimal else magnitude.numerator), above, symbols)
    bottom = _factors(ONE if decimal else node(magnitude.denominator), below, symbols)
    written = top if bottom == ONE else _quotient(top, bottom)
    return Neg(written) if scale < 0 else written


def _powers_in(product: Expr) -> list[tuple[Expr, Expr]]:
    """Each factor's base and exponent, with b^a c^(-a) as (b/c)^a."""
    powers = [(f.base, f.exp) if f.is_Pow else (f, sympy.S.One) for f in sympy.Mul.make_args(product)]
    for top, bottom in permutations([power for power in powers if not power[1].is_number], 2):
        is_pair = top[1] == -bottom[1] and bottom[1].could_extract_minus_sign()
        if is_pair and top in powers and bottom in powers and top[0].is_positive and bottom[0].is_positive:
            powers[powers.index(top)] = top[0] / bottom[0], top[1]
            powers.remove(bottom)
    return powers


def _quotient(top: Node, bottom: Node) -> Node:
    """A bulky sum stands beside a fraction rather than on it, and a sum of fractions is inverted by a power."""
    *small, last = top.factors if isinstance(top, Mul) else (top,)
    if top == ONE and _has_fractions(bottom):
        return Pow(bottom, Num(-1))
    bulky = isinstance(last, Big) and last.operator == "sum" and (isinstance(bottom, Num) or size(last.body) > 6)
    if (bulky or _has_fractions(last)) and not any(isinstance(part, (Add, Big)) for part in walk(bottom)):
        return Mul((Frac(times(*small), bottom), last))
    return Frac(top, bottom)


def _has_fractions(tree: Node) -> bool:
    return isinstance(tree, Add) and any(
        isinstance(part, Frac) for term in tree.terms for part in (term, *children(term))
    )


def _reads_backwards(base: Expr, scale: Fraction, exponent: Expr) -> bool:
    """θ - 1 is turned into 1 - θ, as is a sum of negative terms, or a difference that would shed a minus."""
    negative = [term for term in base.args if term.as_coeff_Mul()[0] < 0]
    if len(negative) == len(base.args):
        return True
    if exponent < 0 and not any(term.is_number for term in negative):
        return False
    return scale < 0 and exponent % 2 == 1 and 2 * len(negative) >= len(base.args)


def _is_square(tree: Node) -> bool:
    return isinstance(tree, Pow) and tree.exponent == Num(2)


def _power(base: Node, exponent: Expr, symbols: Symbols) -> Node:
    match base:
        case Pow(root, Num(inner)) if exponent.is_Rational and (exponent * inner).is_Integer:
            base, exponent = root, exponent * inner
    return base if exponent == 1 else Pow(base, arrange(exponent, symbols))


def _factors(coefficient: Node, factors: list[Node], symbols: Symbols) -> Node:
    def order(factor: Node) -> tuple[Any, ...]:
        base = factor.base if isinstance(factor, Pow) else factor
        kind: float
        if isinstance(base, Big):
            kind = 6
        elif isinstance(base, Call) and base.name != "mean":
            kind = {"exp": 4.5, "log": 5}.get(base.name, 4)
        else:
            kind = 2 if isinstance(base, Add) else 0 if base == PI else 1
        role = symbols.role(factor)
        if role == Role.UNKNOWN and kind in (1, 2):
            kind += 1.5
        leaves = [part.name for part in walk(factor) if hasattr(part, "name")]
        return (kind, -1 if role == Role.SIZE else role, isinstance(factor, Pow), leaves)

    ordered = ([] if coefficient == ONE else [coefficient]) + sorted(factors, key=order)
    return Mul(tuple(ordered)) if len(ordered) > 1 else ordered[0] if ordered else ONE
