"""Each noise model on invented data that meet it: how often its intervals cover, and what it costs.

python tests/benchmarks/noise.py [RUNS]
"""

import sys
import time
from collections import Counter
from dataclasses import replace

import numpy as np

from handfit.errors import FitError
from handfit.fitting import (
    GroupProblem,
    LeastSquares,
    Sample,
    estimates,
    run_checks,
    solve_group,
)
from handfit.fitting.objectives import Counts, OrthogonalDistance, Proportion, Relative, Robust
from handfit.fitting.solving import refit_group
from handfit.model import parse_model
from support.fits import intervals_of

DECAY = "decay", {"amplitude": 20, "tau": 2.5, "offset": 2}
KINDS = {
    "counts": (Counts(), "exp", {"amplitude": 12, "rate": -0.35}),
    "proportion": (Proportion("n"), "1/(1 + exp(-k*(x - x0)))", {"k": 0.9, "x0": 5}),
    "relative": (Relative(), *DECAY),
    "robust": (Robust(), *DECAY),
    "errors in x": (OrthogonalDistance("s", x_sigma="t"), *DECAY),
}


def simulated(kind, rows, random):
    """The robust fit gets normal noise with one row in twenty wild."""
    objective, text, truth = KINDS[kind]
    model, x = parse_model(text, {}), np.linspace(0, 10, rows)
    mean, sigma, given = model.evaluate({"x": x}, truth), None, {}
    if kind == "counts":
        y = random.poisson(mean)
    elif kind == "proportion":
        y, given = random.binomial(10, mean), {"trials": np.full(rows, 10.0)}
    elif kind == "relative":
        y = mean * random.normal(1, 0.1, rows)
    elif kind == "robust":
        y = mean + random.normal(0, np.where(random.random(rows) < 0.05, 10, 0.5))
    else:
        sigma, given = np.full(rows, 0.5), {"x_sigma": np.full(rows, 0.1)}
        x, y = x + random.normal(0, 0.1, rows), mean + random.normal(0, 0.5, rows)
    return GroupProblem.of(model, objective.prepared(Sample({"x": x}, 1.0 * y, sigma, given)), objective)


def rates(kind, runs, rows=40, seed=0):
    """The share of each parameter's intervals that cover, and of the runs in which a check speaks."""
    random, counts, truth = np.random.default_rng(seed), Counter(), KINDS[kind][2]
    for _ in range(runs):
        problem = simulated(kind, rows, random)
        try:
            fit = solve_group(problem) if kind == "robust" else refit_group(problem, truth)
        except FitError:
            continue
        problem = replace(problem, objective=fit.objective)
        counts["remarked"] += bool(run_checks(fit, problem.sample))
        for name, estimate in estimates(fit, intervals_of(problem, fit)).items():
            low, high = estimate.ci95 or (None, None)
            counts[name] += (low is None or low <= truth[name]) and (high is None or truth[name] <= high)
    return {name: counts[name] / runs for name in truth}, counts["remarked"] / runs


def seconds(problem):
    """Processor time for the fit, its intervals and its checks."""
    start = time.process_time()
    problem = replace(problem, objective=(fit := solve_group(problem)).objective)
    intervals_of(problem, fit)
    run_checks(fit, problem.sample)
    return time.process_time() - start


def report_cost():
    seconds(simulated("counts", 40, random := np.random.default_rng(0)))  # the imports
    for kind in KINDS:
        some, many = (simulated(kind, rows, random) for rows in (100_000, 1_000_000))
        own, plain = (
            seconds(some),
            seconds(
                GroupProblem.of(some.model, Sample(some.sample.variables, some.sample.y), LeastSquares())
            ),
        )
        growth = seconds(many) / own
        print(f"{kind}: {own:.2f} s, {own / plain:.1f} times the plain fit; tenfold rows cost {growth:.1f}")


def report_rates(runs):
    for kind in KINDS:
        covered, remarked = rates(kind, runs)
        shares = ", ".join(f"{name} {share:.1%}" for name, share in covered.items())
        print(f"{kind}: {shares}; checks speak {remarked:.1%}")


if __name__ == "__main__":
    report_rates(int(sys.argv[1]) if sys.argv[1:] else 2_000)
    report_cost()
