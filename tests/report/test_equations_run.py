"""Each exported equation is run by its own tool, where that is installed. The data is invented."""

import csv
import runpy
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from handfit.model import parse_model
from handfit.model.functions import FUNCTIONS, JUMP
from handfit.model.languages import write_equation
from handfit.model.tree import with_values

X, Z = np.array([200_000, 300_000, 700_000]), np.array([40_000, 90_000, 50_000])
FORMULAS = [
    "a*x^4 + b*x^-2",
    "x*z*x*z*a + x^3*z^2",
    "a*exp(-x/300000) - (z - x)*b",
    "-x^2/a + 2^(-x/100000)^2 + a^b^-2",
    "(x > 250000) + (z <= 50000) - (x != 300000)*a",
    "ifelse(x < 250000, a, -b)*min(x, z)/max(x, 4*z) + atan2(x, z - b)",
    *(f"a*{name}({'1 + ' * (name == 'acosh')}x/1000000)" for name in FUNCTIONS if name != JUMP),
]


def needs(tool):
    return pytest.mark.skipif(not shutil.which(tool), reason=f"{tool} is not installed")


def run(*words):
    return subprocess.run(words, capture_output=True, text=True, check=True, timeout=120).stdout


def equations(language):
    """Each with the y that it must give."""
    for text in FORMULAS:
        model = parse_model(f"y = {text}", {"x": None, "y": None, "z": None})
        values = {name: {"a": 0.7, "b": -3.0}[name] for name in model.parameters}
        written = write_equation(model.response.tree, with_values(model.tree, values), language, ("x", "z"))
        yield written, approx(model.evaluate({"x": X * 1.0, "z": Z * 1.0}, values), rel=1e-9, abs=0)


@pytest.mark.parametrize("kind", [np.int64, np.uint32])
def test_python_takes_integer_columns(kind):
    for written, y in equations("python"):
        Path("equation.py").write_text(f"import numpy as np, scipy.special\n{written}")
        assert runpy.run_path("equation.py", {"x": X.astype(kind), "z": Z.astype(kind)})["y"] == y, written


@needs("Rscript")
def test_r_takes_integer_columns():
    found = list(equations("r"))
    columns = [f"{name} <- as.integer(c({', '.join(map(str, each))}))" for name, each in (("x", X), ("z", Z))]
    lines = [f'{written}; cat(sprintf("%.17g", y), "\\n")' for written, _ in found]
    Path("equations.R").write_text("\n".join([*columns, *lines]))
    for (written, y), line in zip(found, run("Rscript", "equations.R").splitlines(), strict=True):
        assert list(map(float, line.split())) == y, written


@needs("soffice")
def test_a_spreadsheet_computes_the_curve():
    found = list(equations("spreadsheet"))
    with Path("sheet.csv").open("w") as sheet:
        csv.writer(sheet).writerows([["x", "z"], [X[0], Z[0], *(written for written, _ in found)]])
    profile = f"-env:UserInstallation={Path('profile').absolute().as_uri()}"
    run("soffice", profile, "--headless", "--convert-to", "csv", "--outdir", "out", "sheet.csv")
    _, (_, _, *cells) = csv.reader(Path("out/sheet.csv").read_text().splitlines())
    for (written, y), cell in zip(found, cells, strict=True):
        assert float(cell) == approx(y.expected[0], rel=1e-9), written


@needs("pdflatex")
def test_the_latex_compiles(handfit):
    rows = [f"{group},{x},{x * x + (-1) ** x}e-9" for group in ("5 µM_a&%", "β^{") for x in range(1, 7)]
    Path("d.csv").write_text("\n".join(["g,Δt_1,y", *rows]), encoding="utf-8")
    line = "fit d.csv --by g -m 'y = τ*`Δt_1`^λ; λ < 1.9'"
    formulas = [*(written for written, _ in equations("latex")), handfit(f"{line} --equation latex").out]
    body = [handfit(f"{line} --format latex").out, *(f"\\[{each.strip()}\n\\]" for each in formulas)]
    text = "\n".join(
        [r"\documentclass{article}\usepackage{amsmath}\begin{document}", *body, r"\end{document}"]
    )
    Path("paper.tex").write_text(text, encoding="utf-8")
    assert "Output written" in run("pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex")
