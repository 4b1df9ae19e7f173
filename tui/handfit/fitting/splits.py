"""Which rows train a model and which test it. Nothing here depends on the model."""

import math
import re
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

import numpy as np

from handfit.arrays import Floats, Ints, Mask
from handfit.errors import InputError

FORMS = "0.25, last:0.25, kfold:5, loo, or a condition such as x>=1990"
_GOLDEN = (math.sqrt(5) - 1) / 2


@dataclass(frozen=True)
class Split:
    kind: Literal["random", "last", "condition", "file", "kfold", "loo"]
    share: float = 0.25
    folds: int = 5
    text: str = ""  # the condition, or the test file's path
    seed: int = 0
    # What x and y meant when the split was made, so that a new formula moves none of the last rows.
    x: str = ""
    y: str = ""
    # The table's length when the split was made, if it may grow. Later rows are dealt as they come.
    dealt: int | None = None
    each_file: bool = False  # whether each of several files is dealt as it would be alone

    def __post_init__(self) -> None:
        if not 0 < self.share < 1:
            raise InputError(f"A split's test share lies between 0 and 1, such as 0.25, not {self.share:g}.")
        if self.folds < 2:
            raise InputError("A split into folds needs at least two, such as kfold:5.")
        if not 0 <= self.seed < 2**32 or (self.dealt or 0) < 0:
            raise InputError("A split's seed is a whole number from 0 to 4294967295.")

    @property
    def has_folds(self) -> bool:
        return self.kind in ("kfold", "loo")

    @property
    def is_seeded(self) -> bool:
        return self.kind in ("random", "kfold")

    @property
    def spec(self) -> str:
        """As typed after --split; for a test file, its path."""
        specs = {
            "random": f"{self.share!r}",
            "last": f"last:{self.share!r}",
            "kfold": f"kfold:{self.folds}",
            "loo": "loo",
        }
        return specs.get(self.kind, self.text)


def parse_split(spec: str, seed: int = 0) -> Split:
    spec = spec.strip()
    if spec.lower() == "loo":
        return Split("loo")
    if folds := re.fullmatch(r"kfold\s*:\s*(\d{1,9})", spec, re.IGNORECASE):
        return Split("kfold", folds=int(folds[1]), seed=seed)
    if share := re.fullmatch(r"(last\s*:\s*)?(-?\d*\.?\d+(?:e-?\d+)?)\s*(%?)", spec, re.IGNORECASE):
        value = float(share[2]) / (100 if share[3] else 1)
        return Split("last", share=value) if share[1] else Split("random", share=value, seed=seed)
    if re.search(r"[<>=]", spec):
        return Split("condition", text=spec)
    raise InputError(f"'{spec}' is not a split. Use {FORMS}.")


def random_share(split: Split, among: Mask, complete: Mask, typed: int = 0) -> Mask:
    """Mark a share of the rows in `among` as test rows.

    Rows with no missing cell get their exact share, and the others make up the total. So the share is exact
    whether a model uses all rows or only the complete ones, without looking at the model.
    """
    dealt = _dealt(split, len(among) - typed)
    luck = _luck(split, dealt)
    test = np.zeros(len(among), dtype=bool)
    whole, holed = np.flatnonzero((among & complete)[:dealt]), np.flatnonzero((among & ~complete)[:dealt])
    wanted = _rounded_up(split.share, len(whole))
    rest = _rounded_up(split.share, len(whole) + len(holed)) - wanted
    for rows, count in ((whole, wanted), (holed, rest)):
        if count:
            test[rows[np.argpartition(luck[rows], count - 1)[:count]]] = True
    test[dealt:] = _late_luck(split, dealt, len(among) - typed, typed) < split.share
    return test & among


def last_share(split: Split, among: Mask, x: Floats, y: Floats) -> Mask:
    """Mark the share of `among` with the largest x."""
    test = np.zeros(len(among), dtype=bool)
    if not (count := _rounded_up(split.share, int(among.sum()))):
        return test
    edge = np.partition(x[among], -count)[-count]
    test[:] = among & (x > edge)
    # Ties are broken by a scramble of y's bits, which favours neither high y nor the file's order.
    tied = np.flatnonzero(among & (x == edge))
    scrambled = y[tied].view(np.uint64) % np.uint64(1_000_003)
    test[tied[np.argsort(scrambled, kind="stable")[: count - int(test.sum())]]] = True
    return test


def deal_folds(split: Split, among: Mask, complete: Mask, typed: int = 0) -> Ints:
    """Each row's fold. Complete rows are dealt first, so that their folds are of equal size."""
    dealt = _dealt(split, len(among) - typed)
    rows = np.flatnonzero(among[:dealt])
    order = np.argsort(_luck(split, dealt)[rows] + ~complete[rows])
    folds = np.zeros(len(among), dtype=np.int32)
    folds[rows[order]] = np.arange(len(rows)) % split.folds
    folds[dealt:] = _late_luck(split, dealt, len(among) - typed, typed) * split.folds
    return folds


def _dealt(split: Split, rows: int) -> int:
    return rows if split.dealt is None else min(split.dealt, rows)


def _luck(split: Split, rows: int) -> Floats:
    # numpy keeps RandomState's stream the same for ever, which stored workspaces rely on.
    return np.random.RandomState(split.seed).random_sample(rows)


def _late_luck(split: Split, first: int, end: int, typed: int) -> Floats:
    """Multiples of the golden ratio fill 0 to 1 evenly, so any run of rows comes near the share.

    The `typed` rows after a file's own count down from -1, so that they stay put as the file grows.
    """
    turns = np.concatenate([np.arange(first, end), -1 - np.arange(typed)]).astype(np.float64)
    return (float(_luck(split, 1)[0]) + turns * _GOLDEN) % 1


def _rounded_up(share: float, rows: int) -> int:
    # In floats 0.07 * 100 is a little over 7, and would round up to 8.
    return math.ceil(Fraction(repr(share)) * rows)
