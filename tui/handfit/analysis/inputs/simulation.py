"""Invented rows, from a population whose true line is known."""

import math
import re
import secrets

import numpy as np

from handfit.arrays import Floats
from handfit.digits import magnitude
from handfit.errors import InputError
from handfit.model import parse_number
from handfit.workspace import Simulation, TrueLine

_LINE_NAMES = ("slope", "intercept", "noise")
_FORMS = "Give a correlation and the rows, as in 0.6 200, or a line, as in slope=2 intercept=1 noise=3 n=30."


def simulated_rows(
    simulation: Simulation, random: np.random.RandomState | None = None
) -> tuple[Floats, Floats]:
    """x and y. With `random`, another sample from the same population.

    Stored workspaces hold only the seed, so the order of the draws must never change.
    """
    random = random or np.random.RandomState(simulation.seed)
    if line := simulation.line:
        x = random.uniform(0, 10, simulation.n).round(3)
        y = line.intercept + line.slope * x + line.noise * random.standard_normal(simulation.n)
        return x, y.round(min(5 - magnitude(line.noise or line.slope / 1e6), 100))
    x, noise = random.standard_normal((2, simulation.n))
    r = true_line(simulation).slope
    return x.round(6), (r * x + math.sqrt(1 - r**2) * noise).round(6)


def true_line(simulation: Simulation) -> TrueLine:
    """In a standard normal population, the slope is the correlation."""
    if simulation.line:
        return simulation.line
    r = simulation.r if simulation.r is not None else _hidden_correlation(simulation)
    return TrueLine(slope=r, intercept=0.0, noise=math.sqrt(1 - r**2))


def _hidden_correlation(simulation: Simulation) -> float:
    random = np.random.RandomState(simulation.seed)
    random.standard_normal((2, simulation.n))
    return float(random.uniform(-1, 1))


def fresh_seed() -> int:
    """For a guessing game, which must not repeat. It is short enough to be typed again."""
    return secrets.randbelow(1_000_000)


def parse_simulation(text: str) -> Simulation:
    """From '0.6 200 seed 1', '? 100' for a hidden correlation, or 'slope=2 noise=3 n=30'."""
    given: dict[str, str] = {}
    for word in re.sub(r"\s*=\s*|(?<=seed)\s+(?=\d)", "=", text.replace(",", " ")).split():
        name, _, value = word.rpartition("=")
        name = name or next((each for each in ("r", "n") if each not in given), "")
        if name not in ("r", "n", "seed", *_LINE_NAMES) or name in given:
            raise InputError(f"'{word}' has no place here. {_FORMS}")
        if name in ("n", "seed") and not re.fullmatch(r"\d{1,12}", value):
            raise InputError(f"{name} is a whole number, and '{value}' is not.")
        given[name] = value
    line = {name: parse_number(given[name]) for name in _LINE_NAMES if name in given}
    if bool(line) == ("r" in given):
        raise InputError(_FORMS)
    is_hidden = given.get("r") == "?"
    n = int(given.get("n", Simulation.n))
    seed = int(given.get("seed", fresh_seed() if is_hidden else 0))
    if line:
        return Simulation(n=n, seed=seed, line=TrueLine(**line))
    return Simulation(None if is_hidden else parse_number(given["r"]), n, seed)
