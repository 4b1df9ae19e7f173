"""Many fits at once, the small commands, and life in a pipeline."""

import csv
import io
import json
import os
import subprocess
from pathlib import Path

import numpy as np
from pytest import approx

from handfit import __version__
from handfit.analysis.inputs.sources import datasets
from support.terminal import HANDFIT


def test_each_group_gets_a_row(handfit):
    ran = handfit("fit puromycin -m michaelis-menten --by state --format csv")
    treated, untreated = csv.DictReader(io.StringIO(ran.out))
    assert (treated["group"], treated["n"]) == ("treated", "12")
    assert float(treated["km"]) == approx(0.0641212818951)  # R's nls
    assert float(untreated["vmax_stderr"]) == approx(6.48024572429)


def test_simulate_is_seeded_and_has_the_chosen_correlation(handfit):
    first, again, other = (handfit(f"simulate -r -0.6 -n 5000 --seed {seed}").out for seed in (3, 3, 4))
    assert first == again != other
    x, y = np.loadtxt(io.StringIO(first), delimiter=",", skiprows=1).T
    assert np.corrcoef(x, y)[0, 1] == approx(-0.6, abs=0.03)
    assert handfit("simulate -r 2").status == 2


def test_every_data_set_is_listed_with_its_source_and_fits(handfit):
    listed = handfit("datasets").out
    names = [line.split()[0] for line in listed.splitlines()[:-1] if line[:1].isalpha()]
    assert names == list(datasets())
    assert all(each.source in " ".join(listed.split()) for each in datasets().values())
    assert [name for name in names if handfit(f"fit {name} --json").json["data"]["dropped"]] == ["elisa"]


def test_help_leads_with_examples(handfit):
    assert handfit("--version").out == f"handfit {__version__}\n"
    for line, example in (("--help", "handfit penguins"), ("fit -h", "handfit fit penguins")):
        assert example in "".join(handfit(line).out.splitlines()[:4])


def test_standard_input_and_a_closed_pipe():
    ran = subprocess.run(
        [*HANDFIT, "fit", "-", "--json"], input="x y\n1 3\n2 5\n3 7\n", capture_output=True, text=True
    )
    assert json.loads(ran.stdout)["best"]["params"]["intercept"]["value"] == approx(1)
    reading, writing = os.pipe()
    os.close(reading)
    ran = subprocess.run([*HANDFIT, "fit", "penguins"], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert ran.stderr == b""


def test_following_a_pipe_reports_until_it_ends():
    with subprocess.Popen(
        [*HANDFIT, "fit", "-", "--follow", "--json"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as fit:
        fit.stdin.write("x,y\n1,2\n2,4\n3,6\n")
        fit.stdin.flush()
        assert json.loads(fit.stdout.readline())["best"]["n"] == 3
        fit.stdin.write("4,8\n")
        fit.stdin.close()
        assert json.loads(fit.stdout.readlines()[-1])["best"]["n"] == 4
    assert fit.returncode == 0


def test_a_table_gives_the_solution_within_the_data_first(handfit):
    Path("a.csv").write_text("x,y\n1,1.1\n2,3.9\n3,9.1\n4,15.9\n5,25\n")
    (row,) = csv.DictReader(io.StringIO(handfit("fit a.csv -m quadratic --invert 9 --format csv").out))
    assert float(row["x_at_9_low"]) < 3 < float(row["x_at_9_high"])
    assert (row["x_at_9_extrapolated"], row["x2_at_9_extrapolated"]) == ("False", "True")


def test_a_file_on_standard_input_is_never_overwritten(tmp_path):
    data = tmp_path / "run.csv"
    data.write_text(text := "x,y\n1,2\n2,4\n3,7\n")
    with data.open() as file:
        command = [*HANDFIT, "fit", "-", "--output", str(data), "--force"]
        ran = subprocess.run(command, stdin=file, capture_output=True, text=True)
    assert ran.returncode == 2 and "run.csv" in ran.stderr
    assert data.read_text() == text
