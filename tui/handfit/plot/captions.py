"""The estimates and the equation, as text on a picture."""

from collections.abc import Iterator, Mapping
from functools import partial

from handfit.analysis.cache import Work, cached
from handfit.analysis.core import Analysis
from handfit.analysis.results.uncertainty import contrasts, intervals
from handfit.digits import number, to_error
from handfit.fitting import Estimate, equation
from handfit.model import Model
from handfit.plot.canvas import Style
from handfit.plot.layers import Caption, Layer, Pen
from handfit.plot.traces import PlotTrace

_TEXT = Pen("", Style.PLAIN)


def captions(trace: PlotTrace) -> Iterator[Layer]:
    """What groups share is said once."""
    analysis = trace.analysis
    if not (trace.best and trace.leads_group):
        return
    heading = (f"{analysis.group.name}:",) if analysis.is_grouped else ()
    caption = partial(
        Caption, pen=_TEXT, series=trace.series if heading and not trace.space.conditions else None
    )
    if trace.shows("estimates"):
        own = _wanted(analysis)
        common = {name: own.pop(name) for name in list(own) if not heading or name in analysis.shared}
        if trace.leads_picture:
            common |= contrasts(analysis) if heading else {}
            yield Caption(pen=_TEXT, part="estimates", lines=("estimate (95% CI):", *_written(common)))
        if own:
            yield caption(part="estimates", lines=(*heading, *_written(own)))
    if trace.shows("equation") and trace.leads_system:
        if analysis.has_responses and analysis.model.is_integrated:
            heading = (f"{analysis.model.experiment}:",) if analysis.model.experiment else ()
        yield caption(part="equation", lines=(" ".join([*heading, _equation(analysis)]),))


def asked_names(model: Model) -> set[str]:
    """Those that the user's clauses define, and not the preset's."""
    return {clause.partition("=")[0].strip() for clause in model.clauses[model.preset_clauses :]}


def _wanted(analysis: Analysis) -> dict[str, Estimate]:
    """The free parameters, and the quantities that the user derived."""
    found, model = intervals(analysis), analysis.model
    free = {name: each for name, each in found.parameters.items() if not each.fixed}
    return free | {name: each for name, each in found.derived.items() if name in asked_names(model)}


def _written(estimates: Mapping[str, Estimate]) -> list[str]:
    return [f"{name} = {_with_interval(each)}" for name, each in estimates.items()]


def _with_interval(estimate: Estimate) -> str:
    """To the second digit of the interval's shorter arm."""
    ends = estimate.ci95 or ()
    arm = min((abs(end - estimate.value) for end in ends if end not in (None, estimate.value)), default=0)

    def rounded(value: float | None) -> str:
        if value is None:
            return "open"
        is_in_scale = arm and 0.1 * arm <= abs(value) and abs(value - estimate.value) < 100 * arm
        return to_error(value, 10 * arm) if is_in_scale else number(value, 2 if arm else 4)

    return f"{rounded(estimate.value)} ({' to '.join(map(rounded, ends)) or 'no interval'})"


@cached("drawing", "fit_key", keep=32)
def _equation(analysis: Analysis) -> Work[str]:
    best, model, sample = analysis.best, analysis.model, analysis.rows.train.sample
    return analysis.one_pass(lambda: equation(model, best.values, sample, best).replace("*", "·"))
