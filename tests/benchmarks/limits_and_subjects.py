"""Coverage by tail with limits and with subjects, the size of `differs`, and the checks' false alarms.

The tables are invented.

python tests/benchmarks/limits_and_subjects.py [RUNS [WORD]]
"""

import sys
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from handfit.errors import FitError
from handfit.fitting import Problem, difference, intervals, run_checks, solve
from handfit.fitting.inference.jackknife import with_subjects
from handfit.fitting.inference.pattern_checks import Surroundings
from handfit.fitting.objectives import LeastSquares, Relative, WeightedLeastSquares
from handfit.fitting.objectives.censored import SIDE, with_limits
from handfit.fitting.sample import SUBJECT
from support.fits import problem_of

TRUTHS = {
    "line": {"intercept": 1, "slope": 4},
    "exp": {"amplitude": 20, "rate": -3},
    "michaelis-menten": {"vmax": 12, "km": 0.3},
}


@dataclass(frozen=True)
class Design:
    model: str = "line"
    rows: int = 20
    noise: str = "constant"
    beyond: float = 0.0  # the share of the rows; negative below a limit
    subjects: int = 0
    is_nested: bool = False  # each subject has one x, rather than all of them
    spread: float = 1.0  # of the subjects' levels, and twice that of their slopes

    def draw(self, random, first_subject=0):
        x = np.linspace(0.05, 1, self.rows)
        effects = np.zeros(self.rows)
        if self.subjects:
            each = self.rows // self.subjects
            who = np.repeat(np.arange(self.subjects), each)
            x = who % 2 * 1.0 if self.is_nested else np.tile(np.linspace(0.05, 1, each), self.subjects)
            level, slope = random.normal(0, self.spread, (2, self.subjects))
            effects = level[who] + (0 if self.is_nested else 2 * slope[who] * (x - 0.5))
        problem = problem_of(self.model, x, x)
        mean = problem.model.evaluate({"x": x}, TRUTHS[self.model])
        sigma = np.resize([0.5, 1.0, 2.0], self.rows) if self.noise == "bars" else None
        if self.noise == "relative":
            y, objective = mean * random.gamma(25, 1 / 25, self.rows), Relative()
        else:
            y = mean + effects + random.normal(0, 1 if sigma is None else sigma, self.rows)
            objective = LeastSquares() if sigma is None else WeightedLeastSquares("s", scaling="relative")
        sample = replace(problem.sample, y=y, sigma=sigma)
        if self.beyond:
            side = np.sign(self.beyond)
            limit = np.quantile(mean, 1 - self.beyond if side > 0 else -self.beyond)
            is_beyond = side * (y - limit) > 0
            sample = replace(sample, y=np.where(is_beyond, limit, y)).giving(SIDE, side * is_beyond)
            objective = with_limits(objective)
        if self.subjects:
            sample = sample.giving(SUBJECT, 1.0 * first_subject + who)
        return replace(problem, sample=sample, objective=objective)


DESIGNS = {
    "limits: line, 14 rows, 30% below": Design(rows=14, beyond=-0.3),
    "limits: line, 20 rows, 60% below": Design(beyond=-0.6),
    "limits: line, 60 rows, 60% above": Design(rows=60, beyond=0.6),
    "limits: line with bars, 24 rows, 50% below": Design(rows=24, noise="bars", beyond=-0.5),
    "limits: exp, 24 rows, 60% below": Design("exp", 24, beyond=-0.6),
    "limits: exp, relative, 24 rows, 60% below": Design("exp", 24, "relative", beyond=-0.6),
    "subjects: 6 in two arms": Design(rows=30, subjects=6, is_nested=True),
    "subjects: 6 in two arms, all alike": Design(rows=30, subjects=6, is_nested=True, spread=0),
    "subjects: 6, each on a line": Design(rows=30, subjects=6),
    "subjects: 20, each on a line": Design(rows=100, subjects=20),
    "subjects: 6, michaelis-menten": Design("michaelis-menten", 48, subjects=6, spread=0.7),
    "both: 10 subjects, 40% below": Design(rows=60, subjects=10, beyond=-0.4),
}


def fitted(problem):
    fit = with_subjects(problem, solve(problem))
    if fit.failures:
        raise FitError("a group has no fit")
    return fit


def tables(design, runs, seed, groups=1):
    """Problems with their fits; two groups are pooled, and have other subjects."""
    random = np.random.default_rng(seed)
    for _ in range(runs):
        drawn = {"AB"[each]: design.draw(random, each * design.subjects) for each in range(groups)}
        try:
            yield (problem := Problem(drawn, is_pooled=groups > 1)), fitted(problem)
        except FitError:
            continue


def misses(design, runs, seed=0):
    """For each parameter, the shares of intervals that lie wholly above and wholly below the truth."""
    counts, truth = Counter(), TRUTHS[design.model]
    for problem, fit in tables(design, runs, seed):
        counts["fits"] += 1
        for name, estimate in intervals(problem, fit).groups["A"].parameters.items():
            low, high = estimate.ci95 or (None, None)
            counts[name, "above"] += low is not None and low > truth[name]
            counts[name, "below"] += high is not None and high < truth[name]
    return {name: tuple(counts[name, tail] / counts["fits"] for tail in ("above", "below")) for name in truth}


def size_of_differs(design, runs, seed=0):
    """How often a parameter that two groups do share is said to differ."""
    name = list(TRUTHS[design.model])[-1]
    tests = [difference(problem, fit, name) for problem, fit in tables(design, runs, seed, groups=2)]
    return float(np.mean([each.p < 0.05 for each in tests if each]))


def false_alarms(design, runs, seed=0):
    """The rows come in random order, rounded, beside two columns of labels that mean nothing."""
    random, counts = np.random.default_rng(seed), Counter()
    for _ in range(runs):
        drawn = design.draw(random)
        sample = drawn.sample.take(random.permutation(design.rows))
        problem = Problem({"": drawn.on(replace(sample, y=sample.y.round(1)))})
        labels = {f"of {count}": 1.0 * random.integers(count, size=design.rows) for count in (4, 8)}
        try:
            fit = fitted(problem).first
        except FitError:
            continue
        around = Surroundings({} if design.subjects else labels)
        kinds = {each.kind for each in run_checks(fit, problem.groups[""].sample, surroundings=around)}
        counts.update([*kinds, "any"] if kinds else [])
    return {kind: count / runs for kind, count in counts.most_common()}


def report(runs, word):
    for title, design in DESIGNS.items():
        for name, (above, below) in misses(design, runs).items() if word in f"coverage {title}" else ():
            print(f"{title}; {name} covers {1 - above - below:.1%}, above {above:.1%}, below {below:.1%}")
        if design.model == "line" and word in f"differs {title}":
            print(f"{title}; differs rejects {size_of_differs(design, runs):.1%}")
    sound = {f"plain: {rows} rows": Design(rows=rows) for rows in (12, 40, 400)}
    for title, design in (sound | DESIGNS).items():
        if design.model == "line" and word in f"checks {title}":
            found = false_alarms(design, runs)
            print(f"{title}; checks: {', '.join(f'{kind} {share:.1%}' for kind, share in found.items())}")


if __name__ == "__main__":
    report(int(sys.argv[1]) if sys.argv[1:] else 1_000, "".join(sys.argv[2:3]))
