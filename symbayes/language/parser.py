"""Text to statements, with syntax errors that point at the spot and suggest the fix."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from lark import Lark, Token, UnexpectedCharacters, UnexpectedToken

from symbayes.errors import Place, SymbayesError, did_you_mean, located
from symbayes.language.habits import NO_BLOCKS, STRAY, advice_for, comma_within_a_number
from symbayes.language.trees import Trees, plain_name
from symbayes.notation.tree import Node, Sym, children

LONGEST_MODEL = 1_000_000
DEEPEST_NESTING = 40
LONGEST_FORMULA = 2000
TOO_LONG = f"this formula is past the limit of {LONGEST_FORMULA} operations"
MOST_POWERS_OF_TEN = 2_000_000
LARGE_POWER = re.compile(r"[eE][-+−]?(\d{4,6})$")
KEYWORDS = ("ask", "observe", "then", "title")
CLOSERS = {"(": ")", "[": "]", "{": "}"}
OPERANDS = ("NAME", "NUMBER", "_CLOSE", "_CLOSE_SQUARE", "RAISED")
CONTINUES = ("PLUS", "MINUS", "TIMES", "DIVIDED", "_COMMA", "_POWER")
LINE_ENDS = re.compile("\r\r?\n|[\r\x85\u2028\u2029]")


@dataclass(frozen=True)
class Statement:
    """`keywords` are the leading words, such as ("ask", "prior"); `clauses` are the parts between commas."""

    keywords: tuple[str, ...]
    clauses: tuple[Any, ...]
    text: str
    place: Place | None
    places: dict[str, Place]

    def error(self, message: str, at: str | None = None) -> SymbayesError:
        return SymbayesError(message, self.places.get(at or "", self.place))


@cache
def _parser() -> Lark:
    grammar = files(__package__).joinpath("grammar.lark").read_text(encoding="utf-8")
    return Lark(grammar, parser="lalr", lexer="basic", transformer=Trees(), postlex=_KeepEnds())


class _KeepEnds:
    """Tells lark to keep a terminal that no rule uses."""

    always_accept = ("END",)

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        return stream


def parse(text: str, source: str = "model") -> list[Statement]:
    if len(text) > LONGEST_MODEL:
        raise SymbayesError(f"{source} is past the limit of {LONGEST_MODEL:,} characters")
    return list(_Reader(LINE_ENDS.sub("\n", text), source).statements())


class _Reader:
    def __init__(self, text: str, source: str) -> None:
        self.text, self.source, self.lines = text, source, text.split("\n")

    def place(self, token: Any, shift: int = 0) -> Place:
        return Place(self.source, token.line, token.column + shift, self.lines[token.line - 1])

    def statements(self) -> Iterator[Statement]:
        tokens: list[Token] = []
        opened: list[Token] = []
        unbroken = powers_of_ten = 0
        for token in self._tokens():
            # Long before it is parsed: only a list has a reason to be this long.
            unbroken = 0 if token.type in ("END", "_COMMA") else unbroken + 1
            if unbroken > 10 * LONGEST_FORMULA:
                raise SymbayesError(TOO_LONG, self.place(token))
            if token.type == "NUMBER" and (power := LARGE_POWER.search(token)):
                powers_of_ten += int(power[1])
            if powers_of_ten > MOST_POWERS_OF_TEN:
                message = f"the exponents of the numbers add up past the limit of {MOST_POWERS_OF_TEN:,}"
                raise SymbayesError(message, self.place(token))
            if token.type != "END":
                self._match_brackets(token, opened)
                if tokens and tokens[-1].type == "_COMMA" and token in ("]", "}"):
                    tokens.pop()
                tokens.append(token)
            elif token == ";" and opened:
                raise SymbayesError(
                    f"a {CLOSERS[str(opened[-1])]} is missing before this ;, or it should be a comma", self.place(token)
                )
            elif tokens and not opened and (token == ";" or tokens[-1].type not in CONTINUES):
                yield self._statement(tokens)
                tokens = []
        if opened:
            raise SymbayesError(f"this {opened[-1]} is never closed", self.place(opened[-1]))
        if tokens:
            yield self._statement(tokens)

    def _tokens(self) -> Iterator[Token]:
        try:
            # Lark's own `lex` would build a lexer afresh for each text.
            yield from _parser().parse_interactive(self.text).lexer_thread.lex(None)  # type: ignore[no-untyped-call]
        except UnexpectedCharacters as error:
            place = self.place(error)
            advice = advice_for(place.text) or STRAY.get(error.char)
            message = f"unexpected character {error.char!r}" + (f": {advice}" if advice else "")
            raise SymbayesError(message, place) from None

    def _match_brackets(self, token: Token, opened: list[Token]) -> None:
        if token.type == "STRING":
            return
        if token in CLOSERS:
            opened.append(token)
            if len(opened) > DEEPEST_NESTING:
                raise SymbayesError(f"brackets are nested past the limit of {DEEPEST_NESTING}", self.place(token))
        elif token in CLOSERS.values():
            if not opened:
                raise SymbayesError(f"this {token} closes nothing", self.place(token))
            if CLOSERS[str(last := opened.pop())] != token:
                raise SymbayesError(f"expected {CLOSERS[str(last)]} here, to close the {last}", self.place(token))
        elif token.type == "_TILDE" and opened:
            if opened[0] == "{":
                raise SymbayesError(NO_BLOCKS, self.place(opened[0]))
            raise SymbayesError(f"this {opened[-1]} is never closed", self.place(opened[-1]))

    def _statement(self, tokens: list[Token]) -> Statement:
        place = self.place(tokens[0])
        keywords: list[str] = []
        if tokens[0].lower() in KEYWORDS and (len(tokens) == 1 or tokens[1].type not in ("RELATION", "_TILDE")):
            keywords.append(tokens[0].lower())
            if len(tokens) > 2 and tokens[1].lower() in ("prior", "posterior") and tokens[2].type == "NAME":
                keywords.append(tokens[1].lower())
        body = _with_plain_relations(tokens[len(keywords) :], bool(keywords) and keywords != ["then"])
        if not body:
            raise SymbayesError(f"{keywords[0]} must be followed by something on the same line", place)
        if comma := comma_within_a_number(body):
            raise SymbayesError(
                "this comma looks like part of a number: write 1,250 as 1250 and 1,5 as 1.5, "
                "or put a space after it if it parts two entries",
                self.place(comma),
            )
        parser = _parser().parse_interactive()
        for position, token in enumerate([*body, Token.new_borrow_pos("$END", "", body[-1])]):
            try:
                with located(self.place(body[max(position - 1, 0)])):
                    clauses = parser.feed_token(token)
            except UnexpectedToken:
                raise self._complaint(body, position) from None
        with located(place):
            for clause in clauses:
                for tree in clause if isinstance(clause, tuple) else (clause,):
                    _check_size(tree)
        places = {plain_name(token): self.place(token) for token in reversed(body) if token.type == "NAME"}
        text = " ".join(self.text[body[0].start_pos : body[-1].end_pos].split())
        return Statement(tuple(keywords), clauses, text, place, places)

    def _complaint(self, body: list[Token], position: int) -> SymbayesError:
        if position == len(body):
            return SymbayesError("the statement ends too early", self.place(body[-1], len(body[-1])))
        token, previous = body[position], body[position - 1] if position else None
        message = f"unexpected {token}"
        if advice := advice_for(self.place(token).text):
            message += f": {advice}"
        elif previous is None:
            pass
        elif position == 1 and previous.type == "NAME" and (close := did_you_mean(previous, KEYWORDS)):
            message, token = f"unknown word {previous}{close}", previous
        elif previous.type == "_TILDE" or str(previous) == "iid":
            message = "a distribution must follow the ~, as in y[i] ~ Normal(mu, sigma^2)"
        elif str(token) == "for" or str(body[0]) in ("for", "model"):
            message = NO_BLOCKS
        elif previous.type == token.type == "NUMBER":
            message = f"a comma is missing between {previous} and {token}"
        elif previous.type in OPERANDS and token.type in ("NAME", "NUMBER", "_OPEN"):
            message = f"something is missing before {token}: a * to multiply, a comma, or a ; between statements"
        elif token.type == "_BAR":
            message = "unexpected |: write an absolute value as abs(...)"
        elif token.type == "_OPEN_CURLY" or previous.type == "_POWER":
            message = f"unexpected {token}: group with round brackets, as in x^(a - 1)"
        return SymbayesError(message, self.place(token))


def _with_plain_relations(tokens: list[Token], is_condition: bool) -> list[Token]:
    """R's `x <- 3` and `i in 1:n` as `x = 3` and `i = 1:n`."""
    if not is_condition and not any(token.type == "_TILDE" for token in tokens):
        for k, (first, second) in enumerate(zip(tokens[:12], tokens[1:], strict=False)):
            if (first, second) == ("<", "-") and first.end_pos == second.start_pos:
                return [*tokens[:k], first.update(value="="), *tokens[k + 2 :]]
    return [token.update("RELATION", "=") if token == "in" and token.type == "NAME" else token for token in tokens]


def _check_size(tree: Node) -> None:
    """Level by level, since a tree that is too deep would overflow a recursive walk."""
    level, parts = [tree], 0
    for _ in range(DEEPEST_NESTING + 1):
        level = [child for part in level for child in children(part)]
        parts += sum(1 for part in level if any(isinstance(c, Sym) for c in children(part)))
        if parts > LONGEST_FORMULA:
            raise SymbayesError(TOO_LONG)
        if not level:
            return
    raise SymbayesError(f"this formula is nested past the limit of {DEEPEST_NESTING}")
