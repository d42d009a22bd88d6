"""What to type instead, for the habits that people bring from R, JAGS, LaTeX and spreadsheets."""

from __future__ import annotations

import re
from collections.abc import Sequence

from lark import Token

NO_BLOCKS = "write a sample as y[i] ~ Normal(mu, sigma^2), i = 1..n, with no loop or block around it"
READ = 'to take data from a file, write y = read("file.csv", "column")'
IN_FULL = "write the values out in square brackets, as in y = [1, 2, 3]"
STRAY = {
    "\\": "write the model without LaTeX commands, as in theta or θ",
    "&": "write and",
    **dict.fromkeys('"“”„‘', "this quotation is not closed"),
    "√": "write sqrt(...)",
    "∞": "leave out a bound that is infinite",
    ".": "a name may hold letters, digits and _, but no dot",
    "_": "a name must start with a letter",
    "∝": "write a density as theta ~ pdf(...)",
    "←": "write =",
    "，": "write a plain comma",
    "；": "write a plain semicolon",
    "$": f"a model has no dollar signs; {READ}",
    "`": "leave out the backticks around the model",
}
# Tried only on a line that has a syntax error.
ON_A_LINE = {
    r"\bread\.\w+\(|\bread\(\s*[^\s\"“‘]": f"{READ}, with double quotes",
    r"\btitle\s+'": 'a title goes in double quotes: title "..."',
    r"\)\s*[TI]\s*[(\[]": "to truncate a distribution, add its range after a comma, as in mu ~ Normal(0, 1), mu > 0",
    r"\[\s*1\s*:": NO_BLOCKS,
    r"%\*%": "write * for a product of matrices",
    r"(?:^|;)\s*(?://|%|/\*)": "a comment begins with #",
    r"\b\d+L\b": "write whole numbers without R's L",
    r":=|->": "give a value with =, as in a = 2",
}
FUNCTIONS = {
    "length": "a list sets the sample's size by itself, under the name n",
    "matrix": "write a matrix by its rows, as in X = [[1, 2], [1, 3]]",
    **dict.fromkeys(("rep", "seq", "range"), IN_FULL),
    **dict.fromkeys(("read_csv", "read_excel", "read_table", "scan", "load"), READ),
}


def advice_for(line: str) -> str | None:
    return next((advice for pattern, advice in ON_A_LINE.items() if re.search(pattern, line)), None)


def comma_within_a_number(tokens: Sequence[Token]) -> Token | None:
    """In [987, 1,250] or [1,5, 2,5], the spacing shows that some commas were not meant to part the entries."""
    opened: list[tuple[bool, list[int]]] = []
    for k, token in enumerate(tokens):
        if token in ("(", "[", "{"):
            opened.append((token == "[" or (k > 0 and tokens[k - 1] == "c"), []))
        elif token.type == "_COMMA" and opened:
            opened[-1][1].append(k)
        elif token in (")", "]", "}"):
            is_list, commas = opened.pop()
            if is_list and (suspect := _suspect_comma(tokens, commas)):
                return tokens[suspect]
    return None


def _suspect_comma(tokens: Sequence[Token], commas: list[int]) -> int | None:
    tight = [k for k in commas if tokens[k + 1].start_pos == tokens[k].end_pos]
    spaced = [
        k for k in commas if tokens[k + 1].start_pos != tokens[k].end_pos and tokens[k + 1].line == tokens[k].line
    ]
    if not tight or not all(tokens[k - 1].isdigit() for k in tight):
        return None
    if padded := [k for k in tight if re.match(r"0\d", tokens[k + 1])]:
        return padded[0]
    like_thousands = all(len(tokens[k - 1]) <= 3 and re.fullmatch(r"\d{3}(\.\d*)?", tokens[k + 1]) for k in tight)
    like_decimals = len(tight) > 1 and all(tokens[k + 1].isdigit() for k in tight)
    like_decimals = like_decimals and not {k + 2 for k in tight} & set(tight)
    return tight[0] if spaced and (like_thousands or like_decimals) else None
