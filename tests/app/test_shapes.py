import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from handfit.model import PRESETS
from support.user import User


def spectrum():
    """Invented: peaks at 3 and 7 on a slope."""
    x = np.linspace(0, 10, 101)
    y = 1 + 0.2 * x + 4 * np.exp(-((x - 3) ** 2) / 0.5) + 2 * np.exp(-((x - 7) ** 2) / 0.32)
    y += np.random.default_rng(0).normal(0, 0.03, len(x))
    np.savetxt("s.csv", np.column_stack([x, y]), delimiter=",", header="x,y", comments="")
    return Path("s.csv")


def test_the_picker_groups_draws_and_filters_the_presets():
    user = User("puromycin").press("m")
    line, saturation = PRESETS["line"], PRESETS["michaelis-menten"]
    assert re.search(f"{line.field}.*▁.*▇ +line +{line.about}", user.screen, re.S | re.I)
    user.session.prompt.type("satur")
    assert saturation.field.lower() in user.screen.lower() and line.about not in user.screen
    assert user.answer("dec").workspace.setup.model == "decay"


def test_peaks_are_added_at_the_largest_residual_and_the_weakest_is_removed():
    user = User(spectrum()).press("add_peak add_peak")
    values = user.session.analysis.best.values
    assert user.workspace.setup.model == "2*gaussian + line"
    assert [values["center1"], values["center2"]] == pytest.approx([3, 7], abs=0.02)
    area = re.search(r"peak +center +fwhm +area.*? 1 +3.0\d* +1.1\d* +(\S+)", user.screen, re.S)[1]
    assert float(area) == pytest.approx(4 * 0.5 * np.sqrt(2 * np.pi), rel=0.02)
    assert user.press("remove_peak").session.analysis.best.values["center"] == pytest.approx(3, abs=0.02)
    assert user.press("remove_peak remove_peak").workspace.setup.model == "line" and user.is_warned


def test_a_peak_stays_where_the_cursor_put_it():
    user = User(spectrum()).press("i")
    user.session.look(row=69)
    assert user.press("add_peak").session.analysis.best.values["center"] == pytest.approx(7, abs=0.2)
    user.session.look(row=31)
    assert user.press("add_peak").session.analysis.best.values["center1"] == pytest.approx(3, abs=0.02)
    assert user.press("remove_peak").session.analysis.best.values["center"] == pytest.approx(7, abs=0.2)


def test_suggestions_arrive_one_by_one_beside_a_kept_model(monkeypatch):
    few = {name: PRESETS[name] for name in ("line", "mean", "quadratic", "log", "michaelis-menten", "hill")}
    monkeypatch.setattr("handfit.analysis.results.auto.PRESETS", few)
    user = User("puromycin").ask("m", "a*x/(b + x)").ask("keep", "mine")
    for key in ("space", "m", "s"):
        user.explorer.press(key)
    assert "quadratic" in user.glance() and "hill" not in user.glance()
    assert re.search(r"ΔAICc.*F test p.*hill.*A mine", user.screen, re.S)
    assert user.workspace.setup.model == "a*x/(b + x)"
    assert user.press("down enter").workspace.setup.model == "hill"
    assert re.search(r"\blog\b[^.]*hill", user.press("5").prose)
    assert "hill" not in user.press("7 delete").screen


def test_several_models_open_at_once_and_the_first_is_taken():
    user = User("puromycin")
    user.session.workspace = replace(user.workspace, candidates=("line", "hill"), is_choosing=True)
    assert "hill" in user.status and user.workspace.setup.model == "hill"


def test_a_formula_is_saved_as_a_preset(handfit):
    user = (
        User("puromycin").ask("m", "top*(1 - exp(-k*x))").ask("save_preset", "uptake: fills and levels off")
    )
    expected = user.session.analysis.best.values["k"]
    assert re.search(r"▇ +uptake +fills", user.press("m").screen)
    assert handfit("fit puromycin -m uptake --json").json["best"]["params"]["k"]["value"] == pytest.approx(
        expected
    )


def test_the_components_of_a_sum_are_drawn_in_a_printed_plot_and_a_figure(handfit):
    command = f"fit {spectrum()} --plot -m"
    assert "components" in handfit(f"{command} '2*gaussian + line' --figure f.svg").out
    assert "components" in Path("f.svg").read_text()
    assert "components" not in handfit(f"{command} gaussian").out


def test_a_ranking_ends_where_each_model_needs_a_worker_for_its_rows(monkeypatch):
    monkeypatch.setattr("handfit.analysis.core.CHANGE_ROWS", 5)
    user, models = User("puromycin"), ("mean", "origin", "line", "quadratic", "cubic", "log")
    user.session.workspace = replace(user.workspace, candidates=models, is_choosing=True)
    assert re.search(r"cubic.*quadratic", user.press("7").screen) and user.workspace.setup.model == "log"
