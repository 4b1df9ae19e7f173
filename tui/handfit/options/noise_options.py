"""The options that choose the objective. They are applied together, since each bears on the others."""

import shlex
from dataclasses import asdict
from functools import partial

from handfit.analysis.cache import if_ready
from handfit.analysis.core import Analysis
from handfit.errors import InputError
from handfit.fitting import LeastSquares
from handfit.fitting.objectives import NOISES, ROLES, objective_of
from handfit.options.option import Given, Option
from handfit.remedies import remedy
from handfit.workspace import Workspace


def _apply(analysis: Analysis, given: Given) -> Workspace:
    """What is not given stays as the workspace has it, unless another noise model is chosen."""
    now = analysis.setup.objective
    is_counted = given.get("bins") and not analysis.workspace.steps.bins and not given.get("sigma")
    noise = given.get("noise", "counts" if is_counted else now.noise)
    choices = asdict(now) if noise == now.noise else {}
    for role in ROLES:
        if role in given:
            spec = given.get(role)
            column = analysis.table.find(spec) if spec.isdecimal() else None
            # A position would read as a size in a report.
            choices[role] = column.name if column else f"{spec}.0" if spec.isdecimal() else spec
    scalings = [scaling for scaling in ("absolute", "relative") if f"{scaling}_sigma" in given]
    if scalings:
        choices["scaling"] = scalings[0]
    elif choices.get("scaling") == "default" or ("sigma" in choices and not choices["sigma"]):
        choices.pop("scaling", None)
    return analysis.workspace.with_setup(objective=objective_of(noise, choices))


def refuse_bare_numbers(analysis: Analysis, given: Given) -> None:
    """`--sigma 2` could be an error of 2 or the second column. Unless the rest says which, it is refused."""
    table, axes = analysis.table, [each for axis in "xy" for each in given.each(axis)]
    for role in ROLES:
        spec = given.get(role)
        if not spec.isdecimal() or (column := table.find(spec)) is None or column.name == spec:
            continue
        plain = if_ready(lambda: analysis.of(analysis.workspace.with_setup(objective=LeastSquares())).binding)
        are_axes_named = len(axes) > 1 and not any(each.isdecimal() for each in axes)
        if are_axes_named or (plain and column.name in plain.columns):
            size, name = remedy(role, f"{spec}.0"), remedy(role, shlex.quote(column.name))
            ways = f"Write {size} for that size, or {name} for the column."
            raise InputError(f"{remedy(role, spec)} could be a number, or column {spec}. {ways}")


def _read_noise(analysis: Analysis) -> str:
    """Bins are counts unless told."""
    noise = analysis.setup.objective.noise
    return "" if noise == "constant" and not analysis.workspace.steps.bins else noise


def _chosen(analysis: Analysis, field: str) -> str:
    return str(asdict(analysis.setup.objective).get(field, ""))


_noise_option = partial(Option, apply=_apply, applies_first=True)

NOISE_OPTIONS = (
    _noise_option(
        "noise",
        "KIND",
        f"How y scatters: {', '.join(NOISES)}.",
        details="See [noise](noise.md).",
        choices=NOISES,
        read=_read_noise,
    ),
    *(
        _noise_option(role.name, "COL", role.help, takes="column", read=partial(_chosen, field=role.name))
        for role in sorted(ROLES.values(), key=lambda role: (not role.axis, role.name))
    ),
    _noise_option(
        "absolute_sigma",
        "",
        "Take errors from the bars or counts alone, however wide the scatter.",
        excludes="relative_sigma",
        read=lambda analysis: _chosen(analysis, "scaling") == "absolute",
    ),
    _noise_option(
        "relative_sigma",
        "",
        "Take them from the scatter alone, as R does.",
        read=lambda analysis: _chosen(analysis, "scaling") == "relative",
    ),
)
