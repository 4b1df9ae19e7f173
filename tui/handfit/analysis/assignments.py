"""Typed lists: values for parameters (a=1,b=2), and plain numbers."""

import re

from handfit.analysis.binding import check_parameters
from handfit.errors import InputError
from handfit.model import Model, parse_number, quote


def split_list(text: str) -> list[str]:
    """At the commas that are not inside backticks."""
    return [item.strip() for item in re.findall(r"(?:`[^`]*`|[^,])+", text) if item.strip()]


def parse_assignments(text: str, model: Model) -> dict[str, float]:
    values = {}
    unquoted = {quote(name): name for name in model.parameters}
    for item in split_list(text):
        name, equals, value = (piece.strip() for piece in item.rpartition("="))
        if not equals or not name:
            example = quote(model.parameters[-1]) if model.parameters else "a"
            raise InputError(f"'{item}' does not name a parameter and its value. Write it as {example}=1.5.")
        name = unquoted.get(name, name if name in model.parameters else name.strip("`"))
        check_parameters(model, [name])
        values[name] = parse_number(value)
    return values
