"""Systems of curves, against their closed forms and scipy. All data is invented, but for puromycin."""

import io
import json
import runpy
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import optimize, stats
from scipy.integrate import odeint

from support.messages import numbers_in

CHAIN = "dA/dt = -k1*A; dB/dt = k1*A - k2*B; B(0) = 0"
CLOSED = "A = A0*exp(-k1*t); B = k1/(k2 - k1)*(A - A0*exp(-k2*t))"
T = np.array([0, 1, 2, 3, 5, 7, 10, 14, 20, 30, 40.0])


def chain(k1, k2, start, t=T):
    return start * np.array([np.exp(-k1 * t), k1 / (k2 - k1) * (np.exp(-k1 * t) - np.exp(-k2 * t))])


def write(name="d.csv", start=100, seed=0):
    a, b = chain(0.25, 0.08, start) + np.random.default_rng(seed).normal(0, [[1.5], [0.5]], (2, len(T)))
    table = pd.DataFrame({"t": T, "A": a, "B": b})
    table.to_csv(name, index=False)
    return table


def figures(record, names=None):
    found = {**record["best"]["params"], **record["best"].get("derived", {})}
    return np.array(
        [[found[n]["value"], found[n]["stderr"], *found[n]["ci95"]] for n in names or sorted(found)]
    )


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--scatter pooled --split kfold:3",
        "--limits 3, --predict 12",
        "--sigma 1.5 --x-sigma 0.05 --where t>0",
    ],
)
def test_equations_give_what_their_closed_form_does(handfit, options):
    write()
    integrated, closed = (
        handfit(f"fit d.csv --json {options} -m", f"{each}; half = log(2)/k2").json
        for each in (CHAIN, CLOSED)
    )
    assert figures(integrated) == approx(figures(closed), rel=2e-4)


def test_one_scatter_is_least_squares_in_a_wide_table_and_a_long_one(handfit):
    table = write()
    long = pd.concat(
        [table.melt("t", var_name="species"), pd.DataFrame({"t": T, "species": "C", "value": 1})]
    )
    long.to_csv("long.csv", index=False)
    y = table[["A", "B"]].to_numpy().T
    best = optimize.least_squares(
        lambda p: (chain(*p) - y).ravel(), [0.25, 0.08, 100], xtol=1e-12, ftol=1e-12
    ).x
    for source in ("d.csv", "long.csv -x t -y value --by species"):
        ran = handfit(f"fit {source} --json --scatter pooled -m", CHAIN)
        assert figures(ran.json, ["k1", "k2", "A0"])[:, 0] == approx(best, rel=1e-6)
    assert ran.note("unmodelled").figures == {"labels": ("C",)}


def test_a_scatter_each_takes_no_account_of_units(handfit):
    table = write()
    table.assign(B=table.B * 1e-6).to_csv("small.csv", index=False)
    scaled = "dA/dt = -k1*A; dM/dt = k1*A - k2*M; M(0) = 0; B = M/1e6"
    assert figures(handfit("fit small.csv --json -m", scaled).json) == approx(
        figures(handfit("fit d.csv --json -m", CHAIN).json), rel=1e-4
    )


def test_experiments_share_rates_and_keep_their_own_start(handfit):
    runs = pd.concat(
        [write(start=start, seed=start).assign(run=run) for run, start in (("p", 100), ("q", 40))]
    )
    runs.to_csv("d.csv", index=False)
    y = runs[["A", "B"]].to_numpy().T
    best = optimize.least_squares(
        lambda p: (np.hstack([chain(*p[:2], each) for each in p[2:]]) - y).ravel(), [0.25, 0.08, 100, 40]
    ).x
    record = handfit(
        "fit d.csv --by run --share k1,k2 --scatter pooled --json -m", f"{CHAIN}; r = A0[p]/A0[q]"
    ).json
    found = figures(record, ["k1", "k2", "A0[p]", "A0[q]", "r"])[:, 0]
    assert found == approx([*best, best[2] / best[3]], rel=1e-5)


@pytest.mark.parametrize("shared", ["k1,k2", "k2"])
def test_experiments_are_compared_by_an_f_test(handfit, shared):
    y = np.hstack([chain(k1, 0.08, 100) for k1 in (0.25, 0.24)]) + np.random.default_rng(1).normal(
        size=(2, 22)
    )
    runs = pd.DataFrame({"run": np.repeat(["p", "q"], len(T)), "t": np.tile(T, 2), "A": y[0], "B": y[1]})
    runs.to_csv("d.csv", index=False)

    def sse(last):
        def misses(p):
            return (np.hstack([chain(p[3], p[0], p[1]), chain(p[last], p[0], p[2])]) - y).ravel()

        return 2 * optimize.least_squares(misses, [0.08, 100, 100, 0.25, 0.25][: last + 1]).cost

    record = handfit(f"fit d.csv --by run --share {shared} --scatter pooled --json -m", CHAIN).json
    f = (sse(3) - sse(4)) / (sse(4) / 39)
    assert record["differs"]["k1"] == approx({"f": f, "p": stats.f.sf(f, 1, 39)}, rel=1e-3)


def test_groups_that_lend_their_values_end_where_each_would_alone(handfit):
    pd.concat([write(start=each, seed=each).assign(run=each) for each in (100, 60, 300)]).to_csv(
        "d.csv", index=False
    )
    integrated, closed = (
        [figures(json.loads(line)) for line in handfit("fit d.csv --by run --json -m", each).out.splitlines()]
        for each in ("dA/dt = -k*A", "A = A0*exp(-k*t)")
    )
    assert len(integrated) == 3
    assert np.array(integrated) == approx(np.array(closed), rel=2e-4)


def test_an_oscillation_is_found_from_one_of_its_states(handfit):
    t = np.linspace(0, 30, 60)
    prey = odeint(lambda s, _: (s[0] * (0.6 - 0.3 * s[1]), s[1] * (0.02 * s[0] - 0.9)), (20, 1), t)[:, 0]
    pd.DataFrame({"year": 1990 + t, "N": prey.round(1)}).to_csv("d.csv", index=False)
    model = "dN/dyear = N*(a - b*P); dP/dyear = P*(d*N - c); P(1990) = 1"
    found = figures(handfit("fit d.csv --json -m", model).json, ["a", "b", "d", "c", "N0"])[:, 0]
    assert found == approx([0.6, 0.3, 0.02, 0.9, 20], rel=0.01)


def test_a_lag_and_a_reading_agree_with_the_closed_form(handfit):
    t = np.linspace(0, 12, 25)
    c = 8 * (1 - np.exp(-0.6 * np.maximum(t - 2.3, 0))) + np.random.default_rng(0).normal(0, 0.1, 25)
    pd.DataFrame({"t": t, "c": c}).to_csv("d.csv", index=False)
    integrated = handfit("fit d.csv --json -m", "dc/dt = r*(t > lag) - k*c; c(0) = 0").json
    closed = handfit("fit d.csv --json -m", "c = r/k*(1 - exp(-k*max(t - lag, 0)))").json
    assert figures(integrated) == approx(figures(closed), rel=1e-3)

    write()
    integrated, closed = (
        handfit("fit d.csv --json --invert 30 -m", each).json["inversions"][0]
        for each in ("dA/dt = -k*A", "A = A0*exp(-k*t)")
    )
    assert [integrated["x"], *integrated["ci95"]] == approx([closed["x"], *closed["ci95"]], rel=1e-4)


def test_an_interval_goes_on_where_a_constant_passes_through_infinity(handfit):
    t = np.arange(8.0)

    def logistic(r, crowding, start):
        return 1 / (crowding + (1 / start - crowding) * np.exp(-r * t))

    n = logistic(0.6, 0.1, 0.5) + np.random.default_rng(6).normal(0, 0.45, 8)
    pd.DataFrame({"t": t, "N": n}).to_csv("d.csv", index=False)
    low = figures(handfit("fit d.csv --json -m", "dN/dt = r*N*(1 - N/K)").json, ["r"])[0, 2]
    best = optimize.least_squares(lambda p: logistic(*p) - n, [0.6, 0.1, 0.5])
    held = optimize.least_squares(lambda p: logistic(low, *p) - n, [-0.02, 1])
    assert (held.cost / best.cost - 1) * 5 == approx(stats.t.ppf(0.975, 5) ** 2, rel=0.01)


def test_rates_that_can_trade_places_are_named(handfit):
    write()
    model = "dP/dt = -k1*P; dQ/dt = k1*P - k2*Q; Q(0) = 0; B = Q"
    free, ordered = (handfit("fit d.csv --json -m", each) for each in (model, f"{model}; k1 < k2"))
    assert {"k1", "k2"} <= free.note("rival").figures["values"].keys()
    assert figures(free.json, ["k1", "k2"]) == approx(figures(ordered.json, ["k2", "k1"]), rel=1e-3)
    assert not ordered.json["warnings"]


@pytest.mark.parametrize(
    ("model", "status", "cause"),
    [
        ("dA/dt = -k*A; dA/dt = j", 2, "A"),
        ("dP/dt = -k*P", 2, "P y"),
        ("dA/dt = -k*A; A(0) = a*t", 2, "A(0) t"),
        ("dA/dt = -k*A; Q(0) = 1", 2, "Q A"),
        ("dA/dt = -k*A; dB/dt = A; A(0) = a; B(1) = 0", 2, "B(0)"),
        ("d2A/dt2 = -k*A", 2, "dy/dx dv/dx"),
        ("dA/dt = -k*A; dB/dx = k*A", 2, "t dt"),
        ("dA/dt = -k*A; A(a) = 1", 2, "A(0)"),
        ("dA/dt = -k*A; A > 0", 2, "A"),
        ("dA/dt = -k*A*B", 2, "B t --by"),
        ("; ".join(f"dS{each}/dt = -k" for each in range(21)), 2, "20"),
        (f"{CHAIN}; lod = 3*S", 2, "lod S --scatter"),
        ("dA/dt = -j*k*A", 1, "j k"),
        ("dA/dt = -k*A; A(-9000) = a", 1, "-9000 A(0)"),
    ],
)
def test_bad_systems_are_named(handfit, model, status, cause):
    write()
    assert handfit("fit d.csv -m", model).refuses(cause, status)


@pytest.mark.parametrize("model", ["dA/dt = -k*A; A(0) = a*day", "dA/dt = -k*A*day"])
def test_the_time_is_no_condition_under_its_column_s_name(handfit, model):
    write().rename(columns={"t": "day"}).to_csv("d.csv", index=False)
    assert handfit("fit d.csv -x day -m", model).refuses("day")


def test_a_formula_that_names_its_y_asks_only_for_x(handfit):
    write().rename(columns={"t": "day"}).to_csv("d.csv", index=False)
    ran = handfit("fit d.csv -m", "dA/dt = -k*A")
    assert ran.refuses("-x day") and "-y" not in ran.err
    ran = handfit("fit d.csv --subject day -m", CHAIN)
    assert ran.refuses("day B") and "--noise" not in ran.err


def test_an_experiment_s_own_parameter_rests_on_its_own_subjects(handfit):
    tables = (write(seed=mouse).assign(mouse=mouse, run="pq"[mouse // 4]) for mouse in range(8))
    pd.concat(tables).to_csv("d.csv", index=False)
    ran = handfit("fit d.csv --by run --subject mouse --share k2 --json -m", CLOSED)
    for name, subjects in (("k1[p]", 4), ("A0[q]", 4), ("k2", 8)):
        _, error, low, high = figures(ran.json, [name])[0]
        assert (high - low) / 2 == approx(stats.t.ppf(0.975, subjects - 1) * error, rel=0.01)
    assert "few subjects" in ran.kinds


def test_each_response_reports_its_own_scatter(handfit):
    observed = write()[["A", "B"]].to_numpy().T
    rows = pd.read_csv(io.StringIO(handfit("fit d.csv --format csv -m", CHAIN).out))
    sse = ((observed - chain(*rows.loc[0, ["k1", "k2", "A0"]])) ** 2).sum(axis=1)
    expected = np.sqrt(sse / (len(T) - 3 / 2))
    assert rows.s.to_numpy() == approx(expected, rel=1e-5)
    assert all(f"{each:.4g}" in handfit("fit d.csv -m", CHAIN).out for each in rows.s)


def test_the_exported_programs_run(handfit, capfd):
    write().rename(columns={"A": "parent drug", "B": "lambda"}).to_csv("d.csv", index=False)
    model = "d`parent drug`/dt = -k1*`parent drug`; dlambda/dt = k1*`parent drug` - k2*lambda; lambda(0) = 0"
    values = figures(handfit("fit d.csv --json -m", model).json, ["k1", "k2", "parent drug0"])[:, 0]
    Path("s.py").write_text(handfit("fit d.csv --equation python -m", model).out)
    assert np.array([*runpy.run_path("s.py")["curves"](T).values()]) == approx(chain(*values), abs=1e-5)
    if shutil.which("Rscript"):
        Path("s.R").write_text(handfit("fit d.csv --equation r -m", model).out)
        printed = subprocess.run(["Rscript", "s.R"], capture_output=True, text=True, check=True).stdout
        assert approx(chain(*values), abs=1e-4) == np.loadtxt(printed.splitlines()[1:])[:, 2:].T


def test_a_value_or_a_bound_holds_in_one_group(handfit):
    table = pd.read_csv(Path(__file__).parents[2] / "datasets/puromycin.csv")
    best = optimize.least_squares(
        lambda p: (
            np.where(table.state == "treated", 200, p[0]) * table.conc / (p[1] + table.conc) - table.rate
        ),
        [160, 0.05],
        x_scale="jac",
    ).x
    command = "fit puromycin --by state --share km --json"
    for more in ("-m michaelis-menten --fix vmax[treated]=200", "-m 'michaelis-menten; vmax[treated] < 200'"):
        assert figures(handfit(f"{command} {more}").json, ["vmax[untreated]", "km"])[:, 0] == approx(
            best, rel=1e-4
        )
        repeated = handfit(f"{command} {more} --command").out.removeprefix("handfit")
        assert handfit(f"{repeated} --json").json == handfit(f"{command} {more}").json
    assert handfit(f"{command} -m michaelis-menten --fix vmax[treatd]=200").refuses("treatd treated")


def test_a_formula_may_use_the_column_that_makes_the_groups(handfit):
    model = 'rate = (vmax + more*(state == "treated"))*conc/(km + conc)'
    grouped = handfit("fit puromycin --by state --share all --json -m", model).json
    assert figures(grouped) == approx(figures(handfit("fit puromycin --json -m", model).json), rel=1e-4)


def test_a_curve_whose_rows_are_refused_is_named_as_the_cause(handfit):
    a, b = chain(0.25, 0.08, 100)
    pd.DataFrame({"t": T, "A": a, "B": b}).to_csv("d.csv", index=False)
    assert handfit("fit d.csv --noise relative -m", CHAIN).refuses("B: 0")


@pytest.mark.parametrize("model", [CHAIN, CLOSED])
def test_a_value_for_the_only_response_that_uses_it_is_the_plain_value(handfit, model):
    write()
    labelled, plain = (
        handfit(f"fit d.csv -m '{model}' --json --fix {k2}=0.08").json for k2 in ("k2[B]", "k2")
    )
    assert labelled["best"] == plain["best"]


def test_a_value_for_one_response_of_one_run_is_used_or_refused(handfit):
    pd.concat([write(seed=run).assign(run=f"r{run}") for run in (1, 2)]).to_csv("d.csv", index=False)
    command = f"fit d.csv -m '{CLOSED}' --by run --json"
    assert handfit(f"{command} --fix 'k2[B, r1]=0.07'").json["best"]["params"]["k2[r1]"]["value"] == 0.07
    assert handfit(f"{command} --fix 'k1[B, r1]=0.2'").refuses("k1[r1]")


def test_equations_go_out_as_latex_and_not_to_a_spreadsheet(handfit):
    write()
    k1, k2, start = figures(handfit("fit d.csv --json -m", CHAIN).json, ["k1", "k2", "A0"])[:, 0]
    written = handfit("fit d.csv --equation latex -m", CHAIN).out
    assert numbers_in(written) == approx([-k1, k1, k2, 0, start, 0, 0], rel=1e-3)
    assert handfit("fit d.csv --equation spreadsheet -m", CHAIN).refuses("python r")
