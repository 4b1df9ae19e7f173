"""How well the best fit and your own curve match the rows, and those that they have not seen."""

import math
from collections.abc import Iterator, Mapping
from functools import partial
from typing import NamedTuple

from handfit.analysis.cache import Work, cached
from handfit.analysis.core import Analysis
from handfit.analysis.hand.hand_model import HandModel
from handfit.analysis.results.findings import has_hand
from handfit.analysis.results.validation import best_test_scores, best_verdict, hand_verdict
from handfit.digits import number
from handfit.fitting import Fit, MeanOnly, Objective, Scores, aicc, compare_with_mean, equation
from handfit.fitting.inference.verdicts import Verdict
from handfit.fitting.sample import concatenated
from handfit.fitting.scores import square
from handfit.report.document import LINE, Block, Grid, Text, Tone
from handfit.report.part import Part
from handfit.report.result import Fields, GroupSummary, Item, Placement, Row, Section
from handfit.report.score_rows import score_fields, score_rows
from handfit.report.sentences import split_in_words

_MOST_SCATTERS_NAMED = 8


class _Scored(NamedTuple):
    equation: str  # "" for the curves of several groups
    train: Scores
    test: Scores | None
    verdict: Verdict | None = None


@cached("scoring", "fit_key", keep=32)
def best_equation(analysis: Analysis) -> Work[str]:
    fit, sample = analysis.best, analysis.rows.train.sample
    return analysis.one_pass(lambda: equation(fit.model, fit.values, sample, fit))


@cached("scoring", "fit_key", keep=32)
def mean_only(analysis: Analysis) -> Work[MeanOnly]:
    fit, sample = analysis.best, analysis.rows.train.sample
    return analysis.one_pass(lambda: compare_with_mean(fit, sample))


@cached("scoring", "fit_key", keep=32)
def _aicc(analysis: Analysis) -> Work[float | None]:
    problem, fit = analysis.problem_of(analysis.part.groups), analysis.part
    return analysis.one_pass(lambda: aicc(problem, fit))


def best_and_hand(part: Part) -> Iterator[Item]:
    fit, groups = part.fit, part.groups
    bests = {
        name: _Scored(best_equation(each), each.best.scores, best_test_scores(each))
        for name, each in groups.items()
    }
    best = _total(part, bests, best_verdict(*groups.values()) if _are_tested(bests) else None)
    hand_models = {name: HandModel(each) for name, each in groups.items() if has_hand(each)}
    hands = {
        name: _Scored(_hand_equation(each), *each.train_and_test()) for name, each in hand_models.items()
    }
    hand = _total(part, hands, hand_verdict(*hand_models.values())) if hands else None
    yield Fields(
        {
            "r": None if fit.pooling else part.first.r,
            "best": {**_fields(fit, best), "aicc": _aicc(part.first)},
            "hand": hand and {**_fields(fit, hand), **_hand_values(fit, hand_models)},
            "mean_only": _mean_only(part)._asdict(),
            "test": _held_out(fit.first.objective, best, hand),
        }
    )
    yield from (_summary(part, name, each, hands.get(name), best) for name, each in bests.items())
    if part.is_alone:
        yield Section(Placement.SCORES, list(_blocks(part, best, hand)), "Scores")
    if part.is_alone and part.whole.has_own_scatters and 1 < len(groups) <= _MOST_SCATTERS_NAMED:
        own = "; ".join(f"{number(_s_of(fit, name))} for {name}" for name in groups)
        yield Section(Placement.SCORES, [Text(f"S is {own}.")], "Scores")


@cached("scoring", "key", follows_keys=True)
def _hand_equation(hand_model: HandModel) -> Work[str]:
    analysis = hand_model.analysis
    sample = analysis.rows.train.sample
    return analysis.one_pass(
        partial(equation, analysis.model, hand_model.values, sample, analysis.linear_best)
    )


def _are_tested(scored: Mapping[str, _Scored]) -> bool:
    return any(each.test for each in scored.values())


def _total(part: Part, scored: Mapping[str, _Scored], verdict: Verdict | None) -> _Scored:
    fit, every = part.fit, list(scored.values())
    samples = [(each.rows.test or each.rows.train).sample for each in part.groups.values()]
    test = fit.total([each.test for each in every if each.test], samples) if _are_tested(scored) else None
    return _Scored(
        "" if fit.pooling else every[0].equation, fit.total([each.train for each in every]), test, verdict
    )


def _mean_only(part: Part) -> MeanOnly:
    if not part.fit.pooling:
        return mean_only(part.first)
    every_row = concatenated([each.rows.train.sample for each in part.groups.values()])
    return MeanOnly(square(every_row.spread), None, None)


def _fields(fit: Fit, scored: _Scored) -> Row:
    figures = score_fields(fit.first.objective, scored.train, fit.free)
    return {"n": scored.train.n, "df": fit.df, **figures, "equation": scored.equation or None}


def _hand_values(fit: Fit, hand_models: Mapping[str, HandModel]) -> Row:
    values = {name: each.values for name, each in hand_models.items()}
    derived = {name: each.derived for name, each in hand_models.items()}
    return {
        field: {name: {"value": value} for name, value in fit.labelled(each).items()}
        for field, each in (("params", values), ("derived", derived))
    }


def _held_out(objective: Objective, best: _Scored, hand: _Scored | None) -> Row | None:
    def figures(scores: Scores) -> Row:
        fields = score_fields(objective, scores)
        return {"n": scores.n, **{field: value for field, value in fields.items() if field != "s"}}

    if best.test is None:
        return None
    return {
        "best": figures(best.test),
        "hand": hand and hand.test and figures(hand.test),
        "verdict": best.verdict and best.verdict.word,
        "hand_verdict": hand and hand.verdict and hand.verdict.word,
    }


def _s_of(fit: Fit, group: str) -> float | None:
    """That of all, unless it has a scatter of its own. Then it takes its rows' share of the freedom."""
    if not (fit.pooling and fit.pooling.has_own_scatters):
        return fit.s
    rmse, df = fit.groups[group].scores.rmse, fit.scores.n - fit.free
    return None if rmse is None or df < 1 else rmse * math.sqrt(fit.scores.n / df)


def _summary(part: Part, group: str, own: _Scored, hand: _Scored | None, total: _Scored) -> GroupSummary:
    objective, free, test = part.fit.groups[group].objective, part.fit.free, own.test
    rows, loss = score_rows(objective, free), objective.loss_field
    cells = {field: rows[field].value(own.train) for field in ("sse", "s", "r2", loss)}
    cells["s"] = _s_of(part.fit, group)
    if test:
        cells |= {"test_n": test.n, "test_rmse": test.rmse, "test_r2": test.r2}
    spread = loss if loss != "sse" else "rmse" if part.fit.pooling else "s"
    shown = {"n": f"{own.train.n:,}"} | {
        rows[each].label: rows[each].text(own.train) for each in (spread, "r2")
    }
    if hand:
        row = rows[loss]
        shown |= {row.label: row.text(own.train), f"your {row.label}": row.text(hand.train)}
    if test:
        shown["test RMSE"] = number(test.rmse)
    if total.verdict and not part.fit.pooling:
        shown["verdict"] = total.verdict.word
    return GroupSummary(group, cells, shown)


def _blocks(part: Part, best: _Scored, hand: _Scored | None) -> Iterator[Block]:
    split = part.whole.setup.split
    largest = max(abs(end) for each in part.groups.values() for end in each.rows.train.y_range)
    curves = {"best": best, "yours": hand} if hand else {"best": best}
    rows = score_rows(part.whole.objective, part.fit.free, largest)
    if not split:
        del rows["rmse"]
    if not (split or hand or part.is_full):
        del rows["bias"]
    grid = [["", "n", *(row.label for row in rows.values())]]
    for name, scored in curves.items():
        cells = (row.text(scored.train) for row in rows.values())
        grid.append([f"{name}, train" if split else name, f"{scored.train.n:,}", *cells])
        if test := scored.test:
            cells = ("" if field == "s" else row.text(test) for field, row in rows.items())
            grid.append([f"{name}, test", f"{test.n:,}", *cells])
    yield Grid(grid)
    for name, scored in curves.items():
        if scored.equation and (part.is_full or len(scored.equation) <= LINE):
            tone: Tone = "your formula" if name == "yours" else "formula"
            yield Text(f"{name.capitalize()}: {scored.equation}", tone)
    if split:
        yield Text(f"Test rows: {split_in_words(split, part.whole.setup.subject)}.")
    for name, scored in curves.items():
        if scored.verdict:
            yield Text(scored.verdict.about("The best fit" if name == "best" else "Your curve"))
