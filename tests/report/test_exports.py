import csv
import json
import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from pytest import approx

from handfit.report.gathering import gather
from handfit.report.writers import WRITERS, Paper
from support.messages import names
from support.user import User

AWKWARD = "it's $HOME; `a` (µs)"


@pytest.fixture
def data():
    rows = "".join(f"{i},{i * i / 9 + i % 3},{'=cmd|a' if i % 2 else '@b;+1'}\n" for i in range(1, 21))
    Path("-my run.csv").write_text(f"{AWKWARD},-y,=g\n{rows}", encoding="utf-8")
    return "./-my run.csv"


def run_exported_command(user):
    script = f'handfit() {{ "{sys.executable}" -m handfit "$@" --json; }}; . ./run.sh'
    printed = json.loads(
        subprocess.run(["bash", "-c", script], capture_output=True, check=True, env=os.environ).stdout
    )
    user.session.cache.defer = None  # work out on the spot what no view has asked for
    shown = json.loads(WRITERS["json"](gather(user.session.analysis), Paper()))
    for part in ("best", "hand", "test", "predictions", "inversions"):
        assert printed[part] == shown[part]


@pytest.mark.parametrize("seven_bit", [False, True])
def test_the_command_repeats_what_is_on_screen(data, seven_bit):
    user = (
        User(data, seven_bit=seven_bit)
        .ask("x", "1")
        .ask("y", "sqrt(`-y`)")
        .ask("m", "quadratic")
        .ask("exclude_rows", "2,5")
    )
    user.ask("/", '`=g` != "=cmd|a" or x > 3').ask("s", "0.3 seed 7").press("a tab right f tab left").ask(
        "p", "-2, y=4"
    )
    user.ask("e", "command", "run.sh")
    assert Path("run.sh").read_text(encoding="utf-8").isascii() == seven_bit
    run_exported_command(user)


def test_what_options_cannot_say_goes_through_a_workspace(data):
    user = (
        User(data)
        .press("right")
        .ask("add_rows", "30, 100, c", "")
        .ask("e", "command", "work.handfit", "run.sh")
    )
    assert Path("run.sh").read_text() == "handfit fit work.handfit\n"
    run_exported_command(user)


def test_no_text_cell_of_the_rows_can_run(handfit, data):
    slope = handfit("fit --split 0.25 --rows rows.csv --json", data).json["best"]["params"]["slope"]["value"]
    with Path("rows.csv").open(encoding="utf-8") as stream:
        header, *rows = csv.reader(stream)
    assert header == [AWKWARD, "'-y", "'=g", "row", "fitted", "residual", "set", "warnings"]
    assert {row[2] for row in rows} == {"'=cmd|a", "'@b;'+1"}
    assert [row[6] for row in rows].count("test") == 5
    assert float(rows[1][4]) - float(rows[0][4]) == approx(slope)
    assert all(
        float(y) - float(fitted) == approx(float(residual)) for _, y, _, _, fitted, residual, *_ in rows
    )


def test_a_figure_has_the_user_s_words_as_plain_text(handfit, data):
    assert handfit("fit --figure f.svg --title '$5 to $6' --y-title Signal", data).status == 0
    words = {each.text for each in ElementTree.parse("f.svg").iter("{http://www.w3.org/2000/svg}text")}
    assert {"$5 to $6", "Signal", AWKWARD} <= words
    assert handfit("fit lizards --figure f.pdf").status == 0
    assert Path("f.pdf").read_bytes().startswith(b"%PDF")


def test_markdown_escapes_names(handfit, data):
    text = handfit("fit --format markdown", data).out
    assert "\\$HOME; \\`a\\`" in text
    assert "| slope | " in text


def test_nothing_is_overwritten_unasked_and_the_data_never(handfit, data):
    Path("old.txt").write_text("mine")
    Path("link.csv").symlink_to(data)
    before = Path(data).read_bytes()
    assert "--force" in handfit("fit --rows new.csv -o old.txt", data).err
    assert not Path("new.csv").exists()
    assert handfit("fit --force --rows link.csv", data).refuses("link.csv")

    user = User(data).ask("e", "report", "text", "link.csv")
    assert user.session.prompt
    user.answer("old.txt", "no")
    assert Path("old.txt").read_text() == "mine"
    user.answer("old.txt", "yes")
    assert names(Path("old.txt").read_text(encoding="utf-8"), "slope intercept")
    assert Path(data).read_bytes() == before


@pytest.mark.parametrize(
    ("kind", "has"),
    [
        ("figure text", "┤"),
        ("figure svg", "<svg"),
        ("rows only", "pounds,weeks"),
        ("report json", '"format": 1'),
        ("equation LaTeX", "0.5455"),
    ],
)
def test_each_export_is_written(kind, has):
    user = User("lizards").press("b").ask("e", *kind.split())
    user.answer(user.session.prompt.text)
    assert has in next(Path().glob("lizards-*")).read_text(encoding="utf-8")


def test_ascii_spelling_cannot_make_a_formula(handfit):
    Path("d.csv").write_text("x,y,g\n1,2,﹦1+1\n2,3,﹦1+1\n3,5,﹦1+1\n", encoding="utf-8")
    assert ",'=1+1," in handfit("fit d.csv --by g --format csv --ascii").out


def test_a_workspace_stands_for_the_command_only_if_no_option_overruled_it(handfit):
    User("lizards").ask("add_rows", "2 7", "").ask("w", "w.handfit")
    assert handfit("fit w.handfit --command").out == "handfit fit w.handfit\n"
    assert "--save" in handfit("fit w.handfit -m quadratic --command").err


@pytest.mark.parametrize(
    ("saved", "later"),
    [
        ("-m line -m mean", "--by state --share slope"),
        ("--chance resample:3", "--by state --share slope"),
        ("--predict 0.5", "--invert 150"),
        ("--invert 150", "--predict 0.5"),
    ],
)
def test_options_over_a_workspace_keep_its_questions_and_give_a_command_that_runs(handfit, saved, later):
    handfit(f"fit puromycin {saved} --save w.handfit")
    wanted = handfit(f"fit w.handfit {later} --json").json
    found = handfit(handfit(f"fit w.handfit {later} --command").out.removeprefix("handfit"), "--json").json
    assert found["best"] == wanted["best"]
    if "150" in saved + later:
        assert (found["predictions"][0]["x"], found["inversions"][0]["y"]) == (0.5, 150)
