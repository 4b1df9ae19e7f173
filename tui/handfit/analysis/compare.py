"""Kept models side by side, and a polynomial's degrees side by side."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

from handfit.analysis.cache import Kind, Stopped, Work
from handfit.analysis.core import Analysis
from handfit.analysis.validation import best_test_scores
from handfit.analysis.yours import Yours
from handfit.errors import HandfitError
from handfit.fit import Scores
from handfit.workspace import Kept

_STANDING = Kind("comparing", keep=128)
_POLYNOMIALS = ("mean", "line", "quadratic", "cubic")


@dataclass(frozen=True)
class Standing:
    """Everything that the Models view shows of one model. It holds no rows, so many can be kept."""

    kept: Kept
    problem: str = ""  # why it has no scores
    x: str = ""
    y: str = ""
    basis: Hashable = None  # equal only for models fitted to the same rows and the same y
    free: int = 0
    train: Scores | None = None
    test: Scores | None = None
    seen_test: bool = False

    @property
    def error(self) -> float | None:
        """What it is ranked by: test error with a split, else S. With error bars, their like from χ²."""
        scores = self.test or self.train
        if scores is None or scores.loss is None or (self.kept.problem.split and not self.test):
            return None
        divisor = scores.n if self.test else scores.n - self.free
        return (scores.loss / divisor) ** 0.5 if divisor > 0 else None


def analysis_of(analysis: Analysis, kept: Kept) -> Analysis:
    return analysis.of(analysis.workspace.taking_up(kept))


def standing(analysis: Analysis, kept: Kept) -> Standing:
    own = analysis_of(analysis, kept)
    kept = replace(kept, problem=own.problem)

    def plan() -> Work[Standing]:
        try:
            result = _scored(own, kept)
        except Stopped:
            raise
        except HandfitError as error:
            result = Standing(kept, problem=str(error))
        return Work(lambda _: result)

    return analysis.cache.get(_STANDING, (own.fit_key, kept), plan)


def ranked(analysis: Analysis) -> list[list[Standing]]:
    """Groups of models that may be compared, each with its best first."""
    groups: dict[Hashable, list[Standing]] = {}
    for kept in analysis.workspace.kept:
        result = standing(analysis, kept)
        groups.setdefault(result.basis, []).append(result)
    return [
        sorted(group, key=lambda each: (each.error is None, each.error or 0))
        for _, group in sorted(groups.items(), key=lambda pair: pair[0] is None)
    ]


def polynomial(degree: int) -> str:
    return _POLYNOMIALS[degree] if degree < len(_POLYNOMIALS) else f"poly:{degree}"


def degree_standing(analysis: Analysis, degree: int) -> Standing:
    problem = replace(analysis.problem, model=polynomial(degree), fixed=(), start=(), steer=False)
    return standing(analysis, Kept(str(degree), problem, None))


def _scored(own: Analysis, kept: Kept) -> Standing:
    rows, binding, yours = own.rows, own.binding, Yours(own)
    if kept.hand is None:
        train, test = own.best.scores, best_test_scores(own)
    else:
        train, test = yours.train_and_test()
    sigma = binding.sigma and binding.sigma.name
    basis = binding.response.name, sigma, rows.train.digest, rows.test and rows.test.digest
    x = binding.x.name if binding.x else ""
    return Standing(
        kept,
        "",
        x,
        binding.response.name,
        basis,
        len(own.free),
        train,
        test,
        yours.seen_test or bool(test and kept.problem.fixed_before_split),
    )
