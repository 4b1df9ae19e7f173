"""Thousands of seeded random keys, answers and sizes."""

from pathlib import Path

import pytest

from handfit.model import PRESETS
from handfit.store.workspace_file import Stored, save
from support.monkey import awkward_table, body_of, export_one_kind, run_wild
from support.user import User

OPENINGS = {
    0: "g;g;share;9",
    1: ":;Take a lesson;1;> >",
    4: "noise;robust;view_answers",
    5: "noise;relative;8 right",
    7: ":;Take a lesson;Curves;>",
    8: "g;g;noise;robust",
    10: "suggest 1 i",
}


@pytest.mark.parametrize("seed", range(3, 15))
def test_nothing_crashes_and_the_work_reopens_the_same(seed, monkeypatch):
    if seed % 3 == 2:  # as with a large table, where nearly everything comes from a worker
        monkeypatch.setattr("handfit.analysis.core.CHANGE_ROWS", 5)
        monkeypatch.setattr("handfit.analysis.hand.hand_model.KEY_ROWS", 5)
    few = {name: PRESETS[name] for name in ("line", "mean", "quadratic", "log", "exp")}
    monkeypatch.setattr("handfit.analysis.results.candidates.PRESETS", few)  # each change ranks them again
    awkward_table("awkward.csv")
    source = ["awkward.csv", "penguins", "lizards", None][seed % 4]
    if seed % 12 == 9:
        User(source).ask("g", "species").ask("w", source := "groups.handfit")
    user = run_wild(seed, 150, source, OPENINGS.get(seed % 12, ""))
    user.settle()
    for index in (2 * seed, 2 * seed + 1):
        export_one_kind(user, index)
    save(Path("wild.handfit"), Stored(user.workspace, user.session.table.fingerprint))
    again = User("wild.handfit", seven_bit=user.session.screen.seven_bit)
    assert again.workspace == user.workspace
    assert body_of(again) == body_of(user)
