import json
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import handfit as package
from handfit.analysis.results.comparison import ScoredModel, by_aicc
from handfit.fitting import GroupProblem, Sample, solve_group
from handfit.fitting.inference.criteria import Criterion
from handfit.fitting.search.nesting import largest_contained
from handfit.model import PRESETS
from handfit.progress import unwatched
from handfit.workspace import Kept, Setup

X = np.linspace(0.5, 10, 30)
NOISE = np.random.default_rng(1).normal(0, 0.1, len(X))


def written(y, x=X, **more):
    columns = {"x": x, "y": y, **more}
    rows = [",".join(columns), *(",".join(map(str, row)) for row in zip(*columns.values(), strict=True))]
    Path("d.csv").write_text("\n".join(rows).replace("nan", "") + "\n")
    return "fit d.csv"


def names(record):
    return [each["model"] for each in record["candidates"]]


def sse(y, degree):
    return float(np.polyfit(X, y, degree, full=True)[1][0])


@pytest.mark.parametrize(("centre", "is_offered"), [(12, False), (8, True)])
def test_auto_offers_a_peak_only_if_the_rows_hold_its_top(handfit, centre, is_offered):
    y = 9 * np.exp(-((X - centre) ** 2) / 18) + NOISE / 5
    assert ("gaussian" in names(handfit(f"{written(y)} -m auto --json").json)) == is_offered


def test_nested_models_have_the_aicc_and_the_f_test_of_the_textbook(handfit):
    y = 1 + X + 0.02 * X**2 + NOISE
    record = handfit(f"{written(y)} -m line -m cubic -m quadratic -m mean --json").json
    assert names(record) == ["quadratic", "cubic", "line", "mean"]
    first, cubic, *_, mean = record["candidates"]
    aicc = 30 * (math.log(math.tau * sse(y, 2) / 30) + 1) + 2 * 4 + 2 * 4 * 5 / 25
    assert first["aicc"] == pytest.approx(aicc) == record["best"]["aicc"]
    assert first["against_simpler"]["f"] == pytest.approx((sse(y, 1) - sse(y, 2)) / (sse(y, 2) / 27))
    assert cubic["against_simpler"]["model"] == "quadratic" and mean["against_simpler"] is None


@pytest.mark.parametrize(
    ("larger", "simpler", "is_nested"),
    [
        ("hill", "michaelis-menten", True),
        ("decay", "exp", True),
        ("a*x^b + c", "sqrt", True),
        ("quadratic", "log", False),
        ("decay", "line", False),
    ],
)
def test_nesting_is_found_by_behaviour(handfit, larger, simpler, is_nested):
    record = handfit(f"{written(5 * X / (2 + X) + NOISE)} --json -m", larger, "-m", simpler).json
    (entry,) = (each for each in record["candidates"] if each["model"] == larger)
    assert (entry["against_simpler"] is not None) == is_nested


def test_auto_finds_a_shape_and_says_that_it_was_chosen(handfit):
    command = written(1 + 4 * np.exp(-((X - 5) ** 2) / 2) + NOISE)
    ran = handfit(f"{command} -m auto --json")
    assert names(ran.json)[0] == "gaussian"
    assert ran.note("choice").figures == {"count": len(names(ran.json))}


def test_the_simplest_of_exact_fits_wins_and_a_row_without_x_counts_for_none(handfit):
    assert names(handfit(f"{written(2 + 3 * X)} -m cubic -m line -m quadratic --json").json)[0] == "line"
    record = handfit(f"{written(5 + NOISE, np.r_[np.nan, X[1:]])} -m line -m mean --json").json
    assert names(record) == ["mean", "line"] and record["best"]["n"] == 29


def test_the_choice_follows_the_filter_the_split_and_all_groups(handfit):
    bent = X > 5
    command = written(1 + X + bent * (X - 5) ** 2 + NOISE, side=np.where(bent, "bent", "flat"))
    command += " -m line -m quadratic --json"
    assert names(handfit(f"{command} --where x<5").json)[0] == "line"
    record = handfit(f"{command} --split x>5").json
    assert names(record)[0] == "line" and record["candidates"][0]["test"]["rmse"] > 5
    records = map(json.loads, handfit(f"{command} --by side").out.splitlines())
    assert {each["group"]: names(each)[0] for each in records} == {"flat": "quadratic", "bent": "quadratic"}


def test_counts_are_compared_by_the_likelihood_ratio(handfit):
    command = written(np.random.default_rng(0).poisson(20 + X)) + " --noise counts --json"
    line, mean = (handfit(f"{command} -m {each}").json["best"]["deviance"] for each in ("line", "mean"))
    (entry,) = filter(
        None, (c["against_simpler"] for c in handfit(f"{command} -m line -m mean").json["candidates"])
    )
    assert entry["p"] == pytest.approx(0.0776633764, rel=1e-5)  # R: anova of quasipoisson glms, test = "F"
    (entry,) = filter(
        None,
        (
            c["against_simpler"]
            for c in handfit(f"{command} -m line -m mean --absolute-sigma").json["candidates"]
        ),
    )
    assert entry["p"] == pytest.approx(math.erfc(math.sqrt((mean - line) / 2)), rel=1e-5)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("-m auto --fix offset=0", "--fix"),
        ("-m line -m exp --set slope=1", "--set"),
        ("-m line -m 'log(y) = a + b*x'", "log(y)"),
        ("-m line -m 'a*log(x - 1)'", "--where"),
        ("-m line -m quadratc", "quadratic"),
    ],
)
def test_what_cannot_be_ranked_is_refused(handfit, options, words):
    assert handfit(f"{written(1 + X + NOISE)} {options}").refuses(words)


def test_a_named_model_with_no_trusted_fit_is_left_out_with_its_reason(handfit):
    ran = handfit(f"{written(5 + NOISE)} -m mean -m gaussian --format csv")
    assert ran.note("left out").text.startswith("gaussian") and ran.out.splitlines()[1].startswith(
        "d.csv,mean,"
    )


def test_the_command_the_workspace_and_python_repeat_the_choice(handfit):
    y = 5 * X / (2 + X) + NOISE
    command = f"{written(y)} -m line -m michaelis-menten"
    record = handfit(f"{command} --json --save w.handfit").json
    assert handfit(f"{command} --command").out.strip() == f"handfit {command}"
    assert handfit("fit w.handfit --json").json["candidates"] == record["candidates"]
    assert handfit("fit w.handfit -m line --json").json["candidates"] == []
    result = package.fit({"x": X, "y": y}, ["line", "michaelis-menten"])
    assert result.candidates[0].aicc == pytest.approx(record["candidates"][0]["aicc"])


def plate(curves):
    random = np.random.default_rng(2)
    y = np.concatenate([curve + random.normal(0, 0.1, len(X)) for curve in curves])
    return {"x": np.tile(X, len(curves)), "y": y, "well": np.repeat(np.arange(len(curves)), len(X))}


@pytest.mark.parametrize(
    "curves",
    [
        [1 + 5 * np.exp(-X / tau) for tau in np.linspace(1, 3, 24)],
        # `exp` leads in the groups that are drawn at random, and the two that decide are not among them.
        [5 * np.exp(-X / 2) + 3 * (well in (7, 13)) for well in range(24)],
    ],
)
def test_a_trial_on_a_few_groups_chooses_as_fitting_them_all_does(monkeypatch, curves):
    few = {name: PRESETS[name] for name in ("line", "mean", "exp", "decay", "michaelis-menten")}
    monkeypatch.setattr("handfit.analysis.results.auto.PRESETS", few)

    def ranked():
        result = package.fit(plate(curves), "auto", by="well")[0]
        return {each.model: each.aicc for each in result.candidates}

    tried = ranked()
    monkeypatch.setattr("handfit.analysis.results.auto.MANY_GROUPS", 100)
    in_full = ranked()
    assert next(iter(tried)) == "decay" == next(iter(in_full))
    assert tried == pytest.approx({name: in_full[name] for name in tried})
    assert "michaelis-menten" not in tried and in_full["michaelis-menten"] > in_full["decay"] + 10


@pytest.mark.parametrize(
    ("free", "gain", "is_chosen"), [(2, 4, False), (2, 5, True), (4, 9, False), (4, 10, True)]
)
def test_a_curve_must_beat_the_mean_by_more_the_more_parameters_it_has(free, gain, is_chosen):
    """Of twelve larger models, that is by 2 + ln 12 for one parameter more, and 2 + 3 ln 12 for three."""

    def scored(name, free, aicc):
        criterion = Criterion(aicc, count=0, n=100)
        return ScoredModel(Kept(name, Setup(), None), free=free, aicc=aicc, criteria=(criterion,))

    others = [scored(f"other{index}", 3, 20) for index in range(11)]
    first = by_aicc([scored("mean", 1, 0), scored("curve", free, -gain), *others])[0]
    assert first.kept.name == ("curve" if is_chosen else "mean")


def test_nesting_is_judged_also_beside_a_curve_that_overflows_within_its_errors():
    rows = Sample({"x": np.geomspace(0.1, 100, 30)}, NOISE)
    quadratic, growth = (
        solve_group(GroupProblem.of(PRESETS[each].model, rows)) for each in ("quadratic", "exp")
    )
    steep = replace(growth, values={**growth.values, "rate": 4.5}, runaways=frozenset({"rate"}))
    assert largest_contained(quadratic, [steep], rows, unwatched) is None
