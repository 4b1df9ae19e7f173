"""A workspace and its command give the same fit whatever becomes of presets.toml."""

import json
import shlex
from pathlib import Path

import pytest

from handfit.model import own_presets_path
from support.user import User

MINE = """[mine]
formula = "y = a*sqrt(x) + c"
[bump]
formula = "y = h/(1 + (x - at)^2) + c"
bounds = ["h > 0"]
derived = { "twice h" = "2*h" }
peak = true
"""
EDITED = '[mine]\nformula = "y = a*x"\n[bump]\nformula = "y = b*x"\n[other]\nformula = "y = a*x^0.51 + c"\n'


@pytest.fixture(autouse=True)
def presets():
    rows = (f"{x},{3 * x**0.5 + 2 / (1 + (x - 5) ** 2) + x % 3 / 50}\n" for x in range(1, 15))
    Path("d.csv").write_text("x,y\n" + "".join(rows))
    own_presets_path().parent.mkdir(parents=True)
    own_presets_path().write_text(MINE)
    return own_presets_path()


@pytest.mark.parametrize("models", ["-m mine", "-m 'bump + MINE; b = 2*a'", "-m line -m mine"])
def test_the_file_changes_nothing(handfit, presets, models):
    expected = handfit(f"fit d.csv {models} --json --save w.handfit").json["best"]
    command = shlex.join(shlex.split(handfit("fit w.handfit --command").out)[1:])
    for text in (EDITED, "[not toml", ""):
        presets.write_text(text)
        assert handfit("fit w.handfit --json").json["best"] == expected
        assert handfit(command, "--json").json["best"] == expected


def test_a_kept_model_holds_its_own_and_choosing_again_takes_the_file_s(handfit, presets):
    user = User("d.csv").ask("m", "mine").ask("keep", "old")
    presets.write_text(EDITED)
    assert user.ask("m", "mine; b = 2*a").session.analysis.model.parameters == ("a", "c")
    assert user.ask("m", "mine").session.analysis.model.parameters == ("a",)
    user.ask("w", "w.handfit")
    presets.unlink()
    user = User("w.handfit")
    kept = user.session.analysis.of(user.workspace.taking_up(user.workspace.kept[0]))
    assert (kept.model.parameters, user.session.analysis.model.parameters) == (("a", "c"), ("a",))


def test_format_2_takes_them_from_the_file_once(handfit, presets):
    body = {"source": {"kind": "file", "name": "d.csv"}, "setup": {"model": "mine"}}
    Path("old.handfit").write_text(json.dumps({"handfit_workspace": 2, "workspace": body}))
    expected = handfit("fit old.handfit --json --save new.handfit").json["best"]
    presets.unlink()
    assert handfit("fit new.handfit --json").json["best"] == expected


def test_format_3_opens_whole(handfit):
    """Never change the sample. Its invented lots lie on 3*sqrt(x) + 2 and 2*sqrt(x) + 1, in that order."""
    lines = handfit("fit --format jsonl", Path(__file__).parent / "format_3/sample.handfit").out.splitlines()
    assert [json.loads(line)["best"]["derived"]["total"]["value"] for line in lines] == pytest.approx([5, 3])
