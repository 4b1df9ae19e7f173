"""Rows that share a subject. The tables are invented; the references are jackknives done by hand."""

from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from scipy import optimize, stats

from handfit.analysis.results.experiment import drawing
from support.user import User

RANDOM = np.random.default_rng(3)
WHO = np.repeat(np.arange(8), [3, 5, 4, 6, 4, 3, 5, 4])
ARM, X = WHO % 2, RANDOM.uniform(0, 2, len(WHO)).round(2)
Y = (3 * np.exp(X / 2) + ARM + RANDOM.normal(0, 1.5, 8)[WHO] + RANDOM.normal(0, 0.3, len(WHO))).round(3)


@pytest.fixture
def fit(handfit):
    rows = (f"m{who},{'ab'[arm]},{arm},{x},{y}\n" for who, arm, x, y in zip(WHO, ARM, X, Y, strict=True))
    Path("d.csv").write_text("mouse,arm,dose,x,y\n" + "".join(rows))
    return lambda options: handfit(f"fit d.csv --subject mouse --json {options}")


def jackknife(estimate):
    left_out = np.array([estimate(each != WHO) for each in range(8)])
    return estimate(WHO >= 0), np.atleast_2d(np.cov(left_out.T, bias=True)) * 7


def linear(*columns):
    design = np.column_stack(columns)
    return jackknife(lambda rows: np.linalg.lstsq(design[rows], Y[rows])[0])


def test_errors_intervals_and_predictions_of_a_line(fit):
    report, (values, covariance) = fit("--predict 1").json, linear(X**0, X)
    slope, error, reach = report["best"]["params"]["slope"], covariance[1, 1] ** 0.5, stats.t.ppf(0.975, 7)
    assert (slope["value"], slope["stderr"]) == approx((values[1], error))
    assert slope["ci95"] == approx([values[1] - reach * error, values[1] + reach * error])
    assert slope["p"] == approx(2 * stats.t.sf(abs(values[1]) / error, 7))
    assert np.diff(report["predictions"][0]["ci95"])[0] == approx(2 * reach * covariance.sum() ** 0.5)
    assert report["data"]["subjects"] == 8


def test_a_curve_and_a_derived_quantity(fit):
    def estimate(rows):
        return optimize.curve_fit(lambda x, a, k: a * np.exp(k * x), X[rows], Y[rows], xtol=1e-12)[0]

    best, (values, covariance) = fit("-m 'a*exp(k*x); tau = 1/k'").json["best"], jackknife(estimate)
    assert [each["stderr"] for each in best["params"].values()] == approx(
        np.diag(covariance) ** 0.5, rel=1e-4
    )
    assert best["derived"]["tau"]["stderr"] == approx(covariance[1, 1] ** 0.5 / values[1] ** 2, rel=1e-4)
    width = 2 * stats.t.ppf(0.975, 7) * covariance[1, 1] ** 0.5
    assert np.diff(best["params"]["k"]["ci95"])[0] == approx(width, rel=0.1)


def test_groups_their_contrast_and_their_tests(fit):
    report = fit("--by arm --share slope -m 'line; gap = intercept[b] - intercept[a]'").json
    values, covariance = linear(X**0, ARM, X)
    gap, error = report["best"]["derived"]["gap"], covariance[1, 1] ** 0.5
    assert gap["stderr"] == approx(error)
    assert np.diff(gap["ci95"])[0] == approx(2 * stats.t.ppf(0.975, 7) * error, rel=1e-3)
    assert report["differs"]["intercept"]["p"] == approx(2 * stats.t.sf(abs(values[1]) / error, 7))
    values, covariance = linear(X**0, ARM, X, ARM * X)
    assert report["differs"]["slope"]["f"] == approx(values[3] ** 2 / covariance[3, 3])


def test_the_test_against_the_mean_is_hotelling_s(fit):
    values, covariance = linear(X**0, ARM, X)
    f = values[1:] @ np.linalg.solve(covariance[1:, 1:], values[1:]) * 6 / (2 * 7)
    assert fit("-m 'y ~ dose + x'").json["mean_only"]["p"] == approx(stats.f.sf(f, 2, 6))


def test_what_is_shared_by_groups_that_are_subjects(fit):
    def slope(rows):
        return np.linalg.lstsq(np.c_[X, np.eye(8)[WHO]][rows], Y[rows])[0][:1]

    error = fit("--by mouse --share slope").json["best"]["params"]["slope"]["stderr"]
    assert error == approx(jackknife(slope)[1].item() ** 0.5)


def test_one_subject_gives_no_errors(fit):
    best = fit("--where 'mouse==\"m3\"'").json["best"]
    assert [each["stderr"] for each in best["params"].values()] == [None, None]


def explored(fit):
    return User("d.csv").ask("subject", "mouse")


@pytest.mark.parametrize("spec", ["0.25", "kfold:4", "loo"])
def test_splits_take_whole_subjects(fit, spec):
    rows = explored(fit).ask("s", spec).session.analysis.rows
    sides = np.isin(np.arange(len(WHO)), rows.test.rows) if rows.folds is None else rows.folds
    assert len(set(zip(WHO, sides, strict=True))) == 8
    assert len(set(sides)) == {"0.25": 2, "kfold:4": 4, "loo": 8}[spec]


def test_leaving_one_out_predicts_each_subject_from_the_others(fit):
    misses = [
        Y[each == WHO] - np.polyval(np.polyfit(X[each != WHO], Y[each != WHO], 1), X[each == WHO])
        for each in range(8)
    ]
    assert fit("--split loo").json["test"]["best"]["sse"] == approx((np.concatenate(misses) ** 2).sum())


def test_a_split_that_cuts_through_subjects_says_so(fit):
    on_both_sides = set(WHO[X > 1.5]) & set(WHO[X <= 1.5])
    assert fit("--split 'x>1.5'").note("leak").figures == {"count": len(on_both_sides)}


def test_draws_take_whole_subjects(fit):
    user = explored(fit).ask("x", "dose")
    analysis, random = user.session.analysis, np.random.RandomState(0)
    shuffled = drawing(analysis)(0, random).sample
    assert (shuffled.y == Y).all()
    assert len(set(zip(WHO, shuffled.variables["x"], strict=True))) == 8
    chance = type(analysis.workspace.extras.chance)("resample", 1)
    picked = drawing(analysis.of(analysis.workspace.with_extras(chance=chance)))(0, random).sample.y
    assert all(len({(picked == y).sum() for y in Y[each == WHO]}) == 1 for each in range(8))
    assert fit("--chance resample:40").status == 0
    assert fit("--chance shuffle:10").refuses("mouse x")


def test_the_check_names_the_column_until_it_is_given(fit, handfit):
    (check,) = handfit("fit d.csv --json -m exp").json["checks"]
    assert (check["kind"], "--subject mouse" in str(check)) == ("subjects", True)
    assert fit("-m exp").json["checks"] == []


@pytest.mark.parametrize("is_named", [True, False])
def test_neighbours_that_err_together_are_put_down_to_a_kind_only_if_it_explains_them(handfit, is_named):
    random, place = np.random.default_rng(0), np.arange(60)
    x, arm = random.uniform(0, 9, 60), place // 30 if is_named else place % 2
    y = x + (3 * arm if is_named else 2 * np.sin(place / 5)) + random.normal(0, 0.3, 60)
    Path("k.csv").write_text("x,y,arm\n" + "".join(map("{},{},{}\n".format, x, y, np.array(["a", "b"])[arm])))
    (check,) = handfit("fit k.csv -x x -y y --json").json["checks"]
    assert (check["kind"], "--by arm" in str(check)) == ("serial", is_named)


def test_saved_and_repeated(fit, handfit):
    explored(fit).ask("w", "w.handfit")
    assert "--subject mouse" in handfit("fit w.handfit --command").out
    assert "jackknife" in handfit("fit w.handfit --format methods").out


def test_a_group_of_few_subjects_is_warned_of(fit):
    notes = fit("-x x -y y --by arm --share slope").notes
    assert {each.figures["count"] for each in notes if each.kind == "few subjects"} == {4}
    assert "few subjects" not in fit("-x x -y y --by arm --share all").kinds
