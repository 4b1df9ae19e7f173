"""The options that choose the objective. They are applied together, since each bears on the others."""

from dataclasses import asdict
from functools import partial

from handfit.analysis.core import Analysis
from handfit.errors import InputError
from handfit.fitting.objectives import NOISES, objective_of
from handfit.options.option import Given, Option
from handfit.remedies import remedy
from handfit.workspace import Workspace


def _apply(analysis: Analysis, given: Given) -> Workspace:
    """What is not given stays as the workspace has it, unless another noise model is chosen."""
    now = analysis.objective
    noise = given.get("noise", now.noise)
    choices = asdict(now) if noise == now.noise else {}
    for role in ("sigma", "x_sigma", "trials"):
        if role in given:
            spec = given.get(role)
            column = analysis.table.find(spec) if spec.isdecimal() else None
            choices[role] = column.name if column else spec  # a position would read as a size in a report
    scalings = [scaling for scaling in ("absolute", "relative") if f"{scaling}_sigma" in given]
    if len(scalings) > 1:
        raise InputError(f"{remedy('absolute_sigma')} and {remedy('relative_sigma')} contradict. Give one.")
    if scalings and not choices.get("sigma"):
        raise InputError(
            f"{remedy(f'{scalings[0]}_sigma')} is about error bars. Name their column with {remedy('sigma')}."
        )
    if scalings:
        choices["scaling"] = scalings[0]
    elif not choices.get("sigma") or choices.get("scaling") == "default":
        choices.pop("scaling", None)
    return analysis.workspace.with_setup(objective=objective_of(noise, choices))


def _chosen(analysis: Analysis, field: str) -> str:
    return str(asdict(analysis.objective).get(field, ""))


_noise_option = partial(Option, apply=_apply, applies_first=True)

NOISE_OPTIONS = (
    _noise_option(
        "noise",
        "KIND",
        f"How y scatters: {', '.join(NOISES)}.",
        details="See [noise](noise.md).",
        choices=NOISES,
        read=lambda analysis: "" if analysis.objective.noise == "constant" else analysis.objective.noise,
    ),
    _noise_option(
        "sigma",
        "COL",
        "Error bars on y, which weight the fit.",
        takes="column",
        read=partial(_chosen, field="sigma"),
    ),
    _noise_option(
        "absolute_sigma",
        "",
        "Take the errors from the bars, however wide the scatter.",
        read=lambda analysis: _chosen(analysis, "scaling") == "absolute",
    ),
    _noise_option(
        "relative_sigma",
        "",
        "Always rescale the errors to the scatter, as R does.",
        read=lambda analysis: _chosen(analysis, "scaling") == "relative",
    ),
    _noise_option(
        "x_sigma",
        "COL",
        "Error bars on x, besides those on y.",
        takes="column",
        read=partial(_chosen, field="x_sigma"),
    ),
    _noise_option(
        "trials",
        "COL",
        "For a proportion: the trials, of which y is the successes.",
        takes="column",
        read=partial(_chosen, field="trials"),
    ),
)
