"""`-m auto` on invented data: how often it finds each preset's shape, and how often a curve in pure noise.

python tests/benchmarks/choice.py shapes [SEEDS]
python tests/benchmarks/choice.py noise [TABLES] [FIRST SEED]
"""

import sys
import warnings
from collections import Counter

import numpy as np

import handfit
from handfit.model import PRESETS

ROWS, NOISE = 100, 0.02  # of the curve's range


def invented(name, seed):
    """The preset's example with each value changed by up to a fifth, at random x."""
    preset, random = PRESETS[name], np.random.default_rng([seed, *name.encode()])
    values = {each: value * random.uniform(0.8, 1.2) for each, value in preset.example.items()}
    x = np.sort(random.uniform(*preset.x_range, ROWS))
    curve = preset.model.evaluate({"x": x}, values)
    sigma = NOISE * (np.ptp(curve) or 1)
    return x, curve + random.normal(0, sigma, ROWS), curve, sigma


def outcome(name, seed):
    """An equivalent has no more parameters than the truth, and stays within half the noise of its curve."""
    x, y, curve, sigma = invented(name, seed)
    result = handfit.fit({"x": x, "y": y}, "auto")
    chosen = result.candidates[0].model
    if chosen == name:
        return "true", chosen
    fitted = result.params["mean"].value if chosen == "mean" else result.predict(x)
    is_near = np.sqrt(np.mean((fitted - curve) ** 2)) < sigma / 2
    is_simple = len(result.params) <= len(PRESETS[name].example)
    return "equivalent" if is_near and is_simple else "near but larger" if is_near else "wrong", chosen


def find_shapes(seeds=10):
    total = Counter()
    for name in (name for name, preset in PRESETS.items() if preset.is_suggested):
        results = [outcome(name, seed) for seed in range(seeds)]
        total.update(kind for kind, _ in results)
        others = Counter(f"{chosen} ({kind})" for kind, chosen in results if kind != "true")
        print(f"{name:24} {seeds - others.total()} of {seeds}", dict(others) or "", flush=True)
    print(dict(total))


def pure_noise(seed):
    """10 to 200 rows about a level of 0 or 10, with x even, at random, or in duplicate dilutions."""
    random = np.random.default_rng(seed)
    rows = 2 * round(5 * 20 ** random.random())
    x = [np.linspace(1, 10, rows), random.uniform(0, 10, rows), np.geomspace(0.1, 100, rows // 2).repeat(2)]
    return {"x": x[seed % 3], "y": random.normal(10 * (seed % 2), 1, rows)}


def find_nothing(tables=100, first=0):
    chosen = Counter(
        handfit.fit(pure_noise(seed), "auto").candidates[0].model for seed in range(first, first + tables)
    )
    print(f"a curve in {tables - chosen.pop('mean', 0)} of {tables} tables of pure noise", dict(chosen) or "")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    match sys.argv[1:]:
        case ["shapes", *numbers]:
            find_shapes(*map(int, numbers))
        case ["noise", *numbers]:
            find_nothing(*map(int, numbers))
        case _:
            sys.exit(__doc__)
