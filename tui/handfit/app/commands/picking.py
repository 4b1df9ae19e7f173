"""The model picker, asking for suggestions, and saving a preset of your own."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from handfit.analysis.cache import if_ready, refusal
from handfit.analysis.changes import with_model
from handfit.analysis.inputs.own_presets import choosing_afresh
from handfit.analysis.inputs.quantities import schema_of
from handfit.app.commands.choosing import ask_for_missing_column
from handfit.app.commands.columns import axes_of, measured_columns
from handfit.app.commands.predictors import tick_predictors
from handfit.app.declarations import Commands
from handfit.app.state.prompt import Choice, Prompt
from handfit.app.state.session import Session
from handfit.errors import InputError
from handfit.model import PRESETS, Preset, own_presets, parse_model, save_preset
from handfit.model.systems.examples import example_systems
from handfit.report.sentences import columns_in, parameters_in
from handfit.workspace import AUTO, Workspace

commands = Commands()

_SKETCH_POINTS = 240


@commands.add(
    "model",
    "Choose a model or a formula",
    keys="m",
    menu="mm",
    words="change switch curve function equation preset nonlinear exponential sigmoid bounds kinetics",
    value=lambda session: session.workspace.setup.model,
)
def choose_model(session: Session) -> None:
    session.require_table()
    now, own = session.workspace.setup.model, own_presets()
    own = own._replace(presets={**own_presets(session.workspace.setup.presets).presets, **own.presets})
    presets = {**own.presets, **PRESETS, **own.presets}

    def chosen(text: str) -> Workspace:
        """A name from the list is the preset as the file has it now. In a longer text it stays as it is."""
        workspace = choosing_afresh(session.workspace, [text] if text in presets else [])
        return with_model(session.analysis.of(workspace), text, afresh=workspace != session.workspace)

    time, curves = _time_and_curves(session)
    examples = {name: each for name, each in example_systems().items() if name not in presets}
    systems = {name: each.written_for(time, curves) for name, each in examples.items()}

    def preview(text: str) -> str:
        if text in systems:
            return f"{_sentence(examples[text].about)} m edits it afterwards.\n{systems[text]}"
        if text == several.value:
            return "A straight line in each of several columns: multiple regression."
        if text == AUTO:
            return "Fits every preset that suits these rows, and ranks them by AICc in view 7."
        candidate = session.analysis.of(chosen(text))
        model = parse_model(text, schema_of(candidate.table), candidate.setup.presets)
        about = f"{_sentence(presets[text].about)}\n" if text in presets and presets[text].about else ""
        columns = if_ready(lambda: columns_in(candidate)) or f"Columns: {', '.join(model.variables)}."
        return f"{about}{model.text}\n{columns} {parameters_in(model)}"

    def submit(text: str) -> None:
        session.propose(chosen(systems.get(text, text)))
        ask_for_missing_column(session)

    def take_the_first() -> None:
        _rank(session, replace(session.workspace, candidates=(AUTO,), is_choosing=True))

    several = Choice(
        "several predictors",
        "tick the columns in a list",
        heading="more than one x",
        keywords="multiple regression variables covariates",
        run=partial(tick_predictors, session),
    )
    choices = [
        Choice(AUTO, "fit the presets, rank them and take the first", heading="not sure?", run=take_the_first)
    ]
    choices += [_choice(name, each) for name, each in presets.items()]
    for name, each in examples.items():
        heading, words = (
            ("several responses", "") if each.curves else ("differential equations", "ode kinetics")
        )
        choices.append(
            Choice(name, each.about, fill=systems[name], heading=heading, keywords=f"{each.keywords} {words}")
        )
    if not refusal(lambda: session.analysis.binding) and len(session.analysis.table.columns) > 2:
        choices.append(several)
    choices += [Choice(name, "cannot be used", heading=Preset.field) for name in own.faults]
    session.prompt = Prompt(
        "Model: a preset, a sum such as 2*gaussian + line, or your own formula",
        submit,
        choices=choices,
        text="" if now in presets else now,
        hint="Type a formula such as a*exp(-x/tau) + c, or the name of a preset.",
        preview=preview,
        current=now,
    )
    if own.unreadable:
        session.warn(_sentence(own.unreadable))


def _sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:].rstrip('.')}."


def _time_and_curves(session: Session) -> tuple[str, Sequence[str]]:
    """The table's own names for those of a system. The curves are the groups, or else what was measured."""
    analysis, table = session.analysis, session.analysis.table
    x = axes_of(session).get("x")
    numbers = [each.name for each in table.columns if each.kind != "text" and not each.is_index]
    time = x.name if x else next(iter(numbers), "x")
    labels = [level for name in analysis.by for level in table.column(name).levels]
    taken = {time, *analysis.by, analysis.setup.subject, *analysis.objective.columns.values()}
    others = [each.name for each in measured_columns(table) if each.name not in taken]
    curves = analysis.setup.grouping.columns or (labels if len(others) == 1 else others)
    return time if time in numbers else "x", curves


def _choice(name: str, preset: Preset) -> Choice:
    formula = preset.formula.removeprefix("y = ")
    sketch = preset.sketch(_SKETCH_POINTS)
    shape = sketch[1].tolist() if sketch else []
    # People look for a model by what it estimates: ec50, vmax, half_life.
    keywords = " ".join([preset.keywords, *preset.example, *preset.derived])
    return Choice(
        name, preset.about or formula, fill=formula, heading=preset.field, keywords=keywords, shape=shape
    )


def _require_one_x(session: Session) -> None:
    binding = session.analysis.binding
    if "x" not in binding.chosen or binding.several:
        raise InputError("The presets are curves in one x. Press m and choose line, then ask again.")


@commands.add(
    "suggest",
    "Suggest models, and rank them",
    menu="ms",
    words="which best recommend automatic aic presets",
    needs=_require_one_x,
)
def suggest(session: Session) -> None:
    candidates = tuple(dict.fromkeys((*session.workspace.candidates, AUTO)))
    _rank(session, replace(session.workspace, candidates=candidates))


def _rank(session: Session, workspace: Workspace) -> None:
    _require_one_x(session)
    session.jobs.retry()
    session.change(choosing_afresh(workspace, [AUTO]))
    session.go_to("models")


def _preset_x(session: Session) -> str:
    x_key = session.analysis.binding.x_key
    if x_key is None or session.analysis.model.text_variables or session.analysis.model.system:
        raise InputError("A preset is a formula in one x.")
    return x_key


@commands.add(
    "save_preset",
    "Save this model as a preset",
    menu="fm",
    words="own formula library",
    needs=_preset_x,
    in_lessons=False,
)
def save_as_preset(session: Session) -> None:
    model, x_key = session.analysis.model, _preset_x(session)
    values, x_range = session.hand_model.when_final().values, session.analysis.rows.train.ranges[x_key]
    fixed = " Fixed values are not saved." if session.analysis.fixed else ""

    def submit(text: str) -> None:
        name, _, about = (each.strip() for each in text.partition(":"))
        path = save_preset(name, model, about=about, example=values, x_range=x_range)
        session.say(f"{name.lower()} is now a preset, for m and for -m. It is kept in {path}")

    hint = f"{model.text}\nA name, and if you like a few words, as in  cooling: a probe in still air.{fixed}"
    session.prompt = Prompt("Save as a preset called", submit, hint=hint)
