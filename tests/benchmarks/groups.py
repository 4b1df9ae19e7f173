"""Many groups, whole process against whole process, in CPU seconds: python tests/benchmarks/groups.py

The plates are invented: logistic growth at 25 times, with one rate for all wells.
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.terminal import HANDFIT

RUNS = 3
CURVE_FIT_LOOP = """
import sys, numpy, pandas, scipy.optimize
for well, d in pandas.read_csv(sys.argv[1]).groupby("well"):
    logistic = lambda x, L, k, x0: L / (1 + numpy.exp(-k * (x - x0)))
    print(well, scipy.optimize.curve_fit(logistic, d.hours.to_numpy(), d.od.to_numpy(), (1, 0.5, 11)))
"""


def write_plates(path, wells):
    random, hours = np.random.default_rng(0), np.arange(25.0)
    lines = ["well,hours,od"]
    for well in range(wells):
        curve = random.uniform(0.6, 1.4) / (1 + np.exp(-0.6 * (hours - random.uniform(8, 14))))
        readings = zip(hours, curve + random.normal(0, 0.02, len(hours)), strict=True)
        lines += [f"w{well + 1},{hour:g},{od:.5f}" for hour, od in readings]
    path.write_text("\n".join(lines) + "\n")
    return path


def cpu_seconds(*command):
    def used():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    times = []
    for _ in range(RUNS):
        before = used()
        subprocess.run(list(map(str, command)), check=True, capture_output=True)
        times.append(used() - before)
    return median(times)


def fit(path, *options):
    return cpu_seconds(*HANDFIT, "fit", path, "-m", "logistic", "--by", "well", "--json", *options)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        one, ten = (write_plates(Path(folder) / f"{wells}.csv", wells) for wells in (96, 960))
        loop, apart, shared = (
            cpu_seconds(sys.executable, "-c", CURVE_FIT_LOOP, one),
            fit(one),
            fit(one, "--share", "k"),
        )
        print(f"96 wells, a loop of curve_fit       {loop:5.2f} s")
        for title, seconds, against, what in (
            ("96 wells apart, with intervals", apart, loop, "the loop"),
            ("96 wells sharing k", shared, apart, "96 apart"),
            ("96 wells wrongly sharing x0", fit(one, "--share", "x0"), apart, "96 apart"),
            ("960 wells apart", fit(ten), apart, "96 apart"),
            ("960 wells sharing k", fit(ten, "--share", "k"), shared, "96 sharing k"),
        ):
            print(f"{title:35} {seconds:5.2f} s  {seconds / against:4.1f} times {what}")
