"""Rewrites the models of 1.0.0 that are now refused, or would be read as presets, as the same formula."""

from dataclasses import replace

from handfit.analysis.cache import if_ready
from handfit.analysis.core import Analysis
from handfit.analysis.inputs.quantities import schema_of
from handfit.data import Table
from handfit.model import PRESETS, find_preset, parse_model
from handfit.model.spellings import is_reserved
from handfit.model.tokens import named_tokens, tokenize, with_tokens_replaced
from handfit.workspace import Setup

_FIRST_PRESETS = {
    *("line", "origin", "mean", "quadratic", "cubic", "sqrt", "power", "log", "exp", "decay", "logistic"),
    *("dose-response", "michaelis-menten", "gaussian", "lorentzian", "sine", "trend-sine"),
}


def with_same_model(analysis: Analysis, version: int) -> Setup:
    """Parameters keep their names, so fixed values, starts and your own values still hold.

    Format 2 may hold such a model too, since 2.0.0 saved it again as it was. A model that it accepted stays.
    """
    setup, table = analysis.setup, analysis.original
    name, schema = setup.model.strip().lower(), schema_of(table)
    model = if_ready(lambda: parse_model(setup.model, schema))
    if name in _FIRST_PRESETS or name.startswith("poly:"):
        # dose-response on a logarithm is refused now, but its formula is not.
        written_out = analysis.of(analysis.workspace.with_setup(model=model.text if model else name))
        return written_out.setup if not _binds(analysis) and _binds(written_out) else setup
    if model and setup.model.strip() in schema and (preset := find_preset(name)) and preset.yields:
        return replace(setup, model=f"y = {setup.model}")  # a column, whose name a preset has since taken
    if model and (version > 1 or not (model.preset or _new_constants(setup.model, table))):
        return setup
    text = if_ready(lambda: _with_braces(setup.model, table))
    return replace(setup, model=text) if text and if_ready(lambda: parse_model(text, schema)) else setup


def _binds(analysis: Analysis) -> bool:
    return if_ready(lambda: analysis.binding) is not None


def _new_constants(text: str, table: Table) -> list[str]:
    """Such as np.pi, which was a parameter."""
    names = [token.value for token in named_tokens(tokenize(text)) if token.kind == "name"]
    return [name for name in names if is_reserved(name) and name not in ("pi", "π", *schema_of(table))]


def _with_braces(text: str, table: Table) -> str:
    """Around each parameter whose name has gained a meaning."""
    taken = {*(PRESETS.keys() - schema_of(table).keys()), *_new_constants(text, table)}
    tokens = tokenize(text)
    names = (each for each in named_tokens(tokens) if each.kind == "name")
    braced = {each: f"{{{each.value}}}" for each in names if each.value in taken}
    left = "" if any(each.kind in ("=", "~") for each in tokens) else "y = "
    return left + with_tokens_replaced(text, (0, len(text)), braced)
