"""Unknowns from a standard curve, and predictions for another file. The data are invented."""

import csv
import io
from pathlib import Path

import pytest
from pytest import approx

from support.messages import numbers_in
from support.user import User

STANDARDS = "".join(
    f"std,{x},{y}\n" for x, y in zip(range(0, 11, 2), (0.02, 0.186, 0.336, 0.512, 0.665, 0.817), strict=True)
)
# R: uniroot on the edges of predict()'s band, for one reading and for the mean of two.
SINGLE, PAIR = (4.96665476, 4.70993309, 5.22332262), (3.59116351, 3.39189837, 3.78815527)


@pytest.fixture
def plate():
    Path("p.csv").write_text(f"name,conc,signal\n{STANDARDS}a,,0.42\nb,,0.30\nb,,0.32\nc,,0.95\n")
    return "p.csv"


def test_unknowns_are_read_singly_and_together(handfit, plate):
    rows = list(csv.DictReader(io.StringIO(handfit("fit --unknowns --format csv", plate).out)))
    assert [(row["label"], row["row"], bool(row["flag"])) for row in rows] == [
        ("a", "7", False),
        ("b", "8", False),
        ("b", "9", False),
        ("c", "10", True),
        ("b", "8 9", False),
    ]
    for row, expected in ((rows[0], SINGLE), (rows[4], PAIR)):
        assert [float(row[name]) for name in ("x", "x_low", "x_high")] == approx(expected, abs=1e-6)


def test_the_explorer_lists_and_exports_unknowns(plate):
    user = User(plate).press("view_answers")
    (line,) = (each for each in user.screen.splitlines() if each.split()[:2] == ["a", "7"])
    assert numbers_in(line)[1:5] == approx([0.42, *SINGLE], abs=5e-4)
    user.ask("e", "results", "csv", "p-results.csv")
    assert len(Path("p-results.csv").read_text().splitlines()) == 6


def test_a_reading_past_a_plateau_has_no_x(handfit):
    found = handfit("fit elisa -m dose-response --noise relative --unknowns --json").json["inversions"]
    beyond = [each for each in found if each["label"] == "patient E"]
    assert [(each["x"], bool(each["flag"]), each["extrapolated"]) for each in beyond] == [
        (None, True, True)
    ] * 2


def test_a_table_without_unknowns_says_so(handfit):
    assert "no unknowns" in handfit("fit lizards --unknowns").kinds


@pytest.fixture
def two_predictors():
    b, y = (3, 1, 4, 1, 5, 9, 2, 6), (5.1, 4.2, 9.3, 7.1, 13.2, 18.4, 12.1, 18.2)
    Path("d.csv").write_text("a,b,y\n" + "".join(f"{a + 1},{b[a]},{y[a]}\n" for a in range(8)))
    Path("new.csv").write_text("b,a\n4,2.5\n3,20\n")
    return "fit d.csv -m y~a+b --predict-file new.csv"


def test_the_rows_of_another_file_are_predicted(handfit, two_predictors):
    near, far = csv.DictReader(io.StringIO(handfit(two_predictors, "--format", "csv").out))
    ends = [float(near[f"predicted{end}"]) for end in ("", "_low", "_high", "_reading_low", "_reading_high")]
    assert ends == approx(
        [8.35749125, 8.02460792, 8.69037458, 7.61935305, 9.09562945], abs=1e-5
    )  # R's predict
    assert (near["flag"], far["flag"]) == ("", "extrapolated")


def test_a_file_that_lacks_a_predictor_is_refused(handfit, two_predictors):
    Path("new.csv").write_text("a,c\n1,2\n2,3\n")
    assert handfit(two_predictors).refuses("new.csv b")
