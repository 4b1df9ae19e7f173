"""Thousands of seeded random keys, answers and sizes."""

import random
from pathlib import Path

import pytest

from handfit.app.keymap import MENU
from handfit.model import PRESETS
from handfit.model.systems.examples import example_systems
from handfit.store.workspace_file import Stored, save
from support.monkey import (
    awkward_table,
    body_of,
    export_one_kind,
    plate_and_map,
    press_entry,
    run_wild,
    started,
)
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


# Between them, every entry of the menu applies.
SITUATIONS = [
    ("awkward.csv", "/;x>1;6"),
    ("awkward.csv", "g;g;share;9"),
    ("awkward.csv", "noise;sd;s;kfold:3;z + enter"),
    ("awkward.csv", "add_rows;1 2 3 a 2024-03-01 1; ;6 end"),
    ("awkward.csv", "s;file;awkward.csv;6"),
    ("awkward.csv", "m;y ~ x + z"),
    ("peak.csv", "m;gaussian + line"),
    ("awkward.csv", "m;dA/dt = k*B; dB/dt = 0; B(0) = 1; y = A"),
    ("plate.csv", "read_plate;join;map.csv"),
    ("tables.csv", "2"),
    ("tables.csv", "table;all"),
    (None, "simulate;slope=2 intercept=1 noise=3 n=30;3"),
    (None, "simulate;slope=2 intercept=1 noise=3 n=30;sample_anew"),
    (None, "lessons;1"),
]


@pytest.fixture(autouse=True)
def tables_and_few_presets(own_home, monkeypatch):
    few = {name: PRESETS[name] for name in ("line", "mean", "quadratic", "log", "exp")}
    monkeypatch.setattr("handfit.analysis.results.auto.PRESETS", few)  # each change ranks them again
    formulas = {name: each for name, each in example_systems().items() if each.curves}
    monkeypatch.setattr("handfit.app.commands.picking.example_systems", lambda: formulas)  # the rest are slow
    awkward_table("awkward.csv")
    plate_and_map()
    Path("peak.csv").write_text(
        "x,y\n" + "".join(f"{x},{50 * 2 ** -((x - 6) ** 2 / 4) + x:.1f}\n" for x in range(13))
    )
    Path("tables.csv").write_text("First\nx,y\n1,2\n2,5\n3,5\n\nSecond\nx,y\n1,1\n2,3\n3,4\n4,7\n")


def test_every_entry_of_the_menu_runs_and_takes_a_random_answer():
    due, chance = dict(MENU), random.Random(0)
    for source, opening in SITUATIONS:
        user = started(source, opening)
        user.session.cache.defer = None  # so that no entry waits for a worker
        session, start, guide = user.session, user.workspace, user.session.guide
        for command in list(due.values()):
            if command.obstacle(session):
                continue
            press_entry(user, due.pop(command.menu))
            assert session.last_command == command.name
            run_wild(user, chance, 1 if session.prompt else 0).glance()
            session.prompt = session.menu = session.mode = None
            session.guide = guide
            session.travel(start)
    assert [each.name for each in due.values()] == []


@pytest.mark.parametrize("seed", [4, 5, *range(7, 15)])
def test_nothing_crashes_and_the_work_reopens_the_same(seed, monkeypatch):
    if seed % 3 == 2:  # as with a large table, where nearly everything comes from a worker
        monkeypatch.setattr("handfit.analysis.core.CHANGE_ROWS", 5)
        monkeypatch.setattr("handfit.analysis.hand.hand_model.KEY_ROWS", 5)
    source = ["awkward.csv", "penguins", "lizards", None][seed % 4]
    if seed % 12 == 9:
        User(source).ask("g", "species").ask("w", source := "groups.handfit")
    user = run_wild(started(source, OPENINGS.get(seed % 12, ""), seed % 4 == 3), random.Random(seed), 100)
    user.settle()
    for index in (2 * seed, 2 * seed + 1):
        export_one_kind(user, index)
    save(Path("wild.handfit"), Stored(user.workspace, user.session.table.fingerprint))
    again = User("wild.handfit", follow=user.workspace.source.follow, seven_bit=user.session.screen.seven_bit)
    assert again.workspace == user.workspace
    assert body_of(again) == body_of(user)
