"""Limits, subjects, steps, systems, groups, noise and splits two at a time, and each followed and resumed.

A pair works, with both features seen in its result, or is refused in a sentence. The table is invented.
"""

import json
from dataclasses import replace
from itertools import combinations, cycle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from handfit.app.explorer import Explorer

KINDS = {
    "limits": {"limit": "--limits 30,"},
    "subjects": {"subject": "--subject mouse"},
    "steps": {
        "join": "--join map.csv --where 'diet > 0'",
        "summary": "--let 'net = y - mean(y where t == 8)/9' -y net",
        "stack": "--stack y,z -y value",
        "bins": "--bins 4",
    },
    "system": {"rates": "-m 'dA/dt = -k*A; y = A'", "responses": "-m 'y = a + b*t; z = c + b*t'"},
    "groups": {"by": "--by arm", "shared": "--by arm --share all"},
    "noise": {"bars": "--sigma sd", **{name: f"--noise {name}" for name in ("counts", "relative", "robust")}},
    "split": {
        "share": "--split 0.25",
        "folds": "--split kfold:3",
        "last": "--split last:0.25",
        "file": "--test d.csv",
    },
}
FLAGS = {name: flags for kind in KINDS.values() for name, flags in kind.items()}
# Every two kinds meet twice. Each kind brings its features in turn.
TURNS = {kind: cycle(features) for kind, features in KINDS.items()}
PAIRS = list(dict.fromkeys((next(TURNS[a]), next(TURNS[b])) for a, b in 2 * [*combinations(KINDS, 2)]))
REFUSED = {
    ("limit", "bins"): "counts",
    ("limit", "counts"): "counts",
    ("limit", "robust"): "robust",
    ("subject", "bins"): "mouse",
    ("summary", "counts"): "net",
    ("bins", "bars"): "sd",
    ("bins", "responses"): "z",
    ("stack", "responses"): "z",
}
SEEN = {
    "limits": lambda name, record: record["data"]["censored"],
    "subjects": lambda name, record: record["data"]["subjects"],
    "steps": lambda name, record: record["steps"],
    "system": lambda name, record: "dA/dt" in record["model"] or len(record["groups"]) > 1,
    "groups": lambda name, record: record.get("group") or record["groups"],
    "noise": lambda name, record: record["noise"] == name or record["best"]["chi2"],
    "split": lambda name, record: record["test"],
}


@pytest.fixture(autouse=True)
def invented_tables(own_home):
    t, mouse = np.tile(np.arange(0, 10, 2), 12), np.repeat(range(12), 5)
    counts = np.random.default_rng(0).poisson
    y, z = (counts(start * np.exp(-t / 6) * (1 + mouse % 3 / 20)) for start in (100, 120))
    columns = {"t": t, "y": y, "z": z, "sd": 7, "mouse": [f"m{each}" for each in mouse]}
    pd.DataFrame(columns | {"arm": np.where(mouse % 2, "p", "q")}).to_csv("d.csv", index=False)
    Path("map.csv").write_text("mouse,diet\n" + "".join(f"m{each},{each}\n" for each in range(12)))


def options(*features):
    flags = " ".join(FLAGS[each] for each in features)
    return f"d.csv -x t {'' if '-y ' in flags or '--bins' in flags else '-y y'} {flags}"


def records_of(ran):
    assert ran.status == 0, ran.err
    return [json.loads(line) for line in ran.out.splitlines()]


def figures(records):
    estimates = [each for record in records for each in record["best"]["params"].values()]
    tests = [record["test"]["best"]["sse"] for record in records if record["test"]]
    return [each[key] for each in estimates for key in ("value", "stderr")] + tests


@pytest.mark.parametrize("pair", PAIRS, ids=" and ".join)
def test_a_pair_works_or_is_refused(handfit, pair):
    ran = handfit(f"fit {options(*pair)} --format jsonl")
    if pair in REFUSED:
        assert ran.refuses(REFUSED[pair])
        return
    for record in records_of(ran):
        assert all(SEEN[kind](name, record) for name in pair for kind in KINDS if name in KINDS[kind])


# A random split is not among them: it keeps the sides that it first dealt, as test_changing_data shows.
@pytest.fixture(params=["limit", "subject", *KINDS["steps"], "responses", "shared", "counts", "last", "file"])
def growing(request, handfit):
    """A feature's options, the lines of the whole file, and the figures of its fit."""
    line = options(request.param)
    wanted = figures(records_of(handfit(f"fit {line} --format jsonl")))
    return line, Path("d.csv").read_text().splitlines(keepends=True), pytest.approx(wanted, rel=1e-6)


def test_following_from_two_rows_ends_at_the_whole_file_s_fit(handfit, monkeypatch, growing):
    line, rows, wanted = growing
    Path("d.csv").write_text("".join(rows[:3]))

    def write_the_rest(_):
        if Path("d.csv").read_text() == "".join(rows):
            raise KeyboardInterrupt
        Path("d.csv").write_text("".join(rows))

    monkeypatch.setattr("time.sleep", write_the_rest)
    last = handfit(f"fit {line} --follow --format jsonl").out.splitlines()[-1]
    assert figures([json.loads(last)]) == wanted


def test_resumed_work_goes_on_following_with_the_same_analysis(handfit, monkeypatch, growing):
    line, rows, wanted = growing
    Path("d.csv").write_text("".join(rows[:36]))
    seen = []

    def explore(opened, cache, resumed, **_):
        explorer = Explorer(opened, cache, resumed=resumed)
        explorer.press("r")
        assert explorer.autosave.flush()
        explorer.session.jobs.close(finish_writing=False)
        explorer.autosave.close()
        seen.append((explorer.session.workspace, len(opened.table), explorer.autosave.path))
        return 0

    monkeypatch.setattr("handfit.cli.explore.start_explorer", explore)
    assert handfit(f"{line} --follow").status == 0
    Path("d.csv").write_text("".join(rows))
    assert handfit("--resume").status == 0
    (before, _, _), (after, count, path) = seen
    assert (replace(after, look=before.look), after.source.follow, count) == (before, True, 60)
    assert figures(records_of(handfit("fit --format jsonl", path))) == wanted


@pytest.mark.parametrize("more", ["", "--by arm", "--by arm --share slope"])
def test_a_test_file_is_scored_alike_whether_or_not_it_names_its_subjects(handfit, more):
    pd.read_csv("d.csv").drop(columns="mouse").to_csv("bare.csv", index=False)
    line = f"fit {options('subject')} {more} --format jsonl --test"
    named, bare = (figures(records_of(handfit(line, name))) for name in ("d.csv", "bare.csv"))
    assert named == pytest.approx(bare)
