"""NIST's Statistical Reference Datasets for regression, fitted without starting values.

    python tests/benchmarks/nist.py FOLDER

FOLDER holds the .dat files as NIST issues them: https://www.itl.nist.gov/div898/strd/
"""

import math
import re
import sys
import time
from pathlib import Path

import numpy as np
import scipy.optimize  # noqa: F401  (its import is no part of any fit's time)

from handfit.fitting import GroupProblem, Sample, solve_group
from handfit.model import parse_model

_DATA_HEADER = 59  # the line that names the columns, counted from 0


def read(path):
    """The model, its rows, and each parameter's certified value and standard error."""
    text = path.read_text(encoding="latin-1")
    lines = text.splitlines()
    names = lines[_DATA_HEADER].split()[1:]
    columns = dict(zip(names, np.loadtxt(lines[_DATA_HEADER + 1 :]).T, strict=True))
    rows = [line.split() for line in lines if re.match(r"\s*[bB]\d+\s+[-=\d]", line)]
    certified = {row[0]: (float(row[-2]), float(row[-1])) for row in rows}
    formula = re.search(r"(?s)\n\s*((?:log\[y\]|y)\s*=.*?)\n\s*\n", text[text.index("Model:") :])[1]
    formula = re.sub(r"\+\s*e\s*$", "", formula).replace("[", "(").replace("]", ")")
    if "..." in formula:
        formula = " + ".join(f"{name}*x^{name[1:]}" for name in certified)
    model = parse_model(formula, dict.fromkeys(names))
    sample = Sample({key: columns[key] for key in model.variables}, model.response.evaluate(columns))
    return model, sample, certified


def digits(got, want):
    return 15.0 if got == want else min(15.0, -math.log10(abs((got - want) / want)))


def main(folder):
    fewest = {}
    for path in sorted(folder.glob("*.dat")):
        model, sample, certified = read(path)
        started = time.process_time()
        fit = solve_group(GroupProblem.of(model, sample))
        seconds = time.process_time() - started
        got = [(fit.values[name], fit.stderr[name]) for name in certified]
        want = list(certified.values())
        if not fit.linear:  # like terms may trade places, and a width its sign, so pair them by size
            got, want = (sorted((abs(value), error) for value, error in each) for each in (got, want))
        pairs = list(zip(got, want, strict=True))
        values = min(digits(ours[0], theirs[0]) for ours, theirs in pairs)
        is_exact = fit.scores.sse < 1e-20 * np.sum(sample.y**2)  # then the errors are only rounding
        errors = math.inf if is_exact else min(digits(ours[1], theirs[1]) for ours, theirs in pairs)
        print(f"{path.stem:10} {values:4.1f} digits of values, {errors:4.1f} of errors, {seconds:.2f} s")
        fewest.setdefault("linear" if fit.linear else "nonlinear", []).append((values, errors, seconds))
    for kind, results in fewest.items():
        values, errors, seconds = zip(*results, strict=True)
        figures = f"{min(values):.1f} digits of values, {min(errors):.1f} of errors, {max(seconds):.2f} s"
        print(f"{len(results)} {kind} sets, at worst: {figures}")


if __name__ == "__main__":
    if len(sys.argv) != 2 or not any(Path(sys.argv[1]).glob("*.dat")):
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
