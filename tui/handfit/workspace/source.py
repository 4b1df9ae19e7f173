"""Where the rows come from, and what is done to them before any is chosen."""

from dataclasses import dataclass, field
from typing import Literal

from handfit.data import ReadOptions
from handfit.errors import InputError

Cells = tuple[tuple[str, str], ...]
MOST_SIMULATED_ROWS = 1_000_000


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
