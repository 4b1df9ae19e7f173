"""The scores of a curve, named and spelt once for the pane, the report, the JSON and the rankings."""

from collections.abc import Callable
from typing import NamedTuple

from handfit.digits import digits_to_show, number, squared
from handfit.fitting import OBJECTIVES, Objective, Scores


class ScoreRow(NamedTuple):
    label: str
    value: Callable[[Scores], float | None]
    spelling: Callable[[Scores], str] | None = None

    def text(self, scores: Scores) -> str:
        return self.spelling(scores) if self.spelling else number(self.value(scores))


def score_rows(objective: Objective, free: int = 0, size: float = 0.0) -> dict[str, ScoreRow]:
    """By JSON field, the loss first. `free` counts the parameters, and `size` is that of the largest y."""
    loss = ScoreRow(objective.loss_label, lambda each: each.loss, lambda each: squared(each.root_loss))
    return {objective.loss_field: loss} | {
        "sse": ScoreRow("SSE", lambda each: each.sse, lambda each: squared(each.root_sse)),
        "s": ScoreRow("S", lambda each: each.s(free)),
        "rmse": ScoreRow("RMSE", lambda each: each.rmse),
        "r2": ScoreRow("R²", lambda each: each.r2, lambda each: _shown_r2(each.r2)),
        "bias": ScoreRow("bias", lambda each: each.bias, lambda each: _shown_bias(each.bias, size)),
    }


def score_fields(objective: Objective, scores: Scores, free: int = 0) -> dict[str, float | None]:
    """Every objective's loss has its field, so that all records have the same shape."""
    absent: dict[str, float | None] = dict.fromkeys(each.loss_field for each in OBJECTIVES.values())
    return absent | {field: row.value(scores) for field, row in score_rows(objective, free).items()}


def _shown_r2(r2: float | None) -> str:
    """With digits enough that a calibration's 0.99998 does not read as 1."""
    if r2 is not None and abs(r2) < 1e-12:
        return "0"
    return number(r2, 4 if r2 is None else min(digits_to_show(r2, (1 - r2) / 10), 7))


def _shown_bias(bias: float | None, size: float) -> str:
    """Rounding error among numbers of this size is no bias."""
    return "0" if bias is not None and abs(bias) <= 1e-12 * size else number(bias)
