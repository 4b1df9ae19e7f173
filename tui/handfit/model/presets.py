"""The named models. Each is an ordinary formula in x and y."""

from collections.abc import Mapping
from dataclasses import dataclass

MAX_DEGREE = 20


@dataclass(frozen=True)
class Preset:
    formula: str
    about: str


def polynomial(degree: int) -> str:
    terms = ["b0", "b1*x", *(f"b{k}*x^{k}" for k in range(2, degree + 1))]
    return "y = " + " + ".join(terms[: degree + 1])


PRESETS: Mapping[str, Preset] = {
    "line": Preset("y = intercept + slope*x", "a straight line"),
    "origin": Preset("y = slope*x", "a line through the origin"),
    "mean": Preset("y = mean", "one value for every row"),
    "quadratic": Preset(polynomial(2), "a parabola"),
    "cubic": Preset(polynomial(3), "a curve with two bends"),
    "poly:4": Preset(polynomial(4), f"a polynomial of any degree up to {MAX_DEGREE}"),
    "sqrt": Preset("y = a*sqrt(x) + offset", "a square root"),
    "power": Preset("y = a*x^exponent", "a power law"),
    "log": Preset("y = a*log(x) + offset", "a logarithm"),
    "exp": Preset("y = amplitude*exp(rate*x)", "exponential growth or decline"),
    "decay": Preset("y = amplitude*exp(-x/tau) + offset", "an exponential approach to a level"),
    "logistic": Preset("y = L/(1 + exp(-k*(x - x0)))", "growth that levels off"),
    "dose-response": Preset("y = bottom + (top - bottom)/(1 + (x/ec50)^hill)", "a sigmoid in the dose"),
    "michaelis-menten": Preset("y = vmax*x/(km + x)", "a rate that saturates"),
    "gaussian": Preset(
        "y = amplitude*exp(-(x - center)^2/(2*width^2)) + offset", "a peak; width is its standard deviation"
    ),
    "lorentzian": Preset(
        "y = amplitude/(1 + ((x - center)/width)^2) + offset",
        "a peak; width is its half width at half height",
    ),
    "sine": Preset("y = amplitude*sin(omega*x + phase) + offset", "an oscillation"),
    "trend-sine": Preset(
        "y = b0 + b1*x + b2*x^2 + amplitude*sin(omega*x + phase)", "an oscillation about a parabola"
    ),
}
