"""What is claimed of weak and awkward data, against brute force and algebra. All data are invented."""

from io import StringIO

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import optimize, stats

from handfit.analysis.cache import Cache
from handfit.analysis.core import Analysis
from handfit.analysis.results.findings import are_errors_off
from handfit.analysis.results.uncertainty import checks
from handfit.data import ReadOptions
from handfit.model import PRESETS
from handfit.store.opening import open_named
from support.fits import allowed, noise


def ends(loss, estimate, most, low, high):
    """Where a profile that rises on both sides reaches `most`."""
    return [optimize.brentq(lambda value: loss(value) - most, estimate, far) for far in (low, high)]


def two_groups(x, first, second):
    return {"x": np.r_[x, x], "y": np.r_[first, second], "g": ["a"] * len(x) + ["b"] * len(x)}


def test_one_of_many_groups_with_a_weak_shared_constant(fit):
    x, heights = np.array([0.5, 1, 1.5, 2]), np.linspace(5, 9, 18)
    y = heights[:, None] * x / (4 + x) + noise(1, 0.2, (18, 4))
    best = fit(
        "-m michaelis-menten --by g --share km",
        x=np.tile(x, 18),
        y=y.ravel(),
        g=np.repeat([f"g{i}" for i in range(18)], 4),
    )["best"]

    shapes = x / (np.geomspace(0.3, 300, 20_000)[:, None] + x)
    others = (y[1:] ** 2).sum() - ((shapes @ y[1:].T) ** 2).sum(axis=1) / (shapes**2).sum(axis=1)

    def loss(vmax):
        return (others + ((y[0] - vmax * shapes) ** 2).sum(axis=1)).min()

    found = best["params"]["vmax[g0]"]
    assert found["ci95"] == approx(
        ends(loss, found["value"], allowed(best["sse"], 72 - 19), 0.5, 200), rel=5e-3
    )


def test_a_weak_group_has_the_same_intervals_alone_and_among_many(handfit):
    x = np.repeat(10.0 ** np.arange(-2, 4), 2)
    rows = [
        (f"g{g}", a, b)
        for g in range(8)
        for a, b in zip(x, 100 / (1 + (x / 3) ** 1.5) + noise(g, 7, 12), strict=False)
    ]
    pd.DataFrame(rows, columns=["g", "x", "y"]).to_csv("d.csv", index=False)
    command = "fit d.csv -x x -y y -m dose-response --format csv"

    def table(options):
        return pd.read_csv(StringIO(handfit(f"{command} {options}").out))

    many, alone = table("--by g"), table("--where \"g == 'g7'\"")
    columns = [name for name in alone if name.startswith(("hill", "ec50", "top", "bottom"))]
    assert len(columns) >= 12
    assert many[columns].iloc[-1].tolist() == approx(alone[columns].iloc[0].tolist(), rel=5e-3, nan_ok=True)


def test_a_plateau_keeps_its_interval_beside_a_runaway(fit):
    x = np.repeat(10.0 ** np.arange(-2, 3), 3)
    y = np.r_[80 + np.array([1.0, -2, 0.5, 1.5, -1, -0.5, -2, 0, -1, 2, 1, 1.5]), 30, 32, 29]
    best = fit("-m dose-response", status=1, x=x, y=y)["best"]

    powers = np.geomspace(0.2, 40, 300)[:, None, None] * (np.log(x) - np.linspace(0, 30, 300)[:, None])
    logs = -np.logaddexp(0, -powers).reshape(-1, len(x))
    falls = np.exp(logs - logs.max(axis=1, keepdims=True))

    def loss(top):
        return ((y - top) ** 2).sum() - ((falls @ (y - top)) ** 2 / (falls**2).sum(axis=1)).max()

    top = best["params"]["top"]
    assert best["sse"] == approx(loss(y[:12].mean()), rel=1e-4)
    assert top["ci95"] == approx(ends(loss, top["value"], allowed(best["sse"], 11), 75, 85), abs=0.06)

    def loss_with(hill):
        logs = -np.logaddexp(0, -hill * (np.log(x) - np.linspace(0, 40, 400)[:, None]))
        shapes = np.exp(logs - logs.max(axis=1, keepdims=True))
        shapes -= shapes.mean(axis=1, keepdims=True)
        return len(y) * y.var() - ((shapes @ y) ** 2 / (shapes**2).sum(axis=1)).max()

    flattest = optimize.brentq(lambda hill: loss_with(hill) - allowed(best["sse"], 11), 0.5, 20)
    assert best["params"]["hill"]["ci95"] == [approx(flattest, rel=2e-3), None]
    # At most, the last three rows are the lower plateau.
    highest = y[12:].mean() + np.sqrt((allowed(best["sse"], 11) - best["sse"]) / 3)
    assert best["params"]["bottom"]["ci95"] == [None, approx(highest, rel=1e-3)]


def test_opposite_phases_differ_and_near_ones_are_compared_the_short_way(fit):
    x = np.linspace(0, 12, 30)

    def waves(options, a, b):
        first, second = (
            3 * np.sin(1.3 * x + phase) + noise(seed, 0.2, 30) for seed, phase in enumerate((a, b))
        )
        return fit(f"{options} --by g --share omega", **two_groups(x, first, second))

    assert waves("-m sine", 0.5, 0.5 - np.pi)["differs"]["phase"]["p"] < 1e-15
    shift = waves("-m 'sine; shift = phase[b] - phase[a]'", 3.0, -3.0)["best"]["derived"]["shift"]
    assert shift["ci95"][0] < 2 * np.pi - 6 < shift["ci95"][1] < shift["ci95"][0] + 0.2


def test_plateaus_cannot_swap_to_seem_equal(fit):
    x = np.geomspace(0.01, 100, 14)
    share = 1 / (1 + x)
    groups = two_groups(x, 10 + 40 * share + noise(2, 1, 14), 50 + 40 * share + noise(3, 1, 14))
    differs = fit("-m dose-response --by g --share none", **groups)["differs"]
    assert max(differs["top"]["p"], differs["bottom"]["p"]) < 1e-4
    assert differs["ec50"]["p"] > 0.05


def test_a_small_noisy_group_is_compared_by_welch_s_t_and_cochran_s_df(fit):
    small, large = 5 + noise(4, 4, 5), noise(5, 1, 40)
    found = fit(
        "-m 'a + 0*x' --by g --share none", x=np.arange(45), y=np.r_[small, large], g=["a"] * 5 + ["b"] * 40
    )["differs"]["a"]
    t, variances = (
        stats.ttest_ind(small, large, equal_var=False).statistic,
        [stats.sem(small) ** 2, stats.sem(large) ** 2],
    )
    df = 1 / np.average([1 / 4, 1 / 39], weights=variances)
    assert (found["f"], found["p"]) == approx((t**2, 2 * stats.t.sf(abs(t), df)), rel=1e-6)


def test_groups_with_their_own_scatter_weigh_by_it(fit):
    first, second = 5 + noise(6, 0.2, 20), 5 + noise(7, 3, 20)
    best = fit("-m 'a + 0*x' --by g --share a --scatter each", **two_groups(np.arange(20), first, second))[
        "best"
    ]

    def deviance(mean):
        return sum(np.log(((each - mean) ** 2).sum()) for each in (first, second))

    assert best["params"]["a"]["value"] == approx(
        optimize.minimize_scalar(deviance, bounds=(4, 6)).x, abs=1e-3
    )
    assert best["params"]["a"]["stderr"] == approx(first.std(ddof=1) / 20**0.5, rel=0.05)


def test_a_dose_in_the_tail_has_one_interval_however_it_is_asked_for(fit):
    x, dead = np.arange(-2.0, 3), np.array([1, 2, 6, 7, 9])
    formula = "1/(1 + exp(-k*(x - x0))); ld = x0 + log(19)/k"
    found = fit(
        f"-m '{formula}' --noise proportion --trials n --absolute-sigma --invert 0.95", x=x, y=dead, n=10
    )

    def loss(dose):
        chances = 1 / (1 + np.exp(-np.log(19) - np.linspace(0.01, 5, 5000)[:, None] * (x - dose)))
        return -2 * stats.binom.logpmf(dead, 10, chances).sum(axis=1).max()

    ld = found["best"]["derived"]["ld"]
    expected = ends(loss, ld["value"], loss(ld["value"]) + stats.chi2.ppf(0.95, 1), 0.8, 15)
    assert ld["ci95"] == approx(expected, rel=5e-3)
    assert found["inversions"][0]["ci95"] == approx(expected, rel=0.02)


def test_an_unknown_has_the_interval_of_the_same_reading_inverted(fit):
    x = np.array([0.5, 1, 2, 3, 4, 5])
    y = 10 * x / (6 + x) + noise(8, 0.25, 6)
    inverted = fit("-m michaelis-menten --invert 4.2", x=x, y=y)["inversions"][0]
    unknown = fit("-m michaelis-menten --unknowns", x=np.r_[x, np.nan], y=np.r_[y, 4.2])["inversions"][0]
    assert unknown["ci95"] == approx(inverted["ci95"], rel=1e-6)


def test_a_count_of_zero_allows_a_mean_of_some_events(fit):
    x = np.r_[np.repeat([10.0, 20, 40], 8), np.nan]
    found = fit(
        "-m origin --noise counts --absolute-sigma --unknowns",
        x=x,
        y=np.r_[2 * x[:-1] + np.tile([-3, 3], 12), 0],
    )
    low, high = found["inversions"][0]["ci95"]
    assert low == approx(0, abs=0.01)
    assert 2 * high == approx(-np.log(0.025), rel=0.2)


def test_relative_noise_predicts_no_negative_reading(fit):
    x = np.linspace(0, 5, 12)
    prediction = fit("-m exp --noise relative --predict 3", x=x, y=np.exp(x / 2 + noise(9, 0.8, 12)))[
        "predictions"
    ][0]
    assert 0 < prediction["pi95"][0] < prediction["ci95"][0] < prediction["ci95"][1] < prediction["pi95"][1]


@pytest.mark.parametrize("true_sd", [0.4, 1.4])
def test_a_stated_scale_gives_the_wider_interval(fit, true_sd):
    x = np.arange(10.0)
    errors = noise(10, 1, 10)
    errors -= np.polyval(np.polyfit(x, errors, 1), x)
    y = 2 * x + true_sd * errors / np.sqrt(errors @ errors / 8)
    slope = fit("--sigma sd", x=x, y=y, sd=1.0)["best"]["params"]["slope"]
    margin = max(stats.norm.ppf(0.975), true_sd * stats.t.ppf(0.975, 8)) / np.sqrt(82.5)
    assert slope["ci95"] == approx([2 - margin, 2 + margin])


def test_counts_in_clumps_do_not_buy_more_terms(fit):
    x, random = np.linspace(0, 10, 30), np.random.default_rng(11)
    options = "--noise counts -m line -m poly:4"
    chosen = [fit(options, x=x, y=5 * random.poisson(6 + x))["candidates"][0]["model"] for _ in range(10)]
    assert chosen.count("line") >= 9


def test_a_whole_number_is_not_silently_a_column(handfit):
    pd.DataFrame({"x": [1, 2, 3, 4, 5], "y": [1.1, 2.3, 2.8, 4.1, 5.2]}).to_csv("d.csv", index=False)
    ran = handfit("fit d.csv -x x -y y --sigma 1 --x-sigma 1")
    assert ran.status == 2
    assert "1.0" in ran.err


def test_a_midpoint_beyond_the_doses_is_called_an_extrapolation(handfit):
    x = np.repeat(np.geomspace(0.03, 10, 7), 3)

    def run(ec50):
        pd.DataFrame({"x": x, "y": 100 / (1 + x / ec50) + noise(12, 0.5, 21)}).to_csv("d.csv", index=False)
        return handfit("fit d.csv -m dose-response --fix bottom=0")

    assert run(30).note("extrapolation").figures["values"] == {"ec50": approx(30, rel=0.1)}
    assert run(1).kinds == []


def test_the_start_of_a_curve_is_no_extrapolation(handfit):
    x = np.linspace(2, 9, 15)
    pd.DataFrame({"x": x, "y": 3 * (x - 1.2) ** 1.7 + noise(1, 0.2, 15)}).to_csv("d.csv", index=False)
    assert handfit("fit d.csv -m a*(x-x0)^b").kinds == []


@pytest.mark.parametrize("model", ["gaussian", "gaussian + gaussian"])
def test_a_peak_that_points_down_is_remarked(handfit, model):
    x = np.linspace(0, 20, 80)
    second = 9 * np.exp(-((x - 14) ** 2) / 2) if "+" in model else 0

    def kinds(height):
        y = 20 + height * np.exp(-((x - 6) ** 2) / 2) + second + noise(13, 0.1, 80)
        pd.DataFrame({"x": x, "y": y}).to_csv("d.csv", index=False)
        return handfit("fit d.csv -m", model).kinds

    assert (kinds(-5), kinds(5)) == (["dip"], [])


def test_counts_that_separate_are_refused_with_their_rows(handfit):
    pd.DataFrame({"x": [0] * 4 + [1] * 4, "y": [0, 0, 0, 0, 4, 7, 5, 6]}).to_csv("d.csv", index=False)
    ran = handfit("fit d.csv -x x -y y -m 'exp(a + b*x)' --noise counts")
    assert ran.refuses("a b 1 2 3 4", status=1)  # the parameters that run away, and the rows with no events


def test_a_true_line_through_low_counts_holds_on_new_rows(fit):
    x, random = np.linspace(0, 10, 20), np.random.default_rng(14)
    verdicts = [
        fit("--noise counts --split loo", x=x, y=random.poisson(0.2 + 0.3 * x))["test"]["verdict"]
        for _ in range(8)
    ]
    assert verdicts.count("misses the shape") <= 1


def test_auto_offers_a_stretched_decay_only_for_a_decay(fit, monkeypatch):
    few = {name: PRESETS[name] for name in ("line", "decay", "stretched-decay")}  # all would take long
    monkeypatch.setattr("handfit.analysis.results.auto.PRESETS", few)
    x = np.linspace(0.05, 4, 60)

    def offered(beta):
        found = fit("-m auto", x=x, y=5 * np.exp(-((x / 2) ** beta)) + noise(15, 0.02, 60))
        return [each["model"] for each in found["candidates"]]

    assert offered(0.5)[0] == "stretched-decay"
    assert "stretched-decay" not in offered(14)


def test_a_pattern_in_one_pooled_group_withholds_the_verdict_whichever_is_looked_at(handfit):
    x = np.linspace(1, 10, 120)
    columns = two_groups(x, x + noise(16, 1, 120), x + noise(17, 1, 120) * x**2 / 45)
    pd.DataFrame(columns).to_csv("d.csv", index=False)
    handfit("fit d.csv -x x -y y --by g --share slope --save w.handfit")
    opened = open_named("w.handfit", ReadOptions(), False)
    analysis = Analysis(opened.table, opened.workspace, Cache())
    assert [bool(checks(analysis.of_group(name))) for name in "ab"] == [False, True]
    assert [are_errors_off(analysis.of_group(name)) for name in "ab"] == [True, True]


def test_a_slope_s_interval_lets_the_break_move_to_other_gaps(fit):
    x = np.array([0.3, 1.0, 1.6, 2.7, 3.4, 3.9, 4.8, 5.3, 5.9, 6.6, 7.6, 8.3, 8.9, 9.5])
    y = np.array([1.4, 1.3, 2.5, 4.0, 4.1, 4.6, 4.6, 5.3, 4.55, 4.1, 3.7, 3.6, 3.8, 3.0])
    best = fit("-m segmented", x=x, y=y)["best"]

    def loss(slope):
        def at(place):
            design = np.c_[np.ones(14), np.maximum(x - place, 0)]
            return np.linalg.lstsq(design, y - slope * np.minimum(x - place, 0), rcond=None)[1][0]

        return min(map(at, np.linspace(2.5, 6, 176)))

    slope = best["params"]["slope1"]
    assert slope["ci95"] == approx(ends(loss, slope["value"], allowed(best["sse"], 10), 0.3, 2.5), rel=3e-3)


def test_a_shared_slope_may_hold_a_group_against_both_ends_of_a_proportion(fit):
    x = np.array([0.0, 2, 4, 6, 8, 10])
    groups = two_groups(x, [0, 3, 8, 13, 18, 20], [0, 4, 8, 12, 17, 20])
    params = fit("--noise proportion --trials n --by g --share slope", **groups, n=20)["best"]["params"]
    assert [params[name]["value"] for name in ("slope", "intercept[a]", "intercept[b]")] == approx(
        [0.1, 0, 0], abs=1e-5
    )
