"""A user who presses keys at random."""

import re
from pathlib import Path
from unittest.mock import patch

from handfit.app.declarations import HEADINGS
from handfit.app.keymap import COMMANDS, MENU, MODES, active_sets
from handfit.app.state.screen import ViewMemory
from support.user import User

ANSWERS = [
    *(
        "",
        "0",
        "1",
        "-3.5",
        "1e300",
        "1e-300",
        "2*pi",
        "y=4",
        "1, 2, y=3",
        "3,7",
        "1 2",
        "4 5 6",
        "a=1",
        "yes",
    ),
    *(
        "line",
        "origin",
        "mean",
        "decay",
        "sine",
        "poly:7",
        "log",
        "power",
        "gaussian",
        "y = -3x + 23",
        "y = x",
    ),
    *(
        "a/(x - b)",
        "a*tan(b*x)",
        "log(y) = a + b*x",
        "sqrt(x - a)",
        "a*b*x",
        "1/y = a + b/x",
        "x^x^x^a",
        "a*(",
    ),
    *("y ~ x + g", "y ~ g", "y ~ x + z", "y = a*x + b*z^c", "body_mass_kg ~ flipper_length_m + species"),
    *("0.25", "0.9", "last:0.3", "loo", "kfold:3", "x>3", "x<-1e9", 'g=="a"', "none", "file", "awkward.csv"),
    *("log(x)", "x*1e200", "x*0", "z", "when", "sd", "g", "lizards", "penguins", "? 50", "1 5", "type"),
    *("[bold]x[/]", "\x1b[31m", "名前", "out.svg", "/no/such/place", "2024-03-05", "a, b"),
    *("2*gaussian + line", "line; slope > 0", "line; zero = -intercept/slope", "auto", "robust", "counts"),
    *("n = y - mean(y per g)", "n = not missing(z)", "n = 1/0", "2,", ",30", "y, z", "0:30:5", "map.csv"),
    *("y = a*x; z = b*x", "probit", "y > 4", "ratio = slope[a]/slope[b]"),
]
SIZES = [(80, 24)] * 4 + [(160, 50), (40, 12), (10, 3), (1, 1), (61, 9), (200, 8), (25, 60)]
KEYS = sorted(
    {key for each in COMMANDS for key in each.keys.split()}
    | {key for mode in MODES.values() for key in mode.commands.by_key}
    | set("XvG|")  # retired
)
MENU_KEYS = [*HEADINGS, "~", "tab", "up", "down", "left", "right", "enter", "enter", "escape"]


def awkward_table(path):
    """Invented, with a gap, a zero, an unreadable cell, dates, groups and wide characters."""
    rows = [
        f"{i},{'OVRFLW' if i == 5 else 2 * i + i * 7 % 5},{'' if i == 9 else i * 13 % 7},"
        f"{'ab名'[i % 3]},2024-03-{i + 1:02},{0.5 + i % 2}"
        for i in range(24)
    ]
    Path(path).write_text("\n".join(["x,y,z,g,when,sd", *rows, ""]), encoding="utf-8")
    return path


def plate_and_map():
    """Invented."""
    Path("plate.csv").write_text("y,1,2,3,4,5,6\nA,9,8,5,2,OVRFLW,1\nB,8,8.5,6,3,,1.2\n")
    Path("map.csv").write_text(
        "g,1,2,3,4,5,6\nA,a,a,a,a,a,a\nB,b,b,b,b,b,b\n\nx,1,2,3,4,5,6\n"
        + "A,0,1,3,9,27,blank\nB,0,1,3,9,27,blank\n"
    )
    return "plate.csv"


def started(source, opening="", seven_bit=False):
    """`opening` leads to a state that random keys seldom reach: keys and answers, in turn, parted by ;."""
    user = User(source, seven_bit=seven_bit)
    if opening:
        user.session.prompt = None  # the greeting
    for part in filter(None, re.split(r";(?! \w)", opening)):
        user.answer(part) if user.session.prompt else user.press(part)
    return user


def press_entry(user, command):
    for key in ("space", *command.menu):
        user.explorer.press(key)


@patch("handfit.app.views.chance._MANY", 5)  # a thousand shuffles of a wave take a minute
def run_wild(user, chance, steps):
    for step in range(steps):
        if user.explorer.is_behind and chance.random() < 0.9:
            user.settle()
        _act(user, chance)
        if step % 4 == 0:
            assert_drawing_changes_nothing(user)
        screen = user.settle() if chance.random() < 0.6 else user.glance()
        assert screen.replace("\n", "").isprintable()
        assert screen.isascii() or not user.session.screen.seven_bit
    return user


def _act(user, chance):
    session, prompt = user.session, user.session.prompt
    if chance.random() < 0.02:
        user.size = chance.choice(SIZES)
    elif session.menu:
        user.explorer.press(chance.choice(MENU_KEYS))
    elif prompt is None and chance.random() < 0.35:
        entries = chance.sample(list(MENU.values()), 2)  # mostly one that applies now
        press_entry(user, entries[bool(entries[0].obstacle(session))])
    elif prompt is None:
        near = list(next(active_sets(session)).by_key) or KEYS
        user.explorer.press(chance.choice(near if chance.random() < 0.3 else KEYS))
    elif chance.random() < 0.15:
        session.prompt = None
    else:
        if prompt.shown and chance.random() < 0.5:
            prompt.move(chance.randrange(1, len(prompt.shown) + 1))
        elif not prompt.is_offer or chance.random() < 0.7:
            prompt.type(chance.choice(ANSWERS))
        if chance.random() < 0.7:
            prompt.tick()
        user.glance()
        user.explorer.answer()


def export_one_kind(user, index):
    user.session.prompt = user.session.mode = user.session.menu = None
    user.press("e")
    for _ in range(3):  # what, the format, and then the name that is offered
        if prompt := user.session.prompt:
            index, place = divmod(index, len(prompt.shown) or 1)
            prompt.move(place)
            user.explorer.answer()
            user.settle()


def assert_drawing_changes_nothing(user):
    session = user.session
    before = session.workspace, session.document, session.message, session.prompt, session.mode
    user.explorer.draw()
    assert (session.workspace, session.document, session.message, session.prompt, session.mode) == before


def body_of(user):
    """The screen, less what only a session remembers: messages, trails, arrows and scrolling."""
    session = user.session
    session.prompt = session.message = session.menu = session.mode = session.guide = None
    session.screen.scroll, user.size = 0, (100, 30)
    session.memory = ViewMemory()
    session.screen.trends.clear()
    session.jobs.retry()
    return user.screen.splitlines()[:-3]
