"""Models and rows to estimates, scores and intervals. scipy is imported only by what needs it."""

from handfit.fit.equations import equation
from handfit.fit.folds import held_out
from handfit.fit.inference import Bands, Estimate, MeanOnly, bands, compare_with_mean, estimates
from handfit.fit.inversion import Inversion, invert
from handfit.fit.refusals import FarFromZero
from handfit.fit.result import Fit
from handfit.fit.sample import Sample
from handfit.fit.scores import Scores, correlation, score
from handfit.fit.settling import settle, settles_directly
from handfit.fit.solving import solve
from handfit.fit.surface import Surface

__all__ = [
    "Bands",
    "Estimate",
    "FarFromZero",
    "Fit",
    "Inversion",
    "MeanOnly",
    "Sample",
    "Scores",
    "Surface",
    "bands",
    "compare_with_mean",
    "correlation",
    "equation",
    "estimates",
    "held_out",
    "invert",
    "score",
    "settle",
    "settles_directly",
    "solve",
]
