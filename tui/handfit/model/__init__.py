"""Text to models: parse, evaluate, differentiate and write formulas."""

from handfit.model.calculation import (
    SummaryCall,
    defined_column,
    parse_calculation,
    parse_summary,
)
from handfit.model.condition import Condition, Vocabulary, parse_condition
from handfit.model.constraints import Bound
from handfit.model.definition import parse_model
from handfit.model.expression import Expression, parse_expression, parse_number
from handfit.model.languages import LANGUAGES, latex_text
from handfit.model.model import SCATTER, Component, Derived, Model
from handfit.model.presets.log_x import refuse_wrong_scale
from handfit.model.presets.naming import find_preset
from handfit.model.presets.own import (
    Definitions,
    definitions_in_file,
    named_among,
    own_presets,
    own_presets_path,
    read_definition,
    save_preset,
)
from handfit.model.presets.peaks import EditedSum, with_peak, without_peak
from handfit.model.presets.preset import MAX_DEGREE, PRESETS, Preset
from handfit.model.spellings import has_summary, is_summary
from handfit.model.tokens import FormulaError, quote, with_names_replaced
from handfit.model.tree import Schema, Values, Variables, Word

__all__ = [
    "LANGUAGES",
    "MAX_DEGREE",
    "PRESETS",
    "SCATTER",
    "Bound",
    "Component",
    "Condition",
    "Definitions",
    "Derived",
    "EditedSum",
    "Expression",
    "FormulaError",
    "Model",
    "Preset",
    "Schema",
    "SummaryCall",
    "Values",
    "Variables",
    "Vocabulary",
    "Word",
    "defined_column",
    "definitions_in_file",
    "find_preset",
    "has_summary",
    "is_summary",
    "latex_text",
    "named_among",
    "own_presets",
    "own_presets_path",
    "parse_calculation",
    "parse_condition",
    "parse_expression",
    "parse_model",
    "parse_number",
    "parse_summary",
    "quote",
    "read_definition",
    "refuse_wrong_scale",
    "save_preset",
    "with_names_replaced",
    "with_peak",
    "without_peak",
]
