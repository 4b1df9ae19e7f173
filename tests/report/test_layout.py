"""The report leads with the answer, and says each thing once. The data is invented."""

import csv
from pathlib import Path

import numpy as np
import pytest

import handfit as package
from handfit.fitting import Estimate
from handfit.report.sentences import estimate_cells, with_error
from handfit.report.topics.chance import estimates_in_words
from handfit.workspace import Chance
from support.messages import numbers_in


def write(header, rows):
    Path("d.csv").write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]))


def row_of(name, report):
    return next(line.split() for line in report.splitlines() if line.startswith(f"{name} "))


def test_a_plain_fit_takes_one_screen_and_full_adds_the_rest(handfit):
    line = "fit penguins --where 'year > 2007'"
    short, full = handfit(line).out, handfit(f"{line} --full").out
    assert len(short.splitlines()) <= 24
    for report in (short, full):
        assert row_of("intercept", "\n".join(report.splitlines()[:8]))
    covariance = handfit(f"{line} --json").json["best"]["covariance"]
    (a, c), (_, b) = (each.values() for each in covariance.values())
    correlation = round(c / (a * b) ** 0.5, 3)
    assert [correlation in numbers_in(report) for report in (short, full)] == [False, True]


def test_a_position_or_a_scale_is_not_tested_against_zero(handfit):
    write("x,y", [(x, 2 + 5 * np.exp(-((x - 9) ** 2) / 8) + (-1) ** x / 20) for x in range(20)])
    report = handfit("fit d.csv -m 'a*exp(-((x - mid)/w)^2) + c'").out
    assert [len(row_of(name, report)) for name in ("mid", "w", "c")] == [6, 6, 8]


def test_a_note_about_many_groups_is_said_once_and_their_names_are_told_apart(handfit):
    wells = [(row, column) for row in "AB" for column in range(1, 9)]
    write(
        "r,c,x,y",
        [(r, c, x, (c < 8) * (x - 9) ** 2 + np.sin(7 * x * x + c)) for r, c in wells for x in range(20)],
    )
    ran = handfit("fit d.csv -x x -y y --by r,c")
    assert len(ran.out.splitlines()) <= len(wells) + 18
    first, *others = (each for each in ran.notes if each.kind == "shape")
    opening = first.finding.partition("{")[0]
    assert (len(others), ran.prose.count(opening), ran.err.count(opening)) == (13, 1, 1)
    assert "(A, 2), (A, 3)" in ran.prose


def test_no_conclusion_is_drawn_from_errors_that_are_off(handfit, monkeypatch):
    write("x,y", [(x, (-1) ** (x // 2) * x**2 / 100) for x in range(1, 61)])
    record, ran = handfit("fit d.csv --json").json, handfit("fit d.csv --full")
    low, high = record["best"]["params"]["slope"]["ci95"]
    assert low < 0 < high and "spread" in [each["kind"] for each in record["checks"]]
    monkeypatch.setattr("handfit.report.part.are_errors_off", lambda _: False)
    unwary, f = handfit("fit d.csv --full"), pytest.approx(record["mean_only"]["f"], rel=1e-3)
    assert len(unwary.meaning) == len(ran.meaning) + 1  # that there may be no trend
    assert [f in numbers_in(each.meaning[-1]) for each in (ran, unwary)] == [False, True]


def test_advice_does_not_follow_the_methods_into_the_paper(handfit):
    write("x,y", [(x, x + (-1) ** (x // 2) * x**2 / 200) for x in range(1, 61)])
    ran = handfit("fit d.csv --format methods")
    assert ran.note("spread").statement in ran.out and "--noise" not in ran.out and "--noise" in ran.err


def test_one_wild_resample_does_not_round_the_others_away():
    class Draws:
        chance, undetermined = Chance("resample"), 0

        def __len__(self):
            return 1000

        def spread(self, name):
            return 4e3

        def middle(self, name):
            return 2.47, 7.37

        def caught(self, name):
            return None

    assert {2.47, 7.37} <= set(numbers_in(estimates_in_words(Draws(), "km", None)))


def test_python_gives_the_figure_of_all_groups_or_of_one():
    result = package.fit("puromycin", "michaelis-menten", by="state", x_title="substrate")
    both, one = result.figure(), result["treated"].figure()
    assert "substrate" in [axes.get_xlabel() for axes in both.axes]
    assert len(one.axes[0].lines) < len(both.axes[0].lines)


def test_a_check_names_the_rows_of_the_source_after_a_stack(handfit):
    write("x,a,b", [(x, x + np.sin(x * x) / 9, x + np.cos(x * x) / 9 + 9 * (x == 5)) for x in range(1, 13)])
    checks = handfit("fit d.csv --stack a,b -x x -y value --json --rows rows.csv").json["checks"]
    (outlier,) = (each for each in checks if each["kind"] == "outlier")
    assert outlier["rows"] == [5]
    rows = csv.DictReader(Path("rows.csv").read_text(encoding="utf-8").splitlines())
    assert [(each["row"], each["name"]) for each in rows if outlier["text"] in each["warnings"]] == [
        ("5", "b")
    ]


def test_a_mean_of_differences_has_its_limits_of_agreement(handfit):
    write("a,b", [(10, 9), (20, 17), (30, 25)])  # their mean is 3, and their SD 2
    assert numbers_in(handfit("fit d.csv -y 'a - b' -m mean").meaning[0])[-2:] == [-0.92, 6.92]


@pytest.mark.parametrize(
    ("error", "interval", "shown"),
    [
        (1e5, (42.1, 88.0), "72.7"),
        (1e5, (42.1, None), "72.7"),
        (2.0, (68.0, 77.0), "72.71"),
        (900, None, "73"),
    ],
)
def test_a_value_is_rounded_by_the_finer_of_its_error_and_its_interval(error, interval, shown):
    estimate = Estimate(72.7123, error, interval)
    assert estimate_cells(estimate, "")[0] == with_error(estimate).split()[0] == shown


def test_a_runaway_with_an_interval_is_called_that():
    assert estimate_cells(Estimate(90.0, None, (82.0, None)), "runs away")[1:] == ["runs away", "82 to open"]
