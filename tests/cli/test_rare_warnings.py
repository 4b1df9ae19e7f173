"""Warnings and refusals that everyday data seldom draw. The data are invented."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from handfit.remedies import Remedy, remedies_in
from support.messages import numbers_in

X = np.arange(1.0, 41)
NOISE = np.random.default_rng(0).normal(size=40)
SCATTERED = np.sort(np.random.default_rng(1).uniform(0, 40, 40))
GROUPS = ["a"] * 37 + ["b"] * 3

LINE = {"x": X, "y": X + NOISE}


@pytest.fixture
def fit(handfit):
    def call(columns, options):
        pd.DataFrame(columns).to_csv("d.csv", index=False)
        return handfit(f"fit d.csv {options}")

    return call


@pytest.mark.parametrize(
    ("columns", "options", "kind", "ways_out"),
    [
        (LINE, "--test d.csv", "leak", []),
        ({"x": X, "y": 1 * (X + 8 * NOISE > 20)}, "", "spread", [Remedy("noise", "proportion")]),
        ({"x": X, "y": X + NOISE * (41 - X) ** 2 / 400}, "", "spread", [Remedy("sigma")]),
        (LINE | {"z": X + 1e-4 * NOISE[::-1]}, "-m y~x+z", "collinear", []),
        ({"x": SCATTERED, "y": np.sin(14 * SCATTERED) + NOISE / 50}, "-m sine --set omega=14", "alias", []),
        ({"x": X, "y": np.maximum(X - 10, 0) ** 1.5 + NOISE}, "-m a*(x-c)^1.5", "corner", []),
        ({"x": X[:3], "y": [9, 4, 2]}, "-m decay", "saturated", []),
    ],
)
def test_it_is_noted(fit, columns, options, kind, ways_out):
    assert remedies_in(fit(columns, options).note(kind).remedy) == ways_out


@pytest.mark.parametrize(
    ("columns", "options", "causes"),
    [
        ({"x": X[:4], "y": [9, 4, 2, 1.5]}, "-m decay -m cubic", "decay cubic AICc 4"),
        (LINE, "-m 'a*sqrt(c - x); c < 20'", "c 20"),
        (LINE | {"g": GROUPS}, "-m quadratic --by g --share none --split loo", "1 2 3"),
    ],
)
def test_it_is_refused(fit, columns, options, causes):
    assert fit(columns, options).refuses(causes, status=1)


def test_the_mean_is_no_better_than_itself(fit):
    assert fit(LINE, "-m mean --split 0.25 --json").json["test"]["verdict"] == "no better than the mean"


@pytest.mark.parametrize(
    ("y", "options", "figure"),
    [
        (X + NOISE, "--sigma 1.0", lambda y, curve: ((y - curve) ** 2).sum() / 38),
        (np.round(X + 5 + NOISE), "--noise counts", lambda y, curve: ((y - curve) ** 2 / curve).sum() / 38),
        (
            X * (1 + NOISE / 20),
            "--noise relative",
            lambda y, curve: 100 * np.linalg.norm(y / curve - 1) / 38**0.5,
        ),
    ],
)
def test_the_report_ends_with_the_scatter_in_the_noise_model_s_terms(fit, y, options, figure):
    *_, last = fit({"x": X, "y": y}, f"{options} --rows rows.csv").meaning
    expected = figure(y, pd.read_csv("rows.csv").fitted)
    assert approx(expected, rel=5e-3) in numbers_in(last)


def test_a_robust_scale_is_that_of_the_tame_rows(fit):
    report = fit({"x": X, "y": X + NOISE + 99 * (X == 7)}, "--noise robust").prose
    assert numbers_in(report)[-1] == approx(NOISE.std(), rel=0.15)
