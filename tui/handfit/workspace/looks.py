"""What is shown: it changes no estimate."""

from dataclasses import dataclass
from typing import Literal

from handfit.errors import InputError
from handfit.workspace.models import Values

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
MOST_DRAWS = 10_000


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
