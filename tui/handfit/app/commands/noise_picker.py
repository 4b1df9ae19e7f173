"""How y scatters: choosing a noise model, and the columns that it needs."""

from dataclasses import asdict, replace
from functools import partial

from handfit.analysis.cache import CHANGE_ROWS, if_ready
from handfit.analysis.changes import with_objective
from handfit.analysis.inputs.binding import objective_quantity
from handfit.app.commands.columns import axes_of, column_choices, error_column
from handfit.app.declarations import Commands
from handfit.app.state.prompt import Choice, Prompt
from handfit.app.state.session import Session
from handfit.data import Column
from handfit.errors import InputError
from handfit.fitting import OBJECTIVES, LeastSquares, Objective, WeightedLeastSquares
from handfit.fitting.objectives import ROLES
from handfit.fitting.objectives.objective import Role, Scaling, StatedScale
from handfit.remedies import remedy

commands = Commands()

_NEXT_SCALING: dict[Scaling, Scaling] = {"default": "relative", "relative": "absolute", "absolute": "default"}
_SCALINGS = {
    "default": "Errors are as stated, or scaled up if the scatter is wider.",
    "relative": "Errors are rescaled to the scatter, as R does.",
    "absolute": "Errors are as stated, however wide the scatter.",
}


def _noise_in_use(session: Session) -> str:
    objective = session.workspace.setup.objective
    return " ".join([objective.kind.replace("-", " "), *objective.columns.values()])


@commands.add(
    "noise",
    "Noise: error bars, counts, robust",
    menu="dn",
    words="weights weighted sigma uncertainty poisson binomial proportion relative scatter",
    value=_noise_in_use,
    remedy=" ".join(ROLES),
)
def choose_noise(session: Session) -> None:
    now = session.workspace.setup.objective

    def start(kind: type[Objective]) -> None:
        shared = {field: value for field, value in asdict(now).items() if hasattr(kind, field)}
        _ask_for_columns(session, kind(**shared), [each for each in kind.roles if each.need != "optional"])

    def submit(text: str) -> None:
        if text in ("", "none"):
            _take(session, LeastSquares())
        else:  # the short way to error bars
            bars = now if hasattr(now, "sigma") else WeightedLeastSquares()
            _take(session, _with_column(session, bars, "sigma", text))

    kinds = {
        name: Choice(name.replace("-", " "), each.about, run=partial(start, each))
        for name, each in OBJECTIVES.items()
    }
    session.prompt = Prompt(
        "How does y scatter?",
        submit,
        choices=lambda typed: [
            *kinds.values(),
            *column_choices(_numbers(session) if typed else [], "error bars: "),
        ],
        hint="Choose one, or type the column that holds y's error bars.",
        current=kinds[_likely_kind(session) if now == LeastSquares() else now.kind].value,
    )


def _likely_kind(session: Session) -> str:
    errors = {axis for axis in "xy" if _errors_of(session, axis)}
    if "y" in errors:
        return "errors-in-x" if "x" in errors else WeightedLeastSquares.kind
    return "proportion" if _is_binary(session) else LeastSquares.kind


def _errors_of(session: Session, axis: str) -> str:
    chosen = axes_of(session).get(axis)
    return error_column(session.analysis.table, chosen.reading) if chosen and chosen.reading else ""


def _is_binary(session: Session) -> bool:
    y = if_ready(lambda: session.analysis.rows.train.sample.y[:CHANGE_ROWS])
    return y is not None and set(y.tolist()) == {0, 1}


def _error_bars(session: Session) -> StatedScale:
    bars = session.workspace.setup.objective
    if not isinstance(bars, StatedScale):
        raise InputError(f"There are no error bars or counts. Press {remedy('noise')} to choose them.")
    return bars


@commands.add(
    "scaling",
    "Trust or rescale the stated errors",
    menu="db",
    words="absolute relative sigma",
    value=lambda session: _error_bars(session).scaling.replace("default", "as needed"),
    needs=_error_bars,
    remedy="relative_sigma absolute_sigma",
)
def cycle_scaling(session: Session) -> None:
    bars = _error_bars(session)
    scaling = _NEXT_SCALING[bars.scaling]
    session.change(session.workspace.with_setup(objective=replace(bars, scaling=scaling)))
    session.say(f"{_SCALINGS[scaling]} {remedy('scaling')} changes that.")


def _ask_for_columns(session: Session, objective: Objective, roles: list[Role]) -> None:
    if not roles:
        _take(session, objective)
        return
    role, *later = roles
    field, is_needed = role.name, role.need == "needed"

    def submit(text: str) -> None:
        if is_needed and not text:
            raise InputError("Choose a column, or type an expression.")
        _ask_for_columns(session, _with_column(session, objective, field, text), later)

    in_use = {*(if_ready(lambda: session.analysis.binding.columns) or ()), *objective.columns.values()}
    choices = column_choices(sorted(_numbers(session), key=lambda each: each.name in in_use))
    if not is_needed:
        choices.insert(0 if _is_binary(session) else len(choices), Choice("", label="none"))
    current = getattr(objective, field) or (role.axis and _errors_of(session, role.axis))
    session.prompt = Prompt(role.title, submit, choices=choices, hint=role.hint, current=current or None)


def _numbers(session: Session) -> list[Column]:
    return [each for each in session.analysis.table.columns if each.kind == "number"]


def _with_column(session: Session, objective: Objective, field: str, text: str) -> Objective:
    name = text and objective_quantity(session.analysis.table, text, axes_of(session)).name
    return replace(objective, **{field: name})


def _take(session: Session, objective: Objective) -> None:
    workspace = with_objective(session.analysis, objective)
    if objective.response_name("") != session.analysis.objective.response_name(""):
        workspace = workspace.in_other_units()
    session.propose(workspace)
    if objective.description:
        session.say(f"{objective.description} The score to lower is now {objective.loss_label}.")
