"""The whole command on a data file of 100,000 rows and of a million, with its peak memory."""

import random
import sys
import tempfile
from pathlib import Path

import openpyxl
from timing import python, row, seconds, shown, symbolic, times

MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
NORMAL = symbolic("normal_reference") + '\ny = read("FILE", "length")\nask interval(mu, 0.95)'
MODELS = {
    "Poisson": 'y[i] ~ Poisson(r); r ~ Gamma(2, 1); y = read("FILE", "count"); ask hpd(r, 0.95)',
    "Poisson with exposures": 'y[i] ~ Poisson(r*t[i]); r ~ Gamma(2, 1); y = read("FILE", "count")'
    + '; t = read("FILE", "time")',
    "Normal, mean and variance unknown": NORMAL,
    "The same, from xlsx": NORMAL.replace("FILE", "SHEET"),
    "Gamma with unknown shape": 'y[i] ~ Gamma(k, 1); k ~ Gamma(2, 1); y = read("FILE", "time"); ask E(k)',
    "Log-normal, both parameters unknown": NORMAL.replace("Normal", "LogNormal").replace("length", "time"),
    "Regression on three columns": symbolic("regression_flat")
    + '\ny = read("FILE", "length"); X = read("FILE", ["one", "time", "count"])',
}


def write_data(folder, rows):
    """Measurements have all the 17 digits of a float."""
    dice = random.Random(0)
    table = [(k, 1, dice.randrange(9), dice.gauss(5, 2), dice.gammavariate(3, 1)) for k in range(rows)]
    header = "id", "one", "count", "length", "time"
    (folder / "data.csv").write_text("\n".join(",".join(map(str, line)) for line in (header, *table)))
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for line in (header, *table):
        sheet.append(line[2:4])
    book.save(folder / "data.xlsx")


def megabytes_for(model):
    """Measured by a small process, since a child's peak memory starts from its parent's."""
    return int(python("-c", MEASURE, sys.executable, "-m", "symbayes", "derive", model)) // 1024


def run():
    results = {label: [] for label in MODELS}
    with tempfile.TemporaryDirectory() as name:
        path, peaks = Path(name) / "model.bayes", {}
        for rows in (100_000, 1_000_000):
            write_data(Path(name), rows)
            for label, model in MODELS.items():
                path.write_text(model.replace("FILE", "data.csv").replace("SHEET", "data.xlsx"))
                results[label].append(seconds(lambda label=label: peaks.update({label: megabytes_for(path)}), 1))
    row("", "100,000", "1,000,000", "growth", "peak")
    for label, (short, long) in results.items():
        row(label, shown(short), shown(long), times(long / short), f"{peaks[label]} MB")
