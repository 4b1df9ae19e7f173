"""The real Textual app, driven by its pilot. The manual's keys and figures are replayed here."""

import random
import re
from pathlib import Path

import numpy as np
import pytest
from textual import events

from support.manual import PAGES, ROOT
from support.pilot import keys_in, running, screen_of, type_ahead


@pytest.fixture
def recipe_files():
    for name, text in re.findall(
        r"`(\w+\.csv)`[^`]*```csv\n(.*?)```", (ROOT / "docs/recipes.md").read_text(encoding="utf-8"), re.S
    ):
        Path(name).write_text(text, encoding="utf-8")


def walks(page):
    """Each section that starts the explorer, with its table of keys and what they show."""
    for section in (ROOT / "docs" / page).read_text(encoding="utf-8").split("\n## ")[1:]:
        steps = re.findall(r"^\| (`.*?) \| (.*) \|$", section, re.M)
        if steps:
            yield pytest.param(
                re.search(r"^handfit (\S+)$", section, re.M)[1], steps, id=section.splitlines()[0]
            )


@pytest.mark.parametrize(("source", "steps"), [*walks("recipes.md")])
async def test_the_manual_is_true(source, steps, recipe_files):
    async with running(source) as pilot:
        for keys, seen in steps:
            type_ahead(pilot, keys_in(keys))
            screen = await screen_of(pilot)
            assert [text for text in re.findall("`([^`]+)`", seen) if text not in screen] == [], screen


_PAGES_WITH_COMMANDS = ("recipes", "command-line", "definitions", "figures", "groups", "noise")


@pytest.mark.parametrize("page", ["README.md", *(f"docs/{each}.md" for each in _PAGES_WITH_COMMANDS)])
def test_the_manual_s_commands_run(page, handfit, recipe_files):
    lines = re.findall(
        r"^handfit ((?:fit|simulate) .*?)(?: +#.*)?$",
        "".join(re.findall(r"(?s)```sh\n.*?```", (ROOT / page).read_text(encoding="utf-8"))),
        re.M,
    )
    assert lines
    assert [line for line in lines if handfit(line).status != 0] == []


@pytest.mark.parametrize("page", PAGES)
def test_generated_pages_are_current(page):
    assert (ROOT / page).read_text(encoding="utf-8") == PAGES[page](), "run: python tests/support/manual.py"


async def test_a_line_is_edited_like_any_other():
    async with running("lizards") as pilot:
        await pilot.press("m", *"decay", "tab", "home", *"2*", "end", "backspace", "x")
        assert "> 2*amplitude*exp(-x/tau) + offsex" in await screen_of(pilot)
        await pilot.press("ctrl+u")
        pilot.app.post_message(events.Paste("y = -3x\n+ 23"))
        await pilot.press("enter")
        assert "S 5.916" in await screen_of(pilot)


async def test_a_formula_s_error_points_at_the_place_and_keeps_the_text():
    async with running("lizards") as pilot:
        type_ahead(pilot, ["m", *"a*expp(x)", "enter"])
        assert re.search(r"> a\*expp\(x\) .*\bexp\b.* a\*expp\(x\) \^{4} ", await screen_of(pilot))
        await pilot.press("escape")
        assert pilot.app.session.workspace.setup.model == "line"


async def test_keys_typed_ahead_wait_for_a_worker_and_act_once(monkeypatch):
    monkeypatch.setattr("handfit.analysis.core.CHANGE_ROWS", 5)
    monkeypatch.setattr("handfit.analysis.results.ordering._QUICK_ROWS", 5)
    async with running("lizards") as pilot:
        type_ahead(
            pilot,
            ["o", *"anscombe", "enter", "x", *"x3", "enter", "y", *"y3", "enter", "B", "i", "down", "delete"],
        )
        await screen_of(pilot)
        assert pilot.app.session.analysis.rows.excluded.rows.tolist() == [2]
        type_ahead(pilot, [*" da", *"1 2 3 4 5 6 7 8", "enter", *"2 2 3 4 5 6 7 8", "enter", "enter"])
        assert "12 of 13" in await screen_of(pilot)


async def test_any_keys_at_any_size():
    chance = random.Random(0)
    keys = [
        *"1234567?:bBmxysipz/dt[]vu0-+.   ",
        "left",
        "right",
        "up",
        "down",
        "tab",
        "enter",
        "escape",
        "escape",
        "backspace",
        "ctrl+u",
        "é",
        "f5",
    ]
    async with running("lizards") as pilot:
        for size in ((10, 3), (200, 60), (33, 11), (80, 24)):
            await pilot.resize_terminal(*size)
            type_ahead(pilot, chance.choices(keys, k=150))
            await screen_of(pilot)
            assert np.shape(pilot.app.cells.canvas.glyphs) == size[::-1]
