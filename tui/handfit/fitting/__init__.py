"""A Problem to a Fit, and what follows from one. scipy is imported only by what needs it."""

from handfit.fitting.auto_parameters import auto_is_direct, solve_auto
from handfit.fitting.inference.cross_validation import held_out
from handfit.fitting.inference.estimates import Bands, Estimate, MeanOnly, bands, compare_with_mean, estimates
from handfit.fitting.inference.inversion import Inversion, invert
from handfit.fitting.linear.quadratic_loss import QuadraticLoss
from handfit.fitting.objectives import OBJECTIVES, LeastSquares, Objective, Residuals, WeightedLeastSquares
from handfit.fitting.problem import Parameter, Problem
from handfit.fitting.refusals import FarFromZero
from handfit.fitting.result import Fit
from handfit.fitting.sample import Curve, Sample
from handfit.fitting.scores import Scores, correlation, pooled, score
from handfit.fitting.solving import refit, solve
from handfit.fitting.writing.equations import equation

__all__ = [
    "OBJECTIVES",
    "Bands",
    "Curve",
    "Estimate",
    "FarFromZero",
    "Fit",
    "Inversion",
    "LeastSquares",
    "MeanOnly",
    "Objective",
    "Parameter",
    "Problem",
    "QuadraticLoss",
    "Residuals",
    "Sample",
    "Scores",
    "WeightedLeastSquares",
    "auto_is_direct",
    "bands",
    "compare_with_mean",
    "correlation",
    "equation",
    "estimates",
    "held_out",
    "invert",
    "pooled",
    "refit",
    "score",
    "solve",
    "solve_auto",
]
