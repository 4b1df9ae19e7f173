"""One group's part of a finished fit: its values, its curve and how sure they are."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from handfit.arrays import Floats
from handfit.fitting.linear.design import Design
from handfit.fitting.linear.polynomial import to_float
from handfit.fitting.linear.qr import column_scales, lengths, triangle
from handfit.fitting.objectives import Objective, Scale, Scatter
from handfit.fitting.parameters import Constraint
from handfit.fitting.problem import GroupProblem
from handfit.fitting.sample import Curve, chunk_slices, length
from handfit.fitting.scores import Scores, finite, score
from handfit.model import Model, Values, Variables
from handfit.model.calculus import is_linear
from handfit.model.program import row_count
from handfit.notes import Note, Severity
from handfit.progress import Progress

_ROUNDING = 4 * float(np.finfo(float).eps)


@dataclass(frozen=True, eq=False)
class Structure:
    """What the search learnt of the parameters' roles. A linear model has none of these."""

    positions: frozenset[str] = frozenset()  # places along x
    periods: Mapping[str, float] = field(default_factory=dict)  # of the phases
    searched_amplitudes: frozenset[str] = frozenset()  # of a wave or a peak that could have been anywhere
    usual: Mapping[str, float] = field(default_factory=dict)  # a size that the rows suggest, if a small one
    conventions: tuple[Constraint, ...] = ()  # that choose among values that give the same curve


class Covariance(NamedTuple):
    """Where the errors are not just those of the loss's curvature: with limits, or with subjects."""

    root: Floats  # stands in for `GroupFit.root`
    common: int  # how many of its last columns are the same sources of error in every group of the fit
    scale: Scale | None = None  # stands in for the objective's
    scale_error: float = 0.0  # of the scale's logarithm. The last column is what that error moves
    joint_scale: Scale | None = None  # for what rests on all the groups, and so on more subjects
    subjects: Mapping[str, frozenset[int]] = {}  # behind each shared parameter
    optimism: float = 0.0  # how many more parameters' worth of noise the group's curve has taken up


@dataclass(frozen=True, eq=False)
class GroupFit:
    """Holds nothing per row, so it is cheap to keep."""

    design: Design
    coefficients: Floats
    values: Values
    objective: Objective
    scores: Scores
    root: Floats
    """The covariance of the design's coordinates is `noise**2 * root @ root.T`.

    Its last columns, one for each shared parameter, are those that it has in common with other groups.
    """
    scatter: Scatter
    exact: bool
    """Whether the residuals are only rounding, so that a t would compare noise with noise."""
    notes: tuple[Note, ...] = ()
    structure: Structure = Structure()
    runaways: frozenset[str] = frozenset()
    active: tuple[Constraint, ...] = ()
    """The bounds and orders that the fit ends on."""
    jumps: frozenset[str] = frozenset()
    """The parameters that place a jump between two rows. They have no error."""
    covariance: Covariance | None = None

    relative_scatter: float = 1.0
    """As its problem has it. `scatter` is that of the whole pooled fit, and `scale` the group's own."""

    @property
    def model(self) -> Model:
        return self.design.model

    @property
    def free(self) -> tuple[str, ...]:
        return self.design.free

    @property
    def trusted(self) -> bool:
        return all(note.severity > Severity.DISTRUST for note in self.notes)

    @property
    def df(self) -> int:
        return self.scores.n - len(self.free)

    @property
    def linear(self) -> bool:
        """In the free parameters."""
        return not self.design.nonlinear

    @property
    def has_quadratic_loss(self) -> bool:
        return self.linear and self.objective.has_fixed_weights

    @property
    def point(self) -> Floats:
        """The design's coordinates."""
        return np.array([*self.coefficients, *(self.values[name] for name in self.design.nonlinear)])

    @property
    def at_bound(self) -> frozenset[str]:
        return frozenset(name for each in self.active for name in each.weights if name in self.free)

    @cached_property
    def scale(self) -> Scale:
        if self.covariance and self.covariance.scale:
            return self.covariance.scale
        return self.objective.scale(self.scatter).times(self.relative_scatter)

    def scale_of(self, names: Collection[str]) -> Scale:
        """For a quantity of these parameters. With none it compares groups."""
        found, free = self.covariance, set(names).intersection(self.free)
        if not (found and found.joint_scale and free <= found.subjects.keys()):
            return self.scale
        sets = (found.subjects[name] for name in free)
        some = frozenset[int]().union(*(each for each in sets if len(each) <= (found.joint_scale.df or 0)))
        return found.joint_scale._replace(df=max(len(some) - 1, 1)) if some else found.joint_scale

    @property
    def error_root(self) -> Floats:
        """As `root`, which measures the loss and leverages. Errors come from this one."""
        return self.covariance.root if self.covariance else self.root

    @property
    def noise(self) -> float | None:
        return self.scale.noise

    @property
    def pooled_noise(self) -> float:
        """What measures a rise of the loss of the whole fit. It is 0 if unknown."""
        return (self.noise or 0.0) / self.relative_scatter

    def stretches(self, by_curvature: Floats, by_errors: Floats) -> tuple[float, float]:
        """How many times as far down and up a quantity's profile must go, for the sake of `covariance`.

        The arguments are its rows of `root` and of `error_root`. Where the quantity rises with the scale, so
        does its error, and the upper end goes further, as in Fieller's interval.
        """
        if not (self.covariance and length(by_curvature) and length(by_errors)):
            return 1.0, 1.0
        ratio, share = length(by_errors) / length(by_curvature), float(by_errors[-1]) / length(by_errors)
        skew = self.scale.reach * share * self.covariance.scale_error
        return ratio * (math.hypot(1, skew) - skew), ratio * (math.hypot(1, skew) + skew)

    def correlation(self, a: str, b: str) -> float | None:
        """Between the estimates of two free parameters."""
        return finite(float(self._directions[a] @ self._directions[b]))

    @cached_property
    @np.errstate(all="ignore")
    def _directions(self) -> dict[str, Floats]:
        roots = self.design.to_parameters(self.error_root)
        return dict(zip(self.design.coordinates, roots / lengths(roots, axis=1)[:, None], strict=True))

    @cached_property
    def stderr(self) -> Mapping[str, float | None]:
        errors: dict[str, float | None] = dict.fromkeys(self.model.parameters)
        if self.noise is not None:
            spreads = lengths(self.design.to_parameters(self.error_root), axis=1).tolist()
            for name, spread in zip(self.design.coordinates, spreads, strict=True):
                errors[name] = None if name in self.runaways | self.jumps else finite(self.noise * spread)
        return errors

    @cached_property
    def weak(self) -> frozenset[str]:
        """The parameters for which very different values fit as well, or nearly so."""
        return self.runaways.union(*(each.figures["names"] for each in self.notes if each.kind == "loose"))

    def refitting(self, problem: GroupProblem) -> GroupProblem:
        """The problem as every refit has it: with the scale that was learnt, and the conventions."""
        return replace(
            problem,
            objective=self.objective,
            relative_scatter=self.relative_scatter,
            conventions=self.structure.conventions,
        )

    def with_notes(self, *notes: Note) -> "GroupFit":
        return replace(self, notes=tuple(dict.fromkeys((*self.notes, *notes))))

    def with_doubts_of(self, other: "GroupFit") -> "GroupFit":
        """`other` is the same curve, judged in another form."""
        return replace(
            self,
            notes=tuple(dict.fromkeys(self.notes + other.notes)),
            structure=other.structure,
            runaways=other.runaways,
        )

    def curve(self, variables: Variables, values: Values | None = None) -> Floats:
        """The best curve, or that of other values, which keep the fixed ones."""
        coefficients = self.coefficients if values is None else self.coefficients_at(values)
        curve = np.empty(row_count(variables))
        for rows in chunk_slices(len(curve)):
            chunk = {key: column[rows] for key, column in variables.items()}
            curve[rows] = self.design.curve(chunk, coefficients, values or self.values)
        return curve

    def forecast(self, variables: Variables) -> Floats:
        """The best curve for rows that it has not seen."""
        return within_range(self.curve(variables), self)

    def is_near(self, values: Values) -> bool:
        """Whether these values are better read as a change from the best ones than from zero.

        The best values, rounded to floats, may not give back the best curve at all. Values that were
        nudged from them stand for the best curve plus the nudge; values typed afresh stand for themselves.
        """
        return self._reading(values)[1]

    def coefficients_at(self, values: Values) -> Floats:
        return self._reading(values)[0]

    @np.errstate(all="ignore")
    def _reading(self, values: Values) -> tuple[Floats, bool]:
        basis, plain = self.design.basis, np.array([values[name] for name in self.design.plain], dtype=float)
        change = plain - self._best_plain
        if self._reach @ np.abs(change) <= self._reach @ np.abs(plain):
            return self.coefficients + basis.from_parameters @ change, True
        return basis.origin + basis.from_parameters @ plain, False

    @cached_property
    def _best_plain(self) -> Floats:
        return np.array([self.values[name] for name in self.design.plain])

    @cached_property
    def _reach(self) -> Floats:
        """About how far one unit of each plain parameter moves the curve."""
        return lengths(self.design.basis.from_parameters)


def within_range(curve: Floats, fit: GroupFit) -> Floats:
    """A mean on or past the edge of its range would make one event infinitely surprising.

    It is read as half an event among all the fit's rows, so that a test row has a score.
    """
    (low, high), margin = fit.objective.mean_range, 0.5 / fit.scores.n
    if not (math.isfinite(low) or math.isfinite(high)):
        return curve
    return np.where(curve <= low + 1e-9, low + margin, np.where(curve >= high - 1e-9, high - margin, curve))


@np.errstate(all="ignore")
def assemble(
    problem: GroupProblem,
    design: Design,
    point: Floats,
    *,
    gradients: Floats,
    progress: Progress,
    jumps: Collection[str] = (),
    singular: float = 0.0,
) -> GroupFit:
    """`gradients` is the triangle of the weighted derivatives by the design's coordinates.

    A direction that is weaker than `singular` is taken as known, so that it spoils no other error.
    """
    sample, objective, coefficients = problem.sample, problem.objective, point[: len(design.plain)]
    nonlinear = dict(zip(design.nonlinear, point[len(design.plain) :].tolist(), strict=True))
    found = {name: to_float(value) for name, value in design.exact_plain(coefficients).items()}
    values = {name: float({**design.fixed, **found, **nonlinear}[name]) for name in design.model.parameters}

    def curve(variables: Variables) -> Floats:
        return design.curve(variables, coefficients, values)

    if (at_edge := gradients_at_edge(problem, design, curve, values)) is not None:
        gradients = at_edge
    scores = score(objective, sample, curve, progress)
    root_loss = math.nan if scores.root_loss is None else scores.root_loss
    size = math.hypot(sample.spread, math.sqrt(len(sample)) * sample.mean)
    smooth = [index for index, name in enumerate(design.coordinates) if name not in jumps]
    scales, root = column_scales(gradients[:, smooth]), np.zeros((len(design.free), len(design.free)))
    _, strengths, directions = np.linalg.svd(gradients[:, smooth] / scales)
    root[smooth, : len(smooth)] = (
        directions.T * (strengths >= singular) / np.maximum(strengths, 1e-30) / scales[:, None]
    )
    if at_edge is not None:  # the penalty lets the curve pass the edge slightly, so round a level to zero
        errors = lengths(design.to_parameters(root), axis=1)
        for name, error in zip(design.coordinates, errors.tolist(), strict=True):
            if abs(values[name]) < min(1e-9, 1e-8 * error) and is_linear(design.model.tree, [name]):
                values[name] = 0.0
    return GroupFit(
        design=design,
        coefficients=coefficients,
        values=values,
        objective=objective,
        scores=scores,
        root=root,
        jumps=frozenset(jumps),
        scatter=objective.scatter(sample, curve, root_loss, len(sample) - len(design.free)),
        exact=scores.root_sse is not None and scores.root_sse <= (_ROUNDING + design.model.precision) * size,
    )


@np.errstate(all="ignore")
def gradients_at_edge(problem: GroupProblem, design: Design, curve: Curve, values: Values) -> Floats | None:
    """For a curve on the edge of the mean's range, where the descent's own would make it look certain."""
    objective = problem.objective
    if not any(objective.at_edge(each, curve).any() for each in problem.sample.chunks()):
        return None
    working = (objective.working(chunk, curve) for chunk in problem.sample.chunks())
    return triangle(
        (rows.weigh(design.finite_gradients(rows.variables, values)) for rows in working), len(design.free)
    )
