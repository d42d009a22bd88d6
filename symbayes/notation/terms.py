"""Small, quick moves on SymPy expressions, used in place of `simplify`, `solve` and `summation`."""

from __future__ import annotations

from collections.abc import Set

import sympy

from symbayes.notation.arrange import arrange
from symbayes.notation.symbols import Expr, Gamma, Symbols
from symbayes.notation.tree import ONE, Big, Node, Sym, names

Terms = dict[Expr, Expr]
HIGHEST_EXPANDED_POWER = 4
LONGEST_RISING_FACTORIAL = 4


def separate(expression: Expr, variables: Set[Expr]) -> Terms:
    """The expression as Σ coefficient · T, where only the T depend on the variables, and T = 1 is allowed."""
    if not expression.free_symbols & variables:
        return {sympy.S.One: expression}
    if expression.is_Add:
        return _added([separate(term, variables) for term in expression.args])
    if expression.is_Mul:
        result = {sympy.S.One: sympy.S.One}
        for factor in expression.args:
            result = _multiplied(result, separate(factor, variables))
        return result
    opened = _opened(expression, variables)
    if opened is None:
        return {expression: sympy.S.One}
    if isinstance(opened, list):
        result = {sympy.S.One: sympy.S.One}
        for factor in opened:
            result = _multiplied(result, factor)
        return result
    return separate(opened, variables)


def _opened(expression: Expr, variables: Set[Expr]) -> Expr | list[Terms] | None:
    """A power, log or cosine rewritten so that its constants can come out: one expression, or factors."""
    if expression.is_Pow:
        base, exponent = expression.args
        if base.is_Add and exponent.is_Integer and 1 < exponent <= HIGHEST_EXPANDED_POWER:
            return [separate(base, variables)] * int(exponent)
        if base.is_Mul and not exponent.free_symbols & variables:
            constant, rest = base.as_independent(*variables, as_Add=False)
            if constant != 1 and constant.is_positive:
                return [{sympy.S.One: constant**exponent}, separate(rest**exponent, variables)]
        return None
    argument = expression.args[0] if expression.args else expression
    if isinstance(expression, sympy.exp) and (argument.is_Add or argument.is_Mul):
        parts = separate(argument, variables)
        constant = parts.pop(sympy.S.One, 0)
        return [{sympy.exp(assemble(parts)): sympy.exp(constant)}] if constant else None
    if isinstance(expression, sympy.log):
        opened = sympy.expand_log(expression)
        return opened if opened != expression else None
    if isinstance(expression, (sympy.cos, sympy.sin)) and argument.is_Add:
        constant, rest = argument.as_independent(*variables, as_Add=True)
        if constant and isinstance(expression, sympy.cos):
            return sympy.cos(constant) * sympy.cos(rest) - sympy.sin(constant) * sympy.sin(rest)
        return sympy.sin(constant) * sympy.cos(rest) + sympy.cos(constant) * sympy.sin(rest) if constant else None
    return None


def _added(parts: list[Terms]) -> Terms:
    result: Terms = {}
    for part in parts:
        for term, coefficient in part.items():
            result[term] = result.get(term, 0) + coefficient
    return {term: coefficient for term, coefficient in result.items() if coefficient != 0}


def _multiplied(left: Terms, right: Terms) -> Terms:
    return _added([{s * t: a * b} for s, a in left.items() for t, b in right.items()])


def assemble(terms: Terms) -> Expr:
    return sympy.Add(*(coefficient * term for term, coefficient in terms.items()))


def polynomial(expression: Expr, x: Expr, degree: int) -> list[Expr] | None:
    """The coefficients of 1, x, ..., x^degree, if the expression is such a polynomial."""
    terms = separate(expression, {x})
    coefficients = [terms.pop(x**k, sympy.S.Zero) for k in range(degree + 1)]
    return None if terms else coefficients


def indexed_by(expression: Expr, index: Sym, symbols: Symbols) -> set[Expr]:
    return {symbol for symbol in expression.free_symbols if index.name in names(symbols.nodes[symbol])}


def summed(expression: Expr, index: Sym, count: Node, symbols: Symbols) -> Expr:
    """Σ over the index from 1 to count, with constants taken outside and squares left unopened."""
    varying = indexed_by(expression, index, symbols)
    if not varying:
        return symbols(count) * expression
    if expression.is_Add:
        expression = _logs_joined(expression)
    if expression.is_Add:
        return sympy.Add(*(summed(term, index, count, symbols) for term in expression.args))
    constant, rest = expression.as_independent(*varying, as_Add=False)
    if rest.is_Add:
        return constant * summed(rest, index, count, symbols)
    return constant * symbols(Big("sum", arrange(rest, symbols), index, ONE, count))


def _logs_joined(expression: Expr) -> Expr:
    """log m - log y as -log(y/m)."""
    if len(expression.args) == 2:
        (a, first), (b, second) = (term.as_coeff_Mul() for term in expression.args)
        if a == -b and isinstance(first, sympy.log) and isinstance(second, sympy.log):
            if a > 0:
                a, first, second = b, second, first
            return a * sympy.log(first.args[0] / second.args[0])
    return expression


def isolate(expression: Expr, x: Expr, target: Expr) -> Expr | None:
    """Solve expression = target by undoing one operation at a time. Roots are the positive ones."""
    while expression != x:
        inside = [argument for argument in expression.args if argument.has(x)]
        if len(inside) != 1:
            return _linear_solution(expression, x, target)
        if expression.is_Add:
            target -= expression - inside[0]
        elif expression.is_Mul:
            target = target / (expression / inside[0])
        elif expression.is_Pow:
            base, exponent = expression.args
            target = target ** (1 / exponent) if base.has(x) else sympy.log(target) / sympy.log(base)
        elif isinstance(expression, (sympy.exp, sympy.log)):
            target = sympy.log(target) if isinstance(expression, sympy.exp) else sympy.exp(target)
        else:
            return None
        expression = inside[0]
    return target


def _linear_solution(expression: Expr, x: Expr, target: Expr) -> Expr | None:
    """x stands in several places, as in x/(1 - x) or log x - log(1 - x)."""
    if expression.has(sympy.log) and not sympy.exp(expression).has(sympy.exp):
        expression, target = sympy.exp(expression), sympy.exp(target)
    wrappers = {part for part in expression.atoms(sympy.exp, sympy.log) if part.has(x)}
    if len(wrappers) == 1:
        inner, stand_in = wrappers.pop(), sympy.Dummy(positive=True)
        outer = expression.xreplace({inner: stand_in})
        solution = None if outer.has(x) else _linear_solution(outer, stand_in, target)
        return None if solution is None else isolate(inner, x, solution)
    top, bottom = expression.as_numer_denom()
    line = polynomial(top - target * bottom, x, 1)
    return -line[0] / line[1] if line and line[1] != 0 else None


def distributed(expression: Expr) -> Expr:
    """A product's numerical coefficient moved into its one sum."""
    coefficient, rest = expression.as_coeff_Mul()
    sums = [factor for factor in sympy.Mul.make_args(rest) if factor.is_Add]
    return (coefficient * sums[0]) * (rest / sums[0]) if len(sums) == 1 else expression


def reduced(expression: Expr) -> Expr:
    """One fraction, with common factors cancelled and taken out."""
    return expression if _is_plainly_reduced(expression) else sympy.factor_terms(sympy.together(expression))


def _is_plainly_reduced(expression: Expr) -> bool:
    """Whether every sum in it is like a + n - y, with no denominator and no common factor for SymPy to look for."""
    if not expression.is_Add:
        return all(map(_is_plainly_reduced, expression.args))
    parts = [term.as_coeff_Mul() for term in expression.args]
    is_linear = all(multiple.is_Integer and (rest.is_Symbol or rest is sympy.S.One) for multiple, rest in parts)
    return is_linear and any(multiple is sympy.S.One for multiple, _ in parts)


def is_zero(expression: Expr) -> bool:
    return bool(expression == 0 or sympy.expand(expression.as_numer_denom()[0]) == 0)


def cancel_gammas(expression: Expr) -> Expr:
    """Γ(z + 1) = z Γ(z), wherever that lets two gamma functions cancel."""
    lowest: dict[Expr, Expr] = {}
    gammas = sorted(expression.atoms(Gamma), key=lambda g: g.args[0].as_coeff_Add()[0])
    changes = {}
    for gamma in gammas:
        shift, rest = gamma.args[0].as_coeff_Add()
        base: Expr = lowest.setdefault(rest + shift % 1, gamma.args[0])
        steps = gamma.args[0] - base
        if 0 < steps <= LONGEST_RISING_FACTORIAL:
            changes[gamma] = Gamma(base) * sympy.Mul(*(base + k for k in range(steps)))
    ones = {Gamma(sympy.Integer(k)): sympy.factorial(k - 1) for k in range(1, 6)}
    return expression.xreplace(changes).xreplace(ones)
