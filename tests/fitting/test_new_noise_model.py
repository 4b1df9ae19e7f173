"""Follows the recipe for a noise model on a copy of the package: one module, and its entry in the table."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
from pytest import approx

import handfit
from support import inverse_gaussian

X = np.tile(np.arange(1.0, 7), 2)
Y = np.array([2.1, 3.8, 6.5, 7.4, 10.9, 11.6, 2.9, 6.3, 8.5, 12.8, 14.1, 19.0])
REPEATS = np.array([2, 5, 3, 1, 4, 2, 3, 1, 2, 5, 2, 4])
BATCH = np.repeat(["a", "b"], 6)

FIT = "fit waits.csv -x x -y y -m origin --noise inverse-gaussian --repeats n"
LINES = (FIT + " --save w.handfit", "fit w.handfit", FIT + " --by batch", FIT + " --by batch --share slope")
SCRIPT = """
import sys
from handfit.cli.main import run
sys.exit(max(run([*line.split(), "--format", "jsonl"]) for line in sys.argv[1:]))
"""


def by_algebra(rows=slice(None)):
    """The slope through the origin at which the score is zero, and its standard error."""
    x, y, n = X[rows], Y[rows], REPEATS[rows]
    slope = (n * y / x**2).sum() / (n / x).sum()
    dispersion = (n * (y - slope * x) ** 2 / (slope * x) ** 3).sum() / (len(x) - 1)
    return approx((slope, np.sqrt(dispersion * slope**3 / (n / x).sum())), rel=1e-5)


def test_one_module_gives_options_fits_groups_and_stored_work(tmp_path):
    objectives = shutil.copytree(Path(handfit.__file__).parent, tmp_path / "handfit") / "fitting/objectives"
    shutil.copy(inverse_gaussian.__file__, objectives)
    listing = objectives / "__init__.py"
    importing = "from handfit.fitting.objectives.inverse_gaussian import InverseGaussian\n"
    listing.write_text(importing + listing.read_text().replace(" Robust,", " Robust, InverseGaussian,"))
    rows = (",".join(map(str, row)) for row in zip(X, Y, REPEATS, BATCH, strict=True))
    Path("waits.csv").write_text("\n".join(["x,y,n,batch", *rows, ""]))

    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    ran = subprocess.run(
        [sys.executable, "-c", SCRIPT, *LINES], env=environment, capture_output=True, text=True, check=False
    )
    assert ran.returncode == 0, ran.stderr
    slopes = [json.loads(line)["best"]["params"]["slope"] for line in ran.stdout.splitlines()]
    alone, reopened, first, second, shared = ((each["value"], each["stderr"]) for each in slopes)
    assert [alone, reopened, shared] == [by_algebra()] * 3
    assert [first, second] == [by_algebra(BATCH == "a"), by_algebra(BATCH == "b")]
