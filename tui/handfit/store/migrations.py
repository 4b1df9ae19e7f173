"""Brings a stored workspace from an earlier format to today's, one version at a time.

`migrate` works on the JSON. A step changes only what it recognises, and leaves anything damaged for the codec
to name. `earlier_options` and `migrate_with_table` follow once the data is read, for what depends on it.
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from handfit.analysis.cache import Cache
from handfit.analysis.core import Analysis
from handfit.analysis.inputs.own_presets import choosing_afresh, holding_presets
from handfit.analysis.inputs.sources import is_stacked
from handfit.data import ReadOptions, Table
from handfit.data.spelling.limit_cells import limit_cell
from handfit.fitting.objectives.censored import allows_limits
from handfit.store.earlier_formulas import with_same_model
from handfit.store.earlier_keys import with_present_keys
from handfit.workspace import Limits, Setup, Workspace

Json = dict[str, Any]

_EARLIER_READING = {
    "hidden": "keep",
    "percent": "stored",
    "brackets": "negative",
    "convert": "no",
    "years_from": "1969",
    "rules": "1.0",
}


def _objectives(workspace: Json) -> None:
    """Format 2 calls a problem a setup, and makes its error bars one kind of objective."""
    kept = workspace.get("kept")
    for holder in (workspace, *(kept if isinstance(kept, list) else ())):
        if isinstance(holder, dict) and "problem" in holder:
            setup = holder["setup"] = holder.pop("problem")
            if isinstance(setup, dict):
                scaling = "relative" if setup.pop("relative_sigma", False) else "default"
                if sigma := setup.pop("sigma", ""):
                    setup["objective"] = {"kind": "error-bars", "sigma": sigma, "scaling": scaling}


def _options_of_file(workspace: Json) -> Json:
    """The stored options, to be changed in place. Those of any other source are changed to no effect."""
    source = workspace.get("source")
    is_read = isinstance(source, dict) and source.get("kind") in ("file", "piped")
    options = source.setdefault("options", {}) if is_read and source else None
    return options if isinstance(options, dict) else {}


def _cells_of_1(workspace: Json) -> None:
    """Format 2 came with other defaults for reading cells. Options hold a file to the earlier ones."""
    options = _options_of_file(workspace)
    options |= _EARLIER_READING | options


def _layout_of_2(workspace: Json) -> None:
    """Format 3 came with other rules for finding tables and their headers."""
    _options_of_file(workspace).setdefault("rules", "2.0")


def _bands(workspace: Json) -> None:
    """Up to the first files of format 3, one switch drew both bands."""
    if isinstance(extras := workspace.get("extras"), dict) and extras.pop("bands", False):
        extras["show"] = ["band", "prediction"]


def _layout_of_3(workspace: Json) -> None:
    """Format 4 came with other rules for headers, plates and transposed tables."""
    options = _options_of_file(workspace)
    options["rules"] = options.get("rules") or "3.0"


_STEPS: tuple[tuple[Callable[[Json], None], ...], ...] = (
    (_objectives, _cells_of_1),
    (_layout_of_2,),
    (_bands, _layout_of_3),
)
FORMAT = len(_STEPS) + 1


def migrate(workspace: Json, version: int) -> None:
    for steps in _STEPS[version - 1 :]:
        for step in steps:
            step(workspace)


def _setups(workspace: Workspace) -> list[Setup]:
    return [workspace.setup, *(each.setup for each in workspace.kept)]


def earlier_options(workspace: Workspace, table: Table, version: int) -> ReadOptions:
    """Before format 3, labels such as 1.1 and 1.10 were one group, where today's reader asks."""
    options = workspace.source.options
    if version >= 3:
        return options
    labels = {name for each in _setups(workspace) for name in each.grouping.by}
    merged = [str(each.position) for each in table.columns if each.label_refusal and each.name in labels]
    return replace(options, as_number=",".join(filter(None, (options.as_number, *merged))))


def migrate_with_table(workspace: Workspace, table: Table, version: int) -> Workspace:
    """Before format 3, a lab's own presets were only named, and marks of 1.0.0 were saved as they were."""
    if version >= 3:
        return workspace
    source, corrections = workspace.source, workspace.edits.corrections
    marks = [each.mark for each in corrections]
    marks += [mark for each in _setups(workspace) for mark in each.excluded]
    is_one_file = source.kind in ("file", "piped") and not is_stacked(source)
    found = with_present_keys(marks, table, Path(source.name), source.options) if is_one_file else {}

    has_limit_cells = any(limit_cell(text) for each in table.columns for text in each.unreadable.values())

    def migrated(setup: Setup) -> Setup:
        setup = replace(setup, excluded=tuple(found.get(mark, mark) for mark in setup.excluded))
        setup = with_same_model(Analysis(table, replace(workspace, setup=setup), Cache()), version)
        if has_limit_cells and not allows_limits(setup.objective):  # they were left out, and must stay so
            setup = replace(setup, limits=Limits(are_fitted=False))
        own = replace(workspace, setup=setup)
        return holding_presets(choosing_afresh(own, own.candidates)).setup

    corrections = tuple(replace(each, mark=found.get(each.mark, each.mark)) for each in corrections)
    return replace(
        workspace,
        edits=replace(workspace.edits, corrections=corrections),
        setup=migrated(workspace.setup),
        kept=tuple(replace(each, setup=migrated(each.setup)) for each in workspace.kept),
    )
