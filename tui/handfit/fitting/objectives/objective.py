"""How misfit is measured. The defaults are those of plain least squares.

The solver knows only weighted least squares. An objective whose weights depend on the curve describes itself
by its `working` problem, which is solved again and again.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from handfit.arrays import Floats, Mask
from handfit.fitting.objectives.scale import KNOWN_SCALE, Scale, Scatter
from handfit.fitting.sample import Curve, Sample, length
from handfit.notes import Note
from handfit.remedies import remedy


class Residuals(NamedTuple):
    fitted: Floats
    raw: Floats  # y minus fitted
    standardised: Floats  # their squares add up to the loss
    expected: Floats | None = None  # the size that counts for SSE, where some y are known only by a limit


class StandardForm(NamedTuple):
    """The same problem, with residuals that are `scale` times smaller."""

    objective: "Objective"
    sample: Sample
    scale: float


class Role(NamedTuple):
    """A column that a noise model reads. It is a field of the objective, an option and a question."""

    name: str
    title: str
    help: str  # of the option
    hint: str  # in the explorer's dialog
    axis: Literal["x", "y", ""] = ""  # whose units it has, so that it stretches with a transform of that axis
    need: Literal["needed", "asked", "optional"] = "needed"


Scaling = Literal["default", "absolute", "relative"]

PLAIN = "least squares"
Given = Mapping[str, float | Floats]
"""What is known of a reading besides its y, by role."""
UNKNOWN: Given = MappingProxyType({})


@dataclass(frozen=True)
class Objective:
    """A workspace stores it, so its fields are what the user chose: names of columns, and switches.

    The arrays of a sample or a curve may have a leading axis of many fits, so methods work row by row.
    """

    kind: ClassVar[str]  # its name in a workspace file
    noise: ClassVar[str]  # what the user asks for; objectives that share it differ in the columns they need
    roles: ClassVar[tuple[Role, ...]] = ()
    about: ClassVar[str]  # a line for choosing it
    loss_label: ClassVar[str] = "SSE"
    loss_field: ClassVar[str] = "sse"  # in JSON and CSV
    residual_kind: ClassVar[str] = "standardised"  # for an axis, where they are other than y − ŷ
    information_kind: ClassVar[str] = "expected"  # of the curvature that its working problem has
    mean_range: ClassVar[tuple[float, float]] = (-math.inf, math.inf)  # where the curve may go
    curve_must: ClassVar[str] = ""  # the same in words
    is_ordinary: ClassVar[bool] = False  # unweighted least squares of measured rows, so the loss is SSE
    has_fixed_weights: ClassVar[bool] = True
    is_discrete: ClassVar[bool] = False  # y comes from whole numbers
    learns_scale: ClassVar[bool] = False  # only the objective of a finished fit can measure other curves
    discounts_rows: ClassVar[bool] = False
    moves_x: ClassVar[bool] = False  # a row is measured against the curve at another x than its own
    inverts_the_mean: ClassVar[bool] = (
        False  # an x is asked for a value of the curve, not for a noisy reading
    )

    @property
    def columns(self) -> dict[str, str]:
        """The columns that it reads, by role. The role "sigma" becomes `Sample.sigma`; others, `given`."""
        return {each.name: column for each in self.roles if (column := getattr(self, each.name))}

    @property
    def method(self) -> str:
        """How the fit is found, to follow "by"."""
        return PLAIN

    @property
    def description(self) -> str:
        """A sentence for the opening of a report, unless it goes without saying."""
        return "" if self.method == PLAIN else f"The fit is by {self.method}."

    # The rows

    def faults(self, sample: Sample) -> Iterator[tuple[Mask, str]]:
        """Rows that cannot be fitted this way, each kind with the start of a sentence that says why."""
        return iter(())

    def prepared(self, sample: Sample) -> Sample:
        """The rows as read, with a y of which the model is the mean."""
        return sample

    @property
    def rescales_y(self) -> bool:
        """Whether `prepared` changes y, so that the response is not the column that was chosen."""
        return False

    def response_name(self, name: str) -> str:
        return name

    # The fit

    @np.errstate(all="ignore")
    def residuals(self, sample: Sample, curve: Curve) -> Residuals:
        fitted = curve(sample.variables)
        raw = sample.y - fitted
        return Residuals(fitted, raw, self.standardised(sample, fitted, raw))

    def standardised(self, sample: Sample, fitted: Floats, raw: Floats) -> Floats:
        """NaN where the loss is undefined."""
        return sample.weigh(raw)

    def local_model(self, sample: Sample, curve: Curve) -> tuple[Sample, Floats | None]:
        """What a descent minimises: a working problem, and residuals whose squares add up to the loss.

        Those may go on where the loss itself is undefined. They are None if they are the working problem's.
        """
        if self.has_fixed_weights:
            return sample, None
        return self.working(sample, curve), self.residuals(sample, curve).standardised

    def working(self, sample: Sample, curve: Curve) -> Sample:
        """The weighted least-squares problem that has the slope and the expected curvature of the loss."""
        return sample

    def stand_in(self, sample: Sample) -> Sample:
        """A weighted least-squares problem near the real one, for the search to work on."""
        return sample

    def standard_form(self, sample: Sample) -> StandardForm:
        """A learnt scale moves into the rows, so that groups have one objective and descend together."""
        return StandardForm(self, sample, 1.0)

    def unit(self, sample: Sample) -> float:
        """A size that standardised residuals do not exceed by very many powers of ten."""
        return float(np.abs(sample.weigh(sample.y)).max())

    def degenerate(self, sample: Sample, curve: Curve, free: int) -> tuple[str, list[int]] | None:
        """Why the lowest loss that was found is no fit, and the places of the rows to blame."""
        return None

    def scaled(self, sample: Sample, residuals: Floats, s: float) -> "Objective":
        """If it `learns_scale`: what to minimise, given the S estimate's residuals and their scale."""
        return self

    # What follows from it

    def baseline(self, sample: Sample) -> float:
        """The root of the loss of the best constant, which R² compares with."""
        return sample.weighted_spread

    def scatter(self, sample: Sample, curve: Curve, root_loss: float, df: int) -> Scatter:
        if self.has_fixed_weights:
            return Scatter(root_loss, df)
        return Scatter(math.hypot(*(length(pearson(self, chunk, curve)) for chunk in sample.chunks())), df)

    def scale(self, scatter: Scatter) -> Scale:
        return Scale(scatter.ratio if scatter.df else None, scatter.df)

    @np.errstate(all="ignore")
    def information(self, sample: Sample, curve: Curve, root_loss: float, scale: Scale) -> float:
        """Minus twice the log likelihood of a fit, for AIC."""
        spreads, n = 0.0 if sample.sigma is None else 2 * float(np.log(sample.sigma).sum()), len(sample)
        if scale.stated:
            return spreads + n * math.log(math.tau) + root_loss * root_loss
        return spreads + n * (math.log(math.tau / n) + 2 * float(np.log(root_loss)) + 1)

    def reading_sigma(self, fitted: Floats, given: Given = UNKNOWN) -> Floats | None:
        """The scatter of one new reading over the scale's noise, from what is `given` of it by role."""
        return np.ones_like(fitted)

    def reading_quantile(
        self, fitted: Floats, z: Floats, noise: float, readings: Sequence[Given]
    ) -> Floats | None:
        """The mean of some new readings that lies as far out in its distribution as z in the normal one."""
        sigmas = [sigma for given in readings if (sigma := self.reading_sigma(fitted, given)) is not None]
        if len(sigmas) < len(readings):
            return None
        return np.asarray(fitted + z * noise * np.hypot.reduce(sigmas, initial=0.0) / len(readings))

    def normal_scores(self, sample: Sample, curve: Curve) -> Floats:
        """Residuals that are normal, with equal variances, if the model is right. The checks read these."""
        return pearson(self, sample, curve)

    def discounted(self, sample: Sample, curve: Curve) -> Mask | None:
        """The rows that the fit all but ignores, for an objective that can."""
        return None

    def at_edge(self, sample: Sample, curve: Curve) -> Mask:
        """The rows at which the curve is on the edge of the mean's range."""
        return np.zeros(len(sample), dtype=bool)

    def notes(self, sample: Sample, curve: Curve, scatter: Scatter) -> Iterator[Note]:
        """Its own checks of a fit, and a remark on the size of the misfit."""
        return iter(())

    def advice(self, kind: str, sample: Sample, grows_with_y: bool = False) -> str:
        """What to try when a check finds an `outlier`, or a changing `spread`."""
        if kind == "spread":
            return "Try another noise model."
        return "Check for a mistake before you exclude any."


@dataclass(frozen=True)
class StatedScale(Objective):
    """The noise model says how large the scatter is. That is not taken on trust, unless the user insists."""

    scaling: Scaling = field(default="default", kw_only=True)

    def scale(self, scatter: Scatter) -> Scale:
        if self.scaling == "relative":
            return super().scale(scatter)
        if self.scaling == "absolute" or not scatter.df:
            return KNOWN_SCALE
        return Scale(scatter.ratio, scatter.df, stated=1.0)

    def scaling_in_words(self) -> str:
        """For a scatter that is clearly too wide."""
        if self.scaling == "absolute":
            return "The errors take no account of that, so they are too small."
        return (
            f"Errors are scaled up to match; to insist on the stated scale, use {remedy('absolute_sigma')}."
        )


@np.errstate(all="ignore")
def pearson(objective: Objective, sample: Sample, curve: Curve) -> Floats:
    """The weighted residuals of the working problem."""
    rows = objective.working(sample, curve)
    return rows.weigh(rows.y - curve(rows.variables))
