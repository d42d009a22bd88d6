"""The distribution of further observations: the kernel under the integral is recognised, and then what is left."""

from __future__ import annotations

from copy import copy
from dataclasses import dataclass, replace

from symbayes.algebra import layout
from symbayes.algebra.bench import Bench, Claim
from symbayes.algebra.conclusions import described, distributed_as
from symbayes.algebra.kernel import kernel_of
from symbayes.algebra.likelihood import restricted
from symbayes.algebra.moments import expectation, simplified_ratio
from symbayes.algebra.recognition import Fit, Recogniser
from symbayes.errors import SymbayesError
from symbayes.families.catalogue import CATALOGUE
from symbayes.families.family import Domain, Support
from symbayes.families.forms import Compound, Custom, Form, Mixture, Named, Points, Truncated, at, setting, total_of
from symbayes.model.inequalities import limit_on, narrowed
from symbayes.model.variable import Variable
from symbayes.notation.arrange import shortest
from symbayes.notation.functions import density_of, operator, over_values
from symbayes.notation.symbols import Role
from symbayes.notation.terms import assemble, polynomial, separate
from symbayes.notation.tree import (
    INF,
    NEG_INF,
    ONE,
    ZERO,
    Add,
    Index,
    Mul,
    Node,
    Num,
    Pow,
    Sym,
    Text,
    equals,
    names,
    size,
    spaced,
    walk,
)
from symbayes.notation.tree import replace as substitute
from symbayes.steps.blocks import Section, Step, say
from symbayes.steps.worlds import Reference, Worlds


def future_of(bench: Bench, variable: Variable) -> Variable:
    """y_new: like y, with its own covariates and trials."""
    model, new = bench.model, Sym(f"{variable.name}_new")
    parts = {part for formula in variable.form.formulas() for part in walk(formula) if isinstance(part, Index)}
    parts = {part for part in parts if names(part.base) <= set(model.values.samples)}
    changes: dict[Node, Node] = {part: Sym(f"{min(names(part.base))}_new") for part in parts} | {variable.node: new}
    form = variable.form
    if isinstance(form, Named) and "trials" in form.family.parameters:
        position = list(form.family.parameters).index("trials")
        trials = form.arguments[position]
        stems = ["trials", *names(trials.base if isinstance(trials, Index) else trials)]
        given = [Sym(f"{stem}_new") for stem in stems if f"{stem}_new" in model.names]
        if given:
            shown = given[0] if given[0].name != "trials_new" else _future_trials(bench)
            form = replace(form, arguments=(*form.arguments[:position], shown, *form.arguments[position + 1 :]))
    return Variable(new.name, new, form.replaced(changes), place=variable.place)


def _future_trials(bench: Bench) -> Node:
    """trials_new is shown as a letter, and always the same one."""
    scalars, own = bench.model.values.scalars, Sym("trials_new")
    shown = (key for key, value in scalars.items() if value is scalars[own] and min(names(key)).endswith("_new"))
    name = next((key for key in shown if key != own), None) or bench.fresh(["m", "k", "N"], ["new"])
    scalars[name] = scalars[own]
    bench.symbols.declare(name, positive=True, role=Role.SIZE)
    bench.typed_as[name] = Sym("trials_new")
    return name


def total_of_several(bench: Bench, future: Variable, count: Node, section: Section) -> Variable:
    """The sum of so many further observations, whose family follows from that of one."""
    form = future.form
    if not isinstance(form, Named) or form.family.total is None:
        raise SymbayesError(f"the sum of several further values of {future.name[:-4]} has no known family")
    name, parameters = form.family.total(count, *form.parameters)
    family = CATALOGUE[name]
    family = family.counting_trials if form.family.counts == "trials" and family.counting_trials else family
    total = bench.fresh(["T", "S"], ["new"])
    assert isinstance(total, Sym)
    member = Named(family, parameters)
    bench.symbols.declare(total, positive=member.support.low != NEG_INF, role=Role.DATA)
    statement = distributed_as(total, [u.whole for u in bench.model.unknowns if u.name in future.mentions], member)
    section.say("predictive.total", total=total, count=count, y=future.node, statement=statement[0])
    return Variable(total.name, total, member, place=future.place)


def _with_base_cancelled(bench: Bench, kernel: Node) -> Node:
    """In a t kernel, the degrees of freedom cancel against those in the scale."""
    match kernel:
        case Pow(Add((Num(1), ratio)), exponent):
            return Pow(Add((ONE, min(ratio, bench.written(bench.symbols(ratio)), key=size))), exponent)
    return kernel


@dataclass
class Predictor:
    """`given` is the data, or nothing for the prior predictive."""

    bench: Bench
    future: Variable
    x: Node
    given: tuple[Node, ...]
    section: Section
    # For a model with several unknowns: its worlds, and what else the observation's own distribution is given.
    worlds: Worlds | None = None
    also: tuple[Node, ...] = ()
    # Which component of a mixture is meant.
    label: tuple[Node, ...] = ()

    def __post_init__(self) -> None:
        model = self.bench.model
        extra = {name: self._domain(name) for name in self.future.mentions - {*model.domains, *names(self.x)}}
        self.model = replace(model, data=(*model.data, self.future), domains={**model.domains, **extra})

    @property
    def _shown_given(self) -> tuple[Node, ...]:
        return (*self.given, *self.label)

    def _domain(self, name: str) -> Domain:
        counts = any(slot.domain.value.discrete and name in names(slot.argument) for slot in self.future.form.slots())
        return Domain.COUNT if counts else self.bench.model.domains.get(name.removesuffix("_new"), Domain.POSITIVE)

    def predictive(self, mixing: Form, *, quiet: bool = False) -> Form:
        y, conditional = self.future.node, self.future.form
        if isinstance(mixing, Points):
            members = [conditional.replaced(setting(self.x, value)) for value in mixing.values]
            if not quiet:
                self.section.say("predictive.integrate", y=y, x=self.x, prior=not self.given)
                each = Mul((density_of(y, given=(self.x,)), density_of(self.x, given=self.given)))
                self.section.show([equals(density_of(y, given=self.given), over_values(each, self.x))])
            return members[0] if len(members) == 1 else Mixture(mixing.masses, tuple(members))
        if isinstance(mixing, Mixture):
            return self._of_mixture(mixing)
        section = Section(None) if quiet else self.section
        return self._integrated(mixing, section)

    def _of_mixture(self, mixing: Mixture) -> Form:
        self.section.say("predictive.mixture")
        first = next((c for c in mixing.components if not isinstance(c, Points)), None)
        parts = []
        for k, component in enumerate(mixing.components, 1):
            own = copy(self)
            own.label = (Text(f"component {k}"),)
            parts.append(own.predictive(component, quiet=component is not first))
        form = Mixture(mixing.weights, tuple(parts))
        if all(isinstance(component, Named) for component in form.components):
            self.section.say("predictive.mixture_result")
            self.section.show(distributed_as(self.future.node, self.given, form), boxed=True)
        return form

    def _integrated(self, mixing: Form, section: Section) -> Form:
        bench, x, y, conditional = self.bench, self.x, self.future.node, self.future.form
        left, support = density_of(y, given=self._shown_given), mixing.support
        worlds = self.worlds or Worlds(
            self.model.with_prior(self.model.unknowns[0], mixing) if not self.given else self.model
        )
        binding = [c for c in conditional.support.conditions(y) if names(c) & names(x)]
        limits = [limit_on(x, condition, bench.symbols) for condition in binding]
        inside = conditional.support.written(y) if binding else None
        integrand = spaced(restricted(conditional.density(y), inside), mixing.density(x))
        abstract = total_of(
            Mul((density_of(y, given=(x, *self.also)), density_of(x, given=self._shown_given))), x, support
        )
        steps = [Step("=", abstract), Step("=", total_of(integrand, x, support))]
        section.say("predictive.integrate", y=y, x=x, prior=not self.given)
        inner = narrowed(support, [limit for limit in limits if limit], bench.symbols)
        kernel = kernel_of(spaced(conditional.density(y), mixing.density(x)), x, bench.symbols, support=inner)
        like = Fit(mixing, ONE).member
        fit = None
        if isinstance(like, Named) and None not in limits:
            fit = Recogniser(
                bench, Named(like.family, like.parameters) if like.family.recognised else None, worlds=worlds
            ).named(kernel, inner)
        if fit is None or fit.member is None:
            section.add(bench.confirmed(left, steps, Claim(worlds=worlds)))
            return (None if binding else self._linear(mixing, section)) or self._compound(mixing, worlds, section)
        constant = layout.constant_of(kernel)
        closed = spaced(constant, fit.normaliser)
        outer = self._range(support)
        steps += [
            Step(
                "=",
                spaced(constant, total_of(layout.written(kernel, discrete=inner.discrete), x, inner)),
                say("rule.constants_out", x=x),
            ),
            Step("=", closed, say("rule.kernel_integral", called=fit.member.family.called)),
        ]
        claim = Claim(
            y,
            outer,
            references=[Reference(x, fit.form)],
            conditions=[c for c in fit.conditions if y not in walk(c)],
            worlds=worlds,
        )
        square = fit.form if layout.has_square_to_complete(kernel) and isinstance(fit.form, Named) else None
        return self._named(closed, square, steps, claim, section)

    def _linear(self, mixing: Form, section: Section) -> Form | None:
        """A typed density that is Σ c(y)·T(θ) averages to Σ c(y)·E T(θ)."""
        bench, x, y, conditional = self.bench, self.x, self.future.node, self.future.form
        terms = separate(bench.symbols(conditional.density(y)), {bench.symbols(x)})
        written = {term: bench.written(term) for term in terms if term != 1}
        if (
            isinstance(conditional, Named)
            or conditional.atoms
            or any(self.future.name in names(term) for term in written.values())
        ):
            return None
        if any(names(x) & names(bench.written(coefficient)) for coefficient in terms.values()):
            return None
        means = {term: operator("E", tree, given=self._shown_given) for term, tree in written.items()}
        for term, mean in means.items():
            closed = expectation(bench, written[term], x, mixing)
            integral = total_of(Mul((written[term], mixing.density(x))), x, mixing.support)
            bench.definitions[mean] = closed.formula if closed and not closed.conditions else integral
        density = bench.written(assemble({(bench.symbols(means[t]) if t != 1 else t): c for t, c in terms.items()}))
        bench.confirmed(
            conditional.density(y),
            [Step("=", substitute(density, dict(zip(means.values(), written.values(), strict=True))))],
            Claim(worlds=self.worlds or Worlds(self.model)),
        )
        section.say("predictive.linear", terms=list(written.values()), means=list(means.values()))
        section.show([equals(density_of(y, given=self._shown_given), density)], boxed=True)
        return Custom(density, y, conditional.support)

    def _compound(self, mixing: Form, worlds: Worlds, section: Section) -> Form:
        """A typed density that is a known family's has tails and moments in closed form, which spares an integral."""
        conditional = self.future.form
        if isinstance(conditional, Custom):
            kernel = kernel_of(conditional.formula, self.future.node, self.bench.symbols, support=conditional.support)
            fit = Recogniser(self.bench, worlds=worlds, decided=False).named(kernel, conditional.support)
            conditional = fit.form if fit and not isinstance(fit.form, Truncated) else conditional
        section.say("predictive.numerical")
        return Compound(conditional, self.x, mixing)

    def _by_completing_the_square(
        self, square: Named, form: Form, steps: list[Step], claim: Claim, section: Section
    ) -> None:
        """The integrand is the predictive times a density in θ, which integrates to one."""
        bench, x, y = self.bench, self.x, self.future.node
        local = {
            bench.fresh(letters, ["", "1"]): value
            for letters, value in zip((["m", "c"], ["v", "V"]), square.parameters, strict=True)
        }
        inner = total_of(Named(square.family, tuple(local)).density(x), x, square.support)
        steps = [
            *steps[:2],
            Step("=", spaced(form.density(y), inner), say("rule.complete_square_in", x=x)),
            Step("=", form.density(y), say("rule.total_one")),
        ]
        section.add(bench.confirmed(density_of(y, given=self._shown_given), steps, replace(claim, meanings=local)))
        section.say("predictive.where")
        section.show([equals(name, value) for name, value in local.items()])

    def _named(self, closed: Node, square: Named | None, steps: list[Step], claim: Claim, section: Section) -> Form:
        bench, y, support = self.bench, self.future.node, claim.domain
        assert support is not None
        left = density_of(y, given=self._shown_given)
        if support.discrete and (support.low, support.high) == (ZERO, ONE):
            chance = at(closed, y, ONE)
            chance = shortest(simplified_ratio(bench, chance), bench.symbols)
            fit: Fit | None = Fit(Named(CATALOGUE["Bernoulli"], (chance,)), ONE)
        else:
            kernel = kernel_of(closed, y, bench.symbols, support=support)
            fit = Recogniser(bench, worlds=claim.worlds).named(kernel, support)
            if fit and fit.member:
                has_square = any(polynomial(base, kernel.x, 1) is None and base.is_Add for base in kernel.powers)
                shape = (
                    _with_base_cancelled(bench, layout.varying_part(fit.form.density(y), y))
                    if has_square and not fit.change
                    else layout.written(kernel, discrete=support.discrete)
                )
                steps = [*steps, Step("propto", shape, say("rule.drop", x=y))]
        if not (fit and fit.member) and size(tidied := bench.written(simplified_ratio(bench, closed))) < size(closed):
            steps, closed = [*steps, Step("=", tidied, say("rule.tidy", x=y))], tidied
        if square and fit and fit.member:
            self._by_completing_the_square(square, fit.form, steps, claim, section)
        else:
            section.add(bench.confirmed(left, steps, claim))
        if fit is None or fit.member is None:
            section.say("predictive.unnamed", range=support.written(y))
            return Custom(closed, y, support)
        bench.confirmed(closed, [Step("=", fit.form.density(y))], claim)
        member = fit.member
        section.say(
            "predictive.named",
            called=member.family.called,
            convention=described(member),
            shifted=fit.change and fit.change[0].forward,
        )
        section.show(
            distributed_as(y, self._shown_given, fit.form),
            boxed=not isinstance(self.bench.model.unknowns[0].form, Mixture),
        )
        return fit.form

    def _range(self, mixing: Support) -> Support:
        """Every value that the observation can take for some value of the unknown."""
        symbols, own, x = self.bench.symbols, self.future.form.support, self.bench.symbols(self.x)

        def widest(bound: Node, outward: int, unbounded: Node) -> Node:
            if not names(bound) & names(self.x):
                return bound
            gradient = symbols(bound).diff(x)
            if not (gradient.is_positive or gradient.is_negative):
                return unbounded
            end = mixing.high if (outward > 0) == bool(gradient.is_positive) else mixing.low
            return self.bench.written(symbols(bound).xreplace({x: symbols(end)}))

        return replace(own, low=widest(own.low, -1, NEG_INF), high=widest(own.high, 1, INF))
