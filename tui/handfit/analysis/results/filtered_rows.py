"""The rows that the filter keeps from the fit, which a picture can still show."""

import numpy as np

from handfit.analysis.cache import Work, cached, done
from handfit.analysis.core import Analysis
from handfit.analysis.inputs.quantities import matching_rows
from handfit.analysis.rows.excerpt import excerpt_of
from handfit.analysis.rows.subset import Subset
from handfit.analysis.rows.usable import Evaluated


@cached("choosing rows", "rows_key", keep=32)
def filtered_rows(analysis: Analysis) -> Work[Subset | None]:
    """Of the group that is looked at."""
    if not (where := analysis.setup.where):
        return done(None)
    whole, places, binding, rows = analysis.table, analysis.group.places, analysis.binding, analysis.rows
    limits = analysis.setup.limits

    def run() -> Subset:
        table = excerpt_of(whole, places)
        with np.errstate(all="ignore"):
            outside = ~matching_rows(table, where, binding.chosen)
            columns = Evaluated(table, binding, rows.model, rows.levels, limits, outside)
            return columns.subset(columns.usable(outside)[0])

    return analysis.one_pass(run)
