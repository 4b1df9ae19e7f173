"""Several predictors: ticking them in a list, and plotting against each."""

from handfit.analysis.changes import as_written, with_column, with_model
from handfit.analysis.inputs.quantities import numeric_quantity
from handfit.analysis.results.conditions import curve_family
from handfit.analysis.results.plot_space import PREDICTED
from handfit.app.commands.columns import column_choices
from handfit.app.declarations import Commands
from handfit.app.state.prompt import Prompt
from handfit.app.state.session import Session
from handfit.data import Column
from handfit.errors import InputError
from handfit.model import quote
from handfit.remedies import remedy

commands = Commands()


def _candidates(session: Session) -> dict[str, Column]:
    analysis = session.analysis
    taken = {*analysis.binding.response.columns, *analysis.by, *analysis.setup.grouping.columns}
    return {each.name: each for each in analysis.table.columns if each.name not in taken}


def _require_a_choice(session: Session) -> None:
    if len(_candidates(session)) < 2:
        raise InputError("No other column could be one.")


@commands.add(
    "predictors",
    "Tick several predictors",
    menu="mt",
    words="multiple regression variables covariates columns anova factor",
    needs=_require_a_choice,
)
def tick_predictors(session: Session) -> None:
    binding, columns = session.analysis.binding, _candidates(session)
    ticked = [name for name in columns if any(name in each.columns for each in binding.predictors)]

    at_first = set(ticked)

    def term(name: str) -> str:
        """A column that is in use through an expression, such as its logarithm, stays so."""
        if in_use := next((each for each in binding.predictors if each.columns == (name,)), None):
            return f"I{as_written(in_use)}" if in_use.expression else as_written(in_use)
        return f"`{name}`" if name in ("x", "y") else quote(name)  # without backticks, they mean the axes

    def formula() -> str:
        is_rescaled = session.workspace.setup.objective.rescales_y
        y = binding.chosen.get("y", binding.response) if is_rescaled else binding.response
        left = "y" if session.workspace.setup.grouping.columns else as_written(y)
        return f"{left} ~ {' + '.join(term(name) for name in columns if name in ticked)}"

    def submit(_: str) -> None:
        if not ticked:
            raise InputError("Tick at least one column with Space.")
        if set(ticked) == at_first:
            return
        if len(ticked) > 1 or columns[ticked[0]].kind == "text":
            session.propose(with_model(session.analysis, formula()).with_look(show_best=True))
            return
        line = session.analysis.of(with_model(session.analysis, "line"))
        x = next((each for each in binding.predictors if each.columns == (ticked[0],)), None)
        x = x or numeric_quantity(line.table, quote(ticked[0]))
        session.propose(with_column(line, "x", x))

    session.prompt = Prompt(
        f"Predictors of {binding.response.name}",
        submit,
        choices=column_choices(columns.values()),
        ticked=ticked,
        hint="Space ticks a column, and Enter fits.",
        preview=lambda _: formula() if ticked else "",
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
    analysis, keys = session.analysis, session.analysis.model.variables
    order = ["", *([PREDICTED] if curve_family(analysis, keys) else []), *keys]
    now = session.workspace.look.predictor
    session.look(
        predictor=order[(order.index(now) + 1) % len(order) if now in order else 1], zoom_x=None, zoom_y=None
    )
