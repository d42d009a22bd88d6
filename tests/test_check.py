"""`check` on whole documents, on each notation that it reads, and on what it must not decide."""

import re

import pytest
from support import ROOT

import symbayes

WORKINGS = sorted(path for path in (ROOT / "tests" / "workings").glob("*/*") if path.suffix != ".bayes")
MARK = re.compile(r"[ \t]*%WRONG")
BINOMIAL = "y ~ Binomial(n, theta); theta ~ Beta(a, b)"
POISSON = "x[i] ~ Poisson(lambda), i = 1..n; lambda ~ Gamma(a, b)"
NORMAL = "y[i] ~ Normal(mu, sigma^2); mu ~ Normal(m, tau^2); sigma^2 ~ InverseGamma(a, b)"
TABLE = "y[i,j] ~ Normal(mu, 1), i = 1..n, j = 1..m; mu ~ Normal(0, 1)"
DIRICHLET = "y ~ Multinomial(n, theta); theta ~ Dirichlet(alpha)"
EXAMPLE = "y ~ Normal(mu, 3); mu ~ Normal(0, 6); y = 3"


@pytest.mark.parametrize("path", WORKINGS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_document(path, tmp_path):
    text, copy = path.read_text(encoding="utf-8"), tmp_path / path.name
    mark = MARK.search(text)
    copy.write_text(MARK.sub("", text), encoding="utf-8")
    report = symbayes.check(path.parent / "model.bayes", copy)
    expected = ("wrong", text.count("\n", 0, mark.start()) + 1) if mark else ("correct", None)
    assert (report.verdict, report.first_error_line) == expected


# In <<right;wrong>> stands the part that makes the step true or false.
@pytest.mark.parametrize(
    ("model", "template"),
    [
        (POISSON, r"$X_1, \ldots, X_n \overset{iid}{\sim} \mathrm{Poisson}(<<\lambda;2\lambda>>)$"),
        (POISSON, r"$p(\lambda | x_1 \ldots, x_n) \propto \lambda^{a - 1 + \sum x_i} e^{-(b <<+;->> n)\lambda}$"),
        (POISSON, r"$\pi_{\Lambda | X}(\lambda) \propto \lambda^{a + n\bar x <<- 1;+ 1>>} e^{-(b + n)\lambda}$"),
        (POISSON, r"$p(x | \lambda) = \Pi_{i=1}^n \frac{\lambda^{x_i} e^{<<-;>>\lambda}}{x_i!}$"),
        (POISSON, r"$\pi(\lambda | x) \sim \text{Gamma}(a + \sum_i x_i, b + <<n;1>>)$"),
        (POISSON, r"$\frac{\partial \ell}{\partial \lambda} = \frac{\sum x_i}{\lambda} <<-;+>> n$"),
        (POISSON, r"$\log p(\lambda | x) = (a - 1 + \sum x_i) \log\lambda - (b + <<n;2n>>)\lambda + \ldots$"),
        (POISSON, r"$\frac{d}{d\lambda} \lambda^3 \Big|_{\lambda = a} = <<3;2>> a^2$"),
        (BINOMIAL, r"$\int_0^1 \theta^a d\theta = \left[\frac{\theta^{a+1}}{a + <<1;2>>}\right]_0^1$"),
        (BINOMIAL, r"$\theta | y = 2 \sim \mathrm{Beta}(a + 2, b + n <<-;+>> 2)$"),
        (
            BINOMIAL,
            r"$P(Y = k | \theta) = \left(\begin{array}{c} n \\ k \end{array}\right)"
            r" \theta^k (1 - \theta)^{n <<-;+>> k}$",
        ),
        (NORMAL, r"Draw $\sigma^2 \sim Inv-Gamma(a + <<n/2;n>>, b + \frac12 \sum (y_i - \mu)^2)$"),
        (POISSON, r"The prior is $\pi \equiv \mathrm{Gamma}(<<a, b;b, a>>)$"),
        (POISSON, r"$E[\Lambda \mid x] = \frac{a + \sum x_i}{b <<+;->> n}$"),
        (POISSON, r"$p(X = \mathcal{D} | \lambda) \propto \lambda^{\sum x_i} e^{-<<n;>>\lambda}$"),
        (POISSON, r"$\log p(\lambda) = (a - 1) \log\lambda <<-;+>> b\lambda + \text{terms without } \lambda$"),
        (NORMAL, r"$\sigma^2 | \mu, y \sim IG(a + n/2, b + SSE/2)$, $SSE = \sum (y_i <<-;+>> \mu)^2$"),
        (TABLE, r"$E(\mu | y) = \frac{\sum_{i,j} y_{ij}}{nm <<+;->> 1}$"),
        (
            DIRICHLET,
            r"$p(\theta) \propto \prod_k \theta_k^{\alpha_k <<-;+>> 1} I(\sum_k \theta_k = 1, \theta_i > 0 \forall i)$",
        ),
        (EXAMPLE, r"$2 \pm 1.96 \sqrt{2} \approx [-0.772, <<4.772;4.872>>]$"),
        (EXAMPLE, r"$H_0 : \mu < 0$, so $P(H_0 | y) \approx <<0.0786;0.0876>>$"),
        (EXAMPLE, r"$\Phi\left(\frac{5.8 - 6.5}{\sqrt{20.5/66}}\right) \approx <<0.1046;0.1146>>$"),
    ],
)
def test_notation(model, template):
    right, wrong = (re.sub(r"<<(.*?);(.*?)>>", rf"\{k}", template) for k in (1, 2))
    assert symbayes.check(model, right).verdict == "correct"
    assert symbayes.check(model, wrong).verdict == "wrong"


@pytest.mark.parametrize(
    "working",
    [
        "There is no algebra here.",
        r"$E() = a$",
        r"$\theta (a \propto b) = \theta$",
        r"$E(\theta) = a/(a + b)$, and the other one is $\propto \theta^y$",
        r"Under another prior, $1 = \text{Beta}(4, 98)$",
        r"$\theta | y \sim \mathrm{Galenshore}(a, b)$",
        r"$p(\theta | y) \propto \theta^{u + a} (1 - \theta)^{v + w}$",
        r"$\theta | y \sim \mathrm{Beta}(a + y, b + n - y)$, so $a = a + 1$",
    ],
)
def test_what_cannot_be_decided_is_not_correct(working):
    assert symbayes.check(BINOMIAL, working).verdict == "unsure"


def test_an_error_is_named_once_and_later_lines_follow_from_it():
    report = symbayes.check(
        BINOMIAL,
        r"""\begin{align}
        p(\theta | y) &\propto \theta^y (1 - \theta)^{n - y} \theta^{a - 1} (1 - \theta)^{b - 1} \\
        &= \theta^{a + y} (1 - \theta)^{b + n - y - 1} \\
        &= \theta^a \theta^y (1 - \theta)^{b + n - y - 1}
        \end{align}""",
    )
    assert [(step["line"], step["verdict"]) for step in report.steps] == [(2, "correct"), (3, "wrong"), (4, "follows")]
    assert "a + y − 1" in report.steps[1]["reason"]
    assert report.steps[1]["counterexample"]


def test_a_left_side_in_words_is_read():
    assert symbayes.check(POISSON, r"The likelihood is $\propto \lambda^{\sum x_i} e^{-n\lambda}$").verdict == "correct"


def test_a_missing_constant_asks_for_proportionality():
    report = symbayes.check(BINOMIAL, r"$p(\theta) = \theta^{a - 1} (1 - \theta)^{b - 1}$")
    assert "write ∝" in report.steps[0]["reason"]


def test_the_notebook_display_keeps_text_as_text():
    page = symbayes.check(BINOMIAL, r"<script> $E(\theta) = a/b$")._repr_html_()
    assert "&lt;script&gt;" in page


@pytest.mark.parametrize(
    "working",
    [r"\newcommand{\loop}{\loop\loop} $a = \loop$", "a = b\n" * 100_000, "$a = " + "(" * 5000 + "b" + ")" * 5000 + "$"],
    ids=["macro", "length", "nesting"],
)
def test_input_past_a_limit_is_refused(working):
    with pytest.raises(symbayes.SymbayesError, match="limit"):
        symbayes.check(BINOMIAL, working)
