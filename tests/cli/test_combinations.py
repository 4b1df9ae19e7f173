"""Features two at a time: each pair works and agrees with a plainer fit, or is refused in a line."""

import csv
import json
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

from handfit.analysis.cache import Cache
from handfit.analysis.results.unknowns import unknowns
from support.messages import numbers_in
from support.user import User

MODELS = {"bound": "line; slope < 5", "derived": "line; zero = -intercept/slope", "sum": "origin + mean"}
KINDS = {
    "model": {name: f"-m '{text}'" for name, text in MODELS.items()} | {"ranked": "-m line -m mean"},
    "noise": {
        "bars": "--sigma sd",
        "x bars": "--sigma sd --x-sigma sd/20",
        "proportion": "--noise proportion --trials n",
        **{name: f"--noise {name}" for name in ("relative", "counts", "robust")},
    },
    "groups": {"by": "--by g", "shared": "--by g --share slope", "several y": "-y y2", "files": "b.csv"},
    "split": {spec: f"--split '{spec}'" for spec in ("0.25", "last:0.25", "x>8", "kfold:3", "loo")}
    | {"test": "--test b.csv"},
    "use": {"unknowns": "--unknowns", "file": "--predict-file new.csv", "chance": "--chance resample:3"},
}
PAIRS = {
    (first, second): f"{KINDS[a][first]} {KINDS[b][second]}"
    for a, b in combinations(KINDS, 2)
    for first in KINDS[a]
    for second in KINDS[b]
}
REFUSED = {("ranked", "shared"): "--share", ("shared", "chance"): "y ~"}
FIELDS = {"unknowns": "inversions", "file": "predictions", "chance": "chance", "ranked": "candidates"}
FIELDS |= dict.fromkeys(KINDS["split"], "test")
OUTPUTS = [f"--format {each}" for each in ("text", "markdown", "csv", "methods", "latex")]
OUTPUTS += ["--plot", "--rows rows.csv", "--command"]


@pytest.fixture(autouse=True)
def invented_tables(own_home):
    for seed, name in enumerate(["a.csv", "b.csv"]):
        counts, lines = np.random.default_rng(seed).poisson, ["x,y,y2,n,sd,g"]
        for group, level in (("p", 40), ("q", 25)):
            lines += [f"{x},{counts(level + 6 * x)},{counts(level + 7 * x)},200,8,{group}" for x in range(11)]
            lines += [f",60,60,200,8,{group}"]
        Path(name).write_text("\n".join([*lines, ""]))
    Path("new.csv").write_text("x,g\n2.5,q\n3.5,p\n")


def records_of(ran):
    assert ran.status == 0, ran.err
    return [json.loads(line) for line in ran.out.splitlines()]


def figures(record):
    """All that the pair should not change."""
    params = [each[key] for each in record["best"]["params"].values() for key in ("value", "stderr")]
    test = [record["test"]["best"]["sse"]] if record["test"] else []
    return [*params, *test, *(each["x"] for each in record["inversions"])]


def assert_same_fits(handfit, line, records):
    for found, wanted in zip(records_of(handfit(f"{line} --format jsonl")), records, strict=True):
        assert figures(found) == pytest.approx(figures(wanted), rel=1e-6)


@pytest.mark.parametrize(("index", "pair"), list(enumerate(PAIRS)), ids=map(" and ".join, PAIRS))
def test_a_pair_works_or_is_refused(handfit, monkeypatch, index, pair):
    cache = Cache()  # one fit serves each of its outputs
    monkeypatch.setattr("handfit.cli.fit_command.Cache", lambda *_: cache)
    line = f"fit a.csv -x x -y y {PAIRS[pair]}"
    ran = handfit(f"{line} --format jsonl --save work.handfit")
    if pair in REFUSED:
        assert ran.refuses(REFUSED[pair]) and ran.err.count("\n") == 1
        return
    records = records_of(ran)
    assert all(record[FIELDS[name]] for record in records for name in pair if name in FIELDS)
    output = OUTPUTS[index % len(OUTPUTS)]  # a feature meets the outputs in turn, over its pairs
    printed = handfit(f"{line} {output}").prose
    if "chance" in pair and output in OUTPUTS[:3]:
        assert ("resampled_sd" if output.endswith("csv") else "resamples") in printed
    if output == "--command":
        assert_same_fits(handfit, printed.removeprefix("handfit"), records)
    if output == "--plot":
        assert_same_fits(handfit, "fit work.handfit", records)
    if "files" in pair:  # which are read one by one unless they are saved
        assert_same_fits(handfit, line, records)
    if "by" in pair and "0.25" not in pair and "kfold:3" not in pair:  # those deal each group's rows anew
        (own,) = records_of(handfit(line.replace("--by g", "--format jsonl"), "--where", 'g=="q"'))
        assert figures(records[1]) == pytest.approx(figures(own), rel=1e-5)


@pytest.mark.parametrize("noise", ["x bars", "robust"])
def test_every_view_draws_groups_under_a_noise_model(handfit, noise):
    more = "--by g --share slope --split kfold:3 --unknowns --save work.handfit"
    assert handfit(f"fit a.csv -x x -y y {KINDS['noise'][noise]} {more}").status == 0
    user = User("work.handfit").press("right")
    assert len({user.press(view).screen for view in [*"123456789", "view_answers"]}) == 10
    (unknown,) = unknowns(user.session.analysis).singly
    assert pytest.approx(unknown.x, rel=1e-3) in numbers_in(user.prose)


def test_the_data_view_settles_among_many_groups_too_small_to_fit(handfit):
    rows = [f"{x},{3 * x**2},whole" for x in (1, 2, 3)] + [f"2,{g + 1},g{g}" for g in range(30)]
    Path("many.csv").write_text("\n".join(["x,y,g", *rows, ""]))
    handfit("fit many.csv --by g -m 'a*x^b' --save work.handfit")
    lines = User("work.handfit", size=(80, 40)).press("6").screen.splitlines()
    assert [float(line.split()[4]) for line in lines if " whole " in line and "used" in line] == [3, 12, 27]


def test_each_group_predicts_its_own_rows_of_a_file(handfit):
    Path("new.csv").write_text("x,g\n2,z\n3,q\n")
    ran = handfit("fit a.csv -x x -y y --by g --predict-file new.csv --format csv")
    (row,) = csv.DictReader(ran.out.splitlines())
    x, y = np.loadtxt("a.csv", delimiter=",", skiprows=13, max_rows=11, usecols=(0, 1)).T
    assert (row["group"], row["row"]) == ("q", "2")
    assert float(row["predicted"]) == pytest.approx(np.polyval(np.polyfit(x, y, 1), 3))
    assert ran.note("strays").figures == {"count": 1, "file": "new.csv"}


def test_several_files_get_one_model(handfit):
    for name, bend in (("a.csv", 0), ("b.csv", 1)):
        Path(name).write_text("x,y\n" + "".join(f"{x},{x + bend * x * x + x % 2}\n" for x in range(12)))
    first, second = records_of(handfit("fit a.csv b.csv -m line -m quadratic --json"))
    assert first["model"] == second["model"]


def test_leaving_one_out_of_many_rows_keeps_to_a_bound(handfit):
    x = np.linspace(0, 1, 20_000)
    y = 3 * x + np.random.default_rng(0).normal(size=len(x))
    np.savetxt("many.csv", np.c_[x, y], delimiter=",", header="x,y", comments="")
    rest = y - 2 * x  # at the bound only the intercept is fitted, and that is a mean
    misses = (rest - rest.mean()) * len(x) / (len(x) - 1)
    found = handfit("fit many.csv -m 'line; slope < 2' --split loo --json").json
    assert found["test"]["best"]["sse"] == pytest.approx(misses @ misses, rel=1e-7)


@pytest.mark.parametrize("wild", ["", "12,40\n13,10\n"])
def test_a_robust_fit_to_exact_rows_still_scores_other_curves(handfit, wild):
    Path("exact.csv").write_text("x,y\n" + "".join(f"{x},{2 * x + 1}\n" for x in range(12)) + wild)
    found = handfit("fit exact.csv --noise robust --set slope=2,intercept=1.1 --json").json
    assert [each["value"] for each in found["best"]["params"].values()] == pytest.approx([1, 2])
    assert found["hand"]["robust_ss"] - found["best"]["robust_ss"] == pytest.approx(12 * 0.1**2, rel=1e-2)
    assert [each["rows"] for each in found["checks"]] == ([[13, 14]] if wild else [])


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ("--sigma b", "b --sigma"),
        ("--by b", "b a -x"),
        ("-m 'auto; k > 0'", "auto"),
    ],
)
def test_a_refusal_names_what_clashes(handfit, options, reason):
    Path("two.csv").write_text("a,b\n1,2\n2,3.4\n3,4.1\n5,3\n")
    assert handfit(f"fit two.csv {options}").refuses(reason)


@pytest.mark.parametrize("groups", ["", "--by g"])
def test_a_robust_fit_with_nothing_left_free_is_scored(handfit, groups):
    line = f"fit a.csv -x x -y y --fix intercept=30,slope=6 {groups} --format jsonl"
    robust, plain = (records_of(handfit(f"{line} {noise}")) for noise in ("--noise robust", ""))
    assert [each["best"]["sse"] for each in robust] == pytest.approx([each["best"]["sse"] for each in plain])
