"""Systems and the values of one group, by keys. The chain's data is invented."""

from pathlib import Path

import numpy as np
from pytest import approx

from handfit.analysis.hand.every_group import hand_curves, total_scores
from handfit.analysis.hand.hand_model import HandModel
from handfit.analysis.hand.loss_curves import loss_curve
from support.user import User


def chain():
    t, noise = np.linspace(0, 20, 11), np.random.default_rng(0).normal(0, [[2], [0.3]], (2, 11))
    a, b = 100 * np.array([np.exp(-0.3 * t), 1.5 * (np.exp(-0.1 * t) - np.exp(-0.3 * t))]) + noise
    np.savetxt("d.csv", np.c_[t, a, b], delimiter=",", header="t,parent,metabolite", comments="")
    return User("d.csv").answer("t", "parent").ask("m", "consecutive")


def test_a_nudge_moves_every_response_and_never_beats_the_best():
    user = chain()
    analysis, at = user.session.analysis, {"t": np.array([4.0])}
    best = analysis.best.values
    assert [best["k1"], best["k2"]] == approx([0.3, 0.1], rel=0.05)
    assert loss_curve(HandModel(analysis.detached()), "k1", 0.01).lowest == approx(
        (best["k1"], analysis.fit.scores.loss), rel=1e-3
    )
    user.press("right")
    k1, k2, start = user.session.hand_model.values.values()
    curves = hand_curves(user.session.analysis)
    assert curves["parent"](at) == approx(start * np.exp(-4 * k1))
    assert curves["metabolite"](at) == approx(start * k1 / (k2 - k1) * (np.exp(-4 * k1) - np.exp(-4 * k2)))
    assert k1 > best["k1"]
    assert total_scores(user.session.analysis).loss > analysis.fit.scores.loss
    assert not user.press("u scatter").session.analysis.problem.has_own_scatters


def test_a_state_that_is_not_measured_can_be_drawn():
    user = chain().ask("m", "dgut/dt = -ka*gut; dmetabolite/dt = ka*gut - ke*metabolite; metabolite(0) = 0")
    assert "⠒⠒ gut" not in user.screen
    assert "⠒⠒ gut" in user.press("show_states").screen


def test_a_value_is_fixed_retyped_and_freed_in_one_group():
    user = User("puromycin").ask("m", "michaelis-menten").ask("g", "state")
    before = user.session.analysis.fit.groups["untreated"].values
    name = user.session.selected
    fits = user.press("fix_in_group").ask("enter", "0.1").session.analysis.fit.groups
    assert (fits["treated"].values[name], fits["untreated"].values) == (0.1, approx(before))
    assert not user.press("f").workspace.setup.fixed


def test_sharing_among_experiments_keeps_the_parameter_selected():
    rows = [f"{run},{t},{t * k + t % 2},{t * t - t % 3}" for run, k in (("p", 2), ("q", 3)) for t in range(6)]
    Path("d.csv").write_text("\n".join(["run,t,A,B", *rows]) + "\n")
    user = User("d.csv").answer("t", "A").ask("m", "A = a + b*t; B = c*t^2").ask("g", "run")
    user.session.look(selected="c[p]")
    assert user.press("share").session.selected == "c"
    assert user.press("share").session.selected == "c[p]"


def test_the_split_view_names_the_one_response_that_it_shows():
    assert "parent, metabolite" in (user := chain()).screen
    assert "parent, metabolite" not in user.press("4").screen
