"""Models that 1.0.0 took, and whose text now means something else. The SSEs are those of commit 7d7c73f."""

import json
import math
from pathlib import Path

import pytest
from pytest import approx

from handfit.analysis.cache import Cache
from handfit.analysis.core import Analysis
from handfit.data import ReadOptions
from handfit.store.opening import open_workspace


def saved(problem, source, hand=()):
    hand = {"values": dict(hand)}
    kept = [{"name": "kept", "problem": problem, "hand": hand}]
    body = {"source": source, "problem": problem, "hand": hand, "kept": kept}
    Path("w.handfit").write_text(json.dumps({"handfit_workspace": 1, "workspace": body}))
    return Path("w.handfit")


@pytest.fixture
def doses():
    rows = (f"{i / 2},{i % 4},{10 + 80 / (1 + (i / 6) ** 3) + math.sin(5 * i):.2f}\n" for i in range(1, 13))
    Path("d.csv").write_text("log_dose,step,effect\n" + "".join(rows))
    return {"kind": "file", "name": "d.csv"}


@pytest.mark.parametrize(
    ("model", "fixed", "names", "sse"),
    [
        ("dose-response", {}, "bottom top ec50 hill", 5.1171927),
        ("gaussian + b*x", {}, "gaussian b", 240.2475992),
        ("y = 2*decay + line*x + sine", {"sine": 1}, "decay line sine", 240.2475992),
        ("step + hill", {}, "hill", 7770.7232917),
        ("np.pi*x+oral", {}, "np.pi oral", 240.2475992),
        ("effect ~ voigt + a*step", {}, "voigt a", 7770.69201),
    ],
)
def test_the_fit_is_the_same_and_so_is_a_kept_one(doses, model, fixed, names, sse):
    problem = {"x": "log_dose", "y": "effect", "model": model, "fixed": fixed}
    opened = open_workspace(saved(problem, doses), ReadOptions())
    for workspace in (opened.workspace, opened.workspace.taking_up(opened.workspace.kept[0])):
        fit = Analysis(opened.table, workspace, Cache()).best
        assert (list(fit.values), fit.scores.sse) == (names.split(), approx(sse))


def test_fixed_and_hand_values_and_starts_hold(handfit, doses):
    values = {"hill": 2, "ec50": 3, "bottom": 9}
    problem = {"x": "log_dose", "y": "effect", "model": "Dose-Response", "fixed": {"top": 90}}
    report = handfit("fit --json", saved(problem | {"start": values, "steer": True}, doses, values)).json
    assert (report["best"]["sse"], report["hand"]["sse"]) == approx((5.8324218, 342.6156581))


def test_on_a_bundled_data_set(handfit):
    path = saved({"model": "gaussian + b*x"}, {"kind": "bundled", "name": "penguins"})
    assert handfit("fit --json", path).json["best"]["sse"] == approx(
        handfit("fit penguins --json").json["best"]["sse"]
    )


def test_a_column_of_format_2_is_not_taken_for_a_later_preset(handfit):
    Path("d.csv").write_text("growth,y\n1,2\n2,4\n3,6\n")
    body = {"source": {"kind": "file", "name": "d.csv"}, "setup": {"y": "y", "model": "growth"}}
    Path("w.handfit").write_text(json.dumps({"handfit_workspace": 2, "workspace": body}))
    assert handfit("fit w.handfit --json").json["best"]["params"]["slope"]["value"] == approx(2)
