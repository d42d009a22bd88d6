"""Whole commands, from a new process: Example 9 against conjugate-models, and others against importing SymPy."""

from importlib.util import find_spec

from timing import GALLERY, command, python, row, seconds, shown, times, verdict

PEER = """
from conjugate.distributions import Normal
from conjugate.models import normal_known_variance

posterior = normal_known_variance(x_total=2200, n=100, var=1000, prior=Normal(24, 30**0.5))
print(posterior.dist.sf(20))
"""
COMMANDS = {
    "--help": ["--help"],
    "closed form: normal_mean": ["derive", GALLERY / "normal_mean.bayes"],
    "numerical: cauchy_location": ["derive", GALLERY / "cauchy_location.bayes"],
    "hierarchical: eight_schools": ["derive", GALLERY / "eight_schools.bayes"],
    **{
        f"{name}, {question}": ["derive", GALLERY / f"{name}.bayes", "--ask", question]
        for name, question in (
            ("normal_semi_conjugate", "interval(mu, 0.95)"),
            ("eight_schools", "interval(theta[1], 0.95)"),
            ("two_proportions", "hpd(theta_1 - theta_2, 0.95)"),
        )
    },
}


def against_peer():
    if not find_spec("conjugate"):
        return print("Skipped: pip install conjugate-models")
    jobs = lambda: python("-c", PEER), lambda: command("derive", GALLERY / "normal_mean.bayes")
    assert all("0.8193" in job() for job in jobs)
    # In turns, so that a busy spell slows both.
    theirs, ours = map(min, zip(*([seconds(job, 1) for job in jobs] for _ in range(9)), strict=True))
    row("", "the script", "symbayes", "ratio")
    row("Example 9", shown(theirs), shown(ours), times(theirs / ours))
    return verdict("Example 9", theirs / ours, 2)


def against_import():
    baseline = seconds(lambda: python("-c", "import sympy"), 5)
    row("", "time", "ratio")
    row("python -c 'import sympy'", shown(baseline), times(1))
    for label, arguments in COMMANDS.items():
        taken = seconds(lambda arguments=arguments: command(*arguments))
        row(label, shown(taken), times(taken / baseline))
