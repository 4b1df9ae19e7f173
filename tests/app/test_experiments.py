"""Chance, Explain, moving a point, simulating and predicting with your own line."""

import io
import re
from itertools import count, permutations
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from pytest import approx

from handfit.analysis.inputs.simulation import parse_simulation, simulated_rows
from handfit.analysis.results.experiment import drawing, experiment
from handfit.errors import InputError
from handfit.fitting import solve_group
from handfit.report.command_line import fit_arguments
from handfit.workspace import Simulation
from support.user import User


def table(name, **columns):
    np.savetxt(name, np.array([*columns.values()]).T, delimiter=",", header=",".join(columns), comments="")
    return name


def test_the_share_of_shuffles_is_the_exact_permutation_p(handfit):
    x, y = np.arange(6.0), np.array([2.0, 1, 4, 3, 7, 4])
    sizes = np.abs(np.array(list(permutations(y))) @ (x - x.mean()))
    exact = np.mean(sizes >= sizes[0])  # ties count
    found = handfit("fit --json --chance shuffle:5000 -x x -y y", table("a.csv", x=x, y=y)).json["chance"]
    assert found["as_good"] / 5000 == approx(exact, abs=3.5 * np.sqrt(exact * (1 - exact) / 5000))


def test_slow_draws_are_announced_and_come_out_the_same(handfit, monkeypatch):
    table("a.csv", x=np.arange(12.0), y=np.arange(12.0) % 5, g=np.arange(12) % 2)
    command = "fit a.csv -x x -y y --by g --json --chance shuffle:1000"
    quick = handfit(command)
    clock = SimpleNamespace(monotonic=count(step=3).__next__)  # so two runs, of 10 draws in all, take 6 s
    monkeypatch.setattr("handfit.analysis.results.experiment.time", clock)
    slow = handfit(command)
    assert "minute" not in quick.err
    assert re.search(r"\b20 minutes", slow.err)
    assert slow.out == quick.out


@pytest.mark.parametrize(
    "options", ["", "-m michaelis-menten", "--sigma sd", "--noise counts", "--sigma sd --x-sigma sx"]
)
@pytest.mark.parametrize("kind", ["shuffle", "resample"])
def test_each_draw_is_the_best_fit_to_its_rows(handfit, options, kind):
    x, random = np.linspace(1, 9, 25), np.random.RandomState(1)
    y = random.poisson(60 * x / (2 + x))
    table("a.csv", x=x, y=y, sd=random.uniform(4, 8, 25), sx=np.full(25, 0.1))
    assert handfit(f"fit a.csv -x x -y y {options} --chance {kind}:3:5 --save a.handfit").status == 0
    analysis = User("a.handfit").press("8").session.analysis
    found = experiment(analysis)
    rows = drawing(analysis)(2, np.random.RandomState(99)).sample
    alone = solve_group(analysis.group_problem.on(rows))
    assert found.curve(2)(rows.variables) == approx(alone.curve(rows.variables), rel=1e-3)


def test_a_wave_found_in_noise_is_not_taken_for_real(handfit):
    """A shuffle that only descended from the wave that was found would never match it."""
    random = np.random.RandomState(3)
    table("a.csv", x=np.arange(30.0), y=random.standard_normal(30))
    record = handfit("fit a.csv -x x -y y -m sine --json --chance shuffle:10").out
    assert int(re.search(r'"as_good": (\d+)', record)[1]) >= 2


def test_resamples_that_determine_nothing_are_counted(handfit):
    found = handfit("fit anscombe -x x4 -y y4 --json --chance resample:1000").json["chance"]
    assert found["undetermined"] / 1000 == approx((10 / 11) ** 11, abs=0.05)  # the lone x is never picked


def test_new_samples_have_the_standard_error_and_the_coverage_of_theory():
    user = User("lizards").ask(":", "simulate").answer("slope=2 noise=3 n=50").press("sample_anew enter")
    found = experiment(user.session.analysis)
    assert found.spread("slope") == approx(3 / np.sqrt(47 * 100 / 12), rel=0.08)
    assert found.caught("slope").mean() == approx(0.95, abs=0.025)
    assert {found.caught("slope").sum(), 2} <= set(user.status_figures)


def test_an_experiment_is_seeded_undone_and_repeated(handfit):
    user = User("lizards")
    before = user.workspace.extras
    assert user.press("8").workspace.extras == before
    first = experiment(user.press("right right").session.analysis).figures["slope"]
    found = experiment(user.press("enter").session.analysis)
    assert found.figures["slope"][:2] == approx(first)
    share = f"{found.as_good.sum()} of 1,000 shuffles"
    assert share in user.prose
    assert share in handfit("fit", *fit_arguments(user.session.analysis)).prose
    assert "2 shuffles" in user.press("u").prose


def test_escape_keeps_the_draws_that_are_in():
    user = User("puromycin").ask("m", "michaelis-menten").press("resample right")
    user.explorer.press("enter")
    user.glance()
    user.press("escape")
    assert user.workspace.look.view == "chance"
    assert 1 <= user.workspace.extras.chance.count < 1000


def test_what_chance_cannot_change_is_refused(handfit):
    for options, cause in (("shuffle -m mean", " x"), ("new", "simulat"), ("shuffle:99999", "10,000")):
        ran = handfit(f"fit lizards --chance {options}")
        assert ran.status == 2 and cause in ran.err


def test_seed_picks_the_draws_unless_they_or_a_split_have_it(handfit):
    def draws(options):
        return handfit(f"fit lizards --json --chance {options}").json["chance"]

    assert draws("resample:20 --seed 7") == draws("resample:20:7") != draws("resample:20")
    assert draws("resample:20:0 --seed 7")["seed"] == draws("resample:20 --seed 7 --split 0.25")["seed"] == 0


def test_groups_are_drawn_apart_or_refused(handfit):
    line = "fit puromycin --by state --chance resample:100"
    assert re.search(r"untreated: [^.]*\b100 resamples", handfit(line).prose)
    assert handfit(line, "--share", "slope").status == 2


def test_moving_a_point_is_a_correction():
    x, y = np.arange(1.0, 7), np.array([1.0, 3, 2, 5, 4, 21])
    content = Path(table("a.csv", x=x, y=y)).read_bytes()
    user = User("a.csv").press("move_point up up up right")
    x[0], y[0] = 1.2, 4
    assert user.best("slope") == approx(np.polyfit(x, y, 1)[0], rel=1e-3)
    assert f"r {np.corrcoef(x, y)[0, 1]:.3g}, was" in user.prose
    assert user.press("down down down left").workspace.edits.corrections == ()
    assert user.press("tab up up u").workspace.edits.corrections == ()
    assert Path("a.csv").read_bytes() == content


def test_a_point_moves_on_a_transformed_axis():
    user = User("mammals").ask("y", "log10(brain)").press("move_point up")
    (moved,) = user.workspace.edits.corrections
    assert (moved.column, float(moved.text)) == ("brain", approx(44.5 * 10**0.2))


def test_explain_goes_through_the_pane_and_changes_nothing():
    user = User("lizards").press("left " * 10 + "up b")
    before, said = user.workspace, {}
    while user.press("d").session.mode:
        said[user.session.topic] = user.status_figures
    assert user.workspace == before
    assert len(said) == 10
    assert said["slope"] == [-0.5, 2, 1]  # with a run and its fall
    assert said["bias"] == [0.2, 0.2]
    assert said["R²"][1:4] == approx([27.6, 16.3, 100 * (1 - 16.3 / 27.6)], abs=0.05)


def test_explain_keeps_a_hidden_r_hidden():
    user = User("lizards").press("guess")
    while user.press("d").session.mode:
        assert "0.65" not in user.screen


def test_a_stored_simulation_draws_the_rows_that_it_always_did():
    random = np.random.RandomState(7)
    x, noise = random.standard_normal((2, 5))
    for given, r in ((0.6, 0.6), (None, random.uniform(-1, 1))):
        rows = simulated_rows(Simulation(given, 5, 7))
        assert np.array(rows).tolist() == np.round([x, r * x + np.sqrt(1 - r**2) * noise], 6).tolist()


def test_simulating_a_line(handfit):
    rows = handfit("simulate --slope -2 --intercept 7 --noise 0.5 -n 4000").out
    x, y = np.loadtxt(io.StringIO(rows), delimiter=",", skiprows=1).T
    assert [*np.polyfit(x, y, 1), np.std(y - 7 + 2 * x)] == approx([-2, 7, 0.5], abs=0.05)
    assert handfit("simulate --slope 1 -r 0.5").status == handfit("simulate --noise -1").status == 2
    assert parse_simulation("r = 0.6, 200 seed 1") == Simulation(0.6, 200, 1)
    with pytest.raises(InputError, match="slop"):
        parse_simulation("slop=2")
    assert "true" in User("lizards").ask("simulate", "slope=2").press("true_line").screen.splitlines()[1]


def test_guesses_are_scored_once_and_differ_each_time():
    assert len({parse_simulation("? 50").seed for _ in range(3)}) > 1
    user = User("lizards").ask("simulate", "? 50")
    r = user.session.analysis.r
    assert 80 in user.ask("guess", f"{r - np.copysign(0.1, r):.6f}").status_figures
    assert len(user.press("guess").ask("guess", f"{r:.6f}").session.guesses) == 1
    user.press("draw_again")
    assert {100, 90, 2} <= set(user.ask("guess", f"{user.session.analysis.r:.6f}").status_figures)


def test_predicting_with_your_own_line(handfit):
    best_alone = User("lizards").ask("p", "4").status_figures
    assert User("lizards").ask("enter", "slope=-1, intercept=10").ask("p", "4").status_figures == [
        *best_alone,
        6,
    ]
    hand = handfit("fit lizards --set slope=-1,intercept=10 --predict 4 --invert 7 --json").json["hand"]
    assert hand["predictions"] == [{"x": 4, "y": approx(6)}]
    assert hand["inversions"] == [{"y": 7, "x": approx(3)}]
