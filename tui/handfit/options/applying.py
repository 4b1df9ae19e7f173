"""What the options do to a workspace, and how each is read back from one."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import cast

from handfit.analysis.changes import with_model
from handfit.analysis.core import Analysis
from handfit.analysis.hand.hand_model import HandModel
from handfit.analysis.inputs.binding import ColumnNeeded, parse_assignments, refuse_broken_limits, split_list
from handfit.analysis.inputs.group_values import name_and_group
from handfit.analysis.inputs.own_presets import choosing_afresh, used_by
from handfit.analysis.inputs.quantities import ColumnRefused, schema_of
from handfit.analysis.inputs.user_edits import exclusions_text, parse_exclusions
from handfit.analysis.results.candidates import candidate_name, ranking_behind
from handfit.analysis.results.experiment import drawing
from handfit.analysis.results.findings import has_hand
from handfit.analysis.results.prediction import predictor, reading_quantity
from handfit.analysis.rows.holdout import pinned
from handfit.analysis.rows.listing import colour_column
from handfit.errors import InputError
from handfit.fitting.splits import Split, parse_split
from handfit.model import Definitions, Values, parse_model, quote, read_definition
from handfit.model.tree import split_label
from handfit.options.group_options import with_given_y
from handfit.options.option import BeyondOptions, Given, Setting
from handfit.remedies import remedy
from handfit.workspace import AUTO, Chance, ChanceKind, Hand, Workspace

_MOST_EXCLUDED_IN_A_COMMAND = 200
_MOST_CANDIDATES = 40


def apply_model(analysis: Analysis, given: Given) -> Workspace:
    setup = analysis.setup
    workspace = with_given_y(analysis.of(analysis.workspace.with_setup(x=given.get("x", setup.x))), given)
    workspace = choosing_afresh(workspace, given_candidates(given) or given.each("model"))
    workspace = workspace.with_presets(given_presets(given))
    if not (given.get("x") or given.get("y") or "model" in given):
        return workspace
    models, candidates = given.each("model") or (setup.model,), given_candidates(given)
    for model in candidates:
        if model != AUTO:
            parse_model(model, schema_of(analysis.table), workspace.setup.presets)
    stand_in = "line" if AUTO in candidates else min(models, key=lambda each: each == "mean")
    if "model" in given:
        workspace = replace(workspace, candidates=candidates)
    workspace = with_model(analysis.of(workspace), stand_in, afresh=True)
    if "model" not in given:
        return workspace
    # The choice is made later, once the rows, the noise and the split are all known.
    workspace = replace(workspace, is_choosing=bool(candidates))
    return workspace.with_look(view="models") if candidates else workspace


def given_candidates(given: Given) -> tuple[str, ...]:
    """Empty where there is no choice to make."""
    texts = (each.strip() for each in given.each("model"))
    models = tuple(dict.fromkeys(AUTO if each.lower() == AUTO else each for each in texts))
    if any(";" in each and each.partition(";")[0].strip().lower() == AUTO for each in models):
        raise InputError(
            f"A clause names the parameters of one model, and {AUTO} tries many. "
            "Name each model that you want ranked, with its own clauses."
        )
    if len(models) < 2 and AUTO not in models:
        return ()
    if len(models) > _MOST_CANDIDATES:
        raise InputError(f"At most {_MOST_CANDIDATES} models can be ranked at once.")
    for name in ("fix", "set"):
        if name in given:
            raise InputError(
                f"{remedy(name)} names the parameters of one model, not of several. "
                "Choose one, or write the values into a formula."
            )
    return models


def read_model(analysis: Analysis) -> str | tuple[str, ...]:
    """The candidates, if ranking them again would lead here."""
    model, found = analysis.setup.model, None if has_hand(analysis) else ranking_behind(analysis)
    if found and found.candidates[0].kept.name == candidate_name(model):
        return analysis.workspace.candidates
    return "" if model == "line" else model


def read_x(analysis: Analysis) -> str:
    binding = analysis.binding
    return binding.chosen["x"].name if binding.is_toss_up else analysis.setup.x


def apply_exclusions(analysis: Analysis, given: Given) -> Workspace:
    marks = parse_exclusions(given.get("exclude"), analysis.edited, analysis.setup)
    return analysis.workspace.with_setup(excluded=tuple(dict.fromkeys(analysis.setup.excluded + marks)))


def read_exclusions(analysis: Analysis) -> str:
    if len(analysis.setup.excluded) > _MOST_EXCLUDED_IN_A_COMMAND:
        raise BeyondOptions
    return exclusions_text(analysis.edited, analysis.setup.excluded)


def given_split(given: Given) -> Split | None:
    if given.get("split") and given.get("test"):
        raise InputError(
            f"{remedy('split')} and {remedy('test')} both choose the test rows. Give one of them."
        )
    if given.get("test"):
        return Split("file", text=str(Path(given.get("test")).absolute()))
    return parse_split(given.get("split")) if "split" in given else None


def given_seed(given: Given) -> int:
    text = given.get("seed").strip()
    if not (text.isdecimal() and len(text) <= 10 and int(text) < 2**32):
        raise InputError(f"{remedy('seed')} cannot be '{text}': give a whole number from 0 to {2**32 - 1}.")
    return int(text)


def apply_split(analysis: Analysis, given: Given) -> Workspace:
    new = given_split(given)
    split = new or analysis.setup.split
    if split and "seed" in given:
        split = replace(split, seed=given_seed(given))
    workspace = analysis.workspace.with_split(split)
    if not (split and new):
        return workspace
    try:
        return workspace.with_setup(split=pinned(split, analysis.binding, analysis.edited))
    except (ColumnNeeded, ColumnRefused):  # the explorer will ask for the columns
        return workspace


def read_split(analysis: Analysis) -> str:
    split = analysis.setup.split
    if split is None or split.kind == "file":
        return ""
    if split != pinned(replace(split, x="", y="", dealt=None), analysis.first_binding, analysis.edited):
        raise BeyondOptions  # it was dealt on other columns, or before the file grew
    return split.spec


def given_presets(given: Given) -> Definitions:
    return tuple(map(read_definition, given.each("preset")))


def read_presets(analysis: Analysis) -> Setting:
    models = read_model(analysis)
    used = used_by(models if isinstance(models, tuple) else [analysis.setup.model], analysis.setup.presets)
    return tuple(f"{name}={definition}" for name, definition in used)


def read_seed(analysis: Analysis) -> str:
    split = analysis.setup.split
    return str(split.seed) if split and split.is_seeded and split.seed else ""


def apply_values(analysis: Analysis, given: Given) -> Workspace:
    model = parse_model(analysis.setup.model, schema_of(analysis.table), analysis.setup.presets)
    newly_fixed = parse_assignments(given.get("fix"), model)
    fixed = dict(analysis.setup.fixed) | newly_fixed
    workspace = analysis.workspace.with_fixed(fixed, *newly_fixed)
    by_hand = parse_assignments(given.get("set"), model)
    if not by_hand:
        return workspace
    for name in by_hand.keys() & fixed.keys():
        if by_hand[name] != fixed[name]:
            raise InputError(f"{name} is both set and fixed, to different values. Give one of them.")
    values = {**model.initial, **by_hand}
    refuse_broken_limits(model, {**values, **fixed})
    named = {name_and_group(label, model)[0] for label in values}
    auto = tuple(name for name in model.parameters if name not in named and name not in fixed)
    if given.get("model"):
        workspace = workspace.with_look(show_best=False)
    pairs = tuple(values.items())
    return replace(workspace, hand=Hand(pairs, auto)).with_setup(start=pairs)


def read_hand(analysis: Analysis) -> str:
    if analysis.setup.steer:
        raise BeyondOptions  # a start is only tried; no option keeps the fit in the minimum nearest to it
    if not has_hand(analysis):
        return ""
    if analysis.is_grouped:
        hand, model = analysis.workspace.hand, analysis.first_binding.model
        names = {label: name_and_group(label, model)[0] for label, _ in hand.values}
        if not {*names.values(), *hand.auto, *analysis.shared, *analysis.fixed} >= set(analysis.free):
            raise BeyondOptions  # no option leaves a parameter at its best
        return assignments({label: value for label, value in hand.values if names[label] not in hand.auto})
    hand_model = HandModel(analysis).when_final()
    by_hand = [name for name in analysis.free if name not in hand_model.auto]
    # Parameters left out of --set are auto, except where a numbers-only equation gives them a value.
    if not by_hand or analysis.model.initial:
        by_hand = list(analysis.free)
    return assignments({name: hand_model.values[name] for name in by_hand})


def assignments(values: Values) -> str:
    def written(label: str) -> str:
        name, group = split_label(label)
        return label if group and quote(name) == name else quote(label)

    return ",".join(f"{written(label)}={float(value)!r}" for label, value in values.items())


def apply_questions(analysis: Analysis, given: Given) -> Workspace:
    x, y = predictor(analysis)[1], reading_quantity(analysis)
    return analysis.workspace.with_look(show_best=True).with_extras(
        predict=tuple(map(x.parse_value, split_list(given.get("predict")))),
        invert=tuple(map(y.parse_value, split_list(given.get("invert")))),
    )


def given_chance(given: Given) -> Chance:
    spec = re.fullmatch(
        r"(shuffle|resample|new)(?::(\d{1,12}))?(?::(\d{1,12}))?", given.get("chance").strip()
    )
    if spec is None:
        raise InputError(
            f"{remedy('chance')} cannot be '{given.get('chance')}': give shuffle:1000 or resample:1000."
        )
    return Chance(cast(ChanceKind, spec[1]), int(spec[2] or 1000), int(spec[3] or 0))


def apply_chance(analysis: Analysis, given: Given) -> Workspace:
    workspace = analysis.workspace.with_extras(chance=given_chance(given))
    with suppress(ColumnNeeded, ColumnRefused):  # the explorer will ask for the columns
        drawing(analysis.of(workspace))  # refuses what has no meaning
    return workspace


def read_chance(analysis: Analysis) -> str:
    chance = analysis.workspace.extras.chance
    return f"{chance.kind}:{chance.count}:{chance.seed}".removesuffix(":0") if chance.count else ""


def apply_marking(analysis: Analysis, given: Given) -> Workspace:
    workspace, table = analysis.workspace, analysis.table
    if label := given.get("label"):
        workspace = workspace.with_extras(label=table.column(label).name)
    if colour := given.get("colour"):
        workspace = workspace.with_extras(colour=colour_column(table, colour).name)
    return workspace
