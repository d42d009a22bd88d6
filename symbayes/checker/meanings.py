"""What p(θ | y), E[θ | y], L(θ) and their like stand for, in terms of the model."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from symbayes.checker.oracle import SOME_CONSTANT, Oracle
from symbayes.checker.runs import COUNTER
from symbayes.checker.sampling import mean_within, sampling_mean, statistic
from symbayes.checker.scope import Let
from symbayes.checker.tokens import Unreadable
from symbayes.checker.vocabulary import Vocabulary
from symbayes.families.forms import Mixture, Named, total_of
from symbayes.model.variable import Variable
from symbayes.notation.evaluate import root_of
from symbayes.notation.tree import (
    DOTS,
    ONE,
    Big,
    Call,
    Compare,
    Derivative,
    Frac,
    Group,
    Index,
    Mul,
    Node,
    Num,
    Pow,
    Rounded,
    Sym,
    Text,
    call,
    names,
    walk,
)


@dataclass
class Slots:
    """What stands on one side of the bar: whole variables, single members, other functions, and values for them."""

    wholes: list[str] = field(default_factory=list)
    members: list[Index] = field(default_factory=list)
    functions: list[Node] = field(default_factory=list)
    values: list[tuple[Node, Node]] = field(default_factory=list)
    has_rest: bool = False


class Meanings:
    """`about` is set to the variables of the first density met, which are those that ∝ is in."""

    def __init__(self, oracle: Oracle, vocabulary: Vocabulary, choose: Callable[[str, int], int]) -> None:
        self.oracle, self.vocabulary, self.choose = oracle, vocabulary, choose
        self.about: tuple[Node, ...] | None = None
        self.subject: Node | None = None
        self.given: frozenset[str] = frozenset()
        self.is_guess = False

    def _variable(self, tree: Node) -> str | None:
        roots = list(root_of(tree))
        name = roots[0].name if roots and isinstance(roots[0], Sym) else None
        variable = self.oracle.variables.get(name or "")
        return name if variable and tree == variable.whole else None

    def is_variable(self, tree: Node) -> bool:
        return self._variable(tree) is not None

    def _slots(self, items: Sequence[Node]) -> Slots:
        slots = Slots()
        for item in items:
            if isinstance(item, Compare) and item.operators == ("=",):
                left, right = item.operands
                slots.values += (
                    [(left, right)]
                    if left != right and not isinstance(left, Call) and not isinstance(right, Text)
                    else []
                )
                item = left
            if isinstance(item, Big) and item.operator == "list" and isinstance(item.body, Index):
                slots.values += self._shortened(item)
            item = (
                item.body.base
                if isinstance(item, Big) and item.operator == "list" and isinstance(item.body, Index)
                else item
            )
            if isinstance(item, Group):
                inner = self._slots(item.items)
                slots.wholes += inner.wholes
            elif name := self._variable(item):
                slots.wholes.append(name)
            elif item == Text("data"):
                slots.wholes += sorted(self.oracle.data)
            elif item == DOTS or isinstance(item, Text):
                slots.has_rest = True
            elif isinstance(item, Index) and names(item.base) <= set(self.oracle.variables):
                slots.members.append(item)
            elif (
                names(item) & set(self.oracle.variables)
                or any(name.startswith("?") for name in names(item))
                and not isinstance(item, Num)
            ):
                slots.functions.append(item)
        return slots

    def _shortened(self, run: Big) -> list[tuple[Node, Node]]:
        """The values that make the first few observations the whole of the sample."""
        variable = self.oracle.variables.get(min(names(run.body) - {run.index.name}, default=""))
        if not variable or not variable.is_plain_sample or variable.name not in self.oracle.data:
            return []
        count = variable.ranges[0].count
        is_whole = run.high == count or not names(run.high) <= names(count)
        return [] if is_whole else [(count, run.high), (variable.whole, run)]

    def _with_run(self, items: Sequence[Node], least: int) -> Sequence[Node]:
        """With y₁, y₂ as the start of the sample."""
        firsts = [x for x in items if isinstance(x, Index) and names(x) <= self.oracle.data]
        if len(firsts) < least or firsts != [Index(firsts[0].base, (Num(k + 1),)) for k in range(len(firsts))]:
            return items
        run = Big("list", Index(firsts[0].base, (COUNTER,)), COUNTER, ONE, Num(len(firsts)))
        return [*(item for item in items if item not in firsts), run] if self._shortened(run) else items

    def _given(self, items: Sequence[Node], own: set[str]) -> tuple[frozenset[str], Slots]:
        """A statistic stands for its sample, and a member for its group."""
        items = items if own & self.oracle.data else self._with_run(items, least=1)
        slots = self._slots(items)
        found = {*slots.wholes, *(name for part in (*slots.members, *slots.functions) for name in names(part))} & set(
            self.oracle.variables
        )
        if slots.has_rest:
            found |= self.oracle.data | self.oracle.unknowns
        strangers = [part for part in slots.functions if not names(part) & set(self.oracle.variables)]
        strangers += [
            item
            for item in items
            if isinstance(item, Text)
            and item.words != "data"
            and not re.match(r"(?i)rest|all|every|other|comp", item.words)
        ]
        strangers += [item for item in items if isinstance(item, (Num, Rounded))]
        if strangers and not found & self.oracle.data and not own & self.oracle.data:
            # A name that the model lacks may be a prior's parameter, or the data.
            self.is_guess = True
            found |= self.oracle.data if self.choose("stranger", 2) else set()
        if found & self.oracle.data and not own & self.oracle.data and not self.oracle.data <= found:
            # One sample's letter may stand for all the data.
            found |= self.oracle.data if self.choose("all the data", 2) else set()
        is_partial = any(
            min(names(m.base)) in self.oracle.data and isinstance(m.indices[0], Num) for m in slots.members
        )
        if is_partial:
            raise Unreadable("this is conditional on only a part of the data")
        return frozenset(found - own), slots

    def density(self, arguments: Sequence[Node], conditions: Sequence[Node]) -> Node:
        oracle, arguments = self.oracle, self._with_run(arguments, least=2)
        slots = self._slots(arguments)
        parts = [*slots.members, *slots.functions]
        own = {*slots.wholes, *(name for part in parts for name in names(part))} & set(oracle.variables)
        own = (own & oracle.unknowns - set(self._slots(conditions).wholes) or own) if slots.functions else own
        given, after = self._given(conditions, own)
        if not own or (parts and len(arguments) > 1) or slots.has_rest:
            raise Unreadable("cannot tell which of the model's variables this density is of")
        if len(own) == 1 and own <= oracle.data and own <= set(self._slots(conditions).wholes) and not parts:
            return self._of_another(oracle.variables[min(own)], given)
        is_sampling = not own & oracle.unknowns and bool(given & oracle.unknowns)
        if is_sampling:
            # Writers often leave some of the parameters out of a likelihood.
            parents = {name for n in own for name in oracle.variables[n].mentions} & oracle.unknowns
            given = given | parents if not self.choose("implied", 1 + (not parents <= given)) else given
        if (
            len(slots.wholes) == 1
            and (sample := oracle.variables[slots.wholes[0]]).ranges
            and sample.name in oracle.data
            and self.choose("bare", 3) == 1
        ):
            slots, parts = Slots(members=[sample.node]), [sample.node]  # type: ignore[list-item]
        partners = {name for n in own for x in oracle.variables[n].jointly for name in names(x)} - own - given
        partners = set() if given & oracle.data or slots.members else partners
        if partners:
            # A joint prior that is improper has no margins, but is often written factor by factor.
            self.is_guess = True
            partners = set() if self.choose("margin", 2) else partners
        if component := self._component(own, conditions):
            tree: Node = Mul((SOME_CONSTANT, oracle.density(oracle.data, oracle.unknowns), component))
        elif slots.members and own <= oracle.data and not (is_sampling and self._has_parents(min(own), given)):
            new = f"{min(own)}_new"
            if new in oracle.variables:
                tree = Let(Sym(new), parts[0], oracle.density(frozenset([new]), given))
            else:
                tree = self._over_its_parameter(slots.members[0], given)
        elif slots.members:
            tree = oracle.member_density(slots.members[0], given)
        elif parts:
            tree = self._of_function(parts[0], own, given | partners)
        else:
            tree = oracle.density(frozenset(own), given | partners)
        has_trials = any(slot.keyword == "trials" for v in oracle.model.data for slot in v.form.slots())
        if is_sampling and has_trials and Text("data") in arguments:
            # The data may be the sequence of outcomes rather than their counts.
            tree = Mul((SOME_CONSTANT, tree)) if self.choose("sequence", 2) else tree
        if self.about is None:
            varied = [
                n
                for n in oracle.variables
                if n in (given & oracle.unknowns if is_sampling and own <= oracle.data else own)
            ]
            is_one = bool(slots.members) and not (is_sampling and own <= oracle.data)
            self.about = (slots.members[0],) if is_one else tuple(oracle.variables[name].whole for name in varied)
            self.subject, self.given = (
                parts[0] if parts else oracle.variables[min(own)].whole if len(own) == 1 else None,
                given,
            )
        is_new = any(name.endswith("_new") for name in own)
        # A further observation of a count of successes may be a single trial.
        if (
            is_new
            and has_trials
            and slots.values
            and not any(name.endswith("_new") for name in oracle.extended.domains)
        ):
            self.is_guess = True
            if self.choose("one trial", 2):
                return self._one_trial(slots.values[0][1], given)
        for variable, value in (*slots.values, *after.values):
            tree = Let(variable, value, tree)
        return tree

    def _of_another(self, sample: Variable, given: frozenset[str]) -> Node:
        """In p(y | D), the letter of the sample stands for a further observation."""
        new = f"{sample.name}_new"
        if new not in self.oracle.variables or not sample.ranges:
            raise Unreadable("the same variable is on both sides of the bar")
        if self.about is None:
            self.about, self.subject, self.given = (sample.node,), sample.node, given | {sample.name}
        self.is_guess = True
        return Let(Sym(new), sample.node, self.oracle.density(frozenset([new]), given | {sample.name}))

    def _one_trial(self, outcome: Node, given: frozenset[str]) -> Node:
        """The chance of a success, or of a failure, in one more trial."""
        form = self.oracle.model.data[0].form
        if not isinstance(form, Named) or form.family.is_sized or outcome not in (Num(0), Num(1)):
            raise Unreadable("cannot tell how many trials this is in")
        chance = form.parameters[-1]
        chance = chance if names(chance) <= given else self.oracle.summary("E", [chance], given)
        return chance if outcome == Num(1) else 1 - chance

    def _over_its_parameter(self, observation: Index, given: frozenset[str]) -> Node:
        """The density of yᵢ, where yᵢ has a parameter θᵢ of its own that is not given."""
        oracle = self.oracle
        variable = oracle.variables[min(names(observation.base))]
        hidden = [oracle.variables[name] for name in variable.mentions & oracle.unknowns - given]
        if (
            len(hidden) != 1
            or hidden[0].ranges != variable.ranges
            or hidden[0].mentions & oracle.unknowns - given
            or given & oracle.data
        ):
            raise Unreadable("the model gives no density for one observation here")
        total = total_of(Mul((variable.factor(), hidden[0].factor())), hidden[0].node, hidden[0].form.support)
        return total if observation == variable.node else Let(variable.ranges[0].index, observation.indices[0], total)

    def _component(self, own: set[str], conditions: Sequence[Node]) -> Node | None:
        """The prior density that "component 2", after the bar, picks from a mixture."""
        variable = self.oracle.variables[min(own)]
        labels = (re.fullmatch(r"component\s*([1-9]\d?)", item.words) for item in conditions if isinstance(item, Text))
        k = next((int(label[1]) for label in labels if label), None)
        if k is None:
            return None
        if not isinstance(variable.form, Mixture) or k > len(variable.form.components):
            raise Unreadable(f"the prior has no component {k}")
        return variable.form.components[k - 1].density_anywhere(variable.node)

    def _has_parents(self, name: str, given: frozenset[str]) -> bool:
        return not any(
            self.oracle.variables[n].ranges for n in self.oracle.variables[name].mentions & self.oracle.unknowns - given
        )

    def _of_function(self, g: Node, own: set[str], given: frozenset[str]) -> Node:
        """Of one unknown: by the change of variables, with the Jacobian taken numerically."""
        variable = self.oracle.variables[min(own)]
        if given & self.oracle.unknowns and (own_statistic := statistic(self.oracle.model, g)):
            return own_statistic.density(g)
        if not given and (own_statistic := statistic(self.oracle.model, g)):
            return mean_within(self.oracle.model, own_statistic.density(g), None, after_data=False)
        if len(own) > 1 or variable.ranges or variable.is_array or names(g) & given & self.oracle.unknowns:
            return self.oracle.law_density(g, given)
        density = self.oracle.density(frozenset(own), given)
        return density if variable.form.support.discrete else Frac(density, call("abs", Derivative(g, variable.node)))

    def role(self, word: str) -> Node:
        data, unknowns = ([v.whole for v in group] for group in (self.oracle.model.data, self.oracle.model.unknowns))
        return self.density(
            *{
                "posterior": (unknowns, data),
                "likelihood": (data, unknowns),
                "prior": (unknowns, []),
                "evidence": (data, []),
            }[word]
        )

    def likelihood(self, items: Sequence[Node]) -> Node:
        """L(θ), L(θ | y) or L(y | θ); at another value if a number stands for the one unknown."""
        oracle, slots = self.oracle, self._slots(items)
        observed: Sequence[Node] = [m for m in slots.members if names(m.base) <= oracle.data] or [
            v.whole for v in oracle.model.data
        ]
        tree = self.density(observed, [unknown.whole for unknown in oracle.model.unknowns])
        own = [oracle.variables[name].whole for name in slots.wholes if name in oracle.unknowns]
        self.about = tuple(own) or self.about
        if not own and oracle.model.unknowns[0].ranges and not self.choose("marginal", 2):
            return self.density([v.whole for v in oracle.model.data], [])
        is_value = items and not names(items[0]) & oracle.data and not isinstance(items[0], (Compare, Text))
        if not own and len(oracle.unknowns) == 1 and is_value:
            tree = Let(oracle.model.unknowns[0].node, items[0], tree)
        for variable, value in slots.values:
            tree = Let(variable, value, tree)
        return tree

    def information(self, arguments: Sequence[Node]) -> Node:
        name = self._variable(arguments[0]) if len(arguments) == 1 else None
        if name not in self.oracle.unknowns:
            raise Unreadable("the Fisher information is known for one of the model's own unknowns at a time")
        whole = self.oracle.information(self.oracle.variables[name or ""])
        sizes = [variable.ranges[0].count for variable in self.oracle.model.data if variable.ranges]
        sizes += [slot.argument for v in self.oracle.model.data for slot in v.form.slots() if slot.keyword == "trials"]
        return Frac(whole, sizes[0]) if self.choose("information", 1 + bool(sizes)) else whole

    def summary(
        self, kind: str, arguments: Sequence[Node], conditions: Sequence[Node], events: Sequence[Node] = ()
    ) -> Node:
        oracle, used = self.oracle, names(Group("", tuple(arguments)))
        given, slots = self._given(conditions, set())
        is_bounded = kind == "P" and used & set(oracle.variables)
        # A decision d in E((d - θ)²) is a constant; a capital or a Greek letter might be random.
        strangers = {name for name in used if name.startswith("?")}
        has_decision = (
            strangers and used & oracle.unknowns and all(re.fullmatch(r"\?([a-w]|\w+_hat)", n) for n in strangers)
        )
        is_unusual = has_decision or any(isinstance(part, Let) for part in walk(arguments[0]))
        if events or (kind == "E" and is_unusual and not given & oracle.unknowns and (given or not used & oracle.data)):
            if kind not in ("E", "P") or len(events) > 1:
                raise Unreadable("given an event, only a mean or a probability is tested")
            g = call("indicator", arguments[0]) if kind == "P" else arguments[0]
            return mean_within(oracle.model, g, events[0] if events else None, after_data=bool(given))
        if any(name.startswith("?") for name in used) and not is_bounded:
            raise Unreadable(
                f"cannot tell whether {min(n for n in used if n.startswith('?'))[1:]} is random: the "
                "model has no such name"
            )
        random = used & set(oracle.variables) - given
        if kind == "P" and (tail := self._tail(arguments[0], given)):
            tree = tail
        elif kind == "E" and isinstance(g := arguments[0], Index) and names(Mul(g.indices)) & set(oracle.variables):
            tree = Index(oracle.summary("E", [g.base], given), g.indices)
        elif random & oracle.data and (given & oracle.unknowns or not self.choose("marginal", 2)):
            tree = self._over_the_data(kind, arguments)
        elif random & oracle.data:
            if len(set(arguments)) > 1:
                raise Unreadable("the model gives no formula for two observations together")
            tree = oracle.summary(kind, [self._as_new(argument) for argument in arguments], given)
        elif not random or (kind == "E" and not conditions and self._is_over_the_data(arguments[0])):
            tree = arguments[0] if kind == "E" else Num(0)
        else:
            # With nothing after a bar it is the prior's, unless that fails and the posterior's holds.
            tree = oracle.summary(
                kind, arguments, oracle.data if not conditions and self.choose("posterior", 2) else given
            )
        for variable, value in slots.values:
            tree = Let(variable, value, tree)
        return tree

    def _is_over_the_data(self, g: Node) -> bool:
        """In a Fisher information, E(n/θ²) is over the data, and θ is fixed."""
        return self._variable(g) is None and bool(self.choose("over the data", 2))

    def _tail(self, event: Node, given: frozenset[str]) -> Node | None:
        """P(yᵢ > c | θ), or the same for a statistic."""
        if not isinstance(event, Compare) or len(event.operands) != 2:
            return None
        own = statistic(self.oracle.model, event.operands[0])
        is_bound = event.operators[0] in ("<", "<=", ">", ">=") and given & self.oracle.unknowns
        return own.probability(event.operators[0], event.operands[1]) if own and is_bound else None

    def _as_new(self, tree: Node) -> Node:
        if isinstance(tree, Sym) or (isinstance(tree, Index) and isinstance(tree.base, Sym)):
            return Sym(f"{min(names(getattr(tree, 'base', tree)))}_new")
        raise Unreadable("the model gives no formula for this expectation")

    def _over_the_data(self, kind: str, arguments: Sequence[Node]) -> Node:
        data = [variable for variable in self.oracle.model.data if variable.name in names(arguments[0])]
        if kind not in ("E", "Var", "sd") or any(variable.is_array or variable.censored for variable in data):
            raise Unreadable("the model gives no formula for this")
        mean = sampling_mean(arguments[0], data)
        if kind == "E":
            return mean
        spread = sampling_mean(Pow(arguments[0], Num(2)), data) - Pow(mean, Num(2))
        return spread if kind == "Var" else call("sqrt", spread)
