"""Models with their expected results in comments. Most numbers were computed by two independent routes."""

import json
import re
from decimal import MAX_EMAX, MIN_EMIN, Decimal, localcontext

import pytest
from support import CASES, name_of, overfull_lines

import symbayes

MARK = re.compile(r"#(=|family|conditional|digits|refuse)[ \t]+(.*)$", re.M)


def marks(text, kind):
    return [rest.strip() for found, rest in MARK.findall(text) if found == kind]


def agrees(got, expected, digits):
    if isinstance(expected, list):
        return len(got) == len(expected) and all(agrees(g, e, digits) for g, e in zip(got, expected, strict=True))
    with localcontext(prec=digits + 20, Emin=MIN_EMIN, Emax=MAX_EMAX):
        a, b = Decimal(got), Decimal(expected)
        return a == b or abs(a - b) <= abs(b) * Decimal(5).scaleb(-digits) + (not b) * Decimal("1e-30")


@pytest.mark.parametrize("path", CASES, ids=name_of)
def test_case(path):
    text = path.read_text(encoding="utf-8")
    if refusal := marks(text, "refuse"):
        with pytest.raises(symbayes.SymbayesError, match=f"(?i){refusal[0]}"):
            symbayes.derive(path)
        return
    digits = int(next(iter(marks(text, "digits")), 10))
    result = json.loads(symbayes.derive(path, digits=digits + 2).json())
    for kind, section in (("family", "posterior"), ("conditional", "conditionals")):
        for name, family in map(str.split, marks(text, kind)):
            assert result[section][name]["family"] == family
    for answer, expected in zip(result["answers"], marks(text, "="), strict=True):
        expected = json.loads(re.sub(r"[^][, ]+", r'"\g<0>"', expected))
        assert agrees(answer["value"], expected, digits), answer["question"]


@pytest.mark.parametrize("path", [path for path in CASES if "refuse" not in path.name], ids=name_of)
def test_case_compiles_with_no_overfull_line(path, pdflatex, tmp_path):
    notes = symbayes.derive(path, digits=50 if "fifty" in path.name else None)
    # Plots are slow to set, and the extreme cases try them hardest.
    source = notes.latex(standalone=True, plots=path.parent.name == "extreme")
    assert overfull_lines(pdflatex, source, tmp_path) == []
