"""The generated parts of the manual. To bring them up to date: python tests/support/manual.py"""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
sys.path.insert(0, str(ROOT / "tests"))

from handfit.app import keymap  # noqa: E402
from handfit.app.commands import general, learning, nudging  # noqa: E402
from handfit.app.declarations import HEADINGS, Commands  # noqa: E402
from handfit.app.views import VIEWS  # noqa: E402
from handfit.model import PRESETS  # noqa: E402
from handfit.options import ANALYSIS_OPTIONS, OUTPUT_OPTIONS  # noqa: E402
from support.user import User  # noqa: E402


def keys_page():
    """The everyday keys. In any other view or mode, `?` lists its own."""
    data = next(view for view in VIEWS if view.name == "data")
    inspecting = next(mode for mode in keymap.MODES.values() if mode.title == "inspecting")
    sections = {
        "Everywhere": Commands.joined(*keymap.EVERYWHERE, general.terminal).listing(),
        "Views": keymap.to_views.listing(),
        "In views 1 to 4": nudging.arrows.listing(),
        "In Data": data.commands.listing(),
        "While inspecting": inspecting.commands.listing(),
        "In a lesson": [("Enter", "Answer, or go on"), *learning.commands.listing()],
        "The menu: Space, then": [(letter, name) for letter, (name, _) in HEADINGS.items()],
    }
    listed = "\n".join(
        title + "\n" + "".join(f"  {_without_synonyms(keys):<17} {about}\n" for keys, about in lines)
        for title, lines in sections.items()
        if lines
    )
    text = (ROOT / "docs/keys.md").read_text(encoding="utf-8")
    return re.sub(r"(?s)```text\n.*?```", lambda _: f"```text\n{listed}```", text, count=1)


def _without_synonyms(keys):
    """The page says once that letters stand in for the arrows, and Backspace for Del."""
    if not re.search("[←↑↓→]|Del", keys):
        return keys
    return " ".join(each for each in keys.split() if each not in ("h", "j", "k", "l", "Backspace"))


def readme():
    user = User("penguins").press("right right right right right right right b")
    user.explorer.autosave.close()
    picture = user.screen
    text = (ROOT / "README.md").read_text(encoding="utf-8")
    return re.sub(r"(?s)```text\n.*?```", lambda _: f"```text\n{picture}\n```", text, count=1)


def formulas_page():
    rows = []
    for name, preset in PRESETS.items():
        formula = "; ".join([preset.formula.removeprefix("y = "), *preset.bounds])
        derived = f" ({', '.join(preset.derived)})" if preset.derived else ""
        rows.append(f"- `{name}`: `{formula}`{derived}")
    text = (ROOT / "docs/formulas.md").read_text(encoding="utf-8")
    return re.sub(r"(?s)- `line`:.*?(?=\n\n)", lambda _: "\n".join(rows), text, count=1)


def command_line_page():
    text = (ROOT / "docs/command-line.md").read_text(encoding="utf-8")
    for heading, options in (("Options of both", ANALYSIS_OPTIONS), ("Taking results away", OUTPUT_OPTIONS)):
        start = text.index("\n- ", text.index(f"## {heading}")) + 1
        text = text[:start] + "\n".join(map(_option_entry, options)) + text[text.index("\n\n", start) :]
    return text


def _option_entry(option):
    usage = f"{option.flags[0]} {option.metavar}".strip()
    flags = ", ".join(f"`{each}`" for each in (usage, *option.flags[1:]))
    about = re.sub(r"(?<= )'[^']+'", r"`\g<0>`", option.help)
    return f"- {flags}: {about} {option.details}".rstrip()


PAGES = {
    "docs/formulas.md": formulas_page,
    "docs/keys.md": keys_page,
    "docs/command-line.md": command_line_page,
    "README.md": readme,
}

if __name__ == "__main__":
    for name, page in PAGES.items():
        (ROOT / name).write_text(page(), encoding="utf-8")
