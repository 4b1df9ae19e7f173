"""Nonlinear least squares without starting values. Importing this imports scipy's optimiser."""

from handfit.fit.search.nonlinear import refit_nonlinear, settle_nonlinear, solve_nonlinear

__all__ = ["refit_nonlinear", "settle_nonlinear", "solve_nonlinear"]
