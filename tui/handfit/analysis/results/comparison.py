"""Kept models side by side, and a polynomial's degrees side by side."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

from handfit.analysis.cache import Kind, Stopped, Work
from handfit.analysis.core import Analysis
from handfit.analysis.hand.hand_model import HandModel
from handfit.analysis.results.validation import best_test_scores
from handfit.errors import HandfitError
from handfit.fitting import Scores
from handfit.workspace import Kept

_STANDING = Kind("comparing", keep=128)
_POLYNOMIALS = ("mean", "line", "quadratic", "cubic")


@dataclass(frozen=True)
class Standing:
    """Everything that the Models view shows of one model. It holds no rows, so many can be kept."""

    kept: Kept
    refusal: str = ""  # why it has no scores
    x: str = ""
    y: str = ""
    basis: Hashable = None  # equal only for models fitted to the same rows and the same y
    free: int = 0
    train: Scores | None = None
    test: Scores | None = None
    seen_test: bool = False

    @property
    def error(self) -> float | None:
        """What it is ranked by: test error with a split, else S."""
        if self.kept.setup.split:
            return self.test.error() if self.test else None
        return self.train.error(self.free) if self.train else None


def analysis_of(analysis: Analysis, kept: Kept) -> Analysis:
    return analysis.of(analysis.workspace.taking_up(kept))


def standing(analysis: Analysis, kept: Kept) -> Standing:
    own = analysis_of(analysis, kept)
    kept = replace(kept, setup=own.setup)

    def plan() -> Work[Standing]:
        try:
            result = _scored(own, kept)
        except Stopped:
            raise
        except HandfitError as error:
            result = Standing(kept, refusal=str(error))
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
    setup = replace(analysis.setup.unsteered(), model=polynomial(degree), fixed=())
    return standing(analysis, Kept(str(degree), setup, None))


def _scored(own: Analysis, kept: Kept) -> Standing:
    rows, binding, hand_model = own.rows, own.binding, HandModel(own)
    if kept.hand is None:
        train, test = own.best.scores, best_test_scores(own)
    else:
        train, test = hand_model.train_and_test()
    measure = own.objective.kind, tuple(each.name for each in binding.given.values())
    return Standing(
        kept,
        x=binding.x.name if binding.x else "",
        y=binding.response.name,
        basis=(binding.response.name, measure, rows.train.digest, rows.test and rows.test.digest),
        free=len(own.free),
        train=train,
        test=test,
        seen_test=hand_model.seen_test or bool(test and kept.setup.fixed_before_split),
    )
