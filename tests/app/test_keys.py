"""The command table, the menu, `:`, the help, the footer and the tabs."""

import re
import string
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from handfit.app import keymap, menu
from handfit.app.commands import general, learning, nudging
from handfit.app.declarations import HEADINGS, KEY_NAMES, Commands
from handfit.app.keymap import COMMANDS, MENU, MODES, NAMED
from handfit.app.views import VIEWS
from handfit.options import ANALYSIS_OPTIONS, OUTPUT_OPTIONS, READING_OPTIONS
from handfit.plot.canvas import Style
from support.manual import ROOT
from support.user import User, figures_after

EVERYWHERE = Commands.joined(*keymap.EVERYWHERE, keymap.to_views, general.terminal)
MOVING_KEYS = {*KEY_NAMES, *"hjklHJKL+-=0"} - {"space"}


def repeated(items):
    return [item for item, count in Counter(filter(None, items)).items() if count > 1]


def grouped():
    return User("puromycin").ask("m", "michaelis-menten").ask("g", "state")


def test_no_name_key_or_place_in_the_menu_is_declared_twice():
    assert repeated(each.name for each in COMMANDS) == repeated(each.menu for each in COMMANDS) == []
    assert repeated(key for each in EVERYWHERE.each for key in each.keys.split()) == []
    assert NAMED.keys() & KEY_NAMES.keys() == set()
    assert [letters for letters in MENU if len(letters) != 2 or letters[0] not in HEADINGS] == []


def test_a_view_or_a_mode_takes_only_keys_that_move():
    in_views = Commands.joined(nudging.arrows, *(view.commands for view in VIEWS))
    assert in_views.by_key.keys() <= MOVING_KEYS
    entering = {"inspecting": {"i"}, "explaining": {"d"}, "zooming": {"z"}, "moving": set(), "steps": set()}
    assert {name: mode.commands.by_key.keys() - MOVING_KEYS for name, mode in MODES.items()} == entering


def test_about_forty_keys_act_directly_and_the_menu_has_every_other_command():
    assert sum(len(key) == 1 for key in EVERYWHERE.by_key) <= 40
    keyless = [each for each in COMMANDS if not each.keys and not each.menu]
    daily = [each.name for commands in keymap.EVERYWHERE for each in commands.each if not each.menu]
    assert (keyless, daily) == ([], ["repeat", "find", "menu", "cancel"])


def test_every_command_that_a_message_names_exists():
    source = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "tui/handfit/app").rglob("*.py"))
    options = {each.name for each in (*ANALYSIS_OPTIONS, *OUTPUT_OPTIONS, *READING_OPTIONS)}
    assert set(re.findall(r"""remedy\(["'](\w+)""", source)) - NAMED.keys() - options == set()


def test_the_manual_names_only_entries_that_the_menu_has():
    text = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "docs").glob("*.md"))
    assert {heading + letter for heading, letter in re.findall(r"`Space (\w) (\S)`", text)} <= MENU.keys()


def test_a_key_that_is_not_bound_changes_nothing_and_points_to_the_menu():
    user = User("lizards")
    before = user.workspace
    for key in string.printable[:94]:
        if keymap.command_for(user.session, key) is None:
            assert "Space" in user.press(key).status, key
            assert (user.workspace, user.session.prompt) == (before, None)
    assert "Space v x" in user.press("X").screen


def test_the_menu_shows_what_is_in_force_and_why_an_entry_does_not_apply():
    user = grouped().ask("/", "x > 0.05").ask("noise", "relative").press("log_x").ask("s", "loo")
    screen, before = user.press("1").screen, user.workspace
    settings = "filter: x > 0.05", "groups: state", "noise: relative", "log x", "split: ", "model: michaelis"
    user.press("space")
    assert [text for text in settings if text not in user.prose] == []
    assert re.search(r"n +Noise.* relative", user.press("d").screen)
    reason = NAMED["scaling"].obstacle(user.session)
    (row,) = (row for row, line in enumerate(user.screen.splitlines()) if f"({reason})" in line)
    assert user.explorer.draw().styles[row, 5] == Style.DIM
    assert user.press("b").is_warned and "Space d n" in user.status
    assert (user.press("space v escape").screen, user.workspace) == (screen, before)


@pytest.mark.parametrize("source", ["penguins", None])
def test_every_entry_is_in_sight_at_eighty_by_twenty_four(source):
    user = User(source)
    user.session.prompt = None
    for heading in HEADINGS:
        screen = user.press(f"space {heading}").screen
        titles = {letter: each.title for letter, each in menu.entries(heading).items()}
        shown = (f"{letter}  {title.partition('this parameter')[0]}" for letter, title in titles.items())
        assert [text for text in shown if text not in screen] == []
        assert not re.search(r"\(.*… │", screen), "a reason is cut short"
        user.press("escape")


def test_the_menu_is_walked_with_the_arrows_and_a_wrong_letter_closes_it():
    user = User("mammals").press("space down down down down enter")
    assert user.session.menu.heading == "v"
    assert user.press("enter").workspace.look.residuals == "sticks"
    assert user.press(".").workspace.look.residuals == "squares"
    assert "v ~" in user.press("space v ~").status and user.session.menu is None
    assert user.press("space v x space u").workspace.extras.log_x is False


def test_the_menu_names_the_parameter_that_it_would_share():
    user = grouped().press("space m")
    assert "Share km" in user.screen and "Share vmax" in user.press("tab").screen
    assert user.press("c").workspace.setup.grouping.shared == ("vmax",)


@pytest.mark.parametrize(
    ("words", "name"),
    [
        ("outliers", "exclude_point"),
        ("remove a point", "exclude_point"),
        ("delete", "exclude_point"),
        ("png", "figure"),
        ("save the plot", "figure"),
        ("change model", "model"),
        ("multiple", "predictors"),
        ("weighted", "noise"),
        ("how do I undo", "undo"),
        ("cross-validation", "split"),
        ("save", "save"),
        ("bootstrapping", "resample"),
    ],
)
def test_a_command_is_found_by_everyday_words(words, name):
    prompt = User("lizards").press(":").session.prompt
    prompt.type(words)
    assert prompt.answer == name


def test_the_help_is_one_whole_screen_on_each_view_and_mode():
    user = grouped()
    for keys in (*"123456789", "view_answers", "view_reading", "z", "i", "d", "move_point"):
        user.press(keys)
        mode, view = keymap.current_mode(user.session), keymap.current_view(user.session)
        screen = user.press("?").screen
        assert [about for _, about in (mode or view).commands.listing() if about not in screen] == []
        assert screen.count("…") == NAMED["export"].title.count("…") and NAMED["undo"].listed_as in screen
        user.press("escape")
        assert (keymap.current_mode(user.session), keymap.current_view(user.session)) == (mode, view)
        user.session.mode = None


def test_a_key_pressed_in_the_help_acts_in_its_view():
    assert User("penguins").press("? right").yours("slope") == 5
    assert User("penguins").press("5 view_reading ? escape escape").workspace.look.view == "report"


@pytest.mark.parametrize("seven_bit", [False, True])
def test_the_first_footer_offers_the_daily_commands(seven_bit):
    footer = User("penguins", seven_bit=seven_bit).screen.splitlines()[-1]
    assert [
        hint for hint in ("p predict", "e export", "u undo", "Space menu", "q quit") if hint not in footer
    ] == []


def test_every_hint_in_a_footer_is_a_command_or_a_key_that_acts():
    user = grouped().ask("keep", "mine").ask("s", "loo")
    for keys in (*"123456789", "view_answers", "view_reading", "z", "i", "d", "move_point"):
        user.press(keys)
        owner = keymap.current_mode(user.session) or keymap.current_view(user.session)
        hinted = [key for keys, _ in owner.footer(user.session) if keys not in NAMED for key in keys.split()]
        assert [key for key in hinted if keymap.command_for(user.session, key) is None] == []
        user.session.mode = None


def test_a_view_has_a_tab_once_it_has_something_to_show():
    def tabs(user):
        return re.findall(r"\d [A-Z]\w+", user.screen.splitlines()[0])

    user = User("puromycin").ask("/", 'state != "treated" or x > 0')
    usual = ["1 Fit", "2 Resid", "3 Error", "4 Split", "5 Report", "6 Data"]
    assert tabs(user) == usual and "where state" in user.screen.splitlines()[1]
    assert tabs(user.press("8")) == [*usual, "8 Chance"]
    assert tabs(user.press("1").ask("g", "state")) == [*usual, "9 Groups"]
    assert tabs(user.ask("keep", "mine")) == [*usual, "7 Models", "9 Groups"]
    assert [tab[0] for tab in tabs(user.press("8 right"))] == list("123456789")


def test_no_lesson_may_run_what_opens_writes_or_quits():
    harmful = {"open", "save", "export", "figure", "save_preset", "reload", "follow", "table", "new_table"}
    harmful |= {"predict_file", "overrule", "quit", "interrupt", "suspend", "menu", "find", "repeat"}
    harmful |= {each.name for each in (*learning.entry.each, *learning.commands.each)}
    assert [name for name in harmful if NAMED[name].in_lessons] == []


def test_predictors_are_ticked_in_a_list():
    random = np.random.default_rng(0)
    x, u, w = random.normal(size=(3, 30))
    y = 1 + 2 * x - 3 * w + random.normal(0, 0.1, 30)
    np.savetxt("d.csv", np.c_[x, y, u, w], delimiter=",", header="x,y,u,odd name", comments="")
    user = User("d.csv").press("predictors")
    assert re.search(r"\[x\] x.*\[ \] u.*\[ \] odd name", user.screen, re.S)
    user.answer("odd")
    expected = np.linalg.lstsq(np.c_[np.ones(30), x, w], y)[0]
    assert list(user.session.analysis.best.values.values()) == approx(expected)
    user.press("predictors").session.prompt.tick()
    assert (user.answer("").workspace.setup.model, user.session.analysis.binding.x.name) == (
        "line",
        "odd name",
    )


def test_without_a_cursor_excluding_offers_the_worst_point_first():
    user = User("anscombe").ask("x", "x3").ask("y", "y3").press("B exclude_point")
    assert user.workspace.setup.excluded == ()
    assert user.press("backspace").best("slope") == 0.3454  # R's, without row 3


def test_the_pane_has_your_column_only_while_it_differs():
    user = User("penguins").press("B")
    assert figures_after("SSE", user.screen) == [51.21]
    assert len(figures_after("SSE", user.press("right").screen)) == 2
    user = grouped().press("share")
    assert len(figures_after("SSE", user.screen)) == 1
    assert (
        len(figures_after("SSE", user.press("tab right }").screen)) == 2
    )  # the other group is not at its best


def test_the_pane_gives_the_interval_where_an_error_would_mislead():
    # Fieller's interval for the x at which a weak line crosses zero.
    x, y = np.arange(6.0), np.array([-1.0, -2.4, 0.9, -0.2, 2.6, 2.1])
    np.savetxt("d.csv", np.c_[x, y], delimiter=",", header="x,y", comments="")
    line, covariance = np.polyfit(x, y, 1, cov=True)
    (bb, ab), (_, aa) = np.outer(line, line) - 2.776445**2 * covariance
    ends = sorted(np.roots([bb, 2 * ab, aa]))
    screen = User("d.csv").ask("derive", "zero = -intercept/slope").screen
    assert [float(each) for each in re.search(r"95%: (\S+) to (\S+)", screen).groups()] == approx(
        ends, rel=0.01
    )
    assert f"± {covariance[0, 0] ** 0.5:.2g}" in screen
    assert " or more" in User("puromycin").ask("m", "dose-response").screen


def test_estimates_stay_apart_in_ascii():
    screen = User("penguins", seven_bit=True).ask("g", "species").press("9").screen
    assert re.search(r"Adelie +-2.508 \+/- 0.987 +32.69 \+/- 5.19", screen)


def test_yours_is_magenta_in_the_report():
    user = User("penguins", (80, 70)).press("right 5")
    (row,) = (row for row, line in enumerate(user.screen.splitlines()) if "Yours: y" in line)
    assert user.explorer.draw().styles[row, 1] == Style.HAND


def test_the_data_view_names_the_columns_out_of_sight():
    user = User("penguins").press("6")
    assert re.search(r"← 6 .* species, island", user.screen)
    assert re.search(r"\b4 .* bill_length_mm.* →", user.press("left " * 7).screen)
    Path("d.csv").write_text("x,y\n1,2\n2,5\n3,5\n")
    assert not re.search("[←→]", User("d.csv").press("6").screen)


def test_the_menu_names_a_scatter_only_where_there_are_groups():
    assert NAMED["scatter"].setting(User("puromycin").session) == ""
    assert NAMED["scatter"].setting(grouped().session) == "each"


def test_a_dialog_s_hint_stays_under_its_preview():
    user = User("lizards").press("s")
    prompt = user.session.prompt
    assert prompt.preview(prompt.answer) in user.prose and prompt.hint in user.prose


def test_whoever_types_a_row_is_told_every_column():
    user = User("penguins").press("add_rows")
    assert ", ".join(each.name for each in user.session.table.columns) in user.prose
