"""Data from files as people save them, from NumPy and pandas, and in long samples."""

import io
import math
import os
import zipfile
from datetime import date
from fractions import Fraction

import numpy as np
import openpyxl
import pandas as pd
import pytest
from mpmath import mp
from scipy import stats

import symbayes
from symbayes import progress
from symbayes.language.reader import read_model
from symbayes.numerics.long_sums import fixed_logs

MEAN = "y[i] ~ Normal(mu, 1); mu ~ Normal(0, 1)"
VALUES = "1/10 -2 2469/2"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def workbook(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


def read(content, arguments='"y"'):
    with open("data", "wb") as file:
        file.write(content.encode() if isinstance(content, str) else content)
    call = ", ".join(filter(None, ['"data"', arguments]))
    return " ".join(map(str, read_model(f"{MEAN}; y = read({call})").values.lists["y"]))


def short(value):
    return "bytes" if isinstance(value, bytes) else repr(value)[:40]


@pytest.mark.parametrize(
    "content",
    [
        "x,y\n1,0.1\n2,-2\n3,1234.5",
        "\ufeffx;y\r\n1;0,1\r\n2;-2\r\n3;1.234,5\r\n",
        "x\ty\r\nä\t0.1\r\nö\t−2\r\nü\t1 234.5\r\n".encode("utf-16"),
        "Größe;y\n1;0,1\n2;–2\n3;1\u00a0234,5\n".encode("cp1252"),
        "sep=|\nx|y\n1|.1\n2|-2.\n3|1'234.5\n",
        "Y,,\nMeasured by A. Smith, 2024,\n,,\nx, Y ,\n1,1e-1,\n  \n,,\n2,-2,\n3,1234.50,\n\n",
        '"","y"\n"1",0.1\n"2",-2\n"3",1234.5\n',
        'note,y\n"two\nlines, here",0.1\n,-2\nc,"1,234.5"\n',
        "y\n0,1\n-2\n1234,5\n",
        "y\r0.1\r−2\r1234.5\r",
        "y, kg;y\n1,5;0,1\n2,5;-2,0\n3,5;1234,5\n",
        "y\n10%\n-200 %\n123450%\n",
        workbook(
            Notes=[["About"]],
            Data=[[], [None, "Title"], [], [None, "x", "y"], [None, 1, 0.1], [], [None, 2, -2], [None, 3, "1234,5"]],
        ),
    ],
    ids=short,
)
def test_ways_to_save_one_column(content):
    assert read(content) == VALUES


@pytest.mark.parametrize(
    ("content", "arguments", "values"),
    [
        ("3\n0\n5\n", "", "3 0 5"),
        ("Counts\n\ncount\n3\n0\n", "", "3 0"),
        ('"","x"\n"1",3\n"2",0\n', "", "3 0"),
        ("1,5\n2,5\n", 'decimal=","', "3/2 5/2"),
        ("y\nTRUE\nfalse\nTrue\n", "", "1 0 1"),
        ("x,X\n1,2\n", '"X"', "2"),
        ("x;y\na;1.234\n", '"y", decimal=","', "1234"),
        ("x;y\na;1.234\n", '"y", decimal="."', "617/500"),
        ("x,y\na,1.234\n", '"y"', "617/500"),
        ("x;y\na;1,234\nb;0,500\n", '"y"', "617/500 1/2"),
        ("x;y\na;1,234\nb;1,000,000\n", '"y"', "1234 1000000"),
        ("x,y\na,1\nb,2\nTotal,3\nSource: a survey\n", '"y", last=3', "1 2"),
        ("x,y\ntotal,1\npartial,2\n", '"y", totals="none"', "1 2"),
        ("x,y\naverage,1\ngood,2\naverage,3\n", '"y"', "1 2 3"),
        ("x y\n1 2\n", '"y", sep=" "', "2"),
        (workbook(A=[["y"], [1]], B=[["y"], [True], [1.234]]), '"y", sheet="b"', "1 617/500"),
        (workbook(A=[[2023, 2024], [1, 0.3]]), '"2024"', "3/10"),
    ],
    ids=short,
)
def test_options_and_inferences(content, arguments, values):
    assert read(content, arguments) == values


def bomb():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("xl/workbook.xml", "")
        archive.filelist[0].file_size = 10**9
    return content.getvalue()


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        ("Title\n\nx,y\na,1\n\nb,\nc,3\n", '"y"', 'data, row 6: a value is missing in column "y"'),
        ("x,y\na,1\nb,NA\n", '"y"', r'row 3: a value is missing in column "y" \("NA"\)'),
        ("y\n1\n-\n3\n", "", "row 3: a value is missing"),
        ("y\nNA\n3\n", "", "row 2: a value is missing"),
        ('y\n1\n""\n', "", "row 3: a value is missing"),
        ("y\n1\n\n3\n4\n", "", "row 3: .* may be a missing value"),
        ("y\n<0.5\n3\n", "", 'row 2: "<0.5" .* not a number'),
        ("y\nabsent\n3\n", "", "row 2: .* or a faulty value"),
        ("y\nTRUE\nmaybe\n", "", "row 3: .* neither TRUE nor FALSE"),
        ("y\n1e9999\n", '"y"', "row 2: .* not a number"),
        ("x,y\na,1\nb,2\nTotal:,3\n", '"y"', 'row 4: the label "Total:" .* last=3'),
        ("x,y\na,1\nNorth total,1\nb,2\n", '"y"', "row 3: the label"),
        ("x,y\na,1\nb,2\nMean,1.5\n", '"y"', "row 4: the label"),
        ("y\n3\n1\n5\n9\n", "", 'row 5: "9" is the sum'),
        ("x,y\na,1\nb,2\n,3\n", '"y"', "row 4: .* is the sum"),
        ("x,y\na,1\nb,2\n\nc,1.5\n", '"y"', "row 5: .* is the mean"),
        ("y\n10.33\n20.33\n30.33\n61.00\n", "", "row 5: .* is the sum"),
        ("x,y\na,1\n* provisional\n", '"y"', "row 3: .* looks like a note"),
        ("x,y\na,1\nx,y\nb,2\n", '"y"', 'row 3: the header "y" appears again'),
        ("y,x,y\n1,2,3\n", '"y"', "row 1: columns 1 and 3 are both called"),
        ('x,y\na,12\nb,"1,234"\n', '"y"', 'row 3: "1,234" .* may mean 1234 or 1.234 .* decimal=","'),
        ("x;y\na;987\nb;1.234\n", '"y"', "row 3: .* may mean 1234 or 1.234"),
        ('x,y\n"2,5",1.234\n', '"y"', "row 2: .* may mean"),
        ("x;y\na;2.5\nb;1,234\n", '"y"', "row 3: .* may mean"),
        ("x;y\na;2.5\nb;1,5\n", '"y"', "row 3: .* different decimal mark"),
        ("x,y\na,1,5\n", '"y"', "row 2: this row has 3 cells, but the header has 2"),
        ("y,note\n987,\n1,234,\n", '"y"', "row 3: this row has more commas"),
        ("x,y,z\n1,2,3\n4,5\n", '"y"', "row 3: this row has 2 cells"),
        ('"y"\t"z"\n"1"\t3\t4\n', '"y"', "R's row name"),
        ('x,y\n"a,1\nb,2\n', '"y"', "row 2: a quotation mark is not closed"),
        ("1,5\n2,5\n", "", 'several columns and no header.*decimal=","'),
        ("x,y\n1,2\n", "", 'has the columns "x", "y"'),
        ("day,count\n1,2\n", '"counts"', "did you mean count"),
        ("x,y\n", '"y"', "no rows of data"),
        ("", "", "is empty"),
        ("y\n1\0\n", "", "null character"),
        ("y\n1\n", "y", "double quotes"),
        ("y\n1\n", 'decimals=","', "did you mean decimal"),
        ("y\n" * 2_100_000, "", "past the limit of 2,000,000 rows"),
        (workbook(A=[[], ["x", "y"], [1, 2], [2, None]]), '"y"', 'sheet "A", row 4: a value is missing'),
        (workbook(A=[["y"], [2], ["#DIV/0!"]]), "", 'row 3: "#DIV/0!"'),
        (workbook(A=[["y"], [2], [date(2024, 1, 5)]]), "", 'row 3: "2024-01-05'),
        (workbook(A=[["y"], [1]], B=[["y"], [2]]), '"y"', 'name one, as in sheet="A"'),
        (workbook(A=[["y"], [1]]), 'sheet="C"', 'its sheets are "A"'),
        (workbook(A=[["y"], *[[]] * 1000, {"XFD": 1}]), '"y"', "past the limit of 10,000,000 cells"),
        (workbook(A=[["y"], [1]])[:900], "", "damaged"),
        (bomb(), "", "unpacks to more than the limit"),
    ],
    ids=short,
)
def test_doubtful_files_are_refused_with_the_row_and_the_cause(content, arguments, message):
    with pytest.raises(symbayes.SymbayesError, match=message):
        read(content, arguments)


@pytest.mark.parametrize(("file", "message"), [(".", "folder"), (os.devnull, "device"), ("no.csv", "cannot find")])
def test_only_files_are_read(file, message):
    with pytest.raises(symbayes.SymbayesError, match=message):
        symbayes.derive(f'{MEAN}; y = read("{file}")')


def test_files_are_found_beside_the_model_and_noted(tmp_path):
    (home := tmp_path / "models").mkdir()
    (home / "one.csv").write_text("Count\n3\n0\n")
    (home / "two.csv").write_text("day,count\n1,5\n")
    (model := home / "m.bayes").write_text(
        'y[i] ~ Poisson(l); l ~ Gamma(2, 1); y = read("one.csv"); then y = read("two.csv", "count")', encoding="utf-16"
    )
    notes = symbayes.derive(model)
    assert notes.ask("E(l)").value == 2.5
    assert [(s.name, s.path, s.columns, s.rows) for s in notes.model.sources] == [
        ("y", home.resolve() / "one.csv", ("Count",), 2),
        ("y", home.resolve() / "two.csv", ("count",), 1),
    ]
    (home / "one.csv").unlink()
    assert symbayes.derive(model, y=[4]).ask("E(l)").value == 3


def test_a_read_stands_wherever_a_list_does(tmp_path):
    (tmp_path / "d.csv").write_text("p,a,b\n0.25,1,2\n0.75,3,4\n")
    notes = symbayes.derive('y ~ Bernoulli(p); p ~ Discrete(read("d.csv", "p")); y = 1')
    assert notes.ask("P(p = 0.75)").value == 0.75
    vectors = "y[i] ~ MultivariateNormal(mu, Identity); mu ~ Flat; y = "
    assert symbayes.derive(vectors + 'read("d.csv", ["b", "a"])').ask("E(mu)").value == [3, 2]
    assert symbayes.derive(vectors + '[read("d.csv", "a"), read("d.csv", "b")]').ask("E(mu)").value == [1.5, 3.5]


@pytest.mark.parametrize(
    ("given", "values"),
    [
        (np.array([0.1, -2, 1234.5], dtype=np.float32), VALUES),
        (pd.Series([0.1, -2, 1234.5], index=[7, 5, 3], dtype="Float32"), VALUES),
        (pd.Series([2**60 + 1, 0], dtype="Int64"), f"{2**60 + 1} 0"),
        (pd.Series([True, False], dtype="boolean"), "1 0"),
        (pd.Series([5, 7], dtype="category"), "5 7"),
        (np.array([200, 100], dtype=np.uint8), "200 100"),
        ([np.float32(0.1), Fraction(1, 3), "1/7"], "1/10 1/3 1/7"),
    ],
)
def test_arrays_are_exact(given, values):
    assert " ".join(map(str, read_model(MEAN, given={"y": given}).values.lists["y"])) == values


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (np.array([1, np.nan]), r"y\[2\] is missing"),
        (pd.Series([1, 2, None], dtype="Int64"), r"y\[3\] is missing"),
        (pd.Series([True, None], dtype="boolean"), r"y\[2\] is missing"),
        (np.ma.array([1, 2], mask=[True, False]), r"y\[1\] is missing"),
        (pd.DataFrame({"a": [1, 2], "b": [np.nan, 1]}), r"y\[1, 2\] is missing"),
        ([1, math.inf], r"y\[2\] must be a finite number"),
        (np.array([1, 2], dtype="timedelta64[ns]"), "durations"),
    ],
)
def test_missing_entries_are_refused_with_their_position(given, message):
    with pytest.raises(symbayes.SymbayesError, match=message):
        symbayes.derive(MEAN, y=given)


RANDOM = np.random.default_rng(1)
T = RANDOM.uniform(0.5, 3, 3000).round(3)
K, G = RANDOM.poisson(2 * T), RANDOM.gamma(2, 1, 3000)


def evidence_by_bayes_rule(log_likelihood, prior, posterior):
    return log_likelihood.sum() + prior.logpdf(1) - posterior.logpdf(1)


def gamma(shape, rate):
    return stats.gamma(shape, scale=1 / rate)


@pytest.mark.parametrize(
    ("model", "given", "question", "expected"),
    [
        (
            "y[i] ~ Poisson(l*t[i]); l ~ Gamma(1, 1)",
            {"y": K, "t": T},
            "log_evidence",
            evidence_by_bayes_rule(stats.poisson.logpmf(K, T), gamma(1, 1), gamma(1 + K.sum(), 1 + T.sum())),
        ),
        (
            "y[i] ~ Gamma(2.5, b); b ~ Gamma(1, 1)",
            {"y": G},
            "log_evidence",
            evidence_by_bayes_rule(gamma(2.5, 1).logpdf(G), gamma(1, 1), gamma(7501, 1 + G.sum())),
        ),
        ("y[i] ~ Normal(mu, t[i]); mu ~ Flat", {"y": G, "t": T}, "E(mu)", np.average(G, weights=1 / T)),
        ("y[i] ~ LogNormal(0, v); v ~ IG(1, 1)", {"y": G}, "E(v)", (1 + (np.log(G) ** 2).sum() / 2) / 1500),
        ("y[i] ~ Weibull(1.5, s); s ~ pdf(1/s)", {"y": T}, "E(s^(-1.5))", 3000 / (T**1.5).sum()),
        ("y[i] ~ Uniform(0, m); m ~ Pareto(1, 1)", {"y": G}, "E(m)", G.max() * 3001 / 3000),
        ("y[i] ~ Cauchy(m, 1); m ~ Flat", {"y": [1, 2, 2, 3] * 200}, "E(m)", 2),
        (
            "y[i] ~ MultivariateNormal([1, 2], S); S ~ InverseWishart(3, [[1, 0], [0, 1]])",
            {"y": np.column_stack([G, T])},
            "E(S[1,2])",
            (G - 1) @ (T - 2) / 3000,
        ),
        (
            "y ~ MultivariateNormal(X*beta, sigma^2*Identity); beta ~ Flat; sigma^2 ~ pdf(1/sigma^2)",
            {"y": G, "X": pd.DataFrame({"one": 1, "t": T})},
            "E(beta[2])",
            np.polyfit(T, G, 1)[0],
        ),
    ],
    ids=short,
)
def test_long_samples_agree_with_scipy(model, given, question, expected):
    assert float(symbayes.derive(model, given, digits=11).ask(question).value) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(
    ("entry", "message"), [(-1, r"y\[701\] = -1 is outside"), (2.5, "a whole number"), (8, "at most m")]
)
def test_one_bad_value_in_a_long_sample_is_found(entry, message):
    with pytest.raises(symbayes.SymbayesError, match=message):
        symbayes.derive("y[i] ~ Binomial(m[i], p); p ~ Flat", y=[0, 9] * 350 + [entry], m=[3, 10] * 350 + [7])


def test_notes_abridge_a_long_sample_and_numerical_methods_have_a_limit():
    assert len(symbayes.derive(MEAN, y=G).text()) < 5000
    with pytest.raises(symbayes.SymbayesError, match="10,000 different observations"):
        symbayes.derive("y[i] ~ Cauchy(m, 1); m ~ Flat", y=range(10_001), ask="E(m)")


def test_logarithms_in_whole_numbers_keep_the_working_precision():
    tops = [1, 16383, 16385, 10**17 - 1, 10**17 + 1, 3**80]
    with mp.workdps(50):
        logs, scale = fixed_logs(tops, 10**17)
    with mp.workdps(100):
        assert all(
            abs(mp.mpf(x) / scale / mp.log(mp.mpf(top) / 10**17) - 1) < 1e-49 for x, top in zip(logs, tops, strict=True)
        )


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_is_shown_only_on_a_terminal(monkeypatch, is_terminal):
    stream = io.StringIO()
    stream.isatty = lambda: is_terminal
    monkeypatch.setattr("sys.stderr", stream)
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    assert read("y\n1\n") == "1"
    assert ("reading data" in stream.getvalue()) == is_terminal


def test_a_formula_with_no_saved_value_is_not_an_empty_last_row(tmp_path):
    book = openpyxl.Workbook()
    for cell in ("y", 2, 3, 7, "=10*5"):
        book.active.append([cell])
    book.save(tmp_path / "f.xlsx")
    (tmp_path / "m.bayes").write_text('y[i] ~ Poisson(l); l ~ Gamma(1, 1); y = read("f.xlsx", "y")')
    with pytest.raises(symbayes.SymbayesError, match="cell A5: this formula has no saved value"):
        symbayes.derive(tmp_path / "m.bayes")


def test_values_computed_in_floats_mean_what_they_were_meant_to(tmp_path):
    counts = "y[i] ~ Poisson(l); l ~ Gamma(1, 1)"
    assert symbayes.derive(counts, {"mean(y)": np.mean([1, 2, 4]), "n": 3}).ask("E(l)").value == 2
    np.savetxt(tmp_path / "y.txt", [1, 2, 4], header="y")
    (tmp_path / "m.bayes").write_text(counts + '; y = read("y.txt", "y")')
    assert symbayes.derive(tmp_path / "m.bayes").ask("E(l)").value == 2
    rows = np.random.default_rng(1).normal(size=(20, 3))
    notes = symbayes.derive("y[i] ~ MVN(mu, Sigma); mu ~ Flat", y=rows, Sigma=np.linalg.inv(np.corrcoef(rows.T)))
    assert list(map(float, notes.ask("E(mu)").value)) == pytest.approx(rows.mean(axis=0))
