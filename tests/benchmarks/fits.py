"""Seeded curves of the kinds that labs fit, and a benchmark of the search on them.

    python tests/benchmarks/fits.py random [PROBLEMS PER KIND] [FIRST SEED] [KIND...]
    python tests/benchmarks/fits.py large

The best known fit is scipy's, started at the values that made the data and, for a model in pieces, with its
break in each gap nearby. A fit is worse if its SSE is higher by a hundredth of the noise's variance.
"""

import sys
import time
import tracemalloc
import zlib
from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares

from handfit.errors import FitError
from handfit.fitting import GroupProblem, LeastSquares, QuadraticLoss, Sample, score, solve_group
from handfit.model import Model, parse_model


class Dice:
    """The units of one problem: x runs from `start` over `span`, and y is about `height`."""

    def __init__(self, random, farthest):
        self.random = random
        self.span, self.height = self.decades(1e-9, 1e6), self.decades(1e-12, 1e9)
        self.start = self.span * self.decades(0.5, farthest) if farthest and random.random() < 0.6 else 0.0

    def decades(self, low, high):
        return float(np.exp(self.random.uniform(np.log(low), np.log(high))))

    def between(self, low, high):
        return float(self.random.uniform(low, high))

    def sign(self):
        return float(self.random.choice([-1, 1]))

    def y(self, low=0.4, high=1.0):
        return self.height * self.between(low, high)

    def level(self):
        return self.y(-1, 1) * self.decades(0.1, 100)

    def at(self, low=0.2, high=0.8):
        return self.start + self.span * self.between(low, high)

    def length(self, low, high):
        return self.span * self.decades(low, high)

    def omega(self, fewest=1.0, most=14.0):
        return 2 * np.pi * self.decades(fewest, most) / self.span

    def phase(self):
        return self.between(-np.pi, np.pi)

    def decay(self, low, high):
        """An amplitude at x = 0 and a time constant."""
        tau = self.length(low, high)
        return self.y() * np.exp(self.start / tau), tau

    def peak(self, low, high, widest=0.06):
        return self.y(), self.at(low, high), self.length(0.02, widest)


def _gaussian(n):
    return f"a{n}*exp(-(x - m{n})^2/(2*s{n}^2))"


def _lorentzian(n):
    return f"a{n}/(1 + ((x - m{n})/s{n})^2)"


def _crowd(d, count):
    """Peaks of unlike heights and widths that may overlap, to within about one and a half widths."""
    values, place = [], d.between(0.12, 0.25)
    widths = [d.decades(0.012, 0.3 / (count + 1)) for _ in range(count)]
    gaps = np.array([d.between(0.8, 2.5) * (a + b) for a, b in zip(widths, [*widths[1:], 0], strict=True)])
    for width, gap in zip(widths, gaps * min(1, 0.7 / gaps.sum()), strict=True):
        values.append((d.height * d.decades(0.15, 1), d.start + d.span * place, d.span * width))
        place += gap
    return values


def _each(peaks, spell=lambda *values: values):
    return [value for peak in peaks for value in spell(*peak)]


def _in_rate_form(height, center, width):
    return height, 0.5 / width**2, center


def _slope(d):
    return d.y(-3, 3) / d.span


def _bend(d):
    """Two slopes that differ."""
    first = _slope(d)
    return first, first + d.sign() * d.y(1.5, 4) / d.span


def _segmented(d):
    first, second = _bend(d)
    return d.level(), first, d.at(), second


def _growth(d):
    rate = d.decades(0.5, 8) / d.span
    return d.y() * np.exp(-rate * d.start), rate


def _verhulst(d):
    rate = 1 / d.length(0.04, 0.15)
    return d.y(), np.exp(rate * d.at(0.3, 0.7)), rate


def _damped(d):
    return *d.decay(0.15, 2), d.omega(2), d.phase(), d.level()


def _hill(d):
    return d.y(), d.between(0.7, 4), d.length(0.05, 0.5)


def _resonance(d):
    return d.y() * d.span**2, d.at(0.3, 0.8), d.length(0.02, 0.2)


# Each kind: its formula, how many spans from zero x may start, and its values in order of appearance.
KINDS = {
    "decay": ("decay", 10, lambda d: (*d.decay(0.03, 1), d.level())),
    "growth": ("exp", 60, _growth),
    "rise": ("a*(1 - exp(-k*x)) + c", 0, lambda d: (d.y(), 1 / d.length(0.05, 0.7), d.level())),
    "cooling": ("room + (hot - room)*exp(-k*x)", 0, lambda d: (d.y(0, 0.3), d.y(0.7), 1 / d.length(0.1, 1))),
    "half-life": ("a*2^(-x/half) + c", 5, lambda d: (*d.decay(0.05, 0.5), d.level())),
    "stretched": (
        "a*exp(-(x/tau)^beta) + c",
        0,
        lambda d: (*d.decay(0.08, 0.4), d.between(0.5, 2.5), d.level()),
    ),
    "two-decays": (
        "a*exp(-x/t1) + b*exp(-x/t2) + c",
        0,
        lambda d: (*d.decay(0.02, 0.05), *d.decay(0.2, 0.4), d.level()),
    ),
    "three-decays": (
        "a*exp(-x/t1) + b*exp(-x/t2) + c*exp(-x/t3)",
        0,
        lambda d: (*d.decay(0.01, 0.02), *d.decay(0.08, 0.12), *d.decay(0.6, 1)),
    ),
    "absorption": (
        "a*ka/(ka - ke)*(exp(-ke*x) - exp(-ka*x))",
        0,
        lambda d: (d.y(), 1 / d.length(0.02, 0.08), 1 / d.length(0.2, 0.6)),
    ),
    "power": ("a*x^b + c", 2, lambda d: (d.y() / d.span ** (b := d.between(1.5, 3.5)), b, d.y())),
    "arrhenius": ("a*exp(-E/x)", 5, lambda d: (d.y(), (d.start + d.span) * d.between(2, 15))),
    "gaussian": ("gaussian", 1e6, lambda d: (d.y() * d.sign(), d.at(), d.length(0.015, 0.2), d.level())),
    "lorentzian": ("lorentzian", 1e6, lambda d: (d.y() * d.sign(), d.at(), d.length(0.015, 0.2), d.level())),
    "area-peak": (
        "A/pi*g/((x - x0)^2 + g^2) + c",
        1e4,
        lambda d: (d.y() * (g := d.length(0.02, 0.1)), g, d.at(), d.y()),
    ),
    "pseudo-voigt": (
        "a*(eta/(1 + ((x - m)/w)^2) + (1 - eta)*exp(-log(2)*((x - m)/w)^2)) + c",
        1e3,
        lambda d: (d.y(), d.between(0.2, 0.8), d.at(), d.length(0.03, 0.1), d.y()),
    ),
    "log-normal": (
        "a/x*exp(-(log(x) - mu)^2/(2*s^2))",
        0,
        lambda d: (d.y() * d.span, np.log(d.length(0.1, 0.4)), d.between(0.2, 0.7)),
    ),
    "tailed-peak": (
        "a*exp(-(x - m)/t)*erfc((m - x)/s)",
        1e3,
        lambda d: (d.y(), d.at(0.2, 0.4), d.length(0.08, 0.3), d.length(0.03, 0.08)),
    ),
    "two-peaks": (
        f"{_gaussian(1)} + {_gaussian(2)} + b*x + c",
        1e4,
        lambda d: (*d.peak(0.3, 0.44), *d.peak(0.56, 0.7), d.y(-1, 1) / d.span, d.level()),
    ),
    "three-peaks": (
        f"{_lorentzian(1)} + {_lorentzian(2)} + {_lorentzian(3)} + c",
        1e4,
        lambda d: (*d.peak(0.15, 0.35), *d.peak(0.45, 0.55), *d.peak(0.65, 0.85), d.level()),
    ),
    "five-peaks": (
        " + ".join(map(_gaussian, range(5))) + " + c",
        1e3,
        lambda d: (*(v for k in range(5) for v in d.peak(0.1 + 0.18 * k, 0.16 + 0.18 * k, 0.04)), d.level()),
    ),
    "mixed-peaks": (
        f"b*exp(-x/t) + {_gaussian(1)} + {_lorentzian(2)}",
        0,
        lambda d: (*d.decay(0.2, 1), *d.peak(0.25, 0.4), *d.peak(0.55, 0.8)),
    ),
    "doublet": (
        "a*exp(-((x - m)/w)^2) + b*exp(-((x - m - gap)/w)^2) + c",
        1e3,
        lambda d: (d.y(), d.at(0.25, 0.5), d.length(0.03, 0.07), d.y(), d.length(0.12, 0.3), d.y()),
    ),
    "resonance": ("a/sqrt((w0^2 - x^2)^2 + (g*x)^2)", 0, _resonance),
    "slit": (
        "a*(sin(k*(x - m))/(k*(x - m)))^2 + c",
        100,
        lambda d: (d.y(), d.omega(1.5, 4), d.at(0.4, 0.6), d.y()),
    ),
    "sine": ("sine", 1e6, lambda d: (d.y(), d.omega(0.7), d.phase(), d.level())),
    "period": (
        "a*cos(2*pi*(x - x0)/T) + c",
        1e3,
        lambda d: (d.y(), d.at(), 2 * np.pi / d.omega(), d.level()),
    ),
    "malus": ("a*cos(w*x + p)^2 + c", 100, lambda d: (d.y(), d.omega(0.7, 6), d.phase(), d.y())),
    "trend-sine": (
        "trend-sine",
        100,
        lambda d: (d.level(), d.y(-3, 3) / d.span, d.y(-3, 3) / d.span**2, d.y(), d.omega(3), d.phase()),
    ),
    "two-sines": (
        "a*sin(w*x + p) + b*sin(v*x + q) + c",
        1e3,
        lambda d: (d.y(), (w := d.omega(2, 7)), d.phase(), d.y(), w * d.between(1.3, 2), d.phase(), d.y()),
    ),
    "damped": ("a*exp(-x/tau)*cos(w*x + p) + c", 20, _damped),
    "chirp": (
        "a*sin(w*x + r*x^2 + p)",
        0,
        lambda d: (d.y(), d.omega(2, 5), d.omega(0.5, 3) / d.span, d.phase()),
    ),
    "logistic": ("logistic", 1e6, lambda d: (d.y(), d.sign() / d.length(0.03, 0.2), d.at(0.3, 0.7))),
    "verhulst": ("K/(1 + A*exp(-r*x))", 15, _verhulst),
    "population": (
        "K*N*exp(r*x)/(K + N*(exp(r*x) - 1))",
        0,
        lambda d: (d.y(), d.y(0.005, 0.05), 1 / d.length(0.05, 0.12)),
    ),
    "gompertz": ("K*exp(-A*exp(-r*x))", 15, _verhulst),
    "lag-growth": (
        "A*exp(-exp(mu*exp(1)/A*(lag - x) + 1)) + c",
        0,
        lambda d: (d.y(), d.height / d.length(0.2, 0.5), d.at(0.1, 0.4), d.y()),
    ),
    "richards": (
        "K/(1 + exp(-k*(x - m)))^(1/nu)",
        1e3,
        lambda d: (d.y(), 1 / d.length(0.04, 0.1), d.at(0.35, 0.55), d.decades(0.5, 2)),
    ),
    "two-steps": (
        "a*tanh((x - m)/w) + b*tanh((x - n)/v) + c",
        1e3,
        lambda d: (*d.peak(0.2, 0.35), *d.peak(0.6, 0.8), d.level()),
    ),
    "edge": ("a*erf((x - m)/w) + c", 1e4, lambda d: (*d.peak(0.3, 0.7, 0.2), d.level())),
    "hinge": ("a*abs(x - m) + b*x + c", 100, lambda d: (d.y(2, 4) / d.span, d.at(), d.y() / d.span, d.y())),
    "dose-response": (
        "dose-response",
        0,
        lambda d: (d.y(0, 0.2), d.y(0.7), d.length(0.003, 0.1), d.sign() * d.between(0.7, 3)),
    ),
    "log-dose": (
        "lo + (hi - lo)/(1 + 10^((mid - x)*h))",
        3,
        lambda d: (d.y(0, 0.2), d.y(0.7), d.at(0.3, 0.7), d.sign() / d.length(0.08, 0.3)),
    ),
    "michaelis-menten": ("michaelis-menten", 0, lambda d: (d.y(), d.length(0.02, 1))),
    "hill": ("v*x^n/(K^n + x^n)", 0, _hill),
    "inhibition": ("v*x/(km + x + x^2/ki)", 0, lambda d: (d.y(), d.length(0.03, 0.15), d.length(0.2, 0.8))),
    "two-sites": (
        "a*x/(k1 + x) + b*x/(k2 + x)",
        0,
        lambda d: (d.y(), d.length(0.001, 0.005), d.y(), d.length(0.1, 0.3)),
    ),
    "second-order": ("1/(a + b*x)", 0, lambda d: (1 / d.y(), 1 / d.y() / d.length(0.05, 1))),
    "curie-weiss": ("C/(x - T) + c", 10, lambda d: (d.y() * d.span, d.start - d.length(0.03, 0.5), d.y())),
    "line": ("line", 1e6, lambda d: (d.level(), d.y() / d.span)),
    "origin": ("origin", 10, lambda d: (d.y() / d.span,)),
    "cubic": ("cubic", 0, lambda d: [d.y(-1, 1) / d.span**power for power in range(4)]),
    "sqrt": ("sqrt", 3, lambda d: (d.y() / d.span**0.5, d.level())),
    "log": ("log", 3, lambda d: (d.y(), d.level())),
    "power-law": ("power", 2, lambda d: (d.y() / d.span ** (b := d.sign() * d.between(0.3, 2)), b)),
    "two-decays-preset": ("two-decays", 0, lambda d: (*d.decay(0.02, 0.05), *d.decay(0.2, 0.4), d.level())),
    "stretched-preset": ("stretched-decay", 0, lambda d: (*d.decay(0.08, 0.3), d.between(0.5, 2), d.level())),
    "damped-preset": ("damped-sine", 20, _damped),
    "gompertz-preset": ("gompertz", 1e6, lambda d: (d.y(), 1 / d.length(0.05, 0.2), d.at(0.2, 0.5))),
    "hill-preset": ("hill", 0, _hill),
    "inhibition-preset": (
        "substrate-inhibition",
        0,
        lambda d: (d.y(), d.length(0.03, 0.15), d.length(0.2, 0.8)),
    ),
    "oral": ("oral", 0, lambda d: (d.y(), 1 / d.length(0.02, 0.08), 1 / d.length(0.2, 0.6))),
    "arrhenius-preset": ("arrhenius", 1.2, lambda d: (d.y(), (d.start + d.span) * d.between(20, 120))),
    "log-dose-preset": (
        "log-dose-response",
        1,
        lambda d: (d.y(0, 0.2), d.y(0.7), d.sign() / d.length(0.08, 0.3), d.at(0.3, 0.7)),
    ),
    "five-parameters": (
        "five-parameter-logistic",
        0,
        lambda d: (
            d.y(0, 0.2),
            d.y(0.7),
            d.length(0.003, 0.03),
            d.sign() * d.between(1, 3),
            d.decades(0.4, 2.5),
        ),
    ),
    "zero-dose": (
        "c + (d - c)/(1 + exp(b*(log(x) - log(e))))",
        0,
        lambda d: (d.y(0, 0.2), d.y(0.7), d.between(0.7, 3), d.length(0.003, 0.1)),
    ),
    "weibull": (
        "c + (d - c)*exp(-exp(b*(log(x) - m)))",
        0,
        lambda d: (d.y(0, 0.2), d.y(0.7), d.sign() * d.between(0.7, 2), np.log(d.length(0.003, 0.1))),
    ),
    "probit": ("g + a*pnorm(x, m, s)", 1e4, lambda d: (d.level(), *d.peak(0.3, 0.7, 0.2))),
    "gamma-density": (
        "a*(x/s)^(k - 1)*exp(-x/s)/gamma(k)",
        0,
        lambda d: (d.y(), d.length(0.04, 0.1), d.between(2, 6)),
    ),
    "sinc": ("a*sinc((x - m)/w)^2 + c", 100, lambda d: (d.y(), d.at(0.4, 0.6), d.length(0.08, 0.25), d.y())),
    "voigt": ("voigt", 1e4, lambda d: (*d.peak(0.3, 0.7), d.length(0.02, 0.06), d.level())),
    "pseudo-voigt-preset": (
        "pseudo-voigt",
        1e4,
        lambda d: (d.y(), d.between(0.2, 0.8), d.at(), d.length(0.03, 0.1), d.level()),
    ),
    "segmented": ("segmented", 1e6, _segmented),
    "step": ("step", 1e6, lambda d: (d.level(), d.y() * d.sign(), d.at(0.1, 0.9))),
    "step-on-line": ("a + b*x + h*(x > x0)", 100, lambda d: (d.level(), _slope(d), d.y() * d.sign(), d.at())),
    "plateau": ("ifelse(x < x0, a + b*x, a + b*x0)", 10, lambda d: (d.at(), d.level(), d.y() / d.span)),
    "ceiling": ("min(a + b*x, c)", 0, lambda d: (d.y(-0.2, 0.1), d.y(1.4, 2) / d.span, d.y(0.6, 0.9))),
    "delayed-decay": (
        "np.where(x < x0, a, a*np.exp(-k*(x - x0)))",
        1e4,
        lambda d: (d.at(0.15, 0.5), d.y(), 1 / d.length(0.08, 0.4)),
    ),
    "delayed-rise": (
        "c + a*(x > x0)*(1 - exp(-(x - x0)/tau))",
        1e4,
        lambda d: (d.level(), d.y(), d.at(0.15, 0.5), d.length(0.08, 0.3)),
    ),
    "flash": (
        "c + a*(x > x0)*exp(-(x - x0)/tau)",
        1e4,
        lambda d: (d.level(), d.y(), d.at(0.15, 0.5), d.length(0.08, 0.3)),
    ),
    "two-lines": (
        "ifelse(x < x0, a + b*x, c + d*x)",
        0,
        lambda d: (d.at(0.3, 0.7), d.y(), d.y(-1, 1) / d.span, d.y(3, 4), d.y(-1, 1) / d.span),
    ),
    "two-breaks": (
        "a + b*x + c*max(x - x0, 0) + d*max(x - x1, 0)",
        100,
        lambda d: (
            d.level(),
            _slope(d),
            d.y(3, 5) / d.span,
            d.at(0.2, 0.4),
            -d.y(3, 8) / d.span,
            d.at(0.6, 0.8),
        ),
    ),
    "pulse": ("c + a*(x0 < x < x1)", 1e4, lambda d: (d.level(), d.y(), d.at(0.2, 0.4), d.at(0.6, 0.8))),
    "box": ("c + a*(abs(x - x0) < w)", 1e4, lambda d: (d.level(), d.y(), d.at(0.4, 0.6), d.length(0.1, 0.3))),
    "stairs": (
        "3*step",
        1e4,
        lambda d: (*(v for k in (0.15, 0.45, 0.75) for v in (d.y(), d.at(k, k + 0.1))), d.level()),
    ),
    "threshold-power": (
        "c + a*max(x - x0, 0)^p",
        100,
        lambda d: (d.level(), d.y() / d.span ** (p := d.between(0.6, 2)), d.at(0.2, 0.6), p),
    ),
}

# Overlapping peaks, in which the data may rightly leave a doubt.
CROWDED = {
    "2-gaussians": (
        "2*gaussian + decay",
        0,
        lambda d: (*_each(_crowd(d, 2)), *d.decay(0.15, 0.5), d.level()),
    ),
    "4-gaussians": ("4*gaussian + line", 1e4, lambda d: (*_each(_crowd(d, 4)), d.level(), _slope(d) / 3)),
    "6-gaussians": ("6*gaussian", 1e4, lambda d: (*_each(_crowd(d, 6)), d.level())),
    "4-lorentzians": (
        "4*lorentzian + quadratic",
        0,
        lambda d: (*_each(_crowd(d, 4)), d.y(), _slope(d) / 3, d.y(-1, 1) / d.span**2),
    ),
    "unlike-peaks": (
        "gaussian + lorentzian + gaussian + line",
        100,
        lambda d: (*_each(_crowd(d, 3)), d.y(), _slope(d) / 3),
    ),
    "3-pseudo-voigts": (
        "3*pseudo-voigt + line",
        100,
        lambda d: (
            *_each(_crowd(d, 3), lambda a, m, w: (a, d.between(0.2, 0.8), m, w)),
            d.y(),
            _slope(d) / 3,
        ),
    ),
    "2-voigts": (
        "2*voigt + line",
        100,
        lambda d: (
            *_each(_crowd(d, 2), lambda a, m, w: (a, m, 0.7 * w, d.between(0.3, 0.8) * w)),
            d.y(),
            _slope(d) / 3,
        ),
    ),
    "rate-form": (
        "b*exp(-k*x) + " + " + ".join(f"a{n}*exp(-k{n}*(x - c{n})^2)" for n in range(3)),
        0,
        lambda d: (d.y(1, 2), 1 / d.length(0.15, 0.6), *_each(_crowd(d, 3), _in_rate_form)),
    ),
    "rate-lorentzians": (
        " + ".join(f"a{n}/(1 + k{n}*(x - c{n})^2)" for n in range(3)) + " + b",
        1e3,
        lambda d: (*_each(_crowd(d, 3), _in_rate_form), d.level()),
    ),
    "area-form": (
        " + ".join(f"a{n}*g{n}/((x - c{n})^2 + g{n}^2)" for n in range(3)) + " + b",
        1e3,
        lambda d: (*_each(_crowd(d, 3), lambda a, m, w: (a * w, w, m)), d.level()),
    ),
    "sech-peaks": (
        " + ".join(f"a{n}/cosh((x - c{n})/w{n})^2" for n in range(3)) + " + b",
        1e3,
        lambda d: (*_each(_crowd(d, 3)), d.level()),
    ),
    "shared-width": (
        "width2 = width1; width3 = width1; 3*gaussian",
        1e3,
        lambda d: (*d.peak(0.25, 0.35), d.y(0.2), d.at(0.44, 0.5), d.y(0.2), d.at(0.6, 0.8), d.level()),
    ),
    "peak-on-step": (
        "gaussian + logistic",
        1e3,
        lambda d: (*d.peak(0.3, 0.7), d.y(), 1 / d.length(0.02, 0.08), d.at(0.3, 0.7), d.level()),
    ),
    "peak-on-wave": (
        "lorentzian + sine",
        100,
        lambda d: (*d.peak(0.2, 0.8), d.y(0.2), d.omega(2, 8), d.phase(), d.level()),
    ),
}
_DILUTION_SERIES = ("dose-response", "two-sites", "five-parameters", "zero-dose", "weibull")
_WITH_ZERO = ("zero-dose", "weibull", "hill-preset", "oral", "stretched-preset")


@dataclass(frozen=True)
class Case:
    model: Model
    sample: Sample
    truth: dict[str, float]

    @property
    def true_sse(self):
        return score(LeastSquares(), self.sample, lambda rows: self.model.evaluate(rows, self.truth)).sse

    @property
    def best_known_sse(self):
        starts, x = [self.truth], np.unique(self.sample.variables["x"])
        if any(mark in self.model.text for mark in ("<", ">", "min", "max")):
            for name in {"x0", "x1"} & set(self.truth):
                row = int(np.searchsorted(x, self.truth[name]))
                near = x[max(0, row - 6) : row + 6]
                starts += [self.truth | {name: middle} for middle in (near[1:] + near[:-1]) / 2]
        return min(self.true_sse, *map(self._descend, starts))

    @np.errstate(all="ignore")
    def _descend(self, start):
        names, origin, y = list(start), np.array([*start.values()]), self.sample.y
        slopes = np.abs(self.model.jacobian(self.sample.variables, start, names)).max(axis=0)
        units = np.where(slopes > 0, y.std() / slopes, 1e-30)
        limits = np.array([(-np.inf, np.inf)] * len(names))
        for bound in self.model.bounds:
            limits[names.index(bound.name)] = bound.low, bound.high

        def values(steps):
            return dict(zip(names, origin + units * steps, strict=True))

        def slopes_at(steps):
            return (
                np.nan_to_num(self.model.jacobian(self.sample.variables, values(steps), names))
                * units
                / y.std()
            )

        found = least_squares(
            lambda steps: (self.model.evaluate(self.sample.variables, values(steps)) - y) / y.std(),
            np.zeros(len(names)),
            slopes_at,
            (limits.T - origin) / units,
            max_nfev=200,
        )
        return 2 * found.cost * y.var()


def problem(kind, seed, rows=None):
    random = np.random.default_rng([zlib.crc32(kind.encode()), seed])
    formula, farthest, make_values = (KINDS | CROWDED)[kind]
    model, dice = parse_model(formula, {}), Dice(random, farthest)
    truth = dict(zip(model.parameters, map(float, make_values(dice)), strict=True))
    rows = rows or int(dice.decades(15 * len(truth), max(400, 30 * len(truth))))
    shares = np.linspace(0, 1, rows + 1)[1:] if random.random() < 0.6 else random.random(rows)
    x = dice.start + dice.span * (10 ** (4 * shares - 4) if kind in _DILUTION_SERIES else shares)
    if kind in _WITH_ZERO:
        x[:2] = 0.0
    curve = model.evaluate({"x": x}, truth)
    noise = random.normal(0, curve.std() * dice.decades(0.001, 0.1), rows)
    return Case(model, Sample({"x": x}, curve + noise), truth)


def outcome_of(case):
    """How the search did, what it said, and its processor time."""
    started = time.process_time()
    try:
        fit = solve_group(GroupProblem.of(case.model, case.sample))
    except FitError as error:
        return "refused", error, time.process_time() - started
    seconds, best = time.process_time() - started, case.best_known_sse
    excess = (fit.scores.sse - best) / (best / fit.df)
    if excess <= 0.01:
        return "best fit found, with a warning" if fit.notes else "best fit found", fit.notes, seconds
    outcome = "worse and said so" if fit.notes else "worse in silence"
    return outcome, f"by {excess:.3g} variances {fit.notes}", seconds


def search_random_problems(seeds, kinds):
    totals, times = Counter(), []
    for kind in kinds:
        for seed in seeds:
            outcome, remark, seconds = outcome_of(problem(kind, seed))
            totals[outcome] += 1
            times.append((seconds, kind))
            if outcome != "best fit found":
                print(f"{kind} {seed} {outcome}: {remark}", flush=True)
    (longest, kind), median = max(times), np.median([seconds for seconds, _ in times])
    print(f"{len(times)} problems: {dict(totals)}; median {median:.2f} s, longest {longest:.2f} s ({kind})")


def _timed(name, work):
    """The best of three times, the longest silence between calls of progress, and the peak of temporaries."""
    runs = []
    for _ in range(3):
        calls = [time.process_time()]
        work(lambda share, calls=calls: calls.append(time.process_time()))
        calls.append(time.process_time())
        runs.append((calls[-1] - calls[0], np.diff(calls).max()))
    tracemalloc.start()
    work(lambda share: None)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    seconds, silence = np.min(runs, axis=0)
    print(f"{name:34} {seconds * 1e3:6.0f} ms, silent for {silence * 1e3:3.0f} ms, {peak / 1e6:4.0f} MB")


def time_large_fits():
    random, line = np.random.default_rng(0), parse_model("line", {})
    for rows in (10**6, 10**7):
        x = random.uniform(0, 10, rows)
        y = 2 + 0.8 * x + random.normal(size=rows)

        def fit_line(progress, x=x, y=y):
            sample = Sample({"x": x}, y)
            QuadraticLoss(solve_group(GroupProblem.of(line, sample), progress), sample, progress)

        _timed(f"line and its surface, {rows:,} rows", fit_line)
    for kind in ("decay", "logistic", "gaussian", "sine", "damped", "three-peaks"):
        case = problem(kind, 0, 10**6)
        _timed(
            f"{kind}, 1,000,000 rows",
            lambda progress, c=case: solve_group(GroupProblem.of(c.model, c.sample), progress),
        )
        assert solve_group(GroupProblem.of(case.model, case.sample)).scores.sse <= case.true_sse


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["large"]:
            time_large_fits()
        case ["random", *rest]:
            count, first = int(rest[0]) if rest else 5, int(rest[1]) if rest[1:] else 0
            search_random_problems(range(first, first + count), rest[2:] or KINDS | CROWDED)
        case _:
            sys.exit(__doc__)
