"""The options that set rows aside, to test the fit on."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from handfit.analysis.core import Analysis
from handfit.analysis.inputs.binding import ColumnNeeded
from handfit.analysis.inputs.quantities import ColumnRefused
from handfit.analysis.rows.holdout import pinned
from handfit.errors import InputError
from handfit.fitting.splits import Split, parse_split
from handfit.options.option import BeyondOptions, Given, Option, absolute
from handfit.remedies import remedy
from handfit.workspace import Workspace


def parse_seed(text: str) -> int:
    if not (text.strip().isdecimal() and len(text) < 20 and int(text) < 2**32):
        raise InputError(f"{remedy('seed')} cannot be '{text}': give a whole number from 0 to {2**32 - 1}.")
    return int(text)


def _apply_split(analysis: Analysis, given: Given) -> Workspace:
    if test := given.get("test"):
        new: Split | None = Split("file", text=absolute(test))
    else:
        new = parse_split(given.get("split")) if "split" in given else None
    split = new or analysis.setup.split
    if split and "seed" in given:
        split = replace(split, seed=parse_seed(given.get("seed")))
    workspace = analysis.workspace.with_split(split)
    with suppress(ColumnNeeded, ColumnRefused):  # the explorer will ask for the columns
        if split and new:
            return workspace.with_setup(split=pinned(split, analysis.binding, analysis.edited))
    return workspace


def _read_split(analysis: Analysis) -> str:
    split = analysis.setup.split
    if split is None or split.kind == "file":
        return ""
    if split != pinned(replace(split, x="", y="", dealt=None), analysis.first_binding, analysis.edited):
        raise BeyondOptions  # it was dealt on other columns, or before the file grew
    return split.spec


def _read_seed(analysis: Analysis) -> str:
    split = analysis.setup.split
    return str(split.seed) if split and split.is_seeded and split.seed else ""


_option = partial(Option, apply=_apply_split)

SPLIT_OPTIONS = (
    _option(
        "split",
        "SPEC",
        "Set rows aside to test the fit: 0.25, last:0.25, 'x>=1990', kfold:5 or loo.",
        details="See [splits](definitions.md#splits).",
        examples=lambda: ("0.25", "last:0.25", "kfold:5", "loo"),
        excludes="test",
        parse=parse_split,
        read=_read_split,
    ),
    _option(
        "seed",
        "N",
        "Picks another random split, or else other draws of chance.",
        parse=parse_seed,
        read=_read_seed,
    ),
    _option("test", "FILE", "Take the test rows from another file.", "setup.test_file", takes="file"),
)
