"""`handfit fit` against a script or against itself, whole process against whole process.

    python tests/benchmarks/commands.py [ROW...]

Without a name it runs every row that has an aim. The tables are invented. A script starts at the true values,
and gives neither profile intervals nor checks. It needs lmfit, and R for the rows that say so.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time

import numpy as np
import pandas as pd

RUNS = 5

READ = "import sys, numpy as np, pandas as pd; d = pd.read_csv(sys.argv[1])\n"
POLYFIT = READ + "print(np.polyfit(d.x, d.y, 1))"
LMFIT = f"""{READ}
from lmfit.models import ExpressionModel
print(ExpressionModel("vmax*x/(km + x)").fit(d.y.to_numpy(), x=d.x.to_numpy(), vmax=20, km=2).fit_report())
"""
CURVE_FIT = f"{READ}from scipy.optimize import curve_fit\n"
DECAY = CURVE_FIT + "print(curve_fit(lambda x, a, tau, c: a*np.exp(-x/tau) + c, d.x, d.y, (8, 3, 1)))"
PEAKS = f"""{CURVE_FIT}
def peaks(x, *p):
    return p[-1] + sum(a*np.exp(-(x - m)**2/(2*s**2)) for a, m, s in zip(p[0:-1:3], p[1::3], p[2::3]))
print(curve_fit(peaks, d.x.to_numpy(), d.y.to_numpy(), [float(each) for each in sys.argv[2:]]))
"""
WELLS = f"""{CURVE_FIT}
for well, rows in d.groupby("well"):
    logistic = lambda x, L, k, x0: L/(1 + np.exp(-k*(x - x0)))
    print(well, curve_fit(logistic, rows.x.to_numpy(), rows.y.to_numpy(), (1, 0.5, 11)))
"""
NLS = "summary(nls(y ~ vmax*x/(km + x), read.csv(commandArgs(TRUE)[1]), list(vmax = 20, km = 2)))"
LM = "coef(summary(lm(y ~ x, read.csv(commandArgs(TRUE)[1]))))"


def fit(*arguments):
    return [sys.executable, "-m", "handfit", "fit", *arguments]


def script(code, *arguments):
    return [sys.executable, "-c", code, *map(str, arguments)]


def written(name, **columns):
    pd.DataFrame(columns).round(6).to_csv(f"{name}.csv", index=False)
    return f"{name}.csv"


def noisy(name, x, curve, sigma):
    return written(name, x=x, y=curve(x) + np.random.default_rng(1).normal(0, sigma, len(x)))


def line(rows):
    return noisy(f"line-{rows}", np.random.default_rng(0).uniform(0, 10, rows), lambda x: 2 + 0.8 * x, 1)


def long_decay():
    return noisy("decay", np.random.default_rng(0).uniform(0, 10, 10**6), lambda x: 8 * np.exp(-x / 3) + 1, 1)


def saturation():
    return noisy("saturation", np.linspace(0.5, 10, 12), lambda x: 20 * x / (2 + x), 0.3)


def ten_peaks(seed=0):
    """On 5,000 rows. It gives the true values too."""
    random = np.random.default_rng(seed)
    centers = np.arange(9, 99, 9) + random.uniform(-2.5, 2.5, 10)
    peaks = np.c_[random.uniform(1, 10, 10), centers, random.uniform(0.5, 2.5, 10)]

    def curve(x):
        return 1 + sum(a * np.exp(-((x - m) ** 2) / (2 * s**2)) for a, m, s in peaks)

    return noisy(f"peaks-{seed}", np.linspace(0, 100, 5000), curve, 0.1), [*peaks.ravel(), 1.0]


def plate(name, wells, curve):
    """25 readings of each well. `curve` draws the well's own values."""
    random, x = np.random.default_rng(0), np.arange(25.0)
    y = np.concatenate([curve(x, random.uniform) + random.normal(0, 0.02, len(x)) for _ in range(wells)])
    names = np.repeat([f"w{well + 1}" for well in range(wells)], len(x))
    return written(f"{name}-{wells}", well=names, x=np.tile(x, wells), y=y)


def growth(wells=96):
    """With one rate for all."""
    return plate("growth", wells, lambda x, draw: draw(0.6, 1.4) / (1 + np.exp(-0.6 * (x - draw(8, 14)))))


def decays():
    return plate("decays", 96, lambda x, draw: draw(0.6, 1.4) * np.exp(-x / draw(3, 8)) + draw(0.05, 0.2))


def by_well(path, model, *options):
    return fit(path, "-m", model, "--by", "well", "--json", *options)


def assay():
    """24 standards of a sigmoid, and 2,000 readings with no dose."""
    random = np.random.default_rng(0)
    x = np.r_[np.repeat(np.geomspace(0.1, 100, 8), 3), 10 ** random.uniform(-0.5, 1.5, 2000)]
    y = 0.1 + 2 / (1 + (3 / x) ** 1.2) + random.normal(0, 0.02, len(x))
    path = written("assay", x=np.where(np.arange(len(x)) < 24, x, np.nan), y=y)
    return fit(path, "-m", "dose-response", "--json")


def peaks_row():
    path, truth = ten_peaks()
    return fit(path, "-m", "10*gaussian"), script(PEAKS, path, *truth)


def against(code, path, *options):
    return fit(path, *options), script(code, path)


def against_r(code, path, *options):
    return fit(path, *options), ["Rscript", "-e", code, path]


def sharing(name, wells=96):
    return by_well(growth(wells), "logistic", "--share", name)


def sharing_km(km):
    """The amounts reach 24, so a km of 2,000 is barely determined."""
    path = plate(f"enzymes-{km}", 96, lambda x, draw: draw(0.6, 1.4) * (km + 24) / 24 * x / (km + x))
    return by_well(path, "michaelis-menten", "--share", "km")


ROWS = {  # name: what is compared, the aim, and the two commands
    "line": ("a line on 1e6 rows / pandas and polyfit", 1.4, lambda: against(POLYFIT, line(10**6))),
    "small": (
        "Michaelis-Menten on 12 rows / lmfit",
        0.5,
        lambda: against(LMFIT, saturation(), "-m", "michaelis-menten"),
    ),
    "peaks": ("ten peaks / curve_fit", 2.5, peaks_row),
    "wells": (
        "96 wells / a loop of curve_fit",
        1.5,
        lambda: (by_well(growth(), "logistic"), script(WELLS, growth())),
    ),
    "robust": (
        "96 robust decays / plain",
        3,
        lambda: (by_well(decays(), "decay", "--noise", "robust"), by_well(decays(), "decay")),
    ),
    "auto": (
        "-m auto on 96 decays / -m decay",
        15,
        lambda: (by_well(decays(), "auto"), by_well(decays(), "decay")),
    ),
    "unknowns": ("2,000 unknowns / the fit alone", 4, lambda: ([*assay(), "--unknowns"], assay())),
    "shared": ("96 wells sharing k / apart", None, lambda: (sharing("k"), by_well(growth(), "logistic"))),
    "weak": ("96 wells sharing a weak km / a firm one", 3, lambda: (sharing_km(2000), sharing_km(6))),
    "misshared": ("96 wells wrongly sharing x0 / sharing k", 3, lambda: (sharing("x0"), sharing("k"))),
    "more-wells": ("960 wells sharing k / 96", None, lambda: (sharing("k", 960), sharing("k"))),
    "more-rows": ("a line on 1e7 rows / on 1e6", None, lambda: (fit(line(10**7)), fit(line(10**6)))),
    "decay": ("a decay on 1e6 rows / curve_fit", None, lambda: against(DECAY, long_decay(), "-m", "decay")),
    "lm": ("a line on 1e6 rows / R's lm", None, lambda: against_r(LM, line(10**6))),
    "nls": (
        "Michaelis-Menten on 12 rows / R's nls",
        None,
        lambda: against_r(NLS, saturation(), "-m", "michaelis-menten"),
    ),
}


def seconds(command):
    """On the clock, and of the processor."""

    def now():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return np.array([time.perf_counter(), usage.ru_utime + usage.ru_stime])

    before = now()
    subprocess.run(command, capture_output=True, check=True)
    return now() - before


def compare(title, aim, commands):
    """The two take turns, after one run of each to warm the caches."""
    runs = np.array([[seconds(each) for each in commands] for _ in range(RUNS + 1)][1:])
    ratios, (ours, theirs) = np.median(runs[:, 0] / runs[:, 1], axis=0), np.median(runs, axis=0)
    figures = (f"{ratios[i]:7.2f} ({ours[i]:5.2f} /{theirs[i]:5.2f} s)" for i in range(2))
    print(f"{title:42}{aim or '':>4}", *figures, flush=True)


if __name__ == "__main__":
    if not set(sys.argv[1:]) <= ROWS.keys():
        sys.exit(f"{__doc__}\nThe rows are {', '.join(ROWS)}.")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    print(f"{'':42}{'aim':>4}{'clock':>8}{'processor':>28}")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in sys.argv[1:] or [name for name, (_, aim, _) in ROWS.items() if aim]:
            title, aim, commands = ROWS[name]
            compare(title, aim, commands())
