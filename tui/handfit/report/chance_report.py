"""What an experiment with chance found, in words and as JSON."""

from collections.abc import Iterator
from typing import Any

from handfit.analysis.results.experiment import Experiment
from handfit.analysis.results.findings import Findings
from handfit.digits import number, p_value, percent, to_error
from handfit.fitting import Estimate
from handfit.report.document import Block, Text
from handfit.report.sentences import interval_in_words
from handfit.text import counted

DRAW_NAMES = {"shuffle": "shuffle", "resample": "resample", "new": "new sample"}


def chance_blocks(findings: Findings, group: str = "") -> Iterator[Block]:
    if (found := findings.experiment) is None:
        return
    yield Text(f"Chance{f' in {group}' if group else ''}, with seed {found.chance.seed}", "heading")
    if found.chance.kind == "shuffle":
        yield Text(shuffles_in_words(found, findings.mean_only.p))
        return
    estimates = findings.intervals.estimates
    yield from (Text(estimates_in_words(found, name, estimates.get(name))) for name in found.figures)


def shuffles_in_words(found: Experiment, p: float | None) -> str:
    """`p` is that of the report's test against the mean."""
    matches = int(found.as_good.sum())
    text = (
        f"{matches:,} of {counted(len(found), 'shuffle')} of y ({percent(matches / len(found))}) "
        "fit as well as your rows."
    )
    if p is None and not matches:  # by the rule of three, at 95%
        return f"{text} The report has no p for this model; it is below about {min(3 / len(found), 1):.1g}."
    if p is None:
        return f"{text} The report has no p for this model, so this share stands for it."
    return f"{text} The report's p, which is that share by formula, is {p_value(p)}."


def estimates_in_words(found: Experiment, name: str, estimate: Estimate | None) -> str:
    """Of resamples or new samples, beside the report's own `estimate` if that is known."""
    draws, spread = counted(len(found), DRAW_NAMES[found.chance.kind]), found.spread(name)
    if (middle := found.middle(name)) is None:
        values = found.finite(name)
        if not len(values):
            return f"The {draws} cannot determine {name}."
        low, high = number(float(values.min())), number(float(values.max()))
        reach = f"is {low}" if len(values) == 1 else f"runs from {low} to {high}"
        return f"In {draws}, {name} {reach}. Your rows give {number(found.own(name))}."
    low, high = (to_error(end, spread) for end in middle)
    text = f"In 95% of {draws}, {name} is {low} to {high} (SD {number(spread, 3)})."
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


def chance_cells(found: Experiment) -> dict[str, Any]:
    """Flat, for CSV."""
    if found.chance.kind == "shuffle":
        return {"shuffles": len(found), "shuffles_as_good": int(found.as_good.sum())}
    cells: dict[str, Any] = {"resamples": len(found)}
    for name in found.figures:
        low, high = found.middle(name) or (None, None)
        own = {"sd": found.spread(name), "low": low, "high": high}
        cells |= {f"{name}_resampled_{key}": each for key, each in own.items()}
    return cells


def chance_record(found: Experiment) -> dict[str, Any]:
    record: dict[str, Any] = {"kind": found.chance.kind, "count": len(found), "seed": found.chance.seed}
    if found.chance.kind == "shuffle":
        return {**record, "as_good": int(found.as_good.sum())}
    params = {name: {"sd": found.spread(name), "middle95": found.middle(name)} for name in found.figures}
    return {**record, "undetermined": found.undetermined, "params": params}
