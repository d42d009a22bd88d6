"""What follows a ~, as a form."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from dataclasses import replace as changed

from symbayes.errors import did_you_mean
from symbayes.families.catalogue import CATALOGUE, find_family
from symbayes.families.family import Domain, Family, Support
from symbayes.families.forms import Custom, Form, Mixture, Named, Points, Rule, Truncated
from symbayes.language.formulas import Vocabulary
from symbayes.language.parser import Statement
from symbayes.model.beliefs import Beliefs
from symbayes.model.inequalities import limit_on, narrowed, single_comparisons
from symbayes.notation.evaluate import Missing, Scope
from symbayes.notation.source import source
from symbayes.notation.spelling import spelling
from symbayes.notation.symbols import Symbols
from symbayes.notation.tree import (
    INF,
    NEG_INF,
    ONE,
    Add,
    Call,
    Compare,
    Frac,
    Group,
    Index,
    Mul,
    Node,
    Sym,
    names,
    node,
    plus,
    replace,
)
from symbayes.numerics.precision import is_exact

RULES = {"flat": "Flat", "jeffreys": "Jeffreys"}
CLIPPED = {"dlnorm": "LogNormal", "dweib": "Weibull", "dmnorm": "MultivariateNormal", "ddirch": "Dirichlet"}
OTHER_FORMS = ("pdf", "pmf", "Point", "Discrete", "Flat", "Jeffreys")
MOST_POINTS = 2000
MOST_COMPONENTS = 50


@dataclass
class DistributionReader:
    """Reads the distribution of `target`, which is y[i], theta or sigma^2."""

    target: Node
    statement: Statement
    vocabulary: Vocabulary
    beliefs: Beliefs
    symbols: Symbols = field(default_factory=Symbols)

    def __post_init__(self) -> None:
        self.symbols = Symbols(units=[self.target])

    def read(self, tree: Node, conditions: Sequence[Node]) -> Form:
        form = self._form(tree)
        if not conditions:
            return form
        domain = self.restricted(form.support, conditions)
        if isinstance(form, Rule):
            return Rule(form.name, domain)
        if isinstance(form, (Points, Mixture)):
            raise self.statement.error("a range cannot be put on a mixture or a Discrete prior; leave those values out")
        return form if domain == form.support else Truncated(form, domain)

    def restricted(self, support: Support, conditions: Sequence[Node]) -> Support:
        limits = []
        for condition in conditions:
            for comparison in single_comparisons(self._own(self.vocabulary.anything(condition, self.statement))):
                limit = limit_on(self.target, comparison, self.symbols)
                if limit is None:
                    x = source(self.target)
                    raise self.statement.error(f"{source(comparison)} is not a range for {x}, such as 0 < {x} < 1")
                limits.append(limit)
        # A bound in symbols is taken to lie within the support, and its value is checked later.
        for limit in limits:
            end = support.high if limit.upper else support.low
            if (
                names(limit.value)
                and not names(end) & self.vocabulary.drawn
                and not names(limit.value) & self.vocabulary.drawn
            ):
                support = changed(support, high=INF) if limit.upper else changed(support, low=NEG_INF)
        return narrowed(support, limits, self.symbols)

    def _own(self, tree: Node) -> Node:
        """In the density of y[i], plain y means y[i]."""
        if not isinstance(self.target, Index):
            return tree
        return replace(tree, {self.target: self.target, self.target.base: self.target})

    def _formula(self, tree: Node) -> Node:
        return self.vocabulary.formula(tree, self.statement)

    def _form(self, tree: Node) -> Form:
        match tree:
            case Sym(name) | Call(name, ()) if name.lower() in RULES:
                return Rule(RULES[name.lower()])
            case Call(name, (formula, *conditions)) if name.lower() in ("pdf", "pmf"):
                domain = self.restricted(Support(discrete=name.lower() == "pmf"), conditions)
                if self.symbols(formula := self._own(self._formula(formula))) == 0:
                    raise self.statement.error("this density is zero everywhere", name)
                return Custom(formula, self.target, domain)
            case Call(name, (value,)) if name.lower() in ("point", "dirac", "pointmass"):
                return Points((self._formula(value),), (ONE,))
            case Call(name, arguments) if name.lower() == "discrete":
                return self._points(arguments)
            case Call(name, arguments) if family := find_family(name):
                return self._named(family, name, arguments)
            case Add(terms):
                return self._mixture(terms)
            case Sym(name) if family := find_family(name):
                raise self.statement.error(f"{name} needs its parameters: {_signature(family)}", name)
            case Call(name, _) | Sym(name):
                raise self.statement.error(_unknown_distribution(name), name)
        raise self.statement.error("a distribution must follow the ~, such as Normal(mu, sigma^2) or pdf(...)")

    def _mixture(self, terms: Sequence[Node]) -> Form:
        if len(terms) > MOST_COMPONENTS:
            raise self.statement.error(f"this mixture is past the limit of {MOST_COMPONENTS} components")
        weights, components = [], []
        for term in terms:
            match term:
                case Mul((*factors, component)):
                    weights.append(self._formula(Mul(tuple(factors)) if len(factors) > 1 else factors[0]))
                case Frac(Call() as component, divisor):
                    weights.append(1 / self._formula(divisor))
                case _:
                    raise self.statement.error("write a mixture as 0.5*Beta(2, 8) + 0.5*Beta(8, 2), each weight first")
            components.append(self._form(component))
            if isinstance(components[-1], (Rule, Mixture)):
                raise self.statement.error(
                    "each part of a mixture must be one proper distribution, not an improper one"
                )
        return Mixture(tuple(weights), tuple(components))

    def _points(self, arguments: Sequence[Node]) -> Points:
        match arguments:
            case (Group(_, entries),) if entries and all(isinstance(e, Group) and not e.brackets for e in entries):
                values, weights = zip(*(entry.items for entry in entries), strict=True)  # type: ignore[attr-defined]
            case (Group(_, values),) | (Call("c", values),) if values:
                weights = (ONE,) * len(values)
            case (Group(_, values), Group(_, weights)) if values and len(values) == len(weights):
                pass
            case _:
                raise self.statement.error(
                    "write Discrete({value: weight, ...}), or Discrete([values]) for even weights"
                )
        if len(values) > MOST_POINTS:
            raise self.statement.error(f"this prior is past the limit of {MOST_POINTS} values")
        values, weights = (tuple(map(self._formula, parts)) for parts in (values, weights))
        if len(set(map(_exactly, values))) < len(values):
            raise self.statement.error("a value is listed twice in Discrete")
        total = _exactly(Add(weights))
        if not names(total) and (Scope({}).real(total) <= 0 or any(Scope({}).real(w) < 0 for w in weights)):
            raise self.statement.error("the weights in Discrete must not be negative, nor all zero")
        is_one = self.symbols(total) == 1
        return Points(values, weights if is_one else tuple(weight / total for weight in weights))

    def _named(self, family: Family, typed: str, arguments: Sequence[Node]) -> Form:
        positional: list[Node] = []
        given: dict[str, Node] = {}
        for argument in arguments:
            match argument:
                case Compare(("=",), (Sym(keyword), value)):
                    if given.setdefault(keyword.lower(), value) is not value:
                        raise self.statement.error(f"{keyword} is given twice", keyword)
                case _:
                    positional.append(argument)
        if family.counting_trials and "counts" in given:
            counts = source(given.pop("counts"))
            if counts not in ("trials", "failures"):
                raise self.statement.error("counts must be trials or failures", "counts")
            family = family.counting_trials if counts == "trials" else family
        if list(family.parameters.values())[0].value.space and len(family.parameters) == 1 and len(positional) > 1:
            positional = [Group("[]", tuple(positional))]
        if not positional and (believed := self._believed(family, given)):
            return believed
        filled = self._filled(family, typed, positional, given)
        for keyword, value in filled.values():
            if keyword in ("variance", "var") and value in map(self._formula, positional) and _looks_like_sd(value):
                shown, squared = source(value), source(value**2)
                raise self.statement.error(
                    f"{family.name} takes the variance here, and {shown} looks like a standard deviation: "
                    f"write {squared} or sd={shown} if it is one, or var={shown} if it is the variance",
                    min(names(value)),
                )
        keywords, values = zip(*(filled[parameter] for parameter in family.parameters), strict=True)
        member = Named(family, values, keywords)
        for slot in member.slots():
            if slot.domain is Domain.POSITIVE and names(slot.argument) and self.symbols(slot.argument) == 0:
                raise self.statement.error(f"{source(slot.argument)} is always zero, but it must be positive", typed)
        return member

    def _filled(
        self, family: Family, typed: str, positional: list[Node], given: dict[str, Node]
    ) -> dict[str, tuple[str, Node]]:
        """Each parameter's keyword and value."""
        filled: dict[str, tuple[str, Node]] = {}
        for keyword, value in given.items():
            if keyword in family.ambiguous:
                raise self.statement.error(
                    f"{keyword}= is ambiguous for {family.name}: {family.ambiguous[keyword]}", keyword
                )
            if keyword not in (known := (*family.parameters, *family.keywords)):
                advice = did_you_mean(keyword, known) or f"; it takes {', '.join(known)}"
                raise self.statement.error(f"{family.name} has no parameter {keyword}{advice}", keyword)
            parameter = keyword if keyword in family.parameters else family.keywords[keyword].parameter
            if parameter in filled:
                raise self.statement.error(f"{keyword} and {filled[parameter][0]} set the same parameter", keyword)
            value = self._formula(value)
            is_synonym = keyword in family.keywords and family.keywords[keyword].convert(Sym("x")) == Sym("x")
            filled[parameter] = (parameter if is_synonym else keyword, value)
        free = [parameter for parameter in family.parameters if parameter not in filled]
        if len(positional) != len(free):
            count = len(family.parameters)
            raise self.statement.error(
                f"{family.name} takes {count} parameter{'s' * (count > 1)}: {_signature(family)}", typed
            )
        return filled | {p: (p, self._formula(value)) for p, value in zip(free, positional, strict=True)}

    def _believed(self, family: Family, given: dict[str, Node]) -> Form | None:
        """A prior from its mean and spread, or from quantiles."""
        if set(given) == {"quantiles"}:
            table = given["quantiles"]
            entries = table.items if isinstance(table, Group) else ()
            pairs = [tuple(map(self._formula, e.items)) for e in entries if isinstance(e, Group) and len(e.items) == 2]
            if len(pairs) != len(family.parameters) or len(pairs) > 2 or not (family.cdf or family.survival):
                raise self.statement.error(
                    "quantiles= needs one level: value pair for each parameter, as in {0.5: 0.3, 0.9: 0.5}, "
                    "and a family of one or two parameters",
                    "quantiles",
                )
            return self.beliefs.from_quantiles(family, self.target, [(pair[0], pair[1]) for pair in pairs])
        spread = next((keyword for keyword in ("sd", "var", "variance") if keyword in given), None)
        if spread and set(given) == {"mean", spread} and family.from_moments:
            mean, size = self._formula(given["mean"]), self._formula(given[spread])
            if not names(size) and Scope({}).real(size) <= 0:
                raise self.statement.error(f"{spread} must be positive", spread)
            return self.beliefs.from_moments(family, self.target, mean, size, is_sd=spread == "sd")
        return None


def _exactly(formula: Node) -> Node:
    try:
        value = Scope({})(formula)
    except Missing:
        return plus(*formula.terms) if isinstance(formula, Add) else formula
    return node(value) if is_exact(value) else formula


def _looks_like_sd(argument: Node) -> bool:
    """An unsquared sigma, sigma_x, sigma[i], sd, or such a name over a root."""
    match argument:
        case Sym(name) | Index(Sym(name), _):
            stem, _, subscripts = spelling(name)
            is_squared = re.search(r"(?<=[a-z])2|sq|var", name)
            return not is_squared and (
                stem.lower() == "sd"
                or stem == "sigma"
                or name.split("_")[0] in ("sd", "se")
                or "sd" in subscripts
                or name.endswith("_sd")
            )
        case Frac(top, _):
            return _looks_like_sd(top)
        case Mul(factors):
            return sum(map(_looks_like_sd, factors)) == 1
    return False


def _signature(family: Family) -> str:
    return f"{family.name}({', '.join(family.parameters)})"


def _unknown_distribution(name: str) -> str:
    family = find_family(CLIPPED.get(name, name[1:])) if name[0] == "d" else None
    if family:
        care = (
            "; JAGS gives a precision there and R an sd, so say which with precision= or sd="
            if "sd" in family.keywords
            else ""
        )
        care = "; the second argument in JAGS is scale^(-shape)" if name == "dweib" else care
        return f"{name} is R or JAGS: write {_signature(family)}{care}"
    advice = (
        did_you_mean(name, (*CATALOGUE, *OTHER_FORMS))
        or "; `symbayes families` lists them, and pdf(...) takes any other"
    )
    return f"unknown distribution {name}{advice}"
