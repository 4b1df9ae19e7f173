"""View 5: the report that `handfit fit --full` prints."""

from handfit.app.declarations import View
from handfit.app.state.session import Session
from handfit.app.widgets.scrolling import draw_scroll_bar, scrolling, visible
from handfit.plot.canvas import Canvas, Style
from handfit.report.document import Block, as_lines
from handfit.report.gathering import gather
from handfit.report.writers.page import blocks_of
from handfit.sevenbit import to_ascii

_STYLES = {
    "heading": Style.BOLD,
    "formula": Style.BEST,
    "your formula": Style.HAND,
    "warning": Style.WARNING,
    "header": Style.DIM,
}


def draw(session: Session, body: Canvas) -> None:
    draw_blocks(session, body, blocks_of(gather(session.analysis, session.document.notes, full=True)))


def draw_blocks(session: Session, body: Canvas, blocks: list[Block]) -> None:
    lines = as_lines(blocks, min(body.width - 3, 110), to_ascii if body.seven_bit else str)
    shown, page = visible(session, len(lines), body.height), body.split_columns(body.width - 1)[0]
    page.put_lines(
        1, 0, ((text, _STYLES.get(tone, Style.PLAIN)) for text, tone in lines[shown.start : shown.stop])
    )
    draw_scroll_bar(body, shown, len(lines))


VIEW = View(
    name="report",
    key="5",
    title="Report",
    about="estimates and intervals",
    words="summary results statistics parameters standard errors confidence p value warnings",
    draw=draw,
    footer=lambda _: [
        ("up down", "scroll"),
        ("J K", "page"),
        ("predict", "predict"),
        ("export", "export"),
        ("model", "model"),
        ("derive", "derive"),
    ],
    commands=scrolling(),
)
