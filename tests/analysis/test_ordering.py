"""The order of the Data view, by the columns that follow the table's own."""

from pathlib import Path

import numpy as np
import pytest

from handfit.analysis.cache import Cache
from handfit.analysis.core import Analysis
from handfit.analysis.hand.hand_model import HandModel
from handfit.analysis.results.ordering import FITTED, RESIDUAL, by_column
from handfit.data import ReadOptions
from handfit.store.opening import open_named

X, Y = np.tile([1.0, 2, 3, 4], 2), np.array([2.0, 5, 5.5, 8.2, 9, 6.1, 5, 1.3])


@pytest.mark.parametrize("which", [FITTED, RESIDUAL])
def test_rows_of_all_groups_are_sorted_by_their_own_curves(which):
    rows = (f"{x},{y},{group}\n" for x, y, group in zip(X, Y, "aaaabbbb", strict=True))
    Path("d.csv").write_text("x,y,g\n" + "".join(rows))
    opened = open_named("d.csv", ReadOptions())
    hand_model = HandModel(Analysis(opened.table, opened.workspace.with_grouping(by=("g",)), Cache()))
    fitted = np.concatenate([np.polyval(np.polyfit(X[:4], y, 1), X[:4]) for y in (Y[:4], Y[4:])])
    keys = fitted if which == FITTED else Y - fitted
    assert by_column(hand_model, 3 + which, descending=True).rows.tolist() == np.argsort(-keys).tolist()
