from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from scipy.integrate import quad

from handfit.errors import InputError
from handfit.fitting import GroupProblem, Sample, solve_group
from handfit.model import (
    PRESETS,
    own_presets,
    own_presets_path,
    parse_model,
    save_preset,
    with_peak,
    without_peak,
)
from handfit.model.program import compute

PEAKS = [name for name, preset in PRESETS.items() if preset.peak]


def example(name):
    """The example's curve as a function, and its parameters and derived quantities."""
    model, values = parse_model(name, {}), PRESETS[name].example
    derived = {each.name: compute(each.tree, {}, values) for each in model.derived}
    return lambda x: model.evaluate({"x": np.array([float(x)])}, values)[0], values | derived


@pytest.mark.parametrize("name", PRESETS)
def test_each_preset_finds_its_example_from_no_start(name):
    x, y = PRESETS[name].sketch(60)
    noise = np.random.default_rng(0).normal(0, 1e-5 * np.abs(y).max(), 60)
    fit = solve_group(GroupProblem.of(parse_model(name, {}), Sample({"x": x}, y + noise)))
    assert fit.values == approx(PRESETS[name].example, rel=0.02)


@pytest.mark.parametrize("name", PEAKS)
def test_a_peaks_area_and_full_width(name):
    curve, value = example(name)
    assert value["area"] == approx(quad(lambda x: curve(x) - value["offset"], -np.inf, np.inf)[0])
    assert curve(value["center"]) - value["offset"] == approx(value["amplitude"])
    assert curve(value["center"] + value["fwhm"] / 2) - value["offset"] == approx(
        value["amplitude"] / 2, 1e-3
    )


@pytest.mark.parametrize(
    ("name", "middle", "high", "low"),
    [
        ("decay", "half_life", 0, 1e9),
        ("stretched-decay", "half_life", 0, 1e9),
        ("five-parameter-logistic", "ec50", 0, 1e9),
    ],
)
def test_half_way_points(name, middle, high, low):
    curve, value = example(name)
    assert curve(value[middle]) == approx((curve(high) + curve(low)) / 2)


def test_the_other_derived_quantities():
    def slope(curve, x):
        return (curve(x + 1e-5) - curve(x - 1e-5)) / 2e-5

    curve, value = example("oral")
    assert (slope(curve, value["tmax"]), curve(value["tmax"])) == approx((0, value["cmax"]), abs=1e-8)
    assert quad(curve, 0, np.inf)[0] == approx(value["area"])
    curve, value = example("substrate-inhibition")
    assert slope(curve, value["optimum"]) == approx(0, abs=1e-8)
    curve, value = example("gompertz")
    assert slope(curve, value["x0"]) == approx(value["max_rate"])
    assert value["max_rate"] * (value["x0"] - value["lag"]) == approx(curve(value["x0"]))
    curve, value = example("stretched-decay")
    assert quad(lambda x: curve(x) - value["offset"], 0, np.inf)[0] == approx(
        value["amplitude"] * value["mean_life"]
    )


@pytest.mark.parametrize(
    ("text", "parameters", "derived"),
    [
        (
            "2*gaussian + decay",
            "amplitude1 center1 width1 amplitude2 center2 width2 amplitude tau offset",
            "area1 fwhm1 area2 fwhm2 half_life",
        ),
        ("line+Gaussian", "intercept slope amplitude center width", "area fwhm"),
        ("gaussian + decay", "amplitude center width decay_amplitude tau offset", "area fwhm half_life"),
        (
            "lorentzian + gaussian",
            "amplitude1 center1 width1 amplitude2 center2 width2 offset",
            "area1 fwhm1 area2 fwhm2",
        ),
        ("2*logistic", "L1 k1 x0_1 L2 k2 x0_2", ""),
        ("poly:2 + dose-response", "b1 b2 bottom top ec50 hill", ""),
        (
            "width2 = width1; 2*gaussian; area1 = amplitude1; ratio = area2/area1",
            "amplitude1 center1 width1 amplitude2 center2 offset",
            "fwhm1 area2 fwhm2 area1 ratio",
        ),
    ],
)
def test_a_sum_has_one_constant_and_distinct_names(text, parameters, derived):
    model = parse_model(text, {"line": None, "center1": None})
    assert " ".join(model.parameters) == parameters
    assert " ".join(each.name for each in model.derived) == derived

    x, values = {"x": np.linspace(1, 3, 5)}, {name: 1 + k / 7 for k, name in enumerate(model.parameters)}
    assert sum(each.evaluate(x, values) for each in model.components) == approx(model.evaluate(x, values))


def test_a_presets_parameter_may_be_replaced_by_a_number_or_a_column():
    model = parse_model("share = 0.5; amplitude = a*dose; pseudo-voigt", {"dose": None})
    assert (model.parameters, model.bounds) == (("a", "center", "width", "offset"), ())
    assert [each.name for each in model.derived] == ["fwhm"]


def test_components_know_their_names():
    second, constant = parse_model("2*gaussian", {}).components[1:]
    assert (second.label, second.derived, second.names["center"]) == (
        "gaussian 2",
        ("area2", "fwhm2"),
        "center2",
    )
    assert (constant.label, constant.parameters, constant.is_peak) == ("constant", ("offset",), False)


def test_columns_that_are_called_as_presets_add_up_as_columns():
    assert parse_model("2*power + line", {"power": None, "line": None}).variables == ("power", "line")


def test_adding_and_removing_peaks_keeps_the_users_clauses():
    added = with_peak(parse_model("lorentzian + line; center > 2; slope < 0", {}))
    assert added.text == "2*lorentzian + line; center1 > 2; slope < 0"
    assert (added.renamed["width"], added.added["width"]) == ("width1", "width2")
    removed = without_peak(parse_model(added.text + "; r = area2/area1; q = 2*r; width2 < 1", {}), 0)
    assert (removed.text, removed.renamed["center2"]) == ("lorentzian + line; slope < 0; width < 1", "center")
    assert with_peak(parse_model("decay", {})).text == "gaussian + decay"
    assert without_peak(parse_model("gaussian", {})).text == "mean"
    with pytest.raises(InputError):
        with_peak(parse_model("a*x", {}))


def write_own(text):
    own_presets_path().parent.mkdir(parents=True)
    own_presets_path().write_text(text, encoding="utf-8-sig")


def test_a_saved_formula_is_a_preset_in_x_and_y():
    write_own("# ours")
    model = parse_model("v = top*(1 - exp(-k*t)); k > 0; half = log(2)/k", {"v": None, "t": None})
    save_preset("Uptake", model, about='a "first" order \\', example={"top": 1, "k": 2}, x_range=(0, 3))
    saved = parse_model("uptake", {})
    assert (saved.text, saved.bounds, saved.derived) == (
        "y = top*(1 - exp(-k*x))",
        model.bounds,
        model.derived,
    )
    assert own_presets().presets["uptake"].about == 'a "first" order \\'
    assert [each.name for each in parse_model("2*uptake + line", {}).derived] == ["half1", "half2"]
    before = own_presets_path().read_bytes()
    for taken_or_bad in ("uptake", "line", "a b"):
        with pytest.raises(InputError):
            save_preset(taken_or_bad, model)
    assert own_presets_path().read_bytes() == before
    assert b"# ours" in before


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[ours]\nformula = y = a*x", "line 2"),
        ('[ours]\nformula = "a*(x"', r"\("),
        ('[ours]\nformula = "a*t"', "formula"),
        ('[ours]\nformula = "a*x"\nbound = ["a > 0"]', "bounds"),
        ('[ours]\nformula = "a*x"\nbounds = "a > 0"', "bounds"),
        ('[ours]\nformula = "a*x"\nexample = { b = 1 }', "example"),
        ('ours = "a*x"', "formula ="),
    ],
)
def test_a_faulty_file_is_named_and_spoils_nothing_else(text, cause):
    write_own(text)
    with pytest.raises(InputError, match=f"presets.toml.*{cause}"):
        parse_model("ours", {})
    assert parse_model("line", {}).tree == parse_model("intercept + slope*x", {}).tree


def test_a_dose_and_its_logarithm_each_have_their_preset(handfit):
    dose = np.geomspace(1, 1000, 12)
    table = np.c_[dose, np.log10(dose), 1 + 5 / (1 + (dose / 30) ** 2)]
    np.savetxt(Path("d.csv"), table, delimiter=",", header="dose,log_dose,effect", comments="")
    for x in ("log10(dose)", "log_dose"):
        refused = handfit("fit d.csv -y effect -m dose-response -x", x)
        assert refused.status == 2
        assert "log-dose-response" in refused.err
        fitted = handfit("fit d.csv -y effect -m log-dose-response --json -x", x).json["best"]["params"]
        assert (fitted["hill"]["value"], 10 ** fitted["log_ec50"]["value"]) == approx((2, 30))
    assert handfit("fit d.csv -y effect -m log-dose-response -x log(dose)").status == 2


def test_a_lab_s_own_preset_keeps_a_name_that_handfit_took_later():
    assert parse_model("growth", {}, (("growth", "a*x"),)).parameters == ("a",)
    assert parse_model("y = growth + b*x", {}).parameters == ("growth", "b")
