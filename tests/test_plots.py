"""Plots, read back from matplotlib's axes and compared with SciPy."""

import subprocess
import sys

import numpy as np
import pytest
from scipy import stats
from support import model, run

import symbayes
from symbayes.render.panels import PENS

COIN = "y ~ Binomial(20, p); p ~ Beta(2, 5); y = 14"


def curves(picture, panel=0):
    """Each line as (x, y), in the order of drawing: the main one first."""
    return [line.get_data() for line in picture.axes[panel].lines]


def assert_follows(curve, density):
    x, y = map(np.array, curve)
    between = (x[1:] + x[:-1]) / 2
    assert y == pytest.approx(density(x), rel=1e-4, abs=1e-6 * y.max())
    assert np.interp(between, x, y) == pytest.approx(density(between), abs=0.005 * y.max())


def test_prior_likelihood_and_posterior():
    posterior, prior, likelihood = curves(symbayes.derive(COIN).plot())
    for curve, law in ((posterior, (16, 11)), (prior, (2, 5)), (likelihood, (15, 7))):
        assert_follows(curve, stats.beta(*law).pdf)


def test_the_hpd_region_is_shaded_where_the_curve_is_above_its_threshold():
    picture = symbayes.derive(COIN).plot("hpd(p, 0.9)")
    (patch,), (_, (_, level)), law = picture.axes[0].patches, curves(picture), stats.beta(16, 11)
    ends = patch.get_xy()[:, 0].min(), patch.get_xy()[:, 0].max()
    assert law.pdf(ends) == pytest.approx(level, rel=1e-5)
    assert law.cdf(ends[1]) - law.cdf(ends[0]) == pytest.approx(0.9, rel=1e-6)


def test_each_hypothesis_has_its_own_side():
    null, other = (p.get_xy()[:, 0] for p in symbayes.derive(COIN).plot("bayes_factor(p < 0.5)").axes[0].patches)
    assert (null.max(), other.min()) == pytest.approx((0.5, 0.5))


def test_a_predictive_is_drawn_as_its_masses():
    ((x, y),) = curves(symbayes.derive(COIN).plot("distribution(y_new)"))
    assert y == pytest.approx(stats.betabinom(20, 16, 11).pmf(np.round(x)), rel=1e-5) and sum(y) > 0.998


def test_stages():
    last, prior, first = curves(symbayes.derive(model("poisson_stages")).plot("stages"))
    for curve, (shape, rate) in ((prior, (4, 4 / 3)), (first, (12, 10 / 3)), (last, (24, 19 / 3))):
        assert_follows(curve, stats.gamma(shape, scale=1 / rate).pdf)


def test_contours_lie_at_the_stated_shares_of_the_peak():
    text = "y[i] ~ Normal(mu, sigma^2); mu ~ Flat; sigma^2 ~ pdf(1/sigma^2, sigma^2 > 0); y = [1, 2, 4, 3, 5, 3]"

    def height(mean, variance):
        return variance**-4.0 * np.exp(-(10 + 6 * (mean - 3) ** 2) / (2 * variance))

    found = [height(*map(np.array, curve)) / height(3, 10 / 8) for curve in curves(symbayes.derive(text).plot("joint"))]
    assert [shares.mean() for shares in found] == pytest.approx([0.05, 0.25, 0.5, 0.75, 0.95], abs=0.03)


def test_compare_overlays_the_posteriors():
    first, second = curves(symbayes.compare([COIN, COIN.replace("2, 5", "9, 1")]).plot())
    assert_follows(first, stats.beta(16, 11).pdf)
    assert_follows(second, stats.beta(23, 7).pdf)


@pytest.mark.parametrize("n", ["10", "10^6", "10^15", "10^40"])
def test_the_posterior_fills_the_frame_however_narrow(n):
    picture = symbayes.derive(f"y ~ Binomial({n}, p); p ~ Beta(1, 1); y = 3*{n}/10").plot()
    (x, y), axes = map(np.array, curves(picture)[0]), picture.axes[0]
    high = x[y > y.max() / 2]
    assert 0.15 < np.ptp(high) / np.ptp(axes.get_xlim()) < 0.6 and 0.85 < y.max() / axes.get_ylim()[1] < 1
    labels = [label.get_text() for label in axes.get_xticklabels()]
    assert len(set(labels)) == len(labels) > 1 and max(map(len, labels)) < 13


def test_no_two_pens_differ_in_colour_alone():
    assert len({(pen.dashes, pen.weight) for pen in PENS}) == len(PENS) == 12


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["y ~ Poisson(l); l ~ Gamma(a, b)"], "a plot needs numbers"),
        ([COIN, "--figure", "stages"], "the figures are posterior"),
        ([COIN, "--figure", "evidence"], "has no plot"),
    ],
)
def test_what_cannot_be_plotted_is_refused(tmp_path, arguments, message):
    result = run("derive", *arguments, "-o", tmp_path / "plot.svg")
    assert result.exit_code == 2 and message in result.output and not list(tmp_path.iterdir())


def test_plotting_changes_no_global_state():
    code = f"""
import sys, matplotlib, mpmath, symbayes
state = lambda: (repr(dict.items(matplotlib.rcParams)), mpmath.mp.prec)
before = state()
symbayes.derive("{COIN}").html()
sys.exit(state() != before or "matplotlib.pyplot" in sys.modules)"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("question", ["hpd(p, 0.8)", "interval(p, 0.7)", "P(0.6 <= p <= 0.7)"])
def test_decimal_values_at_the_ends_of_a_region_are_shaded(question):
    picture = symbayes.derive("y ~ Binomial(10, p); p ~ Discrete([0.1, 0.3, 0.6, 0.7, 0.9]); y = 6").plot(question)
    assert [bar.get_center()[0] for bar in picture.axes[0].patches] == pytest.approx([0.6, 0.7])
