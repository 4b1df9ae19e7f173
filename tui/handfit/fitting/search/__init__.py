"""Nonlinear least squares without starting values. Importing this imports scipy's optimiser."""

from handfit.fitting.search.nonlinear import refit_nonlinear, solve_auto_nonlinear, solve_nonlinear

__all__ = ["refit_nonlinear", "solve_auto_nonlinear", "solve_nonlinear"]
