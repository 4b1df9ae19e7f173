"""The options that ask something of the fit: y at an x, x from a reading, or what chance would give."""

import re
from contextlib import suppress
from functools import partial
from typing import cast

from handfit.analysis.cache import refusal
from handfit.analysis.core import Analysis
from handfit.analysis.inputs.binding import ColumnNeeded
from handfit.analysis.inputs.quantities import ColumnRefused, split_values
from handfit.analysis.results.experiment import drawing
from handfit.analysis.results.prediction import predictor, reading_quantity
from handfit.errors import InputError
from handfit.options.option import Given, Option, absolute
from handfit.options.split_options import parse_seed
from handfit.remedies import remedy
from handfit.workspace import Chance, ChanceKind, Workspace


def _apply_questions(analysis: Analysis, given: Given) -> Workspace:
    quantities = {"predict": predictor(analysis)[1], "invert": reading_quantity(analysis)}
    asked = {
        name: tuple(
            quantity.parse_value(each)
            for each in split_values(analysis.original, ", ".join(given.each(name)))
        )
        for name, quantity in quantities.items()
        if name in given
    }
    return analysis.workspace.with_look(show_best=True).with_extras(**asked)


def _parse_chance(text: str, seed: int = 0) -> Chance:
    if not (spec := re.fullmatch(r"(shuffle|resample|new)(?::(\d{1,12}))?(?::(\d{1,12}))?", text.strip())):
        raise InputError(f"{remedy('chance')} cannot be '{text}': give shuffle:1000 or resample:1000.")
    return Chance(cast(ChanceKind, spec[1]), int(spec[2] or 1000), int(spec[3] or seed))


def _apply_chance(analysis: Analysis, given: Given) -> Workspace:
    seed = parse_seed(given.get("seed")) if "seed" in given and not analysis.setup.split else 0
    workspace = analysis.workspace.with_extras(chance=_parse_chance(given.get("chance"), seed))
    with suppress(ColumnNeeded, ColumnRefused):  # the explorer will ask for the columns
        drawing(analysis.of(workspace))  # refuses what has no meaning
    return workspace


def _read_chance(analysis: Analysis) -> str:
    chance = analysis.workspace.extras.chance
    if not chance.count or refusal(lambda: drawing(analysis)):  # the command would be refused too
        return ""
    return f"{chance.kind}:{chance.count}:{chance.seed}".removesuffix(":0")


_question = partial(Option, repeats=True, apply=_apply_questions)

QUESTION_OPTIONS = (
    _question(
        "predict",
        "2,3",
        "y at these x, with intervals.",
        "extras.predict",
        details="A date is written `2024-03-01`.",
    ),
    _question(
        "invert",
        "0.4",
        "x from a new reading of y, with its interval.",
        "extras.invert",
        details="For a transformed y, see [definitions](definitions.md#uncertainty).",
    ),
    Option(
        "unknowns",
        "",
        "x for every row that has a y and no x, with its interval.",
        "setup.unknowns",
        details="See [unknowns](noise.md#unknowns).",
        apply=lambda analysis, _: analysis.workspace.with_setup(unknowns=True).with_look(show_best=True),
    ),
    Option(
        "predict_file",
        "FILE",
        "y for every row of another file, with intervals.",
        "extras.predict_file",
        takes="file",
        parse=absolute,
    ),
    Option(
        "chance",
        "SPEC",
        "Refit shuffle:1000 or resample:1000 times; a seed may follow, as in shuffle:1000:7.",
        details="See [chance](definitions.md#chance).",
        examples=lambda: ("shuffle:1000", "resample:1000"),
        parse=_parse_chance,
        apply=_apply_chance,
        read=_read_chance,
    ),
)
