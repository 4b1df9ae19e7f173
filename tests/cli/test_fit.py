"""`handfit fit`. Expected values are the lessons' published ones, R 4.2's, or plain algebra."""

import math
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from handfit.model import parse_expression
from support.messages import names, numbers_in
from support.user import User


def table(text, name="data.csv"):
    Path(name).write_text(text.replace(" ", "\n") + "\n", encoding="utf-8")
    return name


def test_the_penguins_best_line_is_r_s(handfit):
    best = handfit("fit penguins --json").json["best"]
    assert best["sse"] == approx(51.2119627297)
    assert best["params"]["slope"]["value"] == approx(50.15326594224)
    assert best["params"]["slope"]["stderr"] == approx(1.540230983825)
    assert best["params"]["slope"]["p"] == approx(3.13283625097e-105, rel=1e-8, abs=0)


@pytest.mark.parametrize(
    ("line", "figure", "published"),
    [
        ("penguins --set slope=80", "sse", 109.31),
        ("lizards -m 'y = -3x + 23'", "s", 5.92),
        ("lizards -m 'y = -3x + 23'", "r2", -9.14),
        ("lizards --set slope=-0.8,intercept=10.4", "s", 1.59),
    ],
)
def test_hand_models_score_as_the_lessons_say(handfit, line, figure, published):
    assert handfit(f"fit {line} --json").json["hand"][figure] == approx(published, abs=0.005)


def test_the_ball_through_the_origin_is_sum_xy_over_sum_xx(handfit):
    slope = handfit("fit bouncy-ball -m origin --json").json["best"]["params"]["slope"]["value"]
    assert slope == approx(12900 / 20300)


def test_the_text_says_what_it_means(handfit):
    ran = handfit("fit penguins --full")
    slope = next(line for line in ran.out.splitlines() if line.startswith("slope"))
    assert numbers_in(slope) == [50.15, 1.54, 47.12, 53.18, 32.6, 3.1e-105]
    trend, intercept, *rest = map(numbers_in, ran.meaning)
    assert trend == [0.01, 0.5015]  # a step in x, and what y gains by it
    assert intercept == [-5.872, 0, 0.172, 0.231]  # with the range of x, since 0 lies outside it
    assert 76.2 in rest[-1]  # R²
    assert names(handfit("fit mammals -x 'log(body)' -y 'log(brain)' --full").out, "Human")


def test_predictions_agree_with_r(handfit):
    inside, outside = handfit("fit lizards --predict 2,20 --json").json["predictions"]
    assert inside["ci95"] == approx([5.60371958948, 9.48718950143])
    assert outside["pi95"] == approx([-10.62285536598, 6.07740082053])
    assert [inside["extrapolated"], outside["extrapolated"]] == [False, True]


@pytest.mark.parametrize(
    ("options", "at"),
    [("-x 'log(body)' -y 'log(brain)'", "log(100)"), ("-m 'log(brain) = a + b*log(body)'", "100")],
)
def test_a_log_log_line_is_a_power_law_with_medians(handfit, options, at):
    report = handfit(f"fit mammals {options} --json --predict", at).json
    assert report["power_law"]["factor"] == approx(math.exp(2.134788676765))
    assert report["power_law"]["exponent"] == approx(0.751685936242)
    assert report["predictions"][0]["original"]["pi95"] == approx([65.6390619503, 1106.2040999])


def test_an_inversion_may_be_unbounded_or_have_no_solution(handfit):
    weak = table("x,y 1,2 2,5 3,1 4,6 5,3")
    assert handfit(f"fit {weak} --invert 3 --json").json["inversions"][0]["ci95"] == [None, None]
    assert names(handfit(f"fit {weak} --invert 3").out, "unbounded")
    assert handfit("fit lizards -m quadratic --invert 50").note("no solution").figures == {"y": 50}


def test_text_predictors_are_indicators(handfit):
    params = handfit("fit penguins -m 'body_mass_kg ~ flipper_length_m + species' --json").json["best"][
        "params"
    ]
    assert [each["value"] for each in params.values()] == approx(
        [-4.013178888, 40.606165291, -0.2053754798, 0.2845236028]
    )
    t_test = handfit("fit penguins -m 'body_mass_kg ~ sex' --json").json["mean_only"]["p"]
    assert t_test == approx(4.8972467516e-16, rel=1e-8, abs=0)


def test_a_level_that_is_filtered_out_gets_no_parameter(handfit):
    report = handfit("fit penguins -m 'body_mass_kg ~ species' --json --where", 'species!="Adelie"').json
    assert list(report["best"]["params"]) == ["intercept", "species_Gentoo"]


def test_error_bars_follow_a_transformed_y(handfit):
    data = table("x,y,s 1,2.1,.2 2,4.4,.3 3,7.2,.9 4,17,1 5,30,4")
    slope = handfit(f"fit {data} -y 'log(y)' --sigma s --relative-sigma --json").json["best"]["params"][
        "slope"
    ]
    assert [slope["value"], slope["stderr"]] == approx([0.6764878143897, 0.0262423466754])


def test_every_row_left_out_is_counted_and_named(handfit):
    data = table("x,y 1,2 2, 3,lost 0,1 4,8 5,9 6,13 7,14")
    ran = handfit(f"fit {data} -m log --exclude 5 --where 'x<7' --json")
    reasons = {line: each["reason"] for each in ran.json["data"]["dropped"] for line in each["lines"]}
    assert sorted(reasons) == [3, 4, 5, 6, 9] and len(set(reasons.values())) == 5
    assert names(reasons[3], "y") and names(reasons[4], "y lost") and names(reasons[9], "x<7")
    assert ran.json["data"]["used"] == 3
    assert [3, 4] in [numbers_in(line)[-2:] for line in ran.err.splitlines()]  # its row, and its line


def test_the_printed_equation_gives_back_the_sse_in_unix_milliseconds(handfit):
    points = [(1_700_000_000_000 + 15_000 * i, 20 + 0.15 * i + (i * 7 % 5) / 50) for i in range(20)]
    best = handfit("fit --json", table("x,y " + " ".join(f"{x},{y}" for x, y in points))).json["best"]
    curve = parse_expression(best["equation"].partition("=")[2], {"x": None})
    sse = sum((y - float(curve.evaluate({"x": np.array([float(x)])})[0])) ** 2 for x, y in points)
    assert sse == approx(best["sse"], rel=1e-3)


def test_a_decay_in_unix_seconds_is_fitted_from_near_the_data(handfit):
    data = table("x,y " + " ".join(f"{1.7e9 + 10 * i:.0f},{5 * math.exp(-i / 6) + 1!r}" for i in range(30)))
    report = handfit(f"fit {data} -m decay --json").json
    assert report["best"]["params"]["tau"]["value"] == approx(60)
    assert "(x - 17" in report["model"]
    assert User(data).ask("m", "decay").best("tau") == 60


def test_dates_have_a_slope_per_stated_unit(handfit):
    data = table("day,mass 2024-03-01,10 2024-03-03,14 2024-03-06,20 2024-03-11,30")
    report = handfit(f"fit {data} --predict 2024-03-21 --json").json
    assert report["best"]["params"]["slope"]["value"] == approx(2)
    assert names(report["data"]["x_unit"], "days 2024-03-01")
    assert report["predictions"][0]["y"] == approx(50)
    assert handfit(f"fit {data} --where 'day<2024-03-10' --json").json["best"]["n"] == 3
    assert all(
        "2025-01-01" in handfit(f"fit {data} {year}").err for year in ("--predict 2025", "--where x<2025")
    )
    assert report["data"]["x_unit"] in handfit(f"fit {data} --equation spreadsheet").out
    later = table("day,mass 2024-04-01,72 2024-04-02,74", "later.csv")
    assert handfit(f"fit {data} --test {later} --json").json["test"]["best"]["sse"] == approx(0, abs=1e-12)


@pytest.mark.parametrize(
    ("line", "status", "causes"),
    [
        ("fit nothing.csv", 2, "nothing.csv"),
        ("fit pengiuns", 2, "pengiuns penguins"),
        ("fit penguins -x fliper_length_m", 2, "flipper_length_m"),
        ("fit penguins -x species", 2, "species ~"),
        ("fit penguins --split 1.5", 2, "0 1"),
        ("fit penguins --split 'x>9'", 2, "x>9"),
        ("fit lizards --split kfold:11", 2, "kfold:11 10"),
        ("fit penguins --set slop=1", 2, "slop slope"),
        ("fit penguins --set 5", 2, "slope=1.5"),
        ("fit penguins --exclude 334", 2, "334 333"),
        ("fit penguins --where 'year>3000'", 2, "year>3000"),
        ("fit anscombe -x x4 -y y4 --exclude 8", 1, "x intercept slope"),
        ("fit lizards --sigma 'pounds - 1'", 2, "pounds 1 2"),
        ("fit penguins -m 'y ~ x + year' --predict 1", 2, "--predict-file"),
        ("fit penguins --bogus", 2, "--bogus"),
        ("fit three.csv", 2, "-x -y u v w"),
    ],
)
def test_a_refusal_names_the_cause(handfit, line, status, causes):
    table("u,v,w 1,2,3 2,3,5 4,4,4", "three.csv")
    assert handfit(line).refuses(causes, status)


def test_users_text_never_reaches_the_terminal_raw(handfit):
    data = table("x,y\x1b[2J,g 1,2,a\x1b]0;t\x07 2,4,b 3,7,a\x1b]0;t\x07 4,8,b 5,9,b")
    for options in ("--plot --colour g", "--by g", "-x \x1b[1m"):
        ran = handfit(f"fit {data} {options}")
        assert (ran.out + ran.err).replace("\n", "").isprintable()
