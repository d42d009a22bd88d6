"""The statements that start with ask."""

from __future__ import annotations

from symbayes.errors import SymbayesError
from symbayes.language.formulas import Vocabulary
from symbayes.language.parser import Statement
from symbayes.model.model import Question
from symbayes.notation.tree import Apply, Call, Compare, Logic, Node, Sym


def read_question(statement: Statement, vocabulary: Vocabulary) -> Question:
    """The question's tree is its kind applied to its arguments, and to anything after a bar."""
    arguments: tuple[Node, ...] = ()
    given: tuple[Node, ...] = ()
    match statement.clauses:
        case (Sym(kind),):
            pass
        case (Call(kind, arguments),):
            pass
        case (Apply(Sym(kind), arguments, given),):
            pass
        case _:
            raise SymbayesError("ask takes one question, such as E(theta) or P(theta > 0)", statement.place)
    # In interval(mu | sigma = 1, 0.95), the level follows the condition.
    last = max((k for k, part in enumerate(given) if isinstance(part, (Compare, Logic, Sym))), default=len(given))
    arguments, given = arguments + given[last + 1 :], given[: last + 1]
    arguments, given = (tuple(vocabulary.anything(part, statement) for part in parts) for parts in (arguments, given))
    about_prior = "prior" in statement.keywords
    text = f"prior {statement.text}" if about_prior else statement.text
    return Question(text, Apply(Sym(kind), arguments, given), about_prior, statement.places.get(kind, statement.place))
