"""The menu that Space opens: headings, and under each the commands with what they are set to."""

import math
from dataclasses import replace

from handfit.analysis.cache import if_ready
from handfit.app.commands.nudging import select
from handfit.app.declarations import HEADINGS, Command, Hint
from handfit.app.keymap import MENU, command_for, keys_now
from handfit.app.state.screen import MenuPlace
from handfit.app.state.session import Session
from handfit.app.widgets.dialog import draw_box
from handfit.plot.canvas import Canvas, Style

_WIDEST = 100
_TITLE, _LEAST_REASON = 34, 20  # cells
_UNSET = ("", "none", "off")
_SELECTED = "this parameter"
_CLOSING_KEYS = ("escape", "space", "ctrl+g")


def entries(heading: str) -> dict[str, Command]:
    return {letters[1]: command for letters, command in MENU.items() if letters[0] == heading}


def choose(session: Session, key: str) -> Command | None:
    """Takes a key while the menu is open. Returns the command, once one is chosen, and closes the menu."""
    place = session.menu
    assert place is not None
    letters = list(entries(place.heading) if place.heading else HEADINGS)
    if key in ("up", "down"):
        by = 1 if key == "down" else -1
        row = min(by, 0) if place.row is None else place.row + by
        session.menu = replace(place, row=row % len(letters))
        return None
    if key == "tab":
        if_ready(lambda: select(session, by=1))
        return None
    if key in ("left", "backspace"):
        session.menu = MenuPlace(row=list(HEADINGS).index(place.heading)) if place.heading else place
        return None
    is_by_cursor = key == "enter" or (key == "right" and not place.heading)
    if key == "right" or is_by_cursor:
        if place.row is None or not is_by_cursor:
            session.menu = replace(place, row=place.row or 0)
            return None
        key = letters[place.row]
    if not place.heading and key in HEADINGS:
        session.menu = MenuPlace(key, 0 if is_by_cursor else None)
        return None
    session.menu = None
    if key in _CLOSING_KEYS:
        return None
    # At the top, a key that is no heading does what it does outside.
    command = entries(place.heading).get(key) if place.heading else command_for(session, key)
    if command is None:
        session.say(f"The menu has no {' '.join([*place.heading, key])}. Space opens it again.")
    elif place.heading:
        session.last_command = command.name
    return command


def footer(place: MenuPlace) -> list[Hint]:
    if place.heading:
        names_one = any(_SELECTED in each.title for each in entries(place.heading).values())
        tab = [("tab", "another parameter")] if names_one else []
        return [("up down", "choose"), ("enter", "do it"), *tab, ("left", "back"), ("escape", "close")]
    return [("u", "undo"), (":", "find a command"), ("?", "help"), ("q", "quit"), ("escape", "close")]


def draw_menu(session: Session, room: Canvas, place: MenuPlace) -> None:
    """At the foot of the room, so that as much as possible of the picture stays in sight."""
    width = min(room.width, _WIDEST)
    if not place.heading:
        _draw_headings(session, room, place, width)
        return
    listed = entries(place.heading)
    columns = math.ceil(len(listed) / max(room.height - 2, 1))
    rows = math.ceil(len(listed) / columns)
    inside = _box(room, width if columns == 1 else room.width, rows, HEADINGS[place.heading][0])
    for index, (letter, command) in enumerate(listed.items()):
        size = (inside.width + 1) // columns
        line = inside.region(index // rows * size, index % rows, size - 1, 1)
        _draw_entry(session, line, letter, command)
        if index == place.row:
            line.styles[:] = Style.SELECTED


def _box(room: Canvas, width: int, rows: int, heading: str = "") -> Canvas:
    box = room.region(0, room.height - rows - 2, width, rows + 2)
    return draw_box(box, f"Menu: {heading}" if heading else "Menu: press a letter")


def _draw_entry(session: Session, line: Canvas, letter: str, command: Command) -> None:
    obstacle, title = command.obstacle(session), command.title
    if _SELECTED in title:  # the menu may hide the pane, which marks it
        title = title.replace(_SELECTED, if_ready(lambda: session.selected) or _SELECTED)
    line.put(0, 0, letter, Style.DIM if obstacle else Style.KEY)
    if obstacle:
        end = line.put(3, 0, title, Style.DIM)
        start = max(end, min(3 + _TITLE, line.width // 2)) + 1
        if line.width - start >= min(len(obstacle) + 2, _LEAST_REASON):  # else choosing it says why
            line.put(start, 0, f"({obstacle})", Style.DIM)
        return
    setting, end = command.setting(session), line.width
    if len(keys := keys_now(session, command)) == 1 and line.width > _TITLE + 20:
        end = line.put_right(end, 0, f"key {keys}", Style.DIM) - 1
    # Short of room, the title gives way to the value, up to half of the line.
    start = min(3 + _TITLE + 1, max(end - line.measure(setting), line.width // 2))
    line.put(3, 0, title, room=start - 4 if setting else None)
    line.put(start, 0, setting, Style.GUIDE if _is_set(setting) else Style.PLAIN, end - start)


def _draw_headings(session: Session, room: Canvas, place: MenuPlace, width: int) -> None:
    left = 3 + max(len(name) for name, _ in HEADINGS.values()) + 2
    in_force = {letter: _packed(room, _in_force(session, letter), width - 4 - left) for letter in HEADINGS}
    if len(HEADINGS) + sum(map(len, in_force.values())) + 2 > room.height:
        in_force = dict.fromkeys(HEADINGS, ())
    inside, row = _box(room, width, len(HEADINGS) + sum(map(len, in_force.values()))), 0
    for index, (letter, (name, about)) in enumerate(HEADINGS.items()):
        inside.put(0, row, letter, Style.KEY)
        inside.put(3, row, name, Style.BOLD)
        inside.put(left, row, about)
        if index == place.row:
            inside.region(0, row, inside.width, 1).styles[:] = Style.SELECTED
        for offset, text in enumerate(in_force[letter], 1):
            inside.put(left, row + offset, text, Style.GUIDE)
        row += 1 + len(in_force[letter])


def _in_force(session: Session, heading: str) -> list[str]:
    settings = {each.name.replace("_", " "): each.setting(session) for each in entries(heading).values()}
    return [f"{name}: {value}" for name, value in settings.items() if _is_set(value)]


def _is_set(setting: str) -> bool:
    return setting not in _UNSET and not setting.endswith("by default")


def _packed(canvas: Canvas, settings: list[str], width: int) -> tuple[str, ...]:
    """Whole settings, in at most three lines."""
    lines: list[str] = []
    for setting in settings:
        if lines and (len(lines) == 3 or canvas.measure(f"{lines[-1]}   {setting}") <= width):
            lines[-1] += f"   {setting}"
        else:
            lines.append(setting)
    return tuple(lines)
