"""`-m auto` on invented data from each preset: how often it finds the shape, and what it costs.

python tests/benchmarks/choice.py [SEEDS]
"""

import resource
import statistics
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path

import numpy as np

import handfit
from handfit.model import PRESETS

ROWS, NOISE = 100, 0.02  # of the curve's range
TIMED = ("mean", "line", "decay", "dose-response", "gaussian", "voigt", "sine", "damped-sine")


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


def cpu_seconds(path, model):
    def used():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = used()
    subprocess.run(
        [sys.executable, "-m", "handfit", "fit", path, "-m", model], capture_output=True, check=True
    )
    return used() - before


def time_ratios(folder):
    paths = {name: Path(folder) / f"{name}.csv" for name in TIMED}
    for name, path in paths.items():
        np.savetxt(path, np.column_stack(invented(name, 0)[:2]), delimiter=",", header="x,y", comments="")
    for name, path in paths.items():
        ratios = [cpu_seconds(path, "auto") / cpu_seconds(paths["decay"], "decay") for _ in range(3)]
        print(f"{name:24} {statistics.median(ratios):.2f} times a fit of a decay", flush=True)


def main(seeds):
    total = Counter()
    for name in PRESETS if seeds else ():
        results = [outcome(name, seed) for seed in range(seeds)]
        total.update(kind for kind, _ in results)
        others = Counter(f"{chosen} ({kind})" for kind, chosen in results if kind != "true")
        print(f"{name:24} {seeds - others.total()} of {seeds}", dict(others) or "", flush=True)
    print(dict(total))
    with tempfile.TemporaryDirectory() as folder:
        time_ratios(folder)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10)
