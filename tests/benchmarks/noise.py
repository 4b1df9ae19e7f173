"""What each noise model costs, on invented data that meet it.

python tests/benchmarks/noise.py
"""

import time
from dataclasses import replace

import numpy as np

from handfit.fitting import (
    GroupProblem,
    LeastSquares,
    Sample,
    run_checks,
    solve_group,
)
from handfit.fitting.objectives import Counts, OrthogonalDistance, Proportion, Relative, Robust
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


if __name__ == "__main__":
    report_cost()
