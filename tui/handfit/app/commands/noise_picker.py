"""How y scatters: choosing a noise model, and the columns that it needs."""

from dataclasses import asdict, replace

from handfit.analysis.cache import if_ready
from handfit.analysis.changes import with_objective
from handfit.analysis.inputs.binding import objective_quantity
from handfit.app.commands.choosing import about_column
from handfit.app.declarations import Commands
from handfit.app.state.prompt import Choice, Prompt
from handfit.app.state.session import Session
from handfit.errors import InputError
from handfit.fitting import OBJECTIVES, LeastSquares, Objective, WeightedLeastSquares
from handfit.fitting.objectives import ROLES
from handfit.fitting.objectives.objective import Role, Scaling, StatedScale
from handfit.model import quote
from handfit.remedies import remedy

commands = Commands()

_KIND = "\0"  # marks a noise model among the choices; no column's name holds it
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

    def submit(text: str) -> None:
        if text.startswith(_KIND):
            kind = OBJECTIVES[text.removeprefix(_KIND)]
            shared = {field: value for field, value in asdict(now).items() if hasattr(kind, field)}
            _ask_for_columns(
                session, kind(**shared), [each for each in kind.roles if each.need != "optional"]
            )
        elif text in ("", "none"):
            _take(session, LeastSquares())
        else:  # the short way to error bars
            bars = now if hasattr(now, "sigma") else WeightedLeastSquares()
            _take(session, _with_column(session, bars, "sigma", text))

    choices = [
        Choice(_KIND + kind, each.about, label=kind.replace("-", " "), fill=" ")
        for kind, each in OBJECTIVES.items()
    ]
    session.ask(
        Prompt(
            "How does y scatter?",
            submit,
            choices=lambda typed: choices + (_columns(session, "error bars: ") if typed else []),
            hint="Choose one, or type the column that holds y's error bars.",
            current=_KIND + now.kind,
        )
    )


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

    binding = if_ready(lambda: session.analysis.binding)
    in_use = {
        *(column for each in (binding.inputs.values() if binding else ()) for column in each.columns),
        *objective.columns.values(),
    }
    axis = binding.chosen.get(role.axis or "y") if binding else None
    # A column of errors is usually named after the one that it belongs to: err_mass, mass_sd.
    choices = sorted(
        _columns(session), key=lambda each: (each.value in in_use, not (axis and axis.name in each.value))
    )
    if not is_needed:
        is_binary = if_ready(lambda: session.analysis.rows.train.y_range) == (0, 1)
        choices.insert(0 if is_binary else len(choices), Choice("", label="none"))
    session.ask(
        Prompt(role.title, submit, choices=choices, hint=role.hint, current=getattr(objective, field) or None)
    )


def _columns(session: Session, about: str = "") -> list[Choice]:
    numeric = [each for each in session.analysis.table.columns if each.kind == "number"]
    return [Choice(each.name, about + about_column(each), fill=quote(each.name)) for each in numeric]


def _with_column(session: Session, objective: Objective, field: str, text: str) -> Objective:
    chosen = binding.chosen if (binding := if_ready(lambda: session.analysis.binding)) else {}
    return replace(
        objective, **{field: text and objective_quantity(session.analysis.table, text, chosen).name}
    )


def _take(session: Session, objective: Objective) -> None:
    workspace = with_objective(session.analysis, objective)
    if objective.response_name("") != session.analysis.objective.response_name(""):
        workspace = workspace.in_other_units()
    session.propose(workspace)
    if objective.description:
        session.say(f"{objective.description} The score to lower is now {objective.loss_label}.")
