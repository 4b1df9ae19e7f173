"""The generated parts of the manual. To bring them up to date: python tests/support/manual.py"""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
sys.path.insert(0, str(ROOT / "tests"))

from handfit.app.keymap import all_groups  # noqa: E402
from handfit.model import PRESETS  # noqa: E402
from handfit.options import ANALYSIS_OPTIONS, OUTPUT_OPTIONS  # noqa: E402
from support.user import User  # noqa: E402


def keys_page():
    lines = ["# Keys", "", "`?` shows this list, and `:` finds a command by name.", "", "```text"]
    for group in all_groups():
        lines += [group.title, *(f"  {keys:<17} {title}" for keys, title in group.listing()), ""]
    prompts = (
        "In a dialog, typing filters the list. `↑` `↓` choose, `Tab` copies the choice to the line,\n"
        "and `ctrl+u` clears that. `Enter` accepts; `Esc` or `ctrl+g` cancels."
    )
    return "\n".join([*lines[:-1], "```", "", prompts, ""])


def readme():
    user = User("penguins").press("right right right right right right right b")
    user.explorer.autosave.close()
    picture = user.screen
    text = (ROOT / "README.md").read_text(encoding="utf-8")
    return re.sub(r"(?s)```text\n.*?```", lambda _: f"```text\n{picture}\n```", text, count=1)


def formulas_page():
    rows = ["| Preset | y = | Derived |", "| --- | --- | --- |"]
    for name, preset in PRESETS.items():
        formula = "; ".join([preset.formula.removeprefix("y = "), *preset.bounds])
        rows.append(f"| `{name}` | `{formula}` | {', '.join(f'`{each}`' for each in preset.derived)} |")
    text = (ROOT / "docs/formulas.md").read_text(encoding="utf-8")
    return re.sub(r"(?s)\| Preset \|.*?(?=\n\n)", lambda _: "\n".join(rows), text, count=1)


def command_line_page():
    text = (ROOT / "docs/command-line.md").read_text(encoding="utf-8")
    for header, options in (("Option", ANALYSIS_OPTIONS), ("Option of `fit`", OUTPUT_OPTIONS)):
        start = text.index(f"| {header} |")
        table = "\n".join([f"| {header} | |", "| --- | --- |", *map(_option_row, options)])
        text = text[:start] + table + text[text.index("\n\n", start) :]
    return text


def _option_row(option):
    usage = f"{option.flags[0]} {option.metavar}".strip()
    flags = ", ".join(f"`{each}`" for each in (usage, *option.flags[1:]))
    about = re.sub(r"(?<= )'[^']+'", r"`\g<0>`", option.help)
    return f"| {flags} | {about} {option.details}".rstrip() + " |"


PAGES = {
    "docs/formulas.md": formulas_page,
    "docs/keys.md": keys_page,
    "docs/command-line.md": command_line_page,
    "README.md": readme,
}

if __name__ == "__main__":
    for name, page in PAGES.items():
        (ROOT / name).write_text(page(), encoding="utf-8")
