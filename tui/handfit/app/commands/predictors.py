"""Several predictors: ticking them in a list, and plotting against each."""

from handfit.analysis.changes import as_written, with_column, with_model
from handfit.analysis.inputs.quantities import numeric_quantity
from handfit.app.declarations import Commands
from handfit.app.state.prompt import Choice, Prompt
from handfit.app.state.session import Session
from handfit.errors import InputError
from handfit.model import quote
from handfit.remedies import remedy
from handfit.text import counted

commands = Commands()


def _require_a_choice(session: Session) -> None:
    if len(session.analysis.table.columns) < 3:
        raise InputError("It takes three columns or more.")


@commands.add(
    "predictors",
    "Tick several predictors",
    menu="mt",
    words="multiple regression variables covariates columns anova factor",
    needs=_require_a_choice,
)
def tick_predictors(session: Session) -> None:
    analysis, binding = session.analysis, session.analysis.binding
    taken = {*binding.response.columns, *analysis.by}
    columns = {each.name: each for each in analysis.table.columns if each.name not in taken}
    ticked = [name for name in columns if any(name in each.columns for each in binding.predictors)]

    def formula() -> str:
        # Without backticks, x and y would mean the chosen axes.
        terms = (f"`{name}`" if name in ("x", "y") else quote(name) for name in columns if name in ticked)
        y = binding.chosen["y"] if binding.given.get("trials") else binding.response
        return f"{as_written(y)} ~ {' + '.join(terms)}"

    def submit(_: str) -> None:
        if not ticked:
            raise InputError("Tick at least one column with Space.")
        if len(ticked) > 1 or columns[ticked[0]].kind == "text":
            session.propose(with_model(session.analysis, formula()).with_look(show_best=True))
            return
        line = session.analysis.of(with_model(session.analysis, "line"))
        session.propose(with_column(line, "x", numeric_quantity(line.table, quote(ticked[0]))))

    choices = [
        Choice(name, counted(len(each.levels), "value") if each.kind == "text" else each.unit)
        for name, each in columns.items()
    ]
    session.ask(
        Prompt(
            f"Predictors of {binding.response.name}",
            submit,
            choices=choices,
            ticked=ticked,
            preview=lambda _: f"Space ticks a column, and Enter fits.\n{formula() if ticked else ''}",
        )
    )


def _require_several(session: Session) -> None:
    if not session.analysis.binding.several:
        raise InputError(f"This model has one predictor. {remedy('predictors')} adds more.")


@commands.add(
    "next_predictor",
    "Plot against the next predictor",
    menu="vp",
    words="partial adjusted",
    value=lambda session: session.workspace.look.predictor or "off",
    needs=_require_several,
)
def next_predictor(session: Session) -> None:
    order = ["", *session.analysis.model.variables]
    now = session.workspace.look.predictor
    session.look(
        predictor=order[(order.index(now) + 1) % len(order) if now in order else 1], zoom_x=None, zoom_y=None
    )
