"""Problems from a formula and arrays."""

from handfit.fitting import LeastSquares, Problem, Sample, WeightedLeastSquares, solve
from handfit.model import parse_model
from handfit.progress import unwatched


def problem_of(text, x, y, sigma=None, objective=None, **options):
    """`x` is an array, or arrays by name."""
    variables = x if isinstance(x, dict) else {"x": x}
    model = (
        parse_model(text, {name: None for name in variables if name != "x"})
        if isinstance(text, str)
        else text
    )
    objective = objective or (LeastSquares() if sigma is None else WeightedLeastSquares())
    return Problem.of(model, Sample(variables, y, sigma), objective, **options)


def fit_of(text, x, y, sigma=None, objective=None, progress=unwatched, **options):
    return solve(problem_of(text, x, y, sigma, objective, **options), progress)
