"""View 4: the training rows beside the test rows, on the same axes and each with its own scores."""

from contextlib import suppress
from functools import partial

from handfit.analysis.cache import if_ready
from handfit.analysis.core import Analysis
from handfit.analysis.hand.nudge import step_of
from handfit.analysis.results.comparison import degree_standing
from handfit.analysis.results.findings import SEEN_TEST
from handfit.analysis.results.plot_space import plot_space
from handfit.analysis.results.validation import best_test_scores, fold_count, verdict
from handfit.analysis.rows.subset import Subset
from handfit.app.commands.nudging import nudge_hints
from handfit.app.commands.splitting import set_split
from handfit.app.declarations import Group, Hint, View
from handfit.app.state.session import Session
from handfit.app.views import fit
from handfit.app.widgets.pane import PENDING, Row, draw_row, hand_figures, pane_scores
from handfit.digits import number
from handfit.errors import InputError
from handfit.fitting.splits import Split
from handfit.plot.canvas import Canvas, Style
from handfit.plot.panel import Panel, TooSmall
from handfit.plot.scene import Scene, above_group_key, scene_axes
from handfit.report.score_rows import score_rows
from handfit.text import counted

commands = Group("In views 1 to 4")
commands.commands += fit.commands.commands

_COLUMN = 11


def enter(session: Session) -> None:
    if session.workspace.setup.split is None:
        set_split(session, Split("random"))
        assert session.message
        session.say(f"There was no split, so this made one. {session.message.text}")


def draw(session: Session, body: Canvas) -> None:
    whole, split = session.analysis, session.workspace.setup.split
    if split is None:
        raise InputError("There is no split. Press s to hold some rows back for testing.")
    axes = scene_axes(whole, plot_space(whole))
    fold = session.workspace.look.fold % fold_count(whole) if split.has_folds else None
    shown = whole if fold is None else whole.of(session.workspace, fold)
    ladder = (whole.model.degree or 0) > 1 and not whole.fixed
    scores_height = len(score_rows(whole.objective))
    plot_height = body.height - 2 - scores_height - 2 * ladder
    _draw_parameters(session, body)
    half = body.width // 2
    plots = above_group_key(body.region(0, 1, body.width, plot_height), whole)
    # In a fold, your curve has no scores, and points that follow it would be taken for the refit's.
    hand_model = (
        None
        if fold is not None and (whole.binding.several or not whole.workspace.hand.values)
        else session.hand_model
    )
    titles = "Train", "Test" if fold is None else f"Test, fold {fold + 1:,} of {fold_count(whole):,}"
    for left, title, subset in zip((0, half), titles, (shown.rows.train, shown.rows.test), strict=True):
        assert subset is not None
        best = if_ready(lambda: shown.best) if session.workspace.look.show_best or fold is not None else None
        with suppress(TooSmall):
            panel = Panel(plots.region(left, 0, half, plots.height), *axes, title)
            scene = Scene(panel, shown, subset, hand_model)
            scene.draw(best, session.workspace.look.residuals)
            panel.legend(scene.legend)
        area = body.region(left + 1, max(plot_height, 0) + 1, min(half - 2, 46), scores_height)
        (_draw_scores if fold is None else _draw_fold_scores)(session, shown, subset, area)
    if ladder:
        _draw_ladder(whole, body.region(1, body.height - 3, body.width - 2, 2))


def _draw_parameters(session: Session, body: Canvas) -> None:
    figures, model = hand_figures(session), session.analysis.model
    end = body.width
    if figures:
        name = session.selected
        step = number(step_of(session.hand_model, name, session.screen.plot_rows))
        end = body.put_right(body.width - 1, 0, f"▸{name} {figures[name]}  step {step}", Style.BOLD)
    body.put(1, 0, model.write(figures) if figures else model.text, Style.HAND, end - 3)


def _draw_scores(session: Session, analysis: Analysis, subset: Subset, area: Canvas) -> None:
    hand_model, show_best = session.hand_model, session.workspace.look.show_best
    best = if_ready(lambda: analysis.best_scores(subset)) if show_best else None
    seen = subset is analysis.rows.test and hand_model.seen_test
    rows = list(pane_scores(session, subset, if_ready(lambda: hand_model.scores(subset)), best, None))
    _draw_table(
        area,
        Row(
            counted(len(subset), "row"),
            "yours, seen" if seen else "yours",
            "best" if show_best else "",
            Style.DIM,
        ),
        rows,
    )


def _draw_fold_scores(session: Session, analysis: Analysis, subset: Subset, area: Canvas) -> None:
    """This fold's refit, beside the fit to all rows (under Train) or the pooled test scores (under Test)."""
    whole, is_test = session.analysis, subset is analysis.rows.test
    overall = if_ready(lambda: best_test_scores(whole) if is_test else whole.best.scores)
    rows = list(pane_scores(session, subset, if_ready(lambda: analysis.best_scores(subset)), overall, None))
    header = Row(counted(len(subset), "row"), "this refit", "all folds" if is_test else "all rows", Style.DIM)
    _draw_table(area, header, [Row(row.label.split()[0], row.hand, row.best) for row in rows])


def _draw_table(area: Canvas, header: Row, rows: list[Row]) -> None:
    for index, row in enumerate([header, *rows]):
        draw_row(area, index, row, _COLUMN)


def _draw_ladder(analysis: Analysis, area: Canvas) -> None:
    """The best fit's RMSE at each degree up to this one."""
    degree = analysis.model.degree or 0
    degrees = range(max(degree - (area.width - 11) // 11 + 1, 1), degree + 1)
    area.put(0, 0, "train RMSE", Style.DIM)
    area.put(0, 1, "test RMSE", Style.DIM)
    for place, each in enumerate(degrees):
        result = if_ready(lambda each=each: degree_standing(analysis, each))  # type: ignore[misc]
        style, left = Style.BEST if each == degree else Style.PLAIN, 12 + 11 * place
        for row, scores in enumerate((result and result.train, result and result.test)):
            x = area.put(left, row, f"{each}: ", Style.DIM)
            area.put(x, row, number(scores.rmse, 3) if scores else "none" if result else PENDING, style)


def status(session: Session) -> str:
    analysis, hand_model = session.analysis, session.hand_model
    if analysis.setup.split is None:
        return ""
    if session.workspace.look.show_best or analysis.rows.test is None:
        whose, train, test = "The best fit", analysis.best.scores, best_test_scores(analysis)
    elif hand_model.seen_test:
        return f"{SEEN_TEST} Press 0 to start again on the training rows alone."
    elif not hand_model.hand.values:
        return "Tune your curve on the training rows, and watch how it does on the test rows."
    else:
        whose, train, test = "Your curve", *hand_model.train_and_test()
    assert test is not None
    found = verdict(analysis, train, test)
    return str(found) if found.word.startswith("too") else f"{whose} {found.word}: {found.reason}"


def _step_fold(session: Session, by: int) -> None:
    if not (count := fold_count(session.analysis)):
        raise InputError("This split has no folds. Press s and choose kfold:5 or loo.")
    session.look(fold=(session.workspace.look.fold + by) % count)


commands.family(
    "Split: step through the folds",
    (",", "Show the previous fold", partial(_step_fold, by=-1)),
    (".", "Show the next fold", partial(_step_fold, by=1)),
)


def footer(session: Session) -> list[Hint]:
    split = session.workspace.setup.split
    degree = [("[ ]", "degree")] if session.analysis.model.degree is not None else []
    if split and split.has_folds:
        return [(", .", "fold"), ("s", "split"), *degree, ("m", "model"), ("n", "keep"), ("1", "fit")]
    return [
        *nudge_hints(session)[:2],
        ("b", "best"),
        ("s", "split"),
        ("0", "restart"),
        *degree,
        ("+ -", "step"),
        ("n", "keep"),
        ("1", "fit"),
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
    enter=enter,
    status=status,
    status_lines=2,
)
