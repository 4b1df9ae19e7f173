"""What an experiment with chance found, in words and as JSON."""

import math
from collections.abc import Iterator
from functools import partial

from handfit.analysis.cache import refusal
from handfit.analysis.core import Analysis
from handfit.analysis.results.experiment import Experiment, drawing, experiment
from handfit.analysis.results.findings import quoted
from handfit.analysis.results.uncertainty import intervals
from handfit.digits import number, p_value, percent, to_error
from handfit.fitting import Estimate
from handfit.report.document import Text
from handfit.report.part import Part
from handfit.report.result import (
    Fields,
    GroupSummary,
    Item,
    Method,
    Placement,
    Row,
    Section,
    about,
    interval_columns,
)
from handfit.report.sentences import interval_in_words
from handfit.report.topics.scores import mean_only
from handfit.text import counted

DRAW_NAMES = {"shuffle": "shuffle", "resample": "resample", "new": "new sample"}


def draws(part: Part) -> Iterator[Item]:
    found: dict[str, Experiment] = {}
    for group, each in part.groups.items() if part.whole.workspace.extras.chance.count else ():
        if obstacle := refusal(partial(drawing, each)):
            yield about(group, quoted("no draws", f"The experiment with chance is left out. {obstacle}"))
            continue
        found[group] = own = experiment(each)
        yield GroupSummary(group, _cells(own))
        made = counted(len(own), DRAW_NAMES[own.chance.kind])
        yield Method(f"The model was also refitted to {made} (seed {own.chance.seed}).")
        sentences = [Text(sentence) for sentence in _in_words(each, own)]
        yield Section(Placement.ANSWERS, sentences, f"Chance, with seed {own.chance.seed}", group)
    yield Fields({"chance": next(map(_fields, found.values()), None)})


def _in_words(analysis: Analysis, found: Experiment) -> list[str]:
    if found.chance.kind == "shuffle":
        return [shuffles_in_words(found, mean_only(analysis).p)]
    estimates = intervals(analysis).estimates
    return [estimates_in_words(found, name, estimates.get(name)) for name in found.figures]


def shuffles_in_words(found: Experiment, p: float | None) -> str:
    """`p` is that of the report's test against the mean."""
    matches = int(found.as_good.sum())
    text = (
        f"{matches:,} of {counted(len(found), 'shuffle')} of y ({percent(matches / len(found))}) "
        "fit as well as your rows."
    )
    if p is None and len(found) <= 5:
        return text
    if p is None and not matches:  # by the rule of three, at 95%
        return f"{text} The report has no p for this model; it is below about {3 / len(found):.1g}."
    if p is None:
        return f"{text} The report has no p for this model, so this share stands for it."
    return f"{text} The report's p, which is that share by formula, is {p_value(p)}."


def estimates_in_words(found: Experiment, name: str, estimate: Estimate | None) -> str:
    """Of resamples or new samples, beside the report's own `estimate` if that is known."""
    made, spread = counted(len(found), DRAW_NAMES[found.chance.kind]), found.spread(name)
    if (middle := found.middle(name)) is None:
        values = found.finite(name)
        if not len(values):
            return f"The {made} cannot determine {name}."
        low, high = number(float(values.min())), number(float(values.max()))
        reach = f"is {low}" if len(values) == 1 else f"runs from {low} to {high}"
        return f"In {made}, {name} {reach}. Your rows give {number(found.own(name))}."
    # One wild draw can blow up the SD, so the ends are rounded by their own distance, about four SD.
    low, high = (to_error(end, min((middle[1] - middle[0]) / 4, abs(end) or math.inf)) for end in middle)
    text = f"In 95% of {made}, {name} is {low} to {high} (SD {number(spread, 3)})."
    if (caught := found.caught(name)) is not None:
        truth = number(found.truth[name])
        text += f" The 95% intervals of {int(caught.sum()):,} of them hold the true {name}, {truth}."
    elif estimate and estimate.ci95:
        text += (
            f" The report's interval is {interval_in_words(estimate)} (error {number(estimate.stderr, 3)})."
        )
    if found.undetermined:
        text += f" {found.undetermined:,} with no single best fit are left out, so the spread may be wider."
    return text


def _cells(found: Experiment) -> Row:
    """Flat, for CSV."""
    if found.chance.kind == "shuffle":
        return {"shuffles": len(found), "shuffles_as_good": int(found.as_good.sum())}
    cells: Row = {"resamples": len(found)}
    for name in found.figures:
        cells[f"{name}_resampled_sd"] = found.spread(name)
        cells |= interval_columns(f"{name}_resampled", found.middle(name))
    return cells


def _fields(found: Experiment) -> Row:
    record: Row = {"kind": found.chance.kind, "count": len(found), "seed": found.chance.seed}
    if found.chance.kind == "shuffle":
        return {**record, "as_good": int(found.as_good.sum())}
    params = {name: {"sd": found.spread(name), "middle95": found.middle(name)} for name in found.figures}
    return {**record, "undetermined": found.undetermined, "params": params}
