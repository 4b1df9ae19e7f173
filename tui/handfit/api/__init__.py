"""handfit from Python: the command line's options and analysis, with keywords in and a Result out."""

from handfit.api.entry_points import explore, fit
from handfit.api.fit_result import FitResult

Result = FitResult  # its public name

__all__ = ["Result", "explore", "fit"]
