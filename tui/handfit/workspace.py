"""Everything the user chose, as one frozen value.

These classes are also the stored format (see store/): a new field needs a default, and any other change
needs a new format version with a migration.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self

from handfit.data import ReadOptions
from handfit.errors import InputError
from handfit.fitting.objectives import LeastSquares, Objective
from handfit.fitting.splits import Split
from handfit.model import Definitions, parse_number

Values = tuple[tuple[str, float], ...]
Cells = tuple[tuple[str, str], ...]
Range = tuple[float, float]
ChanceKind = Literal["shuffle", "resample", "new"]
PicturePart = Literal[
    "residuals",
    "band",
    "prediction",
    "estimates",
    "equation",
    "legend",
    "filtered",
    "identity",
    "parts",
    "states",
]
ViewName = Literal[
    "fit",
    "residuals",
    "error",
    "split",
    "report",
    "data",
    "models",
    "chance",
    "groups",
    "answers",
    "reading",
    "figure",
    "help",
]

AUTO = "auto"  # among the candidates, it stands for every preset that suits the data
MOST_SIMULATED_ROWS = 1_000_000
MOST_DRAWS = 10_000


@dataclass(frozen=True)
class TrueLine:
    """y = intercept + slope*x, plus normal noise with this standard deviation."""

    slope: float = 1.0
    intercept: float = 0.0
    noise: float = 1.0

    def __post_init__(self) -> None:
        if not all(abs(each) <= 1e100 for each in (self.slope, self.intercept, self.noise)):
            raise InputError("A simulated slope, intercept or noise is a number no larger than 1e100.")
        if self.noise < 0:
            raise InputError(f"The noise is a standard deviation, so it cannot be {self.noise:g}.")


@dataclass(frozen=True)
class Simulation:
    r: float | None = 0.7  # None draws one from the seed, for guessing
    n: int = 100
    seed: int = 0
    line: TrueLine | None = None  # takes the place of r

    def __post_init__(self) -> None:
        if self.r is not None and not -1 <= self.r <= 1:
            raise InputError(f"A correlation lies between -1 and 1, and {self.r:g} does not.")
        if not 3 <= self.n <= MOST_SIMULATED_ROWS:
            raise InputError(f"Simulate between 3 and {MOST_SIMULATED_ROWS:,} rows, not {self.n:,}.")
        if not 0 <= self.seed < 2**32:
            raise InputError("A seed is a whole number from 0 to 4294967295.")


@dataclass(frozen=True)
class Source:
    """Where the table comes from. `name` is an absolute path for a file and for stored piped data."""

    kind: Literal["file", "bundled", "piped", "typed", "simulated", "estimates"] = "typed"
    name: str = ""
    options: ReadOptions = field(default_factory=ReadOptions)
    follow: bool = False
    columns: tuple[str, ...] = ()  # of a typed-in table
    simulation: Simulation | None = None
    others: tuple[str, ...] = ()  # more files, whose rows follow those of the first
    content: str = ""  # a table of estimates, as CSV


@dataclass(frozen=True)
class RowMark:
    """A row, with a digest of its cells so that it is found again if the data changes.

    Typed-in rows count down from -1, so they stay put when the file grows.
    """

    row: int
    key: str = ""
    column: str = ""  # among several y or stacked columns, the one for which the row is excluded; "" for all


@dataclass(frozen=True)
class Correction:
    mark: RowMark
    column: str
    text: str


@dataclass(frozen=True)
class Edits:
    corrections: tuple[Correction, ...] = ()
    added: tuple[Cells, ...] = ()


@dataclass(frozen=True)
class StackStep:
    columns: str  # a list, a pattern or a range
    name: str = "name"  # of the column for their headers


@dataclass(frozen=True)
class BinsStep:
    of: str  # a column or an expression
    spec: str = "auto"  # or FROM:TO:STEP, or a number of bins


@dataclass(frozen=True)
class Steps:
    """What is done to the edited table before rows are chosen, in this order."""

    stack: StackStep | None = None
    joins: tuple[str, ...] = ()  # absolute paths
    lets: tuple[str, ...] = ()  # each is NAME = EXPR
    bins: BinsStep | None = None


@dataclass(frozen=True)
class OwnFormula:
    """One group's stand-in for a model whose x is too far from zero there."""

    group: str
    model: str
    formula: str


@dataclass(frozen=True)
class Grouping:
    """Several files or tables are groups too, whatever this says."""

    by: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()  # several y; the setup's own y is the first
    shared: tuple[str, ...] | None = None  # None fits each group apart, with a scale of its own
    formulas: tuple[OwnFormula, ...] = ()
    scatter: Literal["", "each", "pooled"] = ""  # in one fit; "" is each for responses, and else pooled


@dataclass(frozen=True)
class Limits:
    """Of what the instrument can read, in the units of y's column. A cell such as <0.05 states its own."""

    low: float | None = None
    high: float | None = None
    are_fitted: bool = True  # else readings beyond a limit are left out

    def __post_init__(self) -> None:
        if self.low is not None and self.high is not None and self.low >= self.high:
            raise InputError(f"The lower limit, {self.low:g}, must be below the upper one, {self.high:g}.")

    @classmethod
    def parse(cls, spec: str) -> Self:
        ends = [each.strip() for each in spec.split(",")]
        if len(ends) == 1 and ends[0].lower() in ("", "none"):
            return cls(are_fitted=not ends[0])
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
        return ",".join(ends) if self.are_stated else "" if self.are_fitted else "none"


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


@dataclass(frozen=True)
class Chance:
    """An experiment: so many shuffles of y, resamples of the rows, or new samples of a simulation."""

    kind: ChanceKind = "shuffle"
    count: int = 0
    seed: int = 0

    def __post_init__(self) -> None:
        if not 0 <= self.count <= MOST_DRAWS:
            raise InputError(f"Make at most {MOST_DRAWS:,} draws, not {self.count:,}.")
        if not 0 <= self.seed < 2**32:
            raise InputError("A seed is a whole number from 0 to 4294967295.")


@dataclass(frozen=True)
class Extras:
    """What is drawn and reported besides the fit."""

    label: str = ""
    colour: str = ""
    log_x: bool = False
    linear_x: bool = False  # even for a preset in the dose
    log_y: bool = False
    show: tuple[PicturePart, ...] = ()  # a part that is in neither has its default
    hide: tuple[PicturePart, ...] = ()
    mean_line: bool = False
    true_line: bool = False  # of a simulation
    chance: Chance = Chance()
    replicates: Literal["off", "sd", "sem"] = "off"  # rows that share an x, drawn as a mean with this bar
    predict: tuple[float, ...] = ()
    invert: tuple[float, ...] = ()
    predict_file: str = ""  # an absolute path; y is predicted for each of its rows
    panels: bool = False  # a figure has one for each group, however few they are
    overlay: bool = False  # it has one for them all, however many they are
    size: Range | None = None  # of a figure: its width and height in millimetres
    style: str = ""  # the absolute path of a matplotlib style sheet
    title: str = ""  # these three reword an exported figure
    x_title: str = ""
    y_title: str = ""


@dataclass(frozen=True)
class Look:
    """Where the user is looking. It is saved, but not undone."""

    view: ViewName = "fit"
    selected: str = ""
    group: str = ""  # the one whose rows and fit the views show
    multiples: bool = True  # the Groups view shows the plots first, or else the table
    estimates_column: str = ""  # the cursor of that table
    estimates_sort: str = ""
    estimates_descending: bool = False
    steps: Values = ()
    show_best: bool = False
    hide_r: bool = False
    hide_gauge: bool = False
    residuals: Literal["off", "sticks", "squares"] = "off"
    zoom_x: Range | None = None
    zoom_y: Range | None = None
    predictor: str = ""  # of several, the one plotted; "" plots observed against predicted
    against_fitted: bool = False
    error_map: bool = False
    piled: str = ""  # the figure in the Chance view's histogram; "" takes the most telling
    ladder: bool = False  # that view draws each new sample's interval instead
    fold: int = 0
    row: int = 0  # the cursor of the Data view and of inspection
    column: int = 0
    sort: int | None = None
    descending: bool = False
    test_file: bool = False  # the Data view lists its rows instead
    as_plate: bool | None = None  # it draws the wells; None does so for grids


@dataclass(frozen=True)
class Workspace:
    source: Source = field(default_factory=Source)
    edits: Edits = Edits()
    setup: Setup = field(default_factory=Setup)
    hand: Hand = Hand()
    kept: tuple[Kept, ...] = ()
    extras: Extras = Extras()
    look: Look = Look()
    candidates: tuple[str, ...] = ()  # the models to rank
    is_choosing: bool = False  # the model only stands in for the first of those, which is yet to be found
    steps: Steps = Steps()

    def with_field(self, path: str, value: object) -> Self:
        """`path` is such as `extras.title`."""
        part, _, name = path.partition(".")
        return replace(self, **{part: replace(getattr(self, part), **{name: value})})

    def with_steps(self, **changes: Any) -> Self:
        return replace(self, steps=replace(self.steps, **changes))

    def with_setup(self, **changes: Any) -> Self:
        is_choosing = self.is_choosing and "model" not in changes
        return replace(self, setup=replace(self.setup, **changes), is_choosing=is_choosing)

    def with_presets(self, presets: Definitions) -> Self:
        """Each takes the place of one that has its name."""
        return self.with_setup(presets=tuple(sorted(dict((*self.setup.presets, *presets)).items())))

    def with_grouping(self, **changes: Any) -> Self:
        return self.with_setup(grouping=replace(self.setup.grouping, **changes))

    def unsteered(self) -> Self:
        return replace(self, setup=self.setup.unsteered())

    def with_hand(self, **changes: Any) -> Self:
        return replace(self, hand=replace(self.hand, **changes))

    def restarted(self) -> Self:
        return replace(self, hand=self.hand.restarted())

    def with_extras(self, **changes: Any) -> Self:
        return replace(self, extras=replace(self.extras, **changes))

    def with_parts(self, *parts: PicturePart, shown: bool) -> Self:
        show, hide = set(self.extras.show).difference(parts), set(self.extras.hide).difference(parts)
        (show if shown else hide).update(parts)
        return self.with_extras(show=tuple(sorted(show)), hide=tuple(sorted(hide)))

    def with_look(self, **changes: Any) -> Self:
        return replace(self, look=replace(self.look, **changes))

    def with_fixed(self, fixed: Mapping[str, float], *afresh: str) -> Self:
        return replace(self, setup=self.setup.fixing(tuple(fixed.items()), *afresh))

    def dealt_again(self) -> Self:
        """The test rows have changed, so whatever was tuned so far has seen some of them."""
        if self.setup.test_file:
            return self
        kept = tuple(
            Kept(each.name, each.setup.before_new_split(), each.hand and each.hand.before_new_split())
            for each in self.kept
        )
        return replace(
            self, setup=self.setup.before_new_split(), hand=self.hand.before_new_split(), kept=kept
        )

    def with_split(self, split: Split | None) -> Self:
        if split == self.setup.split:
            return self
        if split and split.kind == "file":  # nothing was tuned on the rows of another file
            kept = tuple(
                Kept(
                    each.name,
                    replace(each.setup, fixed_before_split=()),
                    each.hand and replace(each.hand, seen_test=False),
                )
                for each in self.kept
            )
            unseen = replace(self, kept=kept).with_hand(seen_test=False)
            return unseen.with_setup(split=split, fixed_before_split=())
        return self.with_setup(split=split).dealt_again()

    def with_filter(self, where: str) -> Self:
        """A share is taken of the rows that match, so a new filter deals the split again."""
        if where == self.setup.where:
            return self
        filtered = (self.dealt_again() if self.setup.split else self).with_setup(where=where)
        return filtered.with_look(zoom_x=None, zoom_y=None)

    def with_subject(self, column: str) -> Self:
        """A split takes whole subjects, so it is dealt again."""
        if column == self.setup.subject:
            return self
        return (self.dealt_again() if self.setup.split else self).with_setup(subject=column)

    def without_draws(self) -> Self:
        """For a change of subject. The report must not wait for a thousand refits that nobody asked for."""
        return self.with_extras(chance=replace(self.extras.chance, count=0))

    def in_other_units(self) -> Self:
        """Drops every number that was meant for the old axes. Zero is zero in any units."""
        zeros = {name: value for name, value in self.setup.fixed if not value}
        fresh = self.restarted().with_fixed(zeros).unsteered().without_draws().with_grouping(formulas=())
        return fresh.with_extras(predict=(), invert=()).with_look(steps=(), zoom_x=None, zoom_y=None)

    def taking_up(self, kept: Kept) -> Self:
        presets = self.with_presets(kept.setup.presets).setup.presets  # the candidates may need the others
        setup = replace(kept.setup, split=self.setup.split, presets=presets)
        return replace(self, setup=setup, hand=kept.hand or Hand(), is_choosing=False)

    @property
    def holds_only_copy(self) -> bool:
        """Whether some of the data exists nowhere else."""
        return self.source.kind == "piped" or bool(self.edits.added)
