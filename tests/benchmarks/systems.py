"""Seeded systems of differential equations, and a benchmark of the search on them.

    python tests/benchmarks/systems.py random [PROBLEMS PER KIND] [FIRST SEED] [KIND...]
    python tests/benchmarks/systems.py speed

Each problem has its own constants, units of time and amount, rows and noise. The best known fit is that of
scipy's `least_squares` over `odeint`, started at the values that made the data. A fit is worse if its SSE is
higher by a hundredth of the noise's variance.
"""

import os
import subprocess
import sys
import tempfile
import time
import zlib
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
from scipy.integrate import odeint
from scipy.optimize import least_squares
from speed import BARE_TEXTUAL, HANDFIT, nudges

from handfit.errors import FitError
from handfit.fitting import GroupProblem, Problem, Sample, solve
from handfit.model import parse_model


@dataclass
class Kind:
    """In units in which the rows span a time of 1, and amounts are about 1.

    A constant is (low, high, its power of amount, its power of time), and is drawn evenly in its logarithm.
    """

    text: str  # {one} is an amount of 1
    constants: dict[str, tuple]
    rates: Callable  # of the states, and then the constants
    start: Callable  # of the constants
    measured: dict[str, int]
    rows: tuple[int, int] = (12, 30)
    first: float = 0.0  # if it is not zero, the times are spaced by ratios from there


def rate(low, high, amount=0):
    return low, high, amount, -1


def amount(low, high):
    return low, high, 1, 0


def mass_action(s, kon, koff, kcat):
    binding = kon * (0.1 - s[1]) * s[0] - koff * s[1]
    return -binding, binding - kcat * s[1]


def robertson(a, b, c, k1, k3, k2):
    """The second state is 10,000 times B."""
    return -k1 * a + k3 * b * c, 1e4 * (k1 * a - k3 * b * c - k2 * b * b), k2 * b * b


CHAIN = "dA/dt = -k1*A; dB/dt = k1*A - k2*B; B(0) = 0"
LOTKA = "dN/dt = N*(a - b*P); dP/dt = P*(d*N - c)"
KINDS = {
    "chain": Kind(
        CHAIN,
        {"k1": rate(1, 30), "k2": rate(0.5, 20), "A0": amount(0.5, 2)},
        lambda s, k1, k2, _: (-k1 * s[0], k1 * s[0] - k2 * s[1]),
        lambda k1, k2, a: (a, 0),
        {"A": 0, "B": 1},
    ),
    "three steps, one hidden": Kind(
        f"{CHAIN}; dC/dt = k2*B - k3*C; C(0) = 0",
        {"k1": rate(3, 100), "k2": rate(3, 30), "k3": rate(0.5, 5), "A0": amount(0.5, 2)},
        lambda s, k1, k2, k3, _: (-k1 * s[0], k1 * s[0] - k2 * s[1], k2 * s[1] - k3 * s[2]),
        lambda k1, k2, k3, a: (a, 0, 0),
        {"A": 0, "C": 2},
        first=0.003,
    ),
    "stiff": Kind(
        "dA/dt = -kf*A + kr*B; dB/dt = kf*A - kr*B - k*B^2; A(0) = {one}; B(0) = 0",
        {"kf": rate(1e3, 1e5), "kr": rate(1e3, 3e4), "k": rate(5, 100, -1)},
        lambda s, kf, kr, k: (kr * s[1] - kf * s[0], kf * s[0] - kr * s[1] - k * s[1] ** 2),
        lambda *_: (1, 0),
        {"B": 1},
        (20, 40),
        first=2e-6,
    ),
    "second order": Kind(
        "dA/dt = -k*A*B; dB/dt = -k*A*B",
        {"k": rate(3, 30, -1), "A0": amount(0.5, 2), "B0": amount(0.3, 3)},
        lambda s, k, *_: (-k * s[0] * s[1],) * 2,
        lambda k, a, b: (a, b),
        {"A": 0},
    ),
    "two compartments": Kind(
        "dC/dt = -(k10 + k12)*C + k21*P; dP/dt = k12*C - k21*P; P(0) = 0",
        {"k10": rate(3, 20), "k12": rate(10, 100), "k21": rate(5, 40), "C0": amount(0.5, 2)},
        lambda s, k10, k12, k21, _: (k21 * s[1] - (k10 + k12) * s[0], k12 * s[0] - k21 * s[1]),
        lambda *constants: (constants[3], 0),
        {"C": 0},
        first=0.003,
    ),
    "oral, saturable": Kind(
        "dG/dt = -ka*G; dC/dt = ka*G - vmax*C/(km + C); G(0) = {one}; C(0) = 0",
        {"ka": rate(8, 60), "vmax": rate(1.5, 5, 1), "km": amount(0.05, 0.5)},
        lambda s, ka, vmax, km: (-ka * s[0], ka * s[0] - vmax * s[1] / (km + s[1])),
        lambda *_: (1, 0),
        {"C": 1},
        first=0.01,
    ),
    "any order": Kind(
        "dA/dt = -k*{one}*(A/{one})^n",
        {"k": rate(2, 8), "n": (0.6, 3, 0, 0), "A0": amount(0.7, 1.5)},
        lambda s, k, n, _: (-k * max(s[0], 0) ** n,),
        lambda k, n, a: (a,),
        {"A": 0},
    ),
    "Monod": Kind(
        "dN/dt = mu*N*S/(ks + S); dS/dt = -mu/Y*N*S/(ks + S)",
        {"mu": rate(7, 15), "ks": amount(0.1, 0.6), "Y": (0.1, 1, 0, 0)}
        | {"N0": amount(0.005, 0.03), "S0": amount(0.7, 2)},
        lambda s, mu, ks, y, *_: np.array([1, -1 / y]) * mu * s[0] * s[1] / (ks + s[1]),
        lambda *constants: constants[3:],
        {"N": 0, "S": 1},
        (15, 30),
    ),
    "enzyme": Kind(
        "bind = kon*(0.1*{one} - X)*S - koff*X; dS/dt = -bind; dX/dt = bind - kcat*X; S(0) = {one}; X(0) = 0",
        {"kon": rate(300, 3000, -1), "koff": rate(50, 500), "kcat": rate(20, 100)},
        mass_action,
        lambda *_: (1, 0),
        {"S": 0, "X": 1},
        (20, 40),
        first=1e-4,
    ),
    "epidemic": Kind(
        "dS/dt = -b*S*I; dI/dt = b*S*I - g*I",
        {"b": rate(18, 45, -1), "g": rate(3, 9), "S0": amount(0.8, 1.3), "I0": amount(0.001, 0.02)},
        lambda s, b, g, *_: (-b * s[0] * s[1], b * s[0] * s[1] - g * s[1]),
        lambda *constants: constants[2:],
        {"I": 1},
        (20, 50),
    ),
    "predator and prey": Kind(
        LOTKA,
        {"a": rate(8, 40), "b": rate(10, 40, -1), "d": rate(10, 40, -1), "c": rate(8, 40)}
        | {"N0": amount(0.3, 3), "P0": amount(0.3, 3)},
        lambda s, a, b, d, c, *_: (s[0] * (a - b * s[1]), s[1] * (d * s[0] - c)),
        lambda *constants: constants[4:],
        {"N": 0, "P": 1},
        (30, 80),
    ),
    "prey alone": Kind(
        LOTKA + "; P(0) = {one}",
        {
            "a": rate(8, 30),
            "b": rate(5, 60, -1),
            "d": rate(10, 40, -1),
            "c": rate(8, 30),
            "N0": amount(0.3, 3),
        },
        lambda s, a, b, d, c, _: (s[0] * (a - b * s[1]), s[1] * (d * s[0] - c)),
        lambda *constants: (constants[4], 1),
        {"N": 0},
        (40, 100),
    ),
    "damped spring": Kind(
        "dX/dt = V; dV/dt = -k*X - c*V",
        {"k": (100, 4000, 0, -2), "c": rate(0.5, 6), "X0": amount(0.2, 2), "V0": rate(3, 40, 1)},
        lambda s, k, c, *_: (s[1], -k * s[0] - c * s[1]),
        lambda *constants: constants[2:],
        {"X": 0},
        (50, 150),
    ),
    "van der Pol": Kind(
        "dX/dt = V; dV/dt = mu*(1 - (X/size)^2)*V - k*X",
        {"mu": rate(10, 60), "size": amount(0.5, 2), "k": (300, 1500, 0, -2)}
        | {"X0": amount(0.3, 2), "V0": rate(3, 30, 1)},
        lambda s, mu, size, k, *_: (s[1], mu * (1 - (s[0] / size) ** 2) * s[1] - k * s[0]),
        lambda *constants: constants[3:],
        {"X": 0},
        (60, 150),
    ),
    "FitzHugh-Nagumo": Kind(
        "dV/dt = c*(V - V^3/(3*{one}^2) + R); dR/dt = a - g*V - b*R",
        {"c": rate(40, 70), "a": rate(0.7, 2, 1), "g": rate(5, 8), "b": rate(0.7, 2)}
        | {"V0": amount(0.5, 1.5), "R0": amount(0.3, 1)},
        lambda s, c, a, g, b, *_: (c * (s[0] - s[0] ** 3 / 3 + s[1]), a - g * s[0] - b * s[1]),
        lambda *constants: constants[4:],
        {"V": 0, "R": 1},
        (50, 120),
    ),
    "Robertson": Kind(
        "dA/dt = -k1*A + k3*B*C; dB/dt = k1*A - k3*B*C - k2*B^2; dC/dt = k2*B^2"
        "; A(0) = {one}; B(0) = 0; C(0) = 0; Z = 10000*B",
        {"k1": rate(20, 80), "k3": rate(5e6, 2e7, -1), "k2": rate(1e10, 6e10, -1)},
        lambda s, k1, k3, k2: robertson(s[0], s[1] / 1e4, s[2], k1, k3, k2),
        lambda *_: (1, 0, 0),
        {"A": 0, "Z": 1},
        (25, 40),
        first=1e-7,
    ),
    "latent epidemic": Kind(
        "dS/dt = -b*S*I; dE/dt = b*S*I - f*E; dI/dt = f*E - g*I; dR/dt = g*I"
        "; S(0) = {one}; E(0) = 0; R(0) = 0",
        {"b": rate(30, 70, -1), "f": rate(10, 40), "g": rate(5, 12), "I0": amount(0.001, 0.01)},
        lambda s, b, f, g, _: (-b * s[0] * s[2], b * s[0] * s[2] - f * s[1], f * s[1] - g * s[2], g * s[2]),
        lambda *constants: (1, 0, constants[3], 0),
        {"I": 2, "R": 3},
        (20, 50),
    ),
    "feedback": Kind(
        "dM/dt = v/(1 + (P/K)^n) - d*M; dP/dt = s*M - e*P; M(0) = 0; P(0) = 0",
        {"v": rate(10, 40, 1), "K": amount(0.2, 0.6), "n": (2, 6, 0, 0)}
        | {"d": rate(4, 12), "s": rate(5, 15), "e": rate(3, 8)},
        lambda s, v, k, n, d, made, e: (v / (1 + (max(s[1], 0) / k) ** n) - d * s[0], made * s[0] - e * s[1]),
        lambda *_: (0, 0),
        {"M": 0, "P": 1},
        (20, 50),
    ),
    "Lorenz": Kind(
        "dX/dt = s*(Y - X); dY/dt = r*X - c*X*Z - d*Y; dZ/dt = e*X*Y - b*Z",
        {"s": rate(16, 24), "r": rate(50, 60), "c": rate(18, 22, -1), "d": rate(1.5, 2.5)}
        | {
            "e": rate(18, 22, -1),
            "b": rate(4, 6),
            "X0": amount(0.3, 1),
            "Y0": amount(0.3, 1),
            "Z0": amount(1, 3),
        },
        lambda v, s, r, c, d, e, b, *_: (
            s * (v[1] - v[0]),
            v[0] * (r - c * v[2]) - d * v[1],
            e * v[0] * v[1] - b * v[2],
        ),
        lambda *constants: constants[6:],
        {"X": 0, "Y": 1, "Z": 2},
        (50, 100),
    ),
    "Brusselator": Kind(
        "dX/dt = a - (k + b)*X + c*X^2*Y; dY/dt = b*X - c*X^2*Y",
        {"a": rate(18, 24, 1), "k": rate(18, 24), "b": rate(45, 65), "c": rate(15, 22, -2)}
        | {"X0": amount(0.5, 2), "Y0": amount(1, 3)},
        lambda s, a, k, b, c, *_: (
            a - (k + b) * s[0] + c * s[0] ** 2 * s[1],
            b * s[0] - c * s[0] ** 2 * s[1],
        ),
        lambda *constants: constants[4:],
        {"X": 0, "Y": 1},
        (40, 100),
    ),
}


class Trial:
    def __init__(self, name, seed):
        self.kind = kind = KINDS[name]
        random = np.random.default_rng([seed, zlib.crc32(name.encode())])

        def decades(low, high):
            return float(np.exp(random.uniform(np.log(low), np.log(high))))

        self.span, self.height = decades(1e-3, 1e5), float(f"{decades(1e-9, 1e6):.3g}")
        self.truth = np.array([decades(*each[:2]) for each in kind.constants.values()])
        count = random.integers(*kind.rows)
        self.times = np.geomspace(kind.first, 1, count) if kind.first else np.linspace(0, 1, count)
        curves = self.curves(self.truth)
        self.y = curves + random.normal(0, decades(0.003, 0.05) * np.ptp(curves, axis=1).min(), curves.shape)
        self.text = kind.text.format(one=self.height)

    def curves(self, constants):
        kind, times = self.kind, np.r_[0, self.times]
        states = odeint(
            lambda s, _: kind.rates(s, *constants),
            kind.start(*constants),
            times,
            rtol=1e-10,
            atol=1e-13,
            mxstep=20_000,
        )
        return states[1:, list(kind.measured.values())].T

    def best_known_sse(self):
        def residuals(ratios):
            return np.nan_to_num(self.curves(self.truth * ratios) - self.y, nan=1e6).ravel()

        found = least_squares(residuals, np.ones(len(self.truth)), diff_step=1e-5, max_nfev=60)
        return 2 * found.cost * self.height**2

    def fit(self):
        model = parse_model(self.text, dict.fromkeys(["t", *self.kind.measured]))
        groups = {
            name: GroupProblem.of(
                model.of_response(name), Sample({"t": self.times * self.span}, y * self.height)
            )
            for name, y in zip(self.kind.measured, self.y, strict=True)
        }
        fit = solve(Problem(groups).sharing(model.parameters) if model.has_responses else Problem(groups))
        for failure in fit.failures.values():
            raise failure
        return fit

    def outcome(self):
        best = self.best_known_sse()
        try:
            fit = self.fit()
        except FitError as error:
            return "worse and said so", f"refused: {error}"
        kinds = sorted({note.kind for each in fit.groups.values() for note in each.notes})
        excess = (fit.scores.sse / best - 1) * (self.y.size - len(self.truth))
        if excess < 0.01:
            return "best fit found" + ", with a warning" * bool(kinds), " ".join(kinds)
        return (
            "worse and said so" if kinds else "worse in silence",
            f"by {excess:.3g} variances {' '.join(kinds)}",
        )


def random_systems(count="5", first="0", *names):
    tally, seconds = Counter(), []
    for name in names or KINDS:
        for seed in range(int(first), int(first) + int(count)):
            trial, before = Trial(name, seed), time.process_time()
            outcome, remark = trial.outcome()
            tally[outcome] += 1
            seconds.append(time.process_time() - before)
            if remark or seconds[-1] > 3:
                print(f"{name} {seed}: {outcome}: {remark} ({seconds[-1]:.1f} s)", flush=True)
    print(dict(tally), f"median {median(seconds):.2f} s, longest {max(seconds):.1f} s")


PEER = """
import sys, numpy, pandas, scipy.integrate, scipy.optimize
table = pandas.read_csv(sys.argv[1])
times, y = numpy.r_[0, table.t], table.iloc[:, 1:].to_numpy()
def residuals(k):
    states = scipy.integrate.odeint(lambda s, _: {rates}, {start}, times)
    return (states[1:, {measured}] - y).ravel()
print(scipy.optimize.least_squares(residuals, {truth}, x_scale="jac").x)
"""
PEERS = {
    "chain": ("(-k[0]*s[0], k[0]*s[0] - k[1]*s[1])", "(k[2], 0)"),
    "three steps, one hidden": ("(-k[0]*s[0], k[0]*s[0] - k[1]*s[1], k[1]*s[1] - k[2]*s[2])", "(k[3], 0, 0)"),
    "stiff": ("(k[1]*s[1] - k[0]*s[0], k[0]*s[0] - k[1]*s[1] - k[2]*s[1]**2)", "(1, 0)"),
    "epidemic": ("(-k[0]*s[0]*s[1], k[0]*s[0]*s[1] - k[1]*s[1])", "k[2:]"),
    "predator and prey": ("(s[0]*(k[0] - k[1]*s[1]), s[1]*(k[2]*s[0] - k[3]))", "k[4:]"),
}


def speed():
    """Whole processes by their CPU time, in turn. handfit also searches, and finds the intervals."""

    def seconds(*command):
        before = os.times()
        subprocess.run(command, capture_output=True, check=True)
        return sum(os.times()[2:4]) - sum(before[2:4])

    with tempfile.TemporaryDirectory() as folder:
        for name, (rates, start) in PEERS.items():
            trial, path = Trial(name, 0), Path(folder, "rows.csv")
            measured = trial.kind.measured
            pd.DataFrame({"t": trial.times, **dict(zip(measured, trial.y, strict=True))}).to_csv(
                path, index=False
            )
            peer = PEER.format(
                rates=rates, start=start, measured=[*measured.values()], truth=trial.truth.tolist()
            )
            pairs = [
                (
                    seconds(
                        sys.executable, "-m", "handfit", "fit", path, "-m", trial.kind.text.format(one=1)
                    ),
                    seconds(sys.executable, "-c", peer, path),
                )
                for _ in range(3)
            ]
            own, other = map(median, zip(*pairs, strict=True))
            print(f"{name}: {median(a / b for a, b in pairs):.1f} ({own:.2f} / {other:.2f} s)", flush=True)
            own = nudges([*HANDFIT, path, "-m", trial.kind.text.format(one=1)], "-")[0]
            bare = nudges([sys.executable, "-c", BARE_TEXTUAL])[0]
            print(f"  a nudge: {own / bare:.1f} ({own * 1e3:.1f} / {bare * 1e3:.1f} ms)", flush=True)


if __name__ == "__main__":
    {"random": random_systems, "speed": speed}[sys.argv[1]](*sys.argv[2:])
