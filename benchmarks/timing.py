"""Clocks and the layout of a row, shared by every section of the benchmarks."""

import gc
import math
import os
import resource
import subprocess
import sys
import time
from pathlib import Path

GALLERY = Path(__file__).resolve().parent.parent / "derivations"


def clock():
    """Wall time; or, with BENCHMARK_CPU=1 on a busy machine, the CPU time of this process and its children."""
    if not os.environ.get("BENCHMARK_CPU"):
        return time.perf_counter()
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def seconds(job, repeats=3, prepare=tuple):
    """The best time of job(*prepare()), where preparing is not timed. SymPy's cache is emptied before each run."""
    from sympy.core.cache import clear_cache

    times = []
    for _ in range(repeats):
        clear_cache()
        arguments = prepare()
        gc.collect()
        start = clock()
        job(*arguments)
        times.append(clock() - start)
    return min(times)


def python(*arguments):
    """Runs a new Python, and gives what it printed."""
    return subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True, text=True).stdout


def command(*arguments):
    return python("-m", "symbayes", *arguments)


def symbolic(name):
    """A gallery model's own lines, without its values and questions."""
    return (GALLERY / f"{name}.bayes").read_text(encoding="utf-8").split("\n\n")[0]


def geometric_mean(ratios):
    return math.prod(ratios) ** (1 / len(ratios))


def row(label, *cells):
    print(f"{label:<58}" + "".join(f"{cell:>12}" for cell in cells), flush=True)


def shown(taken):
    return f"{taken * 1000:.3g} ms" if taken < 0.9995 else f"{taken:.2f} s"


def times(ratio):
    return f"{ratio:.1f}×"


def verdict(label, ratio, goal):
    row(f"{label} (goal: {goal}×, {'met' if ratio >= goal else 'MISSED'})", "", "", times(ratio))
