"""Readings beyond a limit. The table is invented; the references are from R's survreg and optim."""

import json
from pathlib import Path

import pytest
from pytest import approx

from support.messages import names, numbers_in
from support.user import User

CELLS = "<2 <2 2.9 <2.5 4.1 3.2 5.9 5.1 7.4 6.6 8.8 >9.5 9.1 >9.5"
LINE = [-0.51346359, 0.80184963]


def table(cells=CELLS, name="d.csv", separator=",", y="y"):
    rows = [(x, cell, (1, 0.5)[x % 2], "ba"[x % 2]) for x, cell in enumerate(cells.split(), 1)]
    lines = (separator.join(map(str, row)) for row in [("x", y, "s", "g"), *rows])
    Path(name).write_text("\n".join(lines) + "\n")
    return f"fit {name} -x x -y y --json"


def values(report, field="value"):
    return [each[field] for each in report["best"]["params"].values()]


def test_as_survreg_with_errors_on_the_measured_rows(handfit):
    report = handfit(table()).json
    assert values(report) == approx(LINE, rel=1e-5)
    assert (report["data"]["censored"], report["best"]["n"]) == (5, 14)
    # Of 9 measured rows, 8 degrees of freedom are left.
    assert values(report, "stderr") == approx(
        [each * (9 / 8) ** 0.5 for each in (0.660971, 0.0772839)], rel=2e-3
    )
    assert report["best"]["aicc"] == approx(32.567918 + 2 * 3 * 4 / 10)
    assert report["best"]["sse"] == approx(14 * 0.82884597**2, rel=1e-5)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("-m 'log(y) = a + b*x'", [0.38296487, 0.16035412]),
        ("-m '-log(y) = a + b*x'", [-0.38296487, -0.16035412]),
        ("--let 'z = 1 - y' -m 'z = a + b*x'", [1 - LINE[0], -LINE[1]]),
        ("-m 'y = a + exp(b)*x'", [LINE[0], -0.22083418]),
        ("--sigma s --absolute-sigma", [0.35621673, 0.72799645]),
        ("--sigma s --relative-sigma", [0.31688437, 0.73271692]),
        ("--noise relative", [0.05469045, 0.74523197]),
        ("--by g --share slope", [0.074511432, -0.941983165, 0.785630379]),
        ("--by g --share slope --scatter each", [0.64714683, -0.32116537, 0.71398549]),
    ],
)
def test_with_transforms_models_noise_and_groups(handfit, options, expected):
    assert values(handfit(f"{table()} {options}").json) == approx(expected, rel=2e-4)


def test_groups_differ_by_the_likelihood_ratio(handfit):
    test = handfit(f"{table()} --by g --share slope").json["differs"]["intercept"]
    # survreg's ratio is 5.4367; for 9 normal rows, with 7 degrees of freedom, that is this ratio of sums of
    # squares.
    assert 1 + test["f"] / 7 == approx(2.718281828 ** (5.4367284 / 9), rel=1e-4)


def test_every_way_to_write_a_limit_gives_one_answer(handfit):
    expected = values(handfit(table(CELLS.replace("2.5", "2"))).json)
    measured = "2.9 {} 4.1 3.2 5.9 5.1 7.4 6.6 8.8 {} 9.1 {}"
    for cells, options in (
        (f"BLQ 1.4 {measured.format('ND', 'OVRFLW', 9.5)}", "--limits 2,9.5"),
        (f"≤2 <LOD {measured.format('<=2.0', 12, '>10')}", "--limits ,9.5"),
    ):
        assert values(handfit(f"{table(cells)} {options}").json) == approx(expected)
    commas = table(CELLS.replace(".", ",").replace("<2,5", "<2000mV"), separator=";", y="y (V)")
    assert values(handfit(commas).json) == approx(expected)


def test_a_word_lies_beyond_the_most_extreme_training_reading(handfit):
    cells = "1.2 1.9 3.1 4.2 4.8 {0} 7.3 7.7 {0} {0} {1} 3"
    split = "--split 'x>10'"
    expected = values(handfit(f"{table(cells.format('>7.7', 8))} {split}").json)
    assert values(handfit(f"{table(cells.format('OVRFLW', 99))} {split}").json) == approx(expected)


def test_what_is_left_out(handfit):
    assert handfit(f"{table()} --limits none").json["best"]["n"] == 9
    ran = handfit(table(CELLS.replace("<2.5", "ND")))
    assert [each["rows"] for each in ran.json["data"]["dropped"]] == [[4]]
    assert ran.note("doubtful limit").figures == {"words": "ND"} and names(ran.err, "--limits")


def test_a_group_with_no_limit_has_its_plain_fit(handfit):
    command = table("1.1 <2 2.9 <2 4.1 3.2 5.9 5.1 7.4 6.6 8.8 7.9")
    among = json.loads(handfit(f"{command} --by g").out.splitlines()[0])
    alone = handfit(f"{command} --where 'g==\"a\"'").json
    for field in ("value", "stderr"):
        assert values(among, field) == approx(values(alone, field))
    assert values(among, "ci95")[1] == approx(values(alone, "ci95")[1], rel=1e-4)


@pytest.mark.parametrize(
    ("cells", "options", "status", "words"),
    [
        (CELLS, "--noise robust", 2, "--limits none"),
        (CELLS, "--limits 3", 2, "3 0.05,3"),
        (CELLS, "--limits 3,1", 2, "3 1"),
        (CELLS, "--limits 99,100", 1, "intercept slope --where"),
        ("1.2 <1 1.9 <1 1.4 <1 1.6 <1", "-m 'y ~ g'", 1, "g_b --where"),
    ],
)
def test_refusals(handfit, cells, options, status, words):
    assert handfit(f"{table(cells)} {options}").refuses(words, status)


def test_readings_that_lie_on_the_curve_have_no_scatter(handfit):
    report = handfit(table("<3 <3 3 4 5 6 7")).json
    assert values(report) == approx([0, 1], abs=1e-9)
    assert values(report, "p") == [None, None]


def test_an_earlier_workspace_whose_noise_allows_no_limits_opens(handfit):
    table()
    setup = {"x": "x", "y": "y", "objective": {"kind": "robust"}}
    body = {"source": {"kind": "file", "name": "d.csv"}, "setup": setup}
    Path("w.handfit").write_text(json.dumps({"handfit_workspace": 2, "workspace": body}))
    assert handfit("fit w.handfit --json").json["best"]["n"] == 9


def test_by_keys_saved_and_repeated(handfit):
    table(CELLS.replace("<2.5", "<2").replace("<", "").replace(">", ""))
    user = User("d.csv").ask("limits", "2,9.5").ask("w", "w.handfit")
    assert user.session.analysis.rows.censored == 5
    plot = "".join(line[:50] for line in user.screen.splitlines() if "│" in line or "┤" in line)
    assert (plot.count("↓"), plot.count("↑")) == (3, 2)
    assert "--limits 2,9.5" in handfit("fit w.handfit --command").out
    assert {5, 2, 9.5} <= set(numbers_in(handfit("fit w.handfit --format methods").out))


STANDARDS = "".join(f"std,S{x},{x},{x / 10 + miss}\n" for x in range(5) for miss in (0.01, -0.01))


def unknowns(handfit, rows, header="type,sample", options=""):
    Path("u.csv").write_text(f"{header},conc,od\n{STANDARDS}" + "\n".join(rows.split()) + "\n")
    return handfit(f"fit u.csv -x conc -y od --unknowns --json {options}").json


def test_unknowns_are_read_together_only_under_a_certain_label(handfit):
    nested = "ill,P1,,0.1 ill,P1,,0.11 ill,P2,,0.3 ill,P2,,0.31 well,P3,,0.2"
    assert [each["label"] for each in unknowns(handfit, nested)["replicates"]] == ["P1", "P2"]
    crossed = "a,P1,,0.1 b,P1,,0.11 a,P2,,0.3 b,P2,,0.31"
    assert unknowns(handfit, crossed)["replicates"] == []
    assert len(unknowns(handfit, crossed, options="--label sample")["replicates"]) == 2
    assert "--label sample" in handfit("fit u.csv --unknowns --label sample --command").out
    assert unknowns(handfit, "ill,P,,0.1 ill,P,,0.3 well,P,,0.2")["replicates"] == []


def test_flags_of_unknowns(handfit):
    report = unknowns(handfit, "u,A,,0.1 u,A,,0.35 u,B,,0.2 u,B,,0.21 u,C,,OVRFLW u,D,,<0.01")
    (apart, alike), (*_, high, low) = report["replicates"], report["inversions"]
    assert (apart["ci95"], alike["flag"], bool(alike["ci95"])) == (None, None, True)
    assert names(apart["flag"], "disagree") and names(high["flag"], "above") and names(low["flag"], "below")
