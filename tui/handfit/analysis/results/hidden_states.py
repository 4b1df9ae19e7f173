"""The states of differential equations that are not measured, as curves to draw."""

from functools import lru_cache

from handfit.analysis.cache import Work, cached
from handfit.analysis.core import Analysis
from handfit.analysis.rows.subset import span
from handfit.model import Model
from handfit.model.tree import Variable


@lru_cache(maxsize=32)
def hidden_states(model: Model) -> dict[str, Model]:
    if not (system := model.system):
        return {}
    measured = {each.right for each in system.responses}
    return {
        each.name: Model(model.response, system.curve(Variable(each.name), model.experiment))
        for each in system.states
        if Variable(each.name) not in measured
    }


@cached("drawing", "fit_key", keep=64)
def state_range(analysis: Analysis, name: str) -> Work[tuple[float, float]]:
    """In the best fit, at the training rows."""
    state, values = hidden_states(analysis.model)[name], analysis.best.values
    rows = analysis.rows.train.thinned
    return analysis.one_pass(lambda: span(state.evaluate(rows.sample.variables, values)))
