"""How often intervals cover, checks speak and verdicts mislead, on invented data that meet the model.

python tests/benchmarks/honesty.py [RUNS]
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np

from handfit.fitting.solving import refit_group
from support.fits import held_out, intervals_of

sys.path.insert(0, str(Path(__file__).parents[1]))

from handfit.errors import FitError
from handfit.fitting import estimates, run_checks, solve_group
from handfit.fitting.inference.verdicts import Performance, judge, simpler_models
from handfit.model import parse_model
from support.fits import problem_of

# A model's x, its true values, and the noise's standard deviation.
SMALL_DESIGNS = {
    "michaelis-menten": (np.repeat([0.02, 0.06, 0.2, 1.0], 2), {"vmax": 200, "km": 0.1}, 12),
    "decay": (np.linspace(0, 9, 10), {"amplitude": 10, "tau": 2.5, "offset": 1}, 0.5),
    "dose-response": (np.geomspace(0.01, 100, 12), {"bottom": 0, "top": 100, "ec50": 1, "hill": 1}, 6),
}
TRUTHS = {
    "line": {"intercept": 1, "slope": 1},
    "quadratic": {"b0": 1, "b1": -1, "b2": 0.2},
    "decay": {"amplitude": 20, "tau": 2.5, "offset": 1},
}


def curve(model, x, truth):
    return parse_model(model, {}).evaluate({"x": x}, truth)


def misses(model, runs, seed=0):
    """For each parameter, the shares of intervals that lie wholly above and wholly below the truth."""
    x, truth, noise = SMALL_DESIGNS[model]
    random, counts, fitted = np.random.default_rng(seed), Counter(), 0
    for _ in range(runs):
        problem = problem_of(model, x, curve(model, x, truth) + random.normal(0, noise, len(x)))
        try:
            fit = solve_group(problem)
        except FitError:
            continue
        fitted += 1
        for name, estimate in estimates(fit, intervals_of(problem, fit)).items():
            low, high = estimate.ci95 or (None, None)
            counts[name, "above"] += low is not None and low > truth[name]
            counts[name, "below"] += high is not None and high < truth[name]
    return {name: (counts[name, "above"] / fitted, counts[name, "below"] / fitted) for name in truth}


def simulated(model, rows, random, with_bars=False):
    x = random.uniform(0, 10, rows)
    sigma = random.uniform(0.5, 2, rows) if with_bars else None
    y = curve(model, x, TRUTHS[model]) + random.normal(0, 1 if sigma is None else sigma, rows)
    return problem_of(model, x, y, sigma)


def false_alarms(model, rows, runs, with_bars=False, seed=0):
    """The share of runs in which any check speaks, and the share for each kind."""
    random, counts = np.random.default_rng(seed), Counter()
    for _ in range(runs):
        problem = simulated(model, rows, random, with_bars)
        try:
            kinds = {each.kind for each in run_checks(refit_group(problem, TRUTHS[model]), problem.sample)}
        except FitError:
            continue
        counts.update([*kinds, "any"] if kinds else [])
    return {kind: count / runs for kind, count in counts.most_common()}


def verdicts(model, rows, runs, split="loo", seed=0):
    """The share of each verdict on the true model."""
    random, counts = np.random.default_rng(seed), Counter()
    for _ in range(runs):
        problem, test = simulated(model, rows, random), np.arange(rows)
        if split != "loo":
            held = round(rows * split)
            problem, test = (
                problem.on(problem.sample.take(slice(held, None))),
                problem.sample.take(slice(held)),
            )
        try:
            fit = refit_group(problem, TRUTHS[model])
            residuals = (
                held_out(problem, fit, test) if split == "loo" else fit.objective.residuals(test, fit.curve)
            )
        except FitError:
            continue
        own = Performance("", fit.scores, len(fit.free), residuals.standardised)
        counts[
            judge(own, simpler_models(problem, test, lambda _: None), misses_shape=False, outside=0).word
        ] += 1
    return {word: count / runs for word, count in counts.most_common()}


def shares(found):
    return ", ".join(f"{name} {share:.1%}" for name, share in found.items())


def report_coverage(runs):
    for model in SMALL_DESIGNS:
        for name, (above, below) in misses(model, runs).items():
            print(f"{model}, {name}: covers {1 - above - below:.1%}, above {above:.1%}, below {below:.1%}")


def report_checks(runs):
    for model, with_bars in (("line", False), ("line", True), ("decay", False)):
        for rows in (10, 100, 10_000):
            found = false_alarms(model, rows, runs, with_bars)
            print(f"{model}{' with bars' if with_bars else ''}, {rows} rows: {shares(found)}")


def report_verdicts(runs):
    for model, rows in (("quadratic", 6), ("quadratic", 8), ("line", 20), ("decay", 12), ("quadratic", 100)):
        for split in ("loo", 0.25):
            print(f"{model}, {rows} rows, split {split}: {shares(verdicts(model, rows, runs, split))}")


if __name__ == "__main__":
    for report in (report_coverage, report_checks, report_verdicts):
        report(int(sys.argv[1]) if sys.argv[1:] else 2_000)
