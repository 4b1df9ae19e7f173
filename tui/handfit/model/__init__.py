"""Text to models: parse, evaluate, differentiate and write formulas."""

from handfit.model.condition import Condition, parse_condition
from handfit.model.constraints import Bound, Order
from handfit.model.expression import Expression, parse_expression, parse_number
from handfit.model.formula import parse_model
from handfit.model.languages import LANGUAGES
from handfit.model.model import Derived, Model
from handfit.model.presets import MAX_DEGREE, PRESETS, Preset
from handfit.model.tokens import FormulaError, quote, with_names_replaced
from handfit.model.tree import Schema, Values, Variables

__all__ = [
    "LANGUAGES",
    "MAX_DEGREE",
    "PRESETS",
    "Bound",
    "Condition",
    "Derived",
    "Expression",
    "FormulaError",
    "Model",
    "Order",
    "Preset",
    "Schema",
    "Values",
    "Variables",
    "parse_condition",
    "parse_expression",
    "parse_model",
    "parse_number",
    "quote",
    "with_names_replaced",
]
