"""What is fitted to which rows, and the models that the user tunes and keeps."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, Self

from handfit.errors import InputError
from handfit.fitting.objectives import LeastSquares, Objective
from handfit.fitting.splits import Split
from handfit.model import Definitions, parse_number
from handfit.workspace.source import RowMark

Values = tuple[tuple[str, float], ...]
AUTO = "auto"  # among the candidates, it stands for every preset that suits the data


@dataclass(frozen=True)
class OwnFormula:
    """One group's stand-in for a model whose x is too far from zero there."""

    group: str
    model: str
    formula: str


@dataclass(frozen=True)
class Grouping:
    """Several files or tables are groups too, unless they are merged."""

    by: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()  # several y; the setup's own y is the first
    shared: tuple[str, ...] | None = None  # None fits each group apart, with a scale of its own
    formulas: tuple[OwnFormula, ...] = ()
    scatter: Literal["", "each", "pooled"] = ""  # in one fit; "" is each for responses, and else pooled
    merges_files: bool = False


@dataclass(frozen=True)
class Limits:
    """Of what the instrument can read, in the units of y's column. A cell such as <0.05 states its own."""

    low: float | None = None
    high: float | None = None
    are_fitted: bool = True  # else readings beyond a limit are left out
    flags: str = ""  # a column that says which readings are only limits

    def __post_init__(self) -> None:
        if self.low is not None and self.high is not None and self.low >= self.high:
            raise InputError(f"The lower limit, {self.low:g}, must be below the upper one, {self.high:g}.")

    @classmethod
    def parse(cls, spec: str) -> Self:
        ends = [each.strip() for each in spec.split(",")]
        if len(ends) == 1 and ends[0].lower() in ("", "none"):
            return cls(are_fitted=not ends[0])
        if len(ends) == 1 and ends[0][0].isalpha():
            return cls(flags=ends[0])
        if len(ends) != 2:
            raise InputError(
                f"'{spec}' is not a pair of limits. Write '0.05,3', or '0.05,' or ',3' for one end, or none."
            )
        return cls(*(None if each.lower() in ("", "none") else parse_number(each) for each in ends))  # type: ignore[arg-type]

    @property
    def are_stated(self) -> bool:
        return (self.low, self.high) != (None, None)

    @property
    def spec(self) -> str:
        ends = ("" if each is None else repr(each).removesuffix(".0") for each in (self.low, self.high))
        return ",".join(ends) if self.are_stated else self.flags if self.are_fitted else "none"


@dataclass(frozen=True)
class Setup:
    """All that the best fit depends on, besides the table."""

    x: str = ""  # "" takes the default
    y: str = ""
    model: str = "line"
    where: str = ""
    excluded: tuple[RowMark, ...] = ()
    objective: Objective = field(default_factory=LeastSquares)
    split: Split | None = None
    fixed: Values = ()
    start: Values = ()
    steer: bool = False  # stay in the minimum nearest to `start`
    fixed_before_split: tuple[str, ...] = ()
    grouping: Grouping = Grouping()
    unknowns: bool = False  # rows with a y and no x are readings to turn into x, not gaps
    presets: Definitions = ()  # the lab's own that the model and the candidates use
    limits: Limits = Limits()
    subject: str = ""  # the column that says which rows share an animal, a plate or a day

    @property
    def test_file(self) -> Path | None:
        return Path(self.split.text) if self.split and self.split.kind == "file" else None

    def formula_of(self, group: str) -> str:
        own = (
            each.formula for each in self.grouping.formulas if (each.group, each.model) == (group, self.model)
        )
        return next(own, self.model)

    def unsteered(self) -> Self:
        return replace(self, start=(), steer=False)

    def before_new_split(self) -> Self:
        """A start may owe something to the new test rows, and so may any fixed value but zero."""
        held = tuple(name for name, value in self.fixed if value)
        return replace(self.unsteered(), fixed_before_split=held)

    def fixing(self, fixed: Values, *afresh: str) -> Self:
        """`afresh` names values that were chosen just now."""
        earlier = tuple(
            name for name in self.fixed_before_split if name in dict(fixed) and name not in afresh
        )
        return replace(self, fixed=fixed, fixed_before_split=earlier)


@dataclass(frozen=True)
class Hand:
    """Your model. With no values it is wherever the model starts; parameters left out are solved.

    Among groups, `vmax[treated]` is one group's value, and `vmax` that of all the others.
    """

    values: Values = ()
    auto: tuple[str, ...] = ()
    pivot_at_axis: bool = False
    seen_test: bool = False

    def before_new_split(self) -> Self:
        return replace(self, seen_test=bool(self.values))

    def restarted(self) -> Self:
        return replace(self, values=(), seen_test=False)


@dataclass(frozen=True)
class Kept:
    """A named model. It has its own rows, but is always scored on the current split."""

    name: str
    setup: Setup
    hand: Hand | None  # None keeps the best fit
