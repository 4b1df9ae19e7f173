"""The options that choose the columns and the model."""

from dataclasses import replace
from functools import partial

from handfit.analysis.cache import if_ready
from handfit.analysis.changes import with_model
from handfit.analysis.core import Analysis
from handfit.analysis.inputs.own_presets import choosing_afresh, used_by
from handfit.analysis.inputs.quantities import schema_of
from handfit.analysis.inputs.several_y import y_columns
from handfit.analysis.results.candidates import candidate_name, ranking_behind
from handfit.analysis.results.findings import has_hand
from handfit.errors import InputError
from handfit.model import (
    PRESETS,
    own_presets,
    parse_model,
    read_definition,
)
from handfit.options.option import Given, Option
from handfit.remedies import remedy
from handfit.workspace import AUTO, Workspace

_MOST_Y_LISTED = 8
_MOST_CANDIDATES = 40


def _apply_model(analysis: Analysis, given: Given) -> Workspace:
    setup = analysis.setup
    workspace = _with_given_y(analysis.of(analysis.workspace.with_setup(x=given.get("x", setup.x))), given)
    models, candidates = given.each("model") or (setup.model,), _given_candidates(given)
    workspace = choosing_afresh(workspace, candidates or given.each("model"))
    workspace = workspace.with_presets(tuple(map(read_definition, given.each("preset"))))
    if not (given.get("x") or given.get("y") or "model" in given):
        return workspace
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


def _with_given_y(analysis: Analysis, given: Given) -> Workspace:
    if "y" not in given:
        return analysis.workspace
    table, specs = analysis.table, [each for each in given.each("y") if each]
    if not specs or (len(specs) == 1 and (table.find(specs[0]) or not table.columns)):
        columns = tuple(specs or [""])  # as it was typed; the explorer may yet have to ask how to read it
    else:
        columns = _named_y(analysis, specs)
    workspace = analysis.workspace.with_setup(y=columns[0])
    if len(columns) == 1:
        return workspace.with_grouping(columns=())
    return workspace.with_grouping(columns=columns).with_look(show_best=True)


def _named_y(analysis: Analysis, specs: list[str]) -> tuple[str, ...]:
    setup = analysis.setup
    return y_columns(analysis.table, specs, [setup.x, *analysis.by, *setup.objective.columns.values()])


def _read_y(analysis: Analysis) -> str | tuple[str, ...]:
    """Many, such as a plate's wells, are written as a range if that names just them."""
    columns = analysis.setup.grouping.columns
    if len(columns) > _MOST_Y_LISTED:
        span = f"{columns[0]}:{columns[-1]}"
        if if_ready(lambda: _named_y(analysis, [span])) == columns:
            return span
    return columns or analysis.setup.y


def _given_candidates(given: Given) -> tuple[str, ...]:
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


def _read_model(analysis: Analysis) -> str | tuple[str, ...]:
    """The candidates, if ranking them again would lead here. No option can name a parameter of several."""
    names_parameters = has_hand(analysis) or analysis.setup.fixed or analysis.setup.grouping.shared
    model, found = analysis.setup.model, None if names_parameters else ranking_behind(analysis)
    if found and found.candidates[0].kept.name == candidate_name(model):
        return analysis.workspace.candidates
    return "" if model == "line" else model


def _read_x(analysis: Analysis) -> str:
    binding = analysis.binding
    return binding.chosen["x"].name if binding.is_toss_up else analysis.setup.x


def _read_presets(analysis: Analysis) -> tuple[str, ...]:
    models = _read_model(analysis)
    used = used_by(models if isinstance(models, tuple) else [analysis.setup.model], analysis.setup.presets)
    return tuple(f"{name}={definition}" for name, definition in used)


_option = partial(Option, apply=_apply_model)

MODEL_OPTIONS = (
    _option(
        "x",
        "COL",
        "A column's name, its position from 1, an expression such as log(body), or row.",
        takes="column",
        read=_read_x,
    ),
    _option(
        "y",
        "COL",
        "Likewise for y. Repeats, a pattern such as 'w*' or a range such as 2-97 make groups.",
        takes="column",
        repeats=True,
        read=_read_y,
    ),
    _option(
        "model",
        "MODEL",
        "A preset, or a formula such as 'a*exp(-x/tau) + c'; line unless given. "
        "Repeat it, or give auto, to rank models.",
        details="See [formulas](formulas.md).",
        short="m",
        repeats=True,
        examples=lambda: (AUTO, *PRESETS, *own_presets().presets),
        read=_read_model,
    ),
    _option(
        "preset",
        "NAME=DEF",
        "Define a preset for this fit, as in 'root=a*sqrt(x) + c'.",
        repeats=True,
        parse=read_definition,
        read=_read_presets,
    ),
)
