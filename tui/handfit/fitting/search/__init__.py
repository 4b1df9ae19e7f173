"""Nonlinear least squares without starting values.

The search reads the formula's structure, and knows no model or data set by name. Its steps:

separate  Linear parameters, and an amplitude with its phase, are solved exactly at every point, so only the
          others are searched (pieces, variable_projection).
seed      Candidates make the formula's parts comparable in size at some rows: positions at rows, widths and
          rates from distances between rows, frequencies from a periodogram (seeds, spectrum).
screen    Many candidates are scored at once, and the best of each region descends (exploration, minimising).
assemble  A sum is built one piece at a time, each where it helps most or by parting a like one in two. Then
          each piece is drawn again until none improves (exploration, shapes). A large sum is first tried on
          wide bins of the rows, which is enough if it then leaves only noise in all of them (thinning).
confirm   A sum is searched from scratch until its best fit recurs (exploration).
scan      A breakpoint or a step is tried in the gaps between rows (scanning).
finish    The best minimum is taken to full precision on every row, in one conventional form, and doubted
          (nonlinear, degeneracy, finishing, convention, structure, runaways, doubts).
"""

from handfit.fitting.search.degeneracy import is_redundant
from handfit.fitting.search.finishing import finished
from handfit.fitting.search.nonlinear import solve_auto_nonlinear, solve_nonlinear
from handfit.fitting.search.runaways import NO_WORSE, FarValues, with_looseness
from handfit.fitting.search.scattering import scattered_starts
from handfit.fitting.search.space import SearchSpace

__all__ = [
    "NO_WORSE",
    "FarValues",
    "SearchSpace",
    "finished",
    "is_redundant",
    "scattered_starts",
    "solve_auto_nonlinear",
    "solve_nonlinear",
    "with_looseness",
]
