"""What a name in a working means: the working's own definition, the model's name, or custom."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING

from symbayes.checker import words
from symbayes.checker.definitions import VALUE, key_of
from symbayes.checker.meanings import Meanings
from symbayes.checker.oracle import SOME_CONSTANT
from symbayes.checker.parser import Parsed, parse
from symbayes.checker.products import INDEX_LETTERS
from symbayes.checker.scope import FREE, Let
from symbayes.checker.tokens import Unreadable
from symbayes.families.forms import Mixture, Named
from symbayes.notation.tree import (
    DOTS,
    IDENTITY,
    NEG_INF,
    ONE,
    PI,
    ZERO,
    Apply,
    Big,
    Call,
    Compare,
    Frac,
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
    replace,
    walk,
)

if TYPE_CHECKING:
    from symbayes.checker.reading import Reader

LARGEST_FORMULA = 30_000

LOCAL_CHOICES = ("slash", "reach", "log")

NEW_MARKS = ("tilde", "new", "∗", "′", "rep", "pred", "*")

UNNAMED = ("c", "C", "K", "k", "Z", "kappa", "A")

# Stands for a term that nobody has fixed, as in "+ const".
SOME_TERM = Call("max", (ZERO, ZERO))


@dataclass
class Reading:
    tree: Node = ONE
    parsed: Parsed | None = None
    picks: dict[str, int] = field(default_factory=dict)
    # The variables that ∝ is in, and what a bare distribution would be the distribution of.
    about: tuple[Node, ...] | None = None
    subject: Node | None = None
    given: frozenset[str] = frozenset()
    is_abstract: bool = False
    is_distribution: bool = False
    # Whether it rests on a guess at the notation, and so cannot be called wrong.
    is_guess: bool = False
    is_at_a_point: bool = False
    free: set[str] = field(default_factory=set)
    definitions: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    @property
    def raw(self) -> Node | None:
        """The formula as it was written, if it was written at all."""
        return self.parsed.tree if self.parsed else None


class Naming(ABC):
    def __init__(self, reader: Reader, picks: dict[str, int], subject: Node | None, as_distribution: bool) -> None:
        self.reader, self.oracle, self.vocabulary = reader, reader.oracle, reader.vocabulary
        self.reading, self.subject, self.as_distribution = Reading(picks=picks), subject, as_distribution
        self.asked: dict[str, int] = {}
        self.meanings = Meanings(self.oracle, self.vocabulary, self.choose)
        self._counts: Counter[str] = Counter()
        self._bound: list[str] = []
        self._opening: list[str] = []
        self._defined: dict[str, Node] = {}
        self._top: Node = ONE

    @abstractmethod
    def __call__(self, tree: Node) -> Node:
        """The formula, in the model's own terms."""

    @abstractmethod
    def _applied(self, tree: Apply) -> Node:
        """The same, for a name with brackets after it."""

    def choose(self, key: str, count: int) -> int:
        if count > 1 and key in LOCAL_CHOICES:
            self._counts[key] += 1
            key = f"{key} {self._counts[key]}"
        if count > 1:
            self.asked[key] = count
        return min(self.reading.picks.get(key, 0), count - 1)

    @property
    def _has_transpose(self) -> bool:
        """Whether a sample is being written as a vector."""
        return any(isinstance(part, Call) and part.name == "transpose" for part in walk(self._top))

    def _index(self, tree: Node) -> Node:
        is_loose = (
            isinstance(tree, Sym) and tree.name in INDEX_LETTERS and tree.name not in self.vocabulary.model.domains
        )
        if is_loose or (isinstance(tree, Sym) and tree.name in self._bound):
            return tree
        return self(tree)

    def _whole(self, tree: Node) -> Node:
        """A sample as a whole, where that is what is meant."""
        if isinstance(tree, Compare):
            first, *others = operands = tuple(map(self._whole, tree.operands))
            return first if tree.operators == ("=",) and others == [first] else Compare(tree.operators, operands)
        if isinstance(tree, Sym) and tree.name not in self._bound:
            if sample := self.vocabulary.indexed(tree.name):
                return Sym(sample)
            if (tree.name in words.DATA or tree.name.startswith("D_")) and not self.vocabulary.own(tree.name):
                return Text("data")
            if tree.name in words.REST:
                return DOTS
        if isinstance(tree, Text):
            return Text("data") if tree.words in words.DATA else tree
        return self(tree)

    def _mean(self, raw: Node) -> Node:
        tree = self._whole(raw)
        indexed = [
            part for part in walk(tree) if isinstance(part, Index) and names(part.indices[0]) & set(INDEX_LETTERS)
        ]
        if not indexed:
            return Call("mean", (tree,))
        count = self.vocabulary.sizes(min(names(indexed[0].base)))[0]
        return Frac(Big("sum", tree, indexed[0].indices[0], ONE, count), count)  # type: ignore[arg-type]

    def _is_unnamed(self, tree: Node) -> bool:
        """const, or a letter such as C or c(y) that is never defined and takes no unknown."""
        head = tree.head if isinstance(tree, Apply) else tree
        if not isinstance(head, Sym) or head.name in self._bound or self.vocabulary.own(head.name):
            return False
        stem, definitions = head.name.split("_")[0], self.reader.definitions
        if isinstance(tree, Apply):
            is_free = not any(name in self.oracle.unknowns for name in names(tree))
            return (
                stem in (*UNNAMED, "g", "h")
                and is_free
                and key_of(tree) not in definitions
                and head.name not in definitions
                and (len(tree.arguments) > 1 or stem in "cCZ" or names(tree) <= self.oracle.data)
            )
        is_lone = (
            stem in UNNAMED[:5]
            and not {head.name, stem} & {*definitions, *self.reader.inferred}
            and not set(head.name.split("_")[1:]) & set(self._bound)
            and head.name.swapcase() not in self.vocabulary.names
        )
        return head.name in words.CONSTANTS or (
            is_lone
            and sum(part == head for part in walk(self._top)) == 1
            and (stem in "cCZ" or tree in getattr(self._top, "factors", getattr(self._top, "terms", ())))
        )

    def _squared(self, name: str) -> Node | None:
        definition = self.reader.definitions.get(name)
        if definition and definition.solved == call("sqrt", VALUE) and name not in self.reader.inferred:
            found = self._definition(name)
            return found.arguments[0] if isinstance(found, Call) else None
        return None

    def _name(self, name: str) -> Node:
        if name in self._bound:
            return Sym(name)
        if name in self.reader.inferred:
            return self.reader.inferred[name]
        if name in self.reader.definitions and name not in self._opening:
            return self._definition(name)
        if name in words.CONSTANTS:
            return SOME_CONSTANT
        found = self.known(name) or self._entry_of_defined(name)
        if found is None and name in ("ell", "L"):
            return self._applied(Apply(Sym(name), tuple(u.whole for u in self.oracle.model.unknowns), ()))
        if found is None and name in INDEX_LETTERS[:2]:
            return Sym(name)
        return found or Sym(FREE + name)

    def _definition(self, key: str) -> Node:
        if key not in self._defined:
            definition = self.reader.definitions[key]
            if key in self._opening or len(self._opening) > 25:
                raise Unreadable(f"{key} is defined in terms of itself")
            self._opening.append(key)
            self.reading.definitions.append(key)
            raw = parse(definition.statement.sides[definition.side], self.vocabulary, self.choose).tree
            about, top, self._top = self.meanings.about, self._top, raw
            indices = [
                script
                for script in key.split("_")[1:]
                if script in INDEX_LETTERS
                and self.reader.is_open(Sym(script))
                and script not in self.reader.definitions
            ]
            self._bound += indices
            value = self(raw)
            del self._bound[len(self._bound) - len(indices) :]
            if definition.statement.relations[0].text == "propto":
                value = Mul((SOME_CONSTANT, value))
            self._bound.append(VALUE.name)
            self._defined[key] = (
                replace(self(definition.solved), {VALUE: value}) if definition.solved != VALUE else value
            )
            self._bound.pop()
            self.meanings.about, self._top = about, top
            self._opening.pop()
            if next(islice(walk(self._defined[key]), LARGEST_FORMULA, None), None):
                raise Unreadable("this formula grows past the limit once its names are written out")
        return self._defined[key]

    def _entry_of_defined(self, name: str) -> Node | None:
        """m₁ where mⱼ is defined, or a_{n,k} where the vector aₙ is."""
        stem, *scripts = name.split("_")
        accents = [script for script in scripts if script in ("bar", "hat", "tilde", "′", "∗")]
        scripts = [script for script in scripts if script not in accents]

        def index(text: str) -> Node:
            return Num(int(text)) if text.isdigit() else self._index(Sym(text.replace("~", "_tilde")))

        if not scripts or not re.fullmatch(r"[1-9]\d*|[a-zA-Z]~?", scripts[-1]):
            return None
        for letter in INDEX_LETTERS:
            if (
                other := "_".join([stem, *scripts[:-1], letter, *accents])
            ) in self.reader.definitions and other not in self._opening:
                return Let(Sym(letter), index(scripts[-1]), self._definition(other))
        if (
            accents == ["tilde"]
            and len(scripts) == 1
            and self.vocabulary.model.values.shapes
            and f"{stem}_new" in self.oracle.variables
        ):
            return Index(Sym(f"{stem}_new"), (index(scripts[0]),))
        for cut in (1, 2) if self.vocabulary.model.values.shapes else ():
            if (
                len(scripts) >= cut
                and (other := "_".join([stem, *scripts[:-cut], *accents])) in self.reader.definitions
            ):
                return Index(self._definition(other), tuple(map(index, scripts[-cut:])))
        return None

    def known(self, name: str) -> Node | None:
        """The meaning that the model, or custom, gives a name."""
        vocabulary, model = self.vocabulary, self.vocabulary.model
        if own := vocabulary.own(name):
            return model.abbreviations.get(Sym(own)) or self._bare(own)
        stem, *scripts = name.split("_")
        if name == "pi":
            return PI
        if name.lower() in words.ROLES:
            return self.meanings.role(name.lower())
        if (phrase := self._in_words(name.lower())) is not None:
            return phrase
        if stem == "delta" and scripts and any(isinstance(u.form, Mixture) for u in model.unknowns):
            place = Rounded(scripts[0]) if re.fullmatch(r"-?\d+(\.\d+)?", scripts[0]) else self._name("_".join(scripts))
            return call("indicator", Compare(("=",), (model.unknowns[0].node, place)))
        if stem == "I" and len(scripts) < 2 and (model.values.shapes or self._has_transpose):
            return IDENTITY
        if square := next(
            filter(None, (vocabulary.own(n) for n in (f"{name}2", f"{stem}2{''.join(scripts)}", f"{name}sq"))), None
        ):
            return call("sqrt", self._bare(square))
        if (found := re.fullmatch(r"(sigma|tau|s)(?:2|_?sq)(_\w+)?", name)) and (
            root := vocabulary.own(found[1] + (found[2] or ""))
        ):
            return Pow(Sym(root), Num(2))
        found_custom = self._customary(stem, scripts)
        if found_custom is not None:
            self.reading.remarks += [f"{name}: {found_custom[1]}"] if found_custom[1] else []
            return found_custom[0]
        return None

    def _in_words(self, name: str) -> Node | None:
        """The prior mean, the MLE and their like, of the one unknown."""
        oracle, (unknown, *others) = self.oracle, self.oracle.model.unknowns
        found = words.IN_WORDS.fullmatch(name)
        if not found or others:
            return None
        self.reading.is_abstract = self.reading.is_guess = True
        if name == "samplemean":
            return next((call("mean", v.whole) for v in oracle.model.data if v.is_plain_sample), None)
        if name == "mle":
            return oracle.estimate(unknown)
        self.reading.is_guess = found[1] != "posterior"
        kind = words.OPERATORS[found[2] or "mode"]
        return oracle.summary(kind, [unknown.node], frozenset() if found[1] == "prior" else oracle.data)

    def _customary(self, stem: str, scripts: list[str]) -> tuple[Node, str] | None:
        vocabulary, oracle = self.vocabulary, self.oracle
        own = vocabulary.own(stem) or (
            stem.swapcase()
            if stem.swapcase() in oracle.data or (stem in "nN" and stem.swapcase() in vocabulary.names)
            else None
        )
        sizes = vocabulary.sizes(own) if own else ()
        if own and not scripts:
            return self._bare(own), ""
        if own and sizes and scripts[-1] == "bar":
            if len(ranges := vocabulary.model.values.ranges_of(own)) == 2 and len(scripts) == 2:
                inner, outer = (
                    ranges
                    if isinstance(ranges[0].count, Index) or scripts[0][-1] == ranges[1].index.name
                    else ranges[::-1]
                )
                each = Index(Sym(own), tuple(r.index for r in ranges))
                return Let(
                    outer.index,
                    self._index(Sym(scripts[0][-1])),
                    Frac(Big("sum", each, inner.index, ONE, inner.count), inner.count),
                ), ""
            return (call("mean", Sym(own)), "") if len(ranges) == 1 and scripts[:-1] in ([], ["n"], ["N"]) else None
        if (
            own in oracle.data
            and len(sizes) == 1
            and scripts in (["+"], ["*"], ["."], ["bullet"])
            and (scripts != ["*"] or self.choose("dot", 2))
        ):
            return Big("sum", Index(Sym(own or stem), (Sym("_k"),)), Sym("_k"), ONE, sizes[0]), "the total"
        variable = oracle.variables.get(own or "")
        is_labels = variable and not variable.is_array and any(s.domain.value.space for s in variable.form.slots())
        if is_labels and len(sizes) == 1 and re.fullmatch("[a-z]{2}", letters := "".join(scripts)):
            entry = Index(Sym(own or stem), (self._index(Sym(letters[0])),))
            return call(
                "indicator", Compare(("=",), (entry, self._index(Sym(letters[1]))))
            ), "whether it is in that class"
        if own in vocabulary.model.domains and scripts in (["prior"], ["old"]):
            return Sym(own or stem), ""
        future = f"{own or stem}_new"
        if (
            scripts[:1]
            and scripts[0] in NEW_MARKS
            and future in {*oracle.variables, *oracle.extended.domains}
            and scripts[1:] == []
        ):
            return (
                (Sym(own or stem), "the whole sample")
                if sizes and scripts == ["tilde"] and self.choose("tilde", 2)
                else (Sym(future), "")
            )
        if own and sizes and len(scripts) == 1 and (order := re.fullmatch(r"\((1|n|N)\)|(max|min)", scripts[0])):
            return call("min" if order[0] in ("(1)", "min") else "max", Sym(own)), ""
        if own in oracle.unknowns and (label := next((s for s in scripts if s in ("MAP", "ML", "MLE")), None)):
            unknown = oracle.variables[own or ""]
            self.reading.is_abstract = True
            return oracle.summary("mode", [unknown.node], oracle.data) if label == "MAP" else oracle.estimate(
                unknown
            ), ""
        samples = [variable for variable in oracle.model.data if variable.is_plain_sample and not variable.is_array]
        if stem == "s" and not scripts and len(samples) == 1 and samples[0].form.support.low == NEG_INF:
            (sample,), n = samples, samples[0].ranges[0].count
            divisors = {"n - 1": n - 1, "n": n, "1": ONE}
            centre = sample.form.fact("mean") if isinstance(sample.form, Named) else None
            if centre and not names(centre.formula) & oracle.unknowns and self.choose("known mean", 2):
                squares = sample.over_sample("sum", Pow(sample.node - centre.formula, Num(2)))
                return call("sqrt", Frac(squares, n)), "the root mean square about the known mean"
            called = list(divisors)[self.choose("divisor", len(divisors))]
            squares = sample.over_sample("sum", Pow(sample.node - call("mean", sample.whole), Num(2)))
            return call(
                "sqrt", Frac(squares, divisors[called])
            ), f"the sample's standard deviation, with divisor {called}"
        return None

    def _bare(self, name: str) -> Node:
        """A sample's letter alone may be the whole of it, one observation, or their total."""
        values = self.vocabulary.model.values
        if name not in values.samples or name in values.nested:
            return Sym(name)
        index, count = values.samples[name]
        each = Index(Sym(name), (index,))
        choice = self.choose("bare", 3)
        if not choice and (values.shapes or self._has_transpose):
            return Sym(name)
        return each if choice < 2 else Big("sum", each, index, ONE, count)
