"""Screens in which a compound does nothing, against scipy. All the data are invented."""

import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import optimize

from support.fits import allowed, noise

DOSES = np.repeat(10 / 3.0 ** np.arange(8), 2)
POTENCIES = {"a": 0.1, "b": 0.6, "inert": np.inf}
PLATE = "fit plate.csv -x dose -y signal --by drug --json"


def plate(seed):
    signals = np.array([8 + 92 / (1 + DOSES / each) for each in POTENCIES.values()])
    signals += noise(seed, 3, signals.shape)
    columns = {"drug": np.repeat([*POTENCIES], len(DOSES)), "dose": np.tile(DOSES, 3), "day": [1, 2] * 24}
    pd.DataFrame({**columns, "signal": signals.ravel()}).to_csv("plate.csv", index=False)
    return signals


def record(ran):
    """Of a fit that may be distrusted."""
    assert ran.status in (0, 1), ran.err
    return json.loads(ran.out)


def sse_with(signals, inert):
    """With one top, bottom and hill. `inert` gives that compound's ec50 from a's."""

    def residuals(p):
        top, bottom, hill, *potencies = p
        potencies = np.array([*potencies, inert(potencies[0])])[:, None]
        return np.ravel(bottom + (top - bottom) / (1 + (DOSES / potencies) ** hill) - signals)

    return 2 * optimize.least_squares(residuals, [100, 8, 1, 0.1, 0.6], bounds=(1e-3, np.inf)).cost


def test_with_a_shared_slope_it_has_a_lowest_ec50_and_a_lowest_ratio(handfit):
    signals = plate(1)
    model = "'dose-response; ratio = ec50[inert]/ec50[a]'"
    report = record(handfit(f"{PLATE} -m {model} --share top,bottom,hill --invert 50"))
    best = report["best"]
    assert best["n"] == signals.size and best["sse"] == approx(sse_with(signals, lambda _: np.inf), rel=1e-5)
    (ec50, no_end), (ratio, nor_this) = (
        best["params"]["ec50[inert]"]["ci95"],
        best["derived"]["ratio"]["ci95"],
    )
    at_the_ends = sse_with(signals, lambda _: ec50), sse_with(signals, lambda of_a: ratio * of_a)
    assert at_the_ends == approx([allowed(best["sse"], best["df"])] * 2, rel=1e-3)
    assert (no_end, nor_this, report["inversions"][-1]["ci95"][1]) == (None, None, None)


@pytest.mark.parametrize(("seed", "is_alone"), [(5, False), (6, True)])
def test_it_does_not_pass_for_potent_where_a_step_up_fits_its_noise(handfit, seed, is_alone):
    pd.DataFrame({"x": DOSES, "y": plate(seed)[-1]}).to_csv("d.csv", index=False)
    ask = "fit d.csv --json --fix top=100,bottom=8" if is_alone else f"{PLATE} --share top,bottom"
    name = "ec50" if is_alone else "ec50[inert]"
    best, held = (
        record(handfit(f"{ask} -m dose-response {more}"))["best"] for more in ("", f"--fix {name}=1000")
    )
    assert best["params"][name]["value"] < DOSES.min() and held["sse"] < allowed(best["sse"], best["df"])
    assert best["params"][name]["ci95"] == [None, None]


def test_with_all_else_fixed_its_ec50_keeps_a_lower_end(handfit):
    """Huge negative values fit as well, beyond a pole."""
    signal = 100 / (1 + DOSES / 800) + noise(0, 4, len(DOSES))
    pd.DataFrame({"x": DOSES, "y": signal}).to_csv("d.csv", index=False)
    best = handfit("fit d.csv -m dose-response --fix top=100,bottom=0,hill=1 --json").json["best"]
    cut = allowed(best["sse"], best["df"])
    assert ((100 / (1 - DOSES / 1e4) - signal) ** 2).sum() < cut
    end = optimize.brentq(lambda ec50: ((100 / (1 + DOSES / ec50) - signal) ** 2).sum() - cut, 1, 800)
    assert best["params"]["ec50"]["ci95"] == [approx(end, rel=1e-3), None]


def test_subjects_leave_it_a_lower_end_and_the_others_both(handfit):
    plate(1)
    table = pd.concat(
        [pd.read_csv("plate.csv").assign(day=lambda t, at=at: t.day + 2 * at) for at in range(3)]
    )
    table.assign(signal=table.signal + noise(9, 2, len(table))).to_csv("plate.csv", index=False)
    found = record(handfit(f"{PLATE} -m dose-response --share top,bottom,hill --subject day"))["best"][
        "params"
    ]
    low, high = found["ec50[inert]"]["ci95"]
    assert 10 < low < 1e4 and high is None
    assert 0.07 < found["ec50[a]"]["ci95"][0] < found["ec50[a]"]["ci95"][1] < 0.14


@pytest.mark.parametrize(("excess", "goes_on"), [(-0.02, True), (-0.4, False)])
def test_a_negative_constant_s_interval_goes_on_through_infinity_if_the_rows_allow(handfit, excess, goes_on):
    x = np.linspace(0, 1, 12)
    y = 10 / (1 + excess * x) + noise(0, 0.5, len(x)) * np.sign(x)
    pd.DataFrame({"x": x, "y": y}).to_csv("d.csv", index=False)
    best = handfit("fit d.csv -m '10/(1 + x/ki)' --json").json["best"]
    assert best["params"]["ki"]["value"] < 0
    assert (((10 / (1 + x / 1e3) - y) ** 2).sum() < allowed(best["sse"], best["df"])) == goes_on
    assert [end is None for end in best["params"]["ki"]["ci95"]] == [goes_on, goes_on]


@pytest.mark.parametrize("shift", [0, 3])
def test_blanks_take_no_part_in_the_test_of_a_peak_s_centre(fit, shift):
    x, heights = np.linspace(400, 500, 26), np.array([0.8, 0.7, 0, 0, 0, 0])[:, None]
    centres = np.array([450, 450 + shift, 0, 0, 0, 0])[:, None]
    y = 0.1 + heights * np.exp(-((x - centres) ** 2) / 200) + noise(0, 0.03, (6, len(x)))
    columns = {"x": np.tile(x, 6), "y": y.ravel(), "g": np.repeat(range(6), len(x))}
    every, peaks = (
        fit(f"-m gaussian --by g --share center,width {more}", **columns)["differs"]["center"]
        for more in ("", "--where g<2")
    )
    assert every["p"] == approx(peaks["p"], rel=1e-3) and (every["p"] < 0.05) == bool(shift)


def test_a_well_of_zeros_does_not_stop_a_shared_fit(handfit):
    x = np.arange(17.0)
    grown = 1.2 / (1 + np.exp(4 - 0.5 * x)) + noise(0, 0.02, len(x))
    pd.DataFrame({"x": x, "grown": grown, "empty": 0 * x}).to_csv("d.csv", index=False)
    best = record(handfit("fit d.csv -x x -y grown -y empty -m logistic --share L --json"))["best"]
    assert best["params"]["L"]["value"] == approx(1.2, rel=0.05)
