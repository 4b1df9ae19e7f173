"""Warnings and refusals that everyday data seldom draw. The data are invented."""

from pathlib import Path

import numpy as np
import pytest

X = np.arange(1.0, 41)
NOISE = np.random.default_rng(0).normal(size=40)
SCATTERED = np.sort(np.random.default_rng(1).uniform(0, 40, 40))
GROUPS = ["a"] * 37 + ["b"] * 3

CASES = [
    ({"x": X, "y": X + NOISE}, "--test d.csv", "same as the data"),
    ({"x": X, "y": X + NOISE}, "-m mean --split 0.25", "it is the mean"),
    ({"x": X, "y": X + 8 * NOISE > 20}, "", "--noise proportion"),
    ({"x": X, "y": X + NOISE * (41 - X) ** 2 / 400}, "", "Give error bars with --sigma"),
    ({"x": X, "z": X + 1e-4 * NOISE[::-1], "y": X + NOISE}, "-m y~x+z", "nearly the same"),
    ({"x": SCATTERED, "y": np.sin(14 * SCATTERED) + NOISE / 50}, "-m sine --set omega=14", "is faster than"),
    ({"x": X, "y": np.maximum(X - 10, 0) ** 1.5 + NOISE}, "-m a*(x-c)^1.5", "at the edge of where"),
    ({"x": X[:3], "y": [9, 4, 2]}, "-m decay", "as many parameters as rows"),
    ({"x": X[:4], "y": [9, 4, 2, 1.5]}, "-m decay -m cubic", "AICc needs more than"),
    ({"x": X, "y": X + NOISE}, "-m 'a*sqrt(c - x); c < 20'", "widen the limits"),
    ({"x": X, "y": X + NOISE, "g": GROUPS}, "-m quadratic --by g --share none --split loo", "too few"),
    ({"x": X, "y": X + NOISE, "s": X**0}, "--sigma s", "about 1 means"),
    ({"x": X, "y": np.round(X + 5 + NOISE)}, "--noise counts", "Pearson's X"),
    ({"x": X, "y": X * (1 + NOISE / 20)}, "--noise relative", "of its height"),
    ({"x": X, "y": X + NOISE}, "--noise robust", "robust scale"),
]


@pytest.mark.parametrize(("columns", "options", "words"), CASES, ids=[case[2] for case in CASES])
def test_it_is_said(handfit, columns, options, words):
    cells = [
        [each if isinstance(each, str) else str(float(each)) for each in one] for one in columns.values()
    ]
    Path("d.csv").write_text("\n".join(map(",".join, [columns, *zip(*cells, strict=True)])) + "\n")
    ran = handfit(f"fit d.csv {options}")
    assert words in " ".join((ran.out + ran.err).split())
