"""What a newcomer meets: doubts in plain words, colours that mean one thing, a name typed too soon."""

import re

import numpy as np

from handfit.analysis.results.findings import are_errors_off
from handfit.app.widgets.pane.scores import pane_checks
from handfit.plot.canvas import Canvas, Style
from handfit.plot.histogram import draw_side_histogram
from support.user import User


def test_a_figure_s_name_may_be_typed_in_place_of_a_choice(tmp_path):
    name = str(tmp_path / "mine.svg")
    assert User("lizards").ask("e", name).session.prompt.text == name


def test_the_split_s_equation_is_magenta_only_when_it_is_yours_alone():
    user = User("puromycin").ask("m", "michaelis-menten").press("4")
    assert user.explorer.draw().styles[1, 1] == Style.BEST
    assert user.press("right").explorer.draw().styles[1, 1] == Style.HAND


def test_a_verdict_that_is_withheld_has_its_check_in_the_pane():
    user = User("penguins").ask("g", "species").press("share")
    assert are_errors_off(user.session.analysis) and re.search(r"! \w.*\b5\b", user.screen)
    assert "spread" in [each.kind for each in pane_checks(user.session.analysis)]


def test_few_residuals_in_a_tall_plot_pile_up_without_gaps():
    canvas = Canvas.blank(10, 40)
    draw_side_histogram(canvas, np.tile([0, 1], 20))
    assert (canvas.glyphs[:, 0] == ord("█")).all()
