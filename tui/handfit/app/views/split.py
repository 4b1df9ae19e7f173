"""View 4: the training rows beside the test rows, each with its own scores."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from handfit.analysis.cache import if_ready
from handfit.analysis.core import Analysis
from handfit.analysis.results.findings import SEEN_TEST
from handfit.analysis.results.validation import best_test_scores, best_verdict, fold_count, hand_verdict
from handfit.analysis.rows.subset import Subset
from handfit.app.commands.nudging import nudge_hints
from handfit.app.declarations import Commands, Hint, View
from handfit.app.state.session import Session
from handfit.app.widgets.degree_chart import draw_degree_chart, errors_of, has_degree_chart
from handfit.app.widgets.pane.estimates import hand_figures
from handfit.app.widgets.pane.lines import PaneLine
from handfit.app.widgets.pane.scores import score_lines
from handfit.digits import number
from handfit.errors import InputError
from handfit.plot.axis import spanning
from handfit.plot.canvas import Canvas, Style
from handfit.plot.curve_marks import BEST, BEST_BESIDE_YOURS, YOURS
from handfit.plot.panel import TooSmall, draw_legend
from handfit.plot.picture import picture_of
from handfit.plot.scene import draw_picture, legend_of
from handfit.plot.traces import Viewpoint
from handfit.text import counted

commands = Commands()

_COLUMN = 12
_UNKEYED = {"yours": "", "best": ""}  # the table under the plots shows their looks


def draw(session: Session, body: Canvas) -> None:
    session = session.with_trial_split()
    whole = session.analysis
    count = fold_count(whole)
    fold = session.workspace.look.fold % count if count else None
    shown = whole if fold is None else whole.of(session.workspace, fold)
    assert shown.rows.test is not None
    heading, room = body.split_rows(session.stage.shows("equation"))
    if fold is None:
        _draw_parameters(session, heading)
    else:
        _draw_refit(shown, heading, f"Refitted without fold {fold + 1:,} of {count:,}: ")
    if session.screen.is_large and has_degree_chart(whole):
        room, chart = room.split_rows(room.height - room.height // 3 - 1)
        with suppress(TooSmall):
            _draw_chart(session, chart.split_rows(1)[1], by_hand=fold is None)
    scores_of = partial(_scores, session) if fold is None else partial(_fold_scores, session, shown)
    sides = {"Train": shown.rows.train, "Test": shown.rows.test}
    tables = [scores_of(rows, f"{name}, {counted(len(rows), 'row')}") for name, rows in sides.items()]
    plots, foot = room.split_rows(room.height - len(tables[0]))
    with suppress(TooSmall):
        _draw_plots(session, shown, plots)
    for left, lines in zip((0, body.width // 2), tables, strict=True):
        area = foot.region(left, 0, min(body.width // 2 - 1, 48), foot.height)
        for row, line in enumerate(lines):
            line.draw(area, row, min(_COLUMN, (area.width - 17) // 2) if area.width > 36 else 9)


def _draw_plots(session: Session, shown: Analysis, room: Canvas) -> None:
    """Short of room for a chart of the degrees too, the training and the test rows share one plot."""
    look, is_fold = session.workspace.look, shown.fold is not None
    # In a fold, your curve has no scores, and points that follow it would be taken for the refit's.
    without_hand = is_fold and (shown.binding.several or not session.workspace.hand.values)
    viewpoint = Viewpoint(
        hand_model=None if without_hand or not session.stage.shows("yours") else session.hand_model,
        marks_pivot=session.stage.shows("centre"),
        shows_best=look.show_best or is_fold,
        is_alone=True,
        has_colours=not shown.is_grouped,  # the title bar names the group
        misses=look.residuals,
    )
    half, cache = room.width // 2, shown.cache
    if not session.screen.is_large and has_degree_chart(shown) and (shown.model.degree or 0) > 1:
        (left, right), both = (
            room.split_columns(half),
            picture_of(shown, replace(viewpoint, marks_test_rows=True)),
        )
        draw_picture(left, both.relabelled(_UNKEYED), cache)
        _draw_chart(session, right, by_hand=not is_fold)
        return
    train, test = (picture_of(shown, replace(viewpoint, side=side)) for side in ("train", "test"))
    legend = legend_of(train if is_fold and not without_hand else train.relabelled(_UNKEYED), room)
    left, right = room.split_rows(draw_legend(room, legend) if legend else 0)[1].split_columns(half)
    y = spanning(train.y, test.y)
    panel = draw_picture(left, replace(train, y=y, has_legend=False, title="Train"), cache)
    draw_picture(right, replace(test, y=y, has_legend=False, title="Test"), cache, like=panel)


def _draw_chart(session: Session, canvas: Canvas, by_hand: bool) -> None:
    """One degree serves all groups, so the chart is of them all. One group's errors have no place on it."""
    by_hand = by_hand and not session.analysis.is_grouped
    hand_errors = if_ready(lambda: errors_of(*session.hand_model.train_and_test())) if by_hand else None
    draw_degree_chart(session.analysis, canvas, hand_errors, names_best=session.stage.shows("remarks"))


def _draw_parameters(session: Session, body: Canvas) -> None:
    figures, model = hand_figures(session), session.analysis.model
    end = body.width
    if figures:
        name = session.selected
        step = number(session.step_of(name))
        end = body.put_right(body.width - 1, 0, f"▸{name} {figures[name]}  step {step}", Style.BOLD)
    style = Style.BEST if _is_at_best(session) or not session.stage.shows("yours") else Style.HAND
    body.put(1, 0, model.write(figures) if figures else model.text, style, end - 3)


def _is_at_best(session: Session) -> bool:
    """Whether yours is the best fit, and is shown as that."""
    hand_model = session.hand_model
    return bool(session.shown_best and not hand_model.seen_test and if_ready(lambda: hand_model.is_best))


def _draw_refit(shown: Analysis, body: Canvas, heading: str) -> None:
    end = body.put(1, 0, heading, Style.BOLD)
    if refit := if_ready(lambda: shown.best):
        figures = {name: number(value) for name, value in refit.values.items()}
        body.put(end, 0, shown.model.write(figures), Style.BEST, body.width - end - 1)


def _scores(session: Session, subset: Subset, title: str) -> list[PaneLine]:
    analysis, hand_model, show_best = session.analysis, session.hand_model, session.workspace.look.show_best
    best = if_ready(lambda: analysis.best_scores(subset)) if show_best else None
    is_seen = subset is analysis.rows.test and hand_model.seen_test
    hand_title = "yours, seen" if is_seen else f"{YOURS.glyph} yours"
    is_at_best = _is_at_best(session)
    best_title = f"{(BEST if is_at_best else BEST_BESIDE_YOURS).glyph} best"
    header = PaneLine(title, hand_title, best_title if show_best else "", is_header=True)
    rows = [header, *score_lines(session, subset, if_ready(lambda: hand_model.scores(subset)), best)]
    return [each.without_yours() for each in rows] if is_at_best or not session.stage.shows("yours") else rows


def _fold_scores(session: Session, shown: Analysis, subset: Subset, title: str) -> list[PaneLine]:
    """This fold's refit, beside the fit to all rows (under Train) or the pooled test scores (under Test)."""
    whole, is_test = session.analysis, subset is shown.rows.test
    overall = if_ready(lambda: best_test_scores(whole) if is_test else whole.best.scores)
    rows = score_lines(session, subset, if_ready(lambda: shown.best_scores(subset)), overall)
    header = PaneLine(title, "this refit", "all folds" if is_test else "all rows", style=Style.DIM)
    return [header, *(replace(row, text=row.topic) for row in rows)]


def status(session: Session) -> str:
    trial = session.with_trial_split()
    if trial is session:
        return _judgement(session)
    if trial.workspace.look.show_best or trial.hand_model.seen_test:
        return _judgement(trial)
    return (
        "A trial split: a random quarter of the rows is held back to test on. "
        "It stays only if you nudge here, or choose one with s."
    )


def _judgement(session: Session) -> str:
    analysis, hand_model = session.analysis, session.hand_model
    if session.workspace.look.show_best or analysis.rows.test is None:
        return best_verdict(analysis).about("The best fit")
    if hand_model.seen_test:
        return f"{SEEN_TEST.text} Press 0 to start again on the training rows alone."
    if not hand_model.hand.values:
        return "Tune your curve on the training rows, and watch how it does on the test rows."
    return found.about("Your curve") if (found := hand_verdict(hand_model)) else ""


def _require_folds(session: Session) -> None:
    if not fold_count(session.analysis):
        raise InputError("There are no folds. Press s and choose kfold:5 or loo.")


def _step_fold(session: Session, by: int) -> None:
    session.go_to("split")
    session.look(fold=(session.workspace.look.fold + by) % (fold_count(session.analysis) or 1))


for _way, _key, _menu, _by in (("previous", "pageup", "tp", -1), ("next", "pagedown", "tf", 1)):
    commands.add(
        f"{_way}_fold",
        f"Show the {_way} fold",
        keys=_key,
        menu=_menu,
        needs=_require_folds,
        listed_as="The previous or the next fold",
    )(partial(_step_fold, by=_by))


def footer(session: Session) -> list[Hint]:
    split = session.workspace.setup.split
    degree = [("[ ]", "degree")] if session.analysis.model.degree is not None else []
    if split and split.has_folds:
        return [("pagedown", "next fold"), ("split", "split"), *degree, ("model", "model"), ("keep", "keep")]
    return [
        *nudge_hints(session),
        ("best", "best"),
        ("split", "split"),
        *degree,
        ("restart", "restart"),
        ("undo", "undo"),
        ("keep", "keep"),
    ]


VIEW = View(
    name="split",
    key="4",
    title="Split",
    about="training rows beside test rows",
    draw=draw,
    footer=footer,
    commands=commands,
    nudges=True,
    status=status,
    status_lines=2,
)
