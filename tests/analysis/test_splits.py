import csv
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from handfit.analysis.results.findings import leak_notes
from handfit.fitting.splits import Split, random_share
from support.user import User


def sides(handfit, options):
    assert handfit(f"fit {options} --rows rows.csv --force").status == 0
    with Path("rows.csv").open() as rows:
        return [row["set"] for row in csv.DictReader(rows)]


def test_a_condition_scores_as_in_r(handfit):
    report = handfit("fit co2 --split 'x>=1990' --json").json
    assert (report["best"]["n"], report["test"]["best"]["n"]) == (372, 96)
    assert report["best"]["params"]["slope"]["value"] == approx(1.22388852284)
    assert report["test"]["best"]["rmse"] == approx(4.02088790311)
    assert report["test"]["best"]["bias"] == approx(-3.28833711108)
    assert report["test"]["verdict"] == "extrapolates"


@pytest.mark.parametrize("split", ["loo", "kfold:10"])
def test_leaving_out_one_row_at_a_time_gives_r_s_press(handfit, split):
    test = handfit(f"fit lizards --split {split} --set slope=-1 --json").json["test"]
    assert (test["best"]["sse"], test["hand"]) == (approx(36.8709077261), None)


@pytest.mark.parametrize(("share", "rows", "held"), [(0.25, 333, 84), (0.07, 100, 7), (0.5, 3, 2)])
def test_a_share_is_rounded_up(share, rows, held):
    everything = np.ones(rows, dtype=bool)
    assert random_share(Split("random", share), everything, everything).sum() == held


@pytest.mark.parametrize("split", ["0.3", "last:0.3", "kfold:3"])
def test_the_model_never_moves_a_row(handfit, split):
    Path("d.csv").write_text("x,y\n" + "".join(f"{i},{i * i % 11}\n" for i in range(-4, 26)))
    line, log = (sides(handfit, f"d.csv --split {split} -m {model}") for model in ("line", "log"))
    assert log[:5] == ["left out"] * 5
    assert log[5:] == line[5:]


def test_a_formula_in_other_columns_moves_no_row_in_the_explorer():
    user = User("penguins").ask("s", "last:0.2")
    before = user.session.analysis.rows.test.rows
    user.ask("m", "body_mass_kg ~ bill_depth_mm")
    assert np.array_equal(user.session.analysis.rows.test.rows, before)


def test_nothing_fitted_sees_a_test_row(handfit):
    def report(test_y):
        Path("d.csv").write_text(f"x,y\n1,1\n2,3\n3,4\n4,7\n5,{test_y}\n")
        return handfit("fit d.csv --split last:0.2 --set slope=1 --json").json

    first, second = report(9), report(900)
    assert [first[key] for key in ("best", "hand", "r", "mean_only")] == [
        second[key] for key in ("best", "hand", "r", "mean_only")
    ]
    assert first["test"] != second["test"]


def test_appended_rows_move_none_and_stay_near_the_share():
    def dealt(rows):
        everything = np.ones(rows, dtype=bool)
        return random_share(Split("random", 0.25, seed=5, dealt=40), everything, everything)

    assert np.array_equal(dealt(400)[:41], dealt(41))
    assert np.array_equal(dealt(400)[:40], dealt(40))
    assert dealt(400).sum() == approx(100, abs=3)


def verdicts(handfit, x, y, options):
    Path("d.csv").write_text("x,y\n" + "".join(f"{a},{b}\n" for a, b in zip(x, y, strict=True)))
    test = handfit(f"fit d.csv {options} --json").json["test"]
    return test["verdict"], test["hand_verdict"]


X, NOISE = np.linspace(0, 10, 40), np.random.default_rng(4).normal(size=40)


@pytest.mark.parametrize(
    ("y", "options", "words"),
    [
        (2 * X + NOISE, "--split 0.3", ("generalises", None)),
        (2 * X + NOISE, "--split 0.3 --set slope=-3", ("generalises", "no better than the mean")),
        (NOISE, "--split kfold:5", ("no better than the mean", None)),
        (X**2 + NOISE, "--split loo", ("misses the shape", None)),
        (X**2 + NOISE, "--split last:0.25", ("extrapolates", None)),
        (2 * X + NOISE, "--split loo -m poly:18", ("overfits", None)),
        (0.3 * X + NOISE, "--split 0.05", ("too few rows to tell", None)),
    ],
)
def test_verdicts(handfit, y, options, words):
    assert verdicts(handfit, X, y, options) == words


def test_the_degree_that_predicts_best_does_not_overfit(handfit):
    assert handfit("fit lizards -m quadratic --split loo --json").json["test"]["verdict"] != "overfits"


def test_the_verdict_and_r2_are_weighted(handfit):
    """Half of the rows are nearly all noise, and their bars say so."""
    sigma = np.resize([0.01, 100], 40)
    y = X + NOISE * sigma
    Path("d.csv").write_text(
        "x,y,s\n" + "".join(f"{a},{b},{s}\n" for a, b, s in zip(X, y, sigma, strict=True))
    )
    report = handfit("fit d.csv --sigma s --split loo --json").json
    fitted, mean = np.polyval(np.polyfit(X, y, 1, w=1 / sigma), X), np.average(y, weights=sigma**-2)
    assert report["best"]["r2"] == approx(
        1 - (((y - fitted) / sigma) ** 2).sum() / (((y - mean) / sigma) ** 2).sum()
    )
    assert report["test"]["verdict"] == "generalises"


def test_a_filter_keeps_its_rows_when_x_comes_to_mean_another_column():
    user = User("penguins").ask("/", "x>0.19").ask("s", "y>5")
    before = user.session.analysis.rows
    user.ask("m", "bill_depth_mm ~ bill_length_mm").ask("m", "line").ask("x", "year")
    assert user.workspace.setup.where == "flipper_length_m>0.19"
    assert np.array_equal(user.session.analysis.rows.train.rows, before.train.rows)


def test_a_value_fixed_before_the_split_is_marked_until_it_is_typed_again():
    user = User("penguins").press("B f 4 0 B")
    (leak,) = leak_notes(user.session.analysis)
    assert leak.figures == {"names": ("slope",)} and leak.text[:40] in user.prose
    assert leak_notes(user.ask("enter", "45").session.analysis) == []


def test_a_training_row_that_becomes_a_test_row_marks_your_values():
    user = User("bouncy-ball").ask("s", "last:0.3").press("right")
    assert not user.ask("add_rows", "200 120", "").session.hand_model.seen_test
    assert user.ask("add_rows", "5 3", "6 4", "7 4", "8 5", "").session.hand_model.seen_test
